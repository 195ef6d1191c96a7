//! Handlebars templates whose values stay data.
//!
//! A value never enters the text. Each `{{…}}` leaves a numbered slot, the text is read as YAML,
//! and only then do the values go into the slots:
//!
//! ```text
//! name: {{id}}-a   ─render─▶   name: ⟨0⟩-a   ─YAML─▶   {"name": "⟨0⟩-a"}   ─▶   {"name": "0123-a"}
//! ```
//!
//! - `compile` checks a template and rewrites its expressions to leave slots.
//! - `helpers` are the functions that templates may call.
//! - `reads` finds the fields of a pool that a template uses.
//! - `slots` holds the output and the values, and joins them.
//! - `data` is a part of `provider.yaml` whose strings are templates.

mod compile;
mod data;
mod helpers;
mod reads;
mod slots;
#[cfg(test)]
mod tests;

use handlebars::{Context, RenderContext, RenderErrorReason, Renderable};
use serde_json::Value;

use super::context::Scope;
use super::error::{Error, Place, Problem};
use super::folder::Source;
use crate::delegate::Read;
use crate::yaml;
pub(super) use data::Data;
use slots::{Draft, Slots};

pub(super) struct Template {
    body: handlebars::Template,
    origin: Origin,
}

/// Where a template stands.
#[derive(Clone)]
enum Origin {
    File(String),
    /// In a string of `provider.yaml`.
    Inline(Place),
}

impl Origin {
    fn at(&self, line: usize) -> Place {
        match self {
            Self::File(file) => Place {
                file: file.clone(),
                line,
            },
            Self::Inline(place) => place.clone(),
        }
    }
}

impl Template {
    fn new(text: &str, origin: Origin, scope: Scope) -> Result<Self, Error> {
        let body = compile::compile(text, scope)
            .map_err(|(line, problem)| origin.at(line).error(problem))?;
        Ok(Self { body, origin })
    }

    pub(super) fn file(source: &Source, scope: Scope) -> Result<Self, Error> {
        Self::new(&source.text, Origin::File(source.name.clone()), scope)
    }

    pub(super) fn inline(text: &str, place: Place, scope: Scope) -> Result<Self, Error> {
        Self::new(text, Origin::Inline(place), scope)
    }

    /// A path or a helper's call, with or without braces. Its value is null if there is none.
    pub(super) fn expression(text: &str, place: Place, scope: Scope) -> Result<Self, Error> {
        let value = argument(text, &place)?;
        Self::inline(&format!("{{{{default {value} null}}}}"), place, scope)
    }

    /// A loop that evaluates the `expressions` for each item of `list`, which may have no value.
    pub(super) fn each(
        list: &str,
        expressions: &[String],
        place: Place,
        scope: Scope,
    ) -> Result<Self, Error> {
        let list = argument(list, &place)?;
        let mut text = format!("{{{{#if {list}}}}}{{{{#each {list}}}}}");
        for expression in expressions {
            text.extend(["{{default ", &argument(expression, &place)?, " null}}"]);
        }
        Self::inline(&(text + "{{/each}}{{/if}}"), place, scope)
    }

    fn render(&self, context: &Context) -> Result<Draft, Error> {
        let (slots, mut text) = (Slots::default(), slots::Text::default());
        let registry = helpers::registry(&slots);
        let rendered =
            (self.body).render(&registry, context, &mut RenderContext::new(None), &mut text);
        rendered.map_err(|error| {
            let problem = match error.reason() {
                RenderErrorReason::MissingVariable(path) => helpers::no_value(path.as_deref()),
                RenderErrorReason::ParamNotFoundForName(helper, _)
                | RenderErrorReason::ParamNotFoundForIndex(helper, _) => {
                    Problem::new(format!("an argument of {helper} has no value"))
                        .cure("give it a fallback with `default`")
                }
                RenderErrorReason::InvalidJsonIndex(key) => {
                    Problem::new(format!("a list has no field {key}"))
                        .cure("loop over it with `each`")
                }
                RenderErrorReason::IOError(_) => slots::too_large(),
                RenderErrorReason::NestedError(error) => (error.downcast_ref().cloned())
                    .unwrap_or_else(|| Problem::new(error.to_string())),
                other => Problem::new(other.to_string()),
            };
            self.origin.at(error.line_no.unwrap_or(1)).error(problem)
        })?;
        drop(registry);
        Ok(Draft::new(&text, slots))
    }

    /// Returns the paths in the context that the template reads.
    pub(super) fn reads(&self) -> Vec<Read> {
        reads::of(&self.body)
    }

    pub(super) fn error(&self, problem: Problem) -> Error {
        self.origin.at(1).error(problem)
    }

    /// The output as one string.
    pub(super) fn text(&self, context: &Context) -> Result<String, Error> {
        let draft = self.render(context)?;
        draft.fill_text(&draft.text).map_err(|e| self.error(e))
    }

    /// As [`Self::text`], but a lone expression keeps its type.
    pub(super) fn value(&self, context: &Context) -> Result<Value, Error> {
        let draft = self.render(context)?;
        draft.fill_value(&draft.text).map_err(|e| self.error(e))
    }

    /// The value of each expression that was evaluated, in order.
    pub(super) fn values(&self, context: &Context) -> Result<Vec<Value>, Error> {
        Ok(self.render(context)?.into_values())
    }

    /// The output as YAML documents.
    pub(super) fn documents(&self, context: &Context) -> Result<Vec<Value>, Error> {
        let draft = self.render(context)?;
        let error =
            |line, problem: Problem| (self.origin.at(draft.source_line(line))).error(problem);
        let documents = yaml::read("", draft.text.as_bytes()).map_err(|found| {
            // The reader escapes a key in its message, and counts the lines of the output.
            let problem = if found.is_repeated_key() {
                Problem::new("this key is already in the map").cure("remove one")
            } else {
                Problem::new(slots::shown(&found.problem.to_string()))
            };
            error(found.line, problem)
        })?;
        let fill = |document: &yaml::Document| {
            let filled = draft.fill_tree(&document.unquoted(), &document.value, "");
            filled.map_err(|(path, problem)| error(document.line_of(&path), problem))
        };
        documents.iter().map(fill).collect()
    }

    /// The output as one YAML map.
    pub(super) fn map(&self, context: &Context) -> Result<Value, Error> {
        match <[Value; 1]>::try_from(self.documents(context)?) {
            Ok([map @ Value::Object(_)]) => Ok(map),
            _ => Err(self
                .error(Problem::new("the output is not one map").cure("write `key: value` lines"))),
        }
    }
}

/// Turns a path or a helper's call, with or without braces, into an argument for a helper.
fn argument(text: &str, place: &Place) -> Result<String, Error> {
    let text = text.trim();
    let inner = text.strip_prefix("{{").and_then(|t| t.strip_suffix("}}"));
    let inner = inner.unwrap_or(text).trim();
    if inner.is_empty() || inner.contains("{{") {
        let cure = "write one expression, such as pool.providerConfig.disk";
        return Err(place.refuse("this is not one expression", cure));
    }
    let is_call = inner.contains(' ') && !inner.starts_with('(');
    Ok(if is_call {
        format!("({inner})")
    } else {
        inner.into()
    })
}
