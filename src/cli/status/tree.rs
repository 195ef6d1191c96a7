//! Draws a tree whose lines fit the terminal.

use unicode_width::UnicodeWidthStr;

use crate::cli::style::{Style, Tone};

/// The least width for text, however deep the branch and narrow the window.
const MIN_ROOM: usize = 24;

#[derive(Default)]
pub(super) struct Branch {
    /// They share a line, as far as they fit.
    cells: Vec<(Tone, String)>,
    notes: Vec<Note>,
    pub(super) children: Vec<Branch>,
}

/// What stands below a branch's own line.
enum Note {
    /// With its lead.
    Paragraph(Tone, &'static str, String),
    /// It is never wrapped, so that it can be copied.
    Command(String),
}

impl Branch {
    pub(super) fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self::default().cell(tone, Some(text))
    }

    pub(super) fn cell(mut self, tone: Tone, text: Option<impl Into<String>>) -> Self {
        self.cells.extend(text.map(|text| (tone, text.into())));
        self
    }

    pub(super) fn note(&mut self, tone: Tone, lead: &'static str, text: impl Into<String>) {
        self.notes.push(Note::Paragraph(tone, lead, text.into()));
    }

    pub(super) fn command(&mut self, line: Option<&str>) {
        (self.notes).extend(line.map(|line| Note::Command(line.into())));
    }

    pub(super) fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub(super) fn draw(&self, style: Style, out: &mut Vec<String>) {
        self.draw_at(style, "", "", out);
    }

    /// `first` leads its first line, and `rest` all that is below.
    fn draw_at(&self, style: Style, first: &str, rest: &str, out: &mut Vec<String>) {
        let stem = if self.children.is_empty() {
            "  "
        } else {
            "│ "
        };
        let below = format!("{rest}{stem}");
        let mut narrow = style;
        narrow.width = style.width.saturating_sub(below.width()).max(MIN_ROOM);

        let mut lines: Vec<String> = Vec::new();
        let mut used = 0;
        for (tone, text) in &self.cells {
            let room = narrow.width + if lines.len() == 1 { stem.width() } else { 0 };
            used += 2 + text.width();
            if let Some(line) = lines.last_mut().filter(|_| used <= room) {
                line.push_str("  ");
                line.push_str(&style.paint(*tone, text));
            } else {
                lines.extend(narrow.wrap(*tone, "", text).lines().map(Into::into));
                used = text.width();
            }
        }
        for note in &self.notes {
            let text = match note {
                Note::Paragraph(tone, lead, text) => narrow.wrap(*tone, lead, text),
                Note::Command(line) => format!("    $ {}", style.paint(Tone::Strong, line)),
            };
            lines.extend(text.lines().map(Into::into));
        }
        for (index, line) in lines.iter().enumerate() {
            let lead = if index == 0 { first } else { &below };
            out.push(format!("{lead}{line}"));
        }
        for (index, child) in self.children.iter().enumerate() {
            let last = index + 1 == self.children.len();
            let (fork, stem) = if last {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            let (first, rest) = (format!("{rest}{fork}"), format!("{rest}{stem}"));
            child.draw_at(style, &first, &rest, out);
        }
    }
}
