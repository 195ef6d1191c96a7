//! The operations that a Shoot's annotations ask for, and the pools that each one rolls.

use serde_json::Value;

use crate::api::names;
use crate::plan::Difference;

/// As [`names::OPERATION`], but in the next maintenance window.
const AT_MAINTENANCE: &str = "maintenance.gardener.cloud/operation";

/// Each operation with the annotation that asks for it.
fn all(shoot: &Value) -> impl Iterator<Item = (&'static str, &str)> {
    [names::OPERATION, AT_MAINTENANCE]
        .into_iter()
        .flat_map(|key| {
            let text = shoot["metadata"]["annotations"][key].as_str();
            let operations = text.unwrap_or_default().split(';');
            operations.map(move |operation| (key, operation.trim()))
        })
}

/// The operations that give the pool's machines a new template.
///
/// Gardenlet removes an annotation when it acts on it, so one that is applied again acts again.
pub(crate) fn rolling(shoot: &Value, pool: &str) -> Vec<Difference> {
    let rolls = |operation: &str| {
        let (name, pools) = operation.split_once('=').unwrap_or((operation, ""));
        let lists = |wanted: &str| pools.split(',').any(|listed| listed == wanted);
        match name {
            "rotate-credentials-start" | "rotate-ca-start" | "rotate-serviceaccount-key-start" => {
                true
            }
            "rollout-workers" => lists(pool) || lists("*"),
            "rotate-rollout-workers" => lists(pool) && may_be_pending(shoot, pool),
            _ => false,
        }
    };
    all(shoot)
        .filter(|(_, operation)| rolls(operation))
        .map(|(key, operation)| Difference {
            field: format!("shoot.annotations.{key}"),
            old: Value::Null,
            new: operation.into(),
        })
        .collect()
}

/// Whether a rotation may be waiting for the pool. Without a status, nothing says that none is.
fn may_be_pending(shoot: &Value, pool: &str) -> bool {
    let rotation = &shoot["status"]["credentials"]["rotation"];
    let pending = |kind: &str| rotation[kind]["pendingWorkersRollouts"].as_array();
    let kinds = ["certificateAuthorities", "serviceAccountKey"];
    let mut pending = kinds.into_iter().filter_map(pending).flatten();
    rotation.is_null() || pending.any(|rollout| rollout["name"] == pool)
}

pub(crate) fn notes(shoot: &Value) -> impl Iterator<Item = String> {
    let postponed = all(shoot).filter(|(_, op)| op.ends_with("-start-without-workers-rollout"));
    let maintenance = all(shoot).filter(|(_, op)| *op == "maintain").map(|_| {
        "maintain starts the maintenance now, which may raise the image or Kubernetes version and roll any pool".to_owned()
    });
    maintenance.chain(postponed.map(|(_, operation)| {
        format!(
            "{operation} rolls nothing yet, but every pool must roll, by \
             rotate-rollout-workers=POOL, before the rotation can be completed"
        )
    }))
}
