//! Holds a restore that would leave VMs without their Machines, or shrink a pool.

use crate::api::names;
use crate::plan::disruption::{Disruption, DisruptionKind, Unrestored};
use crate::plan::hold::{Guard, Hold};
use crate::plan::situation::Situation;

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let key = names::ACCEPT_MISSING_MACHINES;
    let hold = |disruption: &Disruption| {
        let why = match &disruption.kind {
            DisruptionKind::Orphaning(why) => why,
            DisruptionKind::Shrink { .. } => return shrink(disruption, situation),
            _ => return None,
        };
        let (fact, way_out) = match why {
            Unrestored::InvalidPool => ("a pool is invalid", "correct it".into()),
            Unrestored::NoPool => (
                "machines were saved, and the Worker has no pool to make their class from",
                "add a pool".into(),
            ),
            Unrestored::NoState => (
                "the shoot is awake, and neither status.state nor ShootState holds its machines",
                format!(
                    "have Gardener restore the state again, or check the controller's \
                     --garden-kubeconfig. If the machines are truly gone, annotate the Worker \
                     with {key}=true "
                ),
            ),
        };
        let reason = format!("nothing is restored, because {fact}, and {disruption}");
        let consent = *why == Unrestored::NoState && situation.consents.lists(key, "true");
        Some(Hold::new(Guard::Restore, reason, way_out).waived_if(consent))
    };
    disruptions.iter().filter_map(hold).collect()
}

/// A move edits no pool, so the controller of the last seed must have had other bounds than ours.
fn shrink(disruption: &Disruption, situation: &Situation) -> Option<Hold> {
    situation.reconcile()?.restore?;
    let key = names::ACCEPT_TAKE_OVER;
    let reason = format!("{disruption}, although a restore changes no pool");
    let way_out = format!("raise the pool's maximum, or annotate the Worker with {key}=true ");
    let hold = Hold::new(Guard::TakeOver, reason, way_out).of_pool(disruption.pool.as_ref()?);
    Some(hold.waived_if(situation.consents.lists(key, "true")))
}
