//! `Chart.yaml`, and the `.Chart` that templates see.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::files::Allowance;
use super::template::{Map, MapType, Value};
use super::{Error, version};
use crate::api::nullable;

/// It is read under the names of the file, and written under those that templates use.
#[derive(Default, Deserialize, Serialize)]
#[serde(
    default,
    rename_all(deserialize = "camelCase", serialize = "PascalCase")
)]
pub(super) struct Metadata {
    #[serde(rename(serialize = "APIVersion"))]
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
    #[serde(deserialize_with = "nullable")]
    deprecated: bool,
    #[serde(deserialize_with = "nullable")]
    keywords: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    sources: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    maintainers: Vec<Maintainer>,
    annotations: Option<BTreeMap<String, Text>>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all(serialize = "PascalCase"))]
struct Maintainer {
    name: Text,
    email: Text,
    #[serde(rename(serialize = "URL"))]
    url: Text,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all(serialize = "PascalCase"))]
pub(super) struct Dependency {
    pub name: Text,
    pub version: Text,
    pub condition: Text,
    #[serde(deserialize_with = "nullable")]
    pub tags: Vec<Text>,
    #[serde(rename(deserialize = "import-values"), deserialize_with = "nullable")]
    import_values: Vec<Json>,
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

impl Serialize for Text {
    /// On one line, as Helm leaves every field but the annotations.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let line = self.replace(char::is_whitespace, " ");
        serializer.serialize_str(&line.replace(char::is_control, ""))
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
            let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
            if !dependency.alias.chars().all(is_plain) {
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
        let mut fields = json!(self);
        fields["Name"] = name.into();
        fields["IsRoot"] = is_root.into();
        fields["Dependencies"] = enabled.iter().map(|entry| entry.to_json()).collect();
        let chart = Value::from(&fields);
        if let Value::Map(chart) = &chart {
            let annotations = self.annotations.iter().flatten();
            let annotations = annotations.map(|(key, text)| (key, (**text).into()));
            let annotations = Map::new(MapType::Strings, annotations).nil_if_empty();
            chart.insert("Annotations", annotations.into());
        }
        chart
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
        self.import_values.iter().filter_map(|import| match import {
            Json::String(name) => Some((format!("exports.{name}"), ".")),
            _ => Some((
                import.get("child")?.as_str()?.to_owned(),
                import.get("parent")?.as_str()?,
            )),
        })
    }

    fn to_json(&self) -> Json {
        let import = |(child, parent)| json!({"child": child, "parent": parent});
        let mut fields = json!(self);
        fields["Name"] = self.local_name().into();
        fields["Enabled"] = true.into();
        fields["ImportValues"] = self.imports().map(import).collect();
        fields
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
    serde_path_to_error::deserialize(&document.value)
        .map_err(|error| Error::at_line(file, document.line_of(&error.path().to_string()), error))
}
