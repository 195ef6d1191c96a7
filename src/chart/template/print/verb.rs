//! One verb of a pattern, such as `%-8.2f`, applied to a value.

use std::fmt::Write as _;

use super::quote::{escape, quoted};
use crate::chart::template::budget::fits;
use crate::chart::template::{Problem, Value};
use crate::yaml;

pub(crate) const NOT_TEXT: &str = "the text is not UTF-8; pass such data through `b64enc`";

/// Go's `%v`.
pub(crate) fn plain(value: &Value) -> Result<String, Problem> {
    let mut out = String::new();
    let verb = Verb {
        letter: 'v',
        ..Verb::default()
    };
    verb.write(&mut out, value, false)?;
    Ok(out)
}

pub(super) fn typed(value: &Value) -> Result<String, Problem> {
    if value.is_nil() {
        plain(value)
    } else {
        Ok(format!("{}={}", value.type_name(), plain(value)?))
    }
}

#[derive(Default)]
pub(super) struct Verb {
    pub letter: char,
    pub flags: String,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Verb {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    pub fn write(&self, out: &mut String, value: &Value, nested: bool) -> Result<(), Problem> {
        fits(out.len())?;
        match (value, self.letter) {
            (_, 'v') if self.has('#') => return self.go_syntax(out, value),
            (_, 'T') => self.pad(out, "", value.type_name()),
            (Value::Missing | Value::Nil, _) if nested => out.push_str("<nil>"),
            (Value::Missing | Value::Nil, 'v') => self.pad(out, "", "<nil>"),
            (Value::Bool(value), 'v' | 't') => self.pad(out, "", &value.to_string()),
            (Value::Int(number, _), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X') => {
                self.integer(out, *number);
            }
            (Value::Int(number, _), 'c' | 'q' | 'U') => self.character(out, *number),
            (Value::Float(number), 'v' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G') => {
                self.float(out, *number);
            }
            (Value::Text(text), 'v' | 's' | 'q' | 'x' | 'X') => {
                self.string(out, text.as_bytes())?;
            }
            (Value::Object(object), 'v' | 's' | 'q' | 'x' | 'X') => {
                self.string(out, object.text.as_bytes())?;
            }
            (Value::Binary(bytes), 'v')
            | (Value::Binary(bytes) | Value::Bytes(bytes), 's' | 'q' | 'x' | 'X') => {
                self.string(out, bytes)?;
            }
            (Value::Bytes(bytes), _) => {
                self.sequence(out, bytes.iter().map(|byte| (None, Value::from(*byte))))?;
            }
            (Value::List(list), _) => {
                self.sequence(out, list.items().iter().map(|item| (None, item.clone())))?;
            }
            (Value::Map(map), _) => {
                out.push_str("map");
                let entries = map.snapshot().into_iter();
                self.sequence(out, entries.map(|(key, item)| (Some(key), item)))?;
            }
            _ => _ = write!(out, "%!{}({})", self.letter, typed(value)?),
        }
        Ok(())
    }

    fn go_syntax(&self, out: &mut String, value: &Value) -> Result<(), Problem> {
        match value {
            Value::Text(text) => self.pad(out, "", &quoted(text.as_bytes(), false)),
            _ if value.len().is_none() => self.pad(out, "", &plain(value)?),
            _ => return Err("`%#v` of a list or map is not supported; use `toJson`".into()),
        }
        Ok(())
    }

    fn sequence(
        &self,
        out: &mut String,
        items: impl Iterator<Item = (Option<String>, Value)>,
    ) -> Result<(), Problem> {
        out.push('[');
        for (index, (key, item)) in items.enumerate() {
            if index > 0 {
                out.push(' ');
            }
            if let Some(key) = key {
                self.write(out, &key.into(), true)?;
                out.push(':');
            }
            self.write(out, &item, true)?;
        }
        out.push(']');
        Ok(())
    }

    /// Writes `sign` and `body` at the verb's width. Zeros go between the two.
    fn pad(&self, out: &mut String, sign: &str, body: &str) {
        let gap = self
            .width
            .saturating_sub(sign.len())
            .saturating_sub(body.chars().take(self.width).count());
        let parts = match (self.has('-'), self.has('0')) {
            (true, _) => [sign, body, &" ".repeat(gap)],
            (false, true) => [sign, &"0".repeat(gap), body],
            (false, false) => [&" ".repeat(gap), sign, body],
        };
        out.extend(parts);
    }

    fn sign(&self, negative: bool) -> &'static str {
        match negative {
            true => "-",
            false if self.has('+') && self.letter != 'v' => "+",
            false if self.has(' ') => " ",
            false => "",
        }
    }

