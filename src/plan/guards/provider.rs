//! Holds a command that would remove a machine which its provider wants to keep.

use crate::plan::disruption::Disruption;
use crate::plan::hold::Hold;
use crate::plan::situation::{Situation, Veto};

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let removes = disruptions.iter().any(Disruption::takes_machines);
    let Some(request) = situation.command().filter(|_| removes) else {
        return Vec::new();
    };
    let head = request.overview.head.as_ref();
    let provider = head.map_or("", |head| &head.spec.provider_type);
    let refusal = |Veto { machine, error }: &Veto| {
        let reason = format!("provider {provider} keeps {machine}: {error}");
        Hold::refusal(reason, "then run the command again")
    };
    match request.vetoes {
        Ok(vetoes) => vetoes.iter().map(refusal).collect(),
        Err(why) => {
            let reason = format!("cannot ask the provider: {why}");
            vec![situation.caution(reason, "it may have a reason to keep these machines")]
        }
    }
}
