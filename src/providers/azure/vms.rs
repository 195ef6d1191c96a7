//! The shoot's VMs as Azure shows them, for the commands' `--cloud`.

use std::sync::Arc;

use futures::{StreamExt, stream};

use super::arm::{Group, Resource, Session, State};
use super::credentials::Credentials;
use super::infrastructure::InfrastructureStatus;
use super::tags;
use crate::delegate::cloud::Stop;
use crate::delegate::{CloudView, Error, Input, Vm, async_trait};

const PARALLEL: usize = 8;

pub(super) struct Vms(pub(super) Arc<Session>);

#[async_trait]
impl CloudView for Vms {
    async fn vms(&self, input: &Input) -> Result<Vec<Vm>, Stop> {
        let status = InfrastructureStatus::of(input)?;
        let group = Group::new(
            &self.0,
            input,
            Credentials::of(input)?,
            status.resource_group()?,
        )?;
        let (group, tags) = (group.read_only(), tags::of_driver(input));
        let mut all = group.vms().await?;
        all.retain(|vm| {
            vm.state() != State::Deleting && tags.iter().all(|tag| vm.tag(tag).is_some())
        });
        let vms: Vec<_> = all.into_iter().map(|vm| with_state(&group, vm)).collect();
        Ok(stream::iter(vms).buffered(PARALLEL).collect().await)
    }
}

async fn with_state(group: &Group<'_>, vm: Resource) -> Vm {
    let (running, state) = match group.power_state(&vm.name).await {
        Ok(Some(state)) => (Some(matches!(&*state, "running" | "starting")), state),
        Ok(None) => (None, "Azure reports no power state".into()),
        Err(stop) => (None, Error::from(stop).to_string()),
    };
    Vm {
        id: vm.name.clone(),
        state,
        running,
        machine_type: None,
        created: vm.created(),
        name: vm.name,
    }
}
