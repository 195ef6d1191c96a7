//! Tables for the rules that the simulation does not reach, or reaches only by chance.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::turns::turns;
use super::{Controls, PausedPools, Policy};
use crate::api::{ObjectMeta, names};
use crate::delegate::Input;
use crate::machines::Observed;
use crate::plan::{
    Consents, Decision, Desired, Guard, Intent, Reconcile, Settings, Situation, decide, new_class,
};

const ZONE: &str = "shoot-cpu-z1";

fn at(time: &str) -> Timestamp {
    format!("2030-01-01T{time}:00Z").parse().unwrap()
}

fn policy(spec: &Value, status: &Value) -> Policy {
    Policy::new(&json!({"metadata": {"name": "p"}, "spec": spec, "status": status}))
}

fn input(version: &str, machine_type: &str, shoot: &Value) -> Input {
    let worker = json!({
        "metadata": {"name": "worker", "namespace": "shoot"},
        "spec": {"type": "local", "region": "r", "secretRef": {"name": "s"}, "pools": [{
            "name": "cpu", "machineType": machine_type, "zones": ["a"], "userData": "eA==",
            "machineImage": {"name": "os", "version": version}, "kubernetesVersion": "1.34.0",
            "minimum": 3, "maximum": 40, "maxSurge": 1, "maxUnavailable": 0,
        }]},
    });
    let versions = ["1", "2"].map(|version| json!({"version": version, "image": version}));
    let images = json!({"machineImages": [{"name": "os", "versions": versions}]});
    let cluster =
        json!({"spec": {"cloudProfile": {"spec": {"providerConfig": images}}, "shoot": shoot}});
    Input::new(
        serde_json::from_value(worker).unwrap(),
        serde_json::from_value(cluster).unwrap(),
    )
}

fn desired(input: &Input) -> Desired {
    let registry = crate::providers::built_in().unwrap();
    let factory = registry.factory("local").unwrap();
    let delegate = factory.init(input).unwrap();
    Desired::new(factory, &*delegate, input, Settings::default()).unwrap()
}

/// A zone with machines of the first image, and if it has any, of the class that `new` asks for.
/// Each machine is its phase, then a colon and MCM's message if its creation has failed.
fn observed(new: &Input, machines: [&[&str]; 2], record: &Value) -> Observed {
    let sides = [&input("1", "small", &json!({})), new].map(|input| desired(input).zones.remove(0));
    let (mut sets, mut all) = (Vec::new(), Vec::new());
    for (zone, phases) in sides.iter().zip(machines).filter(|(_, m)| !m.is_empty()) {
        let (set, template) = (zone.class_name(), &zone.deployment.spec.template);
        let metadata = json!({"name": set, "labels": {"name": ZONE}});
        sets.push(
            json!({"metadata": metadata, "spec": {"replicas": phases.len(), "template": template}}),
        );
        for (number, phase) in phases.iter().enumerate() {
            let (phase, refusal) = phase
                .split_once(':')
                .map_or((*phase, None), |(p, r)| (p, Some(r)));
            let owner = json!({"apiVersion": "", "kind": "MachineSet", "name": set, "uid": ""});
            all.push(json!({
                "metadata": {"name": format!("{set}-{number}"), "ownerReferences": [owner], "creationTimestamp": at("11:45")},
                "spec": {"class": {"name": set}, "providerID": if refusal.is_some() { "" } else { "vm" }},
                "status": {
                    "currentStatus": {"phase": phase},
                    "lastOperation": refusal.map_or(json!({}), |text| json!({"type": "Create", "state": "Failed", "description": text})),
                },
            }));
        }
    }
    let mut deployment = sides[usize::from(!machines[1].is_empty())]
        .deployment
        .clone();
    deployment.metadata.annotations = Some([(names::ROLL.into(), record.to_string())].into());
    Observed::new(
        vec![deployment],
        serde_json::from_value(sets.into()).unwrap(),
        serde_json::from_value(all.into()).unwrap(),
        sides.iter().map(new_class).collect(),
        Vec::new(),
    )
}

fn decided<T>(
    input: &Input,
    observed: &Observed,
    (policy, now): (Policy, &str),
    look: impl FnOnce(Decision) -> T,
) -> T {
    let mut controls = Controls::new(input, at(now));
    controls.policies.push(policy);
    look(decide(&Situation {
        intent: Intent::Reconcile(Reconcile::new(&desired(input), observed)),
        consents: Consents::default(),
        volumes: &[],
        controls: Some(&controls),
    }))
}

