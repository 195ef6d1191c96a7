//! MachineDeployments: which MachineSets exist, and how large each is.

use serde_json::{Value, json};

use super::cache::{Kind, Object};
use super::limits::{Limits, Strategy};
use super::pass::{FINALIZER, Pass, owned_by};
use super::set::scale;
use super::template::{self, HASH_LABEL};
use super::{in_place, status};
use crate::Result;
use crate::manifest::Json;

const REVISION: &str = "deployment.kubernetes.io/revision";
const REVISION_HISTORY: &str = "deployment.kubernetes.io/revision-history";

pub(super) async fn sync(pass: &mut Pass<'_>, deployment: Object) -> Result<()> {
    let Some(limits) = Limits::of(&deployment) else {
        pass.remark(format!(
            "MachineDeployment {} has an invalid strategy",
            deployment.name()
        ));
        return Ok(());
    };
    let mut deployment = pass
        .hold(Kind::MachineDeployment, &deployment, FINALIZER)
        .await?;
    let sets = pass
        .claim(Kind::MachineSet, Kind::MachineDeployment, &deployment)
        .await?;
    if !deployment.deleting() {
        deployment = roll(pass, deployment, limits, sets).await?;
    } else if sets.is_empty() {
        return pass
            .release(Kind::MachineDeployment, &deployment, FINALIZER)
            .await;
    } else if deployment.has_finalizer(FINALIZER) {
        for set in &sets {
            pass.delete(Kind::MachineSet, set).await?;
        }
    }
    let sets = pass.owned(Kind::MachineSet, &deployment);
    let status = status::of_deployment(&deployment, limits, &sets);
    pass.set_status(Kind::MachineDeployment, &deployment, status)
        .await
        .map(drop)
}

/// Takes one step towards a single set with the deployment's template and replicas.
async fn roll(
    pass: &mut Pass<'_>,
    deployment: Object,
    limits: Limits,
    mut old: Vec<Object>,
) -> Result<Object> {
    let wanted = template::identity(&deployment["spec"]["template"]);
    let current = old
        .iter()
        .position(|set| template::identity(&set["spec"]["template"]) == wanted);
    let current = current.map(|index| old.remove(index));
    let revision_of = |set: &Object| set.annotation(REVISION).parse::<u32>().ok();
    let next = old
        .iter()
        .filter_map(revision_of)
        .max()
        .unwrap_or(0)
        .saturating_add(1);
    let revision = current
        .as_ref()
        .and_then(revision_of)
        .unwrap_or(0)
        .max(next)
        .to_string();
    let stamp = json!({"metadata": {"annotations": {REVISION: revision}}});

    let paused = deployment["spec"]["paused"] == true;
    let Some(mut new) = current else {
        if paused {
            scale_paused(pass, limits, None, &old).await?;
        } else {
            let replicas = room_to_grow(limits, 0, &old);
            pass.create(Kind::MachineSet, new_set(&deployment, replicas, &revision))
                .await?;
        }
        return Ok(deployment);
    };
    let settings = template::settings_patch(
        &new["spec"]["template"]["spec"],
        &deployment["spec"]["template"]["spec"],
    );
    if let Some(settings) = settings {
        new = pass
            .patch(
                Kind::MachineSet,
                &new,
                json!({"spec": {"template": {"spec": settings}}}),
            )
            .await?;
    }
    if new.annotation(REVISION) != revision {
        let mut stamp = stamp.clone();
        if !new.annotation(REVISION).is_empty() {
            stamp["metadata"]["annotations"][REVISION_HISTORY] = new.annotation(REVISION).into();
        }
        new = pass.patch(Kind::MachineSet, &new, stamp).await?;
    }

    // The limits are computed from the sets' counters, so these must be current.
    let observed =
        |set: &Object| set.counter("observedGeneration") == set["metadata"]["generation"].count();
    if paused {
        scale_paused(pass, limits, Some(&new), &old).await?;
    } else if observed(&new) && old.iter().all(observed) {
        resize(pass, limits, &new, &old).await?;
        if status::is_complete(&deployment, limits) {
            prune(pass, &deployment, &old).await?;
        }
    }
    if deployment.annotation(REVISION) == revision || pass.knobs.instant {
        return Ok(deployment);
    }
    // The answer may show a newer spec, which this pass has not acted on.
    pass.patch_unchanged(Kind::MachineDeployment, &deployment, stamp)
        .await
}

