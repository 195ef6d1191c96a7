//! What an operator sees of a shoot's machines, and does to single ones.
//!
//! ```text
//! read ──▶ Fleet: pools ─ groups ─ machines ─┬─▶ status: problems first, and `join`
//!              ▲ nodes, with a shoot's       ├─▶ inventory
//!                kubeconfig                  └─▶ order: steps and objections ─▶ act
//!
//! files or a seed ──▶ check: findings        a Cluster ──▶ offer        a shoot ──▶ access
//! ```
//!
//! A *group* is a MachineDeployment: one pool in one zone. Whatever decides is pure. `act` takes one
//! step at a time and derives the next from fresh reads, so a command can be stopped anywhere and
//! run again. The types that derive `Serialize` are the documented shapes of `-o json`.

pub(crate) mod access;
pub(crate) mod act;
mod catalogue;
pub(crate) mod check;
mod error;
pub(crate) mod inventory;
pub(crate) mod join;
mod model;
mod nodes;
pub(crate) mod offer;
pub(crate) mod order;
mod problems;
pub(crate) mod read;
pub(crate) mod status;

pub(crate) use error::Error;
pub(crate) use model::{Fleet, Group, Member, Pool};

use serde_json::Value;

/// How many requests of one kind a command has under way.
const PARALLEL: usize = 16;

/// Other controllers' resources are read as plain JSON, so that no version of them fails to decode.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().and_then(present)
}

fn present(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}
