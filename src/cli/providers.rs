//! `providers`: what this program serves, and what a shoot can choose from.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::files::{Manifests, lint};
use super::scope::{self, Format};
use super::style::{Style, Tone};
use super::{Error, block_on};
use crate::actuator::McmMode;
use crate::api::{Kind, Quantity, names};
use crate::delegate::Registry;
use crate::ops::choices::{Choices, Type};

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("namespace", |arg| arg.help("Also list what the Cluster of this shoot namespace offers")),
    after_help = "Without -f and -n it needs no cluster.

Examples:
  gardener-worker providers
  gardener-worker providers -f manifests/examples/aws.yaml
  gardener-worker providers -n shoot--demo--aws --zone eu-west-1a"
)]
pub(super) struct Args {
    /// Also list what the Clusters in these files offer; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    scope: scope::Args,
    /// List only the machine types of this zone
    #[arg(long)]
    zone: Option<String>,
    /// The controller's --mcm; with a live shoot, auto is resolved
    #[arg(long, value_enum, default_value_t, value_name = "MODE")]
    mcm: McmMode,
    /// The format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

#[derive(Serialize)]
struct Document<'a> {
    providers: Vec<Provider<'a>>,
    offers: Vec<Choices>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Provider<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    mcm: &'static str,
    class_kind: &'a str,
    kubernetes_versions: String,
}

pub(super) fn run(args: &Args, registry: &Registry, out: &mut dyn Write) -> Result<(), Error> {
    let (mut offers, mode) = match &args.scope.namespace {
        _ if !args.files.is_empty() => (from_files(args, registry)?, args.mcm),
        Some(_) => block_on(from_seed(args, registry))?,
        None if args.zone.is_none() => (Vec::new(), args.mcm),
        None => return Err(Error::Usage("--zone needs a Cluster; give -f or -n".into())),
    };
    if let Some(zone) = &args.zone {
        narrow(&mut offers, zone)?;
    }
    let mcm = match mode {
        McmMode::Auto => "auto",
        McmMode::Managed => "managed",
        McmMode::External => "external",
    };
    let mut providers = Vec::new();
    for provider_type in registry.types() {
        let factory = registry.factory(provider_type)?;
        if offers.is_empty() || offers.iter().any(|o| o.provider_type == provider_type) {
            providers.push(Provider {
                name: provider_type,
                mcm,
                class_kind: factory.machine_class_kind(),
                kubernetes_versions: factory.kubernetes_versions().to_string(),
            });
        }
    }
    let document = Document { providers, offers };
    match args.output {
        Format::Json => scope::print_json(out, &document),
        Format::Text => Ok(writeln!(out, "{}", text(&document, Style::stdout()))?),
    }
}

fn from_files(args: &Args, registry: &Registry) -> Result<Vec<Choices>, Error> {
    let namespace = args.scope.namespace.as_deref();
    let manifests = Manifests::read(&args.files, namespace)?;
    let mut offers = Vec::new();
    let clusters = manifests.all(const { &Kind::CLUSTER });
    for cluster in clusters.filter(|cluster| namespace.is_none_or(|name| name == cluster.name())) {
        let mut workers = manifests.all(const { &Kind::WORKER });
        let worker = match workers.find(|worker| worker.namespace() == cluster.name()) {
            Some(worker) => Some(manifests.input(worker)?.worker),
            None => lint::cluster(cluster).map(|_| None)?,
        };
        let offer = Choices::new(registry, &cluster.value, worker, jiff::Timestamp::now());
        offers.push(offer.map_err(|e| Error::input(format!("{}: {e}", cluster.place(""))))?);
    }
    if offers.is_empty() {
        let named = namespace.map(|name| format!(" {name}")).unwrap_or_default();
        return Err(Error::input(format!(
            "the files hold no Cluster{named}; give a manifest with `kind: Cluster`"
        )));
    }
    Ok(offers)
}

async fn from_seed(args: &Args, registry: &Registry) -> Result<(Vec<Choices>, McmMode), Error> {
    let (seed, namespace) = args.scope.connect().await?;
    let offer = Choices::read(&seed, registry, &namespace).await?;
    let mcm = seed.get(&Kind::DEPLOYMENT, &namespace, names::MCM).await?;
    let mode = if args.mcm.manages(&seed, &namespace, mcm.as_ref()).await? {
        McmMode::Managed
    } else {
        McmMode::External
    };
    Ok((vec![offer], mode))
}

