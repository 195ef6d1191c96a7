//! Holds a pool in which a deployment with machines would be pointed at another zone.
//!
//! A zone's position names its deployment and is not hashed. After a swap the machines would stay
//! where they are, under a class, labels and a node group that say otherwise.

use crate::api::names;
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::{Guard, Hold};
use crate::plan::situation::Situation;

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let changes = disruptions.iter();
    let changes = changes.filter(|d| matches!(d.kind, DisruptionKind::ZoneChange { .. }));
    let hold = |change: &Disruption| {
        let (pool, key) = (change.pool.as_deref()?, names::ACCEPT_ZONE_CHANGE);
        let way_out = format!(
            "keep the order of the zones and only append to it, or move to a new pool, or \
             annotate the Worker with {key}={pool} "
        );
        let hold = Hold::new(Guard::ZoneChange, change.to_string(), way_out).of_pool(pool);
        Some(hold.waived_if(situation.consents.lists(key, pool)))
    };
    let mut holds: Vec<Hold> = changes.filter_map(hold).collect();
    holds.dedup_by(|a, b| a.pool == b.pool);
    holds
}
