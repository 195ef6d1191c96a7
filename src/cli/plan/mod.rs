//! `plan`: what an edit would do to the machines, by the controller's own planner.
//!
//! `subjects` finds what the files ask about, `offline` or `live` finds what was there before, and
//! `text` prints the report.

mod live;
mod offline;
mod subjects;
mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::files::Manifest;
use super::scope::Format;
use super::style::Style;
use super::{Error, block_on, connection};
use crate::delegate::Registry;
use crate::plan::{PoolError, Settings};
use crate::preview::{Report, WorkerReport};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  # An edit of a Shoot; this needs no cluster
  gardener-worker plan --from old/shoot.yaml -f shoot.yaml

  # In CI: fail if the last commit replaces nodes
  git show HEAD~:shoot.yaml |
    gardener-worker plan --from - -f shoot.yaml --fail-on roll

  # A Worker against the live seed
  gardener-worker plan -f worker.yaml --kubeconfig seed.yaml

  # Before a take-over: would any shoot of this seed roll?
  gardener-worker plan -A --fail-on roll

Exit status: 0 fine, 1 error, 2 wrong usage, 3 --fail-on matched.")]
pub(super) struct Args {
    /// Files or folders with the edited Shoots or Workers; - is standard input [default: the seed's
    /// Workers]
    #[arg(short, long = "filename", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,
    /// Files or folders from before the edit [default: the live seed]
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "files")]
    from: Vec<PathBuf>,
    /// The namespace to audit, or that of objects which name none
    #[arg(short, long, value_parser = super::scope::namespace)]
    namespace: Option<String>,
    /// Audit the Workers of all namespaces
    #[arg(short = 'A', long, conflicts_with_all = ["namespace", "files"])]
    all_namespaces: bool,
    /// The format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
    /// Exit with 3 if the plan has such a thing
    #[arg(long, value_enum, value_name = "WHAT")]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    settings: super::scope::SettingsArgs,
    #[command(flatten)]
    connection: connection::Args,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum FailOn {
    /// Any running machine goes or is updated in place, or an edit is refused
    Roll,
    /// Any change
    Change,
}

/// What all comparisons share.
#[derive(Clone, Copy)]
struct Planner<'a> {
    registry: &'a Registry,
    settings: Settings,
}

/// The report on one Worker or Shoot, and its errors, each with its place.
struct Planned {
    report: WorkerReport,
    findings: Vec<String>,
}

impl Planned {
    /// `blank` says which object this is about, and `manifest` where it stands, if in a file.
    fn new(
        blank: WorkerReport,
        manifest: Option<&Manifest>,
        result: Result<WorkerReport, Error>,
    ) -> Self {
        let object = format!("{} {}/{}", blank.kind, blank.namespace, blank.name);
        let report = match result {
            Ok(report) => report,
            Err(error) => {
                let findings = match (manifest, &error) {
                    (Some(_), _) => vec![error.to_string()],
                    (None, error) => vec![format!("{object}: {error}")],
                };
                let report = WorkerReport {
                    error: Some(error.to_string()),
                    ..blank
                };
                return Self { report, findings };
            }
        };
        let invalid = report.pools.iter().filter_map(|pool| {
            let (pool, error) = (pool.name.clone(), pool.error.clone()?);
            Some(PoolError { pool, error })
        });
        let faults = invalid.flat_map(|invalid| match manifest {
            Some(manifest) => manifest.fault(&invalid),
            None => vec![format!("{object}: {invalid}")],
        });
        Self {
            findings: faults.collect(),
            report,
        }
    }
}

pub(super) fn run(args: &Args, registry: &Registry, out: &mut dyn Write) -> Result<(), Error> {
    let paths = args.files.iter().chain(&args.from);
    if paths.filter(|path| *path == Path::new("-")).count() > 1 {
        return Err(Error::Usage(
            "standard input can be read only once; give one side as a file".into(),
        ));
    }
    let settings = args.settings.into();
    let planner = Planner { registry, settings };
    let all = if args.from.is_empty() {
        block_on(live::plan(args, planner))?
    } else {
        offline::plan(args, planner)?
    };
    let (reports, findings): (Vec<_>, Vec<_>) =
        all.into_iter().map(|p| (p.report, p.findings)).unzip();
    let (report, findings) = (Report::new(reports), findings.concat());

    let printed = match args.output {
        Format::Json => writeln!(
            out,
            "{}",
            serde_json::to_string_pretty(&report).map_err(io::Error::from)?
        ),
        Format::Text => out.write_all(text::report(&report, Style::stdout()).as_bytes()),
    };
    // The verdict holds even if the reader has gone, as in `plan --fail-on roll | head`.
    match args.fail_on {
        _ if !findings.is_empty() => Err(Error::Input(findings)),
        Some(_) if report.compares_nothing() => Err(Error::input(
            "every Worker is skipped, so --fail-on has nothing to judge; for a provider in files, pass --provider-dir".into(),
        )),
        Some(FailOn::Roll) if report.rolls => Err(Error::Matched(
            "--fail-on roll: this plan disrupts machines",
        )),
        Some(FailOn::Change) if report.changes => {
            Err(Error::Matched("--fail-on change: this plan has changes"))
        }
        _ => Ok(printed?),
    }
}
