//! The operations that a Shoot's annotations ask for, and the pools that each one rolls.

use serde_json::Value;

use crate::api::names;
use crate::plan::Difference;

/// As [`names::OPERATION`], but in the next maintenance window.
const AT_MAINTENANCE: &str = "maintenance.gardener.cloud/operation";

/// Each operation with the annotation that asks for it.
pub(super) fn all(shoot: &Value) -> impl Iterator<Item = (&'static str, &str)> {
    [names::OPERATION, AT_MAINTENANCE]
        .into_iter()
        .flat_map(|key| {
            let text = shoot["metadata"]["annotations"][key].as_str();
            let operations = text.unwrap_or_default().split(';');
            operations.map(move |operation| (key, operation.trim()))
        })
}

pub(super) fn asks_for(shoot: &Value, operation: &str) -> bool {
    all(shoot).any(|own| own == (names::OPERATION, operation))
}

/// Whether the next maintenance starts an operation. That of a failed Shoot starts none.
pub(super) fn awaits_maintenance(shoot: &Value) -> bool {
    shoot["metadata"]["annotations"][AT_MAINTENANCE].is_string()
        && shoot["status"]["lastOperation"]["state"] != "Failed"
}

/// Removes the present operations, which gardenlet will have carried out by then, and puts those
/// that wait for maintenance in their place.
pub(super) fn start_maintenance(shoot: &mut Value) {
    let starts = awaits_maintenance(shoot);
    if let Some(Value::Object(annotations)) = shoot.pointer_mut("/metadata/annotations") {
        annotations.remove(names::OPERATION);
        let waiting = starts.then(|| annotations.remove(AT_MAINTENANCE)).flatten();
        annotations.extend(waiting.map(|operations| (names::OPERATION.into(), operations)));
    }
}

/// Whether the cause of a roll is an operation, and not an edit of the spec.
pub(crate) fn is_operation(cause: &Difference) -> bool {
    cause.field.starts_with("shoot.annotations")
}

/// Whether a cause of [`rolling`] takes effect only in the maintenance window.
pub(crate) fn is_postponed(cause: &Difference) -> bool {
    cause.field.ends_with(&format!(".{AT_MAINTENANCE}"))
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
