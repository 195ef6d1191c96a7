//! A call's arguments, checked as strictly as Go checks them and paid for as they are read.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};

use crate::chart::template::budget::{Budget, ITEM_BYTES, fits};
use crate::chart::template::unset::UnsetReads;
use crate::chart::template::value::{ChangedMaps, IntType};
use crate::chart::template::{Map, MapType, Problem, Value, print};

/// The sizes within which a pattern is compiled, one after the other, and what each try costs the
/// budget. Each byte of the pattern's text costs too.
const PATTERN_SIZES: [(usize, usize); 3] = [
    (32 << 10, 128 << 10),
    (1 << 20, 8 << 20),
    (10 << 20, 80 << 20),
];
const TEXT_COST: usize = 512;
/// How many compiled patterns are kept.
const PATTERNS_KEPT: usize = 256;

/// A clone of a `Regex` would build its caches anew.
type Compiled = Option<Rc<Regex>>;

/// What functions share during one rendering.
#[derive(Default)]
pub(in crate::chart::template) struct Context {
    pub budget: Rc<Budget>,
    pub unset: UnsetReads,
    changed: ChangedMaps,
    patterns: RefCell<HashMap<(&'static str, String), Compiled>>,
}

pub(in crate::chart::template) struct Arguments<'a> {
    values: &'a [Value],
    context: &'a Context,
}

impl<'a> Arguments<'a> {
    pub fn new(values: &'a [Value], context: &'a Context) -> Self {
        Self { values, context }
    }

    pub fn budget(&self) -> &Budget {
        &self.context.budget
    }

    /// Checks that a list of `count` items may be made.
    pub fn room_for(&self, count: usize) -> Result<(), Problem> {
        fits(count.saturating_mul(ITEM_BYTES))?;
        self.budget().spend(count)
    }

    pub fn exactly(&self, count: usize) -> Result<&Self, Problem> {
        check_count(self.values.len(), count, count).map(|()| self)
    }

