//! `chart`: renders a Helm chart as `helm template` does.

use std::io::Write;
use std::path::PathBuf;

use super::Error;
use super::scope::Scope;
use crate::chart::{Capabilities, Chart, Overrides, Release, SetAs};
use crate::manifests::files;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The chart's folder or .tgz archive
    #[arg(value_name = "DIR")]
    chart: PathBuf,
    /// A values file, or - for standard input; later files win
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    values: Vec<PathBuf>,
    /// Set values, over those from files; true, false, null and integers keep their type
    #[arg(long, value_name = "KEY=VALUE,...")]
    set: Vec<String>,
    /// Set values that are always strings
    #[arg(long, value_name = "KEY=VALUE,...")]
    set_string: Vec<String>,
    /// Set values from JSON
    #[arg(long, value_name = "KEY=JSON,...")]
    set_json: Vec<String>,
    /// Set values to the content of files
    #[arg(long, value_name = "KEY=FILE,...")]
    set_file: Vec<String>,
    /// Set one string, in which commas and backslashes have no meaning
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
    /// The name of the release
    #[arg(long, value_name = "NAME", default_value = "release-name")]
    release: String,
    /// The Kubernetes version that the chart sees
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// Further API versions that the chart sees, such as monitoring.coreos.com/v1
    #[arg(short, long, value_name = "GROUP/VERSION", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Print only this template's output, such as templates/service.yaml
    #[arg(short, long, value_name = "TEMPLATE")]
    show_only: Vec<String>,
    /// Print the files in crds/ too
    #[arg(long)]
    include_crds: bool,
    /// Follow symbolic links that leave the chart, if they stay in this folder
    #[arg(long, value_name = "DIR")]
    link_root: Option<PathBuf>,
}

pub(super) fn run(args: &Args, scope: &Scope, out: &mut dyn Write) -> Result<(), Error> {
    let chart = Chart::load_within(&args.chart, args.link_root.as_deref())?;
    let release = Release::new(
        &args.release,
        scope.namespace.as_deref().unwrap_or("default"),
    );
    let capabilities = Capabilities::from_flags(args.kube_version.as_deref(), &args.api_versions);
    let rendered = chart.render_overrides(&release, &overrides(args)?, &capabilities)?;
    let text = rendered.text(args.include_crds, &args.show_only)?;
    Ok(out.write_all(text.as_bytes())?)
}

/// As in Helm, the kind of a flag decides which wins, not its place on the command line.
fn overrides(args: &Args) -> Result<Overrides, Error> {
    let mut overrides = Overrides::default();
    for path in &args.values {
        let name = if path == "-" {
            "standard input".into()
        } else {
            path.to_string_lossy()
        };
        overrides.add_file(&name, &files::read(path)?)?;
    }
    for (how, flags) in [
        (SetAs::Json, &args.set_json),
        (SetAs::Typed, &args.set),
        (SetAs::String, &args.set_string),
        (SetAs::File, &args.set_file),
        (SetAs::Literal, &args.set_literal),
    ] {
        for assignments in flags {
            overrides.set(how, assignments, |path| Ok::<_, Error>(files::read(path)?))?;
        }
    }
    Ok(overrides)
}
