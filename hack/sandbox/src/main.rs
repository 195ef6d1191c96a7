//! The sandbox from a shell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::Parser;
use sandbox::{Bench, Process, Sandbox};

/// A seed cluster on loopback: real etcd and kube-apiserver, and a simulated
/// machine-controller-manager.
#[derive(Parser)]
enum Cli {
    /// Measure a controller on a full seed, and compare it with the Go extension
    Bench(Bench),
    /// Print the path of a program, installing it into .tools/ if need be
    Tool {
        /// actionlint, etcd, helm, kube-apiserver, kube-controller-manager, kubectl or shellcheck
        name: String,
    },
    /// Run the sandbox until Ctrl-C, or for the time of a command
    Up {
        /// Also run this gardener-worker binary as the controller
        #[arg(long, value_name = "FILE")]
        controller: Option<PathBuf>,
        /// How long a machine takes to boot, and to drain
        #[arg(long, value_name = "MILLISECONDS", default_value_t = 1000)]
        delay: u64,
        /// Run with KUBECONFIG set to the sandbox; its failure is ours
        #[arg(last = true)]
        command: Vec<OsString>,
    },
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let result = match Cli::parse() {
        Cli::Bench(bench) => bench
            .run()
            .map(|report| print!("{report}"))
            .map_err(Into::into),
        Cli::Tool { name } => sandbox::tool(&name)
            .map(|path| println!("{}", path.display()))
            .map_err(Into::into),
        Cli::Up {
            controller,
            delay,
            command,
        } => up(
            controller.as_deref(),
            Duration::from_millis(delay),
            &command,
        ),
    };
    if let Err(error) = result {
        eprintln!("sandbox: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// No signal handler is needed: however this process ends, its watchdogs clean up.
fn up(controller: Option<&Path>, delay: Duration, command: &[OsString]) -> Result<()> {
    eprintln!("Starting etcd and kube-apiserver on 127.0.0.1 ...");
    let sandbox = Sandbox::start()?;
    sandbox.simulator().tune_defaults(|knobs| {
        knobs.boot_delay = delay;
        knobs.drain_delay = delay;
        knobs.bad_image = Some("node:bad".into());
    });
    let log = sandbox.dir().join("controller.log");
    let mut controller = controller
        .map(|binary| start_controller(&sandbox, binary, &log))
        .transpose()?;

    if let Some((program, arguments)) = command.split_first() {
        let status = Command::new(program)
            .args(arguments)
            .env("KUBECONFIG", sandbox.kubeconfig())
            .env("KUBECACHEDIR", sandbox.dir().join("kubectl-cache"))
            .status();
        let status =
            status.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
        if status.success() {
            return Ok(());
        }
        eprint!(
            "{}",
            controller.as_ref().map(Process::log).unwrap_or_default()
        );
        return Err(format!("{} failed: {status}", program.display()).into());
    }

    eprintln!(
        "The sandbox runs until Ctrl-C. Logs are in {}. In another shell:\n",
        sandbox.dir().display()
    );
    println!("export KUBECONFIG={}", sandbox.kubeconfig().display());
    match &mut controller {
        Some(controller) => {
            controller.wait(Duration::MAX)?;
            Err(format!("the controller ended:\n{}", controller.log()).into())
        }
        None => loop {
            std::thread::park();
        },
    }
}

fn start_controller(sandbox: &Sandbox, binary: &Path, log: &Path) -> Result<Process> {
    let mut command = Command::new(binary);
    command
        .arg("run")
        .arg("--kubeconfig")
        .arg(sandbox.kubeconfig_for("gardener-worker")?);
    command.args([
        "--leader-election=false",
        "--metrics-bind-address=127.0.0.1:0",
        "--health-bind-address=127.0.0.1:0",
    ]);
    Ok(Process::spawn(&mut command, log)?)
}
