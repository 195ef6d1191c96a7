//! What is stored of a shoot's history: JSON in a ConfigMap. Only add to it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cause::Cause;
use crate::api::duration::whole_seconds;
use crate::api::json::non_empty;
use crate::api::machine::Machine;
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::machines::{Snapshot, instance};
use crate::plan::Difference;

const KEY: &str = "history.json";
/// A quarter of what a ConfigMap may hold.
pub(super) const MAX_BYTES: usize = 256 << 10;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// The oldest first.
    pub(crate) rolls: Vec<Roll>,
    pub(crate) machines: Vec<MachineRecord>,
    pub(super) expected: Vec<Expected>,
}

/// One zone's way from one template to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Roll {
    pub(crate) deployment: String,
    pub(crate) pool: String,
    pub(crate) from_class: String,
    pub(crate) to_class: String,
    pub(crate) in_place: bool,
    pub(crate) machines: i32,
    pub(crate) changes: Vec<Difference>,
    #[serde(flatten)]
    pub(crate) start: Moment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MachineRecord {
    pub(crate) name: String,
    pub(crate) node: Option<String>,
    #[serde(rename = "providerID")]
    pub(crate) provider_id: Option<String>,
    pub(crate) deployment: String,
    pub(crate) class: String,
    pub(crate) image: Option<String>,
    pub(crate) came: Moment,
    /// When its deletion began.
    pub(crate) went: Option<Moment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub(crate) time: Timestamp,
    /// Nobody saw it happen, so `time` is when it was noticed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) estimated: bool,
    #[serde(flatten)]
    pub(crate) cause: Cause,
}

/// Machines that are going to come or go for a known cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Expected {
    pub(super) deployment: String,
    /// The deployment's generation after the change. An older snapshot must not clear this entry.
    pub(super) generation: i64,
    pub(super) since: Timestamp,
    pub(super) flow: Flow,
    pub(super) count: i32,
    /// The machine that is to be replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) gone: Option<String>,
    #[serde(flatten)]
    pub(super) cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Flow {
    Growth,
    Replacement,
    Roll,
    Shrink,
    /// All of the zone's machines go, however many they are.
    End,
}

impl Moment {
    pub(super) fn at(time: Timestamp, cause: Cause) -> Self {
        Self {
            time: whole_seconds(time),
            estimated: false,
            cause,
        }
    }
}

impl MachineRecord {
    /// As far as the Machine alone tells it.
    pub(super) fn of(machine: &Machine) -> Self {
        let metadata = &machine.metadata;
        let created = metadata.creation_timestamp.as_ref().map(|time| time.0);
        let deployment = metadata.label(names::DEPLOYMENT_LABEL);
        Self {
            name: metadata.name().into(),
            node: machine.node().map(Into::into),
            provider_id: non_empty(&machine.spec.provider_id),
            deployment: deployment.unwrap_or_default().into(),
            class: machine.spec.class.name.clone(),
            image: None,
            came: Moment::at(created.unwrap_or_default(), Cause::unknown()),
            went: None,
        }
    }

    /// Whether `typed` is its name, its node's, or its provider ID in any spelling.
    pub(crate) fn is_called(&self, typed: &str) -> bool {
        self.name == typed
            || self.node.as_deref() == Some(typed)
            || self.provider_id.as_deref().map(instance) == Some(instance(typed))
    }

    fn last_time(&self) -> Timestamp {
        self.went.as_ref().unwrap_or(&self.came).time
    }
}

/// The ConfigMap.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct StoredRecord {
    #[serde(deserialize_with = "crate::api::metadata")]
    metadata: ObjectMeta,
    data: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "ConfigMap {0}/{name}: data.{KEY} cannot be read: {1}; correct it, or delete the ConfigMap to \
     begin a new history",
    name = names::HISTORY
)]
pub(crate) struct Unreadable(String, serde_json::Error);

impl StoredRecord {
    pub(crate) fn open(&self) -> Result<Record, Unreadable> {
        let text = self.data.get(KEY).map_or("{}", String::as_str);
        serde_json::from_str(text).map_err(|e| Unreadable(self.metadata.namespace().into(), e))
    }

    /// The ConfigMap that holds `record`, unless this one does. It goes when its `worker` does.
    pub(crate) fn next(
        &self,
        record: Record,
        seen: &Snapshot,
        worker: &ObjectMeta,
    ) -> Option<Value> {
        let (text, digest) = (record.into_text(), digest(seen));
        let same = self.data.get(KEY) == Some(&text)
            && self.metadata.annotation(names::HISTORY_DIGEST) == Some(&digest);
        let owner = Kind::WORKER.manifest(&json!({"name": worker.name, "uid": worker.uid}));
        let metadata = json!({
            "name": names::HISTORY,
            "annotations": {names::HISTORY_DIGEST: digest},
            "ownerReferences": [owner],
        });
        (!same)
            .then(|| Kind::CONFIG_MAP.manifest(&json!({"metadata": metadata, "data": {KEY: text}})))
    }
}

/// Tells a new leader whether machines have come or gone since the record was written.
pub(crate) fn digest(snapshot: &Snapshot) -> String {
    let running = snapshot.machines.iter().filter(|(_, m)| !m.deleting);
    let names: Vec<&str> = running.map(|(name, _)| name.as_str()).collect();
    crate::text::digest(&names.join(","))
}

impl Record {
    /// The JSON. While it is too long, the longest list loses its oldest tenth.
    pub(super) fn into_text(mut self) -> String {
        fn size(list: &impl Serialize) -> usize {
            serde_json::to_vec(list).map_or(0, |bytes| bytes.len())
        }
        fn cut<T>(list: &mut Vec<T>) {
            list.drain(..list.len().div_ceil(10));
        }
        (self.machines).sort_by(|a, b| (a.last_time(), &a.name).cmp(&(b.last_time(), &b.name)));
        loop {
            let text = serde_json::to_string(&self).unwrap_or_default();
            if text.len() <= MAX_BYTES {
                return text;
            }
            let (rolls, expected) = (size(&self.rolls), size(&self.expected));
            if size(&self.machines) >= rolls.max(expected) {
                cut(&mut self.machines);
            } else if rolls >= expected {
                cut(&mut self.rolls);
            } else {
                cut(&mut self.expected);
            }
        }
    }
}
