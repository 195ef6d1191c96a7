//! Brings a record up to date, and finds the cause of each machine's coming and going.
//!
//! A change of a zone makes it *expect* machines to come or go, and each machine claims one of
//! those places. When a zone of 2 is scaled to 3, the next machine is the autoscaler's. A second one
//! is not, and stays unknown unless another has just failed.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::cause::{Cause, CauseKind};
use super::journal::{Departure, Journal};
use super::record::{Expected, Flow, MachineRecord, Moment, Record, Roll};
use crate::api::{MachineClass, Meta};
use crate::machines::Observed;
use crate::plan::class_changes;
use crate::text::shortened;

/// How far the API server's times may lie before ours. It cuts them to seconds, and a watch lags.
const SLACK: SignedDuration = SignedDuration::from_secs(10);
const MAX_CHANGES: usize = 5;
const MAX_VALUE_CHARS: usize = 100;

impl Record {
    pub(crate) fn update(&mut self, journal: &Journal, observed: &Observed, now: Timestamp) {
        let lives = std::mem::take(&mut self.machines).into_iter();
        let mut lives: BTreeMap<String, MachineRecord> =
            lives.map(|l| (l.name.clone(), l)).collect();
        let known: BTreeSet<String> = lives.keys().cloned().collect();
        let departures = merge_machines(&mut lives, journal, observed, now);

        self.expected.extend(journal.resizes.iter().cloned());
        for (roll, generation) in &journal.rolls {
            self.add_roll(roll.clone(), *generation, observed);
        }
        self.add_unseen_rolls(&lives, &departures, observed, now);

        for (mut departure, estimated) in departures {
            // An operator's roll keeps the class, so only its age shows that a machine was outdated.
            let life = &departure.life;
            let replaces = |roll: &Roll| !roll.in_place && life.came.time < roll.start.time;
            departure.outdated |=
                estimated && self.last_roll(&life.deployment).is_some_and(replaces);
            let open = lives.get_mut(&departure.life.name);
            if let Some(life) = open.filter(|l| l.went.as_ref().is_none_or(|went| went.estimated)) {
                let went = Moment::at(departure.time, self.why_it_went(&departure));
                life.went = Some(Moment { estimated, ..went });
            }
        }
        self.machines = lives.into_values().collect();
        self.machines.sort_by_key(|life| life.came.time);
        self.explain_arrivals(&known);
        self.forget_the_expected_of_zones_at_rest(observed);
    }

    fn add_roll(&mut self, mut roll: Roll, generation: i64, observed: &Observed) {
        let same_class = roll.from_class == roll.to_class;
        // The machines may have shown it before the watch did.
        let is_it = |last: &Roll| {
            (&last.from_class, &last.to_class) == (&roll.from_class, &roll.to_class)
                && (!same_class
                    || last.start.estimated && is_since(last.start.time, roll.start.time))
        };
        if self.last_roll(&roll.deployment).is_some_and(is_it) {
            return;
        }
        let class = |name: &String| observed.classes.get(name);
        if let Some((old, new)) = class(&roll.from_class).zip(class(&roll.to_class)) {
            roll.changes = class_changes(old, new);
        }
        roll.start.cause = Cause::of_roll(same_class, &roll.changes);
        roll.changes.truncate(MAX_CHANGES);
        for change in &mut roll.changes {
            change.field = shortened(&change.field, MAX_VALUE_CHARS);
            [&mut change.old, &mut change.new]
                .into_iter()
                .for_each(shorten);
        }
        let live = observed.deployments.get(&roll.deployment);
        roll.in_place = live.is_some_and(|live| live.spec.strategy.in_place());
        self.expected.push(Expected {
            deployment: roll.deployment.clone(),
            generation,
            since: roll.start.time,
            flow: Flow::Roll,
            count: roll.machines,
            gone: None,
            cause: roll.start.cause.clone(),
        });
        self.rolls.push(roll);
    }

    fn last_roll(&self, deployment: &str) -> Option<&Roll> {
        self.rolls.iter().rfind(|r| r.deployment == deployment)
    }

