//! Nothing takes a machine with a bound volume unannounced.

use sandbox::Fate;
use serde_json::{Value, json};

use super::rig::{KIND, OURS, Rig, items, nodes, text};
use crate::fixtures::{EXTERNAL, description, pool};
use crate::harness::{OPERATION, Shoot, eventually, name};

impl Rig {
    fn machines(&self, pool: &str) -> Vec<String> {
        let mut names = self.seed.names("Machine");
        names.retain(|name| name.starts_with(&self.seed.deployment(pool)));
        names
    }

    /// Waits for the pool `cpu` to be held over `step`, and returns the Worker's error.
    #[track_caller]
    fn await_hold(&self, step: &str) -> String {
        let text = format!(
            "pool cpu: it is held, because {step} {}",
            self.seed.deployment("cpu-z1")
        );
        description(&self.seed.await_description(&text)).into()
    }

    fn accept_for_worker(&self, message: &str) {
        self.accept("Worker", name(&self.seed.worker()), message);
    }

    /// The exit status, and all that it has printed on one line.
    fn cli(&self, arguments: &[&str]) -> (i32, String) {
        let output = self
            .seed
            .cli(&[arguments, &["-n", &self.seed.namespace]].concat());
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let words: Vec<&str> = printed
            .split_whitespace()
            .filter(|word| *word != "│")
            .collect();
        (output.status.code().unwrap(), words.join(" "))
    }

    fn file(&self, label: &str, objects: &[Value]) -> String {
        let path = self
            .seed
            .sandbox
            .dir()
            .join(format!("{}-{label}.json", self.name));
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        std::fs::write(&path, list.to_string()).unwrap();
        path.display().to_string()
    }
}

#[test]
fn a_roll_waits_for_consent_to_this_very_loss() {
    let (rig, _controller) = Rig::settled("roll", 1);
    rig.bind_and_await("a");
    let (cpu, other) = (rig.machines("cpu"), rig.machines("other"));
    let set_image = |version: &str| {
        rig.seed.edit_pools(|pools| {
            for pool in pools {
                pool["machineImage"]["version"] = version.into();
            }
        });
    };
    set_image("2.0.0");
    let first = rig.await_hold("rolling");
    assert!(first.contains("of claim default/roll-a"), "{first}");
    eventually("the other pool to roll", || {
        let now = rig.machines("other");
        now.len() == 1 && now != other
    });
    assert_eq!(rig.machines("cpu"), cpu);

    rig.accept_for_worker(&first);
    let worker = rig.seed.await_success();
    assert!(worker["metadata"]["annotations"][format!("{OURS}/accept-volume-loss")].is_null());
    assert_ne!(rig.machines("cpu"), cpu);
    rig.unbind("a");
    rig.await_ready(1);

    let cpu = [rig.bind_and_await("b")];
    rig.accept_for_worker(&first);
    set_image("1.0.0");
    rig.await_hold("rolling");
    assert_eq!(rig.machines("cpu"), cpu);
    rig.unbind("b");
    eventually("the autoscaler to be told", || !rig.is_kept(&cpu[0]));
    rig.seed.reconcile();
    assert_ne!(rig.machines("cpu"), cpu);
    for deployment in rig.seed.list("MachineDeployment") {
        assert!(!deployment["spec"]["template"].to_string().contains(OURS));
    }
}

#[test]
fn scaling_down_hibernation_and_removal_wait_too() {
    let (rig, _controller) = Rig::settled("shrink", 2);
    rig.bind_and_await("a");
    let machines = rig.machines("cpu");
    let resize = |count: i32| {
        (rig.seed).edit_pools(|pools| {
            (pools[0]["minimum"], pools[0]["maximum"]) = (count.into(), count.into());
        });
    };
    resize(1);
    assert!(rig.await_hold("scaling").contains("down to 1"));
    resize(2);
    rig.seed.await_success();

    rig.seed.hibernate(true);
    assert!(rig.await_hold("scaling").contains("down to 0"));
    rig.seed.hibernate(false);
    rig.seed.await_success();

    rig.seed.edit_pools(|pools| drop(pools.remove(0)));
    let message = rig.await_hold("deleting");
    assert_eq!(rig.machines("cpu"), machines);
    assert!(
        rig.seed
            .list("Machine")
            .iter()
            .all(|m| m["metadata"]["labels"]["force-deletion"].is_null())
    );
    rig.accept_for_worker(&message);
    rig.seed.await_success();
    assert_eq!(rig.machines("cpu"), [""; 0]);
    rig.await_message("spec.pool: the Worker has no pool \"cpu\"");
}

#[test]
fn a_claim_that_the_status_lacks_holds_all_the_same() {
    let (rig, mut controller) = Rig::settled("late", 1);
    controller.kill();
    rig.bind("a");
    rig.seed.roll();
    let proxy = sandbox::Proxy::start(Rig::seed_kubeconfig()).unwrap();
    proxy.decide(|call| {
        if call.path.ends_with("/storageclusters/late/status") {
            Fate::Hang
        } else {
            Fate::Pass
        }
    });
    let _controller = rig.run_with(proxy.kubeconfig(), &["--storage"]);
    assert!(
        rig.await_hold("rolling")
            .contains("of claim default/late-a")
    );
    assert!(rig.seed.get(KIND, rig.name)["status"]["nodes"][0]["volumes"][0]["claim"].is_null());
}

