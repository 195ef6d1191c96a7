//! The Cluster resource: gardenlet's copy of a Shoot and its CloudProfile in the seed.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Meta, Quantity, Window, names, nullable};

/// Gardenlet's copy of a Shoot and its CloudProfile. It is named after the shoot's namespace.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Cluster {
    #[schemars(skip)]
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: ClusterSpec,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClusterSpec {
    #[serde(deserialize_with = "shared")]
    #[schemars(with = "Value")]
    pub(crate) cloud_profile: Arc<CloudProfile>,
    #[serde(deserialize_with = "nullable")]
    #[schemars(with = "Value")]
    pub(crate) shoot: Shoot,
}

fn shared<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Arc<CloudProfile>, D::Error> {
    nullable(source).map(Arc::new)
}

impl Cluster {
    pub(crate) fn new(
        metadata: ObjectMeta,
        cloud_profile: Arc<CloudProfile>,
        shoot: Shoot,
    ) -> Self {
        Self {
            metadata,
            spec: ClusterSpec {
                cloud_profile,
                shoot,
            },
        }
    }

    /// The shoot, as gardenlet last saw it.
    pub fn shoot(&self) -> &Shoot {
        &self.spec.shoot
    }

    /// The Secret whose kubeconfig has the address of the shoot's API server.
    pub(crate) fn generic_kubeconfig(&self) -> &str {
        let key = "generic-token-kubeconfig.secret.gardener.cloud/name";
        (self.metadata.annotation(key)).unwrap_or(names::GENERIC_KUBECONFIG)
    }

    /// What the cloud offers.
    pub fn cloud_profile(&self) -> &CloudProfile {
        &self.spec.cloud_profile
    }
}

/// What a cloud offers.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CloudProfile {
    /// Its name.
    pub metadata: ObjectMeta,
    /// The offer.
    pub spec: CloudProfileSpec,
}

impl CloudProfile {
    /// The provider's `CloudProfileConfig`, or null.
    pub fn config(&self) -> &Value {
        self.spec.provider_config.as_ref().unwrap_or(&Value::Null)
    }

    /// The machine type of that name.
    pub fn machine_type(&self, name: &str) -> Option<&MachineType> {
        self.spec.machine_types.iter().find(|t| t.name == name)
    }
}

/// The values of each capability, such as `architecture`, that an image or a machine type has.
pub type Capabilities = BTreeMap<String, Vec<String>>;

/// The machine types, images and regions of a cloud.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct CloudProfileSpec {
    /// The machine types.
    #[serde(deserialize_with = "nullable")]
    pub machine_types: Vec<MachineType>,
    /// The capabilities by which images are matched to machine types, the weightiest first.
    #[serde(deserialize_with = "nullable")]
    pub machine_capabilities: Vec<CapabilityDefinition>,
    /// The regions.
    #[serde(deserialize_with = "nullable")]
    pub regions: Vec<Region>,
    /// The provider's `CloudProfileConfig`, which maps images to the cloud's identifiers.
    pub provider_config: Option<Value>,
    #[serde(deserialize_with = "nullable")]
    pub(crate) machine_images: Vec<ListedImage>,
}

/// An entry of a CloudProfile's own `machineImages`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ListedImage {
    pub(crate) name: String,
    #[serde(deserialize_with = "nullable")]
    pub(crate) versions: Vec<ListedImageVersion>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ListedImageVersion {
    pub(crate) version: String,
    #[serde(deserialize_with = "nullable")]
    pub(crate) architectures: Vec<String>,
}

/// A capability and its possible values, the preferred one first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CapabilityDefinition {
    /// For example `architecture`.
    pub name: String,
    /// For example `amd64` and `arm64`.
    #[serde(deserialize_with = "nullable")]
    pub values: Vec<String>,
}

/// A kind of machine.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MachineType {
    /// The cloud's name of it.
    pub name: String,
    /// The number of CPUs.
    pub cpu: Option<Quantity>,
    /// The number of GPUs.
    pub gpu: Option<Quantity>,
    /// The memory.
    pub memory: Option<Quantity>,
    /// The root disk that comes with it.
    pub storage: Option<MachineStorage>,
    /// Whether new pools may use it. Unset means yes.
    pub usable: Option<bool>,
    /// The CPU architecture, in a profile without capabilities.
    pub architecture: Option<String>,
    /// Its capabilities. A missing one stands for all values.
    #[serde(deserialize_with = "nullable")]
    pub capabilities: Capabilities,
}

