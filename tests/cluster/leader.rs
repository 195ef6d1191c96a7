//! Hand-over between two controllers, `a` and `b`. The audit log shows that they never both write.

use std::path::Path;
use std::sync::mpsc;

use sandbox::{Fate, Proxy};
use serde_json::Value;

use crate::harness::{Controller, Shoot};

const LEASE: &str = "gardener-worker-leader-election";
const SHORT: &str = "3s";
/// Outlasts any test, so whoever follows such a leader was let in by it.
const LONG: &str = "1h";

fn shoot() -> Shoot {
    let shoot = Shoot::new();
    shoot.load(include_str!("../../manifests/examples/local.yaml"));
    shoot
}

fn start_with(shoot: &Shoot, kubeconfig: &Path, duration: &str) -> Controller {
    let arguments = [
        "--namespace",
        &shoot.namespace,
        "--leader-election=true",
        "--leader-election-namespace",
        &shoot.namespace,
        "--leader-election-lease-duration",
        duration,
    ];
    Controller::start(&shoot.sandbox, kubeconfig, &arguments)
}

fn start(shoot: &Shoot, name: &str, duration: &str) -> Controller {
    start_with(shoot, &shoot.kubeconfig(name), duration)
}

fn lease(shoot: &Shoot) -> Value {
    shoot.get("Lease", LEASE)["spec"].clone()
}

/// Keeps the Worker asking for work until `controller` leads, and has it do some.
fn hand_over_to(shoot: &Shoot, controller: &Controller) {
    shoot.eventually("a new leader", || {
        shoot.request("reconcile");
        controller.log().contains("became the leader")
    });
    shoot.reconcile();
}

/// Who has written, turn by turn. Of the Lease's writes, only those count that succeeded.
fn writers(shoot: &Shoot) -> Vec<&'static str> {
    let name = |user: &str| ["a", "b"].into_iter().find(|name| shoot.user(name) == user);
    let counts = |request: &sandbox::Request| {
        request.is_write()
            && name(&request.user).is_some()
            && (request.resource != "leases" || request.code < 300)
    };
    let requests = shoot.sandbox.audit().since(0, counts).unwrap();
    let mut writers: Vec<_> = requests
        .iter()
        .filter_map(|write| name(&write.user))
        .collect();
    writers.dedup();
    writers
}

#[test]
fn after_sigterm_the_standby_finishes_the_roll() {
    let shoot = shoot();
    let mut a = start(&shoot, "a", LONG);
    shoot.await_success();
    let b = start(&shoot, "b", LONG);
    b.await_log("standing by");
    shoot.eventually("the standby to be ready", || b.fetch("/readyz").0 == 200);
    let leading = |value| format!("leader_election_master_status{{name=\"{LEASE}\"}} {value}\n");
    assert!(a.fetch("/metrics").1.contains(&leading(1)));
    let standby = b.fetch("/metrics").1;
    assert!(standby.contains(&leading(0)) && !standby.contains("worker_namespace"));

    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.edit_worker(|worker| {
        worker["spec"]["pools"][0]["machineImage"]["version"] = "2.0.0".into();
    });
    shoot.request("reconcile");
    shoot.eventually("the roll to start", || shoot.list("MachineSet").len() == 4);
    assert_eq!(a.terminate().code(), Some(0));
    shoot.tune(|mcm| mcm.hold_pending = false);

    shoot.await_success();
    assert_eq!(lease(&shoot)["leaseTransitions"], 1);
    assert_eq!(writers(&shoot), ["a", "b"]);
}

#[test]
fn sigterm_lets_a_pass_finish_before_the_lease_is_released() {
    let shoot = shoot();
    let proxy = Proxy::start(&shoot.kubeconfig("a")).unwrap();
    let (arrive, arrived) = mpsc::channel();
    let (go_on, gate) = mpsc::channel::<()>();
    proxy.decide(move |call| {
        if call.is_write() && call.path.ends_with("/secrets") {
            let _ = (arrive.send(()), gate.recv());
        }
        Fate::Pass
    });
    let mut a = start_with(&shoot, proxy.kubeconfig(), LONG);
    shoot.eventually("the middle of a pass", || arrived.try_recv().is_ok());

    a.process.signal("TERM").unwrap();
    a.await_log("stopping");
    drop(go_on);
    assert_eq!(a.await_exit().code(), Some(0));

    assert_eq!(shoot.list("MachineDeployment").len(), 2);
    let user = shoot.user("a");
    let writes = shoot
        .sandbox
        .audit()
        .since(0, |request| request.user == user && request.is_write());
    assert_eq!(writes.unwrap().last().unwrap().resource, "leases");
    assert_eq!(lease(&shoot)["holderIdentity"], "");
}

