//! Create, reconcile and restore: the main path of the extension.

use std::time::Duration;

use futures::future::try_join;
use jiff::{SignedDuration, Timestamp};

use super::Actuator;
use super::charts::ChartValues;
use super::context::{ReconcileContext, WorkerAndCluster};
use super::decide::compute;
use super::error::Error;
use super::journals::Urgency;
use super::state::{OperationState, Outcome};
use crate::api::status::Operation;
use crate::api::{Kind, Meta};
use crate::delegate::{DelegateFactory, Input};
use crate::history::Journal;
use crate::machines::ControlPlaneDeployment;
use crate::plan::{
    self, Decision, Desired, Intent, Next, Progress, Reconcile, Restore, TakeOver, Until, Wait,
};

/// How long MCM may take to make the set of a new deployment.
const STUCK_AGE: Duration = Duration::from_mins(2);

impl Actuator {
    pub(super) async fn reconcile(
        &self,
        op: &mut OperationState,
        resources: WorkerAndCluster,
    ) -> Result<Outcome, Error> {
        let Some(ctx) = Box::pin(self.read_context(op, resources)).await? else {
            return Ok(Outcome::Unfinished);
        };
        if self
            .restore_storage(&op.worker.metadata, &ctx.observed)
            .await?
        {
            return Ok(Outcome::Again);
        }

        let restoring = op.worker.operation == Operation::Restore;
        let saved = if restoring && ctx.desired.invalid.is_empty() {
            self.saved_machines(&ctx.input).await?
        } else {
            None
        };
        let lost =
            || TakeOver::without_status(&op.worker.status, &ctx.observed).filter(|_| !restoring);
        let take_over = op.worker.take_over.clone().or_else(lost);
        let request = Reconcile {
            desired: &ctx.desired,
            observed: &ctx.observed,
            owns_mcm: ctx.owns_mcm,
            take_over: take_over.as_ref(),
            restore: restoring.then(|| saved.as_ref().map_or(Restore::Unknown, Restore::Saved)),
        };
        let decision = self.decide(&ctx.input, Intent::Reconcile(request)).await?;
        op.record_decision(&decision);
        op.retrying_since = ctx.input.cluster.shoot().retrying_since();
        if decision.holds_everything() {
            // The node groups stay as they are, and gardenlet goes on to deploy the autoscaler.
            let bounds = op.worker.status.machine_deployments.clone();
            if !restoring && !bounds.is_empty() {
                op.publish(bounds);
            }
            return Ok(Outcome::Unfinished);
        }
        self.warn_of_unused_fields(op, &ctx.desired).await;
        self.note_in_journal(op, &ctx, &decision);

        let mcm = self.deploy_mcm_charts(op, &ctx, &decision).await?;
        let worker = op.worker.metadata.clone();
        let mut writes = self.seed.writes(&worker);
        writes.send(&decision.plan.classes).await; // Machine classes and their Secrets.
        writes.send(&decision.plan.deployments).await; // Machine deployments.
        let written = writes.finish().await;
        if !self
            .record_deployments_and_images(op, &ctx, &decision, written)
            .await?
        {
            return Ok(Outcome::Again);
        }
        self.deploy_addons(op, &ctx.input, &ctx.chart_values.addons)
            .await?;

        if let Some(outcome) = self.wait_for_machines(op, &ctx, &decision, mcm).await? {
            return Ok(outcome);
        }
        self.clean_up(op, &ctx, &decision).await
    }

    /// Reads the Secrets and the machines, and asks the delegate. `None` while the provider is
    /// still deploying what the machines depend on.
    async fn read_context(
        &self,
        op: &mut OperationState,
        resources: WorkerAndCluster,
    ) -> Result<Option<ReconcileContext<'_>>, Error> {
        let factory = self.options.registry.factory(&op.provider_type)?;
        let namespace = resources.namespace.clone();
        let observe = Box::pin(async { Ok(self.seed.observe(&namespace).await?) });
        let (input, mut observed) = match op.due_dependencies(factory) {
            None => try_join(self.input(resources), observe).await?,
            // The hook may take minutes, so the machines are read after it.
            Some(dependencies) => {
                let mut input = self.input(resources).await?;
                if !self
                    .deploy_dependencies(op, factory, dependencies, &mut input)
                    .await?
                {
                    return Ok(None);
                }
                (input, observe.await?)
            }
        };
        let (mut desired, chart_values) = self.ask_delegate(factory, &input)?;
        desired.reject_instead(std::mem::take(&mut op.pool_errors));
        plan::accept_unchangeable(&desired, &mut observed, &op.unchangeable);

