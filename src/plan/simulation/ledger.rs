//! The disruptions that were announced, against which every running machine that goes is checked.
//!
//! A write may remove only the machines that its decision lists for its deployment, which is what
//! `plan` or a command's dry run would have printed at that moment.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::{Disruption, DisruptionKind};

#[derive(Default)]
pub(super) struct Ledger {
    /// Machines that may go, by name.
    named: BTreeSet<String>,
    /// Sets whose machines may go, because their deployment has rolled on.
    retired: BTreeSet<String>,
    /// Deployments that may go with all their machines.
    removed: BTreeSet<String>,
    /// How many more machines each deployment may lose, of MCM's choice.
    shrinks: BTreeMap<String, i32>,
}

/// What a write has done to a deployment.
pub(super) struct Write<'a> {
    pub(super) deployment: &'a str,
    /// The names of the sets of its template before and after.
    pub(super) sets: (String, String),
    pub(super) fewer_replicas: i32,
    pub(super) deleted: bool,
}

impl Ledger {
    pub(super) fn announce_machines(&mut self, disruptions: &[Disruption]) {
        use DisruptionKind::{Deletion, Replacement};
        let by_name =
            |d: &&Disruption| matches!(d.kind, Deletion | Replacement) || d.deployment.is_empty();
        let machines = disruptions.iter().filter(by_name).flat_map(|d| &d.machines);
        self.named.extend(machines.cloned());
    }

    pub(super) fn announce(&mut self, write: Write, disruptions: &[Disruption]) {
        use DisruptionKind::{Hibernation, Removal, Roll, Shrink};
        let name = write.deployment;
        let has = |test: fn(&DisruptionKind) -> bool| {
            (disruptions.iter()).any(|d| d.deployment == name && test(&d.kind))
        };
        if !write.deleted {
            self.removed.remove(name);
        } else if has(|kind| matches!(kind, Removal | Hibernation)) {
            self.removed.insert(name.into());
        }
        let (old, new) = write.sets;
        if old != new && has(|kind| matches!(kind, Roll { .. } | Hibernation)) {
            self.retired.insert(old);
        }
        if has(|kind| matches!(kind, Shrink { .. } | Hibernation)) {
            self.allow_shrink(name, write.fewer_replicas);
        }
    }

    pub(super) fn allow_shrink(&mut self, deployment: &str, machines: i32) {
        *self.shrinks.entry(deployment.into()).or_default() += machines.max(0);
    }

    /// Why a running machine may go. It panics if nothing has said so.
    pub(super) fn account_for(
        &mut self,
        machine: &str,
        set: &str,
        deployment: &str,
    ) -> &'static str {
        if self.named.contains(machine) {
            return "name";
        }
        if self.retired.contains(set) {
            return "roll";
        }
        if self.removed.contains(deployment) {
            return "removal";
        }
        let left = self.shrinks.entry(deployment.into()).or_default();
        assert!(*left > 0, "{machine} goes, and was in no disruption");
        *left -= 1;
        // A migration may bring it back to life.
        self.named.insert(machine.into());
        "shrink"
    }
}
