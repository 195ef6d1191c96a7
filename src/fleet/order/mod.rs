//! What an operator's order takes from here, and what speaks against it.
//!
//! The steps follow from the live objects alone. A replacement, for one, goes through these states,
//! and any of them may be the first that a command sees:
//!
//! ```text
//! in its set ─detach─▶ detached, group short ─wait─▶ group whole ─delete─▶ draining ─wait─▶ gone
//! ```

mod roll;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::nodes::EXCLUDE_LABEL;
use super::{Error, Fleet, Group, Member};
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::delegate::closest;
use crate::plan::counted;
use crate::plan::listed;

/// Machines are given by the names of their Machine objects.
#[derive(Clone, Debug)]
pub(crate) enum Order {
    Delete(Vec<String>),
    DeleteGroup(String),
    Detach(Vec<String>),
    Deregister(Vec<String>),
    Replace(Vec<String>),
    /// `stamp` tells this roll from earlier ones.
    Roll {
        pool: String,
        stamp: Timestamp,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Decision {
    pub(crate) steps: Vec<Step>,
    /// What `--force` overrides.
    pub(crate) objections: Vec<String>,
    /// What `--accept-volume-loss` overrides.
    pub(crate) losses: Vec<String>,
    /// What nothing overrides.
    pub(crate) refusals: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub(crate) text: String,
    pub(super) act: Act,
}

/// Each write is guarded by the version in its metadata.
#[derive(Debug)]
pub(super) enum Act {
    Patch(Kind, ObjectMeta, Value),
    Delete(Kind, ObjectMeta),
    Wait,
}

/// The Machines that `typed` name, by their own names, their nodes' or their provider IDs, and
/// those of `typed` that seem to have gone already.
pub(crate) fn resolve(
    fleet: &Fleet,
    typed: &[String],
) -> Result<(Vec<String>, Vec<String>), Error> {
    let (mut found, mut missing): (Vec<String>, Vec<String>) = (Vec::new(), Vec::new());
    for name in typed {
        let members = || fleet.machines().map(|(_, member)| member);
        let alias = |m: &&Member| [&m.node, &m.provider_id].contains(&&Some(name.clone()));
        match (members().find(|m| m.name == *name)).or_else(|| members().find(alias)) {
            Some(member) if found.contains(&member.name) => {}
            Some(member) => found.push(member.name.clone()),
            None => missing.push(name.clone()),
        }
    }
    // An interrupted command is run again with the names of the machines that it has removed.
    let plausible = |name: &String| {
        let mut groups = fleet.groups();
        !found.is_empty() && groups.any(|group| name.starts_with(&format!("{}-", group.name)))
    };
    let (gone, unknown): (Vec<_>, Vec<_>) = missing.into_iter().partition(plausible);
    if unknown.is_empty() {
        return Ok((found, gone));
    }
    let namespace = &fleet.namespace;
    let refusal = |name| format!("{namespace} has no machine or node {name}; see `machines list`");
    Err(Error::Refused(unknown.iter().map(refusal).collect()))
}

impl Order {
    pub(crate) fn decide(&self, fleet: &Fleet) -> Decision {
        let mut decision = Decision::default();
        decision.refusals.extend(self.wrong_time(fleet));
        let chosen = self.chosen(fleet);
        match self {
            Self::Delete(_) => {
                for (_, member) in chosen.iter().filter(|(_, m)| !m.is_deleting()) {
                    decision.steps.push(delete(member));
                }
                decision.keep_available(fleet, &chosen, "use `machines replace`");
            }
            Self::DeleteGroup(name) => decision.delete_group(fleet, name),
            Self::Detach(_) => {
                for (group, member) in chosen {
                    decision.detach(group, member);
                }
            }
            Self::Deregister(_) => {
                for (_, member) in &chosen {
                    decision.deregister(member);
                }
                decision.keep_available(fleet, &chosen, "use `machines detach` first");
            }
            Self::Replace(_) => {
                for (group, member) in chosen {
                    decision.replace(group, member);
                }
            }
            Self::Roll { pool, stamp } => roll::decide(&mut decision, fleet, pool, *stamp),
        }
        decision.objections.dedup();
        if !decision.steps.is_empty() {
            decision.losses = self.losses(fleet);
        }
        decision
    }

    fn losses(&self, fleet: &Fleet) -> Vec<String> {
        let removals = self.removals(fleet);
        let holders = removals.iter().filter(|(_, m)| !m.volumes.is_empty());
        let holders = holders.map(|(_, member)| {
            let volumes = listed(&member.volumes, 5, ", ");
            format!(
                "removing {} would destroy {volumes}; move the data and delete the claims",
                member.name
            )
        });
        let unread = fleet.storage_error.iter().filter(|_| !removals.is_empty());
        let unread = unread.map(|error| format!("bound volumes are unknown: {error}"));
        holders.chain(unread).collect()
    }

    /// The machines that it is about and that still exist.
    fn chosen<'a>(&self, fleet: &'a Fleet) -> Vec<(Option<&'a Group>, &'a Member)> {
        let of = |wanted: &dyn Fn(&Group) -> bool| {
            let machines = fleet.machines();
            machines.filter(|(g, _)| g.is_some_and(wanted)).collect()
        };
        match self {
            Self::Delete(names)
            | Self::Detach(names)
            | Self::Deregister(names)
            | Self::Replace(names) => names
                .iter()
                .filter_map(|name| fleet.machines().find(|(_, m)| m.name == *name))
                .collect(),
            Self::DeleteGroup(name) => of(&|group| group.name == *name),
            Self::Roll { pool, .. } => of(&|group| group.pool.as_ref() == Some(pool)),
        }
    }

    /// The machines whose VMs it ends.
    pub(super) fn removals<'a>(&self, fleet: &'a Fleet) -> Vec<(Option<&'a Group>, &'a Member)> {
        let mut chosen = self.chosen(fleet);
        chosen.retain(|(_, member)| match self {
            Self::Detach(_) | Self::Deregister(_) => false,
            Self::Delete(_) | Self::Replace(_) => !member.is_deleting(),
            Self::DeleteGroup(_) | Self::Roll { .. } => !member.is_deleting() && !member.detached,
        });
        chosen
    }

