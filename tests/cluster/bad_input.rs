//! A bad edit gets an error that names it, and loses nothing.

use std::process::Command;

use sandbox::{Fate, Proxy};
use serde_json::{Value, json};

use crate::fixtures::{AWS, EXTERNAL, LOCAL, MANAGED, description, pool, state};
use crate::harness::{Shoot, private_sandbox};
use crate::status::{assert_says, run};

#[test]
fn a_bad_pool_keeps_its_objects_while_the_others_go_on() {
    let shoot = Shoot::new();
    shoot.load(AWS);
    let _controller = shoot.run(EXTERNAL);
    let good = shoot.await_success()["spec"]["pools"].take();
    let own = |shoot: &Shoot| {
        let mut specs = shoot.machine_specs();
        specs.retain(|name, _| name.contains("-cpu-"));
        specs
    };
    let before = own(&shoot);
    let edits: [(&str, Value, &str); 8] = [
        ("zones", json!([]), "pool cpu: zones: is empty"),
        ("maxSurge", json!("abc"), "pool cpu: maxSurge: \"abc\""),
        ("volume", Value::Null, "pool cpu: volume"),
        (
            "volume",
            json!({"size": "50"}),
            "pool cpu: volume.size: \"50\" has no unit",
        ),
        (
            "minimum",
            json!(7),
            "pool cpu: minimum: 7 is above the maximum of 6",
        ),
        (
            "machineImage",
            json!({"name": "gardenlinux", "version": "1.2.3"}),
            "pool cpu: machineImage",
        ),
        (
            "providerConfig",
            json!({"volume": {"iops": -1}}),
            "providerConfig.volume.iops",
        ),
        (
            "machineControllerManager",
            json!({"machineDrainTimeout": "soon"}),
            "machineControllerManager.machineDrainTimeout",
        ),
    ];
    for (maximum, (field, value, message)) in (3..).zip(edits) {
        let mark = shoot.mark();
        shoot.edit_pools(|pools| {
            pools[0] = good[0].clone();
            pools[0][field] = value.clone();
            pools[1]["maximum"] = maximum.into();
            pools[1]["annotations"] = json!({"round": maximum.to_string()});
        });
        let worker = shoot.await_worker(message, |w| {
            state(w) == "Error" && description(w).contains(message)
        });
        let status = &worker["status"];
        assert_eq!(
            status["observedGeneration"],
            worker["metadata"]["generation"]
        );
        assert!(
            status["lastError"]["codes"].is_null(),
            "a code would stop the other pools too"
        );
        let maxima: Vec<_> = status["machineDeployments"]
            .as_array()
            .unwrap()
            .iter()
            .map(|d| &d["maximum"])
            .collect();
        assert_eq!(maxima, [maximum, 3, 3]);
        assert_eq!(
            status["providerStatus"]["machineImages"]
                .as_array()
                .unwrap()
                .len(),
            2
        );
        assert_eq!(own(&shoot), before, "{field}");
        assert!(
            shoot
                .other_writes_since(mark)
                .iter()
                .all(|write| write == "patch machinedeployments")
        );
    }
    shoot.edit_pools(|pools| pools[0] = good[0].clone());
    shoot.await_success();
    assert_eq!(own(&shoot), before);
}

#[test]
fn nothing_is_deleted_while_any_pool_is_at_fault() {
    let (shoot, _controller) = Shoot::settled(&[pool("old", 1, 1, &["a"])], EXTERNAL);
    let (mark, before) = (shoot.mark(), shoot.machine_specs());
    shoot.edit_pools(|pools| *pools = vec![pool("twin", 1, 1, &["a"]), pool("twin", 2, 2, &["b"])]);
    shoot.await_error("pool twin: name: is a duplicate");
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
    assert_eq!(shoot.machine_specs(), before);
    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
}

#[test]
fn a_worker_without_infrastructure_gets_an_error_and_can_be_deleted() {
    let shoot = Shoot::new();
    shoot.load_with(AWS, |object| {
        object
            .pointer_mut("/spec")
            .and_then(Value::as_object_mut)
            .map(|spec| spec.remove("infrastructureProviderStatus"));
    });
    let _controller = shoot.run(&[]);
    shoot.await_error("infrastructureProviderStatus: is missing");
    shoot.delete_worker();
    shoot.await_no_worker();
}

#[test]
fn missing_user_data_is_awaited() {
    let shoot = Shoot::new();
    let mut first = pool("cpu", 1, 1, &["a"]);
    first["userDataSecretRef"]["name"] = "late".into();
    shoot.load_pools(&[first]);
    let mark = shoot.mark();
    let _controller = shoot.run(EXTERNAL);
    shoot.await_error(&format!(
        "pool cpu: userDataSecretRef: Secret {}/late is missing",
        shoot.namespace
    ));
    shoot.eventually("a watch of that Secret", || {
        shoot
            .requests_since(mark)
            .iter()
            .any(|r| r.uri.contains("metadata.name%3Dlate"))
    });
    shoot.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "late"}, "stringData": {"script": "x"}}));
    shoot.await_success();
}

