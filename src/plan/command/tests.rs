use serde_json::{Value, json};

use crate::api::names;
use crate::machines::{Objects, Overview};
use crate::plan::{Command, CommandRequest, Consents, Decision, Intent, Situation, Step, Verb};

const BORN: &str = "2026-01-01T00:00:00Z";

fn deployment(name: &str, target: usize, unavailable: &Value) -> Value {
    let limits = json!({"maxSurge": 1, "maxUnavailable": unavailable});
    json!({
        "metadata": {"name": name, "labels": {names::POOL_LABEL: "p"}, "creationTimestamp": BORN},
        "spec": {
            "replicas": target,
            "template": {"spec": {"class": {"name": "c"}}},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": limits},
        },
    })
}

/// A machine of zone `g` for each letter: Ready, Broken, Terminating, Detached and ready, or the
/// same with the Priority that retires it.
fn overview(deployments: &[Value], machines: &str) -> Overview {
    let mut deployments = deployments.to_vec();
    let machines = machines.chars().enumerate().map(|(index, letter)| {
        let name = format!("g-{index}");
        let mut metadata =
            json!({"name": name, "labels": {"name": "g", "machine-template-hash": "1"}});
        match letter {
            'T' => metadata["deletionTimestamp"] = BORN.into(),
            'D' | 'P' => {
                metadata["annotations"] =
                    json!({names::DETACHED_FROM: "g", names::REPLACED_AT: "2"});
                if letter == 'P' {
                    metadata["annotations"][names::MACHINE_PRIORITY] = "1".into();
                }
                let zone = &mut deployments[0];
                zone["metadata"]["annotations"] = json!({names::DETACHED: name});
                zone["spec"]["replicas"] = (zone["spec"]["replicas"].as_i64().unwrap() + 1).into();
            }
            _ => {}
        }
        let phase = if letter == 'B' { "Unknown" } else { "Running" };
        json!({
            "metadata": metadata,
            "spec": {"class": {"name": "c"}},
            "status": {"currentStatus": {"phase": phase}},
        })
    });
    let machines = serde_json::from_value(machines.collect()).unwrap();
    let worker =
        json!({"metadata": {"name": "w"}, "status": {"machineDeployments": [{"name": "new"}]}});
    let objects = Objects {
        machines,
        deployments: serde_json::from_value(json!(deployments)).unwrap(),
        classes: serde_json::from_value(json!([{"metadata": {"name": "c"}}])).unwrap(),
        workers: vec![worker],
        ..Objects::default()
    };
    Overview::new("n".into(), objects)
}

fn decide<'a>(command: &'a Command, overview: &'a Overview) -> Decision<'a> {
    let request = CommandRequest {
        mcm_pods: &[],
        command,
        overview,
        mcm: None,
        vetoes: Ok(&[]),
    };
    crate::plan::decide(&Situation {
        intent: Intent::Command(request),
        consents: Consents::default(),
        volumes: &[],
        controls: None,
    })
}

fn first(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("g-{index}")).collect()
}

fn verbs(decision: &Decision) -> String {
    let verbs = decision
        .steps
        .iter()
        .filter_map(|s| s.text().split(' ').next());
    verbs.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_deletion_keeps_within_max_unavailable() {
    for (machines, target, unavailable, deleted, allowed) in [
        ("RRR", 3, json!(0), 1, false),
        ("RRR", 3, json!(1), 1, true),
        ("RRR", 3, json!(1), 2, false),
        ("RRB", 3, json!(1), 1, false),
        ("RRT", 3, json!(1), 1, false),
        ("BRB", 3, json!(0), 1, true),
        ("RRR", 3, json!("33%"), 1, false),
        ("RRR", 3, json!("34%"), 1, true),
        ("DRRB", 3, json!(0), 1, false),
        ("DRRR", 3, json!(0), 1, true),
        ("RRRD", 3, json!(0), 1, true),
        ("R", 0, json!(0), 1, true),
    ] {
        let overview = overview(&[deployment("g", target, &unavailable)], machines);
        let command = Command::Delete(first(deleted));
        let decision = decide(&command, &overview);
        assert_eq!(verbs(&decision).matches("delete").count(), deleted);
        assert_eq!(
            decision.holds.is_empty(),
            allowed,
            "{machines}: {decision:?}"
        );
    }
}

#[test]
fn a_replacement_goes_on_from_any_state() {
    for (machines, expected) in [
        ("RRB", "detach give wait mark delete wait"),
        ("DRB", "wait mark delete wait"),
        ("DRBB", "wait mark delete wait"),
        // The third machine was broken before, and does not hold this one back.
        ("DRBR", "mark delete wait"),
        ("PRBR", "delete wait"),
        ("TRBR", "wait"),
        ("", ""),
    ] {
        let overview = overview(&[deployment("g", 3, &json!(0))], machines);
        assert_eq!(
            verbs(&decide(&Command::Replace(first(1)), &overview)),
            expected
        );
    }
}

#[test]
fn an_interrupted_roll_does_not_roll_a_zone_twice() {
    let (old, now) = ("2026-02-01T00:00:00Z", "2026-03-01T00:00:00Z");
    for (stamps, second_born, expected) in [
        ([None, None], BORN, vec![now, now]),
        ([Some(old), Some(old)], BORN, vec![now, now]),
        ([Some(old), None], BORN, vec![old]),
        ([Some(old), None], "2026-02-02T00:00:00Z", vec![now, now]),
        ([Some(now), Some(old)], BORN, vec![now]),
        ([Some(now), Some(now)], BORN, vec![]),
    ] {
        let mut zones = ["g", "h"].map(|name| deployment(name, 1, &json!(0)));
        zones[1]["metadata"]["creationTimestamp"] = second_born.into();
        for (zone, stamp) in zones.iter_mut().zip(stamps) {
            let annotations = stamp.map(|stamp| json!({"rollout-workers": stamp}));
            zone["spec"]["template"]["metadata"] = json!({"annotations": annotations});
        }
        let command = Command::Roll {
            pool: "p".into(),
            stamp: now.parse().unwrap(),
        };
        let steps = decide(&command, &overview(&zones, "")).steps;
        let written = steps.iter().map(|step| match step {
            Step::Write(change) if let Verb::Patch(patch) = &change.verb => {
                &patch["spec"]["template"]["metadata"]["annotations"]["rollout-workers"]
            }
            other => panic!("{other:?}"),
        });
        assert_eq!(written.collect::<Vec<_>>(), expected, "{stamps:?}");
    }
}

#[test]
fn a_zone_that_serves_stays_until_its_successor_is_ready() {
    for (machines, successor, allowed) in [("R", 1, false), ("B", 1, true), ("R", 0, true)] {
        let deployments = [
            deployment("g", 1, &json!(0)),
            deployment("new", successor, &json!(0)),
        ];
        let (command, overview) = (
            Command::DeleteZone("g".into()),
            overview(&deployments, machines),
        );
        let decision = decide(&command, &overview);
        assert_eq!(decision.holds.is_empty(), allowed, "{decision:?}");
    }
}
