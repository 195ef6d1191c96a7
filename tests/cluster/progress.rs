//! The status says how far the machines have come, and turns to Error only for a reason.

use std::thread::sleep;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use crate::fixtures::{EXTERNAL, MCM, description, pool, state};
use crate::harness::Shoot;
use crate::status::{assert_says, run, run_json};

#[test]
fn a_roll_reports_real_numbers_without_reading_or_writing_much() {
    let (shoot, _controller) = Shoot::settled(
        &[pool("cpu", 4, 4, &["a"]), pool("idle", 1, 1, &["a"])],
        EXTERNAL,
    );
    shoot.tune(|mcm| mcm.hold_draining = true);
    let mark = shoot.mark();
    shoot.roll();
    let worker = shoot.await_description("draining");
    assert_eq!(state(&worker), "Processing");
    let text = description(&worker);
    let updated: i64 = text
        .strip_prefix("pool cpu: ")
        .and_then(|rest| rest.split_once(" of 4 machines updated"))
        .unwrap()
        .0
        .parse()
        .unwrap();
    assert_eq!(
        worker["status"]["lastOperation"]["progress"],
        ((updated + 1) * 20).min(99),
        "{text}"
    );
    shoot.tune(|mcm| mcm.hold_draining = false);
    shoot.await_success();

    let requests = shoot.requests_since(mark);
    let passes = requests
        .iter()
        .filter(|r| r.verb == "list" && r.resource == "machineclasses")
        .count();
    assert!(
        passes <= 4,
        "a waiting Worker is measured against the cache, not by {passes} passes"
    );
    // The first two writes accept the request and publish the bounds; the last is the result.
    let times: Vec<_> = requests
        .iter()
        .filter(|r| r.subresource == "status" && r.code == 200)
        .map(|r| r.time)
        .collect();
    for pair in times[1..times.len() - 1].windows(2) {
        assert!(pair[1].duration_since(pair[0]).as_secs() >= 1, "{times:?}");
    }
}

#[test]
fn a_failed_machine_is_an_error_in_its_own_words_until_it_recovers() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| mcm.fail_creation = Some("no such subnet".into()));
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let _controller = shoot.run(EXTERNAL);
    let worker = shoot.await_error("no such subnet");
    assert_eq!(
        (
            state(&worker),
            &worker["status"]["lastOperation"]["progress"]
        ),
        ("Error", &json!(50))
    );
    assert!(
        description(&worker).starts_with(&format!("machine {} failed", shoot.names("Machine")[0]))
    );

    shoot.tune(|mcm| (mcm.fail_creation, mcm.hold_pending) = (None, true));
    let worker = shoot.await_worker("movement", |worker| state(worker) == "Processing");
    assert!(worker["status"]["lastError"].is_null());
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
}

/// Progress is reported every three seconds at most. Only a failure can come sooner.
#[test]
fn a_failure_does_not_wait_for_the_next_report_of_progress() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.load_pools(&[pool("cpu", 2, 2, &["a"])]);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_description("2 starting");
    shoot.tune(|mcm| mcm.paused = true);
    let (zone, machines) = (shoot.deployment("cpu-z1"), shoot.names("Machine"));
    let set_phase = |phase: &str| {
        let status = json!({"currentStatus": {"phase": phase}});
        shoot.patch_status("Machine", &machines[1], &status);
    };
    let failed = json!({"type": "Create", "state": "Failed", "description": "no such subnet"});
    for (kind, name, failure, cure) in [
        (
            "Machine",
            &machines[0],
            json!({"lastOperation": failed}),
            json!({"lastOperation": null}),
        ),
        (
            "MachineDeployment",
            &zone,
            json!({"failedMachines": [{"name": machines[0], "lastOperation": failed}]}),
            json!({"failedMachines": null}),
        ),
    ] {
        // A busy machine can delay any one report, so one prompt report is the proof.
        shoot.eventually(&format!("a prompt report of the {kind}'s failure"), || {
            shoot.patch_status(kind, name, &failure);
            shoot.await_error("no such subnet");
            let mark = shoot.mark();
            shoot.patch_status(kind, name, &cure);
            shoot.await_worker("the cure", |worker| state(worker) == "Processing");
            set_phase("Running");
            sleep(Duration::from_millis(300));
            shoot.patch_status(kind, name, &failure);
            shoot.await_error("no such subnet");
            let writes = shoot.writes_since(mark);
            set_phase("Pending");
            let mut reports = writes.iter().filter(|r| r.subresource == "status");
            let ends = reports.next().zip(reports.next_back());
            ends.is_some_and(|(cured, failed)| failed.time.duration_since(cured.time).as_secs() < 2)
        });
        shoot.patch_status(kind, name, &cure);
    }
}

