//! Wakes the actuator when a Worker needs it, and never otherwise.
//!
//! ```text
//! watches ─▶ dispatcher ─▶ cache of each namespace's machines
//!               └─ signals ─▶ one task for each Worker ─▶ pass (a limited number at once)
//!                                                      └▶ check (against the cache; no read)
//! ```
//!
//! A Worker that waits holds no slot, so no shoot waits for another. Of Secrets nothing is cached,
//! and of Clusters only the generation.
//!
//! Around that, `supervisor` runs what a production process needs: the leader `lease`, Gardener's
//! `heartbeat`, and `probes` and `metrics` over `http`. A standby keeps its cache filled, and
//! begins to watch Workers when it is elected.

mod cache;
mod dispatcher;
mod heartbeat;
mod http;
mod lease;
mod metrics;
mod probes;
mod retry;
mod signals;
mod slots;
mod supervisor;
mod task;

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;

pub(crate) use self::http::Address;
pub(crate) use heartbeat::Heartbeat;
pub(crate) use retry::Retry;
pub(crate) use supervisor::run;

use crate::actuator::Actuator;
use crate::client::Key;
use cache::Cache;
use metrics::Metrics;
use probes::Health;
use slots::Slots;

/// Starts another controller, which runs for as long as this one leads.
pub(crate) type Companion = Box<dyn Fn(Arc<Actuator>) -> BoxFuture<'static, ()> + Send + Sync>;

pub(crate) struct Options {
    /// Serve only this namespace.
    pub(crate) namespace: Option<String>,
    pub(crate) max_concurrent: u32,
    /// Run for every Worker at the start, and for every change of a spec.
    pub(crate) ignore_operation_annotation: bool,
    /// Work only while holding this Lease.
    pub(crate) lease: Option<Key>,
    pub(crate) lease_duration: Duration,
    pub(crate) heartbeat: Option<Heartbeat>,
    pub(crate) metrics_address: Address,
    pub(crate) health_address: Address,
    pub(crate) storage: Option<Companion>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot listen on --{name}-bind-address: {source}; choose another, or 0 for none")]
    Listen {
        name: &'static str,
        source: std::io::Error,
    },
    #[error("the watches have crashed, which is a bug; start the controller again")]
    Crashed,
}

/// What the dispatcher and the tasks share, for one term as leader.
struct Context {
    actuator: Arc<Actuator>,
    options: Arc<Options>,
    health: Health,
    metrics: Arc<Metrics>,
    cache: Arc<Cache>,
    slots: Slots,
}
