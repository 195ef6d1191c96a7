//! Hands a delegate's add-ons to Gardener, each in a ManagedResource of its own, so that a broken
//! one holds up neither the others nor the machines.

use serde_json::Value;
use tokio::task::block_in_place;

use super::Actuator;
use super::applied::Scope;
use super::error::Error;
use super::state::OperationState;
use crate::api::managed_resource;
use crate::api::names::ADDON_PREFIX;
use crate::delegate::{self, Addon, Input};

/// Builds the ManagedResource and the Secret of `addon`. Its name must be unique within `all`.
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
    let mut objects = managed_resource(&format!("{ADDON_PREFIX}{name}"), manifests);
    for object in &mut objects {
        object["metadata"]["namespace"] = input.worker.namespace().into();
    }
    Ok(objects)
}

impl Actuator {
    /// Applies the add-ons, and prunes the others. One that fails is reported and left as it is.
    pub(super) async fn deploy_addons(
        &self,
        op: &mut OperationState,
        input: &Input,
        addons: &Result<Vec<Addon>, delegate::Error>,
    ) -> Result<(), Error> {
        let addons = match addons {
            Ok(addons) => addons,
            Err(error) => {
                op.worker_errors
                    .push(delegate::Error::field("add-ons", error));
                return Ok(());
            }
        };
        let mut names = Vec::new();
        for addon in addons {
            let name = format!("{ADDON_PREFIX}{}", addon.name());
            match block_in_place(|| addon_objects(addon, addons, input)) {
                Ok(objects) => {
                    let synced = self.sync_applied(op, objects.into(), Scope::Addon(&name));
                    let synced = synced.await;
                    record_error(op, &format!("add-on {}", addon.name()), synced)?;
                }
                Err(error) => op.worker_errors.push(error),
            }
            names.push(name);
        }
        // Prune only without errors: an add-on may be missing because of a typo in a pool.
        if !op.is_blocked() {
            let withdrawn = self.sync_applied(op, Vec::new(), Scope::AddonsBut(&names));
            let withdrawn = withdrawn.await;
            record_error(op, "add-ons", withdrawn)?;
        }
        op.worker_errors.dedup();
        Ok(())
    }
}

/// Records an add-on's error for the status. Only a conflict is returned, and ends the pass.
fn record_error(
    op: &mut OperationState,
    field: &str,
    result: Result<bool, Error>,
) -> Result<(), Error> {
    match result {
        Err(error) if error.is_conflict() => return Err(error),
        Err(error) => op.worker_errors.push(delegate::Error::field(field, error)),
        Ok(_) => {}
    }
    Ok(())
}
