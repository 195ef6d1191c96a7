//! Tells the journals what the watches show.

use jiff::Timestamp;

use super::cache::Changed;
use super::context::Context;
use crate::actuator::Urgency;
use crate::api::status::Operation;
use crate::api::{Kind, Meta, WorkerHead, names};
use crate::history::{self, Departure, Journal};
use crate::machines::{DeploymentState, MachineState, Snapshot};
use crate::plan::trigger;

/// Opens the journal of a Worker that a controller has taken on. A migration and a deletion remove
/// its record, so they close it.
pub(super) fn see_worker(context: &Context, head: &WorkerHead) {
    let (metadata, journals) = (&head.metadata, &context.actuator.journals);
    let due = trigger::due(head, true);
    if matches!(due, None | Some(Operation::Migrate | Operation::Delete)) {
        journals.close(metadata.namespace(), metadata.name());
    } else if metadata.has_finalizer(names::WORKER_FINALIZER)
        && !context.actuator.options.observe_only
    {
        journals.open(metadata, &head.spec.provider_type, due);
    }
}

pub(super) fn see_deployment(context: &Context, change: &Changed<DeploymentState>) {
    let (name, now) = (&change.key.name, Timestamp::now());
    let (old, new) = (change.old.as_ref(), change.new.as_ref());
    if change.broken {
        return;
    }
    note(context, &change.key.namespace, |journal| {
        let resized = journal.see_resize(name, (old, new), now);
        match old.zip(new) {
            Some(both) if journal.see_roll(name, both, now) => Urgency::Soon,
            _ if resized => Urgency::Usual,
            _ => Urgency::Nothing,
        }
    });
}

/// `departure` is what the Machine shows if it is being deleted.
pub(super) fn see_machine(
    context: &Context,
    change: &Changed<MachineState>,
    departure: Option<Departure>,
) {
    let namespace = &change.key.namespace;
    let ran = change.old.as_ref().is_some_and(|old| !old.deleting);
    match (&change.old, &change.new, departure) {
        (old, Some(new), Some(departure)) if ran || old.is_none() => {
            let outdated = context.cache.view(namespace, |s| s.is_outdated(new));
            note(context, namespace, |journal| {
                journal.see_departure(departure, outdated);
                Urgency::Usual
            });
        }
        // A later stage brings its provider ID and its node.
        (old, Some(new), None) if old.as_ref().is_none_or(|old| old.stage != new.stage) => {
            note(context, namespace, |journal| {
                journal.see_arrival(&change.key.name);
                Urgency::Usual
            });
        }
        (_, None, _) if ran => note(context, namespace, |_| Urgency::Usual),
        _ => {}
    }
}

/// Makes the histories due whose machines have changed while no controller was watching.
pub(super) async fn catch_up(context: &Context) {
    let actuator = &context.actuator;
    let scope = actuator.options.namespace.as_deref();
    let stored = actuator
        .seed
        .list_named(&Kind::CONFIG_MAP, scope, names::HISTORY)
        .await;
    let stored = stored.inspect_err(|error| tracing::warn!("the histories may lag: {error}"));
    for metadata in stored.into_iter().flatten().map(|stored| stored.metadata) {
        let digest = context.cache.view(metadata.namespace(), history::digest);
        if metadata.annotation(names::HISTORY_DIGEST) != Some(&digest) {
            note(context, metadata.namespace(), |_| Urgency::Usual);
        }
    }
}

fn note(context: &Context, namespace: &str, see: impl FnOnce(&mut Journal) -> Urgency) {
    let at_rest = || context.cache.view(namespace, is_at_rest);
    context.actuator.journals.note(namespace, see, at_rest);
}

/// By MCM's counters, which costs no look at the machines.
fn is_at_rest(snapshot: &Snapshot) -> bool {
    snapshot.deployments.values().all(|d| {
        d.observed_generation >= d.generation
            && [
                d.current,
                d.updated,
                d.available.saturating_add(d.preserved),
            ] == [d.desired; 3]
    })
}
