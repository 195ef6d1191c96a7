//! What [`decide`](super::decide) returns.

use std::collections::BTreeSet;

use super::change::{Change, Stages};
use super::disruption::Disruption;
use super::goal::Next;
use super::hold::Hold;
use super::rollout::Rollout;
use super::transition::Transition;
use super::zone::{PoolError, Zone};
use crate::api::machine::MachineDeployment;
use crate::delegate;

#[derive(Debug, Default)]
pub(crate) struct Decision<'a> {
    /// What becomes of each zone of the valid pools, whether it is held or not.
    pub(crate) zones: Vec<Transition<'a>>,
    /// The deployments that no pool asks for. They stay while any pool is held or invalid.
    pub(crate) removals: Vec<Removal<'a>>,
    pub(crate) invalid: &'a [PoolError],
    /// All that would happen to running machines, whether it is held or not.
    pub(crate) disruptions: Vec<Disruption>,
    pub(crate) holds: Vec<Hold>,
    /// The holds that an operator's consent has lifted.
    pub(crate) waived: Vec<Hold>,
    /// What the holds of single zones change, and what the shoot asks of the budgets.
    pub(crate) rollout: Rollout,
    /// For a Worker, the writes of the active pools.
    pub(crate) plan: Plan,
    /// For a command, all that is left to do. Decide again after taking the first step.
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum PoolState<'a> {
    Active,
    /// It is valid, and its machines stay until the hold ends.
    Held(&'a Hold),
    /// It stays as it is until its spec is corrected.
    Invalid(&'a delegate::Error),
}

/// The writes of one pass, and what follows them.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The replicas that MCM must have before the writes. `None` leaves it as it is.
    pub(crate) mcm_replicas: Option<i32>,
    /// The classes and their Secrets.
    pub(crate) classes: Stages,
    /// The deployments, and the sets and machines where those are written too.
    pub(crate) deployments: Stages,
    /// The deletion of the classes and Secrets that no machine uses any more.
    pub(crate) unused: Stages,
    pub(crate) next: Next,
    /// `next` is a wait for machines, after which nothing is left to write.
    pub(crate) ends_with_wait: bool,
    /// The active pools whose machines are all as they should be.
    pub(crate) ready_pools: BTreeSet<String>,
    /// Whether it restores saved machines. The reconcile proper follows in the next pass.
    pub(crate) restores: bool,
}

impl Plan {
    /// All writes, in their order.
    pub(crate) fn stages(&self) -> impl Iterator<Item = &Vec<Change>> {
        let all = self.classes.iter().chain(&self.deployments);
        all.chain(&self.unused)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Removal<'a> {
    /// The pool that the deployment belonged to.
    pub(crate) pool: &'a str,
    pub(crate) deployment: &'a MachineDeployment,
}

#[derive(Debug)]
pub(crate) enum Step {
    /// The change's reason says what it does.
    Write(Box<Change>),
    Wait(String),
}

impl Step {
    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Write(change) => &change.reason,
            Self::Wait(text) => text,
        }
    }
}

impl<'a> Decision<'a> {
    pub(crate) fn state(&self, pool: &str) -> PoolState<'_> {
        let invalid = self.invalid.iter().find(|invalid| invalid.pool == pool);
        let held = || self.holds.iter().find(|hold| hold.covers(pool));
        match invalid {
            Some(invalid) => PoolState::Invalid(&invalid.error),
            None => held().map_or(PoolState::Active, PoolState::Held),
        }
    }

    /// Whether nothing is invalid or held. Otherwise nothing is deleted: what looks unwanted may
    /// still be in use.
    pub(crate) fn is_complete(&self) -> bool {
        self.invalid.is_empty() && self.holds.is_empty()
    }

    /// Whether every pool is active, though the rolls of some zones may have to wait.
    pub(crate) fn serves_all_pools(&self) -> bool {
        self.invalid.is_empty() && self.holds.iter().all(Hold::is_of_zones)
    }

    /// Whether nothing may be written for this Worker, not even MCM's charts.
    pub(crate) fn holds_everything(&self) -> bool {
        self.holds.iter().any(|hold| hold.pool.is_none())
    }

    /// Whether any VM would be deleted.
    pub(crate) fn takes_machines(&self) -> bool {
        self.disruptions.iter().any(Disruption::takes_machines)
    }

    fn holds_pool(&self, pool: &str) -> bool {
        (self.holds.iter()).any(|hold| hold.covers(pool) && !hold.is_of_zones())
    }

    pub(super) fn active(&self) -> impl Iterator<Item = &Transition<'a>> {
        self.zones.iter().filter(|t| !self.holds_pool(&t.zone.pool))
    }

    /// The zones of the pools that are held as a whole. They may only grow.
    pub(crate) fn held(&self) -> impl Iterator<Item = &Transition<'a>> {
        self.zones.iter().filter(|t| self.holds_pool(&t.zone.pool))
    }

    /// The zones of the active pools.
    pub(crate) fn active_zones(&self) -> Vec<&'a Zone> {
        self.active().map(|transition| transition.zone).collect()
    }
}
