//! A shoot's control plane moves to another seed, and its machines stay.

use std::io::Write;

use base64::Engine;
use serde_json::{Value, json};

use crate::fixtures::{EXTERNAL, LOCAL, MANAGED, MCM, pool};
use crate::harness::{OPERATION, Shoot, name};
use crate::status::{assert_says, run};

pub fn pools() -> [Value; 1] {
    [pool("cpu", 2, 10, &["a", "b"])]
}

/// What gardenlet saves of two deployments with `replicas` machines each.
pub fn saved(shoot: &Shoot, replicas: usize) -> Value {
    let manifest = shoot
        .sandbox
        .dir()
        .join(format!("{}.yaml", shoot.namespace));
    std::fs::write(
        &manifest,
        LOCAL.replace("shoot--demo--local", &shoot.namespace),
    )
    .unwrap();
    let rendered = shoot.cli(&["render", "-o", "json", "-f", manifest.to_str().unwrap()]);
    let rendered: Value = serde_json::from_slice(&rendered.stdout).unwrap();
    let deployments = rendered["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|item| item["kind"] == "MachineDeployment");
    let entries = deployments.map(|deployment| {
        let name = name(deployment);
        let mut template = deployment["spec"]["template"].clone();
        template["metadata"]["labels"]["machine-template-hash"] = "1".into();
        let labels = &template["metadata"]["labels"];
        let set = json!({
            "metadata": {"name": format!("{name}-1"), "namespace": shoot.namespace, "labels": labels, "creationTimestamp": null},
            "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template},
        });
        let machines = (0..replicas).map(|index| {
            let mut machine = json!({"metadata": {"name": format!("{name}-1-{index}"), "labels": labels}, "spec": template["spec"]});
            machine["spec"]["providerID"] = format!("vm-{name}-{index}").into();
            machine
        });
        (name.to_owned(), json!({"replicas": replicas, "machineSets": [set], "machines": machines.collect::<Vec<_>>()}))
    });
    json!({"machineDeployments": entries.collect::<Value>()})
}

pub fn compressed(state: &Value) -> Value {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(state.to_string().as_bytes()).unwrap();
    json!({"state": base64::prelude::BASE64_STANDARD.encode(gzip.finish().unwrap())})
}

/// Gardenlet's steps in the new seed, up to the request.
pub fn arrive(shoot: &Shoot, state: &Value) {
    shoot.load_with(LOCAL, |object| {
        if object["kind"] == "Worker" {
            object["metadata"]["annotations"][OPERATION] = "wait-for-state".into();
            object["spec"]["pools"] = json!(pools());
        }
    });
    shoot.patch_status("Worker", "local", &json!({"state": state}));
    shoot.request("restore");
}

pub fn saved_names(state: &Value) -> Vec<String> {
    let deployments = state["machineDeployments"].as_object().unwrap().values();
    deployments
        .flat_map(|d| d["machines"].as_array().unwrap())
        .map(|machine| name(machine).to_owned())
        .collect()
}

#[track_caller]
fn await_migrated(shoot: &Shoot) -> Value {
    let worker = shoot.await_success();
    assert_eq!(worker["status"]["lastOperation"]["type"], "Migrate");
    assert!(worker["metadata"]["finalizers"].is_null());
    worker
}

#[test]
fn with_gardenlets_mcm_a_migration_only_lets_go() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 1);
    shoot.load_pools(&pools());
    let mut controller = shoot.run(&[]);
    shoot.await_success();
    // Gardenlet may remove its MCM first, which must not make it look like ours.
    shoot.delete("Deployment", MCM);
    let mark = shoot.mark();
    shoot.request("migrate");
    assert!(await_migrated(&shoot)["status"]["state"].is_null());
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);

    controller.kill();
    let mark = shoot.mark();
    shoot.request("reconcile");
    shoot.run_one_idle_pass(&[]);
    shoot.delete_worker();
    shoot.await_no_worker();
    assert!(shoot.writes_since(mark).is_empty());
    assert_eq!(shoot.list("Machine").len(), 2);
}

