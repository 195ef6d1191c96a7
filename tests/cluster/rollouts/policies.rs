//! Budgets, halts and pauses across a seed.

use std::sync::Arc;

use sandbox::Sandbox;
use serde_json::{Value, json};

use super::{BAD_IMAGE, PREFIX, three_in_each};
use crate::fixtures::EXTERNAL;
use crate::harness::{Controller, Shoot, eventually, is_ready, private_sandbox};
use crate::status::assert_says;

const CRD: &str =
    include_str!("../../../charts/gardener-extension-worker/files/rolloutpolicies.yaml");

struct Seed {
    controller: Controller,
    shoots: Vec<Shoot>,
    sandbox: Arc<Sandbox>,
}

impl Seed {
    /// Settled shoots of three machines each. The CRD is not yet installed.
    fn new(count: usize, arguments: &[&str]) -> Self {
        let sandbox = private_sandbox();
        let shoots: Vec<Shoot> = (0..count).map(|_| Shoot::on(&sandbox)).collect();
        for shoot in &shoots {
            shoot.load_pools(&[three_in_each("cpu", &["a"])]);
        }
        let kubeconfig = sandbox.kubeconfig_for("controller").unwrap();
        let controller = Controller::start(&sandbox, &kubeconfig, &[EXTERNAL, arguments].concat());
        for shoot in &shoots {
            shoot.await_success();
        }
        Self {
            controller,
            shoots,
            sandbox,
        }
    }

    fn try_policy(&self, spec: &Value) -> sandbox::Result<Value> {
        let client = self.sandbox.client();
        client.apply(&sandbox::parse_yaml(CRD)?[0])?;
        client.apply(&json!({
            "apiVersion": format!("{PREFIX}/v1alpha1"), "kind": "RolloutPolicy",
            "metadata": {"name": "default"}, "spec": spec,
        }))
    }

    fn policy(&self, spec: &Value) {
        self.try_policy(spec).unwrap();
    }

    fn status(&self) -> Value {
        self.shoots[0].get("RolloutPolicy", "default")["status"].take()
    }

    /// The numbers of the shoots that have had a second MachineSet or have finished.
    fn started(&self) -> Vec<usize> {
        let has_started = |shoot: &Shoot| {
            let sets = shoot.list("MachineSet");
            sets.len() > 1
                || shoot.worker()["metadata"]["generation"] != 1 && is_ready(&shoot.worker())
        };
        (0..self.shoots.len())
            .filter(|n| has_started(&self.shoots[*n]))
            .collect()
    }

    #[track_caller]
    fn await_started(&self, numbers: &[usize]) {
        eventually(&format!("shoots {numbers:?} to start"), || {
            self.started() == numbers
        });
    }

    /// Asks for the new image, whose machines do not join yet.
    fn roll(&self, numbers: impl IntoIterator<Item = usize>) {
        for number in numbers {
            self.shoots[number].tune(|mcm| mcm.hold_pending = true);
            self.shoots[number].roll();
        }
    }

    fn finish(&self, number: usize) {
        self.shoots[number].tune(|mcm| mcm.hold_pending = false);
        self.shoots[number].await_success();
    }
}

#[test]
fn installations_for_different_classes_share_a_budget() {
    let seed = Seed::new(1, &[]);
    seed.policy(&json!({"maxRollingShoots": 1}));
    let other = Shoot::on(&seed.sandbox);
    other.load_with(crate::fixtures::LOCAL, |object| {
        if object["kind"] == "Worker" {
            object["spec"]["class"] = "seed".into();
        }
    });
    let kubeconfig = seed.sandbox.kubeconfig_for("other").unwrap();
    let arguments = [EXTERNAL, &["--extension-classes=seed"]].concat();
    let _other = Controller::start(&seed.sandbox, &kubeconfig, &arguments);
    other.await_success();
    seed.roll([0]);
    eventually("the roll", || seed.status()["rollingShoots"] == 1);
    other.roll();
    other.await_guard("budget");
    seed.finish(0);
    other.await_success();
}

