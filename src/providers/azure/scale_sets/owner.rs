//! Decides which shoot and which pool a scale set belongs to.
//!
//! Go marks a set as Gardener's and names its pool, but not its shoot: Gardener gives each shoot a
//! resource group, named after it. Our sets also name the shoot, and in a group of another name
//! nothing counts as the shoot's without some such proof.

use serde_json::{Value, json};

use crate::api::MachineClass;
use crate::delegate::Input;
use crate::providers::azure::arm::Resource;

const MANAGED: &str = "machineset.azure.extensions.gardener.cloud";
const POOL: &str = "machineset.azure.extensions.gardener.cloud.worker-name";
const SHOOT: &str = "machineset.azure.extensions.gardener.cloud.shoot";

pub(super) struct Owner<'a> {
    shoot: &'a str,
    has_own_group: bool,
}

impl<'a> Owner<'a> {
    pub(super) fn new(input: &'a Input, group: &str) -> Self {
        let shoot = input.technical_id();
        Self {
            shoot,
            has_own_group: group.eq_ignore_ascii_case(shoot),
        }
    }

    pub(super) fn tags(&self, pool: &str) -> Value {
        json!({MANAGED: "1", POOL: pool, SHOOT: self.shoot})
    }

    /// Whether it names another shoot. That outweighs the status, which may have been copied.
    pub(super) fn is_foreign(&self, set: &Resource) -> bool {
        set.tag(SHOOT).is_some_and(|shoot| shoot != self.shoot)
    }

    /// Whether its tags and its place alone show it to be the shoot's.
    pub(super) fn owns(&self, set: &Resource) -> bool {
        let named = set.tag(SHOOT).map(|shoot| shoot == self.shoot);
        set.tag(MANAGED).is_some() && named.unwrap_or(self.has_own_group)
    }
}

/// Whether it was made for `pool`. The sets of older Go releases say so only by their names.
pub(super) fn serves(set: &Resource, pool: &str) -> bool {
    set.tag(POOL)
        .map_or_else(|| is_named_for(&set.name, pool), |tag| tag == pool)
}

/// Whether `name` is that of a set for `pool`. `vmo-a-b-12345678` is of pool `a-b`, and not of `a`.
pub(super) fn is_named_for(name: &str, pool: &str) -> bool {
    let ending = name.strip_prefix(&format!("vmo-{pool}-"));
    ending.is_some_and(|e| e.len() == 8 && e.chars().all(|c| c.is_ascii_alphanumeric()))
}

/// The IDs of the scale sets that `classes` put their VMs into.
pub(super) fn referenced(classes: &[MachineClass]) -> impl Iterator<Item = &str> {
    let specs = classes.iter().map(|class| &class.provider_spec);
    specs.filter_map(|spec| spec["properties"]["machineSet"]["id"].as_str())
}
