//! The Worker resource.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Pool, SecretBytes, WorkerStatus};

/// The machines that a shoot should have.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Worker {
    /// Its namespace is the shoot's namespace in the seed, and the name of its Cluster.
    #[schemars(skip)]
    #[serde(deserialize_with = "super::metadata")]
    pub metadata: ObjectMeta,
    /// What gardenlet asks for.
    pub spec: WorkerSpec,
    /// What the extension reports.
    #[serde(default)]
    pub status: WorkerStatus,
}

impl Worker {
    /// The Worker's name.
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// The shoot's namespace in the seed.
    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }

    /// The namespace and name of the Secret with the cloud's credentials.
    pub(crate) fn credentials_ref(&self) -> (&str, &str) {
        let SecretReference { name, namespace } = &self.spec.secret_ref;
        match namespace.as_str() {
            "" => (self.namespace(), name),
            namespace => (namespace, name),
        }
    }
}

/// What gardenlet asks for.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WorkerSpec {
    /// The provider, such as `aws`.
    #[serde(rename = "type")]
    pub provider_type: String,
    /// The class of extension that is responsible. Unset means `shoot`.
    pub class: Option<String>,
    /// The provider's configuration for all pools.
    pub provider_config: Option<Value>,
    /// The provider's status of the shoot's Infrastructure: networks, roles and keys.
    pub infrastructure_provider_status: Option<Value>,
    /// The cloud region.
    pub region: String,
    /// The Secret with the cloud's credentials.
    pub secret_ref: SecretReference,
    /// The public key for SSH access to the machines.
    pub ssh_public_key: Option<SecretBytes>,
    /// The worker pools.
    pub pools: Vec<Pool>,
}

/// Names a Secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct SecretReference {
    /// The Secret's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The Secret's namespace.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
}

/// The part of a Worker that says whether it needs work. It can be read from a broken Worker too.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct WorkerHead {
    #[serde(deserialize_with = "super::metadata")]
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: HeadSpec,
    #[serde(deserialize_with = "or_default")]
    pub(crate) status: WorkerStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct HeadSpec {
    #[serde(rename = "type", deserialize_with = "or_default")]
    pub(crate) provider_type: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) class: Option<String>,
}

fn or_default<'de, T: DeserializeOwned + Default, D: Deserializer<'de>>(
    source: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(source)?).unwrap_or_default())
}
