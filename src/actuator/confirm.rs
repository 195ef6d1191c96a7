//! Ends a reconcile whose wait was its last step, from fresh reads of the machine objects alone.

use super::Actuator;
use super::error::Error;
use super::state::OperationState;
use crate::api::Meta;
use crate::plan::{Until, Wait};

impl Actuator {
    /// Returns whether the operation has succeeded. If not, it needs a whole pass.
    ///
    /// The Worker is not read. If it has changed, the write of its status conflicts.
    pub(super) async fn confirm(&self, op: &mut OperationState) -> Result<bool, Error> {
        let Some(Wait {
            until: Until::Machines(goal),
            ..
        }) = &op.wait
        else {
            return Ok(false);
        };
        let namespace = op.worker.metadata.namespace();
        let observed = self.seed.observe_machines(namespace).await?;
        if !goal.is_confirmed_by(&observed) || self.is_left_to_go(&op.provider_type).await? {
            return Ok(false);
        }
        tracing::Span::current().record("operation", tracing::field::debug(op.worker.operation));
        Box::pin(self.write_history(namespace, Some(&observed))).await;
        self.succeed(&mut op.worker).await?;
        Ok(true)
    }
}
