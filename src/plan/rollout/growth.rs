//! Lets a paused zone grow, although a machine of its old template can no longer join.
//!
//! While a deployment is paused MCM creates no MachineSet, and gives new replicas to the only set
//! that has any. If two sets have some, it fills the new one up to the replicas plus the surge. So
//! we create the new set, and take from the old ones the machines that have not joined.
//!
//! With 3 old machines, a surge of 1 and 4 replicas, the new set gets 2. It must not reach all the
//! replicas, because MCM then empties the old sets. That is why more old machines than the surge
//! are needed.

use serde_json::json;

use super::roll::Roll;
use crate::api::machine::MachineSet;
use crate::api::{Kind, names};
use crate::delegate::Limit;
use crate::machines::{Observed, Stage};
use crate::plan::change::Change;
use crate::text::digest;

const REASON: &str = "the paused zone needs a machine, and one of the old class cannot join";

pub(super) enum Growth {
    /// MCM can give it what it needs.
    Unhindered,
    /// The write for the new set, and in a second stage those for the old ones.
    FromNewClass([Vec<Change>; 2]),
    Impossible,
}

/// How a held zone gets another machine. `may_use_new_class` is false if that class is suspect.
pub(super) fn plan(roll: &Roll, observed: &Observed, may_use_new_class: bool) -> Growth {
    let snapshot = &observed.snapshot;
    let wanted = (&roll.wanted().spec.template).into();
    let (mut new_set, mut old_sets, mut joined_old) = (None, Vec::new(), 0);
    for (name, state) in &snapshot.sets {
        let own = *state.deployment == *roll.name() && !state.deleting;
        let Some(set) = observed.sets.get(name).filter(|_| own) else {
            continue;
        };
        if state.template == wanted {
            new_set = Some(set);
        } else if state.desired > 0 {
            let joined = (snapshot.machines.values()).filter(|m| {
                *m.set == **name && !m.deleting && (m.stage == Stage::Joined || m.is_preserved())
            });
            let joined = i32::try_from(joined.count()).unwrap_or(i32::MAX);
            joined_old += joined.min(state.desired);
            old_sets.push((set, joined));
        }
    }
    if old_sets
        .iter()
        .all(|(set, _)| roll.can_join(&set.spec.template))
    {
        return Growth::Unhindered;
    }

    let (strategy, replicas) = (&roll.live.spec.strategy, roll.wanted().spec.replicas);
    let limit = strategy.limits().and_then(|l| l.max_surge.as_ref());
    let surge = Limit::resolve(limit, replicas, true);
    let rolling = !strategy.in_place() && !roll.wanted().spec.strategy.in_place();
    if !may_use_new_class || !rolling || surge == 0 || joined_old <= surge {
        return Growth::Impossible;
    }
    if !roll.lacks_machine() {
        return Growth::Unhindered;
    }
    let first = match new_set {
        None => Some(create(roll)),
        Some(set) => (set.spec.replicas == 0).then(|| scale(set, 1)),
    };
    let second = (old_sets.into_iter())
        .filter(|(set, joined)| set.spec.replicas > *joined)
        .map(|(set, joined)| scale(set, joined).of_pool(roll.pool));
    let first = first.into_iter().map(|change| change.of_pool(roll.pool));
    Growth::FromNewClass([first.collect(), second.collect()])
}

fn scale(set: &MachineSet, replicas: i32) -> Change {
    let patch = json!({"spec": {"replicas": replicas}});
    Change::patch_unchanged(Kind::MACHINE_SET, &set.metadata, patch, REASON)
}

/// A set of one machine for the wanted template. MCM knows it by that, whatever its hash label.
fn create(roll: &Roll) -> Change {
    let spec = &roll.wanted().spec;
    let mut template = spec.template.clone();
    let hash = digest(&json!([template.metadata, template.spec.class.name]).to_string());
    let name = format!("{}-{}", roll.name(), hash.get(..5).unwrap_or_default());
    let mut selector = json!(spec.selector);
    selector["matchLabels"][names::TEMPLATE_HASH_LABEL] = hash.as_str().into();
    (template.metadata.labels).insert(names::TEMPLATE_HASH_LABEL.into(), hash);
    let owner = Kind::MACHINE_DEPLOYMENT.manifest(&json!({
        "name": roll.name(),
        "uid": roll.live.metadata.uid,
        "controller": true,
        "blockOwnerDeletion": true,
    }));
    let set = json!({
        "metadata": {"name": name, "labels": template.metadata.labels, "ownerReferences": [owner]},
        "spec": {
            "replicas": 1,
            "minReadySeconds": spec.min_ready_seconds,
            "selector": selector,
            "template": template,
        },
    });
    Change::create(Kind::MACHINE_SET, &name, &set, REASON)
}
