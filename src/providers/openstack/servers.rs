//! The shoot's servers as Nova shows them, for the commands' `--cloud`.

use super::nova::{Nova, Server};
use super::tags;
use crate::delegate::cloud::Stop;
use crate::delegate::{CloudView, Input, Vm, async_trait};

/// The states in which a server runs, or soon will.
const RUNNING: [&str; 6] = [
    "ACTIVE",
    "BUILD",
    "HARD_REBOOT",
    "MIGRATING",
    "PASSWORD",
    "REBOOT",
];

pub(super) struct Servers;

#[async_trait]
impl CloudView for Servers {
    async fn vms(&self, input: &Input) -> Result<Vec<Vm>, Stop> {
        let tags = tags::of_driver(input);
        let mut all = Nova::connect(input).await?.servers().await?;
        all.retain(|server| tags.iter().all(|tag| server.metadata.contains_key(tag)));
        let vm = |server: Server| Vm {
            running: (server.status != "UNKNOWN").then(|| RUNNING.contains(&&*server.status)),
            id: server.id,
            name: server.name,
            state: server.status,
            machine_type: None,
            created: server.created,
        };
        Ok(all.into_iter().map(vm).collect())
    }
}
