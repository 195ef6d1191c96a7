//! The objects of the seed. All names and IDs are made up.

use std::sync::LazyLock;

use k8s_openapi::ByteString;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub(super) const OPERATION: &str = "gardener.cloud/operation";
pub(super) const WORKER: &str = "worker";
pub(super) const POOLS: usize = 3;

const EXTENSIONS: &str = "extensions.gardener.cloud/v1alpha1";
const GARDEN: &str = "core.gardener.cloud/v1beta1";
const AWS: &str = "aws.provider.extensions.gardener.cloud/v1alpha1";
const REGION: &str = "eu-west-1";
const ZONES: [&str; 3] = ["eu-west-1a", "eu-west-1b", "eu-west-1c"];
const KUBERNETES: &str = "1.28.4";

static CLOUD_PROFILE: LazyLock<Value> = LazyLock::new(cloud_profile);

/// All have one length, so that one can replace another in a text.
pub(super) fn namespace(shoot: usize) -> String {
    format!("shoot--bench--s{shoot:06}")
}

/// Text that does not compress to nothing.
fn noise(seed: &str, length: usize) -> String {
    let block = |number| hex::encode(Sha256::digest(format!("{seed}/{number}")));
    let mut text: String = (0..length.div_ceil(64)).map(block).collect();
    text.truncate(length);
    text
}

/// 16 KB of text, in base64. The Go extension puts it into YAML, so it must not be binary.
fn user_data(seed: &str) -> Value {
    text(&format!("user data {seed}"), 16 * 1024)
}

fn text(seed: &str, length: usize) -> Value {
    json!(ByteString(
        format!("text-{}", noise(seed, length - 5)).into_bytes()
    ))
}

/// 100 KB. As in a real seed, all shoots of a provider have the same.
fn cloud_profile() -> Value {
    let regions: Vec<String> = std::iter::once(REGION.into())
        .chain((1..20).map(|number| format!("region-{number}")))
        .collect();
    let versions: Vec<String> = (0..19).map(|minor| format!("1877.{minor}.0")).collect();
    let amis = |version: &String| {
        let places = regions.iter().flat_map(|name| {
            ["amd64", "arm64"].map(|architecture| {
                let ami = noise(&format!("{version}{name}{architecture}"), 17);
                json!({"name": name, "ami": format!("ami-{ami}"), "architecture": architecture})
            })
        });
        json!({"version": version, "regions": places.collect::<Value>()})
    };
    let machine_type = |number: usize| {
        json!({
            "name": format!("m{number}.xlarge"), "cpu": "4", "gpu": "0", "memory": "16Gi",
            "usable": true, "architecture": "amd64",
        })
    };
    let region = |name: &String| {
        let zones = ["a", "b", "c"].map(|zone| json!({"name": format!("{name}{zone}")}));
        json!({"name": name, "zones": zones})
    };
    let offered = versions.iter().map(|version| json!({"version": version}));
    json!({
        "apiVersion": GARDEN, "kind": "CloudProfile", "metadata": {"name": "aws"},
        "spec": {
            "type": "aws",
            "kubernetes": {"versions": [{"version": KUBERNETES}]},
            "machineImages": [{"name": "gardenlinux", "versions": offered.collect::<Value>()}],
            "machineTypes": (0..430).map(machine_type).collect::<Value>(),
            "regions": regions.iter().map(region).collect::<Value>(),
            "providerConfig": {
                "apiVersion": AWS, "kind": "CloudProfileConfig",
                "machineImages": [
                    {"name": "gardenlinux", "versions": versions.iter().map(amis).collect::<Value>()},
                ],
            },
        },
    })
}

fn pool(number: usize) -> Value {
    json!({
        "name": format!("pool-{number}"),
        "machineType": format!("m{}.xlarge", number % 400),
        "machineImage": {"name": "gardenlinux", "version": "1877.7.0"},
        "architecture": "amd64",
        "minimum": 3, "maximum": 30, "maxSurge": 3, "maxUnavailable": 0,
        "zones": ZONES,
        "volume": {"type": "gp3", "size": "50Gi"},
        "labels": {"worker.gardener.cloud/pool": format!("pool-{number}")},
        "nodeTemplate": {"capacity": {"cpu": "4", "gpu": "0", "memory": "16Gi"}},
    })
}

fn secret(shoot: usize, name: &str, data: &Value) -> Value {
    let metadata = json!({"name": name, "namespace": namespace(shoot)});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
}

/// Where a pool has its user data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum UserData {
    /// In a Secret that it names, as gardenlet does today
    Secrets,
    /// In the Worker, as before Gardener v1.104
    Inline,
}

/// A shoot of three pools in three zones, each pool with user data of its own.
pub(super) fn shoot(shoot: usize, place: UserData) -> Vec<Value> {
    let mut objects = surroundings(shoot);
    let pools = (0..POOLS).map(|number| {
        let (mut pool, data) = (pool(number), user_data(&format!("{shoot}/{number}")));
        if place == UserData::Inline {
            pool["userData"] = data;
        } else {
            let name = format!("user-data-{number}");
            objects.push(secret(shoot, &name, &json!({"cloud_config": data})));
            pool["userDataSecretRef"] = json!({"name": name, "key": "cloud_config"});
            pool["nodeAgentSecretName"] = format!("gardener-node-agent-pool-{number}").into();
        }
        pool
    });
    let worker = worker(shoot, &pools.collect());
    objects.push(worker);
    objects
}

