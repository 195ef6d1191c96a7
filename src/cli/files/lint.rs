//! Catches the slips in a manifest that would otherwise be read as something else without a word.

use serde_json::Value;

use super::Manifest;
use crate::api::{Cluster, Kind, Worker, schema_of};
use crate::cli::{Error, say};
use crate::delegate::closest;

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

/// The fields that are a slip away from one which we read and which is not there.
pub(super) fn misspelt(manifest: &Manifest) -> Vec<String> {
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
                    let problem = format!("{path}: unknown field; did you mean {meant}?");
                    findings.push(manifest.finding(path, &problem));
                }
            }
        }
    }
    findings
}

/// An object that is plainly meant as one of ours must not be passed over as an unrelated kind.
pub(super) fn identity(manifest: &Manifest) -> Result<(), Error> {
    let (api_version, kind) = (manifest.text("apiVersion"), manifest.text("kind"));
    let refuse =
        |path, problem: String| Err(Error::input(format!("{}: {problem}", manifest.place(path))));
    if kind.is_empty() && manifest.value.get("metadata").is_some() {
        return refuse(
            "",
            "this object has no kind; add apiVersion and kind".into(),
        );
    }
    for known in [Kind::WORKER, Kind::CLUSTER, Kind::SECRET, Kind::SHOOT] {
        let right_group = api_version == known.api_version;
        let near_group = api_version.is_empty()
            || strsim::levenshtein(api_version, &known.api_version) <= 3
                && api_version.contains('/');
        if right_group && kind != known.name && closest(kind, [&*known.name]).is_some() {
            return refuse("kind", format!("unknown kind {kind}; write {}", known.name));
        }
        if kind == known.name && !right_group && near_group {
            return refuse(
                "apiVersion",
                format!("a {kind} needs `apiVersion: {}`", known.api_version),
            );
        }
        if manifest.is(&known) && manifest.name().is_empty() {
            return refuse(
                "metadata",
                format!(
                    "this {kind} has no metadata.name; add one, in quotes if it looks like a number"
                ),
            );
        }
    }
    Ok(())
}

pub(in crate::cli) fn worker(manifest: &Manifest) -> Result<Worker, Error> {
    let mut value = manifest.value.clone();
    let mut findings = misspelt(manifest);
    let mut schema = schema_of::<Worker>();
    for key in ["apiVersion", "kind", "metadata"] {
        schema["properties"][key] = true.into();
    }
    walk(manifest, &mut value, &schema, "", &mut findings);
    numeric_versions(manifest, &value["spec"], "spec", &mut findings);
    if findings.is_empty() {
        manifest.decode_from(&value)
    } else {
        Err(Error::Input(findings))
    }
}

pub(in crate::cli) fn cluster(manifest: &Manifest) -> Result<Cluster, Error> {
    let mut findings = misspelt(manifest);
    numeric_versions(manifest, &manifest.value["spec"], "spec", &mut findings);
    for (part, missing) in [("shoot", "Shoot"), ("cloudProfile", "CloudProfile")] {
        if manifest.value["spec"][part].is_null() {
            findings.push(manifest.finding(
                "spec",
                &format!("spec.{part} is missing; put the {missing} there"),
            ));
        }
    }
    if findings.is_empty() {
        manifest.decode()
    } else {
        Err(Error::Input(findings))
    }
}

/// Drops the nulls that the API server would drop, and reports the fields that `schema` lacks.
///
/// A field that resembles a known one is an error. Any other may be from a newer Gardener.
fn walk(
    manifest: &Manifest,
    value: &mut Value,
    schema: &Value,
    path: &str,
    findings: &mut Vec<String>,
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
                    findings.push(manifest.finding(
                        &path,
                        &format!("{path}: unknown field; did you mean {meant}?"),
                    ));
                } else if schema["x-partial"].is_null() {
                    say(
                        "warning",
                        &manifest.finding(
                            &path,
                            &format!("{path}: unknown field, which has no effect; remove it"),
                        ),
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

/// `version: 1.30` is the number 1.3, also where the field's type is unknown to us.
fn numeric_versions(manifest: &Manifest, value: &Value, path: &str, findings: &mut Vec<String>) {
    match value {
        Value::Number(number)
            if path.ends_with(".version") || path.ends_with(".kubernetesVersion") =>
        {
            let typed = manifest
                .typed(path)
                .map_or_else(|| number.to_string(), Into::into);
            let problem = format!(
                "{path}: YAML reads {typed} as the number {number}; put it in quotes: \"{typed}\""
            );
            findings.push(manifest.finding(path, &problem));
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