#[test]
fn with_our_mcm_the_machines_are_saved_and_come_back() {
    let (shoot, _controller) = Shoot::settled(&pools(), &[]);
    let by_hand =
        json!({"spec": {"template": {"metadata": {"annotations": {"rolled-at": "noon"}}}}});
    shoot.patch("MachineDeployment", &shoot.deployment("cpu-z2"), &by_hand);
    shoot.scale("cpu-z1", 3);
    shoot.reconcile();
    shoot.eventually("four nodes and no old set", || {
        shoot.list("Node").len() == 4
            && shoot.list("MachineSet").len() == 2
            && shoot.list("Machine").len() == 4
    });
    let (machines, specs) = (shoot.names("Machine"), shoot.machine_specs());

    shoot.tune(|mcm| mcm.hold_managed_resources = true);
    shoot.request("migrate");
    shoot.await_description("waiting for ManagedResource extension-worker-mcm-shoot to go");
    assert_eq!(
        shoot.get("ManagedResource", "extension-worker-mcm-shoot")["spec"]["keepObjects"],
        true
    );
    shoot.tune(|mcm| mcm.hold_managed_resources = false);
    let state = await_migrated(&shoot)["status"]["state"].take();
    assert_eq!(saved_names(&state), machines);
    shoot.assert_no_machine_objects();
    assert_eq!(shoot.names("Deployment"), [""; 0]);
    assert!(shoot.get("Secret", "cloudprovider")["metadata"]["finalizers"].is_null());
    assert_eq!(
        shoot.list("Node").len(),
        4,
        "the VMs must outlive their objects"
    );

    shoot.delete_worker();
    shoot.await_no_worker();
    arrive(&shoot, &state);
    let worker = shoot.await_success();
    assert_eq!(worker["status"]["lastOperation"]["type"], "Restore");
    assert_eq!(worker["status"]["state"], state);
    assert_eq!(
        (shoot.names("Machine"), shoot.machine_specs()),
        (machines, specs)
    );
}

#[test]
fn machines_that_were_saved_in_mid_roll_get_a_class_and_finish_it() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 0);
    let mut state = saved(&shoot, 1);
    let class = state["machineDeployments"][shoot.deployment("cpu-z1")]["machines"][0]["spec"]["class"]["name"].take();
    state = serde_json::from_str(
        &saved(&shoot, 1)
            .to_string()
            .replace(class.as_str().unwrap(), "known-to-the-old-seed"),
    )
    .unwrap();
    arrive(&shoot, &state);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_success();
    let (saved, live) = (saved_names(&state), shoot.names("Machine"));
    assert!(
        !live.contains(&saved[0]) && live.contains(&saved[1]),
        "{live:?}"
    );
    shoot.eventually("the stand-in to go", || {
        shoot
            .find("MachineClass", "known-to-the-old-seed")
            .is_none()
    });
}

#[test]
fn a_restore_that_cannot_be_whole_never_starts_mcm() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 0);
    arrive(&shoot, &json!({"state": "bm90IGd6aXA="}));
    let mark = shoot.mark();
    let _controller = shoot.run(EXTERNAL);
    shoot.await_error("the saved machines in status.state cannot be read");

    shoot.edit_worker(|worker| worker["spec"]["pools"][0]["maxSurge"] = "abc".into());
    shoot.await_error("pool cpu: maxSurge");
    shoot.patch_status(
        "Worker",
        "local",
        &json!({"state": compressed(&saved(&shoot, 1))}),
    );
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
    shoot.edit_worker(|worker| worker["spec"]["pools"] = json!(pools()));
    shoot.await_success();
    assert_eq!(shoot.names("Machine"), saved_names(&saved(&shoot, 1)));
}

