//! `plan` against a live seed, and what the controller then does.

use std::process::Output;

use serde_json::{Value, json};

use crate::harness::{Shoot, name, private_sandbox};

const LOCAL: &str = include_str!("../../manifests/examples/local.yaml");
const AWS: &str = include_str!("../../manifests/examples/aws.yaml");

fn report(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

/// The plan for one object, which brings neither Cluster nor Secrets.
fn plan(shoot: &Shoot, object: &Value) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, object.to_string()).unwrap();
    let output = shoot.cli(&[
        "plan",
        "-o",
        "json",
        "-n",
        &shoot.namespace,
        "-f",
        file.path().to_str().unwrap(),
    ]);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    report(&output)["workers"][0].clone()
}

fn manifest(shoot: &Shoot) -> Value {
    let worker = shoot.worker();
    json!({"apiVersion": worker["apiVersion"], "kind": "Worker", "metadata": {"name": name(&worker)}, "spec": worker["spec"]})
}

fn shoot_of_aws_example() -> Value {
    let text = include_str!("../../manifests/examples/shoot.yaml");
    let (mut shoot, worker) = (
        sandbox::parse_yaml(text).unwrap().remove(0),
        sandbox::parse_yaml(AWS).unwrap().pop().unwrap(),
    );
    shoot["spec"]["provider"]["workers"][1]["providerConfig"] =
        worker["spec"]["pools"][1]["providerConfig"].clone();
    shoot
}

#[track_caller]
fn assert_only_read(shoot: &Shoot) {
    let user = shoot.user("cli");
    let requests = shoot
        .sandbox
        .audit()
        .since(0, |request| request.user == user)
        .unwrap();
    assert!(!requests.is_empty());
    assert!(
        requests.iter().all(|r| r.verb == "get" || r.verb == "list"),
        "{requests:#?}"
    );
}

#[test]
fn the_machines_that_a_plan_names_are_those_that_the_controller_replaces() {
    let shoot = Shoot::new();
    shoot.load(LOCAL);
    let _controller = shoot.run(&[]);
    shoot.await_success();
    for (field, value, action) in [
        ("minimum", json!(4), "unchanged"),
        ("labels", json!({"a": "b"}), "updated"),
        ("minimum", json!(5), "scaled"),
        (
            "machineImage",
            json!({"name": "local", "version": "2.0.0"}),
            "rolled",
        ),
        ("zones", json!(["a"]), "scaled"),
    ] {
        let (mut edited, old) = (manifest(&shoot), shoot.names("Machine"));
        edited["spec"]["pools"][0][field] = value;
        let pool = &plan(&shoot, &edited)["pools"][0];
        assert_eq!(pool["action"], action, "{field}");

        shoot.edit_worker(|worker| worker["spec"] = edited["spec"].clone());
        shoot.reconcile();
        let new = shoot.names("Machine");
        let zones = pool["zones"].as_array().unwrap();
        let named = zones
            .iter()
            .flat_map(|zone| zone["machines"].as_array().unwrap());
        let named: Vec<&str> = named
            .map(|machine| machine["name"].as_str().unwrap())
            .collect();
        let gone: Vec<&String> = old
            .iter()
            .filter(|machine| !new.contains(machine))
            .collect();
        assert_eq!(named, gone, "{field}");
        let after: u64 = zones
            .iter()
            .map(|zone| zone["machinesAfter"].as_u64().unwrap())
            .sum();
        assert_eq!(after, new.len() as u64, "{field}");
        assert_eq!(
            plan(&shoot, &edited)["pools"][0]["action"],
            "unchanged",
            "{field}"
        );
    }
    assert_only_read(&shoot);
}

#[test]
fn an_edit_that_awaits_gardenlet_is_seen_before_and_after_it_is_applied() {
    let shoot = Shoot::new();
    shoot.load(AWS);
    let _controller = shoot.run(&[]);
    shoot.await_success();
    let (mut edited, machines) = (manifest(&shoot), shoot.names("Machine"));
    edited["spec"]["pools"][0]["volume"]["size"] = "80Gi".into();
    let before = plan(&shoot, &edited);
    shoot.edit_worker(|worker| worker["spec"] = edited["spec"].clone());
    let applied = report(&shoot.cli(&["plan", "-ojson", "-n", &shoot.namespace]));
    for pool in [&before["pools"][0], &applied["workers"][0]["pools"][0]] {
        assert_eq!([&pool["action"], &pool["actionNow"]], ["rolled", "updated"]);
    }
    shoot.reconcile();
    assert_eq!(shoot.names("Machine"), machines);
}

