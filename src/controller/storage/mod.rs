//! Keeps storage software in step with the machines of a pool. It runs only with `run --storage`.
//!
//! ```text
//! seed    StorageCluster ─▶ runner ─▶ pass ─▶ access: a ManagedResource and a token
//!         Machines ───────────────────┤
//!                                     ▼
//! shoot   serve: Driver ─▶ for each machine a Deployment, and once that is ready, volumes
//!         volumes ─▶ the status, and the annotation that keeps the autoscaler off their nodes
//! ```
//!
//! Each pass starts from fresh reads of the seed and the shoot, so any may be the first after a
//! crash. What holds a roll back for a bound volume is a guard of [`crate::plan`].

mod access;
mod autoscaler;
mod context;
mod driver;
mod error;
mod nfs;
mod pass;
mod runner;
mod serve;
mod watches;

pub(crate) use driver::Drivers;
pub(crate) use error::Error;
pub(crate) use runner::StorageController;

/// The drivers of this program, each with its entry of `images`.
pub(crate) fn drivers(images: &[(String, String)]) -> Result<Drivers, Error> {
    Drivers::new(vec![Box::new(nfs::Nfs::default())], images)
}
