//! Deletes the shoot's groups that neither a pool, a class nor a server uses.

use std::collections::BTreeSet;

use super::names::Names;
use super::status::{Entry, Status};
use super::wanted::{id_in, requests};
use crate::api::{ErrorCode, MachineClass, Pool};
use crate::delegate::cloud::Stop;
use crate::delegate::{Error, Input, Outcome};
use crate::providers::openstack::nova::{Group, Nova};

pub(super) async fn all(input: &Input, in_use: &[MachineClass]) -> Result<Outcome, Error> {
    let mut status = Status::of(input)?;
    let (recorded, wanted) = (!status.entries.is_empty(), !requests(input).is_empty());
    if !recorded && !wanted && !input.is_deleting() {
        return Ok(Outcome::done());
    }
    let refused = |error: &Error| error.codes().contains(&ErrorCode::Unauthenticated);
    let outcome = match sweep(input, in_use, &mut status).await {
        // MCM has deleted all its servers by now, so waiting would not empty this group.
        Ok(Some(group)) if input.is_deleting() => return Err(occupied(&group)),
        Ok(_) => Outcome::done(),
        // We only looked for a group that went unrecorded. That must not block the deletion.
        Err(_) if !recorded && !wanted => Outcome::done(),
        Err(Stop::Failed(error)) if input.is_deleting() && refused(&error) => {
            if recorded {
                return Err(stranded(&error, &status));
            }
            Outcome::done()
        }
        Err(stop) => stop.outcome()?,
    };
    Ok(status.save(outcome))
}

/// Deletes the unused groups. Returns one that had to stay because it still has servers.
async fn sweep(
    input: &Input,
    in_use: &[MachineClass],
    status: &mut Status,
) -> Result<Option<Group>, Stop> {
    let mut keep: BTreeSet<String> = in_use.iter().filter_map(id_in).map(Into::into).collect();
    if !input.is_deleting() {
        let saved = |(pool, _): (&Pool, _)| Some(status.current(&pool.name)?.id.clone());
        keep.extend(requests(input).into_iter().filter_map(saved));
    }
    let (names, mut nova) = (Names::of(input), Nova::connect(input).await?);
    let (mut occupied, mut groups) = (None, nova.groups().await?);
    // A page misses a group if another is deleted while the list is read.
    for entry in status.entries.iter().filter(|e| !keep.contains(&e.id)) {
        if groups.iter().all(|group| group.id != entry.id) {
            groups.extend(nova.group(&entry.id).await?);
        }
    }
    groups.retain(|group| {
        let claims = |entry: &Entry| entry.id == group.id && !is_borrowed(names, entry);
        !keep.contains(&group.id)
            && (names.proves_ours(&group.name) || status.entries.iter().any(claims))
    });
    for group in groups {
        if group.members.is_empty() {
            nova.delete(&group).await?;
        } else {
            keep.insert(group.id.clone());
            occupied = Some(group);
        }
    }
    status.retain(|entry| keep.contains(&entry.id));
    Ok(occupied)
}

/// Whether it may be another shoot's: Go adopts by prefix, so shoot `a` may hold one of `a-b`.
fn is_borrowed(names: Names<'_>, entry: &Entry) -> bool {
    let read = names.read_old(&entry.name);
    let longer = read.and_then(|(pool, _)| pool.strip_prefix(entry.pool()));
    longer.is_some_and(|rest| rest.starts_with('-'))
}

fn occupied(group: &Group) -> Error {
    let (name, server) = (&group.name, group.members.first().map_or("", |id| id));
    let text =
        format!("server group {name} still has server {server}, which is no machine of the shoot");
    Error::new(text)
        .cure("delete that server or the group")
        .with_code(ErrorCode::Dependencies)
}

fn stranded(cause: &Error, status: &Status) -> Error {
    let names: Vec<&str> = status.entries.iter().map(|entry| &*entry.name).collect();
    let text = format!(
        "{cause}. Without credentials these server groups stay: {}. To leave them behind, \
         force-delete the shoot",
        names.join(", ")
    );
    Error::new(text).with_code(ErrorCode::Unauthenticated)
}
