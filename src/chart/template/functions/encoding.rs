//! Base 64, base 32, checksums and escapes.

use std::fmt::Write as _;

use data_encoding::{BASE32, BASE64, Encoding};
use sha2::Digest;

use super::text::concatenate;
use super::{Arguments, MANY, Outcome, Table};
use crate::chart::template::{Value, print};

pub(super) const TABLE: Table = &[
    ("b64enc", 1, 1, |a| Ok(BASE64.encode(a.bytes(0)?).into())),
    ("b32enc", 1, 1, |a| Ok(BASE32.encode(a.bytes(0)?).into())),
    ("b64dec", 1, 1, |a| decode(a, &BASE64)),
    ("b32dec", 1, 1, |a| decode(a, &BASE32)),
    ("sha1sum", 1, 1, checksum::<sha1::Sha1>),
    ("sha256sum", 1, 1, checksum::<sha2::Sha256>),
    ("sha512sum", 1, 1, checksum::<sha2::Sha512>),
    ("adler32sum", 1, 1, |a| {
        Ok(adler2::adler32_slice(a.bytes(0)?).to_string().into())
    }),
    ("html", 0, MANY, |a| escape(a, html)),
    ("js", 0, MANY, |a| escape(a, javascript)),
    ("urlquery", 0, MANY, |a| escape(a, url_query)),
];

fn checksum<D: Digest>(arguments: &Arguments<'_>) -> Outcome {
    Ok(hex::encode(D::digest(arguments.bytes(0)?)).into())
}

/// Decodes, and fails on bad input. Helm would put Go's error message into the output.
fn decode(arguments: &Arguments<'_>, strict: &Encoding) -> Outcome {
    let mut lenient = strict.specification();
    lenient.ignore.push_str("\r\n");
    lenient.check_trailing_bits = false;
    let input = arguments.bytes(0)?;
    let bytes = lenient.encoding().ok().and_then(|e| e.decode(input).ok());
    let bytes =
        bytes.ok_or("the text is not validly encoded; check its padding and white space")?;
    Ok(Value::string(&bytes))
}

fn escape(arguments: &Arguments<'_>, write: fn(&mut String, char)) -> Outcome {
    let text = if matches!(arguments.all(), [value] if value.is_nil()) {
        "<no value>".into()
    } else {
        concatenate(arguments)?
    };
    let mut out = String::new();
    text.chars().for_each(|c| write(&mut out, c));
    Ok(out.into())
}

fn html(out: &mut String, c: char) {
    match c {
        '"' => out.push_str("&#34;"),
        '\'' => out.push_str("&#39;"),
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '\0' => out.push(char::REPLACEMENT_CHARACTER),
        _ => out.push(c),
    }
}

fn javascript(out: &mut String, c: char) {
    match c {
        '\\' | '\'' | '"' => out.extend(['\\', c]),
        _ if "<>&=".contains(c) || c != '\x7f' && !print::is_printable(c) => {
            _ = write!(out, "\\u{:04X}", u32::from(c));
        }
        _ => out.push(c),
    }
}

fn url_query(out: &mut String, c: char) {
    match c {
        ' ' => out.push('+'),
        _ => percent_encode(out, c, ""),
    }
}

/// Escapes all but letters, digits, `-_.~` and what is `allowed`.
pub(super) fn percent_encode(out: &mut String, c: char, allowed: &str) {
    if c.is_ascii_alphanumeric() || "-_.~".contains(c) || allowed.contains(c) {
        return out.push(c);
    }
    for byte in c.encode_utf8(&mut [0; 4]).bytes() {
        _ = write!(out, "%{byte:02X}");
    }
}
