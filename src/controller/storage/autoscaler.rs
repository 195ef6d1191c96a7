//! Tells the cluster autoscaler to leave a node that has bound volumes.

use std::collections::BTreeSet;

use serde_json::json;

use super::Error;
use super::context::ShootContext;
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::plan::merge_patch;

const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

/// Annotates the node so that the autoscaler keeps it while it is `needed`, or takes that back.
pub(super) async fn keep(
    ctx: &ShootContext<'_>,
    node: &ObjectMeta,
    needed: bool,
) -> Result<(), Error> {
    let next = annotated(node, ctx.cluster.metadata.name(), needed);
    if let Some(mut patch) = merge_patch(&json!(node), &json!(next)) {
        patch["resourceVersion"] = json!(node.resource_version);
        let patch = json!({"metadata": patch});
        (ctx.shoot
            .patch_metadata(&Kind::NODE, "", node.name(), &patch))
        .await?;
        tracing::info!(node = node.name(), needed, "told the autoscaler");
    }
    Ok(())
}

/// Returns the node's metadata with both annotations updated. Ours lists the StorageClusters that
/// need the node; without it, the autoscaler's annotation is someone else's and stays.
fn annotated(node: &ObjectMeta, cluster: &str, needed: bool) -> ObjectMeta {
    let mut next = node.clone();
    let list = node.annotation(names::STORAGE_KEEPS);
    let mut holders: BTreeSet<&str> = list.iter().flat_map(|list| list.split(',')).collect();
    let foreign = list.is_none() && node.annotation(SCALE_DOWN_DISABLED) == Some("true");
    if needed && !foreign {
        holders.insert(cluster);
    } else if !holders.remove(cluster) {
        return next;
    }
    let list = Some(Vec::from_iter(holders).join(",")).filter(|list| !list.is_empty());
    next.annotate(SCALE_DOWN_DISABLED, list.as_ref().map(|_| "true".into()));
    next.annotate(names::STORAGE_KEEPS, list);
    next
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removes_only_what_it_has_set_and_nobody_needs() {
        let (yes, no) = (Some("true"), Some("false"));
        for (before, needed, after) in [
            ((None, None), true, (yes, Some("a"))),
            ((None, None), false, (None, None)),
            ((yes, Some("a")), false, (None, None)),
            ((None, Some("a")), true, (yes, Some("a"))),
            ((yes, None), true, (yes, None)),
            ((yes, None), false, (yes, None)),
            ((no, None), true, (yes, Some("a"))),
            ((no, None), false, (no, None)),
            ((yes, Some("b")), true, (yes, Some("a,b"))),
            ((yes, Some("a,b")), false, (yes, Some("b"))),
        ] {
            let mut node = ObjectMeta::default();
            node.annotate(SCALE_DOWN_DISABLED, before.0.map(Into::into));
            node.annotate(names::STORAGE_KEEPS, before.1.map(Into::into));
            let node = annotated(&node, "a", needed);
            let found = [SCALE_DOWN_DISABLED, names::STORAGE_KEEPS].map(|key| node.annotation(key));
            assert_eq!(<(_, _)>::from(found), after, "{before:?} {needed}");
        }
    }
}
