//! The sums of a plan, as sentences. They hold nobody's text but ours.

use crate::preview::{Action, Impact, Report, WorkerReport};
use crate::text::counted;

/// How many Workers have an error, or a pool with one.
pub(super) fn failed(report: &Report) -> usize {
    let has_error =
        |w: &&WorkerReport| w.error.is_some() || w.pools.iter().any(|p| p.error.is_some());
    report.workers.iter().filter(has_error).count()
}

pub(super) fn is_refused(report: &Report) -> bool {
    let mut workers = report.workers.iter();
    workers.any(|w| w.refused || w.pools.iter().any(|p| p.action == Action::Refused))
}

/// What became of the Workers, if there are several.
pub(super) fn workers(report: &Report) -> Option<String> {
    let (total, failed) = (report.workers.len(), failed(report));
    let changing = report.workers.iter().filter(|w| w.changes()).count();
    let skipped = (report.workers.iter().filter(|w| w.skipped.is_some())).count();
    (total > 1).then(|| {
        format!(
            "{total} compared: {changing} with changes, {skipped} skipped, {failed} with errors."
        )
    })
}

/// What happens to the machines, and to the capacity, if anything does.
pub(super) fn impact(report: &Report) -> Option<[String; 2]> {
    let impact = Some(report.impact).filter(|impact| *impact != Impact::default())?;
    let [replaced, extra, loss] =
        [impact.replaced, impact.peak_extra, impact.worst_loss].map(|n| counted(n, "machine"));
    Some([
        format!(
            "{replaced} to replace, {} to update in place, {} to add, {} to remove.",
            impact.updated_in_place, impact.added, impact.removed
        ),
        format!("Peak extra: {extra}. Worst loss of capacity: {loss}."),
    ])
}
