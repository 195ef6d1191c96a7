//! Sets the validator up as Helm's is: patterns are in Go's syntax, and no content is decoded.

use jsonschema::{Draft, Keyword, PatternOptions, PatternSyntax, ValidationError, Validator};
use serde_json::{Value, json};

use crate::chart::pattern::go_regex;

/// Compiles `schema`, after translating its `patternProperties` in place.
pub(super) fn compile(schema: &mut Value) -> Result<Validator, ValidationError<'static>> {
    translate_property_patterns(schema);
    let draft = Draft::default().detect(schema);
    let checks_formats = matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7);
    jsonschema::options()
        .offline()
        .without_content_encoding_support("base64")
        .without_content_media_type_support("application/json")
        .with_pattern_options(PatternOptions::regex().syntax(PatternSyntax::Engine))
        .with_keyword("pattern", |_, pattern, _| {
            let regex = pattern.as_str().and_then(go_regex);
            let regex = regex.ok_or_else(|| ValidationError::schema("malformed pattern"))?;
            let test = move |value: &Value| value.as_str().is_none_or(|text| regex.is_match(text));
            Ok(Box::new(Rule(test, format!("must match {pattern}"))))
        })
        // The built-in check would also refuse a schema whose patterns are not ECMAScript's.
        .should_validate_formats(false)
        .with_keyword("format", move |_, format, _| {
            let validator = jsonschema::draft7::options()
                .with_format("regex", |text: &str| go_regex(text).is_some())
                .with_format("uuid", is_uuid)
                .build(&json!({"format": format}))?;
            let test = move |value: &Value| !checks_formats || validator.is_valid(value);
            Ok(Box::new(Rule(
                test,
                format!("must have the format {format}"),
            )))
        })
        .build(schema)
}

/// Helm checks this format in drafts that do not define it yet.
fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

fn translate_property_patterns(schema: &mut Value) {
    if let Some(Value::Object(patterns)) = schema.get_mut("patternProperties") {
        let translate = |key: String| go_regex(&key).map_or(key, |regex| regex.to_string());
        *patterns = (std::mem::take(patterns).into_iter())
            .map(|(key, inner)| (translate(key), inner))
            .collect();
    }
    match schema {
        Value::Object(table) => table.values_mut().for_each(translate_property_patterns),
        Value::Array(items) => items.iter_mut().for_each(translate_property_patterns),
        _ => {}
    }
}

/// A keyword made of a test, and the message for a value that fails it.
struct Rule<F>(F, String);

impl<'i, F: Fn(&Value) -> bool + Send + Sync> Keyword<'i> for Rule<F> {
    fn is_valid(&self, value: &'i Value) -> bool {
        self.0(value)
    }

    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        (self.0(value).then_some(())).ok_or_else(|| ValidationError::custom(&self.1))
    }
}
