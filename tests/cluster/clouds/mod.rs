//! The hooks of the providers and `--cloud`, against local stand-ins for their clouds.

mod aws;
mod scale_sets;
mod server_groups;

use std::sync::mpsc;

use sandbox::clouds::{Answer, Asked, Cloud};
use serde_json::{Value, json};

use crate::fixtures::MANAGED;
use crate::harness::{Controller, OPERATION, Shoot, name};
use crate::status::{assert_says, run, run_json};

type Usual<S> = fn(&mut S, &Asked) -> Answer;

/// Lets `instead` answer the next `times` requests that have the method and `part` in their path.
fn disturb<S: Send + 'static>(
    cloud: &Cloud<S>,
    usual: Usual<S>,
    (method, part, mut times): (&'static str, &'static str, usize),
    mut instead: impl FnMut(&mut S, &Asked) -> Answer + Send + 'static,
) {
    cloud.intercept(move |state, asked| {
        if times > 0 && asked.method == method && asked.path.contains(part) {
            times -= 1;
            return instead(state, asked);
        }
        usual(state, asked)
    });
}

/// Starts a controller, and kills it when the cloud has served its request but not yet answered.
fn crash_after<S: Send + 'static>(
    cloud: &Cloud<S>,
    usual: Usual<S>,
    (method, part): (&'static str, &'static str),
    start: impl FnOnce() -> Controller,
) -> Controller {
    let ((served, has_served), (killed, is_killed)) = (mpsc::channel(), mpsc::channel());
    disturb(cloud, usual, (method, part, 1), move |state, asked| {
        let answer = usual(state, asked);
        served.send(()).unwrap();
        is_killed.recv().unwrap();
        answer
    });
    let mut controller = start();
    crate::harness::eventually("the request", || has_served.try_recv().is_ok());
    controller.kill();
    killed.send(()).unwrap();
    controller
}

/// Moves a settled shoot whose MCM is ours, as gardenlet does: only the machines' state comes along.
fn migrate_and_restore(shoot: &Shoot, start: impl Fn(&[&str]) -> Controller) {
    let _controller = start(MANAGED);
    shoot.await_success();
    let before = (shoot.names("Machine"), shoot.machine_specs());
    assert!(!before.0.is_empty());
    shoot.request("migrate");
    let mut worker = shoot.await_success();
    shoot.assert_no_machine_objects();
    shoot.delete_worker();
    shoot.await_no_worker();

    worker["metadata"] =
        json!({"name": name(&worker), "annotations": {OPERATION: "wait-for-state"}});
    worker["status"] = json!({"state": worker["status"]["state"]});
    shoot.apply(worker);
    shoot.request("restore");
    assert_eq!(
        shoot.await_success()["status"]["lastOperation"]["type"],
        "Restore"
    );
    assert_eq!((shoot.names("Machine"), shoot.machine_specs()), before);
}

/// The `key` of each entry in a list of the Worker's `providerStatus`.
fn saved(shoot: &Shoot, list: &str, key: &str) -> Vec<String> {
    let worker = shoot.worker();
    let entries = worker["status"]["providerStatus"][list].as_array();
    let text = |entry: &Value| entry[key].as_str().unwrap().to_owned();
    entries.into_iter().flatten().map(text).collect()
}

/// Gives the Machines these provider IDs, as far as there are any, and returns their names.
fn place_machines(shoot: &Shoot, ids: &[String]) -> Vec<String> {
    shoot.tune(|mcm| mcm.paused = true);
    let machines = shoot.names("Machine");
    for (machine, id) in machines.iter().zip(ids) {
        shoot.patch("Machine", machine, &json!({"spec": {"providerID": id}}));
    }
    machines
}

/// For a cloud with three VMs of the shoot, of which the second is `stopped`.
fn assert_lists_vms(shoot: &Shoot, ids: [&str; 3], stopped: &str) {
    let machines = place_machines(
        shoot,
        &[ids[0], ids[1]].map(|id| format!("cloud:///region/{id}")),
    );
    let cloud = run_json(shoot, "machines list --cloud")["shoots"][0]["cloud"].take();
    assert_eq!(
        (&cloud["vms"], &cloud["unownedVMs"][0]["id"]),
        (&json!(3), &json!(ids[2]))
    );
    assert_eq!(
        cloud["machines"][0],
        json!({"machine": machines[1], "vm": stopped})
    );
    assert_eq!(
        cloud["machines"][1],
        json!({"machine": machines[2], "vm": "gone"})
    );
    let text = run(shoot, "machines list --cloud", 0);
    assert_says(
        &text,
        &[
            "3 VMs, 1 without a Machine",
            "disks, network interfaces unknown",
        ],
    );
    assert_says(
        &run(shoot, "check --cloud", 0),
        &["unknown: this provider does not ask"],
    );
}

#[test]
fn a_provider_without_a_view_says_so() {
    let shoot = crate::status::settled(Shoot::new(), crate::fixtures::LOCAL);
    for command in ["machines list --cloud", "check --cloud"] {
        assert_says(
            &run(&shoot, command, 0),
            &["unknown: provider local cannot ask its cloud"],
        );
    }
}

fn set_credentials(shoot: &Shoot, data: &Value) {
    shoot.edit("Secret", "cloudprovider", |secret| {
        secret["data"] = json!({});
        secret["stringData"] = data.clone();
    });
}

/// No password and no token may stand in the log, the Worker or an Event.
#[track_caller]
fn assert_discreet(shoot: &Shoot, controller: &Controller) {
    let said = json!([controller.log(), shoot.list("Worker"), shoot.list("Event")]).to_string();
    assert!(!said.contains("placeholder-"), "{said}");
}
