//! What the status says while an operation is unfinished.

use std::collections::BTreeSet;

use tokio::time::Instant;

use super::Actuator;
use super::state::{OperationState, WorkerState};
use crate::api::status::State;
use crate::api::{ErrorCode, duration};
use crate::machines::Snapshot;
use crate::plan::{Desired, Event, Until, Wait};
use crate::text::listed;
use crate::{client, delegate};

impl Actuator {
    /// Updates a waiting Worker's progress from the cached snapshot, which `view` provides.
    ///
    /// Returns whether a pass is needed. The cache may be stale, so only a pass acts on it.
    pub(crate) async fn check(
        &self,
        state: &mut WorkerState,
        view: impl FnOnce(&mut dyn FnMut(&Snapshot)),
    ) -> bool {
        let Some(op) = state.operation.as_mut() else {
            return false;
        };
        let mut needs_pass = false;
        if let Some(Wait {
            until: Until::Machines(goal),
            progress,
        }) = &mut op.wait
        {
            view(&mut |snapshot| {
                needs_pass = goal.needs_pass(snapshot);
                *progress = goal.progress(snapshot, op.most_machines);
            });
            let progress = progress.clone();
            op.track(&progress);
        }
        if op.wait.is_none() {
            return false;
        }
        if needs_pass || Instant::now() >= op.stall_due(self.options.stall) {
            return true;
        }
        let reported = self.report(op).await;
        state
            .version
            .clone_from(&op.worker.metadata.resource_version);
        reported.is_err()
    }

    /// Names the fields that have no effect: in the log once for each operation, and in an Event
    /// if the spec is new.
    pub(super) async fn warn_of_unused_fields(&self, op: &mut OperationState, desired: &Desired) {
        if desired.unused_fields.is_empty() || std::mem::replace(&mut op.warned, true) {
            return;
        }
        let (reason, text) = ("FieldHasNoEffect", listed(&desired.unused_fields, 10, ". "));
        if op.worker.status.observed_generation == op.worker.metadata.generation {
            tracing::warn!(reason, "{text}");
        } else {
            let event = Event {
                warning: true,
                reason,
                text,
            };
            self.seed.record_event(&op.worker.metadata, event).await;
        }
    }

    /// Writes the state of an unfinished operation: Error if it has problems, else Processing.
    pub(super) async fn report(&self, op: &mut OperationState) -> Result<(), client::Error> {
        let progress = op.wait.as_ref().map(|wait| &wait.progress);
        let mut problems: Vec<String> = Vec::new();
        let mut codes: BTreeSet<ErrorCode> = op
            .pool_errors
            .iter()
            .flat_map(|invalid| invalid.error.codes())
            .copied()
            .collect();
        problems.extend((!op.pool_errors.is_empty()).then(|| listed(&op.pool_errors, 10, ". ")));
        problems.extend((!op.holds.is_empty()).then(|| listed(&op.holds, 10, ". ")));
        problems
            .extend((!op.worker_errors.is_empty()).then(|| listed(&op.worker_errors, 10, ". ")));
        codes.extend(op.worker_errors.iter().flat_map(delegate::Error::codes));
        if let Some(progress) = progress {
            problems.extend(progress.failure_text());
            if let Ok(factory) = self.options.registry.factory(&op.provider_type) {
                codes.extend(
                    progress
                        .failures
                        .keys()
                        .flat_map(|message| factory.error_codes(message)),
                );
            }
        }
        if op.stalled_at.is_some() && problems.is_empty() {
            problems.push(format!(
                "nothing has moved for {}",
                duration::format(self.options.stall.timeout)
            ));
        }
        let state = if problems.is_empty() {
            State::Processing
        } else {
            State::Error
        };
        problems.extend(
            progress
                .map(|progress| progress.text.clone())
                .filter(|text| !text.is_empty()),
        );
        if op.watchdog_holds_mcm {
            let note = "dependency-watchdog holds machine-controller-manager at 0 replicas";
            problems.push(note.into());
        }
        let text = problems.join(". ");

        let news = !op.worker.already_shows(state, &text);
        let shows_error = op.worker.status.last_error.is_some();
        let urgent = op.worker.is_dirty()
            || op.worker.state() != Some(state)
            || (state == State::Processing && shows_error);
        let defer = || self.report_limiter.defer(op.reported_at, Instant::now());
        op.report_at = (news && !urgent).then(defer).flatten();
        if news && op.report_at.is_none() {
            if state == State::Error {
                tracing::warn!("{text}");
                op.worker.fail(&text, &codes);
            } else {
                tracing::info!("{text}");
                op.worker
                    .progress(progress.map_or(1, |progress| progress.percent), &text);
            }
            op.reported_at = Instant::now();
        }
        op.worker.flush(&self.seed).await
    }
}
