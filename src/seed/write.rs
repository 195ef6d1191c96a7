//! Carries out the changes of a plan.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use serde_json::json;

use super::client::found;
use super::{Error, Seed};
use crate::api::{Kind, Meta, ObjectMeta};
use crate::plan::{Action, Change, Notice};

/// The most requests that one Worker has under way.
pub(super) const PARALLEL: usize = 32;
const MAX_EVENT_CHARS: usize = 1000;

impl Seed {
    /// Sends stage after stage, and tells the Worker's owner of what has landed.
    ///
    /// A failed write holds back the later ones of its pool; the other pools go on. Of several
    /// errors, one that is no conflict is returned.
    pub(crate) async fn execute(
        &self,
        worker: &ObjectMeta,
        stages: Vec<Vec<Change>>,
    ) -> Result<(), Error> {
        let mut held: BTreeSet<Option<String>> = BTreeSet::new();
        let (mut errors, mut notices) = (Vec::new(), BTreeSet::new());
        let mut rolls = BTreeSet::new();
        for mut stage in stages {
            // A change of no pool, such as a deletion, relies on all before it.
            stage.retain(|change| {
                held.is_empty()
                    || (change.pool.is_some()
                        && !held.contains(&change.pool)
                        && !held.contains(&None))
            });
            let mut sent =
                stream::iter(stage)
                    .map(|change| async move {
                        (self.change(worker.namespace(), &change).await, change)
                    })
                    .buffer_unordered(PARALLEL);
            while let Some((result, change)) = sent.next().await {
                match result {
                    Ok(()) => {
                        notices.extend(change.notices);
                        rolls.extend(change.pool.zip(change.roll));
                    }
                    Err(error) => {
                        held.insert(change.pool);
                        errors.push(error);
                    }
                }
            }
        }
        for (_, cause) in rolls {
            self.tally.add_rolls(cause, 1);
        }
        stream::iter(notices)
            .for_each_concurrent(PARALLEL, |notice| self.notify(worker, notice))
            .await;
        errors
            .into_iter()
            .min_by_key(Error::is_conflict)
            .map_or(Ok(()), Err)
    }

    pub(crate) async fn change(&self, namespace: &str, change: &Change) -> Result<(), Error> {
        let Change {
            kind,
            name,
            action,
            reason,
            ..
        } = change;
        match action {
            Action::Create(object) => match self.create(kind, namespace, object).await {
                // Secrets are read by their label, so one that has lost it looks absent.
                Err(error) if error.is_conflict() && *kind == Kind::SECRET => {
                    self.patch_briefly(kind, namespace, name, object).await?;
                }
                created => created?,
            },
            // An object that has gone since it was read is for the next pass to notice.
            Action::Patch(patch) => drop(found(
                self.patch_briefly(kind, namespace, name, patch).await,
            )?),
            Action::Delete { uid } => self.delete(kind, namespace, name, uid.as_deref()).await?,
        }
        tracing::info!(kind = %kind.name, name, reason, "{}", action.verb());
        Ok(())
    }

    /// Records an Event on the Worker. It is also logged, so losing it is no error.
    pub(crate) async fn notify(&self, worker: &ObjectMeta, notice: Notice) {
        if notice.warning {
            tracing::warn!(reason = notice.reason, "{}", notice.text);
        } else {
            tracing::info!(reason = notice.reason, "{}", notice.text);
        }
        let now = jiff::Timestamp::now()
            .strftime("%Y-%m-%dT%H:%M:%SZ")
            .to_string();
        let event = json!({
            "metadata": {"generateName": format!("{}-", worker.name())},
            "involvedObject": Kind::WORKER.manifest(&json!({"namespace": worker.namespace, "name": worker.name, "uid": worker.uid})),
            "type": if notice.warning { "Warning" } else { "Normal" },
            "reason": notice.reason,
            "message": notice.text.chars().take(MAX_EVENT_CHARS).collect::<String>(),
            "source": {"component": "gardener-worker"},
            "count": 1,
            "firstTimestamp": now,
            "lastTimestamp": now,
        });
        if let Err(error) = self.create(&Kind::EVENT, worker.namespace(), &event).await {
            tracing::warn!(%error, "an Event is lost");
        }
    }
}
