//! `plan`: what an edit would do to the machines.

mod markdown;
mod text;
mod totals;

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;

use super::markdown::{ReportFormat, or_comment};
use super::scope::{self, Scope};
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

  # The same with the versions and types on offer, or against the live Shoot
  gardener-worker plan --from old/shoot.yaml -f shoot.yaml -f cloudprofile.yaml
  gardener-worker plan -f shoot.yaml --garden-kubeconfig garden.yaml

  # In CI: fail if the last commit replaces nodes
  git show HEAD~:shoot.yaml |
    gardener-worker plan --from - -f shoot.yaml --fail-on roll

  # A Worker against the live seed
  gardener-worker plan -f worker.yaml --kubeconfig seed.yaml

  # Before a take-over: would any shoot of this seed roll?
  gardener-worker plan -A --fail-on roll

Exit status: 0 fine, 1 error, 2 wrong usage, 3 --fail-on matched.")]
pub(super) struct Args {
    /// Files or folders with the edited Shoots or Workers, and CloudProfiles; - is standard input
    /// [default: the seed's Workers]
    #[arg(short, long = "filename", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,
    /// Files or folders from before the edit [default: the live seed]
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "files")]
    from: Vec<PathBuf>,
    /// Compare Shoots with those of this garden cluster; with --from, take only its CloudProfiles
    #[arg(
        long,
        value_name = "FILE",
        requires = "files",
        conflicts_with = "kubeconfig"
    )]
    garden_kubeconfig: Option<PathBuf>,
    /// Audit the Workers of all namespaces
    #[arg(short = 'A', long, conflicts_with_all = ["namespace", "files"])]
    all_namespaces: bool,
    /// The format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ReportFormat,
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
    scope::stdin_once(args.files.iter().chain(&args.from))?;
    let all = with_warnings(|warnings| {
        let settings = args.settings.into();
        let planner = Planner {
            registry,
            settings,
            warnings,
            now: Timestamp::now(),
        };
        block_on(compare(args, scope, planner))
    });
    let all = or_comment(all, args.output, "Plan", out)?;
    let (reports, errors): (Vec<_>, Vec<_>) = all.into_iter().map(|p| (p.report, p.errors)).unzip();
    let report = Report::new(reports);
    let errors = delegate::Error::merge(errors.into_iter().flatten());
    let mut print = |text: String| write!(out, "{text}").map_err(Error::Output);
    let printed = match args.output {
        ReportFormat::Text => print(text::report(&report, Style::stdout())),
        ReportFormat::Markdown => print(markdown::report(&report, errors.as_ref())),
        ReportFormat::Json => scope::print_json(out, &report),
    };
    if let Some(errors) = errors {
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

async fn compare(args: &Args, scope: &Scope, planner: Planner<'_>) -> Result<Vec<Planned>, Error> {
    if args.files.is_empty() {
        let (seed, namespace) = scope.connect().await?;
        let namespace = Some(&*namespace).filter(|_| !args.all_namespaces);
        return Ok(planner.audit(&seed, namespace).await?);
    }
    let namespace = scope.namespace.as_deref();
    let garden = match &args.garden_kubeconfig {
        Some(kubeconfig) => Some(scope.garden(kubeconfig).await?),
        None => None,
    };
    if !args.from.is_empty() {
        let (old, new) = (&args.from, &args.files);
        return Ok(planner
            .between_files(old, new, namespace, garden.as_ref())
            .await?);
    }
    let files = Unplaced::read(&args.files, planner.warnings)?.refuse_empty()?;
    if let Some(garden) = garden {
        return Ok(planner.against_garden(&garden, files, namespace).await?);
    }
    let (seed, _) = scope.connect().await.map_err(|error| match error {
        Error::Client(client::Error::Kubeconfig(_)) => Error::input(format!(
            "{error}. To compare with a file instead of a seed, pass --from"
        )),
        error => error,
    })?;
    Ok(planner.against_seed(&seed, files, namespace).await?)
}
