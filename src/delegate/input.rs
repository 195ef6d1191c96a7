//! Everything that a delegate may look at.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::config::not_a_quantity;
use super::{Error, Version, decode_lenient, join_all};
use crate::api::status::{Operation, State};
use crate::api::{
    Cluster, Meta, NodeTemplate, Pool, PoolNodeTemplate, Resources, SecretBytes, SecretData,
    Worker, names,
};
use crate::net::is_object_name;

/// A Worker with its Cluster and the Secrets that it names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// The Worker.
    pub worker: Worker,
    /// The Worker's Cluster.
    pub cluster: Cluster,
    /// By namespace and name.
    secrets: BTreeMap<(String, String), SecretData>,
}

impl Input {
    /// An input without Secrets. Both types can be deserialized from their manifests.
    pub fn new(worker: Worker, cluster: Cluster) -> Self {
        let mut input = Self {
            worker,
            cluster,
            secrets: BTreeMap::new(),
        };
        input.tolerate_unknown_fields();
        input
    }

    /// Adds the Secret with the credentials, or one with user data.
    pub fn add_secret(&mut self, namespace: &str, name: &str, data: SecretData) {
        self.secrets.insert((namespace.into(), name.into()), data);
    }

    /// The namespace and name of each Secret that the Worker refers to.
    pub(crate) fn secret_refs(&self) -> std::collections::BTreeSet<(String, String)> {
        self.user_data_secrets()
            .map(|name| (self.worker.namespace(), name))
            .chain([self.worker.credentials_ref()])
            .filter(|(namespace, name)| is_secret(namespace, name))
            .map(|(namespace, name)| (namespace.into(), name.into()))
            .collect()
    }

    /// Whether the Worker is being deleted.
    pub fn is_deleting(&self) -> bool {
        self.worker.metadata.deletion_timestamp.is_some()
    }

    /// Whether the Worker has come from another seed, and so may lack what hooks have saved.
    pub fn is_restoring(&self) -> bool {
        let last = self.worker.status.last_operation.as_ref();
        self.worker.metadata.annotation(names::OPERATION) == Some("restore")
            || last
                .is_some_and(|o| o.operation == Operation::Restore && o.state != State::Succeeded)
    }

    /// The shoot's name in the cloud, such as `shoot--project--name`: the prefix of machine names.
    pub fn technical_id(&self) -> &str {
        match self.cluster.shoot().status.technical_id.as_str() {
            "" => self.worker.namespace(),
            id => id,
        }
    }

    /// The value of `key` in the Secret that the Worker's `secretRef` names.
    pub fn credential(&self, key: &str) -> Result<&SecretBytes, Error> {
        let (namespace, name) = self.worker.credentials_ref();
        self.secret_value("spec.secretRef", namespace, name, key)
    }

    /// All data of the Secret that the Worker's `secretRef` names.
    pub(crate) fn credentials(&self) -> Option<&SecretData> {
        let (namespace, name) = self.worker.credentials_ref();
        self.secret(namespace, name)
    }

    /// Chart values for a driver with that `image`. If the Worker's Secret holds the token of a
    /// workload identity, the driver gets it as a file, where Gardener's drivers look for it.
    pub fn sidecar_values(&self, image: &str) -> Value {
        let mut values = json!({"sidecar": {"image": image}});
        let (namespace, name) = self.worker.credentials_ref();
        // A pod can mount only the Secrets of its own namespace.
        if namespace == self.worker.namespace() && self.credential("token").is_ok() {
            values["sidecar"]["workloadIdentitySecret"] = name.into();
        }
        values
    }

    /// The error of [`credential`](Self::credential) if the Secret itself is missing.
    pub(crate) fn missing_credentials(&self) -> Option<Error> {
        let (namespace, name) = self.worker.credentials_ref();
        let exists = self.secret(namespace, name).is_some();
        self.credential("").err().filter(|_| !exists)
    }

    pub(crate) fn user_data<'a>(&'a self, pool: &'a Pool) -> Result<&'a SecretBytes, Error> {
        match (&pool.user_data_secret_ref, &pool.user_data) {
            (Some(from), _) => self.secret_value(
                "userDataSecretRef",
                self.worker.namespace(),
                &from.name,
                &from.key,
            ),
            (None, Some(inline)) if !inline.expose().is_empty() => Ok(inline),
            _ => Err(Error::field("userDataSecretRef", "is missing")
                .cure("name a Secret and key with the boot script, or give userData")),
        }
    }

    /// The name of a Secret with user data that does not exist.
    pub(crate) fn missing_user_data(&self) -> Option<&str> {
        let home = self.worker.namespace();
        let absent = |name: &&str| is_secret(home, name) && self.secret(home, name).is_none();
        self.user_data_secrets().find(absent)
    }

