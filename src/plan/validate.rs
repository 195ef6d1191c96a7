//! The checks that hold for the pools of every provider.

use std::collections::BTreeMap;

use super::zone::{PoolError, Zone};
use crate::api::{ErrorCode, Pool, json};
use crate::delegate::{DelegateFactory, Deployment, Error, Finding, Input, Limit};
use crate::net::is_object_name;

const MAX_LABEL_VALUE: usize = 63;
const MAX_CONFIG_DEPTH: usize = 64;

/// Adds the errors that hold for every provider to the result of building `pool`. They replace what
/// the provider has said about the same field.
pub(super) fn with_common_errors(
    factory: &dyn DelegateFactory,
    input: &Input,
    pool: &Pool,
    is_duplicate: bool,
    built: Result<Vec<Zone>, Error>,
) -> Result<Vec<Zone>, Error> {
    let Some(common) = common_errors(factory, input, pool, is_duplicate) else {
        return built;
    };
    let is_new = |found: &Finding| common.findings().iter().all(|f| f.field() != found.field());
    let others = built.err().and_then(|error| error.filter(is_new));
    Err(Error::merge([common.clone()].into_iter().chain(others)).unwrap_or(common))
}

fn common_errors(
    factory: &dyn DelegateFactory,
    input: &Input,
    pool: &Pool,
    is_duplicate: bool,
) -> Option<Error> {
    let mut errors = Vec::new();
    let mut refuse = |field: &str, problem: &str, cure: &str| {
        errors.push(Error::field(field, problem).cure(cure));
    };
    let (minimum, maximum) = (pool.minimum, pool.maximum);
    if is_duplicate {
        refuse("name", "is a duplicate", "give each pool a name of its own");
    }
    if minimum < 0 {
        refuse(
            "minimum",
            &format!("{minimum} is negative"),
            "write 0 or more",
        );
    } else if minimum > maximum {
        let problem = format!("{minimum} is above the maximum of {maximum}");
        refuse("minimum", &problem, "lower it or raise the maximum");
    }
    if pool.machine_type.is_empty() {
        refuse(
            "machineType",
            "is empty",
            "name a machine type of the CloudProfile",
        );
    }
    errors.extend(Limit::parse("maxSurge", &pool.max_surge).err());
    errors.extend(Limit::parse("maxUnavailable", &pool.max_unavailable).err());
    errors.extend(kubernetes_version(factory, input, pool).err());
    Error::merge(errors)
}

fn kubernetes_version(
    factory: &dyn DelegateFactory,
    input: &Input,
    pool: &Pool,
) -> Result<(), Error> {
    let supported = factory.kubernetes_versions();
    if supported.comparators.is_empty() {
        return Ok(());
    }
    let version = input.kubernetes_version(pool)?;
    if supported.matches(&version) {
        return Ok(());
    }
    let problem = format!(
        "provider {} does not support {version}",
        factory.provider_type()
    );
    Err(Error::field("kubernetesVersion", problem).cure(format!("choose {supported}")))
}

/// Refuses a `providerConfig` that may have lost its deepest parts when it was read.
pub(super) fn depth(pool: &Pool) -> Result<(), Error> {
    if pool
        .provider_config
        .as_ref()
        .is_none_or(|config| json::depth(config) <= MAX_CONFIG_DEPTH)
    {
        return Ok(());
    }
    let problem = format!("nests deeper than the limit of {MAX_CONFIG_DEPTH} levels");
    Err(Error::field("providerConfig", problem).cure("flatten it"))
}

/// Refuses names that Kubernetes would not take. Only the first zone with such a name is reported,
/// because the others have the same cause.
///
/// A long name is not cut short, because that could give two deployments one name.
pub(super) fn names(deployments: &[Deployment]) -> Result<(), Error> {
    let check = |Deployment {
                     name, class_name, ..
                 }: &Deployment| {
        if name.len() > MAX_LABEL_VALUE {
            let problem = format!(
                "is too long: MachineDeployment {name} has {} characters, and as a label value it \
                 may have {MAX_LABEL_VALUE}",
                name.len(),
            );
            let cure = format!(
                "shorten the pool's name by {}",
                name.len() - MAX_LABEL_VALUE
            );
            return Err(Error::field("name", problem).cure(cure));
        }
        match [name, class_name]
            .into_iter()
            .find(|name| !is_object_name(name))
        {
            Some(name) => Err(Error::field(
                "name",
                format!("gives the invalid object name {name:?}"),
            )
            .cure("use lower-case letters, digits and '-'")),
            None => Ok(()),
        }
    };
    let result = deployments.iter().try_for_each(check);
    result.map_err(|error| error.with_code(ErrorCode::ConfigurationProblem))
}

/// Refuses the label values of a zone's objects that Kubernetes would not take.
pub(super) fn labels(zone: &Zone) -> Result<(), Error> {
    let deployment = &zone.deployment;
    let labels = [&deployment.metadata.labels, &zone.class.metadata.labels]
        .into_iter()
        .flatten();
    let labels = labels
        .chain([&deployment.spec.template.metadata.labels])
        .flatten();
    let errors = labels
        .filter(|(_, value)| !is_label_value(value))
        .map(|(key, value)| {
            Error::new(format!("{value:?} cannot be the value of label {key}"))
            .cure(format!(
                "use at most {MAX_LABEL_VALUE} letters, digits, '-', '_' and '.', with a letter or \
                 digit at both ends"
            ))
            .with_code(ErrorCode::ConfigurationProblem)
        });
    Error::merge(errors).map_or(Ok(()), Err)
}

/// The pools whose deployments would share a name.
pub(super) fn collisions(zones: &[Zone]) -> Vec<PoolError> {
    let mut pools_by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for zone in zones {
        pools_by_name
            .entry(zone.deployment_name())
            .or_default()
            .push(&zone.pool);
    }
    pools_by_name.retain(|_, pools| pools.len() > 1);
    let mut errors = Vec::new();
    for (name, pools) in pools_by_name {
        let error = Error::field(
            "name",
            format!("MachineDeployment {name} would exist twice"),
        )
        .cure("rename a pool, or list each zone once");
        errors.extend(pools.into_iter().map(|pool| PoolError {
            pool: pool.into(),
            error: error.clone(),
        }));
    }
    errors.dedup();
    errors
}

fn has_plain_ends(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(plain) && text.ends_with(plain)
}

fn is_label_value(value: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    value.is_empty()
        || (value.len() <= MAX_LABEL_VALUE && has_plain_ends(value) && value.chars().all(allowed))
}
