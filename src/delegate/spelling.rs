//! Guessing which name was meant.

use super::Error;

/// Returns the `known` name that `typed` is most likely a misspelling of.
pub(crate) fn closest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase().replace(['_', '-'], "");
    let length = typed.chars().count();
    let distance = |name: &str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
    known
        .into_iter()
        // The distance is slow to work out, and at least the difference in length.
        .filter(|name| name.chars().count().abs_diff(length) <= 2)
        .map(|name| (distance(name), name))
        .filter(|(distance, name)| *distance <= if name.len() > 5 { 2 } else { 1 })
        .min()
        .map(|(_, name)| name)
}

/// Returns the error for a `name` that is not among the `known` ones.
pub(crate) fn unknown_name(what: &str, name: &str, known: &[&str]) -> Error {
    let plain = |text: &str| text.replace('_', "");
    let plain_known: Vec<String> = known.iter().map(|known| plain(known)).collect();
    let near = closest(name, plain_known.iter().map(String::as_str));
    let cure = match known.iter().find(|known| Some(&*plain(known)) == near) {
        Some(meant) => format!("did you mean {meant}?"),
        None if known.is_empty() => "remove it".into(),
        None => format!("choose from {}", known.join(", ")),
    };
    Error::new(format!("unknown {what} {name}")).cure(cure)
}
