//! Our writes to the Worker itself: its status, annotations and finalizer.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};

use crate::api::duration::whole_seconds;
use crate::api::status::{Bounds, LastError, LastOperation, Operation, State};
use crate::api::{ErrorCode, Kind, Meta, ObjectMeta, WorkerHead, WorkerStatus, names};
use crate::client::{Client, Error};
use crate::plan::{TakeOver, merge_patch, take_over};

/// A limit, because Gardener copies the description into the Shoot.
const MAX_DESCRIPTION_CHARS: usize = 8000;

/// A Worker as we last read or wrote it, and the status that it should get next.
///
/// Every write carries that resourceVersion, so none can overwrite a request made in between.
#[derive(Debug)]
pub(super) struct StatusWriter {
    pub(super) metadata: ObjectMeta,
    pub(super) operation: Operation,
    stored: WorkerStatus,
    pub(super) status: WorkerStatus,
    /// Set until a Worker that another controller served has been compared with its machines.
    pub(super) take_over: Option<TakeOver>,
}

impl StatusWriter {
    pub(super) fn new(head: WorkerHead, operation: Operation, take_over: Option<TakeOver>) -> Self {
        let WorkerHead {
            metadata,
            mut status,
            ..
        } = head;
        // Keep `status.state` out of every patch: it can be large, and is gardenlet's.
        status.state = None;
        Self {
            metadata,
            operation,
            stored: status.clone(),
            status,
            take_over,
        }
    }

    pub(super) fn state(&self) -> Option<State> {
        self.stored.last_operation.as_ref().map(|last| last.state)
    }

    /// Whether the status has changes that are not written yet.
    pub(super) fn is_dirty(&self) -> bool {
        self.status != self.stored
    }

    pub(super) fn already_shows(&self, state: State, description: &str) -> bool {
        let description = self.description(description);
        self.stored
            .last_operation
            .as_ref()
            .is_some_and(|last| last.state == state && last.description == description)
    }

    pub(super) fn start(&mut self) {
        let verb = match self.operation {
            Operation::Create | Operation::Reconcile => "Reconciling",
            Operation::Delete => "Deleting",
            Operation::Migrate => "Migrating",
            Operation::Restore => "Restoring",
        };
        self.set(State::Processing, 1, &format!("{verb} the Worker"));
    }

    /// Sets the state to Processing and removes `lastError`, because gardenlet stops waiting while
    /// there is one, whatever the state.
    pub(super) fn progress(&mut self, percent: i32, text: &str) {
        self.status.last_error = None;
        self.set(State::Processing, percent, text);
    }

    pub(super) fn fail(&mut self, text: &str, codes: &BTreeSet<ErrorCode>) {
        let last = self.set(State::Error, 50, text);
        self.status.last_error = Some(LastError {
            description: last.description,
            codes: codes.iter().map(|code| code.as_str().into()).collect(),
            last_update_time: last.last_update_time,
        });
        self.status.observed_generation = self.metadata.generation;
    }

    pub(super) fn succeed(&mut self) {
        let verb = match self.operation {
            Operation::Create | Operation::Reconcile => "reconciled",
            Operation::Delete => "deleted",
            Operation::Migrate => "migrated",
            Operation::Restore => "restored",
        };
        let text = format!("Successfully {verb} Worker {}", take_over::SIGNATURE);
        self.set(State::Succeeded, 100, &text);
        self.status.last_error = None;
        self.status.observed_generation = self.metadata.generation;
    }

    /// Sets `status.machineDeployments` and its update time. That time always advances by a second
    /// or more, because gardenlet waits for a later one than it last saw.
    pub(super) fn publish(&mut self, bounds: Vec<Bounds>, again: bool) {
        if again && bounds == self.status.machine_deployments {
            return;
        }
        let old = self.stored.machine_deployments_last_update_time.as_ref();
        let later = old.and_then(|old| old.0.checked_add(SignedDuration::from_secs(1)).ok());
        self.status.machine_deployments = bounds;
        self.status.machine_deployments_last_update_time = Some(no_earlier_than(later));
    }

    fn description(&self, text: &str) -> String {
        let prefix = self.take_over.as_ref().map_or("", TakeOver::prefix);
        prefix
            .chars()
            .chain(text.chars())
            .take(MAX_DESCRIPTION_CHARS)
            .collect()
    }

    fn set(&mut self, state: State, progress: i32, text: &str) -> LastOperation {
        // Gardenlet ignores a result from before its request, and its clock may be ahead of ours.
        let requested = self
            .metadata
            .annotation(names::TIMESTAMP)
            .and_then(|text| text.parse().ok());
        let last = LastOperation {
            operation: self.operation,
            state,
            progress,
            description: self.description(text),
            last_update_time: Some(no_earlier_than(requested)),
        };
        self.status.last_operation.insert(last).clone()
    }

    /// Writes what has changed in the status.
    pub(super) async fn flush(&mut self, seed: &Client) -> Result<(), Error> {
        if !self.is_dirty() {
            return Ok(());
        }
        if let Some(patch) = self.changes() {
            self.patch_status(seed, patch).await?;
            self.stored = self.status.clone();
        }
        Ok(())
    }

    /// The merge patch from the stored status to the next.
    fn changes(&self) -> Option<Value> {
        let (mut old, mut new) = (self.stored.clone(), self.status.clone());
        // These are most of the status, and seldom change.
        if old.machine_deployments == new.machine_deployments {
            (old.machine_deployments, new.machine_deployments) = Default::default();
        }
        merge_patch(&json!(old), &json!(new))
    }

    pub(super) async fn patch_status(&mut self, seed: &Client, status: Value) -> Result<(), Error> {
        let (namespace, name) = (self.metadata.namespace(), self.metadata.name());
        let version = &self.metadata.resource_version;
        let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
        let stored = seed
            .patch_status(&Kind::WORKER, namespace, name, &patch)
            .await?;
        self.metadata.resource_version = stored.metadata.resource_version;
        Ok(())
    }

    /// Writes what `edit` changes in the metadata.
    pub(super) async fn edit(
        &mut self,
        seed: &Client,
        edit: impl FnOnce(&mut ObjectMeta),
    ) -> Result<(), Error> {
        let mut next = self.metadata.clone();
        edit(&mut next);
        if next != self.metadata
            && let Some(mut patch) = merge_patch(&json!(self.metadata), &json!(next))
        {
            patch["resourceVersion"] = json!(next.resource_version);
            let stored = seed
                .patch_metadata(
                    &Kind::WORKER,
                    next.namespace(),
                    next.name(),
                    &json!({"metadata": patch}),
                )
                .await?;
            next.resource_version = stored.metadata.resource_version;
            self.metadata = next;
        }
        Ok(())
    }
}

/// Now, or `floor` if that is later, in whole seconds.
fn no_earlier_than(floor: Option<Timestamp>) -> Time {
    let time = Timestamp::now().max(floor.unwrap_or(Timestamp::MIN));
    Time(whole_seconds(time))
}
