//! The charts of machine-controller-manager: who applies them, what replaces them, what is pruned.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Shoot, private_sandbox};

const LOCAL: &str = include_str!("../../manifests/examples/local.yaml");
const MCM: &str = "machine-controller-manager";
const SHOOT_RESOURCE: &str = "extension-worker-mcm-shoot";
const ACCESS: &str = "shoot-access-machine-controller-manager";

pub fn write(folder: &TempDir, path: &str, content: &str) -> String {
    let path = folder.path().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path.to_str().unwrap().into()
}

pub fn text_of(secret: &Value, key: &str) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let bytes = BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap());
    String::from_utf8(bytes.unwrap()).unwrap()
}

fn chart(folder: &TempDir, name: &str, template: &str) -> String {
    write(folder, &format!("{name}/templates/all.yaml"), template);
    let metadata = format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}");
    write(folder, &format!("{name}/Chart.yaml"), &metadata).replace("/Chart.yaml", "")
}

fn loaded() -> Shoot {
    let shoot = Shoot::new();
    shoot.load(LOCAL);
    shoot
}

/// How many of the eleven objects of a managed MCM exist.
fn mcm_objects(shoot: &Shoot) -> usize {
    let global = format!(
        "extensions.gardener.cloud:provider-local:{}:{MCM}",
        shoot.namespace
    );
    let objects = [
        ("Deployment", MCM),
        ("Service", MCM),
        ("ServiceAccount", MCM),
        ("PodDisruptionBudget", MCM),
        ("RoleBinding", MCM),
        ("ConfigMap", "machine-controller-manager-monitoring-config"),
        ("ClusterRole", &global),
        ("ClusterRoleBinding", &global),
        ("Secret", ACCESS),
        ("Secret", SHOOT_RESOURCE),
        ("ManagedResource", SHOOT_RESOURCE),
    ];
    let exists = |(kind, name): &&(&str, &str)| shoot.find(kind, name).is_some();
    objects.iter().filter(exists).count()
}

fn containers(shoot: &Shoot) -> Value {
    shoot.get("Deployment", MCM)["spec"]["template"]["spec"]["containers"].take()
}

#[track_caller]
fn assert_a_reconcile_writes_only_the_worker(shoot: &Shoot) {
    let mark = shoot.mark();
    shoot.reconcile();
    let mut writes = shoot.writes_since(mark);
    writes.retain(|write| !["workers", "events"].contains(&&*write.resource));
    assert!(writes.is_empty(), "{writes:#?}");
}

fn delete_worker(shoot: &Shoot) {
    shoot.delete("Worker", "local");
    shoot.eventually("the Worker to go", || shoot.list("Worker").is_empty());
}

/// A Deployment that someone else made.
fn foreign_mcm(labels: &Value) -> Value {
    let pods = json!({"app": "kubernetes", "role": MCM});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": MCM, "labels": labels},
        "spec": {"replicas": 1, "selector": {"matchLabels": pods}, "template": {
            "metadata": {"labels": pods},
            "spec": {"containers": [
                {"name": "machine-controller-manager-provider-local", "image": "old", "command": ["./old", "--v=9"]},
                {"name": "local-machine-controller-manager", "image": "old", "command": ["./old"]},
            ]},
        }},
    })
}

#[test]
fn mcm_comes_is_repaired_and_goes_with_the_worker() {
    let shoot = loaded();
    let _controller = shoot.run(&[
        "--image=machine-controller-manager=own/mcm:v1",
        "--image=machine-controller-manager-provider-local=own/driver:v2",
    ]);
    shoot.await_success();
    assert_eq!(mcm_objects(&shoot), 11);
    let rendered = containers(&shoot);
    assert_eq!(
        [&rendered[0]["image"], &rendered[1]["image"]],
        ["own/driver:v2", "own/mcm:v1"]
    );
    assert!(text_of(&shoot.get("Secret", SHOOT_RESOURCE), MCM).contains("kind: ClusterRole"));
    // The token is Gardener's.
    shoot.patch(
        "Secret",
        ACCESS,
        &json!({"stringData": {"token": "issued"}}),
    );
    assert_a_reconcile_writes_only_the_worker(&shoot);

    let rules = shoot.get("Role", MCM)["rules"].take();
    let add = |path: &str, value| json!([{"op": "add", "path": path, "value": value}]);
    let all = json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]});
    shoot.patch("Role", MCM, &add("/rules/-", all));
    let args = "/spec/template/spec/containers/0/args/-";
    shoot.patch("Deployment", MCM, &add(args, json!("--v=9")));
    shoot.patch("Secret", ACCESS, &json!({"metadata": {"labels": null}}));
    shoot.delete("Service", MCM);
    shoot.reconcile();
    assert_eq!((containers(&shoot), mcm_objects(&shoot)), (rendered, 11));
    assert_eq!(shoot.get("Role", MCM)["rules"], rules);
    let access = shoot.get("Secret", ACCESS);
    assert_eq!(
        access["metadata"]["labels"]["resources.gardener.cloud/class"],
        "shoot"
    );
    assert_eq!(text_of(&access, "token"), "issued");

    delete_worker(&shoot);
    assert_eq!(mcm_objects(&shoot), 0);
}

