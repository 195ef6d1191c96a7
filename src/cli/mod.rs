//! The command line: arguments in, data to stdout, messages to stderr.
//!
//! Each command is a module with its `Args` and a `run`, which calls `ops` and prints the
//! result. `scope` has the flags that several commands share.

mod access;
mod cells;
mod chart;
mod check;
mod completions;
mod error;
mod forecast;
mod history;
mod logging;
mod machines;
mod markdown;
mod mcm;
mod plan;
mod process;
mod provider_dirs;
mod providers;
mod render;
mod rollout;
mod run;
mod scope;
mod status;
mod storage;
mod style;
mod support;
mod webhook;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::delegate::Registry;
use error::Error;
use support::{block_on, say, with_warnings};

/// Turns Gardener's Worker resources into machines.
#[derive(Parser)]
#[command(name = "gardener-worker", version, arg = provider_dirs::flag())]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    scope: scope::Scope,
}

#[derive(Subcommand)]
enum Command {
    /// Run the controller
    Run(Box<run::Args>),
    /// Print the objects that a Worker gives, without a cluster
    Render(Box<render::Args>),
    /// Say which nodes an edit would replace, and why
    Plan(plan::Args),
    /// Say which nodes Gardener's maintenance will replace, and when
    Forecast(forecast::Args),
    /// Serve admission warnings about the nodes that an edit of a Shoot replaces
    Webhook(webhook::Args),
    /// Render a Helm chart, as `helm template` does
    Chart(Box<chart::Args>),
    /// Show how Workers and their machines are doing, problems first
    Status(status::Args),
    /// List, delete, detach, replace and roll machines
    Machines(machines::Args),
    /// Show which machines came and went, and why
    History(history::Args),
    /// Show, pause and resume rolls
    Rollout(rollout::Args),
    /// Find what would go wrong, in files or in a seed
    Check(check::Args),
    /// List the providers, and the machine types and images of a shoot
    Providers(providers::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
}

fn command() -> clap::Command {
    provider_dirs::at_every_level(Cli::command())
}

/// Runs the command that the program's arguments name, for the providers of `registry`.
///
/// It starts its own Tokio runtime, so call it from a plain `main`. The exit status is 0 if all is
/// well, 1 on an error, 2 on wrong usage and 3 if `--fail-on` matched.
pub fn run(mut registry: Registry) -> ExitCode {
    let matches = command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Err(error) = provider_dirs::register(&matches, &mut registry) {
        say("error", &error);
        return ExitCode::from(error.exit_status());
    }
    let mut out = BufWriter::new(io::stdout());
    let scope = &cli.scope;
    let result = match cli.command {
        Command::Run(args) => run::run(*args, scope, registry),
        Command::Plan(args) => plan::run(&args, scope, &registry, &mut out),
        Command::Forecast(args) => forecast::run(&args, scope, &registry, &mut out),
        Command::Webhook(args) => webhook::run(args, registry),
        Command::Completions(args) => completions::run(&args, command(), &mut out),
        Command::Render(args) => render::run(&args, scope, &registry, &mut out),
        Command::Chart(args) => chart::run(&args, scope, &mut out),
        Command::Status(args) => status::run(&args, scope, &registry, &mut out),
        Command::Machines(args) => machines::run(&args, scope, &registry, &mut out),
        Command::History(args) => history::run(&args, scope, &mut out),
        Command::Rollout(args) => rollout::run(&args, scope, &mut out),
        Command::Check(args) => check::run(&args, scope, &registry, &mut out),
        Command::Providers(args) => providers::run(&args, scope, &registry, &mut out),
    };
    let flushed = out.flush();
    match result.and(flushed.map_err(Error::Output)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            error
                .messages()
                .iter()
                .for_each(|message| say("error", message));
            ExitCode::from(error.exit_status())
        }
    }
}
