//! Decodes the objects of a watch in two steps, so that a broken one cannot stop it.
//!
//! The first step takes the metadata, which the API server has checked, and keeps the spec and the
//! status as text. Only the second can fail on what a user has written.

use std::borrow::Cow;

use kube::Resource;
use kube::core::{ApiResource, DynamicResourceScope};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Result, Value, from_str, json};

use super::Stored;
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::{self, ObjectMeta, WorkerHead};

/// An object after the first step.
#[derive(Clone, Deserialize)]
pub(super) struct Watched<const METADATA_ONLY: bool> {
    /// Boxed, because an event is moved some fifty times on its way through the streams.
    #[serde(deserialize_with = "boxed_metadata")]
    pub(super) metadata: Box<ObjectMeta>,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

fn boxed_metadata<'de, D: Deserializer<'de>>(
    source: D,
) -> std::result::Result<Box<ObjectMeta>, D::Error> {
    api::metadata(source).map(Box::new)
}

impl<const METADATA_ONLY: bool> Watched<METADATA_ONLY> {
    pub(super) fn decode<T: Watchable>(self) -> Option<T> {
        let [spec, status] =
            [&self.spec, &self.status].map(|part| part.as_deref().map_or("{}", RawValue::get));
        T::decode(*self.metadata, spec, status).ok()
    }
}

/// Leaves out the content, which may hold user data.
impl<const METADATA_ONLY: bool> std::fmt::Debug for Watched<METADATA_ONLY> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.metadata.name.fmt(f)
    }
}

impl<const METADATA_ONLY: bool> Resource for Watched<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// What can be watched.
pub(crate) trait Watchable: Sized + 'static {
    /// Builds it from the JSON of its spec and its status. One that is absent is `{}`.
    fn decode(metadata: ObjectMeta, spec: &str, status: &str) -> Result<Self>;
}

macro_rules! watchable {
    ($($kind:ty),+) => {$(
        impl Watchable for $kind {
            fn decode(metadata: ObjectMeta, spec: &str, status: &str) -> Result<Self> {
                Ok(Self { metadata, spec: from_str(spec)?, status: from_str(status)? })
            }
        }
    )+};
}
watchable!(Machine, MachineDeployment, MachineSet);

impl Watchable for WorkerHead {
    fn decode(metadata: ObjectMeta, spec: &str, status: &str) -> Result<Self> {
        Ok(Self {
            metadata,
            spec: from_str(spec)?,
            status: from_str(status).unwrap_or_default(),
        })
    }
}

impl Watchable for Stored {
    fn decode(metadata: ObjectMeta, _: &str, _: &str) -> Result<Self> {
        Ok(Self { metadata })
    }
}

impl Watchable for Value {
    fn decode(metadata: ObjectMeta, spec: &str, status: &str) -> Result<Self> {
        let (spec, status): (Self, Self) = (from_str(spec)?, from_str(status)?);
        Ok(json!({"metadata": metadata, "spec": spec, "status": status}))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watched(rest: &str) -> Watched<false> {
        let metadata = r#"{"name": "one", "managedFields": [{"time": "never"}]}"#;
        from_str(&format!(r#"{{"metadata": {metadata}, {rest}}}"#)).unwrap()
    }

    #[test]
    fn only_the_second_step_fails_on_content() {
        let deep = format!(r#""spec": {}1{}"#, "[".repeat(200), "]".repeat(200));
        for (rest, replicas) in [
            (r#""spec": {"replicas": 2}, "status": null"#, Some(2)),
            (r#""kind": "MachineSet""#, Some(0)),
            (r#""spec": {"replicas": "two"}"#, None),
            (r#""status": 7"#, None),
            (&deep, None),
        ] {
            let set = watched(rest).decode::<MachineSet>();
            assert_eq!(set.map(|set| set.spec.replicas), replicas, "{rest}");
        }
    }

    #[test]
    fn a_worker_is_seen_whatever_its_status() {
        let head = watched(r#""spec": {"type": "aws"}, "status": {"lastOperation": 7}"#);
        assert_eq!(
            head.decode::<WorkerHead>().unwrap().spec.provider_type,
            "aws"
        );
    }
}
