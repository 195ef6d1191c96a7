//! Deletions, restores and errors that have lost something.

use sandbox::Fate;
use serde_json::{Value, json};

use super::load_aws;
use crate::fixtures::{EXTERNAL, FINALIZER, LOCAL, MCM, description, pool, state};
use crate::harness::Shoot;
use crate::migration::{arrive, compressed, saved, saved_names};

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
    // A set is given its status after it has been created.
    order.retain(|write| write != "patch machinesets");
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
