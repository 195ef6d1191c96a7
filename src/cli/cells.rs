//! How the commands show a machine's phase, and times.

use jiff::{SignedDuration, Timestamp};

use super::style::Tone;
use crate::machines::MachineView;

pub(super) fn phase(machine: &MachineView) -> (Tone, String) {
    let tone = match (machine.failing, machine.ready) {
        (true, _) => Tone::Bad,
        (false, true) => Tone::Good,
        (false, false) => Tone::Warning,
    };
    (tone, machine.phase.clone())
}

pub(super) fn age(since: Timestamp, now: Timestamp) -> String {
    span(now.duration_since(since))
}

/// A time such as `90m`, in the largest unit of which there are at least two.
pub(super) fn span(time: SignedDuration) -> String {
    let seconds = time.as_secs().max(0);
    let units = [(86_400, 'd'), (3_600, 'h'), (60, 'm')];
    let unit = units.into_iter().find(|(length, _)| seconds >= 2 * length);
    let (length, letter) = unit.unwrap_or((1, 's'));
    format!("{}{letter}", seconds / length)
}
