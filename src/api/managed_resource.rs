//! The resource through which objects reach a shoot.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Labels, SecretReference};

/// Objects for gardener-resource-manager to keep in the shoot.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ManagedResource {
    #[schemars(skip)]
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: ManagedResourceSpec,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ManagedResourceSpec {
    /// The Secrets that hold the manifests.
    pub(crate) secret_refs: Vec<SecretReference>,
    pub(crate) inject_labels: Labels,
    pub(crate) force_overwrite_annotations: bool,
    /// Whether the objects stay in the shoot when the ManagedResource goes.
    pub(crate) keep_objects: bool,
}
