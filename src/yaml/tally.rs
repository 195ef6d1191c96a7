//! Counts keys and values, to refuse a file that has too many before it takes the memory.

use serde_saphyr::granit_parser::Event;

use super::limits::{MAX_MAPS, MAX_NODES};

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    nodes: usize,
    maps: usize,
}

impl Tally {
    /// Whether a text may be past a limit, by its punctuation alone.
    pub(super) fn may_be_too_many(text: &str) -> bool {
        let count = |marks: &[u8]| text.bytes().filter(|byte| marks.contains(byte)).count();
        text.len() > MAX_MAPS && (count(b":{") > MAX_MAPS || count(b":,[{\n") > MAX_NODES)
    }

    /// Counts what an event begins. Returns false once that is past a limit.
    pub(super) fn add(&mut self, event: &Event<'_>) -> bool {
        let is_map = matches!(event, Event::MappingStart(..));
        let is_other = matches!(
            event,
            Event::Scalar(..) | Event::Alias(_) | Event::SequenceStart(..)
        );
        self.maps += usize::from(is_map);
        self.nodes += usize::from(is_map || is_other);
        self.nodes <= MAX_NODES && self.maps <= MAX_MAPS
    }
}
