//! Builds the Secret, class and MachineDeployment of each zone of a pool.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::size::Allowance;
use super::zone::{Settings, Zone};
use super::{diagnose, validate};
use crate::api::machine::{
    ClassRef, DeploymentSpec, MachineDeployment, MachineSpec, MachineTemplate, NodeSpec,
    NodeTemplateSpec, Strategy, TemplateMeta, UpdateLimits,
};
use crate::api::status::Bounds;
use crate::api::{
    IntOrString, Labels, MachineClass, Meta, ObjectMeta, Pool, Secret, SecretData, SecretReference,
    UpdateStrategy, duration, names,
};
use crate::delegate::{
    Deployment, Error, Input, Limit, WorkerDelegate, in_place_hash, join, join_all,
    node_agent_items,
};

/// The annotations of a MachineDeployment that come from a pool's `clusterAutoscaler`.
pub(super) const AUTOSCALER_ANNOTATIONS: [&str; 5] = [
    "autoscaler.gardener.cloud/scale-down-utilization-threshold",
    "autoscaler.gardener.cloud/scale-down-gpu-utilization-threshold",
    "autoscaler.gardener.cloud/scale-down-unneeded-time",
    "autoscaler.gardener.cloud/scale-down-unready-time",
    "autoscaler.gardener.cloud/max-node-provision-time",
];

pub(super) struct Builder<'a> {
    pub(super) input: &'a Input,
    pub(super) delegate: &'a dyn WorkerDelegate,
    pub(super) class_kind: &'a str,
    pub(super) credentials: &'a SecretData,
    pub(super) settings: Settings,
    pub(super) allowance: Allowance,
}

