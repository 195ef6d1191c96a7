//! Handing Workers from the real Go extension to us and back.
//!
//! ```sh
//! GO_PROVIDER_AWS=/path/to/binary cargo test --test cluster go_peer -- --ignored
//! ```

use std::ffi::OsStr;

use jiff::Timestamp;
use sandbox::{Process, Sandbox};
use serde_json::{Map, Value, json};

use crate::cases::{AWS, Case, OLD_AWS, assert_same};
use crate::harness::{Controller, Shoot, eventually, name, private_sandbox};

/// The Go extension, whose log is shown if the test fails.
struct GoPeer(Process);

impl GoPeer {
    fn start(binary: &OsStr, sandbox: &Sandbox) -> Self {
        let settings = sandbox::GoPeer {
            concurrency: 20,
            ..sandbox::GoPeer::DEFAULTS
        };
        Self(settings.start(binary.as_ref(), sandbox).unwrap())
    }
}

impl Drop for GoPeer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the Go extension's log\n{}", self.0.log());
        }
    }
}

/// Everything whose change would add, remove or replace a node.
fn footprint(shoots: &[Shoot]) -> Value {
    let mut all = Map::new();
    for shoot in shoots {
        for kind in ["MachineClass", "MachineDeployment", "MachineSet", "Machine"] {
            for object in shoot.list(kind) {
                let replicas = object["spec"]["replicas"].as_i64().unwrap_or(0);
                // Older Go releases delete empty sets, which MCM then creates again.
                if kind == "MachineSet" && replicas == 0 {
                    continue;
                }
                let (metadata, template) = (&object["metadata"], &object["spec"]["template"]);
                let entry = json!({
                    "uid": metadata["uid"],
                    "deleting": metadata["deletionTimestamp"],
                    "replicas": replicas,
                    "selector": object["spec"]["selector"],
                    "labels": template["metadata"]["labels"],
                    "annotations": template["metadata"]["annotations"],
                    "class": template["spec"]["class"],
                });
                all.insert(format!("{kind}/{}", name(&object)), entry);
            }
        }
    }
    all.into()
}

fn reconcile_all(shoots: &[Shoot]) {
    // Status times are whole seconds, so an earlier success in this one would pass for the new one.
    let second = Timestamp::now().as_second();
    eventually("the next second", || Timestamp::now().as_second() > second);
    for shoot in shoots {
        shoot.request("reconcile");
    }
    for shoot in shoots {
        shoot.await_success();
    }
}

#[test]
#[ignore = "needs a gardener-extension-provider-aws binary, named by GO_PROVIDER_AWS"]
fn a_take_over_and_the_way_back_replace_no_machine() {
    let binary = std::env::var_os("GO_PROVIDER_AWS")
        .expect("set GO_PROVIDER_AWS to the path of a gardener-extension-provider-aws binary");
    let binary = std::fs::canonicalize(binary).expect("GO_PROVIDER_AWS names no file");
    let sandbox = private_sandbox();
    let load = |case: &Case| {
        let shoot = Shoot::named(&sandbox, case.namespace());
        // One of its labels overrides a tag of the instance, and no Node may have that label.
        shoot.tune(|mcm| mcm.instant = case.name.ends_with("labels-annotations-taints"));
        shoot.load(&case.input);
        shoot
    };
    let recent = sandbox::GoPeer::reads_user_data_secrets(&binary).unwrap();
    let suite = if recent { AWS } else { OLD_AWS };
    let shoots: Vec<Shoot> = suite.accepted().iter().map(load).collect();

    let go = GoPeer::start(binary.as_os_str(), &sandbox);
    for shoot in &shoots {
        shoot.await_success();
    }
    drop(go);
    let settled = footprint(&shoots);
    let machines: usize = shoots.iter().map(|shoot| shoot.list("Machine").len()).sum();
    assert!(machines > 0);

    let ours = Controller::start(&sandbox, &sandbox.kubeconfig(), crate::fixtures::AS_GO);
    reconcile_all(&shoots);
    drop(ours);
    assert_same("after the take-over", &footprint(&shoots), &settled);

    let _go = GoPeer::start(binary.as_os_str(), &sandbox);
    reconcile_all(&shoots);
    assert_same("after the way back", &footprint(&shoots), &settled);
    println!("{} Workers kept their {machines} machines", shoots.len());
}
