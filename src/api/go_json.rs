//! JSON to the byte as the API server serves it.

use std::fmt::Write;

use serde_json::Value;

/// The text in which the API server serves `value`, and in which a `providerConfig` is hashed.
pub(crate) fn go_json(value: &Value) -> String {
    let mut out = String::new();
    write_value(value, &mut out);
    out
}

fn write_value(value: &Value, out: &mut String) {
    match value {
        Value::String(text) => write_string(text, out),
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                write_value(item, out);
            }
            out.push(']');
        }
        Value::Object(fields) => {
            // Another crate in the program may have switched on serde_json's `preserve_order`.
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(key, _)| *key);
            out.push('{');
            for (index, (key, field)) in fields.into_iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                write_string(key, out);
                out.push(':');
                write_value(field, out);
            }
            out.push('}');
        }
        Value::Number(number) if !number.is_i64() => {
            out.push_str(&crate::yaml::json_float(
                number.as_f64().unwrap_or_default(),
            ));
        }
        other => out.push_str(&other.to_string()),
    }
}

fn write_string(text: &str, out: &mut String) {
    for c in Value::from(text).to_string().chars() {
        if matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') {
            let _ = write!(out, "\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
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
