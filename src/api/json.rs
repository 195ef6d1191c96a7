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

/// The levels of lists and maps.
pub(crate) fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// JSON with `null` for whatever lies below 100 levels. The API server stores far deeper values than
/// the decoder takes, and one of them would hide all other objects of a list.
pub(crate) fn pruned(text: &[u8]) -> Vec<u8> {
    const MAX_DEPTH: usize = 100;
    let (mut kept, mut depth) = (Vec::with_capacity(text.len()), 0_usize);
    let (mut in_string, mut escaped) = (false, false);
    for &byte in text {
        let (opens, closes) = (b"[{".contains(&byte), b"]}".contains(&byte));
        depth += usize::from(opens && !in_string);
        if depth <= MAX_DEPTH {
            kept.push(byte);
        } else if depth == MAX_DEPTH + 1 && closes && !in_string {
            kept.extend(b"null");
        }
        depth = depth.saturating_sub(usize::from(closes && !in_string));
        in_string ^= byte == b'"' && !escaped;
        escaped = in_string && byte == b'\\' && !escaped;
    }
    kept
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn pruning_keeps_all_that_is_not_deep() {
        let tricky = json!({"a\\": "]}\"[{\\", "b": [1, {}]});
        for levels in [0, 97, 98, 500] {
            let (open, close) = ("[".repeat(levels), "]".repeat(levels));
            let text = format!("[{tricky},{open}{tricky}{close},{tricky}]");
            let value: Value = serde_json::from_slice(&pruned(text.as_bytes())).unwrap();
            assert_eq!((&value[0], &value[2]), (&tricky, &tricky));
            assert_eq!(depth(&value), (levels + 4).min(100));
        }
    }
}