/// The root disk that comes with a machine type.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MachineStorage {
    /// The cloud's name of the disk type.
    #[serde(rename = "type")]
    pub type_: String,
    /// The disk's size.
    pub size: Option<Quantity>,
    #[serde(rename = "minSize")]
    pub(crate) min_size: Option<Quantity>,
}

/// A cloud region.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Region {
    /// The cloud's name of it.
    pub name: String,
    /// Its zones.
    #[serde(deserialize_with = "nullable")]
    pub zones: Vec<Zone>,
}

/// An availability zone.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Zone {
    /// The cloud's name of it.
    pub name: String,
    /// The machine types that it lacks.
    #[serde(deserialize_with = "nullable")]
    pub unavailable_machine_types: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub(crate) unavailable_volume_types: Vec<String>,
}

/// A cluster that Gardener runs for a user.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Shoot {
    /// Its name, project namespace and UID in the garden.
    pub metadata: ObjectMeta,
    /// What its owner asks for.
    pub spec: ShootSpec,
    pub(crate) status: ShootStatus,
}

impl Shoot {
    /// The provider's `InfrastructureConfig`, or null: the networks that the owner has asked for.
    pub fn infrastructure_config(&self) -> &Value {
        &self.spec.provider.infrastructure_config
    }

    /// The address ranges of pods: the one asked for, then those that the infrastructure has added.
    pub fn pod_networks(&self) -> Vec<&str> {
        networks(&self.spec.networking.pods, &self.status.networking.pods)
    }

    /// The address ranges of nodes: the one asked for, then those that the infrastructure has added.
    pub(crate) fn node_networks(&self) -> Vec<&str> {
        networks(&self.spec.networking.nodes, &self.status.networking.nodes)
    }

    /// The range for nodes in an `InfrastructureConfig` that has one for the whole region.
    pub fn workers_network(&self) -> Option<&str> {
        // `worker` is the older spelling.
        let networks = &self.infrastructure_config()["networks"];
        let ranges = ["workers", "worker"].map(|key| networks[key].as_str());
        ranges.into_iter().flatten().find(|range| !range.is_empty())
    }

    /// The prefix length of each node's range of pod addresses, if the Shoot sets it.
    pub fn node_cidr_mask_size(&self) -> Option<i32> {
        let manager = &self.spec.kubernetes.kube_controller_manager;
        manager.node_cidr_mask_size
    }

    /// Whether the owner wants the shoot to sleep.
    pub(crate) fn hibernation_enabled(&self) -> bool {
        self.spec.hibernation.as_ref().is_some_and(Switch::is_on)
    }

    /// Gardener has given up on the shoot until its owner asks for a retry.
    pub(crate) fn has_failed(&self) -> bool {
        let last = self.status.last_operation.as_ref();
        last.is_some_and(|operation| operation.state == "Failed")
    }

    /// What gardenlet has last said of its work on the shoot.
    pub(crate) fn last_description(&self) -> &str {
        let last = self.status.last_operation.as_ref();
        last.map_or("", |operation| &operation.description)
    }

    /// Whether gardenlet has begun an operation and not yet brought it to a good end.
    pub(crate) fn is_unfinished(&self) -> bool {
        let last = self.status.last_operation.as_ref();
        last.is_some_and(|operation| operation.state != "Succeeded")
    }

    /// Its control plane is moving to another seed.
    pub(crate) fn is_leaving(&self) -> bool {
        let last = self.status.last_operation.as_ref();
        last.is_some_and(|operation| operation.type_ == "Migrate")
    }

    pub(crate) fn needs_force_deletion(&self) -> bool {
        self.metadata.is_true(names::FORCE_DELETION_CONFIRMED)
    }

    pub(crate) fn is_production(&self) -> bool {
        self.spec.purpose.as_deref() == Some("production")
    }

    pub(crate) fn maintenance_window(&self) -> Option<Window> {
        let window = &self.spec.maintenance["timeWindow"];
        Window::parse(window["begin"].as_str()?, window["end"].as_str()?)
    }

    pub(crate) fn updates_images_automatically(&self) -> bool {
        self.spec.maintenance["autoUpdate"]["machineImageVersion"] == true
    }

