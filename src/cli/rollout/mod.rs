//! `rollout`: shows, pauses and resumes rolls.

mod view;

use std::io::Write;

use super::scope::{self, Format, Scope};
use super::style::{Style, Tone};
use super::{Error, block_on, say};
use crate::ops::rollout::{pause, status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gardener-worker rollout status -A
  gardener-worker rollout pause cpu -n shoot--demo--local
  gardener-worker rollout resume -n shoot--demo--local
  gardener-worker rollout pause -A    # the whole seed")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show what rolls, what waits and for what, and how to take a roll back
    Status {
        #[command(flatten)]
        target: Target,
        /// The format
        #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
        output: Format,
    },
    /// Stop rolls that are under way, and let no other start
    Pause(Target),
    /// End a pause, or go on with a roll that has stopped because new machines went bad
    Resume(Target),
}

#[derive(Debug, clap::Args)]
struct Target {
    /// The pools of the shoot [default: all]
    #[arg(value_name = "POOL", conflicts_with = "all_namespaces")]
    pools: Vec<String>,
    /// The whole seed, and not one shoot
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

pub(super) fn run(args: &Args, scope: &Scope, out: &mut dyn Write) -> Result<(), Error> {
    let (Command::Status { target, .. } | Command::Pause(target) | Command::Resume(target)) =
        &args.command;
    if target.all_namespaces && scope.namespace.is_some() {
        return Err(Error::Usage("pass either -n or -A".into()));
    }
    block_on(async {
        let (seed, namespace) = scope.connect().await?;
        let namespace = Some(namespace.as_str()).filter(|_| !target.all_namespaces);
        let (pools, style) = (&target.pools, Style::stdout());
        let outcome = match (&args.command, namespace) {
            (Command::Status { output, .. }, _) => {
                let rollouts = status::read(&seed, namespace, pools).await?;
                return match output {
                    Format::Json => scope::print_json(out, &rollouts),
                    Format::Text => {
                        let text =
                            view::screen(&rollouts, namespace, style, jiff::Timestamp::now());
                        Ok(writeln!(out, "{text}")?)
                    }
                };
            }
            (Command::Pause(_), Some(namespace)) => pause::pause(&seed, namespace, pools).await?,
            (Command::Resume(_), Some(namespace)) => pause::resume(&seed, namespace, pools).await?,
            (Command::Pause(_), None) => pause::pause_seed(&seed).await?,
            (Command::Resume(_), None) => pause::resume_seed(&seed).await?,
        };
        writeln!(out, "{}", style.paint(Tone::Plain, outcome.message))?;
        out.flush()?;
        for warning in &outcome.warnings {
            say("warning", warning);
        }
        Ok(())
    })
}
