//! Arithmetic in decimal.

use super::Outcome;
use crate::chart::template::Fault;

/// Sprig reckons in decimal, so that 0.1 + 0.2 is 0.3. Past 38 digits, we go on with floats.
pub(super) fn fold_decimals(
    numbers: impl Iterator<Item = f64>,
    exact: fn(Decimal, Decimal) -> Option<Decimal>,
    rounded: fn(f64, f64) -> f64,
) -> Outcome {
    let mut result: Option<Decimal> = None;
    for number in numbers {
        let next = Decimal::new(number)?;
        result = Some(match result {
            None => next,
            Some(so_far) => exact(so_far, next)
                .map_or_else(|| Decimal::new(rounded(so_far.to_float(), number)), Ok)?,
        });
    }
    Ok(result.map_or(0.0, Decimal::to_float).into())
}

/// `digits` times ten to the `exponent`.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    /// The decimal places of a quotient.
    const PLACES: i32 = 16;

    fn new(number: f64) -> Result<Self, Fault> {
        let parse = |text: &str| {
            let (digits, exponent) = text.split_once('e')?;
            let places = i32::try_from(
                digits
                    .split_once('.')
                    .map_or(0, |(_, fraction)| fraction.len()),
            )
            .ok()?;
            Some(Self {
                digits: digits.replace('.', "").parse().ok()?,
                exponent: exponent.parse::<i32>().ok()? - places,
            })
        };
        parse(&format!("{number:e}")).ok_or_else(|| "the number is not finite".into())
    }

    fn to_float(self) -> f64 {
        format!("{}e{}", self.digits, self.exponent)
            .parse()
            .unwrap_or(f64::NAN)
    }

    /// The digits for a smaller exponent.
    fn digits_at(self, exponent: i32) -> Option<i128> {
        let shift = self.exponent.checked_sub(exponent)?.try_into().ok()?;
        self.digits.checked_mul(10_i128.checked_pow(shift)?)
    }

    pub(super) fn add(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.min(other.exponent);
        Some(Self {
            digits: self
                .digits_at(exponent)?
                .checked_add(other.digits_at(exponent)?)?,
            exponent,
        })
    }

    pub(super) fn subtract(self, other: Self) -> Option<Self> {
        self.add(Self {
            digits: other.digits.checked_neg()?,
            ..other
        })
    }

    pub(super) fn multiply(self, other: Self) -> Option<Self> {
        Some(Self {
            digits: self.digits.checked_mul(other.digits)?,
            exponent: self.exponent.checked_add(other.exponent)?,
        })
    }

    /// Rounds half away from zero.
    pub(super) fn divide(self, other: Self) -> Option<Self> {
        let dividend = Self {
            exponent: self.exponent.checked_add(Self::PLACES)?,
            ..self
        };
        let exponent = dividend.exponent.min(other.exponent);
        let (dividend, divisor) = (dividend.digits_at(exponent)?, other.digits_at(exponent)?);
        let half = (divisor / 2).abs() * dividend.signum();
        Some(Self {
            digits: dividend.checked_add(half)?.checked_div(divisor)?,
            exponent: -Self::PLACES,
        })
    }
}
