//! What becomes of each MachineDeployment, and why.

use std::collections::BTreeMap;

use serde_json::json;

use super::desired::drain_warning;
use super::difference::{Difference, differences, listed, roll_causes};
use super::objects::AUTOSCALER_ANNOTATIONS;
use super::replicas::{self, Size};
use super::{Change, Desired, Group, Notice, Observed};
use crate::api::machine::MachineDeployment;
use crate::api::{Kind, Meta, names};

/// What happens to a deployment and its machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Unchanged,
    /// The deployment changes, but the machines stay.
    Updated,
    Scaled,
    Created,
    InPlace,
    Rolled,
}

#[derive(Clone, Debug)]
pub(crate) struct Transition<'a> {
    pub(crate) group: &'a Group,
    /// All groups of its pool.
    pool: &'a [Group],
    pub(crate) live: Option<&'a MachineDeployment>,
    pub(crate) next: MachineDeployment,
    pub(crate) effect: Effect,
    pub(crate) causes: Vec<Difference>,
}

/// One transition for each of the desired groups.
pub(crate) fn transitions<'a>(desired: &'a Desired, observed: &'a Observed) -> Vec<Transition<'a>> {
    let of_pool = |pool: &'a [Group]| {
        let sizes = replicas::sizes(pool, observed, desired.hibernating);
        pool.iter()
            .zip(sizes)
            .map(move |(group, size)| Transition::new(group, pool, size, observed))
    };
    desired.pools().flat_map(of_pool).collect()
}

/// The deployments that no pool asks for. None while a pool is at fault: they may be its own.
pub(crate) fn unwanted<'a>(
    desired: &Desired,
    observed: &'a Observed,
) -> Vec<&'a MachineDeployment> {
    let wanted = desired.deployment_names();
    let deployments = observed.deployments.values();
    deployments
        .filter(|d| desired.faults.is_empty() && !wanted.contains(d.metadata.name()))
        .collect()
}

/// Counts the deployments as up to date whose spec a patch has failed to change at that generation.
///
/// An older CRD, or a webhook, can drop a field without an error. Waiting for it would never end.
pub(crate) fn accept_unchangeable(
    desired: &Desired,
    observed: &mut Observed,
    generations: &BTreeMap<String, i64>,
) {
    if generations.is_empty() {
        return;
    }
    let unmoved = |t: &Transition<'_>| {
        !t.changes_machines()
            && t.next
                .metadata
                .generation
                .is_some_and(|now| generations.get(t.group.name()) == Some(&now))
    };
    let accepted: Vec<_> = transitions(desired, observed)
        .into_iter()
        .filter(unmoved)
        .map(|t| t.next)
        .collect();
    for next in accepted {
        if let Some(live) = observed.deployments.get_mut(next.metadata.name()) {
            live.spec = next.spec;
        }
    }
}

impl<'a> Transition<'a> {
    fn new(group: &'a Group, pool: &'a [Group], size: Size, observed: &'a Observed) -> Self {
        let live = observed.deployments.get(group.name());
        let mut next = live.map_or_else(
            || group.deployment.clone(),
            |live| merged(live, &group.deployment),
        );
        next.spec.replicas = size.replicas;
        next.metadata
            .annotate(names::ARRIVING, size.arriving.then(|| "true".into()));
        let (effect, causes) = match live {
            None => (Effect::Created, Vec::new()),
            Some(live) if *live == next => (Effect::Unchanged, Vec::new()),
            Some(live) => compare(live, &next, group, observed),
        };
        Self {
            group,
            pool,
            live,
            next,
            effect,
            causes,
        }
    }

    /// Whether MCM will bring every machine to a new template.
    pub(crate) fn changes_machines(&self) -> bool {
        matches!(self.effect, Effect::Rolled | Effect::InPlace)
    }

    pub(super) fn change(&self) -> Option<Change> {
        let kind = Kind::MACHINE_DEPLOYMENT;
        let mut change = match self.live {
            None => Change::create(kind, self.group.name(), &self.next, "a pool asks for it"),
            Some(live) => Change::patch(
                kind,
                &live.metadata,
                (live, &self.next),
                listed(&self.causes, 5, "; "),
            )?,
        };
        let replaces = self.changes_machines()
            && self.live.is_some_and(|d| d.spec.replicas > 0)
            && self.next.spec.replicas > 0;
        if replaces {
            change.roll = Some(super::roll_category::of(&self.causes));
            let (reason, what) = match self.effect {
                Effect::InPlace => ("InPlaceUpdateStarted", "updating its machines in place"),
                _ => ("RollStarted", "replacing its machines"),
            };
            let text = format!(
                "pool {}: {what} because of {}",
                self.group.pool, change.reason
            );
            change.notices.push(Notice {
                warning: false,
                reason,
                text,
            });
        }
        let new_limits = self
            .live
            .is_none_or(|live| live.spec.strategy != self.next.spec.strategy);
        if self.group.drains_first && (replaces || new_limits) {
            let warning = drain_warning(self.pool);
            change.notices.extend(warning.map(|text| Notice {
                warning: true,
                reason: "ZonesDrainFirst",
                text,
            }));
        }
        Some(change.of_pool(&self.group.pool))
    }
}

/// `live` with the fields that are ours taken from `wanted`.
fn merged(live: &MachineDeployment, wanted: &MachineDeployment) -> MachineDeployment {
    let mut next = live.clone();
    let labels = wanted.metadata.labels.clone().unwrap_or_default();
    next.metadata.labels.get_or_insert_default().extend(labels);
    for key in AUTOSCALER_ANNOTATIONS {
        next.metadata
            .annotate(key, wanted.metadata.annotation(key).map(Into::into));
    }
    next.spec = wanted.spec.clone();
    // People annotate the template to roll a pool by hand. Dropping that would roll it again.
    next.spec.template.metadata.annotations = live.spec.template.metadata.annotations.clone();
    next
}

fn compare(
    live: &MachineDeployment,
    next: &MachineDeployment,
    group: &Group,
    observed: &Observed,
) -> (Effect, Vec<Difference>) {
    // MCM compares templates without the node template, the timeouts and the class's kind.
    let identity = |deployment: &MachineDeployment| {
        let template = &deployment.spec.template;
        let mut labels = template.metadata.labels.clone();
        labels.remove("machine-template-hash");
        json!({"class": template.spec.class.name, "template": {"labels": labels, "providerID": template.spec.provider_id}})
    };
    let mut causes = differences("", &identity(live), &identity(next));
    if !causes.is_empty() {
        let old_class = observed
            .class_of(live)
            .filter(|class| class.metadata.name() != group.class_name());
        let inputs = old_class.map_or_else(Vec::new, |class| roll_causes(class, group));
        if !inputs.is_empty() {
            causes.retain(|cause| cause.field != "class");
            causes.splice(0..0, inputs);
        }
        return (
            if next.spec.strategy.in_place() {
                Effect::InPlace
            } else {
                Effect::Rolled
            },
            causes,
        );
    }
    let visible = |deployment: &MachineDeployment| {
        let mut fields = json!(deployment.spec);
        fields["replicas"] = deployment.spec.replicas.into();
        fields["labels"] = json!(deployment.metadata.labels);
        fields["annotations"] = json!(deployment.metadata.annotations);
        fields
    };
    let effect = if live.spec.replicas == next.spec.replicas {
        Effect::Updated
    } else {
        Effect::Scaled
    };
    (effect, differences("", &visible(live), &visible(next)))
}
