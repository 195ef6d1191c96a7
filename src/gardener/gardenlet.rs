//! The Worker and the Cluster that gardenlet writes for a Shoot.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::shape::flaw;
use super::worker::{self, string};
use crate::api::{Cluster, DecodeError, Meta, ObjectMeta, SecretData, Worker, decode};
use crate::delegate::{Input, node_agent_secret_name};

/// The fields that a Shoot's worker and a Worker's pool share, and that end in the deployment.
const DEPLOYMENT_FIELDS: &str = "name minimum maximum maxSurge maxUnavailable zones labels \
    annotations taints machineControllerManager clusterAutoscaler priority updateStrategy";
/// Those that a pool shows as they are. Gardenlet adds to the labels, and has left other fields
/// out in some of its releases.
const COPIED_FIELDS: &str = "name minimum maximum maxSurge maxUnavailable zones";

/// The other fields of a pool, each with its path in a Shoot's worker.
const MOVED_FIELDS: [(&str, &str); 9] = [
    ("machineType", "machine.type"),
    ("machineImage", "machine.image"),
    ("architecture", "machine.architecture"),
    ("kubernetesVersion", "kubernetes.version"),
    ("kubeletConfig", "kubernetes.kubelet"),
    ("volume", "volume"),
    ("dataVolumes", "dataVolumes"),
    ("kubeletDataVolumeName", "kubeletDataVolumeName"),
    ("providerConfig", "providerConfig"),
];

/// The `shared` fields of a pool and the moved ones, each with its path in a Shoot's worker.
fn paths(shared: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let shared = shared.split(' ').map(|field| (field, field));
    shared.chain(MOVED_FIELDS)
}

/// The path in a Shoot's worker for one in a pool.
pub(crate) fn shoot_field(field: &str) -> String {
    let moved = MOVED_FIELDS
        .iter()
        .find_map(|(ours, theirs)| Some(format!("{theirs}{}", field.strip_prefix(ours)?)));
    moved.unwrap_or_else(|| field.into())
}

/// The input for a provider, from a Shoot that has its defaults.
pub(super) fn input(shoot: &Value, namespace: &str) -> Result<Input, DecodeError> {
    let spec = &shoot["spec"];
    let workers = || worker::Worker::all(shoot);
    if spec["provider"]["type"].is_null() {
        return Err(flaw("spec.provider.type", "is missing; add it"));
    }
    for (index, worker::Worker { value, .. }) in workers().enumerate() {
        let required = [
            ("name", &value["name"]),
            ("machine.type", &value["machine"]["type"]),
        ];
        if let Some((field, _)) = required.into_iter().find(|(_, value)| value.is_null()) {
            let path = format!("spec.provider.workers[{index}].{field}");
            return Err(flaw(path, "is missing; add it"));
        }
    }

    let metadata = ObjectMeta {
        name: Some(namespace.into()),
        ..ObjectMeta::default()
    };
    let cluster = Cluster::new(metadata, std::sync::Arc::default(), decode(shoot)?);
    let mut worker = json!({
        "metadata": {"name": shoot["metadata"]["name"], "namespace": namespace},
        "spec": {
            "type": spec["provider"]["type"],
            "region": spec.get("region").unwrap_or(&json!("")),
            "secretRef": {},
        },
    });
    worker["spec"]["pools"] = workers().map(|worker| pool(worker.effective())).collect();
    let worker: Worker =
        decode(&worker).map_err(|error| flaw(shoot_path(&error.path), error.problem))?;

    let mut input = Input::new(worker, cluster);
    assume_user_data(&mut input);
    // A pool that gets no name here is invalid, which is reported when it is hashed.
    let pools = input.worker.spec.pools.iter();
    let names: Vec<_> = pools
        .map(|pool| node_agent_secret_name(&input, pool).ok())
        .collect();
    for (pool, name) in input.worker.spec.pools.iter_mut().zip(names) {
        pool.node_agent_secret_name = name;
    }
    Ok(input)
}

fn shoot_path(path: &str) -> String {
    match path
        .strip_prefix("spec.pools")
        .map(|rest| rest.split_once('.').unwrap_or((rest, "")))
    {
        Some((index, "")) => format!("spec.provider.workers{index}"),
        Some((index, field)) => format!("spec.provider.workers{index}.{}", shoot_field(field)),
        None => path.replace("spec.type", "spec.provider.type"),
    }
}

