//! From a stuck roll to its cure. The sandbox is seed and shoot in one.

use serde_json::{Value, json};

use crate::fixtures::{EXTERNAL, LOCAL, MCM, pool};
use crate::harness::{Shoot, name};
use crate::status::{assert_says, run, run_json, settled};

fn with_shoot(shoot: &Shoot, command: &str) -> String {
    format!(
        "{command} --shoot-kubeconfig {}",
        shoot.kubeconfig("cli").display()
    )
}

fn problems(shoot: &Shoot) -> Value {
    run_json(shoot, "status")["workers"][0]["problems"].take()
}

fn add_pod(shoot: &Shoot, name: &str, node: Option<&Value>, labels: &Value, status: &Value) {
    shoot.apply(
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}),
    );
    shoot.apply(json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "labels": labels},
        "spec": {"nodeName": node, "containers": [{"name": "main", "image": "example.com/main"}]},
        "status": status,
    }));
}

/// Begins a drain that a budget blocks, of whose two pods `healthy` are so. Returns the machine.
fn block_a_drain(shoot: &Shoot, healthy: i32) -> String {
    let machine = shoot.list("Machine").remove(0);
    let running = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    let node = Some(&machine["metadata"]["labels"]["node"]);
    add_pod(shoot, "db-0", node, &json!({"app": "db"}), &running);
    add_pod(shoot, MCM, None, &json!({"role": MCM}), &json!({}));
    shoot.apply(json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
        "metadata": {"name": "db"},
        "spec": {"minAvailable": healthy, "selector": {"matchLabels": {"app": "db"}}},
        "status": {
            "observedGeneration": 1, "disruptionsAllowed": 0, "expectedPods": 2,
            "currentHealthy": healthy, "desiredHealthy": healthy,
        },
    }));
    shoot.delete("Machine", name(&machine));
    name(&machine).into()
}

fn skip_the_drain(shoot: &Shoot, machine: &str) {
    let plain = shoot.cli(&[
        "machines",
        "delete",
        machine,
        "--force",
        "-n",
        &shoot.namespace,
    ]);
    assert_says(
        &String::from_utf8_lossy(&plain.stderr),
        &["add --skip-drain"],
    );
    let command = format!("machines delete {machine} --skip-drain");
    assert_says(
        &run(shoot, &command, 0),
        &["skip its drain", "restart", "Add --yes"],
    );
    assert!(shoot.find("Pod", MCM).is_some());
    // Unlike the real MCM, the simulated one would notice the label without a restart.
    shoot.tune(|mcm| mcm.paused = true);
    run(shoot, &format!("{command} --yes"), 0);
    shoot.tune(|mcm| mcm.paused = false);
    shoot.eventually("the machine to go", || {
        shoot.find("Machine", machine).is_none()
    });
    assert_eq!(shoot.find("Pod", MCM), None);
}

#[test]
fn a_drain_that_hangs_names_its_pod_and_can_be_skipped() {
    let shoot = settled(Shoot::new(), LOCAL);
    shoot.tune(|mcm| mcm.hold_draining = true);
    let machine = block_a_drain(&shoot, 2);
    assert_says(
        &run(&shoot, "status", 0),
        &["Progressing", "Draining, by force from 20"],
    );
    let namespace = &shoot.namespace;
    assert_says(
        &run(&shoot, &with_shoot(&shoot, "status"), 0),
        &[
            "Failing",
            &format!("pod {namespace}/db-0, whose PodDisruptionBudget db allows no eviction"),
            &format!("$ kubectl -n {namespace} edit pdb db"),
            "forces the drain by 20",
            &format!("$ gardener-worker machines delete -n {namespace} {machine} --skip-drain"),
        ],
    );
    skip_the_drain(&shoot, &machine);
}

