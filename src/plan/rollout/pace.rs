//! Asks the guards of rollouts in their order, and turns their holds into writes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::budget::{self, Turn};
use super::controls::Controls;
use super::growth::{self, Growth};
use super::queue::{Claim, Running, Waiting};
use super::roll::{self, Roll, node_agent_secret};
use super::writes::{Amendment, Rollout};
use super::{bad_roll, images, pause, zone_order};
use crate::api::rollout::{RollRecord, RollState, Start};
use crate::machines::Observed;
use crate::plan::change::Event;
use crate::plan::decision::Decision;
use crate::plan::desired::Desired;
use crate::plan::hold::{Guard, Hold};
use crate::plan::situation::{Consents, Situation};

const CANNOT_GROW: &str = ", and it cannot grow, as a machine of its old class would not join";

struct Pacer<'a> {
    observed: &'a Observed,
    controls: &'a Controls,
    rolls: Vec<Roll<'a>>,
    /// The zones that are to have `spec.paused`. Only one in mid-roll gets it, because Gardener's
    /// health check fails for a paused deployment.
    paused: BTreeSet<String>,
    events: BTreeMap<String, Event>,
    rollout: Rollout,
}

/// Adds the holds of single zones to a decision whose other guards have been asked.
pub(in crate::plan) fn pace(
    decision: &mut Decision,
    observed: &Observed,
    desired: Option<&Desired>,
    situation: &Situation,
) {
    let Some(controls) = situation.controls else {
        return;
    };
    let mut pacer = Pacer {
        observed,
        controls,
        rolls: roll::all(decision, observed, desired, controls),
        paused: BTreeSet::new(),
        events: BTreeMap::new(),
        rollout: Rollout::default(),
    };
    pacer.stop(&situation.consents);
    pacer.take_turns();
    let (rollout, holds) = pacer.finish();
    note_pools_that_cannot_grow(decision);
    decision.holds.extend(holds);
    decision.rollout = rollout;
}

