//! The floors: what the requests of a pass cost with no controller behind them.

use jiff::Timestamp;

use super::contender::Contender;
use super::passes::{FIRST_PASS, NO_CHANGE_PASS};
use super::recording::{Recording, Requests};
use super::report::Column;
use super::rig::{Rig, in_parallel};
use crate::{Request, Result};

/// Sends only the writes of a first pass.
pub(super) fn writes(ours: Contender, shoots: usize, column: &mut Column) -> Result<()> {
    let (rig, recording) = prepare(ours, shoots)?;
    let writes = recording.first.only_writes();
    let time = measure("Replay", &rig, column, || writes.send(&rig, shoots))?;
    compare(FIRST_PASS, "replay", time, column);
    Ok(())
}

/// Sends all requests of both passes, with the watches open.
pub(super) fn everything(ours: Contender, shoots: usize, column: &mut Column) -> Result<()> {
    let (rig, Recording { first, no_change }) = prepare(ours, shoots)?;
    let row = "Full replay of the first pass";
    let time = measure(row, &rig, column, || first.send(&rig, shoots))?;
    compare(FIRST_PASS, "full replay", time, column);

    let mut again = |row, requests: &Requests| {
        measure(row, &rig, column, || {
            in_parallel(0..shoots, |shoot| rig.request(shoot, None))?;
            requests.send(&rig, shoots)
        })
    };
    let time = again("Full replay of the no-change pass", &no_change)?;
    again("Replay of its writes", &no_change.only_writes())?;
    compare(NO_CHANGE_PASS, "full replay", time, column);
    Ok(())
}

fn prepare(ours: Contender, shoots: usize) -> Result<(Rig, Recording)> {
    let rig = Rig::start(ours)?;
    // The model is the shoot after the last.
    let recording = Recording::of(&rig, ours, shoots)?;
    rig.load_shoots(0..shoots)?;
    Ok((rig, recording))
}

/// Reports what `send` costs, which returns its own CPU time. The time that is returned ends with
/// the simulated MCM's last write, since no Worker could succeed before that.
fn measure(
    row: &str,
    rig: &Rig,
    column: &mut Column,
    send: impl FnOnce() -> Result<f64>,
) -> Result<f64> {
    rig.await_quiet()?;
    let (mark, servers) = (rig.sandbox.audit().mark()?, rig.server_cpu()?);
    let start = Timestamp::now();
    let client_cpu = send()?;
    rig.await_quiet()?;
    let writes = rig.sandbox.audit().since(mark, Request::is_write)?;
    let end = writes.last().map_or(start, |request| request.time);
    let time = end.duration_since(start).as_secs_f64();
    column.add(row, time, "s");
    column.add(format!("{row}: client CPU"), client_cpu, "s");
    let servers = rig.server_cpu()? - servers;
    column.add(format!("{row}: API server and etcd CPU"), servers, "s");
    Ok(time)
}

fn compare(pass: &str, floor: &str, time: f64, column: &mut Column) {
    if let Some(own) = column.get(pass) {
        column.add(format!("{pass} against the {floor}"), own / time, "times");
    }
}