#[test]
fn what_a_replaced_chart_no_longer_renders_is_pruned() {
    let (shoot, folder) = (loaded(), TempDir::new().unwrap());
    shoot.tune(|mcm| mcm.ignore_mcm_deployment = true);
    let controller = shoot.run(&[]);
    shoot.await_success();
    drop(controller);

    let seed = chart(
        &folder,
        "seed",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: probe}, data: {{ toJson .Values.data }} }
{{ if .Values.secret }}
---
{apiVersion: v1, kind: Secret, metadata: {name: probe}, stringData: {a: b}}
{{ end }}",
    );
    let in_shoot = chart(
        &folder,
        "own",
        "{apiVersion: v1, kind: Namespace, metadata: {name: {{ .Values.name }} }}",
    );
    let for_all = write(&folder, "all.yaml", "data: {a: all, b: all}\nname: given");
    let for_local = write(
        &folder,
        "local.yaml",
        "data: {b: local, c: local}\nsecret: true",
    );
    let run = |scope: &str| {
        shoot.run(&[
            &format!("--mcm-seed-values={scope}={for_local}"),
            &format!("--mcm-seed-values={for_all}"),
            &format!("--mcm-seed-chart=local={seed}"),
            &format!("--mcm-shoot-chart={in_shoot}"),
            &format!("--mcm-shoot-values={for_all}"),
        ])
    };
    let controller = run("local");
    shoot.reconcile();
    assert_eq!(
        mcm_objects(&shoot),
        3,
        "two Secrets and the ManagedResource"
    );
    let data = || shoot.get("ConfigMap", "probe")["data"].take();
    assert_eq!(data(), json!({"a": "all", "b": "local", "c": "local"}));
    assert_eq!(text_of(&shoot.get("Secret", "probe"), "a"), "b");
    let secret = shoot.get("Secret", SHOOT_RESOURCE);
    assert!(text_of(&secret, "own").contains("name: given") && secret["data"][MCM].is_null());
    assert_a_reconcile_writes_only_the_worker(&shoot);
    drop(controller);

    let _controller = run("aws");
    shoot.reconcile();
    assert_eq!(data(), json!({"a": "all", "b": "all"}));
    assert_eq!(shoot.find("Secret", "probe"), None);
    delete_worker(&shoot);
    assert_eq!(shoot.find("ConfigMap", "probe"), None);
}

#[test]
fn a_chart_that_fails_prunes_nothing() {
    let (shoot, folder) = (loaded(), TempDir::new().unwrap());
    let controller = shoot.run(&[]);
    shoot.await_success();
    drop(controller);
    let broken = chart(
        &folder,
        "broken",
        "\n{{ required \"give a size\" .Values.size }}",
    );
    let _controller = shoot.run(&["--mcm-seed-chart", &broken]);
    shoot.request("reconcile");
    let worker = shoot.await_error("give a size");
    assert!(
        worker["status"]["lastError"]
            .to_string()
            .contains("templates/all.yaml:2")
    );
    assert_eq!(mcm_objects(&shoot), 11);

    // Nor does it keep a shoot from being deleted.
    delete_worker(&shoot);
    assert_eq!(mcm_objects(&shoot), 0);
}

