//! What a Worker should have, as its delegate says.

use std::collections::{BTreeMap, BTreeSet};

use super::zone::{PoolError, Settings, Zone, drain_warning};
use super::{objects, rollout, size, validate};
use crate::api::machine::MachineDeployment;
use crate::api::{Meta, SecretData, names};
use crate::delegate::{self, DelegateFactory, Input, WorkerDelegate};
use crate::machines::ControlPlaneDeployment;

/// The objects of every valid pool, and the errors of the others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Desired {
    /// In the order of the pools and their zones.
    pub(crate) zones: Vec<Zone>,
    pub(crate) invalid: Vec<PoolError>,
    /// A warning for each field that is set and has no effect. It stops nothing.
    pub(crate) unused_fields: Vec<PoolError>,
    /// The pool and the path of each such field that its provider does not know at all.
    pub(crate) unknown_fields: Vec<(String, String)>,
    pub(crate) hibernating: bool,
    /// The shoot is hibernated, or has yet to finish waking.
    pub(crate) hibernated: bool,
    /// The prefix of the deployments' names.
    pub(crate) technical_id: String,
    /// Keys for every class Secret.
    pub(crate) credentials: SecretData,
}

impl Desired {
    pub(crate) fn new(
        factory: &dyn DelegateFactory,
        delegate: &dyn WorkerDelegate,
        input: &Input,
        settings: Settings,
    ) -> Result<Self, delegate::Error> {
        let credentials = delegate.credentials()?;
        Ok(Self::with_credentials(
            factory,
            delegate,
            input,
            settings,
            credentials,
        ))
    }

    /// Like [`new`](Self::new), with the keys for the class Secrets given. `check` uses it to find
    /// the pools' errors even if those keys are missing.
    pub(crate) fn with_credentials(
        factory: &dyn DelegateFactory,
        delegate: &dyn WorkerDelegate,
        input: &Input,
        settings: Settings,
        credentials: SecretData,
    ) -> Self {
        let mut desired = Self {
            hibernating: input.cluster.shoot().hibernation_enabled(),
            hibernated: input.cluster.shoot().status.hibernated,
            technical_id: input.technical_id().into(),
            credentials,
            ..Self::default()
        };
        let builder = objects::Builder {
            input,
            delegate,
            class_kind: factory.machine_class_kind(),
            credentials: &desired.credentials,
            settings,
            allowance: size::Allowance::default(),
        };
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        for pool in &input.worker.spec.pools {
            *uses.entry(&pool.name).or_default() += 1;
        }
        for pool in &input.worker.spec.pools {
            let pool_error = |error| PoolError {
                pool: pool.name.clone(),
                error,
            };
            let built = builder.zones(pool);
            let mut unused = delegate.unused_fields(pool);
            for field in built
                .iter()
                .flat_map(|_| delegate::tolerated_fields(delegate, pool))
            {
                unused.retain(|other| !other.findings().iter().any(|f| f.is_within(&field)));
                unused.push(delegate::unknown_field_warning(&field));
                desired.unknown_fields.push((pool.name.clone(), field));
            }
            desired
                .unused_fields
                .extend(unused.into_iter().map(pool_error));
            match validate::with_common_errors(factory, input, pool, uses[&*pool.name] > 1, built) {
                Ok(zones) => desired.zones.extend(zones),
                Err(error) => desired.invalid.push(pool_error(error)),
            }
        }
        (desired.unused_fields).extend(rollout::unknown_paused_pools(input));
        desired.invalid.dedup();
        desired.reject(validate::collisions(&desired.zones));
        desired
    }

    /// Makes the pools of `errors` invalid, and drops their zones.
    pub(crate) fn reject(&mut self, errors: Vec<PoolError>) {
        let pools: BTreeSet<&String> = errors.iter().map(|error| &error.pool).collect();
        self.zones.retain(|zone| !pools.contains(&zone.pool));
        self.invalid.extend(errors);
    }

    /// Like [`reject`](Self::reject), for errors that replace those which the pools have already.
    pub(crate) fn reject_instead(&mut self, causes: Vec<PoolError>) {
        self.invalid
            .retain(|error| causes.iter().all(|cause| cause.pool != error.pool));
        self.reject(causes);
    }

    /// An error for each pool whose names and classes depend on an ID that a hook has yet to save.
    pub(crate) fn unknown_ids(&self) -> Vec<PoolError> {
        let pool_error = |pool: &[Zone]| {
            let zone = pool.first()?;
            let field = zone.awaited_id.as_ref()?;
            let problem = "is not yet known, and the pool's classes depend on it";
            let cure = "the controller gets it from the cloud and saves it in the Worker's \
                        status.providerStatus";
            Some(PoolError {
                pool: zone.pool.clone(),
                error: delegate::Error::field(field, problem).cure(cure),
            })
        };
        self.pools().filter_map(pool_error).collect()
    }

    pub(crate) fn pools(&self) -> impl Iterator<Item = &[Zone]> {
        self.zones.chunk_by(|a, b| a.pool == b.pool)
    }

    pub(crate) fn deployment_names(&self) -> BTreeSet<&str> {
        self.zones.iter().map(Zone::deployment_name).collect()
    }

    /// The warnings about zones that drain first, IDs that are not yet known, and unused fields.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = PoolError> {
        (self.pools().filter_map(drain_warning))
            .chain(self.unknown_ids())
            .chain(self.unused_fields.iter().cloned())
    }

    /// The pool that a live deployment is of, or was of.
    pub(crate) fn pool_of<'a>(&self, live: &'a MachineDeployment) -> &'a str {
        let name = live.metadata.name();
        // Older Go extensions set no label, and name a deployment {technical ID}-{pool}-z{number}.
        let from_name = || {
            let rest = name.strip_prefix(&self.technical_id)?.strip_prefix('-')?;
            let zoned = rest.rsplit_once("-z");
            let zoned = zoned.filter(|(_, number)| number.parse::<u16>().is_ok());
            Some(zoned.map_or(rest, |(pool, _)| pool))
        };
        let label = live.metadata.label(names::POOL_LABEL);
        label.or_else(from_name).unwrap_or(name)
    }

    /// Whether `deployment`, which is MCM or the autoscaler, must stay at the 0 replicas that
    /// dependency-watchdog has given it. As for gardenlet, hibernation and waking come first.
    pub(crate) fn leaves_to_watchdog(&self, deployment: &ControlPlaneDeployment) -> bool {
        deployment.is_held_by_watchdog() && !self.hibernating && !self.hibernated
    }
}
