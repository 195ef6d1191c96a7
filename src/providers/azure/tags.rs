//! The tags of a VM.

use crate::api::{Labels, Pool};
use crate::delegate::Input;

/// The tag by which the driver finds the shoot's VMs.
pub(super) fn cluster_tag(input: &Input) -> String {
    tag_name(&format!("kubernetes.io-cluster-{}", input.technical_id()))
}

/// Both tags that a VM of the driver has.
pub(super) fn of_driver(input: &Input) -> [String; 2] {
    [cluster_tag(input), "kubernetes.io-role-node".into()]
}

pub(super) fn of_vm(input: &Input, pool: &Pool) -> Labels {
    let mut tags = Labels::from([("Name".into(), input.technical_id().into())]);
    tags.extend(of_driver(input).map(|key| (key, "1".into())));
    let labels = pool.labels.iter();
    tags.extend(labels.map(|(key, value)| (tag_name(key), value.clone())));
    tags
}

/// Turns a label's key into the name of a tag, without the characters that Azure forbids.
fn tag_name(label: &str) -> String {
    let forbidden = ['<', '>', '%', '\\', '&', '?', '/', ' '];
    label.to_lowercase().replace(forbidden, "_")
}