fn pool(mut worker: Value) -> Value {
    let mut pool = Map::new();
    for (field, path) in paths(DEPLOYMENT_FIELDS) {
        let value = path.split('.').try_fold(&mut worker, Value::get_mut);
        if let Some(value) = value.filter(|value| !value.is_null()) {
            pool.insert(field.into(), value.take());
        }
    }
    // The thresholds are numbers in a Shoot, and text in a Worker.
    if let Some(Value::Object(options)) = pool.get_mut("clusterAutoscaler") {
        for option in options.values_mut().filter(|value| value.is_number()) {
            *option = option.to_string().into();
        }
    }
    pool.insert("userDataSecretRef".into(), json!({"name": "user-data"}));
    pool.into()
}

/// The Shoot's worker from which `pool` was made: that of `shoot`, with what the pool shows of it.
pub(super) fn worker_of(shoot: &Value, pool: &Value) -> Value {
    let known = worker::Worker::named(shoot, string(&pool["name"]));
    let mut worker = known.map(|known| known.value.clone()).unwrap_or_default();
    let always = ["zones", "volume", "dataVolumes", "providerConfig"];
    for (field, path) in paths(COPIED_FIELDS) {
        if !pool[field].is_null() || always.contains(&field) {
            *path.split('.').fold(&mut worker, field_of) = pool[field].clone();
        }
    }
    worker
}

/// Returns the field `key` for writing. A `value` that is no map, and would panic, is replaced.
fn field_of<'a>(value: &'a mut Value, key: &str) -> &'a mut Value {
    if !value.is_object() {
        *value = json!({});
    }
    &mut value[key]
}

/// Makes up the user data whose Secret is absent, and returns the names of those Secrets. User data
/// is in no hash, so it decides no roll.
pub(crate) fn assume_user_data(input: &mut Input) -> BTreeSet<String> {
    let mut absent = BTreeSet::new();
    while let Some(name) = input.missing_user_data().map(str::to_owned) {
        let pools = input.worker.spec.pools.iter();
        let made_up = |key: &str| format!("{name}/{key}").into_bytes().into();
        let data: SecretData = pools
            .filter_map(|pool| pool.user_data_secret_ref.as_ref())
            .filter(|selector| selector.name == name)
            .map(|s| (s.key.clone(), made_up(&s.key)))
            .collect();
        let namespace = input.worker.metadata.namespace().to_owned();
        input.add_secret(&namespace, &name, data);
        absent.insert(name);
    }
    absent
}

pub(super) fn machine_settings(shoot: &Value, worker: &Value) -> Value {
    let mut fields = worker.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| DEPLOYMENT_FIELDS.split(' ').all(|field| field != key));
    let spec = &shoot["spec"];
    let dns = spec["systemComponents"]["nodeLocalDNS"]["enabled"] == true;
    let ssh = spec["provider"]["workersSettings"]["sshAccess"]["enabled"] != false;
    fields.insert(
        "shoot".into(),
        json!({"systemComponents.nodeLocalDNS": dns, "provider.workersSettings.sshAccess": ssh}),
    );
    fields.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pools and the names are those of Gardener's own test of its operatingsystemconfig.
    #[test]
    fn names_equal_those_of_gardenlet() {
        let worker = |name, image, version, cri: Value| {
            json!({
                "name": name,
                "minimum": 1, "maximum": 1, "maxSurge": 1, "maxUnavailable": 0,
                "machine": {"type": "", "image": {"name": image, "version": "12.34"}},
                "cri": cri,
                "kubernetes": {"version": version, "kubelet": {"evictionHard": {"memoryAvailable": "100Mi"}}},
            })
        };
        let workers = [
            worker("worker1", "type1", "1.2.3", Value::Null),
            worker("worker2", "type2", "4.5.6", json!({"name": "containerd"})),
        ];
        let spec = json!({"kubernetes": {"version": "1.2.3"}, "provider": {"type": "any", "workers": workers}});
        let pools = input(&json!({"spec": spec}), "shoot")
            .unwrap()
            .worker
            .spec
            .pools;
        let names: Vec<_> = pools
            .into_iter()
            .filter_map(|pool| pool.node_agent_secret_name)
            .collect();
        assert_eq!(
            names,
            [
                "gardener-node-agent-worker1-4692a28d44cc6a0c",
                "gardener-node-agent-worker2-2ad2eaf0b80f61a3"
            ]
        );
    }
}