#[test]
fn charts_see_what_the_seed_serves_now() {
    let (shoot, folder) = (Shoot::on(&private_sandbox()), TempDir::new().unwrap());
    shoot.load(LOCAL);
    let controller = shoot.run(&[]);
    shoot.await_success();

    shoot.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {
            "name": "verticalpodautoscalers.autoscaling.k8s.io",
            "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"},
        },
        "spec": {
            "group": "autoscaling.k8s.io", "scope": "Namespaced",
            "names": {"kind": "VerticalPodAutoscaler", "plural": "verticalpodautoscalers"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {
                "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
            }}],
        },
    }));
    shoot.eventually("a VerticalPodAutoscaler", || {
        shoot.reconcile();
        shoot.names("VerticalPodAutoscaler") == [format!("{MCM}-vpa")]
    });
    drop(controller);

    let probe = chart(
        &folder,
        "probe",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: probe}, data: {
  version: {{ .Capabilities.KubeVersion.Version | quote }},
  workers: {{ .Capabilities.APIVersions.Has `extensions.gardener.cloud/v1alpha1/Worker` | quote }},
  gone: {{ .Capabilities.APIVersions.Has `extensions/v1beta1` | quote }} }}",
    );
    let _controller = shoot.run(&["--mcm-seed-chart", &probe]);
    shoot.reconcile();
    let server = shoot
        .client()
        .send("GET", "/version", &Value::Null)
        .unwrap();
    assert_eq!(
        shoot.get("ConfigMap", "probe")["data"],
        json!({"version": server["gitVersion"], "workers": "true", "gone": "false"})
    );
    assert!(shoot.list("VerticalPodAutoscaler").is_empty());
}

#[test]
fn auto_leaves_gardenlets_mcm_alone() {
    let shoot = loaded();
    let theirs = shoot.apply(foreign_mcm(&json!({"gardener.cloud/role": "controlplane"})));
    let _controller = shoot.run(&[]);
    shoot.await_success();
    assert_eq!(mcm_objects(&shoot), 1);
    delete_worker(&shoot);
    assert_eq!(shoot.get("Deployment", MCM)["spec"], theirs["spec"]);
}

#[test]
fn mcm_changes_hands_without_being_deleted() {
    let shoot = loaded();
    let uid = shoot.apply(foreign_mcm(&json!({})))["metadata"]["uid"].take();
    let controller = shoot.run(&["--mcm=external"]);
    shoot.await_success();
    assert_eq!(
        (mcm_objects(&shoot), &containers(&shoot)[0]["image"]),
        (1, &json!("old"))
    );
    drop(controller);

    let _controller = shoot.run(&[]);
    shoot.reconcile();
    let ours = containers(&shoot);
    assert_eq!(
        (mcm_objects(&shoot), ours.as_array().unwrap().len()),
        (11, 2)
    );
    assert!(!ours.to_string().contains("./old"), "{ours}");

    // Gardenlet takes over objects of the same names, and brings its own ManagedResource.
    shoot.apply(json!({
        "apiVersion": "resources.gardener.cloud/v1alpha1", "kind": "ManagedResource",
        "metadata": {"name": "shoot-core-machine-controller-manager"}, "spec": {"secretRefs": []},
    }));
    shoot.reconcile();
    shoot.eventually("our ManagedResource to go", || mcm_objects(&shoot) == 9);
    delete_worker(&shoot);
    assert_eq!(mcm_objects(&shoot), 9);
    assert_eq!(shoot.get("Deployment", MCM)["metadata"]["uid"], uid);
}

#[test]
fn wrong_flags_stop_the_start() {
    let (shoot, folder) = (Shoot::new(), TempDir::new().unwrap());
    let list = format!("--mcm-seed-values={}", write(&folder, "list.yaml", "[1]"));
    for (flag, message) in [
        (
            "--image=mcm=own:v1",
            "choose from machine-controller-manager-provider-aws",
        ),
        (
            "--mcm-seed-chart=awz=chart",
            "unknown provider type \"awz\"",
        ),
        ("--mcm-shoot-chart=no-such-chart", "no-such-chart"),
        (&list, "must be a map"),
    ] {
        let mut controller = shoot.run(&[flag]);
        assert!(!controller.await_exit().success());
        assert!(controller.log().contains(message), "{flag}");
    }
}
