//! What is kept of a Worker between passes: the operation in flight, and what it waits for.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::status_writer::StatusWriter;
use crate::api::status::{Bounds, State};
use crate::delegate;
use crate::machines::Snapshot;
use crate::plan::{Decision, Hold, PoolError, Progress, StallPolicy, Until, Wait, trigger};

/// How far a pass has brought its operation.
pub(super) enum Outcome {
    Done,
    /// The next step depends on what this pass has written.
    Again,
    /// The operation has a wait, or holds, or errors.
    Unfinished,
}

/// When the controller should make the next pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Requeue {
    /// When something new happens: see [`WorkerState::until`] and [`WorkerState::deadline`].
    OnChange,
    Now,
    /// After this time, or when something new happens.
    After(Duration),
    /// Like `After`, with a delay that grows while the Worker has an error.
    AfterBackoff,
}

#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct WorkerState {
    /// Run although nobody has asked. It is cleared once the status shows the operation.
    pub(crate) forced: bool,
    /// The Worker, its Cluster or a deployment has changed since the last decision.
    pub(crate) outdated: bool,
    /// The cache shows that the last step of the operation is over.
    pub(super) confirmable: bool,
    /// The rolls need a decision, even if no operation is due.
    pub(crate) supervise: bool,
    /// When they need one although nothing has changed.
    pub(crate) recheck_at: Option<Timestamp>,
    /// The reconcile of this pass has decided on the rolls.
    pub(super) paced: bool,
    /// The last pass ended in a panic.
    pub(crate) panicked: bool,
    /// The resourceVersion that was last read or written.
    pub(super) version: Option<String>,
    pub(super) operation: Option<Box<OperationState>>,
    /// How many passes in a row have ended in a conflict.
    pub(super) conflicts: u32,
}

/// One operation on a Worker, from its request to its success. It usually takes several passes.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct OperationState {
    pub(super) worker: StatusWriter,
    pub(super) provider_type: String,
    /// When this operation first wrote `status.machineDeployments`.
    pub(super) published_at: Option<Instant>,
    /// Whether this operation has named the fields that have no effect.
    pub(super) warned: bool,
    /// When the provider's `deploy` hook last finished in this operation.
    pub(super) deployed_at: Option<Instant>,
    /// How many calls of a hook in a row the cloud has throttled.
    pub(super) throttled: u32,
    /// The generation of each deployment whose spec did not take our patch.
    pub(super) unchangeable: BTreeMap<String, i64>,
    pub(super) pool_errors: Vec<PoolError>,
    pub(super) holds: Vec<Hold>,
    /// Whether this pass has decided on the rolls, and when that decision runs out.
    pub(super) paced: bool,
    pub(super) recheck_at: Option<Timestamp>,
    /// Since when gardenlet has been trying to finish the Shoot's operation.
    pub(super) retrying_since: Option<Timestamp>,
    pub(super) watchdog_holds_mcm: bool,
    /// Errors outside any pool that are reported while the operation goes on.
    pub(super) worker_errors: Vec<delegate::Error>,
    pub(super) wait: Option<Wait>,
    /// Nothing but `wait` is left of the operation.
    pub(super) ends_with_wait: bool,
    /// The most machines seen in this operation.
    pub(super) most_machines: usize,
    movement: u64,
    moved_at: Instant,
    /// When a pass last saw that nothing had moved for too long.
    pub(super) stalled_at: Option<Instant>,
    pub(super) reported_at: Instant,
    /// When to make a report that the rate limit, or the grace of a hold, has delayed.
    pub(super) report_at: Option<Instant>,
}

impl WorkerState {
    pub(crate) fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// Forgets the operation, which has succeeded.
    pub(super) fn finish(&mut self) -> Requeue {
        let done = self.operation.take();
        self.version = done.and_then(|op| op.worker.metadata.resource_version);
        Requeue::OnChange
    }

    /// The signature of the request that is being worked on.
    pub(crate) fn request(&self) -> Option<u64> {
        self.operation
            .as_ref()
            .map(|op| trigger::request_signature(&op.worker.metadata))
    }

    /// When the operation in flight last made progress. `None` if all that is left of it is held.
    pub(crate) fn moved_at(&self) -> Option<Instant> {
        let op = self.operation.as_ref()?;
        (op.holds.is_empty() || op.wait.is_some()).then_some(op.moved_at)
    }

