//! When Gardener refuses an operation that would roll pools.

use serde_json::Value;

use super::{Rejection, change};
use crate::api::json::items;
use crate::gardener::worker::Worker;
use crate::gardener::{Shoot, operations};

const CA: &str = "certificateAuthorities";
const KEY: &str = "serviceAccountKey";

pub(super) fn check(shoot: &Shoot, former: Option<&Shoot>) -> Vec<Rejection> {
    let status = &former.unwrap_or(shoot).stored["status"];
    let shoot = &shoot.stored;
    let reject = |(key, operation): (&str, &str)| {
        let (problem, cure) = obstacle(shoot, status, operation)?;
        let change = change(
            &format!("metadata.annotations.{key}"),
            Value::Null,
            operation,
        );
        Some(Rejection::of_edit(
            None,
            change,
            format!("{operation} {problem}"),
            cure,
        ))
    };
    operations::all(shoot).filter_map(reject).collect()
}

/// The problem and the cure. Without a `status` from the garden, its rules are taken to be met.
fn obstacle(shoot: &Value, status: &Value, operation: &str) -> Option<(String, &'static str)> {
    let (name, pools) = operation.split_once('=').unwrap_or((operation, ""));
    let name = name.trim_end_matches("-without-workers-rollout");
    let phase = |kind: &str| status["credentials"]["rotation"][kind]["phase"].as_str();
    let started: &[&str] = match name {
        "rotate-credentials-start" => &[CA, KEY, "etcdEncryptionKey"],
        "rotate-ca-start" => &[CA],
        "rotate-serviceaccount-key-start" => &[KEY],
        "rollout-workers" | "rotate-rollout-workers" => &[],
        _ => return None,
    };
    let asleep = shoot["spec"]["hibernation"]["enabled"] == true || status["hibernated"] == true;
    if asleep && name != "rotate-ca-start" {
        return Some((
            "is not possible in hibernation".into(),
            "wake the shoot first",
        ));
    }
    if !started.is_empty() {
        let mut phases = started.iter().filter_map(|kind| phase(kind));
        let pending = status["inPlaceUpdates"]["pendingWorkerUpdates"].as_object();
        let mut updating = pending.into_iter().flat_map(|p| p.values()).flat_map(items);
        return if let Some(phase) = phases.find(|phase| *phase != "Completed") {
            Some((
                format!("meets a rotation in the phase {phase}"),
                "complete that one first",
            ))
        } else {
            let problem = |pool| format!("meets an update in place of pool {pool}");
            updating
                .next()
                .map(|pool| (problem(pool), "let that finish first"))
        };
    }
    let manual = name == "rollout-workers";
    let waits = [CA, KEY]
        .map(phase)
        .contains(&Some("WaitingForWorkersRollout"));
    if !manual && !waits && !status["lastOperation"].is_null() {
        let cure = "use rollout-workers to roll a pool without one";
        return Some(("needs a rotation that waits for its pools".into(), cure));
    }
    let named: Vec<&str> = match pools {
        "*" if manual => Worker::all(shoot).map(Worker::name).collect(),
        _ => pools.split(',').collect(),
    };
    named.iter().enumerate().find_map(|(index, pool)| {
        let problem = match Worker::named(shoot, pool) {
            None => "which the Shoot does not have",
            Some(_) if named.iter().take(index).any(|other| other == pool) => "twice",
            Some(worker) if manual && worker.updates_in_place() => "which is updated in place",
            Some(_) => return None,
        };
        Some((
            format!("names pool {pool:?}, {problem}"),
            "correct the list of pools",
        ))
    })
}
