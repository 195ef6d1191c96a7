//! What one shoot has without any policy: pauses, zone by zone, and the stop of a bad roll.

use serde_json::json;

use super::{BAD_IMAGE, PREFIX, three_in_each};
use crate::fixtures::{EXTERNAL, description, state};
use crate::harness::{Shoot, name};
use crate::status::assert_says;

#[test]
fn a_pause_before_a_roll_holds_it_through_a_restart_and_is_no_failure() {
    let pools = ["cpu", "gpu"].map(|name| three_in_each(name, &["a"]));
    let (shoot, mut controller) = Shoot::settled(&pools, EXTERNAL);
    let machines = shoot.names("Machine");
    shoot.edit_shoot(|s| s["spec"]["provider"]["workers"] = json!([{"name": "cpu"}]));
    let refused = shoot.cli(&["rollout", "pause", "cpv", "-n", &shoot.namespace]);
    assert_says(
        &String::from_utf8_lossy(&refused.stderr),
        &["no pool \"cpv\"", "cpu, gpu"],
    );
    assert!(!shoot.command("rollout pause cpu").contains("warning"));
    assert_eq!(shoot.under_pause(), [true, false]);
    // A pause with nothing to hold is no obstacle, and leaves the shoot healthy for Gardener.
    shoot.reconcile();
    assert_eq!(shoot.paused(), [false, false]);
    let refused = shoot.cli(&["machines", "roll", "cpu", "--yes", "-n", &shoot.namespace]);
    assert_says(&String::from_utf8_lossy(&refused.stderr), &["is paused"]);

    shoot.edit_pools(|pools| {
        for pool in pools {
            pool["machineImage"]["version"] = "2.0.0".into();
        }
    });
    // Gardenlet must find the node groups without an error first.
    let worker = shoot.await_description("an operator has paused it");
    assert_eq!(state(&worker), "Processing");
    shoot.await_held_error("pool cpu: its roll is held");
    shoot.eventually("the other pool to roll", || shoot.left_of(&machines) == 3);
    controller.restart();
    shoot.request("reconcile");
    shoot.await_worker("the request to be taken", |w| state(w) == "Processing");
    shoot.await_held_error("rollout resume");
    assert_eq!(shoot.left_of(&machines), 3);

    let status = &shoot.json("status")["workers"][0];
    assert_eq!(
        (&status["health"], &status["problems"]),
        (&json!("Held"), &json!([]))
    );
    assert_eq!(
        shoot.json("plan")["workers"][0]["pools"][0]["held"]["guard"],
        "pause"
    );
    assert_says(
        &shoot.command("rollout status"),
        &[
            "0 of 3 machines updated",
            "Gardener gives up",
            "machine/image/version\",\"value\":\"1.0.0",
        ],
    );
    let metrics = controller.fetch("/metrics").1;
    assert_says(
        &metrics,
        &[
            "guard=\"pause\"} 1",
            "gardener_worker_hold_limit_timestamp_seconds{",
        ],
    );
    let failing = metrics
        .lines()
        .find(|line| line.starts_with("gardener_worker_failing{"));
    assert!(failing.unwrap().ends_with(" 0.0"), "{failing:?}");
    assert_eq!(shoot.events("RolloutPaused").len(), 1);

    shoot.command("rollout resume");
    shoot.await_success();
    assert_eq!((shoot.left_of(&machines), shoot.guards().len()), (0, 0));
    assert_eq!(shoot.under_pause(), [false, false]);
    assert_says(&shoot.command("rollout status"), &["Nothing rolls"]);
}

#[test]
fn a_roll_is_paused_in_the_middle_even_in_a_shoot_that_has_failed() {
    let (shoot, _controller) = Shoot::settled(&[three_in_each("cpu", &["a"])], EXTERNAL);
    let machines = shoot.names("Machine");
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.roll();
    shoot.eventually("a new machine", || shoot.count_phase("Pending") == 1);
    shoot.edit_shoot(|s| s["status"]["lastOperation"] = json!({"state": "Failed"}));
    assert!(!shoot.command("rollout pause").contains("warning"));
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.eventually("it to join", || shoot.count_phase("Running") == 4);
    assert_says(
        &shoot.command("rollout status"),
        &["Paused", "has given up"],
    );
    assert_eq!(shoot.left_of(&machines), 3);

    shoot.command("rollout resume");
    shoot.eventually("the roll to end", || shoot.left_of(&machines) == 0);
}

