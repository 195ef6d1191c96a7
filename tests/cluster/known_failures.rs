//! Ways in which Worker extensions have failed their users. Each test names the upstream reports.

use std::time::Duration;

use sandbox::Fate;
use serde_json::{Value, json};

use crate::fixtures::{AWS, EXTERNAL, FINALIZER, LOCAL, MANAGED, MCM, description, pool, state};
use crate::harness::Shoot;
use crate::migration::{arrive, compressed, saved, saved_names};
use crate::progress::mcm_pod;

/// The AWS example with its first pool alone, edited, and a third zone in the infrastructure.
fn load_aws(shoot: &Shoot, edit: impl Fn(&mut Value)) {
    shoot.load_with(AWS, |object| {
        if object["kind"] == "Worker" {
            let subnets = &mut object["spec"]["infrastructureProviderStatus"]["vpc"]["subnets"];
            subnets
                .as_array_mut()
                .unwrap()
                .push(json!({"purpose": "nodes", "zone": "eu-west-1c", "id": "subnet-c"}));
            object["spec"]["pools"].as_array_mut().unwrap().truncate(1);
            edit(&mut object["spec"]["pools"][0]);
        }
    });
}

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
    let mut controller = shoot.run(EXTERNAL);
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
    let _controller = shoot.run(&["--mcm=external", "--safe-surge"]);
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

/// gardener#2453, #3178, #4947
#[test]
fn deletion_trusts_no_cache_and_says_what_is_left() {
    let shoot = Shoot::new();
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let (proxy, _controller) = shoot.run_behind_proxy(EXTERNAL);
    shoot.await_success();
    let mut class = shoot.list("MachineClass").remove(0);
    class["metadata"] = json!({"name": "unseen", "finalizers": ["example.com/slow"]});
    shoot.apply(class);
    shoot.tune(|mcm| (mcm.hold_deletion, mcm.hold_secrets) = (true, true));
    shoot.delete_worker();
    shoot.await_description("deleting: 1 machine, 1 MachineSet and 1 MachineDeployment left");
    assert!(
        shoot
            .list("MachineClass")
            .iter()
            .all(|class| class["metadata"]["deletionTimestamp"].is_null())
    );

    // The machine goes while no watch is open.
    proxy.decide(|call| {
        if call.watch {
            Fate::Refuse(410)
        } else {
            Fate::Pass
        }
    });
    proxy.cut_watches();
    shoot.tune(|mcm| mcm.hold_deletion = false);
    shoot.eventually("the deployment to go", || {
        shoot.list("MachineDeployment").is_empty()
    });
    proxy.decide(|_| Fate::Pass);
    shoot
        .await_description("waiting for MachineClass unseen to go; it is held by example.com/slow");
    shoot.patch(
        "MachineClass",
        "unseen",
        &json!({"metadata": {"finalizers": null}}),
    );
    shoot.await_description("waiting for Secret");
    shoot.patch(
        "Secret",
        &shoot.class_secrets()[0],
        &json!({"metadata": {"finalizers": null}}),
    );
    let worker = shoot.await_description("release Secret cloudprovider");
    assert_eq!(
        (state(&worker), &worker["metadata"]["finalizers"]),
        ("Processing", &json!([FINALIZER]))
    );
    shoot.tune(|mcm| mcm.hold_secrets = false);
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
    assert!(shoot.get("Secret", "cloudprovider")["metadata"]["finalizers"].is_null());
}

/// gardener-extension-provider-aws#660
#[test]
fn a_retired_image_neither_rolls_nor_blocks_deletion() {
    let shoot = Shoot::new();
    load_aws(&shoot, |_| {});
    let _controller = shoot.run(&[]);
    let mut images = shoot.await_success()["status"]["providerStatus"]["machineImages"].take();
    assert!(
        images[0]
            .as_object_mut()
            .unwrap()
            .remove("architecture")
            .is_some()
    );
    shoot.patch_status(
        "Worker",
        "aws",
        &json!({"providerStatus": {"machineImages": images}}),
    );
    shoot.edit("Cluster", &shoot.namespace, |cluster| {
        cluster["spec"]["cloudProfile"]["spec"]["providerConfig"]["machineImages"][0]["versions"]
            .as_array_mut()
            .unwrap()
            .remove(0);
    });
    let mark = shoot.mark();
    shoot.reconcile();
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
}

