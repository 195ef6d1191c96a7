//! Puts what Gardener has against a Shoot into its plan.

use super::action::Action;
use super::baseline::Side;
use super::report::{Code, PoolReport, Warning, WorkerReport, total};
use crate::delegate::Error;
use crate::gardener::{Rejection, Shoot};
use crate::plan::{Difference, PoolError};

impl Shoot {
    /// What is wrong whatever the former Shoot was like.
    fn flaws(&self) -> impl Iterator<Item = &Rejection> {
        self.rejections.iter().filter(|r| r.change().is_none())
    }

    /// Fails with all flaws, each at its path in the Shoot, if one is not about a single pool.
    pub(super) fn require_valid_as_a_whole(&self) -> Result<(), Error> {
        let flaws = self.flaws().map(|flaw| flaw.error().at(flaw.path(self)));
        let whole = self.flaws().any(|flaw| flaw.pool.is_none());
        Error::merge(flaws.filter(|_| whole)).map_or(Ok(()), Err)
    }

    /// Makes the pools with flaws invalid, before the decision is asked for.
    pub(super) fn invalidate(&self, side: &mut Side) {
        let mut errors = Vec::new();
        for pool in &self.input.worker.spec.pools {
            let own = self.flaws().filter(|r| r.pool.as_ref() == Some(&pool.name));
            let Some(ours) = Error::merge(own.map(Rejection::error)) else {
                continue;
            };
            let known = side.desired.invalid.iter().filter(|e| e.pool == pool.name);
            let all = known.map(|known| known.error.clone()).chain([ours]);
            let pool = pool.name.clone();
            errors.extend(Error::merge(all).map(|error| PoolError { pool, error }));
        }
        side.desired.reject_instead(errors);
    }

    /// Adds a warning for each refused change. One that is not about a pool refuses them all.
    pub(super) fn add_refusals(&self, report: &mut WorkerReport) {
        let refusals = || self.rejections.iter().filter(|r| r.change().is_some());
        let whole = refusals().filter(|refusal| refusal.pool.is_none());
        let causes: Vec<Difference> = whole.filter_map(Rejection::change).cloned().collect();
        if !causes.is_empty() {
            for pool in (report.pools.iter_mut()).filter(|pool| pool.action != Action::Invalid) {
                *pool = PoolReport::new(&pool.name, Vec::new());
                (pool.action, pool.causes) = (Action::Refused, causes.clone());
            }
            (report.impact, report.disrupts) = (total(report.zones()), false);
            report.warnings.clear();
            report.notes.clear();
        }
        let warnings = refusals().map(|refusal| {
            let text = format!("Gardener refuses this edit: {}", refusal.error());
            Warning::about(Code::EditRefused, refusal.pool.as_deref(), text)
        });
        report.warnings.splice(0..0, warnings);
        report.refused = refusals().next().is_some();

        let goes_on = |pool: &PoolReport| (Action::Updated..Action::Refused).contains(&pool.action);
        if !self.rejections.is_empty() && report.pools.iter().any(goes_on) {
            let note = "Gardener takes an edit whole or not at all, so the other pools change only \
                        once it is corrected";
            report.notes.push(note.into());
        }
    }
}
