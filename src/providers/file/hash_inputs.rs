//! The `hashInputs` of `provider.yaml`: what a provider adds to the pool hash.

use handlebars::Context;
use serde::Deserialize;
use serde_json::Value;

use super::context::Scope;
use super::error::Error;
use super::reader::Reader;
use super::template::Template;
use crate::api::go_json;
use crate::delegate::{HashItem, unknown_name};

const VOLUME_FIELDS: [&str; 4] = ["name", "type", "size", "encrypted"];

/// An entry that adds the same `inputs` for each item of a list or a map.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Loop {
    each: String,
    inputs: Vec<String>,
}

pub(super) struct HashInput {
    /// The name by which `plan` explains a roll.
    field: String,
    /// For a loop, the name of each value that one round gives.
    per_item: Vec<String>,
    pub(super) template: Template,
}

impl HashInput {
    /// Compiles an entry and refuses a misspelt one. Such an input would never roll a pool, and
    /// correcting it later would roll them all.
    pub(super) fn read(
        reader: &Reader<'_>,
        index: usize,
        entry: &Value,
        config_fields: Option<&[String]>,
    ) -> Result<Self, Error> {
        let path = format!("hashInputs[{index}]");
        let place = reader.place(&path);
        let (text, inputs) = match (entry.as_str(), Loop::deserialize(entry)) {
            (Some(text), _) if !text.contains("{{#each") => (text.to_owned(), Vec::new()),
            (_, Ok(Loop { each, inputs })) if !inputs.is_empty() => (each, inputs),
            _ => {
                let cure = "write one such as pool.volume.type, or {each: pool.dataVolumes, inputs: [size, type]}";
                return Err(reader.refuse(&path, "is no expression and no loop", cure));
            }
        };
        let field = bare(&text);
        let key = field.strip_prefix("pool.providerConfig.");
        let key = key.and_then(|rest| rest.split('.').next());
        if let Some((key, known)) = key.zip(config_fields)
            && !known.iter().any(|own| own == key)
        {
            let known: Vec<&str> = known.iter().map(String::as_str).collect();
            return Err(place.error(unknown_name("field", key, &known).context("poolConfigFields")));
        }
        let per_item: Vec<String> = inputs.iter().map(|input| bare(input).into()).collect();
        let is_typo = |name: &&String| {
            name.chars().all(char::is_alphanumeric)
                && *name != "this"
                && !VOLUME_FIELDS.contains(&name.as_str())
        };
        if field == "pool.dataVolumes"
            && let Some(name) = per_item.iter().find(is_typo)
        {
            return Err(reader.error(&path, unknown_name("field", name, &VOLUME_FIELDS)));
        }
        Ok(Self {
            field: field.strip_prefix("pool.").unwrap_or(field).into(),
            per_item,
            template: if inputs.is_empty() {
                Template::expression(&text, place, Scope::Pool)?
            } else {
                Template::each(&text, &inputs, place, Scope::Pool)?
            },
        })
    }

    /// Returns the items for one pool. An input without a value adds nothing, and neither does a
    /// loop without items, so that naming a new optional field rolls no pool.
    pub(super) fn items(&self, context: &Context) -> Result<Vec<HashItem>, Error> {
        let item = |(position, value): (usize, Value)| {
            let field = match self.per_item.len() {
                0 => self.field.clone(),
                count => format!(
                    "{}[{}].{}",
                    self.field,
                    position / count,
                    self.per_item[position % count]
                ),
            };
            match value {
                Value::Null => None,
                Value::String(text) => Some(HashItem::new(field, text)),
                other => Some(HashItem::new(field, go_json(&other))),
            }
        };
        let values = self.template.values(context)?.into_iter();
        Ok(values.enumerate().filter_map(item).collect())
    }
}

fn bare(expression: &str) -> &str {
    expression.trim_matches(['{', '}', ' '])
}
