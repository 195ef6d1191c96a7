//! A plan for people.

use super::totals;
use crate::cli::style::{Style, Tone, row};
use crate::plan::Difference;
use crate::preview::{Action, PoolReport, Report, WorkerReport, ZoneReport};
use crate::text::listed;

const INDENT: &str = "      ";
/// The most fields to print for a pool. The JSON output has them all.
const MOST_FIELDS: usize = 12;
const MOST_NODES: usize = 6;

pub(super) fn report(report: &Report, style: Style) -> String {
    // The errors follow on standard error, and a summary of nothing would only mislead.
    if !report.workers.is_empty() && report.workers.iter().all(|worker| worker.error.is_some()) {
        return String::new();
    }
    let mut page = Page {
        style,
        lines: Vec::new(),
    };
    for worker in &report.workers {
        page.worker(worker);
    }
    page.summary(report);
    page.lines.join("\n") + "\n"
}

/// The part about one Worker or Shoot, without colour.
pub(super) fn worker(worker: &WorkerReport) -> String {
    let mut page = Page {
        style: Style::PLAIN,
        lines: Vec::new(),
    };
    page.worker(worker);
    page.lines.join("\n")
}

pub(super) fn words(action: Action) -> &'static str {
    look(action).1
}

/// The sign, the words and the colour of an action.
fn look(action: Action) -> (&'static str, &'static str, Tone) {
    match action {
        Action::Unchanged => ("=", "unchanged", Tone::Faint),
        Action::Updated => ("~", "updated", Tone::Plain),
        Action::Scaled => ("~", "scaled", Tone::Warning),
        Action::Created => ("+", "created", Tone::Good),
        Action::Deleted => ("-", "deleted", Tone::Bad),
        Action::UpdatedInPlace => ("~", "updated in place", Tone::Warning),
        Action::Rolled => ("-/+", "rolled", Tone::Bad),
        Action::Refused => ("!", "refused", Tone::Bad),
        Action::Invalid => ("!", "invalid", Tone::Bad),
    }
}

struct Page {
    style: Style,
    lines: Vec<String>,
}

impl Page {
    fn say(&mut self, tone: Tone, lead: &str, text: impl std::fmt::Display) {
        self.lines.push(self.style.wrap(tone, lead, text));
    }

    fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    fn worker(&mut self, worker: &WorkerReport) {
        let title = format!("{} {}/{}", worker.kind, worker.namespace, worker.name);
        if let Some(reason) = &worker.skipped {
            self.say(Tone::Faint, "", format!("{title}: skipped, {reason}"));
        } else if worker.error.is_some() {
            let text = format!("{title}: cannot be planned, see the error");
            self.say(Tone::Bad, "", text);
        } else if worker.changes() {
            self.gap();
            self.say(Tone::Strong, "", title);
            self.gap();
            worker.pools.iter().for_each(|pool| self.pool(pool));
            self.gap();
        } else {
            self.say(Tone::Plain, "", format!("{title}: unchanged"));
        }
        for warning in &worker.warnings {
            self.say(Tone::Warning, "  warning: ", &warning.message);
        }
        for note in &worker.notes {
            self.say(Tone::Faint, "  note: ", note);
        }
        if worker.changes() {
            self.gap();
        }
    }

    fn pool(&mut self, pool: &PoolReport) {
        let (sign, words, tone) = look(pool.action);
        let doubt = if pool.certain { "" } else { "probably " };
        let rest = match (pool.action, pool.action_now) {
            (Action::Rolled, now) if !now.changes_machines() => " once gardenlet follows the edit",
            (Action::Updated, _) => " without a roll",
            (Action::Invalid, _) => " and left as it is, see the error",
            (Action::Refused, Action::Unchanged) => " and left as it is",
            _ => "",
        };
        let brief = matches!(pool.action, Action::Unchanged | Action::Invalid);
        if !brief {
            self.gap();
        }
        let text = format!("pool {}: {doubt}{words}{rest}", pool.name);
        self.say(tone, &format!("{sign:>5} "), text);
        if brief {
            return;
        }
        let causes = if pool.zones.is_empty() {
            pool.causes.iter().map(ToString::to_string).collect()
        } else {
            fields(pool, |zone| zone.causes.iter().collect())
        };
        self.list(Tone::Strong, "because  ", &causes);
        self.list(Tone::Plain, "changes  ", &fields(pool, other_changes));
        let touched = (Action::Scaled..Action::Refused).contains(&pool.action);
        if touched {
            self.nodes(pool);
        }
        self.volumes(pool);
        let held = pool.held.iter().filter(|_| pool.action != Action::Refused);
        let held: Vec<String> = held
            .map(|hold| match hold.way_out.trim_end() {
                way_out if hold.is_of_zones() => format!("{}; {way_out}", hold.reason),
                way_out => way_out.into(),
            })
            .collect();
        self.list(Tone::Warning, "held     ", &held);
        if touched {
            self.gap();
            self.zones(pool);
        }
        self.gap();
    }

    fn list(&mut self, tone: Tone, label: &str, items: &[String]) {
        let more = items.len().saturating_sub(MOST_FIELDS);
        let more = (more > 0).then(|| format!("and {more} more, which -o json lists"));
        for (index, item) in items.iter().take(MOST_FIELDS).chain(&more).enumerate() {
            let shown = if index == 0 { label } else { "" };
            let lead = format!("{INDENT}{shown:0$}", label.len());
            // A line that is too long reads best with the values below their field.
            let too_long = lead.len() + item.chars().count() > self.style.width;
            match item.split_once(": ").filter(|_| too_long) {
                Some((field, values)) => {
                    self.say(tone, &lead, format!("{field}:"));
                    self.say(tone, &" ".repeat(lead.len() + 2), values);
                }
                None => self.say(tone, &lead, item),
            }
        }
    }

