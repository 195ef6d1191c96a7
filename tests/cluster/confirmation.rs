//! A wait that is the last step ends without a second decision, but never on the cache's word.

use std::sync::mpsc;
use std::time::Duration;

use sandbox::{Fate, Proxy};
use serde_json::json;

use crate::fixtures::{EXTERNAL, pool};
use crate::harness::{Controller, Shoot};

/// A new shoot whose machines do not join yet.
fn waiting() -> (Shoot, Proxy, Controller) {
    let shoot = Shoot::new();
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.load_pools(&[pool("cpu", 2, 4, &["a"])]);
    let (proxy, controller) = shoot.run_behind_proxy(EXTERNAL);
    shoot.await_description("2 starting");
    (shoot, proxy, controller)
}

#[test]
fn the_end_of_a_creation_reads_neither_secrets_nor_the_cluster() {
    let (shoot, _proxy, _controller) = waiting();
    let mark = shoot.mark();
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
    let requests = shoot.requests_since(mark).into_iter();
    let reads = requests.filter(|r| matches!(&*r.verb, "get" | "list"));
    let mut reads: Vec<String> = reads.map(|r| r.resource).collect();
    reads.sort();
    assert_eq!(
        reads.join(" "),
        "configmaps machineclasses machinedeployments machines machinesets"
    );
}

#[test]
fn what_others_have_changed_during_the_wait_is_mended_before_the_success() {
    let changes: [fn(&Shoot); 3] = [
        |shoot| shoot.scale("cpu-z1", 1),
        |shoot| {
            let mut class = shoot.list("MachineClass").remove(0);
            class["metadata"] = json!({"name": "unused"});
            shoot.apply(class);
        },
        |shoot| shoot.edit_pools(|pools| pools[0]["maximum"] = 5.into()),
    ];
    for change in changes {
        let (shoot, _proxy, _controller) = waiting();
        change(&shoot);
        shoot.tune(|mcm| mcm.hold_pending = false);
        let worker = shoot.await_success();
        assert_eq!(shoot.replicas(), [2]);
        assert_eq!(shoot.list("MachineClass").len(), 1);
        assert_eq!(
            worker["status"]["machineDeployments"][0]["maximum"],
            worker["spec"]["pools"][0]["maximum"]
        );
    }
}

#[test]
fn a_cache_that_shows_ready_machines_is_not_believed() {
    let (shoot, proxy, _controller) = waiting();
    let (asked, is_asking) = mpsc::channel();
    let (go_on, may_go_on) = mpsc::channel::<()>();
    proxy.decide(move |call| {
        if !call.watch && call.path.contains("machine.sapcloud.io") && asked.send(()).is_ok() {
            let _ = may_go_on.recv();
        }
        Fate::Pass
    });
    shoot.tune(|mcm| mcm.hold_pending = false);
    is_asking.recv_timeout(Duration::from_mins(5)).unwrap();
    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.delete("Machine", &shoot.names("Machine")[0]);
    shoot.eventually("MCM to miss a machine", || {
        shoot.list("MachineDeployment")[0]["status"]["availableReplicas"] == 1
    });
    drop((is_asking, go_on));
    shoot.await_description("1 of 2 machines ready");
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
}
