//! `values.schema.json`: JSON Schema, drafts 4 to 2020-12, with references inside the file only.
//!
//! This file has the keywords that apply other schemas; `assertions` has those that test a value.
//! A message names the field and what the schema wants, never the value.

mod assertions;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};

use regex::Regex;
use serde_json::Value;

use super::values::Table;
use super::{Error, limits, pattern};
use crate::yaml;

/// How many problems a message lists.
const SHOWN: usize = 10;

pub(super) struct Schema {
    file: String,
    root: Value,
}

impl Schema {
    pub fn read(file: String, bytes: &[u8]) -> Result<Self, Error> {
        let text = yaml::decode(&file, bytes).map_err(Error::yaml)?;
        // Helm takes an empty file for no schema.
        match serde_json::from_str(if text.is_empty() { "true" } else { &text }) {
            Ok(root) => Ok(Self { file, root }),
            Err(error) => Err(Error::Source {
                file,
                line: error.line(),
                problem: format!("invalid JSON: {error}"),
            }),
        }
    }

    /// Checks a chart's values, which the user sets under `path`, such as `.subchart`.
    pub fn check(&self, values: &Value, path: &str) -> Result<(), Error> {
        let draft = self
            .root
            .get("$schema")
            .and_then(Value::as_str)
            .unwrap_or_default();
        let validator = Validator {
            root: &self.root,
            is_old_draft: draft.contains("draft-0"),
            steps: Cell::new(0),
            patterns: RefCell::default(),
        };
        let place = Place {
            value: values,
            path,
            depth: 0,
        };
        let verdict = validator
            .check(&self.root, place)
            .map_err(|problem| Error::chart(&self.file, problem))?;
        let mut problems = verdict.problems;
        if problems.is_empty() {
            return Ok(());
        }
        if problems.len() > SHOWN {
            let more = format!("and {} more", problems.len() - SHOWN);
            problems.splice(SHOWN.., [more]);
        }
        Err(Error::Values(format!(
            "{} (see {})",
            problems.join("; "),
            self.file
        )))
    }
}

/// An error is a fault of the schema, not of the values.
type Checked<T = ()> = Result<T, String>;

struct Validator<'a> {
    root: &'a Value,
    /// Up to draft 7, `format` is checked and `$ref` hides the keywords beside it.
    is_old_draft: bool,
    steps: Cell<usize>,
    patterns: RefCell<HashMap<String, Option<Regex>>>,
}

/// A value under test.
#[derive(Clone, Copy)]
struct Place<'a> {
    value: &'a Value,
    path: &'a str,
    /// How many schemas led here.
    depth: usize,
}

#[derive(Default)]
struct Verdict {
    problems: Vec<String>,
    /// The keys or indexes that some keyword has looked at, for `unevaluatedProperties`.
    seen: BTreeSet<String>,
}

impl Verdict {
    fn fail(&mut self, path: &str, problem: &str) {
        let name = path
            .strip_prefix('.')
            .map_or("the top level".to_owned(), |path| format!("`{path}`"));
        self.problems.push(format!("{name} {problem}"));
    }

    fn absorb(&mut self, other: Self) {
        self.problems.extend(other.problems);
        self.seen.extend(other.seen);
    }

    fn passed(&self) -> bool {
        self.problems.is_empty()
    }
}

impl<'a> Validator<'a> {
    fn check(&self, schema: &Value, place: Place<'_>) -> Checked<Verdict> {
        self.steps.set(self.steps.get() + 1);
        if place.depth > limits::CALL_DEPTH || self.steps.get() > limits::STEPS {
            return Err("checking passes the limit on depth or steps; look for a `$ref` that leads to itself".into());
        }
        let place = Place {
            depth: place.depth + 1,
            ..place
        };
        let mut verdict = Verdict::default();
        match schema {
            Value::Bool(true) => {}
            Value::Bool(false) => verdict.fail(place.path, "is not allowed"),
            Value::Object(schema) => {
                limits::with_stack(|| self.keywords(schema, place, &mut verdict))?;
            }
            _ => return Err("a schema must be an object or a boolean".into()),
        }
        Ok(verdict)
    }

