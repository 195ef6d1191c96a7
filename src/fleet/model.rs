//! The machines of a namespace, sorted into pools and groups.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::nodes::NodeState;
use super::present;
use crate::api::machine::{Machine, MachineDeployment, MachineSet, MachineTemplate};
use crate::api::status::{Operation, State};
use crate::api::storage::{Stake, StorageCluster};
use crate::api::{self, IntOrString, MachineClass, Meta, Worker, WorkerHead, names};
use crate::delegate::Limit;

const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// What one namespace holds. The Workers are not decoded, so that a broken one can be shown.
#[derive(Default)]
pub(super) struct Objects {
    pub(super) workers: Vec<Value>,
    pub(super) deployments: Vec<MachineDeployment>,
    pub(super) sets: Vec<MachineSet>,
    pub(super) machines: Vec<Machine>,
    pub(super) classes: Vec<MachineClass>,
}

#[derive(Debug, Default)]
pub(crate) struct Fleet {
    pub(crate) namespace: String,
    pub(crate) head: Option<WorkerHead>,
    /// `None` also if it cannot be decoded.
    pub(super) worker: Option<Worker>,
    /// What is wrong with the namespace's Workers as objects.
    pub(super) flaws: Vec<String>,
    /// The Worker's in its order, then those that only deployments name.
    pub(crate) pools: Vec<Pool>,
    /// The machines of no group.
    pub(crate) unmatched: Vec<Member>,
    pub(super) storage: Vec<StorageCluster>,
    /// Why the StorageClusters cannot be read.
    pub(super) storage_error: Option<String>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pool {
    /// `None` for deployments that name no pool.
    pub(crate) name: Option<String>,
    pub(crate) machine_type: Option<String>,
    pub(crate) image: Option<String>,
    pub(crate) groups: Vec<Group>,
}

/// A MachineDeployment with its machines.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) pool: Option<String>,
    pub(crate) zone: Option<String>,
    /// The Worker asks for it.
    pub(crate) wanted: bool,
    pub(crate) target: usize,
    pub(crate) minimum: Option<i32>,
    pub(crate) maximum: Option<i32>,
    /// Without the detached ones.
    pub(crate) ready: usize,
    /// With the detached ones, which are there only to be replaced.
    pub(crate) needs_update: usize,
    pub(crate) detached: usize,
    pub(crate) machines: Vec<Member>,
    #[serde(skip)]
    pub(super) deployment: MachineDeployment,
    #[serde(skip)]
    pub(super) has_class: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) node: Option<String>,
    #[serde(rename = "providerID")]
    pub(crate) provider_id: Option<String>,
    pub(crate) phase: String,
    pub(crate) ready: bool,
    pub(crate) needs_update: bool,
    pub(crate) detached: bool,
    pub(crate) failing: bool,
    /// What MCM last did with it.
    pub(crate) message: Option<String>,
    pub(crate) created: Option<jiff::Timestamp>,
    /// Known only with the shoot's kubeconfig.
    pub(crate) node_state: Option<NodeState>,
    /// The bound volumes that go with it.
    pub(crate) volumes: Vec<Stake>,
    #[serde(skip)]
    pub(super) machine: Machine,
}

impl Fleet {
    pub(super) fn new(namespace: String, objects: Objects) -> Self {
        let mut fleet = Self {
            namespace,
            ..Self::default()
        };
        fleet.take_worker(&objects.workers);
        let mut members = fleet.members(&objects.deployments, &objects.sets, objects.machines);
        for deployment in objects.deployments {
            let machines = members.remove(deployment.metadata.name());
            let group = fleet.group(deployment, &objects.classes, machines.unwrap_or_default());
            match fleet.pools.iter_mut().find(|pool| pool.name == group.pool) {
                Some(pool) => pool.groups.push(group),
                None => fleet.pools.push(Pool {
                    name: group.pool.clone(),
                    groups: vec![group],
                    ..Pool::default()
                }),
            }
        }
        fleet.unmatched.extend(members.into_values().flatten());
        fleet
    }

