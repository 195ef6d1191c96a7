//! What the guards of rollouts change in the writes of a decision.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::queue::Claim;
use crate::api::Meta;
use crate::api::machine::MachineDeployment;
use crate::api::rollout::RollRecord;
use crate::machines::Observed;
use crate::plan::change::{Change, Event};
use crate::plan::transition::Transition;

#[derive(Debug, Default)]
pub(crate) struct Rollout {
    /// By the name of the deployment. Most deployments have none.
    pub(super) amendments: BTreeMap<String, Amendment>,
    /// The writes to MachineSets by which paused zones grow. They follow those of the deployments.
    pub(in crate::plan) growth: [Vec<Change>; 2],
    pub(super) claim: Claim,
    /// When the decision would come out differently although nothing has changed.
    pub(crate) recheck_at: Option<Timestamp>,
}

#[derive(Debug)]
pub(super) struct Amendment {
    pub(super) held: bool,
    /// Although it is held, it gets the new template, from which it grows.
    pub(super) grows: bool,
    pub(super) paused: bool,
    pub(super) record: RollRecord,
    pub(super) event: Option<Event>,
}

impl Rollout {
    pub(in crate::plan) fn holds(&self, deployment: &str) -> bool {
        self.amendments.get(deployment).is_some_and(|a| a.held)
    }

    /// Changes `next`, which is what `live` would become without the guards.
    pub(in crate::plan) fn apply(&self, live: &MachineDeployment, next: &mut MachineDeployment) {
        let Some(amendment) = self.amendments.get(live.metadata.name()) else {
            return;
        };
        // The strategy stays too: under a pause MCM would follow a new surge by removing machines.
        if amendment.held {
            let wanted = std::mem::replace(&mut next.spec, live.spec.clone());
            next.spec.replicas = wanted.replicas;
            if amendment.grows {
                next.spec.template = wanted.template;
            }
        }
        next.spec.paused = amendment.paused;
        amendment.record.store(&mut next.metadata);
    }

    pub(in crate::plan) fn amend<'a, 't>(
        &self,
        transition: &'t Transition<'a>,
        observed: &Observed,
    ) -> Cow<'t, Transition<'a>> {
        match transition.live {
            Some(live) if self.amendments.contains_key(live.metadata.name()) => {
                let mut next = transition.next.clone();
                self.apply(live, &mut next);
                Cow::Owned(transition.towards(next, observed))
            }
            _ => Cow::Borrowed(transition),
        }
    }

    /// Adds to a deployment's write the Event that says why its roll starts now.
    pub(in crate::plan) fn with_events(&self, mut change: Change) -> Change {
        let amendment = self.amendments.get(&change.name);
        (change.events).extend(amendment.and_then(|amendment| amendment.event.clone()));
        change
    }
}
