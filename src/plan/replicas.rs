//! How many machines each zone of a pool should have now.
//!
//! A number within the bounds is the autoscaler's decision and stays. When zones are added, the
//! bounds of the old ones fall. Take one zone with 12 machines and bounds 1..30, which becomes
//! three zones with 1..10, 0..10 and 0..10. The first must lose two machines, so the new zones are
//! created with one each and marked as arriving, and the first keeps its 12 until they are there.

use super::{Group, Observed};
use crate::api::{Meta, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Size {
    pub(super) replicas: i32,
    /// Other zones are waiting for this one before they shrink.
    pub(super) arriving: bool,
}

/// The size of each of the pool's groups.
pub(super) fn sizes(pool: &[Group], observed: &Observed, hibernating: bool) -> Vec<Size> {
    if hibernating {
        return vec![
            Size {
                replicas: 0,
                arriving: false
            };
            pool.len()
        ];
    }
    let live = |group: &Group| observed.deployments.get(group.name());
    let excess = |group: &Group| {
        live(group).map_or(0, |d| {
            d.spec.replicas.saturating_sub(group.bounds.maximum).max(0)
        })
    };
    let displaced = pool.iter().map(excess).fold(0, i32::saturating_add);

    let mut sizes: Vec<Size> = pool
        .iter()
        .map(|group| Size {
            replicas: live(group)
                .map_or(0, |d| d.spec.replicas)
                .min(group.bounds.maximum)
                .max(group.bounds.minimum),
            arriving: displaced > 0
                && live(group).is_none_or(|d| {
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
        i32::try_from(pool.iter().filter(|g| live(g).is_none()).count()).unwrap_or(i32::MAX);
    for (group, size) in pool
        .iter()
        .zip(&mut sizes)
        .filter(|(group, _)| live(group).is_none())
    {
        let share = missing / new_zones + i32::from(missing % new_zones > 0);
        let extra = share.min(group.bounds.maximum - size.replicas);
        size.replicas += extra;
        size.arriving &= size.replicas > 0;
        (missing, new_zones) = (missing - extra, new_zones - 1);
    }

    if sizes.iter().any(|size| size.arriving) {
        for (group, size) in pool.iter().zip(&mut sizes) {
            size.replicas += excess(group);
        }
    }
    sizes
}
