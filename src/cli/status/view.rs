//! Reports as trees for people.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::tree::Branch;
use crate::api::{self, status::State};
use crate::cli::cells::age;
use crate::cli::style::{Style, Tone};
use crate::machines::{MachineView, PoolView, ZoneView};
use crate::ops::join::{Etcd, Join};
use crate::ops::status::{Health, Operation, Report};
use crate::plan::rollout::HeldPool;
use crate::text::{counted, listed};

const BAR: usize = 20;

pub(super) struct View {
    pub(super) style: Style,
    /// Fold neither healthy machines nor unknown parts.
    pub(super) expand: bool,
    /// Show what nodes need to join even if nothing fails.
    pub(super) join: bool,
    pub(super) now: Timestamp,
}

impl View {
    pub(super) fn lines(&self, reports: &[&Report]) -> Vec<String> {
        let mut lines = Vec::new();
        for report in reports {
            lines.extend((!lines.is_empty()).then(String::new));
            self.worker(report).draw(self.style, &mut lines);
        }
        lines
    }

    fn worker(&self, report: &Report) -> Branch {
        let place = report.provider_type.as_ref().zip(report.region.as_ref());
        let (tone, health) = health(report.health);
        let mut branch = Branch::new(Tone::Strong, title(report))
            .cell(tone, Some(health))
            .cell(
                Tone::Faint,
                place.map(|(provider, region)| format!("type {provider}, region {region}")),
            );
        for problem in &report.problems {
            let text = format!("{}: {}", problem.object, problem.message);
            branch.note(Tone::Bad, "! ", text);
            for cure in &problem.cures {
                branch.note(Tone::Plain, "  → ", &cure.text);
                branch.command(cure.command.as_deref());
            }
        }
        // An error that has other causes too names the holds itself.
        let shown =
            |hold: &&HeldPool| !(report.problems.iter()).any(|p| p.message.contains(&hold.reason));
        for hold in report.holds.iter().filter(shown) {
            branch.note(Tone::Warning, "Held: ", hold.to_string());
        }
        if let Some(why) = &report.volumes_unknown {
            branch.note(Tone::Faint, "", format!("Bound volumes are unknown: {why}"));
        }
        if let Some(why) = &report.shoot_unknown {
            branch.note(
                Tone::Warning,
                "",
                format!("The shoot's nodes and pods are unknown: {why}"),
            );
        }
        if let Some(request) = &report.requested {
            branch.note(Tone::Warning, "", format!("Requested: {request}"));
        }
        // Show a migration too, since it explains why the Worker has no machines.
        let telling = |last: &&Operation| {
            last.state == State::Processing || last.type_ == api::status::Operation::Migrate
        };
        if let Some(last) = report.operation.iter().find(telling) {
            let text = format!("{:?} {}%: {}", last.type_, last.progress, last.description);
            branch.note(Tone::Plain, "", text);
        }
        let mut pools: Vec<&PoolView> = report.pools.iter().collect();
        pools.sort_by_key(|pool| pool.zones.iter().map(rank).min());
        branch = branch.with(pools.into_iter().map(|pool| self.pool(pool)));
        if !report.unmatched.is_empty() {
            let machines = report.unmatched.iter().map(|machine| self.machine(machine));
            let unmatched = Branch::new(Tone::Warning, "machines of no group").with(machines);
            branch.children.push(unmatched);
        }
        let wanted = self.join || report.health == Health::Failing;
        let needs = report.join.as_ref().filter(|_| wanted);
        branch.with(needs.map(|needs| join(needs, self.expand)))
    }

    fn pool(&self, pool: &PoolView) -> Branch {
        let sum = |count: fn(&ZoneView) -> usize| pool.zones.iter().map(count).sum::<usize>();
        let target = sum(|zone| zone.target);
        let (tone, ready) = ready(sum(|zone| zone.ready), target);
        let name = pool.name.as_deref().unwrap_or("(none)");
        let mut branch = Branch::new(Tone::Strong, format!("pool {name}"));
        branch = if pool.zones.is_empty() {
            branch.cell(Tone::Warning, Some("not created"))
        } else {
            branch.cell(tone, Some(ready + " ready"))
        };
        branch = branch
            .cell(Tone::Faint, pool.machine_type.clone())
            .cell(Tone::Faint, pool.image.clone());
        if (pool.zones.iter()).any(|zone| zone.is_rolling() || zone.record().pending.is_some()) {
            let updated = sum(ZoneView::updated);
            let full = (BAR * updated).checked_div(target).unwrap_or(0);
            let bar = "█".repeat(full) + &"░".repeat(BAR.saturating_sub(full));
            let text = format!("{bar} {updated} of {target} updated");
            branch.note(Tone::Warning, "", text);
        }
        if pool.zones.iter().any(|zone| zone.taken_back) {
            let text = format!(
                "An edit was taken back in mid-roll: the machines from before it stay, and only {} \
                 that it made must go.",
                counted(sum(|zone| zone.needs_update - zone.detached), "machine"),
            );
            branch.note(Tone::Warning, "", text);
        }
        let mut zones: Vec<&ZoneView> = pool.zones.iter().collect();
        zones.sort_by_key(|zone| rank(zone));
        branch.with(zones.into_iter().map(|zone| self.zone(zone)))
    }

