//! What the status says while an operation is unfinished.

use std::collections::BTreeSet;

use tokio::time::Instant;

use super::run::Run;
use super::{Actuator, Memory};
use crate::api::status::State;
use crate::api::{ErrorCode, duration};
use crate::plan::{Snapshot, Until, Wait, listed};
use crate::{delegate, seed};

impl Actuator {
    /// Measures a waiting Worker against the cache, which costs no read. `view` lends the snapshot.
    ///
    /// Returns whether a pass is needed. The cache may be stale, so only a pass acts on what it shows.
    pub(crate) async fn check(
        &self,
        memory: &mut Memory,
        view: impl FnOnce(&mut dyn FnMut(&Snapshot)),
    ) -> bool {
        let Some(run) = memory.run.as_mut() else {
            return false;
        };
        let mut needs_pass = false;
        if let Some(Wait {
            until: Until::Machines(goal),
            progress,
        }) = &mut run.wait
        {
            view(&mut |snapshot| {
                needs_pass = goal.needs_pass(snapshot);
                *progress = goal.progress(snapshot, run.machines);
            });
            let progress = progress.clone();
            run.track(&progress);
        }
        if run.wait.is_none() {
            return false;
        }
        if needs_pass || Instant::now() >= run.stall_due(self.options.stall_timeout) {
            return true;
        }
        let reported = self.report(run).await;
        memory
            .version
            .clone_from(&run.record.metadata.resource_version);
        reported.is_err()
    }

    /// Writes the state of an unfinished run: Error if something stands in its way, else Processing.
    pub(super) async fn report(&self, run: &mut Run) -> Result<(), seed::Error> {
        let progress = run.wait.as_ref().map(|wait| &wait.progress);
        let mut problems: Vec<String> = Vec::new();
        let mut codes: BTreeSet<ErrorCode> = run
            .faults
            .iter()
            .flat_map(|fault| fault.error.codes())
            .copied()
            .collect();
        problems.extend((!run.faults.is_empty()).then(|| listed(&run.faults, 10, ". ")));
        problems.extend((!run.setbacks.is_empty()).then(|| listed(&run.setbacks, 10, ". ")));
        codes.extend(run.setbacks.iter().flat_map(delegate::Error::codes));
        if let Some(progress) = progress {
            problems.extend(progress.failure_text());
            if let Ok(factory) = self.options.registry.factory(&run.provider_type) {
                codes.extend(
                    progress
                        .failures
                        .keys()
                        .flat_map(|message| factory.error_codes(message)),
                );
            }
        }
        if run.stalled_at.is_some() && problems.is_empty() {
            problems.push(format!(
                "nothing has moved for {}",
                duration::format(self.options.stall_timeout)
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
        let text = problems.join(". ");

        let news = !run.record.says(state, &text);
        let urgent =
            run.record.is_dirty() || (state == State::Error && run.record.state() != Some(state));
        let defer = || self.pace.defer(run.reported_at, Instant::now());
        run.report_at = (news && !urgent).then(defer).flatten();
        if news && run.report_at.is_none() {
            if state == State::Error {
                tracing::warn!("{text}");
                run.record.fail(&text, &codes);
            } else {
                tracing::info!("{text}");
                run.record
                    .progress(progress.map_or(1, |progress| progress.percent), &text);
            }
            run.reported_at = Instant::now();
        }
        run.record.flush(&self.seed).await
    }
}
