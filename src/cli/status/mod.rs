//! `status`: how Workers and their machines are doing.

mod tree;
mod view;

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::scope::{self, Format, Scope};
use super::style::Style;
use super::{Error, block_on, say};
use crate::client::Client;
use crate::delegate::Registry;
use crate::ops;
use crate::ops::read::Changes;
use crate::ops::status::{self, Report};

const MIN_PAUSE: Duration = Duration::from_millis(300);
/// Moves the cursor home and clears the screen.
const CLEAR: &str = "\x1b[H\x1b[2J";

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gardener-worker status -n shoot--demo--local
  gardener-worker status -A                      # every shoot, the worst first
  gardener-worker status -n shoot--demo--local --watch --until-ready
  gardener-worker status -A -o json | jq '.workers[].problems'")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub(super) struct Args {
    /// Show the Workers of all namespaces
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Show each change; JSON is then one document a line
    #[arg(short, long)]
    watch: bool,
    /// End the watch once every Worker is ready, hibernated or gone
    #[arg(long, requires = "watch")]
    until_ready: bool,
    /// Do not fold healthy Workers and machines
    #[arg(long)]
    expand: bool,
    /// The format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

#[derive(Serialize)]
struct Document<'a> {
    workers: &'a [Report],
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    block_on(async {
        let (seed, namespace) = scope.connect().await?;
        let namespace = Some(namespace.as_str()).filter(|_| !args.all_namespaces);
        let reports = args.read(&seed, registry, namespace).await?;
        // A namespace that is mistyped must not pass for one whose Worker is ready or gone.
        if args.watch && !(args.until_ready && namespace.is_some() && reports.is_empty()) {
            return watch(args, &seed, registry, namespace, reports, out).await;
        }
        match (namespace, args.output) {
            (Some(namespace), _) if reports.is_empty() => {
                Err(ops::Error::Empty(namespace.into()).into())
            }
            (_, Format::Json) => scope::print_json(out, &Document { workers: &reports }),
            (_, Format::Text) => Ok(out.write_all(args.text(&reports, namespace).as_bytes())?),
        }
    })
}

impl Args {
    fn folds_workers(&self) -> bool {
        self.all_namespaces && !self.expand && self.output == Format::Text
    }

    async fn read(
        &self,
        seed: &Client,
        registry: &Registry,
        namespace: Option<&str>,
    ) -> Result<Vec<Report>, ops::Error> {
        status::reports(seed, registry, namespace, !self.folds_workers()).await
    }

    fn text(&self, reports: &[Report], namespace: Option<&str>) -> String {
        let view = view::View {
            style: Style::stdout(),
            fold_workers: self.folds_workers(),
            fold_machines: !self.expand,
            // A watch and a whole seed must fit on one screen.
            join: self.expand || !(self.watch || self.all_namespaces),
            now: jiff::Timestamp::now(),
        };
        view.screen(reports, namespace)
    }
}

async fn watch(
    args: &Args,
    seed: &Client,
    registry: &Registry,
    namespace: Option<&str>,
    mut reports: Vec<Report>,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let redraw = args.output == Format::Text
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let mut changes = Changes::new(seed, namespace);
    let (mut shown, mut pause) = (String::new(), MIN_PAUSE);
    loop {
        let document = Document { workers: &reports };
        let json = serde_json::to_string(&document).map_err(io::Error::from)?;
        match args.output {
            _ if redraw => write!(out, "{CLEAR}{}", args.text(&reports, namespace))?,
            _ if json == shown => {}
            Format::Json => writeln!(out, "{json}")?,
            Format::Text => writeln!(out, "{}", args.text(&reports, namespace))?,
        }
        out.flush()?;
        shown = json;
        if args.until_ready && reports.iter().all(|report| report.health.is_settled()) {
            return Ok(());
        }
        reports = loop {
            changes.next(pause).await;
            let start = Instant::now();
            let read = args.read(seed, registry, namespace).await;
            // Pause three times as long as the read took, so that a watch does not load a large
            // seed.
            pause = MIN_PAUSE.max(start.elapsed().saturating_mul(3));
            match read {
                Ok(reports) => break reports,
                Err(error) => say("warning", &error),
            }
        };
    }
}
