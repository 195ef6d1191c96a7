//! What the dispatcher tells a Worker's task.

use std::sync::Arc;

use crate::actuator::WorkerState;
use crate::api::status::{Operation, State};
use crate::api::{Meta, WorkerHead, names};
use crate::plan::rollout::Held;
use crate::plan::trigger;

const CONTROLS: [&str; 4] = [
    names::PAUSED,
    names::SEED_PAUSED,
    names::ZONE_BY_ZONE,
    names::ACCEPT_BAD_MACHINES,
];

/// A Worker's latest version, and counters of events. They only grow, so a busy task misses none.
#[derive(Clone, Debug, Default)]
pub(super) struct Signals {
    pub(super) worker: WatchedWorker,
    /// Something that a pass reads has changed, other than the Worker.
    pub(super) input_changes: u64,
    /// A run is wanted although nobody has asked.
    pub(super) forced_runs: u64,
    /// The rolls need a decision: a pause, a policy or the shoot's turn has changed.
    pub(super) rollout_changes: u64,
    /// The snapshot of the namespace has changed.
    pub(super) machine_changes: u64,
}

/// A Worker as its watch last showed it.
#[derive(Clone, Debug, Default)]
pub(super) struct WatchedWorker {
    pub(super) uid: Option<String>,
    pub(super) generation: Option<i64>,
    version: Option<String>,
    request: u64,
    pub(super) due: bool,
    pub(super) last: Option<(Operation, State)>,
    /// Its annotations that pause and pace rolls.
    pub(super) controls: Vec<(&'static str, String)>,
    pub(super) held: Option<Arc<Held>>,
}

impl WatchedWorker {
    pub(super) fn new(head: &WorkerHead) -> Self {
        let metadata = &head.metadata;
        Self {
            uid: metadata.uid.clone(),
            generation: metadata.generation,
            version: metadata.resource_version.clone(),
            request: trigger::request_signature(metadata),
            controls: (CONTROLS.into_iter())
                .filter_map(|key| Some((key, metadata.annotation(key)?.into())))
                .collect(),
            held: Held::of(metadata).map(Arc::new),
            due: trigger::due(head, false).is_some(),
            last: head
                .status
                .last_operation
                .as_ref()
                .map(|last| (last.operation, last.state)),
        }
    }

    pub(super) fn is_same_version(&self, other: &Self) -> bool {
        self.version == other.version
    }

    /// Whether it shows a request that the last pass has not seen.
    ///
    /// Our own writes come back through the watch too. They must not count, or they would cut every
    /// back-off short.
    pub(super) fn has_new_request(&self, state: &WorkerState) -> bool {
        let number = |version: Option<&str>| version?.parse::<u128>().ok();
        let seen = number(self.version.as_deref())
            .zip(number(state.version()))
            .is_some_and(|(shown, read)| shown <= read);
        !seen
            && state
                .request()
                .map_or(self.due, |request| request != self.request)
    }
}
