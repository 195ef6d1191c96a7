//! Shows an order's steps, and takes them if the operator has said yes.

use std::io::Write;
use std::time::Duration;

use crate::cli::style::{Style, Tone};
use crate::cli::{Error, say};
use crate::fleet::Fleet;
use crate::fleet::act::{Overrides, Site};
use crate::fleet::order::{self, Decision, Order};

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

pub(super) fn resolve(fleet: &Fleet, typed: &[String]) -> Result<Vec<String>, Error> {
    let (found, gone) = order::resolve(fleet, typed)?;
    for name in gone {
        say(
            "warning",
            &format!("{name} is gone, or misspelt; it is left out"),
        );
    }
    Ok(found)
}

pub(super) async fn run(
    site: &Site<'_>,
    order: &Order,
    decision: &Decision,
    consent: Consent,
    patience: Duration,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let overrides = Overrides {
        objections: consent.force,
        losses: consent.accept_volume_loss,
    };
    decision.permit(overrides)?;
    for objection in decision.losses.iter().chain(&decision.objections) {
        say("warning", objection);
    }
    if decision.steps.is_empty() {
        return Ok(writeln!(out, "Nothing is left to do.")?);
    }
    let (style, namespace) = (Style::stdout(), site.namespace);
    if !consent.yes {
        writeln!(out, "In {namespace}, this would:")?;
        for step in &decision.steps {
            writeln!(out, "{}", style.wrap(Tone::Plain, "  - ", &step.text))?;
        }
        return Ok(writeln!(out, "Nothing was changed. Add --yes to do it.")?);
    }
    // A reader that has left must not stop the work half-way.
    let mut print = |line: &str| drop(writeln!(out, "{line}").and_then(|()| out.flush()));
    print(&format!("In {namespace}:"));
    let report = |step: &str| print(&style.wrap(Tone::Plain, "  - ", step));
    let done = site.carry_out(order, overrides, patience, report);
    done.await?;
    print(&match order {
        Order::Replace(_) | Order::Deregister(_) => "Done.".into(),
        _ => format!("Done. To follow: gardener-worker status -n {namespace} --watch"),
    });
    Ok(())
}
