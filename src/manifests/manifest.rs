//! One object from a file, which can say where its fields stand.

use std::fmt::Display;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::{Error, Warnings};
use crate::api::{self, DecodeError, Kind};
use crate::delegate::{Error as Problem, closest};
use crate::plan::PoolError;
use crate::yaml::Document;

#[derive(Clone)]
pub(crate) struct Manifest {
    pub(crate) value: Value,
    file: Rc<str>,
    document: Rc<Document>,
    /// Where it stands in the document, such as `items[2].` in a list.
    prefix: String,
    /// Another, different object of the same name.
    duplicate: Option<String>,
    warnings: Warnings,
}

pub(super) fn group_kind(api_version: &str, kind: &str) -> String {
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    format!("{group}/{kind}")
}

impl Manifest {
    /// The object that a document is, or those that it lists.
    pub(super) fn all_in(
        file: &str,
        mut document: Document,
        warnings: &Warnings,
    ) -> Result<Vec<Self>, Error> {
        let value = document.value.take();
        let whole = Self {
            value,
            file: file.into(),
            document: Rc::new(document),
            prefix: String::new(),
            duplicate: None,
            warnings: warnings.clone(),
        };
        whole.flatten()
    }

    fn flatten(mut self) -> Result<Vec<Self>, Error> {
        let item_kind = self.text("kind").strip_suffix("List").map(str::to_owned);
        let (key, items) = match &mut self.value {
            Value::Array(items) => ("", std::mem::take(items)),
            Value::Object(fields) if item_kind.is_some() && fields.contains_key("items") => {
                match fields.remove("items") {
                    Some(Value::Array(items)) => ("items", items),
                    None | Some(Value::Null) => ("items", Vec::new()),
                    Some(_) => {
                        let cure = "start each object with `- `";
                        return Err(self.malformed("items", "items must be a list", cure));
                    }
                }
            }
            Value::Object(_) => return check_identity(&self).map(|()| vec![self]),
            _ => {
                let cure = "it needs apiVersion, kind and metadata";
                return Err(self.malformed("", "this is not a Kubernetes object", cure));
            }
        };
        // The rest of a list is of no use, and would be copied for each item.
        let api_version = self.value.take()["apiVersion"].clone();
        let mut all = Vec::new();
        let item_kind = item_kind.filter(|kind| !kind.is_empty());
        for (index, value) in items.into_iter().enumerate() {
            let mut item = self.clone();
            (item.value, item.prefix) = (value, format!("{}{key}[{index}].", self.prefix));
            // The API server leaves these out of the items of a typed list.
            if let (Some(kind), Value::Object(fields)) = (&item_kind, &mut item.value) {
                fields.entry("kind").or_insert(kind.as_str().into());
                fields.entry("apiVersion").or_insert(api_version.clone());
            }
            all.extend(item.flatten()?);
        }
        Ok(all)
    }

    /// The error for something that is no object, or whose kind and name are not to be trusted.
    fn malformed(&self, path: &str, problem: &str, cure: &str) -> Error {
        Problem::new(problem)
            .cure(cure)
            .context(self.place(path))
            .into()
    }

    pub(super) fn text(&self, key: &str) -> &str {
        self.value[key].as_str().unwrap_or_default()
    }

