//! Hands a delegate's add-ons to Gardener, each in a ManagedResource of its own, so that a broken
//! one holds up neither the others nor the machines.

use serde_json::Value;

use super::Actuator;
use super::applied::{self, Scope};
use super::error::Error;
use super::run::Run;
use crate::api::names::ADDON_PREFIX;
use crate::delegate::{self, Addon, Input};

/// What the seed needs for one of the add-ons in `all`.
pub(crate) fn addon_objects(
    addon: &Addon,
    all: &[Addon],
    input: &Input,
) -> Result<[Value; 2], delegate::Error> {
    let name = addon.name();
    let text = if all.iter().filter(|other| other.name() == name).count() > 1 {
        Err(delegate::Error::new(
            "is named twice; give each add-on a name of its own",
        ))
    } else {
        addon.render(input)
    };
    let text = text.map_err(|error| delegate::Error::field(format!("add-on {name}"), error))?;
    let manifests = [(format!("{name}.yaml"), text)];
    let mut objects = applied::managed_resource(&format!("{ADDON_PREFIX}{name}"), manifests);
    for object in &mut objects {
        object["metadata"]["namespace"] = input.worker.namespace().into();
    }
    Ok(objects)
}

impl Actuator {
    /// An add-on that fails stays as it is in the shoot, and becomes a setback of the run.
    pub(super) async fn sync_addons(
        &self,
        run: &mut Run,
        input: &Input,
        addons: Result<Vec<Addon>, delegate::Error>,
    ) -> Result<(), Error> {
        let addons = match addons {
            Ok(addons) => addons,
            Err(error) => {
                run.setbacks.push(delegate::Error::field("add-ons", error));
                return Ok(());
            }
        };
        let mut names = Vec::new();
        for addon in &addons {
            let name = format!("{ADDON_PREFIX}{}", addon.name());
            match addon_objects(addon, &addons, input) {
                Ok(objects) => {
                    let synced = self.sync_applied(run, objects.into(), Scope::Addon(&name));
                    let synced = synced.await;
                    note(run, &format!("add-on {}", addon.name()), synced)?;
                }
                Err(error) => run.setbacks.push(error),
            }
            names.push(name);
        }
        // An add-on may be missing only because of a typo in a pool or in its own name.
        if run.faults.is_empty() && run.setbacks.is_empty() {
            let withdrawn = self.sync_applied(run, Vec::new(), Scope::AddonsBut(&names));
            let withdrawn = withdrawn.await;
            note(run, "add-ons", withdrawn)?;
        }
        run.setbacks.dedup();
        Ok(())
    }
}

fn note(run: &mut Run, subject: &str, result: Result<bool, Error>) -> Result<(), Error> {
    match result {
        Err(error) if error.is_conflict() => return Err(error),
        Err(error) => run.setbacks.push(delegate::Error::field(subject, error)),
        Ok(_) => {}
    }
    Ok(())
}