impl Builder<'_> {
    /// Returns the objects of each zone, or one error with all the pool's findings.
    pub(super) fn zones(&self, pool: &Pool) -> Result<Vec<Zone>, Error> {
        self.allowance.take_pool(pool)?;
        validate::depth(pool)?;
        let deployments = self.delegate.machine_deployments(pool);
        let error = match deployments.clone().and_then(|d| self.build(pool, d)) {
            Ok(zones) => return Ok(zones),
            // To look for further errors would build as much again.
            Err(error) if self.allowance.is_used_up() => return Err(error),
            Err(error) => error,
        };
        let check = |deployments: &[Deployment]| {
            let classes = diagnose::classes(self.delegate, pool, deployments);
            Error::merge(
                validate::names(deployments)
                    .err()
                    .into_iter()
                    .chain(classes),
            )
        };
        let others = [
            match &deployments {
                Ok(deployments) => check(deployments),
                Err(_) => diagnose::without_deployments(self.input, self.delegate, pool, check),
            },
            self.delegate.machine_image(pool).err(),
            self.input.user_data(pool).err(),
            autoscaler_options(pool).err(),
            timeouts(pool).err(),
        ];
        let all = [error.clone()]
            .into_iter()
            .chain(others.into_iter().flatten());
        Err(Error::merge(all).unwrap_or(error))
    }

    /// Builds the objects, and stops at the first error.
    fn build(&self, pool: &Pool, deployments: Vec<Deployment>) -> Result<Vec<Zone>, Error> {
        if deployments.is_empty() {
            return Err(Error::new("the provider gave it no MachineDeployment")
                .cure("remove the pool to delete its machines"));
        }
        validate::names(&deployments)?;
        let image = self.delegate.machine_image(pool)?;
        let in_place = pool
            .updates_in_place()
            .then(|| in_place_hash(self.input, pool))
            .transpose()?;
        let pool_inputs = node_agent_items(self.input, pool).unwrap_or_default();
        let build = |mut zone: Deployment| {
            let no_room = !pool.updates_in_place() && has_no_room(&zone)?;
            let surge_raised = no_room && self.settings.safe_surge;
            if surge_raised {
                zone.max_surge = IntOrString::Int(1);
            }
            let (class, secret) = (self.class(pool, &zone)?, self.secret(pool, &zone)?);
            self.allowance.take_zone(&class, &secret)?;
            Ok(Zone {
                class,
                secret,
                deployment: self.deployment(pool, &zone)?,
                pool: pool.name.clone(),
                name: zone.zone,
                bounds: Bounds {
                    name: zone.name,
                    minimum: zone.minimum,
                    maximum: zone.maximum,
                    priority: pool.priority,
                },
                node_labels: zone.node_labels,
                hash_inputs: zone.hash.inputs,
                pool_inputs: pool_inputs.clone(),
                awaited_id: zone.hash.awaited,
                in_place_hash: in_place.clone(),
                image: image.clone(),
                drains_first: no_room && !surge_raised,
                surge_raised,
            })
        };
        let zones = deployments
            .into_iter()
            .map(build)
            .collect::<Result<Vec<_>, Error>>()?;
        join_all(zones.iter().map(validate::labels))?;
        Ok(zones)
    }

    fn metadata(&self, name: &str, labels: Option<Labels>) -> ObjectMeta {
        ObjectMeta {
            name: Some(name.into()),
            namespace: Some(self.input.worker.namespace().into()),
            labels,
            ..ObjectMeta::default()
        }
    }

    fn secret(&self, pool: &Pool, zone: &Deployment) -> Result<Secret, Error> {
        let mut data = self.credentials.clone();
        data.insert("userData".into(), self.input.user_data(pool)?.clone());
        Ok(Secret {
            metadata: self.metadata(
                &zone.class_name,
                Some(label(names::PURPOSE_LABEL, names::CLASS_PURPOSE)),
            ),
            type_: Some("Opaque".into()),
            data,
        })
    }

    fn class(&self, pool: &Pool, zone: &Deployment) -> Result<MachineClass, Error> {
        let worker = &self.input.worker;
        let mut class = self.delegate.machine_class(pool, zone)?;
        class.metadata = self.metadata(&zone.class_name, class.metadata.labels.take());
        let reference = |(namespace, name): (&str, &str)| SecretReference {
            name: name.into(),
            namespace: namespace.into(),
        };
        class.secret_ref = Some(reference((worker.namespace(), &zone.class_name)));
        class.credentials_secret_ref = Some(reference(worker.credentials_ref()));
        Ok(class)
    }

    fn deployment(&self, pool: &Pool, zone: &Deployment) -> Result<MachineDeployment, Error> {
        let selector = label(names::DEPLOYMENT_LABEL, &zone.name);
        let mut labels = selector.clone();
        if pool.updates_in_place() {
            labels.insert(names::WORKER_LABEL.into(), self.input.worker.name().into());
        }
        let mut metadata = self.metadata(&zone.name, Some(label(names::POOL_LABEL, &pool.name)));
        for (key, value) in AUTOSCALER_ANNOTATIONS
            .into_iter()
            .zip(autoscaler_options(pool)?)
        {
            metadata.annotate(key, value.filter(|value| !value.is_empty()));
        }
        let hibernating = self.input.cluster.shoot().hibernation_enabled();
        let spec = DeploymentSpec {
            replicas: if hibernating { 0 } else { zone.minimum },
            selector: Some(LabelSelector {
                match_labels: Some(selector),
                match_expressions: None,
            }),
            template: MachineTemplate {
                metadata: TemplateMeta {
                    labels,
                    annotations: Labels::new(),
                },
                spec: self.machine(pool, zone)?,
            },
            strategy: strategy(pool, zone),
            min_ready_seconds: 500,
            paused: false,
            revision_history_limit: Some(0),
            auto_preserve_failed_machine_max: zone.preserve_failed,
        };
        Ok(MachineDeployment {
            metadata,
            spec,
            ..MachineDeployment::default()
        })
    }

    fn machine(&self, pool: &Pool, zone: &Deployment) -> Result<MachineSpec, Error> {
        let settings = pool.machine_controller_manager.clone().unwrap_or_default();
        let (drain, health, creation, in_place_update, preserve) = timeouts(pool)?;
        let mut labels = pool.labels.clone();
        labels.extend(zone.node_labels.clone());
        let mut taints = pool.taints.clone();
        for taint in &mut taints {
            // MCM drops an empty one when it writes the deployment.
            taint.value.take_if(|value| value.is_empty());
        }
        Ok(MachineSpec {
            class: ClassRef {
                kind: self.class_kind.into(),
                name: zone.class_name.clone(),
            },
            provider_id: String::new(),
            node_template: NodeTemplateSpec {
                metadata: TemplateMeta {
                    labels,
                    annotations: pool.annotations.clone(),
                },
                spec: NodeSpec { taints },
            },
            drain_timeout: drain,
            health_timeout: health,
            creation_timeout: creation,
            in_place_update_timeout: in_place_update,
            machine_preserve_timeout: preserve,
            disable_health_timeout: settings.disable_health_timeout,
            max_evict_retries: settings.max_evict_retries,
            node_conditions: (!settings.node_conditions.is_empty())
                .then(|| settings.node_conditions.join(",")),
        })
    }
}

