//! Decoding with errors that name the field and never quote its text.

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
    /// The problem in the words of a YAML file, with its cure. `typed` is the value as it was typed
    /// without quotes, if it may be shown; no other value is.
    pub(crate) fn advice(&self, typed: Option<&str>) -> String {
        let problem = self.problem.as_str();
        if problem.starts_with("missing field") {
            return format!("{problem}; add it");
        }
        if problem.starts_with("invalid type: null") {
            return "is empty; give it a value, or remove it".into();
        }
        let wanted = problem.rsplit_once(", expected ");
        let wanted = wanted.filter(|_| problem.starts_with("invalid "));
        match (wanted.map_or("", |(_, wanted)| wanted), typed) {
            ("a string", Some(typed)) => {
                return format!(
                    "YAML does not read {typed} as text; put it in quotes: \"{typed}\""
                );
            }
            ("a string", _) => "YAML does not read this as text; write a text in quotes",
            ("a sequence", _) => "is not a list; write a list, such as [a, b]",
            ("a boolean", _) => "is not a boolean; write true or false, without quotes",
            ("i32" | "i64" | "u16", _) => {
                "is not a whole number in range; write digits, without quotes"
            }
            (map, _) if map == "a map" || map.starts_with("struct ") => {
                "is not a map; write `key: value` lines"
            }
            _ => problem,
        }
        .into()
    }
}

pub(crate) fn decode<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    source: D,
) -> Result<T, DecodeError> {
    serde_path_to_error::deserialize(source).map_err(|error| DecodeError {
        path: error.path().to_string(),
        problem: without_text(&error.inner().to_string()),
    })
}

/// serde quotes a misplaced string, which may be a credential.
fn without_text(message: &str) -> String {
    match (
        message.split_once("string \""),
        message.rsplit_once("\", expected"),
    ) {
        (Some((before, _)), Some((_, after))) => format!("{before}a string, expected{after}"),
        _ => message.to_owned(),
    }
}

/// Go writes an empty list or map as `null`.
pub(crate) fn nullable<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(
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
