//! Reading a provider's configuration.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Error;
use crate::api::{self, DecodeError, Pool, Quantity};

/// Decodes what a person wrote, such as a pool's `providerConfig`. `field` says where it stands.
///
/// A field that `T` lacks is an error that names it, except for `apiVersion` and `kind` at the top.
/// serde hides unknown fields below `#[serde(flatten)]`, so avoid that in `T`.
pub fn decode_strict<T: DeserializeOwned>(field: &str, value: &Value) -> Result<T, Error> {
    let mut unknown = Vec::new();
    let mut note = |path: serde_ignored::Path<'_>| unknown.push(field_path(&path));
    let decoded = api::decode(serde_ignored::Deserializer::new(value, &mut note));
    unknown.retain(|path| path != ".apiVersion" && path != ".kind");
    // A misspelt field explains a missing one, so it is reported first.
    if !unknown.is_empty() {
        let paths: Vec<String> = unknown
            .iter()
            .map(|path| format!("{field}{path}"))
            .collect();
        return Err(Error::field(
            paths.join(", "),
            "unknown field; correct its spelling or remove it",
        ));
    }
    decoded.map_err(|error| within(field, &error))
}

/// The `WorkerConfig` in a pool's `providerConfig`, [decoded strictly](decode_strict). Its `kind`
/// and `apiVersion` may be left out, but must not be another provider's.
pub fn worker_config<T: DeserializeOwned + Default>(
    provider_type: &str,
    pool: &Pool,
) -> Result<T, Error> {
    let Some(config) = &pool.provider_config else {
        return Ok(T::default());
    };
    let version = format!("{provider_type}.provider.extensions.gardener.cloud/v1alpha1");
    for (field, only) in [("apiVersion", &*version), ("kind", "WorkerConfig")] {
        let path = format!("providerConfig.{field}");
        let given: Option<String> = decode_lenient(&path, &config[field])?;
        one_of(path, given.as_deref(), &[only])?;
    }
    decode_strict("providerConfig", config)
}

/// Refuses a `value` that is set, but not `allowed`.
pub fn one_of(field: impl Display, value: Option<&str>, allowed: &[&str]) -> Result<(), Error> {
    match value {
        Some(value) if !allowed.contains(&value) => {
            let problem = format!("{value:?} is not allowed; write {}", allowed.join(" or "));
            Err(Error::field(field, problem))
        }
        _ => Ok(()),
    }
}

/// Decodes what another controller wrote, which may be newer than `T`. `field` says where it stands.
pub fn decode_lenient<T: DeserializeOwned>(field: &str, value: &Value) -> Result<T, Error> {
    api::decode(value).map_err(|error| within(field, &error))
}

fn within(field: &str, error: &DecodeError) -> Error {
    match error.path.as_str() {
        "." => Error::field(field, &error.problem),
        path if path.starts_with('[') => Error::field(format!("{field}{path}"), &error.problem),
        path => Error::field(format!("{field}.{path}"), &error.problem),
    }
}

fn field_path(path: &serde_ignored::Path<'_>) -> String {
    use serde_ignored::Path;
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", field_path(parent)),
        Path::Map { parent, key } => format!("{}.{key}", field_path(parent)),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => field_path(parent),
    }
}

/// A disk's `size` in whole GiB, rounded up. `field` says where it stands.
///
/// `G` counts as `Gi`, as it does in the Go extensions, so that a disk of `50G` keeps its size.
///
/// ```
/// # use gardener_worker::delegate::disk_size_gib;
/// assert_eq!(disk_size_gib("volume.size", "1Ti"), Ok(1024));
/// assert!(disk_size_gib("volume.size", "50").is_err());
/// ```
pub fn disk_size_gib(field: &str, size: &str) -> Result<i32, Error> {
    let refuse = |problem: &str| {
        Error::field(
            field,
            format!("{size:?} {problem}; write a size such as 50Gi"),
        )
    };
    let binary = size.strip_suffix('G').map(|number| format!("{number}Gi"));
    let bytes = Quantity::from(binary.as_deref().unwrap_or(size)).value();
    let bytes = bytes.map_err(|_| refuse("is not a size"))?;
    if !size.ends_with(['i', 'k', 'M', 'G', 'T', 'P', 'E']) {
        return Err(refuse("has no unit of bytes"));
    }
    match u64::try_from(bytes).map(|bytes| i32::try_from(bytes.div_ceil(1 << 30))) {
        Ok(Ok(gib @ 1..)) => Ok(gib),
        _ => Err(refuse("is out of range")),
    }
}

/// Removes the fields that are null, at any depth, as Go leaves out what is unset.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn disk_sizes_convert_their_unit() {
        for (size, gib) in [
            ("50Gi", Some(50)),
            ("50G", Some(50)),
            ("1Ti", Some(1024)),
            ("1T", Some(932)),
            ("51200Mi", Some(50)),
            ("51201Mi", Some(51)),
            ("20.5Gi", Some(21)),
            ("50", None),
            ("5e10", None),
            ("50m", None),
            ("50GB", None),
            ("0Gi", None),
            ("-1Gi", None),
            ("4Ei", None),
            ("", None),
        ] {
            assert_eq!(disk_size_gib("volume.size", size).ok(), gib, "{size}");
        }
    }

    #[test]
    fn strict_decoding_names_the_field() {
        #[derive(Debug, serde::Deserialize)]
        struct Config {
            disks: Option<Vec<crate::api::Volume>>,
        }
        let decode = |value| decode_strict::<Config>("providerConfig", &value);
        let fine = decode(json!({"kind": "WorkerConfig", "disks": [{"size": "1Gi"}]}));
        assert_eq!(fine.unwrap().disks.unwrap().len(), 1);
        for (disk, message) in [
            (
                json!({"sise": "1Gi"}),
                "providerConfig.disks[0].sise: unknown field",
            ),
            (
                json!({"size": 1}),
                "providerConfig.disks[0].size: invalid type",
            ),
        ] {
            let error = decode(json!({"disks": [disk]})).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
