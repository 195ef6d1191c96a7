//! Go's regular expressions and file patterns, translated for the `regex` crate.

use std::iter::Peekable;
use std::str::Chars;

use regex::Regex;

/// Compiles a pattern from our own source.
#[expect(
    clippy::expect_used,
    reason = "only constants are passed, and tests reach each"
)]
pub(super) fn constant(pattern: &'static str) -> Regex {
    Regex::new(pattern).expect("a valid constant pattern")
}

/// Compiles a regular expression in Go's syntax.
pub(super) fn go_regex(pattern: &str) -> Option<Regex> {
    Regex::new(&from_go(pattern)?).ok()
}

/// Translates Go's syntax, where `\d`, `\w`, `\s` and `\b` are ASCII and more punctuation stands
/// for itself.
pub(super) fn from_go(pattern: &str) -> Option<String> {
    let mut out = String::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.next_if_eq(&'Q').is_some() => {
                while let Some(c) = chars.next()
                    && (c != '\\' || chars.next_if_eq(&'E').is_none())
                {
                    out.push_str(&regex::escape(&c.to_string()));
                }
            }
            '\\' => escape(&mut chars, &mut out)?,
            '[' => class(&mut chars, &mut out)?,
            '{' if !starts_repetition(chars.clone()) => out.push_str(r"\{"),
            _ => out.push(c),
        }
    }
    Some(out)
}

/// Whether `2}`, `2,}` or `2,3}` follows. Any other brace stands for itself.
fn starts_repetition(mut chars: Peekable<Chars<'_>>) -> bool {
    let digits = |chars: &mut Peekable<Chars<'_>>| {
        std::iter::from_fn(|| chars.next_if(char::is_ascii_digit)).count()
    };
    let has_minimum = digits(&mut chars) > 0;
    if chars.next_if_eq(&',').is_some() {
        digits(&mut chars);
    }
    has_minimum && chars.next() == Some('}')
}

/// Translates what follows a backslash.
fn escape(chars: &mut Peekable<Chars<'_>>, out: &mut String) -> Option<()> {
    match chars.next()? {
        'd' => out.push_str("[0-9]"),
        'D' => out.push_str("[^0-9]"),
        'w' => out.push_str("[[:word:]]"),
        'W' => out.push_str("[[:^word:]]"),
        's' => out.push_str(r"[\t\n\f\r ]"),
        'S' => out.push_str(r"[^\t\n\f\r ]"),
        'b' => out.push_str(r"(?-u:\b)"),
        'B' => out.push_str(r"(?-u:\B)"),
        c @ ('<' | '>') => out.push(c),
        c @ ('p' | 'P' | 'x') if chars.peek() == Some(&'{') => {
            out.extend(['\\', c]);
            out.extend(chars.take_while(|c| *c != '}'));
            out.push('}');
        }
        c => out.extend(['\\', c]),
    }
    Some(())
}

/// Translates what follows `[`. Go has no nested classes and no set operators.
fn class(chars: &mut Peekable<Chars<'_>>, out: &mut String) -> Option<()> {
    out.push('[');
    out.extend(chars.next_if_eq(&'^'));
    let start = out.len();
    // Whether the last item was one character, so that a `-` now makes a range.
    let (mut single, mut in_range) = (false, false);
    loop {
        let c = chars.next()?;
        let mut is_set = false;
        match c {
            ']' if out.len() > start => break,
            '-' if single && chars.peek() != Some(&']') => {
                out.push('-');
                (single, in_range) = (false, true);
                continue;
            }
            '[' if chars.peek() == Some(&':') => {
                out.push('[');
                out.extend(chars.take_while(|c| *c != ']'));
                out.push(']');
                is_set = true;
            }
            '\\' => {
                is_set = chars.peek().is_some_and(|c| "dDwWsSpP".contains(*c));
                escape(chars, out)?;
            }
            '[' | ']' | '&' | '~' | '-' | '^' => out.extend(['\\', c]),
            _ => out.push(c),
        }
        (single, in_range) = (!is_set && !in_range, false);
    }
    out.push(']');
    Some(())
}

/// Compiles a pattern of `.helmignore` or `--show-only`: `*`, `?` and `[a-z]` within a folder.
pub(super) fn path_pattern(pattern: &str) -> Option<Regex> {
    Regex::new(&file_pattern(pattern, false)?).ok()
}

/// Translates a pattern of `.Files.Glob`, which also has `**` across folders, `[!a]` and `{a,b}`.
///
/// Unlike in `globset`, `**` crosses folders wherever it stands, as in Helm's `files/**.txt`.
pub(super) fn from_glob(pattern: &str) -> Option<String> {
    file_pattern(pattern, true)
}

fn file_pattern(pattern: &str, extended: bool) -> Option<String> {
    let mut out = String::from("(?s)^(?:");
    let mut chars = pattern.chars().peekable();
    let mut braces = 0_usize;
    while let Some(c) = chars.next() {
        match c {
            '*' if extended && chars.next_if_eq(&'*').is_some() => out.push_str(".*"),
            '*' => out.push_str("[^/]*"),
            '?' => out.push_str("[^/]"),
            '[' if extended && chars.next_if_eq(&'!').is_some() => {
                let start = out.len();
                class(&mut chars, &mut out)?;
                out.insert(start + 1, '^');
            }
            '[' => class(&mut chars, &mut out)?,
            '{' if extended => {
                braces += 1;
                out.push_str("(?:");
            }
            ',' if braces > 0 => out.push('|'),
            '}' if braces > 0 => {
                braces -= 1;
                out.push(')');
            }
            '\\' => out.push_str(&regex::escape(&chars.next()?.to_string())),
            _ => out.push_str(&regex::escape(&c.to_string())),
        }
    }
    Some(out + ")$")
}
