//! Keeps each shoot's journal, and says when it is due to be written.
//!
//! A write follows a change after a pause that grows while the changes go on, so that a long roll
//! costs few.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use crate::api::status::Operation;
use crate::api::{Meta, ObjectMeta};
use crate::history::Journal;
use crate::sync::lock;

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const GROWTH: u32 = 8;
pub(super) const LONGEST_PAUSE: Duration = Duration::from_mins(30);
/// A shoot that is being created has lost no machine yet.
const PAUSE_IN_CREATION: Duration = Duration::from_mins(5);

#[derive(Default)]
pub(crate) struct Journals {
    by_namespace: Mutex<HashMap<String, JournalState>>,
    /// A write has become due earlier.
    pub(super) rescheduled: Notify,
}

#[derive(Default)]
struct JournalState {
    /// Only its name and UID.
    worker: ObjectMeta,
    provider_type: String,
    creating: bool,
    journal: Journal,
    /// `None` while there is nothing to write.
    due: Option<Instant>,
    /// When the last write began, and how many in a row have had no rest between them.
    last: Option<(Instant, u32)>,
    writing: Arc<tokio::sync::Mutex<()>>,
}

/// What a watch's news means for the next write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    Nothing,
    Usual,
    /// A roll has begun. Its cause is worth a write of its own.
    Soon,
}

impl JournalState {
    fn pause(&self) -> Duration {
        let recent = self
            .last
            .filter(|(time, _)| time.elapsed() < 2 * LONGEST_PAUSE);
        let factor = GROWTH.saturating_pow(recent.map_or(0, |(_, writes)| writes));
        let pause = FIRST_PAUSE.saturating_mul(factor).min(LONGEST_PAUSE);
        if self.creating {
            pause.max(PAUSE_IN_CREATION)
        } else {
            pause
        }
    }

    /// Returns whether that is earlier than it was due.
    fn schedule(&mut self, pause: Duration) -> bool {
        let time = Instant::now() + pause;
        let earlier = self.due.is_none_or(|due| time < due);
        self.due = self.due.filter(|_| !earlier).or(Some(time));
        earlier
    }
}

impl Journals {
    /// Keeps a journal for the Worker's namespace from now on. `operation` is the one that is due.
    pub(crate) fn open(
        &self,
        worker: &ObjectMeta,
        provider_type: &str,
        operation: Option<Operation>,
    ) {
        let mut all = lock(&self.by_namespace);
        let kept = all.entry(worker.namespace().into()).or_default();
        (kept.worker.name, kept.worker.uid) = (worker.name.clone(), worker.uid.clone());
        kept.provider_type = provider_type.into();
        kept.creating = matches!(operation, Some(Operation::Create | Operation::Restore));
    }

    /// Drops the journal, if it is of that Worker.
    pub(crate) fn close(&self, namespace: &str, worker: &str) {
        let mut all = lock(&self.by_namespace);
        if all
            .get(namespace)
            .is_some_and(|k| k.worker.name() == worker)
        {
            all.remove(namespace);
        }
    }

    /// Lets `see` add to the journal. Once all zones are `at_rest`, the pause is short again.
    pub(crate) fn note(
        &self,
        namespace: &str,
        see: impl FnOnce(&mut Journal) -> Urgency,
        at_rest: impl FnOnce() -> bool,
    ) {
        let mut all = lock(&self.by_namespace);
        let Some(kept) = all.get_mut(namespace) else {
            return;
        };
        let urgency = see(&mut kept.journal);
        let waits = urgency != Urgency::Nothing || kept.due.is_some();
        if (waits || kept.last.is_some()) && at_rest() {
            kept.last = None;
        }
        let pause = match urgency {
            Urgency::Soon => FIRST_PAUSE,
            _ => kept.pause(),
        };
        if waits && kept.schedule(pause) {
            self.rescheduled.notify_one();
        }
    }

    /// The namespaces that are due by `time`, or at all. Also when the next of the others is.
    pub(super) fn due(&self, time: Option<Instant>) -> (Vec<String>, Option<Instant>) {
        let all = lock(&self.by_namespace);
        let waiting = all
            .iter()
            .filter_map(|(name, kept)| Some((name, kept.due?)));
        let (due, later): (Vec<_>, Vec<_>) =
            waiting.partition(|(_, due)| time.is_none_or(|t| *due <= t));
        let next = later.into_iter().map(|(_, due)| due).min();
        (
            due.into_iter().map(|(name, _)| name.clone()).collect(),
            next,
        )
    }

    /// The lock that keeps two writes of one history apart.
    pub(super) fn writing(&self, namespace: &str) -> Option<Arc<tokio::sync::Mutex<()>>> {
        Some(Arc::clone(
            &lock(&self.by_namespace).get(namespace)?.writing,
        ))
    }

    /// Takes the journal out if it has anything to write, with its Worker and that Worker's type.
    /// A write that is `timed`, and not part of a pass, makes the next pause longer.
    pub(super) fn take(
        &self,
        namespace: &str,
        timed: bool,
    ) -> Option<(Journal, ObjectMeta, String)> {
        let mut all = lock(&self.by_namespace);
        let kept = all.get_mut(namespace)?;
        kept.due.take()?;
        let writes = kept.last.map_or(0, |(_, writes)| writes).saturating_add(1);
        kept.last = timed.then(|| (Instant::now(), writes));
        Some((
            kept.journal.take(),
            kept.worker.clone(),
            kept.provider_type.clone(),
        ))
    }
}
