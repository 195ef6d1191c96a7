//! Takes a driver through its lifecycle, for the machines that a pool has now.

use std::collections::BTreeMap;

use serde_json::Value;

use super::context::ShootContext;
use super::driver::Driver;
use super::{Error, autoscaler};
use crate::api::storage::{Node, Phase, Status};
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::client::{Stored, storage};
use crate::machines::Overview;

/// Lists a storage node for each machine of the pool, and for each that has left objects behind.
pub(super) async fn observe(
    ctx: &ShootContext<'_>,
    overview: &Overview,
) -> Result<Vec<Node>, Error> {
    let mut volumes = storage::volumes(ctx.shoot, ctx.cluster).await?;
    let deployments = ctx
        .shoot
        .list(const { &Kind::DEPLOYMENT }, Some(ctx.name()), "");
    let deployments: Vec<Stored> = deployments.await?;
    let deployed =
        (deployments.iter()).filter_map(|d| d.metadata.annotation(names::STORAGE_MACHINE));
    let leftover = |machine: &str| Node {
        machine: machine.into(),
        phase: Phase::Deleting,
        ..Node::default()
    };
    let mut nodes: BTreeMap<String, Node> = deployed
        .chain(volumes.keys().map(String::as_str))
        .map(|machine| (machine.into(), leftover(machine)))
        .collect();
    let saved = &ctx.cluster.status.nodes;
    for (zone, machine) in overview.machines() {
        let in_pool = zone.is_some_and(|z| z.pool.as_ref() == Some(&ctx.cluster.spec.pool));
        // A machine outlives its zone while it drains, and for good if it has no owner.
        if !in_pool && !nodes.contains_key(&machine.name) {
            continue;
        }
        let saved = saved.iter().find(|node| node.machine == machine.name);
        let node = Node {
            machine: machine.name.clone(),
            machine_deployment: zone.map(|zone| zone.name.clone()),
            host: machine.node.clone(),
            phase: if zone.is_none_or(|zone| zone.is_losing(machine)) {
                Phase::Retiring
            } else {
                Phase::Pending
            },
            metadata: saved.and_then(|node| node.metadata.clone()),
            volumes: Vec::new(),
        };
        nodes.insert(machine.name.clone(), node);
    }
    for node in nodes.values_mut() {
        node.volumes = volumes.remove(&node.machine).unwrap_or_default();
    }
    Ok(nodes.into_values().collect())
}

/// Brings the shoot in line with the spec and with the observed `status.nodes`. A node that fails
/// holds up no other.
pub(super) async fn sync(
    ctx: &ShootContext<'_>,
    driver: &dyn Driver,
    status: &mut Status,
) -> Vec<Error> {
    let mut errors = Vec::new();
    let shared = match status.metadata {
        None => driver.add_cluster(ctx).await,
        Some(_) => driver.update_cluster(ctx, &status.nodes).await,
    };
    match shared {
        Ok(metadata) => status.metadata = Some(metadata),
        Err(error) => errors.push(error),
    }
    let accepted = errors.is_empty();
    for node in &mut status.nodes {
        errors.extend(sync_node(ctx, driver, node, accepted).await.err());
    }
    errors
}

async fn sync_node(
    ctx: &ShootContext<'_>,
    driver: &dyn Driver,
    node: &mut Node,
    accepted: bool,
) -> Result<(), Error> {
    if node.phase == Phase::Deleting {
        return delete_node(ctx, driver, node).await;
    }
    let Some(host) = host(ctx, node).await? else {
        return Ok(());
    };
    // Protect the node even if the driver refuses the spec.
    let needed = node.bound().next().is_some();
    autoscaler::keep(ctx, &host, needed).await?;
    let retiring = node.phase == Phase::Retiring;
    for volume in node.volumes.iter().filter(|_| retiring) {
        ctx.remove_if_unclaimed(&volume.name).await?;
    }

    let (kind, name) = (Kind::DEPLOYMENT, ctx.name_for(node));
    let mut live: Option<Value> = ctx.shoot.get(&kind, ctx.name(), &name).await?;
    if accepted && (live.is_some() || needed || !retiring) {
        let wanted = driver.make_deployment(ctx, node, live.as_ref())?;
        live = Some(ctx.ensure(&kind, &name, Some(node), &wanted).await?);
    }
    let ready = live.as_ref().is_some_and(is_ready);
    if !retiring {
        node.phase = if ready {
            Phase::Ready
        } else {
            Phase::Deploying
        };
    }
    node.metadata = match node.metadata {
        Some(_) if accepted => Some(driver.update_node(ctx, node).await?),
        None if accepted && ready => Some(driver.add_node(ctx, node).await?),
        _ => return Ok(()),
    };
    Ok(())
}

/// Removes all that the driver has made, bound volumes included.
pub(super) async fn delete(
    ctx: &ShootContext<'_>,
    driver: &dyn Driver,
    nodes: &[Node],
) -> Result<(), Error> {
    for node in nodes {
        delete_node(ctx, driver, node).await?;
        if let Some(host) = host(ctx, node).await? {
            autoscaler::keep(ctx, &host, false).await?;
        }
    }
    driver.delete_cluster(ctx).await
}

/// Deletes a node's objects. The Deployment goes last, so the next pass can find what is left.
async fn delete_node(
    ctx: &ShootContext<'_>,
    driver: &dyn Driver,
    node: &Node,
) -> Result<(), Error> {
    driver.delete_node(ctx, node).await?;
    ctx.remove(&Kind::DEPLOYMENT, &ctx.name_for(node)).await
}

/// The machine's Node, once it has joined.
async fn host(ctx: &ShootContext<'_>, node: &Node) -> Result<Option<ObjectMeta>, Error> {
    let Some(name) = &node.host else {
        return Ok(None);
    };
    let host: Option<Stored> = ctx.shoot.get(&Kind::NODE, "", name).await?;
    Ok(host.map(|host| host.metadata))
}

/// Whether a pod of the current template serves, and none of an earlier one.
fn is_ready(deployment: &Value) -> bool {
    let status = &deployment["status"];
    status["observedGeneration"] == deployment["metadata"]["generation"]
        && status["updatedReplicas"] == status["replicas"]
        && status["availableReplicas"].as_i64() > Some(0)
}
