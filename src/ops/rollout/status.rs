//! What rolls, how far it is, and what waits for what.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::pause::check_pools;
use crate::api::Shoot;
use crate::api::rollout::PolicyStatus;
use crate::client::{self, Client};
use crate::machines::{MachineView, Overview, PoolView, ZoneView};
use crate::ops::problems::held;
use crate::ops::way_back::{self, WayBack};
use crate::ops::{Error, PARALLEL};
use crate::plan::Difference;
use crate::plan::rollout::{HeldPool, Policy, RETRY_PERIOD};

#[derive(Debug, Serialize)]
pub(crate) struct Rollouts {
    pub(crate) policies: Vec<PolicyReport>,
    /// Only those that roll, wait or are paused.
    pub(crate) shoots: Vec<ShootReport>,
}

#[derive(Debug, Serialize)]
pub(crate) struct PolicyReport {
    pub(crate) name: String,
    pub(crate) paused: bool,
    /// What its annotation lets through.
    #[serde(rename = "acceptedImages")]
    pub(crate) accepted_images: BTreeSet<String>,
    #[serde(flatten)]
    pub(crate) status: PolicyStatus,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShootReport {
    pub(crate) namespace: String,
    pub(crate) holds: Vec<HeldPool>,
    pub(crate) held_since: Option<Timestamp>,
    /// Its place among the shoots that wait for a budget, from 1.
    pub(crate) position: Option<usize>,
    /// When Gardener will fail the Shoot, unless the roll has finished by then.
    pub(crate) gives_up_at: Option<Timestamp>,
    /// Gardener has failed the Shoot, so no roll starts until it is retried.
    pub(crate) failed: bool,
    pub(crate) pools: Vec<PoolReport>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PoolReport {
    pub(crate) name: Option<String>,
    pub(crate) updated: usize,
    pub(crate) machines: usize,
    /// An estimate from the pace so far. `None` before the first machine, and while it is held.
    pub(crate) seconds_left: Option<i64>,
    pub(crate) causes: Vec<Difference>,
    pub(crate) zones: Vec<ZoneReport>,
    /// `None` if the pool is paused, and has nothing to roll.
    pub(crate) way_back: Option<WayBack>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ZoneReport {
    pub(crate) deployment: String,
    pub(crate) zone: Option<String>,
    pub(crate) state: ZoneState,
    pub(crate) updated: usize,
    pub(crate) machines: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum ZoneState {
    Rolling,
    /// Its roll has yet to start.
    Waiting,
    Paused,
    Done,
}

/// The rolls of one namespace or of all. `pools` narrows them, unless it is empty.
pub(crate) async fn read(
    seed: &Client,
    namespace: Option<&str>,
    pools: &[String],
) -> Result<Rollouts, Error> {
    let (overviews, policies) = tokio::try_join!(seed.overviews(namespace), seed.policies())?;
    match (namespace, overviews.first()) {
        (Some(namespace), None) => return Err(Error::Empty(namespace.into())),
        (Some(_), Some(overview)) => check_pools(overview, pools)?,
        (None, _) => {}
    }
    let policies = policies.unwrap_or_default();
    let report = async |overview: &Overview| {
        let cluster = match seed.cluster(&overview.namespace).await {
            Err(client::Error::Undecodable { .. }) => None,
            cluster => cluster?,
        };
        let cluster = cluster.unwrap_or_default();
        Ok::<_, Error>(ShootReport::new(
            overview,
            cluster.shoot(),
            &policies,
            pools,
        ))
    };
    let concerned = overviews.iter().filter(|overview| {
        held(overview).is_some() || overview.zones().any(|zone| state(zone) != ZoneState::Done)
    });
    let reports = stream::iter(concerned).map(report).buffered(PARALLEL);
    let mut shoots: Vec<ShootReport> = reports.try_collect().await?;
    shoots.retain(|shoot| !shoot.pools.is_empty() || !shoot.holds.is_empty());
    shoots.sort_by_key(|shoot| (!shoot.has(ZoneState::Rolling), shoot.position));

    let report = |policy: Policy| PolicyReport {
        name: policy.name().into(),
        paused: policy.rules.paused,
        accepted_images: policy.rules.accepted_images,
        status: PolicyStatus {
            error: policy.rules.error,
            ..policy.status
        },
    };
    let policies = policies.into_iter().map(report).collect();
    Ok(Rollouts { policies, shoots })
}

fn state(zone: &ZoneView) -> ZoneState {
    let record = zone.record();
    if zone.deployment.spec.paused || record.under_pause {
        ZoneState::Paused
    } else if record.pending.is_some() && !zone.is_rolling() {
        ZoneState::Waiting
    } else if zone.is_rolling() || record.started.is_some() {
        ZoneState::Rolling
    } else {
        ZoneState::Done
    }
}

impl ShootReport {
    fn new(overview: &Overview, shoot: &Shoot, policies: &[Policy], pools: &[String]) -> Self {
        let is_meant =
            |pool: Option<&String>| pools.is_empty() || pool.is_none_or(|p| pools.contains(p));
        let held = held(overview);
        let mut holds: Vec<HeldPool> = held.iter().flat_map(|h| h.holds.clone()).collect();
        holds.retain(|hold| is_meant(hold.pool.as_ref()));
        let position = |policy: &Policy| {
            let mut line = policy.status.waiting.iter().filter(|w| w.since.is_some());
            Some(line.position(|w| w.share.namespace == overview.namespace)? + 1)
        };
        let own = overview
            .pools
            .iter()
            .filter(|pool| is_meant(pool.name.as_ref()));
        let own = own.filter(|pool| pool.zones.iter().any(|z| state(z) != ZoneState::Done));
        let retried = shoot.retrying_since().filter(|_| shoot.is_unfinished());
        Self {
            namespace: overview.namespace.clone(),
            held_since: held.as_ref().map(|held| held.since),
            position: policies.iter().filter_map(position).max(),
            gives_up_at: (held.and_then(|held| held.gives_up_at))
                .or_else(|| retried?.checked_add(RETRY_PERIOD).ok()),
            failed: shoot.has_failed(),
            pools: own
                .map(|pool| PoolReport::new(pool, overview, shoot, &holds))
                .collect(),
            holds,
        }
    }

    pub(crate) fn has(&self, state: ZoneState) -> bool {
        let mut zones = self.pools.iter().flat_map(|pool| &pool.zones);
        zones.any(|zone| zone.state == state)
    }
}

impl PoolReport {
    fn new(pool: &PoolView, overview: &Overview, shoot: &Shoot, holds: &[HeldPool]) -> Self {
        let zone = |zone: &ZoneView| ZoneReport {
            deployment: zone.name.clone(),
            zone: zone.zone.clone(),
            state: state(zone),
            updated: zone.updated(),
            machines: zone.target,
        };
        let zones: Vec<ZoneReport> = pool.zones.iter().map(zone).collect();
        let updated = zones.iter().map(|zone| zone.updated).sum();
        let machines: usize = zones.iter().map(|zone| zone.machines).sum();
        let stopped = zones.iter().any(|zone| zone.state == ZoneState::Paused)
            || holds
                .iter()
                .any(|h| h.pool == pool.name && !h.guard.is_progress());

        Self {
            name: pool.name.clone(),
            seconds_left: seconds_left(pool, machines.saturating_sub(updated), Timestamp::now())
                .filter(|_| !stopped),
            updated,
            machines,
            causes: way_back::causes(pool, overview),
            zones,
            way_back: WayBack::of_pool(pool, overview, shoot),
        }
    }
}

/// How long `left` more machines take, at the pace at which this roll has made ready ones.
fn seconds_left(pool: &PoolView, left: usize, now: Timestamp) -> Option<i64> {
    let machines = |waiting: bool| {
        let zones = pool.zones.iter();
        (zones.filter(move |z| z.record().pending.is_some() == waiting)).flat_map(|z| &z.machines)
    };
    // After an edit is taken back, some up-to-date machines are from before this roll. Count only
    // those that were created after the newest outdated one.
    let old = machines(false).filter(|m| m.outdated).chain(machines(true));
    let last_old = old.filter_map(|machine| machine.created).max()?;
    let is_new = |machine: &&MachineView| !machine.outdated && machine.created >= Some(last_old);
    let start = machines(false)
        .filter(is_new)
        .filter_map(|m| m.created)
        .min()?;
    let done = machines(false).filter(is_new).filter(|m| m.ready).count();
    let total = now
        .duration_since(start)
        .as_secs()
        .checked_mul(left.try_into().ok()?)?;
    total.checked_div(done.try_into().ok()?)
}