    /// Adds the rolls that only their outdated machines tell of.
    fn add_unseen_rolls(
        &mut self,
        lives: &BTreeMap<String, MachineRecord>,
        departures: &[(Departure, bool)],
        observed: &Observed,
        now: Timestamp,
    ) {
        let snapshot = &observed.snapshot;
        let running = (snapshot.machines.iter()).filter(|(_, m)| snapshot.is_outdated(m));
        let gone = departures.iter().filter(|(d, _)| d.outdated);
        let names = (running.map(|(name, _)| name)).chain(gone.map(|(d, _)| &d.life.name));
        for life in names.filter_map(|name| lives.get(name)) {
            let Some(state) = snapshot.deployments.get(&life.deployment) else {
                continue;
            };
            let explains = |roll: &Roll| is_since(roll.start.time, life.came.time);
            let last = self.last_roll(&life.deployment);
            if last.is_some_and(|last| *last.to_class == *state.class && explains(last)) {
                continue;
            }
            let start = Moment {
                estimated: true,
                ..Moment::at(now, Cause::unknown())
            };
            let mut roll = Roll::new(&life.deployment, &life.class, state, start);
            let first = first_of_class(observed, &roll).filter(|time| *time >= life.came.time);
            roll.start.time = first.unwrap_or(roll.start.time);
            self.add_roll(roll, state.generation, observed);
        }
    }

    fn why_it_went(&mut self, departure: &Departure) -> Cause {
        let Departure { life, time, .. } = departure;
        let rolled = departure.outdated && !departure.first_to_go;
        let flows: &[Flow] = match &departure.shown {
            Some(shown) if shown.kind != CauseKind::Command => &[],
            _ if rolled => &[Flow::End],
            _ => &[Flow::End, Flow::Shrink],
        };
        let shrink = claim(&mut self.expected, life, *time, flows);
        let mut rolls = self.rolls.iter().filter(|_| departure.outdated);
        let roll =
            rolls.rfind(|r| r.deployment == life.deployment && is_since(*time, r.start.time));
        let roll = roll.or(self
            .last_roll(&life.deployment)
            .filter(|_| departure.outdated));
        let planned = shrink.or(roll.map(|roll| roll.start.cause.clone()));
        if planned.is_none() {
            let text = format!("in place of {}", life.name);
            self.expected.push(Expected {
                deployment: life.deployment.clone(),
                generation: 0,
                since: *time,
                flow: Flow::Replacement,
                count: 1,
                gone: Some(life.name.clone()),
                cause: CauseKind::Replacement.because(&text),
            });
        }
        (departure.shown.clone().or(planned)).unwrap_or_else(Cause::unknown)
    }

    fn explain_arrivals(&mut self, known: &BTreeSet<String>) {
        let is_new = |life: &&mut MachineRecord| !known.contains(&life.name);
        for life in self.machines.iter_mut().filter(is_new) {
            let rolled_to = (self.rolls.iter()).any(|roll| roll.to_class == life.class);
            let flows = [Flow::Growth, Flow::Replacement, Flow::Roll];
            let flows = &flows[..if rolled_to { 3 } else { 2 }];
            if let Some(cause) = claim(&mut self.expected, life, life.came.time, flows) {
                life.came.cause = cause;
            }
        }
    }

    fn forget_the_expected_of_zones_at_rest(&mut self, observed: &Observed) {
        let mut running: BTreeMap<&str, i32> = BTreeMap::new();
        for life in self.machines.iter().filter(|life| life.went.is_none()) {
            *running.entry(&life.deployment).or_default() += 1;
        }
        let rolls = observed.snapshot.rolls();
        self.expected.retain(|expected| {
            let name = &*expected.deployment;
            let running = running.get(name).copied().unwrap_or(0);
            let zone = observed
                .snapshot
                .deployments
                .get(name)
                .filter(|d| !d.deleting);
            let at_rest = running == zone.map_or(0, |zone| zone.desired)
                && zone.is_none_or(|zone| zone.generation >= expected.generation)
                && rolls
                    .get(name)
                    .is_none_or(|roll| roll.standing().next().is_none());
            !at_rest && (expected.count > 0 || expected.flow == Flow::End)
        });
    }
}

