//! How a Worker's status says whether the take-over guard has passed it.
//!
//! Its state is in `lastOperation.description`. Every controller overwrites that, so it survives
//! our restarts, costs no write, and arms the guard again after a hand-back to a Go extension.
//! Both markers are stored in clusters and must never change.

use crate::api::status::{Operation, State};
use crate::api::{Meta, WorkerHead, names};

/// Ends the description of our successes.
const SIGNATURE: &str = "(gardener-worker)";
/// Starts every description while the guard has yet to pass the Worker.
pub(super) const PREFIX: &str = "Take-over: ";

pub(super) fn success(operation: Operation) -> String {
    let verb = match operation {
        Operation::Create | Operation::Reconcile => "reconciled",
        Operation::Delete => "deleted",
        Operation::Migrate => "migrated",
        Operation::Restore => "restored",
    };
    format!("Successfully {verb} Worker {SIGNATURE}")
}

pub(super) fn is_guarded(head: &WorkerHead, operation: Operation) -> bool {
    let Some(last) = &head.status.last_operation else {
        return false;
    };
    let unchanged = head.status.observed_generation == head.metadata.generation;
    let foreign = last.state == State::Succeeded && !last.description.ends_with(SIGNATURE);
    operation == Operation::Reconcile
        && head
            .metadata
            .annotation(names::ACCEPT_TAKE_OVER)
            .is_none_or(|value| value != "true")
        && ((foreign && unchanged) || last.description.starts_with(PREFIX))
}
