//! Finds the machines that a restore brings back.

use serde_json::Value;

use super::Actuator;
use super::error::Error;
use crate::api::{Kind, Meta};
use crate::delegate::Input;
use crate::plan::state::SavedMachines;

impl Actuator {
    /// Gardenlet puts the machines into the Worker since v1.134; before, they are in the garden.
    pub(super) async fn saved_machines(&self, input: &Input) -> Result<SavedMachines, Error> {
        let read = |place, state| {
            SavedMachines::read(state).map_err(|source| Error::State { place, source })
        };
        match (&input.worker.status.state, &self.options.garden) {
            (Some(state), _) => read("status.state", state),
            (None, None) => Ok(SavedMachines::default()),
            (None, Some(garden)) => {
                let shoot = &input.cluster.shoot().metadata;
                let found: Option<Value> = garden
                    .get(&Kind::SHOOT_STATE, shoot.namespace(), shoot.name())
                    .await?;
                let found = found.ok_or_else(|| {
                    let name = format!("{}/{}", shoot.namespace(), shoot.name());
                    Error::Held(format!("neither status.state nor ShootState {name} exists, so the machines are unknown; restore one of them"))
                })?;
                let mut entries = found["spec"]["gardener"].as_array().into_iter().flatten();
                let state = entries
                    .find(|entry| entry["name"] == "machine-state")
                    .map(|entry| &entry["data"]);
                state.filter(|data| !data.is_null()).map_or_else(
                    || Ok(SavedMachines::default()),
                    |data| read("the ShootState", data),
                )
            }
        }
    }
}