#[test]
fn a_pause_stops_rollout_workers_and_yields_to_hibernation_and_deletion() {
    let (shoot, _controller) = Shoot::settled(&[three_in_each("cpu", &["a"])], EXTERNAL);
    let machines = shoot.names("Machine");
    shoot.command("rollout pause");
    shoot.tune(|mcm| mcm.hold_pending = true);
    let stamp = json!({"metadata": {"annotations": {"rollout-workers": "now"}}});
    let patch = json!({"spec": {"template": stamp}});
    shoot.patch("MachineDeployment", &shoot.deployment("cpu-z1"), &patch);
    shoot.eventually("the roll to stop", || shoot.paused() == [true]);
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_guard("pause");
    shoot.request("reconcile");
    shoot.await_held_error("paused");
    assert_eq!(shoot.left_of(&machines), 3);

    shoot.hibernate(true);
    shoot.await_success();
    assert_eq!(
        (shoot.paused(), shoot.list("Machine").len()),
        (vec![false], 0)
    );
    shoot.edit_worker(|w| w["spec"]["pools"][0]["machineType"] = "large".into());
    shoot.hibernate(false);
    shoot.await_success();
    assert_eq!(
        (shoot.under_pause(), shoot.list("Machine").len()),
        (vec![true], 3)
    );
    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
}

#[test]
fn a_paused_zone_grows_from_the_new_class_if_the_old_cannot_join() {
    let named =
        |secret: &str| json!({"worker.gardener.cloud/gardener-node-agent-secret-name": secret});
    let mut pools = [
        three_in_each("cpu", &["a"]),
        crate::fixtures::pool("one", 1, 3, &["a"]),
    ];
    for pool in &mut pools {
        pool["labels"] = named("old");
    }
    let (shoot, _controller) = Shoot::settled(&pools, EXTERNAL);
    let machines = shoot.names("Machine");
    shoot.annotate_shoot("paused", Some("true"));
    shoot.edit_pools(|pools| {
        for pool in pools {
            (pool["labels"], pool["machineType"]) = (named("new"), "large".into());
        }
    });
    let worker = shoot.await_description("the Shoot pauses it");
    assert_eq!(description(&worker).matches("cannot grow").count(), 1);

    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.scale("cpu-z1", 4);
    shoot.eventually("two machines of the new class, and no other", || {
        let sets = shoot.list("MachineSet").into_iter();
        let mut sizes: Vec<_> = sets.map(|set| set["status"]["replicas"].as_i64()).collect();
        sizes.sort_unstable();
        sizes == [1, 2, 3].map(Some)
    });
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.eventually("them to join", || shoot.count_phase("Running") == 6);
    assert_eq!(shoot.left_of(&machines), 4);
    // An operator cannot end the owner's pause, and is told so.
    assert_says(
        &shoot.command("rollout resume"),
        &["the Shoot still has the annotation"],
    );

    shoot.annotate_shoot("paused", None);
    shoot.reconcile();
    assert_eq!(
        (shoot.left_of(&machines), shoot.list("Machine").len()),
        (0, 5)
    );
}

#[test]
fn zones_roll_one_after_the_other_unless_one_needs_a_machine() {
    let pools = ["cpu", "gpu"].map(|name| three_in_each(name, &["a", "b", "c"]));
    let (shoot, _controller) = Shoot::settled(&pools, EXTERNAL);
    let rolling = || -> Vec<String> {
        let machines = shoot.list("Machine").into_iter();
        let pending = machines.filter(|m| m["status"]["currentStatus"]["phase"] == "Pending");
        let start = shoot.namespace.len() + 1;
        let mut zones: Vec<_> = pending
            .map(|m| name(&m)[start..start + 6].to_owned())
            .collect();
        zones.dedup();
        zones
    };
    shoot.annotate_shoot("zone-by-zone", Some("yes"));
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.edit_pools(|pools| {
        for pool in pools {
            pool["machineType"] = "large".into();
        }
    });
    shoot.eventually("zone a", || rolling() == ["cpu-z1", "gpu-z1"]);
    let worker = shoot.await_description("zone by zone, with 4 MachineDeployments");
    assert_eq!(state(&worker), "Processing");
    assert_eq!(shoot.json("status")["workers"][0]["health"], "Progressing");

    // One pool alone does not make the zone whole.
    shoot.tune(|mcm| mcm.only_pool = Some("gpu".into()));
    shoot.eventually("cpu to finish zone a", || {
        shoot.json("rollout status cpu")["shoots"][0]["pools"][0]["zones"][0]["state"] == "Done"
    });
    let report = &shoot.json("rollout status cpu")["shoots"][0]["pools"][0];
    assert_eq!(
        (&report["updated"], &report["zones"][1]["state"]),
        (&json!(3), &json!("Waiting"))
    );
    assert!(report["secondsLeft"].is_i64(), "{report}");
    assert!(shoot.command("status").contains("3 of 9 updated"));

    shoot.scale("gpu-z3", 4);
    shoot.eventually("zone c out of turn", || {
        shoot.events("RollStartedOutOfTurn").len() == 1
    });
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
    for deployment in shoot.list("MachineDeployment") {
        assert!(deployment["metadata"]["annotations"][format!("{PREFIX}/roll")].is_null());
    }
}

