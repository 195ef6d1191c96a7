//! A worker pool, as it stands in a Worker.

use k8s_openapi::api::core::v1::Taint;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{IntOrString, Labels, Quantity, Resources, SecretBytes};

/// A group of machines that are all alike, spread over zones.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Pool {
    /// Unique within the Worker.
    pub name: String,
    /// The cloud's name of the machine type.
    pub machine_type: String,
    /// The operating system.
    #[serde(default)]
    pub machine_image: MachineImage,
    /// The CPU architecture. Unset means `amd64`.
    pub architecture: Option<String>,
    /// The fewest machines, over all zones.
    pub minimum: i32,
    /// The most machines, over all zones.
    pub maximum: i32,
    /// How many machines may be added during an update.
    pub max_surge: IntOrString,
    /// How many machines may be missing during an update.
    pub max_unavailable: IntOrString,
    /// The zones. A zone's position names its MachineDeployment.
    #[serde(default)]
    pub zones: Vec<String>,
    /// Labels for the nodes.
    #[serde(default)]
    pub labels: Labels,
    /// Annotations for the nodes.
    #[serde(default)]
    pub annotations: Labels,
    /// Taints for the nodes.
    #[serde(default)]
    pub taints: Vec<Taint>,
    /// The root disk.
    pub volume: Option<Volume>,
    /// Further disks.
    #[serde(default)]
    pub data_volumes: Vec<DataVolume>,
    /// The data volume that holds kubelet's state.
    pub kubelet_data_volume_name: Option<String>,
    /// The provider's `WorkerConfig`.
    pub provider_config: Option<Value>,
    /// Kubelet's version. Unset means the shoot's.
    pub kubernetes_version: Option<String>,
    /// What a node offers, so that the autoscaler can scale from zero.
    pub node_template: Option<PoolNodeTemplate>,
    /// The autoscaler prefers pools with a higher priority.
    pub priority: Option<i32>,
    /// How machines are updated. Unset means `AutoRollingUpdate`.
    pub update_strategy: Option<UpdateStrategy>,
    /// Set by gardenlet from the inputs that must replace machines. Selects hash V2.
    pub node_agent_secret_name: Option<String>,
    /// The boot script, as Gardener before v1.104 gives it.
    pub(crate) user_data: Option<SecretBytes>,
    /// The boot script, in a Secret in the Worker's namespace.
    pub(crate) user_data_secret_ref: Option<SecretKeySelector>,
    pub(crate) machine_controller_manager: Option<McmSettings>,
    pub(crate) cluster_autoscaler: Option<AutoscalerOptions>,
    pub(crate) kubelet_config: Option<KubeletConfig>,
    /// The pool has run before, so an unknown field in its `providerConfig` is no error.
    #[serde(skip)]
    pub(crate) tolerates_unknown_fields: bool,
}

impl Pool {
    /// The CPU architecture, with its default.
    pub fn architecture(&self) -> &str {
        self.architecture.as_deref().unwrap_or("amd64")
    }

    /// Whether machines are updated without being replaced.
    pub fn updates_in_place(&self) -> bool {
        self.update_strategy.unwrap_or_default() != UpdateStrategy::AutoRollingUpdate
    }
}

/// An operating system image, by its name in the CloudProfile.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MachineImage {
    /// For example `gardenlinux`.
    pub name: String,
    /// For example `1877.4.0`.
    pub version: String,
}

/// A machine's root disk.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Volume {
    /// The disk's name.
    pub name: Option<String>,
    /// The cloud's name of the disk type.
    #[serde(rename = "type")]
    pub type_: Option<String>,
    /// For example `50Gi`.
    pub size: String,
    /// Unset leaves it to the provider.
    pub encrypted: Option<bool>,
}

/// A further disk.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DataVolume {
    /// Unique within the pool.
    pub name: String,
    /// The cloud's name of the disk type.
    #[serde(rename = "type")]
    pub type_: Option<String>,
    /// For example `50Gi`.
    pub size: String,
    /// Unset leaves it to the provider.
    pub encrypted: Option<bool>,
}

/// What a node offers. A provider's `WorkerConfig` often has a field of the same shape.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct PoolNodeTemplate {
    /// CPU, memory, GPUs and extended resources.
    #[serde(deserialize_with = "super::nullable")]
    pub capacity: Resources,
    /// Resources that are advertised without hardware behind them. They never roll a pool.
    #[serde(deserialize_with = "super::nullable")]
    pub virtual_capacity: Resources,
}

/// How the machines of a pool are updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum UpdateStrategy {
    /// New machines replace the old ones.
    #[default]
    AutoRollingUpdate,
    /// Each machine is updated where it stands, one after another.
    AutoInPlaceUpdate,
    /// A machine is updated where it stands when the shoot's owner selects it.
    ManualInPlaceUpdate,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecretKeySelector {
    pub(crate) name: String,
    pub(crate) key: String,
    /// Part of the shape, but a machine cannot boot without user data.
    #[serde(rename = "optional")]
    _optional: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct McmSettings {
    pub(crate) machine_drain_timeout: Option<String>,
    pub(crate) machine_health_timeout: Option<String>,
    pub(crate) machine_creation_timeout: Option<String>,
    pub(crate) in_place_update_timeout: Option<String>,
    pub(crate) machine_preserve_timeout: Option<String>,
    pub(crate) disable_health_timeout: Option<bool>,
    pub(crate) max_evict_retries: Option<i32>,
    pub(crate) node_conditions: Vec<String>,
    pub(crate) auto_preserve_failed_machine_max: Option<i32>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AutoscalerOptions {
    pub(crate) scale_down_utilization_threshold: Option<String>,
    pub(crate) scale_down_gpu_utilization_threshold: Option<String>,
    pub(crate) scale_down_unneeded_time: Option<String>,
    pub(crate) scale_down_unready_time: Option<String>,
    pub(crate) max_node_provision_time: Option<String>,
}

/// The part of kubelet's configuration that is hashed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-partial" = true))]
pub(crate) struct KubeletConfig {
    pub(crate) kube_reserved: Option<Reserved>,
    pub(crate) eviction_hard: Option<Eviction>,
    pub(crate) cpu_manager_policy: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Reserved {
    pub(crate) cpu: Option<Quantity>,
    pub(crate) memory: Option<Quantity>,
    pub(crate) pid: Option<Quantity>,
    pub(crate) ephemeral_storage: Option<Quantity>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Eviction {
    #[serde(rename = "imageFSAvailable")]
    pub(crate) image_fs_available: Option<String>,
    #[serde(rename = "imageFSInodesFree")]
    pub(crate) image_fs_inodes_free: Option<String>,
    #[serde(rename = "memoryAvailable")]
    pub(crate) memory_available: Option<String>,
    #[serde(rename = "nodeFSAvailable")]
    pub(crate) node_fs_available: Option<String>,
    #[serde(rename = "nodeFSInodesFree")]
    pub(crate) node_fs_inodes_free: Option<String>,
}
