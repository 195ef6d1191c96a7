//! The frame of every pass: read the Worker, accept its request, run the operation, conclude.

use std::mem::take;
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use futures::future::join;
use serde_json::value::RawValue;

use super::context::WorkerAndCluster;
use super::error::Error;
use super::state::{OperationState, Outcome, Requeue, WorkerState};
use super::status_writer::StatusWriter;
use super::{Actuator, go_controllers};
use crate::api::status::Operation;
use crate::api::{self, Kind, Meta, ObjectMeta, WorkerHead, names};
use crate::client::{self, Key};
use crate::delegate::Input;
use crate::machines::workers;
use crate::plan::rollout::Held;
use crate::plan::{TakeOver, trigger};

/// So many conflicts in a row are retried at once. More are reported as an error.
const MAX_QUIET_CONFLICTS: u32 = 12;

pub(super) struct ReadWorker {
    pub(super) head: WorkerHead,
    take_over: Option<TakeOver>,
    pub(super) resources: WorkerAndCluster,
}

impl Actuator {
    /// Runs one pass over a Worker, reports any error in its status, and says when to call again.
    pub(crate) async fn pass(&self, key: &Key, state: &mut WorkerState) -> Requeue {
        // A provider's panic must cost only its Worker.
        let result = AssertUnwindSafe(Box::pin(self.try_pass(key, state)))
            .catch_unwind()
            .await;
        state.panicked = result.is_err();
        let requeue = match result.unwrap_or(Err(Error::Panicked)) {
            Ok(requeue) => {
                state.conflicts = 0;
                requeue
            }
            Err(error) => {
                // What was decided may not have been written.
                state.paced = false;
                self.fail(&error, state).await
            }
        };
        if let Some(op) = &state.operation {
            state
                .version
                .clone_from(&op.worker.metadata.resource_version);
        }
        if requeue == Requeue::Now || self.options.observe_only {
            return requeue;
        }
        if state.paced {
            state.supervise = false;
        } else if state.supervise || self.rollouts.has(&key.namespace) {
            return self.supervise(key, state, requeue).await;
        }
        requeue
    }

    async fn try_pass(&self, key: &Key, state: &mut WorkerState) -> Result<Requeue, Error> {
        (state.paced, state.recheck_at) = (false, None);
        let (confirmable, outdated) = (take(&mut state.confirmable), take(&mut state.outdated));
        let confirm = confirmable && !(outdated || state.forced || state.supervise);
        if let Some(op) = &mut state.operation {
            if confirm && Box::pin(self.confirm(op)).await? {
                return Ok(state.finish());
            }
            op.begin_pass();
        }
        let read = self.read_worker(key).await?;
        state.version =
            (read.as_ref()).and_then(|read| read.head.metadata.resource_version.clone());
        let earlier = state.operation.take();
        let Some(ReadWorker {
            head,
            take_over,
            resources,
        }) = read.filter(|r| self.options.selector.matches(&r.head))
        else {
            return Ok(Requeue::OnChange);
        };
        if self.options.observe_only {
            Box::pin(self.observe_only(&head, take_over, resources)).await?;
            return Ok(Requeue::OnChange);
        }
        let failed = (resources.cluster.as_ref()).is_ok_and(|cluster| cluster.shoot().has_failed());
        let Some(operation) = trigger::due(&head, state.forced).filter(|_| !failed) else {
            if failed {
                tracing::info!("the shoot has failed; nothing is done until it is retried");
            }
            state.forced = false;
            return Ok(Requeue::OnChange);
        };
        if self.is_left_to_go(&head.spec.provider_type).await? {
            return Ok(Requeue::After(go_controllers::MAX_AGE));
        }
        tracing::Span::current().record("operation", tracing::field::debug(operation));

        let accepted = self.accept(head, operation, take_over, earlier).await?;
        let op = state.operation.insert(accepted);
        state.forced = false;
        // A Worker that cannot have machines gets no finalizer, which would only block its
        // deletion.
        let finalize = resources.other_worker.is_none()
            && resources.worker.is_ok()
            && resources.cluster.is_ok();
        let begin = |metadata: &mut ObjectMeta| mark_begun(metadata, operation, finalize);
        op.worker.edit(&self.seed, begin).await?;
        let outcome = match operation {
            Operation::Delete => Box::pin(self.delete(op, resources)).await?,
            Operation::Migrate => Box::pin(self.migrate(op, resources)).await?,
            _ => Box::pin(self.reconcile(op, resources)).await?,
        };
        (state.paced, state.recheck_at) = (op.paced, op.recheck_at);
        match outcome {
            Outcome::Again => Ok(Requeue::Now),
            Outcome::Unfinished => {
                self.report(op).await?;
                Ok(if op.is_blocked() {
                    Requeue::AfterBackoff
                } else {
                    Requeue::OnChange
                })
            }
            Outcome::Done => {
                self.succeed(&mut op.worker).await?;
                Ok(state.finish())
            }
        }
    }

    /// Whether the worker controller of the Worker's Go extension is still on.
    pub(super) async fn is_left_to_go(&self, provider_type: &str) -> Result<bool, Error> {
        let classes = &self.options.selector.classes;
        let other = self.go_controllers.find(&self.seed, provider_type, classes);
        Ok(other.await?.is_some())
    }

