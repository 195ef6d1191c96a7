//! Finds what would go wrong with Workers, Shoots or a seed, and reports all of it in one run.
//!
//! `worker` and `profile` are pure and serve files and seeds alike. `live` adds what only a seed
//! can tell, with `permissions` and `controllers`. `shoot` serves files and a `garden` alike.
//! `cloud` adds what only the cloud can tell.

mod cloud;
mod controllers;
mod files;
mod finding;
mod garden;
mod launches;
mod live;
mod permissions;
mod preflight;
mod profile;
mod shoot;
mod worker;

pub(crate) use files::files;
pub(crate) use finding::{Checked, Finding, Severity};
pub(crate) use garden::garden;
pub(crate) use preflight::Preflight;
