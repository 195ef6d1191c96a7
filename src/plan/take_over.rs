//! Whether a Worker is being taken over from another controller, and what that one left behind.
//!
//! The state is in `lastOperation.description`. Every controller overwrites that, so it survives
//! our restarts, costs no write, and a hand-back to a Go extension resets it. Both markers are
//! stored in clusters and must never change.

use serde_json::Value;

use crate::api::json::items;
use crate::api::status::{Bounds, Operation, State};
use crate::api::{Meta, WorkerHead, WorkerStatus, names};
use crate::machines::Observed;

/// The suffix of `lastOperation.description` when we have succeeded.
pub(crate) const SIGNATURE: &str = "(gardener-worker)";
/// The prefix of every description until the Worker has been compared with its machines.
const PREFIX: &str = "Take-over: ";
/// The same if the Worker came with an edit. Our own errors overwrite the fields that showed it.
const EDITED_PREFIX: &str = "Take-over: with an edit: ";

/// What the previous controller's status says.
#[derive(Clone, Debug, Default)]
pub(crate) struct TakeOver {
    /// It left no error, and the spec has changed since. Only then can an edit explain a roll.
    pub(crate) edited: bool,
    pub(super) bounds: Vec<Bounds>,
    pub(super) images: Vec<Value>,
}

impl TakeOver {
    /// Detects a take-over; `None` if the Worker is ours. Calls `managed_fields` only in doubt.
    pub(crate) fn of(head: &WorkerHead, managed_fields: impl FnOnce() -> Value) -> Option<Self> {
        let status = &head.status;
        let last = status.last_operation.as_ref()?;
        let ours = last.description.ends_with(SIGNATURE)
            || (!last.description.starts_with(PREFIX)
                && status_writers(&managed_fields()) == [names::FIELD_MANAGER]);
        let reconciles = matches!(last.operation, Operation::Create | Operation::Reconcile)
            || last.state == State::Succeeded;
        let images = status.provider_status.iter();
        (!ours && reconciles).then(|| Self {
            edited: if last.description.starts_with(PREFIX) {
                last.description.starts_with(EDITED_PREFIX)
            } else {
                status.last_error.is_none()
                    && status.observed_generation != head.metadata.generation
            },
            bounds: status.machine_deployments.clone(),
            images: images
                .flat_map(|s| items(&s["machineImages"]))
                .cloned()
                .collect(),
        })
    }

    /// Detects a Worker that has lost its status, beside deployments whose classes are not ours.
    pub(crate) fn without_status(status: &WorkerStatus, observed: &Observed) -> Option<Self> {
        let mut classes = observed
            .deployments
            .values()
            .filter_map(|d| observed.class_of(d));
        let foreign = classes.any(|class| class.metadata.annotation(names::HASH_INPUTS).is_none());
        (status.machine_deployments.is_empty() && foreign).then(Self::default)
    }

    pub(crate) fn prefix(&self) -> &'static str {
        if self.edited { EDITED_PREFIX } else { PREFIX }
    }
}

/// Who last wrote the text or the time of a Worker's `lastOperation`, by the API server's record.
pub(crate) fn status_writers(managed_fields: &Value) -> Vec<&str> {
    let writes = |entry: &&Value| {
        let operation = &entry["fieldsV1"]["f:status"]["f:lastOperation"];
        operation
            .get("f:description")
            .or(operation.get("f:lastUpdateTime"))
            .is_some()
    };
    let entries = items(managed_fields).filter(writes);
    entries
        .filter_map(|entry| entry["manager"].as_str())
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_worker_is_ours_only_on_evidence() {
        let ours = names::FIELD_MANAGER;
        for (operation, state, description, writer, taken_over) in [
            (
                "Reconcile",
                "Succeeded",
                "Done (gardener-worker)",
                "backup",
                false,
            ),
            ("Reconcile", "Succeeded", "Done", "provider", true),
            ("Reconcile", "Error", "Failed", "provider", true),
            (
                "Create",
                "Processing",
                "Reconciling the Worker",
                "provider",
                true,
            ),
            ("Restore", "Succeeded", "Done", "provider", true),
            ("Restore", "Error", "Failed", "provider", false),
            ("Reconcile", "Error", "Failed", ours, false),
            ("Reconcile", "Error", "Take-over: Failed", ours, true),
        ] {
            let last = json!({"type": operation, "state": state, "description": description});
            let head = serde_json::from_value(json!({"status": {"lastOperation": last}})).unwrap();
            let fields = json!({"f:status": {"f:lastOperation": {"f:description": {}}}});
            let found = TakeOver::of(&head, || json!([{"manager": writer, "fieldsV1": fields}]));
            assert_eq!(found.is_some(), taken_over, "{last} by {writer}");
        }
    }
}
