//! Holds a command that counts on new machines, where those would come late or never.

use crate::machines::ZoneView;
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::Hold;
use crate::plan::situation::Situation;

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let Some(request) = situation.command() else {
        return Vec::new();
    };
    let hold = |disruption: &Disruption| {
        let zone = request
            .overview
            .zones()
            .find(|z| z.name == disruption.deployment)?;
        let (reason, way_out) = match disruption.kind {
            DisruptionKind::Roll { .. } => {
                let obstacle = paused(zone).or_else(|| obstacle(zone));
                obstacle.or_else(|| drains_first(zone))?
            }
            DisruptionKind::Detachment => obstacle(zone)?,
            _ => return None,
        };
        Some(situation.caution(reason, way_out))
    };
    disruptions.iter().filter_map(hold).collect()
}

fn paused(zone: &ZoneView) -> Option<(String, &'static str)> {
    let record = zone.record();
    let way_out = if record.under_pause || record.paused {
        "see `rollout status`"
    } else if zone.deployment.spec.paused {
        "set its spec.paused to false"
    } else {
        return None;
    };
    Some((format!("{} is paused", zone.name), way_out))
}

fn obstacle(zone: &ZoneView) -> Option<(String, &'static str)> {
    let name = &zone.name;
    if let Some(why) = zone.why_no_new_machine() {
        return Some((
            format!("{name} would get no new machine: {why}"),
            "see `status`",
        ));
    }
    if zone.record().pending.is_some() {
        let reason = format!("{name} waits to roll, so a new machine would be outdated at once");
        return Some((reason, "see `rollout status`"));
    }
    if let Some(paused) = paused(zone).filter(|_| zone.is_rolling()) {
        return Some(paused);
    }
    let reason =
        format!("{name} is rolling already, so its new machines may go again or never come");
    zone.is_rolling()
        .then_some((reason, "wait for that update"))
}

fn drains_first(zone: &ZoneView) -> Option<(String, &'static str)> {
    let reason = format!(
        "{} has maxSurge 0, so it would drain a machine first and exceed its maxUnavailable of 0",
        zone.name
    );
    (zone.target > 0 && zone.max_surge() == 0 && zone.max_unavailable() == 0).then_some((
        reason,
        "raise the pool's maxSurge, or use `machines replace`",
    ))
}
