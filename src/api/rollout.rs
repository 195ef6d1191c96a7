//! The RolloutPolicy resource, and what a MachineDeployment records of its roll.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{IntOrString, Meta, ObjectMeta, names};

/// Paces and stops the rolls of a seed's shoots. A shoot that several policies select obeys all.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct RolloutPolicy {
    pub(crate) spec: PolicySpec,
    pub(crate) status: PolicyStatus,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PolicySpec {
    /// Selects shoots by the labels of the Shoot. Empty selects all.
    pub(crate) shoot_selector: LabelSelector,
    /// No roll starts, and those under way stop.
    pub(crate) paused: bool,
    /// The next zone of a shoot starts when the last is whole again.
    pub(crate) zone_by_zone: bool,
    /// How many shoots may roll at once: a number, or a percentage of the selected ones.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "type(self) == int ? self >= 1 : self.matches('^(100|[1-9][0-9]?)%$')",
        "message": "write a number from 1, or a percentage from 1% to 100%; to stop all rolls, set paused",
    }]))]
    pub(crate) max_rolling_shoots: Option<IntOrString>,
    /// The sum of maxSurge over the rolling zones of shoots with the same credentials and region.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self >= 1",
        "message": "write a number from 1; to stop all rolls, set paused",
    }]))]
    pub(crate) max_surge_per_account: Option<i32>,
    /// The longest wait for a budget, outside a maintenance window. The default is 2h.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')",
        "message": "write a duration such as 90m or 2h",
    }]))]
    pub(crate) max_delay: Option<String>,
    /// An image version that has failed in so many shoots starts in no other.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self >= 1",
        "message": "write a number from 1, or leave the field out",
    }]))]
    pub(crate) halt_after_failed_shoots: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PolicyStatus {
    pub(crate) observed_generation: Option<i64>,
    /// Why the policy is invalid. No roll starts in the seed until it is corrected.
    pub(crate) error: Option<String>,
    /// How many shoots may roll at once.
    pub(crate) limit: Option<i32>,
    pub(crate) rolling_shoots: usize,
    pub(crate) waiting_shoots: usize,
    pub(crate) halted_images: usize,
    pub(crate) rolling: Vec<RollingShoot>,
    /// In the order of their turns.
    pub(crate) waiting: Vec<WaitingShoot>,
    pub(crate) failed_images: Vec<FailedImage>,
}

/// What a shoot takes of the budgets, or asks of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Share {
    /// The shoot's namespace in the seed.
    pub(crate) namespace: String,
    /// The type of its Worker.
    #[serde(rename = "type")]
    pub(crate) provider_type: String,
    /// The class of its Worker, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) class: Option<String>,
    /// The region, and a digest that is equal for equal credentials.
    pub(crate) account: String,
    /// The most extra machines that its roll has at one time.
    pub(crate) surge: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct RollingShoot {
    #[serde(flatten)]
    pub(crate) share: Share,
    /// `Rolling`, `OutOfTurn`, `Paused` or `Stuck`. The last two do not count against a budget.
    #[schemars(with = "String")]
    pub(crate) state: RollState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum RollState {
    #[default]
    Rolling,
    /// Only zones that needed a machine have begun, so the shoot has yet to get its turn.
    OutOfTurn,
    Paused,
    Stuck,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct WaitingShoot {
    #[serde(flatten)]
    pub(crate) share: Share,
    pub(crate) production: bool,
    /// Since when it waits for a budget. Unset if it waits for something else.
    #[schemars(with = "Option<String>")]
    pub(crate) since: Option<Timestamp>,
    pub(crate) reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct FailedImage {
    /// Its name and version, with a slash between them.
    pub(crate) image: String,
    /// Where it has failed: the shoot's namespace and the pool, with a slash between them.
    pub(crate) pools: Vec<String>,
    pub(crate) halted: bool,
}

/// What a MachineDeployment's annotation records of its roll. Stored in clusters: only add to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RollRecord {
    /// The class that the zone waits to roll to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pending: Option<String>,
    /// Since when it waits for a budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) waiting_since: Option<Timestamp>,
    /// Set from the start of a paced roll until the zone is whole again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) started: Option<Start>,
    /// A pause is in force for the zone, whether or not it has a roll.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) under_pause: bool,
    /// `spec.paused` is ours, so we may also clear it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) paused: bool,
    /// The new machines that have gone bad, each with the time at which it was found gone.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) bad: BTreeMap<String, Option<Timestamp>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Start {
    InTurn,
    /// It needed a machine before its turn had come.
    OutOfTurn,
}

impl RollRecord {
    pub(crate) fn of(deployment: &ObjectMeta) -> Option<Self> {
        serde_json::from_str(deployment.annotation(names::ROLL)?).ok()
    }

    /// Stores the record, or removes the annotation if there is nothing to record.
    pub(crate) fn store(&self, deployment: &mut ObjectMeta) {
        let text = serde_json::to_string(self).ok();
        deployment.annotate(names::ROLL, text.filter(|_| *self != Self::default()));
    }
}
