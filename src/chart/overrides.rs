//! The user's values, gathered from files and from `--set` and similar flags.

use std::path::Path;

use serde_json::Value;

use super::values::{self, Table};
use super::{Error, limits};
use crate::yaml;

/// The highest list index that Helm accepts.
const MAX_INDEX: usize = 65_536;

/// Values over a chart's defaults. Only `--set` makes integers; all other numbers are floats.
#[derive(Default)]
pub(crate) struct Overrides(Table);

/// How the text after `=` is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SetAs {
    /// `true`, `false`, `null` and integers keep their type, and the rest is text.
    Typed,
    String,
    Json,
    /// The path of a file, whose content is the value.
    File,
    /// All of it is the value, commas and backslashes included.
    Literal,
}

enum Step {
    Key(String),
    Index(usize),
}

impl Overrides {
    pub(super) fn from_value(value: &Value) -> Result<Self, Error> {
        if !is_within_depth(value, yaml::MAX_DEPTH) {
            return Err(Error::Values(format!(
                "they nest deeper than the limit of {} levels",
                yaml::MAX_DEPTH
            )));
        }
        match values::as_floats(value.clone()) {
            Value::Null => Ok(Self::default()),
            Value::Object(table) => Ok(Self(table)),
            _ => Err(Error::Values("they must be a map".to_owned())),
        }
    }

    pub(super) fn table(&self) -> &Table {
        &self.0
    }

    /// Lays a values file over what is there.
    pub(crate) fn add_file(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let documents = yaml::read_as_helm(name, bytes).map_err(Error::yaml)?;
        values::merge_tables(&mut self.0, values::from_documents(name, documents)?);
        Ok(())
    }

    /// Applies assignments such as `a.b[0]=1,c={x,y}`. `read` gives the content of a file.
    pub(crate) fn set<E: From<Error>>(
        &mut self,
        how: SetAs,
        assignments: &str,
        read: impl Fn(&Path) -> Result<Vec<u8>, E>,
    ) -> Result<(), E> {
        if how == SetAs::Json && assignments.trim_start().starts_with('{') {
            let json = serde_json::from_str(assignments)
                .map_err(|error| Error::Values(format!("invalid JSON: {error}")))?;
            values::merge_tables(&mut self.0, Self::from_value(&json)?.0);
            return Ok(());
        }
        let mut text = Text {
            rest: assignments,
            literal: how == SetAs::Literal,
        };
        let scalar = |text: String| -> Result<Value, E> {
            Ok(match how {
                SetAs::Typed => typed(text),
                SetAs::File => file_content(&text, read(Path::new(&text))?)?,
                _ => text.into(),
            })
        };
        while !text.rest.is_empty() {
            let before = text.rest;
            let path = text.path()?;
            let name = before
                .get(..before.len() - text.rest.len() - 1)
                .unwrap_or_default();
            let wrong = |problem: &str| Error::Values(format!("`{name}`: {problem}"));
            let value = match how {
                SetAs::Literal => std::mem::take(&mut text.rest).into(),
                SetAs::Json => text
                    .json()
                    .map_err(|error| wrong(&format!("invalid JSON: {error}")))?,
                _ if text.eat('{') => {
                    let items = text.list().ok_or_else(|| wrong("the list has no `}`"))?;
                    items.into_iter().map(scalar).collect::<Result<_, _>>()?
                }
                _ => scalar(text.until(",").0)?,
            };
            let mut root = Value::Object(std::mem::take(&mut self.0));
            let placed = place(&mut root, &path).map(|slot| *slot = value);
            if let Value::Object(table) = root {
                self.0 = table;
            }
            placed.ok_or_else(|| {
                wrong("part of the path is already set to another type; set that part as a whole")
            })?;
        }
        Ok(())
    }
}

fn is_within_depth(value: &Value, levels: usize) -> bool {
    let within = |item| levels > 0 && is_within_depth(item, levels - 1);
    match value {
        Value::Array(items) => items.iter().all(within),
        Value::Object(table) => table.values().all(within),
        _ => true,
    }
}

