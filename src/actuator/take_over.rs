//! The take-over guard: a first pass over another controller's Worker must change no machine.

use super::error::Error;
use super::record::Record;
use crate::api::names;
use crate::plan::{Desired, Observed, guard, listed};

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
