//! Who is bound to which role in a shoot.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::Error;
use crate::api::Kind;
use crate::api::json::{items, text};
use crate::client::Client;

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const CLUSTER_BINDING: Kind = Kind::global(RBAC, "ClusterRoleBinding", "clusterrolebindings");
const BINDING: Kind = Kind::new(RBAC, "RoleBinding", "rolebindings");

#[derive(Debug, Serialize)]
pub(crate) struct Access {
    /// The API server that was asked.
    pub(crate) server: String,
    pub(crate) users: Vec<Subject>,
    pub(crate) groups: Vec<Subject>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) grants: Vec<Grant>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grant {
    pub(crate) role: String,
    pub(crate) role_kind: String,
    /// `None` for the whole cluster.
    pub(crate) namespace: Option<String>,
    pub(crate) binding: String,
}

pub(crate) async fn read(shoot: &Client) -> Result<Access, Error> {
    let (mut bindings, namespaced) = tokio::try_join!(
        shoot.list::<Value>(const { &CLUSTER_BINDING }, None, ""),
        shoot.list::<Value>(const { &BINDING }, None, ""),
    )?;
    bindings.extend(namespaced);
    Ok(Access {
        server: shoot.address().into(),
        users: subjects(&bindings, "User"),
        groups: subjects(&bindings, "Group"),
    })
}

/// By name, with those of Kubernetes itself last.
fn subjects(bindings: &[Value], kind: &str) -> Vec<Subject> {
    let mut grants: BTreeMap<String, Vec<Grant>> = BTreeMap::new();
    for binding in bindings {
        let (metadata, role) = (&binding["metadata"], &binding["roleRef"]);
        let bound = items(&binding["subjects"]).filter(|subject| subject["kind"] == kind);
        for name in bound.filter_map(|subject| text(&subject["name"])) {
            grants.entry(name).or_default().push(Grant {
                role: text(&role["name"]).unwrap_or_default(),
                role_kind: text(&role["kind"]).unwrap_or_default(),
                namespace: text(&metadata["namespace"]),
                binding: text(&metadata["name"]).unwrap_or_default(),
            });
        }
    }
    let subjects = grants.into_iter();
    let mut subjects: Vec<_> = subjects
        .map(|(name, grants)| Subject { name, grants })
        .collect();
    subjects.sort_by_key(|subject| subject.name.starts_with("system:"));
    subjects
}
