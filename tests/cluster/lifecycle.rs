//! Create, scale, roll, prune and delete, and when each of them is set off.

use serde_json::{Value, json};

use crate::fixtures::{EXTERNAL, FINALIZER, LOCAL, MANAGED, MCM, pool, state};
use crate::harness::{Controller, OPERATION, Shoot, TIMESTAMP, name, private_sandbox};

#[test]
fn a_worker_goes_through_its_life() {
    let shoot = Shoot::new();
    shoot.load(LOCAL);
    let _controller = shoot.run(&[]);
    let worker = shoot.await_success();
    let status = &worker["status"];
    assert_eq!(worker["metadata"]["finalizers"], json!([FINALIZER]));
    assert_eq!(status["lastOperation"]["type"], "Create");
    assert_eq!(status["lastOperation"]["progress"], 100);
    let bounds = |short| json!({"name": shoot.deployment(short), "minimum": 2, "maximum": 4});
    assert_eq!(
        status["machineDeployments"],
        json!([bounds("cpu-z1"), bounds("cpu-z2")])
    );
    assert_eq!(
        status["providerStatus"]["machineImages"][0]["image"],
        "registry.example.com/node:1.0.0"
    );
    assert_eq!(shoot.list("Node").len(), 4);
    assert_eq!(shoot.mcm_replicas(), 1);

    let (first_machines, first_classes) = (shoot.names("Machine"), shoot.names("MachineClass"));
    shoot.edit_pools(|pools| {
        pools[0]["minimum"] = 5.into();
        pools.push(pool("extra", 1, 1, &["a"]));
    });
    assert_eq!(
        shoot.await_success()["status"]["lastOperation"]["type"],
        "Reconcile"
    );
    assert_eq!(shoot.replicas(), [3, 2, 1]);
    assert!(
        first_machines
            .iter()
            .all(|machine| shoot.find("Machine", machine).is_some())
    );

    shoot.edit_pools(|pools| {
        pools[0]["machineImage"]["version"] = "2.0.0".into();
        pools.truncate(1);
    });
    let worker = shoot.await_success();
    assert_eq!(shoot.replicas(), [3, 2]);
    assert_eq!(shoot.list("Machine").len(), 5);
    assert!(
        first_machines
            .iter()
            .all(|machine| shoot.find("Machine", machine).is_none())
    );
    assert_eq!(
        worker["status"]["providerStatus"]["machineImages"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        shoot.events("RollStarted"),
        ["pool cpu: replacing its machines because of machineImage: local 1.0.0 -> local 2.0.0"]
    );
    shoot.eventually("the old classes and their Secrets to go", || {
        let classes = shoot.names("MachineClass");
        classes.len() == 2
            && !classes.contains(&first_classes[0])
            && classes == shoot.class_secrets()
    });

    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
    assert_eq!(shoot.names("Deployment"), [""; 0]);
    assert_eq!(shoot.names("ManagedResource"), [""; 0]);
    assert_eq!(shoot.names("Secret"), ["cloudprovider", "user-data"]);
}

#[test]
fn a_reconcile_that_changes_nothing_writes_only_to_the_worker() {
    for mode in [EXTERNAL, MANAGED] {
        let (shoot, _controller) = Shoot::settled(&[pool("cpu", 2, 4, &["a", "b"])], mode);
        let mark = shoot.mark();
        shoot.reconcile();
        let writes: Vec<_> = shoot
            .writes_since(mark)
            .iter()
            .map(|w| format!("{}/{}", w.resource, w.subresource))
            .collect();
        // The request is in the status before its annotation goes.
        assert_eq!(writes, ["workers/status", "workers/", "workers/status"]);
    }
}

#[test]
fn every_request_advances_the_times_that_gardenlet_waits_for() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    let time = |worker: Value| {
        worker["status"]["machineDeploymentsLastUpdateTime"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let times: Vec<String> = (0..4).map(|_| time(shoot.reconcile())).collect();
    assert!(times.is_sorted_by(|a, b| a < b), "{times:?}");

    let ahead = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1)).to_string();
    shoot.patch(
        "Worker",
        "local",
        &json!({"metadata": {"annotations": {OPERATION: "reconcile", TIMESTAMP: ahead}}}),
    );
    shoot.await_success();
}

#[test]
fn an_edit_waits_for_a_request_unless_requests_are_ignored() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 1, 3, &["a"])], EXTERNAL);
    let mark = shoot.mark();
    shoot.edit_worker(|worker| worker["spec"]["pools"][0]["minimum"] = 2.into());
    // Events are handled in order, so the edit has been seen once this Worker has its error.
    let mut later = shoot.parse(LOCAL).pop().unwrap();
    later["metadata"]["name"] = "second".into();
    shoot.apply(later);
    shoot.eventually("the second Worker's error", || {
        state(&shoot.get("Worker", "second")) == "Error"
    });
    assert!(controller.terminate().success());
    assert!(
        shoot
            .writes_since(mark)
            .iter()
            .all(|write| write.name == "second")
    );
    shoot.delete("Worker", "second");

    let _controller = shoot.run(&["--mcm=external", "--ignore-operation-annotation"]);
    shoot.await_success();
    assert_eq!(shoot.replicas(), [2]);
    shoot.edit_worker(|worker| worker["spec"]["pools"][0]["minimum"] = 3.into());
    shoot.await_success();
    assert_eq!(shoot.replicas(), [3]);
    shoot.edit_shoot(|shoot| shoot["spec"]["hibernation"] = json!({"enabled": true}));
    shoot.eventually("the edit of the Cluster to be taken up", || {
        shoot.replicas() == [0]
    });
}

