//! Machine-controller-manager, one small step at a time.
//!
//! It is harsher than the real one: no finalizer protects a class, and a set or a deployment goes
//! while its machines are still draining.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use super::dice::Dice;
use super::world::{World, mark_deleted, set_name};
use crate::api::machine::{Condition, DeploymentStatus, Machine, MachineDeployment, MachineSet};
use crate::api::{Meta, ObjectMeta, names};

type Step = fn(&mut World, &str) -> bool;

/// Takes one of the steps that are possible. False if there is none.
pub(super) fn step(world: &mut World, dice: &mut Dice) -> bool {
    if !world.mcm_runs {
        return false;
    }
    assert!(
        world.vms.iter().all(|vm| world.machines.contains_key(vm)),
        "MCM deletes a VM as an orphan"
    );

    let with = |step: Step| move |name: &String| (step, name.clone());
    let mut steps: Vec<(Step, String)> = world.deployments.keys().map(with(roll)).collect();
    steps.extend(world.deployments.keys().map(with(report)));
    steps.extend(world.sets.keys().map(with(fill)));
    steps.extend(world.machines.keys().map(with(run)));
    while !steps.is_empty() {
        let (step, name) = steps.swap_remove(dice.below(steps.len()));
        if step(world, &name) {
            return true;
        }
    }
    false
}

fn owner(kind: &str, name: &str) -> Vec<OwnerReference> {
    vec![OwnerReference {
        kind: kind.into(),
        name: name.into(),
        ..OwnerReference::default()
    }]
}

fn sets_of<'a>(world: &'a World, deployment: &'a str) -> impl Iterator<Item = &'a MachineSet> {
    world
        .sets
        .values()
        .filter(move |set| set.metadata.label("name") == Some(deployment))
}

/// Those that are not draining.
fn machines_of<'a>(world: &'a World, set: &'a MachineSet) -> impl Iterator<Item = &'a Machine> {
    world
        .machines
        .values()
        .filter(move |m| m.metadata.label(names::TEMPLATE_HASH_LABEL) == Some(set.metadata.name()))
        .filter(|m| !m.metadata.is_deleting())
}

fn count<T>(items: impl Iterator<Item = T>) -> i32 {
    items.count().try_into().unwrap()
}

fn running(world: &World, set: &MachineSet) -> i32 {
    count(
        machines_of(world, set).filter(|machine| machine.status.current_status.phase == "Running"),
    )
}

fn roll(world: &mut World, name: &str) -> bool {
    let MachineDeployment { metadata, spec, .. } = &world.deployments[name];
    let current = set_name(&spec.template);
    let ownerless = sets_of(world, name).find(|set| set.metadata.owner_references.is_none());
    if let Some(set) = ownerless.filter(|_| !metadata.is_deleting()) {
        let set = set.metadata.name().to_owned();
        let set = world.sets.get_mut(&set).unwrap();
        set.metadata.owner_references = Some(owner("MachineDeployment", name));
        return true;
    }
    if metadata.is_deleting() {
        let standing = sets_of(world, name)
            .find(|set| set.metadata.owner_references.is_some() && !set.metadata.is_deleting())
            .map(|set| set.metadata.name().to_owned());
        if let Some(set) = standing {
            mark_deleted(&mut world.sets.get_mut(&set).unwrap().metadata);
            return true;
        }
        let owned = sets_of(world, name).filter(|set| set.metadata.owner_references.is_some());
        return count(owned) == 0 && world.deployments.remove(name).is_some();
    }
    if spec.paused {
        return scale_paused(world, name);
    }
    let Some(new) = world.sets.get(&current) else {
        let mut labels = spec.template.metadata.labels.clone();
        labels.insert(names::TEMPLATE_HASH_LABEL.into(), current.clone());
        let mut set = MachineSet::default();
        (set.metadata.name, set.metadata.labels) = (Some(current.clone()), Some(labels));
        set.metadata.owner_references = Some(owner("MachineDeployment", name));
        set.spec.template = spec.template.clone();
        world.sets.insert(current, set);
        return true;
    };
    if new.metadata.is_deleting() {
        return false;
    }
    let revision = |set: &MachineSet| {
        set.metadata
            .annotation(names::REVISION)?
            .parse::<u64>()
            .ok()
    };
    let others = sets_of(world, name).filter(|set| set.metadata.name() != current);
    let latest = others.filter_map(revision).max().unwrap_or(0);
    if revision(new) <= Some(latest) {
        let metadata = &mut world.sets.get_mut(&current).unwrap().metadata;
        metadata.annotate(names::REVISION, Some((latest + 1).to_string()));
        return true;
    }
    let total: i32 = sets_of(world, name).map(|set| set.spec.replicas).sum();
    let available: i32 = sets_of(world, name)
        .map(|set| running(world, set).min(set.spec.replicas))
        .sum();
    let spare = |set: &&MachineSet| {
        set.spec.replicas == 0
            || available > spec.replicas
            || running(world, set) < set.spec.replicas
    };
    let old = sets_of(world, name)
        .filter(|set| set.metadata.name() != current && !set.metadata.is_deleting())
        .find(spare);
    let (set, replicas) = match old {
        _ if new.spec.replicas > spec.replicas => (current, spec.replicas),
        _ if new.spec.replicas < spec.replicas && total <= spec.replicas => {
            (current, new.spec.replicas + 1)
        }
        Some(old) => (old.metadata.name().into(), old.spec.replicas - 1),
        None => return false,
    };
    let set = world.sets.get_mut(&set).unwrap();
    set.spec.replicas = replicas.max(0);
    if replicas < 0 {
        mark_deleted(&mut set.metadata);
    }
    true
}

