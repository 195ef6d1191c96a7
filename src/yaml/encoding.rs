//! Turns a file's bytes into text, however an editor or a shell saved it.

use std::borrow::Cow;

use super::MAX_BYTES;
use super::error::{Error, Problem};

/// Decodes UTF-8 or UTF-16, with or without a byte order mark. Line ends are left alone.
pub(crate) fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::new(name, 1, Problem::TooLarge));
    }
    // Without a mark, UTF-16 shows in the zero half of the first character, which is ASCII.
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => utf8(rest),
    }
    .map_err(|line| Error::new(name, line, Problem::Encoding))
}

/// The number of the line on which `text` ends.
pub(super) fn last_line(text: &str) -> usize {
    text.matches('\n').count() + 1
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, usize> {
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|_| {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        last_line(valid)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, usize> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match decoded {
            // A zero unit is the sign of UTF-32.
            Ok('\0') | Err(_) => return Err(last_line(&text)),
            Ok(c) => text.push(c),
        }
    }
    if odd.is_empty() {
        Ok(Cow::Owned(text))
    } else {
        Err(last_line(&text))
    }
}