    /// Since when gardenlet has been trying to finish the present operation.
    pub(crate) fn retrying_since(&self) -> Option<jiff::Timestamp> {
        Some(self.status.retry_cycle_start_time.as_ref()?.0)
    }
}

fn networks<'a>(asked: impl Into<Option<&'a String>>, added: &'a [String]) -> Vec<&'a str> {
    let asked = asked.into();
    let added = added.iter().filter(|range| Some(*range) != asked);
    asked.into_iter().chain(added).map(String::as_str).collect()
}

/// What a shoot's owner asks for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ShootSpec {
    /// The networks of pods, services and nodes.
    #[serde(deserialize_with = "nullable")]
    pub networking: Networking,
    pub(crate) kubernetes: Kubernetes,
    pub(crate) provider: ShootProvider,
    pub(crate) hibernation: Option<Switch>,
    purpose: Option<String>,
    maintenance: Value,
    #[serde(deserialize_with = "nullable")]
    pub(crate) system_components: SystemComponents,
}

/// A shoot's networks.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Networking {
    /// `IPv4`, `IPv6` or both.
    #[serde(deserialize_with = "nullable")]
    pub ip_families: Vec<String>,
    pods: Option<String>,
    nodes: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct NetworkingStatus {
    #[serde(deserialize_with = "nullable")]
    pods: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    nodes: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Switch {
    enabled: Option<bool>,
}

impl Switch {
    pub(crate) fn is_on(&self) -> bool {
        self.enabled == Some(true)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Kubernetes {
    pub(crate) version: String,
    #[serde(deserialize_with = "nullable")]
    pub(crate) kube_proxy: KubeProxy,
    #[serde(deserialize_with = "nullable")]
    kube_controller_manager: KubeControllerManager,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct KubeControllerManager {
    #[serde(rename = "nodeCIDRMaskSize")]
    node_cidr_mask_size: Option<i32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct KubeProxy {
    pub(crate) enabled: Option<bool>,
    pub(crate) mode: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct SystemComponents {
    #[serde(rename = "nodeLocalDNS", deserialize_with = "nullable")]
    pub(crate) node_local_dns: Switch,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ShootProvider {
    #[serde(rename = "infrastructureConfig")]
    infrastructure_config: Value,
    #[serde(deserialize_with = "nullable")]
    pub(crate) workers: Vec<ShootWorker>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ShootWorker {
    pub(crate) name: String,
    pub(crate) cri: Option<Cri>,
    /// The type and the image, which reach the Worker only through gardenlet.
    pub(crate) machine: Value,
    pub(crate) volume: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Cri {
    pub(crate) name: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ShootStatus {
    #[serde(rename = "technicalID")]
    pub(crate) technical_id: String,
    last_operation: Option<ShootOperation>,
    retry_cycle_start_time: Option<Time>,
    /// It stays true until the shoot has woken up.
    #[serde(deserialize_with = "nullable")]
    pub(crate) hibernated: bool,
    #[serde(deserialize_with = "nullable")]
    networking: NetworkingStatus,
    #[serde(deserialize_with = "nullable")]
    pub(crate) credentials: Credentials,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ShootOperation {
    #[serde(rename = "type")]
    type_: String,
    state: String,
    description: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Credentials {
    #[serde(deserialize_with = "nullable")]
    pub(crate) rotation: Rotations,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Rotations {
    pub(crate) certificate_authorities: Option<Rotation>,
    pub(crate) service_account_key: Option<Rotation>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Rotation {
    last_initiation_time: Option<Time>,
    #[serde(deserialize_with = "nullable")]
    pending_workers_rollouts: Vec<PendingRollout>,
}

impl Rotation {
    /// When the rotation began for `pool`. A pool whose roll is postponed keeps its earlier time.
    pub(crate) fn initiated_for(&self, pool: &str) -> Option<jiff::Timestamp> {
        let mut rollouts = self.pending_workers_rollouts.iter();
        let pending = rollouts.find(|rollout| rollout.name == pool);
        let time = pending.map_or(&self.last_initiation_time, |p| &p.last_initiation_time);
        time.as_ref().map(|time| time.0)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PendingRollout {
    name: String,
    last_initiation_time: Option<Time>,
}
