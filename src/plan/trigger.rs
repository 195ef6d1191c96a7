//! Whether a Worker needs work, and of which kind.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::api::status::{Operation, State};
use crate::api::{Meta, ObjectMeta, WorkerHead, names};

/// The operation that is due. `forced` asks for one although nobody has requested it.
///
/// This depends on the Worker alone: a request is recorded in the status before its annotation is
/// removed, so neither a missed event nor a crash loses it.
pub(crate) fn due(head: &WorkerHead, forced: bool) -> Option<Operation> {
    let metadata = &head.metadata;
    let request = metadata.annotation(names::OPERATION);
    let last = head
        .status
        .last_operation
        .as_ref()
        .map(|last| (last.operation, last.state == State::Succeeded));
    let finalized = metadata.has_finalizer(names::WORKER_FINALIZER);
    match (request, last) {
        (Some("wait-for-state"), _) => None,
        (Some("migrate"), _) => Some(Operation::Migrate),
        (Some("restore"), _) if !metadata.is_deleting() => Some(Operation::Restore),
        // The machines belong to another seed now. At most the finalizer is left to remove.
        (_, Some((Operation::Migrate, true))) => finalized.then_some(Operation::Migrate),
        _ if metadata.is_deleting() => finalized.then_some(Operation::Delete),
        (_, None) => Some(Operation::Create),
        (
            _,
            Some((kept @ (Operation::Create | Operation::Migrate | Operation::Restore), false)),
        ) => Some(kept),
        (_, Some((_, succeeded))) => {
            (forced || !succeeded || request == Some("reconcile")).then_some(Operation::Reconcile)
        }
    }
}

/// Why there is no point in comparing the Worker with its machines, if so.
pub(crate) fn reason_to_skip(head: &WorkerHead) -> Option<&'static str> {
    let last = head.status.last_operation.as_ref();
    if head.metadata.is_deleting() {
        Some("it is being deleted")
    } else if matches!(
        head.metadata.annotation(names::OPERATION),
        Some("restore" | "wait-for-state")
    ) {
        Some("it is being restored")
    } else {
        (last?.operation == Operation::Migrate).then_some("it is moving to another seed")
    }
}

/// A hash of all that asks for an operation. A change of the status does not change it.
pub(crate) fn request_signature(metadata: &ObjectMeta) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&metadata.uid, metadata.generation, metadata.is_deleting()).hash(&mut hasher);
    for key in [names::OPERATION, names::TIMESTAMP]
        .into_iter()
        .chain(names::CONSENTS)
    {
        metadata.annotation(key).hash(&mut hasher);
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Operation::{Create, Delete, Migrate, Reconcile, Restore};
    use super::*;

    #[test]
    fn the_operation_follows_gardeners_rules() {
        for (request, last, flags, expected) in [
            ("", "", "", Some(Create)),
            ("wait-for-state", "", "forced", None),
            ("", "Create Succeeded", "", None),
            ("", "Create Succeeded", "forced", Some(Reconcile)),
            ("maintain", "Create Succeeded", "", None),
            ("reconcile", "Create Succeeded", "", Some(Reconcile)),
            ("reconcile", "Create Error", "", Some(Create)),
            ("", "Reconcile Processing", "", Some(Reconcile)),
            ("reconcile", "Restore Error", "", Some(Restore)),
            ("restore", "", "", Some(Restore)),
            ("restore", "Migrate Succeeded", "", Some(Restore)),
            (
                "restore",
                "Restore Error",
                "deleting finalizer",
                Some(Delete),
            ),
            (
                "migrate",
                "Reconcile Error",
                "deleting finalizer",
                Some(Migrate),
            ),
            ("", "Migrate Error", "", Some(Migrate)),
            ("reconcile", "Migrate Succeeded", "forced", None),
            ("", "Migrate Succeeded", "deleting finalizer", Some(Migrate)),
            ("", "Create Succeeded", "deleting finalizer", Some(Delete)),
            ("", "Delete Succeeded", "deleting finalizer", Some(Delete)),
            ("reconcile", "Create Succeeded", "deleting", None),
        ] {
            let last = last
                .split_once(' ')
                .map(|(kind, state)| json!({"type": kind, "state": state}));
            let head = json!({
                "metadata": {
                    "annotations": {names::OPERATION: request},
                    "deletionTimestamp": flags.contains("deleting").then_some("2026-01-01T00:00:00Z"),
                    "finalizers": flags.contains("finalizer").then_some([names::WORKER_FINALIZER]),
                },
                "status": {"lastOperation": last},
            });
            let due = due(
                &serde_json::from_value(head.clone()).unwrap(),
                flags.contains("forced"),
            );
            assert_eq!(due, expected, "{head}");
        }
    }
}
