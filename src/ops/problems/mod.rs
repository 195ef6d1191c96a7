//! Why a Worker is stuck, and what gets it going.
//!
//! `worker` looks at the Worker and its Shoot, `seed` at what stands around it, and `machines` at
//! single machines. `cures` has the ways out that take more than a sentence.

mod cures;
mod machines;
mod seed;
mod worker;

use serde::Serialize;

pub(super) use machines::machine_problems;
pub(super) use seed::{join_problems, mcm_problem, storage_problem, zone_problems};
pub(super) use worker::{has_succeeded, held, request, worker_problems};

#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Problem {
    pub(crate) cause: Cause,
    pub(crate) object: String,
    pub(crate) message: String,
    /// The choices, the most harmless first. Empty where the message itself says what to do.
    pub(crate) cures: Vec<Cure>,
}

/// The kind of a problem, in one word. Those that explain others come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Cause {
    ShootFailed,
    NoWorker,
    NoCluster,
    McmDown,
    ControlPlane,
    NoQuota,
    NoCapacity,
    DrainHangs,
    NotJoining,
    MachineFailed,
    ZoneBlocked,
    Unowned,
    Storage,
    NotReconciled,
    WorkerError,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Cure {
    /// What to do, and what it costs.
    pub(crate) text: String,
    pub(crate) command: Option<String>,
}

impl Cause {
    pub(super) fn of(self, object: impl Into<String>, message: impl Into<String>) -> Problem {
        Problem {
            cause: self,
            object: object.into(),
            message: message.into(),
            cures: Vec::new(),
        }
    }
}
