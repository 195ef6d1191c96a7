//! Counts values by their punctuation, to refuse a file that has too many before it takes the memory.
//!
//! The parser's own scanner takes over a second to reach the limits. This only has to tell
//! punctuation from text, and checks no syntax. For valid YAML it never counts too many. It misses
//! a few rare forms, so the reader counts again.

use super::encoding::last_line;
use super::limits::{MAX_DEPTH, MAX_MAPS};
use super::tally::Tally;

/// Returns the line by which `text` is sure to be past a limit, if it follows `earlier` values.
///
/// Objects of the kind `apart` count for each one apart, so the count starts anew at that word, and
/// at the end of the map that holds it.
pub(super) fn line_past_limit(text: &str, earlier: Tally, apart: Option<&str>) -> Option<usize> {
    if text.len() <= MAX_MAPS {
        return None;
    }
    let skim = Skim::run(text, earlier, apart);
    let read = || &text[..text.floor_char_boundary(skim.at)];
    (!skim.tally.is_within_limits()).then(|| last_line(read()))
}

#[derive(Default)]
struct Skim<'a> {
    text: &'a [u8],
    at: usize,
    tally: Tally,
    apart: Option<&'a str>,
    /// The `parent` and `depth` of the outermost open map that holds the word `apart`.
    apart_map: Option<(Option<usize>, usize)>,
    /// The column of the last key or dash in this document.
    parent: Option<usize>,
    /// How many brackets are open.
    depth: usize,
    /// The last value is text, which goes on in all lines that are deeper than `parent`.
    in_text: bool,
}

impl<'a> Skim<'a> {
    fn run(text: &'a str, tally: Tally, apart: Option<&'a str>) -> Self {
        let mut skim = Self {
            text: text.as_bytes(),
            tally,
            apart,
            ..Self::default()
        };
        while skim.goes_on() {
            skim.line();
            skim.skip_until(is_break);
            skim.at += usize::from(skim.goes_on());
        }
        skim
    }

    /// Reads a line as far as it has punctuation. Quotes and brackets may lead to a later one.
    fn line(&mut self) {
        let start = self.at;
        if matches!(self.rest().get(..3), Some(b"---" | b"...")) && is_blank(self.peek(3)) {
            self.tally.nodes += usize::from(self.peek(0) == b'-');
            (self.at, self.parent, self.in_text) = (start + 3, None, false);
            self.leave_apart();
        }
        self.skip_until(|byte| byte != b' ');
        if self.in_text && Some(self.at - start) > self.parent {
            return self.enter_apart();
        }
        // The column of what has been read since the last indicator. It may turn out to be a key.
        let mut begun = None;
        while self.goes_on() {
            let column = self.at - start;
            match self.peek(0) {
                b' ' | b'\t' => self.at += 1,
                b'\n' | b'\r' | b'#' | b'%' => return,
                b'|' | b'>' => return self.in_text = true,
                b'-' | b'?' | b':' if is_blank(self.peek(1)) => {
                    self.indicator(begun.take(), column);
                }
                byte => {
                    begun.get_or_insert(column);
                    match byte {
                        b'[' | b'{' => self.brackets(),
                        _ => self.in_text |= self.word(false),
                    }
                }
            }
        }
    }

    /// Counts the item or the key and value that the `-`, `?` or `:` at `column` stands for.
    fn indicator(&mut self, key: Option<usize>, column: usize) {
        let column = Some(key.unwrap_or(column));
        match self.peek(0) {
            b'-' => self.tally.nodes += 1,
            // Its `?` has been counted.
            b':' if key.is_none() => {}
            _ => {
                self.tally.nodes += 2;
                self.tally.maps += usize::from(column > self.parent);
            }
        }
        (self.at, self.parent, self.in_text) = (self.at + 1, column, false);
        self.leave_apart();
    }

