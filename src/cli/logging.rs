//! The controller's log, on standard error.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, IsTerminal};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use serde_json::value::RawValue;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{JsonFields, Writer, debug_fn};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::{LookupSpan, Scope};

use super::style::printable;

/// The crates whose logs are dropped: they print bodies that may be Secrets. We log their errors.
const SILENCED: [&str; 5] = ["kube_client", "kube_runtime", "hyper", "tower", "h2"];

#[derive(Debug, Args)]
#[command(next_help_heading = "Logging")]
pub(super) struct Logging {
    /// The least level to log
    #[arg(long, value_name = "LEVEL", default_value = "info", value_parser = levels())]
    log_level: LevelFilter,
    /// How to write the log [default: text on a terminal, else json]
    #[arg(long, value_enum, value_name = "FORMAT")]
    log_format: Option<Format>,
}

fn levels() -> impl TypedValueParser<Value = LevelFilter> {
    PossibleValuesParser::new(["debug", "info", "warn", "error"])
        .try_map(|level| level.parse::<LevelFilter>())
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Json,
    Text,
}

impl Logging {
    /// Installs the subscriber, unless the program that embeds us has one of its own.
    pub(super) fn init(&self) {
        let filter = Targets::new()
            .with_default(self.log_level)
            .with_targets(SILENCED.map(|target| (target, LevelFilter::OFF)));
        let terminal = io::stderr().is_terminal();
        let colour = terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let layer = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .log_internal_errors(false);
        let default = if terminal { Format::Text } else { Format::Json };
        let layer = match self.log_format.unwrap_or(default) {
            Format::Json => layer
                .fmt_fields(JsonFields::new())
                .event_format(JsonLine)
                .boxed(),
            Format::Text => layer
                .with_ansi(colour)
                .with_target(false)
                .fmt_fields(debug_fn(text_field).delimited(" "))
                .boxed(),
        };
        // Not `try_init`: it would let in the `log` crate, where templates print their values.
        let subscriber = tracing_subscriber::registry().with(filter).with(layer);
        if tracing::subscriber::set_global_default(subscriber).is_ok() {
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        }
    }
}

/// A shoot's text must neither steer the terminal nor pass for a line of the log.
fn text_field(writer: &mut Writer<'_>, field: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    let text = format!("{value:?}");
    match field.name() {
        "message" => write!(writer, "{}", printable(&text)),
        name => write!(writer, "{name}={}", printable(&text)),
    }
}

/// One flat object a line, with the `level`, `ts` and `msg` that Gardener's log pipeline parses.
struct JsonLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, JsonFields> for JsonLine {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let spans = context.event_scope().into_iter().flat_map(Scope::from_root);
        let mut objects: Vec<String> = spans
            .filter_map(|span| {
                let extensions = span.extensions();
                Some(
                    extensions
                        .get::<FormattedFields<JsonFields>>()?
                        .fields
                        .clone(),
                )
            })
            .collect();
        context.format_fields(Writer::new(objects.push_mut(String::new())), event)?;
        let mut fields = BTreeMap::new();
        for object in &objects {
            let own: Result<BTreeMap<&str, &RawValue>, _> = serde_json::from_str(object);
            fields.extend(own.unwrap_or_default());
        }
        let level = event.metadata().level().as_str().to_lowercase();
        let message = fields.remove("message").map_or(r#""""#, RawValue::get);
        write!(
            writer,
            r#"{{"level":"{level}","ts":"{:.3}","msg":{message}"#,
            jiff::Timestamp::now()
        )?;
        for (key, value) in fields {
            write!(writer, r#","{key}":{value}"#)?;
        }
        writeln!(writer, "}}")
    }
}
