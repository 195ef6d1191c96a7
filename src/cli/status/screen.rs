//! Redraws a page in place, within the terminal's window.

use std::fmt::{self, Write as _};
use std::io::{self, IsTerminal, Write};

use textwrap::core::display_width;
use tokio::signal::unix::{Signal, SignalKind, signal};
use unicode_width::UnicodeWidthChar;

use crate::cli::style::{Style, Tone};
use crate::text::counted;

const HOME: &str = "\x1b[H";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_REST: &str = "\x1b[J";
const DEFAULT_SIZE: (u16, u16) = (80, 24);

/// What `status` shows, line by line.
pub(super) struct Page {
    pub(super) body: Vec<String>,
    /// It stays when the body is cut.
    pub(super) footer: Vec<String>,
}

impl Page {
    pub(super) fn warn_of(&mut self, error: Option<&impl fmt::Display>) {
        let text = error.map(|error| Style::stdout().wrap(Tone::Bad, "This is stale: ", error));
        (self.footer).extend(text.iter().flat_map(|text| text.lines()).map(Into::into));
    }

    /// At most `height` lines.
    fn lines(&self, height: usize) -> Vec<String> {
        let gap = (!self.footer.is_empty()).then(String::new);
        let footer: Vec<String> = gap.into_iter().chain(self.footer.clone()).collect();
        // In a low window, the worst Workers matter more than the end of the footer.
        let room = height.saturating_sub(footer.len()).max(height / 2);
        let mut lines = self.body.clone();
        if lines.len() > room {
            lines.truncate(room.saturating_sub(1));
            let more = counted(self.body.len() - lines.len(), "more line");
            lines.push(format!("… and {more}"));
        }
        lines.into_iter().chain(footer).take(height).collect()
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.lines(usize::MAX);
        lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

pub(super) struct Screen {
    resizes: Signal,
}

impl Screen {
    /// `None` unless standard output is a terminal that can be redrawn.
    pub(super) fn open() -> Option<Self> {
        let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let resizes = signal(SignalKind::window_change()).ok()?;
        (io::stdout().is_terminal() && !dumb).then_some(Self { resizes })
    }

    /// Completes when the window changes its size. Without a screen, never.
    pub(super) async fn resized(screen: Option<&mut Self>) {
        match screen {
            Some(screen) => drop(screen.resizes.recv().await),
            None => std::future::pending().await,
        }
    }

    /// The window's last row is left to the cursor, so nothing scrolls.
    pub(super) fn draw(page: &Page, out: &mut dyn Write) -> io::Result<()> {
        let size = terminal_size::terminal_size_of(io::stdout());
        let (width, height) = size.map_or(DEFAULT_SIZE, |(width, height)| (width.0, height.0));
        let mut frame = String::from(HOME);
        for line in page.lines(height.saturating_sub(1).into()) {
            let _ = writeln!(frame, "{CLEAR_LINE}{}", crop(&line, width.into()));
        }
        write!(out, "{frame}{CLEAR_REST}")
    }
}

/// Cuts a painted line to `width` columns. Its escape sequences all stay, so no colour leaks.
fn crop(line: &str, width: usize) -> String {
    if display_width(line) <= width {
        return line.into();
    }
    let (mut used, mut in_escape) = (0, false);
    let mut cropped: String = (line.chars())
        .filter(|&c| {
            let hidden = in_escape || c == '\x1b';
            in_escape = hidden && c != 'm';
            used += c.width().filter(|_| !hidden).unwrap_or(0);
            hidden || used < width
        })
        .collect();
    cropped.push('…');
    cropped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_by_its_columns_and_keeps_its_colours() {
        for (line, cropped) in [
            ("abcd", "abcd"),
            ("abcde", "abc…"),
            ("東京都", "東…"),
            ("\x1b[31mabcd\x1b[0m", "\x1b[31mabcd\x1b[0m"),
            ("a\x1b[31mbcde\x1b[0m", "a\x1b[31mbc\x1b[0m…"),
        ] {
            assert_eq!(crop(line, 4), cropped);
        }
    }

    #[test]
    fn a_page_is_cut_to_any_height_and_keeps_its_footer() {
        let page = Page {
            body: (0..10).map(|number| number.to_string()).collect(),
            footer: vec!["sum".into()],
        };
        assert_eq!(page.lines(5), ["0", "1", "… and 8 more lines", "", "sum"]);
        assert_eq!(page.lines(12), page.lines(usize::MAX));
        for height in 0..12 {
            assert_eq!(page.lines(height).len(), height);
        }
    }
}
