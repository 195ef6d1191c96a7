//! Asks the controller to pause rolls, or to go on with them.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::api::machine::MachineDeployment;
use crate::api::rollout::RollRecord;
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::client::{Client, Stored};
use crate::machines::Overview;
use crate::ops::{Error, PARALLEL, read};
use crate::plan::Guard;
use crate::plan::merge_patch;
use crate::plan::rollout::{Held, PausedPools};
use crate::text::{counted, listed};

/// The RolloutPolicy by which a whole seed is paused.
const SEED_PAUSE: &str = "rollout-pause";
/// How long the controller gets to follow a pause.
const CONFIRMATION: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(250);
const ATTEMPTS: usize = 10;

pub(crate) struct Outcome {
    pub(crate) message: String,
    pub(crate) warnings: Vec<String>,
}

/// Pauses these pools of a shoot, or all if none is named.
pub(crate) async fn pause(
    seed: &Client,
    namespace: &str,
    pools: &[String],
) -> Result<Outcome, Error> {
    let overview = edit(seed, namespace, pools, |_, worker| {
        let paused = match PausedPools::of(worker) {
            PausedPools::Named(mut paused) if !pools.is_empty() => {
                paused.extend(pools.iter().cloned());
                PausedPools::Named(paused)
            }
            _ => PausedPools::All,
        };
        worker.annotate(names::PAUSED, paused.text());
    })
    .await?;
    let mut warnings = unconfirmed(seed, Some(namespace), pools).await?;
    let zones = (overview.zones()).filter(|zone| is_meant(pools, zone.pool.as_deref()));
    let finishing = zones.filter(|zone| {
        let old = zone
            .machines
            .iter()
            .filter(|m| m.outdated && !m.is_deleting());
        (1..=zone.max_surge()).contains(&old.count())
    });
    warnings.extend(finishing.map(|zone| {
        format!(
            "{} will finish its roll all the same: its surge covers all its old machines, and \
             machine-controller-manager removes those once the new ones are ready",
            zone.name
        )
    }));
    let message = format!("Paused {}.", subject(namespace, pools));
    Ok(Outcome { message, warnings })
}

/// Ends the pause of these pools, or of all, and lets a roll that has stopped by itself go on.
pub(crate) async fn resume(
    seed: &Client,
    namespace: &str,
    pools: &[String],
) -> Result<Outcome, Error> {
    let (mut changed, mut held) = (false, None);
    edit(seed, namespace, pools, |overview, worker| {
        let before = worker.clone();
        held = Held::of(worker);
        let mut paused: BTreeSet<String> = match PausedPools::of(worker) {
            PausedPools::Named(paused) if !worker.is_true(names::SEED_PAUSED) => paused,
            _ => pool_names(overview).map(Into::into).collect(),
        };
        paused.retain(|pool| !is_meant(pools, Some(pool)));
        worker.annotate(names::PAUSED, PausedPools::Named(paused).text());
        worker.annotate(names::SEED_PAUSED, None);

        let key = names::ACCEPT_BAD_MACHINES;
        let mut accepted: BTreeSet<String> = worker.listed(key).map(Into::into).collect();
        let zones = overview.zones();
        for zone in zones.filter(|zone| is_meant(pools, zone.pool.as_deref())) {
            accepted.extend(zone.record().bad.into_keys());
        }
        let accepted = Vec::from_iter(accepted).join(",");
        worker.annotate(key, Some(accepted).filter(|list| !list.is_empty()));
        changed = *worker != before;
    })
    .await?;

    let cluster = seed.cluster(namespace).await?.unwrap_or_default();
    let shoot = &cluster.shoot().metadata;
    let labels = shoot.labels.clone().unwrap_or_default();
    let policies = seed.policies().await?.unwrap_or_default();
    let pausing = policies
        .iter()
        .filter(|p| p.rules.paused && p.selects(&labels));
    let mut warnings: Vec<String> = pausing.map(|policy| still_pauses(policy.name())).collect();
    warnings.extend(PausedPools::of(shoot).text().map(|value| {
        let key = names::PAUSED;
        format!("the Shoot still has the annotation {key}={value}; its owner removes that")
    }));
    let holds = held.iter().flat_map(Held::stops);
    let others = holds.filter(|hold| !matches!(hold.guard, Guard::Pause | Guard::BadRoll));
    let others = others.filter(|hold| hold.pool.is_none() || is_meant(pools, hold.pool.as_deref()));
    warnings.extend(others.map(|hold| {
        format!(
            "it is still held: {}; {}",
            hold.reason,
            hold.way_out.trim_end()
        )
    }));
    let subject = subject(namespace, pools);
    let message = if changed {
        format!("Resumed {subject}.")
    } else {
        format!("Nothing to resume in {subject}: neither `rollout pause` nor bad machines hold it.")
    };
    Ok(Outcome { message, warnings })
}