    /// Counts what is inside a `[…]` or a `{…}`.
    fn brackets(&mut self) {
        let mut open = Vec::new();
        let mut last = b',';
        while self.goes_on() {
            let (byte, in_list) = (self.peek(0), open.last() == Some(&b'['));
            if byte == b'#' {
                self.skip_until(is_break);
                continue;
            }
            // An unclosed bracket, most likely. The parser will name the fault.
            let is_block = matches!(byte, b'|' | b'>') || (byte == b'-' && is_blank(self.peek(1)));
            if is_block || open.len() > MAX_DEPTH {
                return self.at = self.text.len();
            }
            let begins_entry = matches!(last, b',' | b'[' | b'{') && !open.is_empty();
            if begins_entry && !is_blank(byte) && !matches!(byte, b',' | b']' | b'}') {
                self.tally.nodes += if in_list { 1 } else { 2 };
            }
            let follows_closer = matches!(last, b'"' | b'\'' | b']' | b'}');
            match byte {
                b'[' | b'{' => {
                    self.tally.maps += usize::from(byte == b'{');
                    open.push(byte);
                }
                b']' | b'}' => drop(open.pop()),
                // `[a: b]` is a list with a map.
                b':' if follows_closer || ends_word(self.peek(1), true) => {
                    self.tally.nodes += 2 * usize::from(in_list);
                    self.tally.maps += usize::from(in_list);
                }
                b'?' if is_blank(self.peek(1)) => {}
                _ if ends_word(byte, true) => {}
                _ => {
                    self.word(true);
                    last = byte;
                    continue;
                }
            }
            (self.at, self.depth) = (self.at + 1, open.len());
            self.leave_apart();
            if open.is_empty() {
                return;
            }
            last = if is_blank(byte) { last } else { byte };
        }
    }

    /// Skips a scalar, an anchor, an alias or a tag. Returns whether it was text without quotes.
    fn word(&mut self, in_brackets: bool) -> bool {
        let first = self.peek(0);
        self.enter_apart();
        self.at += 1;
        match first {
            b'"' | b'\'' => self.skip_quoted(first),
            b'!' if self.peek(0) == b'<' => self.skip_quoted(b'>'),
            b'!' | b'&' | b'*' => self.skip_until(|byte| ends_word(byte, in_brackets)),
            _ => {
                self.skip_plain(in_brackets);
                return true;
            }
        }
        false
    }

    /// Starts the count anew if the next word is `apart`.
    fn enter_apart(&mut self) {
        let bare = &self.rest()[usize::from(matches!(self.peek(0), b'"' | b'\''))..];
        let after = (self.apart).and_then(|kind| bare.strip_prefix(kind.as_bytes()));
        if after.is_some_and(|after| !after.first().is_some_and(u8::is_ascii_alphabetic)) {
            self.tally = Tally::default();
            self.apart_map.get_or_insert((self.parent, self.depth));
        }
    }

    /// Starts the count anew if the map with that word has ended.
    fn leave_apart(&mut self) {
        if Some((self.parent, self.depth)) < self.apart_map {
            (self.tally, self.apart_map) = (Tally::default(), None);
        }
    }

    /// A doubled `'` needs no rule: it reads as the end of one text and the start of the next.
    fn skip_quoted(&mut self, quote: u8) {
        while self.goes_on() && self.peek(0) != quote {
            self.at += 1 + usize::from(quote == b'"' && self.peek(0) == b'\\');
        }
        self.at += 1;
    }

    fn skip_plain(&mut self, in_brackets: bool) {
        while self.goes_on() {
            let ends = match self.peek(0) {
                b':' => ends_word(self.peek(1), in_brackets),
                b',' | b'[' | b']' | b'{' | b'}' => in_brackets,
                byte => {
                    (is_break(byte) && !in_brackets) || (is_blank(byte) && self.peek(1) == b'#')
                }
            };
            if ends {
                return;
            }
            self.at += 1;
        }
    }

    fn skip_until(&mut self, stop: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| !stop(**byte)).count();
    }

    fn goes_on(&self) -> bool {
        self.at < self.text.len() && self.tally.is_within_limits()
    }

    fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// The end of the text reads as a line break.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(b'\n')
    }
}

fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t') || is_break(byte)
}

