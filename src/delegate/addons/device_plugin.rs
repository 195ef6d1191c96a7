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
        match annotation(SWITCH) {
            None | Some("false") => return Ok(None),
            Some("true") => {}
            Some(other) => {
                return Err(Error::field(
                    format!("annotation {SWITCH}"),
                    format!("{other:?} is not allowed"),
                )
                .cure("write \"true\" or \"false\""));
            }
        }
        let pools = input.worker.spec.pools.iter();
        let mut pools: Vec<&str> = pools
            .filter(|pool| has_gpus(input, pool) || attaches(pool))
            .map(|pool| pool.name.as_str())
            .collect();
        if pools.is_empty() {
            return Ok(None);
        }
        // Another order of the pools must not restart the plugin.
        pools.sort_unstable();
        let mut values = json!({"pools": pools});
        if let Some(image) = annotation(IMAGE) {
            values["image"] = image.into();
        }
        let chart = CHART.as_ref().map_err(|e| Error::new(e.to_string()))?;
        let name = chart.name();
        Ok(Some(Self::chart(
            chart.clone(),
            name,
            "kube-system",
            values,
        )))
    }
}

fn has_gpus(input: &Input, pool: &Pool) -> bool {
    let declared = pool.node_template.iter().flat_map(|template| {
        ["gpu", "nvidia.com/gpu"]
            .into_iter()
            .filter_map(|name| template.capacity.get(name))
    });
    let offered = input
        .cluster
        .cloud_profile()
        .machine_type(&pool.machine_type);
    declared
        .chain(offered.and_then(|machine| machine.gpu.as_ref()))
        .any(|amount| amount.value().is_ok_and(|count| count > 0))
}
