//! What a Worker should have, as its delegate says.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{objects, validate};
use crate::api::machine::MachineDeployment;
use crate::api::status::Bounds;
use crate::api::{Labels, MachineClass, Secret, SecretData};
use crate::delegate::{self, DelegateFactory, HashItem, Input, WorkerDelegate};

/// An operator's choices that change the objects.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    /// Give surge 1 to a zone that would otherwise drain before it has a replacement.
    pub(crate) safe_surge: bool,
}

/// The objects of every pool that is in order, and the faults of the others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Desired {
    /// In the order of the pools and their zones.
    pub(crate) groups: Vec<Group>,
    /// While there is one, nothing is deleted: what looks unwanted may belong to that pool.
    pub(crate) faults: Vec<Fault>,
    /// A warning for each field that is set and has no effect. It stops nothing.
    pub(crate) unused_fields: Vec<Fault>,
    pub(crate) hibernating: bool,
    /// Keys for every class Secret.
    pub(crate) credentials: SecretData,
}

/// One pool in one zone.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) pool: String,
    pub(crate) zone: String,
    pub(crate) bounds: Bounds,
    /// As it would be created.
    pub(crate) deployment: MachineDeployment,
    pub(crate) class: MachineClass,
    pub(crate) secret: Secret,
    /// The node labels that the provider derives from the zone.
    pub(crate) zone_labels: Labels,
    pub(crate) hash_inputs: Vec<HashItem>,
    /// The field of an ID that a hook has yet to save.
    pub(crate) awaited_id: Option<String>,
    pub(crate) in_place_hash: Option<String>,
    /// The entry for `providerStatus.machineImages`.
    pub(crate) image: Value,
    /// With neither surge nor unavailability, MCM removes a machine before it has a replacement.
    pub(crate) drains_first: bool,
}

impl Group {
    pub(crate) fn name(&self) -> &str {
        &self.bounds.name
    }

    pub(crate) fn class_name(&self) -> &str {
        &self.deployment.spec.template.spec.class.name
    }
}

/// Why a pool is left as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("pool {pool}: {error}")]
pub(crate) struct Fault {
    pub(crate) pool: String,
    pub(crate) error: delegate::Error,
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
    /// the pools' faults even if those keys are missing.
    pub(crate) fn with_credentials(
        factory: &dyn DelegateFactory,
        delegate: &dyn WorkerDelegate,
        input: &Input,
        settings: Settings,
        credentials: SecretData,
    ) -> Self {
        let mut desired = Self {
            hibernating: input.cluster.shoot().hibernation_enabled(),
            credentials,
            ..Self::default()
        };
        let builder = objects::Builder {
            input,
            delegate,
            class_kind: factory.machine_class_kind(),
            credentials: &desired.credentials,
            settings,
        };
        for pool in &input.worker.spec.pools {
            let fault = |error| Fault {
                pool: pool.name.clone(),
                error,
            };
            let built = builder.groups(pool);
            let unused = builder.unused_fields(pool, built.as_deref().unwrap_or_default());
            desired.unused_fields.extend(unused.into_iter().map(fault));
            match validate::with_common_faults(factory, input, pool, built) {
                Ok(groups) => desired.groups.extend(groups),
                Err(error) => desired.faults.push(fault(error)),
            }
        }
        desired.faults.dedup();
        desired.reject(validate::collisions(&desired.groups));
        desired
    }

    /// Takes pools out of the work.
    pub(crate) fn reject(&mut self, faults: Vec<Fault>) {
        self.groups
            .retain(|group| faults.iter().all(|fault| fault.pool != group.pool));
        self.faults.extend(faults);
    }

    /// Like [`reject`](Self::reject), for faults that are the cause of any that those pools have.
    pub(crate) fn blame(&mut self, causes: Vec<Fault>) {
        self.faults
            .retain(|fault| causes.iter().all(|cause| cause.pool != fault.pool));
        self.reject(causes);
    }

