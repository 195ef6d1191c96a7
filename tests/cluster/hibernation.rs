//! Hibernate and wake, with an MCM of our own and with gardenlet's.

use serde_json::json;

use crate::fixtures::{EXTERNAL, MANAGED, MCM, pool};
use crate::harness::Shoot;

#[test]
fn a_managed_shoot_sleeps_and_wakes() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 2, 8, &["a", "b"])], MANAGED);
    shoot.control_plane_deployment("cluster-autoscaler", 1);
    let autoscaler = || shoot.get("Deployment", "cluster-autoscaler")["spec"]["replicas"].take();
    shoot.scale("cpu-z1", 3);
    shoot.eventually("four nodes", || shoot.list("Node").len() == 4);
    let classes = shoot.names("MachineClass");

    shoot.tune(|mcm| mcm.hold_draining = true);
    shoot.hibernate(true);
    let worker = shoot.await_success();
    assert_eq!(
        (shoot.replicas(), shoot.list("Machine").len()),
        (vec![0, 0], 0)
    );
    assert_eq!((shoot.mcm_replicas(), autoscaler()), (json!(0), json!(0)));
    assert_eq!(worker["status"]["machineDeployments"][0]["minimum"], 1);
    let mark = shoot.mark();
    shoot.reconcile();
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);

    shoot.hibernate(false);
    shoot.await_success();
    assert_eq!(
        (shoot.replicas(), shoot.list("Node").len()),
        (vec![1, 1], 2)
    );
    assert_eq!((shoot.mcm_replicas(), autoscaler()), (json!(1), json!(1)));
    assert_eq!(shoot.names("MachineClass"), classes);
}

#[test]
fn a_shoot_that_is_created_asleep_never_starts_mcm_until_it_is_deleted() {
    let shoot = Shoot::new();
    shoot.load_pools(&[pool("cpu", 2, 2, &["a"])]);
    shoot.hibernate(true);
    let _controller = shoot.run(MANAGED);
    shoot.await_success();
    assert_eq!(shoot.get("Deployment", MCM)["metadata"]["generation"], 1);
    assert_eq!(
        (shoot.mcm_replicas(), shoot.replicas()),
        (json!(0), vec![0])
    );
    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
}

#[test]
fn gardenlets_mcm_is_only_scaled() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 1);
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let mark = shoot.mark();
    let _controller = shoot.run(&[]);
    shoot.await_success();
    shoot.hibernate(true);
    shoot.await_success();
    assert_eq!(shoot.mcm_replicas(), 0);
    // A sleeping shoot's MCM has to let go of the deployments.
    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
    let mut writes = shoot.other_writes_since(mark);
    writes.retain(|write| !write.contains("machine") && !write.contains("secrets"));
    assert_eq!(writes, ["patch deployments"; 2]);
}

#[test]
fn an_mcm_that_others_have_stopped_stays_stopped_in_a_shoot_that_is_awake() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 0);
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_description("waiting for machine-controller-manager");
    assert_eq!(shoot.mcm_replicas(), 0);
}

#[test]
fn a_machine_that_outlives_a_short_sleep_is_drained_again() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    let machines = shoot.names("Machine");
    let forced = || shoot.list("Machine")[0]["metadata"]["labels"]["force-deletion"].take();
    shoot.tune(|mcm| mcm.paused = true);
    shoot.hibernate(true);
    shoot.eventually("the label", || {
        forced() == "True" && shoot.replicas() == [0]
    });
    shoot.hibernate(false);
    shoot.eventually("the label to go", || {
        forced().is_null() && shoot.replicas() == [1]
    });
    shoot.tune(|mcm| mcm.paused = false);
    shoot.await_success();
    assert_eq!(shoot.names("Machine"), machines);
}

#[test]
fn what_dependency_watchdog_has_stopped_stays_stopped() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 2, &["a"])], MANAGED);
    shoot.control_plane_deployment("cluster-autoscaler", 1);
    let names = [MCM, "cluster-autoscaler"];
    let replicas = || names.map(|name| shoot.get("Deployment", name)["spec"]["replicas"].take());
    for (protection, expected) in [(json!(""), 0), (json!(null), 1)] {
        let key = "dependency-watchdog.gardener.cloud/meltdown-protection-active";
        let patch =
            json!({"metadata": {"annotations": {key: protection}}, "spec": {"replicas": 0}});
        for name in names {
            shoot.patch("Deployment", name, &patch);
        }
        shoot.reconcile();
        assert_eq!(replicas(), [expected; 2]);
    }
}
