//! The steps that an operator's command still has to take, and what they do to machines.
//!
//! The steps follow from the live objects alone, so a command can be stopped anywhere and run again.

mod replace;
mod roll;
mod skip_drain;
mod steps;
#[cfg(test)]
mod tests;

use serde_json::json;

use super::change::Change;
use super::decision::Decision;
use super::disruption::DisruptionKind;
use super::situation::{Command, CommandRequest};
use crate::api::{Kind, Meta};
use crate::machines::{EXCLUDE_LABEL, MachineView, Overview, ZoneView};
use crate::text::counted;
use steps::Steps;

pub(super) fn decide<'a>(request: &CommandRequest) -> Decision<'a> {
    let overview = request.overview;
    let mut steps = Steps::default();
    match request.command {
        Command::Delete(names) => {
            for (zone, machine) in chosen(overview, names) {
                steps.disrupt_unless_deleting(DisruptionKind::Deletion, zone, machine);
                replace::remove(&mut steps, overview, zone, machine);
            }
        }
        Command::DeleteWithoutDrain(names) => {
            let machines: Vec<_> = chosen(overview, names).collect();
            skip_drain::delete(&mut steps, request, &machines);
        }
        Command::Detach(names) => {
            for (zone, machine) in chosen(overview, names) {
                replace::detach(&mut steps, zone, machine, true);
            }
        }
        Command::Replace(names) => {
            for (zone, machine) in chosen(overview, names) {
                replace::replace(&mut steps, overview, zone, machine);
            }
        }
        Command::Deregister(names) => {
            for (zone, machine) in chosen(overview, names) {
                deregister(&mut steps, zone, machine);
            }
        }
        Command::DeleteZone(name) => delete_zone(&mut steps, overview, name),
        Command::Roll { pool, stamp } => roll::roll(&mut steps, overview, pool, *stamp),
    }
    steps.into()
}

/// Those of the named machines that still exist.
fn chosen<'a>(
    overview: &'a Overview,
    names: &'a [String],
) -> impl Iterator<Item = (Option<&'a ZoneView>, &'a MachineView)> {
    let find = |name: &String| overview.machines().find(|(_, m)| m.name == *name);
    names.iter().filter_map(find)
}

fn delete_zone(steps: &mut Steps, overview: &Overview, name: &str) {
    let Some(zone) = overview.zones().find(|zone| zone.name == name) else {
        return steps.refuse_unknown("group", name, overview.zones().map(|z| z.name.as_str()));
    };
    let metadata = &zone.deployment.metadata;
    if !metadata.is_deleting() {
        let machines = counted(steps.disrupt_zone(DisruptionKind::Removal, zone), "machine");
        let text = format!("delete the group {name} with its {machines}");
        steps.write(Change::delete_unchanged(
            Kind::MACHINE_DEPLOYMENT,
            metadata,
            text,
        ));
    }
}

fn deregister(steps: &mut Steps, zone: Option<&ZoneView>, machine: &MachineView) {
    let Some(node) = &machine.node_state else {
        return steps.refuse(
            format!("the shoot has no node of machine {}", machine.name),
            "check that it has joined, and that --shoot-kubeconfig is this shoot's",
        );
    };
    if node.cordoned && node.excluded_from_load_balancers {
        return;
    }
    let patch = json!({
        "metadata": {"labels": {EXCLUDE_LABEL: "true"}},
        "spec": {"unschedulable": true},
    });
    let name = node.metadata.name();
    let text = format!("cordon node {name} and exclude it from load balancers");
    steps.disrupt(DisruptionKind::Cordon, zone, machine);
    steps.write(Change::patch_unchanged(
        Kind::NODE,
        &node.metadata,
        patch,
        text,
    ));
}
