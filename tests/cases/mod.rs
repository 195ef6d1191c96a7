//! The recordings of the Go extensions, for the offline and the cluster tests. See `README.md`.

#![allow(dead_code, reason = "two test programs each use a part")]

mod aws;
mod azure;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub const SUITES: &[&Suite] = &[&OLD_AWS, &AWS, &AZURE, &GCP, &OPENSTACK];

pub const OLD_AWS: Suite = Suite {
    folder: "aws-v1.47",
    refused: &[
        ("error-bad-volume-size", "main", "volume.size"),
        ("error-unknown-image", "lost", "gardenlinux/999.1.0"),
    ],
    adjust: aws::as_in_v1_73,
};

pub const AWS: Suite = Suite {
    folder: "aws-v1.73",
    refused: &[],
    adjust: |_, _| {},
};

pub const AZURE: Suite = Suite {
    folder: "azure-v1.62",
    refused: &[
        ("error-in-place-without-zones", "main", "updateStrategy"),
        ("error-unknown-image", "main", "gardenlinux/999.1.0"),
        ("error-zone-without-subnet", "main", "\"3\" has no subnet"),
    ],
    adjust: |_, _| {},
};

pub const GCP: Suite = Suite {
    folder: "gcp-v1.54",
    refused: &[
        ("error-no-subnet", "main", "networks.subnets"),
        ("error-unknown-field", "slip", "bootVolume.provisionedIOPS"),
        ("error-unknown-image", "lost", "gardenlinux/999.1.0"),
        ("error-unknown-machine-type", "odd", "n9-unheard-4"),
    ],
    adjust: |_, _| {},
};

pub const OPENSTACK: Suite = Suite {
    folder: "openstack-v1.57",
    refused: &[
        ("error-no-security-group", "main", "securityGroups"),
        ("error-unknown-image", "main", "gardenlinux/999.1.0"),
    ],
    adjust: |_, _| {},
};

/// The recordings of one Go extension.
pub struct Suite {
    pub folder: &'static str,
    /// For each case that Go refused: its folder, the pool at fault, and the cause that we name.
    pub refused: &'static [(&'static str, &'static str, &'static str)],
    /// Makes the documented differences to a recorded object, given the case's Worker.
    pub adjust: fn(&mut Value, &Value),
}

impl Suite {
    pub fn case(&self, name: &str) -> Case {
        let read = |file| fs::read_to_string(self.path().join(name).join(file)).unwrap();
        let input = read("input.yaml");
        let objects = sandbox::parse_yaml(&input).unwrap();
        let find = |kind: &str| objects.iter().find(|o| o["kind"] == kind).unwrap();
        let profile = &find("Cluster")["spec"]["cloudProfile"]["spec"];
        Case {
            has_capabilities: profile["machineCapabilities"].is_array(),
            name: format!("{}/{name}", self.folder),
            worker: find("Worker").clone(),
            recorded: serde_json::from_str(&read("expected.json")).unwrap(),
            adjust: self.adjust,
            input,
        }
    }

    /// The cases in which Go made machines.
    pub fn accepted(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for entry in fs::read_dir(self.path()).unwrap().map(Result::unwrap) {
            if entry.path().is_dir() {
                let name = entry.file_name().into_string().unwrap();
                let case = self.case(&name);
                let accepted = case.status()["lastError"].is_null();
                let listed = self.refused.iter().any(|(refused, ..)| *refused == name);
                assert_ne!(accepted, listed, "{}: correct `refused`", case.name);
                cases.extend(accepted.then_some(case));
            }
        }
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(!cases.is_empty());
        cases
    }

    fn path(&self) -> PathBuf {
        let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
        cases.join(self.folder)
    }
}

pub struct Case {
    pub name: String,
    pub input: String,
    pub worker: Value,
    recorded: Value,
    has_capabilities: bool,
    adjust: fn(&mut Value, &Value),
}

impl Case {
    pub fn namespace(&self) -> &str {
        text(&self.worker["metadata"]["namespace"])
    }

    /// The Worker's status as Go left it.
    pub fn status(&self) -> &Value {
        &self.recorded["workerStatus"]
    }

    /// What Go's hooks saved in the status: the IDs of things in a cloud.
    pub fn dependencies(&self) -> serde_json::Map<String, Value> {
        let status = self.status()["providerStatus"].as_object();
        let mut fields = status.cloned().unwrap_or_default();
        fields.retain(|key, _| !["apiVersion", "kind", "machineImages"].contains(&key.as_str()));
        fields
    }

    /// The Secrets, classes and deployments as Go left them.
    pub fn objects(&self) -> Vec<Value> {
        let lists = ["secrets", "machineClasses", "machineDeployments"];
        lists.map(|list| items(&self.recorded[list])).concat()
    }

