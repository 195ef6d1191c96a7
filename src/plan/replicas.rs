//! How many machines each zone of a pool should have now.
//!
//! A number within the bounds is the autoscaler's decision and stays. When zones are added, the
//! bounds of the old ones fall. Take one zone with 12 machines and bounds 1..30, which becomes
//! three zones with 1..10, 0..10 and 0..10. The first must lose two machines, so the new zones are
//! created with one each and marked as arriving, and the first keeps its 12 until they are there.

use super::zone::Zone;
use crate::api::{Meta, names};
use crate::machines::{Observed, detached};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Size {
    pub(super) replicas: i32,
    /// Its replicas once the pool's new zones have arrived.
    pub(super) final_replicas: i32,
    /// Other zones are waiting for this one before they shrink.
    pub(super) arriving: bool,
}

/// The size of each of the pool's zones.
pub(super) fn sizes(pool: &[Zone], observed: &Observed, hibernating: bool) -> Vec<Size> {
    if hibernating {
        return vec![
            Size {
                replicas: 0,
                final_replicas: 0,
                arriving: false
            };
            pool.len()
        ];
    }
    let live = |zone: &Zone| observed.deployments.get(zone.deployment_name());
    // A detached machine does not count against the maximum.
    let maximum = |zone: &Zone| {
        let detached = live(zone).map_or(0, |d| detached::running(d, &observed.snapshot).len());
        (zone.bounds.maximum).saturating_add(detached.try_into().unwrap_or(0))
    };
    let replicas = |zone: &Zone| live(zone).map_or(0, |d| d.spec.replicas);
    let bounded = |zone: &Zone| replicas(zone).min(maximum(zone)).max(zone.bounds.minimum);
    let excess = |zone: &Zone| replicas(zone).saturating_sub(maximum(zone)).max(0);
    let displaced = pool.iter().map(excess).fold(0, i32::saturating_add);

    let mut sizes: Vec<Size> = pool
        .iter()
        .map(|zone| Size {
            replicas: bounded(zone),
            final_replicas: bounded(zone),
            arriving: displaced > 0
                && live(zone).is_none_or(|d| {
                    d.metadata.annotation(names::ARRIVING).is_some()
                        && d.status.available_replicas < d.spec.replicas
                }),
        })
        .collect();

    let arriving = sizes
        .iter()
        .filter(|size| size.arriving)
        .map(|size| size.replicas);
    let mut missing = displaced
        .saturating_sub(arriving.fold(0, i32::saturating_add))
        .max(0);
    let mut new_zones =
        i32::try_from(pool.iter().filter(|z| live(z).is_none()).count()).unwrap_or(i32::MAX);
    for (zone, size) in pool
        .iter()
        .zip(&mut sizes)
        .filter(|(zone, _)| live(zone).is_none())
    {
        let share = missing / new_zones + i32::from(missing % new_zones > 0);
        let extra = share.min(zone.bounds.maximum - size.replicas);
        size.replicas += extra;
        size.final_replicas = size.replicas;
        size.arriving &= size.replicas > 0;
        (missing, new_zones) = (missing - extra, new_zones - 1);
    }

    if sizes.iter().any(|size| size.arriving) {
        for (zone, size) in pool.iter().zip(&mut sizes) {
            size.replicas += excess(zone);
        }
    }
    sizes
}
