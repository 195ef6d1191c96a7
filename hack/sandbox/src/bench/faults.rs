//! Shoots that are stuck, and a controller that is killed.

use std::time::{Duration, Instant};

use serde_json::json;

use super::contender::Contender;
use super::report::{Column, percentile};
use super::rig::{Rig, in_parallel};
use super::tracker::{Seen, Workers};
use crate::Result;

const TRIES: usize = 3;
const EDITED_SHOOTS: usize = 10;
/// How long a restarted controller gets to take up a Worker that looks finished and is not.
const GRACE: Duration = Duration::from_secs(3);

/// Times a scale-up of one Worker, before and after the MCM of `count` others has gone down.
pub(super) fn stuck(
    rig: &Rig,
    count: usize,
    patience: Duration,
    column: &mut Column,
) -> Result<()> {
    let healthy = count;
    let mut minimums = (9..).step_by(3);
    let mut time = |row: String| -> Result<()> {
        let mut times = Vec::new();
        for minimum in minimums.by_ref().take(TRIES) {
            rig.await_quiet()?;
            let before = rig.tracker.look(|all| all.of(healthy).successes);
            let start = Instant::now();
            rig.request(healthy, Some(("minimum", json!(minimum))))?;
            let done = |all: &Workers| all.of(healthy).successes > before;
            if !rig.tracker.until(patience, done) {
                column.add_more_than(row, patience.as_secs_f64(), "s");
                return Ok(());
            }
            times.push(start.elapsed().as_secs_f64());
        }
        column.add(row, percentile(&times, 50), "s");
        Ok(())
    };
    time("A healthy Worker alone".into())?;
    in_parallel(0..count, |shoot| {
        rig.pause(shoot, true);
        rig.request(shoot, Some(("minimum", json!(9))))
    })?;
    time(format!("A healthy Worker beside {count} stuck"))
}

/// Edits all Workers of a small seed, and kills the controller when it has taken one request, then
/// two, and so on. An update is lost if its Worker comes to rest without it.
pub(super) fn kills(contender: Contender, kills: usize, column: &mut Column) -> Result<()> {
    let rig = Rig::start(contender)?;
    rig.load_shoots(0..EDITED_SHOOTS)?;
    let kubeconfig = rig.sandbox.kubeconfig_for(rig.user)?;
    // The Lease of a killed leader would have to run out first.
    let start = || contender.start_with(&rig.sandbox, &kubeconfig, &["--leader-election=false"]);
    let mut process = start()?;
    rig.await_successes(EDITED_SHOOTS)?;
    let behind =
        |all: &Workers| all.total(|seen| usize::from(seen.observed_generation < seen.generation));
    let mut lost = 0;
    for (round, generation) in (0..kills).zip(2..) {
        let taken = |all: &Workers| all.total(|seen| seen.taken);
        let fatal = rig.tracker.look(taken) + 1 + round % EDITED_SHOOTS;
        let edit = |shoot| rig.request(shoot, Some(("maximum", json!(33 + 3 * round))));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                rig.tracker.until(GRACE * 10, |all| taken(all) >= fatal);
                process.kill();
            });
            in_parallel(0..EDITED_SHOOTS, edit)
        })?;
        process = start()?;
        let at_rest =
            |seen: Seen| seen.generation == generation && seen.succeeded && !seen.requested;
        let all_at_rest = |all: &Workers| (0..EDITED_SHOOTS).all(|shoot| at_rest(all.of(shoot)));
        rig.until("the Workers to come to rest", all_at_rest)?;
        rig.tracker.until(GRACE, |all| behind(all) == 0);
        rig.until("the Workers to come to rest", all_at_rest)?;
        lost += rig.tracker.look(behind);
    }
    column.add(format!("Updates lost in {kills} kills"), lost as f64, "");
    Ok(())
}
