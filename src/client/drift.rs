//! Compares a live object with the manifest that it was made from, ignoring what the API server and
//! webhooks add or rewrite.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::api::Quantity;

/// The lists to which webhooks and controllers add. In any other, an extra item is an edit.
const SHARED_LISTS: &str = "containers env finalizers imagePullSecrets initContainers \
    ownerReferences ports secrets tolerations topologySpreadConstraints volumeMounts volumes";

/// Turns a Secret's `stringData`, which is never read back, into `data`.
pub(crate) fn normalize(object: &mut Value) {
    let encodable = object["kind"] == "Secret"
        && (object["data"].is_null() || object["data"].is_object())
        && (object["stringData"].as_object()).is_some_and(|all| all.values().all(Value::is_string));
    let fields = object.as_object_mut().filter(|_| encodable);
    if let Some(Value::Object(texts)) = fields.and_then(|fields| fields.remove("stringData")) {
        for (key, text) in texts {
            let text = text.as_str().unwrap_or_default();
            object["data"][key] = BASE64_STANDARD.encode(text).into();
        }
    }
}

/// Whether `live` has every field of `wanted`.
pub(crate) fn contains(live: &Value, wanted: &Value) -> bool {
    holds(live, wanted, ["", ""])
}

/// The recursion of [`contains`]. `keys` end the path. An empty value matches an absent one.
fn holds(live: &Value, wanted: &Value, keys @ [parent, key]: [&str; 2]) -> bool {
    match (live, wanted) {
        (_, Value::Null) => true,
        (_, Value::Object(fields)) => fields
            .iter()
            .all(|(inner, field)| holds(&live[inner], field, [key, inner])),
        (Value::Null, Value::Array(items)) => items.is_empty(),
        (Value::Null, empty) => *empty == json!(false) || *empty == json!(0) || *empty == json!(""),
        (Value::Array(live), Value::Array(items)) if SHARED_LISTS.split(' ').any(|l| l == key) => {
            let present = |item| live.iter().any(|own| holds(own, item, keys));
            items.iter().all(present)
        }
        (Value::Array(live), Value::Array(items)) => {
            live.len() == items.len()
                && (live.iter().zip(items)).all(|(own, item)| holds(own, item, keys))
        }
        (Value::String(text), amount) if matches!(parent, "requests" | "limits") => {
            let amount = amount.as_str().map_or(amount.to_string(), Into::into);
            (Quantity::from(&*amount).canonical()).is_ok_and(|a| a.to_string() == *text)
        }
        (Value::String(text), Value::Number(number)) => *text == number.to_string(),
        _ => live == wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_edits_from_the_work_of_the_api_server_and_of_webhooks() {
        for (key, live, wanted, same) in [
            ("spec", json!({"a": 1, "default": 2}), json!({"a": 1}), true),
            ("spec", json!({}), json!({"a": false, "b": []}), true),
            (
                "volumes",
                json!([{"a": 1}, {"a": 2}]),
                json!([{"a": 2}]),
                true,
            ),
            (
                "requests",
                json!({"cpu": "500m"}),
                json!({"cpu": 0.5}),
                true,
            ),
            (
                "limits",
                json!({"memory": "1Gi"}),
                json!({"memory": "1024Mi"}),
                true,
            ),
            (
                "limits",
                json!({"memory": "2Gi"}),
                json!({"memory": "1Gi"}),
                false,
            ),
            ("args", json!(["a", "b"]), json!(["a"]), false),
            ("args", json!(["b", "a"]), json!(["a", "b"]), false),
            ("rules", json!([{"verbs": ["*"]}]), json!([]), false),
        ] {
            let found = contains(&json!({key: live}), &json!({key: wanted}));
            assert_eq!(found, same, "{key}: {live} and {wanted}");
        }
    }
}
