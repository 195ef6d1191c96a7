//! The two sides of a comparison, and the machines that an edit meets.

use super::hash_only::HashOnlyProvider;
use crate::api::Meta;
use crate::api::machine::MachineDeployment;
use crate::api::names::DETACHED;
use crate::api::storage::{BoundVolume, Phase, StorageCluster};
use crate::delegate::{DelegateFactory, Error, Input};
use crate::machines::Observed;
use crate::plan::rollout::Policy;
use crate::plan::{Desired, Settings, TakeOver, Zone, new_class};

/// A Worker and the objects that it gives.
pub(super) struct Side {
    pub(super) input: Input,
    pub(super) desired: Desired,
}

impl Side {
    pub(super) fn new(
        factory: &dyn DelegateFactory,
        input: Input,
        settings: Settings,
    ) -> Result<Self, Error> {
        let desired = Desired::new(factory, &*factory.init(&input)?, &input, settings)?;
        Ok(Self { input, desired })
    }

    /// Builds the side before the edit. A pool whose class can no longer be built, as when the
    /// CloudProfile has dropped its image, still has machines, so it keeps its deployments.
    pub(super) fn former(
        factory: &dyn DelegateFactory,
        input: Input,
        settings: Settings,
    ) -> Result<Self, Error> {
        let mut side = Self::new(factory, input, settings)?;
        let Desired { zones, invalid, .. } = &mut side.desired;
        if !invalid.is_empty() {
            let provider = HashOnlyProvider(Some(factory));
            let fallback = Self::new(&provider, side.input.clone(), settings)?.desired;
            let lacking = |zone: &Zone| invalid.iter().any(|error| error.pool == zone.pool);
            zones.extend(fallback.zones.into_iter().filter(lacking));
            *invalid = fallback.invalid;
        }
        Ok(side)
    }

    pub(super) fn zone(&self, name: &str) -> Option<&Zone> {
        self.desired
            .zones
            .iter()
            .find(|z| z.deployment_name() == name)
    }
}

/// How much is known of the machines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    /// They are what the old manifest would have settled into, each zone at its minimum.
    #[default]
    Assumed,
    /// The same, with the numbers that a seed has.
    Counted,
    /// Files hold the deployments, and maybe not all else.
    Files,
    /// They were read from a seed, so what is absent does not exist.
    Seed,
}

/// What a namespace holds before the edit. By default, nothing is known of it.
#[derive(Default)]
pub(crate) struct Existing {
    pub(crate) origin: Origin,
    pub(crate) observed: Observed,
    pub(crate) storage: Vec<StorageCluster>,
    pub(crate) take_over: Option<TakeOver>,
    pub(crate) policies: Vec<Policy>,
}

impl Existing {
    /// Replaces the objects by those that the controller would have made of `before`. The machines
    /// that were known stay, and give the numbers.
    pub(super) fn model(&mut self, before: Option<&Side>) {
        let real = std::mem::take(&mut self.observed.deployments);
        (self.observed.classes, self.observed.secrets) = Default::default();
        if self.origin != Origin::Assumed {
            self.origin = Origin::Counted;
        }
        let Some(before) = before else { return };
        for zone in &before.desired.zones {
            let (name, mut deployment) = (zone.deployment_name(), zone.deployment.clone());
            match (self.origin, real.get(name)) {
                // A zone whose minimum is 0 may have machines all the same.
                (Origin::Assumed, _) => deployment.status.replicas = most_machines(before, zone),
                (_, None) => deployment.spec.replicas = 0,
                (_, Some(real)) => {
                    deployment
                        .metadata
                        .annotate(DETACHED, real.metadata.annotation(DETACHED).map(Into::into));
                    (deployment.spec.replicas, deployment.status) =
                        (real.spec.replicas, real.status.clone());
                }
            }
            self.observed.deployments.insert(name.into(), deployment);
        }
        self.complete(before);
    }

    /// Adds the classes and Secrets of `before` that are lacking.
    pub(super) fn complete(&mut self, before: &Side) {
        for zone in &before.desired.zones {
            let name = || zone.class_name().to_owned();
            let class = self.observed.classes.entry(name());
            class.or_insert_with(|| new_class(zone));
            let secret = self.observed.secrets.entry(name());
            secret.or_insert_with(|| zone.secret.clone());
        }
    }

    /// Where the numbers are assumed, the same objects with each zone as large as it may be.
    pub(super) fn at_largest(&self) -> Option<Observed> {
        let mut observed = (self.origin == Origin::Assumed).then(|| self.observed.clone())?;
        for (name, MachineDeployment { spec, status, .. }) in &mut observed.deployments {
            // A StorageCluster has a node for each machine, and so tells their number.
            let nodes = |cluster: &StorageCluster| {
                let all = cluster.status.nodes.iter();
                all.filter(|node| !matches!(node.phase, Phase::Retiring | Phase::Deleting))
                    .filter(|node| node.machine_deployment.as_ref() == Some(name))
                    .count()
            };
            let counted = self.storage.iter().map(nodes).max().filter(|n| *n > 0);
            let most = counted.and_then(|count| count.try_into().ok());
            spec.replicas = spec.replicas.max(most.unwrap_or(status.replicas));
        }
        Some(observed)
    }

    pub(super) fn volumes(&self) -> Vec<BoundVolume> {
        BoundVolume::all(&self.storage, self.observed.sets.values())
    }

    /// The most machines that `deployment` can have now.
    pub(super) fn at_most(&self, deployment: &MachineDeployment) -> i32 {
        match self.origin {
            Origin::Assumed => deployment.status.replicas,
            _ => deployment.spec.replicas,
        }
    }
}

fn most_machines(side: &Side, zone: &Zone) -> i32 {
    if side.desired.hibernating {
        0
    } else {
        zone.bounds.maximum
    }
}
