//! What Gardener's API server fills into a Shoot, so that leaving a default out is no edit.

use serde_json::{Value, json};

/// Stands for what only the CloudProfile can tell.
pub(crate) const FROM_PROFILE: &str = "(default)";
/// The same for Kubernetes, where it has to be a version, and one above all real ones.
pub(crate) const LATEST_MINOR: &str = "1.999";

/// Fills `value` from `defaults`, at every depth. What is not a map is left for decoding to refuse.
fn fill(value: &mut Value, defaults: &Value) {
    match (value, defaults) {
        (value @ Value::Null, _) => value.clone_from(defaults),
        (Value::Object(fields), Value::Object(defaults)) => {
            for (key, default) in defaults.iter().filter(|(_, default)| !default.is_null()) {
                fill(fields.entry(key).or_insert(Value::Null), default);
            }
        }
        _ => {}
    }
}

pub(super) fn workers(shoot: &Value) -> &[Value] {
    let workers = shoot["spec"]["provider"]["workers"].as_array();
    workers.map_or(&[], Vec::as_slice)
}

pub(super) fn worker<'a>(shoot: &'a Value, name: &Value) -> Option<&'a Value> {
    workers(shoot).iter().find(|worker| worker["name"] == *name)
}

/// The Shoot as Gardener would store it when it replaces `former`. Each worker also gets the
/// version and the kubelet that it inherits.
pub(super) fn stored(shoot: &Value, former: Option<&Value>) -> Value {
    let mut shoot = shoot.clone();
    if let Some(former) = former {
        let kept = ["technicalID", "credentials"].map(|key| (key, former["status"][key].clone()));
        // A manifest cannot edit the status, so a part that it lacks is kept. A part that it has is
        // taken whole: a pool that has left `pendingWorkersRollouts` must not come back.
        let kept = kept
            .into_iter()
            .filter(|(key, _)| shoot["status"][key].is_null());
        let kept = json!({"status": kept.collect::<Value>()});
        fill(&mut shoot, &kept);
    }
    let parallel = shoot["spec"]["kubernetes"]["kubelet"]["maxParallelImagePulls"].as_i64();
    let kubernetes = json!({
        "version": format!("{LATEST_MINOR}.0"),
        "kubeProxy": {"enabled": true, "mode": "IPTables"},
        "kubelet": {
            "kubeReserved": {"cpu": "80m", "memory": "1Gi", "pid": "20k"},
            "failSwapOn": true,
            "imageGCHighThresholdPercent": 50,
            "imageGCLowThresholdPercent": 40,
            "imageMinimumGCAge": "2m0s",
            "imageMaximumGCAge": "0s",
            "serializeImagePulls": parallel.is_none_or(|pulls| pulls < 2),
        },
    });
    fill(&mut shoot, &json!({"spec": {"kubernetes": kubernetes}}));

    let kubernetes = shoot["spec"]["kubernetes"].clone();
    let all = shoot.pointer_mut("/spec/provider/workers");
    for pool in all.and_then(Value::as_array_mut).into_iter().flatten() {
        let former = former.and_then(|former| worker(former, &pool["name"]));
        fill_machine(pool, &former.unwrap_or(&Value::Null)["machine"]);
        fill_worker(pool, &kubernetes);
    }
    shoot
}

fn fill_machine(worker: &mut Value, former: &Value) {
    let (machine, old) = (&worker["machine"], &former["image"]);
    let image = match &machine["image"] {
        Value::Null => old.clone(),
        image if image["name"] == old["name"] => json!({"version": old["version"]}),
        _ => Value::Null,
    };
    let architecture = Some(&former["architecture"]).filter(|_| machine["type"] == former["type"]);
    let kept = json!({"machine": {"image": image, "architecture": architecture}});
    fill(worker, &kept);
    let image = json!({"name": FROM_PROFILE, "version": FROM_PROFILE});
    fill(
        worker,
        &json!({"machine": {"image": image, "architecture": "amd64"}}),
    );
}

fn fill_worker(worker: &mut Value, kubernetes: &Value) {
    let (surge, unavailable, in_place) = match worker["updateStrategy"].as_str() {
        Some("AutoInPlaceUpdate") => (0, 1, true),
        Some("ManualInPlaceUpdate") => (0, 0, true),
        _ => (1, 0, false),
    };
    // A worker's own kubelet replaces the shoot's as a whole, with its reserved resources.
    let kubelet = if worker["kubernetes"]["kubelet"].is_null() {
        kubernetes["kubelet"].clone()
    } else {
        json!({"failSwapOn": true})
    };
    let defaults = json!({
        "minimum": 0,
        "maximum": 0,
        "maxSurge": surge,
        "maxUnavailable": unavailable,
        "updateStrategy": "AutoRollingUpdate",
        "cri": {"name": "containerd"},
        "systemComponents": {"allow": true},
        "kubernetes": {"version": kubernetes["version"], "kubelet": kubelet},
        "machineControllerManager": in_place.then(|| json!({"disableHealthTimeout": true})),
    });
    fill(worker, &defaults);
}
