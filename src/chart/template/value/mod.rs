//! The values that templates work on. They keep Go's type names and distinctions, because a
//! chart can see them: `eq 1 1.0` fails, and `typeOf` and `printf "%d"` tell `int` from `float64`.

mod collections;
pub(super) mod semver;

use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::Arc;

use base64::Engine as _;
use serde_json::Value as Json;

use super::Problem;
use super::unstable::{Reason, UnstableCall};
pub(super) use collections::ChangedMaps;
pub(in crate::chart) use collections::{List, ListType, Map, MapType};

#[derive(Clone, Default)]
pub(in crate::chart) enum Value {
    /// What a pipeline makes of nil. Its fields are missing too, which is why `(.a).b` is safe.
    #[default]
    Missing,
    /// A null, or the value of an absent key. To ask for its fields is an error.
    Nil,
    Bool(bool),
    Int(i64, IntType),
    Float(f64),
    Text(Arc<str>),
    /// A Go string that is not UTF-8, such as an image from `.Files.Get`.
    Binary(Arc<[u8]>),
    /// A Go `[]byte`.
    Bytes(Arc<[u8]>),
    List(List),
    Map(Map),
    Object(Rc<Object>),
    /// Stands for a result that would differ from one rendering to the next.
    Unstable(Rc<UnstableCall>),
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::chart) enum IntType {
    Int,
    Int64,
    Uint8,
    Uint64,
}

/// A Go struct, such as `.Capabilities`. Methods without arguments count as fields.
pub(in crate::chart) struct Object {
    pub type_name: &'static str,
    pub fields: Vec<(&'static str, Value)>,
    /// How it prints.
    pub text: String,
    pub json: Json,
}

impl Value {
    pub fn int64(number: i64) -> Self {
        Self::Int(number, IntType::Int64)
    }

    /// A Go string of any bytes.
    pub fn string(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map_or_else(|_| Self::Binary(bytes.into()), Self::from)
    }

    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(List::new(ListType::Any, items))
    }

