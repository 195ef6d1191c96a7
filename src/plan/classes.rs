//! Keeps classes and their Secrets current, and removes those that nothing uses.

use std::collections::BTreeSet;

use serde_json::json;

use super::change::{Change, Stages, Verb};
use super::desired::Desired;
use super::difference::{differences, hash_record};
use super::zone::Zone;
use crate::api::{Kind, MachineClass, Meta, ObjectMeta, Secret, names};
use crate::machines::Observed;
use crate::text::listed;

/// Returns the writes for the Secrets of `zones`, and in a second stage for their classes.
pub(super) fn deploy<'a>(
    zones: impl Iterator<Item = &'a Zone>,
    desired: &Desired,
    observed: &Observed,
) -> Stages {
    let (mut secrets, mut classes, mut written) = (Vec::new(), Vec::new(), BTreeSet::new());
    for zone in zones.filter(|zone| written.insert(zone.class_name())) {
        secrets.extend(secret_change(zone, observed).map(|change| change.of_pool(&zone.pool)));
        classes.extend(class_change(zone, observed).map(|change| change.of_pool(&zone.pool)));
    }
    // MCM needs working credentials to delete the machines of an old class too.
    for (_, live) in observed
        .secrets
        .iter()
        .filter(|(name, _)| !written.contains(name.as_str()))
    {
        let mut next = live.clone();
        next.data.extend(desired.credentials.clone());
        secrets.extend(Change::patch(
            Kind::SECRET,
            &live.metadata,
            (live, &next),
            "the credentials have changed",
        ));
    }
    vec![secrets, classes]
}

/// A copy of `zone` whose class has the `name` of one that is lost. MCM can neither adopt nor
/// delete a machine without its class, and a class of the same pool and zone serves for that.
pub(super) fn stand_in(zone: &Zone, name: &str) -> Zone {
    let mut copy = zone.clone();
    copy.deployment.spec.template.spec.class.name = name.into();
    copy.class.metadata.name = Some(name.into());
    copy.secret.metadata.name = Some(name.into());
    copy.class.secret_ref.get_or_insert_default().name = name.into();
    copy.hash_inputs.clear();
    copy.pool_inputs.clear();
    copy
}

/// A stand-in for each class that is missing although a machine of `zones` refers to it.
pub(super) fn stand_ins(zones: &[&Zone], observed: &Observed) -> Vec<Zone> {
    let snapshot = &observed.snapshot;
    let machines = snapshot
        .machines
        .values()
        .filter(|m| !m.class.is_empty() && !observed.classes.contains_key(&*m.class));
    let lost: BTreeSet<(&str, &str)> = machines
        .map(|m| (snapshot.deployment_of(m), &*m.class))
        .collect();
    let stand_ins = lost.into_iter().filter_map(|(deployment, class)| {
        let zone = zones
            .iter()
            .find(|zone| zone.deployment_name() == deployment)?;
        (zone.class_name() != class).then(|| stand_in(zone, class))
    });
    stand_ins.collect()
}

fn with_labels(live: &ObjectMeta, wanted: &ObjectMeta) -> ObjectMeta {
    let mut next = live.clone();
    if let Some(labels) = &wanted.labels {
        next.labels.get_or_insert_default().extend(labels.clone());
    }
    next
}

fn secret_change(zone: &Zone, observed: &Observed) -> Option<Change> {
    let wanted = &zone.secret;
    let Some(live) = observed.secrets.get(zone.class_name()) else {
        return Some(Change::new(
            Kind::SECRET,
            zone.class_name(),
            Verb::CreateSecret(wanted.clone().into()),
            "a class needs it",
        ));
    };
    let next = Secret {
        metadata: with_labels(&live.metadata, &wanted.metadata),
        type_: live.type_.clone(),
        data: wanted.data.clone(),
    };
    Change::patch(
        Kind::SECRET,
        &live.metadata,
        (live, &next),
        "the user data or the credentials have changed",
    )
}

