//! `plan`: what an edit would do to the machines.

mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use super::scope::{self, Format, Scope};
use super::style::Style;
use super::{Error, block_on, with_warnings};
use crate::client;
use crate::delegate::{self, Registry};
use crate::manifests::{self, Unplaced};
use crate::ops::plan::{Planned, Planner};
use crate::preview::Report;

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
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum FailOn {
    /// Any running machine goes or is updated in place, or an edit is refused
    Roll,
    /// Any change
    Change,
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let paths = args.files.iter().chain(&args.from);
    if paths.filter(|path| *path == Path::new("-")).count() > 1 {
        return Err(Error::Usage(
            "standard input can be read only once; give one side as a file".into(),
        ));
    }
    let all = with_warnings(|warnings| {
        let settings = args.settings.into();
        let planner = Planner {
            registry,
            settings,
            warnings,
        };
        if args.from.is_empty() {
            block_on(live(args, scope, planner))
        } else {
            Ok(planner.between_files(&args.from, &args.files, scope.namespace.as_deref())?)
        }
    })?;
    let (reports, errors): (Vec<_>, Vec<_>) = all.into_iter().map(|p| (p.report, p.errors)).unzip();
    let report = Report::new(reports);
    let printed = match args.output {
        Format::Json => scope::print_json(out, &report),
        Format::Text => {
            write!(out, "{}", text::report(&report, Style::stdout())).map_err(Error::Output)
        }
    };
    if let Some(errors) = delegate::Error::merge(errors.into_iter().flatten()) {
        return Err(manifests::Error::Invalid(errors).into());
    }
    // The exit status holds even if the reader has gone, as in `plan --fail-on roll | head`.
    match args.fail_on {
        Some(_) if report.compares_nothing() => Err(Error::input(
            "every Worker is skipped, so --fail-on has nothing to judge; for a provider in files, pass --provider-dir".into(),
        )),
        Some(FailOn::Roll) if report.rolls => Err(Error::Matched(
            "--fail-on roll: this plan disrupts machines",
        )),
        Some(FailOn::Change) if report.changes => {
            Err(Error::Matched("--fail-on change: this plan has changes"))
        }
        _ => printed,
    }
}

async fn live(args: &Args, scope: &Scope, planner: Planner<'_>) -> Result<Vec<Planned>, Error> {
    if args.files.is_empty() {
        let (seed, namespace) = scope.connect().await?;
        let namespace = Some(&*namespace).filter(|_| !args.all_namespaces);
        return Ok(planner.audit(&seed, namespace).await?);
    }
    let files = Unplaced::read(&args.files, planner.warnings)?.refuse_empty()?;
    let (seed, _) = scope.connect().await.map_err(|error| match error {
        Error::Client(client::Error::Kubeconfig(_)) => Error::input(format!(
            "{error}. To compare with a file instead of a seed, pass --from"
        )),
        error => error,
    })?;
    Ok(planner
        .against_seed(&seed, files, scope.namespace.as_deref())
        .await?)
}
