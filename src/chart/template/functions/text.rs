//! Printing, cutting and joining of strings. As in Go, lengths and positions count bytes.

use std::collections::BTreeSet;

use super::{Arguments, MANY, Outcome, Table};
use crate::chart::template::budget::fits;
use crate::chart::template::{Map, MapType, Problem, Value, print};

pub(super) const TABLE: Table = &[
    ("print", 0, MANY, |a| concatenate(a).map(Value::from)),
    ("println", 0, MANY, |a| {
        Ok((spaced(a, a.all().iter(), print::plain)? + "\n").into())
    }),
    ("printf", 1, MANY, |a| {
        a.each(1, Arguments::whole)?;
        print::format(a.text(0)?, a.from(1)).map(Value::from)
    }),
    ("toString", 1, 1, |a| match a.any(0) {
        Value::Binary(bytes) | Value::Bytes(bytes) => Ok(Value::string(bytes)),
        value => Ok((*a.string_of(value)?).into()),
    }),
    ("toStrings", 1, 1, |a| {
        Ok(Value::strings(a.strings(0)?.iter().map(|item| &**item)))
    }),
    ("quote", 0, MANY, |a| {
        let quoted = |value: &Value| match value {
            Value::Binary(bytes) | Value::Bytes(bytes) => Ok(print::quoted(bytes, false)),
            _ => Ok(print::quoted(a.string_of(value)?.as_bytes(), false)),
        };
        spaced(a, present(a), quoted).map(Value::from)
    }),
    ("squote", 0, MANY, |a| {
        spaced(a, present(a), |value| {
            Ok(format!("'{}'", print::plain(value)?))
        })
        .map(Value::from)
    }),
    ("cat", 0, MANY, |a| {
        spaced(a, present(a), print::plain).map(Value::from)
    }),
    ("indent", 2, 2, |a| indent(a, "")),
    ("nindent", 2, 2, |a| indent(a, "\n")),
    ("trim", 1, 1, |a| Ok(a.text(0)?.trim().into())),
    ("trimAll trimall", 2, 2, |a| {
        let unwanted: BTreeSet<char> = a.text(0)?.chars().collect();
        Ok(a.text(1)?.trim_matches(|c| unwanted.contains(&c)).into())
    }),
    ("trimPrefix", 2, 2, |a| {
        Ok(a.text(1)?
            .strip_prefix(a.text(0)?)
            .map_or(a.any(1).clone(), Value::from))
    }),
    ("trimSuffix", 2, 2, |a| {
        // Works on bytes, because it often follows `trunc`, which can split a character.
        Ok(a.bytes(1)?
            .strip_suffix(a.bytes(0)?)
            .map_or(a.any(1).clone(), Value::string))
    }),
    ("nospace", 1, 1, |a| {
        Ok(a.text(0)?.replace(char::is_whitespace, "").into())
    }),
    ("contains", 2, 2, |a| {
        Ok(a.text(1)?.contains(a.text(0)?).into())
    }),
    ("hasPrefix", 2, 2, |a| {
        Ok(a.bytes(1)?.starts_with(a.bytes(0)?).into())
    }),
    ("hasSuffix", 2, 2, |a| {
        Ok(a.bytes(1)?.ends_with(a.bytes(0)?).into())
    }),
    ("replace", 3, 3, |a| {
        let (old, new, text) = (a.text(0)?, a.text(1)?, a.text(2)?);
        fits(text.matches(old).count().saturating_mul(new.len()))?;
        Ok(text.replace(old, new).into())
    }),
    ("repeat", 2, 2, |a| {
        let (count, text) = (a.count(0)?, a.text(1)?);
        fits(count.saturating_mul(text.len()))?;
        Ok(text.repeat(count).into())
    }),
    ("trunc", 2, 2, |a| {
        let (count, text) = (a.int(0)?, a.bytes(1)?);
        let length = usize::try_from(count.unsigned_abs())
            .unwrap_or(usize::MAX)
            .min(text.len());
        let start = if count < 0 { text.len() - length } else { 0 };
        cut(text, start, start + length)
    }),
    ("substr", 3, 3, |a| {
        let text = a.bytes(2)?;
        match (usize::try_from(a.int(0)?), usize::try_from(a.int(1)?)) {
            (Err(_), end) => cut(text, 0, end.unwrap_or(usize::MAX)),
            (Ok(start), end) => cut(text, start, end.unwrap_or(usize::MAX).min(text.len())),
        }
    }),
    ("abbrev", 2, 2, |a| {
        Ok(abbreviate(a.bytes(1)?, 0, a.int(0)?))
    }),
    ("abbrevboth", 3, 3, |a| {
        Ok(abbreviate(a.bytes(2)?, a.int(0)?, a.int(1)?))
    }),
    ("wrap", 2, 2, |a| wrap(a.bytes(1)?, a.int(0)?, "\n", false)),
    ("wrapWith", 3, 3, |a| {
        wrap(a.bytes(2)?, a.int(0)?, a.text(1)?, true)
    }),
    ("plural", 3, 3, |a| {
        Ok(a.text(usize::from(a.int(2)? != 1))?.into())
    }),
    ("join", 2, 2, |a| {
        let (separator, items) = (a.text(0)?, a.strings(1)?);
        fits(separator.len().saturating_mul(items.len()))?;
        Ok(items.join(separator).into())
    }),
    ("splitList", 2, 2, |a| {
        Ok(Value::strings(split(a, 1, usize::MAX)?))
    }),
    ("split", 2, 2, |a| Ok(numbered(split(a, 1, usize::MAX)?))),
    ("splitn", 3, 3, |a| {
        let most = a.int(1)?.try_into().unwrap_or(usize::MAX);
        Ok(numbered(split(a, 2, most)?))
    }),
    ("hello", 0, 0, |_| Ok("Hello!".into())),
];