    pub fn strings<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(List::new(ListType::Strings, items))
    }

    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Map(Map::new(MapType::Any, entries))
    }

    pub(super) fn unstable(reason: Reason) -> Self {
        Self::Unstable(Rc::new(UnstableCall::new(reason)))
    }

    /// Refuses an unstable value. Call it before anything depends on what the value is.
    pub fn stable(&self) -> Result<&Self, Problem> {
        match self {
            Self::Unstable(call) => Err(call.refuse()),
            _ => Ok(self),
        }
    }

    fn stored(self) -> Self {
        if self.is_nil() { Self::Nil } else { self }
    }

    /// What a pipeline passes on.
    #[must_use]
    pub fn or_missing(self) -> Self {
        if self.is_nil() { Self::Missing } else { self }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    /// The truth of `if`, and the opposite of `empty`.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(value) => *value,
            Self::Int(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            _ => self.len() != Some(0),
        }
    }

    pub fn len(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.len()),
            Self::Binary(bytes) | Self::Bytes(bytes) => Some(bytes.len()),
            Self::List(list) => Some(list.items().len()),
            Self::Map(map) => Some(map.entries().len()),
            _ => None,
        }
    }

    /// The bytes of a Go string.
    pub fn as_string(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::Binary(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Whether nothing else refers to its contents, so that they were made for it.
    pub fn is_fresh(&self) -> bool {
        match self {
            Self::Text(text) => Arc::strong_count(text) == 1,
            Self::Binary(bytes) | Self::Bytes(bytes) => Arc::strong_count(bytes) == 1,
            Self::List(list) => !list.is_shared(),
            Self::Map(map) => !map.is_shared(),
            _ => true,
        }
    }

    /// Go's `%T`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "<nil>",
            Self::Bool(_) => "bool",
            Self::Int(_, IntType::Int) => "int",
            Self::Int(_, IntType::Int64) => "int64",
            Self::Int(_, IntType::Uint8) => "uint8",
            Self::Int(_, IntType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::Text(_) | Self::Binary(_) => "string",
            Self::Bytes(_) => "[]uint8",
            Self::List(list) => match list.of {
                ListType::Any => "[]interface {}",
                ListType::Strings => "[]string",
                ListType::Ints => "[]int",
                ListType::Lists => "[][]interface {}",
                ListType::ApiVersions => "common.VersionSet",
            },
            Self::Map(map) => match map.of {
                MapType::Any => "map[string]interface {}",
                MapType::Strings => "map[string]string",
                MapType::Values => "common.Values",
                MapType::Files => "engine.files",
            },
            Self::Object(object) => object.type_name,
            Self::Unstable(_) => "random value or time",
        }
    }

    /// The name of Go's `reflect.Kind`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "invalid",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) if object.type_name.starts_with('*') => "ptr",
            Self::Object(_) => "struct",
            _ => self.type_name(),
        }
    }

    /// Go's `reflect.DeepEqual`. One of the two must have passed `Budget::walk`.
    pub fn equals(&self, other: &Self) -> bool {
        self.type_name() == other.type_name()
            && match (self, other) {
                (Self::Bool(a), Self::Bool(b)) => a == b,
                (Self::Int(a, _), Self::Int(b, _)) => a == b,
                (Self::Float(a), Self::Float(b)) => a.partial_cmp(b).is_some_and(Ordering::is_eq),
                (Self::Bytes(a), Self::Bytes(b)) => a == b,
                (Self::Object(a), Self::Object(b)) => a.text == b.text,
                (Self::List(a), Self::List(b)) => {
                    (self.len(), a.is_nil) == (other.len(), b.is_nil)
                        && a.items().iter().zip(b.items()).all(|(a, b)| a.equals(b))
                }
                (Self::Map(a), Self::Map(b)) => {
                    let (a, b) = (a.entries(), b.entries());
                    a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.equals(b))
                }
                _ => self.as_string() == other.as_string(),
            }
    }

    /// `None` if it holds infinity or NaN. It must have passed `Budget::walk`.
    pub fn to_json(&self) -> Option<Json> {
        Some(match self {
            Self::Missing
            | Self::Nil
            | Self::List(List { is_nil: true, .. })
            | Self::Map(Map { is_nil: true, .. }) => Json::Null,
            Self::Bool(value) => (*value).into(),
            Self::Int(number, _) => (*number).into(),
            Self::Float(number) => serde_json::Number::from_f64(*number)?.into(),
            Self::Text(text) => (**text).into(),
            Self::Binary(bytes) => String::from_utf8_lossy(bytes).into(),
            Self::Bytes(bytes) => base64::prelude::BASE64_STANDARD.encode(bytes).into(),
            Self::List(list) => list
                .items()
                .iter()
                .map(Self::to_json)
                .collect::<Option<_>>()?,
            Self::Map(map) => {
                let entry = |(key, value): (&String, &Self)| Some((key.clone(), value.to_json()?));
                map.entries().iter().map(entry).collect::<Option<_>>()?
            }
            Self::Object(object) => object.json.clone(),
            Self::Unstable(_) => return None,
        })
    }
}

/// Integers become `int64`, as from `--set`. See `values::as_floats` for those from files.
impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Nil,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => match number.as_i64() {
                Some(number) => Self::int64(number),
                None => Self::Float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items),
            Json::Object(entries) => {
                Self::map(entries.iter().map(|(key, value)| (key, value.into())))
            }
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

/// As Go's `int`.
impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number, IntType::Int)
    }
}

/// As Go's `int`.
impl From<usize> for Value {
    fn from(number: usize) -> Self {
        i64::try_from(number).unwrap_or(i64::MAX).into()
    }
}

impl From<u8> for Value {
    fn from(byte: u8) -> Self {
        Self::Int(byte.into(), IntType::Uint8)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<&Self> for Value {
    fn from(value: &Self) -> Self {
        value.clone()
    }
}

impl From<List> for Value {
    fn from(list: List) -> Self {
        Self::List(list)
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(map)
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(Rc::new(object))
    }
}
