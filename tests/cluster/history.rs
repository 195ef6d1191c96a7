//! `history`, and what the controller records for it.

use sandbox::Fate;
use serde_json::{Value, json};

use crate::fixtures::{EXTERNAL, HISTORY, LOCAL, pool};
use crate::harness::{Shoot, name};
use crate::status::{assert_no_write, assert_says, run, run_json};

/// The stored entries. The command would add what the controller has missed.
fn stored(shoot: &Shoot) -> Value {
    let map = shoot.find("ConfigMap", HISTORY).unwrap_or_default();
    serde_json::from_str(map["data"]["history.json"].as_str().unwrap_or("null")).unwrap()
}

fn entry(shoot: &Shoot, machine: &str) -> Value {
    let all = stored(shoot)["machines"].take();
    let mut entries = all.as_array().into_iter().flatten();
    entries
        .find(|entry| entry["name"] == machine)
        .cloned()
        .unwrap_or_default()
}

/// Waits until the zone has `count` machines that run and are on record. Returns the newest.
fn settle(shoot: &Shoot, before: &[String], count: usize) -> Vec<String> {
    shoot.eventually("the machines and their record", || {
        let all = shoot.list("Machine");
        let runs = |m: &Value| {
            m["status"]["currentStatus"]["phase"] == "Running"
                && entry(shoot, name(m))["node"].is_string()
        };
        let stays = |old: &String| all.iter().any(|m| name(m) == old);
        let changed = all.len() != before.len() || !before.iter().all(stays);
        changed
            && all.len() == count
            && all.iter().all(runs)
            && before
                .iter()
                .all(|old| stays(old) || entry(shoot, old)["went"].is_object())
    });
    shoot.names("Machine")
}

/// Each step has a cause for the machines that go, and one for those that come.
fn a_life_is_recorded(shoot: &Shoot) {
    shoot.load_pools(&[pool("cpu", 1, 3, &["a"])]);
    let _controller = shoot.run(EXTERNAL);
    let mut machines = Vec::new();
    let mut step = |count: usize, (went, came): (&str, &str), act: &dyn Fn(&[String])| {
        act(&machines);
        let now = settle(shoot, &machines, count);
        let gone = machines
            .iter()
            .filter(|m| !now.contains(m))
            .map(|m| (m, "went", went));
        let new = now
            .iter()
            .filter(|m| !machines.contains(m))
            .map(|m| (m, "came", came));
        for (machine, event, expected) in gone.chain(new) {
            let moment = entry(shoot, machine)[event].take();
            let found = format!("{} {}", moment["cause"], moment["text"]).replace('"', "");
            assert!(
                !expected.is_empty() && found.starts_with(expected),
                "{event}: {found}"
            );
        }
        shoot.await_success();
        machines = now;
    };
    let command = |words: &str, machine: &str| {
        drop(run(shoot, &format!("machines {words} {machine} --yes"), 0));
    };

    step(1, ("", "creation"), &|_| {});
    step(3, ("", "autoscaler"), &|_| shoot.scale("cpu-z1", 3));
    step(1, ("autoscaler", ""), &|_| shoot.scale("cpu-z1", 1));
    step(2, ("", "edit an edit: the zone's minimum: 1 -> 2"), &|_| {
        shoot.edit_pools(|pools| pools[0]["minimum"] = 2.into());
    });
    let image = "edit an edit: machineImage: local 1.0.0 -> local 2.0.0";
    step(2, (image, image), &|_| {
        shoot.roll();
        shoot.await_success();
    });
    step(2, ("healthCheck", "replacement in place of"), &|all| {
        shoot.patch_status(
            "Machine",
            &all[0],
            &json!({"currentStatus": {"phase": "Failed"}}),
        );
    });
    step(2, ("unknown unknown", "replacement"), &|all| {
        shoot.delete("Machine", &all[0]);
    });
    let deleted = "command an operator's command: machines delete";
    step(2, (deleted, "replacement"), &|all| {
        command("delete --force", &all[0]);
    });
    step(2, ("command", "command"), &|all| {
        command("replace", &all[0]);
    });
    step(0, ("hibernation", ""), &|_| shoot.hibernate(true));
    step(2, ("", "waking"), &|_| {
        shoot.edit_shoot(|garden| garden["status"]["hibernated"] = true.into());
        shoot.hibernate(false);
    });
    assert_eq!(stored(shoot)["expected"], json!([]));
    assert_says(
        &run(shoot, "history", 0),
        &["roll", "(2 machines) an edit: machineImage"],
    );
}