fn file_content(name: &str, bytes: Vec<u8>) -> Result<Value, Error> {
    if bytes.len() > limits::OUTPUT_BYTES {
        let limit = limits::OUTPUT_BYTES >> 20;
        let problem = format!("larger than the limit of {limit} MiB");
        return Err(Error::chart(name, problem));
    }
    let text = String::from_utf8(bytes).map(Value::from);
    text.map_err(|_| {
        Error::chart(
            name,
            "not UTF-8; save it as UTF-8, or encode it with base64",
        )
    })
}

fn typed(text: String) -> Value {
    match text.to_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        "0" => 0.into(),
        digits if digits.starts_with('0') => text.into(),
        digits => digits
            .parse::<i64>()
            .map_or_else(|_| text.into(), Value::from),
    }
}

/// Makes the maps and lists that lead to `path`. `None` if something else is in the way.
fn place<'a>(root: &'a mut Value, path: &[Step]) -> Option<&'a mut Value> {
    path.iter().try_fold(root, |slot, step| match step {
        Step::Key(key) => {
            if slot.is_null() {
                *slot = Table::new().into();
            }
            Some(slot.as_object_mut()?.entry(key).or_insert(Value::Null))
        }
        Step::Index(index) => {
            if slot.is_null() {
                *slot = Value::Array(Vec::new());
            }
            let items = slot.as_array_mut()?;
            items.resize(items.len().max(index + 1), Value::Null);
            items.get_mut(*index)
        }
    })
}

/// What is left of the assignments.
struct Text<'a> {
    rest: &'a str,
    literal: bool,
}

impl Text<'_> {
    fn eat(&mut self, c: char) -> bool {
        self.rest
            .strip_prefix(c)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// Reads up to and including one of `stops`, which a backslash escapes.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let mut text = String::new();
        let mut chars = self.rest.chars();
        let stop = loop {
            match chars.next() {
                Some('\\') if !self.literal => text.extend(chars.next()),
                Some(c) if !stops.contains(c) => text.push(c),
                stop => break stop,
            }
        };
        self.rest = chars.as_str();
        (text, stop)
    }

    /// Reads up to and including `=`. The errors quote nothing: a stray comma in a password
    /// makes the rest of it a key.
    fn path(&mut self) -> Result<Vec<Step>, Error> {
        let wrong = |problem: &str| Error::Values(problem.to_owned());
        let stops = if self.literal { "=[." } else { "=[.," };
        let mut path = Vec::new();
        let mut after_index = false;
        while path.len() < limits::PATH_DEPTH {
            let (key, stop) = self.until(stops);
            if matches!(stop, None | Some(',')) {
                return Err(wrong(
                    "a key has no value; write key=value, and `\\,` for a comma in a value",
                ));
            }
            if key.is_empty() != after_index {
                return Err(wrong(
                    "a key is malformed; write it like a.b[0].c, and `\\.` for a dot in a name",
                ));
            }
            path.extend((!after_index).then_some(Step::Key(key)));
            after_index = stop == Some('[');
            if after_index {
                let Ok(index @ ..=MAX_INDEX) = self.until("]").0.parse::<usize>() else {
                    return Err(wrong(&format!("an index must be from 0 to {MAX_INDEX}")));
                };
                path.push(Step::Index(index));
            } else if stop == Some('=') {
                return Ok(path);
            }
        }
        Err(wrong(&format!(
            "a key has more than the limit of {} parts",
            limits::PATH_DEPTH
        )))
    }

    /// Reads what follows `{`.
    fn list(&mut self) -> Option<Vec<String>> {
        let mut items = Vec::new();
        loop {
            let (item, stop) = self.until(",}");
            items.push(item);
            if stop? == '}' {
                self.eat(',');
                return Some(items);
            }
        }
    }

    fn json(&mut self) -> Result<Value, serde_json::Error> {
        self.rest = self.rest.trim_start();
        let mut value = Value::Null;
        if !self.rest.starts_with(',') {
            let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
            value = stream.next().transpose()?.unwrap_or_default();
            let after = self.rest.get(stream.byte_offset()..);
            self.rest = after.unwrap_or_default().trim_start();
        }
        self.eat(',');
        Ok(values::as_floats(value))
    }
}
