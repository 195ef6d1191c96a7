//! Finds the remaining errors of a pool that is already known to be invalid.
//!
//! A provider builds a class from a deployment and from the pool's `providerConfig`. If either is
//! invalid, the class is built from a substitute, only to learn its findings. Nothing that is built
//! here is ever applied.

use super::validate;
use crate::api::{IntOrString, Pool};
use crate::delegate::{Deployment, Error, Input, WorkerDelegate, node_agent_items};

const CONFIG: &str = "providerConfig";

/// Returns the findings of a pool for which `machine_deployments` has failed. `check` returns those
/// of the deployments that the pool would have with harmless settings.
pub(super) fn without_deployments(
    input: &Input,
    delegate: &dyn WorkerDelegate,
    pool: &Pool,
    check: impl FnOnce(&[Deployment]) -> Option<Error>,
) -> Option<Error> {
    let mut plain = pool.clone();
    (plain.max_surge, plain.max_unavailable) = (IntOrString::Int(1), IntOrString::Int(0));
    (plain.provider_config, plain.kubelet_config) = (None, None);
    plain.data_volumes.clear();
    if input.kubernetes_version(pool).is_err() {
        plain.kubernetes_version = None;
    }
    let rest = match delegate.machine_deployments(&plain) {
        Ok(deployments) => check(&deployments),
        Err(error) => {
            // Without a zone, only findings that name another field are the pool's own.
            let has_zones = !pool.zones.is_empty();
            let zones = if has_zones {
                &pool.zones[..]
            } else {
                &[String::new()]
            };
            let deployments = input
                .placeholder_deployments(&plain, zones)
                .unwrap_or_default();
            let classes = classes(delegate, pool, &deployments).and_then(|error| {
                error.filter(|f| has_zones || f.field().is_some() && !f.is_within("zones"))
            });
            // With other zones, the names would most likely be Gardener's usual ones.
            let bad_zones = error.findings().iter().any(|f| f.is_within("zones"));
            let names = validate::names(&deployments).err().filter(|_| bad_zones);
            Error::merge(
                [outside_config(error), names, classes]
                    .into_iter()
                    .flatten(),
            )
        }
    };
    Error::merge(node_agent_items(input, pool).err().into_iter().chain(rest))
}

/// Returns the findings of the classes for `deployments`, also those behind a bad `providerConfig`.
pub(super) fn classes(
    delegate: &dyn WorkerDelegate,
    pool: &Pool,
    deployments: &[Deployment],
) -> Option<Error> {
    let build = |pool: &Pool| {
        let classes = deployments.iter().map(|d| delegate.machine_class(pool, d));
        Error::merge(classes.filter_map(Result::err))
    };
    let error = build(pool)?;
    if !error.findings().iter().any(|f| f.is_within(CONFIG)) {
        return Some(error);
    }
    let mut plain = pool.clone();
    plain.provider_config = None;
    Error::merge(
        [error]
            .into_iter()
            .chain(build(&plain).and_then(outside_config)),
    )
}

/// Drops the findings that leaving out the `providerConfig` may have caused.
fn outside_config(error: Error) -> Option<Error> {
    error.filter(|finding| finding.field().is_some() && !finding.is_within(CONFIG))
}
