//! The simulated machine-controller-manager on its own. Other tests are only as good as it is, so
//! each scenario that needs no knob is also put to the real one.

use serde_json::{Value, json};

use crate::harness::{Shoot, name};

const API: &str = "machine.sapcloud.io/v1alpha1";
const SELECTED: &str = "node.machine.sapcloud.io/selected-for-update";

fn rolling(surge: u32, unavailable: u32) -> Value {
    json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}})
}

fn in_place(orchestration: &str) -> Value {
    let bounds = json!({"maxSurge": 0, "maxUnavailable": 1, "orchestrationType": orchestration});
    json!({"type": "InPlaceUpdate", "inPlaceUpdate": bounds})
}

/// Applies the classes `one` and `two`, their Secret, and a MachineDeployment `pool` of `one`.
fn deploy(shoot: &Shoot, replicas: u32, strategy: &Value) {
    shoot.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "cloud"}, "stringData": {"userData": "boot"}}));
    for class in ["one", "two"] {
        shoot.apply(json!({
            "apiVersion": API, "kind": "MachineClass", "metadata": {"name": class},
            "providerSpec": {}, "secretRef": {"name": "cloud", "namespace": shoot.namespace},
        }));
    }
    shoot.apply(json!({
        "apiVersion": API, "kind": "MachineDeployment",
        "metadata": {"name": "pool", "labels": {"worker.gardener.cloud/pool": "cpu"}},
        "spec": {
            "replicas": replicas, "strategy": strategy, "revisionHistoryLimit": 0, "minReadySeconds": 500,
            "selector": {"matchLabels": {"name": "pool"}},
            "template": {"metadata": {"labels": {"name": "pool"}}, "spec": {"class": {"kind": "MachineClass", "name": "one"}}},
        },
    }));
}

fn settle(shoot: &Shoot, replicas: u32, strategy: &Value) {
    deploy(shoot, replicas, strategy);
    await_counts(shoot, [replicas; 3]);
}

fn edit_spec(shoot: &Shoot, spec: &Value) {
    shoot.patch("MachineDeployment", "pool", &json!({"spec": spec}));
}

fn change_class(shoot: &Shoot) {
    edit_spec(
        shoot,
        &json!({"template": {"spec": {"class": {"name": "two"}}}}),
    );
}

/// Waits for these numbers of machines: all, updated, available.
#[track_caller]
fn await_counts(shoot: &Shoot, expected: [u32; 3]) {
    shoot.eventually(&format!("the counts {expected:?}"), || {
        let deployment = shoot.get("MachineDeployment", "pool");
        let count = |field| deployment["status"][field].as_u64().unwrap_or(0);
        deployment["metadata"]["generation"] == count("observedGeneration")
            && ["replicas", "updatedReplicas", "availableReplicas"].map(count)
                == expected.map(u64::from)
    });
}

fn is_held(shoot: &Shoot, kind: &str, name: &str) -> bool {
    shoot.get(kind, name)["metadata"]["finalizers"].is_array()
}

fn in_place_reasons(shoot: &Shoot) -> Vec<Value> {
    let reason = |machine: &Value| {
        let conditions = machine["status"]["conditions"].as_array()?;
        Some(
            conditions
                .iter()
                .find(|found| found["type"] == "InPlaceUpdate")?["reason"]
                .clone(),
        )
    };
    shoot.list("Machine").iter().filter_map(reason).collect()
}

#[test]
fn a_roll_keeps_within_the_surge_and_counts_draining_machines() {
    let shoot = Shoot::new();
    settle(&shoot, 3, &rolling(1, 0));
    let before = shoot.names("Machine");
    assert_eq!(shoot.names("Node"), before);

    shoot.tune(|mcm| (mcm.hold_pending, mcm.hold_draining) = (true, true));
    change_class(&shoot);
    await_counts(&shoot, [4, 1, 3]);
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.eventually("one machine to drain", || {
        shoot
            .list("Machine")
            .iter()
            .any(|machine| machine["status"]["currentStatus"]["phase"] == "Terminating")
    });
    await_counts(&shoot, [4, 1, 3]);

    shoot.tune(|mcm| mcm.hold_draining = false);
    await_counts(&shoot, [3, 3, 3]);
    shoot.eventually("the old set to go", || shoot.list("MachineSet").len() == 1);
    assert!(
        shoot
            .names("Node")
            .iter()
            .all(|node| !before.contains(node))
    );
}

