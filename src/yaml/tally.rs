//! Counts keys and values against the limits.

use serde_saphyr::granit_parser::Event;

use super::limits::{MAX_MAPS, MAX_NODES};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tally {
    /// Keys and values of all kinds, maps included.
    pub(super) nodes: usize,
    pub(super) maps: usize,
}

impl Tally {
    /// Counts what an event begins.
    pub(super) fn add(&mut self, event: &Event<'_>) {
        use Event::{Alias, MappingStart, Scalar, SequenceStart};
        let is_node = matches!(
            event,
            Alias(_) | MappingStart(..) | Scalar(..) | SequenceStart(..)
        );
        self.nodes += usize::from(is_node);
        self.maps += usize::from(matches!(event, MappingStart(..)));
    }

    pub(super) fn is_within_limits(self) -> bool {
        self.nodes <= MAX_NODES && self.maps <= MAX_MAPS
    }
}
