//! `render`: the objects that a Worker gives, without a cluster.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::scope::Scope;
use super::support::DataFormat;
use super::{Error, mcm, with_warnings};
use crate::actuator::McmMode;
use crate::delegate::Registry;
use crate::manifests::Unplaced;
use crate::ops::render::Renderer;
use crate::yaml;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gardener-worker render -f manifests/examples/aws.yaml
  gardener-worker render -f manifests/examples/aws.yaml --mcm managed  # with MCM's charts
  gardener-worker render -f worker.yaml -f cluster.yaml -f secrets/ -o json")]
pub(super) struct Args {
    /// Files or folders with Workers, their Clusters and their Secrets; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// The format; JSON is one List
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: DataFormat,
    /// Print user data and credentials
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    settings: super::scope::SettingsArgs,
    #[command(flatten)]
    mcm: mcm::Args,
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let managed = args.mcm.mcm == McmMode::Managed;
    let charts = managed.then(|| args.mcm.charts(registry)).transpose()?;
    let objects = with_warnings(|warnings| {
        let renderer = Renderer {
            registry,
            settings: args.settings.into(),
            charts: charts.as_ref(),
            show_secrets: args.show_secrets,
            warnings,
        };
        let manifests = Unplaced::read(&args.files, warnings)?.place(scope.namespace.as_deref());
        Ok(renderer.objects(&manifests)?)
    })?;
    match args.output {
        DataFormat::Json => writeln!(
            out,
            "{:#}",
            json!({"apiVersion": "v1", "kind": "List", "items": objects})
        )?,
        DataFormat::Yaml => objects
            .iter()
            .try_for_each(|object| write!(out, "---\n{}", yaml::to_string(object)))?,
    }
    Ok(())
}
