//! Dicts. As in Go, `set`, `unset` and `merge` change their first argument for all who hold it.

use super::{Arguments, MANY, Outcome, Table};
use crate::chart::template::budget::within_depth;
use crate::chart::template::{List, Map, MapType, Problem, Value};

pub(super) const TABLE: Table = &[
    ("dict", 0, MANY, |a| {
        let dict = Map::empty(MapType::Any);
        let mut values = a.all().iter();
        while let Some(key) = values.next() {
            let value = values.next().cloned().unwrap_or_else(|| "".into());
            dict.insert(&a.string_of(key)?, value);
        }
        Ok(Value::Map(dict))
    }),
    ("get", 2, 2, |a| {
        Ok(a.get(&a.map(0)?, a.text(1)?).unwrap_or_else(|| "".into()))
    }),
    ("hasKey", 2, 2, |a| {
        Ok(a.map(0)?.get(a.text(1)?).is_some().into())
    }),
    ("set", 3, 3, |a| {
        let dict = a.map(0)?;
        if dict.is_nil {
            return Err(a.wrong_type(0, "a dict"));
        }
        a.insert(&dict, a.text(1)?, a.any(2).clone())?;
        Ok(Value::Map(dict))
    }),
    ("unset", 2, 2, |a| {
        let dict = a.map(0)?;
        dict.remove(a.text(1)?);
        Ok(Value::Map(dict))
    }),
    // Go gives keys and values in a random order; ours are sorted by key.
    ("keys", 0, MANY, |a| {
        let mut keys = Vec::new();
        for dict in a.each(0, Arguments::map)? {
            let entries = dict.entries();
            a.budget().spend(entries.keys().map(String::len).sum())?;
            keys.extend(entries.keys().cloned());
        }
        Ok(Value::strings(keys))
    }),
    ("values", 1, 1, |a| {
        Ok(Value::list(a.map(0)?.snapshot().into_values()))
    }),
    ("pluck", 1, MANY, |a| {
        let (key, dicts) = (a.text(0)?, a.each(1, Arguments::map)?);
        Ok(Value::list(dicts.iter().filter_map(|dict| dict.get(key))))
    }),
    ("pick", 1, MANY, |a| {
        let (dict, keys) = (a.map(0)?, a.each(1, Arguments::text)?);
        let entry = |key| Some((key, dict.get(key)?));
        Ok(Value::map(keys.into_iter().filter_map(entry)))
    }),
    ("omit", 1, MANY, |a| {
        let keys = a.each(1, Arguments::text)?;
        let mut entries = a.map(0)?.snapshot();
        entries.retain(|key, _| !keys.contains(&key.as_str()));
        Ok(Value::map(entries))
    }),
    ("dig", 3, MANY, dig),
    ("merge", 1, MANY, |a| merge_all(a, false)),
    ("mergeOverwrite", 1, MANY, |a| merge_all(a, true)),
    ("deepCopy", 1, 1, |a| Ok(copy(a.whole(0)?))),
];

fn dig(arguments: &Arguments<'_>) -> Outcome {
    let [keys @ .., default, start] = arguments.all() else {
        return Ok(Value::Nil);
    };
    let mut value = start.clone();
    for index in 0..keys.len() {
        let dict = match value.stable()? {
            Value::Map(dict) if dict.of == MapType::Any => dict,
            Value::Map(_) => {
                return Err(format!(
                    "cannot dig into a {}; add `.AsMap`",
                    value.type_name()
                ));
            }
            _ => return Err(format!("cannot dig into a {}", value.type_name())),
        };
        match arguments.get(dict, arguments.text(index)?) {
            Some(inner) => value = inner,
            None => return Ok(default.clone()),
        }
    }
    Ok(value)
}

fn merge_all(arguments: &Arguments<'_>, overwrite: bool) -> Outcome {
    let mut target = arguments.map(0)?;
    for source in arguments.each(1, Arguments::map)? {
        target.is_nil &= source.is_nil;
        merge(arguments, &target, &source, overwrite, 0)?;
    }
    Ok(Value::Map(target))
}

/// Merges dicts. Without `overwrite` it fills only what is absent or empty, like `false` or `0`.
fn merge(
    arguments: &Arguments<'_>,
    target: &Map,
    source: &Map,
    overwrite: bool,
    depth: usize,
) -> Result<(), Problem> {
    within_depth(depth)?;
    if target.is(source) {
        return Ok(());
    }
    for (key, new) in source.snapshot() {
        arguments.budget().steps(1)?;
        let old = target.get(&key).unwrap_or_default();
        let replaces = match (&old, &new) {
            (Value::Map(inner), Value::Map(from)) => {
                merge(arguments, inner, from, overwrite, depth + 1)?;
                !old.is_true()
            }
            (Value::Unstable(call), Value::Map(_)) | (Value::Map(_), Value::Unstable(call)) => {
                return Err(call.refuse());
            }
            _ => overwrite || !old.is_true() && !new.is_nil(),
        };
        if replaces {
            arguments.insert(target, &key, new)?;
        }
    }
    Ok(())
}

fn copy(value: &Value) -> Value {
    match value {
        Value::List(list) if !list.is_nil => {
            List::new(list.of, list.items().iter().map(copy)).into()
        }
        Value::Map(map) if !map.is_nil => Value::Map(Map::new(
            map.of,
            map.entries().iter().map(|(key, item)| (key, copy(item))),
        )),
        _ => value.clone(),
    }
}