#[test]
fn without_surge_or_unavailability_a_machine_drains_first() {
    let shoot = Shoot::new();
    settle(&shoot, 2, &rolling(0, 0));
    shoot.tune(|mcm| mcm.hold_draining = true);
    change_class(&shoot);
    await_counts(&shoot, [2, 0, 1]);
}

#[test]
fn a_failure_shows_in_the_deployment_until_the_cloud_recovers() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| {
        (mcm.fail_creation, mcm.only_pool) = (Some("no quota".into()), Some("cpu".into()));
    });
    deploy(&shoot, 1, &rolling(1, 0));
    let failures = || shoot.get("MachineDeployment", "pool")["status"]["failedMachines"].clone();
    shoot.eventually("the cloud's message", || {
        failures().to_string().contains("no quota")
    });
    shoot.tune(|mcm| mcm.only_pool = Some("gpu".into()));
    await_counts(&shoot, [1, 1, 1]);
    assert!(failures().is_null());
}

#[test]
fn restored_machines_are_adopted_once_mcm_is_scaled_up() {
    let source = Shoot::new();
    settle(&source, 2, &rolling(1, 0));
    let target = Shoot::new();
    let labels = json!({"app": "mcm"});
    target.apply(json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "machine-controller-manager"},
        "spec": {
            "replicas": 0, "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "mcm", "image": "mcm"}]}},
        },
    }));
    target.eventually("MCM to be down", || {
        target.get("Deployment", "machine-controller-manager")["status"]["observedGeneration"] == 1
    });
    for kind in ["MachineSet", "Machine"] {
        for saved in source.list(kind) {
            let metadata = json!({"name": name(&saved), "labels": saved["metadata"]["labels"]});
            target.apply(json!({"apiVersion": API, "kind": kind, "metadata": metadata, "spec": saved["spec"]}));
        }
    }
    deploy(&target, 2, &rolling(1, 0));
    target.patch(
        "Deployment",
        "machine-controller-manager",
        &json!({"spec": {"replicas": 1}}),
    );
    await_counts(&target, [2, 2, 2]);
    assert_eq!(target.names("Machine"), source.names("Machine"));
}

#[test]
fn instant_mode_rolls_without_machines() {
    let shoot = Shoot::new();
    shoot.tune(|mcm| mcm.instant = true);
    settle(&shoot, 5, &rolling(2, 0));
    change_class(&shoot);
    await_counts(&shoot, [5, 5, 5]);
    assert!(shoot.list("Machine").is_empty());
}

#[test]
fn the_audit_log_tells_users_apart() {
    let shoot = Shoot::new();
    let mark = shoot.mark();
    shoot.apply(
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody"}}),
    );
    let controller = sandbox::Client::connect(&shoot.kubeconfig("controller")).unwrap();
    let label = json!({"metadata": {"labels": {"a": "b"}}});
    controller
        .patch("ServiceAccount", &shoot.namespace, "nobody", &label)
        .unwrap();
    shoot.edit("ServiceAccount", "nobody", |account| {
        account["metadata"]["labels"] = json!({});
    });

    let writes = shoot.writes_since(mark);
    let writes: Vec<_> = writes
        .iter()
        .map(|write| (&*write.verb, &*write.resource, &*write.name))
        .collect();
    assert_eq!(writes, [("patch", "serviceaccounts", "nobody")]);

    let kubeconfig = shoot
        .sandbox
        .kubeconfig_for_service_account(&shoot.namespace, "nobody")
        .unwrap();
    let refusal = sandbox::Client::connect(&kubeconfig)
        .unwrap()
        .list("Secret", "")
        .unwrap_err();
    assert_eq!(refusal.status(), Some(403));
}

fn node_settings_reach_machines_without_a_roll(shoot: &Shoot) {
    settle(shoot, 1, &rolling(1, 0));
    let machine = shoot.names("Machine").remove(0);
    edit_spec(
        shoot,
        &json!({"template": {"spec": {"maxEvictRetries": 7}}}),
    );
    shoot.eventually("the new setting", || {
        shoot.get("Machine", &machine)["spec"]["maxEvictRetries"] == 7
    });
    assert_eq!(shoot.names("Machine"), [machine]);
}

