//! The rule for a field of a `providerConfig` that the provider does not know.
//!
//! It may be a typo, or a field that upstream has added since. It is an error for a new pool, and
//! in `check` and `render`. A pool that has run before goes on without it, and gets a warning.

use super::{Error, Input, WorkerDelegate};
use crate::api::Pool;

impl Input {
    /// Tolerates unknown fields in the pools whose deployments the Worker's status lists. A restored
    /// Worker has lost that list, and all its pools have run.
    pub(super) fn tolerate_unknown_fields(&mut self) {
        let restoring = self.is_restoring();
        let deployments = self.worker.status.machine_deployments.iter();
        let running: Vec<usize> = deployments
            .filter_map(|d| self.pool_named_in(&d.name))
            .collect();
        for (index, pool) in self.worker.spec.pools.iter_mut().enumerate() {
            pool.tolerates_unknown_fields = restoring || running.contains(&index);
        }
    }

    /// For an edit of `before`: tolerates unknown fields in the pools in which that does.
    pub(crate) fn tolerate_unknown_fields_as(&mut self, before: &Self) {
        for pool in &mut self.worker.spec.pools {
            let mut former = before.worker.spec.pools.iter();
            pool.tolerates_unknown_fields |=
                former.any(|old| old.name == pool.name && old.tolerates_unknown_fields);
        }
    }

    /// Returns a copy in which an unknown field is an error of every pool.
    pub(crate) fn strict(&self) -> Self {
        let mut input = self.clone();
        for pool in &mut input.worker.spec.pools {
            pool.tolerates_unknown_fields = false;
        }
        input
    }

    /// The position of a deployment's pool. Of the pools `a` and `a-b`, `ID-a-b-z1` is the second's.
    fn pool_named_in(&self, deployment: &str) -> Option<usize> {
        let prefixes = [self.technical_id(), self.worker.namespace()];
        let rest = prefixes
            .into_iter()
            .find_map(|id| deployment.strip_prefix(id)?.strip_prefix('-'))?;
        let named = |(_, pool): &(usize, &Pool)| {
            let end = rest.strip_prefix(&pool.name);
            end.is_some_and(|end| end.is_empty() || end.starts_with('-'))
        };
        let pools = self.worker.spec.pools.iter().enumerate().filter(named);
        pools
            .max_by_key(|(_, pool)| pool.name.len())
            .map(|(index, _)| index)
    }
}

/// Returns the unknown fields that were tolerated in a valid `pool`, as paths within it.
pub(crate) fn tolerated_fields(delegate: &dyn WorkerDelegate, pool: &Pool) -> Vec<String> {
    if !pool.tolerates_unknown_fields || pool.provider_config.is_none() {
        return Vec::new();
    }
    let mut strict = pool.clone();
    strict.tolerates_unknown_fields = false;
    // A provider may read the configuration for its deployments, or only for its classes.
    let built = delegate
        .machine_deployments(&strict)
        .and_then(|deployments| {
            deployments
                .first()
                .map(|first| delegate.machine_class(&strict, first))
                .transpose()
        });
    let findings = built
        .as_ref()
        .err()
        .map(Error::findings)
        .unwrap_or_default();
    findings
        .iter()
        .filter_map(|found| found.field().map(Into::into))
        .collect()
}

/// Returns the warning about one of the [`tolerated_fields`].
pub(crate) fn unknown_field_warning(field: &str) -> Error {
    Error::field(
        field,
        "has no effect, because the provider does not know this field",
    )
    .cure("correct its spelling, or upgrade to a release that knows it")
}
