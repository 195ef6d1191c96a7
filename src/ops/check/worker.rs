//! Checks one Worker: all that the controller would refuse, and what the provider warns of.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::finding::{Finding, Topic};
use super::profile;
use crate::api::Pool;
use crate::delegate::{Error, Input, Registry};
use crate::ops::profile_versions::ProfileVersions;
use crate::plan::{Desired, PoolError, Settings};

/// Returns all findings of a Worker. `cluster` is the manifest of the input's Cluster.
pub(crate) fn worker(
    registry: &Registry,
    input: &Input,
    cluster: &Value,
    now: Timestamp,
) -> Vec<Finding> {
    let input = &input.strict();
    let mut findings = Vec::from_iter(profile::region(input));
    let (mut errors, mut built) = (Vec::new(), None);
    match registry.factory(&input.worker.spec.provider_type) {
        Ok(factory) => {
            match factory.init(input) {
                Ok(delegate) => {
                    errors.extend(delegate.preflight());
                    let keys = delegate.credentials().map_err(|error| errors.push(error));
                    let (keys, settings) = (keys.unwrap_or_default(), Settings::default());
                    let desired =
                        Desired::with_credentials(factory, &*delegate, input, settings, keys);
                    built = Some((delegate, desired));
                }
                Err(error) => errors.push(error),
            }
            errors.extend(input.missing_credentials());
        }
        Err(error) => errors.push(error.explain().at("spec.type")),
    }
    findings.extend(Error::merge(errors).iter().flat_map(by_topic));

    let versions = ProfileVersions::of(cluster, now);
    let network = built
        .as_ref()
        .and_then(|(delegate, _)| delegate.network().ok()?);
    let desired = built.iter().map(|(_, desired)| desired);
    let mut errors = by_pool(desired.clone().flat_map(|desired| desired.invalid.clone()));
    let mut warnings = by_pool(desired.flat_map(Desired::warnings));
    let mut seen: HashSet<Finding> = findings.iter().cloned().collect();
    for (index, pool) in input.worker.spec.pools.iter().enumerate() {
        let own = built.as_ref().map(|(delegate, _)| {
            let [errors, warnings] = [&mut errors, &mut warnings].map(|all| all.remove(&pool.name));
            of_provider(
                errors.unwrap_or_default(),
                &delegate.advice(pool),
                warnings.unwrap_or_default(),
            )
        });
        let mut own = own.unwrap_or_default();
        let of_profile = profile::pool(input, pool, &versions, network.as_ref());
        add_new(&mut own, of_profile, pool);
        for mut finding in own {
            finding.field = Some(match finding.field.take() {
                Some(field) if field.starts_with("spec.") => field,
                Some(field) => format!("spec.pools[{index}].{field}"),
                None => format!("spec.pools[{index}]"),
            });
            finding.pool = Some(pool.name.clone());
            if seen.insert(finding.clone()) {
                findings.push(finding);
            }
        }
    }
    // What is left is about names that are no pool's.
    for (pool, unknown) in warnings {
        findings.extend(unknown.into_iter().map(|finding| Finding {
            pool: Some(pool.clone()),
            ..finding.into_warning()
        }));
    }
    let name = format!("{}/{}", input.worker.namespace(), input.worker.name());
    for finding in &mut findings {
        finding.worker = Some(name.clone());
    }
    findings
}

fn by_pool(errors: impl Iterator<Item = PoolError>) -> BTreeMap<String, Vec<Finding>> {
    let mut all: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
    for PoolError { pool, error } in errors {
        all.entry(pool).or_default().extend(by_topic(&error));
    }
    all
}

/// Adds to a pool's errors its provider's advice, and the warnings about other fields.
fn of_provider(
    mut findings: Vec<Finding>,
    advice: &[Error],
    warnings: Vec<Finding>,
) -> Vec<Finding> {
    findings.extend(advice.iter().flat_map(by_topic).map(Finding::into_warning));
    for mut warning in warnings {
        // Only the warning about zones that drain first names no field.
        warning.field.get_or_insert_with(|| "maxSurge".into());
        if findings.iter().all(|other| other.field != warning.field) {
            findings.push(warning.into_warning());
        }
    }
    findings
}

/// Adds the findings of the CloudProfile, except for zones whose missing subnet the provider has
/// reported. From the second such zone on, the provider's finding gets the zone's position.
fn add_new(findings: &mut Vec<Finding>, of_profile: Vec<Finding>, pool: &Pool) {
    let mut is_first = true;
    for finding in of_profile {
        let mut zones = pool.zones.iter().enumerate();
        let zone = zones.find(|(index, _)| finding.field == Some(format!("zones[{index}]")));
        let zone = zone.filter(|_| finding.topic == Topic::Subnets);
        let reported = zone.and_then(|(_, zone)| {
            let mut findings = findings.iter_mut().filter(|f| f.topic == Topic::Subnets);
            findings.find(|f| f.problem.contains(&format!("{zone:?}")))
        });
        match reported {
            Some(_) if is_first => is_first = false,
            Some(reported) => reported.field = finding.field,
            None => findings.push(finding),
        }
    }
}

/// Converts the findings of `error`, each under the topic of its field.
fn by_topic(error: &Error) -> Vec<Finding> {
    let findings = error.findings().iter().map(|found| {
        let field = found.field().unwrap_or_default();
        let field = field.strip_prefix("spec.").unwrap_or(field);
        let topic = match field.split(['.', '[']).next().unwrap_or_default() {
            "secretRef" | "userDataSecretRef" => Topic::Secrets,
            "machineImage" => Topic::Images,
            "zones" | "infrastructureProviderStatus" => Topic::Subnets,
            "machineType" | "architecture" => Topic::MachineTypes,
            "kubernetesVersion" => Topic::KubernetesVersions,
            "name" => Topic::Names,
            _ => Topic::Spec,
        };
        Finding::of(topic, found)
    });
    findings.collect()
}
