//! The machines as they are saved while a shoot's control plane moves to another seed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::machine::MachineTemplate;
use crate::api::{self, Labels, SecretBytes, names, nullable};
use crate::machines::Snapshot;

/// The limit on unpacked state. A Worker holds 1.5 MB at most, and this packs about 20 to 1.
const MAX_UNPACKED: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SavedMachines {
    #[serde(deserialize_with = "nullable")]
    pub(crate) machine_deployments: BTreeMap<String, SavedDeployment>,
}

/// A deployment's saved state. Sets and machines stay untyped, so that no field is lost.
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
            // Before a migration saves them, each machine is given a set or a deployment's label.
            let in_set = state.map(|m| snapshot.deployment_of(m));
            let owner = in_set.filter(|name| !name.is_empty());
            let owner = owner.or(machine["metadata"]["labels"][names::DEPLOYMENT_LABEL].as_str());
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
    /// The template of its latest set. Where the revisions do not tell, one of `class` is taken.
    pub(super) fn latest_template(&self, class: &str) -> Option<MachineTemplate> {
        let age = |set: &&Value| {
            let text = set["metadata"]["annotations"][names::REVISION].as_str();
            (
                text.and_then(|text| text.parse::<u64>().ok()),
                set["spec"]["template"]["spec"]["class"]["name"] == class,
                set["spec"]["replicas"].as_i64(),
            )
        };
        let latest = self.machine_sets.iter().max_by_key(age)?;
        let template = MachineTemplate::deserialize(&latest["spec"]["template"]).ok()?;
        (!template.spec.class.name.is_empty()).then_some(template)
    }

    /// The labels that its machines give their nodes.
    pub(super) fn node_labels(&self) -> Labels {
        let labels = |machine: &Value| {
            Labels::deserialize(&machine["spec"]["nodeTemplate"]["metadata"]["labels"]).ok()
        };
        self.machines.iter().find_map(labels).unwrap_or_default()
    }

    /// The names of the machines that are detached within their set.
    pub(super) fn detached(&self) -> Vec<&str> {
        let all = self.machines.iter().map(|machine| &machine["metadata"]);
        all.filter(|metadata| metadata["annotations"][names::DETACHED_FROM].is_string())
            .filter(|metadata| metadata["labels"][names::TEMPLATE_HASH_LABEL].is_string())
            .filter_map(|metadata| metadata["name"].as_str())
            .collect()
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