    fn wrong_time(&self, fleet: &Fleet) -> Option<String> {
        let head = fleet.head.as_ref()?;
        let creates = matches!(self, Self::Detach(_) | Self::Replace(_) | Self::Roll { .. });
        if fleet.is_moving() {
            Some("the shoot is moving between seeds; wait until it is restored".into())
        } else if creates && head.metadata.is_deleting() {
            Some("the Worker is being deleted, so no machine would be created".into())
        } else {
            None
        }
    }
}

impl Decision {
    /// Objects if fewer machines would serve than the target less `maxUnavailable`. A detached
    /// machine counts: with a target of 3, it may go once three others are ready.
    fn keep_available(&mut self, fleet: &Fleet, going: &[(Option<&Group>, &Member)], cure: &str) {
        for group in fleet.groups() {
            let serving = group.machines.iter().filter(|member| member.serves());
            let (lost, left): (Vec<&Member>, Vec<&Member>) =
                serving.partition(|member| going.iter().any(|(_, m)| m.name == member.name));
            let allowed = group.max_unavailable();
            if !lost.is_empty() && left.len() < group.target.saturating_sub(allowed) {
                self.objections.push(format!(
                    "{} would have {} of {} ready, and its maxUnavailable is {allowed}; {cure}",
                    group.name,
                    left.len(),
                    counted(group.target, "machine"),
                ));
            }
        }
    }

    fn delete_group(&mut self, fleet: &Fleet, name: &str) {
        let Some(group) = fleet.groups().find(|group| group.name == name) else {
            let known = fleet.groups().map(|group| group.name.as_str());
            self.refusals.push(unknown("group", name, known));
            return;
        };
        let metadata = &group.deployment.metadata;
        if metadata.is_deleting() {
            return;
        }
        if group.wanted {
            self.objections.push(format!(
                "the Worker asks for {name}, and its next reconcile would create it again; remove \
                 the pool from the Worker"
            ));
        }
        let short = fleet
            .groups()
            .find(|other| other.wanted && other.name != name && other.ready < other.target);
        if let Some(short) = short.filter(|_| group.machines.iter().any(Member::serves)) {
            self.objections.push(format!(
                "{name} still serves while {} has {} of {} ready; wait for that group",
                short.name,
                short.ready,
                counted(short.target, "machine"),
            ));
        }
        let machines = counted(group.machines.len() - group.detached, "machine");
        self.steps.push(Step {
            text: format!("delete the group {name} with its {machines}"),
            act: Act::Delete(Kind::MACHINE_DEPLOYMENT, metadata.clone()),
        });
    }

