//! Reading a provider's configuration.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, join, join_all, strict};
use crate::api::{self, DecodeError, Pool, Quantity};

/// Decodes what a person wrote, such as a pool's `providerConfig`. `field` says where it stands.
///
/// The error has a finding for each value that does not fit and for each field that `T` lacks,
/// except for `apiVersion` and `kind` at the top.
/// serde hides unknown fields below `#[serde(flatten)]`, so avoid that in `T`.
pub fn decode_strict<T: DeserializeOwned>(field: &str, value: &Value) -> Result<T, Error> {
    decode_checked(field, value, false, |_| Ok(()))
}

/// Decodes strictly, and runs `check` on as much as could be decoded.
fn decode_checked<T: DeserializeOwned>(
    field: &str,
    value: &Value,
    tolerates_unknown: bool,
    check: impl FnOnce(&T) -> Result<(), Error>,
) -> Result<T, Error> {
    let strict::Decoded {
        value,
        mut unknown,
        misfits,
        omitted,
    } = strict::decode(field, value);
    // A misspelt field may be why no value could be decoded.
    if tolerates_unknown && value.is_some() && omitted.is_empty() {
        unknown.clear();
    }
    // An omitted item shifts those after it, so nothing that `check` says of its list is reliable.
    let unreliable =
        |path: &'_ String| match path.strip_suffix(']').and_then(|p| p.rsplit_once('[')) {
            Some((list, _)) => list.to_owned(),
            None => path.clone(),
        };
    let omitted: Vec<String> = omitted.iter().map(unreliable).collect();
    let refused = value.as_ref().and_then(|value| check(value).err());
    let refused = refused.and_then(|e| e.filter(|f| !omitted.iter().any(|path| f.is_within(path))));
    match Error::merge(unknown.into_iter().chain(misfits).chain(refused)) {
        Some(error) => Err(error),
        None => value.ok_or_else(|| Error::field(field, "cannot be decoded")),
    }
}

/// The `WorkerConfig` in a pool's `providerConfig`, [decoded strictly](decode_strict). Its `kind`
/// and `apiVersion` may be left out, but must not be another provider's.
///
/// For a pool that has run before, the controller skips unknown fields here, and warns of them.
pub fn worker_config<T: DeserializeOwned + Default>(
    provider_type: &str,
    pool: &Pool,
) -> Result<T, Error> {
    checked_worker_config(provider_type, pool, |_| Ok(()))
}

/// Like [`worker_config`], and also runs `check` on the values. It does so even if some fields are
/// unknown or of the wrong type, so that the error has all findings.
pub fn checked_worker_config<T: DeserializeOwned + Default>(
    provider_type: &str,
    pool: &Pool,
    check: impl FnOnce(&T) -> Result<(), Error>,
) -> Result<T, Error> {
    let Some(config) = &pool.provider_config else {
        let config = T::default();
        return check(&config).map(|()| config);
    };
    let version = format!("{provider_type}.provider.extensions.gardener.cloud/v1alpha1");
    let expect = |field: &str, only: &str| {
        let path = format!("providerConfig.{field}");
        let given: Option<String> = decode_lenient(&path, &config[field])?;
        one_of(path, given.as_deref(), &[only])
    };
    let ((), (), config) = join((
        expect("apiVersion", &version),
        expect("kind", "WorkerConfig"),
        decode_checked(
            "providerConfig",
            config,
            pool.tolerates_unknown_fields,
            check,
        ),
    ))?;
    Ok(config)
}

/// Refuses a `value` that is set, but not `allowed`.
pub fn one_of(field: impl Display, value: Option<&str>, allowed: &[&str]) -> Result<(), Error> {
    match value {
        Some(value) if !allowed.contains(&value) => {
            let problem = format!("{value:?} is not allowed");
            Err(Error::field(field, problem).cure(format!("write {}", allowed.join(" or "))))
        }
        _ => Ok(()),
    }
}

/// Decodes what another controller wrote at `field`, which may be newer than `T`.
pub fn decode_lenient<T: DeserializeOwned>(field: &str, value: &Value) -> Result<T, Error> {
    api::decode(value).map_err(|error| within(field, &error))
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        let (problem, cure) = error.advice(None);
        Self::field(error.path, problem).maybe_cure(cure)
    }
}

fn within(field: &str, error: &DecodeError) -> Error {
    match error.path.as_str() {
        "." => Error::field(field, &error.problem),
        path if path.starts_with('[') => Error::field(format!("{field}{path}"), &error.problem),
        path => Error::field(format!("{field}.{path}"), &error.problem),
    }
}

/// Returns the error for an `amount` at `field` that is no Kubernetes quantity.
pub(super) fn not_a_quantity(field: impl Display, amount: &Quantity) -> Error {
    Error::field(field, format!("{:?} is not a quantity", amount.to_string()))
        .cure("write a number with an optional unit, such as 2, 100m or 8Gi")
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
        Error::field(field, format!("{size:?} {problem}")).cure("write a size such as 50Gi")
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

/// The [size](disk_size_gib) of each of the pool's `dataVolumes`, in their order.
pub fn data_volume_sizes_gib(pool: &Pool) -> Result<Vec<i32>, Error> {
    let volumes = pool.data_volumes.iter().enumerate();
    join_all(
        volumes.map(|(index, v)| disk_size_gib(&format!("dataVolumes[{index}].size"), &v.size)),
    )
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
}