/// Pauses every shoot of the seed, and with a policy also those that are yet to come.
pub(crate) async fn pause_seed(seed: &Client) -> Result<Outcome, Error> {
    let mut warnings = Vec::new();
    let message = if seed.policies().await?.is_some() {
        let kind = Kind::ROLLOUT_POLICY;
        let policy = json!({"metadata": {"name": SEED_PAUSE}, "spec": {"paused": true}});
        seed.apply(&kind, "", SEED_PAUSE, &kind.manifest(&policy))
            .await?;
        format!("Paused the seed, by RolloutPolicy {SEED_PAUSE}.")
    } else {
        let workers: Vec<Stored> = seed.list(&Kind::WORKER, None, "").await?;
        mark_workers(seed, workers.iter(), Some("true")).await?;
        let warning = "the seed lacks the CRD of RolloutPolicy, so shoots that come later are not \
                       paused; the chart has it in files/rolloutpolicies.yaml";
        warnings.push(warning.into());
        format!("Paused the seed's {}.", counted(workers.len(), "Worker"))
    };
    warnings.extend(unconfirmed(seed, None, &[]).await?);
    Ok(Outcome { message, warnings })
}

/// Ends what [`pause_seed`] has begun. A shoot that was paused by itself stays so.
pub(crate) async fn resume_seed(seed: &Client) -> Result<Outcome, Error> {
    let mut policies = seed.policies().await?.unwrap_or_default();
    let own = policies.extract_if(.., |p| p.name() == SEED_PAUSE).count() > 0;
    if own {
        seed.delete(&Kind::ROLLOUT_POLICY, "", SEED_PAUSE, None)
            .await?;
    }
    let workers: Vec<Stored> = seed.list(&Kind::WORKER, None, "").await?;
    let marked = || (workers.iter()).filter(|w| w.metadata.is_true(names::SEED_PAUSED));
    mark_workers(seed, marked(), None).await?;

    let pausing = policies.iter().filter(|policy| policy.rules.paused);
    let mut warnings: Vec<String> = pausing.map(|policy| still_pauses(policy.name())).collect();
    let is_stopped = |held: Held| held.stops().any(|h| h.guard == Guard::BadRoll);
    let left: Vec<&str> = (workers.iter().map(|worker| &worker.metadata))
        .filter(|m| PausedPools::of(m).text().is_some() || Held::of(m).is_some_and(is_stopped))
        .map(Meta::namespace)
        .collect();
    warnings.extend((!left.is_empty()).then(|| {
        let left = listed(&left, 10, ", ");
        format!("these are paused or have stopped by themselves; resume each with -n: {left}")
    }));
    let message = if own || marked().next().is_some() {
        "Resumed the seed."
    } else {
        "Nothing to resume: `rollout pause -A` has not paused the seed."
    };
    let message = message.into();
    Ok(Outcome { message, warnings })
}

fn still_pauses(policy: &str) -> String {
    if policy == SEED_PAUSE {
        "the whole seed is still paused; `rollout resume -A` ends that".into()
    } else {
        format!("RolloutPolicy {policy} still pauses rolls; set its spec.paused to false")
    }
}

fn subject(namespace: &str, pools: &[String]) -> String {
    match pools {
        [] => namespace.into(),
        _ => format!("pool {} of {namespace}", pools.join(", ")),
    }
}

