//! How far a machine has come on its way into the shoot.

use serde::Serialize;

use super::nodes::Pod;
use super::states::{MachineState, Stage};
use crate::api::Meta;
use crate::api::machine::{Condition, Machine};
use crate::text::listed;

const CRITICAL_LABEL: &str = "node.gardener.cloud/critical-component";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Joining {
    pub(crate) reached: Reached,
    /// What the node or its pods say of the step that is missing.
    pub(crate) detail: Option<String>,
}

/// The last step that a machine has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Reached {
    Nothing,
    #[serde(rename = "VM")]
    Vm,
    Node,
    /// Its node is healthy, so Gardener's critical components are what MCM still waits for.
    Ready,
}

impl Joining {
    /// MCM copies the conditions of a node to its Machine, so the seed alone can tell.
    pub(super) fn of(machine: &Machine, state: &MachineState) -> Option<Self> {
        if state.deleting || state.stage == Stage::Joined {
            return None;
        }
        let conditions = &machine.status.conditions;
        let is_bad = |c: &&Condition| (c.type_ == "Ready") != (c.status == "True");
        let telling = ["Ready", "NetworkUnavailable", "DiskPressure"].into_iter();
        let bad = (telling.filter_map(|name| conditions.iter().find(|c| c.type_ == name)))
            .find(is_bad)
            .map(|c| format!("{} is {}: {}", c.type_, c.status, c.message));
        let reached = match state.stage {
            Stage::NoVm => Reached::Nothing,
            _ if conditions.is_empty() => Reached::Vm,
            _ if bad.is_some() => Reached::Node,
            _ => Reached::Ready,
        };
        Some(Self {
            reached,
            detail: bad,
        })
    }

    /// Adds what the shoot shows: that the node exists, and the `pods` on it.
    pub(super) fn look_at(&mut self, node_is_ready: bool, pods: &[Pod]) {
        if matches!(self.reached, Reached::Nothing | Reached::Vm) {
            self.reached = if node_is_ready {
                Reached::Ready
            } else {
                Reached::Node
            };
        }
        let critical = (pods.iter()).filter(|p| p.metadata.label(CRITICAL_LABEL) == Some("true"));
        let waiting: Vec<String> = critical.filter_map(Pod::why_not_ready).collect();
        if !waiting.is_empty() {
            let pods = format!("not ready: {}", listed(&waiting, 3, ", "));
            let parts: Vec<String> = self.detail.take().into_iter().chain([pods]).collect();
            self.detail = Some(parts.join("; "));
        }
    }
}

impl std::fmt::Display for Joining {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self.reached {
            Reached::Nothing => "there is no VM yet",
            Reached::Vm => "the VM exists, but no Node has registered",
            Reached::Node => "the VM exists and its Node has registered, but is not ready",
            Reached::Ready => "its Node is ready, but its critical components are not",
        })?;
        self.detail
            .iter()
            .try_for_each(|text| write!(f, " ({text})"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_machine_shows_how_far_it_has_come() {
        let is = |name: &str, status: &str| json!({"type": name, "status": status});
        let ready = is("Ready", "True");
        for (phase, vm, conditions, reached) in [
            ("", "", json!([]), Some(Reached::Nothing)),
            ("Pending", "i-1", json!([]), Some(Reached::Vm)),
            (
                "Pending",
                "i-1",
                json!([is("Ready", "False")]),
                Some(Reached::Node),
            ),
            (
                "Pending",
                "i-1",
                json!([ready, is("NetworkUnavailable", "True")]),
                Some(Reached::Node),
            ),
            (
                "Pending",
                "i-1",
                json!([ready, is("DiskPressure", "False")]),
                Some(Reached::Ready),
            ),
            ("Running", "i-1", json!([ready]), None),
            ("Unknown", "i-1", json!([is("Ready", "Unknown")]), None),
        ] {
            let machine: Machine = serde_json::from_value(json!({
                "spec": {"providerID": vm},
                "status": {"currentStatus": {"phase": phase}, "conditions": conditions},
            }))
            .unwrap();
            let joining = Joining::of(&machine, &(&machine).into());
            assert_eq!(joining.map(|j| j.reached), reached, "{phase} {conditions}");
        }
    }
}
