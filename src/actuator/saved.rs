//! Finds the machines that a restore brings back.

use serde_json::Value;

use super::Actuator;
use super::error::Error;
use crate::api::json::items;
use crate::api::{Kind, Meta};
use crate::delegate::Input;
use crate::plan::SavedMachines;

impl Actuator {
    /// Reads the saved machines from the Worker (Gardener v1.134 and later) or else from the
    /// garden's ShootState. `None` if neither has them.
    pub(super) async fn saved_machines(
        &self,
        input: &Input,
    ) -> Result<Option<SavedMachines>, Error> {
        let read = |place, state| {
            let saved = SavedMachines::read(state).map(Some);
            saved.map_err(|source| Error::State { place, source })
        };
        let garden = match (&input.worker.status.state, &self.options.garden) {
            (Some(state), _) => return read("status.state", state),
            (None, None) => return Ok(None),
            (None, Some(garden)) => garden,
        };
        let shoot = &input.cluster.shoot().metadata;
        let found = garden.get::<Value>(
            const { &Kind::SHOOT_STATE },
            shoot.namespace(),
            shoot.name(),
        );
        let Some(found) = found.await? else {
            return Ok(None);
        };
        let entry = items(&found["spec"]["gardener"]).find(|e| e["name"] == "machine-state");
        match entry.map(|entry| &entry["data"]) {
            None | Some(Value::Null) => Ok(Some(SavedMachines::default())),
            Some(data) => read("the ShootState", data),
        }
    }
}