/// gardener#4820, #5471, #8742, #8943
#[test]
fn a_restore_neither_loses_nor_revives_a_machine() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 0);
    let state = saved(&shoot, 3);
    arrive(&shoot, &compressed(&state));
    let proxy = sandbox::Proxy::start(&shoot.kubeconfig("controller")).unwrap();
    proxy.decide(|call| {
        if call.body["status"]["lastOperation"]["state"] == "Succeeded" {
            Fate::Refuse(403)
        } else {
            Fate::Pass
        }
    });
    let mark = shoot.mark();
    let mut controller = shoot.run_through(&proxy, &[]);
    let worker = shoot.await_error("refused by the proxy");
    assert_eq!(
        worker["status"]["machineDeployments"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(
        (shoot.names("Machine"), shoot.replicas()),
        (saved_names(&state), vec![3, 3])
    );
    let mut order = shoot.other_writes_since(mark);
    order.dedup();
    let created = [
        "secrets",
        "machineclasses",
        "machines",
        "machinesets",
        "machinedeployments",
    ]
    .map(|r| format!("create {r}"));
    assert_eq!(
        order,
        [&created[..], &["patch deployments".into()]].concat()
    );

    controller.kill();
    shoot.scale("cpu-z1", 2);
    shoot.eventually("a machine to go", || shoot.list("Machine").len() == 5);
    let (mark, machines) = (shoot.mark(), shoot.names("Machine"));
    proxy.decide(|_| Fate::Pass);
    controller.restart();
    shoot.await_success();
    assert_eq!(
        (shoot.names("Machine"), shoot.other_writes_since(mark)),
        (machines, vec![])
    );
}

#[test]
fn a_sleeping_shoot_is_restored_from_empty_state() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 0);
    arrive(&shoot, &Value::Null);
    shoot.edit_shoot(|shoot| {
        (shoot["spec"]["hibernation"], shoot["status"]["hibernated"]) =
            (json!({"enabled": true}), true.into());
    });
    let _controller = shoot.run(&[]);
    assert_eq!(
        shoot.await_success()["status"]["lastOperation"]["type"],
        "Restore"
    );
    assert_eq!(
        (shoot.replicas(), shoot.mcm_replicas()),
        (vec![0, 0], json!(0))
    );
}

/// gardener#2741, #3662, #10101
#[test]
fn each_failure_of_the_cloud_gets_its_own_code() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| mcm.hold_pending = true);
    let _controller = shoot.run(EXTERNAL);
    for (index, (message, codes)) in [
        (
            "RequestLimitExceeded: slow down",
            json!(["ERR_INFRA_RATE_LIMITS_EXCEEDED"]),
        ),
        (
            "VcpuLimitExceeded: more vCPU than your limit",
            json!(["ERR_INFRA_QUOTA_EXCEEDED"]),
        ),
        (
            "InsufficientInstanceCapacity: try another zone",
            json!(["ERR_INFRA_RESOURCES_DEPLETED"]),
        ),
        ("something never seen before", Value::Null),
    ]
    .into_iter()
    .enumerate()
    {
        shoot.tune(|mcm| mcm.fail_creation = Some(message.into()));
        if index == 0 {
            load_aws(&shoot, |pool| {
                (pool["zones"], pool["minimum"]) = (json!(["eu-west-1a"]), 1.into());
            });
        }
        shoot.await_worker(message, |w| {
            description(w).contains(message) && w["status"]["lastError"]["codes"] == codes
        });
    }
}

/// gardener-extension-provider-aws#790
#[test]
fn unrelated_secrets_are_never_read() {
    let shoot = Shoot::new();
    shoot.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "unrelated"}, "stringData": {"large": "x".repeat(100_000)}}));
    shoot.load(LOCAL);
    let mark = shoot.mark();
    let _controller = shoot.run(&[]);
    shoot.await_success();
    shoot.delete_worker();
    shoot.await_no_worker();
    let reads: Vec<_> = shoot
        .requests_since(mark)
        .into_iter()
        .filter(|r| r.resource == "secrets" && !r.is_write())
        .collect();
    assert!(!reads.is_empty());
    for read in reads {
        let narrow = (!read.name.is_empty() && read.name != "unrelated")
            || read.uri.contains("purpose%3Dmachineclass");
        assert!(narrow && read.namespace == shoot.namespace, "{read:?}");
    }
}

/// machine-controller-manager#565, gardener#14336
#[test]
fn the_longest_legal_names_fit_and_a_longer_one_is_refused_before_any_write() {
    let shoot = Shoot::named(
        &crate::harness::shared_sandbox(),
        "shoot--abcdefghij--abcdefghijk",
    );
    let zones = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
    shoot.load_pools(&[
        pool("fifteen-letters", 0, 10, &zones),
        pool(&"x".repeat(29), 1, 1, &zones),
    ]);
    let _controller = shoot.run(EXTERNAL);
    let worker = shoot.await_error(&format!("pool {}: name: is too long", "x".repeat(29)));
    assert_eq!(
        worker["status"]["lastError"]["codes"],
        json!(["ERR_CONFIGURATION_PROBLEM"])
    );
    let names = [
        shoot.names("MachineDeployment"),
        shoot.names("MachineClass"),
        shoot.class_secrets(),
    ]
    .concat();
    assert!(
        names.len() == 30 && names.iter().all(|name| name.contains("fifteen-letters")),
        "{names:?}"
    );
    assert!(names.contains(&"shoot--abcdefghij--abcdefghijk-fifteen-letters-z10".into()));
}