const WELL: &[&str] = &["Running"; 3];

#[test]
fn a_budget_yields_for_the_window_the_delay_and_gardeners_limit() {
    let window = |end: &str| json!({"spec": {"maintenance": {"timeWindow": {"begin": "113000+0000", "end": end}}}});
    let retrying = json!({"status": {"retryCycleStartTime": at("05:00")}});
    for (shoot, max_delay, deadline) in [
        (json!({}), Value::Null, "14:00"),
        (json!({}), json!("10m"), "12:10"),
        (json!({}), json!("24h"), "20:00"),
        (window("123000+0000"), json!("2h"), "12:15"),
        (window("170000+0000"), json!("2h"), "16:45"),
        (window("121000+0000"), json!("2h"), "12:10"),
        (window("120000+0000"), json!("2h"), "14:00"),
        (retrying, json!("2h"), "13:00"),
    ] {
        let input = input("2", "small", &shoot);
        let observed = observed(&input, [WELL, &[]], &json!({"waitingSince": at("12:00")}));
        let spec = json!({"maxRollingShoots": 1, "maxDelay": max_delay});
        let full = policy(&spec, &json!({"rolling": [{"namespace": "other"}]}));
        let waits = decided(&input, &observed, (full.clone(), "12:01"), |d| {
            d.rollout.recheck_at
        });
        assert_eq!(waits, Some(at(deadline)), "{shoot} {max_delay}");
        decided(&input, &observed, (full, deadline), |decision| {
            let mut events = decision.plan.stages().flatten().flat_map(|c| &c.events);
            assert!(
                decision.holds.is_empty() && events.any(|e| e.reason == "RolloutBudgetYielded")
            );
        });
    }
}

#[test]
fn a_pool_stops_and_an_image_is_blamed_only_on_evidence() {
    const SICK: &[&str] = &["Unknown"; 3];
    let many = [&["Unknown"; 2][..], &["Running"; 28]].concat();
    let gone = |time| json!({"bad": {"gone": at(time)}});
    let none = json!({});
    let (image, machine_type) = (("2", "small"), ("1", "large"));
    #[rustfmt::skip]
    let table: [(_, &[&str], &[&str], _, _, _, _); 14] = [
        (image, WELL, &["Unknown", "Running"], &none, "12:00", false, false),
        (image, WELL, &["Unknown", "Unknown"], &none, "12:00", true, true),
        (image, WELL, &many, &none, "12:00", false, false),
        (image, WELL, &["Unknown", "Running"], &gone("11:50"), "12:00", true, true),
        (image, WELL, &["Unknown", "Running"], &gone("11:20"), "12:00", false, false),
        (image, SICK, &["Unknown", "Unknown"], &none, "12:00", true, false),
        (machine_type, WELL, &["Unknown", "Unknown"], &none, "12:00", true, false),
        (machine_type, &[], &["Unknown", "Unknown"], &json!({"started": "inTurn"}), "12:00", false, false),
        (image, WELL, &["Pending"], &none, "12:00", false, false),
        (image, WELL, &["Pending"], &none, "12:04", false, true),
        (image, WELL, &["CrashLoopBackOff:InvalidAMIID.NotFound"], &none, "12:00", false, true),
        (image, WELL, &["CrashLoopBackOff:quota for images exceeded"], &none, "13:00", false, false),
        (image, WELL, &["CrashLoopBackOff:AuthFailure"], &none, "13:00", false, false),
        (image, WELL, &["CrashLoopBackOff:no subnet"], &none, "13:00", false, false),
    ];
    for ((version, machine_type), old, new, record, now, stops, blamed) in table {
        let input = input(version, machine_type, &none);
        let observed = observed(&input, [old, new], record);
        let halting = policy(&json!({"haltAfterFailedShoots": 1}), &none);
        let found = decided(&input, &observed, (halting, now), |decision| {
            let stops = decision.holds.iter().any(|h| h.guard == Guard::BadRoll);
            (
                stops,
                decision.rollout.claim.images.iter().any(|r| r.failed),
            )
        });
        assert_eq!(found, (stops, blamed), "{old:?} {new:?} {record} {now}");
    }
}

