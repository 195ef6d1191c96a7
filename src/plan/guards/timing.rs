//! Holds a command while the Worker or MCM is in no state to follow it.

use crate::api::Meta;
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::Hold;
use crate::plan::situation::Situation;

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    use DisruptionKind::{Cordon, Detachment, Replacement, Roll};
    let Some(request) = situation.command().filter(|_| !disruptions.is_empty()) else {
        return Vec::new();
    };
    let overview = request.overview;
    let mut kinds = disruptions.iter().map(|disruption| &disruption.kind);
    let creates =
        (kinds.clone()).any(|kind| matches!(kind, Detachment | Replacement | Roll { .. }));
    let deleted = (overview.head.as_ref()).is_some_and(|head| head.metadata.is_deleting());

    let mut holds = Vec::new();
    if overview.ambiguous {
        holds.push(Hold::refusal(
            format!(
                "{} has several Workers, and no controller has taken on any, so it cannot be told \
                 which machines are wanted",
                overview.namespace
            ),
            "delete all Workers but one",
        ));
    } else if overview.is_moving() {
        let reason = "the shoot is moving between seeds";
        holds.push(Hold::refusal(reason, "wait until it is restored"));
    } else if creates && deleted {
        let reason = "the Worker is being deleted, so no machine would be created";
        holds.push(Hold::refusal(reason, "wait until it is gone"));
    }
    if request.mcm.is_some_and(|mcm| mcm.replicas() == 0) && kinds.any(|kind| *kind != Cordon) {
        let reason = "machine-controller-manager is scaled to 0, so nothing would follow";
        holds.push(situation.caution(reason, "see `status`"));
    }
    holds
}