fn ends_word(byte: u8, in_brackets: bool) -> bool {
    is_blank(byte) || (in_brackets && matches!(byte, b',' | b'[' | b']' | b'{' | b'}'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_saphyr::granit_parser::Parser;

    use super::*;

    fn skimmed(text: &str) -> Tally {
        Skim::run(text, Tally::default(), None).tally
    }

    /// `None` if the text is not valid.
    fn parsed(text: &str) -> Option<Tally> {
        let mut tally = Tally::default();
        for event in Parser::new_from_str(text) {
            tally.add(&event.ok()?.0);
        }
        Some(tally)
    }

    #[test]
    fn counts_as_the_parser_does() {
        for body in [
            "a: 1\nb: [2, {c: 3}]\n",
            "a:\r\n- 1\r\n-\r\n- - &x 2\r\n  - *x\r\nb:\r\n",
            "a: &x\nb: !!str\nc: &y !!map\n  d: |\n    - e: [f]\n\n    g: h\n  i: j\n",
            "{\"a\":[\"b\\\", c: {}\"]} # [d, e]\n",
            "- a: 1\n  b: 2\n- c: it's\n---\n- {}\n...\n",
            "a: one,\n  - 'two\nb: 'it''s\n  - c: d'\n",
            "a: &x\n- 1\n&y b: [!!str , &z , !<a,b> c]\n",
            "{a, b: , http://c: d's, # e, f\n}",
            "[a: 1, b: ]",
            "? a\n: b: c\n? d\n",
        ] {
            let text = format!("---\n{body}");
            assert_eq!(Some(skimmed(&text)), parsed(&text), "{text}");
        }
    }

    #[test]
    fn names_the_line_of_the_first_map_too_many() {
        let line = |item: &str, maps| line_past_limit(&item.repeat(maps), Tally::default(), None);
        assert_eq!(line("- {é}\n", MAX_MAPS), None);
        for item in ["- {é}\n", "- {}\r\n", "- {}\r"] {
            assert_eq!(line(item, MAX_MAPS + 9), Some(MAX_MAPS + 1), "{item:?}");
        }
    }

    #[test]
    fn objects_that_are_read_apart_do_not_add_up() {
        let objects =
            |kind: &str, maps| format!("- {{kind: {kind}, a: [{}]}}\n", "{},".repeat(maps));
        let line = |text: &str| line_past_limit(text, Tally::default(), Some("Shoot"));
        for (kind, maps, expected) in [
            ("Shoot", MAX_MAPS / 2, None),
            ("\"Shoot\"", MAX_MAPS / 2, None),
            ("Shoot", MAX_MAPS + 1, Some(1)),
            ("Seed", MAX_MAPS / 2, Some(2)),
        ] {
            assert_eq!(
                line(&objects(kind, maps).repeat(3)),
                expected,
                "{kind} {maps}"
            );
        }
    }

    #[test]
    fn the_end_of_one_object_is_not_added_to_the_start_of_the_next() {
        let half = format!("[{}]", "{},".repeat(MAX_MAPS / 2));
        for layout in [
            "kind: Shoot\na: HALF\n---\na: HALF\nkind: Shoot\n",
            "kind: >-\n  Shoot\na: HALF\n---\nkind: >-\n  Shoot\na: HALF\n",
            "items:\n- kind: Shoot\n  b:\n  - kind: Shoot\n  a: HALF\n- a: HALF\n  kind: Shoot\n",
            "{kind: ShootList, items: [{kind: Shoot, b: {kind: Shoot}, a: HALF}, {a: HALF, kind: Shoot}]}",
        ] {
            let text = layout.replace("HALF", &half);
            let line = line_past_limit(&text, Tally::default(), Some("Shoot"));
            assert_eq!(line, None, "{layout}");
        }
    }

    #[test]
    fn leaves_an_unclosed_bracket_to_the_parser() {
        for start in ["a: [1\nb: |\n", "a: [1\nb:\n- ", &"[".repeat(MAX_DEPTH + 1)] {
            let text = [start, &"{},".repeat(MAX_MAPS + 1)].concat();
            assert_eq!(
                line_past_limit(&text, Tally::default(), None),
                None,
                "{start}"
            );
        }
    }

    const PIECES: [&str; 37] = [
        "a", "b c", "é", " ", "  ", "\t", "\n", "\n ", "\n  ", "\r\n", "- ", "-", ": ", ":", "k: ",
        "? ", "?", ",", "[", "]", "{", "}", "\"", "'", "\\", "#", " #", "|", ">-", "|1", "&x ",
        "*x", "!t ", "!<,> ", "\n---", "\n...", "%",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn never_counts_too_many(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12)) {
            for (before, after) in [("", ""), ("k:\n- ", "\nl: [m]"), ("[", "]"), ("{", "}")] {
                let text = [before, &pieces.concat(), after].concat();
                let own = skimmed(&text);
                let fits = parsed(&text).is_none_or(|all| own.nodes <= all.nodes && own.maps <= all.maps);
                prop_assert!(fits, "{text:?}");
            }
        }
    }
}
