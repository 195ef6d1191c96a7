//! Text for a terminal: colour only where it is wanted, and lines that fit.

use std::borrow::Cow;
use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal};

use clap::builder::styling::{self, AnsiColor};
use unicode_width::UnicodeWidthStr;

/// For pipes and files, so that what is saved does not depend on the window.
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

/// What standard output can show.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    colour: bool,
    pub(super) width: usize,
}

impl Style {
    /// Follows `NO_COLOR`, `CLICOLOR_FORCE`, `TERM=dumb` and `COLUMNS`.
    pub(super) fn stdout() -> Self {
        let stdout = io::stdout();
        let window = terminal_size::terminal_size_of(&stdout).map(|(width, _)| width.0.into());
        Self::new(stdout.is_terminal(), window, |name| env::var(name).ok())
    }

    fn new(
        terminal: bool,
        window: Option<usize>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let set = |name| variable(name).filter(|value| !value.is_empty());
        let forced = set("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        let capable = terminal && set("TERM").is_none_or(|term| term != "dumb");
        let columns = set("COLUMNS").and_then(|text| text.parse().ok());
        Self {
            colour: set("NO_COLOR").is_none() && (forced || capable),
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

    /// Painted lines that fit, without a final newline. The first starts with `lead`, and the others
    /// are indented as far. A word is never broken, so that names can be copied.
    pub(super) fn wrap(self, tone: Tone, lead: &str, text: impl Display) -> String {
        let indent = " ".repeat(lead.width());
        let (mut lines, mut line, mut empty) = (Vec::new(), lead.to_owned(), true);
        for word in text.to_string().split_whitespace().map(printable) {
            if !empty && line.width() + 1 + word.width() > self.width {
                lines.push(std::mem::replace(&mut line, indent.clone()));
            } else if !empty {
                line.push(' ');
            }
            line.push_str(&word);
            empty = false;
        }
        lines.push(line);
        let painted: Vec<String> = lines.iter().map(|line| self.paint(tone, line)).collect();
        painted.join("\n")
    }

    /// One line for each row, with the columns aligned and two spaces apart.
    pub(super) fn table(self, rows: &[Vec<(Tone, String)>]) -> Vec<String> {
        let width = |(_, text): &(Tone, String)| printable(text).width();
        let column = |index: usize| {
            rows.iter()
                .filter_map(|row| row.get(index))
                .map(width)
                .max()
        };
        let count = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths: Vec<usize> = (0..count).filter_map(column).collect();
        let line = |row: &Vec<(Tone, String)>| {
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

/// Spells out control characters. Text from a cluster or a file must not steer the terminal.
fn printable(text: &str) -> Cow<'_, str> {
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

    fn style(terminal: bool, variables: &[(&str, &str)]) -> Style {
        Style::new(terminal, terminal.then_some(120), |name| {
            let found = variables.iter().find(|(key, _)| *key == name);
            found.map(|(_, value)| (*value).into())
        })
    }

    #[test]
    fn colour_and_width_follow_the_terminal_and_the_environment() {
        for (terminal, variables, colour, width) in [
            (true, &[][..], true, 120),
            (false, &[], false, 80),
            (true, &[("NO_COLOR", "1")], false, 120),
            (true, &[("NO_COLOR", ""), ("COLUMNS", "x")], true, 120),
            (true, &[("TERM", "dumb"), ("COLUMNS", "0")], false, 40),
            (false, &[("CLICOLOR_FORCE", "1")], true, 80),
        ] {
            let style = style(terminal, variables);
            assert_eq!((style.colour, style.width), (colour, width));
            assert_eq!(style.paint(Tone::Bad, "x") != "x", colour);
        }
    }

    #[test]
    fn text_is_wrapped_aligned_and_cannot_steer_the_terminal() {
        let style = style(false, &[("COLUMNS", "40")]);
        let long = "x".repeat(45);
        assert_eq!(
            style.wrap(Tone::Plain, "note: ", format!("a\nb {long} \x1b[2J")),
            format!("note: a b\n      {long}\n      \\u{{1b}}[2J")
        );
        let row = |cells: [&str; 2]| cells.map(|cell| (Tone::Plain, cell.to_owned())).to_vec();
        assert_eq!(
            style.table(&[row(["東京", "1"]), row(["a", "2"]), row(["b", ""])]),
            ["東京  1", "a     2", "b"]
        );
    }
}
