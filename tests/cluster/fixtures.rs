//! Workers to start from, and questions that many tests ask about them.

use std::collections::BTreeMap;

use sandbox::Proxy;
use serde_json::{Value, json};

use crate::harness::{Controller, Shoot, name};

pub const LOCAL: &str = include_str!("../../manifests/examples/local.yaml");
pub const AWS: &str = include_str!("../../manifests/examples/aws.yaml");
pub const EXTERNAL: &[&str] = &["--mcm", "external"];
/// With the numbers that the Go extensions give each zone.
pub const AS_GO: &[&str] = &["--mcm", "external", "--safe-surge=false"];
pub const MANAGED: &[&str] = &["--mcm", "managed"];
pub const MCM: &str = "machine-controller-manager";
pub const HISTORY: &str = "gardener-worker-history";
pub const FINALIZER: &str = "extensions.gardener.cloud/worker";

/// A pool of the local example with other numbers.
pub fn pool(name: &str, minimum: i32, maximum: i32, zones: &[&str]) -> Value {
    let objects = sandbox::parse_yaml(LOCAL).unwrap();
    let mut pool = objects.last().unwrap()["spec"]["pools"][0].clone();
    pool["name"] = name.into();
    pool["minimum"] = minimum.into();
    pool["maximum"] = maximum.into();
    pool["zones"] = json!(zones);
    pool
}

pub fn description(worker: &Value) -> &str {
    worker["status"]["lastOperation"]["description"]
        .as_str()
        .unwrap_or_default()
}

pub fn state(worker: &Value) -> &str {
    worker["status"]["lastOperation"]["state"]
        .as_str()
        .unwrap_or_default()
}

impl Shoot {
    /// Applies the local example with these pools.
    pub fn load_pools(&self, pools: &[Value]) {
        self.load_with(LOCAL, |object| {
            if object["kind"] == "Worker" {
                object["spec"]["pools"] = json!(pools);
            }
        });
    }

    /// A shoot whose pools are ready, and its controller.
    pub fn settled(pools: &[Value], arguments: &[&str]) -> (Self, Controller) {
        let shoot = Self::new();
        shoot.load_pools(pools);
        let controller = shoot.run(arguments);
        shoot.await_success();
        (shoot, controller)
    }

    /// A controller whose requests go through a proxy.
    pub fn run_behind_proxy(&self, arguments: &[&str]) -> (Proxy, Controller) {
        let proxy = Proxy::start(&self.kubeconfig("controller")).unwrap();
        let controller = self.run_through(&proxy, arguments);
        (proxy, controller)
    }

    pub fn run_through(&self, proxy: &Proxy, arguments: &[&str]) -> Controller {
        Controller::start(
            &self.sandbox,
            proxy.kubeconfig(),
            &[&["--namespace", &self.namespace], arguments].concat(),
        )
    }

    /// Edits the pools and requests a reconcile.
    pub fn edit_pools(&self, mut change: impl FnMut(&mut Vec<Value>)) {
        self.edit_worker(|worker| change(worker["spec"]["pools"].as_array_mut().unwrap()));
        self.request("reconcile");
    }

    /// Asks for the other image in the first pool.
    pub fn roll(&self) {
        self.edit_pools(|pools| pools[0]["machineImage"]["version"] = "2.0.0".into());
    }

    pub fn annotate(&self, key: &str, value: &str) {
        let patch = json!({"metadata": {"annotations": {key: value}}});
        self.patch("Worker", name(&self.worker()), &patch);
    }

    pub fn hibernate(&self, enabled: bool) {
        self.edit_shoot(|shoot| shoot["spec"]["hibernation"] = json!({"enabled": enabled}));
        self.request("reconcile");
    }

    /// A Deployment of the control plane, as gardenlet makes it.
    pub fn control_plane_deployment(&self, name: &str, replicas: i32) {
        let labels = json!({"app": "kubernetes", "role": name});
        self.apply(json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": name, "labels": {"gardener.cloud/role": "controlplane"}},
            "spec": {
                "replicas": replicas,
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "example.com/main"}]}},
            },
        }));
    }

    pub fn mcm_replicas(&self) -> Value {
        self.get("Deployment", MCM)["spec"]["replicas"].clone()
    }

    /// The full name of a deployment such as `cpu-z1`.
    pub fn deployment(&self, short: &str) -> String {
        format!("{}-{short}", self.namespace)
    }

    /// The replicas of each MachineDeployment, in order of name.
    pub fn replicas(&self) -> Vec<i64> {
        self.list("MachineDeployment")
            .iter()
            .map(|d| d["spec"]["replicas"].as_i64().unwrap_or(0))
            .collect()
    }

    pub fn scale(&self, short: &str, replicas: i32) {
        self.patch(
            "MachineDeployment",
            &self.deployment(short),
            &json!({"spec": {"replicas": replicas}}),
        );
    }

    pub fn class_secrets(&self) -> Vec<String> {
        let secrets = self.list("Secret");
        let labelled = secrets
            .iter()
            .filter(|s| s["metadata"]["labels"]["gardener.cloud/purpose"] == "machineclass");
        labelled.map(|secret| name(secret).to_owned()).collect()
    }

    /// What decides which machines exist: the specs of deployments and classes, by kind and name.
    pub fn machine_specs(&self) -> BTreeMap<String, Value> {
        let deployments = self
            .list("MachineDeployment")
            .into_iter()
            .map(|d| (format!("deployment {}", name(&d)), d["spec"].clone()));
        let classes = self
            .list("MachineClass")
            .into_iter()
            .map(|c| (format!("class {}", name(&c)), c["providerSpec"].clone()));
        deployments.chain(classes).collect()
    }

    /// The controller's writes since `mark`, as "verb resource". Left out are those to the Worker,
    /// and those to its history, which come on a timer.
    pub fn other_writes_since(&self, mark: usize) -> Vec<String> {
        let writes = self
            .writes_since(mark)
            .into_iter()
            .filter(|write| write.resource != "workers" && write.name != HISTORY);
        writes
            .map(|write| format!("{} {}", write.verb, write.resource))
            .collect()
    }

    /// The messages of the Events with that reason.
    pub fn events(&self, reason: &str) -> Vec<String> {
        let events = self
            .list("Event")
            .into_iter()
            .filter(|event| event["reason"] == reason);
        events
            .map(|event| event["message"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn await_description(&self, text: &str) -> Value {
        self.await_worker(&format!("{text:?} in the description"), |worker| {
            description(worker).contains(text)
        })
    }

    pub fn delete_worker(&self) {
        self.delete("Worker", name(&self.worker()));
    }

    #[track_caller]
    pub fn await_no_worker(&self) {
        self.eventually("the Worker to go", || self.list("Worker").is_empty());
    }

    #[track_caller]
    pub fn assert_no_machine_objects(&self) {
        for kind in ["Machine", "MachineSet", "MachineDeployment", "MachineClass"] {
            assert_eq!(self.names(kind), [""; 0], "{kind}");
        }
        assert_eq!(self.class_secrets(), [""; 0]);
    }

    /// Starts a controller that also runs a pass for every Worker that it would otherwise leave
    /// alone, and returns once one such pass has read the Worker and come to its end.
    pub fn run_one_idle_pass(&self, arguments: &[&str]) {
        let mark = self.mark();
        let mut controller = self.run(&[arguments, &["--ignore-operation-annotation"]].concat());
        self.eventually("a pass to read the Cluster", || {
            self.requests_since(mark)
                .iter()
                .any(|request| request.verb == "get" && request.resource == "clusters")
        });
        assert!(controller.terminate().success());
    }
}