#[test]
fn a_standby_that_stops_leaves_the_lease_alone() {
    let shoot = shoot();
    let _a = start(&shoot, "a", LONG);
    shoot.await_success();
    let mut b = start(&shoot, "b", SHORT);
    b.await_log("standing by");
    assert_eq!(b.terminate().code(), Some(0));
    assert_eq!(writers(&shoot), ["a"]);
}

#[test]
fn after_sigkill_the_standby_waits_out_the_lease() {
    let shoot = shoot();
    let mut a = start(&shoot, "a", SHORT);
    shoot.await_success();
    a.kill();
    let last = lease(&shoot);

    let b = start(&shoot, "b", LONG);
    hand_over_to(&shoot, &b);
    let time = |time: &Value| time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let gap = time(&lease(&shoot)["acquireTime"]).duration_since(time(&last["renewTime"]));
    assert!(gap.as_secs() >= 3, "{gap:?}");
    assert_eq!(writers(&shoot), ["a", "b"]);
}

#[test]
fn a_leader_that_is_cut_off_steps_down_and_later_stands_by() {
    let shoot = shoot();
    let proxy = Proxy::start(&shoot.kubeconfig("a")).unwrap();
    let a = start_with(&shoot, proxy.kubeconfig(), SHORT);
    shoot.await_success();

    proxy.decide(|_| Fate::Drop);
    proxy.cut_watches();
    let mut b = start(&shoot, "b", LONG);
    hand_over_to(&shoot, &b);
    a.await_log("no longer the leader");
    assert_eq!((a.fetch("/healthz").0, a.fetch("/readyz").0), (200, 500));

    proxy.decide(|_| Fate::Pass);
    a.await_log("standing by");
    shoot.reconcile();
    assert_eq!(writers(&shoot), ["a", "b"]);

    b.terminate();
    shoot.reconcile();
    assert_eq!(writers(&shoot), ["a", "b", "a"]);
}

#[test]
fn a_leader_that_can_write_all_but_its_lease_stops_in_time() {
    let shoot = shoot();
    let proxy = Proxy::start(&shoot.kubeconfig("a")).unwrap();
    let _a = start_with(&shoot, proxy.kubeconfig(), SHORT);
    shoot.await_success();

    proxy.decide(|call| {
        if call.path.contains("/leases") {
            Fate::Hang
        } else {
            Fate::Pass
        }
    });
    let b = start(&shoot, "b", LONG);
    hand_over_to(&shoot, &b);
    assert_eq!(writers(&shoot), ["a", "b"]);
}

#[test]
fn a_leader_that_was_frozen_writes_nothing_when_it_thaws() {
    let shoot = shoot();
    let mut a = start(&shoot, "a", SHORT);
    shoot.await_success();

    a.process.signal("STOP").unwrap();
    let b = start(&shoot, "b", LONG);
    hand_over_to(&shoot, &b);
    a.process.signal("CONT").unwrap();
    shoot.eventually("the old leader to stand by", || {
        shoot.request("reconcile");
        a.log().contains("standing by")
    });
    assert_eq!(writers(&shoot), ["a", "b"]);
}

#[test]
fn of_two_that_start_together_one_leads() {
    let shoot = shoot();
    let both = [start(&shoot, "a", LONG), start(&shoot, "b", LONG)];
    shoot.await_success();
    shoot.eventually("one to stand by", || {
        both.iter().any(|one| one.log().contains("standing by"))
    });
    assert_eq!(writers(&shoot).len(), 1);
}

#[test]
fn a_lease_that_is_deleted_comes_back() {
    let shoot = shoot();
    let _a = start(&shoot, "a", SHORT);
    shoot.await_success();
    shoot.delete("Lease", LEASE);
    shoot.eventually("a new Lease", || shoot.find("Lease", LEASE).is_some());
    shoot.reconcile();
}