#[test]
fn a_second_worker_in_a_namespace_cannot_harm_the_first() {
    let (shoot, _controller) = Shoot::settled(&[pool("first", 1, 1, &["a"])], EXTERNAL);
    let mark = shoot.mark();
    let mut second = shoot.parse(LOCAL).pop().unwrap();
    second["metadata"]["name"] = "second".into();
    shoot.apply(second);
    shoot.eventually("its error", || {
        description(&shoot.get("Worker", "second")).contains("belong to Worker local")
    });
    shoot.delete("Worker", "second");
    shoot.reconcile();
    assert_eq!(shoot.names("Worker"), ["local"]);
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}

#[test]
fn a_refused_write_is_retried_with_growing_pauses_and_holds_back_only_its_pool() {
    let shoot = Shoot::new();
    let proxy = Proxy::start(&shoot.kubeconfig("controller")).unwrap();
    let (sender, attempts) = std::sync::mpsc::channel();
    proxy.decide(move |call| {
        let refused = call.path.ends_with("/machineclasses")
            && call.body["metadata"]["name"].to_string().contains("-bad-");
        if refused && sender.send(std::time::Instant::now()).is_ok() {
            Fate::Refuse(403)
        } else {
            Fate::Pass
        }
    });
    shoot.load_pools(&[pool("bad", 1, 1, &["a"]), pool("good", 1, 1, &["a"])]);
    // Started last, because a Cluster that the watch brings late rightly ends a pause.
    let _controller = shoot.run_through(&proxy, EXTERNAL);
    shoot.await_error("cannot create MachineClass");
    assert_eq!(
        shoot.names("MachineDeployment"),
        [shoot.deployment("good-z1")]
    );
    let published = json!([{"name": shoot.deployment("good-z1"), "minimum": 1, "maximum": 1}]);
    assert_eq!(shoot.worker()["status"]["machineDeployments"], published);
    // Lower bounds only: our own status write must not cut a pause short.
    let times: Vec<_> = attempts.iter().take(4).collect();
    for (pair, least) in times.windows(2).zip([375, 750, 1500]) {
        assert!((pair[1] - pair[0]).as_millis() >= least, "{times:?}");
    }
    drop(attempts);
    shoot.await_success();
}

#[test]
fn a_wait_for_user_data_that_outlasts_the_stall_timeout_does_not_spin() {
    let shoot = Shoot::new();
    let mut first = pool("cpu", 1, 1, &["a"]);
    first["userDataSecretRef"]["name"] = "never".into();
    shoot.load_pools(&[first]);
    let mark = shoot.mark();
    let _controller = shoot.run(&["--mcm=external", "--stall-timeout=1s"]);
    let passes = || -> Vec<_> {
        let requests = shoot.requests_since(mark).into_iter();
        requests
            .filter(|r| r.verb == "get" && r.name == "never")
            .map(|r| r.time)
            .collect()
    };
    shoot.eventually("seven passes", || passes().len() >= 7);
    let times = passes();
    assert!(
        times[6].duration_since(times[0]).as_secs() >= 4,
        "{times:?}"
    );
}

#[test]
fn a_class_secret_that_has_lost_its_label_is_adopted() {
    let (shoot, _controller) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], EXTERNAL);
    let secrets = shoot.class_secrets();
    shoot.patch(
        "Secret",
        &secrets[0],
        &json!({"metadata": {"labels": null}}),
    );
    shoot.reconcile();
    assert_eq!(shoot.class_secrets(), secrets);
}

#[test]
fn a_conflict_that_never_ends_is_reported() {
    let shoot = Shoot::new();
    let (proxy, _controller) = shoot.run_behind_proxy(EXTERNAL);
    proxy.decide(|call| {
        if call.is_write() && call.path.ends_with("/machineclasses") {
            Fate::Refuse(409)
        } else {
            Fate::Pass
        }
    });
    shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
    shoot.await_error("cannot create MachineClass");
}

#[test]
fn a_copied_worker_deletes_nothing_of_the_shoot_that_it_came_from() {
    let (original, _first) = Shoot::settled(&[pool("cpu", 1, 1, &["a"])], MANAGED);
    let annotations = original.worker()["metadata"]["annotations"].take();
    assert!(annotations.to_string().contains("ClusterRole"));
    let copy = Shoot::new();
    copy.load_with(LOCAL, |object| {
        if object["kind"] == "Worker" {
            object["metadata"]["annotations"] = annotations.clone();
        }
    });
    let mark = copy.mark();
    let _second = copy.run(MANAGED);
    copy.await_success();
    copy.delete_worker();
    copy.await_no_worker();
    let mut foreign = copy.writes_since(mark);
    foreign.retain(|write| write.uri.contains(&original.namespace));
    assert_eq!(foreign, []);
}

