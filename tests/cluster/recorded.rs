//! The controller against the recordings of the Go extension.

use serde_json::Value;

use crate::cases::{Case, REFUSED};
use crate::harness::{Shoot, shared_sandbox};

fn load(case: &Case) -> Shoot {
    let shoot = Shoot::named(&shared_sandbox(), case.namespace());
    shoot.tune(|mcm| mcm.instant = true);
    shoot.load(&case.input);
    shoot
}

fn machine_objects(shoot: &Shoot) -> Vec<Value> {
    let mut objects = shoot.list("Secret");
    objects.retain(|s| s["metadata"]["labels"]["gardener.cloud/purpose"] == "machineclass");
    for secret in &mut objects {
        // The items of a list of a built-in kind do not say what they are.
        secret["apiVersion"] = "v1".into();
        secret["kind"] = "Secret".into();
    }
    objects.extend(shoot.list("MachineClass"));
    objects.extend(shoot.list("MachineDeployment"));
    objects
}

#[test]
fn the_controller_writes_the_recorded_objects() {
    let start = |case: Case| {
        let shoot = load(&case);
        (shoot.run(&["--mcm", "external"]), shoot, case)
    };
    let running: Vec<_> = Case::accepted().into_iter().map(start).collect();
    for (_controller, shoot, case) in running {
        let worker = shoot.await_success();
        assert_eq!(worker["status"]["lastOperation"]["type"], "Create");
        case.assert_matches(&[machine_objects(&shoot), vec![worker]].concat());
    }
}

#[test]
fn a_pool_that_go_refused_gets_an_error_and_no_objects() {
    for (name, pool, cause) in REFUSED {
        let shoot = load(&Case::named(name));
        let _controller = shoot.run(&[]);
        let error = &shoot.await_error(cause)["status"]["lastError"];
        assert!(
            error["description"].as_str().unwrap().contains(pool),
            "{error}"
        );
        let prefix = format!("{}-{pool}-", shoot.namespace);
        for object in machine_objects(&shoot) {
            assert!(
                !crate::harness::name(&object).starts_with(&prefix),
                "{object}"
            );
        }
    }
}