#[test]
fn a_worker_that_waits_for_state_is_left_alone() {
    let shoot = Shoot::new();
    shoot.load(&LOCAL.replace("operation: reconcile", "operation: wait-for-state"));
    let mark = shoot.mark();
    shoot.run_one_idle_pass(&[]);
    assert!(shoot.writes_since(mark).is_empty());
}

#[test]
fn a_failed_shoot_is_left_alone_until_it_is_retried() {
    let shoot = Shoot::new();
    shoot.load(LOCAL);
    shoot.edit_shoot(|shoot| shoot["status"]["lastOperation"] = json!({"state": "Failed"}));
    let mark = shoot.mark();
    let controller = shoot.run(EXTERNAL);
    controller.await_log("the shoot has failed");
    assert!(shoot.writes_since(mark).is_empty());
    shoot.edit_shoot(|shoot| shoot["status"]["lastOperation"] = json!({"state": "Processing"}));
    shoot.await_success();
}

#[test]
fn a_cluster_that_comes_after_its_worker_is_picked_up() {
    let shoot = Shoot::new();
    let (clusters, rest): (Vec<_>, Vec<_>) = shoot
        .parse(LOCAL)
        .into_iter()
        .partition(|object| object["kind"] == "Cluster");
    for object in rest {
        shoot.apply(object);
    }
    let _controller = shoot.run(EXTERNAL);
    shoot.await_error(&format!("Cluster {} does not exist", shoot.namespace));
    shoot.apply(clusters[0].clone());
    assert_eq!(
        shoot.await_success()["status"]["lastOperation"]["type"],
        "Create"
    );
}

#[test]
fn what_others_own_survives_our_writes() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 3, &["a"])], EXTERNAL);
    let deployment = shoot.deployment("cpu-z1");
    let time = "2026-01-01T00:00:00Z";
    let conditions = json!([{"type": "EveryNodeReady", "status": "True", "reason": "Fine", "message": "", "lastTransitionTime": time, "lastUpdateTime": time}]);
    shoot.patch_status(
        "Worker",
        "local",
        &json!({"conditions": conditions, "providerStatus": {"other": 1}}),
    );
    let foreign = json!({
        "metadata": {"labels": {"theirs": "1"}, "annotations": {"theirs": "1"}},
        "spec": {"progressDeadlineSeconds": 900, "template": {"metadata": {"annotations": {"rolled-at": "noon"}}}},
    });
    shoot.patch("MachineDeployment", &deployment, &foreign);
    let options = json!({"scaleDownUnneededTime": "90m", "scaleDownUtilizationThreshold": "0.4"});
    shoot.edit_pools(|pools| {
        pools[0]["clusterAutoscaler"] = options.clone();
        pools[0]["priority"] = 7.into();
        pools[0]["machineControllerManager"] =
            json!({"machineDrainTimeout": "10m", "nodeConditions": ["A", "B"]});
    });
    let status = shoot.await_success()["status"].take();
    assert_eq!(
        (&status["conditions"], &status["providerStatus"]["other"]),
        (&conditions, &json!(1))
    );
    assert_eq!(status["machineDeployments"][0]["priority"], 7);
    let live = shoot.get("MachineDeployment", &deployment);
    let annotations = &live["metadata"]["annotations"];
    assert_eq!(
        (
            &annotations["theirs"],
            &live["metadata"]["labels"]["theirs"]
        ),
        (&json!("1"), &json!("1"))
    );
    assert_eq!(
        annotations["autoscaler.gardener.cloud/scale-down-unneeded-time"],
        "1h30m0s"
    );
    assert_eq!(
        annotations["autoscaler.gardener.cloud/scale-down-utilization-threshold"],
        "0.4"
    );
    assert_eq!(live["spec"]["progressDeadlineSeconds"], 900);
    let template = &live["spec"]["template"];
    assert_eq!(
        template["metadata"]["annotations"],
        json!({"rolled-at": "noon"})
    );
    assert_eq!(
        (
            &template["spec"]["drainTimeout"],
            &template["spec"]["nodeConditions"]
        ),
        (&json!("10m0s"), &json!("A,B"))
    );

    shoot.edit_pools(|pools| pools[0] = pool("cpu", 1, 3, &["a"]));
    shoot.await_success();
    let live = shoot.get("MachineDeployment", &deployment);
    assert!(
        !live["metadata"]["annotations"]
            .to_string()
            .contains("autoscaler")
    );
    assert!(live["spec"]["template"]["spec"]["drainTimeout"].is_null());
}

