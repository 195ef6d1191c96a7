//! What the controller must be allowed to do. A test holds the chart's RBAC to this list.

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::finding::{Finding, Topic};
use super::preflight::Preflight;
use crate::ops::PARALLEL;

/// The API group, the resources, the one name or none, and the verbs.
type Rule = (&'static str, &'static str, &'static str, &'static str);

const EXTENSIONS: &str = "extensions.gardener.cloud";
const OURS: &str = "gardener-worker.extensions.gardener.cloud";
const RBAC: &str = "rbac.authorization.k8s.io";
const MCM: &str = crate::api::names::MCM;
const POLICY_CRD: &str = "rolloutpolicies.gardener-worker.extensions.gardener.cloud";
const APPLY: &str = "get create patch delete";

#[rustfmt::skip]
const ALWAYS: &[Rule] = &[
    (EXTENSIONS, "workers", "", "list watch patch"),
    (EXTENSIONS, "workers/status", "", "patch"),
    (EXTENSIONS, "clusters", "", "get list watch"),
    ("machine.sapcloud.io", "machineclasses machinedeployments machinesets machines", "", "list watch create patch delete"),
    ("machine.sapcloud.io", "machinesets/status", "", "patch"),
    ("resources.gardener.cloud", "managedresources", "", "get list watch create patch delete"),
    ("", "secrets", "", "get list watch create patch delete"),
    ("", "events", "", "create"),
    ("", "configmaps", crate::api::names::HISTORY, "get list create patch"),
    ("", "pods", "", "list delete"),
    ("apps", "deployments", MCM, "get patch"),
    ("apps", "deployments", "", "list"),
    ("coordination.k8s.io", "leases", "", "list"),
    (OURS, "rolloutpolicies", "", "list watch"),
    (OURS, "rolloutpolicies/status", "", "patch"),
    ("apiextensions.k8s.io", "customresourcedefinitions", POLICY_CRD, "list watch"),
];

#[rustfmt::skip]
const TO_DEPLOY_MCM: &[Rule] = &[
    ("", "namespaces", "", "get"),
    ("", "pods", "", "watch"),
    ("apps", "deployments", MCM, "watch create delete"),
    ("apps", "deployments", "cluster-autoscaler", "get patch"),
    ("", "services serviceaccounts", MCM, APPLY),
    ("", "configmaps", "machine-controller-manager-monitoring-config", APPLY),
    ("policy", "poddisruptionbudgets", MCM, APPLY),
    ("autoscaling.k8s.io", "verticalpodautoscalers", "machine-controller-manager-vpa", APPLY),
    (RBAC, "roles", MCM, "get create patch delete escalate bind"),
    (RBAC, "rolebindings", MCM, APPLY),
    (RBAC, "clusterroles clusterrolebindings", "", APPLY),
];

#[rustfmt::skip]
const FOR_STORAGE: &[Rule] = &[
    (OURS, "storageclusters", "", "get list watch create patch"),
    (OURS, "storageclusters/status", "", "patch"),
];

const IN_OWN_NAMESPACE: &[Rule] = &[("coordination.k8s.io", "leases", "", "get create patch")];

const CLUSTER_SCOPED: [&str; 5] = [
    "clusters",
    "customresourcedefinitions",
    "rolloutpolicies",
    "clusterroles",
    "clusterrolebindings",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Permission<'a> {
    group: &'a str,
    resource: &'a str,
    name: &'a str,
    verb: &'a str,
}

fn needed(deploys_mcm: bool, storage: bool) -> Vec<Permission<'static>> {
    let for_mcm = TO_DEPLOY_MCM.iter().filter(|_| deploys_mcm);
    let optional = for_mcm.chain(FOR_STORAGE.iter().filter(|_| storage));
    let mut all = Vec::new();
    for &(group, resources, name, verbs) in ALWAYS.iter().chain(optional).chain(IN_OWN_NAMESPACE) {
        for resource in resources.split(' ') {
            all.extend(verbs.split(' ').map(|verb| Permission {
                group,
                resource,
                name,
                verb,
            }));
        }
    }
    all
}

