//! Holds a Worker that another controller served, if machines would go that no edit accounts for.
//!
//! Our names, hashes and bounds should equal that controller's. Where they do not, we have misread
//! the Worker, so all of it is held. In doubt, a disruption counts as unexplained.

use serde_json::Value;

use crate::api::machine::MachineDeployment;
use crate::api::status::Bounds;
use crate::api::{MachineClass, Meta, names};
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::{Guard, Hold};
use crate::plan::situation::{Reconcile, Situation};
use crate::plan::take_over::TakeOver;
use crate::plan::zone::Zone;
use crate::text::listed;

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let Some((request, take_over)) = situation.reconcile().and_then(|r| Some((r, r.take_over?)))
    else {
        return Vec::new();
    };
    let unexplained = disruptions.iter().filter(|disruption| {
        disruption.count > 0 && !is_explained(disruption, &request, take_over)
    });
    let lines: Vec<String> = unexplained.map(describe).collect();
    if lines.is_empty() {
        return Vec::new();
    }
    let key = names::ACCEPT_TAKE_OVER;
    let reason = format!(
        "another controller has served this Worker, and no edit explains why our objects differ \
         from its, so no machine was touched: {}",
        listed(&lines, 8, "; "),
    );
    let way_out = format!("to go on regardless, annotate the Worker with {key}=true ");
    let consent = situation.consents.lists(key, "true");
    vec![Hold::new(Guard::TakeOver, reason, way_out).waived_if(consent)]
}

fn describe(disruption: &Disruption) -> String {
    let causes = disruption.causes.iter();
    let causes: Vec<_> = causes.filter(|cause| cause.field != "class").collect();
    if causes.is_empty() {
        disruption.to_string()
    } else {
        format!("{disruption} because of {}", listed(&causes, 3, ", "))
    }
}

fn is_explained(disruption: &Disruption, request: &Reconcile, take_over: &TakeOver) -> bool {
    let zones = request.desired.zones.iter();
    let pool: Vec<&Zone> = zones
        .filter(|zone| Some(&zone.pool) == disruption.pool.as_ref())
        .collect();
    let zone = pool
        .iter()
        .find(|z| z.deployment_name() == disruption.deployment);
    let live = request.observed.deployments.get(&disruption.deployment);
    match (&disruption.kind, zone.zip(live)) {
        // The Shoot asks for a hibernation, and a zone change has a guard of its own.
        (DisruptionKind::Hibernation | DisruptionKind::ZoneChange { .. }, _) => true,
        _ if !take_over.edited => false,
        // Only a removed pool explains this. Otherwise we may have got the deployment's name wrong.
        (DisruptionKind::Removal, _) => {
            pool.is_empty() && live.is_some_and(|d| d.metadata.label(names::POOL_LABEL).is_some())
        }
        (DisruptionKind::Shrink { from, .. }, Some((zone, _))) => {
            maximum_has_fallen(zone, *from, &pool, take_over)
        }
        (_, Some((zone, live))) => {
            let class = request.observed.class_of(live);
            machine_has_changed(zone, live, class, &take_over.images)
        }
        _ => false,
    }
}

/// Whether the pool's maximum is below the one from which the published bounds were made.
///
/// Most controllers share a pool's bounds among its zones, and some give each zone the whole. So
/// published maxima of 3 and 3 may stand for 6 or for 3. A new maximum of 2 is lower either way. One
/// of 4 may be higher, so only published maxima that differ are taken for shares.
fn maximum_has_fallen(zone: &Zone, replicas: i32, pool: &[&Zone], take_over: &TakeOver) -> bool {
    let published = |zone: &Zone| take_over.bounds.iter().find(|b| b.name == zone.bounds.name);
    let Some(own) = published(zone).filter(|bounds| replicas <= bounds.maximum) else {
        return false;
    };
    let sum = |maxima: &mut dyn Iterator<Item = &Bounds>| {
        maxima.map(|b| i64::from(b.maximum)).sum::<i64>()
    };
    let old_maximum = sum(&mut pool.iter().filter_map(|z| published(z)));
    let maximum = sum(&mut pool.iter().map(|zone| &zone.bounds));
    let shared = pool
        .iter()
        .filter_map(|z| published(z))
        .any(|b| b.maximum != own.maximum);
    maximum < i64::from(own.maximum) || (shared && maximum < old_maximum)
}

/// Whether the live objects show an edit for which every controller replaces or updates machines.
fn machine_has_changed(
    zone: &Zone,
    live: &MachineDeployment,
    class: Option<&MachineClass>,
    images: &[Value],
) -> bool {
    let differ = |old: Option<&str>, new: Option<&str>| {
        (old.zip(new)).is_some_and(|(old, new)| !old.is_empty() && old != new)
    };
    let same_image = |image: &Value| {
        ["name", "version"]
            .iter()
            .all(|k| image[k] == zone.image[k])
    };
    differ(node_agent_secret(live), node_agent_secret(&zone.deployment))
        || differ(class.and_then(machine_type), machine_type(&zone.class))
        || ["operatingSystemName", "operatingSystemVersion"]
            .iter()
            .any(|key| {
                let old = class.and_then(|class| class.metadata.label(key));
                differ(old, zone.class.metadata.label(key))
            })
        || (!images.is_empty()
            && zone.image["version"].is_string()
            && !images.iter().any(same_image))
}

fn node_agent_secret(deployment: &MachineDeployment) -> Option<&str> {
    let labels = &deployment.spec.template.spec.node_template.metadata.labels;
    labels
        .get(names::NODE_AGENT_SECRET_LABEL)
        .map(String::as_str)
}

fn machine_type(class: &MachineClass) -> Option<&str> {
    Some(&class.node_template.as_ref()?.instance_type)
}
