//! What `gardener-extension-provider-aws` has changed between the recorded release and ours.

use serde_json::{Value, json};

use super::{items, text};

pub fn as_in_v1_73(object: &mut Value, worker: &Value) {
    let name = text(&object["metadata"]["name"]);
    let (before_zone, _) = name.rsplit_once("-z").unwrap();
    let pools = items(&worker["spec"]["pools"]);
    let own = |pool: &&Value| before_zone.ends_with(&format!("-{}", text(&pool["name"])));
    let longest = |pool: &&Value| text(&pool["name"]).len();
    let pool = pools.iter().filter(own).max_by_key(longest).unwrap();
    match text(&object["kind"]) {
        "MachineClass" => update_class(object, pool),
        "MachineDeployment" => update_deployment(object, pool),
        _ => {}
    }
}

fn update_class(class: &mut Value, pool: &Value) {
    let labels = &mut class["metadata"]["labels"];
    labels["operatingSystemName"] = pool["machineImage"]["name"].clone();
    labels["operatingSystemVersion"] = pool["machineImage"]["version"].clone();
    // A class without a node template stays so: MCM refuses the empty one of v1.73.0.
    if !class["nodeTemplate"].is_null() {
        class["nodeTemplate"]["architecture"] =
            pool["architecture"].as_str().unwrap_or("amd64").into();
    }
    let spec = &mut class["providerSpec"];
    if pool["providerConfig"]["instanceMetadataOptions"].is_null() {
        spec["instanceMetadataOptions"] =
            json!({"httpTokens": "required", "httpPutResponseHopLimit": 2});
    }
    for device in spec["blockDevices"].as_array_mut().unwrap() {
        let ebs = device["ebs"].as_object_mut().unwrap();
        ebs.retain(|key, value| key != "encrypted" || *value == true);
    }
}

fn update_deployment(deployment: &mut Value, pool: &Value) {
    deployment["metadata"]["labels"]["worker.gardener.cloud/pool"] = pool["name"].clone();
    deployment["spec"]["revisionHistoryLimit"] = 0.into();
    let labels = &mut deployment["spec"]["template"]["spec"]["nodeTemplate"]["metadata"]["labels"];
    labels["topology.kubernetes.io/zone"] = labels["topology.ebs.csi.aws.com/zone"].clone();
}
