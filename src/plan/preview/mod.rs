//! Says beforehand what a reconcile would do, by asking the planner that the controller asks.
//!
//! ```text
//! Worker after ───▶ Desired ─┐
//!                            ├─▶ transitions ─▶ zones ─▶ WorkerReport
//! seed, files, or the ──▶ Existing                ▲
//! Worker before, settled                 causes, impact, warnings
//! ```

mod baseline;
mod causes;
mod impact;
mod outline;
mod report;
#[cfg(test)]
mod tests;
mod volumes;
mod warnings;
mod zones;

pub(super) use baseline::Side;
pub(crate) use baseline::{Existing, Origin, assume_user_data};
pub(super) use causes::SECRET_NAME;
pub(crate) use impact::Impact;
pub(super) use outline::{ASSUMED_FIELDS, Outline};
pub(crate) use report::{PoolReport, Report, Verdict, Warning, WorkerReport, ZoneReport};

use serde_json::Value;

use super::transition::{transitions, unwanted};
use super::{Desired, Difference, Fault, Settings, guard, with_fields};
use crate::api::ShootSpec;
use crate::api::machine::MachineDeployment;
use crate::api::{Meta, names};
use crate::delegate::{DelegateFactory, Error, Input};

/// The plan for a Worker that becomes `after`.
///
/// Without `existing`, the machines are those that `before` would have settled into.
pub(crate) fn worker(
    factory: &dyn DelegateFactory,
    settings: Settings,
    mut before: Option<Input>,
    existing: Option<Existing>,
    mut after: Input,
) -> Result<WorkerReport, Error> {
    // A file may lack the status. An edit never changes it, so the IDs of one side hold for both.
    if let (Some(before), Some(status)) = (
        before.as_mut().filter(|_| existing.is_none()),
        &after.worker.status.provider_status,
    ) {
        fill_status(before, status);
    }
    let before = match before.map(|input| Side::former(factory, input, settings)) {
        Some(Err(error)) if existing.is_none() => {
            return Err(Error::new(format!("before the edit: {error}")));
        }
        before => before.and_then(Result::ok),
    };
    let mut existing = existing.unwrap_or_else(|| Existing::settled(before.as_ref()));
    if let Some(before) = before.as_ref().filter(|_| existing.origin != Origin::Seed) {
        existing.complete(before);
        // The status has the IDs from the cloud, and images that the CloudProfile drops.
        let saved = before.input.worker.status.provider_status.as_ref();
        let status = before
            .desired
            .provider_status(factory.provider_type(), saved);
        fill_status(&mut after, &status);
    }
    if let Some((hooks, before)) = factory.dependencies().zip(before.as_ref()) {
        let foreseen = hooks.foresee(&before.input, &after)?.saved;
        let status = &mut after.worker.status.provider_status;
        if !foreseen.is_empty() {
            *status = Some(with_fields(
                factory.provider_type(),
                status.as_ref(),
                foreseen,
            ));
        }
    }
    let comparison = Comparison {
        factory,
        before: before.as_ref(),
        after: &Side::new(factory, after, settings)?,
        existing: &existing,
        through_gardener: false,
    };
    Ok(comparison.report())
}

/// Adds the fields that the input's `providerStatus` lacks.
fn fill_status(input: &mut Input, from: &Value) {
    let mut fields = from.as_object().cloned().unwrap_or_default();
    let status = &mut input.worker.status.provider_status;
    if let Some(Value::Object(own)) = status.take() {
        fields.extend(own);
    }
    *status = Some(fields.into());
}

pub(super) struct Comparison<'a> {
    pub(super) factory: &'a dyn DelegateFactory,
    pub(super) before: Option<&'a Side>,
    pub(super) after: &'a Side,
    pub(super) existing: &'a Existing,
    /// The edit is to a Shoot, so what Gardener refuses never reaches the Worker.
    pub(super) through_gardener: bool,
}

