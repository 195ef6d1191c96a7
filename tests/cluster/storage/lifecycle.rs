//! A StorageCluster follows its spec, its pool and its shoot.

use std::collections::BTreeSet;

use base64::Engine;
use sandbox::Fate;
use serde_json::{Value, json};

use super::rig::{KIND, OURS, Rig, items, nodes, text};
use crate::fixtures::{EXTERNAL, pool};
use crate::harness::{Shoot, eventually, name};

fn hold_deployments(rig: &Rig, hold: bool) {
    (rig.shoot.simulator()).tune(&rig.home, |knobs| knobs.hold_deployments = hold);
}

/// Each resource and verb of the roles in the shoot. An apply that creates is logged as a patch,
/// and `bind` is no request.
fn rights(rig: &Rig) -> BTreeSet<(String, String)> {
    let mut rights = BTreeSet::new();
    for name in [rig.home.clone(), format!("{}:namespace", rig.home)] {
        let role = rig.shoot.client().get("ClusterRole", "", &name);
        for rule in items(&role.unwrap().unwrap()["rules"]) {
            for resource in items(&rule["resources"]) {
                let verbs = items(&rule["verbs"])
                    .iter()
                    .filter(|verb| *verb != "create" && *verb != "bind");
                rights.extend(verbs.map(|verb| (text(resource).into(), text(verb).into())));
            }
        }
    }
    rights
}

#[test]
fn from_creation_to_deletion() {
    let rig = Rig::new("life", 2);
    let mark = rig.shoot.audit().mark().unwrap();
    hold_deployments(&rig, true);
    let controller = rig.run();
    rig.create(|_| {});
    let status = rig.await_status("two servers that are not ready", |status| {
        let deploying = nodes(status).iter().filter(|n| n["phase"] == "Deploying");
        deploying.count() == 2
    });
    assert_eq!(rig.counts(), [1, 2, 0, 0]);
    assert_eq!(status["metadata"], json!({"storageClass": rig.home}));

    hold_deployments(&rig, false);
    let status = rig.await_ready(2);
    assert_eq!(rig.counts(), [1, 2, 2, 2]);
    for node in nodes(&status) {
        let of_node = |kind| {
            let mut all = rig.objects(kind).into_iter();
            let key = format!("{OURS}/machine");
            (all.find(|o| o["metadata"]["annotations"][&key] == node["machine"])).unwrap()
        };
        let pod = &of_node("Deployment")["spec"]["template"];
        let affinity = &pod["spec"]["affinity"]["nodeAffinity"];
        let term =
            &affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"][0];
        assert_eq!(term["matchFields"][0]["values"], json!([node["nodeName"]]));
        let service = &of_node("Service")["spec"];
        let mut labels = service["selector"].clone();
        labels["shoot.gardener.cloud/no-cleanup"] = "true".into();
        assert_eq!(labels, pod["metadata"]["labels"]);
        assert_eq!(service["clusterIP"], node["metadata"]["address"]);
        let expected = json!({"server": service["clusterIP"], "path": "/data"});
        assert_eq!(of_node("PersistentVolume")["spec"]["nfs"], expected);
    }

    let machine = rig.bind_and_await("a");
    for node in nodes(&status) {
        assert_eq!(
            rig.is_kept(text(&node["nodeName"])),
            node["machine"] == machine
        );
    }

    // The export in use can neither go nor lose its number, and a lost Service gets its IP back.
    let (data, cache) = (
        json!({"name": "data", "capacity": "10Gi"}),
        json!({"name": "cache", "capacity": "1024Mi"}),
    );
    rig.set_exports(&json!([cache]));
    rig.await_message("spec.exports: claim default/life-a uses export data");
    assert_eq!(rig.counts(), [1, 2, 2, 2]);
    let service = rig.objects("Service").remove(0);
    (rig.shoot
        .client()
        .delete("Service", &rig.home, name(&service)))
    .unwrap();
    rig.set_exports(&json!([cache, data]));
    eventually("the second export", || rig.counts() == [1, 2, 2, 4]);
    assert_eq!(
        rig.objects("Service")[0]["spec"]["clusterIP"],
        service["spec"]["clusterIP"]
    );
    let annotations = &rig.objects("Deployment")[0]["metadata"]["annotations"];
    assert_eq!(
        annotations[format!("{OURS}/export-ids")],
        r#"{"cache":2,"data":1}"#
    );
    rig.set_exports(&json!([data]));
    eventually("the second export to go", || rig.counts() == [1, 2, 2, 2]);

    // A machine that is lost in spite of all leaves its claim in sight.
    rig.seed.delete("Machine", &machine);
    rig.await_status("a new node beside the lost one", |status| {
        let lost = nodes(status).iter().filter(|n| n["phase"] == "Deleting");
        let claims: Vec<&Value> = lost.map(|node| &node["volumes"][0]["claim"]).collect();
        claims == ["default/life-a"] && rig.counts() == [1, 2, 2, 3]
    });
    rig.unbind("a");
    rig.await_ready(2);

    let machine = rig.bind_and_await("b");
    let granted = rights(&rig);
    let secret = rig
        .seed
        .get("Secret", &format!("shoot-access-{}", rig.home));
    rig.seed.delete(KIND, rig.name);
    rig.await_message("its deletion waits for the claims default/life-b");
    assert!(rig.is_kept(&machine));
    rig.unbind("b");
    rig.await_gone();
    assert!(!rig.is_kept(&machine));
    eventually("the objects to go", || {
        rig.counts() == [0; 4] && rig.seed.list("ManagedResource").is_empty()
    });
    assert!(!rig.seed.names("Secret").concat().contains("storage"));

    let user = format!("system:serviceaccount:kube-system:{}", rig.home);
    let requests = rig.shoot.audit().since(mark, |r| r.user == user).unwrap();
    let exercised: BTreeSet<_> = requests.into_iter().map(|r| (r.resource, r.verb)).collect();
    assert_eq!(exercised, granted);
    let token = base64::prelude::BASE64_STANDARD.decode(text(&secret["data"]["token"]));
    assert!(
        !controller
            .log()
            .contains(str::from_utf8(&token.unwrap()).unwrap())
    );
}

