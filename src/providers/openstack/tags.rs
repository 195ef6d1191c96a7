//! The metadata of a server.

use super::config::WorkerConfig;
use crate::api::{Labels, Pool};
use crate::delegate::Input;

/// The key by which MCM's driver knows the shoot's servers.
pub(super) fn cluster_tag(input: &Input) -> String {
    format!("kubernetes.io-cluster-{}", input.technical_id())
}

/// Both keys that a server of the driver has.
pub(super) fn of_driver(input: &Input) -> [String; 2] {
    [cluster_tag(input), "kubernetes.io-role-node".into()]
}

/// A server's metadata. Later entries win.
pub(super) fn of_server(input: &Input, pool: &Pool, config: &WorkerConfig) -> Labels {
    let legal = |c: char| c.is_ascii_alphanumeric() || "-_:. ".contains(c);
    let own = config.machine_labels.iter().map(|l| (&l.name, &l.value));
    let labels = pool.labels.iter().chain(own);
    let labels = labels.map(|(key, value)| (key.replace(|c| !legal(c), "-"), value.clone()));
    let mut tags = Labels::new();
    tags.extend(labels.chain(of_driver(input).map(|key| (key, "1".into()))));
    tags
}
