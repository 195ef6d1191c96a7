//! Edits that have replaced or removed nodes unasked.

use sandbox::Fate;
use serde_json::{Value, json};

use super::load_aws;
use crate::fixtures::{AWS, EXTERNAL, pool, state};
use crate::harness::Shoot;

/// gardener-extension-provider-aws#1586, #1589, #1598
#[test]
fn virtual_capacity_and_key_order_roll_nothing() {
    for version in ["1.33.4", "1.34.2"] {
        let shoot = Shoot::new();
        let config = json!({
            "apiVersion": "aws.provider.extensions.gardener.cloud/v1alpha1",
            "kind": "WorkerConfig",
            "volume": {"iops": 3000, "throughput": 200},
        });
        load_aws(&shoot, |pool| {
            (pool["kubernetesVersion"], pool["providerConfig"]) = (version.into(), config.clone());
        });
        let _controller = shoot.run(EXTERNAL);
        shoot.await_success();
        let (mark, before) = (shoot.mark(), shoot.machine_specs());
        shoot.edit_pools(|pools| {
            pools[0]["providerConfig"]["nodeTemplate"] =
                json!({"virtualCapacity": {"example.com/slot": "4"}});
        });
        shoot.await_success();
        assert_eq!(shoot.machine_specs(), before, "{version}");
        assert_eq!(shoot.other_writes_since(mark), ["patch machineclasses"; 2]);
        assert_eq!(
            shoot.list("MachineClass")[0]["nodeTemplate"]["virtualCapacity"],
            json!({"example.com/slot": "4"})
        );

        // Only text can have its keys in another order.
        let classes = |text: String| {
            let file = shoot
                .sandbox
                .dir()
                .join(format!("{}.yaml", shoot.namespace));
            std::fs::write(&file, text).unwrap();
            let output = shoot.cli(&["render", "-f", file.to_str().unwrap()]);
            assert!(output.status.success());
            output.stdout
        };
        let example = AWS.replace("1.34.2", version);
        let reordered = example.replace(
            "{name: data, iops: 6000, throughput: 250}",
            "{throughput: 250, iops: 6000, name: data}",
        );
        assert_ne!(example, reordered);
        assert_eq!(classes(example), classes(reordered));
    }
}

/// gardener#4910, machine-controller-manager#798
#[test]
fn zones_without_surge_get_a_warning_or_on_request_surge() {
    let shoot = Shoot::new();
    load_aws(&shoot, |pool| {
        pool["zones"] = json!(["eu-west-1a", "eu-west-1b", "eu-west-1c"]);
        (pool["minimum"], pool["maxSurge"]) = (3.into(), 1.into());
    });
    let surges = || -> Vec<Value> {
        shoot
            .list("MachineDeployment")
            .iter()
            .map(|d| d["spec"]["strategy"]["rollingUpdate"]["maxSurge"].clone())
            .collect()
    };
    let mut controller = shoot.run(crate::fixtures::AS_GO);
    shoot.await_success();
    assert_eq!(surges(), [1, 0, 0]);
    shoot.edit_pools(|pools| pools[0]["nodeAgentSecretName"] = "for-another-image".into());
    shoot.await_success();
    let warnings = shoot.events("ZonesDrainFirst");
    assert_eq!(
        warnings.len(),
        2,
        "when the zones are created, and when they roll"
    );
    assert!(
        warnings[0].contains("both 0 in eu-west-1b, eu-west-1c")
            && warnings[0].contains("--safe-surge"),
        "{warnings:?}"
    );

    controller.kill();
    let machines = shoot.names("Machine");
    let _controller = shoot.run(EXTERNAL);
    shoot.reconcile();
    assert_eq!(surges(), [1, 1, 1]);
    assert_eq!(
        (
            shoot.names("Machine"),
            shoot.events("ZonesDrainFirst").len()
        ),
        (machines, 2)
    );
}

/// gardener#1587, gardener-extension-provider-aws#30
#[test]
fn new_zones_arrive_before_an_old_one_shrinks() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 1, 30, &["a"])], EXTERNAL);
    shoot.scale("cpu-z1", 12);
    shoot.eventually("12 nodes", || shoot.list("Node").len() == 12);
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.edit_pools(|pools| pools[0]["zones"] = json!(["a", "b", "c"]));
    shoot.await_description("12 of 14 machines ready");
    controller.restart();
    shoot.request("reconcile");
    shoot.await_worker("another pass", |worker| {
        worker["metadata"]["annotations"]["gardener.cloud/operation"].is_null()
    });
    shoot.await_description("12 of 14 machines ready");
    assert_eq!(shoot.replicas(), [12, 1, 1]);
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
    assert_eq!(shoot.replicas(), [10, 1, 1]);
    assert!(
        !json!(shoot.list("MachineDeployment"))
            .to_string()
            .contains("arriving\":\"true")
    );
}

