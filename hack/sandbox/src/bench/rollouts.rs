//! A roll of every shoot under a budget, beside a gardenlet that has only so many workers.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;

use super::report::{Column, percentile};
use super::rig::{Rig, in_parallel};
use super::tracker::Workers;
use super::workload::namespace;
use crate::runtime::lock;
use crate::{Error, Request, Result, checkout, parse_yaml};

const BUDGET: usize = 10;
/// gardenlet's defaults: its workers for shoots, how long each waits for a Worker, and how long for
/// one that has an error.
const GARDENLET_WORKERS: usize = 20;
const TIMEOUT: Duration = Duration::from_mins(10);
const SEVERE_THRESHOLD: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_secs(5);
const FREED_PLACES: usize = 20;

pub(super) fn run(rig: &Rig, shoots: usize, patience: Duration, column: &mut Column) -> Result<()> {
    let crd = checkout().join("charts/gardener-extension-worker/files/rolloutpolicies.yaml");
    let crd = std::fs::read_to_string(crd).map_err(Error::io("read the policies' CRD"))?;
    let policy = json!({
        "apiVersion": "gardener-worker.extensions.gardener.cloud/v1alpha1", "kind": "RolloutPolicy",
        "metadata": {"name": "default"}, "spec": {"maxRollingShoots": BUDGET},
    });
    for object in parse_yaml(&crd)?.iter().chain([&policy]) {
        rig.sandbox.client().apply(object)?;
    }

    // No roll ends until its MCM is started again.
    let mark = rig.sandbox.audit().mark()?;
    in_parallel(0..shoots, |shoot| {
        rig.pause(shoot, true);
        rig.request(shoot, Some(("nodeAgentSecretName", "rolled".into())))
    })?;
    let waiting = |all: &Workers| all.total(|seen| seen.failed.into());
    rig.until("the Workers to wait", |all| {
        waiting(all) >= shoots.saturating_sub(BUDGET)
    })?;
    rig.await_quiet()?;
    let rolling: BTreeSet<usize> = (0..shoots)
        .filter(|n| !rig.tracker.look(|all| all.of(*n).failed))
        .collect();
    column.add(
        format!("Shoots that roll, of {shoots} under a budget of {BUDGET}"),
        rolling.len() as f64,
        "",
    );
    column.add(
        "Requests to put a shoot in line",
        rig.requests(mark)?.len() as f64 / shoots as f64,
        "",
    );

    let mark = rig.sandbox.audit().mark()?;
    sleep(patience);
    let row = format!("Requests in {} s while the others wait", patience.as_secs());
    column.add(row, rig.requests(mark)?.len() as f64, "");

    let rolling = freed_places(rig, shoots, rolling, column)?;
    new_shoot(rig, shoots, &rolling, column)
}

/// Lets one roll after the other end, and times the start of the next from MCM's last write.
fn freed_places(
    rig: &Rig,
    shoots: usize,
    mut rolling: BTreeSet<usize>,
    column: &mut Column,
) -> Result<BTreeSet<usize>> {
    let mut times = Vec::new();
    for _ in 0..FREED_PLACES.min(shoots.saturating_sub(BUDGET)) {
        let Some(shoot) = rolling.pop_first() else {
            break;
        };
        let (mark, before) = (rig.sandbox.audit().mark()?, rig.successes());
        rig.pause(shoot, false);
        rig.await_successes(before + 1)?;
        rig.await_quiet()?;
        let is_write = |r: &Request| r.is_write() && r.resource == "machinedeployments";
        let writes = rig.sandbox.audit().since(mark, is_write)?;
        let start = writes
            .iter()
            .find(|w| w.user == rig.user && w.namespace != namespace(shoot));
        let start = start.ok_or_else(|| Error::invalid("a freed place was not taken"))?;
        let of_mcm = writes
            .iter()
            .filter(|w| w.user != rig.user && w.time < start.time);
        let freed: Timestamp = of_mcm.map(|write| write.time).max().unwrap_or(start.time);
        times.push(start.time.duration_since(freed).as_secs_f64() * 1000.0);
        rolling.extend((0..shoots).find(|n| namespace(*n) == start.namespace));
    }
    column.add(
        "From a freed place to the next roll, median",
        percentile(&times, 50),
        "ms",
    );
    column.add(
        "From a freed place to the next roll, longest",
        percentile(&times, 100),
        "ms",
    );
    Ok(rolling)
}

/// Times a new shoot that stands at the very end of gardenlet's queue, behind a retry of every
/// shoot that waits. Those that roll keep a worker of gardenlet all that time.
fn new_shoot(
    rig: &Rig,
    shoots: usize,
    rolling: &BTreeSet<usize>,
    column: &mut Column,
) -> Result<()> {
    let waiting = (0..shoots).filter(|n| rig.tracker.look(|all| all.of(*n).failed));
    let queue: VecDeque<usize> = rolling
        .iter()
        .copied()
        .chain(waiting)
        .chain([shoots])
        .collect();
    let (queue, served, start) = (Mutex::new(queue), AtomicBool::new(false), Instant::now());
    let work = || -> Result<()> {
        for shoot in std::iter::from_fn(|| lock(&queue).pop_front()) {
            if shoot == shoots {
                rig.load_shoots(shoots..shoots + 1)?;
                let done = rig.tracker.until(TIMEOUT, |all| all.of(shoots).succeeded);
                served.store(true, Ordering::Relaxed);
                return done
                    .then_some(())
                    .ok_or_else(|| Error::invalid("the new shoot is not served"));
            }
            rig.request(shoot, None)?;
            let asked = Instant::now();
            while !served.load(Ordering::Relaxed) && asked.elapsed() < TIMEOUT {
                sleep(POLL);
                if asked.elapsed() >= SEVERE_THRESHOLD
                    && rig.tracker.look(|all| all.of(shoot).failed)
                {
                    break;
                }
            }
        }
        Ok(())
    };
    scope(|scope| {
        let workers: Vec<_> = (0..GARDENLET_WORKERS).map(|_| scope.spawn(work)).collect();
        let mut results = workers.into_iter().map(std::thread::ScopedJoinHandle::join);
        results
            .try_for_each(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    let row = format!("A new shoot, last in the queue of {GARDENLET_WORKERS} gardenlet workers");
    column.add(row, start.elapsed().as_secs_f64(), "s");
    Ok(())
}
