//! What a pool asks for in one zone, or why it asks for nothing.

use serde_json::Value;

use crate::api::machine::MachineDeployment;
use crate::api::status::Bounds;
use crate::api::{Labels, MachineClass, Secret};
use crate::delegate::{self, HashItem};

/// An operator's choices that change the objects.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// Give surge 1 to a zone that would otherwise drain before it has a replacement.
    pub(crate) safe_surge: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { safe_surge: true }
    }
}

/// One pool in one zone.
#[derive(Clone, Debug)]
pub(crate) struct Zone {
    pub(crate) pool: String,
    /// The availability zone. Empty where the provider has none.
    pub(crate) name: String,
    pub(crate) bounds: Bounds,
    /// As it would be created.
    pub(crate) deployment: MachineDeployment,
    pub(crate) class: MachineClass,
    pub(crate) secret: Secret,
    /// The node labels that the provider derives from the zone.
    pub(crate) node_labels: Labels,
    pub(crate) hash_inputs: Vec<HashItem>,
    /// The fields of the pool for which Gardener replaces machines.
    pub(crate) pool_inputs: Vec<HashItem>,
    /// The field of an ID that a hook has yet to save.
    pub(crate) awaited_id: Option<String>,
    pub(crate) in_place_hash: Option<String>,
    /// The entry for `providerStatus.machineImages`.
    pub(crate) image: Value,
    /// Surge and unavailability are both 0, so MCM removes a machine before it has a replacement.
    pub(crate) drains_first: bool,
    /// It would drain first, but for the surge of 1 that `--safe-surge` has given it.
    pub(crate) surge_raised: bool,
}

impl Zone {
    pub(crate) fn deployment_name(&self) -> &str {
        &self.bounds.name
    }

    pub(crate) fn class_name(&self) -> &str {
        &self.deployment.spec.template.spec.class.name
    }
}

/// Why a pool is invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("pool {pool}: {error}")]
pub(crate) struct PoolError {
    pub(crate) pool: String,
    pub(crate) error: delegate::Error,
}

/// The warning for a pool with zones that drain a machine before its replacement exists.
pub(crate) fn drain_warning(pool: &[Zone]) -> Option<PoolError> {
    let zones: Vec<&str> = pool
        .iter()
        .filter(|z| z.drains_first)
        .map(|z| z.name.as_str())
        .collect();
    let first = pool.first().filter(|_| !zones.is_empty())?;
    let (place, there) = match zones.join(", ") {
        zones if zones.is_empty() => (zones, ""),
        zones => (format!(" in {zones}"), " there"),
    };
    let problem = format!(
        "maxSurge and maxUnavailable are both 0{place}, so a roll drains a machine{there} before \
         its replacement exists"
    );
    let cure = format!(
        "raise maxSurge to {}, or do not turn --safe-surge off",
        pool.len()
    );
    Some(PoolError {
        pool: first.pool.clone(),
        error: delegate::Error::new(problem).cure(cure),
    })
}
