//! An operation in flight: what it waits for, and since when.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::record::Record;
use crate::api::status::Operation;
use crate::delegate;
use crate::plan::{Fault, Progress, Snapshot, Until, Wait, trigger};

/// What the controller should do after a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// Nothing, until something new happens: see [`Memory::until`] and [`Memory::deadline`].
    Rest,
    /// Another pass at once.
    Again,
    /// Another pass after a back-off, or when something new happens.
    Retry,
}

/// What is kept of one Worker between passes.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    /// Run although nobody has asked. It is cleared once the status shows the run.
    pub(crate) forced: bool,
    /// The last pass ended in a panic.
    pub(crate) panicked: bool,
    /// The resourceVersion that was last read or written.
    pub(super) version: Option<String>,
    pub(super) run: Option<Box<Run>>,
    /// How many passes in a row have ended in a conflict.
    pub(super) conflicts: u32,
}

#[derive(Debug)]
pub(super) struct Run {
    pub(super) record: Record,
    pub(super) provider_type: String,
    /// Whether this run has published the node groups.
    pub(super) published: bool,
    /// When the provider's `deploy` hook last finished in this run.
    pub(super) deployed_at: Option<Instant>,
    /// The generation of each deployment whose spec did not take our patch.
    pub(super) unchangeable: BTreeMap<String, i64>,
    pub(super) faults: Vec<Fault>,
    /// Errors outside any pool that are reported while the operation goes on.
    pub(super) setbacks: Vec<delegate::Error>,
    pub(super) wait: Option<Wait>,
    /// The most machines seen in this run.
    pub(super) machines: usize,
    movement: u64,
    moved_at: Instant,
    /// When a pass last saw that nothing had moved for too long.
    pub(super) stalled_at: Option<Instant>,
    pub(super) reported_at: Instant,
    /// When to think again about progress that has been held back.
    pub(super) report_at: Option<Instant>,
}

impl Memory {
    pub(crate) fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// The request that is being worked on.
    pub(crate) fn request(&self) -> Option<u64> {
        self.run
            .as_ref()
            .map(|run| trigger::request_signature(&run.record.metadata))
    }

    pub(crate) fn operation(&self) -> Option<Operation> {
        Some(self.run.as_ref()?.record.operation)
    }

    /// When the operation in flight last made progress.
    pub(crate) fn moved_at(&self) -> Option<Instant> {
        Some(self.run.as_ref()?.moved_at)
    }

    pub(crate) fn until(&self) -> Option<&Until> {
        Some(&self.run.as_ref()?.wait.as_ref()?.until)
    }

    /// When [`check`](super::Actuator::check) has something to do although nothing has changed.
    pub(crate) fn deadline(&self, stall_timeout: Duration) -> Option<Instant> {
        let run = self.run.as_ref().filter(|run| run.wait.is_some())?;
        let stall = run.stall_due(stall_timeout);
        Some(run.report_at.map_or(stall, |at| at.min(stall)))
    }
}

impl Run {
    pub(super) fn new(record: Record, provider_type: String) -> Self {
        let now = Instant::now();
        Self {
            record,
            provider_type,
            published: false,
            deployed_at: None,
            unchangeable: BTreeMap::new(),
            faults: Vec::new(),
            setbacks: Vec::new(),
            wait: None,
            machines: 0,
            movement: 0,
            moved_at: now,
            stalled_at: None,
            reported_at: now,
            report_at: None,
        }
    }

    pub(super) fn stall_due(&self, timeout: Duration) -> Instant {
        self.stalled_at.unwrap_or(self.moved_at) + timeout
    }

    pub(super) fn track(&mut self, progress: &Progress) {
        if self.movement != progress.movement {
            (self.movement, self.moved_at, self.stalled_at) =
                (progress.movement, Instant::now(), None);
        }
    }

    /// Takes up the wait that a pass has ended in. True once for each `timeout` without movement.
    pub(super) fn begin_wait(
        &mut self,
        mut wait: Wait,
        snapshot: &Snapshot,
        timeout: Duration,
    ) -> bool {
        self.machines = self.machines.max(snapshot.machines.len());
        if let Until::Machines(goal) = &wait.until {
            wait.progress = goal.progress(snapshot, self.machines);
        }
        self.track(&wait.progress);
        self.wait = Some(wait);
        let stalled = Instant::now() >= self.stall_due(timeout);
        if stalled {
            self.stalled_at = Some(Instant::now());
        }
        stalled
    }
}