#[test]
fn turns_are_fair() {
    // A shoot is its name, then its account and its surge. `P` starts the name of a production one.
    let shoot = |(index, text): (usize, &str)| {
        let (account, surge) = (&text[2..3], text[3..].parse::<i32>().unwrap());
        let since = Timestamp::from_second(index.try_into().unwrap()).unwrap();
        json!({"namespace": &text[..2], "account": account, "surge": surge, "since": since, "production": text.starts_with('P')})
    };
    let shoots = |text: &str| {
        text.split_whitespace()
            .enumerate()
            .map(shoot)
            .collect::<Value>()
    };
    let (three, five) = (
        json!({"maxRollingShoots": 3}),
        json!({"maxSurgePerAccount": 5}),
    );
    for (spec, rolling, waiting, free) in [
        (&three, "r1a1", "w3a1 w2a1 w1a1", "w2 w3"),
        (&three, "r1a1", "P1a1 w2a1 w3a1", "w2 w3"),
        (&three, "r1a1 r2a1 r3a1", "r3a2 w1a1", "r3"),
        (&five, "r1a3", "w1a2 w2a1 w3b5", "w1 w3"),
        (&five, "r1a3", "w1a9 w2a1", ""),
        (&five, "r1b3", "w1a9 w2a1", "w1"),
        (&five, "r1a9", "w1a1 w2a0", "w2"),
    ] {
        let status = json!({"rolling": shoots(rolling), "waiting": shoots(waiting)});
        let policies = [policy(spec, &status)];
        let turns = turns(&policies)
            .into_iter()
            .filter(|(_, why)| why.is_none());
        let found: Vec<&str> = turns.map(|(name, _)| name).collect();
        assert_eq!(found.join(" "), free, "{rolling} | {waiting}");
    }
}

#[test]
fn an_invalid_policy_names_its_field_and_holds_every_start() {
    let expression = |e: Value| json!({"shootSelector": {"matchExpressions": [e]}});
    for (spec, error) in [
        (json!({"maxRollingShoots": 0}), "spec.maxRollingShoots"),
        (json!({"maxRollingShoots": "5"}), "spec.maxRollingShoots"),
        (json!({"maxSurgePerAccount": -1}), "spec.maxSurgePerAccount"),
        (json!({"maxDelay": "2d"}), "spec.maxDelay"),
        (json!({"paused": "yes"}), "spec.paused"),
        (
            expression(json!({"key": "a", "operator": "In"})),
            "without values",
        ),
        (
            expression(json!({"key": "a", "operator": "Is"})),
            "spec.shootSelector",
        ),
    ] {
        let policy = policy(&spec, &Value::Null);
        let found = policy.rules.error.clone().unwrap_or_default();
        assert!(found.contains(error), "{spec}: {found}");
        let input = input("2", "small", &json!({}));
        let observed = observed(&input, [WELL, &[]], &json!({}));
        let guard = decided(&input, &observed, (policy, "12:00"), |d| d.holds[0].guard);
        assert_eq!(guard, Guard::InvalidPolicy);
    }
}

#[test]
fn a_pause_is_true_or_a_list() {
    for (value, text) in [
        ("True", Some("true")),
        ("*", Some("true")),
        (" gpu , cpu,", Some("cpu,gpu")),
        ("false", None),
        ("", None),
    ] {
        let metadata = ObjectMeta {
            annotations: Some([(names::PAUSED.into(), value.into())].into()),
            ..ObjectMeta::default()
        };
        assert_eq!(PausedPools::of(&metadata).text().as_deref(), text);
    }
}

#[test]
fn an_account_is_told_by_what_is_not_secret() {
    let account = |data: Value| {
        let mut input = input("1", "small", &json!({}));
        input.add_secret("shoot", "s", serde_json::from_value(data).unwrap());
        Controls::new(&input, at("12:00")).shoot.share.account
    };
    let (a, b) = ("YQ==", "Yg==");
    for (one, other, same) in [
        (
            json!({"user": a, "password": a}),
            json!({"user": a, "password": b}),
            true,
        ),
        (
            json!({"config": a, "token": a}),
            json!({"config": a, "token": b}),
            true,
        ),
        (json!({"accessKeyID": a}), json!({"accessKeyID": b}), false),
        (json!({"hcloudToken": a}), json!({"hcloudToken": b}), false),
    ] {
        assert_eq!(account(one.clone()) == account(other), same, "{one}");
    }
}
