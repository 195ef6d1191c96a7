//! Whether deployments have the machines that they should have, and what is missing.

use std::collections::{BTreeMap, BTreeSet};

use super::progress::Progress;
use super::transition::Transition;
use crate::api::{Meta, names};
use crate::machines::{DeploymentState, InPlace, Snapshot};
use crate::text::listed;

const UNSEEN: &str = "waiting for machine-controller-manager";
const PAUSED: &str = "it is paused; to go on, set its spec.paused to false";

/// A deployment as the last pass has written it, against which snapshots are measured.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(super) name: String,
    pool: String,
    pub(super) class: String,
    replicas: i32,
    /// A snapshot with an earlier generation is from before our write.
    pub(super) generation: i64,
    arriving: bool,
    /// Its pool is updated in place and is not ready, so the status still has the old hash.
    awaits_hash: bool,
}

impl From<&Transition<'_>> for Target {
    fn from(transition: &Transition<'_>) -> Self {
        let Transition {
            zone, live, next, ..
        } = transition;
        Self {
            name: zone.deployment_name().into(),
            pool: zone.pool.clone(),
            class: zone.class_name().into(),
            replicas: next.spec.replicas,
            generation: live.map_or(1, |live| {
                live.metadata
                    .generation
                    .unwrap_or_default()
                    .saturating_add((live.spec != next.spec).into())
            }),
            arriving: next.metadata.annotation(names::ARRIVING).is_some(),
            awaits_hash: zone.in_place_hash.is_some(),
        }
    }
}

/// Counts of the sets and machines of one deployment.
#[derive(Clone, Copy, Debug, Default)]
struct MachineCounts {
    has_set: bool,
    /// The replicas of the sets of other classes.
    in_old_sets: i64,
    machines: i64,
    /// Ready, and of the wanted template.
    updated: i64,
    /// Of another template. One that is still draining counts: its VM exists.
    old: i64,
    starting: i64,
    draining: i64,
    in_place: i64,
}

impl Target {
    fn state<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a DeploymentState> {
        snapshot
            .deployments
            .get(&self.name)
            .filter(|state| state.generation >= self.generation)
    }

    /// Whether someone else has changed the deployment, or it has arrived so others may shrink.
    pub(super) fn needs_write(&self, snapshot: &Snapshot) -> bool {
        self.state(snapshot).is_some_and(|state| {
            *state.class != *self.class
                || state.deleting
                || (self.arriving && state.available >= state.desired)
        })
    }

    /// Why the deployment is not ready, or `None` if it is. Empty if the counts say it all.
    fn obstacle<'a>(&self, snapshot: &'a Snapshot, counts: &MachineCounts) -> Option<&'a str> {
        let obstacle = self.unreadiness(snapshot, counts)?;
        let paused = self.state(snapshot).is_some_and(|state| state.paused);
        let rolls = counts.old + counts.in_old_sets > 0 || !counts.has_set;
        Some(if paused && rolls { PAUSED } else { obstacle })
    }

    fn unreadiness<'a>(&self, snapshot: &'a Snapshot, counts: &MachineCounts) -> Option<&'a str> {
        let state = self
            .state(snapshot)
            .filter(|s| s.observed_generation >= s.generation && *s.class == *self.class);
        let Some(state) = state.filter(|state| counts.has_set && !state.deleting) else {
            return Some(UNSEEN);
        };
        // In a manual pool, machines that nobody has selected may stay as they are for ever.
        let (left_alone, moving) = if state.manual {
            (counts.in_old_sets, counts.in_place)
        } else {
            (0, counts.old)
        };
        if moving > 0 || i64::from(state.updated) + left_alone != i64::from(state.current) {
            return Some("");
        }
        if state.unavailable > state.preserved
            || state.available.saturating_add(state.preserved) < state.desired
        {
            return Some("");
        }
        state.bad_condition.as_deref()
    }
}

fn count(targets: &[Target], snapshot: &Snapshot) -> Vec<MachineCounts> {
    let mut all = vec![MachineCounts::default(); targets.len()];
    let mut by_name: BTreeMap<&str, (&Target, &mut MachineCounts)> = targets
        .iter()
        .zip(&mut all)
        .map(|entry| (entry.0.name.as_str(), entry))
        .collect();
    for set in snapshot.sets.values() {
        match by_name.get_mut(&*set.deployment) {
            Some((target, counts)) if *set.class == *target.class => counts.has_set = true,
            Some((_, counts)) => counts.in_old_sets += i64::from(set.current),
            None => {}
        }
    }
    for machine in snapshot.machines.values().filter(|m| !m.is_preserved()) {
        let Some((target, counts)) = by_name.get_mut(snapshot.deployment_of(machine)) else {
            continue;
        };
        // The snapshot may not yet show the class that was just written.
        let old = snapshot.is_outdated(machine) || snapshot.class_of(machine) != target.class;
        counts.machines += 1;
        counts.old += i64::from(old);
        if machine.deleting {
            counts.draining += 1;
        } else if old {
            counts.in_place += i64::from(matches!(
                machine.in_place,
                InPlace::Updating | InPlace::Updated
            ));
        } else if machine.is_ready() {
            counts.updated += 1;
        } else {
            counts.starting += 1;
        }
    }
    all
}

