//! Lets go of the machines, so that another seed can adopt them.
//!
//! A gardenlet that owns MCM does all of that itself. Where MCM is ours, the order is what keeps
//! the VMs alive: stop MCM, save the machines, and only then remove their objects.

use futures::future::try_join;
use serde_json::{Value, json};

use super::Actuator;
use super::context::WorkerAndCluster;
use super::error::Error;
use super::state::{OperationState, Outcome};
use crate::api::{Kind, Meta, Worker, names};
use crate::client::Stored;
use crate::machines::{ControlPlaneDeployment, Observed};
use crate::plan::{self, Change, SavedMachines, Verb, Wait, merge_patch};

impl Actuator {
    pub(super) async fn migrate(
        &self,
        op: &mut OperationState,
        resources: WorkerAndCluster,
    ) -> Result<Outcome, Error> {
        if resources.other_worker.is_some() {
            return Ok(Outcome::Done);
        }
        let namespace = op.worker.metadata.namespace().to_owned();
        let observed = self.seed.observe(&namespace).await?;
        let managed = self.owns_mcm(&op.worker.metadata, &observed, true).await?;
        let wait = if managed {
            self.stop_mcm(op, &observed).await?
        } else {
            None
        };
        if wait.is_none() && self.prepare_saving(op, &observed).await? {
            return Ok(Outcome::Again);
        }
        if managed && wait.is_none() {
            self.save_machines(op, &resources, &observed).await?;
            if self.abandon(op, &resources, &observed).await? {
                return Ok(Outcome::Again);
            }
        }
        let wait = match wait {
            None => self.remove_applied(op, managed, true).await?,
            wait => wait,
        };
        Ok(wait.map_or(Outcome::Done, |wait| {
            op.begin_wait(wait, &observed.snapshot, self.options.stall);
            Outcome::Unfinished
        }))
    }

    /// Labels and annotates the machine objects so that all machines and StorageClusters get saved,
    /// by us or by gardenlet. Returns whether it has written.
    async fn prepare_saving(
        &self,
        op: &OperationState,
        observed: &Observed,
    ) -> Result<bool, Error> {
        let worker = &op.worker.metadata;
        if worker.annotation(names::STATE_SAVED).is_some() {
            return Ok(false);
        }
        let storage = self.storage_clusters(worker.namespace()).await?;
        let changes = plan::migrate::prepare(observed, &storage)?;
        let any = !changes.is_empty();
        self.seed.execute(worker, &[changes]).await?;
        Ok(any)
    }

    async fn stop_mcm(
        &self,
        op: &OperationState,
        observed: &Observed,
    ) -> Result<Option<Wait>, Error> {
        let namespace = op.worker.metadata.namespace();
        let mcm = self.scale(namespace, observed.mcm.clone(), 0).await?;
        let text = || "waiting for machine-controller-manager to stop".into();
        if let Some(mcm) = mcm.filter(ControlPlaneDeployment::is_running) {
            return Ok(Some(Wait::for_change(
                Kind::DEPLOYMENT,
                &mcm.metadata,
                10,
                text(),
            )));
        }
        // A Deployment stops counting a pod as soon as it is told to end.
        let pods = self.seed.mcm_pods(namespace).await?;
        Ok(pods
            .iter()
            .find(|pod| pod.is_deleting())
            .map(|pod| Wait::for_change(Kind::POD, pod, 10, text())))
    }

    /// Saves the machines in `status.state`, once: a second time would miss those removed since.
    async fn save_machines(
        &self,
        op: &mut OperationState,
        resources: &WorkerAndCluster,
        observed: &Observed,
    ) -> Result<(), Error> {
        if op.worker.metadata.annotation(names::STATE_SAVED).is_some() {
            return Ok(());
        }
        let namespace = Some(op.worker.metadata.namespace());
        let (sets, machines) = try_join(
            self.seed.list(&Kind::MACHINE_SET, namespace, ""),
            self.seed.list(&Kind::MACHINE, namespace, ""),
        )
        .await?;
        // Without deployments there is nothing to save, and any earlier state must stay.
        if !observed.deployments.is_empty() {
            let old = resources
                .worker
                .as_ref()
                .ok()
                .and_then(|worker| worker.status.state.clone());
            let new = json!(SavedMachines::of(&observed.snapshot, &sets, &machines));
            if let Some(patch) = merge_patch(&json!({"state": old}), &json!({"state": new})) {
                op.worker.patch_status(&self.seed, patch).await?;
            }
        }
        Ok(op
            .worker
            .edit(&self.seed, |metadata| {
                metadata.annotate(names::STATE_SAVED, Some("true".into()));
            })
            .await?)
    }

    /// Removes the machine objects without their VMs. False if there was nothing left to remove.
    async fn abandon(
        &self,
        op: &OperationState,
        resources: &WorkerAndCluster,
        observed: &Observed,
    ) -> Result<bool, Error> {
        let worker = &op.worker.metadata;
        let snapshot = &observed.snapshot;
        let objects = [
            (Kind::MACHINE, snapshot.machines.keys().collect::<Vec<_>>()),
            (Kind::MACHINE_SET, snapshot.sets.keys().collect()),
            (
                Kind::MACHINE_DEPLOYMENT,
                snapshot.deployments.keys().collect(),
            ),
            (Kind::MACHINE_CLASS, observed.classes.keys().collect()),
            (Kind::SECRET, observed.secrets.keys().collect()),
        ];
        let reason = "the machines move to another seed";
        let all = |verb: Verb| -> Vec<Change> {
            let named = objects
                .iter()
                .flat_map(|(kind, names)| names.iter().map(move |name| (kind, name)));
            named
                .map(|(kind, name)| Change::new(kind.clone(), name, verb.clone(), reason))
                .collect()
        };
        let finalizers = |finalizers: Value| json!({"metadata": {"finalizers": finalizers}});
        let mut released = all(Verb::Patch(finalizers(Value::Null)));
        if let Ok((namespace, name)) = resources.worker.as_ref().map(Worker::credentials_ref)
            && namespace == worker.namespace()
            && let Some(Stored { metadata }) = self.seed.get(&Kind::SECRET, namespace, name).await?
            && metadata.has_mcm_finalizer()
        {
            let others = metadata
                .finalizers
                .iter()
                .flatten()
                .filter(|f| !names::MCM_FINALIZERS.contains(&f.as_str()));
            let mut patch = finalizers(json!(others.collect::<Vec<_>>()));
            patch["metadata"]["resourceVersion"] = json!(metadata.resource_version);
            released.push(Change::new(Kind::SECRET, name, Verb::Patch(patch), reason));
        }
        let any = !released.is_empty();
        self.seed
            .execute(worker, &[released, all(Verb::DELETE)])
            .await?;
        Ok(any)
    }
}
