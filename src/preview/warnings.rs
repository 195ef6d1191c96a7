//! What the author of an edit is unlikely to have meant, or to know.

use super::action::Action;
use super::baseline::Origin;
use super::comparison::Comparison;
use super::report::{Code, PoolReport, Warning};
use crate::api::names;
use crate::plan::{Decision, DisruptionKind, Guard, PoolError, Transition, Zone, drain_warning};
use crate::text::{counted, listed};

impl Comparison<'_> {
    pub(super) fn warnings(&self, pools: &[PoolReport], decision: &Decision) -> Vec<Warning> {
        let desired = &self.after.desired;
        let mut warnings: Vec<Warning> = pools.iter().flat_map(hold_warnings).collect();
        for zones in desired.pools() {
            let own = |pool: &&PoolReport| zones.iter().any(|zone| zone.pool == pool.name);
            let Some(pool) = pools.iter().find(own).filter(|pool| !pool.zones.is_empty()) else {
                continue;
            };
            warnings.extend(self.outcome_warning(pool));
            warnings.extend(surge_warning(pool));
            warnings.extend(drain_warning(zones).map(|w| about_pool(Code::ZonesDrainFirst, &w)));
            if desired.hibernating {
                let awake = pool.zones.iter().any(|zone| zone.machines_at_most > 0);
                let text = "the shoot hibernates, so all machines go, without being drained";
                warnings.extend(awake.then(|| Warning::new(Code::Hibernates, &pool.name, text)));
            } else {
                warnings.extend(self.shrinking(pool, zones));
            }
            let transitions = decision.zones.iter().filter(|t| t.zone.pool == pool.name);
            warnings.extend(transitions.filter_map(accepted_zone_change));
        }
        let unused = desired.unused_fields.iter();
        warnings.extend(unused.map(|field| about_pool(Code::NoEffect, field)));
        // A Shoot never has the IDs, and its plan shows no class.
        if !self.through_gardener() {
            let unknown = desired.unknown_ids();
            warnings.extend(unknown.iter().map(|id| about_pool(Code::NotYetKnown, id)));
        }
        warnings.extend(renamed(pools));
        warnings
    }

    fn outcome_warning(&self, pool: &PoolReport) -> Option<Warning> {
        let mut changes = pool.zones.iter().flat_map(|zone| &zone.changes);
        let (code, text) = match (pool.action, pool.action_now) {
            // Each of Gardener's refusals has its own warning.
            (Action::Refused, _) if self.through_gardener() => return None,
            (Action::Refused, _) => (
                Code::EditRefused,
                "this edit cannot be made in place: only machines that are created later would \
                 follow it, and Gardener refuses it in a Shoot; add a new pool, then remove this \
                 one",
            ),
            (Action::Rolled, now) if !now.changes_machines() => (
                Code::AwaitsGardenlet,
                "it rolls once gardenlet derives a new nodeAgentSecretName from this edit. With \
                 the name as it is, the controller keeps the machines; to roll them without \
                 gardenlet, change that name too",
            ),
            (Action::Updated | Action::Scaled, _)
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

    fn shrinking(&self, pool: &PoolReport, zones: &[Zone]) -> Vec<Warning> {
        let shrinks = |deployment: &str| {
            let mut all = pool.disruptions.iter();
            all.any(|d| {
                matches!(d.kind, DisruptionKind::Shrink { .. }) && d.deployment == deployment
            })
        };
        let over = pool
            .zones
            .iter()
            .zip(zones)
            .filter(|(z, _)| shrinks(&z.deployment));
        let grows = pool.zones.iter().any(|z| z.action == Action::Created);
        over.map(|(zone, wanted)| {
            let (has, maximum) = (zone.machines_at_most, wanted.bounds.maximum);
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

    /// Whether a changed field is one that running machines do not follow.
    fn is_fixed_at_launch(&self, field: &str) -> bool {
        let Some(field) = field.strip_prefix("providerSpec.") else {
            return false;
        };
        let among = |parts: &[&str]| parts.iter().any(|part| field.starts_with(part));
        if self.through_gardener() {
            among(&["dataVolumes", "machine.type", "providerConfig", "volume"])
                && !among(&["providerConfig.nodeTemplate"])
        } else {
            // These mirror the pool's labels, which the nodes do get.
            !among(&["tags", "labels"])
        }
    }
}

fn about_pool(code: Code, PoolError { pool, error }: &PoolError) -> Warning {
    Warning {
        findings: Some(error.clone()),
        ..Warning::new(code, pool, error)
    }
}

fn hold_warnings(pool: &PoolReport) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut warn = |code, text: String| warnings.push(Warning::new(code, &pool.name, text));
    match &pool.held {
        Some(hold) if hold.guard == Guard::ZoneChange => {
            warn(
                Code::ZoneMoved,
                format!("{}; {}", hold.reason, hold.way_out),
            );
        }
        Some(hold) if hold.guard == Guard::TakeOver && !pool.disruptions.is_empty() => {
            let reason =
                "another controller has served this Worker, so the controller holds all of it";
            warn(Code::TakeOverHeld, format!("{reason}; {}", hold.way_out));
        }
        _ => {}
    }
    if pool.zones.iter().any(|zone| !zone.volumes.is_empty()) {
        let text = format!(
            "bound volumes would go with its machines. Unless the whole Worker is deleted, the \
             controller holds it until its claims are deleted, or the Worker's annotation {} \
             accepts the loss; the Worker's error then names the value",
            names::ACCEPT_VOLUME_LOSS
        );
        warn(Code::VolumesDestroyed, text);
    }
    warnings
}

fn surge_warning(pool: &PoolReport) -> Option<Warning> {
    let in_place = pool
        .zones
        .iter()
        .filter(|z| z.action == Action::UpdatedInPlace);
    let replaced: i64 = in_place.map(|zone| zone.impact.replaced).sum();
    let text = format!(
        "its maxSurge is above 0, so {} replaced and not updated in place; set it to 0 to keep them all",
        counted(replaced, "machine") + if replaced == 1 { " is" } else { " are" },
    );
    (replaced > 0).then(|| Warning::new(Code::SurgeReplacesMachines, &pool.name, text))
}

fn accepted_zone_change(transition: &Transition) -> Option<Warning> {
    let (zone, old) = (transition.zone, transition.former_zone?);
    let text = format!(
        "MachineDeployment {} moves from zone {old} to {}, and its machines stay in {old} until \
         they are replaced",
        zone.deployment_name(),
        zone.name,
    );
    Some(Warning::new(Code::ZoneMoved, &zone.pool, text))
}

fn renamed(pools: &[PoolReport]) -> Vec<Warning> {
    let with = |action| pools.iter().filter(move |pool| pool.action == action);
    let created: Vec<&str> = with(Action::Created).map(|pool| &*pool.name).collect();
    let text = format!(
        "it is deleted while pool {} is created. A rename keeps no machine: the new pool starts at \
         its minimum, and then all old machines go at once, regardless of maxUnavailable",
        listed(&created, 3, " or "),
    );
    with(Action::Deleted)
        .filter(|_| !created.is_empty())
        .map(|pool| Warning::new(Code::PoolRenamed, &pool.name, &text))
        .collect()
}
