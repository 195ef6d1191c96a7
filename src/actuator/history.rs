//! Keeps each shoot's journal, and writes it into the shoot's history when that is due.
//!
//! A reconcile writes it just before it succeeds. Apart from that, a write follows a change after a
//! pause that grows while the changes go on, so that a long roll costs few.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::Actuator;
use crate::api::status::Operation;
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::client;
use crate::history::{self, Journal, StoredRecord};
use crate::machines::Observed;
use crate::sync::lock;

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const GROWTH: u32 = 8;
const LONGEST_PAUSE: Duration = Duration::from_mins(30);
/// A shoot that is being created has lost no machine yet.
const PAUSE_IN_CREATION: Duration = Duration::from_mins(5);
/// The longest that a reconcile waits for the write.
const PATIENCE: Duration = Duration::from_secs(3);
const PARALLEL: usize = 4;

#[derive(Default)]
pub(crate) struct Journals {
    by_namespace: Mutex<HashMap<String, Kept>>,
    /// A write has become due earlier.
    rescheduled: Notify,
}

#[derive(Default)]
struct Kept {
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

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Unreadable(#[from] history::Unreadable),
    #[error("the API server is slow")]
    Slow,
}

impl Kept {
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
    fn due(&self, time: Option<Instant>) -> (Vec<String>, Option<Instant>) {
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

    fn with<R>(&self, namespace: &str, act: impl FnOnce(&mut Kept) -> Option<R>) -> Option<R> {
        act(lock(&self.by_namespace).get_mut(namespace)?)
    }
}

impl Actuator {
    /// Writes each history when it is due, for ever.
    pub(crate) async fn keep_histories(&self) {
        loop {
            let (due, next) = self.journals.due(Some(Instant::now()));
            if due.is_empty() {
                let next = next.unwrap_or_else(|| Instant::now() + LONGEST_PAUSE);
                let _ = tokio::time::timeout_at(next, self.journals.rescheduled.notified()).await;
            }
            self.write_histories(due).await;
        }
    }

    /// Writes what is left when this controller stops, as far as that is quick.
    pub(crate) async fn finish_histories(&self) {
        let (due, _) = self.journals.due(None);
        let _ = timeout(PATIENCE, self.write_histories(due)).await;
    }

    async fn write_histories(&self, namespaces: Vec<String>) {
        let write =
            |namespace: String| async move { Box::pin(self.write_history(&namespace, None)).await };
        stream::iter(namespaces)
            .for_each_concurrent(PARALLEL, write)
            .await;
    }

    /// Writes the journal of `namespace` if it has anything. A pass gives what it has `observed`,
    /// and is never kept long. A failure is only logged.
    pub(super) async fn write_history(&self, namespace: &str, observed: Option<&Observed>) {
        let patience = observed.map_or(LONGEST_PAUSE, |_| PATIENCE);
        let deadline = Instant::now() + patience;
        let Some(writing) = self.journals.with(namespace, |k| Some(k.writing.clone())) else {
            return;
        };
        let Ok(_alone) = tokio::time::timeout_at(deadline, writing.lock()).await else {
            return;
        };
        let Some((journal, worker, provider_type)) = self.journals.with(namespace, |kept| {
            kept.due.take()?;
            let writes = kept.last.map_or(0, |(_, writes)| writes).saturating_add(1);
            kept.last = Some((Instant::now(), writes)).filter(|_| observed.is_none());
            Some((
                kept.journal.take(),
                kept.worker.clone(),
                kept.provider_type.clone(),
            ))
        }) else {
            return;
        };
        let write = self.try_write_history(namespace, &worker, &provider_type, &journal, observed);
        let result = tokio::time::timeout_at(deadline, write).await;
        let rest = match result.unwrap_or(Err(Error::Slow)) {
            Ok(true) => return,
            Ok(false) => Journal::default(),
            Err(error) => {
                tracing::warn!(namespace, "the history is not written: {error}");
                // Anything else would fail again, and a settled seed must make no requests.
                match error {
                    Error::Slow => journal,
                    Error::Client(error) if error.is_transient() => journal,
                    _ => return,
                }
            }
        };
        let see = |own: &mut Journal| {
            own.put_back(rest);
            Urgency::Usual
        };
        self.journals.note(namespace, see, || false);
    }

    /// Returns false if `observed` was too old to show all that the journal knows.
    async fn try_write_history(
        &self,
        namespace: &str,
        worker: &ObjectMeta,
        provider_type: &str,
        journal: &Journal,
        observed: Option<&Observed>,
    ) -> Result<bool, Error> {
        let (seed, classes, fresh) = (
            &self.seed,
            &self.options.selector.classes,
            observed.is_none(),
        );
        let read;
        let observed = match observed {
            Some(observed) => observed,
            None if (self.go_controllers.find(seed, provider_type, classes))
                .await?
                .is_some() =>
            {
                return Ok(true);
            }
            None => {
                read = seed.observe_machines(namespace).await?;
                &read
            }
        };
        let stored = seed
            .get(&Kind::CONFIG_MAP, namespace, names::HISTORY)
            .await?;
        let stored: StoredRecord = stored.unwrap_or_default();
        let mut record = stored.open()?;
        record.update(journal, observed, Timestamp::now());
        let complete = fresh || !journal.is_ahead_of(&record);
        if let Some(next) = stored.next(record, &observed.snapshot, worker) {
            seed.apply(&Kind::CONFIG_MAP, namespace, names::HISTORY, &next)
                .await?;
        }
        Ok(complete)
    }
}
