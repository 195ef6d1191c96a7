//! `plan`: finds the two sides of an edit, and has [`preview`](crate::preview) compare them.
//!
//! `subjects` finds what the edited files ask about. What was there before comes from other files
//! (`offline`) or from a seed (`live`).

mod live;
mod offline;
mod planner;
mod subjects;

pub(crate) use planner::{Planned, Planner};
