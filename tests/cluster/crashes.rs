//! The controller is killed after each write of an operation, and ends where an unharmed one does.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use sandbox::{Call, Fate, Proxy};
use serde_json::{Value, json};

use crate::fixtures::{MANAGED, pool};
use crate::harness::{Shoot, eventually, is_ready};
use crate::migration::{arrive, compressed, saved, saved_names};

#[derive(Default)]
struct Lives {
    /// The writes that the controller has been killed after.
    fatal: BTreeSet<String>,
    dying: bool,
}

/// Tells writes apart, but not the repeats of one: each start says again that it is at work.
fn identity(call: &Call) -> String {
    let keys = |value: &Value| {
        value
            .as_object()
            .map(|fields| fields.keys().cloned().collect::<Vec<_>>())
    };
    let (body, status) = (&call.body, &call.body["status"]);
    let metadata = &body["metadata"];
    let content = (
        keys(status),
        &status["lastOperation"]["state"],
        keys(metadata),
        keys(&metadata["annotations"]),
    );
    format!(
        "{} {} {} {} {content:?}",
        call.method, call.path, metadata["name"], body["spec"]["replicas"]
    )
}

fn finished(shoot: &Shoot) -> bool {
    shoot
        .list("Worker")
        .first()
        .is_none_or(|worker| is_ready(worker) && worker["metadata"]["deletionTimestamp"].is_null())
}

/// Runs controllers until the operation is over. Each dies when a new write has landed, before it
/// sees the reply. Returns how many died.
fn run_with_crashes(shoot: &Shoot) -> usize {
    let proxy = Proxy::start(&shoot.kubeconfig("controller")).unwrap();
    let lives = Arc::new(Mutex::new(Lives::default()));
    let shared = lives.clone();
    proxy.decide(move |call| {
        let mut lives = shared.lock().unwrap();
        if lives.dying {
            return Fate::Hang;
        }
        lives.dying = call.is_write() && lives.fatal.insert(identity(call));
        if lives.dying {
            Fate::LoseReply
        } else {
            Fate::Pass
        }
    });
    let mut controller = shoot.run_through(&proxy, MANAGED);
    loop {
        let dying = || lives.lock().unwrap().dying;
        eventually("a write or the end", || dying() || finished(shoot));
        controller.kill();
        eventually("the write to land", || proxy.is_quiet());
        if finished(shoot) {
            return lives.lock().unwrap().fatal.len();
        }
        lives.lock().unwrap().dying = false;
        controller.restart();
    }
}

/// All that matters of a namespace, without what is random or particular to it.
fn end_state(shoot: &Shoot) -> String {
    let standing = |kind: &str| {
        let objects = shoot
            .list(kind)
            .into_iter()
            .filter(|object| object["metadata"]["deletionTimestamp"].is_null());
        objects
            .map(|object| object["metadata"]["name"].clone())
            .collect::<Vec<_>>()
    };
    let worker = shoot.list("Worker").pop().unwrap_or_default();
    let status = &worker["status"];
    let kinds = [
        "Secret",
        "MachineClass",
        "Deployment",
        "Service",
        "ServiceAccount",
        "Role",
        "ManagedResource",
    ];
    let state = json!({
        "objects": kinds.map(standing),
        "deployments": shoot.list("MachineDeployment").iter().map(|d| &d["spec"]).collect::<Vec<_>>(),
        "machines": standing("Machine").len(),
        "nodes": shoot.list("Node").len(),
        "mcm": shoot.list("Deployment").iter().map(|d| &d["spec"]["replicas"]).collect::<Vec<_>>(),
        "finalizers": worker["metadata"]["finalizers"],
        "status": [status["lastOperation"]["state"], status["machineDeployments"], status["providerStatus"]],
        "saved": status["state"].get("machineDeployments").map(|_| saved_names(&status["state"]).len()),
    });
    format!("{state:#}").replace(&shoot.namespace, "NAMESPACE")
}

/// `request` brings a fresh namespace to where the operation is due, and no controller runs.
#[track_caller]
fn survives(at_least: usize, request: impl Fn() -> Shoot) {
    let unharmed = request();
    let controller = unharmed.run(MANAGED);
    unharmed.eventually("the end", || finished(&unharmed));
    drop(controller);

    let shoot = request();
    let crashes = run_with_crashes(&shoot);
    assert!(crashes >= at_least, "only {crashes} crashes");
    assert_eq!(end_state(&shoot), end_state(&unharmed));
    let mark = shoot.mark();
    let mut controller = shoot.run(MANAGED);
    controller.await_log("watching Workers");
    if shoot
        .list("Worker")
        .first()
        .is_some_and(|worker| worker["metadata"]["finalizers"].is_array())
    {
        shoot.reconcile();
    }
    assert!(controller.terminate().success());
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}

fn settled_then(request: impl Fn(&Shoot)) -> impl Fn() -> Shoot {
    move || {
        let (shoot, mut controller) = Shoot::settled(&[pool("cpu", 2, 4, &["a", "b"])], MANAGED);
        controller.kill();
        request(&shoot);
        shoot
    }
}

#[test]
fn create() {
    survives(20, || {
        let shoot = Shoot::new();
        shoot.load_pools(&[pool("cpu", 2, 4, &["a", "b"])]);
        shoot
    });
}

#[test]
fn roll() {
    survives(12, settled_then(Shoot::roll));
}

#[test]
fn hibernate() {
    survives(7, settled_then(|shoot| shoot.hibernate(true)));
}

#[test]
fn migrate() {
    survives(30, settled_then(|shoot| shoot.request("migrate")));
}

#[test]
fn restore() {
    survives(25, || {
        let shoot = Shoot::new();
        arrive(&shoot, &compressed(&saved(&shoot, 2)));
        shoot
    });
}

#[test]
fn delete() {
    survives(20, settled_then(Shoot::delete_worker));
}
