//! The validator's errors as text. It names the field, never the value, which may be secret.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;

/// How many problems a message lists.
const SHOWN: usize = 10;

/// What is wrong with a schema that cannot be compiled.
pub(super) fn of_schema(error: &ValidationError<'_>) -> String {
    match error.kind() {
        Kind::Referencing(cause) => format!(
            "a reference is not in this file, and nothing is fetched; copy its schema in ({cause})"
        ),
        _ => format!("invalid schema at #{}: {error}", error.instance_path()),
    }
}

/// The first few problems in one line. `prefix` leads to the chart's values, as in `.subchart`.
pub(super) fn of_values<'a>(
    errors: impl Iterator<Item = ValidationError<'a>>,
    prefix: &str,
) -> String {
    let mut problems = errors.flat_map(|error| describe(&error, prefix));
    let mut shown: Vec<String> = problems.by_ref().take(SHOWN).collect();
    if let more @ 1.. = problems.count() {
        shown.push(format!("and {more} more"));
    }
    shown.join("; ")
}

fn describe(error: &ValidationError<'_>, prefix: &str) -> Vec<String> {
    let steps = error.instance_path().segments().map(|step| match step {
        LocationSegment::Property(key) => format!(".{key}"),
        LocationSegment::Index(index) => format!("[{index}]"),
    });
    let path = format!("{prefix}{}", steps.collect::<String>());
    let name = |path: &str| {
        (path.strip_prefix('.')).map_or("the top level".to_owned(), |path| format!("`{path}`"))
    };
    let of_key = |key: &str, problem| format!("{} {problem}", name(&format!("{path}.{key}")));
    match error.kind() {
        Kind::Required { property } => {
            vec![of_key(property.as_str().unwrap_or_default(), "is required")]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            (unexpected.iter().map(|key| of_key(key, "is not allowed"))).collect()
        }
        Kind::Custom { message, .. } => vec![format!("{} {message}", name(&path))],
        _ => {
            let name = name(&path);
            let text = error.masked_with(&name).to_string();
            let has_name = text.starts_with(&name);
            vec![if has_name {
                text
            } else {
                format!("{name}: {text}")
            }]
        }
    }
}
