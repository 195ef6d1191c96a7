//! The short form of a Shoot's plan: only the pools whose machines go or are updated in place.
//!
//! It makes the same decision as a full plan, but only about the pools that differ, and without
//! listing what else changes. That makes it quick enough for a landscape, and for admission.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::action::Action;
use super::baseline::{Existing, Side};
use super::comparison::{Comparison, Edit};
use super::hash_only::HashOnlyProvider;
use super::impact::Impact;
use crate::api::Meta;
use crate::api::machine::MachineDeployment;
use crate::delegate::{Error, Registry};
use crate::gardener::{Shoot, operations, shoot_field};
use crate::plan::{Difference, PoolError, Settings, Zone, differences};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PoolOutline {
    pub(crate) name: String,
    /// `Rolled`, `UpdatedInPlace`, `Deleted`, or `Scaled` if it only shrinks.
    pub(crate) action: Action,
    /// False if the action rests on an assumption.
    pub(crate) certain: bool,
    pub(crate) causes: Vec<Difference>,
    /// With each zone at its minimum.
    pub(crate) impact: Impact,
    /// With each zone at its maximum.
    pub(crate) impact_at_most: Impact,
}

impl Shoot {
    /// What the step from `former` to this Shoot does to running machines. Gardener has accepted
    /// both, so neither is judged.
    pub(crate) fn outline(
        &self,
        former: &Self,
        registry: &Registry,
        settings: Settings,
    ) -> Result<Vec<PoolOutline>, Error> {
        // The former Shoot has asked for its own operations already.
        let operations = |pool: &str| {
            let (old, mut new) = (
                operations::rolling(&former.stored, pool),
                operations::rolling(&self.stored, pool),
            );
            new.retain(|operation| !old.contains(operation));
            new
        };
        let sides = |provider: &HashOnlyProvider| {
            let before = former.side(provider, settings, |_| false)?;
            let after = self.side(provider, settings, |pool| !operations(pool).is_empty())?;
            Ok::<_, Error>([before, after])
        };
        // A provider that cannot read a pool, such as one with a field from a newer release, must
        // not hide its roll.
        let factory = registry.factory(&self.input.worker.spec.provider_type).ok();
        let own = factory.and_then(|factory| sides(&HashOnlyProvider(Some(factory))).ok());
        let own = own.filter(|sides| sides.iter().all(|side| side.desired.invalid.is_empty()));
        let provider = HashOnlyProvider(factory.filter(|_| own.is_some()));
        let [mut before, mut after] = own.map_or_else(|| sides(&provider), Ok)?;
        let invalid = [&before, &after]
            .into_iter()
            .flat_map(|side| &side.desired.invalid);
        let invalid = invalid.map(|PoolError { pool, error }| {
            error
                .clone()
                .rename_fields(shoot_field)
                .context(format!("pool {pool}"))
        });
        Error::merge(invalid).map_or(Ok(()), Err)?;
        drop_equal_pools(&mut before, &mut after);

        let mut existing = Existing::default();
        existing.model(Some(&before));
        let comparison = Comparison {
            factory: &provider,
            before: Some(&before),
            after: &after,
            existing: &existing,
            edit: Edit::Shoot,
            rejections: &[],
        };
        let mut pools = comparison.outline();
        for pool in &mut pools {
            self.reword(
                Some(former),
                &mut pool.causes,
                pool.action,
                &operations(&pool.name),
            );
            if pool.impact_at_most.removed > 0 && pool.action != Action::Deleted {
                pool.causes.extend(self.shrink_causes(former, &pool.name));
            }
            let guessed =
                |cause| self.is_guess(Some(former), provider.0.is_none(), &pool.name, cause);
            pool.certain = pool.causes.is_empty() || !pool.causes.iter().all(guessed);
        }
        Ok(pools)
    }

    fn shrink_causes(&self, former: &Self, pool: &str) -> Vec<Difference> {
        let size = |shoot: &Self| -> Value {
            let worker = shoot.worker(pool);
            json!({
                "hibernation.enabled": shoot.input.cluster.shoot().hibernation_enabled(),
                "maximum": worker["maximum"],
                "zones": worker["zones"],
            })
        };
        differences("", &size(former), &size(self))
    }
}

/// Leaves out the pools whose deployments and bounds stay as they are.
fn drop_equal_pools(before: &mut Side, after: &mut Side) {
    let same = |a: &Zone, b: &Zone| a.deployment == b.deployment && a.bounds == b.bounds;
    let equal = after.desired.pools().filter_map(|new| {
        let name = &new.first()?.pool;
        let old = before
            .desired
            .pools()
            .find(|old| old.iter().all(|zone| zone.pool == *name))?;
        (old.len() == new.len() && old.iter().zip(new).all(|(a, b)| same(a, b)))
            .then(|| name.clone())
    });
    let equal: BTreeSet<String> = equal.collect();
    // With a minimum of 0, hibernation does not show in a deployment.
    if before.desired.hibernating == after.desired.hibernating {
        for side in [before, after] {
            side.desired
                .zones
                .retain(|zone| !equal.contains(&zone.pool));
        }
    }
}

impl Comparison<'_> {
    fn outline(&self) -> Vec<PoolOutline> {
        let Some(largest) = self.existing.at_largest() else {
            return Vec::new();
        };
        let decision = self.judge(&largest);
        let mut pools: Vec<PoolOutline> = Vec::new();
        for transition in &decision.zones {
            let Some(live) = transition.live else {
                continue;
            };
            let action = Action::from(transition.effect).max(Action::Scaled);
            let (after, next) = (transition.final_replicas, &transition.next);
            let pool = self.add(
                &mut pools,
                (&transition.zone.pool, action),
                (live, next),
                after,
            );
            if let Some(pool) = pool.filter(|p| action.changes_machines() && p.causes.is_empty()) {
                pool.causes = self.template_causes(transition);
            }
        }
        for removal in &decision.removals {
            let stays = self
                .after
                .input
                .worker
                .spec
                .pools
                .iter()
                .any(|p| p.name == removal.pool);
            let action = if stays {
                Action::Scaled
            } else {
                Action::Deleted
            };
            let live = removal.deployment;
            self.add(&mut pools, (removal.pool, action), (live, live), 0);
        }
        pools
    }

    /// Adds one zone to its pool, unless it would keep its machines as they are. `live` is as large
    /// as it can be, and would then come to `after` machines.
    fn add<'p>(
        &self,
        pools: &'p mut Vec<PoolOutline>,
        (name, action): (&str, Action),
        (live, next): (&MachineDeployment, &MachineDeployment),
        after: i32,
    ) -> Option<&'p mut PoolOutline> {
        let smallest = self
            .existing
            .observed
            .deployments
            .get(live.metadata.name())?;
        let [fewest, most] = [smallest, live].map(|deployment| {
            let before = deployment.spec.replicas;
            Impact::new(action, before, after.min(before), &next.spec.strategy)
        });
        let changed = most.replaced + most.updated_in_place > 0;
        if !changed && most.removed == 0 {
            return None;
        }
        if pools.iter().all(|pool| pool.name != name) {
            pools.push(PoolOutline {
                name: name.into(),
                action: Action::Scaled,
                certain: true,
                causes: Vec::new(),
                impact: Impact::default(),
                impact_at_most: Impact::default(),
            });
        }
        let pool = pools.iter_mut().find(|pool| pool.name == name)?;
        if changed || action == Action::Deleted {
            pool.action = pool.action.max(action);
        }
        pool.impact = pool.impact + fewest;
        pool.impact_at_most = pool.impact_at_most + most;
        changed.then_some(pool)
    }
}
