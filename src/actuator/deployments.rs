//! Records in the Worker's status which machine deployments and images have been written.

use std::collections::{BTreeMap, BTreeSet};

use super::Actuator;
use super::context::ReconcileContext;
use super::error::Error;
use super::state::OperationState;
use crate::api::{Kind, Meta};
use crate::client::{self, Stored};
use crate::plan::status::{Written, in_place_updates, raise_bounds};
use crate::plan::{Decision, Zone};

impl Actuator {
    /// Puts the autoscaler's bounds, the machine images and the in-place hashes into the status. If
    /// `result` has the error of one pool's write, the other pools are still published.
    ///
    /// Returns false if a write had no effect, so that the Worker has to be decided again.
    pub(super) async fn record_deployments_and_images(
        &self,
        op: &mut OperationState,
        ctx: &ReconcileContext<'_>,
        decision: &Decision<'_>,
        result: Result<(), client::Error>,
    ) -> Result<bool, Error> {
        if decision.plan.restores || result.as_ref().is_err_and(client::Error::is_conflict) {
            return Ok(result.map(|()| true)?);
        }
        let changes = decision.plan.deployments.iter().flatten();
        let edits = changes.filter(|change| change.edits_deployment_spec());
        let edited: BTreeSet<&str> = edits.map(|change| change.name.as_str()).collect();
        let generations = if result.is_ok() && edited.is_empty() {
            BTreeMap::new()
        } else {
            self.generations(ctx.input.worker.namespace()).await?
        };
        let before = &ctx.observed.snapshot.deployments;
        let unmoved = |name: &str| {
            edited.contains(name)
                && generations.get(name) == before.get(name).map(|d| &d.generation)
        };

        let mut zones = decision.active_zones();
        let unwritten = |zone: &&&Zone| {
            let name = zone.deployment_name();
            result.is_err() && (!generations.contains_key(name) || unmoved(name))
        };
        let failed: BTreeSet<&str> = zones.iter().filter(unwritten).map(|z| &*z.pool).collect();
        zones.retain(|zone| !failed.contains(&*zone.pool));
        let written = Written {
            zones: &zones,
            complete: decision.is_complete() && failed.is_empty(),
        };
        let status = &mut op.worker.status;
        status.provider_status = Some(written.provider_status(&op.provider_type, status));
        let (snapshot, ready) = (&ctx.observed.snapshot, Some(&decision.plan.ready_pools));
        let old = status.in_place_updates.as_ref();
        status.in_place_updates = in_place_updates(&ctx.desired, snapshot, ready, old);
        let mut bounds = written.bounds(status);
        raise_bounds(&mut bounds, decision.held().map(|t| t.zone));
        op.publish(bounds);
        result?;

        // An older CRD, or a webhook, can drop a field from a patch without an error.
        let dropped = generations.iter().filter(|(name, _)| unmoved(name));
        let dropped: Vec<_> = dropped
            .map(|(name, number)| (name.clone(), *number))
            .collect();
        let effective = dropped.is_empty();
        op.unchangeable.extend(dropped);
        Ok(effective)
    }

    async fn generations(&self, namespace: &str) -> Result<BTreeMap<String, i64>, Error> {
        let kind = Kind::MACHINE_DEPLOYMENT;
        let deployments: Vec<Stored> = self.seed.list(&kind, Some(namespace), "").await?;
        let entry = |Stored { metadata }| {
            (
                metadata.name().into(),
                metadata.generation.unwrap_or_default(),
            )
        };
        Ok(deployments.into_iter().map(entry).collect())
    }
}
