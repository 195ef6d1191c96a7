//! Everything that the controller would refuse in a Worker.
//!
//! The controller stops at a pool's first fault. To find the next with the same code, that field is
//! given a harmless value in a copy, and the copy is tried again.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Finding, Topic, profile};
use crate::api::{self, IntOrString, Pool};
use crate::delegate::{DelegateFactory, Error, Input, Registry, Version};
use crate::fleet::catalogue::Catalogue;
use crate::plan::{Desired, Settings};

/// More than a pool has fields.
const MAX_TRIALS: usize = 24;

/// `cluster` is the manifest of the input's Cluster.
pub(crate) fn worker(
    registry: &Registry,
    input: &Input,
    cluster: &Value,
    now: Timestamp,
) -> Vec<Finding> {
    let catalogue = Catalogue::of(cluster);
    let mut findings = Vec::new();
    findings.extend(profile::region(input));
    let factory = registry.factory(&input.worker.spec.provider_type);
    match &factory {
        Ok(factory) => findings.extend(whole(*factory, input)),
        Err(error) => findings.push(Finding::of(Topic::Spec, error).at("spec.type")),
    }
    let factory = factory.ok().filter(|factory| factory.init(input).is_ok());
    let desired = factory.and_then(|factory| build(factory, input));
    for (index, pool) in input.worker.spec.pools.iter().enumerate() {
        let mut own = Vec::new();
        if let Some((factory, desired)) = factory.zip(desired.as_ref()) {
            let first = desired.faults.iter().filter(|f| f.pool == pool.name);
            let mut errors: Vec<Error> = first.map(|fault| fault.error.clone()).collect();
            if !errors.is_empty() {
                errors.extend(faults(factory, input, pool, &catalogue));
            }
            own.extend(errors.iter().map(of_field));
            let prefix = format!("pool {}: ", pool.name);
            own.extend(desired.warnings().filter_map(|warning| {
                let finding = of_field(&Error::new(warning.strip_prefix(&prefix)?)).mild();
                let field = finding.field.clone();
                Some(finding.at(field.unwrap_or_else(|| "maxSurge".into())))
            }));
        }
        let delegate = factory.and_then(|factory| factory.init(input).ok());
        let advice = delegate.iter().flat_map(|delegate| delegate.advice(pool));
        own.extend(advice.map(|error| of_field(&error).mild()));
        let network = delegate.and_then(|delegate| delegate.network().ok()?);
        for finding in profile::pool(input, pool, &catalogue, network.as_ref(), now) {
            let said = |f: &Finding| {
                let zone = finding.problem.split(' ').next().unwrap_or_default();
                f.topic == Topic::Subnets && f.problem.contains(zone)
            };
            // The provider has named the first zone without a subnet already.
            if finding.topic != Topic::Subnets || !own.iter().any(said) {
                own.push(finding);
            }
        }
        for mut finding in own {
            let field = finding.field.take();
            finding.field = Some(match field {
                Some(field) if field.starts_with("spec.") => field,
                Some(field) => format!("spec.pools[{index}].{field}"),
                None => format!("spec.pools[{index}]"),
            });
            finding.pool = Some(pool.name.clone());
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    let name = format!("{}/{}", input.worker.namespace(), input.worker.name());
    for finding in &mut findings {
        finding.worker = Some(name.clone());
    }
    findings
}

/// What is not about one pool.
fn whole(factory: &dyn DelegateFactory, input: &Input) -> Vec<Finding> {
    let mut errors = match factory.init(input) {
        Ok(delegate) => {
            let mut errors = delegate.preflight();
            errors.extend(delegate.credentials().err());
            errors
        }
        Err(error) => vec![error],
    };
    errors.extend(input.missing_credentials());
    let mut findings: Vec<Finding> = Vec::new();
    for finding in errors.iter().map(of_field) {
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings
}

fn build(factory: &dyn DelegateFactory, input: &Input) -> Option<Desired> {
    let delegate = factory.init(input).ok()?;
    Desired::new(factory, &*delegate, input, Settings::default()).ok()
}

/// The faults of `pool` on its own, as far as they can be reached.
fn faults(
    factory: &dyn DelegateFactory,
    input: &Input,
    pool: &Pool,
    catalogue: &Catalogue,
) -> Vec<Error> {
    let mut trial = input.clone();
    let (mut pool, mut errors) = (pool.clone(), Vec::new());
    let mut repaired = Vec::new();
    for _ in 0..MAX_TRIALS {
        trial.worker.spec.pools = vec![pool.clone()];
        let fault = build(factory, &trial).and_then(|desired| desired.faults.into_iter().next());
        let Some(fault) = fault else { break };
        let field = field_of(&fault.error).map(|(field, _)| root(&field).to_owned());
        // A fault in a value of ours is none of the user's.
        if field.as_ref().is_some_and(|field| repaired.contains(field)) {
            break;
        }
        errors.push(fault.error);
        let Some(field) = field else { break };
        repair(&field, &mut pool, &mut trial, factory, catalogue);
        repaired.push(field);
    }
    errors
}

fn repair(
    field: &str,
    pool: &mut Pool,
    trial: &mut Input,
    factory: &dyn DelegateFactory,
    catalogue: &Catalogue,
) {
    match field {
        "name" => pool.name = "p".into(),
        "minimum" => (pool.minimum, pool.maximum) = (0, pool.maximum.max(1)),
        "maxSurge" => pool.max_surge = IntOrString::Int(1),
        "maxUnavailable" => pool.max_unavailable = IntOrString::Int(0),
        "nodeTemplate" => pool.node_template = None,
        "providerConfig" => pool.provider_config = None,
        "dataVolumes" => (pool.data_volumes, pool.provider_config) = (Vec::new(), None),
        "machineControllerManager" => pool.machine_controller_manager = None,
        "clusterAutoscaler" => pool.cluster_autoscaler = None,
        "volume" => {
            let type_ = pool.volume.as_ref().and_then(|volume| volume.type_.clone());
            pool.volume = api::decode(json!({"size": "50Gi", "type": type_})).ok();
        }
        "userDataSecretRef" => {
            (pool.user_data_secret_ref, pool.user_data) = (None, Some(vec![b'#'].into()));
        }
        // A profile without types takes any.
        "machineType" => {
            pool.machine_type = "any".into();
            let profile = std::sync::Arc::make_mut(&mut trial.cluster.spec.cloud_profile);
            profile.spec.machine_types.clear();
        }
        "kubernetesVersion" => {
            let supported = factory.kubernetes_versions();
            let mut versions = (20..100).map(|minor| Version::new(1, minor, 0));
            let version = versions.find(|version| supported.matches(version));
            pool.kubernetes_version = version.map(|version| version.to_string());
        }
        "machineImage" => {
            let Ok(delegate) = factory.init(trial) else {
                return;
            };
            for (name, version) in &catalogue.images {
                pool.machine_image.name.clone_from(name);
                pool.machine_image.version.clone_from(&version.number);
                if delegate.machine_image(pool).is_ok() {
                    break;
                }
            }
        }
        "zones" => {
            let network = factory.init(trial).ok().and_then(|d| d.network().ok()?);
            let mut subnets = network.into_iter().flat_map(|network| network.subnets);
            let zone = subnets.find_map(|subnet| subnet.zone);
            pool.zones = vec![zone.unwrap_or_else(|| "1".into())];
        }
        _ => {}
    }
}

/// The path and the rest of an error that was made by [`Error::field`].
fn field_of(error: &Error) -> Option<(String, String)> {
    let message = error.to_string();
    let (field, rest) = message.split_once(": ")?;
    (!field.contains(' ')).then(|| (field.into(), rest.into()))
}

fn root(field: &str) -> &str {
    let field = field.strip_prefix("spec.").unwrap_or(field);
    field.split(['.', '[']).next().unwrap_or_default()
}

fn of_field(error: &Error) -> Finding {
    let Some((field, rest)) = field_of(error) else {
        return Finding::of(Topic::Spec, error);
    };
    let topic = match root(&field) {
        "secretRef" | "userDataSecretRef" => Topic::Secrets,
        "machineImage" => Topic::Images,
        "zones" | "infrastructureProviderStatus" => Topic::Subnets,
        "machineType" | "architecture" => Topic::MachineTypes,
        "kubernetesVersion" => Topic::KubernetesVersions,
        "name" => Topic::Names,
        _ => Topic::Spec,
    };
    Finding::of(topic, &rest).at(field)
}
