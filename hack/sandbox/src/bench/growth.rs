//! What grows with the seed, and what must not.

use std::time::{Duration, Instant};

use super::contender::Contender;
use super::report::Column;
use super::rig::{Rig, in_parallel};
use super::{usage, workload};
use crate::manifest::Json;
use crate::{Fate, Process, Proxy, Result};

const LATENCY: Duration = Duration::from_millis(250);

pub(super) fn secrets(
    rig: &Rig,
    process: &Process,
    shoots: usize,
    count: usize,
    column: &mut Column,
) -> Result<()> {
    let before = usage::resident(process)?;
    rig.load(0..count, |number| {
        vec![workload::unrelated_secret(number % shoots, number)]
    })?;
    rig.await_quiet()?;
    let row = format!("{count} unrelated Secrets: memory added");
    column.add(row, usage::resident(process)? - before, "MiB");
    Ok(())
}

/// Each Machine is created, starts to run, and then every tenth has a heartbeat of its node.
pub(super) fn machines(
    rig: &Rig,
    process: &Process,
    shoots: usize,
    count: usize,
    column: &mut Column,
) -> Result<()> {
    let client = rig.sandbox.client();
    let machine = |number| workload::machine(number % shoots, number);
    let mark = rig.sandbox.audit().mark()?;
    let (cpu, memory) = (usage::cpu(process.id())?, usage::resident(process)?);
    rig.load(0..count, |number| vec![machine(number)])?;
    in_parallel(0..count / 10, |number| {
        let (machine, status) = (machine(number * 10), workload::heartbeat(1));
        let patched = client.patch_status("Machine", machine.namespace(), machine.name(), &status);
        patched.map(drop)
    })?;
    rig.await_quiet()?;
    let mut add = |what, value, unit| column.add(format!("{count} Machines: {what}"), value, unit);
    let cpu = usage::cpu(process.id())? - cpu;
    let changes = rig.sandbox.audit().since(mark, |request| {
        request.is_write() && request.resource == "machines"
    })?;
    add("changes", changes.len() as f64, "");
    add(
        "controller CPU for each change",
        cpu * 1e6 / changes.len() as f64,
        "µs",
    );
    add("memory added", usage::resident(process)? - memory, "MiB");
    add("peak memory", usage::peak(process)?, "MiB");
    add("requests", rig.requests(mark)?.len() as f64, "");
    Ok(())
}

/// Every request of the controller waits in a proxy.
pub(super) fn pools(ours: Contender, count: usize, column: &mut Column) -> Result<()> {
    let rig = Rig::start(ours)?;
    let proxy = Proxy::start(&rig.sandbox.kubeconfig_for(rig.user)?)?;
    proxy.decide(|_| Fate::Delay(LATENCY));
    let process = ours.start_with(&rig.sandbox, proxy.kubeconfig(), &[])?;
    let mut add = |what, value, unit| column.add(format!("{count} pools: {what}"), value, unit);

    let (mark, start) = (rig.sandbox.audit().mark()?, jiff::Timestamp::now());
    rig.load(0..1, |shoot| workload::large_shoot(shoot, count))?;
    rig.await_successes(1)?;
    let since = |time: jiff::Timestamp| time.duration_since(start).as_secs_f64();
    let created = rig
        .requests(mark)?
        .into_iter()
        .filter(|r| r.verb == "create");
    let (created, last) = created.fold((0_u32, start), |(count, _), r| (count + 1, r.time));
    add("objects created", created.into(), "");
    add("time to create them", since(last), "s");
    add("time to Succeeded", since(jiff::Timestamp::now()), "s");
    add(
        "most writes at once",
        proxy.most_parallel_writes() as f64,
        "",
    );

    let start = Instant::now();
    rig.request(0, None)?;
    rig.await_successes(2)?;
    add("no-change pass", start.elapsed().as_secs_f64(), "s");
    add("controller CPU", usage::cpu(process.id())?, "s");
    add("peak memory", usage::peak(&process)?, "MiB");
    Ok(())
}
