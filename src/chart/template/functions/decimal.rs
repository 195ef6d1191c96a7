//! `addf`, `subf`, `mulf` and `divf`. Sprig calculates them in decimal, so 0.1 + 0.2 is 0.3.

use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::chart::template::Problem;

/// The decimal places of a quotient, as in Sprig.
const PLACES: i64 = 16;
/// Longer results are rounded, so that a long list of factors cannot stall a rendering.
const MAX_DIGITS: u64 = 1000;
const NOT_FINITE: &str = "the number is not finite";

pub(super) type Operation = fn(BigDecimal, BigDecimal) -> Result<BigDecimal, Problem>;

/// Combines the numbers from left to right. No numbers give 0.
pub(super) fn fold(
    numbers: impl Iterator<Item = f64>,
    operation: Operation,
) -> Result<f64, Problem> {
    // Through text, because 0.1 must mean one tenth and not the float nearest to it.
    let mut numbers = numbers.map(|number| format!("{number:e}").parse().ok().ok_or(NOT_FINITE));
    let mut result: BigDecimal = numbers.next().transpose()?.unwrap_or_default();
    for number in numbers {
        result = operation(result, number?)?;
        if result.digits() > MAX_DIGITS {
            result = result.with_prec(MAX_DIGITS);
        }
    }
    let (digits, places) = result.into_bigint_and_exponent();
    Ok(format!("{digits}e{}", -places).parse().unwrap_or(f64::NAN))
}

/// Divides, and rounds half away from zero.
pub(super) fn divide(dividend: BigDecimal, divisor: BigDecimal) -> Result<BigDecimal, Problem> {
    if divisor.is_zero() {
        return Err("division by zero".into());
    }
    let quotient = dividend / divisor;
    let places = quotient.fractional_digit_count().min(PLACES);
    Ok(quotient.with_scale_round(places, RoundingMode::HalfUp))
}