    pub(crate) fn name(&self) -> &str {
        self.value["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub(crate) fn namespace(&self) -> &str {
        self.value["metadata"]["namespace"]
            .as_str()
            .unwrap_or_default()
    }

    pub(super) fn group_kind(&self) -> String {
        group_kind(self.text("apiVersion"), self.text("kind"))
    }

    pub(super) fn is(&self, kind: &Kind) -> bool {
        self.text("kind") == kind.name
            && self.group_kind() == group_kind(&kind.api_version, &kind.name)
    }

    /// Puts the object into the namespace `default` if it names none, and returns its namespace.
    pub(crate) fn default_namespace(&mut self, default: &str) -> String {
        if let Some(Value::Object(metadata)) = self.value.get_mut("metadata") {
            let namespace = metadata.entry("namespace").or_insert(Value::Null);
            if namespace.is_null() || *namespace == "" {
                *namespace = default.into();
            }
        }
        self.namespace().into()
    }

    /// Records that `other` is a different object of the same name. That is an error only once the
    /// object is decoded.
    pub(super) fn conflicts_with(&mut self, other: &Self) {
        self.duplicate = Some(other.place(""));
    }

    fn path(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
            .trim_end_matches('.')
            .into()
    }

    pub(crate) fn place(&self, path: &str) -> String {
        format!("{}:{}", self.file, self.document.line_of(&self.path(path)))
    }

    /// An unquoted value as it was typed.
    pub(super) fn typed(&self, path: &str) -> Option<&str> {
        self.document.source_text(&self.path(path))
    }

    /// Records a problem at `path` that stops nothing.
    pub(crate) fn warn(&self, path: &str, problem: &dyn Display) {
        self.warnings.push(self.error(path, problem).to_string());
    }

    /// An error about the field at `path`, led by file, line and object.
    pub(crate) fn error(&self, path: &str, problem: &dyn Display) -> Error {
        Error::input(format!("{}: {problem}", self.heading(path)))
    }

    /// Like [`error`](Self::error), but keeps the cure as a value.
    pub(crate) fn locate(&self, path: &str, problem: Problem) -> Problem {
        problem.context(self.heading(path))
    }

    /// Puts each finding at the line of its field, which is a path from the top of this object.
    pub(crate) fn locate_all(&self, problem: Problem) -> Error {
        Error::Invalid(
            problem.context_by(|finding| self.heading(finding.field().unwrap_or("spec"))),
        )
    }

    /// The file, the line of `path`, and the object.
    pub(crate) fn heading(&self, path: &str) -> String {
        let scope = if self.namespace().is_empty() { "" } else { "/" };
        let (kind, namespace, name) = (self.text("kind"), self.namespace(), self.name());
        format!("{}: {kind} {namespace}{scope}{name}", self.place(path))
    }

    /// Puts each finding about a pool at the line of the field that it names.
    pub(crate) fn locate_in_pool(&self, PoolError { pool, error }: &PoolError) -> Problem {
        error.clone().context_by(|finding| {
            let path = self.path_in_pool(pool, finding.field().unwrap_or_default());
            format!("{}: pool {pool}", self.heading(&path))
        })
    }

    /// The path in this Worker or Shoot of a finding's `field`.
    fn path_in_pool(&self, pool: &str, field: &str) -> String {
        let list = if self.value["kind"] == "Shoot" {
            "spec.provider.workers"
        } else {
            "spec.pools"
        };
        let pools = list.split('.').fold(&self.value, |value, key| &value[key]);
        let index = pools
            .as_array()
            .and_then(|pools| pools.iter().position(|p| p["name"] == pool));
        format!("{list}[{}].{field}", index.unwrap_or_default())
    }

    pub(crate) fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        self.decode_from(&self.value)
    }

    /// Decodes `value`, which is this object or an edited copy of it.
    pub(super) fn decode_from<T: DeserializeOwned>(&self, value: &Value) -> Result<T, Error> {
        if let Some(other) = &self.duplicate {
            let problem = Problem::new(format!("another version of it stands at {other}"));
            return Err(self.locate("", problem.cure("keep one")).into());
        }
        api::decode(value).map_err(|error| self.misfit(error))
    }

    /// The error for a value of this object that does not fit its field.
    pub(crate) fn misfit(&self, error: DecodeError) -> Error {
        let (problem, cure) =
            error.advice(self.typed(&error.path).filter(|_| !self.is(&Kind::SECRET)));
        let path = error.path;
        Error::Invalid(self.locate(&path, Problem::field(&path, problem).maybe_cure(cure)))
    }
}

/// Refuses an object whose `kind`, `apiVersion` or name is misspelt or missing. It would otherwise
/// be skipped as one of an unrelated kind.
fn check_identity(manifest: &Manifest) -> Result<(), Error> {
    let (api_version, kind) = (manifest.text("apiVersion"), manifest.text("kind"));
    let refuse = |path, problem: &str, cure: &str| Err(manifest.malformed(path, problem, cure));
    if kind.is_empty() && manifest.value.get("metadata").is_some() {
        return refuse("", "this object has no kind", "add apiVersion and kind");
    }
    for known in [
        Kind::WORKER,
        Kind::CLUSTER,
        Kind::SECRET,
        Kind::SHOOT,
        Kind::CLOUD_PROFILE,
        Kind::NAMESPACED_CLOUD_PROFILE,
    ] {
        let right_group = api_version == known.api_version;
        let near_group = api_version.is_empty()
            || strsim::levenshtein(api_version, &known.api_version) <= 3
                && api_version.contains('/');
        if right_group && kind != known.name && closest(kind, [&*known.name]).is_some() {
            let cure = format!("write {}", known.name);
            return refuse("kind", &format!("unknown kind {kind}"), &cure);
        }
        if kind == known.name && !right_group && near_group {
            let problem = format!("a {kind} needs `apiVersion: {}`", known.api_version);
            return Err(Error::input(format!(
                "{}: {problem}",
                manifest.place("apiVersion")
            )));
        }
        if manifest.is(&known) && manifest.name().is_empty() {
            let problem = format!("this {kind} has no metadata.name");
            let cure = "add one, in quotes if it looks like a number";
            return refuse("metadata", &problem, cure);
        }
    }
    Ok(())
}
