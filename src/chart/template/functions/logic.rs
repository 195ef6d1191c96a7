//! Comparisons, defaults, types and failures.

use std::cmp::Ordering;

use super::{Arguments, MANY, Outcome, Table};
use crate::chart::template::{Problem, Value};

pub(super) const TABLE: Table = &[
    ("not empty", 1, 1, |a| Ok((!a.any(0).is_true()).into())),
    ("eq", 2, MANY, |a| {
        for other in a.from(1) {
            if equal(a.any(0), other)? {
                return Ok(true.into());
            }
        }
        Ok(false.into())
    }),
    ("ne", 2, 2, |a| Ok((!equal(a.any(0), a.any(1))?).into())),
    ("lt", 2, 2, |a| Ok(order(a)?.is_lt().into())),
    ("le", 2, 2, |a| Ok(order(a)?.is_le().into())),
    ("gt", 2, 2, |a| Ok(order(a)?.is_gt().into())),
    ("ge", 2, 2, |a| Ok(order(a)?.is_ge().into())),
    ("deepEqual", 2, 2, |a| {
        Ok(a.whole(0)?.equals(a.whole(1)?).into())
    }),
    ("len", 1, 1, |a| {
        a.any(0)
            .len()
            .map(Value::from)
            .ok_or_else(|| a.wrong_type(0, "a list, dict or string"))
    }),
    ("index", 1, MANY, index),
    ("call", 1, MANY, |a| Err(a.wrong_type(0, "a function"))),
    ("default", 1, MANY, |a| {
        Ok(a.any(usize::from(a.any(1).is_true())).clone())
    }),
    ("coalesce", 0, MANY, |a| {
        let found = a.all().iter().find(|value| value.is_true());
        Ok(found.cloned().unwrap_or(Value::Nil))
    }),
    ("all", 0, MANY, |a| {
        Ok(a.all().iter().all(Value::is_true).into())
    }),
    ("any", 0, MANY, |a| {
        Ok(a.all().iter().any(Value::is_true).into())
    }),
    ("ternary", 3, 3, |a| match a.any(2) {
        Value::Bool(first) => Ok(a.any(usize::from(!first)).clone()),
        _ => Err(a.wrong_type(2, "true or false")),
    }),
    ("required", 2, 2, |a| {
        let (message, value) = (a.text(0)?, a.any(1));
        if value.is_nil() || value.as_string() == Some(b"") {
            Err(message.into())
        } else {
            Ok(value.clone())
        }
    }),
    ("fail", 1, 1, |a| Err(a.text(0)?.into())),
    ("typeOf", 1, 1, |a| Ok(a.any(0).type_name().into())),
    ("typeIs", 2, 2, |a| {
        Ok((a.text(0)? == a.any(1).type_name()).into())
    }),
    ("typeIsLike", 2, 2, |a| {
        let (wanted, name) = (a.text(0)?, a.any(1).type_name());
        Ok((wanted == name || name.strip_prefix('*') == Some(wanted)).into())
    }),
    ("kindOf", 1, 1, |a| Ok(a.any(0).kind().into())),
    ("kindIs", 2, 2, |a| {
        Ok((a.text(0)? == a.any(1).kind()).into())
    }),
];

fn incomparable(a: &Value, b: &Value) -> Problem {
    let cure = match (a, b) {
        (Value::Int(..), Value::Float(_)) | (Value::Float(_), Value::Int(..)) => {
            "numbers in values files are floats, so pass them through `int`"
        }
        (Value::List(_) | Value::Map(_), _) => "use `deepEqual`",
        _ => "give both sides one type",
    };
    format!(
        "cannot compare {} with {}; {cure}",
        a.type_name(),
        b.type_name()
    )
}

fn compare(a: &Value, b: &Value) -> Result<Ordering, Problem> {
    match (a, b, a.as_string().zip(b.as_string())) {
        (Value::Int(a, _), Value::Int(b, _), _) => Ok(a.cmp(b)),
        // Go's `gt` is "neither less nor equal", which holds for NaN.
        (Value::Float(a), Value::Float(b), _) => Ok(a.partial_cmp(b).unwrap_or(Ordering::Greater)),
        (_, _, Some((a, b))) => Ok(a.cmp(b)),
        _ => Err(incomparable(a, b)),
    }
}

fn order(arguments: &Arguments<'_>) -> Result<Ordering, Problem> {
    compare(arguments.any(0), arguments.any(1))
}

fn equal(a: &Value, b: &Value) -> Result<bool, Problem> {
    match (a, b) {
        _ if a.is_nil() || b.is_nil() => Ok(a.is_nil() && b.is_nil()),
        (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
        _ if a.kind() == "struct" && b.kind() == "struct" => Ok(a.equals(b)),
        (Value::Object(a), Value::Object(b)) => Ok(std::rc::Rc::ptr_eq(a, b)),
        _ => compare(a, b).map(Ordering::is_eq),
    }
}

fn index(arguments: &Arguments<'_>) -> Outcome {
    if arguments.any(0).is_nil() {
        return Err(arguments.wrong_type(0, "a list or dict"));
    }
    arguments
        .from(1)
        .iter()
        .try_fold(arguments.any(0).clone(), |value, key| {
            item(arguments, &value, key)
        })
}

fn item(arguments: &Arguments<'_>, value: &Value, key: &Value) -> Outcome {
    let position = |number: &i64| usize::try_from(*number).unwrap_or(usize::MAX);
    let byte = |bytes: &[u8], at| bytes.get(position(at)).copied().map(Value::from);
    let item = match (value, key) {
        (Value::Map(map), Value::Text(key)) => Some(
            arguments
                .get(map, key)
                .unwrap_or_else(|| map.get_or_zero(key)),
        ),
        (Value::Unstable(_), _) => Some(value.clone()),
        (Value::List(list), Value::Int(at, _)) => list.items().get(position(at)).cloned(),
        (Value::Text(text), Value::Int(at, _)) => byte(text.as_bytes(), at),
        (Value::Binary(bytes) | Value::Bytes(bytes), Value::Int(at, _)) => byte(bytes, at),
        (Value::Nil, _) => return Err("a key on the way is not set; set it, or use `dig`".into()),
        _ => {
            let (value, key) = (value.type_name(), key.type_name());
            return Err(format!("cannot index a {value} with a {key}"));
        }
    };
    item.ok_or_else(|| "the index is out of range".into())
}
