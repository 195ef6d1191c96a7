//! Delete and force-delete.

use super::Actuator;
use super::context::WorkerAndCluster;
use super::error::Error;
use super::state::{OperationState, Outcome};
use crate::api::{Kind, Meta, Worker};
use crate::client::Stored;
use crate::net::is_object_name;
use crate::plan::{self, Consents, Desired, Intent, Next, Situation};

impl Actuator {
    /// Deletes the machines, MCM and the provider's cloud resources. Only the last of these needs a
    /// valid Worker and Cluster.
    pub(super) async fn delete(
        &self,
        op: &mut OperationState,
        resources: WorkerAndCluster,
    ) -> Result<Outcome, Error> {
        // In a force-deletion, gardenlet removes the machine objects, and the VMs are abandoned.
        if resources.other_worker.is_some()
            || resources
                .cluster
                .as_ref()
                .is_ok_and(|cluster| cluster.shoot().needs_force_deletion())
        {
            return Ok(Outcome::Done);
        }
        let namespace = op.worker.metadata.namespace().to_owned();
        let factory = self.options.registry.factory(&op.provider_type)?;
        // MCM watches one namespace; a finalizer elsewhere is another shoot's.
        let credentials = resources.worker.as_ref().ok().map(Worker::credentials_ref);
        let credentials: Option<Stored> =
            match credentials.filter(|(home, name)| *home == namespace && is_object_name(name)) {
                Some((_, name)) => self.seed.get(&Kind::SECRET, &namespace, name).await?,
                None => None,
            };
        let readable = resources.worker.is_ok() && resources.cluster.is_ok();
        let input = match self.input(resources).await {
            Err(error) if readable => return Err(error),
            input => input,
        };
        let asked = input
            .as_ref()
            .map_err(ToString::to_string)
            .and_then(|input| {
                self.ask_delegate(factory, input).map_err(|error| {
                    // Report an error with a code, such as bad credentials: the owner must fix it.
                    let coded = !error.codes().is_empty();
                    op.worker_errors
                        .extend(coded.then(|| error.to_worker_error()));
                    error.to_string()
                })
            });
        let (desired, chart_values) = match asked {
            Ok((desired, chart_values)) => (desired, Some(chart_values)),
            Err(error) => {
                tracing::warn!(%error, "deleting with the classes as they are");
                (Desired::default(), None)
            }
        };

        let observed = self.seed.observe(&namespace).await?;
        let situation = Situation {
            intent: Intent::Delete {
                desired: &desired,
                observed: &observed,
                credentials: credentials.as_ref().map(|secret| &secret.metadata),
            },
            consents: Consents::default(),
            volumes: &[],
            controls: None,
        };
        let plan = plan::decide(&situation).plan;
        let managed = self.owns_mcm(&op.worker.metadata, &observed, false).await?;
        if plan.mcm_replicas.is_some() {
            let charts = input.as_ref().ok().zip(chart_values.as_ref());
            let replicas = plan.mcm_replicas;
            let deployed = self.deploy_mcm(op, charts, managed, &observed, replicas);
            match deployed.await {
                Err(error) if error.is_chart_error() && observed.mcm.is_some() => {
                    tracing::warn!(%error, "deleting with machine-controller-manager as it is");
                    self.deploy_mcm(op, None, managed, &observed, replicas)
                        .await?
                }
                deployed => deployed?,
            };
        }
        self.seed
            .execute(&op.worker.metadata, plan.stages())
            .await?;
        let wait = match plan.next {
            Next::Again => return Ok(Outcome::Again),
            Next::Wait(wait) => Some(wait),
            Next::Done => self.remove_applied(op, managed, false).await?,
        };
        if let Some(wait) = wait {
            op.begin_wait(wait, &observed.snapshot, self.options.stall);
            return Ok(Outcome::Unfinished);
        }
        // Without an input the hook cannot run. If it saved nothing, it has nothing to clean up.
        if input.is_err()
            && !plan::status::has_saved_fields(op.worker.status.provider_status.as_ref())
        {
            return Ok(Outcome::Done);
        }
        if !self
            .clean_up_dependencies(op, factory, || Ok((input?, Vec::new())))
            .await?
        {
            return Ok(Outcome::Unfinished);
        }
        Ok(Outcome::Done)
    }
}
