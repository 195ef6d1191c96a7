//! Matching the flavors of an image to a machine type.

use std::fmt;

use super::flavor::{ARCHITECTURE, Flag, Flavor};
use crate::api::{Capabilities, Pool};
use crate::delegate::{Error, Input, closest};

/// What a pool's machine type asks of an image.
pub(super) struct Needs {
    /// The capabilities that count and their values, both in order of preference.
    definitions: Vec<(String, Vec<String>)>,
    machine: Capabilities,
}

impl Needs {
    pub(super) fn of(
        input: &Input,
        pool: &Pool,
        mut machine: Capabilities,
        flag: Option<Flag>,
    ) -> Self {
        let defined = &input.cluster.cloud_profile().spec.machine_capabilities;
        let mut definitions: Vec<_> = defined
            .iter()
            .map(|definition| (definition.name.clone(), definition.values.clone()))
            .collect();
        if definitions.is_empty() {
            definitions.push((ARCHITECTURE.into(), vec!["amd64".into(), "arm64".into()]));
            let values = |flag: Flag| vec![flag.with.into(), flag.without.into()];
            definitions.extend(flag.map(|flag| (flag.capability.into(), values(flag))));
        }

        machine.entry(ARCHITECTURE.into()).or_insert_with(|| {
            match definitions.iter().find(|(name, _)| name == ARCHITECTURE) {
                Some((_, only)) if only.len() == 1 => only.clone(),
                _ => vec![pool.architecture().into()],
            }
        });
        Self {
            definitions,
            machine,
        }
    }

    /// Whether the flavor shares a value of each capability with the machine type. A capability
    /// that either leaves out stands for all values.
    pub(super) fn accepts(&self, flavor: &Flavor) -> bool {
        self.definitions.iter().all(|(name, all)| {
            let offered = flavor.capabilities.get(name).unwrap_or(all);
            let needed = self.machine.get(name).unwrap_or(all);
            needed.iter().any(|value| offered.contains(value))
        })
    }

    /// Whether the capability counts, and both the flavor and the machine type have that `value`.
    pub(super) fn shares(&self, flavor: &Flavor, capability: &str, value: &str) -> bool {
        let mut definitions = self.definitions.iter();
        definitions.any(|(name, all)| {
            let has = |own: &Capabilities| own.get(name).unwrap_or(all).iter().any(|v| v == value);
            name == capability && has(&flavor.capabilities) && has(&self.machine)
        })
    }

    /// The accepted flavors that no other beats. Each value in turn keeps the flavors that have it,
    /// if any does: with `boot: [uefi, bios]`, `[uefi, bios]` beats `[uefi]`, which beats `[bios]`.
    pub(super) fn best(&self, mut flavors: Vec<Flavor>) -> Vec<Flavor> {
        flavors.retain(|flavor| self.accepts(flavor));
        for (name, all) in &self.definitions {
            for value in all {
                let has = |f: &Flavor| f.capabilities.get(name).unwrap_or(all).contains(value);
                if flavors.iter().any(has) {
                    flavors.retain(has);
                }
            }
        }
        flavors
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.machine.iter();
        let each = each.map(|(name, values)| format!("{name} {}", values.join(" or ")));
        f.write_str(&each.collect::<Vec<_>>().join(", "))
    }
}

pub(super) fn type_capabilities(input: &Input, pool: &Pool) -> Result<Capabilities, Error> {
    let profile = input.cluster.cloud_profile();
    let types = &profile.spec.machine_types;
    match profile.machine_type(&pool.machine_type) {
        Some(machine_type) => Ok(machine_type.capabilities.clone()),
        // A retired type must not block a deletion, and a profile written by hand need list none.
        None if input.is_deleting() || types.is_empty() => Ok(Capabilities::new()),
        None => {
            let name = &pool.machine_type;
            let cure = match closest(name, types.iter().map(|t| t.name.as_str())) {
                Some(meant) => format!("did you mean {meant:?}?"),
                None => "choose one that is".into(),
            };
            let problem = format!("{name:?} is not in the CloudProfile");
            Err(Error::field("machineType", problem).cure(cure))
        }
    }
}
