//! What the commands for operators find out and do. `cli` only parses and prints.
//!
//! | Module | Command |
//! |---|---|
//! | `status`, with `problems` and `join` | `status` |
//! | `read`, `command`, `inventory` | `machines` |
//! | `rollout` | `rollout` |
//! | `check`, `access` | `check` |
//! | `choices` | `providers` |
//! | `plan`, `render` | `plan`, `render` |
//! | `forecast` | `forecast` |
//! | `shoots`, `garden` | The Shoots for `plan`, `check` and `forecast`, from files or a garden |
//!
//! The types that derive `Serialize` are the documented shapes of `-o json`.

pub(crate) mod access;
pub(crate) mod check;
pub(crate) mod choices;
pub(crate) mod command;
mod error;
pub(crate) mod forecast;
pub(crate) mod garden;
pub(crate) mod inventory;
pub(crate) mod join;
pub(crate) mod plan;
mod problems;
mod profile_versions;
pub(crate) mod read;
pub(crate) mod render;
pub(crate) mod rollout;
mod shoots;
pub(crate) mod status;

pub(crate) use error::Error;

/// How many requests of one kind a command has under way.
const PARALLEL: usize = 16;
