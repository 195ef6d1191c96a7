//! The machines of a namespace, sorted into pools and zones.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::nodes::Node;
use super::views::{MachineView, PoolView, ZoneView};
use super::{Snapshot, detached, workers};
use crate::api::json::non_empty;
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::status::{Operation, State};
use crate::api::storage::{BoundVolume, StorageCluster};
use crate::api::{self, DecodeError, MachineClass, Meta, Worker, WorkerHead, names};

const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// What one namespace holds. The Workers are not decoded, so that a broken one can be shown.
#[derive(Default)]
pub(crate) struct Objects {
    pub(crate) workers: Vec<Value>,
    pub(crate) deployments: Vec<MachineDeployment>,
    pub(crate) sets: Vec<MachineSet>,
    pub(crate) machines: Vec<Machine>,
    pub(crate) classes: Vec<MachineClass>,
    pub(crate) storage: Vec<StorageCluster>,
}

#[derive(Debug, Default)]
pub(crate) struct Overview {
    pub(crate) namespace: String,
    /// The Worker that the machines belong to. If that cannot be told, the first by name.
    pub(crate) head: Option<WorkerHead>,
    /// The same Worker in full. `None` also if it cannot be decoded.
    pub(crate) worker: Option<Worker>,
    pub(crate) decode_error: Option<DecodeError>,
    /// The names of the namespace's other Workers.
    pub(crate) other_workers: Vec<String>,
    /// There are several Workers, and no controller has taken on any of them.
    pub(crate) ambiguous: bool,
    /// The Worker's pools in its order, then those that only deployments name.
    pub(crate) pools: Vec<PoolView>,
    /// The machines of no zone.
    pub(crate) unmatched: Vec<MachineView>,
    pub(crate) snapshot: Snapshot,
    pub(crate) classes: Vec<MachineClass>,
    pub(crate) storage: Vec<StorageCluster>,
    pub(crate) volumes: Vec<BoundVolume>,
    /// Why the StorageClusters cannot be read.
    pub(crate) storage_error: Option<String>,
}

impl Overview {
    pub(crate) fn new(namespace: String, objects: Objects) -> Self {
        let mut overview = Self {
            namespace,
            snapshot: Snapshot::new(&objects.deployments, &objects.sets, &objects.machines),
            volumes: BoundVolume::all(&objects.storage, &objects.sets),
            storage: objects.storage,
            ..Self::default()
        };
        overview.choose_worker(&objects.workers);
        let mut machines = overview.by_deployment(objects.machines, &objects.classes);
        for deployment in objects.deployments {
            let own = machines.remove(deployment.metadata.name());
            let mut zone = overview.zone(deployment, &objects.classes, own.unwrap_or_default());
            zone.taken_back = is_returning(&zone, &objects.sets);
            if let Some(class) = zone.record().pending {
                zone.await_roll(&class);
            }
            match overview.pools.iter_mut().find(|p| p.name == zone.pool) {
                Some(pool) => pool.zones.push(zone),
                None => overview.pools.push(PoolView {
                    name: zone.pool.clone(),
                    zones: vec![zone],
                    ..PoolView::default()
                }),
            }
        }
        let mut unmatched: Vec<MachineView> = machines.into_values().flatten().collect();
        overview.add_volumes(&mut unmatched, None);
        overview.unmatched = unmatched;
        overview.classes = objects.classes;
        overview
    }

    fn choose_worker(&mut self, manifests: &[Value]) {
        let head = |manifest| WorkerHead::deserialize(manifest).unwrap_or_default();
        let mut heads: Vec<WorkerHead> = manifests.iter().map(head).collect();
        let chosen = workers::responsible(&heads.iter().map(|h| &h.metadata).collect::<Vec<_>>());
        let index = chosen.unwrap_or(0);
        let Some(manifest) = manifests.get(index) else {
            return;
        };
        self.ambiguous = chosen.is_none();
        self.head = Some(heads.remove(index));
        self.other_workers = heads.iter().map(|h| h.metadata.name().into()).collect();
        match api::decode::<Worker, _>(manifest) {
            Ok(worker) => self.worker = Some(worker),
            Err(error) => self.decode_error = Some(error),
        }
        let mut seen = BTreeSet::new();
        let pools = self.worker.iter().flat_map(|worker| &worker.spec.pools);
        let pools = pools.filter(|pool| seen.insert(&pool.name)).map(|pool| {
            let image = &pool.machine_image;
            PoolView {
                name: Some(pool.name.clone()),
                machine_type: non_empty(&pool.machine_type),
                image: non_empty(&image.name).map(|name| format!("{name}/{}", image.version)),
                zones: Vec::new(),
            }
        });
        self.pools = pools.collect();
    }

    /// The machines by the name of the deployment that they are shown under, which may be empty.
    fn by_deployment(
        &self,
        machines: Vec<Machine>,
        classes: &[MachineClass],
    ) -> BTreeMap<String, Vec<MachineView>> {
        let images: BTreeMap<&str, String> = (classes.iter())
            .filter_map(|class| Some((class.metadata.name(), class.image()?)))
            .collect();
        let mut all: BTreeMap<String, Vec<MachineView>> = BTreeMap::new();
        for machine in machines {
            let state = (&machine).into();
            let deployment = match self.snapshot.deployment_of(&state) {
                "" => machine.metadata.annotation(names::DETACHED_FROM),
                name => Some(name),
            };
            let views = all.entry(deployment.unwrap_or_default().into());
            let outdated = self.snapshot.is_outdated(&state);
            let image = images.get(self.snapshot.class_of(&state)).cloned();
            let view = MachineView {
                image,
                ..MachineView::new(machine, state, outdated)
            };
            views.or_default().push(view);
        }
        all
    }

