//! NVIDIA's device plugin, for the pools that have GPUs.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde_json::json;

use super::Addon;
use crate::api::{Meta, Pool};
use crate::chart::{self, Chart};
use crate::delegate::{Error, Input};

const SWITCH: &str = "gardener-worker.extensions.gardener.cloud/nvidia-device-plugin";
const IMAGE: &str = "gardener-worker.extensions.gardener.cloud/nvidia-device-plugin-image";

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/charts/nvidia-device-plugin");
static CHART: LazyLock<Result<Chart, chart::Error>> = LazyLock::new(|| Chart::embedded(&FILES));

impl Addon {
    /// NVIDIA's device plugin, if a pool has GPUs and the Shoot or the Worker has the annotation
    /// `gardener-worker.extensions.gardener.cloud/nvidia-device-plugin: "true"`.
    pub fn nvidia_device_plugin(input: &Input) -> Result<Option<Self>, Error> {
        Self::nvidia_device_plugin_with(input, |_| false)
    }

    /// The same for a cloud that `attaches` GPUs to machine types which have none.
    pub fn nvidia_device_plugin_with(
        input: &Input,
        attaches: impl Fn(&Pool) -> bool,
    ) -> Result<Option<Self>, Error> {
        let annotation = |key| {
            let shoot = &input.cluster.shoot().metadata;
            (input.worker.metadata.annotation(key)).or(shoot.annotation(key))
        };
        let switch = annotation(SWITCH).unwrap_or("false");
        if !matches!(switch, "true" | "false") {
            let problem = format!("{switch:?} is not allowed");
            let error = Error::field(format!("annotation {SWITCH}"), problem);
            return Err(error.cure("write \"true\" or \"false\""));
        }
        let pools = input.worker.spec.pools.iter();
        let mut pools: Vec<&str> = pools
            .filter(|pool| has_gpus(input, pool) || attaches(pool))
            .map(|pool| pool.name.as_str())
            .collect();
        if switch == "false" || pools.is_empty() {
            return Ok(None);
        }
        // Another order of the pools must not restart the plugin.
        pools.sort_unstable();
        let mut values = json!({"pools": pools});
        if let Some(image) = annotation(IMAGE) {
            values["image"] = image.into();
        }
        let chart = CHART.as_ref().map_err(|e| Error::new(e.to_string()))?;
        let addon = Self::chart(chart.clone(), chart.name(), "kube-system", values);
        Ok(Some(addon))
    }
}

fn has_gpus(input: &Input, pool: &Pool) -> bool {
    let capacities = pool.node_template.iter().flat_map(|t| &t.capacity);
    let declared = capacities.filter(|(name, _)| matches!(name.as_str(), "gpu" | "nvidia.com/gpu"));
    let profile = input.cluster.cloud_profile();
    let offered = profile.machine_type(&pool.machine_type);
    declared
        .map(|(_, amount)| amount)
        .chain(offered.and_then(|machine| machine.gpu.as_ref()))
        .any(|amount| amount.value().is_ok_and(|count| count > 0))
}
