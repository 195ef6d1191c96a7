//! Machine-controller-manager, one small step at a time.
//!
//! It is harsher than the real one: no finalizer protects a class, and a set or a deployment goes
//! while its machines are still draining.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use super::Dice;
use super::world::{World, mark_deleted};
use crate::api::machine::{Condition, DeploymentStatus, Machine, MachineDeployment, MachineSet};
use crate::api::{Meta, ObjectMeta};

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

fn child(name: &str, labels: &ObjectMeta, owner: Option<&str>) -> ObjectMeta {
    let owner = owner.map(|name| {
        vec![OwnerReference {
            kind: "MachineSet".into(),
            name: name.into(),
            ..OwnerReference::default()
        }]
    });
    ObjectMeta {
        name: Some(name.into()),
        labels: labels.labels.clone(),
        owner_references: owner,
        ..ObjectMeta::default()
    }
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
        .filter(move |m| m.spec.class == set.spec.template.spec.class && !m.metadata.is_deleting())
}

fn count<T>(items: impl Iterator<Item = T>) -> i32 {
    items.count().try_into().unwrap()
}

fn running(world: &World, set: &MachineSet) -> i32 {
    count(
        machines_of(world, set).filter(|machine| machine.status.current_status.phase == "Running"),
    )
}

/// A set is named after its class.
fn roll(world: &mut World, name: &str) -> bool {
    let MachineDeployment { metadata, spec, .. } = &world.deployments[name];
    let class = spec.template.spec.class.name.clone();
    if metadata.is_deleting() {
        let standing = sets_of(world, name)
            .find(|set| !set.metadata.is_deleting())
            .map(|set| set.metadata.name().to_owned());
        if let Some(set) = standing {
            mark_deleted(&mut world.sets.get_mut(&set).unwrap().metadata);
            return true;
        }
        return count(sets_of(world, name)) == 0 && world.deployments.remove(name).is_some();
    }
    let Some(new) = world.sets.get(&class) else {
        let labels = ObjectMeta {
            labels: Some(spec.template.metadata.labels.clone()),
            ..ObjectMeta::default()
        };
        let mut set = MachineSet {
            metadata: child(&class, &labels, None),
            ..MachineSet::default()
        };
        set.spec.template = spec.template.clone();
        world.sets.insert(class, set);
        return true;
    };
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
        .filter(|set| set.metadata.name() != class && !set.metadata.is_deleting())
        .find(spare);
    let (set, replicas) = match old {
        _ if new.spec.replicas > spec.replicas => (class, spec.replicas),
        _ if new.spec.replicas < spec.replicas && total <= spec.replicas => {
            (class, new.spec.replicas + 1)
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
            .get(&spec.template.spec.class.name)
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
        let adopted = child(machine.metadata.name(), &machine.metadata, Some(name));
        let key = adopted.name().to_owned();
        world.machines.get_mut(&key).unwrap().metadata = adopted;
    } else if has > wants {
        let victim = machines_of(world, set)
            .min_by_key(|m| m.status.current_status.phase == "Running")
            .unwrap()
            .metadata
            .name()
            .to_owned();
        mark_deleted(&mut world.machines.get_mut(&victim).unwrap().metadata);
    } else if has < wants {
        world.version += 1;
        let machine = format!("{name}-{}", world.version);
        let mut spec = set.spec.template.spec.clone();
        spec.provider_id.clone_from(&machine);
        let metadata = child(&machine, &set.metadata, Some(name));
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
    std::mem::replace(&mut machine.status.current_status.phase, "Running".into()) != "Running"
}
