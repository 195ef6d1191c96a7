//! What `machines list --cloud` adds to the text.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::cli::cells::age;
use crate::cli::style::{Row, Style, Tone, row};
use crate::delegate::Leftover;
use crate::ops::cloud::Comparison;
use crate::text::counted;

pub(super) fn blocks(cloud: &Comparison, style: Style) -> Vec<String> {
    let now = Timestamp::now();
    let unowned = cloud.unowned_vms.iter().flatten().map(|vm| {
        let age = vm.created.map(|time| age(time, now)).unwrap_or_default();
        row(Tone::Warning, [&vm.id, &vm.name, &vm.state, &age])
    });
    let machines = (cloud.machines.iter().flatten()).map(|m| row(Tone::Bad, [&m.machine, &m.vm]));
    let rows = |list: &Option<Vec<Leftover>>| -> Vec<Row> {
        let leftovers = list.iter().flatten();
        leftovers
            .map(|l| row(Tone::Warning, [&l.id, &l.name]))
            .collect()
    };
    let tables = [
        ("VM-WITHOUT-MACHINE NAME STATE AGE", unowned.collect()),
        ("MACHINE ITS-VM", machines.collect()),
        ("DISK-LEFT-BEHIND OF-MACHINE", rows(&cloud.disks)),
        (
            "INTERFACE-LEFT-BEHIND OF-MACHINE",
            rows(&cloud.network_interfaces),
        ),
    ];
    let tables = tables.into_iter().filter(|(_, rows)| !rows.is_empty());
    let mut blocks: Vec<String> = tables
        .map(|(heading, rows)| style.listing(heading, rows))
        .collect();
    blocks.push(summary(cloud, style));
    blocks
}

fn summary(cloud: &Comparison, style: Style) -> String {
    let left = |list: &Option<Vec<Leftover>>, noun| {
        Some(format!(
            "{} left behind",
            counted(list.as_ref()?.len(), noun)
        ))
    };
    let known = [
        cloud.vms.map(|count| counted(count, "VM")),
        (cloud.unowned_vms.as_ref()).map(|vms| format!("{} without a Machine", vms.len())),
        left(&cloud.disks, "disk"),
        left(&cloud.network_interfaces, "network interface"),
    ];
    let known: Vec<String> = known.into_iter().flatten().collect();
    let mut lines = Vec::from_iter(
        (!known.is_empty()).then(|| style.wrap(Tone::Plain, "Cloud: ", known.join(", "))),
    );
    let mut by_reason: BTreeMap<&String, Vec<&str>> = BTreeMap::new();
    for (key, what) in [
        ("vms", "VMs"),
        ("disks", "disks"),
        ("networkInterfaces", "network interfaces"),
    ] {
        if let Some(why) = cloud.unknown.get(key) {
            by_reason.entry(why).or_default().push(what);
        }
    }
    lines.extend(by_reason.iter().map(|(why, lists)| {
        style.wrap(
            Tone::Warning,
            "Cloud: ",
            format!("{} unknown: {why}", lists.join(", ")),
        )
    }));
    lines.join("\n")
}
