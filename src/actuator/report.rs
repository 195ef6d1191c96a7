//! What the status says while an operation is unfinished.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use tracing::Instrument;

use super::Actuator;
use super::state::{OperationState, WorkerState};
use super::status_writer::StatusWriter;
use crate::api::status::State;
use crate::api::{ErrorCode, Meta, duration, names};
use crate::machines::Snapshot;
use crate::plan::rollout::{Held, RETRY_PERIOD};
use crate::plan::{Desired, Event, Hold, Until, Wait};
use crate::text::{counted, listed};
use crate::{client, delegate};

/// How long a held Worker stays `Processing` after it has published its node groups. gardenlet
/// looks every five seconds, and deploys the autoscaler only if it finds them without an error. The
/// error that follows frees gardenlet for other shoots.
const HOLD_GRACE: Duration = Duration::from_secs(8);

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
        let (mut needs_pass, mut can_wait) = (false, op.has_report_ahead(self.options.stall));
        if let Some(Wait {
            until: Until::Machines(goal),
            progress,
        }) = &mut op.wait
        {
            view(&mut |snapshot| {
                needs_pass = goal.needs_pass(snapshot);
                state.confirmable = needs_pass && op.ends_with_wait && goal.is_met(snapshot);
                // Without a failure, progress is measured only when it can be reported.
                can_wait &= !needs_pass && !snapshot.has_failures();
                if !can_wait {
                    *progress = goal.progress(snapshot, op.most_machines);
                }
            });
            if can_wait {
                return false;
            }
            let progress = progress.clone();
            op.track(&progress);
        }
        if op.wait.is_none() && op.report_at.is_none() {
            return false;
        }
        if needs_pass || (op.wait.is_some() && Instant::now() >= op.stall_due(self.options.stall)) {
            return true;
        }
        let worker = &op.worker.metadata;
        let span = tracing::error_span!(
            "check",
            worker = %format_args!("{}/{}", worker.namespace(), worker.name()),
            operation = ?op.worker.operation
        );
        let reported = self.report(op).instrument(span).await;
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
        let failing = !problems.is_empty();
        let (passing, stops): (Vec<&Hold>, Vec<&Hold>) =
            op.holds.iter().partition(|hold| hold.guard.is_progress());
        let grace_end = (op.published_at.map(|at| at + HOLD_GRACE))
            .filter(|end| !stops.is_empty() && !failing && Instant::now() < *end);
        let state = if failing || (!stops.is_empty() && grace_end.is_none()) {
            State::Error
        } else {
            State::Processing
        };
        problems.extend((!stops.is_empty()).then(|| listed(&stops, 10, ". ")));
        problems.extend(
            progress
                .map(|progress| progress.text.clone())
                .filter(|text| !text.is_empty()),
        );
        let later: usize = passing.iter().map(|hold| hold.zones.len()).sum();
        problems.extend((later > 0).then(|| {
            let zones = counted(later, "MachineDeployment");
            format!("the shoot rolls zone by zone, with {zones} yet to start")
        }));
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
        op.report_at = op.report_at.into_iter().chain(grace_end).min();

        let held = Held::next(&op.worker.metadata, &op.holds, Timestamp::now()).map(|held| Held {
            gives_up_at: (op
                .retrying_since
                .unwrap_or(held.since)
                .checked_add(RETRY_PERIOD))
            .ok(),
            failing,
            ..held
        });
        self.show_holds(&mut op.worker, held).await?;
        op.worker.flush(&self.seed).await
    }

    /// Puts what holds the Worker into its annotation, and records an Event where that is news.
    pub(super) async fn show_holds(
        &self,
        worker: &mut StatusWriter,
        held: Option<Held>,
    ) -> Result<(), client::Error> {
        if held.is_none() && worker.metadata.annotation(names::HELD).is_none() {
            return Ok(());
        }
        let events = Held::events(Held::of(&worker.metadata).as_ref(), held.as_ref());
        let store = |metadata: &mut _| Held::store(held.as_ref(), metadata);
        worker.edit(&self.seed, store).await?;
        for event in events {
            self.seed.record_event(&worker.metadata, event).await;
        }
        Ok(())
    }
}
