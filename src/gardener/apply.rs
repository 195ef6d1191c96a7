//! The Shoot that `kubectl apply` would make of a live one and a manifest.

use serde_json::{Value, json};

use crate::api::json::items;

pub(super) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The object to send in place of `live`. What the manifest leaves out is kept, unless the manifest
/// that was applied last had it.
///
/// Only `kubectl apply` records that manifest. Without the record, the manifest is taken to be the
/// whole truth about what shapes the machines, so that a pool which it lacks is never overlooked.
pub(crate) fn applied(live: &Value, manifest: &Value) -> Value {
    let recorded = live["metadata"]["annotations"][LAST_APPLIED].as_str();
    let recorded = recorded.and_then(|text| serde_json::from_str(text).ok());
    let last: Value = recorded.unwrap_or_else(|| {
        let (spec, kubernetes) = (&live["spec"], &live["spec"]["kubernetes"]);
        json!({"spec": {
            "kubernetes": {"kubelet": kubernetes["kubelet"], "kubeProxy": kubernetes["kubeProxy"]},
            "provider": {"workers": spec["provider"]["workers"]},
            "systemComponents": spec["systemComponents"],
        }})
    });
    let editable = |shoot: &Value| {
        let part = |parent: &Value, key| parent.get(key).cloned().unwrap_or_else(|| json!({}));
        let [labels, annotations] = ["labels", "annotations"].map(|k| part(&shoot["metadata"], k));
        json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": part(shoot, "spec")})
    };
    let mut shoot = live.clone();
    merge(&mut shoot, &editable(&last), &editable(manifest), "");
    if let Some(Value::Object(metadata)) = shoot.get_mut("metadata") {
        metadata.remove("managedFields");
    }
    shoot
}

/// Merges `new` into `live`, which is the value of the field `key`. Of all lists, only the workers
/// are merged item by item.
fn merge(live: &mut Value, last: &Value, new: &Value, key: &str) {
    match (live, new) {
        (Value::Object(fields), Value::Object(edited)) => {
            fields.retain(|key, _| match edited.get(key) {
                Some(value) => !value.is_null(),
                None => last[key].is_null(),
            });
            for (key, value) in edited.iter().filter(|(_, value)| !value.is_null()) {
                merge(
                    fields.entry(key).or_insert(Value::Null),
                    &last[key],
                    value,
                    key,
                );
            }
        }
        (Value::Array(pools), Value::Array(edited)) if key == "workers" => {
            let named = |name: &Value, pool: &Value| pool["name"] == *name;
            let merged = edited.iter().map(|new| {
                let own = pools.iter().find(|pool| named(&new["name"], pool));
                let mut pool = own.cloned().unwrap_or_default();
                let last = items(last).find(|pool| named(&new["name"], pool));
                merge(&mut pool, last.unwrap_or(&Value::Null), new, "");
                pool
            });
            let others = pools.iter().filter(|pool| {
                let mut known = edited.iter().chain(items(last));
                !known.any(|other| named(&pool["name"], other))
            });
            *pools = merged.chain(others.cloned()).collect();
        }
        (live, new) => live.clone_from(new),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_goes_only_if_it_was_applied_or_may_have_been() {
        let shoot = |dns: Value, workers: Value| json!({"spec": {"dns": dns, "provider": {"workers": workers}}});
        let live = shoot(
            json!("added"),
            json!([{"name": "a", "cri": "added", "taints": [1]}, {"name": "b"}, {"name": "added"}]),
        );
        let new = json!({"spec": {"provider": {"workers": [{"name": "new"}, {"name": "a", "minimum": 2}]}}});
        let unrecorded = shoot(
            json!("added"),
            json!([{"name": "new"}, {"name": "a", "minimum": 2}]),
        );
        assert_eq!(applied(&live, &new)["spec"], unrecorded["spec"]);

        let last = json!({"spec": {"provider": {"workers": [{"name": "a", "taints": [1]}, {"name": "b"}]}}});
        let mut live = live;
        live["metadata"]["annotations"][LAST_APPLIED] = last.to_string().into();
        let recorded = shoot(
            json!("added"),
            json!([{"name": "new"}, {"name": "a", "cri": "added", "minimum": 2}, {"name": "added"}]),
        );
        assert_eq!(applied(&live, &new)["spec"], recorded["spec"]);
    }
}
