//! Finds each pool's group again, or else creates it.

use std::cmp::Reverse;

use super::names::Names;
use super::status::{Entry, Status};
use super::wanted::{id_in, requests};
use crate::api::{MachineClass, Pool};
use crate::delegate::cloud::Stop;
use crate::delegate::{Error, Input, Outcome};
use crate::providers::openstack::nova::{Group, Nova};
use crate::providers::openstack::tags::cluster_tag;

/// Finds or creates the group of each pool that wants one. An error stops only those pools.
pub(super) async fn all(input: &Input, existing: &[MachineClass]) -> Result<Outcome, Error> {
    let requests = requests(input);
    if requests.is_empty() {
        return Ok(Outcome::done());
    }
    let mut outcome = Outcome::done();
    let nova = match Nova::connect(input).await {
        Ok(nova) => nova,
        Err(Stop::Failed(error)) => {
            for (pool, _) in requests {
                outcome = outcome.failed_for(&pool.name, error.clone());
            }
            return Ok(outcome);
        }
        Err(wait) => return wait.outcome(),
    };
    let mut search = Search {
        input,
        existing,
        names: Names::of(input),
        nova,
        status: Status::of(input)?,
        listed: None,
    };
    for (pool, policy) in requests {
        match search.settle(pool, &policy).await {
            Ok(()) => {}
            Err(Stop::Failed(error)) => outcome = outcome.failed_for(&pool.name, error),
            Err(wait) => return Ok(search.status.save(wait.outcome()?)),
        }
    }
    Ok(search.status.save(outcome))
}

struct Search<'a> {
    input: &'a Input,
    existing: &'a [MachineClass],
    names: Names<'a>,
    nova: Nova<'a>,
    status: Status,
    /// The project's groups, once a pool has needed them.
    listed: Option<Vec<Group>>,
}

impl Search<'_> {
    async fn settle(&mut self, pool: &Pool, policy: &str) -> Result<(), Stop> {
        let (mut kept, mut left) = (None, Vec::new());
        for id in self.known_ids(pool) {
            match self.nova.group(&id).await? {
                Some(group) if kept.is_none() && self.suits(&group, pool, policy)? => {
                    kept = Some(group);
                }
                group => left.extend(group),
            }
        }
        let group = match kept {
            Some(group) => group,
            None => self.adopt_or_create(pool, policy).await?,
        };
        self.status.set(Entry::new(&pool.name, &group));
        for group in left.iter().filter(|g| !self.names.proves_ours(&g.name)) {
            self.status.retire(Entry::new(&pool.name, group));
        }
        Ok(())
    }

    fn suits(&self, group: &Group, pool: &Pool, policy: &str) -> Result<bool, Error> {
        Ok(group.has_policy(policy) && self.names.suits(&group.name, pool, policy)?)
    }

    /// The groups that the pool has used: the one in the status, then those of its newest classes.
    fn known_ids(&self, pool: &Pool) -> Vec<String> {
        let stem = format!("{}-{}", self.input.technical_id(), pool.name);
        // A class is named `<stem>-z<number>-<hash>`.
        let of_pool = |class: &&MachineClass| {
            let name = class.metadata.name.as_deref().unwrap_or_default();
            name.rsplitn(3, '-').nth(2) == Some(&stem)
        };
        let mut classes: Vec<_> = self.existing.iter().filter(of_pool).collect();
        classes.sort_by_key(|class| Reverse(&class.metadata.creation_timestamp));
        let saved = self.status.current(&pool.name).map(|entry| &*entry.id);
        let mut ids = Vec::new();
        for id in saved
            .into_iter()
            .chain(classes.into_iter().filter_map(id_in))
        {
            if !ids.iter().any(|known| known == id) {
                ids.push(id.to_owned());
            }
        }
        ids
    }

    /// Adopts or creates the pool's group. Of several, the fullest is taken: that rolls fewest
    /// nodes.
    async fn adopt_or_create(&mut self, pool: &Pool, policy: &str) -> Result<Group, Stop> {
        let name = self.names.new_name(pool, policy)?;
        if self.listed.is_none() {
            self.listed = Some(self.nova.groups().await?);
        }
        let named = |group: &&Group| {
            let old = self.names.read_old(&group.name);
            group.name == name || old.is_some_and(|(owner, _)| owner == pool.name)
        };
        let mut found: Vec<Group> = self
            .listed
            .iter()
            .flatten()
            .filter(named)
            .cloned()
            .collect();
        found.sort_by_key(|group| Reverse(group.members.len()));
        for group in found {
            if self.suits(&group, pool, policy)?
                && (group.name == name || self.is_ours(&group).await?)
            {
                return Ok(group);
            }
        }
        // A second pool of that name must see this group, even if the reply is lost.
        self.listed = None;
        self.nova.create(&name, policy).await
    }

    /// Whether a group with an old-style name is this shoot's. If the name is ambiguous, its
    /// servers tell. An empty group is taken only in a restore: no new pool has such a name.
    async fn is_ours(&mut self, group: &Group) -> Result<bool, Stop> {
        if self.names.is_plain(&group.name) {
            return Ok(true);
        }
        let own = cluster_tag(self.input);
        for server in &group.members {
            let tags = self.nova.tags_of(server).await?.unwrap_or_default();
            if tags
                .iter()
                .any(|key| key.starts_with("kubernetes.io-cluster-"))
            {
                return Ok(tags.contains(&own));
            }
        }
        Ok(self.input.is_restoring())
    }
}
