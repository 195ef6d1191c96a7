//! What unquoted text means to Go's YAML library, and how Go prints numbers.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Plain {
    Null,
    Bool(bool),
    /// Within the range of `i64` or `u64`.
    Integer(i128),
    Float(f64),
    Text,
}

pub(super) fn resolve(text: &str) -> Plain {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Plain::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Plain::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Plain::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Plain::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Plain::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Plain::Float(f64::NEG_INFINITY),
        _ if text.starts_with('.') => float(text),
        _ if text.starts_with(|c| matches!(c, '0'..='9' | '+' | '-')) => {
            let digits = text.replace('_', "");
            parse_integer(&digits).map_or_else(|| float(&digits), Plain::Integer)
        }
        _ => Plain::Text,
    }
}

/// Rust also parses `+inf`, `-nan` and `1e999`, which are text to Go.
fn float(text: &str) -> Plain {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Plain::Float(number),
        _ => Plain::Text,
    }
}

/// Parses an integer as Go source spells it (`-12`, `0644`, `0o644`, `0x1F`, `0b11`), if it fits
/// `i64` or `u64`.
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let number = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    (text == unsigned || i64::try_from(number).is_ok()).then_some(number)
}

/// The number that a float is after a trip through Go's JSON, which writes 2.0 as `2`.
pub(crate) fn float_to_json(number: f64) -> Option<Value> {
    let whole = (number.abs() < 1e21).then(|| number.to_string().parse().ok());
    whole
        .flatten()
        .and_then(serde_json::Number::from_i128)
        .or_else(|| serde_json::Number::from_f64(number))
        .map(Value::Number)
}

/// Go's `%g`: the fewest digits that read back the same, with an exponent from a million up.
pub(crate) fn format_float<F: std::fmt::Display + std::fmt::LowerExp>(number: F) -> String {
    let scientific = format!("{number:e}");
    let parts = scientific.split_once('e');
    match parts.and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => number.to_string(),
    }
}

/// Whether Go quotes the text because some reader would take it for another type.
pub(super) fn needs_quotes(text: &str) -> bool {
    static BASE_60: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$").ok());
    resolve(text) != Plain::Text
        || text.starts_with(|c| matches!(c, '0'..='9' | '+' | '-'))
            && (is_timestamp(text)
                || text.contains(':') && BASE_60.as_ref().is_some_and(|form| form.is_match(text)))
}

fn is_timestamp(text: &str) -> bool {
    static FORM: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let time = "([01]?[0-9]|2[0-3]):[0-5]?[0-9]:[0-5]?[0-9]([.,][0-9]+)?";
        let zone = "(Z|[-+]([01][0-9]|2[0-4]):([0-5][0-9]|60))";
        let date = "([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})";
        Regex::new(&format!("^{date}([Tt]{time}{zone}| +{time})?$")).ok()
    });
    let date = || {
        let parts = FORM.as_ref()?.captures(text)?;
        let part = |index| parts.get(index).map_or("", |part| part.as_str());
        let (month, day) = (part(2).parse().ok()?, part(3).parse().ok()?);
        jiff::civil::Date::new(part(1).parse().ok()?, month, day).ok()
    };
    text.as_bytes().get(4) == Some(&b'-') && date().is_some()
}

/// A float as Go writes it in JSON.
pub(crate) fn json_float(number: f64) -> String {
    if number.abs() >= 1e21 {
        format!("{number:e}").replace('e', "e+")
    } else if number != 0.0 && number.abs() < 1e-6 {
        format!("{number:e}")
    } else {
        number.to_string()
    }
}
