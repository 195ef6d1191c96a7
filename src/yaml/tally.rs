//! Counts keys and values, to refuse a file that has too many before it takes the memory.

use serde_saphyr::granit_parser::{Event, Options, Scanner, StrInput, TokenType};

use super::limits::{MAX_MAPS, MAX_NODES};

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    nodes: usize,
    maps: usize,
}

impl Tally {
    /// Returns the line by which `text` is sure to be past a limit, if there is one.
    ///
    /// It looks only at tokens, which takes less than half as long as parsing. A few values have no
    /// token of their own, so the reader still has to count.
    pub(super) fn line_past_limit(self, text: &str, options: Options) -> Option<usize> {
        may_be_too_many(text).then(|| self.scan(text, options))?
    }

    fn scan(mut self, text: &str, options: Options) -> Option<usize> {
        use TokenType::{
            Alias, Anchor, BlockEntry, BlockMappingStart, BlockSequenceStart, FlowMappingStart,
            FlowSequenceStart, Scalar, Tag, Value,
        };
        let mut awaits_value = false;
        for token in Scanner::with_options(StrInput::new(text), options) {
            let token = token.as_ref().ok()?;
            let within = match token.token_type() {
                Anchor(_) | Tag(..) => true,
                BlockMappingStart | FlowMappingStart => self.count(true),
                Scalar(..) | Alias(_) | BlockSequenceStart | FlowSequenceStart => self.count(false),
                // The value was empty, or is a list that is not indented.
                _ => !awaits_value || self.count(false),
            };
            if !within {
                return Some(token.span().start.line());
            }
            awaits_value = matches!(token.token_type(), Anchor(_) | BlockEntry | Tag(..) | Value);
        }
        None
    }

    /// Counts what an event begins. Returns false once that is past a limit.
    pub(super) fn add(&mut self, event: &Event<'_>) -> bool {
        match event {
            Event::MappingStart(..) => self.count(true),
            Event::Scalar(..) | Event::Alias(_) | Event::SequenceStart(..) => self.count(false),
            _ => true,
        }
    }

    fn count(&mut self, is_map: bool) -> bool {
        self.nodes += 1;
        self.maps += usize::from(is_map);
        self.nodes <= MAX_NODES && self.maps <= MAX_MAPS
    }
}

/// Whether a text may be past a limit, by its punctuation alone.
fn may_be_too_many(text: &str) -> bool {
    if text.len() <= MAX_MAPS {
        return false;
    }
    let (mut maps, mut others, mut in_braces) = (0, 0, false);
    for byte in text.bytes() {
        match byte {
            // The first key in braces belongs to the map that they have begun.
            b':' | b'?' if in_braces => (others, in_braces) = (others + 1, false),
            b':' | b'?' => maps += 1,
            b'{' => (maps, in_braces) = (maps + 1, true),
            b'}' => in_braces = false,
            b',' | b'-' | b'[' | b'\n' => others += 1,
            _ => continue,
        }
        if maps > MAX_MAPS || maps + others > MAX_NODES {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use serde_saphyr::granit_parser::Parser;

    use super::*;

    /// Whether the tokens of `text` are too many if there is room for only so many more.
    fn is_refused(text: &str, room: Tally) -> bool {
        let used = Tally {
            nodes: MAX_NODES - room.nodes,
            maps: MAX_MAPS - room.maps,
        };
        used.scan(text, Options::default()).is_some()
    }

    #[test]
    fn tokens_never_count_for_more_than_the_values() {
        for (text, uncounted) in [
            ("a: 1\nb: [2, {c: 3}]\n", 0),
            ("a:\n- 1\n-\n- - &x 2\n  - *x\nb:\n", 0),
            ("a: &x\nb: !!str\nc: &y !!map\n  d: |\n    - e: [f]\n", 0),
            ("{\"a\": [\"b, c: {}\"]} # [d, e]\n", 0),
            ("- a: 1\n---\n- {}\n", 0),
            ("a: one,\n  - two\n", 0),
            ("a: &x\n- 1\n&y b: [!!str , &z ]\n", 0),
            ("{a, b: }", 1),
            ("[a: 1, b: ]", 0),
            ("? a\n", 1),
            ("---\n---\na", 1),
        ] {
            let mut all = Tally::default();
            for event in Parser::new_from_str(text) {
                all.add(&event.unwrap().0);
            }
            assert!(!is_refused(text, all), "{text}");
            all.nodes -= uncounted + 1;
            assert!(is_refused(text, all), "{text}");
        }
    }

    #[test]
    fn the_punctuation_of_too_many_values_is_noticed() {
        for item in [
            "{a},",
            "{ },",
            "{a: 1},",
            "- ? a\n",
            "- a: 1\n",
            "- - - - 1\n",
        ] {
            assert!(may_be_too_many(&item.repeat(MAX_MAPS + 1)), "{item}");
        }
        assert!(!may_be_too_many(&"{a: 1},".repeat(MAX_MAPS)));
    }
}
