//! The way into a shoot, as Gardener's own components take it.
//!
//! A ManagedResource installs a namespace and narrow roles. gardener-resource-manager fills an
//! access Secret with a token of their ServiceAccount, and the generic token kubeconfig has the
//! address. Each StorageCluster has a set of its own.

use serde_json::{Value, json};

use super::Error;
use super::context::ShootContext;
use crate::api::storage::StorageCluster;
use crate::api::{Kind, ManagedResource, Meta, managed_resource, token_request};
use crate::client::drift;
use crate::client::storage::{name_of, secret_name};
use crate::client::{Client, Stored};

const RBAC: &str = "rbac.authorization.k8s.io";

fn resource_name(cluster: &str) -> String {
    format!("extension-{}", name_of(cluster))
}

/// Asks gardener-resource-manager for the roles and the token.
pub(super) async fn grant(seed: &Client, cluster: &StorageCluster) -> Result<(), Error> {
    let (namespace, name) = (cluster.metadata.namespace(), cluster.metadata.name());
    let documents = shoot_objects(&name_of(name)).map(|object| format!("---\n{object}\n"));
    let manifests = [("access.yaml".into(), documents.concat())];
    let [manifests, resource] = managed_resource(&resource_name(name), manifests);
    let request = token_request(&secret_name(name), &name_of(name));
    for (kind, object) in [
        (Kind::SECRET, manifests),
        (Kind::MANAGED_RESOURCE, resource),
        (Kind::SECRET, request),
    ] {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        match seed.get::<Value>(&kind, namespace, name).await? {
            Some(live) if !live["metadata"]["deletionTimestamp"].is_null() => {
                let kind = &kind.name;
                return Err(Error::Waiting(format!("the earlier {kind} {name} to go")));
            }
            Some(live) if drift::contains(&live, &object) => {}
            _ => seed.apply(&kind, namespace, name, &object).await?,
        }
    }
    Ok(())
}

/// Deletes what `grant` made. With `keep_objects`, all stays as it is in the shoot.
pub(super) async fn revoke(
    seed: &Client,
    cluster: &StorageCluster,
    keep_objects: bool,
) -> Result<(), Error> {
    let (namespace, name) = (cluster.metadata.namespace(), cluster.metadata.name());
    let (kind, resource) = (Kind::MANAGED_RESOURCE, resource_name(name));
    let live: Option<ManagedResource> = seed.get(&kind, namespace, &resource).await?;
    if let Some(live) = live.filter(|live| !live.metadata.is_deleting()) {
        if live.spec.keep_objects != keep_objects {
            let patch = json!({"spec": {"keepObjects": keep_objects}});
            let _: Stored = seed.patch(&kind, namespace, &resource, &patch).await?;
        }
        seed.delete(&kind, namespace, &resource, None).await?;
    }
    for secret in [resource, secret_name(name)] {
        seed.delete(&Kind::SECRET, namespace, &secret, None).await?;
    }
    Ok(())
}

/// The namespace and roles for the shoot. All are cluster-scoped, because gardener-resource-manager
/// serves no namespaces but Gardener's own.
fn shoot_objects(name: &str) -> [Value; 4] {
    let rbac = |kind: &str, name: &str, mut object: Value| {
        object["apiVersion"] = format!("{RBAC}/v1").into();
        object["kind"] = kind.into();
        object["metadata"] = json!({"name": name});
        object
    };
    let write = ["get", "create", "patch", "delete"];
    let follow = ["get", "list", "watch", "create", "patch", "delete"];
    let inside = json!({"rules": [
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": follow},
        {"apiGroups": [""], "resources": ["services"], "verbs": write},
    ]});
    let outside = json!({"rules": [
        {"apiGroups": [""], "resources": ["namespaces"], "resourceNames": [name], "verbs": ["get"]},
        {"apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"], "resourceNames": [name], "verbs": write},
        {"apiGroups": [""], "resources": ["persistentvolumes"], "verbs": follow},
        {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "patch"]},
        {"apiGroups": [RBAC], "resources": ["rolebindings"], "resourceNames": [name], "verbs": ["get", "create", "patch"]},
        {"apiGroups": [RBAC], "resources": ["clusterroles"], "resourceNames": [inner_role(name)], "verbs": ["bind"]},
    ]});
    // The servers mount a folder of their host.
    let labels = json!({"pod-security.kubernetes.io/enforce": "privileged"});
    [
        Kind::NAMESPACE.manifest(&json!({"metadata": {"name": name, "labels": labels}})),
        rbac("ClusterRole", &inner_role(name), inside),
        rbac("ClusterRole", name, outside),
        rbac("ClusterRoleBinding", name, binding(name, name)),
    ]
}

/// The role for the StorageCluster's own namespace.
fn inner_role(name: &str) -> String {
    format!("{name}:namespace")
}

fn binding(role: &str, account: &str) -> Value {
    json!({
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "ServiceAccount", "namespace": "kube-system", "name": account}],
    })
}

/// Binds our ServiceAccount to its role within the StorageCluster's namespace.
pub(super) async fn bind_role(ctx: &ShootContext<'_>) -> Result<(), Error> {
    const KIND: Kind = Kind::new(
        "rbac.authorization.k8s.io/v1",
        "RoleBinding",
        "rolebindings",
    );
    let (name, kind) = (ctx.name(), KIND);
    let binding = binding(&inner_role(name), name);
    ctx.ensure(&kind, name, None, &binding).await.map(drop)
}
