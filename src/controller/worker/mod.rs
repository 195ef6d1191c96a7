//! Calls the actuator when a Worker needs it, and never otherwise.
//!
//! ```text
//! watches ─▶ dispatcher ─▶ cache of each namespace's machines
//!               └─ signals ─▶ one task for each Worker ─▶ Actuator::pass (a limited number at once)
//!                                                      └▶ Actuator::check (against the cache; no read)
//! policies ─▶ whose turn it is ─▶ dispatcher
//! ```
//!
//! Start reading at `dispatcher.rs`, then `task.rs`. A Worker that waits holds no slot, so no shoot
//! waits for another. Of Secrets nothing is cached, and of Clusters only the generation. A standby
//! keeps its cache filled, and begins to watch Workers when it is elected.

mod cache;
mod context;
mod dispatcher;
mod gauges;
mod history;
mod metrics;
mod policies;
mod signals;
mod slots;
mod task;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use prometheus_client::registry::Registry;

use self::context::Context;
pub(crate) use self::context::Options;
use self::metrics::Metrics;
use self::slots::Slots;
use crate::actuator::Actuator;
use crate::manager::{Controller, Term};

pub(crate) struct WorkerController {
    actuator: Arc<Actuator>,
    options: Options,
    metrics: Arc<Metrics>,
}

impl WorkerController {
    pub(crate) fn new(actuator: Actuator, options: Options, registry: &mut Registry) -> Self {
        let metrics = Metrics::new(registry, &actuator.seed.counters, options.max_concurrent);
        Self {
            actuator: Arc::new(actuator),
            options,
            metrics: Arc::new(metrics),
        }
    }
}

impl Controller for WorkerController {
    fn run(self: Arc<Self>, term: Term) -> BoxFuture<'static, ()> {
        dispatcher::run(Arc::new(Context {
            actuator: Arc::clone(&self.actuator),
            options: self.options.clone(),
            metrics: Arc::clone(&self.metrics),
            cache: Arc::default(),
            slots: Slots::new(self.options.max_concurrent),
            term,
        }))
        .boxed()
    }
}
