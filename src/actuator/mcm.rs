//! Looks after machine-controller-manager: who owns it, its charts and its replicas.

use futures::future::try_join;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::charts::{ChartValues, SeedFacts};
use super::error::Error;
use super::state::OperationState;
use super::{Actuator, McmMode, applied, mcm_images};
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::client::{self, Client, Stored};
use crate::delegate::Input;
use crate::machines::{ControlPlaneDeployment, Observed};
use crate::plan::{Desired, Event};

/// The ManagedResource that exists where gardenlet deploys MCM.
const GARDENLET_RESOURCE: &str = "shoot-core-machine-controller-manager";
const AUTOSCALER: &str = "cluster-autoscaler";

impl McmMode {
    /// Returns `Managed` or `External`, resolving `Auto` for `namespace`.
    pub(crate) async fn resolve(
        self,
        seed: &Client,
        namespace: &str,
    ) -> Result<Self, client::Error> {
        let mcm = seed.get(&Kind::DEPLOYMENT, namespace, names::MCM).await?;
        let managed = self.manages(seed, namespace, mcm.as_ref()).await?;
        Ok(if managed {
            Self::Managed
        } else {
            Self::External
        })
    }

    /// Whether we deploy MCM in `namespace`, where `mcm` is its live Deployment.
    async fn manages(
        self,
        seed: &Client,
        namespace: &str,
        mcm: Option<&ControlPlaneDeployment>,
    ) -> Result<bool, client::Error> {
        // Our chart, like those of the Go extensions, puts this label on the pods alone.
        let gardenlets = |mcm: &ControlPlaneDeployment| {
            mcm.metadata.label("gardener.cloud/role") == Some("controlplane")
        };
        Ok(match self {
            Self::Managed => true,
            Self::External => false,
            Self::Auto if mcm.is_some_and(gardenlets) => false,
            Self::Auto => seed
                .get::<Stored>(&Kind::MANAGED_RESOURCE, namespace, GARDENLET_RESOURCE)
                .await?
                .is_none(),
        })
    }
}

impl Actuator {
    /// Whether we deploy MCM for this Worker.
    ///
    /// Gardenlet removes its own MCM early in a migration. So while the shoot is `leaving`, MCM
    /// counts as ours only if there is a trace of ours.
    pub(super) async fn owns_mcm(
        &self,
        worker: &ObjectMeta,
        observed: &Observed,
        leaving: bool,
    ) -> Result<bool, Error> {
        let (mode, namespace) = (self.options.mcm, worker.namespace());
        if !mode
            .manages(&self.seed, namespace, observed.mcm.as_ref())
            .await?
        {
            return Ok(false);
        }
        Ok(mode == McmMode::Managed
            || !leaving
            || observed.mcm.is_some()
            || worker.annotation(names::STATE_SAVED).is_some()
            || self
                .seed
                .get::<Stored>(
                    &Kind::MANAGED_RESOURCE,
                    namespace,
                    names::MCM_SHOOT_RESOURCE,
                )
                .await?
                .is_some())
    }

    /// Applies what the charts render and brings MCM to `replicas`. Returns its Deployment.
    ///
    /// Without `charts`, which takes a working delegate, MCM is only scaled.
    pub(super) async fn deploy_mcm(
        &self,
        op: &mut OperationState,
        charts: Option<(&Input, &ChartValues)>,
        managed: bool,
        observed: &Observed,
        replicas: Option<i32>,
    ) -> Result<Option<ControlPlaneDeployment>, Error> {
        let namespace = op.worker.metadata.namespace().to_owned();
        let mut mcm = observed.mcm.clone();
        if let Some((input, chart_values)) = charts {
            let replicas = replicas
                .or(mcm.as_ref().map(ControlPlaneDeployment::replicas))
                .unwrap_or(0);
            let objects = if managed {
                self.mcm_objects(input, chart_values, mcm.as_ref(), replicas)
                    .await?
            } else {
                Vec::new()
            };
            if self
                .sync_applied(op, objects, applied::Scope::Mcm { managed })
                .await?
            {
                mcm = self
                    .seed
                    .get(&Kind::DEPLOYMENT, &namespace, names::MCM)
                    .await?;
            }
        }
        match replicas {
            // An external MCM may run more replicas than one.
            Some(replicas)
                if mcm
                    .as_ref()
                    .is_some_and(|mcm| (mcm.replicas() > 0) != (replicas > 0)) =>
            {
                self.scale(&namespace, mcm, replicas).await
            }
            _ => Ok(mcm),
        }
    }

