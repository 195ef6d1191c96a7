//! What Gardener's API server fills into a Shoot, so that leaving a default out is no edit.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::worker::{Worker, string};

/// Stands for what only the CloudProfile can tell.
pub(crate) const FROM_PROFILE: &str = "(default)";
/// The same for Kubernetes, where it has to be a version, and one above all real ones.
pub(crate) const LATEST_MINOR: &str = "1.999";

/// Fills `value` from `defaults`, at every depth. What is not a map is left for decoding to refuse.
pub(super) fn fill(value: &mut Value, defaults: &Value) {
    match (value, defaults) {
        (value @ Value::Null, _) => value.clone_from(defaults),
        (Value::Object(fields), Value::Object(defaults)) => {
            for (key, default) in defaults.iter().filter(|(_, default)| !default.is_null()) {
                match fields.get_mut(key) {
                    Some(field) => fill(field, default),
                    None => drop(fields.insert(key.clone(), default.clone())),
                }
            }
        }
        _ => {}
    }
}

pub(super) fn workers_mut(shoot: &mut Value) -> impl Iterator<Item = &mut Value> {
    let all = shoot.pointer_mut("/spec/provider/workers");
    all.and_then(Value::as_array_mut).into_iter().flatten()
}

/// Fills in the defaults that need no CloudProfile, for a Shoot that replaces `former`.
pub(super) fn fixed(shoot: &mut Value, former: Option<&Value>) {
    static SHOOT: LazyLock<Value> = LazyLock::new(|| {
        let kubelet = json!({
            "failSwapOn": true,
            "imageGCHighThresholdPercent": 50,
            "imageGCLowThresholdPercent": 40,
            "imageMinimumGCAge": "2m0s",
            "imageMaximumGCAge": "0s",
        });
        let proxy = json!({"enabled": true, "mode": "IPTables"});
        json!({"spec": {"kubernetes": {"kubeProxy": proxy, "kubelet": kubelet}}})
    });
    if let Some(former) = former {
        let kept = ["technicalID", "credentials"].map(|key| (key, &former["status"][key]));
        // A manifest cannot edit the status, so a part that it lacks is kept. A part that it has is
        // taken whole: a pool that has left `pendingWorkersRollouts` must not come back.
        let kept = kept.into_iter();
        let kept = kept.filter(|(key, _)| shoot["status"][key].is_null());
        let kept: Value = kept.map(|(key, part)| (key, part.clone())).collect();
        fill(shoot, &json!({"status": kept}));
    }
    let own = &shoot["spec"]["kubernetes"]["kubelet"];
    let by_type = own["kubeReserved"].is_null() && reserves_by_type(former.unwrap_or(shoot));
    let kubelet = json!({
        "kubeReserved": (!by_type).then(|| json!({"cpu": "80m", "memory": "1Gi", "pid": "20k"})),
        "serializeImagePulls": own["maxParallelImagePulls"].as_i64().is_none_or(|pulls| pulls < 2),
    });
    fill(shoot, &SHOOT);
    fill(
        shoot,
        &json!({"spec": {"kubernetes": {"kubelet": kubelet}}}),
    );

    for worker in workers_mut(shoot) {
        if let Some(former) = former.and_then(|f| Worker::named(f, string(&worker["name"]))) {
            keep_from(former, worker, by_type);
        }
        fill_worker(worker);
    }
}

/// Whether a stored Shoot shows that its landscape derives `kubeReserved` from the machine type.
/// Gardener then gives it to each worker, and not to the shoot.
fn reserves_by_type(shoot: &Value) -> bool {
    let reserves = |parent: &Value| !parent["kubernetes"]["kubelet"]["kubeReserved"].is_null();
    shoot["metadata"]["uid"].is_string()
        && !reserves(&shoot["spec"])
        && Worker::all(shoot).all(|worker| reserves(worker.value))
}

/// Keeps the image that a worker leaves out, and with `by_type` its reserved resources.
fn keep_from(former: Worker, worker: &mut Value, by_type: bool) {
    let image = match &worker["machine"]["image"] {
        Value::Null => Some(former.image().clone()),
        image if image["name"] == former.image_name() && image["version"].is_null() => {
            Some(json!({"version": former.image()["version"]}))
        }
        _ => None,
    };
    if let Some(image) = image {
        fill(worker, &json!({"machine": {"image": image}}));
    }
    if by_type {
        let reserved = &former.inherited("kubelet")["kubeReserved"];
        let kubelet = json!({"kubeReserved": reserved});
        fill(worker, &json!({"kubernetes": {"kubelet": kubelet}}));
    }
}

fn fill_worker(worker: &mut Value) {
    static COMMON: LazyLock<Value> = LazyLock::new(|| {
        json!({
            "minimum": 0,
            "maximum": 0,
            "updateStrategy": "AutoRollingUpdate",
            "cri": {"name": "containerd"},
            "systemComponents": {"allow": true},
        })
    });
    let in_place = || json!({"disableHealthTimeout": true});
    let limits = match worker["updateStrategy"].as_str() {
        Some("AutoInPlaceUpdate") => {
            json!({"maxSurge": 0, "maxUnavailable": 1, "machineControllerManager": in_place()})
        }
        Some("ManualInPlaceUpdate") => json!({"machineControllerManager": in_place()}),
        _ => json!({"maxSurge": 1, "maxUnavailable": 0}),
    };
    fill(worker, &limits);
    fill(worker, &COMMON);
    if let Some(kubelet) = worker.pointer_mut("/kubernetes/kubelet") {
        fill(kubelet, &json!({"failSwapOn": true}));
    }
}

/// Fills in stand-ins for what no CloudProfile has told.
pub(super) fn placeholders(shoot: &mut Value, former: Option<&Value>) {
    // `1` asks for the latest version, as does none.
    let open = |parent: &mut Value, pointer| {
        let version = parent
            .pointer_mut(pointer)
            .filter(|v| matches!(v.as_str(), Some("" | "1")));
        if let Some(version) = version {
            *version = format!("{LATEST_MINOR}.0").into();
        }
    };
    fill(shoot, &json!({"spec": {"kubernetes": {"version": ""}}}));
    open(shoot, "/spec/kubernetes/version");
    for worker in workers_mut(shoot) {
        open(worker, "/kubernetes/version");
        let machine = &worker["machine"];
        let (image, architecture) = (&machine["image"], &machine["architecture"]);
        if [&image["name"], &image["version"], architecture].contains(&&Value::Null) {
            let former = former.and_then(|f| Worker::named(f, string(&worker["name"])));
            let same = former.filter(|former| machine["type"] == former.machine_type());
            let machine = json!({
                "image": {"name": FROM_PROFILE, "version": FROM_PROFILE},
                "architecture": same.map_or("amd64", Worker::architecture),
            });
            fill(worker, &json!({"machine": machine}));
        }
    }
}