    /// The pools whose names and classes are provisional, because a hook has yet to save an ID.
    pub(crate) fn unknown_ids(&self) -> Vec<Fault> {
        let fault = |pool: &[Group]| {
            let group = pool.first()?;
            let field = group.awaited_id.as_ref()?;
            let problem = "is not yet known, and the pool's classes depend on it";
            let cure = "the controller gets it from the cloud and saves it in the Worker's \
                        status.providerStatus";
            Some(Fault {
                pool: group.pool.clone(),
                error: delegate::Error::field(field, problem).cure(cure),
            })
        };
        self.pools().filter_map(fault).collect()
    }

    pub(crate) fn pools(&self) -> impl Iterator<Item = &[Group]> {
        self.groups.chunk_by(|a, b| a.pool == b.pool)
    }

    pub(crate) fn deployment_names(&self) -> BTreeSet<&str> {
        self.groups.iter().map(Group::name).collect()
    }

    /// The warnings about zones that drain first, IDs that are not yet known, and unused fields.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = Fault> {
        (self.pools().filter_map(drain_fault))
            .chain(self.unknown_ids())
            .chain(self.unused_fields.iter().cloned())
    }

    /// `status.machineDeployments`. A faulty pool keeps its entries, or the autoscaler would lose it.
    pub(crate) fn bounds(&self, old: &[Bounds]) -> Vec<Bounds> {
        let wanted = self.deployment_names();
        let kept = old
            .iter()
            .filter(|b| !self.faults.is_empty() && !wanted.contains(b.name.as_str()));
        self.groups
            .iter()
            .map(|group| &group.bounds)
            .chain(kept)
            .cloned()
            .collect()
    }

    /// The provider's status with the images in use. A faulty pool may need any of the old ones.
    pub(crate) fn provider_status(&self, provider_type: &str, old: Option<&Value>) -> Value {
        let recorded = old.and_then(|status| status.get("machineImages")?.as_array());
        let kept = recorded
            .into_iter()
            .flatten()
            .filter(|_| !self.faults.is_empty());
        let mut images: Vec<&Value> = Vec::new();
        for image in self.groups.iter().map(|group| &group.image).chain(kept) {
            if !images.contains(&image) {
                images.push(image);
            }
        }
        let images = if images.is_empty() {
            Value::Null
        } else {
            json!(images)
        };
        with_fields(provider_type, old, [("machineImages".into(), images)])
    }
}

pub(super) fn drain_warning(pool: &[Group]) -> Option<String> {
    drain_fault(pool).map(|fault| fault.to_string())
}

fn drain_fault(pool: &[Group]) -> Option<Fault> {
    let zones: Vec<&str> = pool
        .iter()
        .filter(|g| g.drains_first)
        .map(|g| g.zone.as_str())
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
        "raise maxSurge to {}, or run the controller with --safe-surge",
        pool.len()
    );
    Some(Fault {
        pool: first.pool.clone(),
        error: delegate::Error::new(problem).cure(cure),
    })
}

/// Whether a provider's status has more than the controller itself puts there.
pub(crate) fn has_saved_fields(status: Option<&Value>) -> bool {
    let mut fields = status.and_then(Value::as_object).into_iter().flatten();
    fields.any(|(key, _)| !matches!(key.as_str(), "apiVersion" | "kind" | "machineImages"))
}

/// A provider's status with `fields` set, or removed where they are null. The others are kept.
pub(crate) fn with_fields(
    provider_type: &str,
    old: Option<&Value>,
    fields: impl IntoIterator<Item = (String, Value)>,
) -> Value {
    let mut status = old.and_then(Value::as_object).cloned().unwrap_or_default();
    let api_version = format!("{provider_type}.provider.extensions.gardener.cloud/v1alpha1");
    status.entry("apiVersion").or_insert(api_version.into());
    status.entry("kind").or_insert("WorkerStatus".into());
    status.extend(fields);
    status.retain(|_, value| !value.is_null());
    status.into()
}
