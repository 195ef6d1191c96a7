//! What becomes of each MachineDeployment, and why.

use std::collections::BTreeMap;

use serde_json::json;

use super::change::{Change, Event, merge_patch};
use super::desired::Desired;
use super::difference::{Difference, differences, roll_causes};
use super::objects::AUTOSCALER_ANNOTATIONS;
use super::replicas::{self, Size};
use super::zone::{Zone, drain_warning};
use crate::api::machine::MachineDeployment;
use crate::api::{Kind, Meta, names};
use crate::machines::{Observed, detached};
use crate::text::listed;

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
    pub(crate) zone: &'a Zone,
    /// All zones of its pool.
    pool: &'a [Zone],
    pub(crate) live: Option<&'a MachineDeployment>,
    pub(crate) next: MachineDeployment,
    /// The replicas in the end. `next` may keep more until the pool's new zones have arrived.
    pub(crate) final_replicas: i32,
    /// The zone that its machines are in, if that differs from the one that is asked for.
    pub(crate) former_zone: Option<&'a str>,
    pub(crate) effect: Effect,
    pub(crate) causes: Vec<Difference>,
}

/// One transition for each of the desired zones.
pub(super) fn transitions<'a>(desired: &'a Desired, observed: &'a Observed) -> Vec<Transition<'a>> {
    let of_pool = |pool: &'a [Zone]| {
        let sizes = replicas::sizes(pool, observed, desired.hibernating);
        pool.iter()
            .zip(sizes)
            .map(move |(zone, size)| Transition::new(zone, pool, size, observed))
    };
    desired.pools().flat_map(of_pool).collect()
}

/// Makes a deployment look up to date if our patch has left its spec at the generation it had.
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
                .is_some_and(|now| generations.get(t.zone.deployment_name()) == Some(&now))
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
    fn new(zone: &'a Zone, pool: &'a [Zone], size: Size, observed: &'a Observed) -> Self {
        let live = observed.deployments.get(zone.deployment_name());
        let mut next = live.map_or_else(
            || zone.deployment.clone(),
            |live| merged(live, &zone.deployment),
        );
        next.spec.replicas = size.replicas;
        next.metadata
            .annotate(names::ARRIVING, size.arriving.then(|| "true".into()));
        if let Some(live) = live {
            let running = detached::running(live, &observed.snapshot);
            detached::set_list(&mut next.metadata, &running);
            // What no patch can express, such as a fraction of a second, would be awaited for ever.
            let (old, new) = (&live.spec.template, &next.spec.template);
            let is_alike = old != new && old.spec.class == new.spec.class;
            if is_alike && merge_patch(&json!(old), &json!(new)).is_none() {
                next.spec.template = old.clone();
            }
        }
        let (effect, causes) = compare(live, &next, zone, observed);
        Self {
            zone,
            pool,
            live,
            next,
            final_replicas: size.final_replicas,
            former_zone: former_zone(zone, observed),
            effect,
            causes,
        }
    }

    /// The same zone on its way to another `next`.
    pub(super) fn towards(&self, next: MachineDeployment, observed: &Observed) -> Self {
        let (effect, causes) = compare(self.live, &next, self.zone, observed);
        Self {
            next,
            effect,
            causes,
            ..*self
        }
    }

    /// Whether MCM will bring every machine to a new template.
    pub(crate) fn changes_machines(&self) -> bool {
        matches!(self.effect, Effect::Rolled | Effect::InPlace)
    }

    pub(super) fn change(&self) -> Option<Change> {
        let kind = Kind::MACHINE_DEPLOYMENT;
        let mut change = match self.live {
            None => Change::create(
                kind,
                self.zone.deployment_name(),
                &self.next,
                "a pool asks for it",
            ),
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
                self.zone.pool, change.reason
            );
            change.events.push(Event {
                warning: false,
                reason,
                text,
            });
        }
        let new_limits = self
            .live
            .is_none_or(|live| live.spec.strategy != self.next.spec.strategy);
        if self.zone.drains_first && (replaces || new_limits) {
            let warning = drain_warning(self.pool);
            change.events.extend(warning.map(|warning| Event {
                warning: true,
                reason: "ZonesDrainFirst",
                text: warning.to_string(),
            }));
        }
        Some(change.of_pool(&self.zone.pool))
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
    next.spec.paused = live.spec.paused;
    // People annotate the template to roll a pool by hand. Dropping that would roll it again.
    next.spec.template.metadata.annotations = live.spec.template.metadata.annotations.clone();
    next
}

fn compare(
    live: Option<&MachineDeployment>,
    next: &MachineDeployment,
    zone: &Zone,
    observed: &Observed,
) -> (Effect, Vec<Difference>) {
    let live = match live {
        None => return (Effect::Created, Vec::new()),
        Some(live) if live == next => return (Effect::Unchanged, Vec::new()),
        Some(live) => live,
    };
    // MCM compares templates without the node template, the timeouts and the class's kind.
    let identity = |deployment: &MachineDeployment| {
        let template = &deployment.spec.template;
        let mut labels = template.metadata.labels.clone();
        labels.remove(names::TEMPLATE_HASH_LABEL);
        json!({"class": template.spec.class.name, "template": {"labels": labels, "providerID": template.spec.provider_id}})
    };
    let mut causes = differences("", &identity(live), &identity(next));
    if !causes.is_empty() {
        let old_class = observed
            .class_of(live)
            .filter(|class| class.metadata.name() != zone.class_name());
        let inputs = old_class.map_or_else(Vec::new, |class| roll_causes(class, zone));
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

fn former_zone<'a>(zone: &Zone, observed: &'a Observed) -> Option<&'a str> {
    let live = observed
        .deployments
        .get(zone.deployment_name())
        .filter(|d| d.spec.replicas > 0 || d.status.replicas > 0)?;
    let labels = &live.spec.template.spec.node_template.metadata.labels;
    let by_label = zone
        .node_labels
        .iter()
        .filter(|(key, _)| key.ends_with("/zone"))
        .filter_map(|(key, new)| Some((labels.get(key)?, new)));
    let templates = observed
        .class_of(live)
        .and_then(|class| class.node_template.as_ref())
        .zip(zone.class.node_template.as_ref());
    let by_class = templates.map(|(old, new)| (&old.zone, &new.zone));
    // One sign of the same zone is enough: a pool's own label may have stood under the same key.
    let signs: Vec<_> = by_class
        .into_iter()
        .chain(by_label)
        .filter(|(old, new)| !old.is_empty() && !new.is_empty())
        .collect();
    signs
        .first()
        .filter(|_| signs.iter().all(|(old, new)| old != new))
        .map(|(old, _)| old.as_str())
}
