//! `values.schema.json`, compared with the real Helm.

use gardener_worker::chart::Chart;
use serde_json::{Map, Value, json};

use crate::chart_support::{compare, folder, render, write};

#[test]
fn schemas_judge_as_in_helm() {
    const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
    const DRAFT_4: &str = "http://json-schema.org/draft-04/schema#";
    let chart = folder(&[]);
    // A schema for `v`, a value that fits, and one that does not.
    let cases = json!([
        [{"type": "integer"}, 2.0, 2.5],
        [{"type": ["string", "boolean"]}, true, 1],
        [{"enum": [1, "a"]}, 1, "hunter2"],
        [{"const": {"a": [1]}}, {"a": [1]}, {"a": [2]}],
        [{"minimum": 1, "exclusiveMaximum": 3}, 1, 3],
        [{"multipleOf": 0.1}, 0.3, 0.35],
        [{"minLength": 2, "maxLength": 2}, "éé", "hunter2"],
        [{"pattern": "^\\d+$"}, "12", "hunter2"],
        [{"required": ["a"]}, {"a": 1}, {"b": 1}],
        [{"properties": {"a": true}, "patternProperties": {"^x": true}, "additionalProperties": false}, {"a": 1, "x1": 1}, {"b": 1}],
        [{"propertyNames": {"maxLength": 1}, "minProperties": 1}, {"a": 1}, {"ab": 1}],
        [{"dependentRequired": {"a": ["b"]}}, {"b": 1}, {"a": 1}],
        [{"prefixItems": [{"type": "string"}], "items": {"type": "number"}}, ["a", 1], ["a", "b"]],
        [{"uniqueItems": true, "maxItems": 2}, [1, "1"], [1, 1]],
        [{"contains": {"const": 1}, "maxContains": 1}, [1, 2], [1, 1]],
        [{"anyOf": [{"type": "string"}, {"minimum": 2}]}, 2, 1],
        [{"oneOf": [{"type": "number"}, {"minimum": 2}]}, 1, 2],
        [{"not": {"type": "string"}}, 1, "a"],
        [{"if": {"minimum": 5}, "then": {"const": 7}, "else": {"const": 1}}, 7, 2],
        [{"allOf": [{"properties": {"a": true}}], "unevaluatedProperties": false}, {"a": 1}, {"a": 1, "b": 1}],
        [{"$ref": "#/definitions/tree", "maxItems": 1}, [[[]]], [[1]]],
        [{"format": "ipv4", "maxLength": 1}, "a", "ab"],
        [{"format": "ipv4"}, "10.0.0.1", "hunter2", DRAFT_7],
        [{"items": [{"const": 1}], "additionalItems": false}, [1], [1, 2], DRAFT_7],
        [{"$ref": "#/definitions/tree", "maxItems": 0}, [[]], 1, DRAFT_7],
        [{"type": "integer", "minimum": 1, "exclusiveMinimum": true}, 2, 1, DRAFT_4],
        [{"type": "string"}, "a", 1, "http://json-schema.org/schema#"],
        [{"$id": "#/properties/v", "type": "string"}, "a", 1, DRAFT_7],
        [{"pattern": "(?i)^[\\w-.]+\\z"}, "A-b.", "hunter2!"],
        [{"pattern": "^[[:alpha:]]+{a}$"}, "b{a}", "hunter2", DRAFT_7],
        [{"pattern": "(?i)^\\pL+\\z"}, "é", "hunter2", DRAFT_7],
        [{"patternProperties": {"^[\\w-.]+$": {"type": "number"}}}, {"a-b": 1, "é": ""}, {"a-b": "hunter2"}],
        [{"patternProperties": {"(?i)^[[:alpha:]]+$": false}}, {"1": 1}, {"A": "hunter2"}, DRAFT_7],
        [{"prefixItems": [true], "unevaluatedItems": false}, [1], [1, "hunter2"]],
        [{"format": "email"}, "a@example.org", "hunter2", DRAFT_7],
        [{"format": "hostname"}, "a.example.org", "hunter2!", DRAFT_7],
        [{"format": "uri"}, "https://example.org/a", "hunter2", DRAFT_7],
        [{"format": "uuid"}, "123e4567-e89b-12d3-a456-426614174000", "hunter2", DRAFT_7],
        [{"format": "regex"}, "(?i)a\\z", "(hunter2", DRAFT_7],
        [{"format": "date-time"}, "2024-01-02T03:04:05Z", "hunter2", DRAFT_7],
        [{"contentEncoding": "base64", "contentMediaType": "application/json", "maxLength": 1}, "!", "hunter2", DRAFT_7],
    ]);
    for case in cases.as_array().unwrap() {
        let tree = json!({"type": "array", "items": {"$ref": "#/definitions/tree"}});
        let mut schema = json!({"properties": {"v": case[0]}, "definitions": {"tree": tree}});
        if let Some(draft) = case.get(3) {
            schema["$schema"] = draft.clone();
        }
        write(chart.path(), "values.schema.json", schema.to_string());
        compare(chart.path(), &json!({"v": case[1]})).unwrap();
        let message = compare(chart.path(), &json!({"v": case[2]})).unwrap_err();
        assert!(
            message.starts_with("invalid values: `v") && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn a_subcharts_schema_names_the_path_that_the_user_sets() {
    let chart = folder(&[
        ("charts/b/Chart.yaml", "{name: b, version: 1.0.0}"),
        ("charts/b/values.schema.json", r#"{"required": ["size"]}"#),
    ]);
    assert!(
        compare(chart.path(), &json!({}))
            .unwrap_err()
            .contains("`b.size` is required")
    );
}

#[test]
fn a_reference_under_an_inner_id_is_resolved_against_it() {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"size": {"type": "string"}},
        "properties": {"cache": {
            "$id": "https://charts.invalid/cache.json",
            "$defs": {"size": {"type": "integer"}},
            "properties": {"slots": {"$ref": "#/$defs/size"}},
        }},
    });
    let chart = folder(&[("values.schema.json", &schema.to_string())]);
    compare(chart.path(), &json!({"cache": {"slots": 3}})).unwrap();
    let message = compare(chart.path(), &json!({"cache": {"slots": "plenty"}})).unwrap_err();
    assert!(message.contains("`cache.slots`"), "{message}");
}

fn check(schema: &Value, values: &Value) -> Result<(), String> {
    let folder = folder(&[("values.schema.json", &schema.to_string())]);
    let rendered = Chart::load(folder.path()).and_then(|chart| render(&chart, values));
    rendered.map(drop).map_err(|error| error.to_string())
}

#[test]
fn a_reference_to_another_file_is_not_read() {
    let other = folder(&[("other.json", "true")]);
    let url = format!("file://{}/other.json", other.path().display());
    let message = check(&json!({"$ref": url}), &json!({})).unwrap_err();
    assert!(message.contains("nothing is fetched"), "{message}");
}

/// A schema of `count` definitions, each made by `link` from a reference to the next.
fn chain(count: usize, link: fn(Value) -> Value) -> Value {
    let reference = |number| json!({"$ref": format!("#/$defs/{number}")});
    let mut definitions: Map<_, _> = (0..count)
        .map(|number| (number.to_string(), link(reference(number + 1))))
        .collect();
    definitions.insert(count.to_string(), json!({"type": "string"}));
    json!({"$defs": definitions, "$ref": "#/$defs/0"})
}

#[test]
fn long_and_branching_references_end() {
    let message = check(&chain(5000, |next| next), &json!({})).unwrap_err();
    assert!(message.contains("passes the limit"), "{message}");
    let message = check(&chain(900, |next| next), &json!({})).unwrap_err();
    assert!(
        message.contains("the top level is not of type"),
        "{message}"
    );
    let nested = chain(20_000, |next| json!({"properties": {"a": next}}));
    assert_eq!(check(&nested, &json!({"a": {}})), Ok(()));
    let deep = (0..40).fold(json!(1), |inner, _| json!({"a": inner}));
    for (link, values) in [
        (
            (|next| json!({"allOf": [next, next]})) as fn(_) -> _,
            json!({}),
        ),
        (|next| json!({"anyOf": [next, next]}), json!({})),
        (
            |next| json!({"properties": {"a": {"allOf": [next, next]}}}),
            deep,
        ),
    ] {
        let message = check(&chain(40, link), &values).unwrap_err();
        assert!(message.contains("passes the limit"), "{message}");
    }
}
