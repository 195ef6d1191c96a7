//! The keywords that test a value by themselves.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::Value;

use super::{Checked, Validator};
use crate::chart::pattern;
use crate::chart::values::{Table, as_floats};

impl Validator<'_> {
    /// What `keyword` of `schema` finds wrong with `value`, if anything.
    pub(super) fn assertion(
        &self,
        schema: &Table,
        keyword: &str,
        value: &Value,
    ) -> Checked<Option<String>> {
        let Some(wanted) = schema.get(keyword) else {
            return Ok(None);
        };
        let (holds, demand) = match (keyword, wanted, value) {
            ("type", Value::Array(names), _) => {
                let found = names
                    .iter()
                    .map(|name| has_type(value, name))
                    .collect::<Checked<Vec<_>>>()?;
                (found.contains(&true), "have one of the types")
            }
            ("type", ..) => (has_type(value, wanted)?, "have the type"),
            ("const", ..) => (canonical(value) == canonical(wanted), "be"),
            ("enum", Value::Array(choices), _) => (
                choices
                    .iter()
                    .map(canonical)
                    .any(|choice| choice == canonical(value)),
                "be one of",
            ),
            ("pattern", Value::String(pattern), Value::String(text)) => {
                (self.matches(pattern, text)?, "match")
            }
            ("format", Value::String(format), Value::String(text)) if self.is_old_draft => {
                (self.has_format(text, format)?, "have the format")
            }
            ("uniqueItems", Value::Bool(true), Value::Array(items)) => {
                let distinct: BTreeSet<String> = items.iter().map(canonical).collect();
                return Ok(
                    (distinct.len() < items.len()).then(|| "must not repeat an item".to_owned())
                );
            }
            (_, Value::Number(_), _) => match bound(schema, keyword, wanted, value) {
                Some(outcome) => outcome,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok((!holds).then(|| format!("must {demand} {wanted}")))
    }

    /// Formats that are not listed here pass.
    fn has_format(&self, text: &str, format: &str) -> Checked<bool> {
        const HOST: &str = r"([[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?\.)*[[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?\.?";
        Ok(match format {
            "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
            "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
            "date" => text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok(),
            "date-time" => text.contains(['T', 't']) && text.parse::<jiff::Timestamp>().is_ok(),
            "regex" => pattern::go_regex(text).is_some(),
            "hostname" => self.matches(&format!("^{HOST}$"), text)?,
            "email" => self.matches(&format!(r"^[^@\s]+@({HOST}|\[.+\])$"), text)?,
            "uri" => self.matches("^[[:alpha:]][[:alnum:]+.-]*:", text)?,
            "uuid" => self.matches(
                "^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$",
                text,
            )?,
            _ => true,
        })
    }
}

/// Text that is equal for equal values, so also for 1 and 1.0.
fn canonical(value: &Value) -> String {
    as_floats(value.clone()).to_string()
}

fn has_type(value: &Value, name: &Value) -> Checked<bool> {
    Ok(match name.as_str() {
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("string") => value.is_string(),
        Some("number") => value.is_number(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => return Err(format!("{name} is not a type of JSON Schema")),
    })
}

/// Whether a numeric keyword holds, and what it demands. `None` if it does not apply.
fn bound(
    schema: &Table,
    keyword: &str,
    limit: &Value,
    value: &Value,
) -> Option<(bool, &'static str)> {
    let size = |count: usize| Value::from(count).as_f64();
    // In draft 4, a flag beside `minimum` or `maximum` makes it exclusive.
    let flagged = |flag| schema.get(flag) == Some(&Value::Bool(true));
    let limit = limit.as_f64()?;
    Some(match keyword {
        "minimum" if !flagged("exclusiveMinimum") => (value.as_f64()? >= limit, "be at least"),
        "maximum" if !flagged("exclusiveMaximum") => (value.as_f64()? <= limit, "be at most"),
        "minimum" | "exclusiveMinimum" => (value.as_f64()? > limit, "be more than"),
        "maximum" | "exclusiveMaximum" => (value.as_f64()? < limit, "be less than"),
        "multipleOf" => {
            let quotient = value.as_f64()? / limit;
            (
                (quotient - quotient.round()).abs() <= 4.0 * f64::EPSILON * quotient.abs(),
                "be a multiple of",
            )
        }
        "minLength" => (
            size(value.as_str()?.chars().count())? >= limit,
            "have a length of at least",
        ),
        "maxLength" => (
            size(value.as_str()?.chars().count())? <= limit,
            "have a length of at most",
        ),
        "minItems" => (
            size(value.as_array()?.len())? >= limit,
            "have a length of at least",
        ),
        "maxItems" => (
            size(value.as_array()?.len())? <= limit,
            "have a length of at most",
        ),
        "minProperties" => (
            size(value.as_object()?.len())? >= limit,
            "have a size of at least",
        ),
        "maxProperties" => (
            size(value.as_object()?.len())? <= limit,
            "have a size of at most",
        ),
        _ => return None,
    })
}
