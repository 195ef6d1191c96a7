//! Finds what would go wrong with Workers or with a seed, and reports all of it in one run.
//!
//! `worker` and `profile` are pure and serve files and seeds alike. `live` adds what only a seed can
//! tell, with `permissions` and `controllers`.

mod controllers;
mod finding;
mod live;
mod permissions;
mod profile;
mod worker;

pub(crate) use finding::{Finding, Severity, Topic};
pub(crate) use worker::worker;

use crate::client::Client;
use crate::delegate::Registry;

/// What a check of a live seed looks at.
pub(crate) struct Preflight<'a> {
    pub(crate) seed: &'a Client,
    /// The seed as the controller's user sees it.
    pub(crate) controller: &'a Client,
    /// The controller's user, unless it is the caller.
    pub(crate) user: Option<&'a str>,
    pub(crate) registry: &'a Registry,
    pub(crate) namespace: Option<&'a str>,
    /// The controller may have to deploy machine-controller-manager.
    pub(crate) deploys_mcm: bool,
    /// The controller runs with `--storage`.
    pub(crate) storage: bool,
}
