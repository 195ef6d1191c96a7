//! The chart on a real API server, and the controller as the chart runs it: with the Deployment's
//! arguments and nothing but its ServiceAccount's token.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use sandbox::{Request, Sandbox, checkout, tool};
use serde_json::{Value, json};

use crate::end_to_end;
use crate::harness::{BINARY, Controller, Shoot, private_sandbox, shared_sandbox};

const NAME: &str = "gardener-extension-worker";
const EXAMPLE: &str = include_str!("../../manifests/examples/local.yaml");
const MCM: &str = "machine-controller-manager";

/// A group, a resource and a verb.
type Right = [String; 3];

/// Runs a program against the sandbox, with our helm and kubectl first on the `PATH`.
fn succeed(sandbox: &Sandbox, command: &mut Command) -> String {
    let tools = ["helm", "kubectl"].map(|name| tool(name).unwrap().parent().unwrap().to_owned());
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&path))).unwrap();
    let output = command
        .current_dir(checkout())
        .env("PATH", path)
        .env("KUBECONFIG", sandbox.kubeconfig())
        .env("KUBECACHEDIR", sandbox.dir().join("kubectl-cache"))
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{command:?}: {messages}");
    messages
}

fn values_file(sandbox: &Sandbox, namespace: &str, values: &Value) -> PathBuf {
    let file = sandbox.dir().join(format!("{namespace}-values.json"));
    fs::write(&file, values.to_string()).unwrap();
    file
}

pub fn helm_install(sandbox: &Sandbox, namespace: &str, values: &Value) {
    let file = values_file(sandbox, namespace, values);
    let mut helm = Command::new("helm");
    helm.args([
        "install",
        NAME,
        &format!("charts/{NAME}"),
        "--create-namespace",
    ]);
    succeed(
        sandbox,
        helm.args(["--namespace", namespace, "--values"]).arg(file),
    );
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).map(|item| item.as_str().unwrap())
}

/// Stands in for the kubelet. Only the ports and the mount points are moved.
fn start_pod(sandbox: &Sandbox, namespace: &str) -> Controller {
    let get = |kind, name: &Value| {
        sandbox
            .client()
            .get(kind, namespace, name.as_str().unwrap())
            .unwrap()
            .unwrap()
    };
    let pod = &get("Deployment", &NAME.into())["spec"]["template"]["spec"];
    let container = &pod["containers"][0];
    let root = sandbox.dir().join(namespace).display().to_string();
    for (volume, mount) in items(&pod["volumes"]).zip(items(&container["volumeMounts"])) {
        assert_eq!(volume["name"], mount["name"]);
        let data = &get("ConfigMap", &volume["configMap"]["name"])["data"];
        let folder = format!("{root}{}", mount["mountPath"].as_str().unwrap());
        project(Path::new(&folder), &volume["configMap"]["items"], data);
    }
    let arguments = texts(&container["args"]).map(|argument| match argument.split_once('=') {
        Some((flag, _)) if flag.ends_with("-bind-address") => format!("{flag}=127.0.0.1:0"),
        Some((flag, path)) if path.starts_with('/') => format!("{flag}={root}{path}"),
        _ => argument.to_owned(),
    });
    let account = pod["serviceAccountName"].as_str().unwrap();
    let mut command = Command::new(BINARY);
    command.args(arguments).env_clear();
    command.env(
        "KUBECONFIG",
        sandbox
            .kubeconfig_for_service_account(namespace, account)
            .unwrap(),
    );
    for variable in items(&container["env"]) {
        command.env(
            variable["name"].as_str().unwrap(),
            variable["value"].as_str().unwrap(),
        );
    }
    Controller::spawn(sandbox, command)
}

/// Lays a ConfigMap out as the kubelet does: in a hidden folder, behind links.
fn project(folder: &Path, paths: &Value, data: &Value) {
    for item in items(paths) {
        let path = item["path"].as_str().unwrap();
        let file = folder.join("..data").join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, data[item["key"].as_str().unwrap()].as_str().unwrap()).unwrap();
        let top = path.split('/').next().unwrap();
        if !folder.join(top).exists() {
            std::os::unix::fs::symlink(Path::new("..data").join(top), folder.join(top)).unwrap();
        }
    }
}

fn requests(sandbox: &Sandbox, namespace: &str, mark: usize) -> Vec<Request> {
    let user = format!("system:serviceaccount:{namespace}:{NAME}");
    sandbox
        .audit()
        .since(mark, |request| request.user == user)
        .unwrap()
}

#[track_caller]
fn assert_nothing_was_forbidden(sandbox: &Sandbox, namespace: &str) {
    let mut forbidden = requests(sandbox, namespace, 0);
    forbidden.retain(|request| request.code == 403);
    assert_eq!(forbidden, []);
}