#[test]
fn a_budget_holds_through_a_crash_and_production_goes_last() {
    let mut seed = Seed::new(5, &[]);
    seed.policy(&json!({"maxRollingShoots": "40%"}));
    eventually("the limit", || seed.status()["limit"] == 2);
    seed.shoots[2].edit_shoot(|shoot| shoot["spec"]["purpose"] = "production".into());
    seed.roll(0..2);
    seed.await_started(&[0, 1]);
    for number in [2, 4, 3] {
        seed.roll([number]);
        seed.shoots[number].await_guard("budget");
    }
    seed.controller.restart();
    for shoot in &seed.shoots[2..] {
        shoot.await_held_error("lets 40% of its shoots roll at once");
    }
    eventually("the status", || seed.status()["waitingShoots"] == 3);
    assert_eq!(
        seed.status()["waiting"][0]["namespace"],
        seed.shoots[4].namespace
    );
    let plan = seed.shoots[3].json("plan");
    assert_eq!(plan["workers"][0]["pools"][0]["held"]["guard"], "budget");
    assert_says(
        &seed.shoots[0].command("rollout status -A"),
        &["its turn, number 3", "(limit 2)"],
    );
    assert_eq!(seed.started(), [0, 1]);

    // A new shoot is never held, and meanwhile those that wait cause no request.
    let mark = seed.shoots[0].mark();
    let new = Shoot::on(&seed.sandbox);
    new.load_pools(&[three_in_each("cpu", &["a"])]);
    new.await_success();
    let of_waiting =
        |r: &sandbox::Request| r.user == "controller" && r.namespace == seed.shoots[3].namespace;
    assert_eq!(seed.sandbox.audit().since(mark, of_waiting).unwrap(), []);

    seed.finish(0);
    seed.await_started(&[0, 1, 4]);
    // A paused shoot gives up its place.
    seed.shoots[1].command("rollout pause");
    seed.await_started(&[0, 1, 3, 4]);
    seed.shoots[1].command("rollout resume");
    for number in [1, 3, 4, 2] {
        seed.finish(number);
    }
    eventually("an empty status", || seed.status()["rollingShoots"] == 0);
}

#[test]
fn an_account_has_its_own_budget_which_yields_and_lets_a_shoot_grow() {
    let seed = Seed::new(4, &[]);
    let other = json!({"stringData": {"accessKeyID": "another"}});
    seed.shoots[3].patch("Secret", "cloudprovider", &other);
    seed.policy(&json!({"maxSurgePerAccount": 1}));
    seed.roll([0]);
    seed.await_started(&[0]);
    seed.roll(1..4);
    seed.shoots[1].await_guard("budget");
    seed.shoots[2].await_guard("budget");
    seed.await_started(&[0, 3]);

    seed.shoots[2].scale("cpu-z1", 4);
    seed.await_started(&[0, 2, 3]);
    seed.policy(&json!({"maxDelay": "2s"}));
    seed.await_started(&[0, 1, 2, 3]);
    eventually("the Event", || {
        seed.shoots[1].events("RolloutBudgetYielded").len() == 1
    });
    assert!(!seed.status().to_string().contains("another"));
}

#[test]
fn a_stuck_shoot_gives_up_its_place() {
    let seed = Seed::new(2, &["--stall-timeout=2s"]);
    seed.policy(&json!({"maxRollingShoots": 1}));
    seed.roll([0]);
    seed.await_started(&[0]);
    seed.roll([1]);
    seed.finish(1);
    eventually("the status", || {
        seed.status()["rolling"][0]["state"] == "Stuck"
    });
    assert_eq!(seed.shoots[1].events("RolloutBudgetYielded"), [""; 0]);
}

