//! The checks that hold for the pools of every provider.

use std::collections::BTreeMap;

use super::{Fault, Group};
use crate::api::{ErrorCode, Pool};
use crate::delegate::{DelegateFactory, Error, Input, Limit};

const MAX_LABEL_VALUE: usize = 63;

pub(super) fn pool(factory: &dyn DelegateFactory, input: &Input, pool: &Pool) -> Result<(), Error> {
    let refuse = |field: &str, problem: String| Err(Error::field(field, problem));
    let Pool {
        name,
        minimum,
        maximum,
        ..
    } = pool;
    if input
        .worker
        .spec
        .pools
        .iter()
        .filter(|other| other.name == *name)
        .count()
        > 1
    {
        return refuse(
            "name",
            "is a duplicate; give each pool a name of its own".into(),
        );
    }
    if *minimum < 0 {
        return refuse("minimum", format!("{minimum} is negative; write 0 or more"));
    }
    if minimum > maximum {
        return refuse(
            "minimum",
            format!("{minimum} is above the maximum of {maximum}; lower it or raise the maximum"),
        );
    }
    if pool.machine_type.is_empty() {
        return refuse(
            "machineType",
            "is empty; name a machine type of the CloudProfile".into(),
        );
    }
    Limit::parse("maxSurge", &pool.max_surge)?;
    Limit::parse("maxUnavailable", &pool.max_unavailable)?;
    let supported = factory.kubernetes_versions();
    if !supported.comparators.is_empty() {
        let version = input.kubernetes_version(pool)?;
        if !supported.matches(&version) {
            let provider = factory.provider_type();
            return refuse(
                "kubernetesVersion",
                format!("provider {provider} does not support {version}; choose {supported}"),
            );
        }
    }
    Ok(())
}

/// A name that does not fit is refused. Cutting it short could give two deployments one name.
pub(super) fn names(group: &Group) -> Result<(), Error> {
    let refuse = |problem: String| {
        Err(Error::field("name", problem).with_code(ErrorCode::ConfigurationProblem))
    };
    let name = group.name();
    if name.len() > MAX_LABEL_VALUE {
        return refuse(format!(
            "is too long: MachineDeployment {name} has {} characters, and as a label value it may \
             have {MAX_LABEL_VALUE}; shorten the pool's name by {}",
            name.len(),
            name.len() - MAX_LABEL_VALUE,
        ));
    }
    if let Some(name) = [name, group.class_name()]
        .into_iter()
        .find(|name| !is_object_name(name))
    {
        return refuse(format!(
            "gives the invalid object name {name:?}; use lower-case letters, digits and '-'"
        ));
    }
    let deployment = &group.deployment;
    let labels = [&deployment.metadata.labels, &group.class.metadata.labels]
        .into_iter()
        .flatten();
    let mut labels = labels
        .chain([&deployment.spec.template.metadata.labels])
        .flatten();
    match labels.find(|(_, value)| !is_label_value(value)) {
        Some((key, value)) => Err(Error::new(format!(
            "{value:?} cannot be the value of label {key}; use at most {MAX_LABEL_VALUE} letters, \
             digits, '-', '_' and '.', with a letter or digit at both ends"
        ))
        .with_code(ErrorCode::ConfigurationProblem)),
        None => Ok(()),
    }
}

/// The pools whose deployments would share a name.
pub(super) fn collisions(groups: &[Group]) -> Vec<Fault> {
    let mut pools_by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for group in groups {
        pools_by_name
            .entry(group.name())
            .or_default()
            .push(&group.pool);
    }
    pools_by_name.retain(|_, pools| pools.len() > 1);
    let mut faults = Vec::new();
    for (name, pools) in pools_by_name {
        let problem = format!(
            "MachineDeployment {name} would exist twice; rename a pool, or list each zone once"
        );
        faults.extend(pools.into_iter().map(|pool| Fault {
            pool: pool.into(),
            error: Error::field("name", &problem),
        }));
    }
    faults.dedup();
    faults
}

fn has_plain_ends(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(plain) && text.ends_with(plain)
}

fn is_object_name(name: &str) -> bool {
    name.len() <= 253
        && name
            .split('.')
            .all(|part| crate::net::is_dns_label(part, 253))
}

fn is_label_value(value: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    value.is_empty()
        || (value.len() <= MAX_LABEL_VALUE && has_plain_ends(value) && value.chars().all(allowed))
}