    fn nodes(&mut self, pool: &PoolReport) {
        let affected = pool.zones.iter().flat_map(|zone| &zone.machines);
        let names: Vec<&String> = affected
            .map(|m| m.node.as_ref().unwrap_or(&m.name))
            .collect();
        if !names.is_empty() {
            let names = listed(&names, MOST_NODES, ", ");
            self.list(Tone::Plain, "nodes    ", &[names]);
        }
    }

    fn volumes(&mut self, pool: &PoolReport) {
        let mut lines = Vec::new();
        for zone in &pool.zones {
            let all = matches!(zone.action, Action::Rolled | Action::Deleted);
            for volume in &zone.volumes {
                let line = if all || zone.machines_after == 0 || volume.volume.is_none() {
                    volume.to_string()
                } else {
                    format!("{volume}, if its machine is among those that go")
                };
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }
        self.list(Tone::Bad, "destroys ", &lines);
    }

    fn zones(&mut self, pool: &PoolReport) {
        let head = ["ZONE", "ACTION", "MACHINES", "PEAK EXTRA", "WORST LOSS"];
        let mut rows = vec![row(Tone::Faint, head)];
        rows.extend(pool.zones.iter().map(|zone| {
            let (_, words, tone) = look(zone.action);
            let (peak_extra, worst_loss) = (zone.impact.peak_extra, zone.impact.worst_loss);
            vec![
                (Tone::Plain, zone_name(zone).into()),
                (tone, words.trim_start_matches("updated ").into()),
                (Tone::Plain, count(zone)),
                (Tone::Plain, peak_extra.to_string()),
                (Tone::warning_if(worst_loss > 0), worst_loss.to_string()),
            ]
        }));
        let table = self.style.table(&rows);
        self.lines
            .extend(table.into_iter().map(|line| format!("{INDENT}{line}")));
    }

    fn summary(&mut self, report: &Report) {
        self.gap();
        if let Some(counts) = totals::workers(report) {
            self.say(Tone::Plain, "", counts);
        }
        let incomplete = totals::failed(report) > 0;
        if let Some([machines, capacity]) = totals::impact(report) {
            self.say(Tone::Strong, "Plan: ", machines);
            if incomplete {
                self.say(Tone::Bad, INDENT, "This leaves out what has errors.");
            }
            self.say(Tone::Plain, INDENT, capacity);
        } else if incomplete {
            self.say(Tone::Bad, "Plan: ", "incomplete, because of the errors.");
        } else if totals::is_refused(report) {
            self.say(Tone::Bad, "Plan: ", "the edit is refused.");
        } else if report.rolls {
            let text = "pools roll, shrink or go, but none is known to lose a machine now.";
            self.say(Tone::Warning, "Plan: ", text);
        } else if report.changes {
            self.say(Tone::Good, "Plan: ", "no machine is replaced.");
        } else if report.compares_nothing() {
            self.say(Tone::Warning, "", "Nothing was compared.");
        } else {
            self.say(Tone::Good, "", "No changes.");
        }
    }
}

fn zone_name(zone: &ZoneReport) -> &str {
    if zone.zone.is_empty() {
        &zone.deployment
    } else {
        &zone.zone
    }
}

/// For example `2`, `2 -> 3`, or `2 (up to 5)` where only the bounds are known.
fn count(zone: &ZoneReport) -> String {
    let mut parts = vec![zone.machines_before.to_string()];
    if zone.machines_at_most > zone.machines_before {
        parts.push(format!("(up to {})", zone.machines_at_most));
    }
    if zone.machines_after != zone.machines_before {
        parts.push(format!("-> {}", zone.machines_after));
    }
    parts.join(" ")
}

/// The changes to print beside the causes, without those of the class that only repeat them.
fn other_changes(zone: &ZoneReport) -> Vec<&Difference> {
    let of_class = |d: &Difference| {
        ["providerSpec", "nodeTemplate", "class."]
            .iter()
            .any(|part| d.field.starts_with(part))
    };
    let repeats =
        |d: &Difference| zone.causes.contains(d) || !zone.causes.is_empty() && of_class(d);
    zone.changes
        .iter()
        .filter(|change| !repeats(change))
        .collect()
}

/// Each difference once, with its zones unless it is in all that stay.
fn fields(pool: &PoolReport, of: impl Fn(&ZoneReport) -> Vec<&Difference>) -> Vec<String> {
    let mut found: Vec<(&Difference, Vec<&str>)> = Vec::new();
    for zone in &pool.zones {
        for difference in of(zone) {
            match found.iter_mut().find(|(known, _)| *known == difference) {
                Some((_, zones)) => zones.push(zone_name(zone)),
                None => found.push((difference, vec![zone_name(zone)])),
            }
        }
    }
    found.sort_by_key(|(difference, _)| {
        (difference.field == "nodeAgentSecretName", &difference.field)
    });
    let line = |(difference, zones): (&Difference, Vec<&str>)| {
        // These are a zone's share, and not the number that the pool has.
        let share = matches!(
            &*difference.field,
            "minimum" | "maximum" | "maxSurge" | "maxUnavailable"
        );
        let staying = pool
            .zones
            .iter()
            .filter(|z| !matches!(z.action, Action::Created | Action::Deleted));
        match zones.len() {
            count if count == pool.zones.len() && count > 1 && share => {
                format!("{difference} (in each zone)")
            }
            count if count == pool.zones.len() || count == staying.count() && !share => {
                difference.to_string()
            }
            _ => format!("{difference} (in {})", zones.join(", ")),
        }
    };
    found.into_iter().map(line).collect()
}
