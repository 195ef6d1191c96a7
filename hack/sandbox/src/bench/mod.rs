//! The benchmark: one workload for each contender, each on a control plane of its own.
//!
//! ```text
//! workload ─▶ rig: sandbox, tracker of Workers ─▶ passes │ faults │ growth │ replay │ rollouts ─▶ report
//!              └─ contender: a controller process
//! ```
//!
//! Requests and latencies come from the audit log, CPU time and memory from `/proc`. Nothing is
//! taken from what a controller says of itself.

#![allow(
    clippy::cast_precision_loss,
    reason = "counts are far below 2^52, and are only printed"
)]

mod contender;
mod faults;
mod growth;
mod passes;
mod recording;
mod replay;
mod report;
mod rig;
mod rollouts;
mod tracker;
mod usage;
mod workload;

use std::path::PathBuf;
use std::time::Duration;

use self::contender::{Contender, Program};
use self::report::{Column, Report};
use self::rig::Rig;
use self::workload::UserData;
use crate::{GoPeer, Result};

/// What to measure.
#[derive(Debug, clap::Args)]
pub struct Bench {
    /// The gardener-worker binary
    #[arg(long, value_name = "FILE")]
    controller: PathBuf,
    /// Also measure this gardener-extension-provider-aws binary, at its defaults and tuned
    #[arg(long, value_name = "FILE", env = "GO_PROVIDER_AWS")]
    go: Option<PathBuf>,
    /// What to run. The Go extension takes part in first, no-change, ready, stuck and kills
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        default_value = "first,no-change,settled,ready,stuck,kills,replay"
    )]
    scenarios: Vec<Scenario>,
    /// The shoots of the seed
    #[arg(long, value_name = "N", default_value_t = 250, value_parser = at_least(5))]
    shoots: usize,
    /// Where the pools have their user data [default: secrets, unless the Go extension is too old]
    #[arg(long, value_name = "PLACE")]
    user_data: Option<UserData>,
    /// The shoots that are stuck, at most all but one
    #[arg(long, value_name = "N", default_value_t = 100)]
    stuck: usize,
    /// How long to wait for the healthy Worker beside them, and to listen to a settled seed
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    patience: u64,
    /// How often to kill the controller
    #[arg(long, value_name = "N", default_value_t = 10)]
    kills: usize,
    /// The pools of the one large Worker
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = at_least(1))]
    pools: usize,
    /// The Machines whose status changes
    #[arg(long, value_name = "N", default_value_t = 25_000, value_parser = at_least(1))]
    machines: usize,
    /// The unrelated Secrets
    #[arg(long, value_name = "N", default_value_t = 5000)]
    secrets: usize,
    /// More arguments of `gardener-worker run`
    #[arg(last = true)]
    arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Scenario {
    /// Start the controller on a seed of new Workers; the next six need that, and include it
    First,
    /// Ask every Worker to reconcile, with nothing to change
    NoChange,
    /// Count the requests while nothing happens
    Settled,
    /// Time the step from the last ready machine to success
    Ready,
    /// Time a healthy Worker, alone and beside shoots whose machines never come
    Stuck,
    /// Add Secrets that no Worker names
    Secrets,
    /// Add Machines, and change the status of each
    Machines,
    /// Roll every shoot under a budget, on a seed of its own
    Rollouts,
    /// Edit Workers, and kill the controller meanwhile
    Kills,
    /// Send the writes of the first pass, with no controller
    Replay,
    /// Send all requests of both passes and follow the watches, with no controller
    FullReplay,
    /// One large Worker behind 250 ms of latency
    Pools,
}

fn at_least(least: u64) -> clap::builder::RangedU64ValueParser<usize> {
    (least..).into()
}

impl Bench {
    /// Measures, with each figure on stderr as it comes, and returns a Markdown table.
    pub fn run(&self) -> Result<String> {
        let mut report = Report::default();
        let user_data = match (self.user_data, &self.go) {
            (Some(place), _) => place,
            (None, Some(go)) if !GoPeer::reads_user_data_secrets(go)? => UserData::Inline,
            (None, _) => UserData::Secrets,
        };
        let contender = |program| Contender { program, user_data };
        let ours = contender(Program::Ours {
            binary: &self.controller,
            arguments: &self.arguments,
        });
        let column = report.column("gardener-worker");
        self.measure(ours, column)?;
        if self.has(Scenario::Replay) {
            replay::writes(ours, self.shoots, column)?;
        }
        if self.has(Scenario::FullReplay) {
            replay::everything(ours, self.shoots, column)?;
        }
        if self.has(Scenario::Pools) {
            growth::pools(ours, self.pools, column)?;
        }
        if self.has(Scenario::Rollouts) {
            let rig = Rig::start(ours)?;
            rig.load_shoots(0..self.shoots)?;
            let _process = ours.start(&rig.sandbox)?;
            rig.await_successes(self.shoots)?;
            rollouts::run(
                &rig,
                self.shoots,
                Duration::from_secs(self.patience),
                column,
            )?;
        }
        if let Some(binary) = &self.go {
            for (name, settings) in [("Go", GoPeer::DEFAULTS), ("Go, tuned", GoPeer::TUNED)] {
                self.measure(
                    contender(Program::Go { binary, settings }),
                    report.column(name),
                )?;
            }
        }
        Ok(format!(
            "{} shoots; user data: {user_data:?}; {}\n\n{report}",
            self.shoots,
            usage::machine()
        ))
    }

    fn has(&self, scenario: Scenario) -> bool {
        self.scenarios.contains(&scenario)
    }

    fn measure(&self, contender: Contender, column: &mut Column) -> Result<()> {
        let apart = [
            Scenario::Kills,
            Scenario::Replay,
            Scenario::FullReplay,
            Scenario::Pools,
            Scenario::Rollouts,
        ];
        if self.scenarios.iter().any(|s| !apart.contains(s)) {
            self.on_a_full_seed(contender, column)?;
        }
        if self.has(Scenario::Kills) {
            faults::kills(contender, self.kills, column)?;
        }
        Ok(())
    }

    fn on_a_full_seed(&self, contender: Contender, column: &mut Column) -> Result<()> {
        let ours = matches!(contender.program, Program::Ours { .. });
        let patience = Duration::from_secs(self.patience);
        let rig = Rig::start(contender)?;
        rig.load_shoots(0..self.shoots)?;
        let process = passes::first(&rig, contender, self.shoots, column)?;
        if self.has(Scenario::NoChange) {
            passes::no_change(&rig, &process, self.shoots, column)?;
        }
        column.add("Peak memory", usage::peak(&process)?, "MiB");
        if ours && self.has(Scenario::Settled) {
            passes::settled(&rig, patience, column)?;
        }
        if self.has(Scenario::Ready) {
            passes::ready(&rig, self.shoots, column)?;
        }
        if self.has(Scenario::Stuck) {
            faults::stuck(&rig, self.stuck.min(self.shoots - 1), patience, column)?;
        }
        // From here on it would only spend the time that the API server needs.
        rig.sandbox.simulator().stop();
        if ours && self.has(Scenario::Secrets) {
            growth::secrets(&rig, &process, self.shoots, self.secrets, column)?;
        }
        if ours && self.has(Scenario::Machines) {
            growth::machines(&rig, &process, self.shoots, self.machines, column)?;
        }
        Ok(())
    }
}