/// The zone's class as it is created.
pub(crate) fn new_class(zone: &Zone) -> MachineClass {
    let mut class = zone.class.clone();
    let metadata = &mut class.metadata;
    metadata.annotate(names::HASH_INPUTS, hash_record(&zone.hash_inputs));
    metadata.annotate(names::POOL_INPUTS, hash_record(&zone.pool_inputs));
    class
}

/// The write that brings the zone's class up to date, if it is not.
pub(crate) fn class_change(zone: &Zone, observed: &Observed) -> Option<Change> {
    let Some(live) = observed.classes.get(zone.class_name()) else {
        return Some(Change::create(
            Kind::MACHINE_CLASS,
            zone.class_name(),
            &new_class(zone),
            "a pool asks for it",
        ));
    };
    if is_current(live, &zone.class) {
        return None;
    }
    let next = MachineClass {
        metadata: with_labels(&live.metadata, &zone.class.metadata),
        ..zone.class.clone()
    };
    let mut change = Change::patch(Kind::MACHINE_CLASS, &live.metadata, (live, &next), "")?;
    change.reason = listed(&differences("", &json!(live), &json!(next)), 5, "; ");
    Some(change)
}

/// The usual case, found without a copy of the class.
fn is_current(live: &MachineClass, wanted: &MachineClass) -> bool {
    let MachineClass {
        metadata,
        provider,
        provider_spec,
        node_template,
        secret_ref,
        credentials_secret_ref,
    } = wanted;
    let mut labels = metadata.labels.iter().flatten();
    labels.all(|(key, value)| live.metadata.label(key) == Some(value))
        && live.provider == *provider
        && live.provider_spec == *provider_spec
        && live.node_template == *node_template
        && live.secret_ref == *secret_ref
        && live.credentials_secret_ref == *credentials_secret_ref
}

/// The classes that machines have, or are about to be made from.
pub(super) fn in_use(observed: &Observed) -> BTreeSet<&str> {
    let snapshot = &observed.snapshot;
    let machines = snapshot.machines.values().map(|m| &*m.class);
    let sets = snapshot
        .sets
        .values()
        .filter(|s| !s.deleting && (s.desired > 0 || s.current > 0));
    let deployments = snapshot.deployments.values().filter(|d| !d.deleting);
    machines
        .chain(sets.map(|s| &*s.class))
        .chain(deployments.map(|d| &*d.class))
        .collect()
}

/// Returns the zone's class or Secret if it is being deleted, so the zone must wait to recreate it.
/// One that machines use does not count, because MCM never lets it go.
pub(super) fn terminating<'a>(
    zone: &Zone,
    observed: &'a Observed,
) -> Option<(Kind, &'a ObjectMeta)> {
    let name = zone.class_name();
    let (kind, metadata) = match observed.classes.get(name) {
        Some(class) => (Kind::MACHINE_CLASS, &class.metadata),
        None => (Kind::SECRET, &observed.secrets.get(name)?.metadata),
    };
    let used = || {
        observed
            .snapshot
            .machines
            .values()
            .any(|machine| *machine.class == *name)
    };
    (metadata.is_deleting() && !used()).then_some((kind, metadata))
}

/// Returns the deletions of the classes not in `keep`, and in a second stage of their Secrets.
pub(super) fn prune(keep: &BTreeSet<&str>, observed: &Observed) -> Stages {
    let kept = observed
        .classes
        .values()
        .filter(|class| keep.contains(class.metadata.name()));
    let mut secrets = keep.clone();
    secrets.extend(kept.filter_map(|class| Some(class.secret_ref.as_ref()?.name.as_str())));
    let delete = |kind: Kind, metadata: &ObjectMeta, keep: &BTreeSet<&str>| {
        (!keep.contains(metadata.name()) && !metadata.is_deleting())
            .then(|| Change::delete(kind, metadata, "no machine uses it"))
    };
    vec![
        observed
            .classes
            .values()
            .filter_map(|c| delete(Kind::MACHINE_CLASS, &c.metadata, keep))
            .collect(),
        observed
            .secrets
            .values()
            .filter_map(|s| delete(Kind::SECRET, &s.metadata, &secrets))
            .collect(),
    ]
}
