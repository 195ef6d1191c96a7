//! Carries out an order, one step at a time.

use std::time::Duration;

use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::order::{Act, Decision, Order};
use super::read::{self, Changes};
use super::{Error, Fleet};
use crate::api::{Cluster, Kind, Meta, names};
use crate::delegate::{Registry, Removal};
use crate::plan::ControlPlaneDeployment;
use crate::seed::{self, Seed};

/// MCM updates a busy machine several times a second.
const MAX_CONFLICTS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(500);

/// Where an order applies.
pub(crate) struct Site<'a> {
    pub(crate) seed: &'a Seed,
    pub(crate) namespace: &'a str,
    pub(crate) shoot: Option<&'a Seed>,
}

/// What the operator lets pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overrides {
    pub(crate) objections: bool,
    pub(crate) losses: bool,
}

impl Decision {
    /// Fails with every reason that stands.
    pub(crate) fn permit(&self, overrides: Overrides) -> Result<(), Error> {
        let objections = self.objections.iter().filter(|_| !overrides.objections);
        let objections = objections.map(|text| format!("{text} (--force overrides this)"));
        let losses = self.losses.iter().filter(|_| !overrides.losses);
        let losses = losses.map(|text| format!("{text} (--accept-volume-loss overrides this)"));
        let refusals = self.refusals.iter().cloned();
        let reasons: Vec<String> = refusals.chain(losses).chain(objections).collect();
        if reasons.is_empty() {
            Ok(())
        } else {
            Err(Error::Refused(reasons))
        }
    }
}

impl Site<'_> {
    pub(crate) async fn fleet(&self) -> Result<Fleet, Error> {
        Ok(read::fleet(self.seed, self.namespace, self.shoot).await?.0)
    }

    /// The order's decision, with the provider's vetoes and with MCM's state.
    pub(crate) async fn weigh(
        &self,
        order: &Order,
        fleet: &Fleet,
        registry: &Registry,
    ) -> Decision {
        let mut decision = order.decide(fleet);
        match self.vetoes(order, fleet, registry).await {
            Ok(vetoes) => decision.refusals.extend(vetoes),
            Err(why) => (decision.objections).push(format!("cannot ask the provider: {why}")),
        }
        let mcm = self
            .seed
            .get(const { &Kind::DEPLOYMENT }, self.namespace, names::MCM);
        let mcm: Option<ControlPlaneDeployment> = mcm.await.ok().flatten();
        if mcm.is_some_and(|mcm| mcm.replicas() == 0) && !matches!(order, Order::Deregister(_)) {
            decision.objections.push(
                "machine-controller-manager is scaled to 0, so nothing would follow; see `status`"
                    .into(),
            );
        }
        decision
    }

    async fn vetoes(
        &self,
        order: &Order,
        fleet: &Fleet,
        registry: &Registry,
    ) -> Result<Vec<String>, Box<dyn std::error::Error>> {
        let removals = order.removals(fleet);
        if removals.is_empty() {
            return Ok(Vec::new());
        }
        let worker = fleet.worker.clone().ok_or("there is no readable Worker")?;
        let factory = registry.factory(&worker.spec.provider_type)?;
        let cluster: Option<Cluster> = self.seed.get(&Kind::CLUSTER, "", self.namespace).await?;
        let cluster = cluster.ok_or("there is no Cluster")?;
        let input = self.seed.input(worker, cluster).await?;
        let delegate = factory.init(&input)?;
        let provider = factory.provider_type();
        let vetoes = removals.into_iter().filter_map(|(group, member)| {
            let removal = Removal {
                machine: &member.name,
                pool: group.and_then(|group| group.pool.as_deref()),
                provider_id: member.provider_id.as_deref(),
            };
            let veto = delegate.veto_removal(removal).err()?;
            Some(format!("provider {provider} keeps {}: {veto}", member.name))
        });
        Ok(vetoes.collect())
    }

    /// Takes steps until none is left, and tells `report` of each. Before every step it reads and
    /// decides anew, so an objection that arises on the way stops it. `patience` bounds each wait.
    pub(crate) async fn carry_out(
        &self,
        order: &Order,
        overrides: Overrides,
        patience: Duration,
        mut report: impl FnMut(&str),
    ) -> Result<(), Error> {
        let mut changes = Changes::new(self.seed, Some(self.namespace));
        let mut waiting: Option<(String, Instant)> = None;
        let mut conflicts = 0;
        loop {
            let fleet = match self.fleet().await {
                // The last machine of a namespace without a Worker has gone.
                Err(Error::Empty(_)) => return Ok(()),
                fleet => fleet?,
            };
            let decision = order.decide(&fleet);
            decision.permit(overrides)?;
            let Some(step) = decision.steps.into_iter().next() else {
                return Ok(());
            };
            if matches!(step.act, Act::Wait) {
                let (_, since) = match &waiting {
                    Some(wait) if wait.0 == step.text => wait,
                    _ => {
                        report(&step.text);
                        waiting.insert((step.text.clone(), Instant::now()))
                    }
                };
                let left = patience.saturating_sub(since.elapsed());
                let woken = tokio::time::timeout(left, changes.next(PAUSE)).await;
                woken.map_err(|_| Error::TimedOut(step.text))?;
                continue;
            }
            match self.write(step.act).await {
                Err(error) if error.is_conflict() && conflicts < MAX_CONFLICTS => conflicts += 1,
                Err(error) => return Err(error.into()),
                Ok(()) => {
                    conflicts = 0;
                    report(&step.text);
                    // A group without finalizers is gone at once, which would read as a wrong name.
                    if matches!(order, Order::DeleteGroup(_)) {
                        return Ok(());
                    }
                }
            }
        }
    }

    async fn write(&self, act: Act) -> Result<(), seed::Error> {
        match act {
            Act::Patch(kind, metadata, mut patch) => {
                let server = self
                    .shoot
                    .filter(|_| kind == Kind::NODE)
                    .unwrap_or(self.seed);
                patch["metadata"]["resourceVersion"] = metadata.resource_version.clone().into();
                let patched = server.patch(&kind, self.namespace, metadata.name(), &patch);
                patched.await.map(|IgnoredAny| ())
            }
            Act::Delete(kind, metadata) => self.seed.delete_unchanged(&kind, &metadata).await,
            Act::Wait => Ok(()),
        }
    }
}
