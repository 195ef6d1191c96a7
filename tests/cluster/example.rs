//! The provider in `examples/`, and with it the dependency hooks.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{BINARY, Controller, Shoot};

struct Toy {
    _controller: Controller,
    shoot: Shoot,
    cloud: TempDir,
}

impl Toy {
    fn start() -> Self {
        let program = Path::new(BINARY).with_file_name("examples/toy-cloud");
        assert!(
            program.exists(),
            "run `make test`, or first `cargo build --workspace --examples`"
        );
        let (shoot, cloud) = (Shoot::new(), TempDir::new().unwrap());
        shoot.load_with(
            include_str!("../../manifests/examples/local.yaml"),
            |object| {
                if object["kind"] == "Worker" {
                    object["spec"]["type"] = "toy".into();
                } else if object["metadata"]["name"] == "cloudprovider" {
                    object["stringData"] = json!({"token": "secret"});
                }
            },
        );
        let mut command = Command::new(program);
        command.env("TOY_CLOUD", cloud.path());
        command.args([
            "run",
            "--leader-election=false",
            "--namespace",
            &shoot.namespace,
        ]);
        command.args([
            "--metrics-bind-address=127.0.0.1:0",
            "--health-bind-address=127.0.0.1:0",
        ]);
        command
            .arg("--kubeconfig")
            .arg(shoot.kubeconfig("controller"));
        Self {
            _controller: Controller::spawn(&shoot.sandbox, command),
            shoot,
            cloud,
        }
    }

    fn group(&self, pool: &str) -> PathBuf {
        self.cloud.path().join(&self.shoot.namespace).join(pool)
    }

    fn await_request(&self, pool: &str) {
        let text = format!("waiting for the placement group of pool {pool}");
        self.shoot.await_worker(&text, |worker| {
            let last = &worker["status"]["lastOperation"];
            last["state"] == "Processing" && last["description"].to_string().contains(&text)
        });
    }

    fn grant(&self, pool: &str) {
        std::fs::write(self.group(pool), format!("pg-{pool}\n")).unwrap();
    }

    fn set_pools(&self, names: &[&str]) {
        self.shoot.edit_worker(|worker| {
            let pool = |name: &&str| {
                let mut pool = worker["spec"]["pools"][0].clone();
                pool["name"] = json!(name);
                pool
            };
            worker["spec"]["pools"] = names.iter().map(pool).collect();
        });
        self.shoot.request("reconcile");
    }

    fn await_end(&self) {
        (self.shoot).eventually("the Worker to go", || self.shoot.list("Worker").is_empty());
    }
}

fn codes(worker: &Value) -> &Value {
    &worker["status"]["lastError"]["codes"]
}

#[test]
fn the_example_is_short() {
    assert!(include_str!("../../examples/toy-cloud.rs").lines().count() < 150);
}

#[test]
fn groups_come_before_classes_and_go_after_machines() {
    let toy = Toy::start();
    let shoot = &toy.shoot;
    toy.await_request("cpu");
    assert!(shoot.list("MachineClass").is_empty());
    toy.grant("cpu");
    let status = shoot.await_success()["status"]["providerStatus"].take();
    assert_eq!(status["placementGroups"], json!({"cpu": "pg-cpu"}));
    assert_eq!(status["machineImages"][0]["version"], "1.0.0");
    assert_eq!(
        shoot.list("MachineClass")[0]["providerSpec"]["group"],
        "pg-cpu"
    );

    shoot.tune(|mcm| mcm.hold_deletion = true);
    toy.set_pools(&["next"]);
    toy.await_request("next");
    toy.grant("next");
    let leaving = |machine: &Value| !machine["metadata"]["deletionTimestamp"].is_null();
    shoot.eventually("old machines to be deleted", || {
        shoot.list("Machine").iter().any(leaving)
    });
    assert!(toy.group("cpu").exists(), "machines still stand in it");
    shoot.tune(|mcm| mcm.hold_deletion = false);
    let status = shoot.await_success()["status"]["providerStatus"].take();
    assert_eq!(status["placementGroups"], json!({"next": "pg-next"}));
    assert!(!toy.group("cpu").exists() && toy.group("next").exists());

    shoot.delete("Worker", "local");
    toy.await_end();
    assert!(!toy.group("next").exists());
}

#[test]
fn errors_of_hooks_and_of_init_get_the_providers_code() {
    let toy = Toy::start();
    let shoot = &toy.shoot;
    toy.await_request("cpu");
    toy.grant("cpu");
    shoot.await_success();

    toy.set_pools(&["cpu", "b", "c", "d"]);
    let worker = shoot.await_error("cannot deploy the machine dependencies: the quota");
    assert_eq!(*codes(&worker), json!(["ERR_INFRA_QUOTA_EXCEEDED"]));

    shoot.tune(|mcm| mcm.hold_deletion = true);
    shoot.patch("Secret", "cloudprovider", &json!({"data": null}));
    shoot.delete("Worker", "local");
    let worker = shoot.await_error("key \"token\"");
    assert_eq!(worker["status"]["lastOperation"]["type"], "Delete");
    assert_eq!(*codes(&worker), json!(["ERR_INFRA_UNAUTHENTICATED"]));

    // The deletion goes on without a delegate, but not without the clean-up.
    std::fs::create_dir(toy.group("unreadable")).unwrap();
    shoot.tune(|mcm| mcm.hold_deletion = false);
    shoot.await_error("cannot clean up the machine dependencies: the cloud failed");
    assert!(shoot.list("Machine").is_empty());
    std::fs::remove_dir(toy.group("unreadable")).unwrap();
    toy.await_end();
    assert!(!toy.group("cpu").exists());
}
