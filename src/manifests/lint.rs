//! Finds the typos in a manifest that decoding alone would silently accept.

use std::str::Split;
use std::sync::LazyLock;

use serde_json::Value;

use super::error::Error;
use super::manifest::Manifest;
use crate::api::{Cluster, Worker, schema_of};
use crate::delegate::{Error as Problem, closest};
use crate::gardener::check_shape;
use crate::text::shortened;

/// A longer key is no label and no field, so it is only shown.
const MAX_KEY_CHARS: usize = 400;

/// The fields that we read in objects which have many more, by kind and path. `*` is each item.
const READ: [(&str, &str); 22] = [
    ("Secret", "data stringData"),
    ("Secret.metadata", "namespace"),
    ("Worker.metadata", "namespace labels annotations"),
    (
        "Cluster.spec.cloudProfile.spec",
        "machineTypes machineCapabilities providerConfig",
    ),
    (
        "Cluster.spec.cloudProfile.spec.providerConfig",
        "machineImages",
    ),
    (
        "Cluster.spec.cloudProfile.spec.machineTypes.*",
        "architecture capabilities",
    ),
    ("Cluster.spec.shoot", "spec status"),
    (
        "Cluster.spec.shoot.spec",
        "kubernetes networking provider hibernation systemComponents",
    ),
    ("Cluster.spec.shoot.spec.hibernation", "enabled"),
    ("Cluster.spec.shoot.spec.networking", "ipFamilies"),
    ("Cluster.spec.shoot.spec.systemComponents", "nodeLocalDNS"),
    ("Cluster.spec.shoot.status", "technicalID credentials"),
    ("CloudProfile", "spec"),
    (
        "CloudProfile.spec",
        "kubernetes machineCapabilities machineImages machineTypes regions volumeTypes",
    ),
    ("CloudProfile.spec.kubernetes", "versions"),
    (
        "CloudProfile.spec.kubernetes.versions.*",
        "classification expirationDate lifecycle",
    ),
    (
        "CloudProfile.spec.machineImages.*",
        "updateStrategy versions",
    ),
    (
        "CloudProfile.spec.machineImages.*.versions.*",
        "architectures capabilityFlavors classification expirationDate inPlaceUpdates \
         kubeletVersionConstraint lifecycle",
    ),
    (
        "CloudProfile.spec.kubernetes.versions.*.lifecycle.*",
        "startTime",
    ),
    (
        "CloudProfile.spec.machineImages.*.versions.*.lifecycle.*",
        "startTime",
    ),
    (
        "CloudProfile.spec.machineTypes.*",
        "architecture capabilities usable",
    ),
    ("CloudProfile.spec.volumeTypes.*", "minSize usable"),
];

pub(crate) fn worker(manifest: &Manifest) -> Result<Worker, Error> {
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
        let mut schema = schema_of::<Worker>();
        for key in ["apiVersion", "kind", "metadata"] {
            schema["properties"][key] = true.into();
        }
        schema
    });
    let mut value = manifest.value.clone();
    let mut lint = Lint::new(manifest);
    lint.walk(&mut value, &SCHEMA, "");
    lint.numeric_versions(&value["spec"], "spec");
    lint.finish()?;
    manifest.decode_from(&value)
}

pub(crate) fn cluster(manifest: &Manifest) -> Result<Cluster, Error> {
    let mut lint = Lint::new(manifest);
    lint.numeric_versions(&manifest.value["spec"], "spec");
    for (part, kind) in [("shoot", "Shoot"), ("cloudProfile", "CloudProfile")] {
        if manifest.value["spec"][part].is_null() {
            let cure = format!("put the {kind} there");
            lint.add("spec", format!("spec.{part} is missing"), cure);
        }
    }
    lint.finish()?;
    manifest.decode()
}

/// A Shoot without its nulls. A field that is unknown, and no typo, gives a warning.
pub(crate) fn shoot(manifest: &Manifest) -> Result<Value, Error> {
    let mut value = manifest.decode()?;
    for path in check_shape(&mut value).map_err(|error| manifest.misfit(error))? {
        let problem = format!("{path}: unknown field, which has no effect; check its indentation");
        manifest.warn(&path, &problem);
    }
    Ok(value)
}

/// A CloudProfile or a NamespacedCloudProfile.
pub(super) fn profile(manifest: &Manifest) -> Result<Value, Error> {
    let mut lint = Lint::new(manifest);
    lint.numeric_versions(&manifest.value["spec"], "spec");
    lint.finish()?;
    manifest.decode()
}

