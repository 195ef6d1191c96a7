//! Shows a command's steps, and takes them if the operator has said yes.

use std::io::Write;
use std::time::Duration;

use crate::cli::style::{Style, Tone};
use crate::cli::{Error, say};
use crate::machines::Overview;
use crate::ops::command::{self, Target};
use crate::plan::{Command, Consents};

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct Consent {
    /// Do it; otherwise the steps are only printed
    #[arg(short, long)]
    yes: bool,
    /// Go ahead even beyond maxUnavailable; a provider's veto still holds
    #[arg(long)]
    force: bool,
    /// Remove machines even if bound volumes go with them
    #[arg(long)]
    accept_volume_loss: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Names {
    /// Names of machines or of their nodes, or provider IDs
    #[arg(value_name = "MACHINE", required = true)]
    pub(super) machines: Vec<String>,
    #[command(flatten)]
    pub(super) consent: Consent,
}

pub(super) fn resolve(overview: &Overview, typed: &[String]) -> Result<Vec<String>, Error> {
    let (found, gone) = command::resolve(overview, typed)?;
    for name in gone {
        say(
            "warning",
            &format!("{name} is gone, or misspelt; it is left out"),
        );
    }
    Ok(found)
}

pub(super) async fn run(
    target: &Target<'_>,
    command: &Command,
    overview: &Overview,
    consent: Consent,
    timeout: Duration,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let consents = Consents {
        force: consent.force,
        any_volume_loss: consent.accept_volume_loss,
        worker: None,
    };
    let remaining = target.decide(command, overview, consents).await?;
    for hold in &remaining.waived {
        say("warning", hold);
    }
    if let Command::Delete(names) = command {
        let draining = overview.machines().filter(|(_, m)| m.drain.is_some());
        for (_, machine) in draining.filter(|(_, machine)| names.contains(&machine.name)) {
            let text = "is draining already; to delete its pods at once, add --skip-drain";
            say("warning", &format!("{} {text}", machine.name));
        }
    }
    if remaining.steps.is_empty() {
        return Ok(writeln!(out, "Nothing is left to do.")?);
    }
    let (style, namespace) = (Style::stdout(), target.namespace);
    if !consent.yes {
        writeln!(out, "In {namespace}, this would:")?;
        for step in &remaining.steps {
            writeln!(out, "{}", style.wrap(Tone::Plain, "  - ", step.text()))?;
        }
        return Ok(writeln!(out, "Nothing was changed. Add --yes to do it.")?);
    }
    // A reader that has left must not stop the work half-way.
    let mut print = |line: &str| drop(writeln!(out, "{line}").and_then(|()| out.flush()));
    print(&format!("In {namespace}:"));
    let report = |step: &str| print(&style.wrap(Tone::Plain, "  - ", step));
    let done = target.carry_out(command, consents, timeout, report);
    done.await?;
    print(&match command {
        Command::Replace(_) | Command::Deregister(_) => "Done.".into(),
        _ => format!("Done. To follow: gardener-worker status -n {namespace} --watch"),
    });
    Ok(())
}
