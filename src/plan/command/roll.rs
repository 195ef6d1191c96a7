//! Replacing every machine of a pool, by MCM's own rolling update.

use jiff::Timestamp;
use serde_json::json;

use super::steps::Steps;
use crate::api::{Kind, Meta};
use crate::machines::{Overview, ZoneView};
use crate::plan::change::Change;
use crate::plan::disruption::DisruptionKind;
use crate::text::counted;

/// The template annotation that starts a roll, as Gardener's operation `rollout-workers` sets it.
const STAMP: &str = "rollout-workers";

pub(super) fn roll(steps: &mut Steps, overview: &Overview, pool: &str, now: Timestamp) {
    let mut pools = overview.pools.iter();
    let Some(found) = pools.find(|known| known.name.as_deref() == Some(pool)) else {
        let known = overview.pools.iter().filter_map(|p| p.name.as_deref());
        return steps.refuse_unknown("pool", pool, known);
    };
    let zones = found.zones.iter();
    let zones: Vec<&ZoneView> = zones
        .filter(|z| !z.deployment.metadata.is_deleting())
        .collect();
    if zones.iter().any(|z| z.deployment.spec.strategy.in_place()) {
        let reason = format!("pool {pool} is updated in place and never rolled");
        return steps.refuse(reason, "use `machines replace`");
    }
    if zones.iter().all(|zone| zone.target == 0) {
        let reason = format!("pool {pool} has no machines to roll");
        return steps.refuse(reason, "see `machines list`");
    }

    let stamp = begun(&zones, now).unwrap_or(now);
    let resumed = (stamp != now).then(|| format!(", to finish the roll that began at {stamp:.0}"));
    for zone in zones.into_iter().filter(|z| stamp_of(z) != Some(stamp)) {
        let class = &zone.deployment.spec.template.spec.class.name;
        let (from, to) = (class.clone(), class.clone());
        let count = steps.disrupt_zone(DisruptionKind::Roll { from, to }, zone);
        let text = format!(
            "roll {} ({}), with at most {} extra and {} unavailable{}",
            zone.name,
            counted(count, "machine"),
            zone.max_surge(),
            zone.max_unavailable(),
            resumed.as_deref().unwrap_or_default(),
        );
        let patch = json!({"spec": {"template": {"metadata": {"annotations": {STAMP: stamp}}}}});
        let metadata = &zone.deployment.metadata;
        steps.write(Change::patch_unchanged(
            Kind::MACHINE_DEPLOYMENT,
            metadata,
            patch,
            text,
        ));
    }
}

fn stamp_of(zone: &ZoneView) -> Option<Timestamp> {
    let annotations = &zone.deployment.spec.template.metadata.annotations;
    annotations.get(STAMP)?.parse().ok()
}

/// Returns the stamp of an interrupted roll, which has reached only some zones. Zones that were
/// created after it do not count.
fn begun(zones: &[&ZoneView], now: Timestamp) -> Option<Timestamp> {
    let stamps = || zones.iter().filter_map(|zone| stamp_of(zone));
    if stamps().any(|stamp| stamp == now) {
        return Some(now);
    }
    let last = stamps().max()?;
    let missed = |zone: &&ZoneView| {
        let created = zone.deployment.metadata.creation_timestamp.as_ref();
        stamp_of(zone) != Some(last) && created.is_some_and(|time| time.0 <= last)
    };
    zones.iter().any(missed).then_some(last)
}
