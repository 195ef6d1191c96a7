//! Writes each shoot's journal into its history: when that is due, and before a reconcile succeeds.

use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio::time::{Instant, timeout};

use super::Actuator;
use super::journals::{LONGEST_PAUSE, Urgency};
use crate::api::{Kind, ObjectMeta, names};
use crate::client;
use crate::history::{self, Journal, StoredRecord};
use crate::machines::Observed;

/// The longest that a reconcile waits for the write.
const WRITE_TIMEOUT: Duration = Duration::from_secs(3);
const PARALLEL: usize = 4;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Unreadable(#[from] history::Unreadable),
    #[error("the API server is slow")]
    Slow,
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
        let _ = timeout(WRITE_TIMEOUT, self.write_histories(due)).await;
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
        let patience = observed.map_or(LONGEST_PAUSE, |_| WRITE_TIMEOUT);
        let deadline = Instant::now() + patience;
        let Some(writing) = self.journals.writing(namespace) else {
            return;
        };
        let Ok(_alone) = tokio::time::timeout_at(deadline, writing.lock()).await else {
            return;
        };
        let Some((journal, worker, provider_type)) =
            self.journals.take(namespace, observed.is_none())
        else {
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
