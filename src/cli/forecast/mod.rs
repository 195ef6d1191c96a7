//! `forecast`: what maintenance will roll, and when.

mod markdown;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::str::FromStr;

use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::markdown::{ReportFormat, or_comment};
use super::scope::{self, Scope};
use super::style::Style;
use super::{Error, block_on, with_warnings};
use crate::api::duration;
use crate::api::duration::whole_seconds;
use crate::delegate::Registry;
use crate::manifests::{self, Unplaced};
use crate::ops::forecast::{Forecaster, Landscape, Selection};
use crate::preview::HORIZON;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  # Shoots with their CloudProfile; this needs no cluster
  gardener-worker forecast -f shoots/ -f cloudprofile.yaml

  # One Shoot of a garden, to the end of the quarter
  gardener-worker forecast shop -n garden-dev --garden-kubeconfig garden.yaml --until 2027-03-31

  # If I publish this CloudProfile, what happens tonight?
  gardener-worker forecast -A --garden-kubeconfig garden.yaml -f cloudprofile.yaml --until 24h")]
#[command(group(clap::ArgGroup::new("source").args(["files", "garden_kubeconfig"]).required(true).multiple(true)))]
pub(super) struct Args {
    /// Only the Shoots of these names
    #[arg(value_name = "SHOOT")]
    names: Vec<String>,
    /// Files or folders with Shoots and CloudProfiles; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", num_args = 1..)]
    #[arg(conflicts_with = "kubeconfig")]
    files: Vec<PathBuf>,
    /// The CloudProfiles from before an edit, and the Shoots if -f has none
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "garden_kubeconfig")]
    from: Vec<PathBuf>,
    /// Take from this garden cluster what -f lacks
    #[arg(long, value_name = "FILE", conflicts_with = "kubeconfig")]
    garden_kubeconfig: Option<PathBuf>,
    /// The Shoots of all projects, even if the kubeconfig's context has a namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The last day in UTC, a time, or a span such as 24h or 90d [default: 30d]
    #[arg(long, value_name = "DATE")]
    until: Option<Moment>,
    /// The first day in UTC, or a time [default: now]
    #[arg(long, value_name = "DATE")]
    start: Option<Moment>,
    /// The format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ReportFormat,
    #[command(flatten)]
    settings: scope::SettingsArgs,
}

#[derive(Clone, Copy, Debug)]
enum Moment {
    Day(Date),
    Time(Timestamp),
    After(SignedDuration),
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let days = || {
            SignedDuration::from_hours(24)
                .checked_mul(text.strip_suffix('d')?.parse::<u16>().ok()?.into())
        };
        let span = days().or_else(|| duration::parse(text)?.try_into().ok());
        let day = Date::strptime("%Y-%m-%d", text).ok().map(Self::Day);
        (text.parse().ok().map(Self::Time).or(day).or(span.map(Self::After)))
            .ok_or("write a day such as 2027-03-31, a time such as 2027-03-31T06:00:00Z, or a span such as 24h or 90d")
    }
}

impl Moment {
    /// A span counts from `base`, and a day stands for its `time`.
    fn at(self, base: Timestamp, time: Time) -> Result<Timestamp, Error> {
        let found = match self {
            Self::Day(day) => Offset::UTC.to_timestamp(day.to_datetime(time)),
            Self::Time(time) => Ok(time),
            Self::After(span) => base.checked_add(span),
        };
        found.map_err(|_| Error::Usage("that date is too far away; choose a nearer one".into()))
    }
}

pub(super) fn run(
    args: &Args,
    scope: &Scope,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<(), Error> {
    scope::stdin_once(args.files.iter().chain(&args.from))?;
    let now = whole_seconds(Timestamp::now());
    let start = args
        .start
        .map_or(Ok(now), |start| start.at(now, Time::MIN))?;
    let until = args.until.unwrap_or(Moment::After(HORIZON));
    let until = until.at(start, Time::constant(23, 59, 59, 0))?;
    if until < start {
        return Err(Error::Usage(format!(
            "--until is before {start}; choose a later date"
        )));
    }
    let (namespace, names) = (scope.namespace.as_deref(), &args.names[..]);
    let landscape = with_warnings(|warnings| {
        let Some(kubeconfig) = &args.garden_kubeconfig else {
            let selection = Selection { namespace, names };
            return Ok(Landscape::from_files(
                &args.files,
                &args.from,
                selection,
                warnings,
            )?);
        };
        let files = Unplaced::read(&args.files, warnings)?.refuse_empty()?;
        block_on(async {
            let garden = scope.garden(kubeconfig).await?;
            let namespace = garden.scope(namespace).filter(|_| !args.all_namespaces);
            let selection = Selection { namespace, names };
            Ok(Landscape::from_garden(&garden, files, selection, now).await?)
        })
    });
    let landscape = or_comment(landscape, args.output, "Forecast", out)?;
    let settings = args.settings.into();
    let forecast = Forecaster {
        registry,
        settings,
        start,
        until,
    }
    .run(&landscape);
    let printed = match args.output {
        ReportFormat::Json => scope::print_json(out, &forecast),
        ReportFormat::Text => Ok(write!(
            out,
            "{}",
            text::forecast(&forecast, Style::stdout())
        )?),
        ReportFormat::Markdown => Ok(write!(out, "{}", markdown::forecast(&forecast))?),
    };
    match forecast.errors {
        Some(errors) => Err(manifests::Error::Invalid(errors).into()),
        None => printed,
    }
}
