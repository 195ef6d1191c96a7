//! `machines`. The sandbox is seed and shoot in one, so one kubeconfig serves as both.

use serde_json::{Value, json};

use crate::harness::{Shoot, name};
use crate::status::{AWS, LOCAL, assert_no_write, assert_says, run, run_json, settled, spawn};

const DETACHED_FROM: &str = "gardener-worker.extensions.gardener.cloud/detached-from";

fn with_nodes(shoot: &Shoot, command: &str) -> String {
    let kubeconfig = shoot.kubeconfig("cli");
    format!(
        "machines {command} --shoot-kubeconfig {}",
        kubeconfig.display()
    )
}

/// The running machines that are not detached.
fn in_sets(shoot: &Shoot) -> Vec<String> {
    let mut machines = shoot.list("Machine");
    machines.retain(|machine| {
        machine["status"]["currentStatus"]["phase"] == "Running"
            && machine["metadata"]["deletionTimestamp"].is_null()
            && machine["metadata"]["annotations"][DETACHED_FROM].is_null()
    });
    machines.iter().map(|m| name(m).to_owned()).collect()
}

fn await_replacement_of(shoot: &Shoot, old: &[String]) {
    shoot.eventually("four machines, and none of the old", || {
        let machines = in_sets(shoot);
        machines.len() == 4 && old.iter().all(|machine| !machines.contains(machine))
    });
}

#[test]
fn nothing_changes_without_yes() {
    let shoot = settled(Shoot::new(), LOCAL);
    let machine = &shoot.names("Machine")[0];
    for command in [
        format!("machines delete {machine} --force"),
        format!("machines detach {machine}"),
        format!("machines replace {machine}"),
        with_nodes(&shoot, &format!("deregister {machine} --force")),
        "machines roll cpu".into(),
    ] {
        assert_says(&run(&shoot, &command, 0), &["this would:", "Add --yes"]);
    }
    for (command, complaint) in [
        (
            "machines delete nothing --yes",
            "has no machine or node nothing",
        ),
        ("machines roll cpo --yes", "did you mean cpu?"),
        (
            "machines delete --group none --yes",
            "there is no group none",
        ),
    ] {
        assert_says(&run(&shoot, command, 1), &[complaint]);
    }
    assert_says(
        &run(&shoot, "machines deregister x", 2),
        &["--shoot-kubeconfig"],
    );
    assert_no_write(&shoot);
}

