//! Asks for the decision, and sorts it into pools.

use super::action::Action;
use super::baseline::{Existing, Origin, Side};
use super::report::{PoolReport, WorkerReport, ZoneReport, total};
use crate::delegate::DelegateFactory;
use crate::machines::Observed;
use crate::plan::rollout::Controls;
use crate::plan::{
    self, Consents, Decision, Difference, Disruption, DisruptionKind, Guard, Hold, Intent,
    PoolState, Reconcile, Situation,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edit {
    Worker,
    /// An edit of a Shoot. What Gardener refuses in it never reaches the Worker.
    Shoot,
    Deletion,
}

pub(super) struct Comparison<'a> {
    pub(super) factory: &'a dyn DelegateFactory,
    pub(super) before: Option<&'a Side>,
    pub(super) after: &'a Side,
    pub(super) existing: &'a Existing,
    pub(super) edit: Edit,
    /// What Gardener has against the edit of a Shoot.
    pub(super) rejections: &'a [crate::gardener::Rejection],
}

impl Comparison<'_> {
    pub(super) fn through_gardener(&self) -> bool {
        self.edit == Edit::Shoot
    }

    pub(super) fn judge<'a>(&'a self, observed: &'a Observed) -> Decision<'a> {
        let desired = &self.after.desired;
        let intent = match self.edit {
            Edit::Deletion => Intent::Delete {
                desired,
                observed,
                credentials: None,
            },
            Edit::Worker | Edit::Shoot => Intent::Reconcile(Reconcile {
                take_over: self.existing.take_over.as_ref(),
                ..Reconcile::new(desired, observed)
            }),
        };
        let mut controls = Controls::new(&self.after.input, jiff::Timestamp::now());
        controls.policies.clone_from(&self.existing.policies);
        plan::judge(&Situation {
            intent,
            consents: Consents::of_worker(&self.after.input.worker.metadata),
            volumes: &self.existing.volumes(),
            controls: Some(&controls),
        })
    }

    pub(super) fn report(&self) -> WorkerReport {
        let worker = &self.after.input.worker;
        let mut report = WorkerReport::new("Worker", worker.namespace(), worker.name());
        report.counted = self.existing.origin != Origin::Assumed;

        // Where the machines are not counted, the numbers are those of the smallest zones, and what
        // may be lost is that of the largest.
        let decision = self.judge(&self.existing.observed);
        let largest = self.existing.at_largest();
        let worst = largest.as_ref().map(|observed| self.judge(observed));
        let worst = worst.as_ref().unwrap_or(&decision);

        let zones = decision.zones.iter();
        let mut zones: Vec<(&str, ZoneReport)> =
            zones.map(|t| (&*t.zone.pool, self.zone(t))).collect();
        let deleting = worst.serves_all_pools();
        zones.extend(
            (decision.removals.iter()).map(|r| (r.pool, self.removal(r.deployment, deleting))),
        );

        let wanted = worker.spec.pools.iter().map(|pool| pool.name.as_str());
        let names: Vec<&str> = wanted.chain(zones.iter().map(|(pool, _)| *pool)).collect();
        for name in names {
            if report.pools.iter().all(|pool| pool.name != name) {
                let own = zones.extract_if(.., |(pool, _)| *pool == name);
                let own = own.map(|(_, zone)| zone).collect();
                report.pools.push(self.pool(name, own, worst));
            }
        }
        report.impact = total(report.zones());
        report.disrupts = worst.disruptions.iter().any(Disruption::changes_machines);
        report.warnings = self.warnings(&report.pools, worst);
        report.notes = self.notes(&report);
        report
    }

    fn pool(&self, name: &str, mut zones: Vec<ZoneReport>, decision: &Decision) -> PoolReport {
        let disruptions = decision.disruptions.iter();
        let disruptions: Vec<&Disruption> = disruptions
            .filter(|d| d.pool.as_deref() == Some(name))
            .collect();
        let state = decision.state(name);
        let moved = matches!(state, PoolState::Held(hold) if hold.guard == Guard::ZoneChange);
        if moved {
            zones.clear();
        }
        for zone in &mut zones {
            self.add_volumes(zone, name, &disruptions);
        }
        let mut pool = PoolReport::new(name, zones);
        pool.disruptions = disruptions.iter().map(|&d| d.into()).collect();
        match state {
            PoolState::Active => {}
            PoolState::Held(hold) => pool.held = Some(self.reword(hold)),
            PoolState::Invalid(error) => {
                (pool.action, pool.error) = (Action::Invalid, Some(error.clone()));
            }
        }
        if moved {
            (pool.action, pool.causes) = (Action::Refused, zone_changes(name, decision));
        }
        pool
    }

    fn add_volumes(&self, zone: &mut ZoneReport, pool: &str, disruptions: &[&Disruption]) {
        // The controller knows nothing yet of a roll that waits for gardenlet to follow the edit.
        let later = zone.action == Action::Rolled && !zone.action_now.changes_machines();
        let later = later.then(|| {
            let kind = DisruptionKind::Removal;
            let mut roll = Disruption::new(kind, Some(pool), &zone.deployment, Vec::new());
            roll.count = zone.machines_at_most.try_into().unwrap_or(0);
            roll
        });
        let own = disruptions.iter().copied().chain(&later);
        let own: Vec<&Disruption> = own.filter(|d| d.deployment == zone.deployment).collect();
        if zone.action != Action::Refused {
            zone.volumes = self.existing.volumes();
            zone.volumes
                .retain(|volume| own.iter().any(|d| d.endangers(volume)));
        }
    }

    /// Rewords a hold's way out into one that the reader of a plan can take.
    fn reword(&self, hold: &Hold) -> Hold {
        let way_out = match hold.guard {
            // A Shoot's owner cannot annotate the Worker.
            Guard::ZoneChange if self.through_gardener() => {
                "keep the order and only append zones, or move to a new pool"
            }
            // The code depends on class names and claims as the controller will find them.
            Guard::BoundVolumes => {
                "move the data and delete the claims, or accept the loss with the annotation that \
                 the Worker's error will name"
            }
            _ => return hold.clone(),
        };
        Hold {
            way_out: way_out.into(),
            ..hold.clone()
        }
    }
}

fn zone_changes(pool: &str, decision: &Decision) -> Vec<Difference> {
    let own = decision.zones.iter().filter(|t| t.zone.pool == pool);
    let changes = own.enumerate().filter_map(|(index, transition)| {
        Some(Difference {
            field: format!("zones[{index}]"),
            old: transition.former_zone?.into(),
            new: transition.zone.name.as_str().into(),
        })
    });
    changes.collect()
}