fn label(key: &str, value: &str) -> Labels {
    Labels::from([(key.into(), value.into())])
}

/// Whether both limits come to 0 when the zone is at its smallest.
fn has_no_room(zone: &Deployment) -> Result<bool, Error> {
    let replicas = zone.minimum.max(1);
    Ok(zone.maximum > 0
        && Limit::parse("maxSurge", &zone.max_surge)?.of(replicas, true) == 0
        && Limit::parse("maxUnavailable", &zone.max_unavailable)?.of(replicas, false) == 0)
}

fn strategy(pool: &Pool, zone: &Deployment) -> Strategy {
    let limits = |orchestration: &str| {
        Some(UpdateLimits {
            max_surge: Some(zone.max_surge.clone()),
            max_unavailable: Some(zone.max_unavailable.clone()),
            orchestration_type: orchestration.into(),
        })
    };
    let (type_, rolling_update, in_place_update) = match pool.update_strategy.unwrap_or_default() {
        UpdateStrategy::AutoRollingUpdate => ("RollingUpdate", limits(""), None),
        UpdateStrategy::AutoInPlaceUpdate => ("InPlaceUpdate", None, limits("Auto")),
        UpdateStrategy::ManualInPlaceUpdate => ("InPlaceUpdate", None, limits("Manual")),
    };
    Strategy {
        type_: type_.into(),
        rolling_update,
        in_place_update,
    }
}

/// The values of [`AUTOSCALER_ANNOTATIONS`].
fn autoscaler_options(pool: &Pool) -> Result<[Option<String>; 5], Error> {
    let options = pool.cluster_autoscaler.clone().unwrap_or_default();
    let time = |field, text| go_duration("clusterAutoscaler", field, text);
    let (unneeded, unready, provision) = join((
        time("scaleDownUnneededTime", options.scale_down_unneeded_time),
        time("scaleDownUnreadyTime", options.scale_down_unready_time),
        time("maxNodeProvisionTime", options.max_node_provision_time),
    ))?;
    Ok([
        options.scale_down_utilization_threshold,
        options.scale_down_gpu_utilization_threshold,
        unneeded,
        unready,
        provision,
    ])
}

type Timeout = Option<String>;

/// Returns the timeouts for draining, health, creation, an update in place and preservation.
fn timeouts(pool: &Pool) -> Result<(Timeout, Timeout, Timeout, Timeout, Timeout), Error> {
    let settings = pool.machine_controller_manager.clone().unwrap_or_default();
    let timeout = |field, text| go_duration("machineControllerManager", field, text);
    join((
        timeout("machineDrainTimeout", settings.machine_drain_timeout),
        timeout("machineHealthTimeout", settings.machine_health_timeout),
        timeout("machineCreationTimeout", settings.machine_creation_timeout),
        timeout("inPlaceUpdateTimeout", settings.in_place_update_timeout),
        timeout("machinePreserveTimeout", settings.machine_preserve_timeout),
    ))
}

/// Rewrites a duration in Go's spelling. MCM writes that back, so any other would be patched on
/// every pass.
fn go_duration(parent: &str, field: &str, text: Option<String>) -> Result<Option<String>, Error> {
    let respell = |text: String| {
        duration::parse(&text).map(duration::format).ok_or_else(|| {
            let problem = format!("{text:?} is not a duration");
            Error::field(format!("{parent}.{field}"), problem)
                .cure("write one such as 10m or 1h30m")
        })
    };
    text.map(respell).transpose()
}
