//! The two sides of a comparison, and the machines that an edit meets.

use std::collections::BTreeSet;

use super::outline::Outline;
use crate::api::machine::{Machine, MachineDeployment};
use crate::api::{Meta, SecretData};
use crate::delegate::{DelegateFactory, Error, Input};
use crate::plan::{Desired, Group, Observed, Settings, classes};

/// A Worker and the objects that it gives.
pub(in crate::plan) struct Side {
    pub(in crate::plan) input: Input,
    pub(in crate::plan) desired: Desired,
}

impl Side {
    pub(in crate::plan) fn new(
        factory: &dyn DelegateFactory,
        input: Input,
        settings: Settings,
    ) -> Result<Self, Error> {
        let desired = Desired::new(factory, &*factory.init(&input)?, &input, settings)?;
        Ok(Self { input, desired })
    }

    /// The Worker before the edit. Its machines exist even where their class can no longer be
    /// built, as when the CloudProfile has dropped their image, so such a pool is kept in outline.
    pub(super) fn former(
        factory: &dyn DelegateFactory,
        input: Input,
        settings: Settings,
    ) -> Result<Self, Error> {
        let mut side = Self::new(factory, input, settings)?;
        let Desired { groups, faults, .. } = &mut side.desired;
        if !faults.is_empty() {
            let outline = Self::new(&Outline::of(factory), side.input.clone(), settings)?.desired;
            let lacking = |group: &Group| faults.iter().any(|fault| fault.pool == group.pool);
            groups.extend(outline.groups.into_iter().filter(lacking));
            *faults = outline.faults;
        }
        Ok(side)
    }

    pub(super) fn group(&self, name: &str) -> Option<&Group> {
        self.desired.groups.iter().find(|g| g.name() == name)
    }
}

/// How much is known of the machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// They are what the old manifest would have settled into, each zone at its minimum.
    Assumed,
    /// The same, with the numbers that a seed has.
    Counted,
    /// Files hold the deployments, and maybe not all else.
    Files,
    /// What is absent here does not exist.
    Seed,
}

/// The machine objects of a namespace before the edit.
pub(crate) struct Existing {
    pub(crate) origin: Origin,
    pub(crate) observed: Observed,
    pub(crate) machines: Vec<Machine>,
}

impl Existing {
    /// What exists once the controller is done with `before`.
    pub(in crate::plan) fn settled(before: Option<&Side>) -> Self {
        let mut existing = Self {
            origin: Origin::Assumed,
            observed: Observed::default(),
            machines: Vec::new(),
        };
        let Some(before) = before else {
            return existing;
        };
        for group in &before.desired.groups {
            let mut deployment = group.deployment.clone();
            // A zone whose minimum is 0 may have machines all the same.
            deployment.status.replicas = most_machines(before, group);
            let deployments = &mut existing.observed.deployments;
            deployments.insert(group.name().into(), deployment);
        }
        existing.complete(before);
        existing
    }

    /// Adds the classes and Secrets of `before` that are lacking.
    pub(super) fn complete(&mut self, before: &Side) {
        for group in &before.desired.groups {
            let name = || group.class_name().to_owned();
            let class = self.observed.classes.entry(name());
            class.or_insert_with(|| classes::new_class(group));
            let secret = self.observed.secrets.entry(name());
            secret.or_insert_with(|| group.secret.clone());
        }
    }

    /// Takes the numbers of machines from `real`.
    pub(in crate::plan) fn count(&mut self, real: Self) {
        for (name, deployment) in &mut self.observed.deployments {
            let real = real.observed.deployments.get(name);
            deployment.spec.replicas = real.map_or(0, |d| d.spec.replicas);
            deployment.status = real.map(|d| d.status.clone()).unwrap_or_default();
        }
        (self.origin, self.machines) = (Origin::Counted, real.machines);
    }

    /// The most machines that `deployment` can have now.
    pub(super) fn at_most(&self, deployment: &MachineDeployment) -> i32 {
        match self.origin {
            Origin::Assumed => deployment.status.replicas,
            _ => deployment.spec.replicas,
        }
    }
}

fn most_machines(side: &Side, group: &Group) -> i32 {
    if side.desired.hibernating {
        0
    } else {
        group.bounds.maximum
    }
}

/// Makes up the user data whose Secret is absent, and returns the names of those Secrets. User data
/// is in no hash, so it decides no roll.
pub(crate) fn assume_user_data(input: &mut Input) -> BTreeSet<String> {
    let mut absent = BTreeSet::new();
    while let Some(name) = input.missing_user_data().map(str::to_owned) {
        let pools = input.worker.spec.pools.iter();
        let data: SecretData = pools
            .filter_map(|pool| pool.user_data_secret_ref.as_ref())
            .filter(|selector| selector.name == name)
            .map(|s| {
                (
                    s.key.clone(),
                    format!("{name}/{}", s.key).into_bytes().into(),
                )
            })
            .collect();
        let namespace = input.worker.metadata.namespace().to_owned();
        input.add_secret(&namespace, &name, data);
        absent.insert(name);
    }
    absent
}
