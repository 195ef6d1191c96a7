//! Reads other controllers' resources as plain JSON, so that no version of them fails to decode.

use serde_json::Value;

/// The items of a list. Anything else has none.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The text of a string that is not empty.
pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().and_then(non_empty)
}

pub(crate) fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}
