//! The frame of every pass: read the Worker, accept its request, run the operation, conclude.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use futures::future::join;
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::Error;
use super::record::Record;
use super::run::Run;
use super::{Actuator, Memory, Verdict};
use crate::api::status::Operation;
use crate::api::{self, Cluster, Kind, Meta, ObjectMeta, Worker, WorkerHead, names};
use crate::delegate::Input;
use crate::plan::trigger;
use crate::seed::Key;

/// A conflict is routine, but one that comes back this often has a cause that someone must mend.
const PATIENT_CONFLICTS: u32 = 12;

/// How an operation has left things.
pub(super) enum Step {
    Done,
    Again,
    /// The run has a wait, or faults, or both.
    Unfinished,
}

/// A Worker with its Cluster. A broken one still has an operation to report on, or to carry out.
pub(super) struct Subject {
    pub(super) worker: Result<Worker, Error>,
    pub(super) cluster: Result<Cluster, Error>,
    /// The Worker that the namespace's machines belong to, if it is another.
    pub(super) rival: Option<String>,
}

impl Actuator {
    /// Does what can be done for a Worker now.
    pub(crate) async fn pass(&self, key: &Key, memory: &mut Memory) -> Verdict {
        // A provider's panic must cost only its Worker.
        let result = AssertUnwindSafe(Box::pin(self.try_pass(key, memory)))
            .catch_unwind()
            .await;
        memory.panicked = result.is_err();
        let verdict = match result.unwrap_or(Err(Error::Panicked)) {
            Ok(verdict) => {
                memory.conflicts = 0;
                verdict
            }
            Err(error) => self.fail(&error, memory).await,
        };
        if let Some(run) = &memory.run {
            memory
                .version
                .clone_from(&run.record.metadata.resource_version);
        }
        verdict
    }

    async fn try_pass(&self, key: &Key, memory: &mut Memory) -> Result<Verdict, Error> {
        if let Some(run) = &mut memory.run {
            run.wait = None;
            run.faults.clear();
            run.setbacks.clear();
        }
        let read = self.read(key).await?;
        memory.version = read
            .as_ref()
            .and_then(|(head, _)| head.metadata.resource_version.clone());
        let earlier = memory.run.take();
        let Some((head, subject)) = read.filter(|(head, _)| self.serves(head)) else {
            return Ok(Verdict::Rest);
        };
        if self.options.observe_only {
            if let Some(why) = trigger::departure(&head) {
                tracing::info!(result = "skipped", "{why}");
                return Ok(Verdict::Rest);
            }
            return Box::pin(self.compare(subject))
                .await
                .map(|()| Verdict::Rest);
        }
        let failed = subject
            .cluster
            .as_ref()
            .is_ok_and(|cluster| cluster.shoot().has_failed());
        let Some(operation) = trigger::due(&head, memory.forced).filter(|_| !failed) else {
            if failed {
                tracing::info!("the shoot has failed; nothing is done until it is retried");
            }
            memory.forced = false;
            return Ok(Verdict::Rest);
        };
        tracing::Span::current().record("operation", tracing::field::debug(operation));

        let run = memory
            .run
            .insert(self.accept(head, operation, earlier).await?);
        memory.forced = false;
        // A finalizer would only stand in the way of a Worker that cannot have machines.
        let holds = subject.rival.is_none() && subject.worker.is_ok() && subject.cluster.is_ok();
        run.record
            .edit(&self.seed, |metadata| claim(metadata, operation, holds))
            .await?;
        let step = match operation {
            Operation::Delete => Box::pin(self.delete(run, subject)).await?,
            Operation::Migrate => Box::pin(self.migrate(run, subject)).await?,
            _ => Box::pin(self.reconcile(run, subject)).await?,
        };
        match step {
            Step::Again => Ok(Verdict::Again),
            Step::Unfinished => {
                self.report(run).await?;
                Ok(if run.faults.is_empty() && run.setbacks.is_empty() {
                    Verdict::Rest
                } else {
                    Verdict::Retry
                })
            }
            Step::Done => {
                self.succeed(&mut run.record).await?;
                memory.version = memory
                    .run
                    .take()
                    .and_then(|run| run.record.metadata.resource_version);
                Ok(Verdict::Rest)
            }
        }
    }