    fn zone(
        &self,
        deployment: MachineDeployment,
        classes: &[MachineClass],
        mut machines: Vec<MachineView>,
    ) -> ZoneView {
        let name = deployment.metadata.name();
        let template = &deployment.spec.template.spec;
        let node_label = |key: &str| template.node_template.metadata.labels.get(key).cloned();
        let pool = (deployment.metadata.label(names::POOL_LABEL))
            .and_then(non_empty)
            .or_else(|| node_label(names::POOL_LABEL));
        let mut pools = self.worker.iter().flat_map(|worker| &worker.spec.pools);
        let spec = pools.find(|spec| Some(&spec.name) == pool.as_ref());
        let class = (classes.iter()).find(|class| class.metadata.name() == template.class.name);
        let named = class.and_then(MachineClass::zone_in_name);
        // Unless the class names the zone, its position in the pool ends the deployment's name.
        let listed = spec.and_then(|spec| {
            if let Some(named) = named {
                return spec.zones.iter().find(|zone| *zone == named);
            }
            let position: usize = name.rsplit_once("-z")?.1.parse().ok()?;
            spec.zones.get(position.checked_sub(1)?)
        });
        let zone = (class.and_then(MachineClass::zone).map(Into::into))
            .or_else(|| node_label(ZONE_LABEL))
            .or_else(|| listed.cloned());
        let mut bounds = (self.head.iter()).flat_map(|head| &head.status.machine_deployments);
        let bounds = bounds.find(|bounds| bounds.name == name);
        self.add_volumes(&mut machines, pool.as_deref());
        let count = |test: fn(&MachineView) -> bool| machines.iter().filter(|m| test(m)).count();
        let replicas = usize::try_from(deployment.spec.replicas).unwrap_or(0);
        ZoneView {
            name: name.into(),
            // If the Worker cannot be decoded, only its status can tell.
            wanted: (bounds.is_some()
                && (spec.is_some() || pool.is_none() || self.worker.is_none()))
                || listed.is_some(),
            pool,
            zone,
            target: replicas.saturating_sub(detached::running(&deployment, &self.snapshot).len()),
            minimum: bounds.map(|bounds| bounds.minimum),
            maximum: bounds.map(|bounds| bounds.maximum),
            ready: count(|m| m.ready && !m.detached),
            needs_update: count(|m| m.needs_update),
            detached: count(|m| m.detached),
            taken_back: false,
            has_class: class.is_some(),
            machines,
            deployment,
        }
    }

    fn add_volumes(&self, machines: &mut [MachineView], pool: Option<&str>) {
        for machine in machines {
            let own = self.volumes.iter().filter(|v| v.is_on(&machine.name, pool));
            machine.volumes = own.cloned().collect();
        }
    }

    /// Gives each machine the state of its node, and returns the names of the other nodes.
    pub(crate) fn match_nodes(&mut self, mut nodes: Vec<Node>) -> Vec<String> {
        for machine in self.machines_mut() {
            let (name, id) = (machine.node.as_deref(), machine.provider_id.as_deref());
            let index = nodes.iter().position(|node| node.is_of(name, id));
            machine.node_state = index.map(|index| nodes.remove(index).into());
        }
        nodes.iter().map(|node| node.name().into()).collect()
    }

    pub(crate) fn machines_mut(&mut self) -> impl Iterator<Item = &mut MachineView> {
        let zones = self.pools.iter_mut().flat_map(|pool| &mut pool.zones);
        let in_zones = zones.flat_map(|zone| &mut zone.machines);
        in_zones.chain(&mut self.unmatched)
    }

    /// Whether the shoot is on its way from one seed to another.
    pub(crate) fn is_moving(&self) -> bool {
        let Some(head) = &self.head else { return false };
        let request = head.metadata.annotation(names::OPERATION);
        let last = head.status.last_operation.as_ref();
        matches!(request, Some("migrate" | "restore" | "wait-for-state"))
            || last.is_some_and(|last| match last.operation {
                Operation::Migrate => true,
                Operation::Restore => last.state != State::Succeeded,
                _ => false,
            })
    }

    pub(crate) fn class(&self, name: &str) -> Option<&MachineClass> {
        self.classes
            .iter()
            .find(|class| class.metadata.name() == name)
    }

    pub(crate) fn zones(&self) -> impl Iterator<Item = &ZoneView> {
        self.pools.iter().flat_map(|pool| &pool.zones)
    }

    /// Every machine, with its zone if it has one.
    pub(crate) fn machines(&self) -> impl Iterator<Item = (Option<&ZoneView>, &MachineView)> {
        let in_zones =
            (self.zones()).flat_map(|zone| zone.machines.iter().map(move |m| (Some(zone), m)));
        in_zones.chain(self.unmatched.iter().map(|machine| (None, machine)))
    }
}

/// Whether the zone rolls to a MachineSet that it had begun to leave.
fn is_returning(zone: &ZoneView, sets: &[MachineSet]) -> bool {
    let metadata = |machine: &MachineView| {
        let set = (sets.iter()).find(|set| set.metadata.name() == &*machine.state.set);
        set.map(|set| &set.metadata)
    };
    let mut staying = zone.machines.iter().filter(|m| !m.outdated);
    let Some(present) = staying.find_map(metadata).filter(|_| zone.is_rolling()) else {
        return false;
    };
    let mut left = (zone.machines.iter().filter(|m| m.outdated)).filter_map(metadata);
    present.annotation(names::REVISION_HISTORY).is_some()
        || left.any(|set| set.creation_timestamp > present.creation_timestamp)
}