pub fn mcm_pod(shoot: &Shoot) {
    shoot.apply(
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}),
    );
    shoot.apply(json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": MCM, "labels": {"role": MCM}},
        "spec": {"containers": [{"name": "main", "image": "example.com/main"}]},
    }));
}

#[test]
fn an_mcm_that_makes_no_set_is_restarted_and_the_error_stands() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    controller.kill();
    mcm_pod(&shoot);
    shoot.tune(|mcm| mcm.paused = true);
    shoot.roll();
    let _controller = shoot.run(&["--mcm=external", "--stall-timeout=1s"]);
    let worker = shoot.await_error("nothing has moved for 1s. pool cpu: 0 of 1 machines updated");
    assert!(worker["status"]["lastError"]["codes"].is_null());
    shoot.eventually("the restart", || {
        shoot.names("Pod").is_empty() && shoot.events("MachineControllerStuck").len() == 1
    });
    assert_eq!(state(&shoot.worker()), "Error");
    shoot.tune(|mcm| mcm.paused = false);
    shoot.await_success();
}

#[test]
fn an_old_error_does_not_fail_the_shoot_again_during_a_healthy_roll() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 2, 2, &["a"])], EXTERNAL);
    let old = json!({"description": "over quota", "codes": ["ERR_INFRA_QUOTA_EXCEEDED"]});
    shoot.patch_status("Worker", "local", &json!({"lastError": old}));
    shoot.tune(|mcm| (mcm.hold_pending, mcm.hold_draining) = (true, true));
    shoot.roll();
    let worker = shoot.await_description("0 of 2 machines updated");
    assert!(worker["status"]["lastError"].is_null());
}

#[test]
fn a_slow_join_or_drain_is_an_error_only_past_the_pools_own_timeout() {
    for (timeout, waiting) in [
        ("machineCreationTimeout", "1 starting"),
        ("machineDrainTimeout", "1 draining"),
    ] {
        let mut slow = pool("cpu", 1, 1, &["a"]);
        slow["machineControllerManager"] = json!({timeout: "8s"});
        let (shoot, mut controller) = Shoot::settled(&[slow], EXTERNAL);
        controller.kill();
        shoot.tune(|mcm| (mcm.hold_pending, mcm.hold_draining) = (waiting == "1 starting", true));
        shoot.roll();
        let start = Timestamp::now().as_second();
        let _controller = shoot.run(&["--mcm=external", "--stall-timeout=3s"]);
        let worker = shoot.await_worker("the stall", |worker| {
            state(worker) == "Error" && description(worker).contains(waiting)
        });
        let failed: Timestamp = worker["status"]["lastError"]["lastUpdateTime"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        assert!(failed.as_second() >= start + 8, "{timeout}: {worker}");
    }
}

#[test]
fn a_paused_deployment_is_named_and_mcm_is_left_alone() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    controller.kill();
    mcm_pod(&shoot);
    let zone = shoot.deployment("cpu-z1");
    let pause = |paused: bool| {
        shoot.patch(
            "MachineDeployment",
            &zone,
            &json!({"spec": {"paused": paused}}),
        )
    };
    pause(true);
    shoot.roll();
    let _controller = shoot.run(&["--mcm=external", "--stall-timeout=1s"]);
    shoot.await_description("it is paused");
    assert_says(&run(&shoot, "status", 0), &["is paused"]);
    sleep(Duration::from_secs(3));
    assert_eq!(
        (state(&shoot.worker()), shoot.names("Pod")),
        ("Processing", vec![MCM.into()])
    );
    pause(false);
    shoot.await_success();
}

#[test]
fn a_preserved_machine_is_no_failure_and_an_available_one_is_ready() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 2, 2, &["a"])], EXTERNAL);
    shoot.tune(|mcm| mcm.paused = true);
    let machines = shoot.names("Machine");
    let preserved = json!({"phase": "Failed", "preserveExpiryTime": "2100-01-01T00:00:00Z"});
    for (machine, status) in machines
        .iter()
        .zip([json!({"phase": "Available"}), preserved])
    {
        shoot.patch_status("Machine", machine, &json!({"currentStatus": status}));
    }
    let report = &run_json(&shoot, "status")["workers"][0];
    assert_eq!(report["health"], "Ready", "{report}");
    assert_eq!(report["pools"][0]["groups"][0]["ready"], 1);
}