    fn zone(&self, zone: &ZoneView) -> Branch {
        let (tone, ready) = ready(zone.ready, zone.target);
        let title = zone.zone.as_ref().map(|zone| format!("zone {zone}"));
        let bounds = zone.minimum.zip(zone.maximum);
        let bounds = bounds.map(|(minimum, maximum)| format!("min {minimum}, max {maximum}"));
        let branch = Branch::new(Tone::Plain, title.unwrap_or_else(|| zone.name.clone()))
            .cell(tone, Some(ready + " ready"))
            .cell(Tone::Faint, bounds)
            .cell(Tone::Warning, (!zone.wanted).then_some("not in the Worker"));

        let healthy = |machine: &&MachineView| {
            !self.expand && machine.ready && !machine.detached && machine.volumes.is_empty()
        };
        let (folded, mut shown): (Vec<&MachineView>, Vec<&MachineView>) =
            zone.machines.iter().partition(healthy);
        // The zone's own line says all there is to say.
        if shown.is_empty() && !zone.is_rolling() {
            return branch;
        }
        shown.sort_by_key(|machine| (!machine.failing, machine.ready));
        let fold = |outdated: bool| {
            let alike: Vec<_> = folded
                .iter()
                .filter(|m| m.needs_update == outdated)
                .collect();
            let images: BTreeSet<&String> = alike.iter().filter_map(|m| m.image.as_ref()).collect();
            let images = (!images.is_empty()).then(|| listed(&Vec::from_iter(images), 3, ", "));
            (!alike.is_empty()).then(|| {
                Branch::new(Tone::Plain, counted(alike.len(), "machine"))
                    .cell(Tone::Good, Some("Running"))
                    .cell(Tone::Warning, outdated.then_some("outdated"))
                    .cell(Tone::Faint, images.filter(|_| outdated))
            })
        };
        branch
            .with(shown.into_iter().map(|machine| self.machine(machine)))
            .with([true, false].into_iter().filter_map(fold))
    }

    fn machine(&self, machine: &MachineView) -> Branch {
        let (tone, state) = crate::cli::cells::phase(machine);
        let mark = match (machine.detached, machine.needs_update) {
            (true, _) => Some("detached"),
            (false, outdated) => outdated.then_some("outdated"),
        };
        let mut branch = Branch::new(Tone::Plain, &machine.name)
            .cell(tone, Some(state))
            .cell(Tone::Warning, mark)
            .cell(Tone::Faint, machine.created.map(|time| age(time, self.now)));
        // A failure stands among the problems already.
        if let Some(text) = activity(machine).filter(|_| !machine.ready && !machine.failing) {
            branch.note(Tone::Faint, "", text);
        }
        for volume in &machine.volumes {
            branch.note(Tone::Warning, "", format!("Its removal destroys {volume}"));
        }
        branch
    }
}

/// What a machine that is not ready waits for.
fn activity(machine: &MachineView) -> Option<String> {
    if let Some(joining) = &machine.joining {
        return Some(format!("Joining: {joining}"));
    }
    let Some(drain) = &machine.drain else {
        return machine.message.clone();
    };
    let end = drain
        .forced_at
        .map(|time| format!(", by force from {time:.0}"));
    let blockers = listed(&drain.blockers, 5, "; ");
    let blockers = (!blockers.is_empty()).then(|| format!(". It waits for {blockers}"));
    Some(
        ["Draining".into()]
            .into_iter()
            .chain(end)
            .chain(blockers)
            .collect(),
    )
}

fn title(report: &Report) -> String {
    let name = report.name.as_deref().unwrap_or("(no Worker)");
    format!("{}/{name}", report.namespace)
}

