//! What Gardener v1.149 would do with a Shoot. Pure.
//!
//! ```text
//! manifest ─▶ shape ─▶ defaults ─▶ validation ─▶ gardenlet ─▶ Worker and Cluster, as a delegate's input
//!    ▲        (typos)  resolve        │          operations: what the annotations ask for
//!    │                    └─ profile ─┘
//!    └─ apply (kubectl's merge with the live Shoot), or maintenance (the edits that nobody types)
//! ```

pub(crate) mod apply;
mod defaults;
mod gardenlet;
pub(crate) mod maintenance;
pub(crate) mod operations;
mod profile;
mod profiles;
mod resolve;
mod shape;
mod shoot;
mod validation;
mod version;
mod worker;

pub(crate) use defaults::{FROM_PROFILE, LATEST_MINOR};
pub(crate) use gardenlet::{assume_user_data, shoot_field};
pub(crate) use profile::{Profile, ProfileAt};
pub(crate) use profiles::{ProfileRef, Profiles};
pub(crate) use resolve::Subject;
pub(crate) use shape::{check_shape, trim};
pub(crate) use shoot::{Defaults, Shoot, technical_id};
pub(crate) use validation::{Ground, MAX_SKEW, Rejection, choose, root_volume};
pub(crate) use version::{Classification, ProfileVersion, is_lower};
