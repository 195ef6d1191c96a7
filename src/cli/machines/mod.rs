//! `machines`: look at machines, and take single ones out.

mod change;
mod cloud;
mod list;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::scope::{Scope, positive_duration};
use super::support::DataFormat;
use super::{Error, block_on, scope};
use crate::delegate::Registry;
use crate::ops::command::Target;
use crate::ops::inventory;
use crate::plan::Command as Action;
use crate::yaml;
use change::{Consent, Names};

/// For the commands without `--timeout`, which wait only for MCM to take note of a write.
const SHORT_WAIT: Duration = Duration::from_mins(2);

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Commands that change something print their steps, and act only with --yes.

Examples:
  gardener-worker machines list -n shoot--demo--local
  gardener-worker machines replace -n shoot--demo--local MACHINE --yes
  gardener-worker machines roll -n shoot--demo--local cpu --yes"
)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The shoot's own kubeconfig, with which its nodes are seen
    #[arg(long, global = true, value_name = "FILE")]
    shoot_kubeconfig: Option<PathBuf>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List the groups and their machines, and what matches nothing
    #[command(after_help = "Examples:
  gardener-worker machines list -n shoot--demo--local
  gardener-worker machines list -n shoot--demo--local --shoot-kubeconfig F
  gardener-worker machines list -n shoot--demo--aws --cloud
  gardener-worker machines list -A -o json")]
    List(list::Args),
    /// Drain and delete machines; their groups then create new ones
    #[command(after_help = "Examples:
  gardener-worker machines delete -n shoot--demo--local MACHINE --yes
  gardener-worker machines delete -n shoot--demo--local MACHINE --skip-drain
  gardener-worker machines delete -n shoot--demo--local --group GROUP --yes")]
    Delete {
        /// Names of machines or of their nodes, or provider IDs
        #[arg(value_name = "MACHINE", required_unless_present = "group")]
        machines: Vec<String>,
        /// Delete a whole MachineDeployment that no pool asks for
        #[arg(long, conflicts_with = "machines")]
        group: Option<String>,
        /// Delete the pods at once, whatever their PodDisruptionBudgets say; it also ends a drain
        /// that hangs
        #[arg(long, conflicts_with = "group")]
        skip_drain: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Keep machines running, and have their groups create others in their place
    #[command(after_help = "Examples:
  gardener-worker machines detach -n shoot--demo--local MACHINE --yes")]
    Detach(Names),
    /// Cordon the machines' nodes and exclude them from load balancers
    #[command(after_help = "Examples:
  gardener-worker machines deregister -n shoot--demo--local MACHINE \\
    --shoot-kubeconfig shoot.yaml --yes")]
    Deregister(Names),
    /// Replace machines one by one, each only once its successor is ready
    #[command(
        after_help = "If it is interrupted, the same command goes on where it was.

Examples:
  gardener-worker machines replace -n shoot--demo--local MACHINE --yes"
    )]
    Replace {
        #[command(flatten)]
        names: Names,
        /// How long to wait for each new machine, and for each drain
        #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = positive_duration)]
        timeout: Duration,
    },
    /// Start a rolling update of a pool whose spec has not changed
    #[command(after_help = "Examples:
  gardener-worker machines roll -n shoot--demo--local cpu --yes
  gardener-worker status -n shoot--demo--local --watch --until-ready")]
    Roll {
        /// The pool's name in the Worker
        pool: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Print an Ansible inventory, with a group for each pool and zone
    #[command(after_help = "Examples:
  gardener-worker machines inventory -n shoot--demo--local > hosts.yaml
  ansible -i hosts.yaml pool_cpu -m ping")]
    Inventory {
        /// The format; Ansible reads both
        #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
        output: DataFormat,
    },
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let usage = match (&args.command, &args.shoot_kubeconfig) {
        (Command::Deregister(_), None) => {
            Some("nodes live in the shoot; give its kubeconfig with --shoot-kubeconfig")
        }
        (Command::List(list), Some(_)) if list.all_namespaces => {
            Some("--shoot-kubeconfig is of one shoot; name it with -n instead of -A")
        }
        _ => None,
    };
    if let Some(usage) = usage {
        return Err(Error::Usage(usage.into()));
    }
    block_on(async {
        let (seed, namespace) = scope.connect().await?;
        let shoot = scope::optional_shoot(args.shoot_kubeconfig.as_deref()).await?;
        let target = Target {
            seed: &seed,
            namespace: &namespace,
            shoot: shoot.as_ref(),
            registry,
        };
        Box::pin(dispatch(&args.command, &target, out)).await
    })
}

async fn dispatch(
    command: &Command,
    target: &Target<'_>,
    out: &mut dyn Write,
) -> Result<(), Error> {
    if let Command::List(args) = command {
        return list::run(args, target, out).await;
    }
    let overview = target.overview().await?;
    let resolve = |names| change::resolve(&overview, names);
    let mut wait = SHORT_WAIT;
    let (action, consent) = match command {
        Command::Delete {
            machines,
            group,
            skip_drain,
            consent,
        } => match group {
            Some(group) => (Action::DeleteZone(group.clone()), consent),
            None if *skip_drain => (Action::DeleteWithoutDrain(resolve(machines)?), consent),
            None => (Action::Delete(resolve(machines)?), consent),
        },
        Command::Detach(names) => (Action::Detach(resolve(&names.machines)?), &names.consent),
        Command::Deregister(names) => (
            Action::Deregister(resolve(&names.machines)?),
            &names.consent,
        ),
        Command::Replace { names, timeout } => {
            wait = *timeout;
            (Action::Replace(resolve(&names.machines)?), &names.consent)
        }
        Command::Roll { pool, consent } => {
            let (pool, stamp) = (pool.clone(), Timestamp::now());
            (Action::Roll { pool, stamp }, consent)
        }
        Command::Inventory { output } => {
            let inventory = inventory::new(&overview);
            return match output {
                DataFormat::Json => scope::print_json(out, &inventory),
                DataFormat::Yaml => Ok(write!(out, "{}", yaml::to_ansible_string(&inventory))?),
            };
        }
        Command::List(_) => return Ok(()),
    };
    change::run(target, &action, &overview, *consent, wait, out).await
}
