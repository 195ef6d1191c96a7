//! The Worker controller's metrics, under controller-runtime's names and labels where it has them.
//!
//! Counters and histograms are kept. Gauges are worked out at each scrape from the Workers that
//! have a task, so no series can outlive its Worker or a term as leader.

use std::sync::Arc;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::gauges::{CONTROLLER, QUEUE, Stage, Tracked, Workers};
use crate::actuator::{Requeue, WorkerState};
use crate::client::Counters;
use crate::manager::labelled;
use crate::plan::roll_category;

/// Controller-runtime's buckets in seconds, so that ours can be summed with a Go extension's.
const PASS_BUCKETS: [f64; 40] = [
    0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9,
    1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 15.0, 20.0,
    25.0, 30.0, 40.0, 50.0, 60.0,
];

pub(super) struct Metrics {
    pub(super) workers: Arc<Workers>,
    results: Family<[(&'static str, &'static str); 1], Counter>,
    errors: Counter,
    panics: Counter,
    pass_time: Histogram,
    adds: Counter,
    retries: Counter,
    queue_time: Histogram,
    work_time: Histogram,
}

impl Metrics {
    pub(super) fn new(registry: &mut Registry, counters: &Counters, max_concurrent: u32) -> Self {
        let queue_histogram = || Histogram::new(exponential_buckets(1e-8, 10.0, 12));
        let metrics = Self {
            workers: Arc::default(),
            results: Family::default(),
            errors: Counter::default(),
            panics: Counter::default(),
            pass_time: Histogram::new(PASS_BUCKETS),
            adds: Counter::default(),
            retries: Counter::default(),
            queue_time: queue_histogram(),
            work_time: queue_histogram(),
        };
        // Start each series at 0: a counter that first appears at 1 shows no increase.
        for result in ["success", "error", "requeue", "requeue_after"] {
            metrics.results.get_or_create_owned(&[("result", result)]);
        }
        for cause in roll_category::all() {
            counters.add_rolls(cause, 0);
        }
        metrics.register(registry, counters, max_concurrent);
        metrics
    }

    fn register(&self, root: &mut Registry, counters: &Counters, max_concurrent: u32) {
        root.register(
            "gardener_worker_rolls",
            "Pools whose machines began to be replaced or updated in place",
            counters.rolls.clone(),
        );
        root.register_collector(Box::new(Arc::clone(&self.workers)));

        let group = labelled(root, &[CONTROLLER]).sub_registry_with_prefix("controller_runtime");
        group.register("reconcile", "Passes, by result", self.results.clone());
        group.register(
            "reconcile_errors",
            "Passes that failed",
            self.errors.clone(),
        );
        group.register(
            "reconcile_panics",
            "Passes that panicked",
            self.panics.clone(),
        );
        group.register(
            "reconcile_time_seconds",
            "Length of a pass",
            self.pass_time.clone(),
        );
        group.register(
            "max_concurrent_reconciles",
            "Passes that may run at once",
            ConstGauge::new(max_concurrent),
        );

        let group = labelled(root, &QUEUE).sub_registry_with_prefix("workqueue");
        group.register("adds", "Passes that were asked for", self.adds.clone());
        group.register(
            "retries",
            "Passes that were scheduled with a back-off",
            self.retries.clone(),
        );
        group.register(
            "queue_duration_seconds",
            "Wait of a pass for its slot",
            self.queue_time.clone(),
        );
        group.register(
            "work_duration_seconds",
            "Length of a pass",
            self.work_time.clone(),
        );
    }

    pub(super) fn queued(&self, worker: &Tracked) {
        self.adds.inc();
        worker.enter(Stage::Queued);
    }

    pub(super) fn started(&self, worker: &Tracked) {
        self.queue_time
            .observe(worker.enter(Stage::Running).as_secs_f64());
    }

    pub(super) fn finished(&self, worker: &Tracked, requeue: Requeue, state: &WorkerState) {
        let seconds = worker.enter(Stage::Idle).as_secs_f64();
        self.pass_time.observe(seconds);
        self.work_time.observe(seconds);
        let result = match requeue {
            Requeue::OnChange if state.until().is_some() => "requeue_after",
            Requeue::OnChange => "success",
            Requeue::After(_) => "requeue_after",
            Requeue::Now => "requeue",
            Requeue::AfterBackoff => "error",
        };
        self.results.get_or_create(&[("result", result)]).inc();
        self.errors
            .inc_by((requeue == Requeue::AfterBackoff).into());
        self.retries
            .inc_by(matches!(requeue, Requeue::Now | Requeue::AfterBackoff).into());
        self.panics.inc_by(state.panicked.into());
    }
}
