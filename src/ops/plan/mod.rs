//! `plan`: finds the two sides of an edit, and has [`preview`](crate::preview) compare them.
//!
//! `targets` finds the objects in the edited files. What was there before comes from other files
//! (`offline`), from a seed (`live`) or from a `garden`.

mod garden;
mod live;
mod offline;
mod planner;
mod targets;

pub(crate) use planner::{Planned, Planner};