#[test]
fn skipping_a_drain_keeps_within_max_unavailable_and_restarts_nothing() {
    let shoot = settled(Shoot::new(), LOCAL);
    shoot.tune(|mcm| mcm.hold_draining = true);
    add_pod(&shoot, MCM, None, &json!({"role": MCM}), &json!({}));
    let machine = &shoot.names("Machine")[0];
    let command = format!("machines delete {machine} --skip-drain --yes");
    assert_says(&run(&shoot, &command, 1), &["maxUnavailable"]);
    run(&shoot, &format!("{command} --force"), 0);
    shoot.eventually("the machine to go", || {
        shoot.find("Machine", machine).is_none()
    });
    assert!(shoot.find("Pod", MCM).is_some());
}

#[test]
#[ignore = "needs Go"]
fn the_real_mcm_names_a_budget_that_never_allows() {
    let shoot = settled(Shoot::with_real_mcm(), LOCAL);
    let machine = block_a_drain(&shoot, 2);
    shoot.eventually("MCM's message", || {
        problems(&shoot)[0]["cause"] == "DrainHangs"
    });
    assert_says(
        &run(&shoot, "status", 0),
        &["/db-0, whose PodDisruptionBudget db allows no"],
    );
    skip_the_drain(&shoot, &machine);
}

#[test]
#[ignore = "needs Go"]
fn the_real_mcm_leaves_a_drain_that_it_waits_in() {
    let shoot = settled(Shoot::with_real_mcm(), LOCAL);
    let machine = block_a_drain(&shoot, 1);
    let evictions = || {
        let refused = |r: &sandbox::Request| {
            r.resource.starts_with("pods") && r.verb == "create" && r.user == MCM
        };
        shoot.sandbox.audit().since(0, refused).unwrap().len()
    };
    shoot.eventually("an eviction", || evictions() > 0);
    assert_says(
        &run(&shoot, &with_shoot(&shoot, "status"), 0),
        &["db must keep 1 healthy pod,"],
    );

    // The label alone is not enough: the drain goes on asking.
    shoot.patch(
        "Machine",
        &machine,
        &json!({"metadata": {"labels": {"force-deletion": "True"}}}),
    );
    let before = evictions();
    shoot.eventually("another eviction", || evictions() > before);
    skip_the_drain(&shoot, &machine);
}

#[test]
fn a_roll_without_quota_gets_its_choices_and_the_second_frees_some() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 4, 8, &["a", "b"])], EXTERNAL);
    shoot.tune(|mcm| mcm.fail_creation = Some("quota exceeded".into()));
    shoot.roll();
    let of_machines = || {
        let mut all = problems(&shoot).as_array().unwrap().clone();
        all.retain(|problem| problem["cause"] == "NoQuota");
        all.pop().unwrap_or_default()
    };
    shoot.eventually("the cause", || !of_machines().is_null());
    let cures = of_machines()["cures"].take();
    assert_says(
        cures[0]["text"].as_str().unwrap(),
        &["Raise the account's quota"],
    );
    assert_says(cures[1]["text"].as_str().unwrap(), &["up to 2 nodes short"]);
    assert_says(
        cures[1]["command"].as_str().unwrap(),
        &[r#"maxUnavailable","value":2"#],
    );
    assert_says(
        cures[2]["text"].as_str().unwrap(),
        &["No running machine is lost"],
    );
    assert_says(
        cures[2]["command"].as_str().unwrap(),
        &[r#"version","value":"1.0.0""#],
    );

    // The edit frees quota although no new machine can start. Unlike the clouds' providers, `local`
    // gives each zone the whole number.
    shoot.edit_pools(|pools| {
        (pools[0]["maxSurge"], pools[0]["maxUnavailable"]) = (0.into(), 1.into());
    });
    shoot.eventually("two old machines to go", || {
        run_json(&shoot, "status")["workers"][0]["images"] == json!({"local/1.0.0": 2})
    });
}

#[test]
fn a_node_that_does_not_join_shows_how_far_it_got() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 2, &["a"])], EXTERNAL);
    let first = shoot.names("Machine");
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.scale("cpu-z1", 2);
    let says = |command: &str, text: &str| {
        run(&shoot, command, 0)
            .replace(['│', ' ', '\n'], "")
            .contains(&text.replace(' ', ""))
    };
    shoot.eventually("a VM", || {
        says("status", "the VM exists, but no Node has registered")
    });
    shoot.tune(|mcm| mcm.paused = true);

    let machine = shoot
        .list("Machine")
        .into_iter()
        .find(|m| name(m) != first[0])
        .unwrap();
    let ready = |status: &str| json!({"conditions": [{"type": "Ready", "status": status, "message": "no CNI"}]});
    shoot.patch_status("Machine", name(&machine), &ready("False"));
    assert!(says(
        "status",
        "its Node has registered, but is not ready (Ready is False: no CNI)"
    ));

    let node = &machine["metadata"]["labels"]["node"];
    shoot.patch_status("Machine", name(&machine), &ready("True"));
    shoot.apply(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node}, "status": ready("True")}));
    let waiting = json!({"name": "main", "state": {"waiting": {"reason": "ImagePullBackOff"}}, "image": "", "imageID": "", "ready": false, "restartCount": 0});
    let labels = json!({"node.gardener.cloud/critical-component": "true"});
    add_pod(
        &shoot,
        "csi",
        Some(node),
        &labels,
        &json!({"containerStatuses": [waiting]}),
    );
    assert!(says(
        "status",
        "its Node is ready, but its critical components are not"
    ));
    assert!(says(&with_shoot(&shoot, "status"), "/csi ImagePullBackOff"));
}

