//! What a plan assumes, and what it cannot know.

use super::action::Action;
use super::baseline::Origin;
use super::comparison::{Comparison, Edit};
use super::report::{WorkerReport, ZoneReport};
use crate::api::ShootSpec;
use crate::plan::PoolError;
use crate::text::counted;

impl Comparison<'_> {
    pub(super) fn notes(&self, report: &WorkerReport) -> Vec<String> {
        let pools_with = |action| report.pools.iter().filter(move |p| p.action == action);
        let mut notes = Vec::new();
        if self.existing.origin == Origin::Assumed {
            let invalid = self
                .before
                .iter()
                .flat_map(|before| &before.desired.invalid);
            notes.extend(invalid.map(|PoolError { pool, error }| {
                format!(
                    "before the edit, pool {pool} is invalid and is taken to have \
                     no machines: {error}"
                )
            }));
        }
        if let Some(before) = self.before.filter(|_| self.edit == Edit::Worker) {
            let [old, new] = [before, self.after].map(|side| &side.input.cluster.shoot().spec);
            let machines = |spec: &ShootSpec| {
                let workers = spec.provider.workers.iter();
                let workers =
                    workers.map(|w| (w.name.clone(), w.machine.clone(), w.volume.clone()));
                (spec.kubernetes.version.clone(), workers.collect::<Vec<_>>())
            };
            let rolls = report.pools.iter().any(|p| p.action.changes_machines());
            if machines(old) != machines(new) && !rolls {
                notes.push("the Cluster's Shoot has other machines or another Kubernetes version, and the Worker has yet to follow; plan the two Shoots to see what rolls then".into());
            }
        }
        let touches = |z: &ZoneReport| z.action > Action::Updated && z.action < Action::Refused;
        if report
            .zones()
            .any(|zone| touches(zone) && zone.machines_at_most > zone.machines_before)
        {
            notes.push(
                "the manifests do not say how many machines run; the sums take \
                 each zone to be at its minimum"
                    .into(),
            );
        }
        if report
            .zones()
            .any(|z| z.action == Action::Deleted && z.action_now != Action::Deleted)
        {
            notes.push("nothing is deleted while a pool is invalid, refused or held".into());
        }
        for pool in pools_with(Action::Rolled) {
            let zones = self.after.desired.zones.iter();
            let raised = zones
                .filter(|z| z.pool == pool.name && z.surge_raised)
                .count();
            notes.extend((raised > 0).then(|| {
                format!(
                    "pool {}: its maxSurge leaves {} without a spare machine, so --safe-surge \
                     adds one to each; the extra machines include them",
                    pool.name,
                    counted(raised, "zone"),
                )
            }));
        }
        for pool in pools_with(Action::UpdatedInPlace) {
            let mut zones = self.after.desired.zones.iter();
            if zones.any(|z| z.pool == pool.name && z.deployment.spec.strategy.manual()) {
                notes.push(format!(
                    "pool {}: each machine is updated when you select its node, so \
                     the loss is up to you",
                    pool.name
                ));
            }
        }
        if self.existing.origin != Origin::Assumed {
            let deployments = self.existing.observed.deployments.values();
            let outdated = deployments
                .map(|d| i64::from(d.status.replicas) - i64::from(d.status.updated_replicas));
            let outdated: i64 = outdated.filter(|count| *count > 0).sum();
            if outdated > 0 {
                notes.push(format!(
                    "an earlier update is still under way, with {outdated} to go"
                ));
            }
        }
        notes
    }
}