fn narrow(offers: &mut Vec<Choices>, zone: &String) -> Result<(), Error> {
    let known: Vec<String> = offers.iter().flat_map(|o| o.zones.clone()).collect();
    if !known.contains(zone) {
        return Err(Error::input(if known.is_empty() {
            "the CloudProfile lists no zones; leave --zone out".into()
        } else {
            format!(
                "there is no zone {zone}; choose one of {}",
                known.join(", ")
            )
        }));
    }
    offers.retain(|offer| offer.zones.contains(zone));
    for offer in offers {
        offer.zones = vec![zone.clone()];
        let types = &mut offer.machine_types;
        types.retain(|machine_type| machine_type.zones.contains(zone));
        for machine_type in &mut *types {
            machine_type.zones.clone_from(&offer.zones);
        }
        (offer.images).retain(|image| types.iter().any(|t| t.images.contains(&image.id())));
    }
    Ok(())
}

fn text(document: &Document, style: Style) -> String {
    let table = |heading: &[&str], rows: Vec<Vec<String>>| {
        let heading = heading
            .iter()
            .map(|word| (Tone::Strong, (*word).to_owned()));
        let plain = |row: Vec<String>| row.into_iter().map(|cell| (Tone::Plain, cell)).collect();
        let rows = std::iter::once(heading.collect()).chain(rows.into_iter().map(plain));
        style.table(&rows.collect::<Vec<_>>()).join("\n")
    };
    let providers = document.providers.iter().map(|p| {
        let versions = Some(&*p.kubernetes_versions).filter(|versions| *versions != "*");
        let cells = [p.name, p.mcm, p.class_kind, versions.unwrap_or("any")];
        cells.map(str::to_owned).to_vec()
    });
    let mut blocks = vec![table(
        &["TYPE", "MCM", "CLASS-KIND", "KUBERNETES"],
        providers.collect(),
    )];
    for offer in &document.offers {
        let zones = match &offer.zones[..] {
            [] => String::new(),
            zones => format!(", zones {}", zones.join(", ")),
        };
        let title = format!("Cluster {}: region {}{zones}", offer.cluster, offer.region);
        blocks.push(style.wrap(Tone::Strong, "", title));
        // Types that boot the same images share a table.
        let mut families: Vec<Vec<&Type>> = Vec::new();
        for machine_type in &offer.machine_types {
            let same = |family: &&mut Vec<&Type>| {
                family
                    .first()
                    .is_some_and(|t| t.images == machine_type.images)
            };
            match families.iter_mut().find(same) {
                Some(family) => family.push(machine_type),
                None => families.push(vec![machine_type]),
            }
        }
        if families.is_empty() {
            blocks.push("The CloudProfile lists no usable machine type.".into());
        }
        for family in families {
            let rows = family.iter().map(|t| type_row(offer, t)).collect();
            let types = table(
                &["MACHINE-TYPE", "CPU", "GPU", "MEMORY", "ARCH", "ZONES"],
                rows,
            );
            let images = style.wrap(Tone::Plain, "Images: ", images(offer, &family));
            blocks.push(format!("{types}\n{images}"));
        }
    }
    blocks.join("\n\n")
}

fn type_row(offer: &Choices, machine_type: &Type) -> Vec<String> {
    let amount = |amount: Option<&Quantity>| amount.map_or("-".into(), ToString::to_string);
    vec![
        machine_type.name.clone(),
        amount(machine_type.cpu.as_ref()),
        amount(machine_type.gpu.as_ref()),
        amount(machine_type.memory.as_ref()),
        machine_type.architecture.clone(),
        if machine_type.zones == offer.zones {
            "all".into()
        } else {
            machine_type.zones.join(", ")
        },
    ]
}

fn images(offer: &Choices, family: &[&Type]) -> String {
    let images = offer.images.iter();
    let images = images.filter(|image| family.iter().any(|t| t.images.contains(&image.id())));
    let images = images.map(|image| match image.classification.as_deref() {
        None | Some("supported") => image.id(),
        Some(other) => format!("{} ({other})", image.id()),
    });
    let images: Vec<String> = images.collect();
    if images.is_empty() {
        "none".into()
    } else {
        images.join(", ")
    }
}