#[test]
fn a_field_that_has_no_effect_is_named_and_stops_nothing() {
    let mut first = pool("cpu", 1, 1, &["a"]);
    first["dataVolumes"] = json!([{"name": "data", "size": "10Gi"}]);
    let (shoot, _controller) = Shoot::settled(&[first], EXTERNAL);
    let events = shoot.events("FieldHasNoEffect");
    assert!(
        events.len() == 1 && events[0].starts_with("pool cpu: dataVolumes"),
        "{events:?}"
    );
}

#[test]
fn an_unknown_field_is_named_and_stops_no_running_pool() {
    let shoot = Shoot::new();
    shoot.load(AWS);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_success();
    let before = shoot.machine_specs();
    shoot.edit_pools(|pools| pools[0]["providerConfig"] = json!({"tomorrow": true}));
    shoot.await_success();
    assert_eq!(shoot.machine_specs(), before);
    let events = shoot.events("FieldHasNoEffect").concat();
    assert!(events.contains("providerConfig.tomorrow"), "{events}");
}

#[test]
fn input_that_could_harm_other_shoots_costs_only_its_pool() {
    let shoot = Shoot::new();
    shoot.load(AWS);
    let controller = shoot.run(EXTERNAL);
    let good = shoot.await_success()["spec"]["pools"].take();
    let range = json!({"from": 0, "to": 1023});
    let interfaces = json!([{"networkCardIndexRange": range, "description": "x".repeat(200_000)}]);
    let zones: Vec<String> = (0..5000).map(|number| format!("zone-{number}")).collect();
    let edits = [
        (
            "providerConfig",
            json!({"networkInterfaces": interfaces}),
            "limit of 1 MiB",
        ),
        ("zones", json!(zones), "limit of 8 MiB"),
        (
            "providerConfig",
            json!({"volume": {"a\x1b[2J\nb": 1, "iops": -1}}),
            "volume.iops",
        ),
        ("name", json!("a\x1b[2J\nb"), "invalid object name"),
        (
            "userDataSecretRef",
            json!({"name": "a/b", "key": "k"}),
            "no Secret can be \"a/b\"",
        ),
    ];
    for (maximum, (field, value, message)) in (3..).zip(edits) {
        shoot.edit_pools(|pools| {
            pools[0] = good[0].clone();
            pools[0][field] = value.clone();
            pools[1]["maximum"] = maximum.into();
        });
        let worker = shoot.await_error(message);
        let bounds = worker["status"]["machineDeployments"].as_array().unwrap();
        assert!(
            bounds.iter().any(|zone| zone["maximum"] == maximum),
            "{message}"
        );
        let output = shoot.cli(&["plan", "-n", &shoot.namespace]);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            said.contains(message) && !said.contains("\nb") && !said.contains('\x1b'),
            "{said}"
        );
    }
    let log = controller.log();
    assert!(log.contains("[2J\\nb") && !log.contains("\nb") && !log.contains('\x1b'));
    shoot.delete_worker();
    shoot.await_no_worker();
}

#[test]
fn a_worker_that_nests_too_deep_is_named_and_hides_no_other() {
    let sandbox = private_sandbox();
    let [good, deep] = [(); 2].map(|()| Shoot::on(&sandbox));
    good.load(AWS);
    deep.load(AWS);
    // The sandbox's own client could not read it back.
    let nested = format!("{}1{}", r#"{"a":"#.repeat(130), "}".repeat(130));
    let patch =
        format!(r#"[{{"op":"add","path":"/spec/pools/0/providerConfig","value":{nested}}}]"#);
    let kubectl = |words: &[&str]| {
        let mut command = Command::new(sandbox::tool("kubectl").unwrap());
        command
            .env("KUBECONFIG", deep.kubeconfig("admin"))
            .args(["-n", &deep.namespace]);
        let output = command.args(words).output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    kubectl(&["patch", "worker", "aws", "--type=json", "-p", &patch]);
    let _controller = deep.run(EXTERNAL);
    let problem = "pool cpu: providerConfig: nests deeper than the limit of 64 levels";
    deep.eventually("the error", || {
        kubectl(&["get", "worker", "aws", "-o=jsonpath={.status.lastError}"]).contains(problem)
    });
    for (command, status) in [("status -A --tree", 0), ("plan -A", 1), ("check -A", 1)] {
        let output = good.cli(&command.split(' ').collect::<Vec<_>>());
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{command}: {said}");
        assert_says(&said, &[&deep.namespace, "nests deeper than"]);
    }
    assert_says(&run(&good, "status -A", 0), &[&good.namespace]);
}

#[test]
fn a_reconcile_ends_although_the_server_keeps_less_than_was_asked() {
    let mut tainted = pool("cpu", 1, 1, &["a"]);
    let time = "2026-01-02T03:04:05.678+01:00";
    tainted["taints"] =
        json!([{"key": "k", "value": "", "effect": "NoExecute", "timeAdded": time}]);
    let (shoot, _controller) = Shoot::settled(&[tainted], EXTERNAL);
    let mark = shoot.mark();
    shoot.reconcile();
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
}
