//! What gardener-resource-manager is asked for: objects in a shoot, and tokens for it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Kind, Labels, Secret, SecretReference};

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

/// A ManagedResource and its Secret, which holds `manifests` by key.
pub(crate) fn managed_resource(
    name: &str,
    manifests: impl IntoIterator<Item = (String, String)>,
) -> [Value; 2] {
    let metadata = ObjectMeta {
        name: Some(name.into()),
        ..ObjectMeta::default()
    };
    let data = manifests
        .into_iter()
        .map(|(key, text)| (key, text.into_bytes().into()))
        .collect();
    let secret = Secret {
        metadata: metadata.clone(),
        type_: Some("Opaque".into()),
        data,
    };
    let spec = ManagedResourceSpec {
        secret_refs: vec![SecretReference {
            name: name.into(),
            namespace: String::new(),
        }],
        inject_labels: Labels::from([("shoot.gardener.cloud/no-cleanup".into(), "true".into())]),
        ..ManagedResourceSpec::default()
    };
    [
        Kind::SECRET.manifest(&secret),
        Kind::MANAGED_RESOURCE.manifest(&ManagedResource { metadata, spec }),
    ]
}

/// The Secret `name`, which Gardener fills with a token of a ServiceAccount in `kube-system`.
pub(crate) fn token_request(name: &str, account: &str) -> Value {
    Kind::SECRET.manifest(&json!({"metadata": {
        "name": name,
        "labels": {
            "resources.gardener.cloud/purpose": "token-requestor",
            "resources.gardener.cloud/class": "shoot",
        },
        "annotations": {
            "serviceaccount.resources.gardener.cloud/name": account,
            "serviceaccount.resources.gardener.cloud/namespace": "kube-system",
        },
    }}))
}
