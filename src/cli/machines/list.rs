//! `machines list`.

use std::io::Write;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::Error;
use crate::cli::cells::{age, phase};
use crate::cli::scope::{self, Format};
use crate::cli::style::{Row, Style, Tone};
use crate::machines::{MachineView, ZoneView};
use crate::ops::cloud::{self, Comparison};
use crate::ops::command::Target;
use crate::ops::{PARALLEL, read};

#[derive(Debug, clap::Args)]
#[group(id = "list-flags")]
pub(super) struct Args {
    /// List the machines of all namespaces
    #[arg(short = 'A', long)]
    pub(super) all_namespaces: bool,
    /// Also ask the cloud for VMs, disks and network interfaces that match no Machine; this reads
    /// the Worker's credentials
    #[arg(long)]
    cloud: bool,
    /// The format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

#[derive(Serialize)]
struct Document<'a> {
    shoots: Vec<Listing<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listing<'a> {
    namespace: &'a str,
    #[serde(rename = "groups")]
    zones: Vec<&'a ZoneView>,
    unmatched_machines: &'a [MachineView],
    /// Known only with the shoot's kubeconfig.
    unmatched_nodes: Option<&'a [String]>,
    cloud: Option<Comparison>,
}

pub(super) async fn run(
    args: &Args,
    target: &Target<'_>,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let (overviews, nodes) = if args.all_namespaces {
        (target.seed.overviews(None).await?, None)
    } else {
        let (overview, nodes) = read::overview(target.seed, target.namespace, target.shoot).await?;
        (vec![overview], nodes)
    };
    let shoots = stream::iter(&overviews).map(async |overview| Listing {
        namespace: &overview.namespace,
        zones: overview.zones().collect(),
        unmatched_machines: &overview.unmatched,
        unmatched_nodes: nodes.as_deref(),
        cloud: if args.cloud {
            Some(cloud::compare(target.seed, target.registry, overview).await)
        } else {
            None
        },
    });
    let shoots: Vec<Listing> = shoots.buffered(PARALLEL).collect().await;
    if args.output == Format::Json {
        return scope::print_json(out, &Document { shoots });
    }
    let style = Style::stdout();
    let mut blocks = Vec::new();
    for shoot in &shoots {
        let heading = args
            .all_namespaces
            .then(|| style.paint(Tone::Strong, shoot.namespace));
        blocks.extend(heading);
        blocks.extend(shoot.blocks(style));
        blocks.extend(
            shoot
                .cloud
                .iter()
                .flat_map(|cloud| super::cloud::blocks(cloud, style)),
        );
    }
    if blocks.is_empty() {
        blocks.push("No machines.".into());
    }
    Ok(writeln!(out, "{}", blocks.join("\n\n"))?)
}

impl Listing<'_> {
    fn blocks(&self, style: Style) -> Vec<String> {
        let table =
            |heading, rows: Vec<Row>| (!rows.is_empty()).then(|| style.listing(heading, rows));
        let now = Timestamp::now();
        let grouped = self.zones.iter().flat_map(|zone| &zone.machines);
        let machines = grouped.map(|machine| self.machine(machine, None, now));
        let strays = self.unmatched_machines.iter();
        let strays = strays.map(|machine| self.machine(machine, Some("in no group"), now));
        let nodes = self.unmatched_nodes.into_iter().flatten();
        let nodes = nodes.map(|name| vec![(Tone::Warning, name.clone())]);
        let unwanted = self.zones.iter().filter(|zone| !zone.wanted);
        let unwanted = unwanted.map(|zone| vec![(Tone::Warning, zone.name.clone())]);
        [
            table(
                "POOL ZONE TARGET MIN MAX READY NEEDS-UPDATE DETACHED",
                self.zones.iter().copied().map(zone).collect(),
            ),
            table("MACHINE PHASE AGE NOTE", machines.chain(strays).collect()),
            table("GROUP-WITHOUT-POOL", unwanted.collect()),
            table("NODE-WITHOUT-MACHINE", nodes.collect()),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn machine(&self, machine: &MachineView, aside: Option<&str>, now: Timestamp) -> Row {
        let node = machine.node_state.as_ref();
        let flags = [
            (machine.detached, "detached"),
            (machine.needs_update && !machine.detached, "outdated"),
            (self.unmatched_nodes.is_some() && node.is_none(), "no node"),
            (node.is_some_and(|node| !node.ready), "node not ready"),
            (node.is_some_and(|node| node.cordoned), "cordoned"),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(on, mark)| on.then_some(mark));
        let age = machine.created.map(|time| age(time, now));
        vec![
            (Tone::Plain, machine.name.clone()),
            phase(machine),
            (Tone::Plain, age.unwrap_or_default()),
            (
                Tone::Warning,
                flags.chain(aside).collect::<Vec<_>>().join(", "),
            ),
        ]
    }
}

fn zone(zone: &ZoneView) -> Row {
    let known = |text: Option<String>| (Tone::Plain, text.unwrap_or_else(|| "-".into()));
    let count = |count: usize, unusual| (Tone::warning_if(unusual), count.to_string());
    vec![
        known(zone.pool.clone()),
        known(zone.zone.clone()),
        count(zone.target, false),
        known(zone.minimum.map(|minimum| minimum.to_string())),
        known(zone.maximum.map(|maximum| maximum.to_string())),
        count(zone.ready, zone.ready < zone.target),
        count(zone.needs_update, zone.needs_update > 0),
        count(zone.detached, zone.detached > 0),
    ]
}