fn unused_rights(sandbox: &Sandbox) -> BTreeSet<Right> {
    let mut rights = BTreeSet::new();
    for (kind, name) in [
        ("ClusterRole", format!("{NAME}.{NAME}")),
        ("Role", NAME.into()),
    ] {
        let role = sandbox.client().get(kind, NAME, &name).unwrap().unwrap();
        for rule in items(&role["rules"]) {
            let group = rule["apiGroups"][0].as_str().unwrap();
            for resource in texts(&rule["resources"]) {
                rights.extend(
                    texts(&rule["verbs"]).map(|verb| [group, resource, verb].map(String::from)),
                );
            }
        }
    }
    for request in requests(sandbox, NAME, 0) {
        let resource = format!("{}/{}", request.resource, request.subresource);
        let mut used = |verb: &str| {
            rights.remove(&[&request.group, resource.trim_end_matches('/'), verb].map(String::from))
        };
        used(&request.verb);
        // An apply that makes an object needs `create` too.
        if request.code == 201 {
            used("create");
        }
    }
    rights
}

/// Does `action`, and waits until the controller watches `resource` in the shoot's namespace.
fn await_watch(shoot: &Shoot, resource: &str, action: impl FnOnce()) {
    let mark = shoot.mark();
    action();
    shoot.eventually(&format!("a watch of {resource}"), || {
        let watches = |r: &Request| {
            r.verb == "watch" && r.resource == resource && r.namespace == shoot.namespace
        };
        requests(&shoot.sandbox, NAME, mark).iter().any(watches)
    });
}

fn mcm_pod(shoot: &Shoot, finalizers: &[&str]) {
    shoot.apply(json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "mcm", "labels": {"role": MCM}, "finalizers": finalizers},
        "spec": {"containers": [{"name": "mcm", "image": "mcm"}]},
    }));
}

fn deployment(name: &str) -> Value {
    let labels = json!({"app": name});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": name}]}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": pod},
    })
}

fn set_hibernation(shoot: &Shoot, enabled: bool) {
    shoot.edit_shoot(|manifest| manifest["spec"]["hibernation"] = json!({"enabled": enabled}));
    shoot.reconcile();
    assert_eq!(
        shoot.get("Deployment", MCM)["spec"]["replicas"],
        i32::from(!enabled)
    );
}

/// Needs the controller to have a short `--stall-timeout`.
fn restart_a_stuck_mcm(shoot: &Shoot) {
    shoot.tune(|mcm| mcm.paused = true);
    mcm_pod(shoot, &[]);
    shoot.edit_worker(|worker| {
        worker["spec"]["pools"][0]["machineImage"]["version"] = "2.0.0".into();
    });
    shoot.request("reconcile");
    shoot.eventually("MCM's pod to be deleted", || shoot.list("Pod").is_empty());
    shoot.tune(|mcm| mcm.paused = false);
    shoot.await_success();
}

/// Each step of the migration is held up, so that the controller has to wait for it.
fn migrate_slowly(shoot: &Shoot) {
    mcm_pod(shoot, &["example.com/kubelet"]);
    shoot.delete("Pod", "mcm");
    shoot.tune(|mcm| (mcm.hold_deployments, mcm.hold_managed_resources) = (true, true));
    await_watch(shoot, "deployments", || shoot.request("migrate"));
    await_watch(shoot, "pods", || {
        shoot.tune(|mcm| mcm.hold_deployments = false);
    });
    await_watch(shoot, "managedresources", || {
        shoot.patch("Pod", "mcm", &json!({"metadata": {"finalizers": null}}));
    });
    shoot.tune(|mcm| mcm.hold_managed_resources = false);
    shoot.await_success();
}

fn delete_slowly(shoot: &Shoot) {
    let class = shoot.names("MachineClass").remove(0);
    let hold = |finalizers: Value| {
        shoot.edit("MachineClass", &class, |class| {
            class["metadata"]["finalizers"] = finalizers.clone();
        });
    };
    hold(json!(["example.com/slow"]));
    shoot.tune(|mcm| mcm.hold_secrets = true);
    await_watch(shoot, "machineclasses", || shoot.delete("Worker", "local"));
    await_watch(shoot, "secrets", || hold(json!([])));
    shoot.tune(|mcm| mcm.hold_secrets = false);
    shoot.eventually("the Worker to go", || shoot.list("Worker").is_empty());
}

fn serve_any(sandbox: &Sandbox, group: &str, kind: &str) {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    sandbox.client().apply(&crd).unwrap();
}

/// A provider with an add-on, whose chart lies in folders of its own.
fn toy_provider() -> Value {
    json!({
        "provider.yaml": "type: toy\nmcm: {sidecar: {image: toy}}\naddons: [{release: csi, namespace: kube-system, chart: csi}]",
        "providerSpec.yaml.hbs": "zone: {{zone}}\n",
        "csi/Chart.yaml": "{apiVersion: v2, name: csi, version: 1.0.0}",
        "csi/templates/account.yaml": "{apiVersion: v1, kind: ServiceAccount, metadata: {name: csi}}",
    })
}

fn loaded(sandbox: &Arc<Sandbox>) -> Shoot {
    let shoot = Shoot::on(sandbox);
    shoot.load(EXAMPLE);
    shoot
}