#[test]
fn an_image_that_has_failed_starts_nowhere_else_until_it_is_accepted() {
    let mut seed = Seed::new(4, &[]);
    seed.policy(&json!({"haltAfterFailedShoots": 2}));
    let [quota, first, second, _] = &seed.shoots[..] else {
        panic!()
    };
    quota.tune(|mcm| mcm.fail_creation = Some("Quota 'CPUS' exceeded".into()));
    quota.roll();
    quota.await_error("CPUS");
    for shoot in [first, second] {
        assert_ne!(seed.status()["haltedImages"], 1);
        shoot.tune(|mcm| (mcm.bad_image, mcm.hold_draining) = (Some(BAD_IMAGE.into()), true));
        shoot.roll();
        eventually("the failure", || {
            seed.status()["failedImages"]
                .to_string()
                .contains(&shoot.namespace)
        });
    }
    let pools = [first, second].map(|shoot| format!("{}/cpu", shoot.namespace));
    let expected = json!([{"image": "local/2.0.0", "pools": pools, "halted": true}]);
    assert_eq!(seed.status()["failedImages"], expected);

    // It stays halted when its victims go back, and after a restart.
    first.tune(|mcm| mcm.hold_draining = false);
    first.edit_pools(|pools| pools[0]["machineImage"]["version"] = "1.0.0".into());
    first.await_success();
    seed.controller.restart();
    let last = &seed.shoots[3];
    last.annotate_shoot("paused", Some("false"));
    last.roll();
    last.await_held_error("image local/2.0.0 has failed");
    assert_eq!(last.list("MachineSet").len(), 1);

    let accept = |image: &str| {
        let annotations = json!({format!("{PREFIX}/accept-images"): image});
        let patch = json!({"metadata": {"annotations": annotations}});
        last.patch("RolloutPolicy", "default", &patch);
    };
    accept("local:2.0.0");
    let shown = String::from_utf8(last.cli(&["rollout", "status", "-A"]).stdout).unwrap();
    let hint = r#"accept-images lists "local:2.0.0", which has not failed"#;
    assert!(shown.contains(hint), "{shown}");
    accept("local/2.0.0");
    last.await_success();
}

#[test]
fn a_seed_is_paused_with_or_without_the_crd_and_an_invalid_policy_lets_nothing_through() {
    let seed = Seed::new(2, &[]);
    let [one, other] = &seed.shoots[..] else {
        panic!()
    };
    let paused = || [one, other].map(|shoot| shoot.under_pause() == [true]);
    other.command("rollout pause");
    assert_says(&one.command("rollout pause -A"), &["lacks the CRD"]);
    assert_eq!(paused(), [true, true]);
    assert_says(&one.command("rollout resume -A"), &[&other.namespace]);
    eventually("only the shoot's own pause", || paused() == [false, true]);
    other.command("rollout resume");

    for spec in [
        json!({"maxRollingShoots": 0}),
        json!({"maxRollingShoots": "many"}),
        json!({"maxSurgePerAccount": 0}),
        json!({"maxDelay": "2 hours"}),
        json!({"haltAfterFailedShoots": 0}),
    ] {
        let error = seed.try_policy(&spec).unwrap_err().to_string();
        assert_says(
            &error,
            &["write a", spec.as_object().unwrap().keys().next().unwrap()],
        );
    }
    assert!(!one.command("rollout pause -A").contains("warning"));
    assert_eq!(paused(), [true, true]);
    one.command("rollout resume -A");
    eventually("no pause", || paused() == [false, false]);

    other.edit_shoot(|shoot| shoot["metadata"]["labels"] = json!({"frozen": "yes"}));
    seed.policy(&json!({"paused": true, "shootSelector": {"matchLabels": {"frozen": "ys"}}}));
    assert_says(&one.command("rollout status -A"), &["no shoot is paused"]);
    seed.policy(&json!({"paused": true, "shootSelector": {"matchLabels": {"frozen": "yes"}}}));
    eventually("the selected shoot", || paused() == [false, true]);
    other.roll();
    other.await_guard("pause");
    let typo = json!({"matchExpressions": [{"key": "frozen", "operator": "in", "values": ["no"]}]});
    seed.policy(&json!({"paused": false, "shootSelector": typo}));
    other.await_guard("invalidPolicy");
    eventually("the error", || {
        seed.status()["error"].to_string().contains("shootSelector")
    });
    assert_eq!((paused(), seed.started().len()), ([false, true], 0));
    assert_says(&other.command("rollout resume"), &["it is still held"]);
    let check = String::from_utf8(one.cli(&["check", "-A"]).stdout).unwrap();
    assert_says(&check, &["RolloutPolicy default is invalid"]);
    other.delete("RolloutPolicy", "default");
    other.await_success();
}