    fn keywords(&self, schema: &Table, place: Place<'_>, verdict: &mut Verdict) -> Checked {
        for keyword in ["$ref", "$dynamicRef", "$recursiveRef"] {
            if let Some(reference) = schema.get(keyword).and_then(Value::as_str) {
                verdict.absorb(self.check(self.resolve(reference)?, place)?);
                if self.is_old_draft {
                    return Ok(());
                }
            }
        }
        for keyword in schema.keys() {
            if let Some(problem) = self.assertion(schema, keyword, place.value)? {
                verdict.fail(place.path, &problem);
            }
        }
        self.combinations(schema, place, verdict)?;
        match place.value {
            Value::Object(table) => self.properties(schema, table, place, verdict),
            Value::Array(items) => self.items(schema, items, place, verdict),
            _ => Ok(()),
        }
    }

    fn resolve(&self, reference: &str) -> Checked<&'a Value> {
        let (base, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
        let document = if base.is_empty() {
            Some(self.root)
        } else {
            find(self.root, &["$id", "id"], base)
        };
        let target = document.and_then(|document| match fragment.chars().next() {
            None | Some('/') => document.pointer(&fragment),
            _ => find(document, &["$anchor", "$dynamicAnchor"], &fragment)
                .or_else(|| find(document, &["$id", "id"], reference)),
        });
        target.ok_or_else(|| format!("`$ref` {reference:?} is not in this file, and nothing is fetched; copy its schema in"))
    }

    fn matches(&self, pattern: &str, text: &str) -> Checked<bool> {
        let mut patterns = self.patterns.borrow_mut();
        let regex = patterns
            .entry(pattern.to_owned())
            .or_insert_with(|| pattern::go_regex(pattern));
        Ok(regex
            .as_ref()
            .ok_or_else(|| format!("the pattern {pattern:?} is malformed"))?
            .is_match(text))
    }

