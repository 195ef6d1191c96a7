//! `status`: how Workers and their machines are doing.
//!
//! `view` draws a Worker as a `tree`, `table` gives each one line, and `screen` keeps a watch within
//! its terminal.

mod screen;
mod table;
mod tree;
mod view;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::scope::{self, Scope};
use super::style::Style;
use super::{Error, block_on, say};
use crate::delegate::Registry;
use crate::ops;
use crate::ops::read::Changes;
use crate::ops::status::{self, Filter, Health, Report, Sources};
use screen::{Page, Screen};

const MIN_PAUSE: Duration = Duration::from_millis(300);

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gardener-worker status -n shoot--demo--local
  gardener-worker status -n shoot--demo--local --watch --until-ready
  gardener-worker status -A                      # every shoot, the worst first
  gardener-worker status -A --health failing,held --tree
  gardener-worker status -A --image gardenlinux/1877 -o wide
  gardener-worker status -A -o json | jq '.workers[].problems'")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub(super) struct Args {
    /// Show the Workers of all namespaces, one line each
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Show each change; JSON is then one document a line
    #[arg(short, long)]
    watch: bool,
    /// End the watch once every Worker is ready, hibernated or gone
    #[arg(long, requires = "watch")]
    until_ready: bool,
    /// Show a tree for each Worker, as without -A
    #[arg(long)]
    tree: bool,
    /// Show a tree, and fold nothing in it
    #[arg(long)]
    expand: bool,
    /// Show only the Workers with one of these healths
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    health: Vec<Health>,
    /// Show only the Workers that run or ask for this image: a name, a version or the start of
    /// one, or NAME/VERSION
    #[arg(long, value_delimiter = ',')]
    image: Vec<String>,
    /// Show only the Workers that run or ask for this version, such as 1.34
    #[arg(long, value_delimiter = ',', value_name = "VERSION")]
    kubernetes_version: Vec<String>,
    /// The shoot's own kubeconfig, with which the pods that block a drain or a join are named
    #[arg(long, value_name = "FILE", conflicts_with = "all_namespaces")]
    shoot_kubeconfig: Option<PathBuf>,
    /// The format; wide is the table with more columns
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Wide,
    Json,
}

#[derive(Serialize)]
struct Document<'a> {
    workers: Vec<&'a Report>,
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    block_on(async {
        let (seed, namespace) = scope.connect().await?;
        let shoot = scope::optional_shoot(args.shoot_kubeconfig.as_deref()).await?;
        let namespace = Some(namespace.as_str()).filter(|_| !args.all_namespaces);
        let sources = Sources {
            seed: &seed,
            registry,
            namespace,
            shoot: shoot.as_ref(),
            every_join: args.output == Format::Json || args.shows_join(),
        };
        let reports = status::reports(sources).await?;
        // A mistyped namespace, image or version must not pass for Workers that are ready or gone.
        let by_version = Filter {
            health: &[],
            ..args.filter()
        };
        if args.until_ready && !reports.is_empty() && !reports.iter().any(|r| by_version.matches(r))
        {
            let text =
                "no Worker has that image or version; `status -A -o wide` lists those in use";
            return Err(Error::input(text.into()));
        }
        if args.watch && !(args.until_ready && namespace.is_some() && reports.is_empty()) {
            return watch(args, sources, reports, out).await;
        }
        match (namespace, args.output) {
            (Some(namespace), _) if reports.is_empty() => {
                Err(ops::Error::Empty(namespace.into()).into())
            }
            (_, Format::Json) => scope::print_json(out, &args.document(&reports)),
            _ => Ok(write!(out, "{}", args.page(&reports, namespace))?),
        }
    })
}

impl Args {
    fn is_table(&self) -> bool {
        !self.tree && !self.expand && (self.all_namespaces || self.output == Format::Wide)
    }

    /// Whether the tree shows what nodes need to join even if nothing fails.
    fn shows_join(&self) -> bool {
        self.expand || !(self.watch || self.all_namespaces || self.is_table())
    }

    fn filter(&self) -> Filter<'_> {
        Filter {
            health: &self.health,
            images: &self.image,
            kubernetes_versions: &self.kubernetes_version,
        }
    }

    fn document<'a>(&self, reports: &'a [Report]) -> Document<'a> {
        let filter = self.filter();
        let workers = reports.iter().filter(|r| filter.matches(r)).collect();
        Document { workers }
    }

    fn page(&self, all: &[Report], namespace: Option<&str>) -> Page {
        let (style, shown) = (Style::stdout(), self.document(all).workers);
        let body = if all.is_empty() {
            vec![format!(
                "No Workers in {}.",
                namespace.unwrap_or("this seed")
            )]
        } else if shown.is_empty() {
            vec!["No Worker matches the filters.".into()]
        } else if self.is_table() {
            table::lines(style, &shown, self.output == Format::Wide)
        } else {
            let view = view::View {
                style,
                expand: self.expand,
                join: self.shows_join(),
                now: jiff::Timestamp::now(),
            };
            view.lines(&shown)
        };
        let mut footer = Vec::new();
        if self.all_namespaces && !shown.is_empty() {
            footer = table::summary(style, &shown, all.len(), self.is_table());
        }
        Page { body, footer }
    }
}

async fn watch(
    args: &Args,
    sources: Sources<'_>,
    mut reports: Vec<Report>,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let mut screen = Screen::open().filter(|_| args.output != Format::Json);
    let mut changes = Changes::new(sources.seed, sources.namespace);
    let (mut shown, mut pause, mut failure) = (String::new(), MIN_PAUSE, None::<ops::Error>);
    // A Worker that has left the filter, as a failing one does when it moves on, is not yet ready.
    let mut awaited = BTreeSet::new();
    loop {
        let document = args.document(&reports);
        let json = serde_json::to_string(&document).map_err(io::Error::from)?;
        match (&screen, &failure) {
            (Some(_), _) => {
                let mut page = args.page(&reports, sources.namespace);
                page.warn_of(failure.as_ref());
                Screen::draw(&page, out)?;
            }
            (None, Some(error)) => say("warning", error),
            _ if json == shown => {}
            _ if args.output == Format::Json => writeln!(out, "{json}")?,
            _ => writeln!(out, "{}", args.page(&reports, sources.namespace))?,
        }
        out.flush()?;
        shown = json;
        awaited.extend(document.workers.iter().map(|r| r.namespace.clone()));
        let is_over = |r: &Report| r.health.is_settled() || !awaited.contains(&r.namespace);
        if args.until_ready && reports.iter().all(is_over) {
            return Ok(());
        }
        tokio::select! {
            () = changes.next(pause) => {}
            () = Screen::resized(screen.as_mut()) => {}
        }
        let start = Instant::now();
        failure = status::reports(sources)
            .await
            .map(|new| reports = new)
            .err();
        // Pause three times as long as the read took, so that a watch does not load a large seed.
        pause = MIN_PAUSE.max(start.elapsed().saturating_mul(3));
    }
}
