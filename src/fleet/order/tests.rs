use super::*;
use crate::fleet::model::Objects;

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

/// A machine of group `g` for each letter: Ready, Broken, Terminating, or Detached and ready.
fn fleet(deployments: &[Value], machines: &str) -> Fleet {
    let machines = machines.chars().enumerate().map(|(index, letter)| {
        let mut metadata = json!({"name": format!("g-{index}"), "labels": {"name": "g"}});
        match letter {
            'T' => metadata["deletionTimestamp"] = BORN.into(),
            'D' => {
                metadata["labels"] = json!({});
                metadata["annotations"] =
                    json!({names::DETACHED_FROM: "g", names::REPLACED_AT: "2"});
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
    let objects = Objects {
        deployments: serde_json::from_value(json!(deployments)).unwrap(),
        machines: serde_json::from_value(machines.collect()).unwrap(),
        classes: serde_json::from_value(json!([{"metadata": {"name": "c"}}])).unwrap(),
        workers: deployments.iter().filter(|d| d["metadata"]["name"] == "new").map(|_| json!({"metadata": {"name": "w"}, "status": {"machineDeployments": [{"name": "new"}]}})).collect(),
        ..Objects::default()
    };
    Fleet::new("n".into(), objects)
}

fn first(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("g-{index}")).collect()
}

fn verbs(decision: &Decision) -> String {
    let verbs = decision
        .steps
        .iter()
        .filter_map(|s| s.text.split(' ').next());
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
        let fleet = fleet(&[deployment("g", target, &unavailable)], machines);
        let decision = Order::Delete(first(deleted)).decide(&fleet);
        assert_eq!(decision.steps.len(), deleted);
        assert_eq!(
            decision.objections.is_empty(),
            allowed,
            "{machines}: {decision:?}"
        );
    }
}

#[test]
fn a_replacement_goes_on_from_any_state() {
    for (machines, expected) in [
        ("RRB", "detach wait delete wait"),
        ("DRB", "wait delete wait"),
        ("DRBB", "wait delete wait"),
        // The third machine was broken before, and does not hold this one back.
        ("DRBR", "delete wait"),
        ("TRBR", "wait"),
        ("", ""),
    ] {
        let fleet = fleet(&[deployment("g", 3, &json!(0))], machines);
        assert_eq!(verbs(&Order::Replace(first(1)).decide(&fleet)), expected);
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
        let order = Order::Roll {
            pool: "p".into(),
            stamp: now.parse().unwrap(),
        };
        let steps = order.decide(&fleet(&zones, "")).steps;
        let written = steps.iter().map(|step| match &step.act {
            Act::Patch(_, _, patch) => {
                &patch["spec"]["template"]["metadata"]["annotations"]["rollout-workers"]
            }
            other => panic!("{other:?}"),
        });
        assert_eq!(written.collect::<Vec<_>>(), expected, "{stamps:?}");
    }
}

#[test]
fn a_name_that_has_gone_is_passed_over_only_beside_one_that_exists() {
    let fleet = fleet(&[deployment("g", 1, &json!(0))], "R");
    let resolve = |names: &[&str]| {
        let names: Vec<String> = names.iter().map(ToString::to_string).collect();
        resolve(&fleet, &names).ok()
    };
    let expected = (first(1), vec!["g-7".to_owned()]);
    assert_eq!(resolve(&["g-7", "g-0", "g-0"]), Some(expected));
    assert_eq!(resolve(&["g-7"]), None);
    assert_eq!(resolve(&["g-0", "other"]), None);
}

#[test]
fn a_group_that_serves_stays_until_its_successor_is_ready() {
    for (machines, successor, allowed) in [("R", 1, false), ("B", 1, true), ("R", 0, true)] {
        let deployments = [
            deployment("g", 1, &json!(0)),
            deployment("new", successor, &json!(0)),
        ];

        let mut decision = Decision::default();
        decision.delete_group(&fleet(&deployments, machines), "g");
        assert_eq!(decision.objections.is_empty(), allowed, "{decision:?}");
    }
}
