//! The guards that pace and stop rolls. They hold single zones, and the rest of a pool is served.
//!
//! ```text
//! each MachineDeployment ─▶ Roll ─▶ bad_roll, images, pause ─▶ zone_order ─▶ budget ─▶ Rollout
//!                                        ▲                                     ▲          │ Claim
//! annotations, RolloutPolicies ─▶ Controls ◀── each policy's status ◀─────── Queue ◀──────┘
//! ```
//!
//! A roll that has yet to start is held by leaving its deployment's template as it is. One that is
//! under way is held by `spec.paused`. What must outlast a restart is in each deployment's
//! [`RollRecord`](crate::api::rollout::RollRecord), and failed images are in the policy's status.

mod bad_roll;
mod budget;
mod controls;
mod growth;
mod held;
mod images;
mod pace;
mod pause;
mod policy;
mod queue;
mod roll;
mod signals;
#[cfg(test)]
mod tests;
mod turns;
mod writes;
mod zone_order;

pub(crate) use controls::unknown_paused_pools;
pub(crate) use controls::{Controls, DEFAULT_STUCK_AFTER, PausedPools, RETRY_PERIOD};
pub(crate) use held::{Held, HeldPool};
pub(super) use pace::pace;
pub(crate) use policy::Policy;
pub(crate) use queue::Queue;
pub(crate) use signals::RollSignals;
pub(crate) use writes::Rollout;
