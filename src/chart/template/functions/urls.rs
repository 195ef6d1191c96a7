//! URLs, as Go takes them apart and puts them together.

use percent_encoding::percent_decode_str;

use super::encoding::percent_encode;
use super::{Arguments, Outcome, Table};
use crate::chart::template::{Problem, Value};

pub(super) const TABLE: Table = &[
    ("urlParse", 1, 1, |a| {
        parse_url(a.text(0)?).ok_or_else(|| "the text is not a URL".into())
    }),
    ("urlJoin", 1, 1, join_url),
];

fn unescape(text: &str) -> Option<String> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.split('%')
        .skip(1)
        .all(is_escape)
        .then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

fn escape(text: &str, allowed: &str) -> String {
    let mut out = String::new();
    text.chars()
        .for_each(|c| percent_encode(&mut out, c, allowed));
    out
}

/// A user and password, escaped as Go escapes them.
fn user_info(text: &str) -> Option<String> {
    let parts = text
        .splitn(2, ':')
        .map(|part| Some(escape(&unescape(part)?, "$&+,;=")));
    Some(parts.collect::<Option<Vec<_>>>()?.join(":"))
}

fn parse_url(url: &str) -> Option<Value> {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    if url.contains(|c: char| c.is_ascii_control()) {
        return None;
    }
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = match url.split_once(':') {
        Some((start, _)) if start.contains('/') => ("", url),
        Some((scheme, rest)) => {
            let valid = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
            valid.then_some((scheme, rest))?
        }
        None => ("", url),
    };
    let (opaque, rest) = if scheme.is_empty() || rest.starts_with('/') {
        ("", rest)
    } else {
        (rest, "")
    };
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at_checked(rest.find('/').unwrap_or(rest.len()))?,
        None => ("", rest),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (name, port) = host
        .rsplit_once(':')
        .filter(|_| !host.ends_with(']'))
        .unwrap_or((host, ""));
    if !port.bytes().all(|byte| byte.is_ascii_digit()) || host.contains(|c| " \\^`{|}".contains(c))
    {
        return None;
    }
    Some(Value::map([
        ("scheme", scheme.to_lowercase().into()),
        ("userinfo", user_info(user)?.into()),
        ("host", host.into()),
        ("hostname", name.trim_matches(['[', ']']).into()),
        ("path", unescape(path)?.into()),
        ("opaque", opaque.into()),
        ("query", query.into()),
        ("fragment", unescape(fragment)?.into()),
    ]))
}

fn join_url(arguments: &Arguments<'_>) -> Outcome {
    let dict = arguments.map(0)?;
    let part = |key: &str| match dict.get(key) {
        None => Ok(String::new()),
        Some(Value::Text(text)) => Ok(text.to_string()),
        Some(other) => Err::<_, Problem>(format!(
            "{key:?} must be a string, but is a {}",
            other.type_name()
        )),
    };
    let marked = |before: &str, text: &str, after: &str| {
        if text.is_empty() {
            String::new()
        } else {
            [before, text, after].concat()
        }
    };
    let mut url = marked("", &part("scheme")?, ":");
    let user = user_info(&part("userinfo")?).ok_or("\"userinfo\" has a malformed escape")?;
    let authority = marked("", &user, "@") + &escape(&part("host")?, "!$&'()*+,;=:[]<>\"");
    let (opaque, path) = (part("opaque")?, escape(&part("path")?, "$&+,/:;=@"));
    if opaque.is_empty() {
        if !authority.is_empty() || !url.is_empty() && !path.is_empty() {
            url.push_str("//");
        }
        let slash = if authority.is_empty() || path.starts_with('/') {
            ""
        } else {
            "/"
        };
        url.extend([authority, marked(slash, &path, "")]);
    }
    let fragment = escape(&part("fragment")?, "$&+,/:;=?@!()*");
    url.extend([
        opaque,
        marked("?", &part("query")?, ""),
        marked("#", &fragment, ""),
    ]);
    Ok(url.into())
}