    async fn mcm_objects(
        &self,
        input: &Input,
        chart_values: &ChartValues,
        live: Option<&ControlPlaneDeployment>,
        replicas: i32,
    ) -> Result<Vec<Value>, Error> {
        let name = input.worker.namespace();
        let (served, namespace) = try_join(
            self.discovery.current(&self.seed),
            self.seed.get::<Stored>(&Kind::NAMESPACE, "", name),
        )
        .await?;
        let uid = namespace
            .and_then(|namespace| namespace.metadata.uid)
            .unwrap_or_default();
        let kept = live.map(|live| mcm_images::to_keep(live, &input.worker.spec.provider_type));
        let seed = SeedFacts {
            kept_images: &kept.unwrap_or_default(),
            namespace_uid: &uid,
            replicas,
            capabilities: &served.capabilities,
        };
        // Rendering takes long enough to hold up the other tasks of an async worker thread.
        block_in_place(|| self.options.charts.objects(input, chart_values, seed))
    }

    pub(super) async fn scale(
        &self,
        namespace: &str,
        deployment: Option<ControlPlaneDeployment>,
        replicas: i32,
    ) -> Result<Option<ControlPlaneDeployment>, Error> {
        match deployment {
            Some(live) if live.replicas() != replicas => {
                let name = live.metadata.name();
                tracing::info!(name, replicas, "scaling");
                Ok(Some(
                    self.seed
                        .patch(
                            &Kind::DEPLOYMENT,
                            namespace,
                            name,
                            &json!({"spec": {"replicas": replicas}}),
                        )
                        .await?,
                ))
            }
            deployment => Ok(deployment),
        }
    }

    /// Stops the autoscaler for a hibernation, or starts it. Where MCM is ours, gardenlet leaves
    /// that to us too.
    pub(super) async fn scale_autoscaler(
        &self,
        input: &Input,
        desired: &Desired,
    ) -> Result<(), Error> {
        let namespace = input.worker.namespace();
        let live = self
            .seed
            .get(const { &Kind::DEPLOYMENT }, namespace, AUTOSCALER);
        let live: Option<ControlPlaneDeployment> = live.await?;
        let to_scale = |live: &ControlPlaneDeployment| {
            desired.hibernating || (live.replicas() == 0 && !desired.leaves_to_watchdog(live))
        };
        let replicas = (!desired.hibernating).into();
        self.scale(namespace, live.filter(to_scale), replicas)
            .await
            .map(drop)
    }

    /// Deletes MCM's pods, because MCM has not created a MachineSet for `deployment`.
    pub(super) async fn restart_mcm(
        &self,
        worker: &ObjectMeta,
        deployment: &str,
    ) -> Result<(), Error> {
        let pods = self.seed.mcm_pods(worker.namespace()).await?;
        for metadata in &pods {
            self.seed
                .delete(
                    &Kind::POD,
                    worker.namespace(),
                    metadata.name(),
                    metadata.uid.as_deref(),
                )
                .await?;
        }
        if !pods.is_empty() {
            let text = format!(
                "restarted machine-controller-manager: nothing moves, and {deployment} has no MachineSet for its class"
            );
            let event = Event {
                warning: true,
                reason: "MachineControllerStuck",
                text,
            };
            self.seed.record_event(worker, event).await;
        }
        Ok(())
    }
}