/// One finding for each resource on which verbs are missing.
pub(super) async fn check(preflight: &Preflight<'_>) -> Vec<Finding> {
    let answers = stream::iter(needed(preflight.deploys_mcm, preflight.storage)).map(
        |permission| async move {
            let attributes = attributes(preflight, permission);
            let allowed = preflight.controller.allows(&attributes).await;
            allowed.map(|allowed| (!allowed).then_some(permission))
        },
    );
    let answers: Vec<_> = answers.buffered(PARALLEL).collect().await;
    let mut denied: Vec<Permission> = match answers.into_iter().collect::<Result<Vec<_>, _>>() {
        Ok(answers) => answers.into_iter().flatten().collect(),
        Err(error) => return Finding::all(Topic::Permissions, &error.explain()),
    };
    let target = |p: &Permission<'static>| (p.group, p.resource, p.name);
    denied.sort_by_key(target);
    let who = preflight.user.unwrap_or("this user");
    let cure = match preflight.user {
        Some(_) if preflight.storage => {
            "grant it; with storage.enabled, the chart's RBAC has every rule"
        }
        Some(_) => "grant it; the chart's RBAC has every rule",
        None => "grant it, or name the controller's user with --as",
    };
    let finding = |missing: &[Permission]| {
        let first = missing.first()?;
        let verbs: Vec<&str> = missing.iter().map(|p| p.verb).collect();
        let group = Some(first.group).filter(|group| !group.is_empty());
        let group = group.map(|g| format!(" ({g})")).unwrap_or_default();
        let name = Some(first.name).filter(|name| !name.is_empty());
        let name = name.map(|n| format!(" named {n}")).unwrap_or_default();
        let (verbs, resource) = (verbs.join(", "), first.resource);
        let problem = format!("{who} may not {verbs} {resource}{group}{name}");
        Some(Finding::error(Topic::Permissions, problem, cure))
    };
    let by_target = denied.chunk_by(|a, b| target(a) == target(b));
    by_target.filter_map(finding).collect()
}

fn attributes(preflight: &Preflight<'_>, permission: Permission) -> Value {
    let parts = permission.resource.split_once('/');
    let (resource, subresource) = parts.unwrap_or((permission.resource, ""));
    let namespace = if permission.resource == "leases" && permission.verb == "list" {
        None
    } else if IN_OWN_NAMESPACE.iter().any(|rule| rule.1 == resource) {
        let account = (preflight.user).and_then(|u| u.strip_prefix("system:serviceaccount:"));
        let home = account.and_then(|account| account.split(':').next());
        Some(home.unwrap_or(preflight.seed.default_namespace()))
    } else {
        (preflight.namespace).filter(|_| !CLUSTER_SCOPED.contains(&resource))
    };
    json!({
        "group": permission.group,
        "resource": resource,
        "subresource": subresource,
        "name": permission.name,
        "verb": permission.verb,
        "namespace": namespace,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::*;
    use crate::api::json::items;
    use crate::chart::{Capabilities, Chart, Release};

    fn words(list: &Value) -> Vec<&str> {
        let words: Vec<&str> = items(list).filter_map(Value::as_str).collect();
        if words.is_empty() { vec![""] } else { words }
    }

    #[test]
    fn the_chart_grants_exactly_these() {
        let folder = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/charts/gardener-extension-worker"
        );
        let chart = Chart::load(Path::new(folder)).unwrap();
        for (mode, storage) in [("auto", false), ("external", false), ("external", true)] {
            let values = json!({"mcm": {"mode": mode}, "storage": {"enabled": storage}});
            let rendered = chart.render(&Release::new("r", "n"), &values, &Capabilities::default());
            let objects = rendered.unwrap().objects().unwrap();
            let mut granted = BTreeSet::new();
            for rule in objects.iter().flat_map(|object| items(&object["rules"])) {
                for group in words(&rule["apiGroups"]) {
                    for resource in words(&rule["resources"]) {
                        for name in words(&rule["resourceNames"]) {
                            let verbs = words(&rule["verbs"]).into_iter();
                            granted.extend(verbs.map(|verb| Permission {
                                group,
                                resource,
                                name,
                                verb,
                            }));
                        }
                    }
                }
            }
            let needed: BTreeSet<Permission> =
                needed(mode == "auto", storage).into_iter().collect();
            let differing: Vec<_> = granted.symmetric_difference(&needed).collect();
            assert!(differing.is_empty(), "with mcm.mode {mode}: {differing:#?}");
        }
    }
}
