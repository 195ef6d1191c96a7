//! JSON to the byte as the API server serves it.

use serde_json::Value;

/// The text in which the API server serves `value`, and in which a `providerConfig` is hashed.
pub(crate) fn go_json(value: &Value) -> String {
    match value {
        Value::String(_) => ['<', '>', '&', '\u{2028}', '\u{2029}']
            .into_iter()
            .fold(value.to_string(), |text, c| {
                text.replace(c, &format!("\\u{:04x}", u32::from(c)))
            }),
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(go_json).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(fields) => {
            // Another crate in the program may have switched on serde_json's `preserve_order`.
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(key, _)| *key);
            let entry = |(key, field): (&String, _)| {
                [go_json(&key.as_str().into()), go_json(field)].join(":")
            };
            let entries: Vec<String> = fields.into_iter().map(entry).collect();
            format!("{{{}}}", entries.join(","))
        }
        Value::Number(number) if !number.is_i64() => {
            crate::yaml::json_float(number.as_f64().unwrap_or_default())
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn equals_go() {
        for (given, served) in [
            (
                r#"{"b":[1, null], "B":true, "a":{}}"#,
                r#"{"B":true,"a":{},"b":[1,null]}"#,
            ),
            (r#""a&b\u2028\n\u0001é""#, r#""a\u0026b\u2028\n\u0001é""#),
            (
                "[1.0,1.5,1e3,1e21,1e-7,0.000001]",
                "[1,1.5,1000,1e+21,1e-7,0.000001]",
            ),
            ("18446744073709551615", "18446744073709552000"),
        ] {
            assert_eq!(
                super::go_json(&serde_json::from_str(given).unwrap()),
                served
            );
        }
    }
}
