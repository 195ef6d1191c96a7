//! The one decision: list the disruptions, ask the guards, and plan what is not held.

use super::decision::{Decision, Plan, Removal};
use super::desired::Desired;
use super::disruption::{self, Disruption, DisruptionKind};
use super::situation::{Intent, Reconcile, Situation};
use super::transition::transitions;
use super::{command, delete, guards, reconcile, restore, rollout};
use crate::api::Meta;
use crate::machines::Observed;

/// Decides what happens to the machines of one Worker now.
pub(crate) fn decide<'a>(situation: &Situation<'a, '_>) -> Decision<'a> {
    let mut decision = judge(situation);
    if decision.holds_everything() {
        decision.plan = Plan::default();
    } else if let Some(request) = situation.reconcile().filter(|_| !decision.plan.restores) {
        decision.plan = reconcile::plan(&request, &decision);
    } else if let Intent::Supervise(observed) = situation.intent {
        decision.plan.deployments = vec![reconcile::outside_active_pools(observed, &decision)];
    }
    decision
}

/// The first step of [`decide`]: what becomes of each zone, and what is held. Its `plan` is not
/// finished, and must not be carried out.
pub(crate) fn judge<'a>(situation: &Situation<'a, '_>) -> Decision<'a> {
    let mut decision = match situation.intent {
        Intent::Reconcile(request) => match restore::remaining(&request) {
            Ok(None) => compare(&request),
            Ok(Some(plan)) => Decision {
                plan,
                ..Decision::default()
            },
            Err(why) => {
                let mut decision = compare(&request);
                let kind = DisruptionKind::Orphaning(why);
                decision
                    .disruptions
                    .push(Disruption::new(kind, None, "", Vec::new()));
                decision
            }
        },
        Intent::Supervise(_) => Decision::default(),
        Intent::Delete {
            desired,
            observed,
            credentials,
        } => {
            let mut decision = remove(desired, observed, |_| true, &DisruptionKind::Removal);
            decision
                .disruptions
                .extend(strays(observed, DisruptionKind::Deletion));
            decision.plan = delete::plan(desired, observed, credentials);
            decision
        }
        Intent::Command(request) => command::decide(&request),
    };

    for hold in guards::check(&decision.disruptions, situation) {
        if hold.waived {
            decision.waived.push(hold);
        } else {
            decision.holds.push(hold);
        }
    }

    if decision.holds_everything() {
        return decision;
    }
    if let Some(request) = situation.reconcile().filter(|_| !decision.plan.restores) {
        rollout::pace(
            &mut decision,
            request.observed,
            Some(request.desired),
            situation,
        );
    } else if let Intent::Supervise(observed) = situation.intent {
        rollout::pace(&mut decision, observed, None, situation);
    }
    decision
}

/// Compares the pools with what runs.
fn compare<'a>(request: &Reconcile<'a>) -> Decision<'a> {
    let Reconcile {
        desired, observed, ..
    } = *request;
    let wanted = desired.deployment_names();
    let unwanted = |removal: &Removal| {
        // An invalid pool has no names to compare, so its deployments only seem unwanted.
        !wanted.contains(removal.deployment.metadata.name())
            && desired.invalid.iter().all(|e| e.pool != removal.pool)
    };
    let kind = if desired.hibernating {
        DisruptionKind::Hibernation
    } else {
        DisruptionKind::Removal
    };
    let mut decision = remove(desired, observed, unwanted, &kind);
    decision.invalid = &desired.invalid;
    decision.zones = transitions(desired, observed);

    let running = observed.snapshot.by_deployment();
    let of_zones = decision.zones.iter().flat_map(|transition| {
        let own = running.get(transition.zone.deployment_name());
        let own = own.map_or(&[][..], Vec::as_slice);
        disruption::of_transition(transition, own, &observed.snapshot, desired.hibernating)
    });
    decision.disruptions.splice(0..0, of_zones);
    if desired.hibernating {
        decision.disruptions.extend(strays(observed, kind));
    }
    decision
}

/// Decides the removal of the deployments that pass `test`.
fn remove<'a>(
    desired: &'a Desired,
    observed: &'a Observed,
    test: impl Fn(&Removal) -> bool,
    kind: &DisruptionKind,
) -> Decision<'a> {
    let removal = |deployment| Removal {
        pool: desired.pool_of(deployment),
        deployment,
    };
    let removals = observed.deployments.values().map(removal);
    let removals: Vec<Removal> = removals.filter(test).collect();

    let running = observed.snapshot.by_deployment();
    let standing = removals
        .iter()
        .filter(|r| !r.deployment.metadata.is_deleting());
    let disruptions = standing
        .map(|Removal { pool, deployment }| {
            let own = running.get(deployment.metadata.name());
            let own = own.map_or(&[][..], Vec::as_slice);
            Disruption::of_all(kind.clone(), pool, deployment, own)
        })
        .collect();
    Decision {
        removals,
        disruptions,
        ..Decision::default()
    }
}

/// The disruption of the machines that have no deployment. They go only when all machines do.
fn strays(observed: &Observed, kind: DisruptionKind) -> Option<Disruption> {
    let mut running = observed.snapshot.by_deployment();
    running.retain(|deployment, _| !observed.deployments.contains_key(*deployment));
    let names = running.values().flatten().map(|(name, _)| (*name).into());
    (!running.is_empty()).then(|| Disruption::new(kind, None, "", names.collect()))
}
