//! Machine templates and label selectors.

use std::hash::{DefaultHasher, Hash, Hasher};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::manifest::Json;

pub(super) const HASH_LABEL: &str = "machine-template-hash";

/// The part of a template whose change replaces machines: what MCM's `EqualIgnoreHash` compares.
pub(super) fn identity(template: &Value) -> Value {
    let mut metadata = template["metadata"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    if let Some(Value::Object(labels)) = metadata.get_mut("labels") {
        labels.remove(HASH_LABEL);
    }
    let class = &template["spec"]["class"];
    without_zeros(json!({
        "metadata": without_zeros(metadata.into()),
        "class": class["name"],
        "apiGroup": class["apiGroup"],
        "providerID": template["spec"]["providerID"],
    }))
}

/// Ten digits at most, like MCM's, but not the same number.
pub(super) fn hash(template: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    identity(template).to_string().hash(&mut hasher);
    (hasher.finish() >> 32).to_string()
}

/// The merge patch that hands down the settings which change without a roll, if any differ.
pub(super) fn settings_patch(current: &Value, wanted: &Value) -> Option<Value> {
    let settings = |spec: &Value| {
        let mut settings = spec.as_object().cloned().unwrap_or_default();
        settings.remove("providerID");
        settings.insert("class".to_owned(), json!({"kind": spec["class"]["kind"]}));
        Value::Object(settings)
    };
    difference(&settings(current), &settings(wanted))
}

/// The merge patch that turns `from` into `to`, if they differ.
pub(super) fn difference(from: &Value, to: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (from, to) else {
        return (from != to).then(|| to.clone());
    };
    let changes = old
        .keys()
        .chain(new.keys())
        .filter_map(|key| Some((key.clone(), difference(&from[key], &to[key])?)));
    let patch: Map<_, _> = changes.collect();
    (!patch.is_empty()).then(|| patch.into())
}

pub(super) fn selects(selector: &Value, object: &Value) -> bool {
    let labels = Deserialize::deserialize(&object["metadata"]["labels"]).unwrap_or_default();
    let selector = LabelSelector::deserialize(selector)
        .ok()
        .and_then(|parsed| Selector::try_from(parsed).ok());
    selector.is_some_and(|selector| !selector.selects_all() && selector.matches(&labels))
}

/// Drops the fields of an object that Go's `omitempty` would.
pub(super) fn without_zeros(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| match value {
            Value::Null => false,
            Value::Bool(value) => *value,
            Value::Number(_) => value.count() != 0,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
        });
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_labels_annotations_and_the_class_name_roll() {
        let base = json!({"metadata": {"labels": {"name": "a"}}, "spec": {"class": {"name": "c"}}});
        for (section, field, value, rolls) in [
            (
                "metadata",
                "labels",
                json!({"name": "a", HASH_LABEL: "1"}),
                false,
            ),
            (
                "metadata",
                "labels",
                json!({"name": "a", "more": "1"}),
                true,
            ),
            ("metadata", "annotations", json!({}), false),
            ("metadata", "annotations", json!({"a": ""}), true),
            ("metadata", "creationTimestamp", json!(null), false),
            (
                "spec",
                "class",
                json!({"name": "c", "kind": "MachineClass"}),
                false,
            ),
            ("spec", "class", json!({"name": "d"}), true),
            (
                "spec",
                "nodeTemplate",
                json!({"metadata": {"labels": {"a": "b"}}}),
                false,
            ),
            ("spec", "drainTimeout", json!("1m0s"), false),
        ] {
            let mut edited = base.clone();
            edited[section][field] = value;
            assert_eq!(identity(&edited) != identity(&base), rolls, "{edited}");
        }
    }

    #[test]
    fn settings_are_handed_down_but_not_the_class_name() {
        let machine = json!({"class": {"name": "old"}, "providerID": "p", "drainTimeout": "1m"});
        let set = json!({"class": {"name": "new"}, "healthTimeout": "2m"});
        let patch = json!({"drainTimeout": null, "healthTimeout": "2m"});
        assert_eq!(settings_patch(&machine, &set), Some(patch));
        assert_eq!(settings_patch(&set, &set), None);
    }
}
