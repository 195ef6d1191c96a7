//! Delete and force-delete.

use super::Actuator;
use super::error::Error;
use super::pass::{Step, Subject};
use super::run::Run;
use crate::api::{Kind, Meta, Worker};
use crate::plan::{self, Desired, Next};
use crate::seed::Stored;

impl Actuator {
    /// Needs no valid Worker and no Cluster, unless the provider has to clean up in its cloud.
    pub(super) async fn delete(&self, run: &mut Run, subject: Subject) -> Result<Step, Error> {
        // In a force-deletion, gardenlet removes the machine objects, and the VMs are abandoned.
        if subject.rival.is_some()
            || subject
                .cluster
                .as_ref()
                .is_ok_and(|cluster| cluster.shoot().needs_force_deletion())
        {
            return Ok(Step::Done);
        }
        let namespace = run.record.metadata.namespace().to_owned();
        let factory = self.options.registry.factory(&run.provider_type)?;
        // MCM watches one namespace; a finalizer elsewhere is another shoot's.
        let credentials = subject.worker.as_ref().ok().map(Worker::credentials_ref);
        let credentials: Option<Stored> =
            match credentials.filter(|(home, name)| *home == namespace && !name.is_empty()) {
                Some((_, name)) => self.seed.get(&Kind::SECRET, &namespace, name).await?,
                None => None,
            };
        let readable = subject.worker.is_ok() && subject.cluster.is_ok();
        let input = match self.input(subject).await {
            Err(error) if readable => return Err(error),
            input => input,
        };
        let asked = input
            .as_ref()
            .map_err(ToString::to_string)
            .and_then(|input| {
                self.delegate(factory, input).map_err(|error| {
                    // An error with a code, such as bad credentials, is the owner's to mend.
                    let coded = !error.codes().is_empty();
                    run.setbacks.extend(coded.then(|| error.to_setback()));
                    error.to_string()
                })
            });
        let (desired, blueprint) = match asked {
            Ok((desired, blueprint)) => (desired, Some(blueprint)),
            Err(error) => {
                tracing::warn!(%error, "deleting with the classes as they are");
                (Desired::default(), None)
            }
        };

        let observed = self.seed.observe(&namespace).await?;
        let plan = plan::delete(
            &desired,
            &observed,
            credentials.as_ref().map(|secret| &secret.metadata),
        );
        let managed = self
            .manages_mcm(&run.record.metadata, &observed, false)
            .await?;
        if plan.mcm_replicas.is_some() {
            let charts = input.as_ref().ok().zip(blueprint.as_ref());
            let replicas = plan.mcm_replicas;
            let deployed = self.deploy_mcm(run, charts, managed, &observed, replicas);
            match deployed.await {
                Err(error) if error.is_charts_fault() && observed.mcm.is_some() => {
                    tracing::warn!(%error, "deleting with machine-controller-manager as it is");
                    self.deploy_mcm(run, None, managed, &observed, replicas)
                        .await?
                }
                deployed => deployed?,
            };
        }
        self.seed.execute(&run.record.metadata, plan.stages).await?;
        let wait = match plan.next {
            Next::Again => return Ok(Step::Again),
            Next::Wait(wait) => Some(wait),
            Next::Done => self.remove_applied(run, managed, false).await?,
        };
        if let Some(wait) = wait {
            run.begin_wait(wait, &observed.snapshot, self.options.stall_timeout);
            return Ok(Step::Unfinished);
        }
        // The hook cannot run without an input, and has left nothing if it has saved nothing.
        if input.is_err() && !plan::has_saved_fields(run.record.status.provider_status.as_ref()) {
            return Ok(Step::Done);
        }
        if !self
            .clean_up(run, factory, || Ok((input?, Vec::new())))
            .await?
        {
            return Ok(Step::Unfinished);
        }
        Ok(Step::Done)
    }
}