    fn take_worker(&mut self, workers: &[Value]) {
        let Some(first) = workers.first() else { return };
        if workers.len() > 1 {
            self.flaws.push(
                "it shares its namespace with another Worker, and each would delete the other's \
                 machines; keep one"
                    .into(),
            );
        }
        self.head = WorkerHead::deserialize(first).ok();
        match api::decode::<Worker, _>(first) {
            Ok(worker) => self.worker = Some(worker),
            Err(error) => self.flaws.push(format!("{error}; correct that field")),
        }
        let mut seen = BTreeSet::new();
        let pools = self.worker.iter().flat_map(|worker| &worker.spec.pools);
        let pools = pools.filter(|pool| seen.insert(&pool.name)).map(|pool| {
            let image = &pool.machine_image;
            Pool {
                name: Some(pool.name.clone()),
                machine_type: present(&pool.machine_type),
                image: present(&image.name).map(|name| format!("{name}/{}", image.version)),
                groups: Vec::new(),
            }
        });
        self.pools = pools.collect();
    }

    /// The machines by the name of their deployment. The others become `unmatched`.
    fn members(
        &mut self,
        deployments: &[MachineDeployment],
        sets: &[MachineSet],
        machines: Vec<Machine>,
    ) -> BTreeMap<String, Vec<Member>> {
        let templates: BTreeMap<&str, &MachineTemplate> = deployments
            .iter()
            .map(|deployment| (deployment.metadata.name(), &deployment.spec.template))
            .collect();
        let sets: BTreeMap<&str, &MachineSet> =
            sets.iter().map(|set| (set.metadata.name(), set)).collect();
        let mut members: BTreeMap<String, Vec<Member>> = BTreeMap::new();
        for machine in machines {
            let metadata = &machine.metadata;
            let owner = metadata.owner("MachineSet");
            let set = owner.and_then(|name| sets.get(name));
            let label = metadata.label(names::DEPLOYMENT_LABEL);
            let detached = owner.is_none() && label.is_none();
            let group = set
                .and_then(|set| set.metadata.owner("MachineDeployment"))
                .or(label)
                .or(metadata.annotation(names::DETACHED_FROM))
                .map(str::to_owned);
            let wanted = group.as_deref().and_then(|name| templates.get(name));
            let outdated = wanted.is_some_and(|wanted| match set {
                Some(set) => !same_machines(&set.spec.template, wanted),
                None => machine.spec.class.name != wanted.spec.class.name,
            });
            let member = Member::new(machine, detached, outdated);
            match group {
                Some(group) => members.entry(group).or_default().push(member),
                None => self.unmatched.push(member),
            }
        }
        members
    }

    fn group(
        &self,
        deployment: MachineDeployment,
        classes: &[MachineClass],
        machines: Vec<Member>,
    ) -> Group {
        let name = deployment.metadata.name();
        let template = &deployment.spec.template.spec;
        let node_label = |key: &str| template.node_template.metadata.labels.get(key).cloned();
        let pool = (deployment.metadata.label(names::POOL_LABEL))
            .and_then(present)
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
        let count = |test: fn(&Member) -> bool| machines.iter().filter(|m| test(m)).count();
        Group {
            name: name.into(),
            // Of a Worker that cannot be read, only the status can tell.
            wanted: (bounds.is_some()
                && (spec.is_some() || pool.is_none() || self.worker.is_none()))
                || listed.is_some(),
            pool,
            zone,
            target: deployment.spec.replicas.try_into().unwrap_or(0),
            minimum: bounds.map(|bounds| bounds.minimum),
            maximum: bounds.map(|bounds| bounds.maximum),
            ready: count(|m| m.ready && !m.detached),
            needs_update: count(|m| m.needs_update),
            detached: count(|m| m.detached),
            has_class: class.is_some(),
            machines,
            deployment,
        }
    }