/// gardener-extension-provider-aws#1424
#[test]
fn a_deployment_is_never_pointed_at_another_zone_in_silence() {
    let shoot = Shoot::new();
    load_aws(&shoot, |pool| pool["nodeTemplate"] = Value::Null);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_success();
    let mark = shoot.mark();
    shoot.edit_pools(|pools| pools[0]["zones"] = json!(["eu-west-1b", "eu-west-1a"]));
    shoot.await_error("has machines in eu-west-1a and would be pointed at eu-west-1b");
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
    let consent =
        json!({"gardener-worker.extensions.gardener.cloud/accept-zone-change": "other, cpu"});
    shoot.patch(
        "Worker",
        "aws",
        &json!({"metadata": {"annotations": consent}}),
    );
    shoot.await_success();
    assert_eq!(
        shoot.list("MachineClass")[0]["providerSpec"]["networkInterfaces"][0]["subnetID"],
        "subnet-0000000000000000b"
    );
}

/// gardener#9925, #14189
#[test]
fn a_decision_of_the_autoscaler_between_read_and_write_stays() {
    let shoot = Shoot::new();
    shoot.load_pools(&[pool("cpu", 1, 10, &["a"])]);
    let (proxy, _controller) = shoot.run_behind_proxy(EXTERNAL);
    shoot.await_success();
    // First with a write that leaves the replicas alone, then with one that would have capped them.
    for (field, value) in [("labels", json!({"new": "label"})), ("maximum", json!(5))] {
        shoot.scale("cpu-z1", 6);
        let (client, namespace, deployment) = (
            shoot.client().clone(),
            shoot.namespace.clone(),
            shoot.deployment("cpu-z1"),
        );
        let mut autoscaler = Some(json!({"spec": {"replicas": 4}}));
        proxy.decide(move |call| {
            if let Some(patch) =
                autoscaler.take_if(|_| call.is_write() && call.path.ends_with(&deployment))
            {
                client
                    .patch("MachineDeployment", &namespace, &deployment, &patch)
                    .unwrap();
            }
            Fate::Pass
        });
        shoot.edit_pools(|pools| pools[0][field] = value.clone());
        shoot.await_success();
        assert_eq!(shoot.replicas(), [4], "{field}");
    }
}

/// gardener#2459, #15344, machine-controller-manager#1061
#[test]
fn there_is_no_success_in_mid_roll_and_a_draining_machine_keeps_its_class() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 3, 3, &["a"])], EXTERNAL);
    let (deployment, old_class) = (
        shoot.deployment("cpu-z1"),
        shoot.names("MachineClass").remove(0),
    );
    let undone = |text: &str| assert_eq!(state(&shoot.await_description(text)), "Processing");
    shoot.tune(|mcm| mcm.paused = true);
    shoot.edit_pools(|pools| pools[0]["machineType"] = "large".into());
    undone("waiting for machine-controller-manager");

    // The last old machine outlives its set, and the counters say that all is done.
    let last = format!("{deployment}-last");
    shoot.apply(json!({
        "apiVersion": "machine.sapcloud.io/v1alpha1",
        "kind": "Machine",
        "metadata": {"name": last, "labels": {"name": deployment}, "finalizers": ["example.com/drain"]},
        "spec": {"class": {"kind": "MachineClass", "name": old_class}},
    }));
    shoot.delete("Machine", &last);
    shoot.tune(|mcm| mcm.paused = false);
    shoot.eventually("three new nodes and one old machine", || {
        let (old, new): (Vec<_>, Vec<_>) = shoot
            .list("Machine")
            .into_iter()
            .partition(|m| m["spec"]["class"]["name"] == old_class);
        let running = new
            .iter()
            .filter(|m| m["status"]["currentStatus"]["phase"] == "Running");
        running.count() == 3 && old.len() == 1
    });
    undone("3 of 3 machines updated, 1 draining");
    shoot.eventually("the old set to go", || {
        shoot.list("MachineSet").len() == 1
            && shoot.get("MachineDeployment", &deployment)["status"]["replicas"] == 3
    });
    shoot.tune(|mcm| mcm.paused = true);
    shoot.patch_status(
        "MachineDeployment",
        &deployment,
        &json!({"replicas": 3, "updatedReplicas": 1, "availableReplicas": 3}),
    );
    undone("1 of 3 machines updated");
    shoot.patch_status(
        "MachineDeployment",
        &deployment,
        &json!({"updatedReplicas": 3}),
    );
    undone("3 of 3 machines updated, 1 draining");
    for kind in ["MachineClass", "Secret"] {
        assert!(shoot.get(kind, &old_class)["metadata"]["deletionTimestamp"].is_null());
    }
    shoot.patch("Machine", &last, &json!({"metadata": {"finalizers": null}}));
    shoot.tune(|mcm| mcm.paused = false);
    shoot.await_success();
    shoot.eventually("the old class to go", || {
        shoot.find("MachineClass", &old_class).is_none()
    });
}