#[test]
fn what_cannot_be_read_counts_as_bound() {
    let rig = Rig::new("blind", 1);
    let (proxy, _controller) = (rig.proxy(), rig.run());
    rig.seed.await_success();
    rig.create(|_| {});
    rig.await_ready(1);
    let machines = rig.machines("cpu");
    proxy.decide(|_| Fate::Refuse(500));
    proxy.cut_watches();
    rig.await_status("the volumes to be unknown", |status| {
        status["volumesKnown"] == false
    });

    let unknown = "StorageCluster blind, whose volumes are unknown";
    let (status, printed) = rig.cli(&["machines", "replace", &machines[0], "--yes"]);
    assert!(status == 1 && printed.contains(unknown), "{printed}");
    rig.seed.roll();
    assert!(rig.await_hold("rolling").contains(unknown));
    assert_eq!(rig.machines("cpu"), machines);

    rig.seed.delete(KIND, rig.name);
    let message = rig.await_message("to delete it without asking the shoot");
    rig.accept(KIND, rig.name, &message);
    rig.await_gone();
    rig.seed.reconcile();
    assert_ne!(rig.machines("cpu"), machines);
}

#[test]
fn a_machine_on_its_way_out_offers_no_volume() {
    let (rig, _controller) = Rig::settled("retire", 1);
    rig.seed.tune(|knobs| knobs.hold_pending = true);
    let old = rig.objects("PersistentVolume").remove(0);
    rig.seed.roll();
    rig.await_status("the volume to be withdrawn", |status| {
        let mut nodes = nodes(status).iter();
        nodes.any(|node| node["phase"] == "Retiring" && items(&node["volumes"]).is_empty())
    });
    rig.seed.tune(|knobs| knobs.hold_pending = false);
    assert_ne!(name(&rig.bind("a")), name(&old));
}

#[test]
fn the_commands_name_the_volumes() {
    let (rig, _controller) = Rig::settled("cli", 2);
    let machine = rig.bind_and_await("a");
    let parse = |(_, printed): (i32, String)| serde_json::from_str::<Value>(&printed).unwrap();
    let status = parse(rig.cli(&["status", "-o", "json"]));
    let members = items(&status["workers"][0]["pools"][0]["groups"][0]["machines"]);
    let bound: Vec<&Value> = members.iter().flat_map(|m| items(&m["volumes"])).collect();
    let volume = text(&bound[0]["volume"]);
    let expected = json!({"storageCluster": "cli", "volume": volume, "claim": "default/cli-a", "machine": machine});
    assert_eq!(bound, [&expected]);
    let loss = format!("volume {volume} of claim default/cli-a");
    assert!(
        rig.cli(&["status"])
            .1
            .contains(&format!("Its removal destroys {loss}"))
    );

    let cluster = rig.seed.get("Cluster", &rig.seed.namespace);
    let from = rig.file(
        "from",
        &[rig.seed.worker(), cluster, rig.seed.get(KIND, rig.name)],
    );
    for (edit, destroys) in [
        (json!({"machineType": "large"}), true),
        (json!({"minimum": 1, "maximum": 1}), true),
        (json!({"name": "renamed"}), true),
        (json!({"maximum": 3}), false),
    ] {
        let mut worker = rig.seed.worker();
        let pool = worker["spec"]["pools"][0].as_object_mut().unwrap();
        pool.extend(edit.as_object().unwrap().clone());
        let file = rig.file("edit", &[worker]);
        for side in [&[][..], &["--from", &from]] {
            let plan = |rest: &[&str]| rig.cli(&[&["plan", "-f", &file], side, rest].concat());
            let (status, printed) = plan(&["--fail-on", "roll"]);
            let found = (status == 3, printed.contains(&format!("destroys {loss}")));
            assert_eq!(found, (destroys, destroys), "{edit} {side:?}: {printed}");
            let report = parse(plan(&["-o", "json"]));
            let zones = items(&report["workers"][0]["pools"])
                .iter()
                .flat_map(|p| items(&p["zones"]));
            let bound: Vec<&Value> = zones.flat_map(|zone| items(&zone["volumes"])).collect();
            assert_eq!(
                bound,
                Vec::from_iter(destroys.then_some(&expected)),
                "{edit} {side:?}"
            );
        }
    }

    let (group, mark) = (rig.seed.deployment("cpu-z1"), rig.seed.mark());
    for order in [
        &["delete", &machine][..],
        &["replace", &machine],
        &["roll", "cpu"],
        &["delete", "--group", &group],
    ] {
        let (status, printed) = rig.cli(&[&["machines"], order, &["--yes", "--force"]].concat());
        assert!(
            status == 1 && printed.contains(&loss),
            "{order:?}: {printed}"
        );
    }
    let user = rig.seed.user("cli");
    let writes = (rig.seed.sandbox.audit()).since(mark, |r| r.user == user && r.is_write());
    assert_eq!(writes.unwrap(), []);
    let free = rig
        .machines("cpu")
        .into_iter()
        .find(|m| *m != machine)
        .unwrap();
    assert_eq!(rig.cli(&["machines", "replace", &free, "--yes"]).0, 0);
    let (status, printed) = rig.cli(&[
        "machines",
        "replace",
        &machine,
        "--yes",
        "--accept-volume-loss",
    ]);
    assert!(
        status == 0 && !rig.machines("cpu").contains(&machine),
        "{printed}"
    );
}

