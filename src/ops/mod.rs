//! What the commands for operators find out and do. `cli` only parses and prints.
//!
//! | Module | Command |
//! |---|---|
//! | `status`, with `problems` and `join` | `status` |
//! | `read`, `command`, `inventory`, `cloud` | `machines` |
//! | `rollout` | `rollout` |
//! | `way_back`, `shoot_commands` | The edits of a Shoot that `status` and `rollout` offer |
//! | `history` | `history` |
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
pub(crate) mod cloud;
pub(crate) mod command;
mod error;
pub(crate) mod forecast;
pub(crate) mod garden;
pub(crate) mod history;
pub(crate) mod inventory;
pub(crate) mod join;
pub(crate) mod plan;
pub(crate) mod problems;
mod profile_versions;
pub(crate) mod read;
pub(crate) mod render;
pub(crate) mod rollout;
mod shoot_commands;
mod shoots;
pub(crate) mod status;
mod way_back;

pub(crate) use error::Error;

/// How many requests of one kind a command has under way.
pub(crate) const PARALLEL: usize = 16;
