//! Carries out a `machines` command, one step at a time.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::Error;
use super::read::{self, Changes};
use crate::api::{Kind, names};
use crate::client::{self, Client};
use crate::delegate::{Registry, Removal};
use crate::machines::{ControlPlaneDeployment, MachineView, Overview, signature};
use crate::plan::{
    self, Change, Command, CommandRequest, Consents, Decision, Disruption, Hold, Intent, Situation,
    Step, Verb, Veto,
};

/// How many conflicts in a row are retried. MCM updates a busy machine several times a second.
const MAX_CONFLICTS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(500);

/// The shoot that a command is for.
pub(crate) struct Target<'a> {
    pub(crate) seed: &'a Client,
    pub(crate) namespace: &'a str,
    pub(crate) shoot: Option<&'a Client>,
    pub(crate) registry: &'a Registry,
}

/// What a command has left to do.
pub(crate) struct Remaining {
    pub(crate) steps: Vec<Step>,
    /// The holds that a flag has overridden.
    pub(crate) waived: Vec<Hold>,
}

/// The Machines that `typed` name, by their own names, their nodes' or their provider IDs, and
/// those of `typed` that seem to have gone already.
pub(crate) fn resolve(
    overview: &Overview,
    typed: &[String],
) -> Result<(Vec<String>, Vec<String>), Error> {
    let (mut found, mut missing): (Vec<String>, Vec<String>) = (Vec::new(), Vec::new());
    for name in typed {
        let machines = || overview.machines().map(|(_, machine)| machine);
        let alias = |m: &&MachineView| [&m.node, &m.provider_id].contains(&&Some(name.clone()));
        match (machines().find(|m| m.name == *name)).or_else(|| machines().find(alias)) {
            Some(machine) if found.contains(&machine.name) => {}
            Some(machine) => found.push(machine.name.clone()),
            None => missing.push(name.clone()),
        }
    }
    // An interrupted command is run again with the names of the machines that it has removed.
    let plausible = |name: &String| {
        let mut zones = overview.zones();
        !found.is_empty() && zones.any(|zone| name.starts_with(&format!("{}-", zone.name)))
    };
    let (gone, unknown): (Vec<_>, Vec<_>) = missing.into_iter().partition(plausible);
    if unknown.is_empty() {
        return Ok((found, gone));
    }
    Err(Error::NoMachine(
        overview.namespace.clone(),
        unknown.join(" or "),
    ))
}

