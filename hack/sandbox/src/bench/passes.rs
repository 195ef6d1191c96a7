//! A healthy seed: the first pass, a pass that changes nothing, and the time between them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::json;

use super::contender::Contender;
use super::report::{Column, percentile};
use super::rig::{Rig, in_parallel};
use super::usage;
use crate::{Process, Request, Result};

pub(super) const FIRST_PASS: &str = "First pass";
pub(super) const NO_CHANGE_PASS: &str = "No-change pass";
/// As many as the Go extension has slots by default, so that none waits for a slot.
const READY_AT_ONCE: usize = 5;
const READY_SAMPLES: usize = 20;

/// From the start of the process until every Worker has succeeded.
pub(super) fn first(
    rig: &Rig,
    contender: Contender,
    shoots: usize,
    column: &mut Column,
) -> Result<Process> {
    rig.await_quiet()?;
    let (mark, servers) = (rig.sandbox.audit().mark()?, rig.server_cpu()?);
    let start = Instant::now();
    let process = contender.start(&rig.sandbox)?;
    rig.await_successes(shoots)?;
    column.add(FIRST_PASS, start.elapsed().as_secs_f64(), "s");
    column.add("First pass: controller CPU", usage::cpu(process.id())?, "s");
    let servers = rig.server_cpu()? - servers;
    column.add("First pass: API server and etcd CPU", servers, "s");
    count(FIRST_PASS, &rig.requests(mark)?, shoots, column);
    latencies("First pass: ready to Succeeded", rig, mark, column)?;
    Ok(process)
}

/// From the first request until every Worker has succeeded again. Sending the requests is included.
pub(super) fn no_change(
    rig: &Rig,
    process: &Process,
    shoots: usize,
    column: &mut Column,
) -> Result<()> {
    rig.await_quiet()?;
    let (mark, before) = (rig.sandbox.audit().mark()?, rig.successes());
    let (cpu, servers) = (usage::cpu(process.id())?, rig.server_cpu()?);
    let start = Instant::now();
    in_parallel(0..shoots, |shoot| rig.request(shoot, None))?;
    rig.await_successes(before + shoots)?;
    column.add(NO_CHANGE_PASS, start.elapsed().as_secs_f64(), "s");
    let (cpu, servers) = (usage::cpu(process.id())? - cpu, rig.server_cpu()? - servers);
    column.add("No-change pass: controller CPU", cpu, "s");
    column.add("No-change pass: API server and etcd CPU", servers, "s");
    count(NO_CHANGE_PASS, &rig.requests(mark)?, shoots, column);
    Ok(())
}

pub(super) fn settled(rig: &Rig, time: Duration, column: &mut Column) -> Result<()> {
    let mark = rig.sandbox.audit().mark()?;
    std::thread::sleep(time);
    let row = format!("Settled: requests in {} s", time.as_secs());
    column.add(row, rig.requests(mark)?.len() as f64, "");
    Ok(())
}

/// Scales shoots up and lets their machines come a second apart, which spreads them evenly over
/// the five seconds at which the Go extension polls.
pub(super) fn ready(rig: &Rig, shoots: usize, column: &mut Column) -> Result<()> {
    let mark = rig.sandbox.audit().mark()?;
    let samples: Vec<usize> = (0..shoots).rev().take(READY_SAMPLES).collect();
    for batch in samples.chunks(READY_AT_ONCE) {
        let before = rig.successes();
        for &shoot in batch {
            rig.pause(shoot, true);
            rig.request(shoot, Some(("minimum", json!(6))))?;
        }
        for &shoot in batch {
            std::thread::sleep(Duration::from_secs(1));
            rig.pause(shoot, false);
        }
        rig.await_successes(before + batch.len())?;
    }
    latencies("Quiet seed: ready to Succeeded", rig, mark, column)
}

fn count(pass: &str, requests: &[Request], shoots: usize, column: &mut Column) {
    let writes = requests.iter().filter(|request| request.is_write()).count();
    for (what, count) in [("writes", writes), ("reads", requests.len() - writes)] {
        let row = format!("{pass}: {what} for each Worker");
        column.add(row, count as f64 / shoots as f64, "");
    }
}

/// For each shoot, from the last status of a MachineDeployment to the last status of its Worker.
fn latencies(row: &str, rig: &Rig, mark: usize, column: &mut Column) -> Result<()> {
    let statuses = rig.sandbox.audit().since(mark, |request| {
        request.is_write() && request.subresource == "status" && request.code == 200
    })?;
    let (mut ready, mut delays) = (HashMap::new(), HashMap::new());
    for status in &statuses {
        if status.resource == "machinedeployments" {
            ready.insert(&status.namespace, status.time);
        } else if status.resource == "workers"
            && let Some(ready) = ready.get(&status.namespace)
        {
            let delay = status.time.duration_since(*ready).as_secs_f64() * 1000.0;
            delays.insert(&status.namespace, delay);
        }
    }
    let delays: Vec<f64> = delays.into_values().collect();
    column.add(format!("{row}, median"), percentile(&delays, 50), "ms");
    column.add(format!("{row}, p95"), percentile(&delays, 95), "ms");
    Ok(())
}
