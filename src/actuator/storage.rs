//! What a Worker's operations need of its StorageClusters.

use super::Actuator;
use super::error::Error;
use crate::api::storage::{BoundVolume, StorageCluster};
use crate::api::{Meta, ObjectMeta, names};
use crate::client::storage;
use crate::machines::Observed;
use crate::plan::{self, Consents, Decision, Intent, Reconcile, Situation};

impl Actuator {
    /// Calls [`plan::decide`], with the shoot's bound volumes if machines would go.
    pub(super) async fn decide<'a>(
        &self,
        worker: &ObjectMeta,
        request: Reconcile<'a>,
    ) -> Result<Decision<'a>, Error> {
        let decide = |volumes: &[BoundVolume]| {
            plan::decide(&Situation {
                intent: Intent::Reconcile(request),
                consents: Consents::of_worker(worker),
                volumes,
            })
        };
        let decision = decide(&[]);
        if !decision.takes_machines() {
            return Ok(decision);
        }
        let clusters = if self.options.storage {
            storage::current(&self.seed, worker.namespace()).await?
        } else {
            Vec::new()
        };
        let volumes = BoundVolume::all(&clusters, request.observed.sets.values());
        Ok(if volumes.is_empty() {
            decision
        } else {
            decide(&volumes)
        })
    }

    /// The StorageClusters of the namespace, if they are served.
    pub(super) async fn storage_clusters(
        &self,
        namespace: &str,
    ) -> Result<Vec<StorageCluster>, Error> {
        if !self.options.storage {
            return Ok(Vec::new());
        }
        Ok(self.seed.storage_clusters(Some(namespace)).await?)
    }

    /// Creates the StorageClusters that have moved here with the machines. True if it has written.
    pub(super) async fn restore_storage(
        &self,
        worker: &ObjectMeta,
        observed: &Observed,
    ) -> Result<bool, Error> {
        let mut sets = observed.sets.values();
        let carried = sets.any(|set| set.metadata.annotation(names::SAVED_STORAGE).is_some());
        if !self.options.storage || !carried {
            return Ok(false);
        }
        let existing = self.storage_clusters(worker.namespace()).await?;
        let stages = plan::migrate::unpack_storage(observed, &existing);
        self.seed.execute(worker, &stages).await?;
        Ok(stages.iter().any(|stage| !stage.is_empty()))
    }
}
