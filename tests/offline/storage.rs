//! `plan` with a StorageCluster among the files, and the flags of `run`.

use std::process::{Command, Output};

use serde_json::{Value, json};

const SHOOT: &str = include_str!("../../manifests/examples/shoot.yaml");

fn run(arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gardener-worker"));
    command.args(arguments).output().unwrap()
}

/// The claims that an edit of the Shoot destroys. Zone 1 of its pool `cpu` has one more machine
/// than its minimum, and each of them a bound volume.
fn destroyed(edit: impl FnOnce(&mut Value)) -> Vec<String> {
    let node = |name: &str| {
        let volumes = json!([{"name": name, "claim": name}]);
        json!({"machine": name, "machineDeployment": "shoot--demo--aws-cpu-z1", "phase": "Ready", "volumes": volumes})
    };
    let storage = json!({
        "apiVersion": "gardener-worker.extensions.gardener.cloud/v1alpha1",
        "kind": "StorageCluster",
        "metadata": {"name": "shared", "namespace": "shoot--demo--aws"},
        "spec": {"driver": "nfs", "pool": "cpu", "path": "/data", "exports": []},
        "status": {"volumesKnown": true, "nodes": (["a", "b", "c"].map(node))},
    });
    let mut shoot = sandbox::parse_yaml(SHOOT).unwrap().remove(0);
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| format!("{}/{name}", folder.path().display()));
    std::fs::write(&old, format!("{shoot}\n---\n{storage}")).unwrap();
    edit(&mut shoot["spec"]);
    std::fs::write(&new, shoot.to_string()).unwrap();
    let output = run(&["plan", "--from", &old, "-f", &new, "-o", "json"]);
    assert!(output.status.success(), "{output:?}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let pools = list(&report["workers"][0]["pools"]).into_iter();
    let zones = pools.flat_map(|pool| list(&pool["zones"]));
    let volumes = zones.flat_map(|zone| list(&zone["volumes"]));
    volumes
        .map(|v| v["claim"].as_str().unwrap().into())
        .collect()
}

#[test]
fn an_edit_of_a_shoot_names_the_volumes() {
    let (all, none) = (["a", "b", "c"], [""; 0]);
    let set = |pool: usize, pointer: &str, value: Value| {
        destroyed(|spec| {
            *spec["provider"]["workers"][pool]
                .pointer_mut(pointer)
                .unwrap() = value;
        })
    };
    assert_eq!(set(0, "/machine/type", "m6i.xlarge".into()), all);
    assert_eq!(set(1, "/machine/type", "m7g.large".into()), none);
    assert_eq!(set(0, "/maximum", 4.into()), all);
    assert_eq!(set(0, "/maximum", 6.into()), none);
    assert_eq!(
        destroyed(|spec| spec["hibernation"] = json!({"enabled": true})),
        all
    );
}

#[test]
fn wrong_flags_are_refused_before_any_request() {
    for (flags, expected) in [
        ("--storage --storage-image zfs=a", "choose from nfs"),
        ("--storage --storage-image nfs=", "write DRIVER=REF"),
        ("--storage --storage-image nfs", "write DRIVER=REF"),
        ("--storage-image nfs=a", "required arguments"),
    ] {
        let line = format!("run --kubeconfig /dev/null {flags}");
        let output = run(&line.split(' ').collect::<Vec<_>>());
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(expected),
            "{flags}: {message}"
        );
    }
}