fn machines_hold_their_class_and_classes_their_secret(shoot: &Shoot) {
    settle(shoot, 1, &rolling(1, 0));
    assert!(is_held(shoot, "MachineClass", "one") && is_held(shoot, "Secret", "cloud"));
    assert!(!is_held(shoot, "MachineClass", "two"));

    for (kind, name) in [
        ("MachineClass", "one"),
        ("MachineClass", "two"),
        ("MachineDeployment", "pool"),
    ] {
        shoot.delete(kind, name);
    }
    shoot.eventually("the Secret's release", || {
        !is_held(shoot, "Secret", "cloud")
    });
    for kind in [
        "MachineDeployment",
        "MachineSet",
        "Machine",
        "Node",
        "MachineClass",
    ] {
        shoot.eventually(&format!("no {kind}"), || shoot.list(kind).is_empty());
    }
}

fn an_automatic_in_place_update_keeps_the_machines(shoot: &Shoot) {
    settle(shoot, 2, &in_place("Auto"));
    let machines = shoot.names("Machine");
    change_class(shoot);
    await_counts(shoot, [2, 2, 2]);
    assert_eq!(shoot.names("Machine"), machines);
    assert_eq!(in_place_reasons(shoot), ["UpdateSuccessful"; 2]);
    for machine in shoot.list("Machine") {
        assert_eq!(
            machine["spec"]["class"]["name"], "one",
            "the old class stays in use"
        );
    }
}

fn a_manual_in_place_update_waits_for_the_label(shoot: &Shoot) {
    settle(shoot, 2, &in_place("Manual"));
    change_class(shoot);
    shoot.eventually("two candidates", || {
        in_place_reasons(shoot) == ["CandidateForUpdate"; 2]
    });
    shoot.patch(
        "Node",
        &shoot.names("Node")[0],
        &json!({"metadata": {"labels": {SELECTED: "true"}}}),
    );
    await_counts(shoot, [2, 1, 2]);
    assert_eq!(
        in_place_reasons(shoot),
        ["UpdateSuccessful", "CandidateForUpdate"]
    );
}

fn the_lowest_priority_goes_first_and_a_relabelled_machine_is_replaced(shoot: &Shoot) {
    settle(shoot, 3, &rolling(1, 0));
    let mut machines = shoot.names("Machine");
    let priority =
        json!({"metadata": {"annotations": {"machinepriority.machine.sapcloud.io": "1"}}});
    shoot.patch("Machine", &machines.remove(1), &priority);
    // Once MCM has handed this down, it has seen the annotation too.
    edit_spec(
        shoot,
        &json!({"template": {"spec": {"maxEvictRetries": 7}}}),
    );
    shoot.eventually("the new setting", || {
        shoot
            .list("Machine")
            .iter()
            .all(|machine| machine["spec"]["maxEvictRetries"] == 7)
    });
    edit_spec(shoot, &json!({"replicas": 2}));
    await_counts(shoot, [2, 2, 2]);
    assert_eq!(shoot.names("Machine"), machines);

    shoot.patch(
        "Machine",
        &machines[0],
        &json!({"metadata": {"labels": {"name": null}}}),
    );
    shoot.eventually("a replacement", || shoot.list("Machine").len() == 3);
    let owners = &shoot.get("Machine", &machines[0])["metadata"]["ownerReferences"];
    assert_eq!(owners[0]["kind"], "MachineSet", "the reference stays");
}

fn a_machine_goes_with_its_node(shoot: &Shoot) {
    settle(shoot, 1, &rolling(1, 0));
    let first = shoot.names("Machine").remove(0);
    shoot.delete("Node", &first);
    shoot.eventually("a replacement", || {
        shoot
            .names("Machine")
            .iter()
            .any(|machine| *machine != first)
    });
}

macro_rules! on_both {
    ($($scenario:ident),* $(,)?) => {
        mod simulated {
            $(#[test]
            fn $scenario() {
                super::$scenario(&super::Shoot::new());
            })*
        }

        mod real_mcm {
            $(#[test]
            #[ignore = "needs Go: make test-mcm"]
            fn $scenario() {
                super::$scenario(&super::Shoot::with_real_mcm());
            })*
        }
    };
}

on_both!(
    a_machine_goes_with_its_node,
    node_settings_reach_machines_without_a_roll,
    machines_hold_their_class_and_classes_their_secret,
    an_automatic_in_place_update_keeps_the_machines,
    a_manual_in_place_update_waits_for_the_label,
    the_lowest_priority_goes_first_and_a_relabelled_machine_is_replaced,
);
