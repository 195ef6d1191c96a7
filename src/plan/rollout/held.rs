//! The annotation in which a Worker shows what holds it, for `status` and the metrics.
//!
//! To gardenlet a hold must look like an error. This is how the others tell the two apart.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::api::duration::whole_seconds;
use crate::api::{Meta, ObjectMeta, names};
use crate::plan::change::Event;
use crate::plan::hold::{Guard, Hold};
use crate::text::listed;

/// All annotations of an object share 256 KiB.
const MAX_HOLDS: usize = 50;
const MAX_TEXT_CHARS: usize = 1000;

/// Stored in clusters: only add to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Held {
    pub(crate) since: Timestamp,
    /// When Gardener will fail the Shoot. `None` while it waits for no reconcile.
    pub(crate) gives_up_at: Option<Timestamp>,
    /// The Worker's error has other causes than these holds.
    pub(crate) failing: bool,
    pub(crate) holds: Vec<HeldPool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct HeldPool {
    pub(crate) guard: Guard,
    /// `None` for the whole Worker.
    pub(crate) pool: Option<String>,
    /// Empty for the whole pool.
    pub(crate) zones: Vec<String>,
    pub(crate) reason: String,
    pub(crate) way_out: String,
}

impl fmt::Display for HeldPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pool) = &self.pool {
            write!(f, "pool {pool}: ")?;
        }
        write!(f, "{}; {}", self.reason, self.way_out)
    }
}

impl Held {
    pub(crate) fn of(worker: &ObjectMeta) -> Option<Self> {
        serde_json::from_str(worker.annotation(names::HELD)?).ok()
    }

    /// What the Worker should show now. `None` if nothing holds it.
    pub(crate) fn next(worker: &ObjectMeta, holds: &[Hold], now: Timestamp) -> Option<Self> {
        let cut = |text: &str| text.trim_end().chars().take(MAX_TEXT_CHARS).collect();
        let mut holds: Vec<&Hold> = holds.iter().collect();
        holds.sort_by_key(|hold| hold.guard);
        let holds = holds.into_iter().take(MAX_HOLDS).map(|hold| HeldPool {
            guard: hold.guard,
            pool: hold.pool.clone(),
            zones: hold.zones.clone(),
            reason: cut(&hold.reason),
            way_out: cut(&hold.way_out),
        });
        let now = whole_seconds(now);
        let held = Self {
            since: Self::of(worker).map_or(now, |held| held.since),
            gives_up_at: None,
            failing: false,
            holds: holds.collect(),
        };
        (!held.holds.is_empty()).then_some(held)
    }

    pub(crate) fn store(held: Option<&Self>, worker: &mut ObjectMeta) {
        let text = held.and_then(|held| serde_json::to_string(held).ok());
        worker.annotate(names::HELD, text);
    }

    /// The holds that keep the Worker from going on by itself.
    pub(crate) fn stops(&self) -> impl Iterator<Item = &HeldPool> {
        self.holds.iter().filter(|hold| !hold.guard.is_progress())
    }

    /// The Events for the step from `old` to `new`: one for each guard that begins or ceases to hold
    /// a roll.
    pub(crate) fn events(old: Option<&Self>, new: Option<&Self>) -> Vec<Event> {
        let only_in = |one: Option<&Self>, other: Option<&Self>| -> Vec<HeldPool> {
            let others = || other.into_iter().flat_map(Self::stops);
            (one.into_iter().flat_map(Self::stops))
                .filter(|a| !a.zones.is_empty())
                .filter(|a| others().all(|b| (a.guard, &a.pool) != (b.guard, &b.pool)))
                .cloned()
                .collect()
        };
        let pools = |holds: &[HeldPool]| {
            let mut pools: Vec<&str> = holds.iter().filter_map(|h| h.pool.as_deref()).collect();
            pools.dedup();
            listed(&pools, 10, ", ")
        };
        let (begun, ended) = (only_in(new, old), only_in(old, new));
        let by_guard = |a: &HeldPool, b: &HeldPool| a.guard == b.guard;
        let begun = begun.chunk_by(by_guard).filter_map(|holds| {
            let first = holds.first()?;
            Some(Event {
                warning: !matches!(first.guard, Guard::Pause | Guard::Budget),
                reason: match first.guard {
                    Guard::BadRoll => "RolloutStopped",
                    Guard::HaltedImage => "RolloutHalted",
                    Guard::Pause => "RolloutPaused",
                    _ => "RolloutWaiting",
                },
                text: format!("pool {}: {}; {}", pools(holds), first.reason, first.way_out),
            })
        });
        let ended = ended.chunk_by(by_guard).filter_map(|holds| {
            Some(Event {
                warning: false,
                reason: "RolloutHoldEnded",
                text: format!(
                    "pool {}: this no longer holds its roll: {}",
                    pools(holds),
                    holds.first()?.reason
                ),
            })
        });
        ended.chain(begun).collect()
    }
}
