//! Taking over from another controller changes no machine, or stops and says why.

use serde_json::json;

use crate::fixtures::{EXTERNAL, MCM, description, pool, state};
use crate::harness::{OPERATION, Shoot, private_sandbox};
use crate::status::{assert_says, run};

const OVERRIDE: &str = "gardener-worker.extensions.gardener.cloud/accept-take-over";

/// A Worker that another controller has left settled. With `same_hash` off, that one hashed the
/// pool `cpu` differently, as it would with another version of its library.
fn left_by_another(same_hash: bool) -> Shoot {
    let mut theirs = pool("cpu", 2, 4, &["a"]);
    if !same_hash {
        theirs["nodeAgentSecretName"] = "hashed-their-way".into();
    }
    let (shoot, mut controller) = Shoot::settled(&[theirs, pool("other", 1, 1, &["a"])], EXTERNAL);
    controller.kill();
    shoot.edit_worker(|worker| worker["spec"]["pools"][0] = pool("cpu", 2, 4, &["a"]));
    for class in shoot.names("MachineClass") {
        shoot.patch(
            "MachineClass",
            &class,
            &json!({"metadata": {"annotations": null}}),
        );
    }
    settle_as_another(&shoot);
    shoot
}

fn settle_as_another(shoot: &Shoot) {
    let generation = shoot.worker()["metadata"]["generation"].take();
    let last = json!({"description": "Successfully reconciled Worker"});
    shoot.patch_status(
        "Worker",
        "local",
        &json!({"observedGeneration": generation, "lastOperation": last}),
    );
}

#[test]
fn equal_objects_are_not_written() {
    let shoot = left_by_another(true);
    let mark = shoot.mark();
    let _controller = shoot.run(EXTERNAL);
    assert!(!description(&shoot.reconcile()).contains("Take-over"));
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}

#[test]
fn a_roll_that_nobody_asked_for_is_held_until_it_is_accepted() {
    let shoot = left_by_another(false);
    let (mark, machines) = (shoot.mark(), shoot.names("Machine"));
    let mut controller = shoot.run(&[]);
    shoot.request("reconcile");
    let held = |shoot: &Shoot| {
        shoot.await_worker("the guard", |worker| {
            let current =
                worker["status"]["observedGeneration"] == worker["metadata"]["generation"];
            current
                && worker["metadata"]["annotations"][OPERATION].is_null()
                && state(worker) == "Error"
        })
    };
    let worker = held(&shoot);
    let text = description(&worker);
    let class =
        shoot.list("MachineDeployment")[0]["spec"]["template"]["spec"]["class"]["name"].take();
    assert!(
        text.contains(&format!(
            "{} would roll (class {}",
            shoot.deployment("cpu-z1"),
            class.as_str().unwrap()
        )),
        "{text}"
    );
    assert!(
        text.contains(&format!("{OVERRIDE}=true")) && !text.contains("other-z1"),
        "{text}"
    );
    assert!(
        worker["status"]["lastError"]["codes"].is_null(),
        "Gardener must go on retrying"
    );

    // Neither a restart nor an edit that has nothing to do with it gets past the guard.
    controller.restart();
    shoot.request("reconcile");
    held(&shoot);
    shoot.edit_pools(|pools| pools[0]["maximum"] = 5.into());
    held(&shoot);
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);

    shoot.annotate(OVERRIDE, "true");
    assert!(shoot.await_success()["metadata"]["annotations"][OVERRIDE].is_null());
    assert!(
        shoot.find("Machine", &machines[0]).is_none()
            && shoot.find("Machine", &machines[2]).is_some()
    );
}

#[test]
fn a_deletion_that_nobody_asked_for_is_held() {
    let shoot = left_by_another(true);
    shoot.edit_worker(|worker| worker["spec"]["pools"][1]["name"] = "named-our-way".into());
    settle_as_another(&shoot);
    let mark = shoot.mark();
    let _controller = shoot.run(&["--mcm=external", "--ignore-operation-annotation"]);
    shoot.await_error(&format!(
        "{} would be deleted",
        shoot.deployment("other-z1")
    ));
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}