#[test]
fn a_failed_shoot_is_named_although_its_worker_has_succeeded() {
    let shoot = settled(Shoot::new(), LOCAL);
    shoot.edit_shoot(|garden| {
        garden["status"]["lastOperation"] = json!({"state": "Failed", "description": "no DNS"});
    });
    assert_says(
        &run(&shoot, "status", 0),
        &[
            "Failing",
            "nothing is retried",
            "Gardener says: no DNS",
            "annotate shoot local gardener.cloud/operation=retry",
        ],
    );
}

#[test]
fn an_edit_that_is_taken_back_outdates_the_machines_that_it_made() {
    let shoot = &settled(Shoot::new(), LOCAL);
    shoot.tune(|mcm| (mcm.hold_pending, mcm.hold_deletion) = (true, true));
    let outdated = || {
        let pools = run_json(shoot, "status")["workers"][0]["pools"].take();
        let zones = pools[0]["groups"].as_array().unwrap();
        let mut machines: Vec<&Value> = zones
            .iter()
            .flat_map(|z| z["machines"].as_array().unwrap())
            .collect();
        machines.retain(|machine| machine["needsUpdate"] == true);
        let images: Vec<Value> = machines.iter().map(|m| m["image"].clone()).collect();
        (
            zones.iter().all(|zone| zone["takenBack"] == true),
            json!(images),
        )
    };
    let mut controller = shoot.run(&[]);
    shoot.roll();
    shoot.eventually("the surge", || shoot.list("Machine").len() == 6);
    assert_eq!(outdated(), (false, json!(vec!["local/1.0.0"; 4])));

    // First in the Worker alone, and then in its deployments too.
    controller.kill();
    shoot.edit_pools(|pools| pools[0]["machineImage"]["version"] = "1.0.0".into());
    let expected = (true, json!(vec!["local/2.0.0"; 2]));
    assert_eq!(outdated(), expected);
    controller.restart();
    shoot.eventually("their deletion", || {
        let machines = shoot.list("Machine");
        machines
            .iter()
            .filter(|m| m["metadata"]["deletionTimestamp"].is_string())
            .count()
            == 2
    });
    assert_eq!(outdated(), expected);
    assert_says(
        &run(shoot, "status", 0),
        &["taken back in mid-roll", "only 2 machines"],
    );
}