#[test]
fn with_mcm_of_its_own_it_needs_every_right_it_has_and_no_other() {
    let sandbox = private_sandbox();
    serve_any(&sandbox, "autoscaling.k8s.io", "VerticalPodAutoscaler");
    helm_install(
        &sandbox,
        NAME,
        &json!({"vpa": {"enabled": true}, "extraArgs": ["--stall-timeout=2s"]}),
    );
    let mut pod = start_pod(&sandbox, NAME);

    let shoot = loaded(&sandbox);
    shoot.load(include_str!("../../manifests/examples/rollout-policy.yaml"));
    shoot.apply(deployment("cluster-autoscaler"));
    shoot.await_success();
    set_hibernation(&shoot, true);
    set_hibernation(&shoot, false);
    restart_a_stuck_mcm(&shoot);
    let machines = shoot.names("Machine");
    migrate_slowly(&shoot);
    assert_eq!(shoot.names("Machine"), [""; 0]);
    shoot.request("restore");
    shoot.await_success();
    assert_eq!(shoot.names("Machine"), machines);
    delete_slowly(&shoot);

    shoot.eventually("readiness", || pod.fetch("/readyz").0 == 200);
    assert_eq!(pod.terminate().code(), Some(0));
    let leases = sandbox.client().list("Lease", NAME).unwrap();
    let holders: Vec<_> = leases
        .iter()
        .map(|lease| &lease["spec"]["holderIdentity"])
        .collect();
    assert_eq!(
        holders,
        ["gardener-worker", ""],
        "the heartbeat, and the released Lease"
    );
    assert_nothing_was_forbidden(&sandbox, NAME);
    // The API server checks these within the requests that write MCM's Role and its binding.
    let unaudited = ["bind", "escalate"]
        .map(|verb| ["rbac.authorization.k8s.io", "roles", verb].map(String::from));
    assert_eq!(unused_rights(&sandbox), unaudited.into());
}

#[test]
fn installed_as_on_kind_it_works_beside_an_external_mcm() {
    let sandbox = private_sandbox();
    let mut install = Command::new(checkout().join("hack/kind.sh"));
    // The script would put our CRDs over those that the sandbox was told to use.
    install.env("CRDS", std::env::var_os("SANDBOX_CRDS").unwrap_or_default());
    let values =
        json!({"extraArgs": ["--stall-timeout=2s"], "fileProviders": {"toy": toy_provider()}});
    install
        .args(["install", "--values"])
        .arg(values_file(&sandbox, NAME, &values));
    succeed(
        &sandbox,
        install.env("E2E_KUBECONFIG", sandbox.kubeconfig()),
    );
    let _pods = [(); 2].map(|()| start_pod(&sandbox, NAME));

    sandbox.simulator().tune_defaults(|mcm| mcm.paused = true);
    end_to_end::lifecycle(&sandbox.kubeconfig());
    sandbox.simulator().tune_defaults(|mcm| mcm.paused = false);

    let shoot = Shoot::on(&sandbox);
    shoot.apply(deployment(MCM));
    shoot.load_with(EXAMPLE, |object| {
        if object["kind"] == "Worker" {
            object["spec"]["type"] = "toy".into();
        }
    });
    shoot.await_success();
    assert_eq!(
        shoot.list("MachineClass")[0]["providerSpec"],
        json!({"zone": "a"})
    );
    assert_eq!(
        shoot.names("ManagedResource"),
        ["extension-worker-addon-csi"]
    );
    set_hibernation(&shoot, true);
    // gardenlet wakes its MCM before the Worker.
    shoot.apply(deployment(MCM));
    set_hibernation(&shoot, false);
    restart_a_stuck_mcm(&shoot);
    for operation in ["migrate", "restore"] {
        shoot.request(operation);
        shoot.await_success();
    }
    delete_slowly(&shoot);
    assert_nothing_was_forbidden(&sandbox, NAME);
}

#[test]
fn an_observer_needs_and_gets_no_right_to_write() {
    let sandbox = shared_sandbox();
    let shoot = loaded(&sandbox);
    let namespace = "extension-observer";
    let values = json!({"observeOnly": true, "extraArgs": ["--namespace", shoot.namespace]});
    helm_install(&sandbox, namespace, &values);
    let pod = start_pod(&sandbox, namespace);

    pod.await_log("our objects differ");
    assert_nothing_was_forbidden(&sandbox, namespace);
    let role = shoot.get("ClusterRole", &format!("{NAME}.{namespace}"));
    let verbs: BTreeSet<_> = items(&role["rules"])
        .flat_map(|rule| texts(&rule["verbs"]))
        .collect();
    assert_eq!(verbs, ["get", "list", "watch"].into());
}

#[test]
fn the_plain_manifests_apply_and_meet_the_restricted_pod_standard() {
    let sandbox = shared_sandbox();
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["apply", "--validate=strict", "--warnings-as-errors"]);
    // A namespace that enforces a standard also warns of a Deployment that breaks it.
    succeed(&sandbox, kubectl.args(["-f", "manifests/install.yaml"]));
}
