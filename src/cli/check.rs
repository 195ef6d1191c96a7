//! `check`: a preflight of files, a seed or a garden.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::scope::{self, Format, Scope};
use super::style::{Style, Tone};
use super::{Error, access, block_on, with_warnings};
use crate::actuator::McmMode;
use crate::client::Client;
use crate::delegate::Registry;
use crate::manifests::{Unplaced, Warnings};
use crate::ops::check::Preflight;
use crate::ops::check::{self, Checked, Finding, Severity};
use crate::text::counted;

#[derive(Debug, clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "It changes nothing. The exit status is 1 on an error, and 0 on warnings alone.

Examples:
  gardener-worker check -f manifests/examples/aws.yaml
  gardener-worker check -f shoot.yaml -f cloudprofile.yaml
  gardener-worker check -A --garden-kubeconfig garden.yaml
  gardener-worker check -n shoot--demo--aws --cloud
  gardener-worker check -A --as system:serviceaccount:NAMESPACE:NAME
  gardener-worker check access --shoot-kubeconfig shoot.kubeconfig"
)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Check these Workers or Shoots instead of a seed, with their Clusters, Secrets and
    /// CloudProfiles; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", num_args = 1..)]
    #[arg(conflicts_with_all = ["all_namespaces", "user", "kubeconfig"])]
    files: Vec<PathBuf>,
    /// Check the Shoots of this garden cluster, or those of -f as edits of them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["user", "kubeconfig", "mcm", "storage"])]
    garden_kubeconfig: Option<PathBuf>,
    /// Check the Workers or Shoots of all namespaces, and the permissions for Workers
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// The controller's user, whose permissions are checked [default: you]
    #[arg(long = "as", value_name = "USER", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// The controller's --mcm; external needs fewer permissions
    #[arg(long, value_enum, default_value_t, value_name = "MODE")]
    mcm: McmMode,
    /// The controller runs with --storage, which needs a CRD and more permissions
    #[arg(long, conflicts_with = "files")]
    storage: bool,
    /// Also ask each Worker's cloud, with the Worker's credentials, whether its next roll can work
    #[arg(long, conflicts_with = "garden_kubeconfig")]
    cloud: bool,
    /// The format
    #[arg(
        short,
        long,
        global = true,
        value_enum,
        default_value_t,
        value_name = "FORMAT"
    )]
    output: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List the users and groups that a shoot's RBAC binds to roles
    #[command(after_help = "Examples:
  gardener-worker check access --shoot-kubeconfig shoot.kubeconfig
  gardener-worker check access --shoot-kubeconfig shoot.kubeconfig -o json")]
    Access {
        /// The shoot's own kubeconfig [default: --kubeconfig, as for kubectl]
        #[arg(long, value_name = "FILE")]
        shoot_kubeconfig: Option<PathBuf>,
    },
}

#[derive(Serialize)]
struct Outcome {
    workers: usize,
    shoots: usize,
    errors: usize,
    warnings: usize,
    findings: Vec<Finding>,
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    if let Some(Command::Access { shoot_kubeconfig }) = &args.command {
        return access::run(shoot_kubeconfig.as_deref(), args.output, scope, out);
    }
    let Checked {
        workers,
        shoots,
        findings,
    } = with_warnings(|warnings| block_on(find(args, scope, registry, warnings)))?;
    let errors = (findings.iter()).filter(|finding| finding.severity == Severity::Error);
    let errors = errors.count();
    let outcome = Outcome {
        workers,
        shoots,
        errors,
        warnings: findings.len() - errors,
        findings,
    };
    let printed = match args.output {
        Format::Json => scope::print_json(out, &outcome),
        Format::Text => print(&outcome, out),
    };
    // This comes before an error of the output, so that a closed pipe cannot hide a failed check.
    if errors > 0 {
        return Err(Error::input("the check has failed".into()));
    }
    printed
}

async fn find(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    warnings: &Warnings,
) -> Result<Checked, Error> {
    let given = scope.namespace.as_deref();
    let garden = match &args.garden_kubeconfig {
        Some(kubeconfig) => Some(scope.garden(kubeconfig).await?),
        None => None,
    };
    let namespace = garden.as_ref().map_or(given, |garden| garden.scope(given));
    if !args.files.is_empty() {
        let manifests = Unplaced::read(&args.files, warnings)?.place(namespace);
        return Ok(check::files(registry, &manifests, garden.as_ref(), args.cloud).await?);
    }
    if let Some(garden) = &garden {
        let namespace = namespace.filter(|_| !args.all_namespaces);
        return Ok(check::garden(registry, garden, namespace).await?);
    }
    let (seed, namespace) = scope.connect().await?;
    let user = args.user.as_deref();
    let controller = Client::connect_as(&scope.connection(scope::DEADLINE), user).await?;
    let preflight = Preflight {
        seed: &seed,
        controller: &controller,
        user,
        registry,
        namespace: Some(namespace.as_str()).filter(|_| !args.all_namespaces),
        deploys_mcm: args.mcm != McmMode::External,
        storage: args.storage,
        cloud: args.cloud,
    };
    let (workers, findings) = Box::pin(preflight.run()).await?;
    Ok(Checked {
        workers,
        shoots: 0,
        findings,
    })
}

fn print(outcome: &Outcome, out: &mut dyn Write) -> Result<(), Error> {
    let style = Style::stdout();
    let title = |finding: &Finding| {
        let shoot = finding.shoot.as_ref().map(|name| format!("Shoot {name}"));
        shoot.or_else(|| finding.worker.as_ref().map(|name| format!("Worker {name}")))
    };
    for same in outcome.findings.chunk_by(|a, b| title(a) == title(b)) {
        if let Some(title) = same.first().and_then(title) {
            writeln!(out, "{}\n", style.paint(Tone::Strong, title))?;
        }
        for finding in same {
            let (tone, lead) = match finding.severity {
                Severity::Error => (Tone::Bad, "error    "),
                Severity::Warning => (Tone::Warning, "warning  "),
            };
            writeln!(out, "{}", style.wrap(tone, lead, headline(finding)))?;
            if let Some(place) = &finding.place {
                let place = style.paint(Tone::Faint, format!("     at  {place}"));
                writeln!(out, "{place}")?;
            }
            let cure = style.wrap(Tone::Plain, "   cure  ", &finding.cure);
            writeln!(out, "{cure}\n")?;
        }
    }
    let result = match (outcome.errors, outcome.warnings) {
        (0, 0) => "no findings".into(),
        (errors, warnings) => [counted(errors, "error"), counted(warnings, "warning")].join(", "),
    };
    let objects = match (outcome.workers, outcome.shoots) {
        (workers, 0) => counted(workers, "Worker"),
        (0, shoots) => counted(shoots, "Shoot"),
        (workers, shoots) => [counted(workers, "Worker"), counted(shoots, "Shoot")].join(" and "),
    };
    Ok(writeln!(out, "Checked {objects}: {result}.")?)
}

fn headline(finding: &Finding) -> String {
    let field = finding.field.as_deref().unwrap_or_default();
    let within = field
        .strip_prefix("spec.pools[")
        .or(field.strip_prefix("spec.provider.workers["))
        .and_then(|rest| rest.split_once(']'));
    let field = within.map_or(field, |(_, rest)| rest.trim_start_matches('.'));
    let pool = finding.pool.as_ref().map(|pool| format!("pool {pool}"));
    let parts = [pool.as_deref().unwrap_or_default(), field, &finding.problem];
    let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(": ")
}
