//! Keeps storage software in step with the machines of a pool. It runs only with `run --storage`.
//!
//! ```text
//! seed    StorageCluster ─▶ watch ─▶ pass ─▶ access: a ManagedResource and a token
//!         Machines ──────────────────┤
//!                                    ▼
//! shoot   serve: Driver ─▶ for each machine a Deployment, and once that is ready, volumes
//!         volumes ─▶ the status, the autoscaler's annotation, and the actuator's `stakes`
//! ```
//!
//! Each pass starts from fresh reads of the seed and the shoot, so any may be the first after a
//! crash. The modules below this one know only the resource and its `BoundVolume`s.

mod access;
mod autoscaler;
mod driver;
mod error;
mod nfs;
mod pass;
mod serve;
mod site;
mod watch;

pub(crate) use driver::Drivers;
pub(crate) use error::Error;
pub(crate) use watch::run;

/// The drivers of this program, each with its entry of `images`.
pub(crate) fn drivers(images: &[(String, String)]) -> Result<Drivers, Error> {
    Drivers::new(vec![Box::new(nfs::Nfs::default())], images)
}