impl Target<'_> {
    pub(crate) async fn overview(&self) -> Result<Overview, Error> {
        Ok(read::overview(self.seed, self.namespace, self.shoot)
            .await?
            .0)
    }

    /// Returns the remaining steps, or an error with all holds. Asks the provider for its vetoes.
    pub(crate) async fn decide(
        &self,
        command: &Command,
        overview: &Overview,
        consents: Consents<'_>,
    ) -> Result<Remaining, Error> {
        let mcm = self
            .seed
            .get(const { &Kind::DEPLOYMENT }, self.namespace, names::MCM);
        let mcm: Option<ControlPlaneDeployment> = mcm.await.ok().flatten();
        let mut mcm_pods = Vec::new();
        if matches!(command, Command::DeleteWithoutDrain(_)) {
            mcm_pods = self.seed.mcm_pods(self.namespace).await?;
        }
        let decide = |vetoes: Result<&[Veto], &str>| {
            let request = CommandRequest {
                command,
                overview,
                mcm: mcm.as_ref(),
                mcm_pods: &mcm_pods,
                vetoes,
            };
            let Decision {
                steps,
                disruptions,
                holds,
                waived,
                ..
            } = plan::decide(&Situation {
                intent: Intent::Command(request),
                consents,
                volumes: &overview.volumes,
                controls: None,
            });
            (disruptions, holds, Remaining { steps, waived })
        };
        let (disruptions, ..) = decide(Ok(&[]));
        let vetoes = self
            .vetoes(&disruptions, overview)
            .await
            .map_err(|why| why.to_string());
        match decide(vetoes.as_deref().map_err(String::as_str)) {
            (_, holds, remaining) if holds.is_empty() => Ok(remaining),
            (_, holds, _) => Err(Error::Held(holds)),
        }
    }

    async fn vetoes(
        &self,
        disruptions: &[Disruption],
        overview: &Overview,
    ) -> Result<Vec<Veto>, Error> {
        let removals: Vec<&Disruption> =
            disruptions.iter().filter(|d| d.takes_machines()).collect();
        if removals.is_empty() {
            return Ok(Vec::new());
        }
        let (factory, input) = read::input(self.seed, self.registry, overview).await?;
        let delegate = factory.init(&input)?;
        let going = (overview.machines())
            .filter(|(_, machine)| removals.iter().any(|d| d.machines.contains(&machine.name)));
        let vetoes = going.filter_map(|(zone, machine)| {
            let removal = Removal {
                machine: &machine.name,
                pool: zone.and_then(|zone| zone.pool.as_deref()),
                provider_id: machine.provider_id.as_deref(),
            };
            Some(Veto {
                machine: machine.name.clone(),
                error: delegate.veto_removal(removal).err()?,
            })
        });
        Ok(vetoes.collect())
    }

    /// Sends one step. What it deletes is signed first, for `history`.
    async fn send(&self, command: &Command, change: &mut Change) -> Result<bool, client::Error> {
        let (kind, name) = (&change.kind, &change.name);
        if let Verb::Delete { version, .. } = &mut change.verb
            && *kind != Kind::POD
        {
            let patch = signature::patch(command.name(), Timestamp::now(), version.as_deref());
            // If this fails, the deletion meets the same conflict, or works without it.
            if let Ok(signed) = (self.seed.patch_metadata(kind, self.namespace, name, &patch)).await
            {
                *version = signed.metadata.resource_version;
            }
        }
        let server = self.shoot.filter(|_| change.kind == Kind::NODE);
        let server = server.unwrap_or(self.seed);
        server.change(self.namespace, change).await
    }

    /// Takes steps until none is left, and tells `report` of each. Before every step it reads and
    /// decides anew, so a hold that arises on the way stops it. `timeout` bounds each wait.
    pub(crate) async fn carry_out(
        &self,
        command: &Command,
        consents: Consents<'_>,
        timeout: Duration,
        mut report: impl FnMut(&str),
    ) -> Result<(), Error> {
        let mut changes = Changes::new(self.seed, Some(self.namespace));
        let mut waiting: Option<(String, Instant)> = None;
        let mut conflicts = 0;
        loop {
            let overview = match self.overview().await {
                // The last machine of a namespace without a Worker has gone.
                Err(Error::Empty(_)) => return Ok(()),
                overview => overview?,
            };
            let remaining = self.decide(command, &overview, consents).await?;
            let mut change = match remaining.steps.into_iter().next() {
                None => return Ok(()),
                Some(Step::Write(change)) => change,
                Some(Step::Wait(text)) => {
                    let (_, since) = match &waiting {
                        Some(wait) if wait.0 == text => wait,
                        _ => {
                            report(&text);
                            waiting.insert((text.clone(), Instant::now()))
                        }
                    };
                    let left = timeout.saturating_sub(since.elapsed());
                    let woken = tokio::time::timeout(left, changes.next(PAUSE)).await;
                    woken.map_err(|_| Error::TimedOut(text))?;
                    continue;
                }
            };
            match self.send(command, &mut change).await {
                Err(error) if error.is_conflict() && conflicts < MAX_CONFLICTS => conflicts += 1,
                Err(error) => return Err(error.into()),
                Ok(false) => {}
                Ok(true) => {
                    conflicts = 0;
                    report(&change.reason);
                    // Without finalizers it is gone at once, and would read as a wrong name.
                    if matches!(command, Command::DeleteZone(_)) {
                        return Ok(());
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::machines::Objects;

    #[test]
    fn a_name_that_has_gone_is_passed_over_only_beside_one_that_exists() {
        let objects = Objects {
            deployments: serde_json::from_value(json!([{"metadata": {"name": "g"}}])).unwrap(),
            machines: serde_json::from_value(json!([{"metadata": {"name": "g-0"}}])).unwrap(),
            ..Objects::default()
        };
        let overview = Overview::new("n".into(), objects);
        let resolve = |names: &[&str]| {
            let names: Vec<String> = names.iter().map(ToString::to_string).collect();
            resolve(&overview, &names).ok()
        };
        let expected = (vec!["g-0".to_owned()], vec!["g-7".to_owned()]);
        assert_eq!(resolve(&["g-7", "g-0", "g-0"]), Some(expected));
        assert_eq!(resolve(&["g-7"]), None);
        assert_eq!(resolve(&["g-0", "other"]), None);
    }
}