        let leaving =
            op.worker.operation != Operation::Restore && input.cluster.shoot().is_leaving();
        let owns_mcm = self
            .owns_mcm(&op.worker.metadata, &observed, leaving)
            .await?;
        Ok(Some(ReconcileContext {
            factory,
            input,
            desired,
            chart_values,
            observed,
            owns_mcm,
        }))
    }

    /// Tells the journal why the coming writes resize zones. Their watch will show only that they do.
    fn note_in_journal(
        &self,
        op: &OperationState,
        ctx: &ReconcileContext<'_>,
        decision: &Decision,
    ) {
        let (worker, operation) = (&op.worker.metadata, op.worker.operation);
        self.journals
            .open(worker, &op.provider_type, Some(operation));
        let plan = |journal: &mut Journal| {
            let former = &op.worker.status.machine_deployments;
            journal.plan(decision, (&ctx.desired, &ctx.observed), (operation, former));
            Urgency::Nothing
        };
        self.journals.note(worker.namespace(), plan, || false);
    }

    /// Applies MCM's charts where MCM is ours, and scales it. Returns its Deployment.
    async fn deploy_mcm_charts(
        &self,
        op: &mut OperationState,
        ctx: &ReconcileContext<'_>,
        decision: &Decision<'_>,
    ) -> Result<Option<ControlPlaneDeployment>, Error> {
        let charts = Some((&ctx.input, &ctx.chart_values));
        let replicas = decision.plan.mcm_replicas;
        let mcm = self
            .deploy_mcm(op, charts, ctx.owns_mcm, &ctx.observed, replicas)
            .await?;
        if ctx.owns_mcm && ctx.desired.hibernating {
            self.scale_autoscaler(&ctx.input, &ctx.desired).await?;
        }
        op.watchdog_holds_mcm = mcm
            .as_ref()
            .is_some_and(ControlPlaneDeployment::is_held_by_watchdog);
        Ok(mcm)
    }

    /// Starts the wait that the decision asks for, and restarts a stuck MCM. Returns the outcome of
    /// the pass, or `None` if there is nothing to wait for.
    async fn wait_for_machines(
        &self,
        op: &mut OperationState,
        ctx: &ReconcileContext<'_>,
        decision: &Decision<'_>,
        mcm: Option<ControlPlaneDeployment>,
    ) -> Result<Option<Outcome>, Error> {
        let wait = match (&decision.plan.next, mcm) {
            (Next::Again, _) => {
                op.worker.flush(&self.seed).await?;
                return Ok(Some(Outcome::Again));
            }
            (Next::Wait(wait), _) => wait.clone(),
            (Next::Done, _) if !decision.is_complete() => match wait_for_user_data(&ctx.input) {
                Some(wait) => wait,
                None => return Ok(Some(Outcome::Unfinished)),
            },
            (Next::Done, Some(mcm)) if ctx.owns_mcm && mcm.is_rolling_out() => {
                let text = "waiting for the pods of machine-controller-manager".into();
                Wait::for_change(Kind::DEPLOYMENT, &mcm.metadata, 99, text)
            }
            (Next::Done, _) => return Ok(None),
        };
        // Our own MCM, a provider's hooks and the hashes of updates in place have steps after it.
        op.ends_with_wait = decision.plan.ends_with_wait
            && !ctx.owns_mcm
            && ctx.factory.dependencies().is_none()
            && op.worker.status.in_place_updates.is_none()
            && !op.is_blocked();
        let policy = self.options.stall;
        let stalled = op.begin_wait(wait, &ctx.observed.snapshot, policy);
        let age = SignedDuration::try_from(STUCK_AGE.min(policy.timeout)).unwrap_or_default();
        if stalled && let Some(stuck) = plan::stuck_deployment(&ctx.observed, Timestamp::now(), age)
        {
            self.restart_mcm(&op.worker.metadata, stuck).await?;
        }
        Ok(Some(Outcome::Unfinished))
    }

    /// Deletes unused classes and cloud resources, and starts the autoscaler.
    async fn clean_up(
        &self,
        op: &mut OperationState,
        ctx: &ReconcileContext<'_>,
        decision: &Decision<'_>,
    ) -> Result<Outcome, Error> {
        let ReconcileContext {
            input,
            desired,
            observed,
            ..
        } = ctx;
        // The old classes are about to go, and with them what a roll was for.
        Box::pin(self.write_history(input.worker.namespace(), Some(observed))).await;
        self.seed
            .execute(&op.worker.metadata, &decision.plan.unused)
            .await?;
        let updates = &mut op.worker.status.in_place_updates;
        *updates =
            plan::status::in_place_updates(desired, &observed.snapshot, None, updates.as_ref());

        let autoscaled = input
            .worker
            .spec
            .pools
            .iter()
            .any(|p| p.maximum > p.minimum);
        if ctx.owns_mcm && autoscaled && !desired.hibernating {
            self.scale_autoscaler(input, desired).await?;
        }
        let remaining = || Ok((input.clone(), plan::remaining_classes(desired, observed)));
        let clean = self
            .clean_up_dependencies(op, ctx.factory, remaining)
            .await?;
        Ok(if clean && op.worker_errors.is_empty() {
            Outcome::Done
        } else {
            Outcome::Unfinished
        })
    }

    /// Builds the delegate and takes all that a pass needs from it, so it is never held over an
    /// `await`.
    pub(super) fn ask_delegate(
        &self,
        factory: &dyn DelegateFactory,
        input: &Input,
    ) -> Result<(Desired, ChartValues), Error> {
        let ask = || {
            let delegate = factory.init(input)?;
            let mut desired = Desired::new(factory, &*delegate, input, self.options.settings)?;
            desired.reject(desired.unknown_ids());
            Ok((desired, ChartValues::new(&*delegate)))
        };
        compute(input, ask).map_err(|source| {
            Error::provider(factory, "the provider cannot serve the Worker", source)
        })
    }
}

/// Watches for a user data Secret that is missing, so that the Worker goes on as soon as it
/// appears and not only at its next retry.
fn wait_for_user_data(input: &Input) -> Option<Wait> {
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