#[test]
fn an_edit_rolls_as_it_would_have_before() {
    let shoot = left_by_another(true);
    shoot.roll();
    let _controller = shoot.run(EXTERNAL);
    shoot.await_success();
    // Another controller's class does not say what was hashed, but shows what differs.
    let cause =
        "providerSpec.image: registry.example.com/node:1.0.0 -> registry.example.com/node:2.0.0";
    assert_eq!(
        shoot.events("RollStarted"),
        [format!(
            "pool cpu: replacing its machines because of {cause}"
        )]
    );
}

#[test]
fn a_rotation_rolls_a_worker_of_our_own_although_its_spec_is_unchanged() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    controller.restart();
    let rotation =
        json!({"certificateAuthorities": {"lastInitiationTime": "2026-01-02T05:04:05+02:00"}});
    shoot.edit_shoot(|shoot| shoot["status"]["credentials"] = json!({"rotation": rotation}));
    shoot.reconcile();
    let cause = "shoot.rotation.certificateAuthorities: (unset) -> 2026-01-02 03:04:05 +0000 UTC";
    assert_eq!(
        shoot.events("RollStarted"),
        [format!(
            "pool cpu: replacing its machines because of {cause}"
        )]
    );
}

#[test]
fn observing_writes_nothing_and_says_what_would_change() {
    for (same_hash, report) in [
        (true, "our objects equal the live ones"),
        (false, "would roll"),
    ] {
        let shoot = left_by_another(same_hash);
        shoot.request("reconcile");
        let mark = shoot.mark();
        let mut controller = shoot.run(&["--observe-only", "--leader-election=true"]);
        controller.await_log(report);
        shoot.edit_worker(|worker| worker["spec"]["pools"][1]["labels"] = json!({"new": "label"}));
        controller.await_log(&format!(
            "patch MachineDeployment {}",
            shoot.deployment("other-z1")
        ));
        assert!(controller.terminate().success());
        assert!(shoot.writes_since(mark).is_empty());
    }
}

/// The pool has 6 machines under another controller, where our bounds give 2.
fn left_with_more_machines() -> Shoot {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 6, 6, &["a"])], EXTERNAL);
    controller.kill();
    shoot.edit_worker(|worker| worker["spec"]["pools"][0] = pool("cpu", 2, 2, &["a"]));
    settle_as_another(&shoot);
    shoot
}

#[test]
fn a_shrink_that_no_edit_explains_is_held_and_every_view_says_so() {
    let shoot = left_with_more_machines();
    let shrink = format!("{} would shrink from 6 to 2", shoot.deployment("cpu-z1"));
    shoot.run(&["--observe-only"]).await_log(&shrink);
    assert_says(
        &run(&shoot, "plan --fail-on roll", 3),
        &["another controller has served this Worker"],
    );
    let _controller = shoot.run(EXTERNAL);
    shoot.request("reconcile");
    shoot.await_error(&shrink);
    assert_eq!(shoot.replicas(), [6]);

    shoot.annotate(OVERRIDE, "true");
    shoot.await_success();
    assert_eq!(shoot.replicas(), [2]);
}

#[test]
fn hibernation_and_a_lowered_maximum_are_not_held() {
    let asleep = left_with_more_machines();
    asleep.hibernate(true);
    let lowered = left_by_another(true);
    lowered.edit_pools(|pools| pools[0] = pool("cpu", 1, 1, &["a"]));
    for (shoot, replicas) in [(asleep, vec![0]), (lowered, vec![1, 1])] {
        let _controller = shoot.run(EXTERNAL);
        shoot.await_success();
        assert_eq!(shoot.replicas(), replicas);
    }
}

#[test]
fn an_error_or_an_unrelated_edit_explains_no_roll() {
    let failed = left_by_another(false);
    let status =
        json!({"lastOperation": {"state": "Error"}, "lastError": {"description": "theirs"}});
    failed.patch_status("Worker", "local", &status);
    let edited = left_by_another(false);
    edited.edit_pools(|pools| pools[0]["maximum"] = 9.into());
    for shoot in [failed, edited] {
        let mark = shoot.mark();
        let _controller = shoot.run(EXTERNAL);
        shoot.await_error(&format!("{} would roll", shoot.deployment("cpu-z1")));
        assert_eq!(shoot.other_writes_since(mark), [""; 0]);
    }
}

