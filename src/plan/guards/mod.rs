//! The rules that hold disruptions back. Each is a pure function in a file of its own.

mod availability;
mod provider;
mod restore;
mod successor;
mod take_over;
mod timing;
mod unknown_field;
mod volumes;
mod wanted;
mod zone_change;

use super::disruption::Disruption;
use super::hold::Hold;
use super::situation::Situation;

type Check = fn(&[Disruption], &Situation) -> Vec<Hold>;

/// All guards. If several hold one pool, its state names the first.
const GUARDS: [Check; 10] = [
    restore::check,
    timing::check,
    provider::check,
    zone_change::check,
    unknown_field::check,
    volumes::check,
    take_over::check,
    availability::check,
    successor::check,
    wanted::check,
];

/// The holds of all guards, those that a consent waives included.
pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let holds = GUARDS
        .iter()
        .flat_map(|guard| guard(disruptions, situation));
    let mut holds: Vec<Hold> = holds.collect();
    holds.dedup();
    holds
}
