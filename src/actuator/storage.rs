//! What a Worker's operations need of its StorageClusters.

use super::Actuator;
use super::error::Error;
use crate::api::storage::StorageCluster;
use crate::api::{Meta, ObjectMeta, names};
use crate::machines::Observed;
use crate::plan;

impl Actuator {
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
