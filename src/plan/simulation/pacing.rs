//! What the controllers of a seed's shoots share: the clock, the policies and the queue.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::delegate::Input;
use crate::plan::Decision;
use crate::plan::rollout::{Controls, Policy, Queue};

#[derive(Default)]
pub(super) struct Pacing {
    pub(super) now: Timestamp,
    /// With the status as it was last stored.
    pub(super) policies: Vec<Policy>,
    pub(super) queue: Queue,
    /// The namespaces that have been told to look again.
    pub(super) woken: BTreeSet<String>,
}

impl Pacing {
    pub(super) fn current(&self) -> Vec<Policy> {
        self.queue.current(&self.policies, |_| true)
    }

    pub(super) fn decide<'a>(
        &mut self,
        input: &Input,
        decide: impl FnOnce(&Controls) -> Decision<'a>,
    ) -> Decision<'a> {
        let mut controls = Controls::new(input, self.now);
        self.queue.count(&controls);
        (controls.policies, controls.queue_incomplete) =
            (self.current(), self.queue.is_incomplete());
        let mut decision = decide(&controls);
        self.queue.record(&controls, &mut decision.rollout);
        let current = self.current();
        self.woken.extend(self.queue.take_due(&current));
        decision
    }

    /// Stores the policies' status. A newly halted image wakes the shoots that roll or wait.
    pub(super) fn store(&mut self) {
        if self.queue.is_incomplete() {
            return;
        }
        let current = self.current();
        let mut pairs = current.iter().zip(&self.policies);
        if pairs.any(|(new, old)| !new.halted_images().eq(old.halted_images())) {
            self.woken.extend(self.queue.namespaces().cloned());
        }
        self.policies = current;
    }
}
