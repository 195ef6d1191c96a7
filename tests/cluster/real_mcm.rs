//! Our objects in the hands of the real machine-controller-manager.

use serde_json::{Value, json};

use crate::harness::Shoot;

fn phases(shoot: &Shoot) -> Vec<Value> {
    let phase = |machine: &Value| machine["status"]["currentStatus"]["phase"].clone();
    shoot.list("Machine").iter().map(phase).collect()
}

fn set_hibernation(shoot: &Shoot, enabled: bool) {
    shoot.edit_shoot(|manifest| manifest["spec"]["hibernation"] = json!({"enabled": enabled}));
    shoot.reconcile();
    // gardenlet records the outcome only afterwards.
    shoot.edit_shoot(|manifest| manifest["status"]["hibernated"] = enabled.into());
}

#[test]
#[ignore = "needs Go: make test-mcm"]
fn a_worker_is_created_rolled_hibernated_woken_and_deleted() {
    let shoot = Shoot::with_real_mcm();
    shoot.load(include_str!("../../manifests/examples/local.yaml"));
    shoot.edit_worker(|worker| {
        let pool = &mut worker["spec"]["pools"][0];
        (pool["minimum"], pool["maxSurge"]) = (2.into(), 2.into());
    });
    let _controller = shoot.run(&[]);
    shoot.await_success();
    assert_eq!(phases(&shoot), ["Running"; 2]);
    let (old_machines, old_classes) = (shoot.names("Machine"), shoot.names("MachineClass"));
    assert_eq!(shoot.names("Node"), old_machines);

    shoot.edit_worker(|worker| {
        worker["spec"]["pools"][0]["machineImage"]["version"] = "2.0.0".into();
    });
    shoot.reconcile();
    assert_eq!(phases(&shoot), ["Running"; 2]);
    assert!(
        shoot
            .names("Machine")
            .iter()
            .all(|machine| !old_machines.contains(machine))
    );
    shoot.eventually("the old classes to go", || {
        shoot
            .names("MachineClass")
            .iter()
            .all(|class| !old_classes.contains(class))
    });

    set_hibernation(&shoot, true);
    assert!(shoot.list("Machine").is_empty() && shoot.list("Node").is_empty());
    let mcm = shoot.get("Deployment", "machine-controller-manager");
    assert_eq!(mcm["spec"]["replicas"], 0);

    set_hibernation(&shoot, false);
    assert_eq!(phases(&shoot), ["Running"; 2]);

    shoot.delete("Worker", "local");
    shoot.eventually("the Worker to go", || shoot.list("Worker").is_empty());
    for kind in [
        "MachineDeployment",
        "MachineSet",
        "Machine",
        "MachineClass",
        "Node",
    ] {
        assert_eq!(shoot.names(kind), [""; 0], "{kind}");
    }
    for secret in shoot.list("Secret") {
        assert!(
            secret["metadata"]["finalizers"].is_null(),
            "{}",
            secret["metadata"]
        );
    }
}