impl Comparison<'_> {
    pub(super) fn report(&self) -> WorkerReport {
        let (worker, observed) = (&self.after.input.worker, &self.existing.observed);
        let mut report = WorkerReport::new("Worker", worker.namespace(), worker.name());
        report.counted = self.existing.origin != Origin::Assumed;

        let mut desired = self.after.desired.clone();
        let moves = guard::zone_moves(&worker.metadata, &desired, observed);
        desired.reject(moves.clone());
        let mut zones: Vec<(String, ZoneReport)> = transitions(&desired, observed)
            .iter()
            .map(|transition| (transition.group.pool.clone(), self.zone(transition)))
            .collect();
        zones.extend(self.removals(&desired));

        let wanted = worker.spec.pools.iter().map(|pool| pool.name.clone());
        let names: Vec<String> = wanted
            .chain(zones.iter().map(|(pool, _)| pool.clone()))
            .collect();
        for name in names {
            if report.pools.iter().any(|pool| pool.name == name) {
                continue;
            }
            let own = zones.extract_if(.., |(pool, _)| *pool == name);
            let mut pool = PoolReport::new(&name, own.map(|(_, zone)| zone).collect());
            match desired.faults.iter().find(|fault| fault.pool == name) {
                Some(fault) if moves.contains(fault) => {
                    (pool.action, pool.causes) = (Verdict::Refused, self.zone_moves(&name));
                    report.warnings.push(self.refused_move(fault));
                }
                Some(fault) => {
                    (pool.action, pool.error) = (Verdict::Invalid, Some(fault.error.to_string()));
                }
                None => {}
            }
            report.pools.push(pool);
        }
        report.impact = Impact::of_all(report.pools.iter().flat_map(|pool| &pool.zones));
        self.warn(&desired, &mut report);
        report.notes = self.notes(&report);
        report
    }

    /// The deployments that no pool asks for, by the pool that they were of.
    fn removals(&self, desired: &Desired) -> Vec<(String, ZoneReport)> {
        // The controller deletes nothing while a pool is at fault, but it will once that is cured.
        let mut cured = desired.clone();
        let faults = std::mem::take(&mut cured.faults);
        let going = unwanted(&cured, &self.existing.observed).into_iter();
        going
            .filter(|live| !live.metadata.is_deleting())
            .map(|live| {
                (
                    self.pool_of(live).to_owned(),
                    self.removal(live, faults.is_empty()),
                )
            })
            .filter(|(pool, _)| faults.iter().all(|fault| fault.pool != *pool))
            .collect()
    }

    fn pool_of<'a>(&self, live: &'a MachineDeployment) -> &'a str {
        let name = live.metadata.name();
        // Older Go extensions set no label, and name a deployment {technical ID}-{pool}-z{number}.
        let from_name = || {
            let rest = name.strip_prefix(self.after.input.technical_id())?;
            let rest = rest.strip_prefix('-')?;
            let zoned = rest.rsplit_once("-z");
            let zoned = zoned.filter(|(_, number)| number.parse::<u16>().is_ok());
            Some(zoned.map_or(rest, |(pool, _)| pool))
        };
        let label = live.metadata.label(names::POOL_LABEL);
        label.or_else(from_name).unwrap_or(name)
    }

    fn zone_moves(&self, pool: &str) -> Vec<Difference> {
        let groups = self.after.desired.groups.iter().filter(|g| g.pool == pool);
        let moves = groups.enumerate().filter_map(|(index, group)| {
            Some(Difference {
                field: format!("zones[{index}]"),
                old: guard::former_zone(group, &self.existing.observed)?.into(),
                new: group.zone.as_str().into(),
            })
        });
        moves.collect()
    }

    fn notes(&self, report: &WorkerReport) -> Vec<String> {
        let zones = || report.pools.iter().flat_map(|pool| &pool.zones);
        let mut notes = Vec::new();
        if self.existing.origin == Origin::Assumed {
            let faults = self.before.iter().flat_map(|before| &before.desired.faults);
            notes.extend(faults.map(|Fault { pool, error }| {
                format!(
                    "before the edit, pool {pool} is invalid and is taken to have \
                     no machines: {error}"
                )
            }));
        }
        if let Some(before) = self.before.filter(|_| !self.through_gardener) {
            let [old, new] = [before, self.after].map(|side| &side.input.cluster.shoot().spec);
            let machines = |spec: &ShootSpec| {
                let workers = spec.provider.workers.iter();
                let workers =
                    workers.map(|w| (w.name.clone(), w.machine.clone(), w.volume.clone()));
                (spec.kubernetes.version.clone(), workers.collect::<Vec<_>>())
            };
            if machines(old) != machines(new)
                && !report
                    .pools
                    .iter()
                    .any(|pool| pool.action.changes_machines())
            {
                notes.push("the Cluster's Shoot has other machines or another Kubernetes version, and the Worker has yet to follow; plan the two Shoots to see what rolls then".into());
            }
        }
        let touches = |z: &ZoneReport| z.action > Verdict::Updated && z.action < Verdict::Refused;
        if zones().any(|zone| touches(zone) && zone.machines_at_most > zone.machines_before) {
            notes.push(
                "the files do not say how many machines run; the sums take \
                 each zone to be at its minimum"
                    .into(),
            );
        }
        if zones().any(|z| z.action == Verdict::Deleted && z.action_now != Verdict::Deleted) {
            notes.push("nothing is deleted while a pool is invalid or refused".into());
        }
        for pool in report
            .pools
            .iter()
            .filter(|p| p.action == Verdict::UpdatedInPlace)
        {
            let mut groups = self.after.desired.groups.iter();
            if groups.any(|g| g.pool == pool.name && g.deployment.spec.strategy.manual()) {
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
