//! What an operator sees of a running controller: probes, metrics, logs and the heartbeat.

use std::collections::BTreeSet;
use std::net::TcpListener;

use regex::Regex;
use sandbox::{Fate, Proxy};
use serde_json::Value;

use crate::harness::{Controller, Shoot};

const HEARTBEAT: &str = "gardener-extension-heartbeat";

fn shoot() -> Shoot {
    let shoot = Shoot::new();
    shoot.load(include_str!("../../manifests/examples/local.yaml"));
    shoot
}

/// The value of the series of `metric` whose labels contain `label`.
fn value(controller: &Controller, metric: &str, label: &str) -> Option<f64> {
    let (_, text) = controller.fetch("/metrics");
    let mut series = text
        .lines()
        .filter(|line| line.starts_with(&format!("{metric}{{")));
    series
        .find(|line| line.contains(label))?
        .rsplit(' ')
        .next()?
        .parse()
        .ok()
}

#[test]
fn readiness_follows_the_watches() {
    let shoot = shoot();
    let proxy = Proxy::start(&shoot.kubeconfig("controller")).unwrap();
    proxy.decide(|_| Fate::Drop);
    let controller = Controller::start(
        &shoot.sandbox,
        proxy.kubeconfig(),
        &["-n", &shoot.namespace],
    );
    assert_eq!(controller.fetch("/readyz").0, 500);

    proxy.decide(|_| Fate::Pass);
    shoot.await_success();
    shoot.eventually("readiness", || {
        controller.fetch("/readyz") == (200, "ok".into())
    });

    proxy.decide(|_| Fate::Refuse(403));
    proxy.cut_watches();
    shoot.eventually("the watch to fail", || {
        controller
            .fetch("/readyz")
            .1
            .contains("watch of workers: failing")
    });
    assert_eq!(
        (
            controller.fetch("/readyz").0,
            controller.fetch("/healthz").0
        ),
        (500, 200)
    );

    shoot.request("reconcile");
    proxy.decide(|_| Fate::Pass);
    shoot.await_success();
    shoot.eventually("readiness again", || controller.fetch("/readyz").0 == 200);
    assert_eq!(controller.fetch("/other").0, 404);
}