    fn secret(&self, namespace: &str, name: &str) -> Option<&SecretData> {
        self.secrets.get(&(namespace.into(), name.into()))
    }

    fn user_data_secrets(&self) -> impl Iterator<Item = &str> {
        let pools = self.worker.spec.pools.iter();
        pools.filter_map(|pool| Some(pool.user_data_secret_ref.as_ref()?.name.as_str()))
    }

    fn secret_value(
        &self,
        field: &str,
        namespace: &str,
        name: &str,
        key: &str,
    ) -> Result<&SecretBytes, Error> {
        let secret = self.secret(namespace, name).ok_or_else(|| {
            if name.is_empty() || is_secret(namespace, name) {
                let problem = format!("Secret {namespace}/{name} is missing");
                return Error::field(field, problem).cure("create it");
            }
            Error::field(
                field,
                format!("no Secret can be {name:?} in namespace {namespace:?}"),
            )
            .cure("write names of lower-case letters, digits, '-' and '.'")
        })?;
        let value = secret.get(key).filter(|value| !value.expose().is_empty());
        value.ok_or_else(|| {
            let problem = format!("key {key:?} of Secret {namespace}/{name} is missing or empty");
            Error::field(field, problem).cure("fill it")
        })
    }

    /// Kubelet's version in `pool`, without a pre-release part.
    pub fn kubernetes_version(&self, pool: &Pool) -> Result<Version, Error> {
        let (field, text) = match &pool.kubernetes_version {
            Some(version) => ("kubernetesVersion", version),
            None => (
                "the Cluster's spec.shoot.spec.kubernetes.version",
                &self.cluster.shoot().spec.kubernetes.version,
            ),
        };
        parse_version(text).ok_or_else(|| {
            Error::field(field, format!("{text:?} is not a version"))
                .cure("write one such as \"1.33.4\"")
        })
    }

    /// What a hook has saved in a `field` of the Worker's `providerStatus`, or else the default.
    pub fn saved<T: DeserializeOwned + Default>(&self, field: &str) -> Result<T, Error> {
        let status = self.worker.status.provider_status.as_ref();
        let value = status.map_or(&Value::Null, |status| &status[field]);
        let path = format!("status.providerStatus.{field}");
        decode_lenient::<Option<T>>(&path, value).map(Option::unwrap_or_default)
    }

    /// The node template for a class of `pool` in `zone`: the pool's capacity, overlaid key by key
    /// with that of the provider's own configuration. `None` if neither has one.
    pub fn node_template(
        &self,
        pool: &Pool,
        zone: &str,
        overlay: Option<&PoolNodeTemplate>,
    ) -> Result<Option<NodeTemplate>, Error> {
        let layers = [
            ("nodeTemplate", pool.node_template.as_ref()),
            ("providerConfig.nodeTemplate", overlay),
        ];
        let (mut merged, mut results) = (None, Vec::new());
        for (field, layer) in layers {
            let Some(layer) = layer else { continue };
            let template = merged.get_or_insert_with(|| NodeTemplate {
                instance_type: pool.machine_type.clone(),
                region: self.worker.spec.region.clone(),
                zone: zone.into(),
                architecture: Some(pool.architecture().into()),
                ..NodeTemplate::default()
            });
            let mut lay_over = |list: &str, target: &mut Resources, amounts: &Resources| {
                for (name, amount) in amounts {
                    let refuse = |_| not_a_quantity(format!("{field}.{list}.{name}"), amount);
                    let amount = amount.canonical().map_err(refuse);
                    results.push(amount.map(|amount| target.insert(name.clone(), amount)));
                }
            };
            lay_over("capacity", &mut template.capacity, &layer.capacity);
            lay_over(
                "virtualCapacity",
                &mut template.virtual_capacity,
                &layer.virtual_capacity,
            );
        }
        join_all(results).map(|_| merged)
    }
}

/// Parses a version as Gardener does, which also takes `v1.33` and `1.33.4-gke.1`.
fn parse_version(text: &str) -> Option<Version> {
    let core = text.strip_prefix('v').unwrap_or(text);
    let core = core.split(['-', '+']).next()?;
    let numbers: Option<Vec<u64>> = core.split('.').map(|part| part.parse().ok()).collect();
    match numbers?[..] {
        [major, minor] => Some(Version::new(major, minor, 0)),
        [major, minor, patch] => Some(Version::new(major, minor, patch)),
        _ => None,
    }
}

/// Whether a Secret could be there. Any other name would make the URL of something else.
fn is_secret(namespace: &str, name: &str) -> bool {
    is_object_name(name) && (namespace.is_empty() || is_object_name(namespace))
}
