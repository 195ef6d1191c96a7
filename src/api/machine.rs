//! The resources of machine-controller-manager.
//!
//! Empty values are left out exactly where Go leaves them out, so that our objects equal Go's.

use k8s_openapi::api::core::v1::Taint;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{IntOrString, Labels, Meta, Resources, SecretReference, nullable};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How to create one kind of machine in one zone. Editing a class never replaces a machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct MachineClass {
    /// A provider may add labels. The name and the namespace are set for it.
    #[schemars(skip)]
    #[serde(deserialize_with = "super::metadata")]
    pub metadata: ObjectMeta,
    /// The name of MCM's driver, such as `AWS`.
    #[serde(skip_serializing_if = "is_default")]
    pub provider: String,
    /// The driver's description of the machine.
    pub provider_spec: Value,
    /// What a node will offer, so that the autoscaler can scale from zero.
    #[serde(skip_serializing_if = "is_default")]
    pub node_template: Option<NodeTemplate>,
    /// The Secret with the user data.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) secret_ref: Option<SecretReference>,
    /// The Secret with the cloud's credentials.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) credentials_secret_ref: Option<SecretReference>,
}

impl MachineClass {
    /// A class for MCM's driver `provider`.
    pub fn new(provider: impl Into<String>, provider_spec: Value) -> Self {
        Self {
            provider: provider.into(),
            provider_spec,
            ..Self::default()
        }
    }

    /// Adds a label to the class itself.
    pub fn label(&mut self, key: impl Into<String>, value: impl Into<String>) {
        let labels = self.metadata.labels.get_or_insert_default();
        labels.insert(key.into(), value.into());
    }

    /// Adds the labels by which Gardener's cloud providers name the image of a class.
    pub fn label_image(&mut self, image: &super::MachineImage) {
        self.label("operatingSystemName", &image.name);
        self.label("operatingSystemVersion", image.version.replace('+', "_"));
    }

    /// The fields of the pool that it was made for, as far as it shows them. A class of another
    /// controller shows at most the machine type and the image.
    pub(crate) fn pool_inputs(&self) -> serde_json::Map<String, Value> {
        let stored = self.metadata.annotation(super::names::POOL_INPUTS);
        if let Some(inputs) = stored.and_then(|text| serde_json::from_str(text).ok()) {
            return inputs;
        }
        let label = |key| self.metadata.label(key);
        let image = label("operatingSystemName").zip(label("operatingSystemVersion"));
        let image = image.map(|(name, version)| format!("{name} {}", version.replace('_', "+")));
        let machine_type = self.node_template.as_ref().map(|t| t.instance_type.clone());
        [("machineImage", image), ("machineType", machine_type)]
            .into_iter()
            .filter_map(|(field, value)| Some((field.into(), value?.into())))
            .collect()
    }

    /// Its image as `name/version`, if it shows one.
    pub(crate) fn image(&self) -> Option<String> {
        let inputs = self.pool_inputs();
        Some(inputs.get("machineImage")?.as_str()?.replacen(' ', "/", 1))
    }

    /// The minor version of Kubernetes that it was made for, if it shows one.
    pub(crate) fn kubernetes_minor(&self) -> Option<String> {
        Some(
            self.pool_inputs()
                .get("kubernetesVersion")?
                .as_str()?
                .into(),
        )
    }

    /// Its zone as a pool lists it, if it shows one.
    pub(crate) fn zone(&self) -> Option<&str> {
        let template = self.node_template.as_ref().map(|t| t.zone.as_str());
        let template = template.filter(|zone| !matches!(*zone, "" | NodeTemplate::NO_ZONE));
        self.zone_in_name().or(template)
    }

    /// Azure ends the name in the zone. Other providers end it in the hash.
    pub(crate) fn zone_in_name(&self) -> Option<&str> {
        let (_, zone) = self.metadata.name.as_deref()?.rsplit_once("-z")?;
        zone.parse::<u16>().is_ok().then_some(zone)
    }
}

/// What a node of a class will offer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct NodeTemplate {
    /// CPU, memory, GPUs and extended resources.
    #[serde(deserialize_with = "nullable")]
    pub capacity: Resources,
    /// Resources that are advertised without hardware behind them.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "is_default")]
    pub virtual_capacity: Resources,
    /// The machine type.
    pub instance_type: String,
    /// The region.
    pub region: String,
    /// The zone.
    pub zone: String,
    /// The CPU architecture.
    #[serde(skip_serializing_if = "is_default")]
    pub architecture: Option<String>,
}

impl NodeTemplate {
    /// The zone of machines that have none. MCM refuses an empty one.
    pub const NO_ZONE: &str = "no-zone";
}

/// The machines of one pool in one zone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct MachineDeployment {
    #[schemars(skip)]
    #[serde(deserialize_with = "super::metadata")]
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: DeploymentSpec,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) status: DeploymentStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeploymentSpec {
    /// Belongs to the autoscaler while it is within the pool's bounds.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) selector: Option<LabelSelector>,
    pub(crate) template: MachineTemplate,
    pub(crate) strategy: Strategy,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) min_ready_seconds: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) revision_history_limit: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) auto_preserve_failed_machine_max: i32,
    /// MCM then scales, but does not roll. It is ours only if the roll's record says so.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) paused: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Strategy {
    /// `RollingUpdate` or `InPlaceUpdate`.
    #[serde(rename = "type")]
    pub(crate) type_: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) rolling_update: Option<UpdateLimits>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) in_place_update: Option<UpdateLimits>,
}

