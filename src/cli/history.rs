//! `history`: which machines came and went, and why.

use std::io::Write;

use super::scope::{self, Format, Scope};
use super::style::{Row, Style, Tone};
use super::{Error, block_on, say};
use crate::history::{CauseKind, MachineRecord, Moment, Roll};
use crate::ops::history::{self, History};
use crate::text::counted;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Times are in UTC. One with ~ is when the change was noticed.

Examples:
  gardener-worker history -n shoot--demo--aws
  gardener-worker history -n shoot--demo--aws ip-10-250-3-7.ec2.internal
  gardener-worker history -n shoot--demo--aws i-0123456789abcdef0 -o json"
)]
pub(super) struct Args {
    /// The name of a machine or of its node, or its provider ID
    machine: Option<String>,
    /// The format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub(super) fn run(args: &Args, scope: &Scope, out: &mut dyn Write) -> Result<(), Error> {
    let history = block_on(async {
        let (seed, namespace) = scope.connect().await?;
        Ok(history::read(&seed, &namespace, args.machine.as_deref()).await?)
    })?;
    if !history.recorded {
        let text =
            "no controller has recorded a change here yet, so only today's machines are known";
        say("warning", &text);
    }
    let style = Style::stdout();
    let text = match (args.output, &args.machine) {
        (Format::Json, _) => return scope::print_json(out, &history),
        (Format::Text, None) => timeline(style, &history),
        (Format::Text, Some(_)) => {
            let lives = history
                .machines
                .iter()
                .map(|m| life(style, m, &history.rolls));
            lives.collect::<Vec<_>>().join("\n\n")
        }
    };
    Ok(writeln!(out, "{text}")?)
}

fn time(moment: &Moment) -> String {
    let mark = if moment.estimated { "~" } else { "" };
    format!("{}{mark}", moment.time.strftime("%Y-%m-%d %H:%M:%S"))
}

fn tone(moment: &Moment) -> Tone {
    match moment.cause.kind {
        CauseKind::HealthCheck | CauseKind::FailedStart => Tone::Bad,
        CauseKind::Unknown => Tone::Warning,
        _ => Tone::Plain,
    }
}

/// All that happened, the oldest first. Within a second, a cause comes before its effect.
fn timeline(style: Style, history: &History) -> String {
    let rolls = history.rolls.iter().map(|roll| {
        let event = if roll.in_place { "update" } else { "roll" };
        let what = format!(
            "{} ({})",
            roll.deployment,
            counted(roll.machines, "machine")
        );
        (&roll.start, (Tone::Strong, event), what)
    });
    let machines = || history.machines.iter();
    let came = machines().map(|m| (&m.came, (Tone::Good, "came"), m.name.clone()));
    let went = machines()
        .filter_map(|m| Some((m.went.as_ref()?, (Tone::Warning, "went"), m.name.clone())));
    let mut events: Vec<_> = rolls.chain(came).chain(went).collect();
    events.sort_by_key(|(moment, ..)| (moment.time, moment.cause.kind == CauseKind::Replacement));
    let row = |(moment, (colour, event), what): (&Moment, (Tone, &str), String)| -> Row {
        vec![
            (Tone::Plain, time(moment)),
            (colour, event.into()),
            (Tone::Plain, what),
            (tone(moment), moment.cause.text.clone()),
        ]
    };
    style.listing(
        "TIME(UTC) EVENT NAME CAUSE",
        events.into_iter().map(row).collect(),
    )
}

fn life(style: Style, life: &MachineRecord, rolls: &[Roll]) -> String {
    let lead = |label: &str| format!("  {label:<13}");
    let facts = [
        ("node", &life.node),
        ("provider ID", &life.provider_id),
        ("image", &life.image),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(label, value)| Some(style.wrap(Tone::Plain, &lead(label), value.as_ref()?)));
    let updates = rolls
        .iter()
        .filter(|r| r.in_place && r.deployment == life.deployment);
    let moments = [("came", &life.came)].into_iter();
    let moments = (moments.chain(updates.map(|roll| ("update", &roll.start))))
        .chain(life.went.iter().map(|went| ("went", went)))
        .map(|(label, moment)| {
            let text = format!("{} UTC, {}", time(moment), moment.cause.text);
            style.wrap(tone(moment), &lead(label), text)
        });
    let stays = (life.went.is_none()).then(|| format!("{}no, it is still there", lead("went")));
    let title = style.paint(Tone::Strong, &life.name);
    let lines = [title].into_iter().chain(facts).chain(moments).chain(stays);
    lines.collect::<Vec<_>>().join("\n")
}
