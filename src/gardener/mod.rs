//! What Gardener v1.149 would do with a Shoot. Pure.
//!
//! ```text
//! manifest ─▶ shape ─▶ defaults ─▶ gardenlet ─▶ Worker and Cluster, as a delegate's input
//!             (typos)  (API server) operations: what the annotations ask for
//! ```

mod defaults;
mod gardenlet;
pub(crate) mod operations;
mod shape;
mod shoot;

pub(crate) use defaults::{FROM_PROFILE, LATEST_MINOR};
pub(crate) use gardenlet::{assume_user_data, shoot_field};
pub(crate) use shoot::{Shoot, technical_id};
