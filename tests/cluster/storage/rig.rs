//! A seed with the chart, a shoot with the real kube-controller-manager, and what Gardener would
//! do between the two.
//!
//! The controller has only the chart's rights in the seed, and in the shoot only those that its
//! own ManagedResource grants.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sandbox::{Client, Process, Sandbox};
use serde_json::{Value, json};

use crate::fixtures::pool;
use crate::harness::{Controller, Shoot, eventually, name, private_sandbox};
use crate::install::helm_install;

pub const OURS: &str = "gardener-worker.extensions.gardener.cloud";
pub const KIND: &str = "StorageCluster";
const EXAMPLE: &str = include_str!("../../../manifests/examples/storage.yaml");

struct Landscape {
    seed: Arc<Sandbox>,
    shoot: Arc<Sandbox>,
    kubeconfig: PathBuf,
    _manager: Process,
}

static LANDSCAPE: LazyLock<Landscape> = LazyLock::new(|| {
    let (seed, shoot) = (private_sandbox(), private_sandbox());
    let mut manager = Command::new(sandbox::tool("kube-controller-manager").unwrap());
    manager
        .env_clear()
        .arg("--kubeconfig")
        .arg(shoot.kubeconfig());
    manager.args([
        "--secure-port=0",
        "--bind-address=127.0.0.1",
        "--leader-elect=false",
        "--pvclaimbinder-sync-period=1s",
        "--controllers=persistentvolume-binder,pv-protection,pvc-protection,garbagecollector,namespace",
    ]);
    let manager = Process::spawn(&mut manager, &shoot.dir().join("manager.log")).unwrap();
    let values = json!({"mcm": {"mode": "external"}, "storage": {"enabled": true}});
    helm_install(&seed, "extension", &values);
    eventually("the chart's CRD", || seed.client().list(KIND, "").is_ok());
    let kubeconfig = seed.kubeconfig_for_service_account("extension", "gardener-extension-worker");
    Landscape {
        kubeconfig: kubeconfig.unwrap(),
        seed,
        shoot,
        _manager: manager,
    }
});