#[test]
fn every_cause_is_recorded() {
    a_life_is_recorded(&Shoot::new());
}

#[test]
#[ignore = "needs Go"]
fn every_cause_is_recorded_with_the_real_mcm() {
    a_life_is_recorded(&Shoot::with_real_mcm());
}

#[test]
fn a_machine_that_went_while_no_controller_ran_is_found_by_any_name() {
    let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 2, 2, &["a"])], EXTERNAL);
    let (before, machine) = (shoot.names("Machine"), shoot.list("Machine").remove(0));
    let owner = &shoot.get("ConfigMap", HISTORY)["metadata"]["ownerReferences"][0];
    assert_eq!(owner["uid"], shoot.worker()["metadata"]["uid"]);
    controller.kill();
    shoot.delete("Machine", name(&machine));
    shoot.eventually("it to go", || {
        shoot.find("Machine", name(&machine)).is_none()
    });
    controller.restart();
    settle(&shoot, &before, 2);

    let (node, id) = (
        &machine["metadata"]["labels"]["node"],
        &machine["spec"]["providerID"],
    );
    for typed in [name(&machine), node.as_str().unwrap(), id.as_str().unwrap()] {
        let found = run_json(&shoot, &format!("history {typed}"))["machines"].take();
        let [life] = &found.as_array().unwrap()[..] else {
            panic!("{found}");
        };
        assert_eq!(life["came"]["cause"], "creation");
        assert_eq!(
            (&life["went"]["cause"], &life["went"]["estimated"]),
            (&json!("unknown"), &json!(true))
        );
    }
    assert_says(
        &run(&shoot, &format!("history {}", name(&machine)), 0),
        &["~ UTC, unknown"],
    );
    assert_says(
        &run(&shoot, "history other", 1),
        &["has no machine", "goes back to 20"],
    );
    assert_says(&run(&Shoot::new(), "history", 1), &["has no history"]);
    assert_no_write(&shoot);
}

#[test]
fn a_roll_of_100_machines_takes_few_writes_and_outlasts_a_crash() {
    let mut large = pool("cpu", 100, 100, &["a"]);
    large["maxSurge"] = 10.into();
    let (shoot, mut controller) = Shoot::settled(&[large], EXTERNAL);
    let (before, mark) = (shoot.names("Machine"), shoot.mark());
    shoot.roll();
    shoot.eventually("the roll", || shoot.list("MachineSet").len() == 2);
    controller.restart();
    shoot.await_success();
    settle(&shoot, &before, 100);

    let history = stored(&shoot);
    assert_eq!(history["rolls"].as_array().unwrap().len(), 1);
    assert_eq!(history["rolls"][0]["changes"][0]["old"], "local 1.0.0");
    for life in history["machines"].as_array().unwrap() {
        let old = before.iter().any(|name| life["name"] == *name);
        assert_eq!(
            life[if old { "went" } else { "came" }]["cause"],
            "edit",
            "{life}"
        );
    }
    let writes = shoot.writes_since(mark);
    assert!(writes.iter().filter(|w| w.resource == "configmaps").count() <= 5);
}

#[test]
fn a_record_that_cannot_be_written_or_read_fails_no_reconcile() {
    for fate in [Fate::Refuse(403), Fate::Refuse(500), Fate::Hang] {
        let shoot = Shoot::new();
        shoot.load(LOCAL);
        let proxy = sandbox::Proxy::start(&shoot.kubeconfig("controller")).unwrap();
        proxy.decide(move |call| {
            if call.path.contains(HISTORY) {
                fate
            } else {
                Fate::Pass
            }
        });
        let controller = shoot.run_through(&proxy, EXTERNAL);
        shoot.await_success();
        controller.await_log("the history is not written");
    }

    let (shoot, controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    let broken = json!({"history.json": "{\"rolls\": 7"});
    shoot.patch("ConfigMap", HISTORY, &json!({"data": broken}));
    shoot.roll();
    shoot.await_success();
    controller.await_log("cannot be read");
    assert_eq!(shoot.get("ConfigMap", HISTORY)["data"], broken);
    assert_says(
        &run(&shoot, "history", 1),
        &[HISTORY, "delete the ConfigMap"],
    );
}
