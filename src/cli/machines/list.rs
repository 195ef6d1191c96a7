//! `machines list`.

use std::io::Write;

use jiff::Timestamp;
use serde::Serialize;

use super::{age, phase};
use crate::cli::Error;
use crate::cli::scope::{self, Format};
use crate::cli::style::{Style, Tone};
use crate::fleet::act::Site;
use crate::fleet::{Group, Member, read};

#[derive(Debug, clap::Args)]
#[group(id = "list-flags")]
pub(super) struct Args {
    /// List the machines of all namespaces
    #[arg(short = 'A', long)]
    pub(super) all_namespaces: bool,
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
    groups: Vec<&'a Group>,
    unmatched_machines: &'a [Member],
    /// Known only with the shoot's kubeconfig.
    unmatched_nodes: Option<&'a [String]>,
}

type Row = Vec<(Tone, String)>;

pub(super) async fn run(args: &Args, site: &Site<'_>, out: &mut dyn Write) -> Result<(), Error> {
    let (fleets, nodes) = if args.all_namespaces {
        (read::fleets(site.seed, None).await?, None)
    } else {
        let (fleet, nodes) = read::fleet(site.seed, site.namespace, site.shoot).await?;
        (vec![fleet], nodes)
    };
    let shoots = fleets.iter().map(|fleet| Listing {
        namespace: &fleet.namespace,
        groups: fleet.groups().collect(),
        unmatched_machines: &fleet.unmatched,
        unmatched_nodes: nodes.as_deref(),
    });
    let shoots: Vec<Listing> = shoots.collect();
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
    }
    if blocks.is_empty() {
        blocks.push("No machines.".into());
    }
    Ok(writeln!(out, "{}", blocks.join("\n\n"))?)
}

impl Listing<'_> {
    fn blocks(&self, style: Style) -> Vec<String> {
        let table = |heading: &str, rows: Vec<Row>| {
            let heading = heading.split(' ').map(|word| (Tone::Strong, word.into()));
            let rows: Vec<Row> = std::iter::once(heading.collect()).chain(rows).collect();
            (rows.len() > 1).then(|| style.table(&rows).join("\n"))
        };
        let now = Timestamp::now();
        let grouped = self.groups.iter().flat_map(|group| &group.machines);
        let machines = grouped.map(|member| self.machine(member, None, now));
        let strays = self.unmatched_machines.iter();
        let strays = strays.map(|member| self.machine(member, Some("in no group"), now));
        let nodes = self.unmatched_nodes.into_iter().flatten();
        let nodes = nodes.map(|name| vec![(Tone::Warning, name.clone())]);
        let unwanted = self.groups.iter().filter(|group| !group.wanted);
        let unwanted = unwanted.map(|group| vec![(Tone::Warning, group.name.clone())]);
        [
            table(
                "POOL ZONE TARGET MIN MAX READY NEEDS-UPDATE DETACHED",
                self.groups.iter().copied().map(group).collect(),
            ),
            table("MACHINE PHASE AGE NOTE", machines.chain(strays).collect()),
            table("GROUP-WITHOUT-POOL", unwanted.collect()),
            table("NODE-WITHOUT-MACHINE", nodes.collect()),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn machine(&self, member: &Member, aside: Option<&str>, now: Timestamp) -> Row {
        let node = member.node_state.as_ref();
        let marks = [
            (member.detached, "detached"),
            (member.needs_update && !member.detached, "outdated"),
            (self.unmatched_nodes.is_some() && node.is_none(), "no node"),
            (node.is_some_and(|node| !node.ready), "node not ready"),
            (node.is_some_and(|node| node.cordoned), "cordoned"),
        ];
        let marks = marks
            .into_iter()
            .filter_map(|(on, mark)| on.then_some(mark));
        let age = member.created.map(|time| age(time, now));
        vec![
            (Tone::Plain, member.name.clone()),
            phase(member),
            (Tone::Plain, age.unwrap_or_default()),
            (
                Tone::Warning,
                marks.chain(aside).collect::<Vec<_>>().join(", "),
            ),
        ]
    }
}

fn group(group: &Group) -> Row {
    let known = |text: Option<String>| (Tone::Plain, text.unwrap_or_else(|| "-".into()));
    let count = |count: usize, unusual: bool| {
        let tone = if unusual { Tone::Warning } else { Tone::Plain };
        (tone, count.to_string())
    };
    vec![
        known(group.pool.clone()),
        known(group.zone.clone()),
        count(group.target, false),
        known(group.minimum.map(|minimum| minimum.to_string())),
        known(group.maximum.map(|maximum| maximum.to_string())),
        count(group.ready, group.ready < group.target),
        count(group.needs_update, group.needs_update > 0),
        count(group.detached, group.detached > 0),
    ]
}