/// A pool of two zones whose roll has stopped, and the machines that it had before.
fn stopped() -> (Shoot, crate::harness::Controller, Vec<String>) {
    let mut pool = three_in_each("cpu", &["a", "b"]);
    // The simulated MCM takes several steps before a busy controller has stopped it.
    (pool["minimum"], pool["maximum"]) = (16.into(), 16.into());
    let (shoot, controller) = Shoot::settled(&[pool], EXTERNAL);
    let machines = shoot.names("Machine");
    shoot.tune(|mcm| (mcm.bad_image, mcm.hold_draining) = (Some(BAD_IMAGE.into()), true));
    shoot.roll();
    shoot.await_guard("badRoll");
    assert_eq!(shoot.paused(), [true, true]);
    shoot.tune(|mcm| mcm.hold_draining = false);
    (shoot, controller, machines)
}

#[test]
fn a_bad_roll_stops_and_goes_on_when_its_machines_recover() {
    let (shoot, mut controller, machines) = stopped();
    let left = shoot.left_of(&machines);
    // Their replacements join, which is when MCM would remove the next old machines.
    controller.restart();
    let is_new = |machine: &String| !machines.contains(machine);
    for machine in shoot.names("Machine").into_iter().filter(is_new) {
        shoot.delete("Machine", &machine);
    }
    shoot.await_held_error("went bad after joining");
    assert!(left >= 8 && shoot.left_of(&machines) == left);
    assert_eq!(shoot.events("RolloutStopped").len(), 1);

    // The machines that have gone are forgotten after the stall timeout.
    controller.kill();
    shoot.tune(|mcm| mcm.bad_image = None);
    let _controller = shoot.run(&["--mcm=external", "--stall-timeout=2s"]);
    shoot.await_success();
    assert_eq!(shoot.left_of(&machines), 0);
}

#[test]
fn a_bad_roll_goes_on_when_the_shoot_changes() {
    let (shoot, _controller, machines) = stopped();
    let left = shoot.left_of(&machines);
    shoot.edit_pools(|pools| pools[0]["machineImage"]["version"] = "1.0.0".into());
    shoot.await_success();
    assert_eq!(
        (shoot.left_of(&machines), shoot.count_phase("Running")),
        (left, 16)
    );
}

#[test]
fn a_bad_roll_goes_on_when_it_is_resumed() {
    let (shoot, _controller, _) = stopped();
    shoot.eventually("the roll to go on", || {
        shoot.command("rollout resume");
        shoot.paused() == [false, false] && shoot.guards().is_empty()
    });
    assert!(shoot.count_phase("Unknown") >= 2);
}

#[test]
fn a_pool_that_another_guard_holds_still_grows() {
    let (shoot, _controller) = Shoot::settled(&[three_in_each("cpu", &["a", "b"])], EXTERNAL);
    shoot.edit_pools(|pools| {
        pools[0]["zones"] = json!(["b", "a"]);
        (pools[0]["minimum"], pools[0]["maximum"]) = (8.into(), 20.into());
    });
    shoot.await_guard("zoneChange");
    shoot.eventually("the new minimum", || shoot.count_phase("Running") == 8);
    shoot.await_held_error("would be pointed at");
    assert_eq!(
        shoot.worker()["status"]["machineDeployments"][0]["maximum"],
        10
    );
    assert_eq!(shoot.json("status")["workers"][0]["health"], "Held");
}
