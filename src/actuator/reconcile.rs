//! Create, reconcile and restore.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::charts::Blueprint;
use super::error::Error;
use super::pass::Step;
use super::run::Run;
use super::{Actuator, take_over};
use crate::api::status::{InPlaceUpdates, Operation};
use crate::api::{Kind, Meta};
use crate::delegate::{self, DelegateFactory, Input, Outcome};
use crate::plan::state::SavedMachines;
use crate::plan::{self, Desired, Next, Observed, Progress, Snapshot, Until, Wait, guard};

/// A hook should hand a long operation back as pending; one that hangs must not keep its slot.
const HOOK_DEADLINE: Duration = Duration::from_mins(5);
/// How long MCM may take to make the set of a new deployment.
const STUCK_AGE: Duration = Duration::from_mins(2);

impl Actuator {
    pub(super) async fn reconcile(&self, run: &mut Run, mut input: Input) -> Result<Step, Error> {
        let factory = self.options.registry.factory(&run.provider_type)?;
        if let Some(hooks) = factory.dependencies() {
            if !self
                .hook(
                    run,
                    factory,
                    "cannot deploy the machine dependencies",
                    hooks.deploy(&input),
                )
                .await?
            {
                return Ok(Step::Unfinished);
            }
            input
                .worker
                .status
                .provider_status
                .clone_from(&run.record.status.provider_status);
        }
        let namespace = input.worker.namespace();
        let (mut desired, blueprint) = self.delegate(factory, &input)?;
        let observed = self.seed.observe(namespace).await?;
        desired.reject(guard::zone_moves(&run.record.metadata, &desired, &observed));
        run.faults.clone_from(&desired.faults);
        take_over::check(&mut run.record, &desired, &observed)?;

        let restoring = run.record.operation == Operation::Restore;
        if restoring && !desired.faults.is_empty() {
            // MCM would take the VMs of a pool that was not restored for orphans.
            return Ok(Step::Unfinished);
        }
        let managed = self.manages_mcm(namespace, &observed).await?;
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
        self.seed.execute(&run.record.metadata, plan.stages).await?;
        self.sync_addons(run, &input, blueprint.addons).await?;

        let status = &mut run.record.status;
        status.provider_status =
            Some(desired.provider_status(&run.provider_type, status.provider_status.as_ref()));
        if restored {
            let bounds = desired.bounds(&status.machine_deployments);
            run.record.publish(bounds, run.published);
            run.published = true;
        }
        let wait = match (plan.next, mcm) {
            (Next::Again, _) => return self.flush(run, Step::Again).await,
            (Next::Wait(wait), _) => wait,
            (Next::Done, _) if !desired.faults.is_empty() => {
                run.wait = missing_secret(&input);
                return Ok(Step::Unfinished);
            }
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

    async fn flush(&self, run: &mut Run, step: Step) -> Result<Step, Error> {
        run.record.flush(&self.seed).await?;
        Ok(step)
    }

    /// The last steps, once the machines are as they should be.
    async fn finish(
        &self,
        run: &mut Run,
        factory: &dyn DelegateFactory,
        mut input: Input,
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
        if let Some(hooks) = factory.dependencies() {
            input
                .worker
                .status
                .provider_status
                .clone_from(&run.record.status.provider_status);
            let in_use = plan::remaining_classes(desired, observed);
            if !self
                .hook(
                    run,
                    factory,
                    "cannot clean up the machine dependencies",
                    hooks.clean_up(&input, &in_use),
                )
                .await?
            {
                return Ok(Step::Unfinished);
            }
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
            Ok((
                Desired::new(factory, &*delegate, input, self.options.settings)?,
                Blueprint::new(&*delegate),
            ))
        };
        ask().map_err(|source| {
            Error::provider(factory, "the provider cannot serve the Worker", source)
        })
    }

    /// Runs a hook and saves its result at once. False if the hook is pending.
    pub(super) async fn hook(
        &self,
        run: &mut Run,
        factory: &dyn DelegateFactory,
        step: &'static str,
        call: impl Future<Output = Result<Outcome, delegate::Error>>,
    ) -> Result<bool, Error> {
        let late = |_| {
            Err(delegate::Error::new(format!(
                "no result within {HOOK_DEADLINE:?}"
            )))
        };
        let outcome = tokio::time::timeout(HOOK_DEADLINE, call)
            .await
            .unwrap_or_else(late);
        let Outcome { saved, pending } =
            outcome.map_err(|source| Error::provider(factory, step, source))?;
        if !saved.is_empty() {
            let status = &mut run.record.status.provider_status;
            *status = Some(plan::with_fields(
                &run.provider_type,
                status.as_ref(),
                saved,
            ));
            run.record.flush(&self.seed).await?;
        }
        let Some((what, after)) = pending else {
            return Ok(true);
        };
        let wait = Wait {
            until: Until::Elapsed(after),
            progress: Progress::note(1, format!("waiting for {what}")),
        };
        run.begin_wait(wait, &Snapshot::default(), self.options.stall_timeout);
        Ok(false)
    }

    /// Gardenlet puts the machines into the Worker since v1.134; before, they are in the garden.
    async fn saved_machines(&self, input: &Input) -> Result<SavedMachines, Error> {
        let read = |place, state| {
            SavedMachines::read(state).map_err(|source| Error::State { place, source })
        };
        match (&input.worker.status.state, &self.options.garden) {
            (Some(state), _) => read("status.state", state),
            (None, None) => Ok(SavedMachines::default()),
            (None, Some(garden)) => {
                let shoot = &input.cluster.shoot().metadata;
                let found: Option<Value> = garden
                    .get(&Kind::SHOOT_STATE, shoot.namespace(), shoot.name())
                    .await?;
                let found = found.ok_or_else(|| {
                    let name = format!("{}/{}", shoot.namespace(), shoot.name());
                    Error::Held(format!("neither status.state nor ShootState {name} exists, so the machines are unknown; restore one of them"))
                })?;
                let mut entries = found["spec"]["gardener"].as_array().into_iter().flatten();
                let state = entries
                    .find(|entry| entry["name"] == "machine-state")
                    .map(|entry| &entry["data"]);
                state.filter(|data| !data.is_null()).map_or_else(
                    || Ok(SavedMachines::default()),
                    |data| read("the ShootState", data),
                )
            }
        }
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
