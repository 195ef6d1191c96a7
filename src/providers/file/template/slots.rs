//! A template's output, with slots where its values go.

use std::cell::Cell;
use std::collections::HashSet;
use std::io;
use std::sync::{Mutex, PoisonError};

use serde_json::{Map, Value};

use crate::providers::file::error::Problem;

/// Stands on both sides of a slot's number. YAML takes these private characters for letters.
pub(super) const SLOT: char = '\u{e000}';
/// Stands on both sides of the number of the template's line that the next text is from.
pub(super) const LINE: char = '\u{e001}';

/// Bytes of text, and bytes of values, in one rendering.
const MAX_BYTES: usize = 4 << 20;

pub(super) fn too_large() -> Problem {
    Problem::new("the output is larger than the limit of 4 MiB").cure("loop over less")
}

/// The values so far, each with its size, and the sum of those.
#[derive(Default)]
pub(super) struct Slots(Mutex<(Vec<(Value, usize)>, usize)>);

impl Slots {
    /// Keeps a value, and gives the text that stands for it.
    pub(super) fn add(&self, value: &Value) -> Result<String, Problem> {
        let (values, bytes) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let size = value.to_string().len();
        *bytes += size;
        if *bytes > MAX_BYTES {
            return Err(too_large());
        }
        let slot = format!("{SLOT}{}{SLOT}", values.len());
        values.push((value.clone(), size));
        Ok(slot)
    }
}

#[derive(Default)]
pub(super) struct Text(String);

impl handlebars::Output for Text {
    fn write(&mut self, text: &str) -> io::Result<()> {
        if self.0.len() + text.len() > MAX_BYTES {
            return Err(io::Error::other(too_large()));
        }
        self.0.push_str(text);
        Ok(())
    }
}

pub(super) struct Draft {
    pub(super) text: String,
    values: Vec<(Value, usize)>,
    /// The bytes of values that have gone into slots. YAML aliases can repeat a slot.
    filled: Cell<usize>,
    /// For each line of `text`, its line in the template.
    lines: Vec<usize>,
}

impl Draft {
    pub(super) fn new(output: &Text, slots: Slots) -> Self {
        let (mut text, mut lines) = (String::new(), Vec::new());
        for line in output.0.split_inclusive('\n') {
            let mut marks = line.split(LINE).skip(1).step_by(2);
            let next = lines.last().map_or(1, |last: &usize| last + 1);
            lines.push(marks.find_map(|mark| mark.parse().ok()).unwrap_or(next));
            text.extend(line.split(LINE).step_by(2));
        }
        let (values, _) = (slots.0.into_inner()).unwrap_or_else(PoisonError::into_inner);
        Self {
            text,
            values,
            filled: Cell::new(0),
            lines,
        }
    }

    pub(super) fn into_values(self) -> Vec<Value> {
        self.values.into_iter().map(|(value, _)| value).collect()
    }

    pub(super) fn source_line(&self, line: usize) -> usize {
        let found = self.lines.get(line.saturating_sub(1));
        found.or(self.lines.last()).copied().unwrap_or(1)
    }

    fn slot(&self, number: &str) -> Result<&Value, Problem> {
        let found = number.parse().ok().and_then(|n: usize| self.values.get(n));
        let (value, size) = found
            .ok_or_else(|| Problem::new("the character U+E000 is reserved").cure("remove it"))?;
        self.filled.set(self.filled.get() + size);
        if self.filled.get() > MAX_BYTES {
            return Err(too_large());
        }
        Ok(value)
    }

    pub(super) fn fill_text(&self, text: &str) -> Result<String, Problem> {
        let mut filled = String::new();
        for (index, part) in text.split(SLOT).enumerate() {
            if index % 2 == 0 {
                filled.push_str(part);
            } else {
                filled.push_str(&as_text(self.slot(part)?)?);
            }
        }
        Ok(filled)
    }

    pub(super) fn fill_value(&self, text: &str) -> Result<Value, Problem> {
        let lone = text.strip_prefix(SLOT).and_then(|t| t.strip_suffix(SLOT));
        match lone.filter(|number| !number.contains(SLOT)) {
            Some(number) => self.slot(number).cloned(),
            None => self.fill_text(text).map(Value::from),
        }
    }

    /// Fills `value`, which is at `path`. An error comes with its path. Each slot has its own
    /// number, so its text shows whether it is among the `unquoted` ones.
    pub(super) fn fill_tree(
        &self,
        unquoted: &HashSet<&str>,
        value: &Value,
        path: &str,
    ) -> Result<Value, (String, Problem)> {
        match value {
            Value::String(text) if unquoted.contains(text.as_str()) => {
                self.fill_value(text).map_err(|e| (path.into(), e))
            }
            Value::String(text) => {
                let filled = self.fill_text(text).map_err(|e| (path.into(), e));
                filled.map(Value::from)
            }
            Value::Array(items) => (items.iter().enumerate())
                .map(|(index, item)| self.fill_tree(unquoted, item, &format!("{path}[{index}]")))
                .collect(),
            Value::Object(fields) => {
                let mut filled = Map::new();
                for (key, field) in fields {
                    let path = format!("{path}.{key}");
                    let field = self.fill_tree(unquoted, field, &path)?;
                    self.fill_text(key)
                        .and_then(|key| insert_once(&mut filled, key, field))
                        .map_err(|problem| (path, problem))?;
                }
                Ok(filled.into())
            }
            other => Ok(other.clone()),
        }
    }
}

/// Inserts `value`, unless `key` already has a different one. So a user's label cannot replace a
/// key that the template sets.
pub(super) fn insert_once(
    map: &mut Map<String, Value>,
    key: String,
    value: Value,
) -> Result<(), Problem> {
    if map.get(&key).is_some_and(|first| *first != value) {
        return Err(
            Problem::new(format!("the key {key:?} gets two different values")).cure("rename one"),
        );
    }
    map.insert(key, value);
    Ok(())
}

pub(super) fn as_text(value: &Value) -> Result<String, Problem> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        Value::Null => {
            Err(Problem::new("null cannot be part of a text").cure("give a text instead"))
        }
        Value::Array(_) | Value::Object(_) => {
            Err(Problem::new("a list or a map cannot be part of a text")
                .cure("let it stand alone and without quotes, or loop over it with {{#each}}"))
        }
    }
}

/// `text` for people, with `{{…}}` for its slots.
pub(super) fn shown(text: &str) -> String {
    let parts: Vec<&str> = text.split(SLOT).step_by(2).collect();
    parts.join("{{…}}")
}