#[test]
fn without_state_in_the_worker_the_garden_has_it() {
    let shoot = Shoot::new();
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    shoot.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "shootstates.core.gardener.cloud"},
        "spec": {
            "group": "core.gardener.cloud",
            "names": {"kind": "ShootState", "plural": "shootstates"},
            "scope": "Namespaced",
            "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": {"openAPIV3Schema": anything}}],
        },
    }));
    arrive(&shoot, &Value::Null);
    shoot.edit_shoot(|garden| garden["metadata"]["namespace"] = shoot.namespace.as_str().into());
    let garden = shoot.kubeconfig("garden");
    let _controller =
        shoot.run(&[MANAGED, &["--garden-kubeconfig", garden.to_str().unwrap()]].concat());
    shoot.await_error("nor ShootState");
    assert_eq!(shoot.names("Deployment"), [""; 0]);

    let state = saved(&shoot, 2);
    let entry =
        json!({"name": "machine-state", "type": "machine-state", "data": compressed(&state)});
    shoot.apply(json!({"apiVersion": "core.gardener.cloud/v1beta1", "kind": "ShootState", "metadata": {"name": "local"}, "spec": {"gardener": [entry]}}));
    shoot.request("restore");
    shoot.await_success();
    assert_eq!(shoot.names("Machine"), saved_names(&state));
}

#[test]
fn restored_machines_are_not_deleted_before_mcm_can_delete_their_vms() {
    for (deleting, waiting) in [
        (false, "hibernating: 2 machines left"),
        (true, "to take up the restored machines"),
    ] {
        let shoot = Shoot::new();
        shoot.tune(|mcm| mcm.paused = true);
        let state = saved(&shoot, 1);
        arrive(&shoot, &state);
        shoot.edit_shoot(|shoot| shoot["spec"]["hibernation"] = json!({"enabled": !deleting}));
        let _controller = shoot.run(EXTERNAL);
        if deleting {
            shoot.await_description("pool cpu");
            shoot.delete_worker();
        }
        shoot.await_description(waiting);
        assert_eq!(shoot.names("Machine"), saved_names(&state));
        shoot.tune(|mcm| mcm.paused = false);
        shoot.eventually("the end", || {
            shoot
                .list("Worker")
                .first()
                .is_none_or(crate::harness::is_ready)
        });
        assert_eq!(shoot.names("Machine"), [""; 0]);
    }
}

#[test]
fn a_retry_in_the_middle_of_gardenlets_migration_does_not_make_mcm_ours() {
    let shoot = Shoot::new();
    shoot.control_plane_deployment(MCM, 1);
    shoot.load_pools(&pools());
    let _controller = shoot.run(&[]);
    shoot.await_success();
    shoot.edit_shoot(|shoot| {
        shoot["status"]["lastOperation"] = json!({"type": "Migrate", "state": "Processing"});
    });
    shoot.delete("Deployment", MCM);
    let mark = shoot.mark();
    shoot.reconcile();
    shoot.request("migrate");
    await_migrated(&shoot);
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}

#[test]
fn a_machine_that_was_saved_without_its_set_comes_back() {
    let shoot = Shoot::new();
    let mut state = saved(&shoot, 1);
    state["machineDeployments"][shoot.deployment("cpu-z1")]["machineSets"] = json!([]);
    let mark = shoot.mark();
    arrive(&shoot, &state);
    let _controller = shoot.run(MANAGED);
    shoot.await_success();
    let writes = shoot.other_writes_since(mark);
    assert_eq!(
        writes
            .iter()
            .filter(|write| *write == "create machines")
            .count(),
        2
    );
}

#[test]
fn a_restore_without_any_state_creates_nothing_until_the_machines_are_given_up() {
    for state in [Value::Null, compressed(&json!({}))] {
        let shoot = Shoot::new();
        shoot.control_plane_deployment(MCM, 0);
        arrive(&shoot, &state);
        let mark = shoot.mark();
        let _controller = shoot.run(EXTERNAL);
        assert_says(&run(&shoot, "plan", 0), &["it is being restored"]);
        let consent = "gardener-worker.extensions.gardener.cloud/accept-missing-machines";
        shoot.await_error(&format!("{consent}=true"));
        assert_eq!(shoot.other_writes_since(mark), [""; 0]);

        shoot.annotate(consent, "true");
        assert!(shoot.await_success()["metadata"]["annotations"][consent].is_null());
        assert_eq!(
            (shoot.list("Node").len(), shoot.mcm_replicas()),
            (2, json!(1))
        );
    }
}

