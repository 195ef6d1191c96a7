//! Arithmetic. As in Sprig, any value converts to a number, and integers wrap around.

use std::time::Duration;

use super::decimal::{self, Operation};
use super::{Arguments, MANY, Outcome, Table};
use crate::api;
use crate::chart::template::{Value, number};

/// How many steps of the budget one decimal operation costs.
const DECIMAL_STEPS: usize = 10;

pub(super) const TABLE: Table = &[
    ("int", 1, 1, |a| Ok(to_int(a.any(0)).into())),
    ("int64", 1, 1, |a| Ok(Value::int64(to_int(a.any(0))))),
    ("float64", 1, 1, |a| Ok(to_float(a.any(0)).into())),
    ("atoi", 1, 1, |a| {
        Ok(number::parse_saturating(a.text(0)?).unwrap_or(0).into())
    }),
    ("toDecimal", 1, 1, |a| {
        Ok(Value::int64(
            i64::from_str_radix(&a.string_of(a.any(0))?, 8).unwrap_or(0),
        ))
    }),
    ("add1", 1, 1, |a| {
        Ok(Value::int64(to_int(a.any(0)).wrapping_add(1)))
    }),
    ("add", 0, MANY, |a| Ok(fold_ints(a, i64::wrapping_add))),
    ("sub", 2, 2, |a| Ok(fold_ints(a, i64::wrapping_sub))),
    ("mul", 1, MANY, |a| Ok(fold_ints(a, i64::wrapping_mul))),
    ("div", 2, 2, |a| divide(a, i64::wrapping_div)),
    ("mod", 2, 2, |a| divide(a, i64::wrapping_rem)),
    ("max biggest", 1, MANY, |a| Ok(fold_ints(a, i64::max))),
    ("min", 1, MANY, |a| Ok(fold_ints(a, i64::min))),
    ("maxf", 1, MANY, |a| {
        Ok(floats(a).fold(f64::NEG_INFINITY, f64::max).into())
    }),
    ("minf", 1, MANY, |a| {
        Ok(floats(a).fold(f64::INFINITY, f64::min).into())
    }),
    ("add1f", 1, 1, |a| {
        Ok(decimal::fold(floats(a).chain([1.0]), |a, b| Ok(a + b))?.into())
    }),
    ("addf", 0, MANY, |a| fold_decimals(a, |a, b| Ok(a + b))),
    ("subf", 1, MANY, |a| fold_decimals(a, |a, b| Ok(a - b))),
    ("mulf", 1, MANY, |a| fold_decimals(a, |a, b| Ok(a * b))),
    ("divf", 1, MANY, |a| fold_decimals(a, decimal::divide)),
    ("floor", 1, 1, |a| Ok(to_float(a.any(0)).floor().into())),
    ("ceil", 1, 1, |a| Ok(to_float(a.any(0)).ceil().into())),
    ("round", 2, MANY, |a| {
        let scale = 10_f64.powf(to_float(&a.int(1)?.into()));
        let scaled = to_float(a.any(0)) * scale;
        let up = scaled.fract() >= a.all().get(2).map_or(0.5, to_float);
        Ok((if up { scaled.ceil() } else { scaled.floor() } / scale).into())
    }),
    ("duration", 1, 1, |a| Ok(duration(a.any(0)).into())),
];

#[expect(clippy::cast_possible_truncation, reason = "Go drops the fraction too")]
pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Int(number, _) => *number,
        Value::Float(number) => *number as i64,
        Value::Text(text) => {
            let whole = text
                .trim_end_matches('0')
                .strip_suffix('.')
                .filter(|_| text.ends_with('0'));
            number::parse_int(whole.unwrap_or(text)).unwrap_or(0)
        }
        _ => 0,
    }
}

#[expect(clippy::cast_precision_loss, reason = "Go rounds too")]
fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Text(text) => number::parse_float(text).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

fn floats<'a>(arguments: &Arguments<'a>) -> impl Iterator<Item = f64> + use<'a> {
    arguments.all().iter().map(to_float)
}

fn fold_decimals(arguments: &Arguments<'_>, operation: Operation) -> Outcome {
    arguments
        .budget()
        .steps(arguments.all().len() * DECIMAL_STEPS)?;
    Ok(decimal::fold(floats(arguments), operation)?.into())
}

fn fold_ints(arguments: &Arguments<'_>, operation: fn(i64, i64) -> i64) -> Value {
    let numbers = arguments.all().iter().map(to_int);
    Value::int64(numbers.reduce(operation).unwrap_or(0))
}

fn divide(arguments: &Arguments<'_>, operation: fn(i64, i64) -> i64) -> Outcome {
    if to_int(arguments.any(1)) == 0 {
        Err("division by zero".into())
    } else {
        Ok(fold_ints(arguments, operation))
    }
}

/// Seconds as Go prints a duration. Sprig takes only a string or an `int64`; the rest is zero.
fn duration(value: &Value) -> String {
    let seconds = match value {
        Value::Text(text) => text.parse().unwrap_or(0),
        _ if value.type_name() == "int64" => to_int(value),
        _ => 0,
    };
    let sign = if seconds < 0 { "-" } else { "" };
    let length = Duration::from_secs(seconds.unsigned_abs());
    format!("{sign}{}", api::duration::format(length))
}
