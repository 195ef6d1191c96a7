//! Which changes of a shoot's machines call for a new decision on its rolls.
//!
//! A healthy roll without a policy or a pause causes no extra pass.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;

use crate::api::rollout::RollRecord;
use crate::machines::{Snapshot, Stage};

/// The facts of a snapshot that the guards of rollouts act on, each as a hash.
#[derive(Clone, Debug, Default)]
pub(crate) struct RollSignals {
    facts: BTreeSet<u64>,
    /// When time alone adds a fact.
    pub(crate) next_at: Option<Timestamp>,
}

impl RollSignals {
    /// `has_policies` says that the seed has a RolloutPolicy.
    pub(crate) fn of(snapshot: &Snapshot, has_policies: bool, now: Timestamp) -> Self {
        let mut signals = Self::default();
        if !snapshot.has_rolls() {
            return signals;
        }
        let none = RollRecord::default();
        let rolls = snapshot.rolls();
        let zones = || rolls.iter().zip(snapshot.deployments.values());
        let rolling: BTreeSet<&str> = zones()
            .filter(|((_, roll), state)| {
                let record = state.record.as_deref().unwrap_or(&none);
                roll.under_way || record.pending.is_some() || record.started.is_some()
            })
            .map(|(_, state)| &*state.pool)
            .collect();

        for ((name, roll), state) in zones() {
            let record = state.record.as_deref().unwrap_or(&none);
            let is_stopped = (record.under_pause || record.paused) && roll.under_way;
            let is_held = record.pending.is_some() || is_stopped;
            let unrecorded = has_policies && record.started.is_none();
            for (fact, holds) in [
                ("is unpaused", record.paused && !state.paused),
                ("is whole", record.started.is_some() && roll.whole),
                ("rolls", roll.under_way && unrecorded),
                ("is paused in mid-roll", record.paused && !roll.whole),
                ("has a roll to hold", is_stopped),
                ("has none", record.paused && !roll.under_way),
            ] {
                signals.add(holds.then_some((name, fact)));
            }
            let lacks = is_held && roll.joined < state.desired;
            signals.add(lacks.then_some((name, roll.joined, state.desired)));
            for bad in record.bad.keys() {
                let machine = roll.new.iter().find(|(own, _)| own == bad);
                signals.add(Some((bad, machine.map(|(_, m)| m.has_gone_bad()))));
            }
            if record.pending.is_some() || !rolling.contains(&*state.pool) {
                continue;
            }
            for (name, machine) in &roll.new {
                signals.add(machine.has_gone_bad().then_some((name, Some(true))));
                if has_policies {
                    let refused = machine.stage == Stage::NoVm && machine.failure.is_some();
                    let overdue_at = machine.overdue_at();
                    let fails = refused || overdue_at.is_some_and(|at| at <= now);
                    signals.add(fails.then_some(name));
                    let later = overdue_at.into_iter().filter(|at| *at > now);
                    signals.next_at = later.chain(signals.next_at).min();
                }
            }
        }
        signals
    }

    fn add(&mut self, fact: Option<impl Hash>) {
        self.facts.extend(fact.map(|fact| {
            let mut hasher = DefaultHasher::new();
            fact.hash(&mut hasher);
            hasher.finish()
        }));
    }

    /// Whether it has a fact that `earlier` lacks.
    pub(crate) fn adds_to(&self, earlier: &Self) -> bool {
        !self.facts.is_subset(&earlier.facts)
    }
}
