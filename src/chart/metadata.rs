//! `Chart.yaml`, and the `.Chart` that templates see.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::files::Allowance;
use super::template::{Map, MapType, Value};
use super::{Error, version};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    api_version: Text,
    pub name: Text,
    pub version: Text,
    pub kube_version: Text,
    pub dependencies: Option<Vec<Dependency>>,
    r#type: Text,
    app_version: Text,
    description: Text,
    home: Text,
    icon: Text,
    condition: Text,
    tags: Text,
    deprecated: Option<bool>,
    keywords: Option<Vec<Text>>,
    sources: Option<Vec<Text>>,
    maintainers: Option<Vec<Maintainer>>,
    annotations: Option<BTreeMap<String, Text>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Maintainer {
    name: Text,
    email: Text,
    url: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Dependency {
    pub name: Text,
    pub version: Text,
    pub condition: Text,
    pub tags: Option<Vec<Text>>,
    pub import_values: Option<Vec<Json>>,
    alias: Text,
    repository: Text,
}

/// A string that may be written as any scalar, as in `appVersion: 1.2`.
#[derive(Default)]
pub(super) struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Json::deserialize(deserializer)? {
            Json::Null => Ok(Self::default()),
            Json::String(text) => Ok(Self(text)),
            Json::Array(_) | Json::Object(_) => Err(D::Error::custom("expected text")),
            scalar => Ok(Self(scalar.to_string())),
        }
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&Text> for Value {
    /// On one line, as Helm leaves every field but the annotations.
    fn from(text: &Text) -> Self {
        text.replace(char::is_whitespace, " ")
            .replace(char::is_control, "")
            .into()
    }
}

impl Metadata {
    /// Reads `Chart.yaml`. Older charts list their dependencies in `requirements.yaml`.
    pub fn read(
        origin: &str,
        chart: &[u8],
        requirements: Option<&[u8]>,
        allowance: &mut Allowance,
    ) -> Result<Self, Error> {
        let file = format!("{origin}Chart.yaml");
        let mut metadata: Self = deserialize(&file, chart, allowance)?;
        if let Some(bytes) = requirements {
            let older: Self = deserialize(&format!("{origin}requirements.yaml"), bytes, allowance)?;
            metadata.dependencies = older.dependencies.or(metadata.dependencies);
        }
        if metadata.api_version.is_empty() {
            metadata.api_version = Text("v1".to_owned());
        }
        metadata
            .validate()
            .map_err(|problem| Error::chart(file, problem))?;
        Ok(metadata)
    }

    fn validate(&self) -> Result<(), String> {
        if matches!(&*self.name, "" | "." | "..") || self.name.contains('/') {
            return Err("`name` is missing or is a path; give the chart a plain name".into());
        }
        if version::parse(&self.version).is_none() {
            return Err("`version` is missing or malformed; write it like 1.2.3".into());
        }
        if !matches!(&*self.api_version, "v1" | "v2") {
            return Err("`apiVersion` must be v1 or v2".into());
        }
        if !matches!(&*self.r#type, "" | "application" | "library") {
            return Err("`type` must be application or library".into());
        }
        let mut names = BTreeSet::new();
        for dependency in self.dependencies.iter().flatten() {
            let name = dependency.local_name();
            if !dependency
                .alias
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
            {
                return Err(format!(
                    "the alias {name:?} may only have letters, digits, `-` and `_`"
                ));
            }
            if !names.insert(name) {
                return Err(format!(
                    "two dependencies are named {name:?}; give one an alias"
                ));
            }
        }
        Ok(())
    }

    pub fn is_library(&self) -> bool {
        &*self.r#type == "library"
    }

    pub fn is_v1(&self) -> bool {
        &*self.api_version == "v1"
    }

    /// `.Chart` for a use of the chart under `name`, with the dependencies that are switched on.
    pub fn to_value(&self, name: &str, enabled: &[&Dependency], is_root: bool) -> Value {
        let maintainers = self.maintainers.iter().flatten().map(|person| {
            Value::map([
                ("Name", (&person.name).into()),
                ("Email", (&person.email).into()),
                ("URL", (&person.url).into()),
            ])
        });
        let annotations = self
            .annotations
            .iter()
            .flatten()
            .map(|(key, text)| (key, (**text).into()));
        Value::map([
            ("APIVersion", (&self.api_version).into()),
            (
                "Annotations",
                Value::Map(Map::new(MapType::Strings, annotations).nil_if_empty()),
            ),
            ("AppVersion", (&self.app_version).into()),
            ("Condition", (&self.condition).into()),
            (
                "Dependencies",
                Value::list(enabled.iter().map(|dependency| dependency.to_value())),
            ),
            ("Deprecated", self.deprecated.unwrap_or(false).into()),
            ("Description", (&self.description).into()),
            ("Home", (&self.home).into()),
            ("Icon", (&self.icon).into()),
            ("IsRoot", is_root.into()),
            ("Keywords", Value::list(self.keywords.iter().flatten())),
            ("KubeVersion", (&self.kube_version).into()),
            ("Maintainers", Value::list(maintainers)),
            ("Name", name.into()),
            ("Sources", Value::list(self.sources.iter().flatten())),
            ("Tags", (&self.tags).into()),
            ("Type", (&self.r#type).into()),
            ("Version", (&self.version).into()),
        ])
    }
}

impl Dependency {
    /// The name that the parent's values use.
    pub fn local_name(&self) -> &str {
        if self.alias.is_empty() {
            &self.name
        } else {
            &self.alias
        }
    }

    /// The tables to copy, as paths in the subchart's values and in the parent's.
    pub fn imports(&self) -> impl Iterator<Item = (String, &str)> {
        self.import_values
            .iter()
            .flatten()
            .filter_map(|import| match import {
                Json::String(name) => Some((format!("exports.{name}"), ".")),
                _ => Some((
                    import.get("child")?.as_str()?.to_owned(),
                    import.get("parent")?.as_str()?,
                )),
            })
    }

    fn to_value(&self) -> Value {
        let imports = self.imports().map(|(child, parent)| {
            Value::map([("child", child.into()), ("parent", parent.into())])
        });
        Value::map([
            ("Alias", (&self.alias).into()),
            ("Condition", (&self.condition).into()),
            ("Enabled", true.into()),
            ("ImportValues", Value::list(imports)),
            ("Name", self.local_name().into()),
            ("Repository", (&self.repository).into()),
            ("Tags", Value::list(self.tags.iter().flatten())),
            ("Version", (&self.version).into()),
        ])
    }
}

fn deserialize<T: DeserializeOwned + Default>(
    file: &str,
    bytes: &[u8],
    allowance: &mut Allowance,
) -> Result<T, Error> {
    let documents = allowance.read_yaml(file, bytes)?;
    let Some(document) = documents.first() else {
        return Ok(T::default());
    };
    serde_path_to_error::deserialize(&document.value).map_err(|error| Error::Source {
        file: file.to_owned(),
        line: document.line_of(&error.path().to_string()),
        problem: error.to_string(),
    })
}
