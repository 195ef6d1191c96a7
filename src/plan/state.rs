//! The machines as they are saved while a shoot's control plane moves to another seed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Snapshot;
use crate::api::{self, Labels, SecretBytes, nullable};

/// A Worker holds 1.5 MB at most, and this state packs about 20 to 1.
const MAX_UNPACKED: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SavedMachines {
    #[serde(deserialize_with = "nullable")]
    pub(crate) machine_deployments: BTreeMap<String, SavedDeployment>,
}

/// Sets and machines stay untyped, so that every field of their spec comes back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SavedDeployment {
    pub(crate) replicas: i32,
    #[serde(deserialize_with = "nullable")]
    pub(crate) machine_sets: Vec<Value>,
    #[serde(deserialize_with = "nullable")]
    pub(crate) machines: Vec<Value>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Decode(#[from] api::DecodeError),
    #[error("it is not gzip: {0}")]
    Unpack(#[from] std::io::Error),
    #[error("it unpacks to more than {} MiB", MAX_UNPACKED >> 20)]
    TooLarge,
    #[error("a set or machine of {0} has no name")]
    Nameless(String),
}

impl SavedMachines {
    /// Reads Gardener's compressed form, or the plain one from before v1.82.
    pub(crate) fn read(state: &Value) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Packed {
            #[serde(default)]
            state: SecretBytes,
        }
        let packed: Packed = api::decode(state)?;
        let saved: Self = if packed.state.expose().is_empty() {
            api::decode(state)?
        } else {
            let mut json = Vec::new();
            GzDecoder::new(packed.state.expose())
                .take(MAX_UNPACKED + 1)
                .read_to_end(&mut json)?;
            match json.len() as u64 {
                0 => Self::default(),
                1..=MAX_UNPACKED => api::decode(&mut serde_json::Deserializer::from_slice(&json))?,
                _ => return Err(Error::TooLarge),
            }
        };
        // Skipping one would leave its VM to be deleted as an orphan.
        for (name, deployment) in &saved.machine_deployments {
            let mut objects = deployment.machine_sets.iter().chain(&deployment.machines);
            if objects.any(|object| !object["metadata"]["name"].is_string()) {
                return Err(Error::Nameless(name.clone()));
            }
        }
        Ok(saved)
    }

    /// The state of the live `sets` and `machines`, which `snapshot` relates to their deployments.
    pub(crate) fn of(snapshot: &Snapshot, sets: &[Value], machines: &[Value]) -> Self {
        let deployments = snapshot.deployments.iter().map(|(name, deployment)| {
            (
                name.clone(),
                SavedDeployment {
                    replicas: deployment.desired,
                    ..SavedDeployment::default()
                },
            )
        });
        let mut saved: BTreeMap<String, SavedDeployment> = deployments.collect();
        let bare = |object: &Value| {
            let mut metadata = object["metadata"].as_object().cloned().unwrap_or_default();
            metadata.retain(|key, _| {
                matches!(
                    key.as_str(),
                    "name" | "namespace" | "labels" | "annotations"
                )
            });
            json!({"metadata": metadata, "spec": object["spec"]})
        };
        let name = |object: &Value| {
            object["metadata"]["name"]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        for set in sets {
            let owner = snapshot.sets.get(&name(set)).map(|set| &*set.deployment);
            if let Some(deployment) = owner.and_then(|owner| saved.get_mut(owner)) {
                deployment.machine_sets.push(bare(set));
            }
        }
        // A machine with neither node nor VM has nothing to adopt; its set will make another.
        let exists = |m: &&Value| {
            m["metadata"]["labels"]["node"].is_string() || m["spec"]["providerID"].is_string()
        };
        for machine in machines.iter().filter(exists) {
            let state = snapshot.machines.get(&name(machine));
            // A machine that no deployment selects travels with the one whose class it has.
            let by_class = || {
                snapshot
                    .deployments
                    .iter()
                    .find(|(_, d)| Some(&d.class) == state.map(|m| &m.class))
            };
            let owner = state
                .map(|m| snapshot.deployment_of(m))
                .filter(|name| saved.contains_key(*name));
            let owner = owner.or_else(|| {
                by_class()
                    .or(snapshot.deployments.iter().next())
                    .map(|(name, _)| name.as_str())
            });
            if let Some(deployment) = owner.and_then(|owner| saved.get_mut(owner)) {
                deployment.machines.push(bare(machine));
            }
        }
        Self {
            machine_deployments: saved,
        }
    }
}

impl SavedDeployment {
    /// Those of its latest set. A pool that was once rolled by hand would roll again without them.
    pub(super) fn template_annotations(&self) -> Labels {
        let revision = |set: &&Value| {
            let text = set["metadata"]["annotations"]["deployment.kubernetes.io/revision"].as_str();
            (
                text.and_then(|text| text.parse::<u64>().ok()),
                set["spec"]["replicas"].as_i64(),
            )
        };
        let latest = self.machine_sets.iter().max_by_key(revision);
        latest
            .and_then(|set| {
                Labels::deserialize(&set["spec"]["template"]["metadata"]["annotations"]).ok()
            })
            .unwrap_or_default()
    }

    /// The classes that its machines have, or would be made from.
    pub(super) fn classes(&self) -> BTreeSet<&str> {
        let sets = self
            .machine_sets
            .iter()
            .filter(|set| set["spec"]["replicas"].as_i64() > Some(0));
        let specs = sets
            .map(|set| &set["spec"]["template"]["spec"])
            .chain(self.machines.iter().map(|m| &m["spec"]));
        specs
            .filter_map(|spec| spec["class"]["name"].as_str())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn packed(json: &[u8]) -> Value {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(json).unwrap();
        json!({"state": SecretBytes::from(gzip.finish().unwrap())})
    }

    #[test]
    fn plain_and_compressed_read_alike() {
        let plain = json!({"machineDeployments": {"a": {"replicas": 3, "machines": [{"metadata": {"name": "m"}}]}}});
        let saved = SavedMachines::read(&plain).unwrap();
        assert_eq!(saved.machine_deployments["a"].replicas, 3);
        assert_eq!(
            SavedMachines::read(&packed(plain.to_string().as_bytes())).unwrap(),
            saved
        );
    }

    #[test]
    fn empty_state_is_valid() {
        for state in [
            json!({}),
            json!({"state": null}),
            json!({"state": ""}),
            packed(b""),
            packed(b"{}"),
        ] {
            assert_eq!(
                SavedMachines::read(&state).unwrap(),
                SavedMachines::default()
            );
        }
    }

    #[test]
    fn damaged_state_is_never_taken_for_empty() {
        let nameless = json!({"machineDeployments": {"a": {"machines": [{}]}}});
        for state in [
            json!({"state": "!"}),
            json!({"state": "AAAA"}),
            packed(b"{\"machineDep"),
            nameless,
        ] {
            assert!(SavedMachines::read(&state).is_err(), "{state}");
        }
    }

    #[test]
    fn refuses_to_unpack_without_bound() {
        let bomb = packed(&vec![b' '; usize::try_from(MAX_UNPACKED).unwrap() + 1]);
        assert!(matches!(SavedMachines::read(&bomb), Err(Error::TooLarge)));
    }
}
