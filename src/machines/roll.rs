//! How far each zone has come on the way to its deployment's template.

use std::collections::BTreeMap;

use super::{DeploymentState, MachineState, Snapshot, Stage};

/// The machines of one zone, by whether they are of its present template.
#[derive(Clone, Debug, Default)]
pub(crate) struct ZoneRoll<'a> {
    /// Those of the present template that are not being deleted, with their names.
    pub(crate) new: Vec<(&'a str, &'a MachineState)>,
    /// Those of earlier templates, also while they drain. A preserved one is left out.
    pub(crate) old: Vec<&'a MachineState>,
    /// Machines of an earlier template are left.
    pub(crate) under_way: bool,
    /// It has all its machines, and no old one.
    pub(crate) whole: bool,
    /// MCM has made a MachineSet for it.
    pub(crate) has_set: bool,
    /// How many machines have joined and still count towards its replicas.
    pub(crate) joined: i32,
}

impl ZoneRoll<'_> {
    /// The old machines that MCM has yet to remove.
    pub(crate) fn standing(&self) -> impl Iterator<Item = &MachineState> {
        self.old.iter().copied().filter(|machine| !machine.deleting)
    }

    /// The steps that are left of the roll. Only real progress lowers it, and a machine that is
    /// created again and again does not.
    pub(crate) fn steps_left(&self, desired: i32) -> usize {
        let ready = self.new.iter().filter(|(_, m)| m.is_ready()).count();
        let missing = usize::try_from(desired).unwrap_or(0).saturating_sub(ready);
        self.old.len() + self.standing().count() + missing
    }

    fn conclude(&mut self, state: &DeploymentState, in_old_sets: bool) {
        // MCM's counters are the only evidence where no Machine is known.
        if self.new.is_empty() && self.old.is_empty() {
            (self.under_way, self.joined) = (in_old_sets, state.available);
        } else {
            self.under_way = !self.old.is_empty();
        }
        self.whole = !self.under_way
            && state.observed_generation >= state.generation
            && state.available.saturating_add(state.preserved) >= state.desired;
    }
}

impl Snapshot {
    /// The roll of each deployment, by its name.
    pub(crate) fn rolls(&self) -> BTreeMap<&str, ZoneRoll<'_>> {
        let names = self.deployments.keys();
        let mut all: BTreeMap<&str, (ZoneRoll, bool)> = names
            .map(|name| (name.as_str(), Default::default()))
            .collect();
        for set in self.sets.values() {
            if let Some((roll, in_old_sets)) = all.get_mut(&*set.deployment) {
                roll.has_set = true;
                *in_old_sets |= self.is_emptying(set);
            }
        }
        for (name, machine) in &self.machines {
            let Some((roll, _)) = all.get_mut(self.deployment_of(machine)) else {
                continue;
            };
            let counts = machine.stage == Stage::Joined || machine.is_preserved();
            roll.joined += i32::from(counts && !machine.deleting);
            if self.is_outdated(machine) {
                roll.old
                    .extend((!machine.is_preserved()).then_some(machine));
            } else if !machine.deleting {
                roll.new.push((name, machine));
            }
        }
        let zones = all.into_iter().zip(self.deployments.values());
        zones
            .map(|((name, (mut roll, in_old_sets)), state)| {
                roll.conclude(state, in_old_sets);
                (name, roll)
            })
            .collect()
    }

    /// Whether any zone rolls or has a record of a roll. It looks at no machine, so it is cheap.
    pub(crate) fn has_rolls(&self) -> bool {
        self.deployments.values().any(|d| d.record.is_some())
            || self.sets.values().any(|set| self.is_emptying(set))
    }

    /// Whether `set` still has machines although its deployment has another template.
    fn is_emptying(&self, set: &super::SetState) -> bool {
        let deployment = self.deployments.get(&*set.deployment);
        (set.desired > 0 || set.current > 0)
            && deployment.is_some_and(|d| d.template != set.template)
    }
}