#[test]
fn workers_are_left_alone_until_the_go_controller_is_off() {
    let shoot = Shoot::on(&private_sandbox());
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    shoot.apply(json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "provider-local-leader-election"},
        "spec": {"holderIdentity": "provider-local-5d8f-x7k2p_1", "renewTime": format!("{:.6}", jiff::Timestamp::now())},
    }));
    shoot.control_plane_deployment("provider-local", 1);
    let mark = shoot.mark();
    let controller = shoot.run(EXTERNAL);
    controller.await_log("leaving the Workers of type local alone");
    assert_eq!(shoot.writes_since(mark), []);

    shoot.edit("Deployment", "provider-local", |deployment| {
        let container = &mut deployment["spec"]["template"]["spec"]["containers"][0];
        container["args"] = json!(["--disable-controllers=worker"]);
    });
    shoot.await_success();

    // When the seed is handed back, the pod that still leads has its worker controller off.
    shoot.apply(json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "provider-local-5d8f-x7k2p"},
        "spec": {"containers": [{"name": "go", "image": "go", "args": ["--disable-controllers=worker"]}]},
    }));
    shoot.edit("Deployment", "provider-local", |deployment| {
        deployment["spec"]["template"]["spec"]["containers"][0]["args"] = json!([]);
    });
    drop(controller);
    let controller = shoot.run(EXTERNAL);
    shoot.request("reconcile");
    controller.await_log("leaving the Workers of type local alone");
}

#[test]
fn a_running_mcm_keeps_its_version_until_one_is_named() {
    let shoot = left_by_another(true);
    let labels = json!({"app": "kubernetes", "role": MCM});
    let containers = json!([
        {"name": "machine-controller-manager-provider-local", "image": "example.com/driver:v1"},
        {"name": "local-machine-controller-manager", "image": "example.com/mcm:v1"},
    ]);
    shoot.apply(json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": MCM},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
        },
    }));
    let images_with = |arguments: &[&str]| {
        let _controller = shoot.run(arguments);
        shoot.reconcile();
        let pod = shoot.get("Deployment", MCM)["spec"]["template"]["spec"].take();
        [0, 1].map(|index| {
            pod["containers"][index]["image"]
                .as_str()
                .unwrap()
                .to_owned()
        })
    };
    for _ in 0..2 {
        assert_eq!(
            images_with(&[]),
            ["example.com/driver:v1", "example.com/mcm:v1"]
        );
    }
    let named = images_with(&["--image=machine-controller-manager=example.com/mcm:v2"]);
    assert_eq!(named, ["example.com/driver:v1", "example.com/mcm:v2"]);
    let [driver, mcm] = images_with(&[]);
    assert!(
        driver == "example.com/driver:v1" && !mcm.starts_with("example.com"),
        "{mcm}"
    );
}

#[test]
fn an_error_of_our_own_does_not_make_an_edit_unexplained() {
    let shoot = left_by_another(true);
    let user_data = shoot.get("Secret", "user-data")["data"].take();
    shoot.delete("Secret", "user-data");
    shoot.roll();
    let mut controller = shoot.run(EXTERNAL);
    shoot.await_error("user-data");
    controller.restart();
    shoot.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "user-data"}, "data": user_data}));
    shoot.await_success();
    assert_eq!(shoot.events("RollStarted").len(), 1);
}

#[test]
fn a_worker_that_has_lost_its_status_is_guarded_too() {
    let shoot = left_by_another(false);
    let mut worker = shoot.worker();
    shoot.patch(
        "Worker",
        "local",
        &json!({"metadata": {"finalizers": null}}),
    );
    shoot.delete_worker();
    (worker["metadata"], worker["status"]) = (json!({"name": "local"}), json!(null));
    shoot.apply(worker);
    let mark = shoot.mark();
    let _controller = shoot.run(EXTERNAL);
    shoot.request("reconcile");
    shoot.await_error(&format!("{} would roll", shoot.deployment("cpu-z1")));
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}

#[test]
fn a_higher_minimum_explains_no_shrink_of_zones_that_had_the_whole_bounds() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 2, 8, &["a", "b"])], EXTERNAL);
    controller.kill();
    shoot.scale("cpu-z1", 4);
    settle_as_another(&shoot);
    shoot.edit_pools(|pools| pools[0] = pool("cpu", 2, 4, &["a", "b"]));
    let _controller = shoot.run(EXTERNAL);
    shoot.await_error("would shrink from 4 to 2");
}