pub(super) fn secret(manifest: &Manifest) -> Result<(), Error> {
    Lint::new(manifest).finish()
}

/// The findings about one manifest.
struct Lint<'a> {
    manifest: &'a Manifest,
    findings: Vec<Problem>,
}

impl<'a> Lint<'a> {
    /// Starts with the fields that look like a misspelling of an absent one that we read.
    fn new(manifest: &'a Manifest) -> Self {
        let findings = Vec::new();
        let mut lint = Self { manifest, findings };
        for (place, known) in READ {
            let mut steps = place.split('.');
            if steps.next() == Some(manifest.text("kind").trim_start_matches("Namespaced")) {
                lint.misspelt(&manifest.value, "", steps, known);
            }
        }
        lint
    }

    fn finish(self) -> Result<(), Error> {
        Problem::merge(self.findings).map_or(Ok(()), |all| Err(all.into()))
    }

    fn add(&mut self, path: &str, problem: String, cure: String) {
        let problem = Problem::new(problem).cure(cure);
        self.findings.push(self.manifest.locate(path, problem));
    }

    fn add_typo(&mut self, path: &str, meant: &str) {
        let cure = format!("did you mean {meant}?");
        self.add(path, format!("{path}: unknown field"), cure);
    }

    /// Follows `steps` from `value`, and compares the fields there with the `known` ones.
    fn misspelt(&mut self, value: &Value, path: &str, mut steps: Split<char>, known: &str) {
        match (steps.next(), value) {
            (Some("*"), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.misspelt(item, &format!("{path}[{index}]"), steps.clone(), known);
                }
            }
            (Some(step), _) => self.misspelt(&value[step], &below(path, step), steps, known),
            (None, Value::Object(fields)) => {
                for key in fields.keys() {
                    let absent = known.split(' ').filter(|name| !fields.contains_key(*name));
                    if let Some(meant) = closest(key, absent) {
                        self.add_typo(&below(path, key), meant);
                    }
                }
            }
            (None, _) => {}
        }
    }

    /// Drops the nulls that the API server would drop, and reports the fields that `schema` lacks.
    ///
    /// A field that resembles a known one is an error. Any other may be from a newer Gardener.
    fn walk(&mut self, value: &mut Value, schema: &Value, path: &str) {
        let schema = schema["anyOf"].get(0).unwrap_or(schema);
        match (value, schema["properties"].as_object()) {
            (Value::Array(items), _) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.walk(item, &schema["items"], &format!("{path}[{index}]"));
                }
            }
            (Value::Object(fields), Some(known)) => {
                fields.retain(|_, field| !field.is_null());
                for (key, field) in fields {
                    let path = below(path, key);
                    if let Some(inner) = known.get(key) {
                        self.walk(field, inner, &path);
                    } else if let Some(meant) = closest(key, known.keys().map(String::as_str)) {
                        self.add_typo(&path, meant);
                    } else if schema["x-partial"].is_null() {
                        let text = format!("{path}: unknown field, which has no effect; remove it");
                        self.manifest.warn(&path, &text);
                    }
                }
            }
            (Value::Object(entries), None) if schema["additionalProperties"].is_object() => {
                entries.retain(|_, entry| !entry.is_null());
            }
            _ => {}
        }
    }

    /// Reports versions without quotes, because YAML reads `version: 1.30` as the number 1.3.
    fn numeric_versions(&mut self, value: &Value, path: &str) {
        let is_version = path.ends_with(".version") || path.ends_with(".kubernetesVersion");
        // A pool's providerConfig is the provider's to judge.
        let is_opaque = path.starts_with("spec.pools") && path.ends_with(".providerConfig");
        match value {
            Value::Number(number) if is_version => {
                let number = number.to_string();
                let typed = self.manifest.typed(path).unwrap_or(&number);
                let problem = format!("{path}: YAML reads {typed} as the number {number}");
                self.add(path, problem, format!("put it in quotes: \"{typed}\""));
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.numeric_versions(item, &format!("{path}[{index}]"));
                }
            }
            Value::Object(fields) if !is_opaque => {
                for (key, field) in fields {
                    self.numeric_versions(field, &below(path, key));
                }
            }
            _ => {}
        }
    }
}

fn below(path: &str, key: &str) -> String {
    let dot = if path.is_empty() { "" } else { "." };
    format!("{path}{dot}{}", shortened(key, MAX_KEY_CHARS))
}
