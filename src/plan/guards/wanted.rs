//! Holds a command that would delete a whole MachineDeployment which is still needed.

use crate::machines::MachineView;
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::Hold;
use crate::plan::situation::Situation;
use crate::text::counted;

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let Some(request) = situation.command() else {
        return Vec::new();
    };
    let zones = || request.overview.zones();
    let removals = disruptions
        .iter()
        .filter(|d| d.kind == DisruptionKind::Removal);
    let mut holds = Vec::new();
    for zone in removals.filter_map(|removal| zones().find(|z| z.name == removal.deployment)) {
        let name = &zone.name;
        if zone.wanted {
            let reason =
                format!("the Worker asks for {name}, and its next reconcile would create it again");
            holds.push(situation.caution(reason, "remove the pool from the Worker"));
        }
        let short = zones().find(|z| z.wanted && z.name != *name && z.ready < z.target);
        if let Some(short) = short.filter(|_| zone.machines.iter().any(MachineView::takes_pods)) {
            let reason = format!(
                "{name} still serves while {} has {} of {} ready",
                short.name,
                short.ready,
                counted(short.target, "machine"),
            );
            holds.push(situation.caution(reason, "wait for that group"));
        }
    }
    holds
}
