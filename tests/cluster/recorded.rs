//! The controller against the recordings of the Go extensions.

use serde_json::{Value, json};

use crate::cases::{self, Case, Suite};
use crate::fixtures::{AS_GO, FINALIZER};
use crate::harness::{Shoot, is_ready, name, shared_sandbox};

#[test]
fn old_aws() {
    replay(&cases::OLD_AWS);
}

#[test]
fn aws() {
    replay(&cases::AWS);
}

#[test]
fn azure() {
    replay(&cases::AZURE);
}

#[test]
fn gcp() {
    replay(&cases::GCP);
}

#[test]
fn openstack() {
    replay(&cases::OPENSTACK);
}

/// Cases with dependencies need a cloud, so their provider's own tests run them.
fn replay(suite: &Suite) {
    let cases = || {
        let all = suite.accepted().into_iter();
        all.filter(|case| case.dependencies().is_empty())
    };
    create(cases());
    take_over(cases());
    refuse(suite);
}

/// Each Worker is new, and gets the recorded objects.
fn create(cases: impl IntoIterator<Item = Case>) {
    let start = |case: Case| {
        let shoot = namespace(&case);
        shoot.load(&case.input);
        (shoot.run(AS_GO), shoot, case)
    };
    let running: Vec<_> = cases.into_iter().map(start).collect();
    for (_controller, shoot, case) in running {
        let worker = shoot.await_success();
        assert_eq!(worker["status"]["lastOperation"]["type"], "Create");
        assert_settled(&shoot, &case, worker);
    }
}

fn take_over(cases: impl IntoIterator<Item = Case>) {
    let start = |case: Case| {
        let moved = format!("{}-go", case.namespace());
        let case = case.moved_to(&moved);
        let shoot = left_by_go(&case);
        let mark = shoot.mark();
        shoot.request("reconcile");
        (shoot.run(AS_GO), shoot, case, mark)
    };
    let running: Vec<_> = cases.into_iter().map(start).collect();
    for (_controller, shoot, case, mark) in running {
        assert_taken_over(&shoot, &case, mark);
    }
}

/// Since `mark`, only an object with a documented difference may have been written.
#[track_caller]
pub fn assert_taken_over(shoot: &Shoot, case: &Case, mark: usize) {
    let worker = shoot.await_worker("our first success", |worker| {
        is_ready(worker) && crate::fixtures::description(worker).ends_with("(gardener-worker)")
    });
    assert_settled(shoot, case, worker);
    let mut differing = case.objects();
    differing.retain(|object| case.ours(object) != *object);
    for write in shoot.writes_since(mark) {
        let differs = |object: &Value| {
            let kind = object["kind"].as_str().unwrap().to_lowercase();
            write.resource.starts_with(&kind) && write.name == name(object)
        };
        assert!(
            write.resource == "workers" || differing.iter().any(differs),
            "{}: {write:?}",
            case.name
        );
    }
}

/// A pool that Go refused gets an error and no objects.
fn refuse(suite: &Suite) {
    for (folder, pool, cause) in suite.refused {
        let case = suite.case(folder);
        let shoot = namespace(&case);
        shoot.load(&case.input);
        let _controller = shoot.run(AS_GO);
        let error = &shoot.await_error(cause)["status"]["lastError"];
        let description = error["description"].as_str().unwrap();
        assert!(description.contains(pool), "{error}");
        for object in machine_objects(&shoot) {
            assert!(!name(&object).contains(&format!("-{pool}-")), "{object}");
        }
    }
}

fn namespace(case: &Case) -> Shoot {
    let shoot = Shoot::named(&shared_sandbox(), case.namespace());
    shoot.tune(|mcm| mcm.instant = true);
    shoot
}

/// The case as Go left it.
pub fn left_by_go(case: &Case) -> Shoot {
    let shoot = namespace(case);
    for object in case.objects() {
        shoot.apply(object);
    }
    shoot.load_with(&case.input, |object| {
        if object["kind"] == "Worker" {
            object["metadata"]["finalizers"] = json!([FINALIZER]);
            let mut status = case.status().clone();
            status["observedGeneration"] = 1.into();
            status["lastOperation"] = json!({
                "type": "Create",
                "state": "Succeeded",
                "progress": 100,
                "description": "Successfully reconciled Worker",
                "lastUpdateTime": "2026-01-01T00:00:00Z",
            });
            object["status"] = status;
        }
    });
    shoot
}

#[track_caller]
fn assert_settled(shoot: &Shoot, case: &Case, worker: Value) {
    let (ours, theirs) = (&worker["status"], case.status());
    let field = "inPlaceUpdates";
    if !theirs[field]["workerPoolToHashMap"].is_null() {
        assert_eq!(ours[field], theirs[field], "{}", case.name);
    }
    case.assert_matches(&[machine_objects(shoot), vec![worker]].concat());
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