#[test]
fn a_wrong_spec_names_its_field() {
    let rig = Rig::new("wrong", 1);
    let mut controller = rig.run();
    rig.seed.await_success();
    rig.create(|spec| spec["driver"] = "zfs".into());
    rig.await_message("spec.driver: there is no driver \"zfs\"; choose from nfs");
    rig.seed.roll();
    rig.seed.await_success();
    let patch = json!({"spec": {"pool": "other"}});
    let refusal = (rig.seed.client()).patch(KIND, &rig.seed.namespace, rig.name, &patch);
    assert!(refusal.unwrap_err().to_string().contains("cannot change"));
    rig.seed.delete(KIND, rig.name);
    rig.await_gone();

    rig.create(|spec| {
        spec["image"] = Value::Null;
        spec["exports"][0]["name"] = "a\"; Path = \"/".into();
    });
    rig.await_message("spec.image: there is no image");
    controller.kill();
    let arguments = [
        "--storage",
        "--storage-image",
        "nfs=example.com/nfs:1",
        "--leader-election=true",
        "--leader-election-namespace=extension",
    ];
    let _controller = rig.run_with(Rig::seed_kubeconfig(), &arguments);
    rig.await_message("spec.exports[0].name: ");
    assert_eq!(rig.counts(), [0; 4]);
    let status = rig.seed.cli(&["status", "-n", &rig.seed.namespace]).stdout;
    assert!(String::from_utf8_lossy(&status).contains("! StorageCluster wrong: spec.exports[0]"));

    rig.set_exports(&json!([{"name": "a", "capacity": 1024}]));
    rig.await_ready(1);
    let pod = &rig.objects("Deployment")[0]["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["image"], "example.com/nfs:1");
}

#[test]
fn a_sleeping_shoot_is_left_alone_and_holds_up_no_deletion() {
    let (rig, _controller) = Rig::settled("sleep", 1);
    rig.seed.hibernate(true);
    rig.await_message("the shoot is hibernated");
    rig.seed.await_success();
    rig.seed.hibernate(false);
    rig.await_ready(1);
    assert_eq!(rig.counts(), [1; 4]);

    rig.seed.hibernate(true);
    rig.await_message("the shoot is hibernated");
    let proxy = rig.proxy();
    proxy.decide(|_| Fate::Hang);
    rig.seed.delete(KIND, rig.name);
    rig.await_gone();
    eventually("the garbage collector", || rig.counts() == [0; 4]);
}

#[test]
fn a_migration_keeps_the_volumes_and_a_deleted_worker_lets_go() {
    let (rig, _controller) = Rig::settled("move", 1);
    rig.bind_and_await("a");
    let uids = || {
        ["Deployment", "Service", "PersistentVolume"]
            .map(|k| rig.objects(k)[0]["metadata"]["uid"].clone())
    };
    let released = || {
        rig.seed.list("ManagedResource").is_empty()
            && rig.seed.get(KIND, rig.name)["metadata"]["finalizers"].is_null()
    };
    let before = uids();
    let operation = |type_: &str| {
        let last = json!({"type": type_, "state": "Processing"});
        rig.seed
            .edit_shoot(|shoot| shoot["status"]["lastOperation"] = last.clone());
        rig.seed.reconcile();
    };
    operation("Migrate");
    eventually("the release", released);
    rig.seed.delete(KIND, rig.name);
    rig.await_gone();

    // As in the other seed: the same manifest, without a status.
    operation("Reconcile");
    rig.create(|_| {});
    let status = rig.await_ready(1);
    assert_eq!(status["nodes"][0]["volumes"][0]["claim"], "default/move-a");
    assert_eq!(uids(), before);

    rig.seed.delete_worker();
    rig.seed.await_no_worker();
    eventually("the release", released);
    rig.await_message("no Worker");
}

#[test]
fn a_shoot_that_hangs_holds_up_no_other() {
    let (stuck, free) = (Rig::new("stuck", 1), Rig::new("free", 1));
    // A controller for both serves the whole seed, so their Workers get a class of their own.
    for rig in [&stuck, &free] {
        rig.seed
            .edit_worker(|worker| worker["spec"]["class"] = "seed".into());
    }
    let proxy = stuck.proxy();
    let (asked, was_asked) = std::sync::mpsc::channel();
    proxy.decide(move |_| {
        let _ = asked.send(());
        Fate::Hang
    });
    let _controller = crate::harness::Controller::start(
        &free.seed.sandbox,
        Rig::seed_kubeconfig(),
        &[
            "--storage",
            "--mcm=external",
            "--extension-classes=seed",
            "--max-concurrent-reconciles=1",
        ],
    );
    stuck.create(|_| {});
    eventually("a request to the shoot", || was_asked.try_recv().is_ok());
    free.create(|_| {});
    free.await_ready(1);
    assert_eq!(stuck.counts(), [0; 4]);
    stuck.await_message("did not answer within");
}

#[test]
fn without_the_flag_nothing_is_asked() {
    let shoot = Shoot::new();
    let mark = shoot.mark();
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_success();
    shoot.roll();
    shoot.await_success();
    let requests = shoot.requests_since(mark);
    assert!(!requests.is_empty() && requests.iter().all(|r| !r.uri.contains("storageclusters")));
}

#[test]
fn a_refused_spec_still_withdraws_the_volumes_of_a_leaving_machine() {
    let (rig, _controller) = Rig::settled("typo", 1);
    rig.set_exports(&json!([{"name": "data", "capacity": "10Gi", "clients": ["nonsense"]}]));
    rig.await_message("spec.exports[0].clients");
    rig.seed.tune(|mcm| mcm.hold_pending = true);
    rig.seed.roll();
    eventually("the volume to go", || rig.counts() == [1, 1, 1, 0]);
}

#[test]
fn a_deletion_that_knows_nothing_of_the_shoot_destroys_nothing() {
    let (rig, mut controller) = Rig::settled("amnesia", 1);
    rig.bind_and_await("a");
    controller.kill();
    rig.seed
        .patch_status(KIND, rig.name, &json!({"metadata": null, "nodes": null}));
    let proxy = rig.proxy();
    proxy.decide(|_| Fate::Refuse(503));
    rig.seed.delete(KIND, rig.name);
    controller.restart();
    rig.await_gone();
    eventually("the release", || {
        rig.seed.list("ManagedResource").is_empty()
    });
    let home = rig
        .shoot
        .client()
        .get("Namespace", "", &rig.home)
        .unwrap()
        .unwrap();
    assert!(home["metadata"]["deletionTimestamp"].is_null());
}

#[test]
fn without_clients_only_the_nodes_may_mount() {
    let (rig, _controller) = Rig::settled("clients", 1);
    let server = || rig.objects("Deployment")[0].to_string();
    assert!(
        server().contains("Clients = 10.250.0.0/16;"),
        "{}",
        server()
    );

    rig.seed
        .edit_shoot(|shoot| shoot["spec"]["networking"] = json!({}));
    rig.set_exports(&json!([{"name": "data", "capacity": "11Gi"}]));
    rig.await_message("the Shoot has no networking.nodes");
    assert!(server().contains("Clients = 10.250.0.0/16;"));
}
