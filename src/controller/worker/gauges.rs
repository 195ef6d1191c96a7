//! The gauges of each Worker and of the queue.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeLabelSet};
use prometheus_client::metrics::MetricType;
use tokio::sync::watch;
use tokio::time::Instant;

use super::cache::Cache;
use super::signals::Signals;
use crate::api::status::State;
use crate::client::Key;
use crate::machines::Snapshot;
use crate::sync::lock;

pub(super) const CONTROLLER: (&str, &str) = ("controller", "worker");
pub(super) const QUEUE: [(&str, &str); 2] = [CONTROLLER, ("name", "worker")];

/// The Workers that have a task.
#[derive(Debug, Default)]
pub(super) struct Workers(Mutex<BTreeMap<Key, Weak<Tracked>>>);

/// What the gauges read of one Worker. Its series exist for as long as its task holds this.
pub(super) struct Tracked {
    cache: Arc<Cache>,
    signals: watch::Receiver<Signals>,
    activity: Mutex<Activity>,
}

#[derive(Clone, Copy)]
struct Activity {
    stage: Stage,
    since: Instant,
    /// When the operation in flight last made progress.
    moved_at: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Idle,
    Queued,
    Running,
}

#[derive(Default)]
struct Machines {
    desired: f64,
    ready: f64,
    outdated: f64,
}

type Label = (&'static str, String);

impl Workers {
    pub(super) fn track(
        &self,
        key: Key,
        cache: Arc<Cache>,
        signals: watch::Receiver<Signals>,
    ) -> Arc<Tracked> {
        let activity = Mutex::new(Activity {
            stage: Stage::Idle,
            since: Instant::now(),
            moved_at: None,
        });
        let tracked = Arc::new(Tracked {
            cache,
            signals,
            activity,
        });
        let mut workers = lock(&self.0);
        workers.retain(|_, worker| worker.strong_count() > 0);
        workers.insert(key, Arc::downgrade(&tracked));
        tracked
    }

    fn alive(&self) -> Vec<(Key, Arc<Tracked>)> {
        let workers = lock(&self.0);
        workers
            .iter()
            .filter_map(|(key, worker)| Some((key.clone(), worker.upgrade()?)))
            .collect()
    }
}

impl Tracked {
    /// Switches to `stage`, and returns the time spent in the previous one.
    pub(super) fn enter(&self, stage: Stage) -> Duration {
        let mut activity = lock(&self.activity);
        let spent = activity.since.elapsed();
        (activity.stage, activity.since) = (stage, Instant::now());
        spent
    }

    pub(super) fn moved_at(&self, time: Option<Instant>) {
        lock(&self.activity).moved_at = time;
    }
}

impl Collector for Workers {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let workers = self.alive();
        encode_workers(&mut encoder, &workers)?;
        encode_holds(&mut encoder, &workers)?;
        encode_pools(&mut encoder, &workers)?;
        encode_queue(&mut encoder, &workers)
    }
}

fn encode_workers(
    encoder: &mut DescriptorEncoder<'_>,
    workers: &[(Key, Arc<Tracked>)],
) -> fmt::Result {
    let states = workers.iter().filter_map(|(key, worker)| {
        let (operation, state) = worker.signals.borrow().worker.last?;
        let last = [
            ("operation", format!("{operation:?}")),
            ("state", format!("{state:?}")),
        ];
        Some((labels(key, last), 1.0))
    });
    let help = "1, with the Worker's last operation and its state.";
    gauge(encoder, "gardener_worker_state", help, states)?;

    let stalls = workers.iter().map(|(key, worker)| {
        let moved_at = lock(&worker.activity).moved_at;
        (
            labels(key, []),
            moved_at.map_or(0.0, |time| time.elapsed().as_secs_f64()),
        )
    });
    let help = "Since the operation in flight last moved; 0 without one.";
    gauge(
        encoder,
        "gardener_worker_seconds_without_progress",
        help,
        stalls,
    )
}

