//! Calls a provider's hooks.

use std::time::Duration;

use super::Actuator;
use super::error::Error;
use super::run::Run;
use crate::delegate::{self, DelegateFactory, Outcome};
use crate::plan::{self, Progress, Snapshot, Until, Wait};

/// A hook should hand a long operation back as pending; one that hangs must not keep its slot.
const HOOK_DEADLINE: Duration = Duration::from_mins(5);

impl Actuator {
    /// Runs a hook and saves its result at once. False if the hook is pending.
    pub(super) async fn hook(
        &self,
        run: &mut Run,
        factory: &dyn DelegateFactory,
        step: &'static str,
        call: impl Future<Output = Result<Outcome, delegate::Error>>,
    ) -> Result<bool, Error> {
        let late = |_| {
            Err(delegate::Error::new(format!(
                "no result within {HOOK_DEADLINE:?}"
            )))
        };
        let outcome = tokio::time::timeout(HOOK_DEADLINE, call)
            .await
            .unwrap_or_else(late);
        let Outcome { saved, pending } =
            outcome.map_err(|source| Error::provider(factory, step, source))?;
        if !saved.is_empty() {
            let status = &mut run.record.status.provider_status;
            *status = Some(plan::with_fields(
                &run.provider_type,
                status.as_ref(),
                saved,
            ));
            run.record.flush(&self.seed).await?;
        }
        let Some((what, after)) = pending else {
            return Ok(true);
        };
        let wait = Wait {
            until: Until::Elapsed(after),
            progress: Progress::note(1, format!("waiting for {what}")),
        };
        run.begin_wait(wait, &Snapshot::default(), self.options.stall_timeout);
        Ok(false)
    }
}
