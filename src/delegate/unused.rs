//! Finds the fields of a pool that a provider does not read.

use std::fmt::Display;

use serde_json::{Value, json};

use super::{Error, drop_nulls};
use crate::api::Pool;
use crate::text::listed;

/// Returns a warning for each part of the pool's `volume`, `dataVolumes` and `providerConfig` that
/// is set but not among the `read` paths.
///
/// A path such as `volume.size` covers everything below it. `*` stands for any item or key, as in
/// `dataVolumes.*.size`. The names of volumes need no reader. Gardener itself acts on
/// `kubeletDataVolumeName`, so that field is unused only if no data volume is attached.
pub fn unread_fields(pool: &Pool, read: &[&str]) -> Vec<Error> {
    let paths = read.iter().map(|path| Read {
        path: path.split('.').map(Into::into).collect(),
        whole: true,
    });
    unread(pool, &paths.collect::<Vec<_>>())
}

/// Returns a warning that `field` has no effect, and `why`.
pub fn no_effect(field: impl Display, why: impl Display) -> Error {
    Error::field(field, format!("has no effect, because {why}"))
        .cure("remove it, once `plan` has shown whether that replaces the machines")
}

/// Returns a warning for each entry of `providerConfig.dataVolumes`, given by its name, that
/// belongs to none of the pool's data volumes.
pub fn unmatched_data_volumes<'a>(
    pool: &Pool,
    names: impl IntoIterator<Item = &'a str>,
) -> Vec<Error> {
    let entries = names.into_iter().enumerate();
    let unmatched = entries.filter(|(_, name)| pool.data_volumes.iter().all(|v| v.name != *name));
    let warning = |(index, name)| {
        let why = format!("{name:?} is none of the pool's dataVolumes");
        no_effect(format!("providerConfig.dataVolumes[{index}].name"), why)
    };
    unmatched.map(warning).collect()
}

/// A path that a provider reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Read {
    pub(crate) path: Vec<String>,
    /// False if the provider only tests the value or loops over it, which reads nothing below it.
    pub(crate) whole: bool,
}

/// Like [`unread_fields`], for paths that may be read in part.
pub(crate) fn unread(pool: &Pool, reads: &[Read]) -> Vec<Error> {
    let mut fields = json!({
        "volume": pool.volume,
        "dataVolumes": pool.data_volumes,
        "providerConfig": pool.provider_config,
    });
    drop_nulls(&mut fields);
    if let Some(Value::Object(config)) = fields.get_mut("providerConfig") {
        config.retain(|key, _| key != "apiVersion" && key != "kind");
    }
    let mut paths = Vec::new();
    let everything = Read {
        path: Vec::new(),
        whole: false,
    };
    let reads: Vec<&Read> = reads.iter().chain([&everything]).collect();
    walk(&fields, "", 0, &reads, &mut paths);
    let is_name =
        |path: &str| !path.starts_with("providerConfig") && path.rsplit('.').next() == Some("name");
    paths.retain(|path| !is_name(path));
    let warning = |path: &String| match fields[path].as_object() {
        // List the settings by name, so that the warning says `volume.encrypted`.
        Some(settings) => {
            let names = listed(&settings.keys().collect::<Vec<_>>(), 5, ", ");
            no_effect(
                path,
                format!("the provider passes none of it ({names}) on to the machines"),
            )
        }
        None => no_effect(path, "the provider does not pass it on to the machines"),
    };
    let mut warnings: Vec<Error> = paths.iter().map(warning).collect();
    if pool.kubelet_data_volume_name.is_some() && paths.iter().any(|path| path == "dataVolumes") {
        let why = "the provider attaches no data volume";
        warnings.push(no_effect("kubeletDataVolumeName", why));
    }
    warnings
}

/// Adds the unread paths in `value`, which is `depth` steps down. `reads` lead to it or through it.
fn walk(value: &Value, path: &str, depth: usize, reads: &[&Read], unread: &mut Vec<String>) {
    let children: Vec<(String, String, &Value)> = match value {
        Value::Object(fields) => {
            let dot = if path.is_empty() { "" } else { "." };
            let child =
                |(key, value): (&String, _)| (key.clone(), format!("{path}{dot}{key}"), value);
            fields.iter().map(child).collect()
        }
        Value::Array(items) => {
            let child =
                |(index, value): (usize, _)| (index.to_string(), format!("{path}[{index}]"), value);
            items.iter().enumerate().map(child).collect()
        }
        _ => Vec::new(),
    };
    if reads.is_empty() {
        let is_empty = children.is_empty() && (value.is_object() || value.is_array());
        unread.extend((!is_empty).then(|| path.to_owned()));
    } else if !reads.iter().any(|r| r.whole && r.path.len() == depth) {
        for (key, path, child) in children {
            let leads_there =
                |read: &&Read| read.path.get(depth).is_some_and(|s| s == "*" || *s == key);
            let reads: Vec<&Read> = reads.iter().copied().filter(leads_there).collect();
            walk(child, &path, depth + 1, &reads, unread);
        }
    }
}