    async fn read(&self, key: &Key) -> Result<Option<(WorkerHead, Subject)>, Error> {
        let (workers, cluster) = join(
            self.seed
                .list::<Box<RawValue>>(&Kind::WORKER, Some(&key.namespace), ""),
            self.seed.cluster(&key.namespace),
        )
        .await;
        let workers = workers?;
        let head = |text| serde_json::from_str::<WorkerHead>(text).unwrap_or_default();
        let (own, others): (Vec<_>, Vec<_>) = workers
            .iter()
            .map(|w| (head(w.get()), w.get()))
            .partition(|(head, _)| head.metadata.name() == key.name);
        let Some((head, worker)) = own.into_iter().next() else {
            return Ok(None);
        };
        let cluster = match cluster {
            Ok(cluster) => cluster.ok_or_else(|| Error::NoCluster(key.namespace.clone())),
            Err(error @ crate::seed::Error::Undecodable { .. }) => Err(error.into()),
            // Whether the shoot has failed or is to be force-deleted must not be guessed.
            Err(error) => return Err(error.into()),
        };
        let rival = trigger::rival(
            &head.metadata,
            others.iter().map(|(other, _)| &other.metadata),
        )
        .map(Into::into);
        let worker = serde_json::from_str(worker)
            // From a tree, so that the error names the field and no place in a text that nobody has.
            .or_else(|_| api::decode(serde_json::from_str::<Value>(worker).unwrap_or_default()))
            .map_err(Error::Undecodable);
        Ok(Some((
            head,
            Subject {
                worker,
                cluster,
                rival,
            },
        )))
    }

    pub(super) async fn input(&self, subject: Subject) -> Result<Input, Error> {
        match subject.rival {
            Some(rival) => Err(Error::Rival(rival)),
            None => Ok(self.seed.input(subject.worker?, subject.cluster?).await?),
        }
    }

    /// Goes on with the `earlier` run if the request is the same, else records a new one.
    async fn accept(
        &self,
        head: WorkerHead,
        operation: Operation,
        earlier: Option<Box<Run>>,
    ) -> Result<Box<Run>, Error> {
        let provider_type = head.spec.provider_type.clone();
        let mut record = Record::new(head, operation);
        let same = |run: &Run| {
            run.record.operation == operation
                && record.state() == run.record.state()
                && trigger::request_signature(&run.record.metadata)
                    == trigger::request_signature(&record.metadata)
        };
        if let Some(mut run) = earlier.filter(|run| same(run)) {
            // What was drafted but never written is gone with the old record.
            run.published &= !run.record.is_dirty();
            run.record = record;
            return Ok(run);
        }
        tracing::info!("starting");
        record.start();
        record.flush(&self.seed).await?;
        Ok(Box::new(Run::new(record, provider_type)))
    }

    async fn succeed(&self, record: &mut Record) -> Result<(), Error> {
        let operation = record.operation;
        let consents = [
            names::ACCEPT_TAKE_OVER,
            names::ACCEPT_ZONE_CHANGE,
            names::ACCEPT_VOLUME_LOSS,
        ];
        record
            .edit(&self.seed, |metadata| {
                for key in consents {
                    metadata.annotate(key, None);
                }
            })
            .await?;
        record.succeed();
        record.flush(&self.seed).await?;
        record
            .edit(&self.seed, |metadata| release(metadata, operation))
            .await?;
        tracing::info!("succeeded");
        Ok(())
    }

    async fn fail(&self, error: &Error, memory: &mut Memory) -> Verdict {
        memory.conflicts = if error.is_conflict() {
            memory.conflicts.saturating_add(1)
        } else {
            0
        };
        if (1..=PATIENT_CONFLICTS).contains(&memory.conflicts) {
            tracing::debug!(%error, "looking again");
            return Verdict::Again;
        }
        tracing::warn!("{error}");
        let Some(run) = &mut memory.run else {
            return Verdict::Retry;
        };
        run.wait = None;
        run.record
            .fail(&error.to_string(), &error.codes().iter().copied().collect());
        if let Err(error) = run.record.flush(&self.seed).await {
            tracing::warn!(%error, "the error could not be reported");
        }
        Verdict::Retry
    }
}

/// The metadata once the status shows the run.
fn claim(metadata: &mut ObjectMeta, operation: Operation, holds: bool) {
    if metadata.annotation(names::OPERATION) == Some("reconcile") {
        metadata.annotate(names::OPERATION, None);
    }
    if operation != Operation::Migrate {
        metadata.annotate(names::STATE_SAVED, None);
        if holds && !metadata.is_deleting() && !metadata.has_finalizer(names::WORKER_FINALIZER) {
            metadata
                .finalizers
                .get_or_insert_default()
                .push(names::WORKER_FINALIZER.into());
        }
    }
}

/// The metadata once the status shows success.
fn release(metadata: &mut ObjectMeta, operation: Operation) {
    if matches!(operation, Operation::Migrate | Operation::Restore) {
        metadata.annotate(names::OPERATION, None);
    }
    if let (Operation::Migrate | Operation::Delete, Some(finalizers)) =
        (operation, &mut metadata.finalizers)
    {
        finalizers.retain(|finalizer| finalizer != names::WORKER_FINALIZER);
    }
}
