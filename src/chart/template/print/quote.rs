//! Go's quoting of text.

use std::fmt::Write as _;
use std::sync::LazyLock;

use regex::Regex;

use crate::chart::pattern;

/// Go's `%q`.
pub(crate) fn quoted(bytes: &[u8], ascii_only: bool) -> String {
    let mut out = String::from('"');
    for chunk in bytes.utf8_chunks() {
        chunk
            .valid()
            .chars()
            .for_each(|c| escape(&mut out, c, '"', ascii_only));
        for byte in chunk.invalid() {
            _ = write!(out, "\\x{byte:02x}");
        }
    }
    out + "\""
}

/// Go's `unicode.IsPrint`.
pub(crate) fn is_printable(c: char) -> bool {
    static PRINTABLE: LazyLock<Regex> = LazyLock::new(|| pattern::constant(r"[\pL\pM\pN\pP\pS]"));
    if c.is_ascii() {
        !c.is_control()
    } else {
        PRINTABLE.is_match(c.encode_utf8(&mut [0; 4]))
    }
}

pub(super) fn escape(out: &mut String, c: char, quote: char, ascii_only: bool) {
    let code = u32::from(c);
    match c {
        _ if c == quote || c == '\\' => out.extend(['\\', c]),
        _ if is_printable(c) && (c.is_ascii() || !ascii_only) => out.push(c),
        '\x07' => out.push_str("\\a"),
        '\x08' => out.push_str("\\b"),
        '\x0b' => out.push_str("\\v"),
        '\x0c' => out.push_str("\\f"),
        '\n' | '\r' | '\t' => out.extend(c.escape_default()),
        ..='\x7f' => _ = write!(out, "\\x{code:02x}"),
        '\u{80}'..='\u{ffff}' => _ = write!(out, "\\u{code:04x}"),
        _ => _ = write!(out, "\\U{code:08x}"),
    }
}
