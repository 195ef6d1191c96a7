//! A plan for a pull request.

use std::cmp::Reverse;

use super::{text, totals};
use crate::cli::markdown::{Comment, code};
use crate::delegate::Error;
use crate::preview::{Action, PoolReport, Report, WorkerReport};
use crate::text::{between, counted, listed};

pub(super) fn report(report: &Report, errors: Option<&Error>) -> String {
    let mut comment = Comment::default();
    comment.block(format!("### Plan: {}", headline(report, errors)));
    let mut sums = Vec::from_iter(totals::workers(report));
    sums.extend(totals::impact(report).into_iter().flatten());
    comment.block(sums.join("\n"));
    let findings = errors.into_iter().flat_map(Error::findings);
    comment.table(["Error"], findings.map(|finding| [code(finding)]));

    let gravest = |worker: &WorkerReport| worker.pools.iter().map(|pool| pool.action).max();
    let mut workers: Vec<&WorkerReport> = report.workers.iter().collect();
    workers.retain(|worker| {
        worker.changes() || !worker.warnings.is_empty() || worker.skipped.is_some()
    });
    workers.sort_by_key(|worker| Reverse((gravest(worker), worker.impact.replaced)));
    let rows = workers.iter().flat_map(|worker| {
        let changing = worker
            .pools
            .iter()
            .filter(|pool| pool.action != Action::Unchanged);
        changing.map(move |pool| row(worker, pool))
    });
    comment.table(["Shoot", "Pool", "Action", "Machines", "Because"], rows);
    let warnings = workers.iter().flat_map(|worker| {
        worker
            .warnings
            .iter()
            .map(move |warning| [name(worker), code(&warning.message)])
    });
    comment.table(["Shoot", "Warning"], warnings);
    for worker in workers {
        comment.details(
            format!("{} {}", worker.kind, name(worker)),
            &text::worker(worker),
        );
    }
    comment.finish()
}

fn headline(report: &Report, errors: Option<&Error>) -> String {
    let pools = || report.workers.iter().flat_map(|worker| &worker.pools);
    let count = |action| pools().filter(|pool| pool.action == action).count();
    let mut parts = Vec::from_iter(errors.map(|all| counted(all.findings().len(), "error")));
    parts.extend(totals::is_refused(report).then(|| "an edit is refused".into()));
    for action in [Action::Rolled, Action::UpdatedInPlace, Action::Deleted] {
        let (count, words) = (count(action), text::words(action));
        parts.extend((count > 0).then(|| format!("{} {words}", counted(count, "pool"))));
    }
    match () {
        () if !parts.is_empty() => parts.join(", "),
        () if report.rolls => "machines may go".into(),
        () if report.changes => "no machine is replaced".into(),
        () if report.compares_nothing() => "nothing was compared".into(),
        () => "no changes".into(),
    }
}

fn name(worker: &WorkerReport) -> String {
    code(format!("{}/{}", worker.namespace, worker.name))
}

fn row(worker: &WorkerReport, pool: &PoolReport) -> [String; 5] {
    let sum = |of: fn(&crate::preview::ZoneReport) -> i32| -> i64 {
        pool.zones.iter().map(|zone| i64::from(of(zone))).sum()
    };
    let (before, after) = (sum(|z| z.machines_before), sum(|z| z.machines_after));
    let machines = match between(before, sum(|z| z.machines_at_most).max(before)) {
        _ if pool.zones.is_empty() => String::new(),
        now if after == before => now,
        now => format!("{now} → {after}"),
    };
    let doubt = if pool.certain { "" } else { "probably " };
    let causes: Vec<String> = pool.causes.iter().map(code).collect();
    [
        name(worker),
        code(&pool.name),
        format!("{doubt}{}", text::words(pool.action)),
        machines,
        listed(&causes, 3, "<br>"),
    ]
}
