//! A Worker's life on any cluster where the chart is installed with `mcm.mode=external`.

use std::path::Path;

use sandbox::{Client, Simulator, parse_yaml};
use serde_json::{Value, json};

use crate::harness::{OPERATION, eventually, is_ready, name};

/// Works in a new namespace, with a simulated MCM whose machines are bare Node objects.
pub fn lifecycle(kubeconfig: &Path) {
    let client = Client::connect(kubeconfig).unwrap();
    let namespace = &format!("shoot--e2e--{}", jiff::Timestamp::now().as_millisecond());
    let _mcm = Simulator::attach(&client, namespace).unwrap();
    let example = include_str!("../../manifests/examples/local.yaml");
    for object in parse_yaml(&example.replace("shoot--demo--local", namespace)).unwrap() {
        client.apply(&object).unwrap();
    }
    let list = |kind| client.list(kind, namespace).unwrap();
    let await_machines = |step: &str, count| {
        eventually(&format!("Worker {namespace}/local to {step}"), || {
            is_ready(&list("Worker")[0])
        });
        let machines = list("Machine");
        let running = |machine: &&Value| machine["status"]["currentStatus"]["phase"] == "Running";
        let names: Vec<_> = machines
            .iter()
            .filter(running)
            .map(|m| name(m).to_owned())
            .collect();
        assert_eq!((machines.len(), names.len()), (count, count), "{step}");
        names
    };
    let request = || {
        let patch = json!({"metadata": {"annotations": {OPERATION: "reconcile"}}});
        client.patch("Worker", namespace, "local", &patch).unwrap();
    };
    let old = await_machines("be created", 4);

    let image =
        json!([{"op": "replace", "path": "/spec/pools/0/machineImage/version", "value": "2.0.0"}]);
    client.patch("Worker", namespace, "local", &image).unwrap();
    request();
    let new = await_machines("roll", 4);
    assert!(new.iter().all(|machine| !old.contains(machine)));

    for (enabled, step, count) in [(true, "hibernate", 0), (false, "wake", 4)] {
        let patch = json!({"spec": {"shoot": {"spec": {"hibernation": {"enabled": enabled}}}}});
        client.patch("Cluster", "", namespace, &patch).unwrap();
        request();
        await_machines(step, count);
    }

    client.delete("Worker", namespace, "local").unwrap();
    eventually("the Worker to go", || list("Worker").is_empty());
    for kind in ["MachineDeployment", "MachineSet", "Machine", "MachineClass"] {
        assert!(list(kind).is_empty(), "a {kind} is left");
    }
    for kind in ["Cluster", "Namespace"] {
        client.delete(kind, "", namespace).unwrap();
    }
}

#[test]
#[ignore = "needs a cluster: make kind-test"]
fn a_worker_lives_on_the_given_cluster() {
    let kubeconfig =
        std::env::var_os("E2E_KUBECONFIG").expect("E2E_KUBECONFIG must name a kubeconfig");
    lifecycle(Path::new(&kubeconfig));
}
