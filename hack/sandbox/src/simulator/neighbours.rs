//! The little that we need of kube-controller-manager and gardener-resource-manager.

use serde_json::json;

use super::cache::{Kind, Object};
use super::pass::Pass;
use super::status::deployment_condition;
use super::template::without_zeros;
use crate::Result;
use crate::manifest::Json;

const RESOURCE_MANAGER_FINALIZER: &str = "resources.gardener.cloud/gardener-resource-manager";
pub(super) const CRITICAL_COMPONENTS: &str = "node.gardener.cloud/critical-components-not-ready";

pub(super) async fn sync(pass: &mut Pass<'_>) -> Result<()> {
    if !pass.knobs.hold_deployments {
        for deployment in pass.all(Kind::Deployment) {
            roll_out(pass, &deployment).await?;
        }
    }
    for resource in pass.all(Kind::ManagedResource) {
        manage(pass, &resource).await?;
    }
    if !pass.knobs.hold_critical_components {
        for node in pass.all(Kind::Node) {
            untaint(pass, &node).await?;
        }
    }
    collect_garbage(pass).await
}

/// gardener-resource-manager lets pods onto a node once its critical components are ready.
async fn untaint(pass: &mut Pass<'_>, node: &Object) -> Result<()> {
    let mut taints = node["spec"]["taints"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    if taints
        .extract_if(.., |taint| taint["key"] == CRITICAL_COMPONENTS)
        .count()
        > 0
    {
        pass.patch(Kind::Node, node, json!({"spec": {"taints": taints}}))
            .await?;
    }
    Ok(())
}

/// Only the status: no Pods are made.
async fn roll_out(pass: &mut Pass<'_>, deployment: &Object) -> Result<()> {
    let replicas = deployment.replicas();
    let status = without_zeros(json!({
        "observedGeneration": deployment["metadata"]["generation"],
        "replicas": replicas,
        "updatedReplicas": replicas,
        "readyReplicas": replicas,
        "availableReplicas": replicas,
        "conditions": [
            deployment_condition(deployment, "Available", true, "MinimumReplicasAvailable"),
            deployment_condition(deployment, "Progressing", true, "NewReplicaSetAvailable"),
        ],
    }));
    pass.set_status(Kind::Deployment, deployment, status)
        .await
        .map(drop)
}

/// Only the finalizer and the status: nothing is applied to a shoot.
async fn manage(pass: &mut Pass<'_>, resource: &Object) -> Result<()> {
    if resource.deleting() {
        if !pass.knobs.hold_managed_resources {
            pass.release(Kind::ManagedResource, resource, RESOURCE_MANAGER_FINALIZER)
                .await?;
        }
        return Ok(());
    }
    let resource = pass
        .hold(Kind::ManagedResource, resource, RESOURCE_MANAGER_FINALIZER)
        .await?;
    let status = json!({
        "observedGeneration": resource["metadata"]["generation"],
        "conditions": [
            deployment_condition(&resource, "ResourcesApplied", true, "ApplySucceeded"),
            deployment_condition(&resource, "ResourcesHealthy", true, "ResourcesHealthy"),
        ],
    });
    pass.set_status(Kind::ManagedResource, &resource, status)
        .await
        .map(drop)
}

/// Background, foreground and orphaning deletion, along controller references in the namespace.
async fn collect_garbage(pass: &mut Pass<'_>) -> Result<()> {
    let mut objects = Vec::new();
    for kind in Kind::ALL {
        objects.extend(pass.all(kind).into_iter().map(|object| (kind, object)));
    }
    for (kind, object) in &objects {
        if object.owner().is_some_and(|owner| pass.is_deleted(owner)) {
            pass.delete(*kind, object).await?;
        }
        if !object.deleting() {
            continue;
        }
        let dependents = || {
            objects
                .iter()
                .filter(|(_, other)| other.owner() == Some(object.uid()))
        };
        if object.has_finalizer("orphan") {
            for (kind, dependent) in dependents() {
                pass.patch(
                    *kind,
                    dependent,
                    json!({"metadata": {"ownerReferences": null}}),
                )
                .await?;
            }
            pass.release(*kind, object, "orphan").await?;
        } else if object.has_finalizer("foregroundDeletion") {
            for (kind, dependent) in dependents() {
                pass.delete(*kind, dependent).await?;
            }
            if dependents().next().is_none() {
                pass.release(*kind, object, "foregroundDeletion").await?;
            }
        }
    }
    Ok(())
}
