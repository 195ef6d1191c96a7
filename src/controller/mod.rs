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

mod cache;
mod dispatcher;
mod retry;
mod signals;
mod task;

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::actuator::Actuator;
use cache::Cache;

pub(crate) struct Options {
    /// Serve only this namespace.
    pub(crate) namespace: Option<String>,
    pub(crate) max_concurrent: u32,
    /// Run for every Worker at the start, and for every change of a spec.
    pub(crate) ignore_operation_annotation: bool,
}

/// What the dispatcher and the tasks share.
struct Context {
    actuator: Actuator,
    options: Options,
    cache: Cache,
    /// One permit for each pass that may be under way.
    slots: Semaphore,
}

/// Serves Workers until `shutdown`, then finishes the passes that are under way.
pub(crate) async fn run(actuator: Actuator, options: Options, shutdown: impl Future<Output = ()>) {
    let slots = options.max_concurrent;
    let context = Arc::new(Context {
        actuator,
        options,
        cache: Cache::default(),
        slots: Semaphore::new(slots as usize),
    });
    tokio::select! {
        () = dispatcher::run(context.clone()) => {}
        () = shutdown => tracing::info!("stopping"),
    }
    // The tasks end with their signals, so once every slot is free nothing more is written.
    let _all = context.slots.acquire_many(slots).await;
}