/// Go's `Sprint`, which puts a space between two values if neither is a string.
pub(super) fn concatenate(arguments: &Arguments<'_>) -> Result<String, Problem> {
    let mut out = String::new();
    let mut after_string = true;
    for value in arguments.each(0, Arguments::whole)? {
        let is_string = value.as_string().is_some();
        if !is_string && !after_string {
            out.push(' ');
        }
        out.push_str(&print::plain(value)?);
        after_string = is_string;
    }
    Ok(out)
}

fn present<'a>(arguments: &Arguments<'a>) -> impl Iterator<Item = &'a Value> + use<'a> {
    arguments.all().iter().filter(|value| !value.is_nil())
}

fn spaced<'a>(
    arguments: &Arguments<'_>,
    values: impl Iterator<Item = &'a Value>,
    print: impl Fn(&Value) -> Result<String, Problem>,
) -> Result<String, Problem> {
    let parts = values.map(|value| print(arguments.budget().walk(value)?));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join(" "))
}

fn indent(arguments: &Arguments<'_>, start: &str) -> Outcome {
    let (width, text) = (arguments.count(0)?, arguments.text(1)?);
    fits(width.saturating_mul(text.matches('\n').count() + 1))?;
    let margin = " ".repeat(width);
    let text = text.replace('\n', &format!("\n{margin}"));
    Ok(format!("{start}{margin}{text}").into())
}

fn cut(text: &[u8], start: usize, end: usize) -> Outcome {
    text.get(start..end)
        .map(Value::string)
        .ok_or_else(|| "the positions are out of range".into())
}

/// Shortens to `width` with `...`, keeping the byte at `offset` in view.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Value {
    let [offset, width] = [offset, width].map(|number| usize::try_from(number).unwrap_or(0));
    if width < 4 || offset > 0 && width < 7 || text.len() <= width {
        return Value::string(text);
    }
    let kept = width - 3;
    let offset = offset.min(text.len() - kept);
    let part = |start: usize, length| text.get(start..start + length).unwrap_or_default();
    Value::string(&match offset {
        ..=4 => [part(0, kept), b"..."].concat(),
        _ if offset + kept < text.len() => [b"...", part(offset, kept - 3), b"..."].concat(),
        _ => [b"...", part(offset, kept)].concat(),
    })
}

fn wrap(mut text: &[u8], width: i64, line_end: &str, breaks_words: bool) -> Outcome {
    let width = usize::try_from(width).unwrap_or(1).max(1);
    let line_end = if line_end.is_empty() { "\n" } else { line_end };
    let is_space = |byte: &u8| *byte == b' ';
    let mut out = Vec::new();
    while let Some(window) = text.get(..=width) {
        if let Some(rest) = text.strip_prefix(b" ") {
            text = rest;
            continue;
        }
        let space = window.iter().rposition(is_space);
        let end = space.or(breaks_words.then_some(width));
        let end = end.or_else(|| text.iter().position(is_space));
        let Some((line, rest)) = end.and_then(|end| text.split_at_checked(end)) else {
            break;
        };
        out.extend([line, line_end.as_bytes()].concat());
        fits(out.len())?;
        text = rest.strip_prefix(b" ").unwrap_or(rest);
    }
    Ok(Value::string(&[&out, text].concat()))
}

/// Splits argument `index` at the first argument, or into characters if that is empty.
fn split<'a>(
    arguments: &Arguments<'a>,
    index: usize,
    most: usize,
) -> Result<Vec<&'a str>, Problem> {
    let (separator, text) = (arguments.text(0)?, arguments.text(index)?);
    arguments.room_for(text.matches(separator).count().min(most))?;
    if separator.is_empty() {
        let parts = text.splitn(most.saturating_add(1), separator);
        return Ok(parts
            .take(if most == 0 { 0 } else { usize::MAX })
            .filter(|part| !part.is_empty())
            .collect());
    }
    Ok(text.splitn(most, separator).collect())
}

fn numbered(parts: Vec<&str>) -> Value {
    let entries = parts
        .into_iter()
        .enumerate()
        .map(|(index, part)| (format!("_{index}"), part.into()));
    Value::Map(Map::new(MapType::Strings, entries))
}