    pub fn all(&self) -> &'a [Value] {
        self.values
    }

    pub fn from(&self, index: usize) -> &'a [Value] {
        self.values.get(index..).unwrap_or_default()
    }

    /// Reads the arguments from `index` on with `read`, such as [`Self::map`].
    pub fn each<T>(
        &self,
        index: usize,
        read: fn(&Self, usize) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        (index..self.values.len())
            .map(|index| read(self, index))
            .collect()
    }

    pub fn any(&self, index: usize) -> &'a Value {
        self.values.get(index).unwrap_or(&Value::Missing)
    }

    /// Any value, for a function that goes through all of it.
    pub fn whole(&self, index: usize) -> Result<&'a Value, Problem> {
        self.budget().walk(self.any(index))
    }

    pub fn wrong_type(&self, index: usize, wanted: &str) -> Problem {
        let value = self.any(index);
        if let Value::Unstable(call) = value {
            return call.refuse();
        }
        let cure = match (value, wanted) {
            (Value::Missing | Value::Nil, _) => "; set it, or give it a `default`",
            (Value::Float(_) | Value::Int(..), "an int") => "; pass it through `int`",
            (_, "a string") => "; quote it, or pass it through `toString`",
            _ => "",
        };
        let found = if value.is_nil() {
            "not set".to_owned()
        } else {
            format!("a {}", value.type_name())
        };
        format!(
            "argument {} must be {wanted}, but is {found}{cure}",
            index + 1
        )
    }

    /// A string, which need not be UTF-8.
    pub fn bytes(&self, index: usize) -> Result<&'a [u8], Problem> {
        let bytes = self
            .any(index)
            .as_string()
            .ok_or_else(|| self.wrong_type(index, "a string"))?;
        self.budget().spend(bytes.len())?;
        Ok(bytes)
    }

    pub fn text(&self, index: usize) -> Result<&'a str, Problem> {
        self.bytes(index)?;
        match self.any(index) {
            Value::Text(text) => Ok(text),
            _ => Err(print::NOT_TEXT.into()),
        }
    }

    pub fn int(&self, index: usize) -> Result<i64, Problem> {
        match self.any(index) {
            Value::Int(number, IntType::Int) => Ok(*number),
            _ => Err(self.wrong_type(index, "an int")),
        }
    }

    /// An int that is not negative.
    pub fn count(&self, index: usize) -> Result<usize, Problem> {
        self.int(index)?
            .try_into()
            .map_err(|_| format!("argument {} must not be negative", index + 1))
    }

    pub fn list(&self, index: usize) -> Result<&'a [Value], Problem> {
        let Value::List(list) = self.any(index) else {
            return Err(self.wrong_type(index, "a list"));
        };
        self.budget().spend(list.items().len())?;
        Ok(list.items())
    }

    pub fn map(&self, index: usize) -> Result<Map, Problem> {
        match self.any(index) {
            Value::Map(map) if matches!(map.of, MapType::Any | MapType::Values) => {
                Ok(map.cast(MapType::Any))
            }
            Value::Missing => Ok(Map::empty(MapType::Any).nil_if_empty()),
            _ => Err(self.wrong_type(index, "a dict")),
        }
    }

    /// Records what a field of a map has given, for the message about an unstable value.
    pub fn note_read(&self, map: &Map, key: &str, found: &Value) {
        self.context.unset.note(map, key, found);
    }

    /// Reads a computed key. One that is absent is not recorded, since it could be a secret.
    pub fn get(&self, map: &Map, key: &str) -> Option<Value> {
        map.get(key)
            .inspect(|found| self.note_read(map, key, found))
    }

    /// Changes a map that the template can reach.
    pub fn insert(&self, map: &Map, key: &str, value: Value) -> Result<(), Problem> {
        self.context.changed.insert(map, key, value);
        self.budget().spend(ITEM_BYTES + key.len())
    }

    /// A pattern of the given syntax, compiled once for the rendering. `None` if it is malformed.
    pub fn compiled(
        &self,
        index: usize,
        syntax: &'static str,
        translate: fn(&str) -> Option<String>,
    ) -> Result<Compiled, Problem> {
        let key = (syntax, self.text(index)?.to_owned());
        let mut patterns = self.context.patterns.borrow_mut();
        if let Some(known) = patterns.get(&key) {
            return Ok(known.clone());
        }
        if patterns.len() >= PATTERNS_KEPT {
            patterns.clear();
        }
        let compiled = match translate(&key.1) {
            Some(pattern) => self.compile(&pattern)?,
            None => None,
        };
        Ok(patterns.entry(key).or_insert(compiled).clone())
    }

    fn compile(&self, pattern: &str) -> Result<Compiled, Problem> {
        for (size, cost) in PATTERN_SIZES {
            let text = pattern.len().saturating_mul(TEXT_COST);
            self.budget().spend(text.saturating_add(cost))?;
            match RegexBuilder::new(pattern).size_limit(size).build() {
                Err(regex::Error::CompiledTooBig(_)) => {}
                result => return Ok(result.ok().map(Rc::new)),
            }
        }
        Ok(None)
    }

    /// Any value as Sprig's `toString` gives it.
    pub fn string_of<'v>(&self, value: &'v Value) -> Result<Cow<'v, str>, Problem> {
        match self.budget().walk(value)? {
            Value::Text(text) => Ok(Cow::Borrowed(text)),
            Value::Bytes(bytes) => str::from_utf8(bytes)
                .map(Cow::Borrowed)
                .map_err(|_| print::NOT_TEXT.into()),
            _ => print::plain(value).map(Cow::Owned),
        }
    }

    /// A list's items, or else the value itself, as strings and without the nils.
    pub fn strings(&self, index: usize) -> Result<Vec<Cow<'a, str>>, Problem> {
        let items = match self.whole(index)? {
            Value::List(list) => list.items(),
            value => std::slice::from_ref(value),
        };
        items
            .iter()
            .filter(|item| !item.is_nil())
            .map(|item| self.string_of(item))
            .collect()
    }
}

pub(super) fn check_count(count: usize, fewest: usize, most: usize) -> Result<(), Problem> {
    if (fewest..=most).contains(&count) {
        return Ok(());
    }
    let at_least = if most > fewest { "at least " } else { "" };
    Err(format!(
        "wrong number of arguments: it takes {at_least}{fewest}, and is given {count}"
    ))
}
