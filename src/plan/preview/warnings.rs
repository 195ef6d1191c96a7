//! What the author of an edit is unlikely to have meant, or to know.

use super::report::Code;
use super::{Comparison, Origin, PoolReport, Verdict, Warning, WorkerReport};
use crate::plan::desired::drain_warning;
use crate::plan::{Desired, Fault, Group, guard, listed};

impl Comparison<'_> {
    /// `desired` has the pools that the controller goes on with.
    pub(super) fn warn(&self, desired: &Desired, report: &mut WorkerReport) {
        let mut warnings = Vec::new();
        for groups in desired.pools() {
            let of_groups = |pool: &&PoolReport| groups.iter().any(|g| g.pool == pool.name);
            let Some(pool) = report.pools.iter().find(of_groups) else {
                continue;
            };
            warnings.extend(self.outcome_warning(pool));
            warnings.extend(drain_warning(groups).map(|message| Warning {
                code: Code::ZonesDrainFirst,
                pool: pool.name.clone(),
                message,
            }));
            if desired.hibernating {
                let awake = pool.zones.iter().any(|zone| zone.machines_at_most > 0);
                let text = "the shoot hibernates, so all machines go, without being drained";
                warnings.extend(awake.then(|| Warning::new(Code::Hibernates, &pool.name, text)));
            } else {
                warnings.extend(self.shrinking(pool, groups));
            }
            warnings.extend(groups.iter().filter_map(|group| self.moved(group)));
        }
        let unknown = |Fault { pool, error }| Warning::new(Code::NotYetKnown, &pool, error);
        // A Shoot never has the IDs, and its plan shows no class.
        if !self.through_gardener {
            warnings.extend(desired.unknown_ids().into_iter().map(unknown));
        }
        warnings.extend(renamed(&report.pools));
        report.warnings.extend(warnings);
    }

    fn outcome_warning(&self, pool: &PoolReport) -> Option<Warning> {
        let mut changes = pool.zones.iter().flat_map(|zone| &zone.changes);
        let (code, text) = match (pool.action, pool.action_now) {
            (Verdict::Refused, _) if self.through_gardener => (
                Code::EditRefused,
                "Gardener refuses this edit, since it cannot be made in place; add a new pool, \
                 then remove this one",
            ),
            (Verdict::Refused, _) => (
                Code::EditRefused,
                "this edit cannot be made in place: only machines that are created later would \
                 follow it, and Gardener refuses it in a Shoot; add a new pool, then remove this \
                 one",
            ),
            (Verdict::Rolled, now) if !now.changes_machines() => (
                Code::AwaitsGardenlet,
                "it rolls once gardenlet derives a new nodeAgentSecretName from this edit. With \
                 the name as it is, the controller keeps the machines; to roll them without \
                 gardenlet, change that name too",
            ),
            (Verdict::Updated | Verdict::Scaled, _)
                if changes.any(|d| self.is_fixed_at_launch(&d.field)) =>
            {
                (
                    Code::NewMachinesOnly,
                    "the running machines stay as they were launched; only those \
                     that are created later get the changed provider settings",
                )
            }
            _ => return None,
        };
        Some(Warning::new(code, &pool.name, text))
    }

    fn shrinking(&self, pool: &PoolReport, groups: &[Group]) -> Vec<Warning> {
        let zones = pool.zones.iter().zip(groups);
        let over = zones.filter(|(zone, group)| zone.machines_at_most > group.bounds.maximum);
        let grows = pool.zones.iter().any(|z| z.action == Verdict::Created);
        over.map(|(zone, group)| {
            let (has, maximum) = (zone.machines_at_most, group.bounds.maximum);
            let name = match zone.zone.as_str() {
                "" => "it".into(),
                name => format!("zone {name}"),
            };
            let fact = if self.existing.origin == Origin::Assumed {
                format!("{name} may have {has} machines and would shrink to {maximum}")
            } else {
                format!("{name} shrinks from {has} to {maximum} machines")
            };
            let why = if grows {
                "once the new zones are available, because all zones share the pool's maximum"
            } else if zone.zone.is_empty() {
                "as its maximum falls"
            } else {
                "as its share of the pool's maximum falls"
            };
            let text = format!("{fact} {why}; raise the maximum to keep them");
            Warning::new(Code::ZoneShrinks, &pool.name, text)
        })
        .collect()
    }

    pub(super) fn refused_move(&self, Fault { pool, error }: &Fault) -> Warning {
        // A Shoot's owner cannot annotate the Worker, as the controller's message suggests.
        let for_owners = "its zones are reordered or replaced, which would point machines at \
                          another zone than they run in; keep the order and only append zones, or \
                          move to a new pool";
        if self.through_gardener {
            Warning::new(Code::ZoneMoved, pool, for_owners)
        } else {
            Warning::new(Code::ZoneMoved, pool, error)
        }
    }

    /// Whether a changed field is one that running machines do not follow.
    fn is_fixed_at_launch(&self, field: &str) -> bool {
        let Some(field) = field.strip_prefix("providerSpec.") else {
            return false;
        };
        let among = |parts: &[&str]| parts.iter().any(|part| field.starts_with(part));
        if self.through_gardener {
            among(&["dataVolumes", "providerConfig", "volume"])
                && !among(&["providerConfig.nodeTemplate"])
        } else {
            // These mirror the pool's labels, which the nodes do get.
            !among(&["tags", "labels"])
        }
    }

    /// A move that the Worker's annotation accepts.
    fn moved(&self, group: &Group) -> Option<Warning> {
        let old = guard::former_zone(group, &self.existing.observed)?;
        let text = format!(
            "MachineDeployment {} moves from zone {old} to {}, and its machines stay in {old} \
             until they are replaced",
            group.name(),
            group.zone,
        );
        Some(Warning::new(Code::ZoneMoved, &group.pool, text))
    }
}

fn renamed(pools: &[PoolReport]) -> Vec<Warning> {
    let with = |action| pools.iter().filter(move |pool| pool.action == action);
    let created: Vec<&str> = with(Verdict::Created).map(|pool| &*pool.name).collect();
    let text = format!(
        "it is deleted while pool {} is created. A rename keeps no machine: the new pool starts at \
         its minimum, and then all old machines go at once, regardless of maxUnavailable",
        listed(&created, 3, " or "),
    );
    with(Verdict::Deleted)
        .filter(|_| !created.is_empty())
        .map(|pool| Warning::new(Code::PoolRenamed, &pool.name, &text))
        .collect()
}