    fn detach(&mut self, group: Option<&Group>, member: &Member) {
        let name = &member.name;
        if member.detached || member.is_deleting() {
            return;
        }
        let Some(group) = group.filter(|group| !group.deployment.metadata.is_deleting()) else {
            self.refusals.push(no_successor(name));
            return;
        };
        if let Some(blockage) = group.blockage() {
            let group = &group.name;
            (self.objections).push(format!("{group} would get no new machine: {blockage}"));
        } else if group.is_rolling() {
            self.objections.push(format!(
                "{} is being updated, so a new machine may be outdated or never come; wait for \
                 the update",
                group.name
            ));
        }
        let metadata = &member.machine.metadata;
        let owners = metadata.owner_references.iter().flatten();
        let owners: Vec<_> = owners.filter(|owner| owner.kind != "MachineSet").collect();
        // In one write: with only the owner gone, the set would adopt the machine again.
        let patch = json!({"metadata": {
            "labels": {names::DEPLOYMENT_LABEL: null},
            "ownerReferences": (!owners.is_empty()).then_some(owners),
            "annotations": {
                names::DETACHED_FROM: group.name,
                names::REPLACED_AT: replaced_at(group, member).to_string(),
            },
        }});
        self.steps.push(Step {
            text: format!("detach {name}: it keeps running, and its group gets a new machine"),
            act: Act::Patch(Kind::MACHINE, metadata.clone(), patch),
        });
    }

    fn deregister(&mut self, member: &Member) {
        let Some(node) = &member.node_state else {
            self.refusals.push(format!(
                "the shoot has no node of machine {}; check that it has joined, and that \
                 --shoot-kubeconfig is this shoot's",
                member.name
            ));
            return;
        };
        if node.cordoned && node.excluded_from_load_balancers {
            return;
        }
        let patch = json!({
            "metadata": {"labels": {EXCLUDE_LABEL: "true"}},
            "spec": {"unschedulable": true},
        });
        let name = node.metadata.name();
        self.steps.push(Step {
            text: format!("cordon node {name} and exclude it from load balancers"),
            act: Act::Patch(Kind::NODE, node.metadata.clone(), patch),
        });
    }

    fn replace(&mut self, group: Option<&Group>, member: &Member) {
        let name = &member.name;
        let wait = |text| Step {
            text,
            act: Act::Wait,
        };
        if !member.is_deleting() {
            let Some(group) = group else {
                self.refusals.push(no_successor(name));
                return;
            };
            self.detach(Some(group), member);
            let needed = replaced_at(group, member).min(group.target);
            if !member.detached || group.ready < needed {
                let machines = counted(needed, "other machine");
                let text = format!("wait until {} has {machines} ready", group.name);
                self.steps.push(wait(text));
            }
            self.steps.push(delete(member));
        }
        self.steps.push(wait(format!("wait until {name} is gone")));
    }
}

/// How many ready machines its group must have for `member` to count as replaced: one more than
/// it had beside it when it was detached. To wait for the target would let two broken machines
/// block each other's replacement.
fn replaced_at(group: &Group, member: &Member) -> usize {
    if member.detached {
        let recorded = member.machine.metadata.annotation(names::REPLACED_AT);
        (recorded.and_then(|count| count.parse().ok())).unwrap_or(group.target)
    } else {
        group.ready + usize::from(!member.ready)
    }
}

fn delete(member: &Member) -> Step {
    let drain = if member.node.is_some() {
        ", after a drain of its node"
    } else {
        ""
    };
    Step {
        text: format!("delete {}{drain}", member.name),
        act: Act::Delete(Kind::MACHINE, member.machine.metadata.clone()),
    }
}

fn no_successor(machine: &str) -> String {
    format!("{machine} has no group that would replace it; use `machines delete`")
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    match closest(name, known) {
        Some(near) => format!("there is no {what} {name}; did you mean {near}?"),
        None => format!("there is no {what} {name}; see `machines list`"),
    }
}
