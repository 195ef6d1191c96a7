//! Helm's rules for laying values over one another.

use serde_json::{Number, Value};

use super::Error;
use crate::yaml::Document;

pub(super) type Table = serde_json::Map<String, Value>;

/// Lays `overlay` over `base`, as Helm does with each further values file: maps merge, and all
/// else replaces. A null is kept, so that it can still remove a chart's default. A null in place
/// of the whole overlay is an empty file, and changes nothing.
pub(crate) fn merge_values(base: &mut Value, overlay: Value) {
    match (base, overlay) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(overlay)) => merge_tables(base, overlay),
        (base, overlay) => *base = overlay,
    }
}

pub(super) fn merge_tables(base: &mut Table, overlay: Table) {
    for (key, value) in overlay {
        match (base.entry(key).or_insert(Value::Null), value) {
            (Value::Object(base), Value::Object(overlay)) => merge_tables(base, overlay),
            (base, value) => *base = value,
        }
    }
}

/// The values in a file. Later documents go over earlier ones.
pub(super) fn from_documents(name: &str, documents: Vec<Document>) -> Result<Table, Error> {
    let mut values = Table::new();
    for document in documents {
        let line = document.line_of("");
        let Value::Object(table) = as_floats(document.value) else {
            let problem = "values must be a map; write `key: value`, with a space after the colon";
            return Err(Error::at_line(name, line, problem));
        };
        merge_tables(&mut values, table);
    }
    Ok(values)
}

/// Turns all numbers into floats, as Helm's files have them: a million prints as `1e+06`.
pub(super) fn as_floats(mut value: Value) -> Value {
    replace_numbers(&mut value, |number| number.as_f64().into());
    value
}

/// Replaces each number, at every depth.
pub(super) fn replace_numbers(value: &mut Value, by: fn(&Number) -> Value) {
    let descend = |item| replace_numbers(item, by);
    match value {
        Value::Number(number) => *value = by(number),
        Value::Array(items) => items.iter_mut().for_each(descend),
        Value::Object(table) => table.values_mut().for_each(descend),
        _ => {}
    }
}

/// What becomes of nulls when defaults are filled in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    /// A null removes the default, and goes with it. Nulls among the defaults count as absent.
    Remove,
    /// Nulls stay, for a later step to act on.
    Keep,
}

/// Fills `values` with a chart's `defaults`. Nulls under a subchart's name are left to it.
pub(super) fn fill_chart(
    values: &mut Table,
    defaults: &Table,
    nulls: Nulls,
    is_subchart: impl Fn(&str) -> bool,
) {
    for (key, default) in defaults {
        let nulls = if values.get(key).is_some_and(Value::is_object) && is_subchart(key) {
            Nulls::Keep
        } else {
            nulls
        };
        let default = if nulls == Nulls::Remove {
            without_nulls(default)
        } else {
            default.clone()
        };
        match (values.get_mut(key), default) {
            (Some(Value::Null) | None, Value::Null) | (Some(Value::Null), _)
                if nulls == Nulls::Remove =>
            {
                values.remove(key);
            }
            (Some(Value::Object(table)), Value::Object(default)) => fill(table, default, nulls),
            (Some(_), _) => {}
            (None, default) => _ = values.insert(key.clone(), default),
        }
    }
}

/// Fills `values` with what they lack of `defaults`, at every depth.
pub(super) fn fill(values: &mut Table, defaults: Table, nulls: Nulls) {
    for (key, default) in defaults {
        match (values.get_mut(&key), default) {
            (Some(Value::Null), _) if nulls == Nulls::Remove => _ = values.remove(&key),
            (Some(Value::Object(table)), Value::Object(default)) => fill(table, default, nulls),
            (Some(_), _) => {}
            (None, default) => _ = values.insert(key, default),
        }
    }
}

fn without_nulls(value: &Value) -> Value {
    let Value::Object(table) = value else {
        return value.clone();
    };
    let present = table.iter().filter(|(_, item)| !item.is_null());
    present
        .map(|(key, item)| (key.clone(), without_nulls(item)))
        .collect()
}

/// Hands a parent's `global` down to a subchart. The parent wins, unless only one side has a map.
pub(super) fn inherit_globals(subchart: &mut Table, parent: Option<&Value>) {
    let empty = Value::Object(Table::new());
    let (Value::Object(inherited), Value::Object(own)) = (
        parent.unwrap_or(&empty),
        subchart.entry("global").or_insert_with(|| empty.clone()),
    ) else {
        return;
    };
    for (key, value) in inherited {
        match (own.get_mut(key), value) {
            (Some(Value::Object(own)), Value::Object(table)) => {
                let defaults = std::mem::replace(own, table.clone());
                fill(own, defaults, Nulls::Keep);
            }
            (Some(Value::Object(_)), _) | (Some(_), Value::Object(_)) => {}
            _ => _ = own.insert(key.clone(), value.clone()),
        }
    }
}

/// The value at a path such as `a.b`.
pub(super) fn lookup<'a>(table: &'a Table, path: &str) -> Option<&'a Value> {
    let mut keys = path.split('.');
    let first = table.get(keys.next()?)?;
    keys.try_fold(first, |value, key| value.get(key))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn later_values_merge_maps_and_replace_the_rest() {
        let mut values = json!({"map": {"a": 1, "b": 1}, "list": [1, 2], "text": "a"});
        merge_values(
            &mut values,
            json!({"map": {"b": null, "c": 2}, "list": [3], "text": {"d": 1}}),
        );
        merge_values(&mut values, Value::Null);
        assert_eq!(
            values,
            json!({"map": {"a": 1, "b": null, "c": 2}, "list": [3], "text": {"d": 1}})
        );
    }
}