#[test]
fn new_user_data_reaches_the_class_without_a_roll() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    let mark = shoot.mark();
    shoot.patch("Secret", "user-data", &json!({"data": {"script": "/wD+"}}));
    shoot.reconcile();
    assert_eq!(shoot.other_writes_since(mark), ["patch secrets"]);
    assert_eq!(
        shoot.get("Secret", &shoot.class_secrets()[0])["data"],
        json!({"userData": "/wD+"})
    );
}

#[test]
fn a_force_deletion_touches_no_machine() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    shoot.edit_shoot(|shoot| {
        shoot["metadata"]["annotations"] =
            json!({"confirmation.gardener.cloud/force-deletion": "T"});
    });
    let mark = shoot.mark();
    shoot.delete_worker();
    shoot.await_no_worker();
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}

#[test]
fn a_managed_mcm_that_does_not_come_up_is_no_success() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], MANAGED);
    controller.kill();
    shoot.tune(|mcm| mcm.hold_deployments = true);
    shoot.request("reconcile");
    let _controller = shoot.run(&["--image", &format!("{MCM}=example.com/broken")]);
    assert_eq!(
        state(&shoot.await_description("waiting for the pods of machine-controller-manager")),
        "Processing"
    );
    shoot.tune(|mcm| mcm.hold_deployments = false);
    shoot.await_success();
}

/// One control plane for all that needs a whole-seed controller.
#[test]
fn a_seed_serves_its_own_workers_and_none_waits_for_another() {
    let sandbox = private_sandbox();
    let with_worker = |edit: &dyn Fn(&mut Value)| {
        let shoot = Shoot::on(&sandbox);
        shoot.load_with(LOCAL, |object| {
            if object["kind"] == "Worker" {
                edit(object);
            }
        });
        shoot
    };
    // The API server must accept what our types refuse.
    let crd = "workers.extensions.gardener.cloud";
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let patch = json!([{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": anything}]);
    sandbox
        .client()
        .patch("CustomResourceDefinition", "", crd, &patch)
        .unwrap();
    let foreign_type = with_worker(&|worker| worker["spec"]["type"] = "other".into());
    let foreign_class = with_worker(&|worker| worker["spec"]["class"] = "garden".into());
    let stuck: Vec<Shoot> = (0..3).map(|_| with_worker(&|_| {})).collect();
    for shoot in &stuck {
        shoot.tune(|mcm| mcm.hold_pending = true);
    }
    let broken = with_worker(&|_| {});

    let kubeconfig = sandbox.kubeconfig_for("seed").unwrap();
    let mark = broken.mark();
    let mut controller = Controller::start(
        &sandbox,
        &kubeconfig,
        &["--mcm=external", "--max-concurrent-reconciles=1"],
    );
    broken.await_success();
    let before = broken.machine_specs();
    broken.eventually("the new schema", || {
        let patch = json!([{"op": "replace", "path": "/spec/pools/0/minimum", "value": "many"}]);
        broken
            .client()
            .patch("Worker", &broken.namespace, "local", &patch)
            .is_ok()
    });
    broken.request("reconcile");
    broken.await_error("spec.pools[0].minimum");
    for shoot in &stuck {
        shoot.await_description("0 of 4 machines ready");
    }
    with_worker(&|worker| worker["spec"]["class"] = "shoot".into()).await_success();
    assert_eq!(broken.machine_specs(), before);

    // An older CRD drops a field in silence, so the deployment never gets the new generation.
    let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/template/properties/spec";
    let narrow =
        json!({"type": "object", "properties": {"class": anything, "nodeTemplate": anything}});
    let older = json!([{"op": "replace", "path": spec, "value": narrow}]);
    sandbox
        .client()
        .patch(
            "CustomResourceDefinition",
            "",
            "machinedeployments.machine.sapcloud.io",
            &older,
        )
        .unwrap();
    let pruned = with_worker(&|_| {});
    pruned.await_success();
    pruned.edit_pools(|pools| pools[0]["machineControllerManager"] = json!({"maxEvictRetries": 3}));
    pruned.await_success();
    assert!(
        pruned.list("MachineDeployment")[0]["spec"]["template"]["spec"]["maxEvictRetries"]
            .is_null()
    );

    // A Worker that cannot be decoded is still listed after a restart, and can be deleted.
    controller.restart();
    broken.delete_worker();
    broken.await_no_worker();
    broken.assert_no_machine_objects();
    for shoot in [&foreign_type, &foreign_class] {
        let touched = sandbox.audit().since(mark, |request| {
            request.user == "seed" && request.namespace == shoot.namespace
        });
        assert!(touched.unwrap().is_empty(), "{}", name(&shoot.worker()));
    }
    let _garden = foreign_class.run(&["--mcm=external", "--extension-classes=garden"]);
    foreign_class.await_success();
}
