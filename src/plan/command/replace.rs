//! Detaching, replacing and deleting one machine. It never leaves its MachineSet.
//!
//! ```text
//! counted ─mark─▶ ─replicas + 1─▶ detached ─wait for the successor─▶ ─lowest priority─▶
//!                                                    ─replicas − 1─▶ draining ─wait─▶ gone
//! ```

use serde_json::{Value, json};

use super::steps::Steps;
use crate::api::{Kind, Meta, names};
use crate::machines::{MachineView, Overview, ZoneView, detached};
use crate::plan::change::Change;
use crate::plan::disruption::DisruptionKind;
use crate::text::counted;

/// Above the default priority of 3, so that a shrink takes the zone's other machines first.
const LAST_TO_GO: &str = "4";

fn annotation<'a>(machine: &'a MachineView, key: &str) -> Option<&'a str> {
    machine.object.metadata.annotation(key)
}

/// Whether the machine is detached and has the priority by which MCM removes it first.
fn is_retired(machine: &MachineView) -> bool {
    machine.detached && annotation(machine, names::MACHINE_PRIORITY) == Some(names::FIRST_TO_GO)
}

/// Whether its zone has one more replica for it.
fn has_extra_replica(zone: &ZoneView, machine: &MachineView) -> bool {
    detached::listed(&zone.deployment).contains(&machine.name.as_str())
}

/// Detaches a machine. With `preserve`, MCM and the autoscaler spare it even if it idles or fails.
pub(super) fn detach(
    steps: &mut Steps,
    zone: Option<&ZoneView>,
    machine: &MachineView,
    preserve: bool,
) {
    let name = &machine.name;
    if machine.is_deleting() || machine.state.is_unowned() || is_retired(machine) {
        return;
    }
    let Some(zone) = zone.filter(|zone| !zone.deployment.metadata.is_deleting()) else {
        return refuse_without_zone(steps, machine);
    };
    if !machine.detached || (preserve && annotation(machine, names::PRESERVE) != Some("now")) {
        let mut annotations = json!({
            names::DETACHED_FROM: zone.name,
            names::REPLACED_AT: replaced_at(zone, machine).to_string(),
        });
        if preserve {
            annotations[names::PRESERVE] = "now".into();
            annotations[names::MACHINE_PRIORITY] = LAST_TO_GO.into();
        }
        let text = format!("detach {name}: it keeps running, and no longer counts for its group");
        steps.write(annotate(machine, &annotations, text));
    }
    if !has_extra_replica(zone, machine) {
        let mut list = detached::listed(&zone.deployment);
        list.push(name);
        let replicas = zone.deployment.spec.replicas.saturating_add(1);
        steps.disrupt(DisruptionKind::Detachment, Some(zone), machine);
        let text = format!("give {} a new machine in its place", zone.name);
        steps.write(scale(zone, replicas, &list, text));
    }
}

pub(super) fn replace(
    steps: &mut Steps,
    overview: &Overview,
    zone: Option<&ZoneView>,
    machine: &MachineView,
) {
    steps.disrupt_unless_deleting(DisruptionKind::Replacement, zone, machine);
    let mut to_detach = None;
    if !machine.is_deleting() && !is_retired(machine) {
        let Some(zone) = zone else {
            return refuse_without_zone(steps, machine);
        };
        detach(steps, Some(zone), machine, false);
        let needed = replaced_at(zone, machine).min(zone.target);
        let ordered = machine.state.is_unowned() || has_extra_replica(zone, machine);
        to_detach = (!ordered).then_some(zone);
        if !ordered || zone.ready < needed {
            let machines = counted(needed, "other machine");
            steps.wait(format!("wait until {} has {machines} ready", zone.name));
        }
    }
    match to_detach {
        Some(zone) => scale_down(steps, zone, machine),
        None => remove(steps, overview, zone, machine),
    }
    steps.wait(format!("wait until {} is gone", machine.name));
}