async fn resize(pass: &mut Pass<'_>, limits: Limits, new: &Object, old: &[Object]) -> Result<()> {
    if new.replicas() > limits.replicas
        || old
            .iter()
            .all(|set| set.replicas() + set.counter("replicas") == 0)
    {
        return scale(pass, new, limits.replicas).await;
    }
    if limits.strategy != Strategy::Rolling && !pass.knobs.instant {
        return in_place::roll(pass, limits, new, old).await;
    }
    let grown = room_to_grow(limits, new.replicas(), old);
    if grown > new.replicas() {
        return scale(pass, new, grown).await;
    }
    for (set, replicas) in old.iter().zip(room_to_shrink(limits, new, old)) {
        scale(pass, set, replicas).await?;
    }
    Ok(())
}

/// What MCM does for a paused deployment: it follows the replicas, and takes no step of a roll.
async fn scale_paused(
    pass: &mut Pass<'_>,
    limits: Limits,
    new: Option<&Object>,
    old: &[Object],
) -> Result<()> {
    let all = || old.iter().chain(new);
    let active: Vec<&Object> = all().filter(|set| set.replicas() > 0).collect();
    if active.len() < 2 {
        return match active.first().copied().or(all().next_back()) {
            Some(only) => scale(pass, only, limits.replicas).await,
            None => Ok(()),
        };
    }
    let is_full =
        |set: &&Object| [set.replicas(), set.counter("availableReplicas")] == [limits.replicas; 2];
    if new.as_ref().is_some_and(is_full) {
        for set in old {
            scale(pass, set, 0).await?;
        }
        return Ok(());
    }
    let room = limits.replicas + limits.surge - all().map(|set| set.replicas()).sum::<i64>();
    let largest = all().max_by_key(|set| set.replicas());
    match new.filter(|_| room > 0).or(largest) {
        Some(set) if limits.strategy == Strategy::Rolling => {
            scale(pass, set, (set.replicas() + room).max(0)).await
        }
        _ => Ok(()),
    }
}

/// How large the new set may be. Machines that are still draining count against the surge.
fn room_to_grow(limits: Limits, new: i64, old: &[Object]) -> i64 {
    let old: i64 = old.iter().map(|set| set.counter("replicas")).sum();
    (limits.replicas + limits.surge - old)
        .min(limits.replicas)
        .max(new)
}

/// How small each old set may be: machines that are not available go first, as they cost nothing.
fn room_to_shrink(limits: Limits, new: &Object, old: &[Object]) -> Vec<i64> {
    let available = |set: &Object| set.counter("availableReplicas").min(set.replicas());
    let mut sizes: Vec<_> = old.iter().map(|set| set.replicas()).collect();
    let mut spare = sizes.iter().sum::<i64>() + available(new) - limits.min_available;
    let floors = [old.iter().map(available).collect(), vec![0; old.len()]];
    for floors in floors {
        for (size, floor) in sizes.iter_mut().zip(floors) {
            let cut = (*size - floor).min(spare).max(0);
            *size -= cut;
            spare -= cut;
        }
    }
    sizes
}

async fn prune(pass: &mut Pass<'_>, deployment: &Value, old: &[Object]) -> Result<()> {
    let keep = deployment["spec"]["revisionHistoryLimit"].as_u64();
    let keep = keep
        .and_then(|keep| usize::try_from(keep).ok())
        .unwrap_or(usize::MAX);
    for set in old.iter().rev().skip(keep) {
        if set.replicas() == 0 && set.counter("replicas") == 0 {
            pass.delete(Kind::MachineSet, set).await?;
        }
    }
    Ok(())
}

fn new_set(deployment: &Value, replicas: i64, revision: &str) -> Value {
    let spec = &deployment["spec"];
    let (mut template, mut selector) = (spec["template"].clone(), spec["selector"].clone());
    let hash = template::hash(&template);
    let name = format!(
        "{}-{}",
        deployment.name(),
        &hash[hash.len().saturating_sub(5)..]
    );
    template["metadata"]["labels"][HASH_LABEL] = hash.clone().into();
    selector["matchLabels"][HASH_LABEL] = hash.into();
    json!({
        "metadata": {
            "name": name,
            "labels": template["metadata"]["labels"],
            "annotations": {REVISION: revision},
            "ownerReferences": owned_by(Kind::MachineDeployment, deployment),
            "finalizers": [FINALIZER],
        },
        "spec": template::without_zeros(json!({
            "replicas": replicas,
            "minReadySeconds": spec["minReadySeconds"],
            "selector": selector,
            "template": template,
        })),
    })
}
