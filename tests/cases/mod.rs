//! The recordings of the Go extension, for the offline and the cluster tests. See `README.md`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

/// The folder of a refused case, the pool at fault, and the cause.
pub const REFUSED: [(&str, &str, &str); 2] = [
    ("error-bad-volume-size", "main", "volume.size"),
    ("error-unknown-image", "lost", "gardenlinux/999.1.0"),
];

pub struct Case {
    pub name: String,
    pub input: String,
    pub worker: Value,
    recorded: Value,
}

impl Case {
    pub fn named(name: &str) -> Self {
        let read = |file| fs::read_to_string(folder().join(name).join(file)).unwrap();
        let input = read("input.yaml");
        let mut objects = sandbox::parse_yaml(&input).unwrap().into_iter();
        Self {
            name: name.into(),
            worker: objects.find(|object| object["kind"] == "Worker").unwrap(),
            recorded: serde_json::from_str(&read("expected.json")).unwrap(),
            input,
        }
    }

    /// The cases in which Go made machines.
    pub fn accepted() -> Vec<Self> {
        let entries = fs::read_dir(folder()).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut cases: Vec<Self> = names
            .filter(|name| REFUSED.iter().all(|(refused, ..)| refused != name))
            .map(|name| Self::named(&name))
            .collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(!cases.is_empty());
        cases
    }

    pub fn namespace(&self) -> &str {
        text(&self.worker["metadata"]["namespace"])
    }

    /// Asserts that `objects` are the recorded classes, deployments, class Secrets and Worker status.
    #[track_caller]
    pub fn assert_matches(&self, objects: &[Value]) {
        let of_kind = |kind: &str| {
            let found = objects.iter().filter(|object| object["kind"] == kind);
            sorted(
                found.map(without_bookkeeping).collect(),
                &["/metadata/name"],
            )
        };
        let worker = objects.iter().find(|o| o["kind"] == "Worker").unwrap();
        let (status, recorded) = (&worker["status"], &self.recorded["workerStatus"]);
        let mut provider_status = status["providerStatus"].clone();
        provider_status["machineImages"] = sorted(
            items(&provider_status["machineImages"]),
            &["/name", "/version", "/architecture"],
        );
        for (what, actual, expected) in [
            (
                "classes",
                of_kind("MachineClass"),
                self.today("machineClasses", update_class),
            ),
            (
                "deployments",
                of_kind("MachineDeployment"),
                self.today("machineDeployments", update_deployment),
            ),
            (
                "secrets",
                of_kind("Secret"),
                self.recorded["secrets"].clone(),
            ),
            (
                "providerStatus",
                provider_status,
                recorded["providerStatus"].clone(),
            ),
            (
                "status.machineDeployments",
                sorted(items(&status["machineDeployments"]), &["/name"]),
                recorded["machineDeployments"].clone(),
            ),
        ] {
            assert_same(&format!("{}: {what}", self.name), &actual, &expected);
        }
    }

    /// The recorded objects of a list, each with what v1.73.0 would add for its pool.
    fn today(&self, list: &str, update: fn(&mut Value, &Value)) -> Value {
        let mut objects = items(&self.recorded[list]);
        let pools = items(&self.worker["spec"]["pools"]);
        for object in &mut objects {
            let (before_zone, _) = text(&object["metadata"]["name"]).rsplit_once("-z").unwrap();
            let own = |pool: &&Value| {
                before_zone == format!("{}-{}", self.namespace(), text(&pool["name"]))
            };
            let pool = pools.iter().find(own).unwrap();
            update(object, pool);
        }
        objects.into()
    }
}

fn update_class(class: &mut Value, pool: &Value) {
    let labels = &mut class["metadata"]["labels"];
    labels["operatingSystemName"] = pool["machineImage"]["name"].clone();
    labels["operatingSystemVersion"] = pool["machineImage"]["version"].clone();
    // A class without a node template stays so: MCM refuses the empty one of v1.73.0.
    if !class["nodeTemplate"].is_null() {
        class["nodeTemplate"]["architecture"] =
            pool["architecture"].as_str().unwrap_or("amd64").into();
    }
    let spec = &mut class["providerSpec"];
    if pool["providerConfig"]["instanceMetadataOptions"].is_null() {
        spec["instanceMetadataOptions"] =
            json!({"httpTokens": "required", "httpPutResponseHopLimit": 2});
    }
    for device in spec["blockDevices"].as_array_mut().unwrap() {
        let ebs = device["ebs"].as_object_mut().unwrap();
        ebs.retain(|key, value| key != "encrypted" || *value == true);
    }
}

fn update_deployment(deployment: &mut Value, pool: &Value) {
    deployment["metadata"]["labels"]["worker.gardener.cloud/pool"] = pool["name"].clone();
    deployment["spec"]["revisionHistoryLimit"] = 0.into();
    let labels = &mut deployment["spec"]["template"]["spec"]["nodeTemplate"]["metadata"]["labels"];
    labels["topology.kubernetes.io/zone"] = labels["topology.ebs.csi.aws.com/zone"].clone();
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

fn folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/aws-v1.47")
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
