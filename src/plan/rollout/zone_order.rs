//! Lets one availability zone of a shoot roll at a time, with all its pools.

use std::collections::BTreeSet;

use super::controls::Controls;
use super::roll::Roll;
use crate::plan::hold::{Guard, Hold};

/// The zones that may start now, and the hold for the others. `None` if all may.
pub(super) fn check<'a>(
    rolls: &[Roll<'a>],
    controls: &Controls,
) -> Option<(BTreeSet<String>, Hold)> {
    if !controls.zone_by_zone() {
        return None;
    }
    let zones = |test: fn(&Roll<'a>) -> bool| -> BTreeSet<String> {
        let passing = rolls.iter().filter(|roll| test(roll));
        passing.map(|roll| roll.zone().into()).collect()
    };
    let mut current = zones(|roll| roll.has_begun() && !roll.exempt);
    if current.is_empty() {
        current.extend(zones(Roll::would_start).pop_first());
    }
    let hold = Hold::new(
        Guard::ZoneOrder,
        "the shoot rolls zone by zone",
        "the next zone starts when the last is whole again",
    );
    Some((current, hold))
}
