//! Updates in place keep the machines, and gardenlet learns of their end from a hash in the status.

use serde_json::{Value, json};

use crate::fixtures::{EXTERNAL, pool, state};
use crate::harness::{Shoot, is_ready};

fn in_place(strategy: &str) -> Value {
    let mut pool = pool("cpu", 2, 2, &["a"]);
    pool["updateStrategy"] = strategy.into();
    pool["kubernetesVersion"] = "1.34.3".into();
    pool["nodeAgentSecretName"] = "agent".into();
    pool["maxSurge"] = 0.into();
    pool["maxUnavailable"] = 1.into();
    pool
}

fn hashes(worker: &Value) -> &Value {
    &worker["status"]["inPlaceUpdates"]["workerPoolToHashMap"]
}

#[test]
fn an_automatic_update_keeps_its_hash_until_the_last_machine() {
    let (shoot, _controller) = Shoot::settled(
        &[in_place("AutoInPlaceUpdate"), pool("plain", 1, 1, &["a"])],
        EXTERNAL,
    );
    let (machines, first) = (shoot.names("Machine"), hashes(&shoot.worker()).clone());
    assert_eq!(
        first.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["cpu"]
    );
    let spec = shoot.get("MachineDeployment", &shoot.deployment("cpu-z1"))["spec"].take();
    let limits = json!({"maxSurge": 0, "maxUnavailable": 1, "orchestrationType": "Auto"});
    assert_eq!(
        spec["strategy"],
        json!({"type": "InPlaceUpdate", "inPlaceUpdate": limits})
    );
    assert_eq!(
        spec["template"]["metadata"]["labels"]["worker.gardener.cloud/name"],
        "local"
    );

    shoot.tune(|mcm| mcm.hold_in_place_update = true);
    shoot.roll();
    let worker = shoot.await_description("0 of 2 machines updated, 1 updating in place");
    assert_eq!((state(&worker), hashes(&worker)), ("Processing", &first));
    assert_eq!(
        shoot.events("InPlaceUpdateStarted"),
        [
            "pool cpu: updating its machines in place because of machineImage.version: 1.0.0 -> 2.0.0"
        ]
    );
    shoot.tune(|mcm| mcm.hold_in_place_update = false);
    let worker = shoot.await_success();
    assert!(hashes(&worker)["cpu"].is_string() && *hashes(&worker) != first);
    assert_eq!(shoot.names("Machine"), machines);

    shoot.edit_pools(|pools| drop(pools.remove(0)));
    assert!(hashes(&shoot.await_success()).is_null());
}

#[test]
fn a_manual_update_succeeds_at_once_and_is_followed_without_a_request() {
    let (shoot, mut controller) = Shoot::settled(&[in_place("ManualInPlaceUpdate")], EXTERNAL);
    let (machines, first) = (shoot.names("Machine"), hashes(&shoot.worker()).clone());
    shoot.roll();
    assert_eq!(*hashes(&shoot.await_success()), first);
    assert_eq!(shoot.names("MachineClass").len(), 2);

    let select = |node: &str| {
        shoot.patch("Node", node, &json!({"metadata": {"labels": {"node.machine.sapcloud.io/selected-for-update": "true"}}}))
    };
    let updated = || shoot.list("MachineDeployment")[0]["status"]["updatedReplicas"].take();
    let nodes = shoot.names("Node");
    shoot.tune(|mcm| mcm.hold_in_place_update = true);
    select(&nodes[0]);
    shoot.await_description("1 updating in place");
    shoot.tune(|mcm| mcm.hold_in_place_update = false);
    assert_eq!(*hashes(&shoot.await_success()), first);

    // The last machine is updated while no controller is watching.
    controller.kill();
    select(&nodes[1]);
    shoot.eventually("both to be updated", || updated() == 2);
    controller.restart();
    shoot.await_worker("the new hash", |worker| {
        is_ready(worker) && *hashes(worker) != first
    });
    assert_eq!(shoot.names("Machine"), machines);
}

#[test]
fn a_pools_hash_waits_for_no_other_pool_and_for_no_taint() {
    let pools = [in_place("AutoInPlaceUpdate"), pool("plain", 1, 1, &["a"])];
    let (shoot, _controller) = Shoot::settled(&pools, EXTERNAL);
    let first = hashes(&shoot.worker()).clone();
    shoot.tune(|mcm| (mcm.hold_pending, mcm.hold_critical_components) = (true, true));
    shoot.edit_pools(|pools| {
        for pool in pools {
            pool["machineImage"]["version"] = "2.0.0".into();
        }
    });
    let worker = shoot.await_worker("the new hash", |worker| *hashes(worker) != first);
    assert!(hashes(&worker)["cpu"].is_string() && state(&worker) == "Processing");
    let tainted = || {
        let nodes = shoot.list("Node").into_iter();
        nodes
            .filter(|node| {
                node["spec"]
                    .to_string()
                    .contains("critical-components-not-ready")
            })
            .count()
    };
    shoot.eventually("both nodes to be tainted", || tainted() == 2);
    shoot.tune(|mcm| (mcm.hold_pending, mcm.hold_critical_components) = (false, false));
    assert_eq!(hashes(&shoot.await_success()), hashes(&worker));
    shoot.eventually("the taints to go", || tainted() == 0);
}
