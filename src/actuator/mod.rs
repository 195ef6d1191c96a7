//! One pass over one Worker: observe, delegate, plan, write, report.
//!
//! ```text
//! pass ─▶ accept the request ─▶ reconcile │ delete │ migrate ─▶ conclude
//!         (status, then annotation)        mcm: charts, replicas    success, or a wait, or an error
//! check ─▶ measure a waiting Worker against the cache ─▶ report progress, or ask for a pass
//! ```
//!
//! A pass returns as soon as it has written, with a [`Verdict`] that tells the controller what to
//! wait for. What [`Memory`] keeps between passes only saves requests; losing it loses nothing.

mod addons;
mod applied;
mod charts;
mod delete;
pub(crate) mod drift;
mod error;
mod hooks;
mod marks;
mod mcm;
mod migrate;
mod observe_only;
mod pace;
mod pass;
mod reconcile;
mod record;
mod report;
mod run;
mod saved;
mod take_over;

use std::time::Duration;

use futures::future::BoxFuture;

pub(crate) use addons::addon_objects;
pub(crate) use applied::managed_resource;
pub(crate) use charts::{ChartConfig, McmCharts};
pub(crate) use run::{Memory, Verdict};

use crate::api::WorkerHead;
use crate::api::storage::Stake;
use crate::delegate::Registry;
use crate::plan;
use crate::seed::{self, Discovery, Seed};

/// Who deploys machine-controller-manager.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum McmMode {
    /// Deploy it, unless gardenlet owns it in that namespace
    #[default]
    Auto,
    /// Always deploy it
    Managed,
    /// Never deploy it; only scale it for hibernation, restore and deletion, and restart it when it is stuck
    External,
}

/// Reads the bound volumes on the machines of a namespace.
pub(crate) type Stakes =
    for<'a> fn(&'a Seed, &'a str) -> BoxFuture<'a, Result<Vec<Stake>, seed::Error>>;

pub(crate) struct Options {
    pub(crate) registry: Registry,
    /// The values of `spec.class` that we serve.
    pub(crate) classes: Vec<String>,
    pub(crate) settings: plan::Settings,
    pub(crate) mcm: McmMode,
    pub(crate) charts: McmCharts,
    /// How long nothing may move before that is an error.
    pub(crate) stall_timeout: Duration,
    pub(crate) observe_only: bool,
    /// The garden cluster, which has the machines of a restore if the Worker does not.
    pub(crate) garden: Option<Seed>,
    /// With this, a pool is held rather than lose bound volumes.
    pub(crate) stakes: Option<Stakes>,
}

pub(crate) struct Actuator {
    pub(crate) seed: Seed,
    pub(crate) options: Options,
    discovery: Discovery,
    pace: pace::Pace,
}

impl Actuator {
    pub(crate) fn new(seed: Seed, options: Options) -> Self {
        Self {
            seed,
            options,
            discovery: Discovery::default(),
            pace: pace::Pace::default(),
        }
    }

    /// Whether the Worker is of one of our types and classes.
    pub(crate) fn serves(&self, head: &WorkerHead) -> bool {
        let class = head.spec.class.as_deref().unwrap_or("shoot");
        self.options
            .registry
            .types()
            .any(|t| t == head.spec.provider_type)
            && self.options.classes.iter().any(|c| c == class)
    }
}