fn encode_holds(
    encoder: &mut DescriptorEncoder<'_>,
    workers: &[(Key, Arc<Tracked>)],
) -> fmt::Result {
    let (mut failing, mut guarded, mut limits) = (Vec::new(), Vec::new(), Vec::new());
    for (key, tracked) in workers {
        let worker = tracked.signals.borrow().worker.clone();
        let in_error = worker.last.is_some_and(|(_, state)| state == State::Error);
        let fails = in_error && worker.held.as_ref().is_none_or(|held| held.failing);
        failing.push((labels(key, []), f64::from(fails)));
        let Some(own) = worker.held else { continue };
        let guards: BTreeSet<_> = own.holds.iter().map(|hold| hold.guard).collect();
        guarded.extend((guards.into_iter()).map(|g| (labels(key, [("guard", g.name())]), 1.0)));
        let limit = own.gives_up_at.map(|at| at.as_duration().as_secs_f64());
        limits.extend(limit.map(|seconds| (labels(key, []), seconds)));
    }
    let help = "1 if the Worker has an error that is more than a hold.";
    gauge(encoder, "gardener_worker_failing", help, failing)?;
    let help = "1 for each guard that holds the Worker.";
    gauge(encoder, "gardener_worker_held", help, guarded)?;
    let help = "When Gardener will fail the Shoot of a held Worker.";
    gauge(
        encoder,
        "gardener_worker_hold_limit_timestamp_seconds",
        help,
        limits,
    )
}

fn encode_pools(
    encoder: &mut DescriptorEncoder<'_>,
    workers: &[(Key, Arc<Tracked>)],
) -> fmt::Result {
    let mut pools = Vec::new();
    for (key, worker) in workers {
        let own = worker.cache.view(&key.namespace, by_pool).into_iter();
        pools.extend(own.map(|(pool, machines)| (labels(key, [("pool", pool)]), machines)));
    }
    let mut write = |name, help, part: fn(&Machines) -> f64| {
        let series = pools
            .iter()
            .map(|(labels, pool)| (labels.as_slice(), part(pool)));
        gauge(
            encoder,
            &format!("gardener_worker_machines_{name}"),
            help,
            series,
        )
    };
    write("desired", "Machines that are asked for.", |m| m.desired)?;
    write("ready", "Machines that are ready.", |m| m.ready)?;
    write("outdated", "Machines yet to be rolled.", |m| m.outdated)
}

fn encode_queue(
    encoder: &mut DescriptorEncoder<'_>,
    workers: &[(Key, Arc<Tracked>)],
) -> fmt::Result {
    let (mut waiting, mut running, mut total, mut longest) = (0.0, 0.0, 0.0, 0.0);
    for (_, worker) in workers {
        let Activity { stage, since, .. } = *lock(&worker.activity);
        let age = since.elapsed().as_secs_f64();
        match stage {
            Stage::Idle => {}
            Stage::Queued => waiting += 1.0,
            Stage::Running => {
                running += 1.0;
                total += age;
                longest = age.max(longest);
            }
        }
    }
    let name = "controller_runtime_active_workers";
    gauge(
        encoder,
        name,
        "Passes under way.",
        [([CONTROLLER], running)],
    )?;
    for (name, help, value) in [
        ("depth", "Passes that wait for a slot.", waiting),
        ("unfinished_work_seconds", "Sum of the passes' ages.", total),
        ("longest_running_processor_seconds", "Oldest pass.", longest),
    ] {
        gauge(
            encoder,
            &format!("workqueue_{name}"),
            help,
            [(QUEUE, value)],
        )?;
    }
    Ok(())
}

fn gauge<L: EncodeLabelSet>(
    encoder: &mut DescriptorEncoder<'_>,
    name: &str,
    help: &str,
    series: impl IntoIterator<Item = (L, f64)>,
) -> fmt::Result {
    let mut metric = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
    series
        .into_iter()
        .try_for_each(|(labels, value)| metric.encode_family(&labels)?.encode_gauge(&value))
}

/// A Worker's labels, and `more`. None is called `namespace`, which Prometheus would rename.
fn labels<const N: usize>(key: &Key, more: [Label; N]) -> Vec<Label> {
    let own = [
        ("worker_namespace", key.namespace.clone()),
        ("worker", key.name.clone()),
    ];
    own.into_iter().chain(more).collect()
}

/// Counts the machines of each pool. A deployment without the pool label is a pool of its own.
fn by_pool(snapshot: &Snapshot) -> BTreeMap<String, Machines> {
    let mut pools = BTreeMap::<String, Machines>::new();
    let running = snapshot.by_deployment();
    for (name, deployment) in &snapshot.deployments {
        let pool = Some(&*deployment.pool).filter(|pool| !pool.is_empty());
        let counts = pools.entry(pool.unwrap_or(name).into()).or_default();
        if !deployment.deleting {
            counts.desired += f64::from(deployment.desired);
        }
        for (_, machine) in running.get(name.as_str()).into_iter().flatten() {
            counts.ready += f64::from(machine.is_ready());
            counts.outdated += f64::from(snapshot.is_outdated(machine));
        }
    }
    pools
}
