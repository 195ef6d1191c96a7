//! A server group for each pool that asks for one.
//!
//! A group's ID is part of the pool hash, so a second group for the same pool replaces its nodes.
//!
//! ```text
//! deploy ─▶ status ─▶ saved_id ─▶ the hash and the class
//!             ▲
//! clean_up ───┘       names: whose a group is, and whether it still suits its pool
//! ```

mod clean_up;
mod deploy;
mod names;
mod status;
mod wanted;

use super::credentials::Credentials;
use crate::api::{MachineClass, Pool};
use crate::delegate::{Error, Input, MachineDependencies, Outcome, async_trait};
use names::Names;
use status::Status;
use wanted::requests;

pub(super) struct ServerGroups;

#[async_trait]
impl MachineDependencies for ServerGroups {
    async fn deploy(&self, input: &Input, existing: &[MachineClass]) -> Result<Outcome, Error> {
        deploy::all(input, existing).await
    }

    async fn clean_up(&self, input: &Input, in_use: &[MachineClass]) -> Result<Outcome, Error> {
        clean_up::all(input, in_use).await
    }

    /// Drops a group with an old-style name from the status if its pool's policy changes, because
    /// such a name does not show the policy.
    fn foresee(&self, before: &Input, after: &Input) -> Result<Outcome, Error> {
        let (mut status, names) = (Status::of(after)?, Names::of(after));
        for (pool, former) in requests(before) {
            let changed =
                |(now, policy): &(&Pool, String)| now.name == pool.name && *policy != former;
            let silent = status
                .current(&pool.name)
                .is_some_and(|e| !names.is_new(&e.name));
            if silent && requests(after).iter().any(changed) {
                status.retain(|entry| entry.pool_name != pool.name);
            }
        }
        Ok(status.save(Outcome::done()))
    }
}

/// The ID of the pool's group, unless `deploy` has yet to find one or is going to replace it.
pub(super) fn saved_id(input: &Input, pool: &Pool, policy: &str) -> Result<Option<String>, Error> {
    let status = Status::of(input)?;
    let Some(entry) = status.current(&pool.name) else {
        return Ok(None);
    };
    let suits = Names::of(input).suits(&entry.name, pool, policy)?;
    Ok(suits.then(|| entry.id.clone()))
}

/// Whether the hooks can sign in, if they have to. They need more of the Secret than the driver.
pub(super) fn check_credentials(input: &Input) -> Result<(), Error> {
    if requests(input).is_empty() {
        return Ok(());
    }
    Credentials::of(input).map(drop)
}