/// A namespace in the seed. The tests share the shoot, so each names its StorageCluster otherwise.
pub struct Rig {
    pub seed: Shoot,
    pub shoot: Arc<Sandbox>,
    pub name: &'static str,
    /// The namespace in the shoot, the StorageClass and the ServiceAccount.
    pub home: String,
    gardener: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Rig {
    /// A Worker whose pool `cpu` has `machines`, and whose pool `other` has one.
    pub fn new(name: &'static str, machines: i32) -> Self {
        let seed = Shoot::on(&LANDSCAPE.seed);
        seed.tune(|knobs| knobs.hold_managed_resources = true);
        seed.load_pools(&[
            pool("cpu", machines, machines, &["a"]),
            pool("other", 1, 1, &["a"]),
        ]);
        let mut gardener = Gardener {
            seed: seed.client().clone(),
            shoot: LANDSCAPE.shoot.client().clone(),
            namespace: seed.namespace.clone(),
            applied: Vec::new(),
            nodes: Vec::new(),
        };
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(Duration::from_millis(150)) == Err(RecvTimeoutError::Timeout)
            {
                if let Err(error) = gardener.sync() {
                    eprintln!("Gardener's stand-in tries again: {error}");
                }
            }
        });
        let rig = Self {
            seed,
            shoot: Arc::clone(&LANDSCAPE.shoot),
            name,
            home: format!("worker-storage-{name}"),
            gardener: Some((stop, thread)),
        };
        rig.route(&rig.shoot.kubeconfig());
        rig
    }

    /// The Worker and the example's StorageCluster are ready.
    pub fn settled(name: &'static str, machines: i32) -> (Self, Controller) {
        let rig = Self::new(name, machines);
        let controller = rig.run();
        rig.seed.await_success();
        rig.create(|_| {});
        rig.await_ready(machines.try_into().unwrap());
        (rig, controller)
    }

    pub fn seed_kubeconfig() -> &'static Path {
        &LANDSCAPE.kubeconfig
    }

    pub fn run(&self) -> Controller {
        self.run_with(Self::seed_kubeconfig(), &["--storage"])
    }

    pub fn run_with(&self, kubeconfig: &Path, arguments: &[&str]) -> Controller {
        let own = ["--namespace", &self.seed.namespace, "--mcm", "external"];
        Controller::start(&self.seed.sandbox, kubeconfig, &[&own, arguments].concat())
    }

    /// Points the generic token kubeconfig at the server of `kubeconfig`.
    pub fn route(&self, kubeconfig: &Path) {
        let given: Value = serde_json::from_slice(&std::fs::read(kubeconfig).unwrap()).unwrap();
        let authority = std::fs::read(self.shoot.dir().join("apiserver.crt")).unwrap();
        let cluster = json!({
            "server": given["clusters"][0]["cluster"]["server"],
            "certificate-authority-data": BASE64_STANDARD.encode(authority),
        });
        let generic = json!({
            "clusters": [{"name": "shoot", "cluster": cluster}],
            "users": [{"name": "shoot", "user": {"tokenFile": "/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig/token"}}],
        });
        self.seed.apply(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": "generic-token-kubeconfig"},
            "stringData": {"kubeconfig": generic.to_string()},
        }));
    }

    /// Puts a proxy before the shoot.
    pub fn proxy(&self) -> sandbox::Proxy {
        let client = self.shoot.client();
        client
            .apply(&service_account("kube-system", &self.home))
            .unwrap();
        let upstream = self
            .shoot
            .kubeconfig_for_service_account("kube-system", &self.home);
        let proxy = sandbox::Proxy::start(&upstream.unwrap()).unwrap();
        self.route(proxy.kubeconfig());
        proxy
    }

    /// Applies the example, with an edit of its spec.
    pub fn create(&self, edit: impl FnOnce(&mut Value)) {
        let mut cluster = sandbox::parse_yaml(EXAMPLE).unwrap().remove(0);
        cluster["metadata"] = json!({"name": self.name});
        edit(&mut cluster["spec"]);
        self.seed.apply(cluster);
    }

    pub fn set_exports(&self, exports: &Value) {
        (self.seed).patch(KIND, self.name, &json!({"spec": {"exports": exports}}));
    }

    /// Waits for a status of the present spec that passes `check`.
    #[track_caller]
    pub fn await_status(&self, description: &str, check: impl Fn(&Value) -> bool) -> Value {
        let mut cluster = Value::Null;
        eventually(description, || {
            cluster = self.seed.get(KIND, self.name);
            cluster["status"]["observedGeneration"] == cluster["metadata"]["generation"]
                && check(&cluster["status"])
        });
        cluster["status"].take()
    }

    #[track_caller]
    pub fn await_ready(&self, machines: usize) -> Value {
        self.await_status("every node to be ready", |status| {
            is_ready(status, machines)
        })
    }

    #[track_caller]
    pub fn await_message(&self, text: &str) -> String {
        let message = |status: &Value| status["message"].as_str().unwrap_or_default().to_owned();
        message(&self.await_status(text, |status| message(status).contains(text)))
    }

    #[track_caller]
    pub fn await_gone(&self) {
        eventually("the StorageCluster to go", || {
            self.seed.find(KIND, self.name).is_none()
        });
    }

    /// The StorageCluster's objects of a kind in the shoot.
    pub fn objects(&self, kind: &str) -> Vec<Value> {
        let mut all = self.shoot.client().list(kind, &self.home).unwrap();
        all.retain(|o| o["metadata"]["labels"][format!("{OURS}/storage-cluster")] == self.name);
        all
    }

    pub fn counts(&self) -> [usize; 4] {
        ["StorageClass", "Deployment", "Service", "PersistentVolume"].map(|k| self.objects(k).len())
    }

    /// Makes a claim, and returns the volume that kube-controller-manager binds it to.
    pub fn bind(&self, claim: &str) -> Value {
        let (client, claim) = (self.shoot.client(), format!("{}-{claim}", self.name));
        let object = json!({
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"namespace": "default", "name": claim},
            "spec": {
                "storageClassName": self.home,
                "accessModes": ["ReadWriteMany"],
                "resources": {"requests": {"storage": "5Gi"}},
            },
        });
        let mut live = client.apply(&object).unwrap();
        eventually("the claim to be bound", || {
            live = client
                .get("PersistentVolumeClaim", "default", &claim)
                .unwrap()
                .unwrap();
            live["status"]["phase"] == "Bound"
        });
        let volume = client.get("PersistentVolume", "", text(&live["spec"]["volumeName"]));
        volume.unwrap().unwrap()
    }

    /// As `bind`, and returns the machine once the status shows the claim.
    pub fn bind_and_await(&self, claim: &str) -> String {
        let volume = self.bind(claim);
        self.await_status("the claim in the status", |status| {
            let mut volumes = nodes(status)
                .iter()
                .flat_map(|node| items(&node["volumes"]));
            volumes.any(|v| v["name"] == name(&volume) && v["phase"] == "Bound")
        });
        text(&volume["metadata"]["annotations"][format!("{OURS}/machine")]).into()
    }

    pub fn unbind(&self, claim: &str) {
        let claim = format!("{}-{claim}", self.name);
        (self
            .shoot
            .client()
            .delete("PersistentVolumeClaim", "default", &claim))
        .unwrap();
    }

    /// Whether the autoscaler is told to leave the node.
    pub fn is_kept(&self, node: &str) -> bool {
        let node = self.shoot.client().get("Node", "", node).unwrap().unwrap();
        node["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/scale-down-disabled"]
            == "true"
    }

    /// Sets the annotation that `message` offers, the first one if there are several.
    pub fn accept(&self, kind: &str, object: &str, message: &str) {
        let key = format!("{OURS}/accept-volume-loss");
        let (_, rest) = message.split_once(&format!("{key}=")).unwrap();
        let annotations = json!({key: rest.split(' ').next()});
        (self.seed).patch(
            kind,
            object,
            &json!({"metadata": {"annotations": annotations}}),
        );
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.gardener.take() {
            drop(stop);
            let _ = thread.join();
        }
        if thread::panicking() {
            let clusters = self.seed.client().list(KIND, &self.seed.namespace);
            for cluster in clusters.unwrap_or_default() {
                eprintln!("{KIND} {}: {:#}", name(&cluster), cluster["status"]);
            }
        }
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn nodes(status: &Value) -> &[Value] {
    items(&status["nodes"])
}

/// Whether that many nodes serve, with volumes that kube-controller-manager has seen.
pub fn is_ready(status: &Value, machines: usize) -> bool {
    let offers = |node: &Value| {
        let volumes = items(&node["volumes"]);
        !volumes.is_empty() && volumes.iter().all(|volume| volume["phase"] != "Pending")
    };
    status["state"] == "Ready"
        && nodes(status).len() == machines
        && nodes(status).iter().all(offers)
}

fn service_account(namespace: &str, name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": name}})
}

/// Stands in for gardener-resource-manager, and for the kubelets' registering of their Nodes.
struct Gardener {
    seed: Client,
    shoot: Client,
    namespace: String,
    applied: Vec<Value>,
    nodes: Vec<String>,
}

impl Gardener {
    fn sync(&mut self) -> sandbox::Result<()> {
        self.register_nodes()?;
        self.manage_resources()?;
        self.request_tokens()
    }

    fn register_nodes(&mut self) -> sandbox::Result<()> {
        let machines = self.seed.list("Machine", &self.namespace)?;
        let joined = machines
            .iter()
            .filter_map(|m| m["metadata"]["labels"]["node"].as_str());
        let joined: Vec<String> = joined.map(Into::into).collect();
        for node in joined.iter().filter(|node| !self.nodes.contains(node)) {
            (self.shoot)
                .apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node}}))?;
        }
        for node in std::mem::replace(&mut self.nodes, joined.clone()) {
            if !joined.contains(&node) {
                self.shoot.delete("Node", "", &node)?;
            }
        }
        Ok(())
    }

    fn manage_resources(&mut self) -> sandbox::Result<()> {
        for resource in self.seed.list("ManagedResource", &self.namespace)? {
            if !resource["metadata"]["deletionTimestamp"].is_null() {
                let applied = std::mem::take(&mut self.applied);
                for object in applied
                    .iter()
                    .rev()
                    .filter(|_| resource["spec"]["keepObjects"] != true)
                {
                    let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
                    self.shoot
                        .delete(text(&object["kind"]), namespace, name(object))?;
                }
                let patch = json!({"metadata": {"finalizers": null}});
                self.seed
                    .patch("ManagedResource", &self.namespace, name(&resource), &patch)?;
            } else if self.applied.is_empty() && resource["metadata"]["finalizers"].is_array() {
                let secret = text(&resource["spec"]["secretRefs"][0]["name"]);
                let secret = self
                    .seed
                    .get("Secret", &self.namespace, secret)?
                    .unwrap_or_default();
                for data in secret["data"]
                    .as_object()
                    .into_iter()
                    .flat_map(|data| data.values())
                {
                    let manifests = String::from_utf8(BASE64_STANDARD.decode(text(data)).unwrap());
                    let objects = sandbox::parse_yaml(&manifests.unwrap())?;
                    for object in &objects {
                        // In a shoot, the real one serves only Gardener's own namespaces.
                        assert!(object["metadata"]["namespace"].is_null(), "{object}");
                        // One that is on its way out is made again in a later round.
                        if !self.shoot.apply(object)?["metadata"]["deletionTimestamp"].is_null() {
                            return Ok(());
                        }
                    }
                    self.applied.extend(objects);
                }
            }
        }
        Ok(())
    }

    fn request_tokens(&self) -> sandbox::Result<()> {
        for secret in self.seed.list("Secret", &self.namespace)? {
            let label =
                |key| &secret["metadata"]["labels"][format!("resources.gardener.cloud/{key}")];
            let requested = label("purpose") == "token-requestor" && label("class") == "shoot";
            if !requested || !secret["data"]["token"].is_null() || self.applied.is_empty() {
                continue;
            }
            let [namespace, account] = ["namespace", "name"].map(|key| {
                text(
                    &secret["metadata"]["annotations"]
                        [format!("serviceaccount.resources.gardener.cloud/{key}")],
                )
            });
            self.shoot.apply(&service_account(namespace, account))?;
            let route = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
            let answer = self.shoot.send("POST", &route, &json!({"spec": {}}))?;
            let patch = json!({"stringData": {"token": answer["status"]["token"]}});
            self.seed
                .patch("Secret", &self.namespace, name(&secret), &patch)?;
        }
        Ok(())
    }
}
