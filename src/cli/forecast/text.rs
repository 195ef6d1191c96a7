//! A forecast for people: a timeline, then the failures and the peaks.

use std::collections::BTreeMap;

use crate::cli::style::{Row, Style, Tone, row};
use crate::gardener::operations::is_operation;
use crate::ops::forecast::{Day, Event, Forecast, Machines};
use crate::preview::{Action, Impact};
use crate::text::{between, counted, listed};

/// A day with more Shoots is summed up by update.
const MOST_SHOOTS: usize = 8;
/// The most rows of a list. The JSON output has them all.
const MOST_ROWS: usize = 10;
const BAR: i64 = 10;
const EDIT: &str = "because of the edit";

pub(super) fn forecast(forecast: &Forecast, style: Style) -> String {
    // The errors follow on standard error, and an empty timeline would only mislead.
    if forecast.shoots == 0 {
        return String::new();
    }
    let mut blocks = vec![style.paint(Tone::Strong, period(forecast))];
    let most = forecast
        .days()
        .map(|day| touched(day.machines.impact_at_most))
        .max();
    for day in forecast.days() {
        let filled = (touched(day.machines.impact_at_most) * BAR + most.unwrap_or(0) - 1)
            / most.unwrap_or(0).max(1);
        let bar: String = (0..BAR)
            .map(|n| if n < filled { '█' } else { '░' })
            .collect();
        let (date, shoots) = (
            day.date.strftime("%a %F"),
            counted(day.events.len(), "Shoot"),
        );
        let head = style.paint(
            Tone::Strong,
            format!("{date}  {bar}  {shoots}: {}", machines(day.machines)),
        );
        let body = if day.events.len() > MOST_SHOOTS {
            by_update(&day, style)
        } else {
            by_shoot(&day, style)
        };
        blocks.push(format!("{head}\n{body}"));
    }
    blocks.extend([failures(forecast, style), peaks(forecast, style)]);
    let notes = forecast
        .notes
        .iter()
        .map(|note| style.wrap(Tone::Faint, "note: ", note));
    blocks.push(notes.collect::<Vec<_>>().join("\n"));
    let leads = ["Forecast: "]
        .into_iter()
        .chain(std::iter::repeat("          "));
    let totals = leads
        .zip(totals(forecast))
        .map(|(lead, line)| style.wrap(Tone::Strong, lead, line));
    blocks.push(totals.collect::<Vec<_>>().join("\n"));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

pub(super) fn period(forecast: &Forecast) -> String {
    let [start, until] = [forecast.start, forecast.until].map(|time| time.strftime("%F %R"));
    format!(
        "Maintenance of {} from {start} to {until}, in UTC",
        counted(forecast.shoots, "Shoot")
    )
}

/// The sums, as sentences.
pub(super) fn totals(forecast: &Forecast) -> Vec<String> {
    let mut lines = vec![match forecast.disrupted_shoots() {
        0 if forecast.events.is_empty() => "maintenance updates nothing.".into(),
        0 => "versions are updated, and no machine is replaced.".into(),
        shoots => format!(
            "{} in {}.",
            machines(forecast.total.0),
            counted(shoots, "Shoot")
        ),
    }];
    lines.extend(
        forecast
            .without_edit
            .map(|sums| format!("Without the edit: {}.", machines(sums.0))),
    );
    let failing = forecast.failing_shoots();
    lines.extend(
        (failing > 0).then(|| format!("Maintenance fails in {}.", counted(failing, "Shoot"))),
    );
    lines.extend(
        forecast
            .errors
            .is_some()
            .then(|| "This leaves out what has errors.".into()),
    );
    lines
}

fn touched(impact: Impact) -> i64 {
    impact.replaced + impact.updated_in_place
}

/// Such as `4 to 10 machines replaced, 2 updated in place`.
pub(super) fn machines(sums: Machines) -> String {
    let most = sums.impact_at_most;
    let first = if most.replaced > 0 {
        most.replaced
    } else {
        most.updated_in_place
    };
    let noun = if first == 1 { " machine" } else { " machines" };
    numbers(sums, noun, "updated in place").unwrap_or_else(|| "no machine replaced".into())
}

/// The same for a cell, such as `4 to 10 replaced`.
fn brief(sums: Machines) -> String {
    numbers(sums, "", "in place").unwrap_or_else(|| "none replaced".into())
}

fn numbers(
    Machines {
        impact,
        impact_at_most,
    }: Machines,
    noun: &str,
    in_place: &str,
) -> Option<String> {
    let parts = [
        (impact.replaced, impact_at_most.replaced, "replaced"),
        (
            impact.updated_in_place,
            impact_at_most.updated_in_place,
            in_place,
        ),
    ];
    let parts = parts
        .into_iter()
        .filter(|(_, most, _)| *most > 0)
        .zip([noun, ""]);
    let parts =
        parts.map(|((fewest, most, verb), noun)| format!("{}{noun} {verb}", between(fewest, most)));
    Some(parts.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

fn indented(style: Style, indent: &str, rows: &[Row]) -> String {
    let lines = style
        .table(rows)
        .into_iter()
        .map(|line| format!("{indent}{line}"));
    lines.collect::<Vec<_>>().join("\n")
}

/// Each pool that an event rolls with each of its reasons, and then the updates that roll none.
fn reasons(event: &Event) -> Vec<(&str, Option<Action>, Machines, String)> {
    let (updates, pools) = (&event.maintenance.updates, &event.maintenance.pools);
    let mut found = Vec::new();
    for pool in pools {
        let own = updates
            .iter()
            .filter(|update| update.causes(pool))
            .map(ToString::to_string);
        let operations = pool.causes.iter().filter(|cause| is_operation(cause));
        let operations = operations.filter_map(|cause| cause.new.as_str().map(Into::into));
        found.extend(
            own.chain(operations)
                .map(|why| (&*pool.name, Some(pool.action), pool.into(), why)),
        );
    }
    let harmless = updates
        .iter()
        .filter(|update| !pools.iter().any(|pool| update.causes(pool)));
    found.extend(harmless.map(|update| {
        let name = update.pool.as_deref().unwrap_or("control plane");
        (name, None, Machines::default(), update.to_string())
    }));
    found
}

pub(super) fn by_shoot(day: &Day, style: Style) -> String {
    let shoots = day.events.iter().map(|event| {
        let [begin, end] =
            [event.maintenance.begin, event.maintenance.end].map(|t| t.strftime("%R"));
        let window = if event.window_known {
            format!("{begin}-{end}")
        } else {
            "any time   ".into()
        };
        let remarks = [
            (event.because_of_edit, EDIT),
            (event.hibernated, "hibernated"),
            (!event.maintenance.certain, "or a day later"),
        ];
        let remarks = remarks
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, words)| [", ", words].concat());
        let head = format!("  {window}  {}{}", event.shoot, remarks.collect::<String>());
        let mut rows: Vec<Row> = Vec::new();
        let mut above = None;
        for (name, action, sums, why) in reasons(event) {
            let tone = match action {
                Some(Action::UpdatedInPlace) => Tone::Warning,
                Some(_) => Tone::Bad,
                None => Tone::Faint,
            };
            let repeats = above.replace((name, action)) == Some((name, action));
            let [name, sums] = if repeats {
                Default::default()
            } else {
                [name.into(), brief(sums)]
            };
            rows.push(vec![(Tone::Plain, name), (tone, sums), (Tone::Plain, why)]);
        }
        format!(
            "{}\n{}",
            style.paint(Tone::Plain, head),
            indented(style, "    ", &rows)
        )
    });
    shoots.collect::<Vec<_>>().join("\n")
}

fn by_update(day: &Day, style: Style) -> String {
    let mut groups: BTreeMap<String, (usize, Machines)> = BTreeMap::new();
    for event in day.events {
        let mut own: BTreeMap<String, Vec<Machines>> = BTreeMap::new();
        for (.., sums, why) in reasons(event) {
            own.entry(why).or_default().push(sums);
        }
        for (why, all) in own {
            let why = if event.because_of_edit {
                format!("{why}, {EDIT}")
            } else {
                why
            };
            let (shoots, sums) = groups.entry(why).or_default();
            (*shoots, *sums) = (*shoots + 1, all.into_iter().chain([*sums]).sum());
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, (_, sums))| -touched(sums.impact_at_most));
    let rows = groups.into_iter().map(|(why, (shoots, sums))| {
        row(Tone::Plain, [counted(shoots, "Shoot"), brief(sums), why])
    });
    first_rows(style, rows.collect(), 0)
}

/// A table whose rows after the `head` are cut short.
fn first_rows(style: Style, mut rows: Vec<Row>, head: usize) -> String {
    let more = rows.len().saturating_sub(head + MOST_ROWS);
    rows.truncate(head + MOST_ROWS);
    indented(style, "  ", &rows) + &and_more(style, more)
}

fn and_more(style: Style, count: usize) -> String {
    match count {
        0 => String::new(),
        _ => format!(
            "\n  {}",
            style.paint(
                Tone::Faint,
                format!("and {count} more, which -o json lists")
            )
        ),
    }
}

/// Each failure once, with the day on which it first comes and the Shoots that have it.
pub(super) fn grouped_failures(forecast: &Forecast) -> Vec<(String, String, Vec<String>)> {
    let mut groups: BTreeMap<(String, String), Vec<String>> = BTreeMap::new();
    for found in &forecast.failures {
        let edit = if found.because_of_edit {
            format!(", {EDIT}")
        } else {
            String::new()
        };
        let key = (
            found.since.strftime("%F").to_string(),
            format!("{}{edit}", found.failure.message),
        );
        let pool = found
            .failure
            .pool
            .as_ref()
            .map(|pool| format!(" (pool {pool})"));
        groups
            .entry(key)
            .or_default()
            .push(format!("{}{}", found.shoot, pool.unwrap_or_default()));
    }
    groups
        .into_iter()
        .map(|((day, message), shoots)| (day, message, shoots))
        .collect()
}

fn failures(forecast: &Forecast, style: Style) -> String {
    let groups = grouped_failures(forecast);
    if groups.is_empty() {
        return String::new();
    }
    let mut lines = vec![style.paint(Tone::Bad, "Maintenance fails")];
    for (day, message, shoots) in groups.iter().take(MOST_ROWS) {
        let lead = format!("  from {day}  ");
        lines.push(style.wrap(Tone::Plain, &lead, listed(shoots, 5, ", ")));
        lines.push(style.wrap(Tone::Bad, &" ".repeat(lead.len()), message));
    }
    lines.join("\n") + &and_more(style, groups.len().saturating_sub(MOST_ROWS))
}

fn peaks(forecast: &Forecast, style: Style) -> String {
    if forecast.peaks.is_empty() {
        return String::new();
    }
    let mut rows = vec![row(Tone::Faint, ["ACCOUNT", "REGION", "PEAK EXTRA", "AT"])];
    rows.extend(forecast.peaks.iter().map(|peak| {
        let extra = between(peak.extra, peak.extra_at_most);
        let time = peak.time.strftime("%F %R").to_string();
        row(
            Tone::Plain,
            [peak.account.clone(), peak.region.clone(), extra, time],
        )
    }));
    format!(
        "{}\n{}",
        style.paint(Tone::Strong, "Extra machines"),
        first_rows(style, rows, 1)
    )
}