/// Its pools share a Secret with the user data; inline, the Worker would not fit into etcd.
pub(super) fn large_shoot(shoot: usize, pools: usize) -> Vec<Value> {
    let pools = (0..pools).map(|number| {
        let mut pool = pool(number);
        pool["userDataSecretRef"] = json!({"name": "user-data", "key": "cloud_config"});
        pool
    });
    let data = json!({"cloud_config": user_data("shared")});
    let mut objects = surroundings(shoot);
    objects.extend([
        secret(shoot, "user-data", &data),
        worker(shoot, &pools.collect()),
    ]);
    objects
}

fn surroundings(shoot: usize) -> Vec<Value> {
    let name = namespace(shoot);
    let keys = json!({"accessKeyID": text("id", 20), "secretAccessKey": text("key", 40)});
    let cluster = json!({
        "cloudProfile": *CLOUD_PROFILE,
        "seed": {"apiVersion": GARDEN, "kind": "Seed", "metadata": {"name": "bench"}},
        "shoot": {
            "apiVersion": GARDEN, "kind": "Shoot",
            "metadata": {"name": format!("s{shoot}"), "namespace": "garden-bench"},
            "spec": {
                "region": REGION,
                "kubernetes": {"version": KUBERNETES},
                "provider": {"type": "aws"},
            },
            "status": {"technicalID": name},
        },
    });
    vec![
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
        secret(shoot, "cloudprovider", &keys),
        json!({"apiVersion": EXTENSIONS, "kind": "Cluster", "metadata": {"name": name}, "spec": cluster}),
    ]
}

fn worker(shoot: usize, pools: &Value) -> Value {
    let namespace = namespace(shoot);
    let subnet = |zone| json!({"purpose": "nodes", "zone": zone, "id": format!("subnet-{}", noise(zone, 17))});
    json!({
        "apiVersion": EXTENSIONS, "kind": "Worker",
        "metadata": {"name": WORKER, "namespace": namespace, "annotations": {OPERATION: "reconcile"}},
        "spec": {
            "type": "aws",
            "region": REGION,
            "secretRef": {"name": "cloudprovider", "namespace": namespace},
            "infrastructureProviderStatus": {
                "apiVersion": AWS, "kind": "InfrastructureStatus",
                "ec2": {"keyName": format!("{namespace}-ssh-publickey")},
                "iam": {"instanceProfiles": [{"purpose": "nodes", "name": format!("{namespace}-nodes")}]},
                "vpc": {
                    "id": "vpc-00000000000000001",
                    "subnets": ZONES.map(subnet),
                    "securityGroups": [{"purpose": "nodes", "id": "sg-00000000000000001"}],
                },
            },
            "pools": pools,
        },
    })
}

pub(super) fn unrelated_secret(shoot: usize, number: usize) -> Value {
    let name = format!("unrelated-{number}");
    secret(shoot, &name, &json!({"content": user_data(&name)}))
}

/// A running Machine.
pub(super) fn machine(shoot: usize, number: usize) -> Value {
    let deployment = format!("{}-pool-{}-z1", namespace(shoot), number % POOLS);
    let set = format!("{deployment}-5f3a9");
    json!({
        "apiVersion": "machine.sapcloud.io/v1alpha1", "kind": "Machine",
        "metadata": {
            "name": format!("{set}-{number:05}"),
            "namespace": namespace(shoot),
            "labels": {"name": deployment, "node": format!("ip-{number}.{REGION}.compute.internal")},
            "ownerReferences": [{
                "apiVersion": "machine.sapcloud.io/v1alpha1", "kind": "MachineSet",
                "name": set, "uid": noise(&set, 32), "controller": true,
            }],
        },
        "spec": {
            "class": {"kind": "MachineClass", "name": set},
            "providerID": format!("aws:///{REGION}/i-{number:017}"),
        },
        "status": heartbeat(0),
    })
}

/// The status of a running Machine, with the conditions that MCM copies from its node.
pub(super) fn heartbeat(minute: u8) -> Value {
    let (start, now) = (
        "2025-01-01T00:00:00Z",
        format!("2025-01-01T00:{minute:02}:00Z"),
    );
    let conditions = ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map(|name| {
        json!({
            "type": name, "status": if name == "Ready" { "True" } else { "False" },
            "reason": format!("Kubelet{name}"), "message": "the kubelet reports this condition",
            "lastHeartbeatTime": now, "lastTransitionTime": start,
        })
    });
    json!({
        "currentStatus": {"phase": "Running", "lastUpdateTime": start},
        "lastOperation": {
            "type": "Create", "state": "Successful", "lastUpdateTime": start,
            "description": "the machine has joined the cluster",
        },
        "conditions": conditions,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn has_the_sizes_that_the_docs_state() {
        let profile = super::CLOUD_PROFILE.to_string().len();
        assert!((100_000..105_000).contains(&profile), "{profile}");
        assert_eq!(
            super::user_data("any").as_str().unwrap().len() / 4 * 3,
            16_386
        );
    }
}
