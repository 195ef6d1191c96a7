//! Reads a Shoot's worker pools. A field that is absent, or of another type, reads as empty.

use serde_json::{Value, json};

use crate::api::json::items;

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The version of the control plane.
pub(super) fn shoot_version(shoot: &Value) -> &str {
    string(&shoot["spec"]["kubernetes"]["version"])
}

/// One entry of `spec.provider.workers`.
#[derive(Clone, Copy)]
pub(super) struct Worker<'a> {
    pub(super) value: &'a Value,
    shoot: &'a Value,
}

impl<'a> Worker<'a> {
    pub(super) fn all(shoot: &'a Value) -> impl Iterator<Item = Self> {
        items(&shoot["spec"]["provider"]["workers"]).map(move |value| Self { value, shoot })
    }

    pub(super) fn named(shoot: &'a Value, name: &str) -> Option<Self> {
        Self::all(shoot).find(|worker| worker.name() == name)
    }

    pub(super) fn name(self) -> &'a str {
        string(&self.value["name"])
    }

    pub(super) fn machine_type(self) -> &'a str {
        string(&self.value["machine"]["type"])
    }

    pub(super) fn architecture(self) -> &'a str {
        string(&self.value["machine"]["architecture"])
    }

    pub(super) fn image(self) -> &'a Value {
        &self.value["machine"]["image"]
    }

    pub(super) fn image_name(self) -> &'a str {
        string(&self.image()["name"])
    }

    pub(super) fn image_version(self) -> &'a str {
        string(&self.image()["version"])
    }

    pub(super) fn zones(self) -> Vec<&'a str> {
        items(&self.value["zones"]).map(string).collect()
    }

    pub(super) fn maximum(self) -> i64 {
        self.value["maximum"].as_i64().unwrap_or(0)
    }

    pub(super) fn strategy(self) -> &'a str {
        string(&self.value["updateStrategy"])
    }

    pub(super) fn updates_in_place(self) -> bool {
        self.strategy().ends_with("InPlaceUpdate")
    }

    pub(super) fn cri(self) -> &'a str {
        string(&self.value["cri"]["name"])
    }

    pub(super) fn runtimes(self) -> impl Iterator<Item = &'a str> {
        items(&self.value["cri"]["containerRuntimes"]).map(|runtime| string(&runtime["type"]))
    }

    /// Its own Kubernetes version, if it does not follow the control plane.
    pub(super) fn pinned_version(self) -> Option<&'a str> {
        self.value["kubernetes"]["version"].as_str()
    }

    /// Its own `version` or `kubelet`, or else the shoot's. Its own kubelet settings replace the
    /// shoot's as a whole, with their reserved resources.
    pub(super) fn inherited(self, key: &str) -> &'a Value {
        match &self.value["kubernetes"][key] {
            Value::Null => &self.shoot["spec"]["kubernetes"][key],
            own => own,
        }
    }

    pub(super) fn kubelet_version(self) -> &'a str {
        string(self.inherited("version"))
    }

    /// The worker with all that it inherits, and with the limits that a manual update leaves out.
    pub(super) fn effective(self) -> Value {
        let mut fields = self.value.as_object().cloned().unwrap_or_default();
        let inherited = ["version", "kubelet"].map(|key| (key, self.inherited(key).clone()));
        fields.insert("kubernetes".into(), inherited.into_iter().collect());
        for limit in ["maxSurge", "maxUnavailable"] {
            fields.entry(limit).or_insert(json!(0));
        }
        fields.into()
    }
}
