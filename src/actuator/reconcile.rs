//! Create, reconcile and restore.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::try_join;
use jiff::{SignedDuration, Timestamp};

use super::charts::Blueprint;
use super::error::Error;
use super::pass::{Step, Subject};
use super::run::Run;
use super::{Actuator, take_over};
use crate::api::status::{InPlaceUpdates, Operation};
use crate::api::{Kind, Meta, ObjectMeta};
use crate::delegate::{self, DelegateFactory, Input};

use crate::plan::{
    self, Change, Desired, Fault, Group, Next, Observed, Progress, Until, Wait, guard, losses,
};
use crate::seed::Stored;

/// How long MCM may take to make the set of a new deployment.
const STUCK_AGE: Duration = Duration::from_mins(2);

impl Actuator {
    pub(super) async fn reconcile(&self, run: &mut Run, subject: Subject) -> Result<Step, Error> {
        let factory = self.options.registry.factory(&run.provider_type)?;
        let Some((input, mut observed)) = self.gather(run, factory, subject).await? else {
            return Ok(Step::Unfinished);
        };
        let namespace = input.worker.namespace();
        let (mut desired, blueprint) = self.delegate(factory, &input)?;
        desired.blame(std::mem::take(&mut run.faults));
        plan::accept_unchangeable(&desired, &mut observed, &run.unchangeable);
        desired.reject(guard::zone_moves(&run.record.metadata, &desired, &observed));
        desired.reject(
            self.losses(&run.record.metadata, &desired, &observed)
                .await?,
        );
        run.faults.clone_from(&desired.faults);
        take_over::check(&mut run.record, &desired, &observed)?;

        let restoring = run.record.operation == Operation::Restore;
        if restoring && !desired.faults.is_empty() {
            // MCM would take the VMs of a pool that was not restored for orphans.
            return Ok(Step::Unfinished);
        }
        let leaving = !restoring && input.cluster.shoot().is_leaving();
        let managed = self
            .manages_mcm(&run.record.metadata, &observed, leaving)
            .await?;
        let restore = if restoring {
            plan::restore(
                &desired,
                &observed,
                &self.saved_machines(&input).await?,
                managed,
            )
        } else {
            None
        };
        let restored = restore.is_none();
        let plan =
            restore.unwrap_or_else(|| plan::reconcile(&desired, &observed, managed || restoring));
        let mcm = self
            .deploy_mcm(
                run,
                Some((&input, &blueprint)),
                managed,
                &observed,
                plan.mcm_replicas,
            )
            .await?;
        if managed && desired.hibernating {
            self.scale_autoscaler(namespace, 0).await?;
        }
        if !restored {
            self.seed.execute(&run.record.metadata, plan.stages).await?;
        } else if !self
            .write(run, plan.stages, &mut desired, &observed)
            .await?
        {
            return Ok(Step::Again);
        }
        self.sync_addons(run, &input, blueprint.addons).await?;
        let wait = match (plan.next, mcm) {
            (Next::Again, _) => return self.flush(run, Step::Again).await,
            (Next::Wait(wait), _) => wait,
            (Next::Done, _) if !desired.faults.is_empty() => match missing_secret(&input) {
                Some(wait) => wait,
                None => return Ok(Step::Unfinished),
            },
            (Next::Done, Some(mcm)) if managed && mcm.is_rolling_out() => {
                let text = "waiting for the pods of machine-controller-manager".into();
                Wait::for_change(Kind::DEPLOYMENT, &mcm.metadata, 99, text)
            }
            (Next::Done, _) => {
                return self
                    .finish(run, factory, input, (&desired, &observed), managed)
                    .await;
            }
        };
        if run.begin_wait(wait, &observed.snapshot, self.options.stall_timeout) {
            let age = SignedDuration::try_from(STUCK_AGE.min(self.options.stall_timeout))
                .unwrap_or_default();
            if let Some(deployment) = guard::stuck_deployment(&observed, Timestamp::now(), age) {
                self.restart_mcm(&run.record.metadata, deployment).await?;
            }
        }
        Ok(Step::Unfinished)
    }

    /// Reads the Secrets and the machines. `None` while the provider's hook is pending.
    async fn gather(
        &self,
        run: &mut Run,
        factory: &dyn DelegateFactory,
        subject: Subject,
    ) -> Result<Option<(Input, Observed)>, Error> {
        let namespace = run.record.metadata.namespace().to_owned();
        let observe = Box::pin(async { Ok(self.seed.observe(&namespace).await?) });
        let Some(hooks) = run.due_hooks(factory) else {
            return try_join(self.input(subject), observe).await.map(Some);
        };
        // A hook may take minutes, so the machines are read after it.
        let mut input = self.input(subject).await?;
        if !self
            .deploy_dependencies(run, factory, hooks, &mut input)
            .await?
        {
            return Ok(None);
        }
        Ok(Some((input, observe.await?)))
    }

