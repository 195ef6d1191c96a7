//! Markdown for a comment on a pull request: a summary, tables, and folded details.
//!
//! Whatever comes from a file or a cluster stands in `<code>` or `<pre>`, with its markup as
//! character references. It can therefore open no tag, end no cell, link nowhere and mention nobody.

use std::fmt::{Display, Write};
use std::io;

use super::Error;
use super::style::printable;
use crate::text::shortened;

/// GitHub takes 65,536 characters. The rest is for the last line, and for what a script adds.
const MAX_BYTES: usize = 60_000;
/// The share of one table, and of one folded part.
const MAX_PART_BYTES: usize = 12_000;
const MAX_ROWS: usize = 40;
const MAX_CELL_CHARS: usize = 300;

/// The formats of a report that people read.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum ReportFormat {
    #[default]
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
}

/// One line of anybody's text, for a cell or a summary.
pub(super) fn code(text: impl Display) -> String {
    let short = shortened(&text.to_string(), MAX_CELL_CHARS);
    format!("<code>{}</code>", escape(&short))
}

fn escape(line: &str) -> String {
    let (line, mut escaped) = (printable(line), String::new());
    for (at, c) in line.char_indices() {
        let (before, after) = line.split_at(at);
        let starts_link = after.starts_with("://") || c == '.' && before.ends_with("www");
        if starts_link || "&<|`*_[]~\\$@".contains(c) {
            let _ = write!(escaped, "&#{};", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Passes `result` on. In Markdown, an error that ends the command is also printed as a comment, so
/// that a pull request gets no empty one.
pub(super) fn or_comment<T>(
    result: Result<T, Error>,
    format: ReportFormat,
    title: &str,
    out: &mut dyn io::Write,
) -> Result<T, Error> {
    if let (Err(error), ReportFormat::Markdown) = (&result, format) {
        let mut comment = Comment::default();
        comment.block(format!("### {title}: failed"));
        comment.table(
            ["Error"],
            error.messages().iter().map(|message| [code(message)]),
        );
        // The error itself matters more than a failure to print it twice.
        drop(out.write_all(comment.finish().as_bytes()));
    }
    result
}

/// A comment that never outgrows its limit. Add the most important parts first.
#[derive(Default)]
pub(super) struct Comment {
    text: String,
    /// How many parts have not fitted.
    left_out: usize,
}

impl Comment {
    /// Adds a block of our own Markdown.
    pub(super) fn block(&mut self, markdown: impl Display) {
        let block = format!("{markdown}\n\n");
        if self.text.len() + block.len() > MAX_BYTES {
            self.left_out += 1;
        } else {
            self.text.push_str(&block);
        }
    }

    /// Adds a table, unless it has no rows. Its cells are Markdown.
    pub(super) fn table<const N: usize>(
        &mut self,
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let rows = rows
            .into_iter()
            .map(|cells| format!("| {} |", cells.join(" | ")));
        let (rows, more) = first_lines(rows, MAX_ROWS);
        if !rows.is_empty() {
            let more = more
                .map(|count| format!("\nAnd {count} more."))
                .unwrap_or_default();
            let (head, rule) = (head.join(" | "), "---|".repeat(N));
            self.block(format!("| {head} |\n|{rule}\n{rows}{more}").trim_end());
        }
    }

    /// Adds anybody's plain `text`, folded under a `summary` that is HTML.
    pub(super) fn details(&mut self, summary: impl Display, text: &str) {
        let (lines, more) = first_lines(text.trim_matches('\n').lines().map(escape), usize::MAX);
        let more = more
            .map(|count| format!("… and {count} more lines\n"))
            .unwrap_or_default();
        self.block(format!(
            "<details><summary>{summary}</summary>\n\n<pre>\n{lines}{more}</pre>\n\n</details>"
        ));
    }

    pub(super) fn finish(mut self) -> String {
        if self.left_out > 0 {
            let count = self.left_out;
            let _ = writeln!(
                self.text,
                "{count} more did not fit into a comment. The text and the JSON output have all."
            );
        }
        self.text.trim_end().to_owned() + "\n"
    }
}

/// The lines that fit into one part, each with its end, and the number of the others if any.
fn first_lines(lines: impl Iterator<Item = String>, most: usize) -> (String, Option<usize>) {
    let (mut text, mut more) = (String::new(), 0);
    for (index, line) in lines.enumerate() {
        if more > 0 || index >= most || text.len() + line.len() > MAX_PART_BYTES {
            more += 1;
        } else {
            text.push_str(&line);
            text.push('\n');
        }
    }
    (text, (more > 0).then_some(more))
}