#[test]
fn list_shows_groups_and_what_matches_nothing() {
    let shoot = settled(Shoot::new(), LOCAL);
    let stray = format!("{}-stray", shoot.namespace);
    shoot.apply(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": stray}}));
    shoot.apply(json!({
        "apiVersion": "machine.sapcloud.io/v1alpha1", "kind": "Machine",
        "metadata": {"name": "by-hand"}, "spec": {"class": {"name": "none"}},
    }));
    let text = run(&shoot, &with_nodes(&shoot, "list"), 0);
    assert_says(
        &text,
        &[
            "cpu a 2 2 4 2 0 0",
            "by-hand Creating",
            "in no group",
            &stray,
        ],
    );

    let listing = &run_json(&shoot, &with_nodes(&shoot, "list"))["shoots"][0];
    let nodes = listing["unmatchedNodes"].as_array().unwrap();
    assert!(nodes.contains(&json!(stray)) && !nodes.contains(&json!(in_sets(&shoot)[0])));
    assert_eq!(listing["unmatchedMachines"][0]["name"], "by-hand");
    assert_eq!(
        listing["groups"][0]["machines"][0]["nodeState"]["ready"],
        true
    );
    let all = run_json(&shoot, "machines list -A");
    let mut shoots = all["shoots"].as_array().unwrap().iter();
    let ours = shoots.find(|s| s["namespace"] == shoot.namespace).unwrap();
    assert_eq!(ours["unmatchedNodes"], Value::Null);
    assert_no_write(&shoot);
}

#[test]
fn delete_keeps_within_max_unavailable_unless_forced() {
    let shoot = settled(Shoot::new(), LOCAL);
    let old = shoot.names("Machine");
    let delete = format!("machines delete {} --yes", old[0]);
    assert_says(
        &run(&shoot, &delete, 1),
        &[
            "would have 1 of 2 machines ready",
            "maxUnavailable is 0",
            "--force",
        ],
    );
    assert_no_write(&shoot);
    run(&shoot, &format!("{delete} --force"), 0);
    await_replacement_of(&shoot, &old[..1]);

    let group = &shoot.names("MachineDeployment")[1];
    let delete = format!("machines delete --group {group} --yes");
    assert_says(&run(&shoot, &delete, 1), &["the Worker asks for"]);
    shoot.edit_worker(|worker| worker["spec"]["pools"][0]["name"] = "other".into());
    run(&shoot, &delete, 0);
    shoot.eventually("the group's machines to go", || {
        shoot.list("Machine").len() == 2
    });
}

#[test]
fn a_provider_can_veto_even_with_force() {
    let shoot = settled(Shoot::new(), AWS);
    let machine = &shoot.names("Machine")[0];
    shoot.patch(
        "Secret",
        "cloudprovider",
        &json!({"data": {"secretAccessKey": null}}),
    );
    for command in [
        &format!("delete {machine}"),
        &format!("replace {machine}"),
        "roll cpu",
    ] {
        let text = run(&shoot, &format!("machines {command} --yes --force"), 1);
        assert_says(&text, &["provider aws keeps", "secretAccessKey"]);
    }
    assert_no_write(&shoot);
}

#[test]
fn deregister_cordons_the_node_of_this_shoot_only() {
    let shoot = settled(Shoot::new(), LOCAL);
    let machines = shoot.names("Machine");
    let deregister = |m: &str| with_nodes(&shoot, &format!("deregister {m} --yes"));
    assert_says(
        &run(&shoot, &deregister(&machines[0]), 1),
        &["maxUnavailable is 0"],
    );

    run(&shoot, &format!("machines detach {} --yes", machines[0]), 0);
    await_replacement_of(&shoot, &machines[..1]);
    run(&shoot, &deregister(&machines[0]), 0);
    let node = shoot.get("Node", &machines[0]);
    let label = "node.kubernetes.io/exclude-from-external-load-balancers";
    assert!(node["spec"]["unschedulable"] == true && node["metadata"]["labels"][label] == "true");
    assert_says(
        &run(&shoot, &deregister(&machines[0]), 0),
        &["Nothing is left"],
    );

    // A node of the same name in another shoot is another VM.
    let elsewhere = json!({"spec": {"providerID": "sandbox:///other"}});
    shoot.patch("Machine", &machines[3], &elsewhere);
    let text = run(&shoot, &(deregister(&machines[3]) + " --force"), 1);
    assert_says(&text, &["the shoot has no node"]);
}

#[test]
fn an_interrupted_replacement_loses_no_capacity_and_goes_on() {
    let shoot = settled(Shoot::new(), LOCAL);
    let old = &shoot.names("Machine")[..2];
    let replace = format!("machines replace {} --yes", old.join(" "));
    shoot.tune(|mcm| mcm.hold_pending = true);
    let mut first = spawn(&shoot, &replace);
    shoot.eventually("the wait", || first.log().contains("wait until"));
    first.kill();
    assert_says(
        &run(&shoot, &format!("{replace} --timeout 1s"), 1),
        &["timed out"],
    );
    shoot.eventually("one new machine", || shoot.list("Machine").len() == 5);
    for machine in old {
        assert!(shoot.get("Machine", machine)["metadata"]["deletionTimestamp"].is_null());
    }
    let delete = format!("machines delete {} --yes", old[0]);
    assert_says(&run(&shoot, &delete, 1), &["maxUnavailable"]);
    assert_says(&run(&shoot, "status", 0), &["Running detached", "Pending"]);

    shoot.tune(|mcm| mcm.hold_pending = false);
    run(&shoot, &format!("machines replace {} --yes", old[0]), 0);
    run(&shoot, &replace, 0);
    assert_eq!(shoot.names("Machine"), in_sets(&shoot));
    await_replacement_of(&shoot, old);
}

#[test]
fn a_roll_replaces_every_machine_once() {
    let shoot = settled(Shoot::new(), LOCAL);
    let old = shoot.names("Machine");
    shoot.tune(|mcm| mcm.hold_pending = true);
    run(&shoot, "machines roll cpu --yes", 0);
    assert_says(
        &run(&shoot, "machines roll cpu --yes", 1),
        &["is rolling already"],
    );
    let group = &run_json(&shoot, "machines list")["shoots"][0]["groups"][0];
    assert_eq!(group["needsUpdate"], 2);

    shoot.tune(|mcm| mcm.hold_pending = false);
    run(&shoot, "status --watch --until-ready", 0);
    let new = shoot.names("Machine");
    assert!(new.len() == 4 && new.iter().all(|machine| !old.contains(machine)));
    let _controller = shoot.run(&[]);
    shoot.reconcile();
    assert_eq!(shoot.names("Machine"), new);
}

#[test]
fn the_inventory_keeps_text_as_text() {
    let shoot = Shoot::new();
    shoot.load(LOCAL);
    shoot.edit_worker(|worker| {
        worker["spec"]["pools"][0]["annotations"] = json!({"note": "{{ 7 * 7 }}", "on": "no"});
    });
    let _controller = shoot.run(&[]);
    shoot.await_success();
    let machines = shoot.names("Machine");
    let address = json!({"addresses": [{"type": "InternalIP", "address": "192.0.2.1"}]});
    shoot.patch_status("Node", &machines[0], &address);

    let yaml = run(&shoot, "machines inventory", 0);
    assert_says(
        &yaml,
        &[
            r#"note: !unsafe "{{ 7 * 7 }}" "on": "no""#,
            "pool_cpu: hosts:",
        ],
    );
    let all = &run_json(&shoot, &with_nodes(&shoot, "inventory"))["all"];
    let host = &all["hosts"][&machines[0]];
    assert_eq!(host["ansible_host"], "192.0.2.1");
    assert_eq!(
        host["gardener_annotations"]["note"],
        json!({"__ansible_unsafe": "{{ 7 * 7 }}"})
    );
    let hosts = json!({&machines[2]: {}, &machines[3]: {}});
    assert_eq!(all["children"]["zone_b"]["hosts"], hosts);
}

fn detach_and_replace(shoot: Shoot) {
    let shoot = settled(shoot, LOCAL);
    let old = shoot.names("Machine");
    let (detached, replaced) = (&old[0], &old[3]);
    run(&shoot, &format!("machines detach {detached} --yes"), 0);
    await_replacement_of(&shoot, &old[..1]);
    let group = &run_json(&shoot, "machines list")["shoots"][0]["groups"][0];
    let counts = ["target", "ready", "needsUpdate", "detached"].map(|count| &group[count]);
    assert_eq!(counts, [2, 2, 1, 1]);

    run(&shoot, &format!("machines replace {replaced} --yes"), 0);
    assert!(shoot.find("Machine", replaced).is_none() && shoot.find("Node", replaced).is_none());
    assert_eq!(in_sets(&shoot).len(), 4);

    // Gardener's health check and the autoscaler need an owner for each, and a replica.
    let owned = |machine: &Value| machine["metadata"]["ownerReferences"].is_array();
    assert!(shoot.list("Machine").iter().all(owned));
    let _controller = shoot.run(&[]);
    shoot.reconcile();
    assert_eq!(
        (shoot.list("Machine").len(), shoot.replicas()),
        (5, vec![3, 2])
    );

    let kept = in_sets(&shoot);
    run(&shoot, &format!("machines delete {detached} --yes"), 0);
    shoot.eventually("it alone to go", || shoot.names("Machine") == kept);
    assert_eq!(shoot.replicas(), [2, 2]);

    run(&shoot, &format!("machines detach {} --yes", kept[0]), 0);
    shoot.delete("Worker", "local");
    shoot.eventually("the Worker to go", || shoot.list("Worker").is_empty());
    assert!(shoot.list("Machine").is_empty() && shoot.list("Node").is_empty());
}

#[test]
fn detach_and_replace_with_the_simulator() {
    detach_and_replace(Shoot::new());
}

#[test]
#[ignore = "needs Go: make test-mcm"]
fn detach_and_replace_with_the_real_mcm() {
    detach_and_replace(Shoot::with_real_mcm());
}

#[test]
#[ignore = "needs Go: make test-mcm"]
fn roll_and_deregister_with_the_real_mcm() {
    let shoot = settled(Shoot::with_real_mcm(), LOCAL);
    let old = shoot.names("Machine");
    let deregister = format!("deregister {} --yes --force", old[0]);
    run(&shoot, &with_nodes(&shoot, &deregister), 0);
    run(&shoot, "machines roll cpu --yes", 0);
    await_replacement_of(&shoot, &old);
}

#[test]
fn with_two_workers_the_served_one_counts() {
    let shoot = settled(Shoot::new(), LOCAL);
    let mut second = shoot.parse(LOCAL).pop().unwrap();
    second["metadata"]["name"] = "a-first-by-name".into();
    second["spec"]["pools"][0]["name"] = "other".into();
    shoot.apply(second);
    let group = shoot.deployment("cpu-z1");
    let delete = format!("machines delete --group {group} --yes");
    assert_says(&run(&shoot, &delete, 1), &["the Worker asks for"]);

    shoot.patch(
        "Worker",
        "local",
        &json!({"metadata": {"finalizers": null}}),
    );
    assert_says(
        &run(&shoot, &format!("{delete} --force"), 1),
        &["has several Workers"],
    );
    assert_no_write(&shoot);
}

#[test]
fn a_veto_that_comes_during_a_replacement_stops_it() {
    let shoot = settled(Shoot::new(), AWS);
    let machine = &shoot.names("Machine")[0];
    shoot.tune(|mcm| mcm.hold_pending = true);
    let replace = spawn(&shoot, &format!("machines replace {machine} --yes"));
    shoot.eventually("the wait", || replace.log().contains("wait until"));
    shoot.patch(
        "Secret",
        "cloudprovider",
        &json!({"data": {"secretAccessKey": null}}),
    );
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.eventually("the veto", || replace.log().contains("provider aws keeps"));
    assert!(shoot.get("Machine", machine)["metadata"]["deletionTimestamp"].is_null());
}

#[test]
fn a_shrink_takes_a_detached_machine_last() {
    let shoot = settled(Shoot::new(), LOCAL);
    let detached = shoot.names("Machine")[..1].to_vec();
    run(&shoot, &format!("machines detach {} --yes", detached[0]), 0);
    await_replacement_of(&shoot, &detached);
    let _controller = shoot.run(&[]);
    shoot.edit_pools(|pools| (pools[0]["minimum"], pools[0]["maximum"]) = (0.into(), 0.into()));
    shoot.await_success();
    shoot.eventually("the others to go", || shoot.names("Machine") == detached);
}
