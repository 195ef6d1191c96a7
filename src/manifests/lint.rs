//! Finds the typos in a manifest that decoding alone would silently accept.

use serde_json::Value;

use super::error::Error;
use super::manifest::Manifest;
use crate::api::{Cluster, Worker, schema_of};
use crate::delegate::{Error as Problem, closest};

/// The fields that we read in objects which have many more, by kind and path. `*` is each item.
const READ: [(&str, &str, &str); 12] = [
    ("Secret", "", "data stringData"),
    ("Secret", "metadata", "namespace"),
    ("Worker", "metadata", "namespace labels annotations"),
    (
        "Cluster",
        "spec.cloudProfile.spec",
        "machineTypes machineCapabilities providerConfig",
    ),
    (
        "Cluster",
        "spec.cloudProfile.spec.providerConfig",
        "machineImages",
    ),
    (
        "Cluster",
        "spec.cloudProfile.spec.machineTypes.*",
        "architecture capabilities",
    ),
    ("Cluster", "spec.shoot", "spec status"),
    (
        "Cluster",
        "spec.shoot.spec",
        "kubernetes networking provider hibernation systemComponents",
    ),
    ("Cluster", "spec.shoot.spec.hibernation", "enabled"),
    ("Cluster", "spec.shoot.spec.networking", "ipFamilies"),
    (
        "Cluster",
        "spec.shoot.spec.systemComponents",
        "nodeLocalDNS",
    ),
    ("Cluster", "spec.shoot.status", "technicalID credentials"),
];

/// Returns a finding for each field that looks like a misspelling of an absent one that we read.
pub(super) fn misspelt(manifest: &Manifest) -> Vec<Problem> {
    let mut findings = Vec::new();
    for (_, path, known) in READ.iter().filter(|row| row.0 == manifest.text("kind")) {
        let mut places = vec![(String::new(), &manifest.value)];
        for step in path.split_terminator('.') {
            let next = places
                .iter()
                .flat_map(|(path, value)| match value.as_array() {
                    Some(items) if step == "*" => (items.iter().enumerate())
                        .map(|(index, item)| (format!("{path}[{index}]"), item))
                        .collect(),
                    _ => vec![(format!("{path}.{step}"), &value[step])],
                });
            places = next.collect();
        }
        for (path, value) in places {
            let absent = || known.split(' ').filter(|name| value.get(name).is_none());
            for key in value
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys())
            {
                if let Some(meant) = closest(key, absent()) {
                    let path = format!("{path}.{key}");
                    let path = path.trim_start_matches('.');
                    let problem = Problem::new(format!("{path}: unknown field"))
                        .cure(format!("did you mean {meant}?"));
                    findings.push(manifest.locate(path, problem));
                }
            }
        }
    }
    findings
}

/// Fails with all `findings`, if there are any.
pub(super) fn refuse(findings: Vec<Problem>) -> Result<(), Error> {
    Problem::merge(findings).map_or(Ok(()), |all| Err(Error::Invalid(all)))
}

pub(crate) fn worker(manifest: &Manifest) -> Result<Worker, Error> {
    let mut value = manifest.value.clone();
    let mut findings = misspelt(manifest);
    let mut schema = schema_of::<Worker>();
    for key in ["apiVersion", "kind", "metadata"] {
        schema["properties"][key] = true.into();
    }
    walk(manifest, &mut value, &schema, "", &mut findings);
    numeric_versions(manifest, &value["spec"], "spec", &mut findings);
    refuse(findings)?;
    manifest.decode_from(&value)
}

pub(crate) fn cluster(manifest: &Manifest) -> Result<Cluster, Error> {
    let mut findings = misspelt(manifest);
    numeric_versions(manifest, &manifest.value["spec"], "spec", &mut findings);
    for (part, missing) in [("shoot", "Shoot"), ("cloudProfile", "CloudProfile")] {
        if manifest.value["spec"][part].is_null() {
            findings.push(
                manifest.locate(
                    "spec",
                    Problem::new(format!("spec.{part} is missing"))
                        .cure(format!("put the {missing} there")),
                ),
            );
        }
    }
    refuse(findings)?;
    manifest.decode()
}

/// Drops the nulls that the API server would drop, and reports the fields that `schema` lacks.
///
/// A field that resembles a known one is an error. Any other may be from a newer Gardener.
fn walk(
    manifest: &Manifest,
    value: &mut Value,
    schema: &Value,
    path: &str,
    findings: &mut Vec<Problem>,
) {
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    match (value, schema["properties"].as_object()) {
        (Value::Array(items), _) => {
            for (index, item) in items.iter_mut().enumerate() {
                walk(
                    manifest,
                    item,
                    &schema["items"],
                    &format!("{path}[{index}]"),
                    findings,
                );
            }
        }
        (Value::Object(fields), Some(known)) => {
            fields.retain(|_, field| !field.is_null());
            for (key, field) in fields {
                let path = if path.is_empty() {
                    key.clone()
                } else {
                    format!("{path}.{key}")
                };
                if let Some(inner) = known.get(key) {
                    walk(manifest, field, inner, &path, findings);
                } else if let Some(meant) = closest(key, known.keys().map(String::as_str)) {
                    findings.push(
                        manifest.locate(
                            &path,
                            Problem::new(format!("{path}: unknown field"))
                                .cure(format!("did you mean {meant}?")),
                        ),
                    );
                } else if schema["x-partial"].is_null() {
                    manifest.warn(
                        &path,
                        &format!("{path}: unknown field, which has no effect; remove it"),
                    );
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
fn numeric_versions(manifest: &Manifest, value: &Value, path: &str, findings: &mut Vec<Problem>) {
    match value {
        Value::Number(number)
            if path.ends_with(".version") || path.ends_with(".kubernetesVersion") =>
        {
            let typed = manifest
                .typed(path)
                .map_or_else(|| number.to_string(), Into::into);
            let problem =
                Problem::new(format!("{path}: YAML reads {typed} as the number {number}"))
                    .cure(format!("put it in quotes: \"{typed}\""));
            findings.push(manifest.locate(path, problem));
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                numeric_versions(manifest, item, &format!("{path}[{index}]"), findings);
            }
        }
        // A pool's providerConfig is the provider's to judge.
        Value::Object(fields)
            if !(path.starts_with("spec.pools") && path.ends_with(".providerConfig")) =>
        {
            for (key, field) in fields {
                numeric_versions(manifest, field, &format!("{path}.{key}"), findings);
            }
        }
        _ => {}
    }
}