    /// Gives each machine its bound volumes.
    pub(super) fn add_storage(&mut self, cluster: StorageCluster) {
        let stakes = cluster.stakes();
        let give = |member: &mut Member, pool: Option<&str>| {
            let own = stakes
                .iter()
                .filter(|stake| stake.is_on(&member.name, pool));
            member.volumes.extend(own.cloned());
        };
        for group in self.pools.iter_mut().flat_map(|pool| &mut pool.groups) {
            for member in &mut group.machines {
                give(member, group.pool.as_deref());
            }
        }
        for member in &mut self.unmatched {
            give(member, None);
        }
        self.storage.push(cluster);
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

    pub(crate) fn groups(&self) -> impl Iterator<Item = &Group> {
        self.pools.iter().flat_map(|pool| &pool.groups)
    }

    /// Every machine, with its group if it has one.
    pub(crate) fn machines(&self) -> impl Iterator<Item = (Option<&Group>, &Member)> {
        let grouped = self
            .groups()
            .flat_map(|group| group.machines.iter().map(move |m| (Some(group), m)));
        grouped.chain(self.unmatched.iter().map(|member| (None, member)))
    }
}

/// MCM's test of whether a set is the current one of its deployment.
fn same_machines(set: &MachineTemplate, deployment: &MachineTemplate) -> bool {
    let labels = |template: &MachineTemplate| {
        let mut labels = template.metadata.labels.clone();
        labels.remove("machine-template-hash");
        labels
    };
    set.spec.class.name == deployment.spec.class.name
        && set.metadata.annotations == deployment.metadata.annotations
        && labels(set) == labels(deployment)
}

impl Group {
    /// Whether machines of an earlier template are left.
    pub(crate) fn is_rolling(&self) -> bool {
        self.needs_update > self.detached
    }

    /// Whether its `member` is going, or is there only to be replaced.
    pub(crate) fn is_losing(&self, member: &Member) -> bool {
        member.is_deleting()
            || member.detached
            || self.deployment.metadata.is_deleting()
            || (member.needs_update && !self.deployment.spec.strategy.in_place())
    }

    /// The ready machines of the current template, up to the target.
    pub(crate) fn updated(&self) -> usize {
        let updated = self.machines.iter().filter(|m| m.ready && !m.needs_update);
        updated.count().min(self.target)
    }

    /// How many machines may be missing from the target.
    pub(super) fn max_unavailable(&self) -> usize {
        let limits = self.deployment.spec.strategy.limits();
        self.share(limits.and_then(|l| l.max_unavailable.as_ref()), false)
    }

    pub(super) fn max_surge(&self) -> usize {
        let limits = self.deployment.spec.strategy.limits();
        self.share(limits.and_then(|l| l.max_surge.as_ref()), true)
    }

    fn share(&self, limit: Option<&IntOrString>, round_up: bool) -> usize {
        let machines = Limit::resolve(limit, self.deployment.spec.replicas, round_up);
        machines.try_into().unwrap_or(0)
    }

    /// Why MCM would create no machine for it.
    pub(super) fn blockage(&self) -> Option<String> {
        let mut conditions = self.deployment.status.conditions.iter();
        let frozen = conditions.find(|c| c.type_ == "Frozen" && c.status == "True");
        if self.deployment.metadata.is_deleting() {
            None
        } else if self.has_class {
            frozen.map(|c| format!("machine-controller-manager has frozen it: {}", c.message))
        } else {
            let class = &self.deployment.spec.template.spec.class.name;
            Some(format!(
                "its MachineClass {class} is missing, until the Worker is reconciled"
            ))
        }
    }
}

impl Member {
    fn new(machine: Machine, detached: bool, outdated: bool) -> Self {
        let (metadata, status) = (&machine.metadata, &machine.status);
        let phase = match status.current_status.phase.as_str() {
            _ if metadata.is_deleting() => "Terminating",
            "" => "Creating",
            phase => phase,
        };
        let ready = phase == "Running";
        let unhealthy = matches!(
            phase,
            "Failed" | "CrashLoopBackOff" | "Unknown" | "InPlaceUpdateFailed"
        );
        Self {
            name: metadata.name().into(),
            node: metadata.label("node").and_then(present),
            provider_id: present(&machine.spec.provider_id),
            phase: phase.into(),
            ready,
            needs_update: outdated || detached,
            detached,
            failing: unhealthy || (!ready && status.last_operation.state == "Failed"),
            message: present(&status.last_operation.description),
            created: metadata.creation_timestamp.as_ref().map(|time| time.0),
            node_state: None,
            volumes: Vec::new(),
            machine,
        }
    }

    pub(super) fn is_deleting(&self) -> bool {
        self.machine.metadata.is_deleting()
    }

    /// Whether it takes new pods, as far as is known.
    pub(super) fn serves(&self) -> bool {
        self.ready && (self.node_state.as_ref()).is_none_or(|node| node.ready && !node.cordoned)
    }
}
