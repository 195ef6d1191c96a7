//! Deletes the shoot's scale sets that no pool, class or VM uses.

use std::time::Duration;

use super::owner::{Owner, referenced};
use super::saved::{self, Entry};
use crate::api::MachineClass;
use crate::delegate::cloud::Stop;
use crate::delegate::{Input, Outcome};
use crate::providers::azure::arm::{Group, PAUSE, Resource, Session, State, Verb};
use crate::providers::azure::credentials::Credentials;
use crate::providers::azure::infrastructure::InfrastructureStatus;

pub(super) async fn run(
    session: &Session,
    input: &Input,
    in_use: &[MachineClass],
) -> Result<Outcome, Stop> {
    let mut entries = saved::read(input)?;
    let status = InfrastructureStatus::of(input).ok();
    let status = status.filter(|status| !status.zoned || !entries.is_empty());
    let Some(name) = status.as_ref().and_then(|s| s.resource_group().ok()) else {
        return Ok(Outcome::done());
    };
    let credentials = match Credentials::of(input) {
        // Waiting would block the shoot's deletion, which removes the whole resource group next.
        Err(error) if input.is_deleting() => {
            tracing::warn!(%error, "leaving the scale sets in resource group {name}");
            return Ok(Outcome::done());
        }
        credentials => credentials?,
    };
    let group = Group::new(session, input, credentials, name)?;
    let mut unused = group.sets().await?;
    let pools = &input.worker.spec.pools;
    let is_wanted =
        |entry: &Entry| !input.is_deleting() && pools.iter().any(|p| p.name == entry.pool_name);
    for entry in &entries {
        if !is_wanted(entry) && !unused.iter().any(|set| set.has_name(&entry.name)) {
            unused.extend(group.get(&entry.name).await?);
        }
    }
    let mut remaining = unused.clone();
    let owner = Owner::new(input, name);
    unused.retain(|set| {
        let saved = || entries.iter().filter(|entry| set.has_id(&entry.id));
        (owner.owns(set) || (saved().next().is_some() && !owner.is_foreign(set)))
            && !saved().any(is_wanted)
            && !referenced(in_use).any(|id| set.has_id(id))
    });

    let vms = if unused.is_empty() {
        Vec::new()
    } else {
        group.vms().await?
    };
    let (mut outcome, mut failure) = (Outcome::done(), None);
    for set in &unused {
        match delete(&group, set, &vms).await {
            Ok(Fate::Gone) => remaining.retain(|other| !other.has_id(&set.id)),
            Ok(Fate::Going(pause)) => {
                outcome =
                    Outcome::pending(format!("the deletion of scale set {}", set.name), pause);
            }
            Ok(Fate::Kept) => {}
            Err(Stop::Failed(error)) => failure = Some(error),
            Err(throttled) => return Err(throttled),
        }
    }
    if let Some(error) = failure {
        return Err(error.into());
    }
    entries.retain(|entry| {
        let stands = |set: &Resource| set.has_id(&entry.id) && !owner.is_foreign(set);
        is_wanted(entry) || remaining.iter().any(stands)
    });
    Ok(saved::write(outcome, &entries))
}

enum Fate {
    Gone,
    Going(Duration),
    Kept,
}

async fn delete(group: &Group<'_>, set: &Resource, vms: &[Resource]) -> Result<Fate, Stop> {
    let name = &set.name;
    // An error stands until an attempt has succeeded.
    let going = |pause| {
        let cause = group.earlier_failure(Verb::Delete, name);
        cause.map_or(Ok(Fate::Going(pause)), |cause| Err(cause.into()))
    };
    if set.state() == State::Deleting {
        return going(PAUSE);
    }
    if let Some(vm) = vms.iter().find(|vm| vm.is_in(set)) {
        tracing::warn!("keeping scale set {name}, which still has VM {}", vm.name);
        return Ok(Fate::Kept);
    }
    group
        .may_try(Verb::Delete, name, set.state() == State::Failed)
        .await?;
    group.delete(name).await?.map_or(Ok(Fate::Gone), going)
}
