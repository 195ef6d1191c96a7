//! One pass over one Worker: read, decide, write, report.
//!
//! ```text
//! pass ─▶ accept the request ─▶ reconcile │ delete │ migrate ─▶ report success, a wait or an error
//!         ├─ where a wait was the last step: confirm that it is over ─▶ report success
//!         └─ where no reconcile has decided: supervise the rolls that are under way
//! check ─▶ measure a waiting Worker against the cache ─▶ report progress, or ask for a pass
//! ```
//!
//! Start reading at `pass.rs`, then `reconcile.rs`. A pass returns as soon as it has written, with
//! a [`Requeue`] that tells the controller when to call again. The [`WorkerState`] that is kept
//! between passes only saves requests, so a restart loses nothing.

mod addons;
mod applied;
mod charts;
mod confirm;
mod context;
mod decide;
mod delete;
mod dependencies;
mod deployments;
mod error;
mod go_controllers;
mod history;
mod journals;
mod mcm;
mod mcm_images;
mod migrate;
mod observe_only;
mod pass;
mod reconcile;
mod report;
mod report_limiter;
mod rollouts;
mod saved;
mod state;
mod status_writer;
mod storage;
mod supervise;

pub(crate) use addons::addon_objects;
pub(crate) use charts::{ChartConfig, McmCharts};
pub(crate) use journals::Urgency;
pub(crate) use state::{Requeue, WorkerState};

use crate::client::{Client, Discovery};
use crate::delegate::Registry;
use crate::machines::workers::Selector;
use crate::plan;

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

pub(crate) struct Options {
    pub(crate) registry: Registry,
    pub(crate) selector: Selector,
    /// The one namespace that is served, if not all are.
    pub(crate) namespace: Option<String>,
    pub(crate) settings: plan::Settings,
    pub(crate) mcm: McmMode,
    pub(crate) charts: McmCharts,
    pub(crate) stall: plan::StallPolicy,
    pub(crate) observe_only: bool,
    /// The garden cluster, which has the machines of a restore if the Worker does not.
    pub(crate) garden: Option<Client>,
    /// StorageClusters are served, so their bound volumes are protected.
    pub(crate) storage: bool,
}

pub(crate) struct Actuator {
    pub(crate) seed: Client,
    pub(crate) options: Options,
    pub(crate) rollouts: rollouts::Rollouts,
    pub(crate) journals: journals::Journals,
    discovery: Discovery,
    report_limiter: report_limiter::ReportLimiter,
    go_controllers: go_controllers::Lookups,
}

impl Actuator {
    pub(crate) fn new(seed: Client, options: Options) -> Self {
        let (selector, namespace) = (options.selector.clone(), options.namespace.clone());
        Self {
            rollouts: rollouts::Rollouts::new(selector, namespace),
            seed,
            options,
            journals: journals::Journals::default(),
            discovery: Discovery::default(),
            report_limiter: report_limiter::ReportLimiter::default(),
            go_controllers: go_controllers::Lookups::default(),
        }
    }
}