impl Pacer<'_> {
    /// Applies the holds that never yield.
    fn stop(&mut self, consents: &Consents) {
        let (observed, controls) = (self.observed, self.controls);
        for pool in self.rolls.chunk_by_mut(|a, b| a.pool == b.pool) {
            bad_roll::record(pool, controls);
            let result = images::judge(pool, observed, controls);
            self.rollout.claim.images.extend(result);
            let stop = bad_roll::check(pool, controls, consents);
            for roll in pool {
                let pause = pause::check(roll, controls);
                roll.record.under_pause = pause.is_some();
                let stops = pause.is_some() || (stop.is_some() && !roll.exempt);
                // MCM makes no first set for a paused deployment.
                if stops && roll.machines.under_way && roll.machines.has_set {
                    self.paused.insert(roll.name().into());
                }
                if roll.can_be_held() {
                    roll.hold = (stop.clone())
                        .or_else(|| images::check(roll, observed, controls))
                        .or(pause)
                        .or_else(|| pause::invalid_policy(controls).filter(|_| roll.is_pending()));
                }
            }
        }
    }

    /// Applies the holds of zones that wait for their turn, and notes what the shoot asks for.
    fn take_turns(&mut self) {
        let controls = self.controls;
        let order = zone_order::check(&self.rolls, controls);
        let is_next = |roll: &Roll| order.as_ref().is_none_or(|(z, _)| z.contains(roll.zone()));
        let moving = |roll: &Roll| roll.has_begun() && !self.is_paused(roll) && !roll.exempt;
        let all = || self.rolls.iter();
        let surge = budget::peak(all().filter(|r| r.would_start() || moving(r)), controls);
        // A shoot asks for its whole roll at once, so that it never waits again between two zones.
        let asks = all().any(|r| r.would_start() && (is_next(r) || all().any(moving)));
        let turn = asks.then(|| budget::check(&self.rolls, surge, controls));

        let mut waiting_since = None;
        if let Some(Turn::Later {
            since, deadline, ..
        }) = turn
        {
            (waiting_since, self.rollout.recheck_at) = (Some(since), Some(deadline));
        }
        let mut starts = false;
        for roll in self.rolls.iter_mut().filter(|roll| roll.would_start()) {
            let hold = match (&turn, &order) {
                (Some(Turn::Later { hold, .. }), _) => Some(hold),
                (_, Some((_, hold))) if !is_next(roll) => Some(hold),
                _ => None,
            };
            let (start, event) = match (hold, &turn) {
                (Some(hold), _) if !roll.lacks_machine() => {
                    roll.hold = Some(hold.clone());
                    roll.record.waiting_since = waiting_since;
                    continue;
                }
                (Some(_), _) => (Start::OutOfTurn, Some(out_of_turn(roll))),
                (None, Some(Turn::Yielded(why))) => (Start::InTurn, Some(yielded(why))),
                (None, _) => (Start::InTurn, None),
            };
            starts = true;
            roll.record.started = Some(start);
            roll.machines.whole = false;
            self.events.extend(event.map(|e| (roll.name().into(), e)));
        }
        let admitted = matches!(turn, Some(Turn::Now | Turn::Yielded(_)));
        self.claim(surge, admitted, starts, waiting_since);
    }

    fn claim(&mut self, surge: i32, admitted: bool, starts: bool, since: Option<Timestamp>) {
        let begun = || self.rolls.iter().filter(|r| r.has_begun() && !r.exempt);
        // A roll that has stopped by itself keeps its place until it counts as stuck. Otherwise the
        // next shoot would start on the same bad image at once.
        // And a pause frees the place only once it has been written.
        let rests = |r: &Roll| self.is_paused(r) && r.live.spec.paused;
        let moving = || begun().filter(|r| !rests(r) || r.is_held_by(Guard::BadRoll));
        let state = if admitted || moving().any(|roll| !roll.is_out_of_turn()) {
            RollState::Rolling
        } else if moving().next().is_some() {
            RollState::OutOfTurn
        } else {
            RollState::Paused
        };
        let in_use = match state {
            RollState::Paused => budget::peak(begun(), self.controls),
            _ => budget::peak(moving(), self.controls),
        };
        let steps_left = begun().map(|r| r.machines.steps_left(r.wanted().spec.replicas));
        let running = begun().next().map(|_| Running {
            state,
            surge: if admitted { surge.max(in_use) } else { in_use },
            steps_left: steps_left.sum(),
            starts,
        });
        let holds = self.rolls.iter().filter_map(|roll| roll.hold.as_ref());
        let holds = holds.filter(|hold| !hold.guard.is_progress());
        let first = holds.min_by_key(|hold| hold.guard != Guard::Budget);
        let waiting = first.map(|hold| Waiting {
            surge,
            since: since.filter(|_| hold.guard == Guard::Budget),
            reason: hold.reason.clone(),
        });
        let images = std::mem::take(&mut self.rollout.claim.images);
        self.rollout.claim = Claim {
            running,
            waiting,
            images,
        };
    }

    /// Whether the zone will have `spec.paused`, be that ours or someone else's.
    fn is_paused(&self, roll: &Roll) -> bool {
        self.paused.contains(roll.name()) || is_paused_by_others(roll)
    }

    /// Returns the writes, and one hold for the zones of a pool that wait for the same thing.
    fn finish(mut self) -> (Rollout, Vec<Hold>) {
        let mut holds: Vec<Hold> = Vec::new();
        for mut roll in std::mem::take(&mut self.rolls) {
            let grows = self.grow(&mut roll);
            let paused = self.is_paused(&roll);
            let record = self.next_record(&roll, grows);
            let expiry = bad_roll::expiry(&roll, self.controls);
            self.rollout.recheck_at = self.rollout.recheck_at.into_iter().chain(expiry).min();
            let recorded = RollRecord::of(&roll.live.metadata).is_some();
            let (name, held) = (roll.name().to_owned(), roll.hold.is_some());
            if held || recorded || record != RollRecord::default() {
                let amendment = Amendment {
                    held,
                    grows,
                    paused,
                    record,
                    event: self.events.remove(&name),
                };
                self.rollout.amendments.insert(name.clone(), amendment);
            }
            let Some(own) = roll.hold else { continue };
            let own = own.of_pool(roll.pool);
            let same = |other: &Hold| other.pool == own.pool && other.reason == own.reason;
            let index = holds.iter().rposition(same).unwrap_or(holds.len());
            holds.extend((index == holds.len()).then_some(own));
            holds[index].zones.push(name);
        }
        (self.rollout, holds)
    }

    /// Plans the growth of a stopped zone, or notes in its hold that it cannot grow. Returns
    /// whether the zone needs the new template for it.
    fn grow(&mut self, roll: &mut Roll) -> bool {
        let takes_turns = roll.is_held_by(Guard::Budget) || roll.is_held_by(Guard::ZoneOrder);
        if roll.hold.is_none() || roll.transition.is_none() || takes_turns {
            return false;
        }
        match growth::plan(roll, self.observed, roll.is_held_by(Guard::Pause)) {
            Growth::Unhindered => false,
            Growth::Impossible => {
                // MCM gives the new set of a stopped roll what the zone grows by.
                let grows_anyway = roll.is_held_by(Guard::BadRoll) && roll.machines.under_way;
                if let Some(hold) = roll.hold.as_mut().filter(|_| !grows_anyway) {
                    hold.reason.push_str(CANNOT_GROW);
                }
                false
            }
            Growth::FromNewClass(stages) => {
                for (all, own) in self.rollout.growth.iter_mut().zip(stages) {
                    all.extend(own);
                }
                self.paused.insert(roll.name().into());
                true
            }
        }
    }

    fn next_record(&self, roll: &Roll, grows: bool) -> RollRecord {
        let mut record = roll.record.clone();
        record.paused = self.paused.contains(roll.name()) && !is_paused_by_others(roll);
        if let Some(transition) = roll.transition {
            let waits = roll.is_pending() && roll.hold.is_some() && !grows;
            record.pending = waits.then(|| transition.zone.class_name().into());
            record.waiting_since =
                (record.waiting_since).filter(|_| roll.is_held_by(Guard::Budget));
        }
        let is_followed = self.controls.is_paced() && roll.has_begun() && !roll.exempt;
        record.started = is_followed.then(|| record.started.unwrap_or(Start::InTurn));
        record
    }
}

fn is_paused_by_others(roll: &Roll) -> bool {
    roll.live.spec.paused && !roll.record.paused
}

fn out_of_turn(roll: &Roll) -> Event {
    Event {
        warning: false,
        reason: "RollStartedOutOfTurn",
        text: format!(
            "pool {}: {} needs a machine, so its roll starts before its turn",
            roll.pool,
            roll.name()
        ),
    }
}

fn yielded(why: &str) -> Event {
    Event {
        warning: true,
        reason: "RolloutBudgetYielded",
        text: why.into(),
    }
}

/// Adds to the hold of a whole pool that it cannot grow, where that is so.
fn note_pools_that_cannot_grow(decision: &mut Decision) {
    let stunted = decision.held().filter(|transition| {
        let live = transition.live.map(|d| node_agent_secret(&d.spec.template));
        live.is_some_and(|live| live != node_agent_secret(&transition.next.spec.template))
    });
    let stunted: BTreeSet<String> = stunted.map(|t| t.zone.pool.clone()).collect();
    for hold in &mut decision.holds {
        if hold.pool.as_ref().is_some_and(|p| stunted.contains(p)) {
            hold.reason.push_str(CANNOT_GROW);
        }
    }
}