#[test]
fn a_shoot_is_compared_with_its_cluster_and_counts_live_machines() {
    let shoot = Shoot::new();
    let mut manifest = shoot_of_aws_example();
    shoot.load_with(AWS, |object| {
        if object["kind"] == "Cluster" {
            object["spec"]["shoot"]["spec"] = manifest["spec"].clone();
        } else if object["kind"] == "Worker" {
            object["spec"]["pools"][0]["minimum"] = 5.into();
        }
    });
    let _controller = shoot.run(&[]);
    shoot.await_success();
    manifest["spec"]["provider"]["workers"][0]["machine"]["type"] = "m6i.xlarge".into();
    let report = plan(&shoot, &manifest);
    assert_eq!(
        (&report["counted"], &report["impact"]["replaced"]),
        (&json!(true), &json!(5))
    );
    assert_eq!(report["pools"][1]["action"], "unchanged");
}

#[test]
fn the_audit_reports_on_every_worker_whatever_the_others_are() {
    let sandbox = private_sandbox();
    let [foreign, broken, settled, drifted] = [(); 4].map(|()| Shoot::on(&sandbox));
    foreign.load(&LOCAL.replace("type: local", "type: alicloud"));
    for shoot in [&settled, &drifted] {
        shoot.load(LOCAL);
        let _controller = shoot.run(&[]);
        shoot.await_success();
    }
    let audit = |fail_on| settled.cli(&["plan", "-A", "-o", "json", "--fail-on", fail_on]);
    assert_eq!(audit("change").status.code(), Some(0));
    let alone = settled.cli(&["plan", "-n", &foreign.namespace, "--fail-on", "roll"]);
    assert_eq!(alone.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&alone.stdout).contains("Nothing was compared."));

    // As another controller with another hash would have left it.
    let class = json!({"spec": {"template": {"spec": {"class": {"name": "theirs"}}}}});
    drifted.patch(
        "MachineDeployment",
        &drifted.names("MachineDeployment")[0],
        &class,
    );
    assert_eq!(audit("roll").status.code(), Some(3));

    broken.load(LOCAL);
    broken.delete("Cluster", &broken.namespace);
    let output = audit("roll");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains(&broken.namespace));
    let workers = &report(&output)["workers"];
    assert_eq!(
        workers[0]["skipped"],
        "this program has no provider alicloud"
    );
    assert!(
        workers[1]["error"]
            .as_str()
            .unwrap()
            .contains("its Cluster is missing")
    );
    assert_eq!(workers[2]["pools"][0]["action"], "unchanged");
    assert_eq!(workers[3]["pools"][0]["zones"][0]["action"], "rolled");
    assert_only_read(&settled);
}

#[test]
fn an_edit_that_has_reached_the_cluster_alone_is_still_a_roll() {
    let shoot = Shoot::new();
    let mut manifest = shoot_of_aws_example();
    shoot.load(AWS);
    let _controller = shoot.run(&[]);
    shoot.await_success();
    manifest["spec"]["provider"]["workers"][0]["machine"]["type"] = "m6i.xlarge".into();
    shoot.edit_shoot(|garden| garden["spec"] = manifest["spec"].clone());
    let pools = &plan(&shoot, &manifest)["pools"];
    assert_eq!(
        [&pools[0]["action"], &pools[1]["action"]],
        ["rolled", "unchanged"]
    );
    assert_eq!(pools[0]["causes"][0]["field"], "machine.type");
}

#[test]
fn a_shoot_is_planned_from_the_machines_while_its_worker_is_ahead_of_them() {
    let shoot = Shoot::new();
    let mut manifest = shoot_of_aws_example();
    // Otherwise Gardener wants a machine for each zone.
    manifest["spec"]["provider"]["workers"][0]["systemComponents"] = json!({"allow": false});
    shoot.load(AWS);
    let mut controller = shoot.run(&[]);
    shoot.await_success();
    controller.kill();
    shoot.edit_shoot(|garden| garden["spec"] = manifest["spec"].clone());
    shoot.edit_worker(|worker| {
        let pool = &mut worker["spec"]["pools"][0];
        (pool["machineType"], pool["nodeAgentSecretName"]) =
            ("m6i.xlarge".into(), "another".into());
    });
    let mut edit = |machine_type: &str, size: i32| {
        let pool = &mut manifest["spec"]["provider"]["workers"][0];
        pool["machine"]["type"] = machine_type.into();
        (pool["minimum"], pool["maximum"]) = (size.into(), size.into());
        let impact = plan(&shoot, &manifest)["impact"].take();
        [impact["replaced"].clone(), impact["removed"].clone()]
    };
    assert_eq!(edit("m6i.large", 2), [0, 0]);
    assert_eq!(edit("m6i.xlarge", 2), [2, 0]);
    assert_eq!(edit("m6i.xlarge", 1), [1, 1]);
}