pub(super) fn health(health: Health) -> (Tone, String) {
    let tone = match health {
        Health::Failing => Tone::Bad,
        Health::Held | Health::Progressing => Tone::Warning,
        Health::Ready => Tone::Good,
        Health::Hibernated => Tone::Faint,
    };
    (tone, format!("{health:?}"))
}

pub(super) fn ready(ready: usize, target: usize) -> (Tone, String) {
    let tone = if ready < target {
        Tone::Warning
    } else {
        Tone::Good
    };
    (tone, format!("{ready}/{target}"))
}

/// The sort key of a zone: the lowest is shown first.
fn rank(zone: &ZoneView) -> (bool, bool) {
    let failing = zone.machines.iter().any(|machine| machine.failing);
    (!failing, zone.ready >= zone.target && !zone.is_rolling())
}

fn join(join: &Join, expand: bool) -> Branch {
    let mut folded = Vec::new();
    let mut section = |title: &'static str, field: &str, children: Vec<Branch>| {
        let unknown = join.unknown.get(field).map(|why| format!("unknown: {why}"));
        if unknown.is_some() && !expand {
            folded.push(title);
            return None;
        }
        let branch = Branch::new(Tone::Plain, title).cell(Tone::Faint, unknown);
        Some(branch.with(children))
    };
    let addresses = (join.api_addresses.iter().flatten())
        .map(|a| Branch::new(Tone::Plain, &a.url).cell(Tone::Faint, Some(&a.name)));
    let ingress = (join.api_ingress.iter().flatten()).map(|point| {
        let branch = Branch::default().cell(Tone::Plain, point.hostname.as_ref());
        branch.cell(Tone::Plain, point.ip.as_ref())
    });
    let records = join.dns_records.iter().flatten().map(|record| {
        let state = record.state.as_deref().unwrap_or("not reconciled");
        let target = format!("{} {}", record.type_, record.values.join(", "));
        let mut branch = Branch::new(Tone::Plain, &record.name)
            .cell(Tone::Plain, Some(target))
            .cell(Tone::Bad, Some(state).filter(|state| *state != "Succeeded"));
        if let Some(error) = &record.error {
            branch.note(Tone::Bad, "! ", error);
        }
        branch
    });
    let etcds = join.etcd_clusters.iter().flatten().map(etcd);
    let network = join.network.as_ref();
    let subnets = network.into_iter().flat_map(|n| &n.subnets).map(|subnet| {
        Branch::new(Tone::Plain, subnet.zone.as_deref().unwrap_or("all zones"))
            .cell(Tone::Plain, Some(&subnet.id))
            .cell(Tone::Plain, subnet.cidr.as_ref())
    });
    let sections = [
        section("API addresses", "apiAddresses", addresses.collect()),
        section("API ingress", "apiIngress", ingress.collect()),
        section("DNS records", "dnsRecords", records.collect()),
        section("etcd", "etcdClusters", etcds.collect()),
        section("network", "network", subnets.collect()).map(|branch| {
            let branch = branch.cell(Tone::Plain, network.and_then(|n| n.id.as_ref()));
            branch.cell(Tone::Plain, network.and_then(|n| n.cidr.as_ref()))
        }),
    ];
    let unknown = (!folded.is_empty()).then(|| format!("unknown: {}", folded.join(", ")));
    Branch::new(Tone::Strong, "what nodes need to join")
        .with(sections.into_iter().flatten())
        .with(unknown.map(|text| Branch::new(Tone::Faint, text)))
}

fn etcd(etcd: &Etcd) -> Branch {
    let (tone, state) = match etcd.ready {
        _ if etcd.members.is_empty() => (Tone::Faint, "scaled to 0"),
        Some(true) => (Tone::Good, "ready"),
        Some(false) => (Tone::Bad, "not ready"),
        None => (Tone::Faint, "state unknown"),
    };
    let members = etcd.members.iter().map(|machine| {
        let status = machine.status.as_deref().unwrap_or("Unknown");
        let volume = machine.volume_id.as_deref().unwrap_or("volume unknown");
        Branch::new(Tone::Plain, &machine.name)
            .cell(Tone::Bad, Some(status).filter(|status| *status != "Ready"))
            .cell(Tone::Plain, machine.role.as_ref())
            .cell(Tone::Faint, Some(volume))
    });
    let branch = Branch::new(Tone::Plain, &etcd.name).cell(tone, Some(state));
    branch.with(members)
}
