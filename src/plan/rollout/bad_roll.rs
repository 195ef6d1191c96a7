//! Stops a pool's roll when new machines that had joined go bad.
//!
//! MCM stops by itself for a machine that never joins. One that joins first counts as available for
//! a while, and an old machine is removed for it. MCM later replaces it, the replacement joins, and
//! the next old machine goes. So bad machines are remembered for a time after they have gone.

use jiff::Timestamp;

use super::controls::Controls;
use super::roll::Roll;
use crate::api::names;
use crate::plan::hold::{Guard, Hold};
use crate::plan::situation::Consents;
use crate::text::{counted, listed};

/// Brings the pool's records of bad machines up to date.
pub(super) fn record(pool: &mut [Roll], controls: &Controls) {
    let rolling = pool.iter().any(|r| r.awaits_template() || r.has_begun());
    for roll in pool {
        // Once the Shoot has changed, these machines say nothing about the next ones.
        if !rolling || roll.exempt || roll.awaits_template() {
            roll.record.bad.clear();
            continue;
        }
        let (bad, new) = (&mut roll.record.bad, &roll.machines.new);
        bad.retain(|name, gone_at| {
            new.iter().all(|(own, _)| own != name)
                && controls.now < controls.stuck_at(*gone_at.get_or_insert(controls.now))
        });
        let present = new.iter().filter(|(_, machine)| machine.has_gone_bad());
        bad.extend(present.map(|(name, _)| ((*name).into(), None)));
    }
}

/// When the first of the zone's bad machines will be forgotten.
pub(super) fn expiry(roll: &Roll, controls: &Controls) -> Option<Timestamp> {
    let first = roll.record.bad.values().flatten().min()?;
    Some(controls.stuck_at(*first))
}

/// How many of the pool's new machines must fail to be more than bad luck: two, and a tenth.
pub(super) fn threshold(pool: &[Roll]) -> usize {
    let updated = pool.iter().filter(|roll| !roll.awaits_template());
    let new: usize = updated.map(|roll| roll.machines.new.len()).sum();
    new.div_ceil(10).max(2)
}

/// The hold for all zones of a pool whose records are up to date.
pub(super) fn check(pool: &[Roll], controls: &Controls, consents: &Consents) -> Option<Hold> {
    let all = pool.iter().flat_map(|roll| roll.record.bad.keys());
    let bad: Vec<&String> = all
        .filter(|name| !consents.lists(names::ACCEPT_BAD_MACHINES, name))
        .collect();
    (bad.len() >= threshold(pool)).then(|| {
        let reason = format!(
            "{} went bad after joining ({})",
            counted(bad.len(), "new machine"),
            listed(&bad, 3, ", ")
        );
        let way_out = format!(
            "it goes on when they recover, when the Shoot asks for other machines, or after \
             `gardener-worker rollout resume -n {}`",
            controls.shoot.share.namespace
        );
        Hold::new(Guard::BadRoll, reason, way_out)
    })
}
