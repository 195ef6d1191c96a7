//! Keeps the version of an MCM that another controller has deployed, until an operator names one.
//!
//! After our first write the Deployment looks like ours, so an annotation records what was kept.

use serde_json::{Value, json};

use crate::api::json::items;
use crate::api::{Labels, Meta, names};
use crate::machines::ControlPlaneDeployment;

/// The images to keep, by their names in the seed chart.
pub(super) fn to_keep(live: &ControlPlaneDeployment, provider: &str) -> Labels {
    if live.metadata.annotation(names::DIGEST).is_some() {
        let recorded = live.metadata.annotation(names::KEPT_IMAGES);
        return recorded
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
    }
    let sidecar = format!("{}-provider-{provider}", names::MCM);
    let entry = |(container, image): (&str, &str)| {
        // The Go extensions call the manager's container `TYPE-machine-controller-manager`.
        let name = if container.ends_with(names::MCM) {
            names::MCM
        } else {
            container
        };
        (name == names::MCM || name == sidecar).then(|| (name.into(), image.into()))
    };
    live.images().filter_map(entry).collect()
}

/// Records on the rendered Deployment those of the `kept` images that it still has.
pub(super) fn record(objects: &mut [Value], kept: &Labels) {
    let is_mcm = |o: &&mut Value| o["kind"] == "Deployment" && o["metadata"]["name"] == names::MCM;
    let Some(deployment) = objects.iter_mut().find(is_mcm) else {
        return;
    };
    let mut kept = kept.clone();
    let containers = &deployment["spec"]["template"]["spec"]["containers"];
    kept.retain(|_, image| items(containers).any(|container| container["image"] == **image));
    if !kept.is_empty() {
        let annotations = json!({names::KEPT_IMAGES: json!(kept).to_string()});
        crate::chart::merge_values(
            deployment,
            json!({"metadata": {"annotations": annotations}}),
        );
    }
}
