//! Kubernetes quantities, with the canonical form that Go gives them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// Amounts by resource name, such as `cpu` and `memory`.
pub type Resources = BTreeMap<String, Quantity>;

/// An amount such as `100m` or `8Gi`, as it was written.
///
/// ```
/// # use gardener_worker::api::Quantity;
/// let memory = Quantity::from("8192Mi");
/// assert_eq!(memory.canonical()?.to_string(), "8Gi");
/// assert_eq!(memory.value()?, 8 << 30);
/// # Ok::<(), gardener_worker::api::QuantityError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[schemars(description = "An amount such as 100m or 8Gi.", extend("x-kubernetes-int-or-string" = true))]
pub struct Quantity(String);

/// A text that is no quantity, or one beyond 64 bits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a quantity; write a number with an optional unit, such as 2, 100m or 8Gi")]
pub struct QuantityError(String);

const NANO: i128 = 1_000_000_000;
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Binary,
    Decimal,
    Exponent,
}

struct Parsed {
    /// The magnitude in billionths, rounded up.
    nanos: i128,
    negative: bool,
    notation: Notation,
    /// Go keeps a text that passes its quick test for being canonical, even `1.500`.
    kept: bool,
}

impl Quantity {
    /// The form in which Go writes the amount.
    pub fn canonical(&self) -> Result<Self, QuantityError> {
        let parsed = self.parsed()?;
        Ok(if parsed.kept {
            self.clone()
        } else {
            Self(parsed.canonical())
        })
    }

    /// The amount as a whole number, rounded away from zero.
    pub fn value(&self) -> Result<i64, QuantityError> {
        let parsed = self.parsed()?;
        let value = i64::try_from((parsed.nanos + NANO - 1) / NANO).unwrap_or(i64::MAX);
        Ok(if parsed.negative { -value } else { value })
    }

    /// The order of two amounts, if both can be read.
    pub(crate) fn compare(&self, other: &Self) -> Option<std::cmp::Ordering> {
        let signed = |p: Parsed| if p.negative { -p.nanos } else { p.nanos };
        Some(signed(self.parsed().ok()?).cmp(&signed(other.parsed().ok()?)))
    }

    fn parsed(&self) -> Result<Parsed, QuantityError> {
        Parsed::new(self.0.trim()).ok_or_else(|| QuantityError(self.0.clone()))
    }
}

impl Parsed {
    fn new(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.');
        let (number, suffix) = unsigned.split_at(end.unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        let (notation, twos, tens) = if let Some(i) = (0..).zip(DECIMAL).find(|(_, s)| *s == suffix)
        {
            (Notation::Decimal, 0, (i.0 - 3) * 3)
        } else if let Some(i) = (0..).zip(BINARY).find(|(_, s)| *s == suffix) {
            (Notation::Binary, i.0 * 10, 0)
        } else {
            let exponent: i8 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
            (Notation::Exponent, 0, i32::from(exponent))
        };
        let scale = tens - i32::from(u8::try_from(fraction.len()).ok()?);
        let scaled = digits.checked_mul(1 << twos)?;
        let power = 10_i128.checked_pow((scale + 9).unsigned_abs())?;
        let nanos = if scale >= -9 {
            scaled.checked_mul(power)?
        } else {
            scaled.checked_add(power - 1)? / power
        };
        let whole = whole.trim_start_matches('0');
        let kept = match notation {
            Notation::Binary => fraction.is_empty() && digits % 8 != 0,
            _ => !whole.is_empty() && scale >= -9 && scale % 3 == 0 && digits % 1000 != 0,
        };
        (nanos <= i128::from(i64::MAX) * NANO).then_some(Self {
            nanos,
            negative: text.starts_with('-'),
            notation,
            kept,
        })
    }

    fn canonical(&self) -> String {
        if self.nanos == 0 {
            return "0".into();
        }
        let sign = if self.negative { "-" } else { "" };
        let binary = self.notation == Notation::Binary
            && self.nanos >= 1024 * NANO
            && self.nanos % NANO == 0;
        let (mut number, base, suffixes) = if binary {
            (self.nanos / NANO, 1024, &BINARY[..])
        } else {
            (self.nanos, 1000, &DECIMAL[..])
        };
        let mut unit = (-9, "");
        for (exponent, suffix) in (-9..).step_by(3).zip(suffixes) {
            unit = (exponent, suffix);
            if number % base != 0 || Some(suffix) == suffixes.last() {
                break;
            }
            number /= base;
        }
        match unit {
            (exponent, _) if self.notation == Notation::Exponent && exponent != 0 => {
                format!("{sign}{number}e{exponent}")
            }
            (_, suffix) => format!("{sign}{number}{suffix}"),
        }
    }
}

impl From<&str> for Quantity {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            number @ Value::Number(_) => Ok(Self(super::go_json(&number))),
            _ => Err(serde::de::Error::custom(
                "expected a quantity, such as 2, 100m or 8Gi",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity;

    #[test]
    fn canonical_form_and_value_equal_go() {
        for (given, canonical, value) in [
            ("0", "0", 0),
            ("0Gi", "0", 0),
            ("2", "2", 2),
            ("2000m", "2", 2),
            ("0.5", "500m", 1),
            ("1.5", "1500m", 2),
            ("1.500", "1.500", 2),
            ("1000", "1k", 1000),
            ("20k", "20k", 20_000),
            ("1024", "1024", 1024),
            ("1024Mi", "1Gi", 1 << 30),
            ("1.5Gi", "1536Mi", 3 << 29),
            ("0.5Ki", "512", 512),
            ("0.1Ki", "102400m", 103),
            ("12e6", "12e6", 12_000_000),
            ("1e4", "10e3", 10_000),
            ("1E", "1E", 1_000_000_000_000_000_000),
            ("0.0000000001", "1n", 1),
            ("-1.5", "-1500m", -2),
        ] {
            let quantity = Quantity::from(given);
            assert_eq!(
                quantity.canonical().unwrap().to_string(),
                canonical,
                "{given}"
            );
            assert_eq!(quantity.value().unwrap(), value, "{given}");
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for given in ["", "Gi", "1GB", "1 Gi", "1.2.3", "1e999", "99999Ei", "--1"] {
            assert!(Quantity::from(given).value().is_err(), "{given}");
        }
    }
}