    fn combinations(&self, schema: &Table, place: Place<'_>, verdict: &mut Verdict) -> Checked {
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let Some(Value::Array(schemas)) = schema.get(keyword) else {
                continue;
            };
            let verdicts = schemas
                .iter()
                .map(|schema| self.check(schema, place))
                .collect::<Checked<Vec<_>>>()?;
            let (passed, failed): (Vec<_>, Vec<_>) =
                verdicts.into_iter().partition(Verdict::passed);
            match (keyword, passed.len()) {
                ("allOf", _) => failed.into_iter().for_each(|other| verdict.absorb(other)),
                (_, 0) => verdict.fail(
                    place.path,
                    &format!("fits none of the choices of `{keyword}`"),
                ),
                ("oneOf", 2..) => verdict.fail(place.path, "fits more than one choice of `oneOf`"),
                _ => {}
            }
            verdict
                .seen
                .extend(passed.into_iter().flat_map(|other| other.seen));
        }
        if let Some(forbidden) = schema.get("not")
            && self.check(forbidden, place)?.passed()
        {
            verdict.fail(place.path, "fits what `not` forbids");
        }
        if let Some(condition) = schema.get("if") {
            let condition = self.check(condition, place)?;
            if let Some(branch) = schema.get(if condition.passed() { "then" } else { "else" }) {
                verdict.absorb(self.check(branch, place)?);
            }
            if condition.passed() {
                verdict.absorb(condition);
            }
        }
        Ok(())
    }

    /// Checks the child that `step` leads to, such as `.name` or `[0]`.
    fn child(
        &self,
        schema: &Value,
        value: &Value,
        step: &str,
        place: Place<'_>,
        verdict: &mut Verdict,
    ) -> Checked {
        let path = format!("{}{step}", place.path);
        verdict.problems.extend(
            self.check(
                schema,
                Place {
                    value,
                    path: &path,
                    ..place
                },
            )?
            .problems,
        );
        verdict.seen.insert(step.to_owned());
        Ok(())
    }

    fn properties(
        &self,
        schema: &Table,
        table: &Table,
        place: Place<'_>,
        verdict: &mut Verdict,
    ) -> Checked {
        let entries = |keyword| {
            schema
                .get(keyword)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
        };
        let needs = ["dependencies", "dependentRequired", "dependentSchemas"]
            .into_iter()
            .flat_map(entries);
        let needs = needs
            .filter(|(key, _)| table.contains_key(*key))
            .map(|(_, need)| need);
        for need in needs.chain(schema.get("required")) {
            let Value::Array(keys) = need else {
                verdict.absorb(self.check(need, place)?);
                continue;
            };
            for key in keys
                .iter()
                .filter_map(Value::as_str)
                .filter(|key| !table.contains_key(*key))
            {
                verdict.fail(&format!("{}.{key}", place.path), "is required");
            }
        }
        for (key, value) in table {
            let step = format!(".{key}");
            let mut schemas = Vec::from_iter(
                schema
                    .get("properties")
                    .and_then(|properties| properties.get(key)),
            );
            for (pattern, schema) in entries("patternProperties") {
                schemas.extend(self.matches(pattern, key)?.then_some(schema));
            }
            if schemas.is_empty() {
                let unevaluated = schema
                    .get("unevaluatedProperties")
                    .filter(|_| !self.is_old_draft && !verdict.seen.contains(&step));
                schemas.extend(schema.get("additionalProperties").or(unevaluated));
            }
            for schema in schemas {
                self.child(schema, value, &step, place, verdict)?;
            }
            if let Some(names) = schema.get("propertyNames")
                && !self
                    .check(
                        names,
                        Place {
                            value: &key.as_str().into(),
                            ..place
                        },
                    )?
                    .passed()
            {
                verdict.fail(
                    &format!("{}{step}", place.path),
                    "has a name that `propertyNames` forbids",
                );
            }
        }
        Ok(())
    }

    fn items(
        &self,
        schema: &Table,
        items: &[Value],
        place: Place<'_>,
        verdict: &mut Verdict,
    ) -> Checked {
        let (leading, rest) = match schema.get("items") {
            Some(leading @ Value::Array(_)) => (Some(leading), schema.get("additionalItems")),
            rest => (
                schema.get("prefixItems").filter(|_| !self.is_old_draft),
                rest,
            ),
        };
        let mut contained = 0;
        for (index, item) in items.iter().enumerate() {
            let step = format!("[{index}]");
            if let Some(wanted) = schema.get("contains")
                && self
                    .check(
                        wanted,
                        Place {
                            value: item,
                            ..place
                        },
                    )?
                    .passed()
            {
                contained += 1;
                verdict.seen.insert(step.clone());
            }
            let unevaluated = schema
                .get("unevaluatedItems")
                .filter(|_| !self.is_old_draft && !verdict.seen.contains(&step));
            if let Some(schema) = leading
                .and_then(|leading| leading.get(index))
                .or(rest)
                .or(unevaluated)
            {
                self.child(schema, item, &step, place, verdict)?;
            }
        }
        let bound = |keyword, default| {
            schema
                .get(keyword)
                .and_then(Value::as_u64)
                .unwrap_or(default)
        };
        if schema.contains_key("contains")
            && !(bound("minContains", 1)..=bound("maxContains", u64::MAX)).contains(&contained)
        {
            verdict.fail(
                place.path,
                "has too few or too many items that fit `contains`",
            );
        }
        Ok(())
    }
}

/// The schema that has `name` under one of `keywords`.
fn find<'a>(schema: &'a Value, keywords: &[&str], name: &str) -> Option<&'a Value> {
    let is_named = |keyword| {
        schema
            .get(keyword)
            .and_then(Value::as_str)
            .is_some_and(|id| id.trim_end_matches('#') == name)
    };
    match schema {
        _ if keywords.iter().any(is_named) => Some(schema),
        Value::Object(table) => table.values().find_map(|inner| find(inner, keywords, name)),
        Value::Array(items) => items.iter().find_map(|inner| find(inner, keywords, name)),
        _ => None,
    }
}
