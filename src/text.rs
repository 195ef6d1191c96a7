//! Lists, counts and short digests for messages and names.

use std::fmt::Display;

use sha2::{Digest, Sha256};

/// At most `most` items, and how many more there are.
pub(crate) fn listed<T: Display>(items: &[T], most: usize, separator: &str) -> String {
    let mut parts: Vec<String> = items.iter().take(most).map(ToString::to_string).collect();
    if items.len() > most {
        parts.push(format!("and {} more", items.len() - most));
    }
    parts.join(separator)
}

/// The text's first `most` characters, with an ellipsis if it has more.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

pub(crate) fn plural<N: PartialEq + From<u8> + Copy>(count: N, noun: &str) -> String {
    format!("{noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// Such as `1 machine` or `2 machines`.
pub(crate) fn counted<N: PartialEq + From<u8> + Copy + Display>(count: N, noun: &str) -> String {
    format!("{count} {}", plural(count, noun))
}

/// A number of which only the bounds are known: `4 to 10`, `up to 10`, or just `4`.
pub(crate) fn between(fewest: i64, most: i64) -> String {
    match fewest {
        _ if fewest == most => most.to_string(),
        0 => format!("up to {most}"),
        _ => format!("{fewest} to {most}"),
    }
}

/// The first ten hex digits of the text's SHA-256. They are stored in clusters, and never change.
pub(crate) fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text).get(..5).unwrap_or_default())
}
