//! Logs what a pass would write, and writes nothing.

use super::Actuator;
use super::context::WorkerAndCluster;
use super::error::Error;
use crate::api::WorkerHead;
use crate::plan::{Disruption, Guard, Intent, Reconcile, TakeOver, trigger};
use crate::text::listed;

impl Actuator {
    pub(super) async fn observe_only(
        &self,
        head: &WorkerHead,
        take_over: Option<TakeOver>,
        resources: WorkerAndCluster,
    ) -> Result<(), Error> {
        if let Some(why) = trigger::reason_to_skip(head) {
            tracing::info!(result = "skipped", "{why}");
            return Ok(());
        }
        let input = self.input(resources).await?;
        let factory = self.options.registry.factory(&head.spec.provider_type)?;
        let (desired, _) = self.ask_delegate(factory, &input)?;
        let observed = self.seed.observe(input.worker.namespace()).await?;
        let take_over = take_over.or_else(|| TakeOver::without_status(&head.status, &observed));
        let request = Reconcile {
            take_over: take_over.as_ref(),
            ..Reconcile::new(&desired, &observed)
        };
        let decision = self.decide(&input, Intent::Reconcile(request)).await?;

        let mut lines: Vec<String> = decision.invalid.iter().map(ToString::to_string).collect();
        lines.extend(decision.disruptions.iter().map(ToString::to_string));
        lines.extend(decision.holds.iter().map(ToString::to_string));
        // A take-over that is held has no writes, so list those that its consent would let through.
        let accepted = Reconcile::new(&desired, &observed);
        let writes = self.decide(&input, Intent::Reconcile(accepted)).await?.plan;
        lines.extend(writes.stages().flatten().map(|change| {
            let (verb, kind) = (change.verb.name(), &change.kind.name);
            format!("{verb} {kind} {} ({})", change.name, change.reason)
        }));
        if lines.is_empty() {
            tracing::info!(result = "equal", "our objects equal the live ones");
            return Ok(());
        }
        let mut guards = decision.holds.iter().map(|hold| hold.guard);
        let refused = guards.any(|guard| matches!(guard, Guard::ZoneChange | Guard::UnknownField));
        let result = if decision
            .disruptions
            .iter()
            .any(Disruption::changes_machines)
        {
            "rolls"
        } else if refused || !decision.invalid.is_empty() {
            "error"
        } else {
            "updates"
        };
        let lines = listed(&lines, 50, "; ");
        tracing::warn!(result, "our objects differ from the live ones: {lines}");
        Ok(())
    }
}