    pub(crate) fn until(&self) -> Option<&Until> {
        Some(&self.operation.as_ref()?.wait.as_ref()?.until)
    }

    /// When [`check`](super::Actuator::check) has something to do although nothing has changed.
    pub(crate) fn deadline(&self, policy: StallPolicy) -> Option<Instant> {
        let op = self.operation.as_ref()?;
        let stall = op.wait.as_ref().map(|_| op.stall_due(policy));
        stall.into_iter().chain(op.report_at).min()
    }
}

impl OperationState {
    pub(super) fn new(worker: StatusWriter, provider_type: String) -> Self {
        let now = Instant::now();
        Self {
            worker,
            provider_type,
            published_at: None,
            warned: false,
            deployed_at: None,
            throttled: 0,
            unchangeable: BTreeMap::new(),
            pool_errors: Vec::new(),
            holds: Vec::new(),
            paced: false,
            recheck_at: None,
            retrying_since: None,
            watchdog_holds_mcm: false,
            worker_errors: Vec::new(),
            wait: None,
            ends_with_wait: false,
            most_machines: 0,
            movement: 0,
            moved_at: now,
            stalled_at: None,
            reported_at: now,
            report_at: None,
        }
    }

    /// Clears the wait, the holds and the errors of the last pass.
    pub(super) fn begin_pass(&mut self) {
        (self.wait, self.ends_with_wait) = (None, false);
        self.pool_errors.clear();
        self.holds.clear();
        (self.paced, self.recheck_at, self.report_at) = (false, None, None);
        self.worker_errors.clear();
    }

    /// Copies the decision's errors and holds for the status, and ends a finished take-over.
    pub(super) fn record_decision(&mut self, decision: &Decision) {
        self.pool_errors = decision.invalid.to_vec();
        self.holds.clone_from(&decision.holds);
        (self.paced, self.recheck_at) = (true, decision.rollout.recheck_at);
        // A pool that is invalid or held has yet to be compared with its machines.
        if decision.serves_all_pools() {
            self.worker.take_over = None;
        }
    }

    /// Whether there are errors, or holds of whole pools. No watch reports their end, so the pass is
    /// retried.
    pub(super) fn is_blocked(&self) -> bool {
        !self.pool_errors.is_empty()
            || !self.holds.iter().all(Hold::is_of_zones)
            || !self.worker_errors.is_empty()
    }

    /// Whether the status shows no error and no hold, and the next report has been put off.
    pub(super) fn has_report_ahead(&self, policy: StallPolicy) -> bool {
        let due = self.report_at.map(|at| at.min(self.stall_due(policy)));
        self.worker.state() == Some(State::Processing)
            && self.holds.is_empty()
            && due.is_some_and(|at| Instant::now() < at)
    }

    /// Sets `status.machineDeployments`.
    pub(super) fn publish(&mut self, bounds: Vec<Bounds>) {
        self.worker.publish(bounds, self.published_at.is_some());
        self.published_at.get_or_insert_with(Instant::now);
    }

    /// When the wait counts as stalled, or as stalled once more.
    pub(super) fn stall_due(&self, policy: StallPolicy) -> Instant {
        let due = self.stalled_at.unwrap_or(self.moved_at) + policy.timeout;
        let grace = (self.wait.as_ref()).map(|wait| policy.grace(&wait.progress, Timestamp::now()));
        let grace = grace.filter(|grace| !grace.is_zero());
        grace.map_or(due, |grace| due.max(Instant::now() + grace))
    }

    /// Starts the stall timeout anew if something has moved, or is paused on purpose.
    pub(super) fn track(&mut self, progress: &Progress) {
        if self.movement != progress.movement || progress.paused {
            (self.movement, self.moved_at, self.stalled_at) =
                (progress.movement, Instant::now(), None);
        }
    }

    /// Records the wait that a pass ends in. Returns true once for each stall timeout that passes.
    pub(super) fn begin_wait(
        &mut self,
        mut wait: Wait,
        snapshot: &Snapshot,
        policy: StallPolicy,
    ) -> bool {
        self.most_machines = self.most_machines.max(snapshot.machines.len());
        if let Until::Machines(goal) = &wait.until {
            wait.progress = goal.progress(snapshot, self.most_machines);
        }
        self.track(&wait.progress);
        self.wait = Some(wait);
        let stalled = self.stall_due(policy) <= Instant::now();
        if stalled {
            self.stalled_at = Some(Instant::now());
        }
        stalled
    }
}
