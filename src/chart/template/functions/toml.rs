//! Writes TOML in the layout of Helm's `toToml`.
//!
//! The `toml` crate indents, quotes and heads tables differently, and charts take checksums of it.

use std::fmt::Write as _;

use serde_json::{Map, Value as Json};

use crate::chart::template::Problem;
use crate::chart::template::budget::fits;
use crate::yaml;

pub(super) fn write(value: &Json) -> Result<String, Problem> {
    let Json::Object(entries) = value else {
        return inline(value);
    };
    let mut out = String::new();
    table(&mut out, &mut Vec::new(), entries)?;
    Ok(out)
}

/// Whether it is written under a header: a map, or a list of maps.
fn is_table(value: &Json) -> bool {
    match value {
        Json::Array(items) => !items.is_empty() && items.iter().all(Json::is_object),
        _ => value.is_object(),
    }
}

/// The entries that are set, with the tables last.
fn ordered(entries: &Map<String, Json>) -> Vec<(&String, &Json)> {
    let mut entries: Vec<_> = entries
        .iter()
        .filter(|(_, value)| !value.is_null())
        .collect();
    entries.sort_by_key(|(_, value)| is_table(value));
    entries
}

fn table(
    out: &mut String,
    path: &mut Vec<String>,
    entries: &Map<String, Json>,
) -> Result<(), Problem> {
    let margin = "  ".repeat(path.len());
    for (name, value) in ordered(entries) {
        if !is_table(value) {
            _ = writeln!(out, "{margin}{} = {}", key(name), inline(value)?);
            continue;
        }
        path.push(key(name));
        let (open, close, tables) = match value {
            Json::Array(items) => ("[[", "]]", items.as_slice()),
            _ => ("[", "]", std::slice::from_ref(value)),
        };
        for inner in tables.iter().filter_map(Json::as_object) {
            if !out.is_empty() && (path.len() == 1 || value.is_array()) {
                out.push('\n');
            }
            _ = writeln!(out, "{margin}{open}{}{close}", path.join("."));
            fits(out.len())?;
            table(out, path, inner)?;
        }
        path.pop();
    }
    Ok(())
}

fn key(name: &str) -> String {
    let bare = !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if bare { name.to_owned() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace('\x7f', "\\u007f")
}

fn inline(value: &Json) -> Result<String, Problem> {
    Ok(match value {
        Json::Null => return Err("TOML has no null; leave it out".into()),
        Json::String(text) => quoted(text),
        Json::Number(number) if number.is_f64() => {
            let text = yaml::format_float(number.as_f64().unwrap_or_default());
            if text.contains(['.', 'e']) {
                text
            } else {
                text + ".0"
            }
        }
        Json::Array(items) => format!("[{}]", commas(items.iter().map(inline))?),
        Json::Object(entries) => {
            let pair =
                |(name, item): (&String, _)| Ok(format!("{} = {}", key(name), inline(item)?));
            format!("{{{}}}", commas(ordered(entries).into_iter().map(pair))?)
        }
        Json::Bool(_) | Json::Number(_) => value.to_string(),
    })
}

fn commas(parts: impl Iterator<Item = Result<String, Problem>>) -> Result<String, Problem> {
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join(", "))
}
