//! Explains a change to people: which field, from what, to what.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Map, Value, json};

use super::zone::Zone;
use crate::api::{MachineClass, Meta, names};
use crate::delegate::HashItem;
use crate::text::shortened;

/// The most bytes of hash inputs to store. All annotations of an object share 256 KiB.
const MAX_RECORD: usize = 16 << 10;
const MAX_SHOWN: usize = 100;

/// One field that differs. Null stands for "unset".
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Difference {
    pub(crate) field: String,
    pub(crate) old: Value,
    pub(crate) new: Value,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: &Value| {
            let text = match value {
                Value::Null => "(unset)".to_owned(),
                Value::String(text) if !text.is_empty() && !text.contains(char::is_control) => {
                    text.clone()
                }
                other => other.to_string(),
            };
            shortened(&text, MAX_SHOWN)
        };
        write!(
            f,
            "{}: {} -> {}",
            self.field,
            show(&self.old),
            show(&self.new)
        )
    }
}

/// The innermost fields below `field` that differ.
pub(crate) fn differences(field: &str, old: &Value, new: &Value) -> Vec<Difference> {
    let is_map = |value: &Value| value.is_object() || value.is_null();
    match (old, new) {
        _ if old == new => Vec::new(),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            let pairs = a.iter().zip(b).enumerate();
            pairs
                .flat_map(|(index, (a, b))| differences(&format!("{field}[{index}]"), a, b))
                .collect()
        }
        _ if is_map(old) && is_map(new) => {
            let keys: BTreeSet<&String> = [old, new]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(Map::keys)
                .collect();
            let path = |key: &str| {
                if field.is_empty() {
                    key.to_owned()
                } else {
                    format!("{field}.{key}")
                }
            };
            keys.into_iter()
                .flat_map(|key| differences(&path(key), &old[key], &new[key]))
                .collect()
        }
        _ => vec![Difference {
            field: field.into(),
            old: old.clone(),
            new: new.clone(),
        }],
    }
}

/// Hash inputs as JSON. A new class stores them, so that a later roll can be explained.
pub(super) fn hash_record(items: &[HashItem]) -> Option<String> {
    Some(by_field(items).to_string()).filter(|text| !items.is_empty() && text.len() <= MAX_RECORD)
}

/// Hash inputs as a map from field to value.
pub(crate) fn by_field(items: &[HashItem]) -> Value {
    let mut fields = Map::new();
    for item in items {
        let value = match fields.get(&item.field).and_then(Value::as_str) {
            Some(earlier) => format!("{earlier}, {}", item.shown()).into(),
            // A whole providerConfig is one item; as JSON, its fields can be compared.
            None => serde_json::from_str(item.shown())
                .ok()
                .filter(Value::is_object)
                .unwrap_or_else(|| item.shown().into()),
        };
        fields.insert(item.field.clone(), value);
    }
    fields.into()
}

/// The fields of a pool that differ between its `old` class and its `new` one.
pub(crate) fn pool_changes(old: &MachineClass, new: &MachineClass) -> Vec<Difference> {
    let (mut old, mut new) = (old.pool_inputs(), new.pool_inputs());
    // A class that another controller has made shows only some fields.
    if !(old.contains_key("kubernetesVersion") && new.contains_key("kubernetesVersion")) {
        old.retain(|field, _| new.contains_key(field));
        new.retain(|field, _| old.contains_key(field));
    }
    differences("", &old.into(), &new.into())
}

/// All that two stored classes tell of the edit between them: the pool's fields and the other inputs
/// of the hash, or failing those, what the driver gets.
pub(crate) fn class_changes(old: &MachineClass, new: &MachineClass) -> Vec<Difference> {
    let hashed = hash_inputs(old).zip(hash_inputs(new));
    let mut hashed = hashed.map_or_else(Vec::new, |(old, new)| differences("", &old, &new));
    hashed.retain(|change| change.field != "nodeAgentSecretName");
    let mut changes = pool_changes(old, new);
    hashed.retain(|change| !changes.contains(change));
    changes.extend(hashed);
    if changes.is_empty() {
        return differences("providerSpec", &old.provider_spec, &new.provider_spec);
    }
    changes
}

fn hash_inputs(class: &MachineClass) -> Option<Value> {
    serde_json::from_str(class.metadata.annotation(names::HASH_INPUTS)?).ok()
}

/// Why the zone's class has another name than `old`.
pub(super) fn roll_causes(old: &MachineClass, zone: &Zone) -> Vec<Difference> {
    let mut causes = hash_inputs(old).map_or_else(Vec::new, |old| {
        differences("", &old, &by_field(&zone.hash_inputs))
    });
    // Another controller's class has no stored inputs, and that name is itself a hash. The
    // difference between the classes is the best evidence then.
    if causes
        .iter()
        .all(|cause| cause.field == "nodeAgentSecretName")
    {
        let mut visible = differences(
            "providerSpec",
            &old.provider_spec,
            &zone.class.provider_spec,
        );
        let image = |class: &MachineClass| json!(class.metadata.label("operatingSystemVersion"));
        if image(old).is_string() {
            visible.splice(
                0..0,
                differences("machineImage.version", &image(old), &image(&zone.class)),
            );
        }
        causes.splice(0..0, visible);
    }
    causes
}
