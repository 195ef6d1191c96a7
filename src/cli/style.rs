//! Text for a terminal: colour only where it is wanted, and lines that fit.

use std::borrow::Cow;
use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{self, AnsiColor};
use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

/// The width for pipes and files, so that what is saved does not depend on the window.
const DEFAULT_WIDTH: usize = 80;
const MIN_WIDTH: usize = 40;

/// What a piece of text means. The words must say it too: many readers see no colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Warning,
    Bad,
}

impl Tone {
    pub(super) fn warning_if(unusual: bool) -> Self {
        if unusual { Self::Warning } else { Self::Plain }
    }
}

/// The cells of one line of a table.
pub(super) type Row = Vec<(Tone, String)>;

/// A row whose cells all have one tone.
pub(super) fn row<T: Into<String>>(tone: Tone, cells: impl IntoIterator<Item = T>) -> Row {
    cells.into_iter().map(|cell| (tone, cell.into())).collect()
}

/// What standard output can show.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    colour: bool,
    pub(super) width: usize,
}

impl Style {
    /// For text that is embedded in other output.
    pub(super) const PLAIN: Self = Self {
        colour: false,
        width: DEFAULT_WIDTH,
    };

    /// Follows `NO_COLOR`, `CLICOLOR`, `CLICOLOR_FORCE`, `TERM` and `COLUMNS`.
    pub(super) fn stdout() -> Self {
        let stdout = io::stdout();
        let window = terminal_size::terminal_size_of(&stdout).map(|(width, _)| width.0.into());
        let columns = env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
        // anstream takes even `CLICOLOR_FORCE=0` as a wish for colour in a pipe.
        let plain = !stdout.is_terminal() && env::var("CLICOLOR_FORCE").is_ok_and(|v| v == "0");
        Self {
            colour: !plain && AutoStream::choice(&stdout) != ColorChoice::Never,
            width: columns.or(window).unwrap_or(DEFAULT_WIDTH).max(MIN_WIDTH),
        }
    }

    /// `text`, made [`printable`], in the colour of `tone`. Pad and wrap before painting.
    pub(super) fn paint(self, tone: Tone, text: impl Display) -> String {
        let style = match tone {
            _ if !self.colour => styling::Style::new(),
            Tone::Plain => styling::Style::new(),
            Tone::Strong => styling::Style::new().bold(),
            Tone::Faint => styling::Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
        };
        format!("{style}{}{style:#}", printable(&text.to_string()))
    }

    /// Painted lines that fit, without a final newline. The first starts with `lead`, and the
    /// others are indented as far. A word is never broken, so that names can be copied.
    pub(super) fn wrap(self, tone: Tone, lead: &str, text: impl Display) -> String {
        let indent = " ".repeat(lead.width());
        let options = Options::new(self.width)
            .initial_indent(lead)
            .subsequent_indent(&indent)
            .break_words(false)
            .word_splitter(WordSplitter::NoHyphenation);
        let text = text.to_string();
        let text = text
            .split_whitespace()
            .map(printable)
            .collect::<Vec<_>>()
            .join(" ");
        if text.is_empty() {
            return self.paint(tone, lead);
        }
        let lines = textwrap::wrap(&text, options);
        let painted: Vec<String> = lines.iter().map(|line| self.paint(tone, line)).collect();
        painted.join("\n")
    }

    /// A [`table`](Self::table) as one text, under the words of `heading`.
    pub(super) fn listing(self, heading: &str, mut rows: Vec<Row>) -> String {
        rows.insert(0, row(Tone::Strong, heading.split(' ')));
        self.table(&rows).join("\n")
    }

    /// One line for each row, with the columns aligned and two spaces apart.
    pub(super) fn table(self, rows: &[Row]) -> Vec<String> {
        let width = |(_, text): &(Tone, String)| printable(text).width();
        let column = |index: usize| {
            rows.iter()
                .filter_map(|row| row.get(index))
                .map(width)
                .max()
        };
        let count = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths: Vec<usize> = (0..count).filter_map(column).collect();
        let line = |row: &Row| {
            let mut line = String::new();
            for (cell, most) in row.iter().zip(&widths) {
                if !cell.1.is_empty() {
                    line.push_str(&self.paint(cell.0, &cell.1));
                }
                line.push_str(&" ".repeat(most - width(cell) + 2));
            }
            line.trim_end().to_owned()
        };
        rows.iter().map(line).collect()
    }
}

/// Spells out control characters. Text from a cluster or a file could hold escape sequences.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spell = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(spell).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_wrapped_aligned_and_cannot_steer_the_terminal() {
        let style = Style {
            colour: false,
            width: 40,
        };
        let long = "x".repeat(45);
        assert_eq!(
            style.wrap(Tone::Plain, "note: ", format!("a\nb {long} \x1b[2J")),
            format!("note: a b\n      {long}\n      \\u{{1b}}[2J")
        );
        assert_eq!(style.wrap(Tone::Plain, "note: ", ""), "note: ");
        assert_eq!(
            style.wrap(Tone::Plain, "note: ", &long),
            format!("note: {long}")
        );
        let row = |cells| row(Tone::Plain, cells);
        assert_eq!(
            style.table(&[row(["東京", "1"]), row(["a", "2"]), row(["b", ""])]),
            ["東京  1", "a     2", "b"]
        );
    }
}