/// Takes one place of the first of `flows` that the machine's zone expects at that time.
fn claim(
    expected: &mut [Expected],
    life: &MachineRecord,
    time: Timestamp,
    flows: &[Flow],
) -> Option<Cause> {
    let index = flows.iter().find_map(|flow| {
        let fits = |e: &Expected| {
            (&e.deployment, e.flow) == (&life.deployment, *flow)
                && (e.count > 0 || e.flow == Flow::End)
                && e.gone.as_ref() != Some(&life.name)
                && is_since(time, e.since)
                // The machines of a later growth are not meant.
                && (e.flow != Flow::End || is_since(e.since, life.came.time))
        };
        // A later roll supersedes an earlier one, while resizes are served in their order.
        let supersedes = |e: &Expected| fits(e) && e.flow == Flow::Roll && e.since <= time;
        (expected.iter().rposition(supersedes)).or_else(|| expected.iter().position(fits))
    })?;
    let place = expected.get_mut(index)?;
    place.count = place.count.saturating_sub(1);
    Some(place.cause.clone())
}

/// Adds the machines that `lives` lack, and refreshes the others. Returns the departures that may be
/// new in their order, each with whether its time is only an estimate.
fn merge_machines(
    lives: &mut BTreeMap<String, MachineRecord>,
    journal: &Journal,
    observed: &Observed,
    now: Timestamp,
) -> Vec<(Departure, bool)> {
    let snapshot = &observed.snapshot;
    let images: BTreeMap<&String, Option<String>> = (observed.classes.iter())
        .map(|(name, class)| (name, MachineClass::image(class)))
        .collect();
    let mut refresh = |mut new: MachineRecord, runs: bool| {
        new.image = images.get(&new.class).cloned().flatten();
        if let Some(old) = lives.remove(&new.name) {
            new.node = new.node.or(old.node);
            new.provider_id = new.provider_id.or(old.provider_id);
            new.image = new.image.or(old.image);
            new.came = old.came;
            // A stale snapshot lacked this machine, so it was marked as gone. It runs, so clear that.
            new.went = old.went.filter(|went| !(runs && went.estimated));
        }
        lives.insert(new.name.clone(), new);
    };
    let mut departures: BTreeMap<String, (Departure, bool)> = BTreeMap::new();
    for (machine, state) in observed.machines.values().zip(snapshot.machines.values()) {
        let mut life = MachineRecord::of(machine);
        life.class = snapshot.class_of(state).into();
        refresh(life, !state.deleting);
        if let Some(mut departure) = Departure::of(machine) {
            departure.outdated = snapshot.is_outdated(state);
            departures.insert(machine.metadata.name().into(), (departure, false));
        }
    }
    for departure in &journal.departures {
        refresh(departure.life.clone(), false);
        departures.insert(departure.life.name.clone(), (departure.clone(), false));
    }
    let vanished =
        |life: &&MachineRecord| life.went.is_none() && !observed.machines.contains_key(&life.name);
    for life in lives.values().filter(vanished) {
        let zone = snapshot.deployments.get(&life.deployment);
        let departure = Departure {
            life: life.clone(),
            time: now,
            shown: None,
            first_to_go: false,
            outdated: zone.is_some_and(|zone| *zone.class != *life.class),
        };
        departures
            .entry(life.name.clone())
            .or_insert((departure, true));
    }
    let mut departures: Vec<_> = departures.into_values().collect();
    departures.sort_by_key(|(departure, _)| departure.time);
    departures
}

/// When the zone's MachineSet for the class that it rolls to was made.
fn first_of_class(observed: &Observed, roll: &Roll) -> Option<Timestamp> {
    let sets = observed.sets.values().zip(observed.snapshot.sets.values());
    let own = sets.filter(|(_, s)| *s.deployment == *roll.deployment && *s.class == *roll.to_class);
    own.filter_map(|(set, _)| Some(set.metadata.creation_timestamp.as_ref()?.0))
        .max()
}

fn is_since(time: Timestamp, start: Timestamp) -> bool {
    start.duration_since(time) <= SLACK
}

fn shorten(value: &mut Value) {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    if text.chars().count() > MAX_VALUE_CHARS {
        *value = shortened(&text, MAX_VALUE_CHARS).into();
    }
}