pub(super) fn all_ready(targets: &[Target], snapshot: &Snapshot) -> bool {
    let mut all = targets.iter().zip(count(targets, snapshot));
    all.all(|(target, counts)| target.obstacle(snapshot, &counts).is_none())
}

/// The pools of which every deployment is ready.
fn ready_pools<'a>(targets: &'a [Target], snapshot: &Snapshot) -> BTreeSet<&'a str> {
    let mut pools: BTreeSet<&str> = targets.iter().map(|target| &*target.pool).collect();
    for (target, counts) in targets.iter().zip(count(targets, snapshot)) {
        if target.obstacle(snapshot, &counts).is_some() {
            pools.remove(&*target.pool);
        }
    }
    pools
}

/// Returns the pools that are ready now, and marks their targets as needing no further report.
pub(super) fn take_ready_pools(targets: &mut [Target], snapshot: &Snapshot) -> BTreeSet<String> {
    let ready: BTreeSet<String> = ready_pools(targets, snapshot)
        .into_iter()
        .map(Into::into)
        .collect();
    for target in targets {
        target.awaits_hash &= !ready.contains(&target.pool);
    }
    ready
}

/// Whether a pool has finished its update in place, so that its new hash can be published.
pub(super) fn has_new_hash(targets: &[Target], snapshot: &Snapshot) -> bool {
    let mut awaiting = targets
        .iter()
        .filter(|target| target.awaits_hash)
        .peekable();
    awaiting.peek().is_some() && {
        let ready = ready_pools(targets, snapshot);
        awaiting.any(|target| ready.contains(&*target.pool))
    }
}

/// For example "pool cpu: 4 of 9 machines updated, 1 draining".
pub(super) fn progress(targets: &[Target], snapshot: &Snapshot) -> Progress {
    let all: Vec<(&Target, MachineCounts)> = targets.iter().zip(count(targets, snapshot)).collect();
    let (mut done, mut total, mut lines) = (0, 0, Vec::new());
    for pool in all.chunk_by(|a, b| a.0.pool == b.0.pool) {
        let line = PoolLine::new(pool, snapshot);
        done += if line.waiting { line.done } else { line.total };
        total += line.total;
        if line.waiting {
            lines.push(line);
        }
    }
    let classes: BTreeMap<&str, &str> = targets
        .iter()
        .map(|t| (t.name.as_str(), t.class.as_str()))
        .collect();
    let obstacles = all
        .iter()
        .filter_map(|(target, counts)| target.obstacle(snapshot, counts));
    let obstacles: Vec<&str> = obstacles.collect();
    let mut progress = Progress::of_machines(
        snapshot,
        (done, total),
        listed(&lines, 5, "; "),
        |deployment, machine, operation| {
            // Ignore an old class's failures to create a machine: the edit may be the fix for them.
            let superseded = |class: &str| {
                operation.type_ == "Create" && machine.is_some_and(|m| *m.class != *class)
            };
            classes
                .get(deployment)
                .is_some_and(|class| !superseded(class))
        },
    );
    progress.paused = !obstacles.is_empty() && obstacles.iter().all(|o| *o == PAUSED);
    // While MCM ignores a deployment, another zone's long drain must not delay the stall timeout.
    if obstacles.contains(&UNSEEN) {
        progress.steps = Box::default();
    }
    progress
}

#[derive(Default)]
struct PoolLine<'a> {
    pool: &'a str,
    waiting: bool,
    rolling: bool,
    done: i64,
    total: i64,
    starting: i64,
    draining: i64,
    in_place: i64,
    /// A deployment, and why it is not ready, where the numbers do not show that.
    note: Option<(&'a str, &'a str)>,
}

impl<'a> PoolLine<'a> {
    fn new(pool: &[(&'a Target, MachineCounts)], snapshot: &'a Snapshot) -> Self {
        let mut line = Self::default();
        for (target, counts) in pool {
            let state = target.state(snapshot);
            let desired = i64::from(state.map_or(target.replicas, |s| s.desired));
            let counted = state.filter(|s| s.observed_generation >= s.generation);
            let done = match counted {
                Some(s) if counts.machines == 0 => s.updated.min(s.available).into(),
                Some(s) => counts.updated.min(s.updated.into()),
                None => counts.updated,
            };
            line.pool = &target.pool;
            line.done += done.min(desired);
            line.total += desired;
            line.rolling |= counts.old > 0 || counted.is_some_and(|s| s.updated < s.current);
            line.starting += counts.starting;
            line.draining += counts.draining;
            line.in_place += counts.in_place;
            if let Some(obstacle) = target.obstacle(snapshot, counts) {
                line.waiting = true;
                line.note = line
                    .note
                    .or((!obstacle.is_empty()).then_some((&target.name, obstacle)));
            }
        }
        line
    }
}

impl std::fmt::Display for PoolLine<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            pool, done, total, ..
        } = self;
        let state = if self.rolling { "updated" } else { "ready" };
        write!(f, "pool {pool}: {done} of {total} machines {state}")?;
        let moving = [
            (self.starting, "starting"),
            (self.in_place, "updating in place"),
            (self.draining, "draining"),
        ];
        for (count, what) in moving.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, ", {count} {what}")?;
        }
        self.note.map_or(Ok(()), |(deployment, obstacle)| {
            write!(f, " ({deployment}: {obstacle})")
        })
    }
}
