//! Bounds the work of a validation, which the validator does not: it accepts a `$ref` that leads
//! to itself, and references that branch can make it list an error 2^40 times.

use jsonschema::{Draft, ReferencingError, Registry, uri};
use jsonschema_graph::{Position, SchemaGraph};
use serde_json::Value;

use crate::chart::limits;

/// The address of a schema without an `$id`.
const BASE: &str = "file:///values.schema.json";

/// Whether applying each subschema to each value that it could reach stays within the limits.
pub(super) fn is_bounded(schema: &Value, values: &Value) -> Result<bool, ReferencingError> {
    let registry = Registry::new().draft(Draft::default().detect(schema));
    let registry = registry.add(BASE, schema)?.prepare()?;
    let graph = SchemaGraph::build(registry.resolver(uri::from_str(BASE)?).lookup("#")?)?;
    let mut pending = vec![(graph.root(), values, 0)];
    let mut steps = 0;
    while let Some((node, value, depth)) = pending.pop() {
        for edge in graph.edges(node) {
            let members = || value.as_object().into_iter().flat_map(|map| map.values());
            let reached: Vec<&Value> = match edge.position {
                Position::Instance => vec![value],
                Position::Member(key) => Vec::from_iter(value.get(key)),
                Position::AnyMember => members().collect(),
                Position::MemberName => members().map(|_| &Value::Null).collect(),
                Position::Item(index) => Vec::from_iter(value.get(index)),
                Position::AnyItem => value.as_array().into_iter().flatten().collect(),
            };
            steps += reached.len();
            if steps > limits::STEPS || depth > limits::CALL_DEPTH {
                return Ok(false);
            }
            for value in reached {
                pending.push((edge.target, value, depth + 1));
            }
        }
    }
    Ok(true)
}
