//! The client of Azure Resource Manager.
//!
//! - `group` has the requests about one resource group, with a token from `sign_in`.
//! - `operations` remembers why a creation or deletion has failed, and when to try it again.

mod group;
mod operations;
mod session;
mod sign_in;

pub(super) use group::{Group, PAUSE, Resource, State, Verb};
pub(super) use session::Session;
