//! The take-over guard: a first pass over another controller's Worker must change no machine.
//!
//! Its state is in `lastOperation.description`. Every controller overwrites that, so it survives
//! our restarts, costs no write, and arms the guard again after a hand-back to a Go extension.
//! Both markers are stored in clusters and must never change.

use super::error::Error;
use super::record::Record;
use crate::api::status::{Operation, State};
use crate::api::{Meta, WorkerHead, names};
use crate::plan::{Desired, Observed, guard, listed};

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

/// Fails if going on would roll or delete a deployment that nobody has edited.
pub(super) fn check(
    record: &mut Record,
    desired: &Desired,
    observed: &Observed,
) -> Result<(), Error> {
    if !record.guarded {
        return Ok(());
    }
    let disruptions = guard::disruptions(desired, observed);
    // An edit may be meant to roll. It lifts the guard, unless it leaves a reported change as it was.
    let edited = record.status.observed_generation != record.metadata.generation;
    let reported = record
        .status
        .last_error
        .as_ref()
        .map_or("", |error| &error.description);
    if disruptions
        .iter()
        .all(|(change, _)| edited && !reported.contains(change))
    {
        // A pool that is at fault has not been compared yet.
        record.guarded = !desired.faults.is_empty();
        return Ok(());
    }
    let lines: Vec<String> = disruptions
        .into_iter()
        .map(|(change, causes)| {
            if causes.is_empty() {
                change
            } else {
                format!("{change} because of {causes}")
            }
        })
        .collect();
    Err(Error::Held(format!(
        "another controller left this Worker settled, yet our objects differ from its, so no \
         machine was touched. To go on regardless, annotate the Worker with {}=true . {}",
        names::ACCEPT_TAKE_OVER,
        listed(&lines, 20, "; "),
    )))
}
