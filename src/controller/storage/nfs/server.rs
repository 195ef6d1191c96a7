//! The Deployment and the Service of one NFS server.

use serde_json::{Value, json};

use super::ganesha::{self, PORT, ROOT};
use crate::api::storage::Spec;
use crate::controller::storage::Error;
use crate::controller::storage::context::NO_CLEANUP;

/// On a Deployment: the numbers of its exports.
const EXPORT_IDS: &str = "gardener-worker.extensions.gardener.cloud/export-ids";

/// The start script. Its arguments are the exports, which it creates writable for any user.
const START: &str = "mkdir -p -m 0777 \"$@\" && mkdir -p .recovery && \
    printf %s \"$GANESHA_CONF\" >/run/ganesha.conf && \
    exec ganesha.nfsd -F -L STDOUT -f /run/ganesha.conf -p /run/ganesha.pid";

/// What Ganesha needs to open files by their handles, and to act as each client's user.
const CAPABILITIES: [&str; 7] = [
    "CHOWN",
    "DAC_OVERRIDE",
    "DAC_READ_SEARCH",
    "FOWNER",
    "FSETID",
    "SETGID",
    "SETUID",
];

pub(super) fn checked_image<'a>(field: &str, image: &'a str) -> Result<&'a str, Error> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-/:@".contains(c);
    if image.is_empty() || !image.chars().all(allowed) {
        let cure = "write one such as registry.example.com/nfs-ganesha:4.3";
        return Err(Error::field(field, format!("it is no image; {cure}")));
    }
    Ok(image)
}

pub(super) fn check_path(path: &str) -> Result<(), Error> {
    let parts = path.strip_prefix('/').map(|rest| rest.split('/'));
    if parts.is_some_and(|mut parts| parts.all(|part| !matches!(part, "" | "." | ".."))) {
        return Ok(());
    }
    let problem = "it is no plain absolute path; create the StorageCluster again with one such as \
                   /var/lib/worker-storage";
    Err(Error::field("spec.path", problem))
}

fn selector(name: &str) -> Value {
    json!({"app.kubernetes.io/name": "nfs-ganesha", "app.kubernetes.io/instance": name})
}

/// Builds a server's Deployment. The pod holds the configuration, so a change restarts it.
pub(super) fn deployment(
    name: &str,
    host: &str,
    image: &str,
    spec: &Spec,
    old: Option<&Value>,
) -> Value {
    let ids = old.and_then(|old| old["metadata"]["annotations"][EXPORT_IDS].as_str());
    let ids = ids.and_then(|text| serde_json::from_str(text).ok());
    let ids = ganesha::ids(&spec.exports, &ids.unwrap_or_default());
    let mut exports = spec.exports.clone();
    exports.sort_by(|a, b| a.name.cmp(&b.name));
    let container = json!({
        "name": "ganesha",
        "image": image,
        "workingDir": ROOT,
        "command": ["sh", "-c", START, "ganesha"],
        "args": ids.keys().collect::<Vec<_>>(),
        "env": [
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            {"name": "GANESHA_CONF", "value": ganesha::config("$(POD_IP)", &exports, &ids)},
        ],
        "ports": [{"name": "nfs", "containerPort": PORT, "protocol": "TCP"}],
        "readinessProbe": {"tcpSocket": {"port": "nfs"}, "periodSeconds": 5},
        "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}},
        "securityContext": {
            "runAsUser": 0,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"], "add": CAPABILITIES},
        },
        "volumeMounts": [{"name": "data", "mountPath": ROOT}, {"name": "run", "mountPath": "/run"}],
    });
    let mut labels = selector(name);
    labels[NO_CLEANUP] = "true".into();
    let on_host = json!({"key": "metadata.name", "operator": "In", "values": [host]});
    json!({
        "metadata": {"annotations": {EXPORT_IDS: json!(ids).to_string()}},
        "spec": {
            "replicas": 1,
            "revisionHistoryLimit": 1,
            // Two servers must never share a folder.
            "strategy": {"type": "Recreate"},
            "selector": {"matchLabels": selector(name)},
            "template": {
                "metadata": {
                    "labels": labels,
                    // Otherwise the autoscaler would keep the node for this pod, even without a
                    // claim.
                    "annotations": {"cluster-autoscaler.kubernetes.io/daemonset-pod": "true"},
                },
                "spec": {
                    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
                        "nodeSelectorTerms": [{"matchFields": [on_host]}],
                    }}},
                    // It can run nowhere else, and its clients need it on a cordoned node too.
                    "tolerations": [{"operator": "Exists"}],
                    "automountServiceAccountToken": false,
                    "containers": [container],
                    "volumes": [
                        {"name": "data", "hostPath": {"path": spec.path, "type": "DirectoryOrCreate"}},
                        {"name": "run", "emptyDir": {}},
                    ],
                },
            },
        },
    })
}

pub(super) fn service(name: &str) -> Value {
    json!({"spec": {
        "selector": selector(name),
        "ports": [{"name": "nfs", "port": PORT, "protocol": "TCP"}],
    }})
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_path_is_a_folder_below_the_root() {
        super::check_path("/mnt/data disk/a").unwrap();
        for path in ["", "/", "data", "/a/../..", "/a//b", "/a/"] {
            assert!(super::check_path(path).is_err(), "{path}");
        }
    }
}
