//! Carries out the changes of a plan.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use serde_json::json;

use super::connect::Client;
use super::error::Error;
use super::verbs::{PARALLEL, Stored, found};
use crate::api::{Kind, Meta, ObjectMeta};
use crate::plan::{Change, Event, Verb};

const MAX_EVENT_CHARS: usize = 1000;

/// The writes of one pass. One that fails holds back the later ones of its pool, and the other
/// pools go on.
pub(crate) struct Writes<'a> {
    client: &'a Client,
    worker: &'a ObjectMeta,
    failed_pools: BTreeSet<Option<String>>,
    errors: Vec<Error>,
    events: BTreeSet<Event>,
    /// The pools that have begun to roll, each with the category of its cause.
    rolls: BTreeSet<(&'a str, &'static str)>,
}

impl<'a> Writes<'a> {
    /// Sends stage after stage.
    pub(crate) async fn send(&mut self, stages: impl IntoIterator<Item = &'a Vec<Change>>) {
        let (client, namespace) = (self.client, self.worker.namespace());
        for stage in stages {
            let failed = &self.failed_pools;
            // A change of no pool, such as a deletion, relies on all before it.
            let free = |change: &&Change| {
                failed.is_empty()
                    || (change.pool.is_some()
                        && !failed.contains(&change.pool)
                        && !failed.contains(&None))
            };
            let send = |change: &'a Change| async move {
                (client.change(namespace, change).await, change)
            };
            let requests: Vec<_> = stage.iter().filter(free).map(send).collect();
            let mut results = stream::iter(requests).buffer_unordered(PARALLEL);
            while let Some((result, change)) = results.next().await {
                match result {
                    Ok(true) => {
                        self.events.extend(change.events.iter().cloned());
                        self.rolls.extend(change.pool.as_deref().zip(change.roll));
                    }
                    Ok(false) => {}
                    Err(error) => {
                        self.failed_pools.insert(change.pool.clone());
                        self.errors.push(error);
                    }
                }
            }
        }
    }

    /// Records the Events of what has landed, and returns an error, preferring one that is no
    /// conflict.
    pub(crate) async fn finish(self) -> Result<(), Error> {
        for (_, cause) in self.rolls {
            self.client.counters.add_rolls(cause, 1);
        }
        let record = |event| self.client.record_event(self.worker, event);
        (stream::iter(self.events).for_each_concurrent(PARALLEL, record)).await;
        let error = self.errors.into_iter().min_by_key(Error::is_conflict);
        error.map_or(Ok(()), Err)
    }
}

impl Client {
    /// Begins the writes of a pass over `worker`.
    pub(crate) fn writes<'a>(&'a self, worker: &'a ObjectMeta) -> Writes<'a> {
        Writes {
            client: self,
            worker,
            failed_pools: BTreeSet::new(),
            errors: Vec::new(),
            events: BTreeSet::new(),
            rolls: BTreeSet::new(),
        }
    }

    /// Sends all `stages` as one [`Writes`].
    pub(crate) async fn execute<'a>(
        &'a self,
        worker: &'a ObjectMeta,
        stages: impl IntoIterator<Item = &'a Vec<Change>>,
    ) -> Result<(), Error> {
        let mut writes = self.writes(worker);
        writes.send(stages).await;
        writes.finish().await
    }

    /// Sends one change. False if the object to patch has gone, which the next read will show.
    pub(crate) async fn change(&self, namespace: &str, change: &Change) -> Result<bool, Error> {
        let Change {
            kind,
            name,
            verb,
            reason,
            ..
        } = change;
        match verb {
            Verb::Create(object) => self.create(kind, namespace, name, object).await?,
            Verb::CreateSecret(secret) => {
                match self
                    .create(kind, namespace, name, &kind.tagged(secret))
                    .await
                {
                    // Secrets are read by their label, so one that has lost it looks absent.
                    Err(error) if error.is_conflict() => {
                        (self.patch_metadata(kind, namespace, name, &json!(secret))).await?;
                    }
                    created => created?,
                }
            }
            Verb::Patch(patch) => {
                if found(self.patch_metadata(kind, namespace, name, patch).await)?.is_none() {
                    return Ok(false);
                }
            }
            Verb::PatchStatus(patch) => {
                let _: Stored = self.patch_status(kind, namespace, name, patch).await?;
            }
            Verb::Delete { uid, version } => {
                let (uid, version) = (uid.as_deref(), version.as_deref());
                self.delete_if(kind, namespace, name, uid, version).await?;
            }
        }
        tracing::info!(kind = %kind.name, name, reason, "{}", verb.name());
        Ok(true)
    }

    /// Records an Event on the Worker. It is also logged, so losing it is no error.
    pub(crate) async fn record_event(&self, worker: &ObjectMeta, event: Event) {
        if event.warning {
            tracing::warn!(reason = event.reason, "{}", event.text);
        } else {
            tracing::info!(reason = event.reason, "{}", event.text);
        }
        let now = jiff::Timestamp::now()
            .strftime("%Y-%m-%dT%H:%M:%SZ")
            .to_string();
        let object = json!({
            "metadata": {"generateName": format!("{}-", worker.name())},
            "involvedObject": Kind::WORKER.manifest(&json!({"namespace": worker.namespace, "name": worker.name, "uid": worker.uid})),
            "type": if event.warning { "Warning" } else { "Normal" },
            "reason": event.reason,
            "message": event.text.chars().take(MAX_EVENT_CHARS).collect::<String>(),
            "source": {"component": "gardener-worker"},
            "count": 1,
            "firstTimestamp": now,
            "lastTimestamp": now,
        });
        let namespace = worker.namespace();
        if let Err(error) = self.create(&Kind::EVENT, namespace, "", &object).await {
            tracing::warn!(%error, "an Event is lost");
        }
    }
}
