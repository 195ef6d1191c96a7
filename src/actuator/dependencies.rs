//! Calls the hooks by which a provider keeps the cloud resources that its machines depend on.

use std::time::Duration;

use tokio::time::Instant;

use super::Actuator;
use super::error::Error;
use super::state::OperationState;
use crate::api::status::State;
use crate::api::{Kind, MachineClass};
use crate::delegate::{self, DelegateFactory, Input, MachineDependencies, Outcome};
use crate::machines::Snapshot;
use crate::plan::{self, PoolError, Progress, Until, Wait};

/// How long a hook may run, so that one that hangs does not keep its slot.
const HOOK_DEADLINE: Duration = Duration::from_mins(5);
const RECHECK: Duration = Duration::from_mins(1);

impl OperationState {
    /// Returns the provider's hooks if `deploy` is due: once an operation, and every minute during
    /// an error. The many passes of a roll should neither load the cloud's API nor depend on it.
    pub(super) fn due_dependencies<'a>(
        &mut self,
        factory: &'a dyn DelegateFactory,
    ) -> Option<&'a dyn MachineDependencies> {
        // Machines may fail because what they depend on has vanished.
        let failing = self.worker.state() == Some(State::Error);
        let is_due = |last: Instant| failing && last.elapsed() >= RECHECK;
        factory
            .dependencies()
            .filter(|_| self.deployed_at.is_none_or(is_due))
    }
}

impl Actuator {
    /// Runs the `deploy` hook, and copies what it saves into `input`. False if it is pending.
    pub(super) async fn deploy_dependencies(
        &self,
        op: &mut OperationState,
        factory: &dyn DelegateFactory,
        hooks: &dyn MachineDependencies,
        input: &mut Input,
    ) -> Result<bool, Error> {
        let namespace = Some(input.worker.namespace());
        let existing = self.seed.list(&Kind::MACHINE_CLASS, namespace, "").await?;
        let step = "cannot deploy the machine dependencies";
        let call = hooks.deploy(input, &existing);
        let finished = self.hook(op, factory, step, call).await?;
        op.deployed_at = (finished && op.pool_errors.is_empty()).then(Instant::now);
        let saved = &op.worker.status.provider_status;
        input.worker.status.provider_status.clone_from(saved);
        Ok(finished)
    }

    /// Runs the `clean_up` hook, if any. False if it is pending or has failed for a pool.
    pub(super) async fn clean_up_dependencies(
        &self,
        op: &mut OperationState,
        factory: &dyn DelegateFactory,
        arguments: impl FnOnce() -> Result<(Input, Vec<MachineClass>), Error>,
    ) -> Result<bool, Error> {
        let Some(hooks) = factory.dependencies() else {
            return Ok(true);
        };
        let (mut input, in_use) = arguments()?;
        let saved = &op.worker.status.provider_status;
        input.worker.status.provider_status.clone_from(saved);
        let step = "cannot clean up the machine dependencies";
        let call = hooks.clean_up(&input, &in_use);
        Ok(self.hook(op, factory, step, call).await? && op.pool_errors.is_empty())
    }

    /// Runs a hook and saves its result at once. False if the hook is pending.
    async fn hook(
        &self,
        op: &mut OperationState,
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
        let Outcome {
            saved,
            pending,
            throttled,
            pool_errors,
        } = outcome.map_err(|source| Error::provider(factory, step, source))?;
        op.pool_errors
            .extend(pool_errors.into_iter().map(|(pool, error)| {
                let codes = factory.error_codes(&error.to_string()).into_iter();
                let error = codes.fold(error, delegate::Error::with_code);
                PoolError { pool, error }
            }));
        if !saved.is_empty() {
            let status = &mut op.worker.status.provider_status;
            *status = Some(plan::status::with_fields(
                &op.provider_type,
                status.as_ref(),
                saved,
            ));
            op.worker.flush(&self.seed).await?;
        }
        op.throttled = if throttled {
            op.throttled.saturating_add(1)
        } else {
            0
        };
        let back_off = Duration::from_secs((1 << op.throttled.min(9)) / 2);
        let Some((what, after)) = pending else {
            return Ok(true);
        };
        let wait = Wait {
            until: Until::Elapsed(after.max(back_off)),
            progress: Progress::note(1, format!("waiting for {what}")),
        };
        op.begin_wait(wait, &Snapshot::default(), self.options.stall);
        Ok(false)
    }
}