    /// The pools that would lose bound volumes. Those are read only if machines are about to go.
    async fn losses(
        &self,
        worker: &ObjectMeta,
        desired: &Desired,
        observed: &Observed,
    ) -> Result<Vec<Fault>, Error> {
        let Some(read) = self.options.stakes else {
            return Ok(Vec::new());
        };
        let threats = losses::threats(desired, observed);
        if threats.is_empty() {
            return Ok(Vec::new());
        }
        let stakes = read(&self.seed, worker.namespace()).await?;
        Ok(losses::holds(worker, &threats, &stakes))
    }

    /// Writes the stages and publishes the result. False if the plan has to be made again.
    async fn write(
        &self,
        run: &mut Run,
        stages: Vec<Vec<Change>>,
        desired: &mut Desired,
        observed: &Observed,
    ) -> Result<bool, Error> {
        let edits = stages
            .iter()
            .flatten()
            .filter(|change| change.edits_deployment_spec());
        let edited: BTreeSet<String> = edits.map(|change| change.name.clone()).collect();
        let result = self.seed.execute(&run.record.metadata, stages).await;
        let live = match &result {
            Err(error) if error.is_conflict() => return Ok(result.map(|()| false)?),
            Ok(()) if edited.is_empty() => BTreeMap::new(),
            _ => self.generations(run.record.metadata.namespace()).await?,
        };
        if let Err(error) = &result {
            // The other pools have been written, and the autoscaler must learn of their bounds.
            let unwritten = |group: &&Group| {
                let before = observed
                    .snapshot
                    .deployments
                    .get(group.name())
                    .map(|d| &d.generation);
                let now = live.get(group.name());
                now.is_none() || (edited.contains(group.name()) && now == before)
            };
            let fault = |group: &Group| Fault {
                pool: group.pool.clone(),
                error: delegate::Error::new(error.to_string()),
            };
            desired.reject(desired.groups.iter().filter(unwritten).map(fault).collect());
        }
        let status = &mut run.record.status;
        status.provider_status =
            Some(desired.provider_status(&run.provider_type, status.provider_status.as_ref()));
        let bounds = desired.bounds(&status.machine_deployments);
        run.record.publish(bounds, run.published);
        run.published = true;
        result?;

        let unmoved = |(name, generation): &(String, i64)| {
            edited.contains(name)
                && observed
                    .snapshot
                    .deployments
                    .get(name)
                    .is_some_and(|d| d.generation == *generation)
        };
        let unchangeable: Vec<_> = live.into_iter().filter(unmoved).collect();
        let landed = unchangeable.is_empty();
        run.unchangeable.extend(unchangeable);
        Ok(landed)
    }

    async fn generations(&self, namespace: &str) -> Result<BTreeMap<String, i64>, Error> {
        let deployments: Vec<Stored> = self
            .seed
            .list(&Kind::MACHINE_DEPLOYMENT, Some(namespace), "")
            .await?;
        let entry = |Stored { metadata }| {
            (
                metadata.name().into(),
                metadata.generation.unwrap_or_default(),
            )
        };
        Ok(deployments.into_iter().map(entry).collect())
    }

    async fn flush(&self, run: &mut Run, step: Step) -> Result<Step, Error> {
        run.record.flush(&self.seed).await?;
        Ok(step)
    }

    /// The last steps, once the machines are as they should be.
    async fn finish(
        &self,
        run: &mut Run,
        factory: &dyn DelegateFactory,
        input: Input,
        (desired, observed): (&Desired, &Observed),
        managed: bool,
    ) -> Result<Step, Error> {
        let updates = &mut run.record.status.in_place_updates;
        let old = updates.take().unwrap_or_default().worker_pool_to_hash_map;
        let hashes = plan::in_place_hashes(desired, observed, &old);
        *updates = (!hashes.is_empty()).then_some(InPlaceUpdates {
            worker_pool_to_hash_map: hashes,
        });

        let autoscaled = input
            .worker
            .spec
            .pools
            .iter()
            .any(|pool| pool.maximum > pool.minimum);
        if managed && autoscaled && !desired.hibernating {
            self.scale_autoscaler(input.worker.namespace(), 1).await?;
        }
        let in_use = || plan::remaining_classes(desired, observed);
        if !self
            .clean_up(run, factory, || Ok((input, in_use())))
            .await?
        {
            return Ok(Step::Unfinished);
        }
        Ok(if run.setbacks.is_empty() {
            Step::Done
        } else {
            Step::Unfinished
        })
    }

    /// Asks the delegate for everything at once, so that it never lives across a request.
    pub(super) fn delegate(
        &self,
        factory: &dyn DelegateFactory,
        input: &Input,
    ) -> Result<(Desired, Blueprint), Error> {
        let ask = || {
            let delegate = factory.init(input)?;
            let mut desired = Desired::new(factory, &*delegate, input, self.options.settings)?;
            desired.reject(desired.unknown_ids());
            Ok((desired, Blueprint::new(&*delegate)))
        };
        ask().map_err(|source| {
            Error::provider(factory, "the provider cannot serve the Worker", source)
        })
    }
}

/// A pool that lacks only its user data need not sit out a back-off.
fn missing_secret(input: &Input) -> Option<Wait> {
    let name = input.missing_user_data()?.into();
    Some(Wait {
        until: Until::Changed {
            kind: Kind::SECRET,
            name,
            version: None,
        },
        progress: Progress::default(),
    })
}
