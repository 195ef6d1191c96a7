//! Finds what would go wrong with Workers or with a seed, and reports all of it in one run.
//!
//! `worker` and `profile` are pure and serve files and seeds alike. `live` adds what only a seed
//! can tell, with `permissions` and `controllers`.

mod controllers;
mod files;
mod finding;
mod live;
mod permissions;
mod preflight;
mod profile;
mod worker;

pub(crate) use files::files;
pub(crate) use finding::{Finding, Severity};
pub(crate) use preflight::Preflight;
