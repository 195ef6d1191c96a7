//! Workers as a table, one line each.

use std::collections::{BTreeMap, BTreeSet};

use super::view::{health, ready};
use crate::cli::style::{Row, Style, Tone, row};
use crate::machines::ZoneView;
use crate::ops::problems::Cause;
use crate::ops::status::{Health, Report};
use crate::plan::Guard;
use crate::text::{counted, listed};

const HEADING: [&str; 5] = ["NAMESPACE", "HEALTH", "READY", "WHY", "IMAGES"];
const WIDE: [&str; 4] = ["KUBERNETES", "TYPE", "REGION", "MESSAGE"];

pub(super) fn lines(style: Style, reports: &[&Report], wide: bool) -> Vec<String> {
    let heading = HEADING.into_iter().chain(WIDE.into_iter().filter(|_| wide));
    let mut rows = vec![row(Tone::Strong, heading)];
    rows.extend(reports.iter().map(|report| cells(report, wide)));
    style.table(&rows)
}

fn cells(report: &Report, wide: bool) -> Row {
    let (tone, ready) = ready(sum(report, |z| z.ready), sum(report, |z| z.target));
    let mut cells = vec![
        (Tone::Plain, report.namespace.clone()),
        health(report.health),
        (tone, ready),
        (Tone::Plain, why(report)),
        (Tone::Plain, images(report)),
    ];
    if wide {
        let versions = Vec::from_iter(&report.kubernetes_versions);
        let more = [
            Some(listed(&versions, usize::MAX, ",")),
            report.provider_type.clone(),
            report.region.clone(),
            message(report),
        ];
        cells.extend(more.map(|text| (Tone::Plain, text.unwrap_or_default())));
    }
    for (_, text) in cells.iter_mut().filter(|(_, text)| text.is_empty()) {
        text.push('-');
    }
    cells
}

fn sum(report: &Report, count: fn(&ZoneView) -> usize) -> usize {
    report.zones().map(count).sum()
}

/// One word without spaces, so that the columns can be cut apart.
fn why(report: &Report) -> String {
    let mut causes: BTreeSet<Cause> = report.problems.iter().map(|p| p.cause).collect();
    // The Worker's own error repeats what its machines say.
    if causes.len() > 1 {
        causes.remove(&Cause::WorkerError);
    }
    let causes: Vec<String> = causes.iter().take(2).map(|c| format!("{c:?}")).collect();
    let mut guards = report.holds.iter().map(|hold| hold.guard);
    let progress = format!(
        "{}/{}",
        sum(report, ZoneView::updated),
        sum(report, |z| z.target)
    );
    match report.health {
        Health::Failing => causes.join(","),
        Health::Held => (guards.find(|guard| !Guard::is_progress(*guard)))
            .map_or_else(String::new, |guard| format!("{guard:?}")),
        _ if report.zones().any(|z| z.taken_back) => format!("RollingBack:{progress}"),
        _ if report.zones().any(ZoneView::is_rolling) => format!("Rolling:{progress}"),
        Health::Progressing => match &report.operation {
            _ if report.requested.is_some() => "Requested".into(),
            Some(last) if last.progress < 100 => format!("{:?}", last.type_),
            _ => "Scaling".into(),
        },
        _ if report.zones().any(|zone| zone.detached > 0) => "Detached".into(),
        _ if !report.unmatched.is_empty() => "InNoGroup".into(),
        _ => String::new(),
    }
}

/// The images that machines run. Further versions of one image leave out its name.
fn images(report: &Report) -> String {
    let (mut parts, mut last) = (Vec::new(), "");
    for image in report.images.keys() {
        let (name, version) = image.split_once('/').unwrap_or((image, ""));
        parts.push(if name == last { version } else { image });
        last = name;
    }
    parts.join(",")
}

fn message(report: &Report) -> Option<String> {
    let problem = report.problems.iter().min_by_key(|problem| problem.cause);
    let text = problem.map(|problem| format!("{}: {}", problem.object, problem.message));
    let text = text.or_else(|| Some(report.holds.first()?.reason.clone()))?;
    Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The lines below the Workers, of which there were `total` before the filters.
pub(super) fn summary(style: Style, reports: &[&Report], total: usize, hint: bool) -> Vec<String> {
    let counts = reports.chunk_by(|a, b| a.health == b.health);
    let counts = counts.filter_map(|same| {
        let word = health(same.first()?.health).1.to_lowercase();
        Some(format!("{} {word}", same.len()))
    });
    let part = (reports.len() < total).then(|| format!("{} of ", reports.len()));
    let lead = format!("{}{}: ", part.unwrap_or_default(), counted(total, "Worker"));
    let mut texts = vec![style.wrap(Tone::Plain, &lead, counts.collect::<Vec<_>>().join(", "))];

    let mut images: BTreeMap<&str, usize> = BTreeMap::new();
    for (image, machines) in reports.iter().flat_map(|report| &report.images) {
        *images.entry(image).or_default() += machines;
    }
    let mut images = Vec::from_iter(images);
    images.sort_by_key(|(_, machines)| std::cmp::Reverse(*machines));
    let images: Vec<String> = images.iter().map(|(i, n)| format!("{n} on {i}")).collect();
    if !images.is_empty() {
        texts.push(style.wrap(Tone::Plain, "Machines: ", listed(&images, 4, ", ")));
    }
    if hint && reports.iter().any(|report| report.health <= Health::Held) {
        let text = "For the cures, add --tree, or name one shoot with -n.";
        texts.push(style.wrap(Tone::Faint, "", text));
    }
    let lines = texts.iter().flat_map(|text| text.lines());
    lines.map(Into::into).collect()
}