/// Deletes a machine. If it is detached, its zone gives back the extra replica.
pub(super) fn remove(
    steps: &mut Steps,
    overview: &Overview,
    zone: Option<&ZoneView>,
    machine: &MachineView,
) {
    match zone {
        Some(zone) if has_extra_replica(zone, machine) => scale_down(steps, zone, machine),
        _ if machine.is_deleting() => {}
        // Deleting it before MCM has scaled the set down would bring a new machine.
        Some(zone) if is_retired(machine) && is_scaling_down(zone, overview) => {
            steps.wait(format!("wait until {} has scaled down", zone.name));
        }
        _ => steps.write(delete(machine)),
    }
}

fn is_scaling_down(zone: &ZoneView, overview: &Overview) -> bool {
    let sets = overview.snapshot.sets.values();
    let sets = sets.filter(|set| *set.deployment == *zone.name);
    let ordered: i64 = sets.map(|set| i64::from(set.desired)).sum();
    !zone.is_rolling() && ordered > zone.deployment.spec.replicas.into()
}

fn scale_down(steps: &mut Steps, zone: &ZoneView, machine: &MachineView) {
    let name = &machine.name;
    let from = zone.deployment.spec.replicas;
    let to = (from - 1).max(zone.minimum.unwrap_or(0)).min(from);
    let mut text = format!("take the extra replica from {}", zone.name);
    if machine.is_deleting() || zone.is_rolling() {
        // A priority counts only within a set, and in a roll MCM chooses which set shrinks. So the
        // machine is deleted by name. MCM may replace it, and then removes one of its own choice.
        if !machine.is_deleting() {
            steps.write(delete(machine));
        }
        if to < from {
            steps.disrupt_zone(DisruptionKind::Shrink { from, to }, zone);
        }
    } else {
        let preserved = annotation(machine, names::PRESERVE).is_some_and(|value| value != "false");
        if !is_retired(machine) || preserved {
            let mut annotations = json!({names::MACHINE_PRIORITY: names::FIRST_TO_GO});
            if preserved {
                annotations[names::PRESERVE] = "false".into();
            }
            let text = format!("mark {name} as the first to go");
            steps.write(annotate(machine, &annotations, text));
        }
        // MCM removes a preserved machine last, whatever its priority.
        if (machine.object.status.current_status.preserve_expiry_time).is_some() {
            steps.wait(format!("wait until {name} is no longer preserved"));
        }
        text = format!(
            "{}, by taking the extra replica from {}",
            delete(machine).reason,
            zone.name
        );
    }
    let mut list = detached::listed(&zone.deployment);
    list.retain(|listed| listed != name);
    steps.write(scale(zone, to, &list, text));
}

/// How many ready machines the zone needs for `machine` to count as replaced: one more than the
/// others that were ready when it was detached. Waiting for the zone's target instead would let two
/// broken machines block each other's replacement.
fn replaced_at(zone: &ZoneView, machine: &MachineView) -> usize {
    if machine.detached {
        let recorded = annotation(machine, names::REPLACED_AT);
        (recorded.and_then(|count| count.parse().ok())).unwrap_or(zone.target)
    } else {
        zone.ready + usize::from(!machine.ready)
    }
}

fn annotate(machine: &MachineView, annotations: &Value, text: String) -> Change {
    let patch = json!({"metadata": {"annotations": annotations}});
    Change::patch_unchanged(Kind::MACHINE, &machine.object.metadata, patch, text)
}

fn scale(zone: &ZoneView, replicas: i32, detached: &[&str], text: String) -> Change {
    let mut metadata = zone.deployment.metadata.clone();
    detached::set_list(&mut metadata, detached);
    let patch = json!({
        "metadata": {"annotations": {names::DETACHED: metadata.annotation(names::DETACHED)}},
        "spec": {"replicas": replicas},
    });
    Change::patch_unchanged(Kind::MACHINE_DEPLOYMENT, &metadata, patch, text)
}

fn delete(machine: &MachineView) -> Change {
    let drained = machine.node.is_some() && !machine.state.skips_drain;
    let drain = drained.then_some(", after a drain of its node");
    let text = format!("delete {}{}", machine.name, drain.unwrap_or_default());
    Change::delete_unchanged(Kind::MACHINE, &machine.object.metadata, text)
}

fn refuse_without_zone(steps: &mut Steps, machine: &MachineView) {
    let reason = format!("{} has no group that would replace it", machine.name);
    steps.refuse(reason, "use `machines delete`");
}
