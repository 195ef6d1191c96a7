//! A part of `provider.yaml` whose strings and keys are templates.

use handlebars::Context;
use serde_json::{Map, Value};

use super::{Template, slots};
use crate::api::Labels;
use crate::delegate::Read;
use crate::providers::file::context::Scope;
use crate::providers::file::error::{Error, Place};

pub(in crate::providers::file) enum Data {
    Fixed(Value),
    Text(Template),
    List(Vec<Self>),
    Map(Vec<(Template, Self)>),
}

impl Data {
    /// `place` says where a path stands, and `value` is at `path`.
    pub(in crate::providers::file) fn new(
        value: &Value,
        path: &str,
        place: &dyn Fn(&str) -> Place,
        scope: Scope,
    ) -> Result<Self, Error> {
        Ok(match value {
            Value::String(text) if text.contains("{{") => {
                Self::Text(Template::inline(text, place(path), scope)?)
            }
            Value::Array(items) => {
                let item =
                    |(index, item)| Self::new(item, &format!("{path}[{index}]"), place, scope);
                let items = items.iter().enumerate().map(item);
                Self::List(items.collect::<Result<_, _>>()?)
            }
            Value::Object(fields) => {
                let mut entries = Vec::new();
                for (key, field) in fields {
                    let path = format!("{path}.{key}");
                    let key = Template::inline(key, place(&path), scope)?;
                    entries.push((key, Self::new(field, &path, place, scope)?));
                }
                Self::Map(entries)
            }
            other => Self::Fixed(other.clone()),
        })
    }

    pub(in crate::providers::file) fn fill(&self, context: &Context) -> Result<Value, Error> {
        match self {
            Self::Fixed(value) => Ok(value.clone()),
            Self::Text(template) => template.value(context),
            Self::List(items) => items.iter().map(|item| item.fill(context)).collect(),
            Self::Map(entries) => {
                let mut map = Map::new();
                for (key, field) in entries {
                    slots::insert_once(&mut map, key.text(context)?, field.fill(context)?)
                        .map_err(|problem| key.error(problem))?;
                }
                Ok(map.into())
            }
        }
    }

    /// Returns the paths in the context that its templates read.
    pub(in crate::providers::file) fn reads(&self) -> Vec<Read> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Text(template) => template.reads(),
            Self::List(items) => items.iter().flat_map(Self::reads).collect(),
            Self::Map(entries) => (entries.iter())
                .flat_map(|(key, field)| [key.reads(), field.reads()].concat())
                .collect(),
        }
    }

    /// A map of texts, without the entries whose value is null.
    pub(in crate::providers::file) fn labels(&self, context: &Context) -> Result<Labels, Error> {
        let mut labels = Map::new();
        if let Self::Map(entries) = self {
            for (key, field) in entries {
                let value = field.fill(context)?;
                if !value.is_null() {
                    let text = slots::as_text(&value).map_err(|e| key.error(e))?;
                    slots::insert_once(&mut labels, key.text(context)?, text.into())
                        .map_err(|e| key.error(e))?;
                }
            }
        }
        let text = |(key, value): (String, Value)| Some((key, value.as_str()?.into()));
        Ok(labels.into_iter().filter_map(text).collect())
    }
}
