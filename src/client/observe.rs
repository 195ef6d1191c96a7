//! Fresh reads of what a pass or a command needs.

use std::collections::BTreeMap;

use futures::future::{join, try_join3, try_join4, try_join5};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIResource, APIResourceList};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::verbs::{PARALLEL, Stored, found};
use super::{Client, Error};
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::storage::StorageCluster;
use crate::api::{Cluster, Kind, MachineClass, Meta, ObjectMeta, Secret, Worker, names};
use crate::delegate::Input;
use crate::machines::{Objects, Observed, Overview};
use crate::plan::rollout::Policy;

impl Client {
    /// The machine objects of a namespace, and its MCM.
    pub(crate) async fn observe(&self, namespace: &str) -> Result<Observed, Error> {
        let class_secrets = format!("{}={}", names::PURPOSE_LABEL, names::CLASS_PURPOSE);
        let (mut observed, secrets, mcm) = try_join3(
            self.observe_machines(namespace),
            self.list::<Secret>(&Kind::SECRET, Some(namespace), &class_secrets),
            self.get(&Kind::DEPLOYMENT, namespace, names::MCM),
        )
        .await?;
        let named = |secret: Secret| (secret.metadata.name().to_owned(), secret);
        observed.secrets = secrets.into_iter().map(named).collect();
        observed.mcm = mcm;
        Ok(observed)
    }

    /// As `observe`, without the Secrets and MCM.
    pub(crate) async fn observe_machines(&self, namespace: &str) -> Result<Observed, Error> {
        let scope = Some(namespace);
        let (deployments, sets, machines, classes) = try_join4(
            self.list(&Kind::MACHINE_DEPLOYMENT, scope, ""),
            self.list::<MachineSet>(&Kind::MACHINE_SET, scope, ""),
            self.list::<Machine>(&Kind::MACHINE, scope, ""),
            self.list(&Kind::MACHINE_CLASS, scope, ""),
        )
        .await?;
        Ok(Observed::new(
            deployments,
            sets,
            machines,
            classes,
            Vec::new(),
        ))
    }

    pub(crate) async fn mcm_pods(&self, namespace: &str) -> Result<Vec<ObjectMeta>, Error> {
        let labels = format!("role={}", names::MCM);
        let pods: Vec<Stored> = self.list(&Kind::POD, Some(namespace), &labels).await?;
        Ok(pods.into_iter().map(|pod| pod.metadata).collect())
    }

    /// The overview of each namespace that has a Worker or machines. It reads no Secret.
    pub(crate) async fn overviews(&self, namespace: Option<&str>) -> Result<Vec<Overview>, Error> {
        let (objects, storage) = join(
            try_join5(
                self.list::<Value>(&Kind::WORKER, namespace, ""),
                self.list::<MachineDeployment>(&Kind::MACHINE_DEPLOYMENT, namespace, ""),
                self.list::<MachineSet>(&Kind::MACHINE_SET, namespace, ""),
                self.list::<Machine>(&Kind::MACHINE, namespace, ""),
                self.list::<MachineClass>(&Kind::MACHINE_CLASS, namespace, ""),
            ),
            Box::pin(self.storage_clusters(namespace)),
        )
        .await;
        let (workers, deployments, sets, machines, classes) = objects?;
        let (storage, storage_error) = match storage {
            Ok(clusters) => (clusters, None),
            Err(error) => (Vec::new(), Some(error.to_string())),
        };
        let mut all: BTreeMap<String, Objects> = BTreeMap::new();
        for worker in workers {
            let namespace = worker["metadata"]["namespace"].as_str().unwrap_or_default();
            let objects = all.entry(namespace.into()).or_default();
            objects.workers.push(worker);
        }
        for deployment in deployments {
            let objects = all.entry(deployment.metadata.namespace().into());
            objects.or_default().deployments.push(deployment);
        }
        for machine in machines {
            let objects = all.entry(machine.metadata.namespace().into());
            objects.or_default().machines.push(machine);
        }
        for set in sets {
            if let Some(objects) = all.get_mut(set.metadata.namespace()) {
                objects.sets.push(set);
            }
        }
        for class in classes {
            if let Some(objects) = all.get_mut(class.metadata.namespace()) {
                objects.classes.push(class);
            }
        }
        for cluster in storage {
            if let Some(objects) = all.get_mut(cluster.metadata.namespace()) {
                objects.storage.push(cluster);
            }
        }
        let overview = |(namespace, objects)| Overview {
            storage_error: storage_error.clone(),
            ..Overview::new(namespace, objects)
        };
        Ok(all.into_iter().map(overview).collect())
    }

    /// The StorageClusters of a namespace, or of all. A seed without their CRD has none.
    pub(crate) async fn storage_clusters(
        &self,
        namespace: Option<&str>,
    ) -> Result<Vec<StorageCluster>, Error> {
        let listed = self.list_if_served(const { &Kind::STORAGE_CLUSTER }, namespace);
        Ok(listed.await?.unwrap_or_default())
    }

    /// The seed's RolloutPolicies. `None` if it lacks their CRD.
    pub(crate) async fn policies(&self) -> Result<Option<Vec<Policy>>, Error> {
        let manifests: Option<Vec<Value>> =
            self.list_if_served(&Kind::ROLLOUT_POLICY, None).await?;
        Ok(manifests.map(|all| all.iter().map(Policy::new).collect()))
    }

    async fn list_if_served<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<T>>, Error> {
        match found(self.list(kind, namespace, "").await) {
            // The server checks permissions before it looks whether it has the kind.
            Err(error) if error.is_forbidden() => {
                let path = format!("/apis/{}", kind.api_version);
                let is_it = |served: &APIResource| served.name == kind.plural;
                match found(self.get_path::<APIResourceList>(&path).await) {
                    Ok(group) if !group.iter().any(|g| g.resources.iter().any(is_it)) => Ok(None),
                    _ => Err(error),
                }
            }
            listed => listed,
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