fn is_meant(pools: &[String], pool: Option<&str>) -> bool {
    pools.is_empty() || pools.iter().any(|named| Some(named.as_str()) == pool)
}

fn pool_names(overview: &Overview) -> impl Iterator<Item = &str> {
    overview
        .pools
        .iter()
        .filter_map(|pool| pool.name.as_deref())
}

/// Refuses a name that is no pool's.
pub(super) fn check_pools(overview: &Overview, pools: &[String]) -> Result<(), Error> {
    let known: Vec<&str> = pool_names(overview).collect();
    match pools.iter().find(|pool| !known.contains(&pool.as_str())) {
        Some(pool) => Err(Error::NoPool {
            namespace: overview.namespace.clone(),
            pool: pool.clone(),
            known: listed(&known, 20, ", "),
        }),
        None => Ok(()),
    }
}

/// Changes the annotations of the namespace's Worker, and reads again if it was written meanwhile.
async fn edit(
    seed: &Client,
    namespace: &str,
    pools: &[String],
    mut change: impl FnMut(&Overview, &mut ObjectMeta),
) -> Result<Overview, Error> {
    let mut attempts = 0..ATTEMPTS;
    loop {
        let (overview, _) = read::overview(seed, namespace, None).await?;
        let worker = match &overview.head {
            _ if overview.ambiguous => return Err(Error::SeveralWorkers(namespace.into())),
            None => return Err(Error::NoWorker(namespace.into())),
            Some(head) => &head.metadata,
        };
        check_pools(&overview, pools)?;
        let mut next = worker.clone();
        change(&overview, &mut next);
        let Some(mut patch) = merge_patch(&json!(worker), &json!(next)) else {
            return Ok(overview);
        };
        patch["resourceVersion"] = json!(worker.resource_version);
        let (kind, patch) = (&Kind::WORKER, json!({"metadata": patch}));
        match seed
            .patch_metadata(kind, namespace, worker.name(), &patch)
            .await
        {
            Err(error) if error.is_conflict() && attempts.next().is_some() => {}
            result => return Ok(result.map(|_| overview)?),
        }
    }
}

async fn mark_workers(
    seed: &Client,
    workers: impl Iterator<Item = &Stored>,
    value: Option<&str>,
) -> Result<(), Error> {
    let patch = &json!({"metadata": {"annotations": {names::SEED_PAUSED: value}}});
    let mark = async |Stored { metadata }: &Stored| {
        let (namespace, name) = (metadata.namespace(), metadata.name());
        match seed
            .patch_metadata(&Kind::WORKER, namespace, name, patch)
            .await
        {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    };
    let marks = stream::iter(workers).map(mark).buffer_unordered(PARALLEL);
    Ok(marks.try_collect().await?)
}

/// Waits until the controller has paused the zones. Returns a warning if it has not in time.
async fn unconfirmed(
    seed: &Client,
    namespace: Option<&str>,
    pools: &[String],
) -> Result<Vec<String>, Error> {
    let deadline = Instant::now() + CONFIRMATION;
    loop {
        let kind = Kind::MACHINE_DEPLOYMENT;
        let deployments: Vec<MachineDeployment> = seed.list(&kind, namespace, "").await?;
        let unpaused: Vec<&str> = (deployments.iter())
            .filter(|d| is_meant(pools, d.metadata.label(names::POOL_LABEL)))
            .filter(|d| d.spec.replicas.min(d.status.available_replicas) > 0)
            .filter(|d| !d.spec.strategy.manual() && !d.metadata.is_deleting())
            .filter(|d| !RollRecord::of(&d.metadata).is_some_and(|record| record.under_pause))
            .map(|d| d.metadata.name())
            .collect();
        if unpaused.is_empty() {
            return Ok(Vec::new());
        }
        if Instant::now() >= deadline {
            return Ok(vec![format!(
                "the pause is stored, but no controller has applied it to {} yet; check that \
                 gardener-worker serves them, and that they are not being created or restored",
                listed(&unpaused, 3, ", ")
            )]);
        }
        sleep(POLL).await;
    }
}
