//! Says what a pass would write, and writes nothing.

use super::Actuator;
use super::error::Error;
use super::pass::Subject;
use crate::api::Meta;
use crate::plan::{self, guard, listed};

impl Actuator {
    pub(super) async fn compare(&self, subject: Subject) -> Result<(), Error> {
        let input = self.input(subject).await?;
        let factory = self
            .options
            .registry
            .factory(&input.worker.spec.provider_type)?;
        let (mut desired, _) = self.delegate(factory, &input)?;
        let observed = self.seed.observe(input.worker.metadata.namespace()).await?;
        desired.reject(guard::zone_moves(
            &input.worker.metadata,
            &desired,
            &observed,
        ));

        let disruptions = guard::disruptions(&desired, &observed);
        let changes = plan::reconcile(&desired, &observed, false)
            .stages
            .into_iter()
            .flatten();
        let mut lines: Vec<String> = desired.faults.iter().map(ToString::to_string).collect();
        lines.extend(disruptions.iter().map(|(change, _)| change.clone()));
        lines.extend(changes.map(|c| {
            format!(
                "{} {} {} ({})",
                c.action.verb(),
                c.kind.name,
                c.name,
                c.reason
            )
        }));
        if lines.is_empty() {
            tracing::info!(result = "equal", "our objects equal the live ones");
        } else {
            let result = match (disruptions.is_empty(), desired.faults.is_empty()) {
                (false, _) => "rolls",
                (true, false) => "error",
                (true, true) => "updates",
            };
            tracing::warn!(
                result,
                "our objects differ from the live ones: {}",
                listed(&lines, 50, "; ")
            );
        }
        Ok(())
    }
}
