//! Looks after machine-controller-manager: who owns it, its charts and its replicas.

use futures::future::try_join;
use serde_json::{Value, json};

use super::charts::Blueprint;
use super::error::Error;
use super::run::Run;
use super::{Actuator, McmMode, applied};
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::delegate::Input;
use crate::plan::{ControlPlaneDeployment, Notice, Observed};
use crate::seed::{self, Seed, Stored};

/// Its counterpart where gardenlet owns MCM.
const GARDENLET_RESOURCE: &str = "shoot-core-machine-controller-manager";
const AUTOSCALER: &str = "cluster-autoscaler";

impl McmMode {
    /// Whether we deploy MCM in `namespace`, where `mcm` is its live Deployment.
    pub(crate) async fn manages(
        self,
        seed: &Seed,
        namespace: &str,
        mcm: Option<&ControlPlaneDeployment>,
    ) -> Result<bool, seed::Error> {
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
    /// Gardenlet removes its own MCM early in a migration. So while the shoot is `leaving`, the
    /// lack of a sign of gardenlet's proves nothing, and there has to be one of ours.
    pub(super) async fn manages_mcm(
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
        run: &mut Run,
        charts: Option<(&Input, &Blueprint)>,
        managed: bool,
        observed: &Observed,
        replicas: Option<i32>,
    ) -> Result<Option<ControlPlaneDeployment>, Error> {
        let namespace = run.record.metadata.namespace().to_owned();
        let mut mcm = observed.mcm.clone();
        if let Some((input, blueprint)) = charts {
            let replicas = replicas
                .or(mcm.as_ref().map(ControlPlaneDeployment::replicas))
                .unwrap_or(0);
            let objects = if managed {
                self.mcm_objects(input, blueprint, replicas).await?
            } else {
                Vec::new()
            };
            if self
                .sync_applied(run, objects, applied::Scope::Mcm { managed })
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
        blueprint: &Blueprint,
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
        let charts = &self.options.charts;
        let mut objects = vec![access_secret()];
        objects.extend(charts.seed_objects(
            input,
            blueprint,
            (&uid, replicas),
            &served.capabilities,
        )?);
        objects.extend(applied::managed_resource(
            names::MCM_SHOOT_RESOURCE,
            [charts.shoot_manifests(input, blueprint)?],
        ));
        Ok(objects)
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

    /// Where MCM is ours, gardenlet also leaves it to us to stop the autoscaler for hibernation.
    pub(super) async fn scale_autoscaler(
        &self,
        namespace: &str,
        replicas: i32,
    ) -> Result<(), Error> {
        let live: Option<ControlPlaneDeployment> = self
            .seed
            .get(&Kind::DEPLOYMENT, namespace, AUTOSCALER)
            .await?;
        self.scale(
            namespace,
            live.filter(|live| replicas == 0 || live.replicas() == 0),
            replicas,
        )
        .await
        .map(drop)
    }

    pub(super) async fn mcm_pods(&self, namespace: &str) -> Result<Vec<Stored>, Error> {
        Ok(self
            .seed
            .list(&Kind::POD, Some(namespace), &format!("role={}", names::MCM))
            .await?)
    }

    /// The remedy for an MCM that holds a deployment and does nothing about it.
    pub(super) async fn restart_mcm(
        &self,
        worker: &ObjectMeta,
        deployment: &str,
    ) -> Result<(), Error> {
        let pods = self.mcm_pods(worker.namespace()).await?;
        for Stored { metadata } in &pods {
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
            self.seed
                .notify(
                    worker,
                    Notice {
                        warning: true,
                        reason: "MachineControllerStuck",
                        text,
                    },
                )
                .await;
        }
        Ok(())
    }
}

/// Asks Gardener's token requestor for a token of the shoot. The data is the requestor's.
fn access_secret() -> Value {
    Kind::SECRET.manifest(&json!({
        "metadata": {
            "name": format!("shoot-access-{}", names::MCM),
            "labels": {
                "resources.gardener.cloud/purpose": "token-requestor",
                "resources.gardener.cloud/class": "shoot",
            },
            "annotations": {
                "serviceaccount.resources.gardener.cloud/name": names::MCM,
                "serviceaccount.resources.gardener.cloud/namespace": "kube-system",
            },
        },
        "type": "Opaque",
    }))
}
