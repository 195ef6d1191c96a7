//! Whatever goes wrong between the controller and the API server, every Worker converges.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sandbox::{Call, Fate};

use crate::fixtures::{EXTERNAL, MANAGED, pool};
use crate::harness::{Controller, Shoot, private_sandbox};

/// Creates, rolls and deletes a Worker while `fate` meets the first, and then every seventh, of the
/// requests that `affected` picks, `most` times in each of the three steps.
#[track_caller]
fn converges(fate: Fate, most: usize, affected: fn(&Call) -> bool) {
    let shoot = Shoot::new();
    let (proxy, _controller) =
        shoot.run_behind_proxy(&[MANAGED, &["--request-timeout=3s"]].concat());
    let (mark, faults) = (shoot.mark(), Arc::new(AtomicUsize::new(0)));
    let begin = |skip: usize| {
        let (faults, mut seen) = (faults.clone(), 0);
        proxy.decide(move |call| {
            seen += usize::from(affected(call));
            if affected(call) && seen % 7 == skip && seen < 7 * most {
                faults.fetch_add(1, Ordering::Relaxed);
                return fate;
            }
            Fate::Pass
        });
        proxy.cut_watches();
    };

    begin(1);
    shoot.load_pools(&[pool("cpu", 2, 4, &["a", "b"])]);
    shoot.await_success();
    let old = shoot.names("Machine");
    begin(2);
    shoot.roll();
    shoot.await_success();
    let new = shoot.names("Machine");
    assert!(
        new.len() == 2 && new.iter().all(|machine| !old.contains(machine)),
        "{new:?}"
    );
    begin(3);
    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
    assert_eq!(shoot.names("Secret"), ["cloudprovider", "user-data"]);

    // A fault may cost one more pass, and the three steps take nine without any.
    let passes = shoot
        .requests_since(mark)
        .iter()
        .filter(|r| r.verb == "get" && r.resource == "clusters")
        .count();
    let faults = faults.load(Ordering::Relaxed);
    assert!(
        faults >= 3 && passes <= 25 + 2 * faults,
        "{passes} passes for {faults} faults"
    );
}

#[test]
fn conflicts() {
    converges(Fate::Refuse(409), 4, Call::is_write);
}

#[test]
fn throttling() {
    converges(Fate::Refuse(429), 3, |_| true);
}

#[test]
fn server_errors() {
    converges(Fate::Refuse(500), 3, |call| !call.watch);
}

#[test]
fn replies_that_are_lost_after_the_write_has_landed() {
    converges(Fate::LoseReply, 3, Call::is_write);
}

#[test]
fn connections_that_break() {
    converges(Fate::Drop, 3, |_| true);
}

#[test]
fn connections_that_hang() {
    converges(Fate::Hang, 2, |call| !call.watch);
}

#[test]
fn watches_that_expire() {
    converges(Fate::Refuse(410), 2, |call| call.watch);
}

#[test]
fn a_restart_of_the_api_server_in_mid_roll() {
    let sandbox = private_sandbox();
    let shoots = [Shoot::on(&sandbox), Shoot::on(&sandbox)];
    let _controller =
        Controller::start(&sandbox, &sandbox.kubeconfig_for("seed").unwrap(), EXTERNAL);
    for shoot in &shoots {
        shoot.load_pools(&[pool("cpu", 2, 2, &["a"])]);
        shoot.await_success();
    }
    let [rolling, idle] = &shoots;
    rolling.tune(|mcm| mcm.hold_pending = true);
    rolling.roll();
    rolling.await_description("1 starting");
    sandbox.restart_api_server().unwrap();
    rolling.tune(|mcm| mcm.hold_pending = false);
    idle.roll();
    for shoot in &shoots {
        shoot.await_success();
        assert_eq!(shoot.events("RollStarted").len(), 1);
        assert_eq!(shoot.list("Machine").len(), 2);
    }
}

#[test]
fn a_patch_that_meets_no_deployment_starts_no_roll() {
    let shoot = Shoot::new();
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let (proxy, _controller) = shoot.run_behind_proxy(EXTERNAL);
    shoot.await_success();
    let mut first = true;
    proxy.decide(move |call| {
        let patch = call.is_write() && call.path.contains("/machinedeployments/");
        if patch && std::mem::take(&mut first) {
            Fate::Refuse(404)
        } else {
            Fate::Pass
        }
    });
    shoot.roll();
    shoot.await_success();
    assert_eq!(shoot.events("RollStarted").len(), 1);
}

#[test]
fn a_recreated_worker_waits_for_the_pass_of_the_old_one() {
    let shoot = Shoot::new();
    let (proxy, _controller) = shoot.run_behind_proxy(&["--mcm=external", "--request-timeout=5s"]);
    let (sender, attempts) = std::sync::mpsc::channel();
    let mut first = true;
    proxy.decide(move |call| {
        let creates = call.is_write() && call.path.ends_with("/machineclasses");
        if creates && sender.send(std::time::Instant::now()).is_ok() && std::mem::take(&mut first) {
            Fate::Hang
        } else {
            Fate::Pass
        }
    });
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    let hung = attempts.recv().unwrap();
    shoot.patch(
        "Worker",
        "local",
        &serde_json::json!({"metadata": {"finalizers": null}}),
    );
    shoot.delete_worker();
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    // A lower bound only: the old pass ends with its request's deadline.
    assert!((attempts.recv().unwrap() - hung).as_secs() >= 4);
    shoot.await_success();
}

#[test]
fn connections_that_go_silent_are_given_up() {
    let shoot = Shoot::new();
    shoot.load(crate::fixtures::LOCAL);
    let (proxy, controller) = shoot.run_behind_proxy(&["--mcm=external"]);
    shoot.await_success();
    proxy.silence_connections();
    shoot.roll();
    shoot.await_success();
    // No request has been sent over one of the dead ones.
    assert!(!controller.log().contains("did not answer"));
}
