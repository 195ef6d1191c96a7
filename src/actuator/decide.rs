//! Calls [`plan::decide`] with the bound volumes and the policies, which are read only if needed.

use jiff::Timestamp;
use tokio::task::block_in_place;

use super::Actuator;
use super::error::Error;
use crate::api::Meta;
use crate::api::storage::BoundVolume;
use crate::client::storage;
use crate::delegate::Input;
use crate::plan::rollout::Controls;
use crate::plan::{self, Consents, Decision, Intent, Situation};

/// Up to so many zones, computing takes less time than handing the other tasks to a new thread.
const FEW_ZONES: usize = 32;

/// Runs `work` on a Worker. A large one must not hold up the one thread that serves all.
pub(super) fn compute<T>(input: &Input, work: impl FnOnce() -> T) -> T {
    let pools = input.worker.spec.pools.iter();
    if pools.map(|pool| pool.zones.len().max(1)).sum::<usize>() > FEW_ZONES {
        block_in_place(work)
    } else {
        work()
    }
}

impl Actuator {
    pub(super) async fn decide<'a>(
        &self,
        input: &Input,
        intent: Intent<'a>,
    ) -> Result<Decision<'a>, Error> {
        let worker = &input.worker.metadata;
        let decide = |volumes: &[BoundVolume], controls: &Controls| {
            let situation = Situation {
                intent,
                consents: Consents::of_worker(worker),
                volumes,
                controls: Some(controls),
            };
            compute(input, || plan::decide(&situation))
        };
        let mut controls = Controls::new(input, Timestamp::now());
        controls.stuck_after = self.options.stall.stuck_after();
        let mut draft = decide(&[], &controls);

        let mut volumes = Vec::new();
        if let (Intent::Reconcile(request), true) = (intent, draft.takes_machines()) {
            let clusters = if self.options.storage {
                storage::current(&self.seed, worker.namespace()).await?
            } else {
                Vec::new()
            };
            volumes = BoundVolume::all(&clusters, request.observed.sets.values());
        }
        // A watch may lag, so no roll starts on its word.
        let starts_roll = draft.zones.iter().any(plan::Transition::changes_machines);
        let policies = if self.rollouts.is_without_policies() && !starts_roll {
            Vec::new()
        } else {
            self.seed.policies().await?.unwrap_or_default()
        };

        Ok(if self.options.observe_only {
            controls.policies = policies;
            decide(&volumes, &controls)
        } else if volumes.is_empty() && policies.is_empty() {
            self.rollouts.record(&controls, &mut draft);
            draft
        } else {
            (self.rollouts).decide(controls, &policies, |controls| decide(&volumes, controls))
        })
    }
}
