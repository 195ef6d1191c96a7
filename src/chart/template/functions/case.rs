//! Upper and lower case, and the ways to join words.

use super::{Arguments, Outcome, Table};

pub(super) const TABLE: Table = &[
    ("upper", 1, 1, |a| map_chars(a, upper)),
    ("lower", 1, 1, |a| map_chars(a, lower)),
    ("swapcase", 1, 1, |a| map_chars(a, swap)),
    ("title", 1, 1, |a| map_initials(a, ends_title_word, upper)),
    ("untitle", 1, 1, |a| {
        map_initials(a, char::is_whitespace, lower)
    }),
    ("initials", 1, 1, |a| {
        let words = a.text(0)?.split_whitespace();
        let initials: String = words.filter_map(|word| word.chars().next()).collect();
        Ok(initials.into())
    }),
    ("camelcase", 1, 1, |a| Ok(camel_case(a.text(0)?).into())),
    ("snakecase", 1, 1, |a| Ok(connect(a.text(0)?, '_').into())),
    ("kebabcase", 1, 1, |a| Ok(connect(a.text(0)?, '-').into())),
];

/// Go maps one character to one, so `ß` stays as it is.
fn upper(c: char) -> char {
    let mut mapped = c.to_uppercase();
    if mapped.len() == 1 {
        mapped.next().unwrap_or(c)
    } else {
        c
    }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn swap(c: char) -> char {
    if c.is_uppercase() { lower(c) } else { upper(c) }
}

fn map_chars(arguments: &Arguments<'_>, map: fn(char) -> char) -> Outcome {
    map_initials(arguments, |_| true, map)
}

/// Maps the first character, and each one that follows a separator.
fn map_initials(
    arguments: &Arguments<'_>,
    separates: fn(char) -> bool,
    map: fn(char) -> char,
) -> Outcome {
    let (mut out, mut first) = (String::new(), true);
    for c in arguments.text(0)?.chars() {
        out.push(if first { map(c) } else { c });
        first = separates(c);
    }
    Ok(out.into())
}

fn ends_title_word(c: char) -> bool {
    c.is_whitespace() || c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_'
}

fn is_connector(c: char) -> bool {
    matches!(c, '-' | '_') || c.is_whitespace()
}

/// Drops the connector before each word but the first, and capitalises the word.
fn camel_case(text: &str) -> String {
    let mut out = String::new();
    let (mut seen_word, mut in_capitals, mut first) = (false, false, true);
    for c in text.chars() {
        if is_connector(c) {
            out.push(c);
            first = true;
        } else if std::mem::take(&mut first) {
            if std::mem::replace(&mut seen_word, true) {
                out.pop();
            }
            in_capitals = c.is_uppercase();
            out.push(upper(c));
        } else {
            in_capitals &= c.is_uppercase();
            out.push(if in_capitals { lower(c) } else { c });
        }
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Capital,
    Small,
    Digit,
    /// Connectors and punctuation, which need no connector beside them.
    Gap,
    Other,
}

fn class(c: char) -> Class {
    match c {
        _ if is_connector(c) || c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c) => Class::Gap,
        _ if c.is_uppercase() => Class::Capital,
        _ if c.is_numeric() => Class::Digit,
        '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' => Class::Other,
        _ if c.is_alphabetic() => Class::Small,
        _ => Class::Other,
    }
}

/// Splits into runs of one class, but for a capital that starts a word: `HTTP`, `Server`, `2`.
fn words(text: &str) -> Vec<(Class, String)> {
    let mut words: Vec<(Class, String)> = Vec::new();
    let mut chars = text.chars().peekable();
    let mut previous = None;
    while let Some(c) = chars.next() {
        let continues = match (previous.replace(class(c)), class(c)) {
            (Some(Class::Capital), Class::Capital) => {
                chars.peek().is_none_or(|next| class(*next) != Class::Small)
            }
            (Some(Class::Capital), Class::Small) => true,
            (before, now) => before == Some(now),
        };
        match words.last_mut() {
            Some((_, word)) if continues => word.push(c),
            _ => words.push((class(c), c.to_string())),
        }
    }
    words
}

/// A number joins the word before it (`http2_ok`), unless small letters follow (`http_2xx`).
fn connect(text: &str, connector: char) -> String {
    let words = words(text);
    let mut out = String::new();
    let (mut previous, mut in_number) = (Class::Gap, false);
    for (index, (class, word)) in words.iter().enumerate() {
        let small_follows = words
            .get(index + 1)
            .is_some_and(|next| next.0 == Class::Small);
        let joins = match class {
            Class::Gap => true,
            Class::Digit => in_number || !small_follows,
            Class::Small => in_number,
            Class::Capital | Class::Other => false,
        };
        if !joins && previous != Class::Gap {
            out.push(connector);
        }
        out.extend(
            word.chars()
                .map(|c| if is_connector(c) { connector } else { lower(c) }),
        );
        in_number = *class == Class::Digit || in_number && *class == Class::Small;
        previous = *class;
    }
    out
}
