//! The command line: arguments in, data to stdout, messages to stderr.
//!
//! Each command is a module with its `Args` and a `run`. `files` reads manifests for the commands
//! that take `-f`, and `connection` has the flags of those that talk to a seed.

mod arguments;
mod chart;
mod check;
mod completions;
mod connection;
mod error;
mod files;
mod logging;
mod machines;
mod mcm;
mod plan;
mod process;
mod provider_dirs;
mod providers;
mod render;
mod run;
mod scope;
mod status;
mod storage;
mod style;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::delegate::Registry;
use error::Error;

/// Turns Gardener's Worker resources into machines.
#[derive(Parser)]
#[command(name = "gardener-worker", version, arg = provider_dirs::flag())]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the controller
    Run(Box<run::Args>),
    /// Print the objects that a Worker gives, without a cluster
    Render(render::Args),
    /// Say which nodes an edit would replace, and why
    Plan(plan::Args),
    /// Render a Helm chart, as `helm template` does
    Chart(Box<chart::Args>),
    /// Show how Workers and their machines are doing, problems first
    Status(status::Args),
    /// List, delete, detach, replace and roll machines
    Machines(machines::Args),
    /// Find what would go wrong, in files or in a seed
    Check(check::Args),
    /// List the providers, and the machine types and images of a shoot
    Providers(providers::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
}

/// Runs the command that the program's arguments name, for the providers of `registry`.
///
/// It starts its own Tokio runtime, so call it from a plain `main`. The exit status is 0 if all is
/// well, 1 on an error, 2 on wrong usage and 3 if `--fail-on` matched.
pub fn run(mut registry: Registry) -> ExitCode {
    let matches = provider_dirs::at_every_level(Cli::command())
        .get_matches_from(arguments::reordered(std::env::args_os()));
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Err(error) = provider_dirs::register(&matches, &mut registry) {
        say("error", &error);
        return ExitCode::from(error.exit_status());
    }
    let mut out = BufWriter::new(io::stdout());
    let result = match cli.command {
        Command::Run(args) => run::run(*args, registry),
        Command::Plan(args) => plan::run(&args, &registry, &mut out),
        Command::Completions(args) => completions::run(&args, &mut out),
        Command::Render(args) => render::run(&args, &registry, &mut out),
        Command::Chart(args) => chart::run(&args, &mut out),
        Command::Status(args) => status::run(&args, &registry, &mut out),
        Command::Machines(args) => machines::run(&args, &registry, &mut out),
        Command::Check(args) => check::run(&args, &registry, &mut out),
        Command::Providers(args) => providers::run(&args, &registry, &mut out),
    };
    let flushed = out.flush();
    match result.and(flushed.map_err(Error::Output)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            say("error", &error);
            ExitCode::from(error.exit_status())
        }
    }
}

/// Prints a message for people. Unlike `eprintln!` it does not panic on a closed stream.
fn say(level: &str, message: &dyn std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{level}: {message}");
}

fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    // Each thread keeps memory of its own, and a node may have a hundred cores. With two, one
    // chart that takes long to render does not stop the rest.
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .map_err(Error::Runtime)?
        .block_on(work)
}
