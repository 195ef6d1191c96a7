//! `providers`: what this program serves, and what a shoot can choose from.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;

use serde::Serialize;

use super::scope::{self, Format, Scope};
use super::style::{Row, Style, Tone, row};
use super::{Error, block_on, with_warnings};
use crate::actuator::McmMode;
use crate::api::Quantity;
use crate::delegate::Registry;
use crate::manifests::Unplaced;
use crate::ops::choices::{self, Choices, Type};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "With -n it also lists what that shoot can choose from. Without -f and -n it needs no cluster.

Examples:
  gardener-worker providers
  gardener-worker providers -f manifests/examples/aws.yaml
  gardener-worker providers -n shoot--demo--aws --zone eu-west-1a"
)]
pub(super) struct Args {
    /// Also list what the Clusters in these files offer; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,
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
    #[serde(rename = "offers")]
    choices: Vec<Choices>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Provider<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    mcm: &'a str,
    class_kind: &'a str,
    kubernetes_versions: String,
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let (mut all, mode) = match &scope.namespace {
        namespace if !args.files.is_empty() => with_warnings(|warnings| {
            let manifests = Unplaced::read(&args.files, warnings)?.place(namespace.as_deref());
            let all = choices::in_files(registry, &manifests, namespace.as_deref())?;
            Ok((all, args.mcm))
        })?,
        Some(_) => block_on(async {
            let (seed, namespace) = scope.connect().await?;
            let choices = Choices::read(&seed, registry, &namespace).await?;
            Ok((vec![choices], args.mcm.resolve(&seed, &namespace).await?))
        })?,
        None if args.zone.is_none() => (Vec::new(), args.mcm),
        None => return Err(Error::Usage("--zone needs a Cluster; give -f or -n".into())),
    };
    if let Some(zone) = &args.zone {
        choices::narrow(&mut all, zone)?;
    }
    let mcm = clap::ValueEnum::to_possible_value(&mode);
    let mcm = mcm.as_ref().map_or("", |value| value.get_name());
    let mut providers = Vec::new();
    for provider_type in registry.types() {
        let factory = registry.factory(provider_type)?;
        if all.is_empty() || all.iter().any(|o| o.provider_type == provider_type) {
            providers.push(Provider {
                name: provider_type,
                mcm,
                class_kind: factory.machine_class_kind(),
                kubernetes_versions: factory.kubernetes_versions().to_string(),
            });
        }
    }
    let document = Document {
        providers,
        choices: all,
    };
    match args.output {
        Format::Json => scope::print_json(out, &document),
        Format::Text => Ok(writeln!(out, "{}", text(&document, Style::stdout()))?),
    }
}

fn text(document: &Document, style: Style) -> String {
    let providers = document.providers.iter().map(|p| {
        let versions = Some(&*p.kubernetes_versions).filter(|versions| *versions != "*");
        let cells = [p.name, p.mcm, p.class_kind, versions.unwrap_or("any")];
        row(Tone::Plain, cells)
    });
    let mut blocks = vec![style.listing("TYPE MCM CLASS-KIND KUBERNETES", providers.collect())];
    for choices in &document.choices {
        let zones = match &choices.zones[..] {
            [] => String::new(),
            zones => format!(", zones {}", zones.join(", ")),
        };
        let title = format!(
            "Cluster {}: region {}{zones}",
            choices.cluster, choices.region
        );
        blocks.push(style.wrap(Tone::Strong, "", title));
        // Types that boot the same images share a table.
        let mut families: Vec<Vec<&Type>> = Vec::new();
        for machine_type in &choices.machine_types {
            let same = |family: &&mut Vec<&Type>| {
                let (one, other) = (&family[0].images, &machine_type.images);
                Rc::ptr_eq(one, other) || one == other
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
            let rows = family.iter().map(|t| type_row(choices, t)).collect();
            let types = style.listing("MACHINE-TYPE CPU GPU MEMORY ARCH ZONES", rows);
            let images = style.wrap(Tone::Plain, "Images: ", images(choices, &family));
            blocks.push(format!("{types}\n{images}"));
        }
    }
    blocks.join("\n\n")
}

fn type_row(choices: &Choices, machine_type: &Type) -> Row {
    let amount = |amount: Option<&Quantity>| amount.map_or("-".into(), ToString::to_string);
    let cells = [
        machine_type.name.clone(),
        amount(machine_type.cpu.as_ref()),
        amount(machine_type.gpu.as_ref()),
        amount(machine_type.memory.as_ref()),
        machine_type.architecture.clone(),
        if machine_type.zones == choices.zones {
            "all".into()
        } else {
            machine_type.zones.join(", ")
        },
    ];
    row(Tone::Plain, cells)
}

fn images(choices: &Choices, family: &[&Type]) -> String {
    let booted: BTreeSet<&String> = family
        .iter()
        .take(1)
        .flat_map(|t| t.images.iter())
        .collect();
    let images = (choices.images.iter()).filter(|image| booted.contains(&image.id()));
    let images = images.map(|image| match image.version.classification.as_deref() {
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
