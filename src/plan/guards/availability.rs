//! Holds a command that would leave a zone with fewer ready machines than `maxUnavailable` allows.
//!
//! A detached machine counts: with a target of 3, it may go once three others are ready.

use crate::machines::{MachineView, ZoneView};
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::Hold;
use crate::plan::situation::Situation;
use crate::text::counted;

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let Some(request) = situation.command() else {
        return Vec::new();
    };
    let at_once =
        |d: &&Disruption| matches!(d.kind, DisruptionKind::Deletion | DisruptionKind::Cordon);
    let going: Vec<&Disruption> = disruptions.iter().filter(at_once).collect();
    let way_out = match going.first().map(|disruption| &disruption.kind) {
        Some(DisruptionKind::Cordon) => "use `machines detach` first",
        _ => "use `machines replace`",
    };
    let hold = |zone: &ZoneView| {
        let serving = zone.machines.iter().filter(|machine| machine.takes_pods());
        let (lost, left): (Vec<&MachineView>, Vec<&MachineView>) =
            serving.partition(|machine| going.iter().any(|d| d.machines.contains(&machine.name)));
        let allowed = zone.max_unavailable();
        let reason = format!(
            "{} would have {} of {} ready, and its maxUnavailable is {allowed}",
            zone.name,
            left.len(),
            counted(zone.target, "machine"),
        );
        (!lost.is_empty() && left.len() < zone.target.saturating_sub(allowed))
            .then(|| situation.caution(reason, way_out))
    };
    request.overview.zones().filter_map(hold).collect()
}
