//! `check` on files.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

pub const AWS: &str = include_str!("../../manifests/examples/aws.yaml");

/// The binary, with no cluster to fall back on.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gardener-worker"));
    command
        .args(arguments.split(' '))
        .env_clear()
        .env("KUBECONFIG", "/dev/null");
    command
}

/// Runs a command on the AWS example, edited.
pub fn on_example(arguments: &str, edit: impl FnOnce(&mut Value, &mut Value)) -> Output {
    let mut objects = sandbox::parse_yaml(AWS).unwrap();
    let [.., cluster, worker] = &mut objects[..] else {
        panic!("the example ends with its Cluster and its Worker");
    };
    edit(&mut cluster["spec"]["cloudProfile"]["spec"], worker);
    objects.retain(|object| !object.is_null());
    let mut child = command(&format!("{arguments} -f -"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    write!(child.stdin.take().unwrap(), "{:#}", json!(objects)).unwrap();
    child.wait_with_output().unwrap()
}

/// The exit status, and each finding as "severity check field".
fn findings(edit: impl FnOnce(&mut Value, &mut Value)) -> (i32, Vec<String>) {
    let output = on_example("check -o json", edit);
    let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();
    let findings = outcome["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| {
            assert!(finding["place"].as_str().unwrap().starts_with("stdin:"));
            assert_ne!(finding["cure"], "correct it, and check again", "{finding}");
            let parts = ["severity", "check", "field"].map(|key| finding[key].as_str().unwrap());
            parts.join(" ").replace("spec.pools", "")
        });
    let mut findings: Vec<String> = findings.collect();
    findings.sort();
    (output.status.code().unwrap(), findings)
}

#[test]
fn the_examples_have_no_findings() {
    let output = command("check --provider-dir providers -f manifests/examples")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && text.ends_with("no findings.\n"),
        "{output:?}"
    );
}

#[test]
fn every_fault_of_one_pool_is_reported_at_once() {
    let (status, found) = findings(|_, worker| {
        worker["spec"]["secretRef"]["name"] = "absent".into();
        let pool = &mut worker["spec"]["pools"][0];
        pool["name"] = "p".repeat(50).into();
        pool["minimum"] = 9.into();
        pool["maxSurge"] = "abc".into();
        pool["machineType"] = "m6i.larg".into();
        pool["machineImage"]["version"] = "1.0.0".into();
        pool["zones"] = json!(["eu-west-1c", "eu-west-1d"]);
        pool["volume"]["size"] = "50".into();
        pool["kubernetesVersion"] = "1.35.0".into();
        pool["userDataSecretRef"]["key"] = "absent".into();
    });
    let expected = [
        "error images [0].machineImage",
        "error kubernetesVersions [0].kubernetesVersion",
        "error machineTypes [0].machineType",
        "error names [0].name",
        "error secrets [0].userDataSecretRef",
        "error secrets spec.secretRef",
        "error spec [0].maxSurge",
        "error spec [0].minimum",
        "error spec [0].volume.size",
        "error subnets [0].zones",
        "error subnets [0].zones[1]",
    ];
    assert_eq!((status, found), (1, expected.map(String::from).to_vec()));
}

#[test]
fn the_cloud_profile_is_held_against_the_pools() {
    let (status, found) = findings(|profile, worker| {
        let zone = json!({"name": "eu-west-1a", "unavailableMachineTypes": ["m7g.xlarge"]});
        profile["regions"] = json!([{"name": "eu-west-1", "zones": [zone]}]);
        let pool = &mut worker["spec"]["pools"][1];
        (pool["architecture"], pool["kubernetesVersion"]) = ("amd64".into(), "1.30.0".into());
    });
    let expected = [
        "error kubernetesVersions [1].kubernetesVersion",
        "error machineTypes [1].architecture",
        "error machineTypes [1].machineType",
        "error spec [0].zones[1]",
    ];
    assert_eq!((status, found), (1, expected.map(String::from).to_vec()));
}

#[test]
fn warnings_alone_do_not_fail() {
    let (status, found) = findings(|profile, worker| {
        let version = json!({"version": "1877.7.0", "expirationDate": "2020-01-01T00:00:00Z"});
        profile["machineImages"] = json!([{"name": "gardenlinux", "versions": [version]}]);
        profile["kubernetes"] =
            json!({"versions": [{"version": "1.34.2", "classification": "deprecated"}]});
        profile["machineTypes"][0]["usable"] = false.into();
        let pools = worker["spec"]["pools"].as_array_mut().unwrap();
        pools.truncate(1);
    });
    let expected = [
        "warning images [0].machineImage.version",
        "warning kubernetesVersions [0].kubernetesVersion",
        "warning machineTypes [0].machineType",
    ];
    assert_eq!((status, found), (0, expected.map(String::from).to_vec()));
}

#[test]
fn a_pause_that_names_no_pool_is_a_warning() {
    let output = on_example("check", |_, worker| {
        let key = "gardener-worker.extensions.gardener.cloud/paused";
        worker["metadata"]["annotations"][key] = "cpus".into();
    });
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && text.contains("pool cpus"),
        "{text}"
    );
}

#[test]
fn a_closed_pipe_is_no_panic_and_hides_no_failure() {
    let folder = tempfile::tempdir().unwrap();
    let broken = folder.path().join("broken.yaml");
    std::fs::write(&broken, AWS.replace("minimum: 2", "minimum: 20")).unwrap();
    for (arguments, status) in [
        ("providers".to_owned(), 0),
        ("check -o json -f manifests/examples/aws.yaml".to_owned(), 0),
        (format!("check -f {}", broken.display()), 1),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = command(&arguments).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
    }
}