#[test]
fn a_restore_shrinks_no_pool_without_consent() {
    let shoot = Shoot::new();
    let state = saved(&shoot, 6);
    arrive(&shoot, &state);
    let _controller = shoot.run(MANAGED);
    shoot.await_error("would shrink from 6 to 5");
    assert_eq!(
        (shoot.names("Machine"), shoot.mcm_replicas()),
        (saved_names(&state), json!(1))
    );
    shoot.annotate(
        "gardener-worker.extensions.gardener.cloud/accept-take-over",
        "true",
    );
    shoot.await_success();
    assert_eq!(shoot.replicas(), [5, 5]);
}

#[test]
fn a_shoot_that_sleeps_is_restored_without_state() {
    let shoot = Shoot::new();
    arrive(&shoot, &Value::Null);
    shoot.edit_shoot(|shoot| shoot["spec"]["hibernation"] = json!({"enabled": true}));
    let _controller = shoot.run(MANAGED);
    shoot.await_success();
    assert_eq!(shoot.replicas(), [0, 0]);
}

#[test]
fn saved_machines_that_no_pool_names_come_back_and_are_drained() {
    let shoot = Shoot::new();
    let state = saved(&shoot, 1)
        .to_string()
        .replace("-cpu-z2", "-former-z1");
    let state: Value = serde_json::from_str(&state).unwrap();
    let former = format!("{}-1-0", shoot.deployment("former-z1"));
    shoot.tune(|mcm| mcm.hold_draining = true);
    arrive(&shoot, &state);
    let _controller = shoot.run(MANAGED);
    shoot.eventually("its drain", || {
        let machine = shoot.find("Machine", &former).unwrap_or_default();
        machine["metadata"]["deletionTimestamp"].is_string()
            && machine["metadata"]["labels"]["force-deletion"].is_null()
    });
    shoot.tune(|mcm| mcm.hold_draining = false);
    shoot.await_success();
    assert_eq!(
        (shoot.find("Machine", &former), shoot.replicas()),
        (None, vec![1, 1])
    );
}

#[test]
fn detached_machines_and_those_without_an_owner_move_with_the_shoot() {
    let (shoot, _controller) = Shoot::settled(&pools(), &[]);
    let [detached, unowned] = <[String; 2]>::try_from(shoot.names("Machine")).unwrap();
    run(&shoot, &format!("machines detach {detached} --yes"), 0);
    let release = json!({"metadata": {"ownerReferences": null, "labels": {"name": null, "machine-template-hash": null}}});
    shoot.patch("Machine", &unowned, &release);
    shoot.eventually("their successors", || shoot.list("Node").len() == 4);
    assert_says(
        &run(&shoot, "status", 0),
        &[&unowned, "no MachineSet owns it"],
    );
    let machines = shoot.names("Machine");

    shoot.request("migrate");
    let state = await_migrated(&shoot)["status"]["state"].take();
    shoot.delete_worker();
    shoot.await_no_worker();
    arrive(&shoot, &state);
    shoot.await_success();
    assert_eq!(shoot.names("Machine"), machines);
}

#[test]
fn restored_sets_count_their_machines_before_mcm_runs() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| mcm.paused = true);
    arrive(&shoot, &saved(&shoot, 3));
    let _controller = shoot.run(EXTERNAL);
    shoot.eventually("the deployments", || shoot.replicas() == [3, 3]);
    for set in shoot.list("MachineSet") {
        assert_eq!(set["status"]["replicas"], 3);
    }
}
