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
