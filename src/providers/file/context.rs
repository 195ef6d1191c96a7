//! What a template can see. Secrets are not among it.

use handlebars::Context;
use serde_json::{Value, json};

use super::error::Problem;
use crate::api::Pool;
use crate::delegate::unknown_name;
use crate::delegate::{Input, drop_nulls};

/// What a template is filled in for. Each sees the names of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Worker,
    Pool,
    Zone,
}

/// The names that templates see, each with its scope and, if they are fixed, its fields.
const NAMES: [(&str, Scope, &str); 13] = [
    ("namespace", Scope::Worker, ""),
    ("technicalID", Scope::Worker, ""),
    ("region", Scope::Worker, ""),
    (
        "worker",
        Scope::Worker,
        "name labels annotations providerConfig sshPublicKey",
    ),
    (
        "shoot",
        Scope::Worker,
        "name namespace uid labels annotations kubernetesVersion ipFamilies",
    ),
    ("infrastructure", Scope::Worker, ""),
    ("status", Scope::Worker, ""),
    ("cloudProfileConfig", Scope::Worker, ""),
    ("pools", Scope::Worker, ""),
    (
        "pool",
        Scope::Pool,
        "name machineType machineImage architecture kubernetesVersion minimum maximum zones labels \
         annotations taints volume dataVolumes kubeletDataVolumeName nodeTemplate providerConfig",
    ),
    ("image", Scope::Pool, ""),
    ("zone", Scope::Zone, ""),
    ("zoneIndex", Scope::Zone, ""),
];

impl Scope {
    /// Refuses a path that can never have a value. Strict mode lets `{{#if pool.volme}}` pass.
    pub(super) fn check(
        self,
        name: &str,
        field: Option<&str>,
        inner: Option<&str>,
    ) -> Result<(), Problem> {
        let Some((_, scope, fields)) = NAMES.iter().find(|(known, ..)| *known == name) else {
            let visible = NAMES.iter().filter(|(_, scope, _)| *scope <= self);
            let known: Vec<&str> = visible.map(|(known, ..)| *known).collect();
            return Err(unknown_name("name", name, &known));
        };
        if *scope > self {
            let (whole, cure) = match self {
                Self::Worker => ("Worker", "pools"),
                _ => ("pool", "pool.zones"),
            };
            return Err(Problem::new(format!(
                "{name} has no value here, as this is filled in once for the {whole}"
            ))
            .cure(format!("use {cure}")));
        }
        let fields: Vec<&str> = fields.split_whitespace().collect();
        match field {
            Some(field) if !fields.is_empty() && !fields.contains(&field) => {
                Err(unknown_name("field", field, &fields).context(name))
            }
            Some(field) if name == "pool" => {
                let known: &[&str] = match field {
                    "volume" => &["name", "type", "size", "encrypted"],
                    "machineImage" => &["name", "version"],
                    "nodeTemplate" => &["capacity", "virtualCapacity"],
                    _ => return Ok(()),
                };
                let unknown = inner.filter(|inner| !known.contains(inner));
                unknown.map_or(Ok(()), |inner| {
                    Err(unknown_name("field", inner, known).context(format!("pool.{field}")))
                })
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn of_worker(input: &Input) -> Context {
    let (worker, shoot) = (&input.worker, input.cluster.shoot());
    let key = worker.spec.ssh_public_key.as_ref();
    // The images are most of its size, and the chosen one is `image`.
    let profile = input.cluster.cloud_profile().spec.provider_config.as_ref();
    let profile = profile.and_then(Value::as_object).into_iter().flatten();
    let profile: Value = profile
        .filter(|(key, _)| *key != "machineImages")
        .map(|(key, value)| (key, value.clone()))
        .collect();
    let pools = worker.spec.pools.iter().map(|p| pool(input, p));
    Context::from(json!({
        "namespace": worker.namespace(),
        "technicalID": input.technical_id(),
        "region": worker.spec.region,
        "worker": {
            "name": worker.name(),
            "labels": worker.metadata.labels.clone().unwrap_or_default(),
            "annotations": worker.metadata.annotations.clone().unwrap_or_default(),
            "providerConfig": worker.spec.provider_config,
            "sshPublicKey": key.map(|key| String::from_utf8_lossy(key.expose())),
        },
        "shoot": {
            "name": shoot.metadata.name,
            "namespace": shoot.metadata.namespace,
            "uid": shoot.metadata.uid,
            "labels": shoot.metadata.labels.clone().unwrap_or_default(),
            "annotations": shoot.metadata.annotations.clone().unwrap_or_default(),
            "kubernetesVersion": shoot.spec.kubernetes.version,
            "ipFamilies": shoot.spec.networking.ip_families,
        },
        "infrastructure": worker.spec.infrastructure_provider_status,
        "status": worker.status.provider_status,
        "cloudProfileConfig": profile,
        "pools": pools.collect::<Value>(),
    }))
}

pub(super) fn pool(input: &Input, pool: &Pool) -> Value {
    let version = input.kubernetes_version(pool);
    let mut fields = json!({
        "name": pool.name,
        "machineType": pool.machine_type,
        "machineImage": pool.machine_image,
        "architecture": pool.architecture(),
        "kubernetesVersion": version.ok().map(|version| version.to_string()),
        "minimum": pool.minimum,
        "maximum": pool.maximum,
        "zones": pool.zones,
        "labels": pool.labels,
        "annotations": pool.annotations,
        "taints": pool.taints,
        "volume": pool.volume,
        "dataVolumes": pool.data_volumes,
        "kubeletDataVolumeName": pool.kubelet_data_volume_name,
        "nodeTemplate": pool.node_template,
    });
    drop_nulls(&mut fields);
    if let Some(config) = &pool.provider_config {
        fields["providerConfig"] = config.clone();
    }
    fields
}
