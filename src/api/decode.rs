//! Decoding with errors that name the field and never quote its text.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// A value that does not fit its field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {problem}")]
pub(crate) struct DecodeError {
    /// For example `spec.pools[0].minimum`.
    pub(crate) path: String,
    pub(crate) problem: String,
}

impl DecodeError {
    pub(crate) fn is_missing_field(&self) -> bool {
        self.problem.starts_with("missing field")
    }

    /// Returns the problem in the words of a YAML file, and its cure if one is known. `typed` is
    /// the value as it was typed without quotes, if it may be shown. No other value is shown.
    pub(crate) fn advice(&self, typed: Option<&str>) -> (String, Option<String>) {
        let problem = self.problem.as_str();
        let wanted = problem.rsplit_once(", expected ");
        let wanted = wanted.filter(|_| problem.starts_with("invalid "));
        let (problem, cure) = match (wanted.map_or("", |(_, wanted)| wanted), typed) {
            _ if self.is_missing_field() => (problem, "add it"),
            _ if problem.starts_with("invalid type: null") => {
                ("is empty", "give it a value, or remove it")
            }
            ("a string", Some(typed)) => {
                let cure = format!("put it in quotes: \"{typed}\"");
                return (format!("YAML does not read {typed} as text"), Some(cure));
            }
            ("a string", _) => ("YAML does not read this as text", "write a text in quotes"),
            ("a sequence", _) => ("is not a list", "write a list, such as [a, b]"),
            ("a boolean", _) => ("is not a boolean", "write true or false, without quotes"),
            ("i32" | "i64" | "u16", _) => (
                "is not a whole number in range",
                "write digits, without quotes",
            ),
            (map, _) if map == "a map" || map.starts_with("struct ") => {
                ("is not a map", "write `key: value` lines")
            }
            _ => return (problem.into(), None),
        };
        (problem.into(), Some(cure.into()))
    }
}

impl<E: Display> From<serde_path_to_error::Error<E>> for DecodeError {
    fn from(error: serde_path_to_error::Error<E>) -> Self {
        Self {
            path: error.path().to_string(),
            problem: without_text(&error.inner().to_string()),
        }
    }
}

/// Decodes JSON text by way of a tree, so that it adds no second decoder for `T` to the program.
pub(crate) fn decode_text<T: DeserializeOwned>(json: &[u8]) -> Result<T, DecodeError> {
    let tree: serde_json::Value = decode(&mut serde_json::Deserializer::from_slice(json))?;
    decode(&tree)
}

pub(crate) fn decode<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    source: D,
) -> Result<T, DecodeError> {
    Ok(serde_path_to_error::deserialize(source)?)
}

/// Removes the string that serde quotes in a message, because it may be a credential.
fn without_text(message: &str) -> String {
    match (
        message.split_once("string \""),
        message.rsplit_once("\", expected"),
    ) {
        (Some((before, _)), Some((_, after))) => format!("{before}a string, expected{after}"),
        _ => message.to_owned(),
    }
}

/// For `#[serde(deserialize_with)]`: takes `null`, as Go writes an empty list or map, for the default.
pub fn nullable<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(
    source: D,
) -> Result<T, D::Error> {
    Option::deserialize(source).map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::json;

    #[test]
    fn names_the_field_and_hides_the_text() {
        let value = json!({"data": [1, "hunter2\", expected"]});
        let error = super::decode::<BTreeMap<String, Vec<u8>>, _>(&value).unwrap_err();
        assert_eq!(
            error.to_string(),
            "data[1]: invalid type: a string, expected u8"
        );
    }
}