    /// Reads the Worker and its Cluster afresh. `None` if the Worker is gone.
    pub(super) async fn read_worker(&self, key: &Key) -> Result<Option<ReadWorker>, Error> {
        let (texts, cluster) = join(
            (self.seed).list::<Box<RawValue>>(&Kind::WORKER, Some(&key.namespace), ""),
            self.seed.cluster(&key.namespace),
        )
        .await;
        let texts = texts?;
        let head = |text: &RawValue| serde_json::from_str(text.get()).unwrap_or_default();
        let heads: Vec<WorkerHead> = texts.iter().map(|text| head(text)).collect();
        let served = workers::served(heads.iter().map(|head| &head.metadata));
        let other_worker = served.filter(|name| *name != key.name).map(Into::into);
        let mut all = heads.into_iter().zip(&texts);
        let Some((head, text)) = all.find(|(head, _)| head.metadata.name() == key.name) else {
            return Ok(None);
        };
        let cluster = match cluster {
            Ok(cluster) => cluster.ok_or_else(|| Error::NoCluster(key.namespace.clone())),
            Err(error @ client::Error::Undecodable { .. }) => Err(error.into()),
            // Whether the shoot has failed or is to be force-deleted must not be guessed.
            Err(error) => return Err(error.into()),
        };
        let worker = serde_json::from_str(text.get())
            // Decode again, so that the error names the field and not a position in the reply.
            .or_else(|_| api::decode_text(&api::json::pruned(text.get().as_bytes())))
            .map_err(Error::Undecodable);
        Ok(Some(ReadWorker {
            take_over: TakeOver::of(&head, || api::managed_fields(text)),
            head,
            resources: WorkerAndCluster {
                namespace: key.namespace.clone(),
                worker,
                cluster,
                other_worker,
            },
        }))
    }

    /// Builds the delegate's input, reading the Secrets that it needs.
    pub(super) async fn input(&self, resources: WorkerAndCluster) -> Result<Input, Error> {
        match resources.other_worker {
            Some(other) => Err(Error::OtherWorker(other)),
            None => Ok(self
                .seed
                .input(resources.worker?, resources.cluster?)
                .await?),
        }
    }

    /// Goes on with the `earlier` operation if the request is the same, else records a new one.
    async fn accept(
        &self,
        head: WorkerHead,
        operation: Operation,
        take_over: Option<TakeOver>,
        earlier: Option<Box<OperationState>>,
    ) -> Result<Box<OperationState>, Error> {
        let take_over =
            take_over.filter(|_| matches!(operation, Operation::Create | Operation::Reconcile));
        let provider_type = head.spec.provider_type.clone();
        let mut writer = StatusWriter::new(head, operation, take_over);
        let same = |op: &OperationState| {
            op.worker.operation == operation
                && writer.state() == op.worker.state()
                && trigger::request_signature(&op.worker.metadata)
                    == trigger::request_signature(&writer.metadata)
        };
        if let Some(mut op) = earlier.filter(|op| same(op)) {
            // The old writer's unwritten changes are lost, so the bounds must be published again.
            op.published_at = op.published_at.filter(|_| !op.worker.is_dirty());
            op.worker = writer;
            return Ok(op);
        }
        tracing::info!("starting");
        writer.start();
        writer.flush(&self.seed).await?;
        Ok(Box::new(OperationState::new(writer, provider_type)))
    }

    pub(super) async fn succeed(&self, writer: &mut StatusWriter) -> Result<(), Error> {
        let operation = writer.operation;
        self.show_holds(writer, None).await?;
        writer
            .edit(&self.seed, |metadata| {
                for key in names::CONSENTS {
                    metadata.annotate(key, None);
                }
            })
            .await?;
        writer.succeed();
        writer.flush(&self.seed).await?;
        writer
            .edit(&self.seed, |metadata| mark_succeeded(metadata, operation))
            .await?;
        tracing::info!("succeeded");
        Ok(())
    }

    async fn fail(&self, error: &Error, state: &mut WorkerState) -> Requeue {
        state.conflicts = if error.is_conflict() {
            state.conflicts.saturating_add(1)
        } else {
            0
        };
        if (1..=MAX_QUIET_CONFLICTS).contains(&state.conflicts) {
            tracing::debug!(%error, "looking again");
            return Requeue::Now;
        }
        tracing::warn!("{error}");
        let Some(op) = &mut state.operation else {
            return Requeue::AfterBackoff;
        };
        op.wait = None;
        op.worker
            .fail(&error.to_string(), &error.codes().iter().copied().collect());
        let held = Held::of(&op.worker.metadata).map(|held| Held {
            failing: true,
            ..held
        });
        let report = async {
            op.worker.flush(&self.seed).await?;
            self.show_holds(&mut op.worker, held).await
        };
        if let Err(error) = report.await {
            tracing::warn!(%error, "the error could not be reported");
        }
        Requeue::AfterBackoff
    }
}

/// Removes the request and adds the finalizer. The status must show the operation by now, so that
/// a crash cannot lose the request.
fn mark_begun(metadata: &mut ObjectMeta, operation: Operation, finalize: bool) {
    if metadata.annotation(names::OPERATION) == Some("reconcile") {
        metadata.annotate(names::OPERATION, None);
    }
    if operation != Operation::Migrate {
        metadata.annotate(names::STATE_SAVED, None);
        if finalize && !metadata.is_deleting() && !metadata.has_finalizer(names::WORKER_FINALIZER) {
            metadata
                .finalizers
                .get_or_insert_default()
                .push(names::WORKER_FINALIZER.into());
        }
    }
}

/// Removes the request of a migration or a restore, and the finalizer where the Worker may go.
fn mark_succeeded(metadata: &mut ObjectMeta, operation: Operation) {
    if matches!(operation, Operation::Migrate | Operation::Restore) {
        metadata.annotate(names::OPERATION, None);
    }
    if let (Operation::Migrate | Operation::Delete, Some(finalizers)) =
        (operation, &mut metadata.finalizers)
    {
        finalizers.retain(|finalizer| finalizer != names::WORKER_FINALIZER);
    }
}
