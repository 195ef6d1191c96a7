//! Keeps, adopts or creates the scale set of each pool.

use std::time::Duration;

use super::owner::{self, Owner, referenced};
use super::saved::{self, Entry};
use crate::api::MachineClass;
use crate::delegate::cloud::Stop;
use crate::delegate::{Error, Input, Outcome};
use crate::providers::azure::arm::{Group, PAUSE, Resource, Session, State, Verb};
use crate::providers::azure::credentials::Credentials;
use crate::providers::azure::infrastructure::InfrastructureStatus;
use crate::providers::azure::{profile, tags};

pub(super) async fn run(
    session: &Session,
    input: &Input,
    existing: &[MachineClass],
) -> Result<Outcome, Stop> {
    // The delegate reports a faulty infrastructure, and refuses pools that are updated in place.
    let pools = input.worker.spec.pools.iter();
    let pools: Vec<&str> = (pools.filter(|pool| !pool.updates_in_place()))
        .map(|pool| pool.name.as_str())
        .collect();
    let status = InfrastructureStatus::of(input).ok();
    let status = status.filter(|status| !status.zoned && !pools.is_empty());
    let Some(name) = status.as_ref().and_then(|s| s.resource_group().ok()) else {
        return Ok(Outcome::done());
    };
    let mut entries = saved::read(input)?;
    let group = Group::new(session, input, Credentials::of(input)?, name)?;
    let mut search = Search {
        sets: group.sets().await?,
        vms: None,
        owner: Owner::new(input, name),
        group,
        input,
        existing,
    };
    let (mut outcome, mut errors) = (Outcome::done(), Vec::new());
    for pool in pools {
        let mut own = entries.clone();
        own.retain(|entry| entry.pool_name == pool);
        match search.provide(pool, &own).await {
            Ok(Step::Ready(entry)) => {
                let place = entries.iter().position(|old| old.pool_name == pool);
                entries.retain(|old| old.pool_name != pool);
                own.retain(|old| old.name != entry.name && search.is_known_only_by(old));
                entries.insert(place.unwrap_or(entries.len()), entry);
                for replaced in own.into_iter().map(Entry::into_replaced) {
                    if !entries.contains(&replaced) {
                        entries.push(replaced);
                    }
                }
            }
            Ok(Step::Wait(what, pause)) => outcome = Outcome::pending(what, pause),
            Err(Stop::Failed(error)) => errors.push((pool, error)),
            Err(throttled) => {
                outcome = throttled.outcome()?;
                break;
            }
        }
    }
    let fail = |outcome: Outcome, (pool, error)| outcome.failed_for(pool, error);
    Ok(saved::write(
        errors.into_iter().fold(outcome, fail),
        &entries,
    ))
}

enum Step {
    Ready(Entry),
    Wait(String, Duration),
}

struct Search<'a> {
    input: &'a Input,
    existing: &'a [MachineClass],
    owner: Owner<'a>,
    group: Group<'a>,
    sets: Vec<Resource>,
    /// Listed only when they are needed as evidence.
    vms: Option<Vec<Resource>>,
}