/// Follows the replicas of a paused deployment, with a surge of 1.
fn scale_paused(world: &mut World, name: &str) -> bool {
    let spec = &world.deployments[name].spec;
    let standing = || sets_of(world, name).filter(|set| !set.metadata.is_deleting());
    let new = standing().find(|set| set.metadata.name() == set_name(&spec.template));
    let active: Vec<&MachineSet> = standing().filter(|set| set.spec.replicas > 0).collect();
    let room = spec.replicas + 1 - active.iter().map(|set| set.spec.replicas).sum::<i32>();
    let is_full = |set: &MachineSet| [set.spec.replicas, running(world, set)] == [spec.replicas; 2];
    let change = if active.len() < 2 {
        let only = active.first().copied().or(new).or(standing().last());
        only.map(|set| (set, spec.replicas))
    } else if let Some(new) = new.filter(|new| is_full(new)) {
        let old = active
            .iter()
            .find(|set| set.metadata.name != new.metadata.name);
        old.map(|old| (*old, 0))
    } else {
        let largest = active.iter().copied().max_by_key(|set| set.spec.replicas);
        let set = new.filter(|_| room > 0).or(largest);
        set.map(|set| (set, set.spec.replicas + room.signum()))
    };
    let Some((set, replicas)) = change else {
        return false;
    };
    let set = set.metadata.name().to_owned();
    std::mem::replace(
        &mut world.sets.get_mut(&set).unwrap().spec.replicas,
        replicas,
    ) != replicas
}

fn report(world: &mut World, name: &str) -> bool {
    let MachineDeployment {
        metadata,
        spec,
        status: old,
    } = &world.deployments[name];
    let sum = |value: &dyn Fn(&MachineSet) -> i32| sets_of(world, name).map(value).sum::<i32>();
    let available = sum(&|set| running(world, set));
    let status = DeploymentStatus {
        observed_generation: metadata.generation.unwrap(),
        replicas: sum(&|set| set.status.replicas),
        updated_replicas: world
            .sets
            .get(&set_name(&spec.template))
            .map_or(0, |set| set.status.replicas),
        available_replicas: available,
        unavailable_replicas: (sum(&|set| set.spec.replicas) - available).max(0),
        conditions: vec![Condition {
            type_: "Available".into(),
            status: if available >= spec.replicas {
                "True"
            } else {
                "False"
            }
            .into(),
            ..Condition::default()
        }],
        ..DeploymentStatus::default()
    };
    let changed = status != *old;
    if changed {
        world.deployments.get_mut(name).unwrap().status = status;
        world.touch(name, false);
    }
    changed
}

fn fill(world: &mut World, name: &str) -> bool {
    let set = &world.sets[name];
    let (has, wants) = (
        count(machines_of(world, set)),
        if set.metadata.is_deleting() {
            0
        } else {
            set.spec.replicas
        },
    );
    let ownerless =
        machines_of(world, set).find(|machine| machine.metadata.owner("MachineSet").is_none());
    if let Some(machine) = ownerless {
        let key = machine.metadata.name().to_owned();
        let machine = world.machines.get_mut(&key).unwrap();
        machine.metadata.owner_references = Some(owner("MachineSet", name));
    } else if has > wants {
        let order = |machine: &&Machine| {
            let first = machine.metadata.annotation(names::MACHINE_PRIORITY) == Some("1");
            let preserved = machine.metadata.annotation(names::PRESERVE) == Some("now");
            (
                preserved,
                !first,
                machine.status.current_status.phase == "Running",
            )
        };
        let victim = machines_of(world, set).min_by_key(order).unwrap();
        let victim = victim.metadata.name().to_owned();
        world.end_machine(&victim);
    } else if has < wants {
        world.version += 1;
        let machine = format!("{name}-{}", world.version);
        let mut spec = set.spec.template.spec.clone();
        spec.provider_id.clone_from(&machine);
        let metadata = ObjectMeta {
            name: Some(machine.clone()),
            labels: set.metadata.labels.clone(),
            owner_references: Some(owner("MachineSet", name)),
            ..ObjectMeta::default()
        };
        world.vms.insert(machine.clone());
        world.machines.insert(
            machine,
            Machine {
                metadata,
                spec,
                ..Machine::default()
            },
        );
    } else if set.metadata.is_deleting() {
        world.sets.remove(name);
    } else if set.status.replicas != has {
        world.sets.get_mut(name).unwrap().status.replicas = has;
    } else {
        return false;
    }
    true
}

fn run(world: &mut World, name: &str) -> bool {
    let machine = world.machines.get_mut(name).unwrap();
    let class = &machine.spec.class.name;
    assert!(
        world.classes.contains_key(class) && world.secrets.contains_key(class),
        "{name} has no class"
    );
    if machine.metadata.is_deleting() {
        world.vms.remove(name);
        return world.machines.remove(name).is_some();
    }
    let is_bad = world.bad_image && world.classes[class].provider_spec["image"] == "os:3";
    let phase = &mut machine.status.current_status.phase;
    let next = if is_bad && !phase.is_empty() {
        "Unknown"
    } else {
        "Running"
    };
    std::mem::replace(phase, next.into()) != next
}
