//! A flexible scale set for each pool of a shoot without zones, which spreads its VMs over fault
//! domains. The set's name is hashed, so another set rolls the pool.
//!
//! - `saved` is the list in the Worker's status, which is all that the delegate sees.
//! - `owner` says which sets are the shoot's, and which pool each is for.
//! - `deploy` and `clean_up` are the hooks.

mod clean_up;
mod deploy;
mod owner;
mod saved;

use std::sync::Arc;

use super::arm::Session;
use super::profile;
use crate::api::MachineClass;
use crate::delegate::cloud::Stop;
use crate::delegate::{Error, Input, MachineDependencies, Outcome, async_trait};
pub(super) use saved::{hash_item, id};

pub(super) struct ScaleSets(pub(super) Arc<Session>);

#[async_trait]
impl MachineDependencies for ScaleSets {
    async fn deploy(&self, input: &Input, existing: &[MachineClass]) -> Result<Outcome, Error> {
        let result = deploy::run(&self.0, input, existing).await;
        result.or_else(Stop::outcome)
    }

    async fn clean_up(&self, input: &Input, in_use: &[MachineClass]) -> Result<Outcome, Error> {
        let result = clean_up::run(&self.0, input, in_use).await;
        result.or_else(Stop::outcome)
    }

    /// Drops the Go extension's sets from the status if the number of fault domains changes,
    /// because their names do not show that they are outdated.
    fn foresee(&self, before: &Input, after: &Input) -> Result<Outcome, Error> {
        let counts = profile::fault_domains(before).zip(profile::fault_domains(after));
        if counts.is_none_or(|(old, new)| old == new) {
            return Ok(Outcome::done());
        }
        let mut entries = saved::read(after)?;
        entries.retain(|entry| entry.fault_domains(after).is_some());
        Ok(saved::write(Outcome::done(), &entries))
    }
}