impl Search<'_> {
    /// Whether the set of `entry` exists, and only that entry shows it to be the shoot's.
    fn is_known_only_by(&self, entry: &Entry) -> bool {
        let mut sets = self.sets.iter().filter(|set| set.has_id(&entry.id));
        sets.any(|set| !self.owner.owns(set) && !self.owner.is_foreign(set))
    }

    /// Finds or creates the pool's set. `saved` has the pool's entries in the status.
    async fn provide(&mut self, pool: &str, saved: &[Entry]) -> Result<Step, Stop> {
        let mut vanished = None;
        if let [entry] = saved {
            match self.look_up(&entry.name).await? {
                Some(set) if self.suits(&set) && set.state() != State::Failed => {
                    return self.step(pool, saved, &set, PAUSE);
                }
                // Under its old name the new set rolls nothing.
                None if owner::is_named_for(&entry.name, pool) => {
                    vanished = Some(entry).filter(|entry| !entry.is_outdated(self.input));
                }
                _ => {}
            }
        }
        let found = self.adopt(pool, saved).await?;
        if let Some((set, used)) = &found
            && (*used || set.state() != State::Failed)
        {
            return self.step(pool, saved, set, PAUSE);
        }
        let count = saved::wanted_fault_domains(self.input)?;
        let name = match vanished {
            Some(entry) => entry.name.clone(),
            None => saved::name_for(self.input, pool, count),
        };
        self.create(pool, saved, &name, count).await
    }

    async fn look_up(&mut self, name: &str) -> Result<Option<Resource>, Stop> {
        if let Some(set) = self.sets.iter().find(|set| set.has_name(name)) {
            return Ok(Some(set.clone()));
        }
        let set = self.group.get(name).await?;
        self.sets.extend(set.clone());
        Ok(set)
    }

    /// Whether a pool can use `set`. Its number of fault domains cannot be changed, so it must be
    /// the CloudProfile's, if that names one.
    fn suits(&self, set: &Resource) -> bool {
        let counts = set.fault_domains().zip(profile::fault_domains(self.input));
        counts.is_none_or(|(has, wanted)| has == wanted)
            && set.state() != State::Deleting
            && !self.owner.is_foreign(set)
    }

    /// The set that the pool's machines most likely use, and whether anything shows that they do.
    /// Of two with machines, the younger is the one that a roll leads to.
    async fn adopt(
        &mut self,
        pool: &str,
        saved: &[Entry],
    ) -> Result<Option<(Resource, bool)>, Stop> {
        let is_saved = |set: &Resource| saved.iter().any(|entry| set.has_name(&entry.name));
        let mut candidates = self.sets.clone();
        candidates.retain(|set| self.suits(set) && (is_saved(set) || owner::serves(set, pool)));
        if !candidates.is_empty() && self.vms.is_none() {
            self.vms = Some(self.group.vms().await?);
        }
        let cluster = tags::cluster_tag(self.input);
        let ranked = candidates.into_iter().filter_map(|set| {
            let in_class = referenced(self.existing).any(|id| set.has_id(id));
            let mut vms = self.vms.iter().flatten();
            let has_vms = vms.any(|vm| vm.is_in(&set) && vm.tag(&cluster).is_some());
            let ours = in_class || has_vms || is_saved(&set) || self.owner.owns(&set);
            let sound = set.state() != State::Failed;
            ours.then(|| ((in_class, has_vms, sound, set.created()), set))
        });
        let best = ranked.max_by(|(a, one), (b, other)| (a, &one.name).cmp(&(b, &other.name)));
        Ok(best.map(|((_, has_vms, ..), set)| (set, has_vms)))
    }

    async fn create(
        &mut self,
        pool: &str,
        saved: &[Entry],
        name: &str,
        count: u64,
    ) -> Result<Step, Stop> {
        let there = self.look_up(name).await?;
        match &there {
            Some(set) if self.owner.owns(set) && set.state() == State::Deleting => {
                return Ok(Step::Wait(
                    format!("the deletion of scale set {name}"),
                    PAUSE,
                ));
            }
            Some(set) if !self.owner.owns(set) || !self.suits(set) => {
                let problem = format!("scale set {name} exists, but was not made for this pool");
                return Err(Error::new(problem).cure("delete it in Azure").into());
            }
            Some(set) if set.state() != State::Failed => {
                return self.step(pool, saved, set, PAUSE);
            }
            _ => {}
        }
        self.group
            .may_try(Verb::Create, name, there.is_some())
            .await?;
        let (region, tags) = (&self.input.worker.spec.region, self.owner.tags(pool));
        let (set, pause) = self.group.create(name, region, count, tags).await?;
        if set.state() == State::Failed {
            self.group.may_try(Verb::Create, name, true).await?;
        }
        self.step(pool, saved, &set, pause)
    }

    fn step(
        &self,
        pool: &str,
        saved: &[Entry],
        set: &Resource,
        pause: Duration,
    ) -> Result<Step, Stop> {
        if set.state() == State::Creating {
            // The error stands until an attempt has succeeded.
            return match self.group.earlier_failure(Verb::Create, &set.name) {
                Some(cause) => Err(cause.into()),
                None => Ok(Step::Wait(
                    format!("the creation of scale set {}", set.name),
                    pause,
                )),
            };
        }
        self.group.forget(Verb::Create, &set.name);
        // Another spelling of the name would roll the pool, and one of the ID rewrite its class.
        let known = saved.iter().map(|entry| entry.id.as_str());
        let mut known = known.chain(referenced(self.existing));
        let entry = saved.iter().find(|entry| set.has_name(&entry.name));
        Ok(Step::Ready(Entry {
            pool_name: pool.into(),
            id: known.find(|id| set.has_id(id)).unwrap_or(&set.id).into(),
            name: entry.map_or(&set.name, |entry| &entry.name).clone(),
        }))
    }
}
