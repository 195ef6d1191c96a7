//! One namespace and its cloud. It takes writes as the API server does, and judges them.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::dice::Dice;
use super::ledger::{Ledger, Write};
use crate::api::machine::{Machine, MachineDeployment, MachineSet, MachineTemplate};
use crate::api::status::Bounds;
use crate::api::storage::BoundVolume;
use crate::api::{Kind, MachineClass, Meta, ObjectMeta, Secret, names};
use crate::machines::{Observed, Snapshot};
use crate::plan::{Change, Desired, Disruption, SavedMachines, Verb, migrate};

#[derive(Default)]
pub(super) struct World {
    pub(super) deployments: BTreeMap<String, MachineDeployment>,
    pub(super) sets: BTreeMap<String, MachineSet>,
    pub(super) machines: BTreeMap<String, Machine>,
    pub(super) classes: BTreeMap<String, MachineClass>,
    pub(super) secrets: BTreeMap<String, Secret>,
    /// By the name of their machine.
    pub(super) vms: BTreeSet<String>,
    pub(super) mcm_runs: bool,
    /// The node groups as the autoscaler knows them.
    pub(super) published: Vec<Bounds>,
    pub(super) version: u64,
    pub(super) log: Vec<String>,
    pub(super) volumes: Vec<BoundVolume>,
    /// The machines whose volumes someone has agreed to lose.
    pub(super) expendable: BTreeSet<String>,
    /// A take-over awaits consent, so the controller may take no machine.
    pub(super) untouchable: bool,
    /// A machine of the third image goes bad after it has joined.
    pub(super) bad_image: bool,
    /// The rolls that writes have started, each with its deployment and the reasons of its Events.
    pub(super) starts: Vec<(String, Vec<&'static str>)>,
    ledger: Ledger,
}

pub(super) fn mark_deleted(metadata: &mut ObjectMeta) {
    metadata.deletion_timestamp = Some(Time(jiff::Timestamp::UNIX_EPOCH));
}

/// The name of the set that MCM makes for a template.
pub(super) fn set_name(template: &MachineTemplate) -> String {
    let stamp = template.metadata.annotations.values().map(String::as_str);
    std::iter::once(&*template.spec.class.name)
        .chain(stamp)
        .collect()
}

impl World {
    pub(super) fn new() -> Self {
        Self {
            mcm_runs: true,
            ..Self::default()
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot::new(
            self.deployments.values(),
            self.sets.values(),
            self.machines.values(),
        )
    }

    /// A claim binds a volume on one of the machines, if there are any.
    pub(super) fn bind_volume(&mut self, dice: &mut Dice) {
        let machine = dice.pick(self.machines.values().collect());
        let Some(Machine { metadata, .. }) = machine.filter(|_| dice.below(2) == 0) else {
            return;
        };
        self.log.push(format!("bind: {}", metadata.name()));
        self.volumes.push(BoundVolume {
            volume: Some("volume".into()),
            claim: Some("claim".into()),
            machine: Some(metadata.name().into()),
            deployment: metadata.label(names::DEPLOYMENT_LABEL).map(Into::into),
            pool: "one".into(),
            ..BoundVolume::default()
        });
    }

    /// Begins the deletion of a machine, for whoever asks.
    pub(super) fn end_machine(&mut self, name: &str) {
        let Some(machine) = self
            .machines
            .get_mut(name)
            .filter(|m| !m.metadata.is_deleting())
        else {
            return;
        };
        mark_deleted(&mut machine.metadata);
        let label = |key| machine.metadata.label(key).unwrap();
        if machine.status.current_status.phase == "Running" {
            let (set, deployment) = (
                label(names::TEMPLATE_HASH_LABEL),
                label(names::DEPLOYMENT_LABEL),
            );
            let why = self.ledger.account_for(name, set, deployment);
            self.log.push(format!("gone by {why}: {name}"));
        }
        let lost = self
            .volumes
            .extract_if(.., |volume| volume.is_on(name, None));
        assert!(
            lost.count() == 0 || self.expendable.contains(name),
            "{name} takes a bound volume along"
        );
    }

    pub(super) fn observe(&self) -> Observed {
        let mut observed = Observed::default();
        (0..5).for_each(|kind| self.read(kind, &mut observed));
        observed
    }

    /// Reads one of the five kinds into `observed`.
    pub(super) fn read(&self, kind: usize, observed: &mut Observed) {
        let snapshot = &mut observed.snapshot;
        match kind {
            0 => {
                snapshot.deployments = self
                    .deployments
                    .iter()
                    .map(|(name, d)| (name.clone(), d.into()))
                    .collect();
                observed.deployments.clone_from(&self.deployments);
            }
            1 => {
                observed.sets.clone_from(&self.sets);
                snapshot.sets = self
                    .sets
                    .iter()
                    .map(|(name, s)| (name.clone(), s.into()))
                    .collect();
            }
            2 => {
                observed.machines.clone_from(&self.machines);
                snapshot.machines = self
                    .machines
                    .iter()
                    .map(|(name, m)| (name.clone(), m.into()))
                    .collect();
            }
            3 => observed.classes.clone_from(&self.classes),
            _ => {
                observed.secrets.clone_from(&self.secrets);
                observed.mcm =
                    serde_json::from_value(json!({"spec": {"replicas": i32::from(self.mcm_runs)}}))
                        .unwrap();
            }
        }
    }

    /// Gives a deployment a new version, and a new generation if its spec has changed.
    pub(super) fn touch(&mut self, name: &str, spec: bool) {
        self.version += 1;
        if let Some(MachineDeployment { metadata, .. }) = self.deployments.get_mut(name) {
            metadata.resource_version = Some(self.version.to_string());
            metadata.generation = Some(metadata.generation.unwrap_or(0) + i64::from(spec));
        }
    }

    pub(super) fn autoscale(&mut self, dice: &mut Dice) {
        let Some(Bounds {
            name,
            minimum,
            maximum,
            ..
        }) = dice.pick(self.published.clone())
        else {
            return;
        };
        // It leaves the nodes with bound volumes alone.
        let keeps = (self.volumes.iter()).any(|volume| volume.deployment.as_ref() == Some(&name));
        if let Some(deployment) = self.deployments.get_mut(&name) {
            let (before, after) = (deployment.spec.replicas, dice.within(minimum, maximum));
            deployment.spec.replicas = if keeps { after.max(before) } else { after };
            self.ledger
                .allow_shrink(&name, before - deployment.spec.replicas);
            self.log.push(format!(
                "autoscaler: {name} to {}",
                deployment.spec.replicas
            ));
            self.touch(&name, true);
        }
    }

    /// Moves to a seed that has nothing but the saved state. The VMs run on.
    pub(super) fn migrate(&mut self) -> SavedMachines {
        for change in migrate::prepare(&self.observe(), &[]).unwrap() {
            self.write_for_operator(&change, &[]);
        }
        let sets = self.sets.values().map(|s| json!({"metadata": s.metadata, "spec": {"replicas": s.spec.replicas, "template": s.spec.template}}));
        let machines = self
            .machines
            .values()
            .map(|m| json!({"metadata": m.metadata, "spec": m.spec}));
        let saved = SavedMachines::of(
            &self.snapshot(),
            &sets.collect::<Vec<_>>(),
            &machines.collect::<Vec<_>>(),
        );
        self.log.push("migrate".into());
        (self.deployments, self.sets, self.machines, self.classes) = Default::default();
        (self.secrets, self.published, self.mcm_runs) = Default::default();
        saved
    }

    /// Carries out a write of a command.
    pub(super) fn write_for_operator(&mut self, change: &Change, disruptions: &[Disruption]) {
        self.log.push(format!("operator: {}", change.reason));
        self.ledger.announce_machines(disruptions);
        match &change.verb {
            _ if change.kind == Kind::MACHINE_DEPLOYMENT => {
                self.write_deployment(&change.name, &change.verb, disruptions);
            }
            Verb::Patch(patch) => self.patch_machine(&change.name, patch),
            _ => self.end_machine(&change.name),
        }
    }

    fn patch_machine(&mut self, name: &str, patch: &Value) {
        if let Some(machine) = self.machines.get_mut(name) {
            machine.metadata = patched(&machine.metadata, &patch["metadata"]);
        }
    }

    /// Carries out a controller's write. `desired` is `None` in a deletion. False on a conflict.
    pub(super) fn write(
        &mut self,
        change: &Change,
        desired: Option<&Desired>,
        disruptions: &[Disruption],
    ) -> bool {
        let Change {
            kind, name, verb, ..
        } = change;
        self.log.push(format!(
            "{} {}: {name} ({})",
            verb.name(),
            kind.name,
            change.reason
        ));
        let all_go = desired.is_none_or(|desired| desired.hibernating);
        match (&*kind.name, verb) {
            ("MachineDeployment", _) => {
                let before = self.deployments.get(name).cloned();
                let landed = self.write_deployment(name, verb, disruptions);
                if landed && change.roll.is_some() {
                    let reasons = change.events.iter().map(|event| event.reason);
                    self.starts.push((name.clone(), reasons.collect()));
                }
                if let Some(desired) = desired.filter(|_| landed) {
                    self.judge(name, before.as_ref(), desired);
                }
                landed
            }
            ("MachineClass", Verb::Delete { .. }) => {
                self.assert_unused(name);
                self.classes.remove(name);
                true
            }
            ("Secret", Verb::Delete { .. }) => {
                self.assert_unused(name);
                assert!(
                    !self.classes.contains_key(name),
                    "a Secret goes before its class"
                );
                self.secrets.remove(name);
                true
            }
            ("Machine", Verb::Create(object)) => {
                assert!(self.vms.contains(name), "a machine is revived");
                create(&mut self.machines, name, object)
            }
            ("Machine", Verb::Patch(patch)) => {
                let label = &patch["metadata"]["labels"][names::FORCE_DELETION_LABEL];
                assert!(all_go || label.is_null(), "a machine will not be drained");
                self.patch_machine(name, patch);
                true
            }
            ("Machine" | "MachineSet", Verb::Delete { .. }) => {
                assert!(all_go, "a machine is lost");
                self.ledger.announce_machines(disruptions);
                self.end_machine(name);
                if let Some(set) = self.sets.get_mut(name) {
                    mark_deleted(&mut set.metadata);
                }
                true
            }
            ("MachineSet", Verb::Create(object)) => create(&mut self.sets, name, object),
            ("MachineSet", Verb::PatchStatus(patch)) => {
                let replicas = patch["status"]["replicas"].as_i64().unwrap();
                self.sets.get_mut(name).unwrap().status.replicas = replicas.try_into().unwrap();
                true
            }
            ("Secret", Verb::CreateSecret(secret)) => create(&mut self.secrets, name, secret),
            ("MachineClass", Verb::Create(object)) => {
                assert!(
                    self.secrets.contains_key(name),
                    "a class comes before its Secret"
                );
                create(&mut self.classes, name, object)
            }
            // The order of the zones has changed.
            ("MachineClass", Verb::Patch(patch)) => {
                if let Some(class) = self.classes.get_mut(name) {
                    *class = patched(class, patch);
                }
                true
            }
            _ => panic!("nothing has changed that would explain this write"),
        }
    }

    /// False on a conflict.
    fn write_deployment(&mut self, name: &str, verb: &Verb, disruptions: &[Disruption]) -> bool {
        let before = self.deployments.get(name).map(|live| live.spec.clone());
        match (verb, self.deployments.get_mut(name)) {
            (Verb::Create(object), None) => drop(create(&mut self.deployments, name, object)),
            (Verb::Create(_), Some(_)) => return false,
            (Verb::Patch(patch), Some(live)) => {
                let version = patch["metadata"]["resourceVersion"].as_str();
                if version.is_some() && version != live.metadata.resource_version.as_deref() {
                    return false;
                }
                *live = patched(live, patch);
            }
            (Verb::Delete { .. }, Some(live)) => mark_deleted(&mut live.metadata),
            (_, None) | (Verb::PatchStatus(_) | Verb::CreateSecret(_), _) => return true,
        }
        let MachineDeployment { metadata, spec, .. } = &self.deployments[name];
        let (old, deleted) = (before.as_ref().unwrap_or(spec), metadata.is_deleting());
        let write = Write {
            deployment: name,
            sets: (set_name(&old.template), set_name(&spec.template)),
            fewer_replicas: old.replicas - spec.replicas,
            deleted,
        };
        let changed = deleted || before.as_ref() != Some(spec);
        self.ledger.announce(write, disruptions);
        self.touch(name, changed);
        true
    }

    /// What must hold after the controller has written a deployment for `desired`.
    fn judge(&mut self, name: &str, before: Option<&MachineDeployment>, desired: &Desired) {
        let Some(MachineDeployment { metadata, spec, .. }) = self.deployments.get(name) else {
            return;
        };
        let zone = desired
            .zones
            .iter()
            .find(|zone| zone.deployment_name() == name);
        let class = &spec.template.spec.class.name;
        if metadata.is_deleting() {
            assert!(
                zone.is_none() && desired.invalid.is_empty(),
                "a deployment is lost"
            );
        } else {
            assert!(
                self.classes.contains_key(class),
                "a deployment has no class"
            );
        }
        let Some(old) = before
            .map(|before| &before.spec)
            .filter(|_| !desired.hibernating)
        else {
            let unnamed = before.is_none() && zone.is_none();
            return self
                .log
                .extend(unnamed.then(|| "restored without a pool".into()));
        };
        let decided =
            zone.is_some_and(|z| (z.bounds.minimum..=z.bounds.maximum).contains(&old.replicas));
        assert!(
            !decided || spec.replicas == old.replicas,
            "a decision of the autoscaler is undone"
        );
        let takes = metadata.is_deleting()
            || spec.replicas < old.replicas
            || *class != old.template.spec.class.name;
        assert!(
            !(self.untouchable && takes && old.replicas > 0),
            "a take-over takes machines"
        );
    }

    fn assert_unused(&self, class: &str) {
        let machines = self.machines.values().map(|machine| &machine.spec);
        let deployments = self
            .deployments
            .values()
            .filter(|d| !d.metadata.is_deleting());
        let mut specs = machines.chain(deployments.map(|d| &d.spec.template.spec));
        assert!(
            specs.all(|spec| spec.class.name != class),
            "a class in use is deleted"
        );
    }

    /// What must hold when a pass for `desired` reports success.
    pub(super) fn assert_done(&self, desired: &Desired) {
        assert!(
            !desired.hibernating || self.vms.is_empty(),
            "asleep with machines"
        );
        for machine in self.machines.values() {
            assert!(
                desired
                    .zones
                    .iter()
                    .any(|zone| zone.class_name() == machine.spec.class.name),
                "success in mid-roll"
            );
            let label = machine.metadata.label(names::FORCE_DELETION_LABEL);
            assert!(
                label.is_none() || machine.metadata.is_deleting(),
                "the next roll skips a drain"
            );
        }
        for zone in desired.zones.iter().filter(|_| !desired.hibernating) {
            assert_eq!(
                self.deployments[zone.deployment_name()]
                    .spec
                    .template
                    .spec
                    .class
                    .name,
                zone.class_name()
            );
        }
    }
}

fn create<T: DeserializeOwned>(
    objects: &mut BTreeMap<String, T>,
    name: &str,
    object: &impl Serialize,
) -> bool {
    !objects.contains_key(name)
        && objects
            .insert(name.into(), T::deserialize(json!(object)).unwrap())
            .is_none()
}

fn patched<T: Serialize + DeserializeOwned>(live: &T, patch: &Value) -> T {
    fn merge(target: &mut Value, patch: &Value) {
        let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
            return target.clone_from(patch);
        };
        for (key, change) in changes {
            merge(fields.entry(key).or_insert(Value::Null), change);
        }
        fields.retain(|_, field| !field.is_null());
    }
    let mut object = json!(live);
    merge(&mut object, patch);
    serde_json::from_value(object).unwrap()
}
