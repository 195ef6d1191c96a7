//! Input that Go's tools take although YAML 1.2, and so the parser, does not.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::{ErrorKind, ScanError};

/// Rewrites the spot that the parser refused, if Go would have read it. Lines do not move.
///
/// The usual one is `"text"# comment`, which `{{-` leaves behind in a chart.
pub(super) fn mend(text: &str, error: &ScanError) -> Option<String> {
    let (before, rest) = text.split_at_checked(error.marker().byte_offset()?)?;
    let (wrong, right) = match error.kind() {
        ErrorKind::CommentNotSeparated => ("#", " #"),
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => ("-", "'-'"),
        ErrorKind::UnknownQuotedScalarEscape => return mend_escape(before, rest),
        _ => return None,
    };
    Some([before, right, rest.strip_prefix(wrong)?].concat())
}

/// Go reads `\'` in double quotes as an apostrophe. `rest` starts with the quoted text.
fn mend_escape(before: &str, rest: &str) -> Option<String> {
    let mut chars = rest.char_indices();
    loop {
        if let (at, '\\') = chars.next()?
            && chars.next()?.1 == '\''
        {
            return Some([before, rest.get(..at)?, rest.get(at + 1..)?].concat());
        }
    }
}

/// Splits JSON values that follow one another, as `jq` prints them. Each of them is YAML.
pub(super) fn split_json(text: &str) -> Option<Vec<Cow<'_, str>>> {
    let mut parts = Vec::new();
    let mut rest = text;
    while rest.trim_start().starts_with(['{', '[']) {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if values.next()?.is_err() {
            // The YAML parser finds the same fault, and says where.
            parts.push(rest.into());
            return Some(parts);
        }
        let (part, after) = rest.split_at_checked(values.byte_offset())?;
        parts.push(escape_unprintable(part));
        rest = after;
    }
    rest.trim().is_empty().then_some(parts)
}

/// JSON strings may hold a few characters that YAML only allows escaped.
fn escape_unprintable(json: &str) -> Cow<'_, str> {
    let unprintable = |c| matches!(c, '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    if !json.contains(unprintable) {
        return json.into();
    }
    let escape = |c| {
        if unprintable(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    json.chars().map(escape).collect()
}
