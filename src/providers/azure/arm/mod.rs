//! The client of Azure Resource Manager.
//!
//! - `group` has the requests about one resource group, with a token from `sign_in`.
//! - `operations` remembers why a creation or deletion has failed, and when to try it again.

mod group;
mod operations;
mod reply;
mod resource;
mod session;
mod sign_in;

pub(super) use group::{Group, Verb};
pub(super) use reply::PAUSE;
pub(super) use resource::{Resource, State};
pub(super) use session::Session;
