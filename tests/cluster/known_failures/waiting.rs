//! Waits that have blocked a shoot, or have ended too early.

use std::time::Duration;

use sandbox::Fate;
use serde_json::json;

use super::load_aws;
use crate::fixtures::{EXTERNAL, MANAGED, MCM, pool, state};
use crate::harness::Shoot;
use crate::progress::mcm_pod;

/// gardener#184, #6200
#[test]
fn a_pool_that_gets_no_machines_does_not_block_its_cure() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| {
        (mcm.only_pool, mcm.fail_creation) = (Some("a".into()), Some("out of stock".into()));
    });
    shoot.load_pools(&[pool("a", 1, 1, &["a"]), pool("b", 1, 2, &["a"])]);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_error("out of stock");
    shoot.edit_pools(|pools| pools[1]["maximum"] = 9.into());
    shoot.await_worker("the new bounds", |worker| {
        worker["status"]["machineDeployments"][1]["maximum"] == 9
    });
    shoot.edit_pools(|pools| drop(pools.remove(0)));
    shoot.await_success();
    assert_eq!(shoot.names("MachineDeployment"), [shoot.deployment("b-z1")]);
}

/// gardener#11271, #14219, #14220
#[test]
fn many_pools_are_written_in_bounded_parallel_and_only_once() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| mcm.instant = true);
    let (proxy, _controller) = shoot.run_behind_proxy(EXTERNAL);
    proxy.decide(|_| Fate::Delay(Duration::from_millis(250)));
    let mark = shoot.mark();
    shoot.load_pools(
        &(0..300)
            .map(|index| pool(&format!("p{index}"), 1, 1, &["a"]))
            .collect::<Vec<_>>(),
    );
    shoot.await_success();
    shoot.reconcile();
    assert_eq!(shoot.other_writes_since(mark).len(), 900);
    assert!(
        (8..=32).contains(&proxy.most_parallel_writes()),
        "{}",
        proxy.most_parallel_writes()
    );
}

/// gardener#11879
#[test]
fn an_mcm_that_has_made_its_sets_is_not_restarted() {
    let shoot = Shoot::new();
    mcm_pod(&shoot);
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let mut controller = shoot.run(EXTERNAL);
    shoot.await_description("1 starting");
    controller.kill();
    let _controller = shoot.run(&["--mcm=external", "--stall-timeout=1s"]);
    shoot.await_error("nothing has moved");
    assert_eq!(shoot.names("Pod"), [MCM]);
}

/// gardener#2784, #7151
#[test]
fn a_pool_is_removed_from_a_sleeping_shoot_without_waiting_for_mcm() {
    let (shoot, _controller) =
        Shoot::settled(&[pool("a", 1, 1, &["a"]), pool("b", 1, 1, &["a"])], MANAGED);
    shoot.hibernate(true);
    shoot.await_success();
    shoot.edit_pools(|pools| pools[0] = pool("c", 1, 1, &["a"]));
    shoot.await_success();
    assert_eq!(shoot.mcm_replicas(), 0);
    assert!(
        shoot.get("MachineDeployment", &shoot.deployment("a-z1"))["metadata"]["deletionTimestamp"]
            .is_string()
    );
    // The pool comes back while its old objects are still going.
    shoot.edit_worker(|worker| worker["spec"]["pools"][0] = pool("a", 1, 1, &["a"]));
    shoot.hibernate(false);
    shoot.await_success();
    assert_eq!(
        shoot.names("MachineDeployment"),
        ["a-z1", "b-z1"].map(|short| shoot.deployment(short))
    );
    assert_eq!(shoot.list("Node").len(), 2);
}

/// gardener#2691, #7350
#[test]
fn mcm_runs_until_the_last_machine_is_gone_and_its_errors_are_reported() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 1);
    shoot.tune(|mcm| (mcm.hold_pending, mcm.hold_deletion) = (true, true));
    load_aws(&shoot, |_| {});
    let _controller = shoot.run(&[]);
    shoot.await_description("2 starting");
    shoot.control_plane_deployment(MCM, 0);
    shoot.hibernate(true);
    assert_eq!(
        state(&shoot.await_description("hibernating: 2 machines left")),
        "Processing"
    );
    assert_eq!(shoot.mcm_replicas(), 1);

    shoot.tune(|mcm| {
        (mcm.hold_deletion, mcm.fail_deletion) =
            (false, Some("AuthFailure: the key is revoked".into()));
    });
    let worker = shoot.await_error("AuthFailure: the key is revoked");
    assert_eq!(
        worker["status"]["lastError"]["codes"],
        json!(["ERR_INFRA_UNAUTHENTICATED"])
    );
    assert_eq!(shoot.mcm_replicas(), 1);
    shoot.tune(|mcm| mcm.fail_deletion = None);
    shoot.await_success();
    assert_eq!(
        (shoot.mcm_replicas(), shoot.list("Machine").len()),
        (json!(0), 0)
    );
}