impl Strategy {
    pub(crate) fn in_place(&self) -> bool {
        self.type_ == "InPlaceUpdate"
    }

    pub(crate) fn manual(&self) -> bool {
        self.in_place()
            && self
                .limits()
                .is_some_and(|l| l.orchestration_type == "Manual")
    }

    pub(crate) fn limits(&self) -> Option<&UpdateLimits> {
        if self.in_place() {
            self.in_place_update.as_ref()
        } else {
            self.rolling_update.as_ref()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct UpdateLimits {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) max_surge: Option<IntOrString>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) max_unavailable: Option<IntOrString>,
    /// `Auto` or `Manual`, for updates in place.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) orchestration_type: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct MachineTemplate {
    pub(crate) metadata: TemplateMeta,
    pub(crate) spec: MachineSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct TemplateMeta {
    #[serde(deserialize_with = "nullable", skip_serializing_if = "is_default")]
    pub(crate) labels: Labels,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "is_default")]
    pub(crate) annotations: Labels,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachineSpec {
    pub(crate) class: ClassRef,
    #[serde(rename = "providerID", skip_serializing_if = "is_default")]
    pub(crate) provider_id: String,
    pub(crate) node_template: NodeTemplateSpec,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) drain_timeout: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) health_timeout: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) creation_timeout: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) in_place_update_timeout: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) machine_preserve_timeout: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) disable_health_timeout: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) max_evict_retries: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) node_conditions: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ClassRef {
    pub(crate) kind: String,
    pub(crate) name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct NodeTemplateSpec {
    pub(crate) metadata: TemplateMeta,
    pub(crate) spec: NodeSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct NodeSpec {
    #[serde(deserialize_with = "nullable", skip_serializing_if = "is_default")]
    pub(crate) taints: Vec<Taint>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeploymentStatus {
    pub(crate) observed_generation: i64,
    pub(crate) replicas: i32,
    pub(crate) updated_replicas: i32,
    pub(crate) ready_replicas: i32,
    pub(crate) available_replicas: i32,
    pub(crate) unavailable_replicas: i32,
    pub(crate) preserved_failed_replicas: i32,
    #[serde(deserialize_with = "nullable")]
    pub(crate) conditions: Vec<Condition>,
    #[serde(deserialize_with = "nullable")]
    pub(crate) failed_machines: Vec<FailedMachine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Condition {
    #[serde(rename = "type")]
    pub(crate) type_: String,
    pub(crate) status: String,
    pub(crate) reason: String,
    pub(crate) message: String,
    #[serde(rename = "lastTransitionTime", skip_serializing_if = "is_default")]
    pub(crate) since: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FailedMachine {
    pub(crate) name: String,
    pub(crate) last_operation: MachineOperation,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct MachineOperation {
    /// `Create`, `Update`, `HealthCheck` or `Delete`, among others.
    #[serde(rename = "type")]
    pub(crate) type_: String,
    /// `Processing`, `Failed` or `Successful`.
    pub(crate) state: String,
    pub(crate) description: String,
    /// The driver's code for a failure, such as `ResourceExhausted`.
    #[serde(rename = "errorCode", skip_serializing_if = "is_default")]
    pub(crate) error_code: String,
}

/// The machines of one deployment that share a template.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct MachineSet {
    #[schemars(skip)]
    #[serde(deserialize_with = "super::metadata")]
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: SetSpec,
    pub(crate) status: SetStatus,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SetSpec {
    pub(crate) replicas: i32,
    pub(crate) template: MachineTemplate,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SetStatus {
    pub(crate) replicas: i32,
}

/// One virtual machine.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Machine {
    #[schemars(skip)]
    #[serde(deserialize_with = "super::metadata")]
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: MachineSpec,
    pub(crate) status: MachineStatus,
}

impl Machine {
    /// The name of its node, once it has one.
    pub(crate) fn node(&self) -> Option<&str> {
        self.metadata.label("node").filter(|name| !name.is_empty())
    }

    /// Whether the cloud is known to have a VM for it.
    pub(crate) fn has_vm(&self) -> bool {
        !self.spec.provider_id.is_empty() || self.node().is_some()
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachineStatus {
    pub(crate) current_status: CurrentStatus,
    pub(crate) last_operation: MachineOperation,
    /// Only where MCM runs without a shoot's API server.
    #[schemars(skip)]
    pub(crate) addresses: Value,
    /// The conditions of its node.
    #[serde(deserialize_with = "nullable")]
    pub(crate) conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CurrentStatus {
    /// `Pending`, `Running`, `Terminating`, `Failed` and others.
    pub(crate) phase: String,
    pub(crate) last_update_time: Option<Time>,
    /// Set while a failed machine is kept for inspection.
    pub(crate) preserve_expiry_time: Option<Time>,
}