    /// What we make in place of one of [`objects`](Self::objects).
    pub fn ours(&self, recorded: &Value) -> Value {
        let mut object = recorded.clone();
        (self.adjust)(&mut object, &self.worker);
        object
    }

    /// The same case in another namespace. The shoot keeps its technical ID, and so every name.
    pub fn moved_to(mut self, namespace: &str) -> Self {
        let old = self.namespace().to_owned();
        let mut objects = sandbox::parse_yaml(&self.input).unwrap();
        for object in &mut objects {
            if object["kind"] == "Namespace" || object["kind"] == "Cluster" {
                object["metadata"]["name"] = namespace.into();
            }
            move_references(object, &old, namespace);
        }
        let documents: Vec<String> = objects.iter().map(Value::to_string).collect();
        self.input = documents.join("\n---\n");
        move_references(&mut self.worker, &old, namespace);
        move_references(&mut self.recorded, &old, namespace);
        self
    }

    /// Asserts that `objects` are the recorded classes, deployments, class Secrets and Worker status.
    #[track_caller]
    pub fn assert_matches(&self, objects: &[Value]) {
        let same = |what: &str, actual: &Value, expected: &Value| {
            assert_same(&format!("{}: {what}", self.name), actual, expected);
        };
        let expected: Vec<Value> = self.objects().iter().map(|o| self.ours(o)).collect();
        for kind in ["MachineClass", "MachineDeployment", "Secret"] {
            let of_kind = |objects: &[Value]| {
                let found = objects.iter().filter(|object| object["kind"] == kind);
                let found = found.map(without_bookkeeping).collect();
                sorted(found, &["/metadata/name"])
            };
            same(kind, &of_kind(objects), &of_kind(&expected));
        }
        let worker = objects.iter().find(|o| o["kind"] == "Worker").unwrap();
        let (ours, theirs) = (
            self.comparable(&worker["status"]),
            self.comparable(self.status()),
        );
        for field in ["providerStatus", "machineDeployments"] {
            same(field, &ours[field], &theirs[field]);
        }
    }

    /// A status with its lists in order, and each image once.
    fn comparable(&self, status: &Value) -> Value {
        let mut status = status.clone();
        let mut images = items(&status["providerStatus"]["machineImages"]);
        if self.worker["spec"]["type"] == "azure" && !self.has_capabilities {
            images.iter_mut().for_each(azure::keep_what_go_keeps);
        }
        images.sort_by_key(Value::to_string);
        images.dedup();
        status["providerStatus"]["machineImages"] = images.into();
        status["machineDeployments"] = sorted(items(&status["machineDeployments"]), &["/name"]);
        status
    }
}

fn move_references(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                if key == "namespace" && *field == old {
                    *field = new.into();
                }
                move_references(field, old, new);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|v| move_references(v, old, new)),
        _ => {}
    }
}

/// Drops what the API server and machine-controller-manager add, and our own annotations.
fn without_bookkeeping(object: &Value) -> Value {
    const ADDED: [&str; 6] = [
        "uid",
        "resourceVersion",
        "generation",
        "managedFields",
        "creationTimestamp",
        "finalizers",
    ];
    const PREFIXES: [&str; 2] = [
        "gardener-worker.extensions.gardener.cloud/",
        "deployment.kubernetes.io/",
    ];
    let mut object = object.clone();
    object.as_object_mut().unwrap().remove("status");
    let metadata = object["metadata"].as_object_mut().unwrap();
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.retain(|key, _| !PREFIXES.iter().any(|prefix| key.starts_with(prefix)));
    }
    metadata.retain(|key, value| !ADDED.contains(&key.as_str()) && *value != json!({}));
    object
}

/// Fails at the first field that differs, and names it.
#[track_caller]
pub fn assert_same(path: &str, actual: &Value, expected: &Value) {
    match (actual, expected) {
        (Value::Object(ours), Value::Object(theirs)) => {
            for key in ours.keys().chain(theirs.keys()) {
                assert_same(&format!("{path}.{key}"), &actual[key], &expected[key]);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
                assert_same(&format!("{path}[{index}]"), ours, theirs);
            }
        }
        _ => {}
    }
    assert_eq!(actual, expected, "{path}");
}

fn sorted(mut values: Vec<Value>, pointers: &[&str]) -> Value {
    values.sort_by_cached_key(|value| {
        let keys = pointers
            .iter()
            .map(|pointer| value.pointer(pointer).map(|key| text(key).to_owned()));
        keys.collect::<Vec<_>>()
    });
    values.into()
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
