//! What the first release stored in a seed opens whole, and rolls nothing.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::fixtures::{EXTERNAL, MANAGED, description};
use crate::harness::{Shoot, name, shared_sandbox};
use crate::status::{assert_says, run};

const FOLDER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cluster/fixtures/format-1"
);

/// Puts recorded objects into their namespace. MCM stays paused.
fn open(file: &str) -> Shoot {
    let text = std::fs::read_to_string(format!("{FOLDER}/{file}")).unwrap();
    let objects = sandbox::parse_yaml(&text).unwrap();
    let shoot = Shoot::named(&shared_sandbox(), name(&objects[0]));
    shoot.tune(|mcm| mcm.paused = true);
    let mut uids = BTreeMap::new();
    for mut object in objects {
        let old = object["metadata"].clone();
        let owners = object["metadata"]["ownerReferences"].as_array_mut();
        for owner in owners.into_iter().flatten() {
            owner["uid"] = Value::clone(&uids[&owner["uid"].to_string()]);
        }
        // A new object starts at generation 1.
        if let Some(seen) = object.pointer_mut("/status/observedGeneration") {
            *seen = i32::from(*seen == old["generation"]).into();
        }
        let live = shoot.apply(object);
        uids.insert(old["uid"].to_string(), live["metadata"]["uid"].clone());
        if live["kind"] == "Worker" {
            let patch = json!({"metadata": {"managedFields": old["managedFields"]}});
            shoot.patch("Worker", name(&live), &patch);
        }
    }
    shoot
}

fn templates(shoot: &Shoot) -> Vec<(Value, Value)> {
    let deployments = shoot.list("MachineDeployment").into_iter();
    let of = |mut d: Value| (d["spec"]["template"].take(), d["spec"]["replicas"].take());
    deployments.map(of).collect()
}

#[test]
fn a_settled_worker_gets_no_write() {
    let shoot = open("settled.yaml");
    shoot.tune(|mcm| mcm.paused = false);
    let (mark, machines, old) = (shoot.mark(), shoot.names("Machine"), shoot.worker());
    run(&shoot, "plan --fail-on change", 0);
    let _controller = shoot.run(EXTERNAL);
    let worker = shoot.reconcile();
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
    assert_eq!(shoot.names("Machine"), machines);
    for field in ["providerStatus", "machineDeployments"] {
        assert_eq!(worker["status"][field], old["status"][field]);
    }
}

#[test]
fn a_roll_goes_on_and_a_detached_machine_stays() {
    let shoot = open("mid-roll.yaml");
    let (before, machines) = (templates(&shoot), shoot.list("Machine"));
    let _controller = shoot.run(MANAGED);
    shoot.request("reconcile");
    let worker = shoot.await_worker("the new surge", |worker| {
        let zone = shoot.get("MachineDeployment", &shoot.deployment("cpu-z2"));
        zone["spec"]["strategy"]["rollingUpdate"]["maxSurge"] == 1
            && description(worker).contains("pool cpu")
    });
    assert!(!description(&worker).contains("Take-over"));
    shoot.tune(|mcm| mcm.paused = false);
    shoot.await_success();
    assert_eq!(templates(&shoot), before);
    assert_eq!(shoot.events("RollStarted"), [""; 0]);
    for machine in machines {
        let is_new = before
            .iter()
            .any(|(t, _)| t["spec"]["class"] == machine["spec"]["class"]);
        let detached = machine["metadata"]["ownerReferences"].is_null();
        let stays = shoot.find("Machine", name(&machine)).is_some();
        assert_eq!(stays, is_new || detached, "{}", name(&machine));
    }
    assert_says(&run(&shoot, "status", 0), &["no MachineSet owns it"]);
}

#[test]
fn saved_machines_are_restored() {
    let shoot = open("migrated.yaml");
    shoot.tune(|mcm| mcm.paused = false);
    let state = shoot.worker()["status"]["state"].take();
    shoot.request("restore");
    let _controller = shoot.run(MANAGED);
    shoot.await_worker("the restore", |worker| {
        crate::harness::is_ready(worker) && worker["status"]["lastOperation"]["type"] == "Restore"
    });
    assert_eq!(
        shoot.names("Machine"),
        crate::migration::saved_names(&state)
    );
    assert_eq!(shoot.events("RollStarted"), [""; 0]);
}

#[test]
fn a_storage_cluster_still_names_its_bound_volumes() {
    let from = format!("{FOLDER}/storage.yaml");
    let arguments = ["plan", "--from", &from, "-f", "/dev/null", "-o", "json"];
    let report: Value = serde_json::from_slice(&Shoot::new().cli(&arguments).stdout).unwrap();
    let volumes = &report["workers"][0]["pools"][0]["zones"][0]["volumes"];
    assert_eq!(volumes[0]["claim"], "default/shared-a", "{report}");
}
