//! Numbers in text, as Go's `strconv` reads them.

use crate::yaml;

/// Past this power of two, a mantissa of 64 bits gives zero or infinity.
const MAX_EXPONENT: i64 = 1200;
/// The power of two of the smallest float.
const MIN_POWER: i32 = -1074;

/// Reads `-12`, `1_000`, `0644` or `0x1F`.
pub(super) fn parse_int(text: &str) -> Option<i64> {
    let number = yaml::parse_integer(&without_underscores(text)?)?;
    number.try_into().ok()
}

/// Reads `1.5e3`, `0x1p-2`, `inf` or `nan`. A number that is too large is no number: `12e4567`
/// is more likely a short git hash.
pub(super) fn parse_float(text: &str) -> Option<f64> {
    let text = without_underscores(text)?.to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let number = match unsigned.strip_prefix("0x") {
        Some(digits) => sign * hexadecimal(digits)?,
        None => text.parse().ok()?,
    };
    let is_named = matches!(unsigned, "inf" | "infinity") || text == "nan";
    (number.is_finite() || is_named).then_some(number)
}

/// An underscore may stand only between digits, or after a prefix such as `0x`.
fn without_underscores(text: &str) -> Option<String> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, format!("0{digits}")),
        Some(("0b" | "0B" | "0o" | "0O", digits)) => (10, format!("0{digits}")),
        _ => (10, unsigned.to_owned()),
    };
    let is_digit = |c: char| c.is_digit(radix);
    let mut pairs = digits.split('_').zip(digits.split('_').skip(1));
    pairs
        .all(|(before, after)| before.ends_with(is_digit) && after.starts_with(is_digit))
        .then(|| text.replace('_', ""))
}

/// Reads what follows `0x`, such as `1.8p3`.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let places = i64::try_from(fraction.len()).ok()?;
    let mut exponent = parse_saturating(exponent)?.saturating_sub(4 * places);
    let mut mantissa = 0_u64;
    for c in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(c.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // The digits that do not fit matter only to break a tie in rounding.
            mantissa |= u64::from(digit != 0);
            exponent = exponent.saturating_add(4);
        }
    }
    let exponent = exponent
        .clamp(-MAX_EXPONENT, MAX_EXPONENT)
        .try_into()
        .ok()?;
    Some(scale(mantissa, exponent))
}

/// `mantissa` times two to the power of `exponent`, rounded only once and with ties to even.
#[expect(
    clippy::cast_precision_loss,
    reason = "it is rounded to 53 bits before"
)]
fn scale(mantissa: u64, exponent: i32) -> f64 {
    let bits = (u64::BITS - mantissa.leading_zeros()).cast_signed();
    let excess = (bits - f64::MANTISSA_DIGITS.cast_signed())
        .max(MIN_POWER - exponent)
        .max(0);
    let (mantissa, unit) = (u128::from(mantissa), 1_u128 << excess);
    let (kept, twice_rest) = (mantissa / unit, mantissa % unit * 2);
    let rounds_up = twice_rest > unit || twice_rest == unit && kept % 2 == 1;
    // In two steps, since the power alone may be out of range.
    let power = exponent + excess;
    (kept + u128::from(rounds_up)) as f64 * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2)
}

/// Reads a decimal integer. One that is out of range gives the nearest that is not.
pub(super) fn parse_saturating(text: &str) -> Option<i64> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    match text.parse::<i64>().map_err(|error| *error.kind()) {
        Err(PosOverflow) => Some(i64::MAX),
        Err(NegOverflow) => Some(i64::MIN),
        number => number.ok(),
    }
}