#[test]
fn metrics_follow_a_roll_and_go_with_the_worker() {
    let shoot = shoot();
    let controller = shoot.run(&[]);
    let pool = format!(
        r#"{{worker_namespace="{}",worker="local",pool="cpu"}}"#,
        shoot.namespace
    );
    let await_machines = |expected: [f64; 3]| {
        let count = |which| {
            value(
                &controller,
                &format!("gardener_worker_machines_{which}"),
                &pool,
            )
        };
        shoot.eventually(&format!("machines {expected:?}"), || {
            ["desired", "ready", "outdated"].map(count) == expected.map(Some)
        });
    };
    let stalled = || value(&controller, "gardener_worker_seconds_without_progress", "");
    let rolls = || {
        value(
            &controller,
            "gardener_worker_rolls_total",
            r#"cause="machineImage""#,
        )
    };
    shoot.await_success();
    await_machines([4.0, 4.0, 0.0]);
    assert_eq!(rolls(), Some(0.0));

    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.edit_worker(|worker| {
        let pool = &mut worker["spec"]["pools"][0];
        (pool["machineImage"]["version"], pool["maxSurge"]) = ("2.0.0".into(), 2.into());
    });
    shoot.request("reconcile");
    await_machines([4.0, 4.0, 4.0]);
    shoot.eventually("time without progress", || stalled() > Some(0.5));
    assert!(
        value(
            &controller,
            "gardener_worker_state",
            r#"operation="Reconcile",state="Processing""#
        )
        .is_some()
    );

    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
    await_machines([4.0, 4.0, 0.0]);
    shoot.eventually("rest", || stalled() == Some(0.0));
    assert_eq!(rolls(), Some(1.0), "one pool has rolled, in two zones");
    assert!(
        value(
            &controller,
            "controller_runtime_reconcile_total",
            r#"controller="worker",result="success""#
        ) >= Some(2.0)
    );
    assert!(value(&controller, "rest_client_requests_total", r#"code="201""#) >= Some(2.0));

    shoot.delete("Worker", "local");
    shoot.eventually("its series to go", || {
        !controller.fetch("/metrics").1.contains(&shoot.namespace)
    });
}

#[test]
fn failed_passes_are_counted() {
    let shoot = shoot();
    shoot.edit_worker(|worker| {
        worker["spec"]["pools"][0]["machineImage"]["version"] = "9.9.9".into();
    });
    let controller = shoot.run(&["--worker-max-concurrent-reconciles=3"]);
    shoot.await_error("9.9.9");
    shoot.eventually("the error to show", || {
        [
            ("controller_runtime_reconcile_errors_total", ""),
            ("controller_runtime_reconcile_total", r#"result="error""#),
            ("workqueue_retries_total", r#"name="worker""#),
            ("gardener_worker_state", r#"state="Error""#),
        ]
        .iter()
        .all(|(metric, label)| value(&controller, metric, label) >= Some(1.0))
    });
    assert_eq!(
        value(
            &controller,
            "controller_runtime_max_concurrent_reconciles",
            ""
        ),
        Some(3.0)
    );
}

#[test]
fn the_alerts_and_the_dashboard_ask_only_for_what_is_served() {
    let shoot = shoot();
    let controller = shoot.run(&[
        "--leader-election",
        "--leader-election-namespace",
        &shoot.namespace,
    ]);
    shoot.await_success();
    shoot.annotate("gardener-worker.extensions.gardener.cloud/paused", "true");
    shoot.roll();
    let names =
        Regex::new(r"\b(gardener_worker|controller_runtime|workqueue|leader_election|process)_\w+")
            .unwrap();
    let names = |text| {
        names
            .find_iter(text)
            .map(|name| name.as_str())
            .collect::<BTreeSet<_>>()
    };
    let mut asked = names(concat!(
        include_str!("../../charts/gardener-extension-worker/monitoring/alerts.yaml"),
        include_str!("../../charts/gardener-extension-worker/monitoring/dashboard.json"),
    ));
    asked.retain(|name| cfg!(target_os = "linux") || !name.starts_with("process_"));
    assert!(asked.len() > 10);
    shoot.eventually(&format!("samples of all of {asked:?}"), || {
        let (_, text) = controller.fetch("/metrics");
        asked.iter().all(|name| {
            text.lines()
                .any(|line| line.split(['{', ' ']).next() == Some(name))
        })
    });
}

#[test]
fn json_lines_name_the_worker_the_operation_and_the_pass() {
    let shoot = shoot();
    let mut controller = shoot.run(&["--log-format=json"]);
    shoot.await_success();
    shoot.reconcile();
    controller.terminate();

    let lines: Vec<Value> = controller
        .log()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for line in &lines {
        line["ts"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap();
        assert_ne!(line["level"], "debug");
    }
    let ends: Vec<_> = lines
        .iter()
        .filter(|line| line["msg"] == "succeeded")
        .collect();
    let operations: Vec<_> = ends.iter().map(|line| &line["operation"]).collect();
    assert_eq!(operations, ["Create", "Reconcile"]);
    assert_eq!(ends[0]["level"], "info");
    assert_eq!(ends[0]["worker"], format!("{}/local", shoot.namespace));
    assert_ne!(ends[0]["reconcileID"], ends[1]["reconcileID"]);
}

#[test]
fn at_level_error_and_without_servers_it_works_in_silence() {
    let shoot = shoot();
    let controller = shoot.run(&[
        "--log-level=error",
        "--metrics-bind-address=0",
        "--health-bind-address=0",
    ]);
    shoot.await_success();
    assert_eq!(controller.log(), "");
}

#[test]
fn a_port_that_is_taken_is_an_error_that_names_the_flag() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let shoot = Shoot::new();
    let mut controller = shoot.run(&[
        "--metrics-bind-address",
        &taken.local_addr().unwrap().to_string(),
    ]);
    assert_eq!(controller.await_exit().code(), Some(1));
    assert!(
        controller
            .log()
            .contains("cannot listen on --metrics-bind-address")
    );
}

#[test]
fn the_heartbeat_is_renewed() {
    let shoot = Shoot::new();
    let _controller = shoot.run(&[
        "--heartbeat-namespace",
        &shoot.namespace,
        "--heartbeat-renew-interval-seconds=1",
    ]);
    shoot.eventually("a heartbeat", || shoot.find("Lease", HEARTBEAT).is_some());
    let beat = || shoot.get("Lease", HEARTBEAT)["spec"].clone();
    let first = beat();
    assert_eq!(first["leaseDurationSeconds"], 1);
    shoot.eventually("the next", || {
        beat()["renewTime"].as_str() > first["renewTime"].as_str()
    });
}

#[test]
fn a_heartbeat_that_cannot_be_written_stops_nothing() {
    let shoot = shoot();
    let controller = shoot.run(&["--heartbeat-namespace=absent"]);
    controller.await_log("cannot renew the heartbeat");
    shoot.await_success();
    shoot.eventually("readiness", || controller.fetch("/readyz").0 == 200);
}