    fn integer(&self, out: &mut String, number: i64) {
        let magnitude = number.unsigned_abs();
        let (prefix, digits) = match self.letter {
            'b' => ("0b", format!("{magnitude:b}")),
            'o' => ("0", format!("{magnitude:o}")),
            'O' => ("0o", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            _ => ("", magnitude.to_string()),
        };
        let prefix = if self.has('#') || self.letter == 'O' {
            prefix
        } else {
            ""
        };
        let sign = self.sign(number < 0);
        // Unlike elsewhere, zeros fill the width without counting the prefix.
        let zero_fill = if self.has('0') && !self.has('-') {
            self.width.saturating_sub(sign.len())
        } else {
            0
        };
        let zeros = "0".repeat(
            self.precision
                .unwrap_or(zero_fill)
                .saturating_sub(digits.len()),
        );
        let spaces = Self {
            flags: self.flags.replace('0', ""),
            ..*self
        };
        spaces.pad(out, sign, &[prefix, &zeros, &digits].concat());
    }

    fn character(&self, out: &mut String, number: i64) {
        let c = u32::try_from(number)
            .ok()
            .and_then(char::from_u32)
            .unwrap_or(char::REPLACEMENT_CHARACTER);
        let text = match self.letter {
            'c' => c.to_string(),
            'U' => format!("U+{number:04X}"),
            _ => {
                let mut text = String::from('\'');
                escape(&mut text, c, '\'', self.has('+'));
                text + "'"
            }
        };
        self.pad(out, "", &text);
    }

    fn float(&self, out: &mut String, number: f64) {
        if !number.is_finite() {
            let infinity = if number > 0.0 { "+Inf" } else { "-Inf" };
            return self.pad(out, "", if number.is_nan() { "NaN" } else { infinity });
        }
        let magnitude = number.abs();
        // Rust's own formatter stops at 16 bits of precision.
        let precision = self.precision.map(|precision| precision.min(1000));
        let scientific = |decimals: usize| {
            let text = format!("{magnitude:.decimals$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_owned(), exponent.parse::<isize>().unwrap_or(0))
        };
        let text = match (self.letter.to_ascii_lowercase(), precision) {
            ('f', _) => format!("{magnitude:.*}", precision.unwrap_or(6)),
            ('e', _) => {
                let (digits, exponent) = scientific(precision.unwrap_or(6));
                format!("{digits}e{exponent:+03}")
            }
            (_, None) => yaml::format_float(magnitude),
            (_, Some(precision)) => {
                let decimals = precision.saturating_sub(1);
                let (digits, exponent) = scientific(decimals);
                let trimmed = |text: String| {
                    if text.contains('.') {
                        text.trim_end_matches('0').trim_end_matches('.').to_owned()
                    } else {
                        text
                    }
                };
                match decimals
                    .checked_add_signed(-exponent)
                    .filter(|_| exponent >= -4)
                {
                    Some(decimals) => trimmed(format!("{magnitude:.decimals$}")),
                    None => format!("{}e{exponent:+03}", trimmed(digits)),
                }
            }
        };
        self.pad(out, self.sign(number.is_sign_negative()), &self.cased(text));
    }

    /// Capitals for a verb such as `%X` or `%E`.
    fn cased(&self, text: String) -> String {
        if self.letter.is_uppercase() {
            text.to_uppercase()
        } else {
            text
        }
    }

    fn string(&self, out: &mut String, bytes: &[u8]) -> Result<(), Problem> {
        let precision = self.precision.unwrap_or(usize::MAX);
        let text = str::from_utf8(bytes).map(|text| match self.precision {
            Some(count) => text.chars().take(count).collect(),
            None => text.to_owned(),
        });
        let text = match self.letter {
            'x' | 'X' => {
                let prefix = if self.has('#') { "0x" } else { "" };
                let pairs = bytes.iter().take(precision).enumerate();
                let pairs = pairs.map(|(index, byte)| match index {
                    0 => format!("{prefix}{byte:02x}"),
                    _ if self.has(' ') => format!(" {prefix}{byte:02x}"),
                    _ => format!("{byte:02x}"),
                });
                self.cased(pairs.collect())
            }
            'q' => match text {
                Ok(text)
                    if self.has('#')
                        && !text.contains(|c: char| c == '`' || c.is_control() && c != '\t') =>
                {
                    format!("`{text}`")
                }
                Ok(text) => quoted(text.as_bytes(), self.has('+')),
                Err(_) => quoted(bytes, self.has('+')),
            },
            _ => text.map_err(|_| NOT_TEXT)?,
        };
        self.pad(out, "", &text);
        Ok(())
    }
}