#[test]
fn a_user_who_may_not_see_storage_is_stopped_only_where_it_exists() {
    let rig = Rig::new("denied", 1);
    let plain = Shoot::new();
    plain.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    for (shoot, refused) in [(&rig.seed, true), (&plain, false)] {
        let _controller = shoot.run(EXTERNAL);
        shoot.await_success();
        let proxy = sandbox::Proxy::start(&shoot.kubeconfig("cli")).unwrap();
        proxy.decide(|call| {
            if call.path.ends_with("/storageclusters") {
                Fate::Refuse(403)
            } else {
                Fate::Pass
            }
        });
        let output = shoot.cli(&[
            "machines",
            "replace",
            &shoot.names("Machine")[0],
            "-n",
            &shoot.namespace,
            "--kubeconfig",
            proxy.kubeconfig().to_str().unwrap(),
        ]);
        let unknown = String::from_utf8_lossy(&output.stderr).contains("bound volumes are unknown");
        assert_eq!(
            (!output.status.success(), unknown),
            (refused, refused),
            "{output:?}"
        );
    }
}

#[test]
fn an_update_in_place_is_held_only_if_its_surge_deletes_machines() {
    let rig = Rig::new("surge", 1);
    let update = |surge: i32, image: &str| {
        rig.seed.edit_pools(|pools| {
            let edit = json!({
                "updateStrategy": "AutoInPlaceUpdate", "kubernetesVersion": "1.34.3",
                "nodeAgentSecretName": "agent", "maxSurge": surge, "maxUnavailable": 1,
                "machineImage": {"name": "local", "version": image},
            });
            pools[0]
                .as_object_mut()
                .unwrap()
                .extend(edit.as_object().unwrap().clone());
        });
    };
    update(0, "1.0.0");
    let _controller = rig.run();
    rig.seed.await_success();
    rig.create(|_| {});
    rig.await_ready(1);
    let machines = [rig.bind_and_await("a")];
    update(0, "2.0.0");
    rig.seed.await_success();
    update(1, "1.0.0");
    assert!(
        rig.await_hold("updating")
            .contains("with a maxSurge above 0")
    );
    assert_eq!(rig.machines("cpu"), machines);
}

#[test]
fn the_protection_moves_with_the_shoot() {
    let (rig, _controller) = Rig::settled("moved", 1);
    let machines = [rig.bind_and_await("a")];
    let seed = &rig.seed;
    seed.request("migrate");
    seed.await_success();

    // Gardenlet saves the sets and the machines, and nothing else of the namespace moves.
    let (sets, spec) = (
        seed.list("MachineSet"),
        seed.get(KIND, rig.name)["spec"].take(),
    );
    seed.delete(KIND, rig.name);
    rig.await_gone();
    let saved = |deployment: &Value| {
        let own = |objects: Vec<Value>| -> Vec<Value> {
            let own = objects.into_iter();
            own.filter(|o| o["metadata"]["labels"]["name"] == name(deployment))
                .collect()
        };
        let entry = json!({"replicas": 1, "machineSets": own(sets.clone()), "machines": own(seed.list("Machine"))});
        (name(deployment).to_owned(), entry)
    };
    let state: Value = seed.list("MachineDeployment").iter().map(saved).collect();
    seed.tune(|mcm| mcm.paused = true);
    for kind in ["Machine", "MachineSet", "MachineDeployment"] {
        for object in seed.names(kind) {
            seed.patch(kind, &object, &json!({"metadata": {"finalizers": null}}));
            seed.delete(kind, &object);
        }
    }
    let mut worker = seed.worker();
    seed.delete_worker();
    worker["metadata"] = json!({"name": "local", "annotations": {OPERATION: "wait-for-state"}});
    worker["status"] = json!({"state": {"machineDeployments": state}});
    worker["spec"]["pools"][0]["machineImage"]["version"] = "2.0.0".into();
    seed.apply(worker);
    seed.request("restore");
    seed.eventually("the deployments", || seed.replicas() == [1, 1]);
    seed.tune(|mcm| mcm.paused = false);

    rig.await_hold("rolling");
    assert_eq!(seed.get(KIND, rig.name)["spec"], spec);
    assert_eq!(rig.machines("cpu"), machines);
}
