//! Turns a file's bytes into text.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::error::{Error, Problem};
use super::limits::MAX_BYTES;

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. Line ends are left alone.
pub(crate) fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::new(name, 1, Problem::TooLarge));
    }
    // A byte order mark overrides the encoding that is asked for.
    let (text, _, malformed) = UTF_8.decode(bytes);
    let (culprit, problem) = match text.contains('\0') {
        true => ('\0', Problem::ZeroByte),
        false if malformed => (char::REPLACEMENT_CHARACTER, Problem::Encoding),
        false => return Ok(text),
    };
    let before = text.split(culprit).next().unwrap_or_default();
    Err(Error::new(name, last_line(before), problem))
}

/// The number of the line on which `text` ends.
pub(super) fn last_line(text: &str) -> usize {
    let after_returns = text.split('\r').skip(1);
    let lone_returns = after_returns.filter(|rest| !rest.starts_with('\n'));
    text.matches('\n').count() + lone_returns.count() + 1
}
