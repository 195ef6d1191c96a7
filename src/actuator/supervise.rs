//! Pauses, stops and resumes the rolls of a Worker that no reconcile has decided on.
//!
//! Machines roll on while their Shoot has failed or their Worker has an error, and
//! `rollout-workers` starts a roll without any request to the Worker.

use jiff::Timestamp;

use super::Actuator;
use super::error::Error;
use super::state::{Requeue, WorkerState};
use super::status_writer::StatusWriter;
use crate::api::status::Operation;
use crate::client::Key;
use crate::plan::rollout::Held;
use crate::plan::{Intent, trigger};

impl Actuator {
    /// Supervises the Worker. `requeue` is what its pass has come to, and stays unless this fails.
    pub(super) async fn supervise(
        &self,
        key: &Key,
        state: &mut WorkerState,
        requeue: Requeue,
    ) -> Requeue {
        let error = match Box::pin(self.try_supervise(key)).await {
            Ok(recheck_at) => {
                (state.supervise, state.recheck_at) = (false, recheck_at);
                return requeue;
            }
            Err(error) => error,
        };
        state.supervise = true;
        if error.is_conflict() {
            return Requeue::Now;
        }
        tracing::warn!("its rolls cannot be supervised: {error}");
        // One shoot that cannot be read must not keep the others from their turns.
        if !error.is_transient() {
            self.rollouts.forget(&key.namespace);
        }
        Requeue::AfterBackoff
    }

    /// Returns when to supervise again although nothing has changed.
    async fn try_supervise(&self, key: &Key) -> Result<Option<Timestamp>, Error> {
        let read = self.read_worker(key).await?;
        if (read.as_ref()).is_some_and(|read| read.resources.other_worker.is_some()) {
            return Ok(None);
        }
        let ours =
            |head| self.options.selector.matches(head) && trigger::reason_to_skip(head).is_none();
        let read = match read {
            Some(read)
                if ours(&read.head)
                    && !self.is_left_to_go(&read.head.spec.provider_type).await? =>
            {
                read
            }
            _ => {
                self.rollouts.forget(&key.namespace);
                return Ok(None);
            }
        };
        let (input, observed) = tokio::try_join!(self.input(read.resources), async {
            Ok(Box::pin(self.seed.observe(&key.namespace)).await?)
        })?;
        let decision = self.decide(&input, Intent::Supervise(&observed)).await?;
        let worker = &input.worker.metadata;
        self.seed.execute(worker, decision.plan.stages()).await?;

        let failing = read.head.status.last_error.is_some();
        let held = Held::next(worker, &decision.holds, Timestamp::now());
        let mut writer = StatusWriter::new(read.head, Operation::Reconcile, None);
        self.show_holds(&mut writer, held.map(|held| Held { failing, ..held }))
            .await?;
        Ok(decision.rollout.recheck_at)
    }
}
