//! What a Worker's status says of its machines.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::desired::Desired;
use super::zone::Zone;
use crate::api::status::{Bounds, InPlaceUpdates};
use crate::api::{Labels, WorkerStatus};
use crate::machines::Snapshot;

/// The zones whose objects are as the pools ask.
#[derive(Clone, Copy)]
pub(crate) struct Written<'a> {
    pub(crate) zones: &'a [&'a Zone],
    /// False if a pool has been left as it was. What the status says of it must then stay.
    pub(crate) complete: bool,
}

impl Written<'_> {
    /// The node groups for the autoscaler: `status.machineDeployments`.
    pub(crate) fn bounds(self, old: &WorkerStatus) -> Vec<Bounds> {
        let written: BTreeSet<&str> = self.zones.iter().map(|z| z.deployment_name()).collect();
        let kept = (old.machine_deployments.iter())
            .filter(|bounds| !self.complete && !written.contains(bounds.name.as_str()));
        let bounds = self.zones.iter().map(|zone| &zone.bounds);
        bounds.chain(kept).cloned().collect()
    }

    /// `status.providerStatus`, with the machine images in use.
    pub(crate) fn provider_status(self, provider_type: &str, old: &WorkerStatus) -> Value {
        let old = old.provider_status.as_ref();
        let recorded = old.and_then(|status| status.get("machineImages")?.as_array());
        let kept = recorded.into_iter().flatten().filter(|_| !self.complete);
        let mut images: Vec<&Value> = Vec::new();
        for image in self.zones.iter().map(|zone| &zone.image).chain(kept) {
            if !images.contains(&image) {
                images.push(image);
            }
        }
        let images = json!((!images.is_empty()).then_some(images));
        with_fields(provider_type, old, [("machineImages".into(), images)])
    }
}

/// Raises the published bounds of held zones to what their pools ask for, and lowers none.
pub(crate) fn raise_bounds<'a>(published: &mut [Bounds], held: impl Iterator<Item = &'a Zone>) {
    for Zone { bounds, .. } in held {
        if let Some(old) = published.iter_mut().find(|old| old.name == bounds.name) {
            old.minimum = old.minimum.max(bounds.minimum);
            old.maximum = old.maximum.max(bounds.maximum);
        }
    }
}

/// `status.inPlaceUpdates`. A pool keeps its old hash until its last machine is updated.
///
/// `ready` names the pools that have their machines. `None` stands for all, once a reconcile is done.
pub(crate) fn in_place_updates(
    desired: &Desired,
    snapshot: &Snapshot,
    ready: Option<&BTreeSet<String>>,
    old: Option<&InPlaceUpdates>,
) -> Option<InPlaceUpdates> {
    let outdated = |zone: &Zone| {
        let deployment = snapshot.deployments.get(zone.deployment_name());
        deployment.is_some_and(|d| d.manual && d.updated < d.current)
    };
    let entry = |pool: &[Zone]| {
        let first = pool.first()?;
        let hash = first.in_place_hash.as_ref()?;
        let waits = ready.is_some_and(|ready| !ready.contains(&first.pool));
        let hash = if waits || pool.iter().any(outdated) {
            old?.worker_pool_to_hash_map.get(&first.pool)?
        } else {
            hash
        };
        Some((first.pool.clone(), hash.clone()))
    };
    // Until the end, the entries of invalid and removed pools stay too.
    let kept = old
        .filter(|_| ready.is_some())
        .map(|old| old.worker_pool_to_hash_map.clone());
    let mut hashes: Labels = kept.unwrap_or_default();
    hashes.extend(desired.pools().filter_map(entry));
    (!hashes.is_empty()).then_some(InPlaceUpdates {
        worker_pool_to_hash_map: hashes,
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
