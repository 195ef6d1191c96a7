//! Fresh reads of what a pass needs.

use futures::future::{try_join, try_join5};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::client::found;
use super::write::PARALLEL;
use super::{Error, Seed};
use crate::api::machine::{Machine, MachineSet};
use crate::api::storage::StorageCluster;
use crate::api::{Cluster, Kind, ObjectMeta, Secret, Worker, names};
use crate::delegate::Input;
use crate::plan::Observed;

/// Any object, of which only the metadata is read.
#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Stored {
    #[serde(default, deserialize_with = "crate::api::metadata")]
    pub(crate) metadata: ObjectMeta,
}

impl Seed {
    /// The machine objects of a namespace, and its MCM.
    pub(crate) async fn observe(&self, namespace: &str) -> Result<Observed, Error> {
        let scope = Some(namespace);
        let class_secrets = format!("{}={}", names::PURPOSE_LABEL, names::CLASS_PURPOSE);
        let ((deployments, sets, machines, classes, secrets), mcm) = try_join(
            try_join5(
                self.list(&Kind::MACHINE_DEPLOYMENT, scope, ""),
                self.list::<MachineSet>(&Kind::MACHINE_SET, scope, ""),
                self.list::<Machine>(&Kind::MACHINE, scope, ""),
                self.list(&Kind::MACHINE_CLASS, scope, ""),
                self.list(&Kind::SECRET, scope, &class_secrets),
            ),
            self.get(&Kind::DEPLOYMENT, namespace, names::MCM),
        )
        .await?;
        let mut observed = Observed::new(deployments, &sets, &machines, classes, secrets);
        observed.mcm = mcm;
        Ok(observed)
    }

    /// The StorageClusters of a namespace, or of all. A seed without their CRD has none.
    pub(crate) async fn storage_clusters(
        &self,
        namespace: Option<&str>,
    ) -> Result<Vec<StorageCluster>, Error> {
        let kind = Kind::STORAGE_CLUSTER;
        match found(self.list(&kind, namespace, "").await) {
            // The server checks permissions before it looks whether it has the kind.
            Err(error @ Error::Refused { code: 403, .. }) => {
                let path = format!("/apis/{}", kind.api_version);
                match found(self.get_path::<IgnoredAny>(&path).await) {
                    Ok(None) => Ok(Vec::new()),
                    _ => Err(error),
                }
            }
            listed => Ok(listed?.unwrap_or_default()),
        }
    }

    /// A delegate's input, with the Secrets that the Worker names and that exist.
    pub(crate) async fn input(&self, worker: Worker, cluster: Cluster) -> Result<Input, Error> {
        let mut input = Input::new(worker, cluster);
        let reads = stream::iter(input.secret_refs()).map(|(namespace, name)| async move {
            let secret: Option<Secret> = self.get(&Kind::SECRET, &namespace, &name).await?;
            Ok(secret.map(|secret| (namespace, name, secret.data)))
        });
        let secrets: Vec<_> = reads.buffer_unordered(PARALLEL).try_collect().await?;
        for (namespace, name, data) in secrets.into_iter().flatten() {
            input.add_secret(&namespace, &name, data);
        }
        Ok(input)
    }
}
