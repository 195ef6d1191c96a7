//! Holds whatever would destroy bound volumes, until someone accepts that.
//!
//! A Worker's consent is a code that is derived from the step and from the claims. A later roll, or
//! a claim that has been bound since, has another code.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::api::names;
use crate::api::storage::BoundVolume;
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::{Guard, Hold};
use crate::plan::situation::{CommandRequest, Intent, Situation};
use crate::text::{digest, listed};

const WAY_OUT: &str = "move the data and delete the claims";

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    match situation.intent {
        Intent::Reconcile(_) => for_worker(disruptions, situation),
        Intent::Command(request) => for_command(disruptions, &request, situation),
        // Gardener has had the deletion of the shoot confirmed, and nothing can take it back.
        Intent::Delete { .. } | Intent::Supervise(_) => Vec::new(),
    }
}

fn endangered<'a>(disruption: &Disruption, volumes: &'a [BoundVolume]) -> Vec<&'a BoundVolume> {
    volumes.iter().filter(|v| disruption.endangers(v)).collect()
}

fn for_worker(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let key = names::ACCEPT_VOLUME_LOSS;
    let mut granted = BTreeSet::new();
    let mut refused: BTreeMap<&str, Vec<(String, String)>> = BTreeMap::new();
    for disruption in disruptions {
        let lost = endangered(disruption, situation.volumes);
        let Some(first) = lost.first() else { continue };
        let code = code(disruption, &lost);
        if situation.consents.lists(key, &code) {
            granted.insert(code);
        } else {
            let text = format!(
                "{} would destroy {}",
                step(disruption),
                listed(&lost, 5, ", ")
            );
            refused.entry(&first.pool).or_default().push((code, text));
        }
    }
    let hold = |(pool, losses): (&str, Vec<(String, String)>)| {
        let (mut codes, texts): (Vec<_>, Vec<_>) = losses.into_iter().unzip();
        // The annotation is overwritten as a whole, and must not take back another pool's consent.
        codes.extend(granted.iter().cloned());
        let codes = codes.join(",");
        let way_out =
            format!("{WAY_OUT}, or accept the loss by annotating the Worker with {key}={codes} ");
        Hold::new(Guard::BoundVolumes, texts.join(", and "), way_out).of_pool(pool)
    };
    refused.into_iter().map(hold).collect()
}

/// Describes a disruption for the consent code. Operators store codes, so the words never change.
fn step(disruption: &Disruption) -> String {
    let name = &disruption.deployment;
    match &disruption.kind {
        _ if name.is_empty() => "deleting the machines of no deployment".into(),
        DisruptionKind::Roll { to, .. } => format!("rolling {name} to class {to}"),
        DisruptionKind::InPlaceSurge { to } => {
            format!("updating {name} in place to class {to} with a maxSurge above 0")
        }
        DisruptionKind::Shrink { to, .. } => format!("scaling {name} down to {to}"),
        DisruptionKind::Hibernation => format!("scaling {name} down to 0"),
        _ => format!("deleting {name}"),
    }
}

fn code(disruption: &Disruption, lost: &[&BoundVolume]) -> String {
    let identity = |volume: &&BoundVolume| match &volume.volume {
        Some(name) => json!([name, volume.claim, volume.claim_uid]).to_string(),
        None => json!([volume.storage_cluster, disruption.machines]).to_string(),
    };
    let lost: BTreeSet<String> = lost.iter().map(identity).collect();
    digest(&json!([step(disruption), lost]).to_string())
}

fn for_command(
    disruptions: &[Disruption],
    request: &CommandRequest,
    situation: &Situation,
) -> Vec<Hold> {
    let mut holds = Vec::new();
    for disruption in disruptions.iter().filter(|d| d.takes_machines()) {
        for machine in &disruption.machines {
            let all = situation.volumes.iter();
            let lost = all.filter(|volume| volume.is_on(machine, disruption.pool.as_deref()));
            let lost: Vec<&BoundVolume> = lost.collect();
            let reason = format!(
                "removing {machine} would destroy {}",
                listed(&lost, 5, ", ")
            );
            holds.extend(
                (!lost.is_empty()).then(|| Hold::new(Guard::BoundVolumes, reason, WAY_OUT)),
            );
        }
    }
    let unread = request.overview.storage_error.as_ref();
    if let Some(error) = unread.filter(|_| disruptions.iter().any(Disruption::takes_machines)) {
        let reason = format!("bound volumes are unknown: {error}");
        holds.push(Hold::new(Guard::BoundVolumes, reason, "then try again"));
    }
    let consent = situation.consents.any_volume_loss;
    holds.into_iter().map(|h| h.waived_if(consent)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{Meta, ObjectMeta};
    use crate::machines::Observed;
    use crate::plan::{Consents, Desired, Reconcile};

    fn bound(machine: &str, uid: &str) -> BoundVolume {
        BoundVolume {
            volume: Some(format!("on-{machine}")),
            claim: Some("app/data".into()),
            claim_uid: Some(uid.into()),
            machine: Some(machine.into()),
            ..unknown(&machine[..1])
        }
    }

    fn unknown(pool: &str) -> BoundVolume {
        BoundVolume {
            pool: pool.into(),
            ..BoundVolume::default()
        }
    }

    fn of(kind: DisruptionKind, machine: &str) -> Disruption {
        Disruption::new(kind, Some(&machine[..1]), "zone", vec![machine.into()])
    }

    fn roll(machine: &str) -> Disruption {
        let (from, to) = ("old".into(), "new".into());
        of(DisruptionKind::Roll { from, to }, machine)
    }

    /// The held pools, each with the value that its message offers.
    fn held(consent: &str, all: &[Disruption], volumes: &[BoundVolume]) -> Vec<(String, String)> {
        let mut worker = ObjectMeta::default();
        worker.annotate(names::ACCEPT_VOLUME_LOSS, Some(consent.into()));
        let (desired, observed) = (Desired::default(), Observed::default());
        let situation = Situation {
            intent: Intent::Reconcile(Reconcile::new(&desired, &observed)),
            consents: Consents::of_worker(&worker),
            volumes,
            controls: None,
        };
        let offer = |hold: Hold| {
            let value = hold.way_out.rsplit('=').next().unwrap().trim().to_owned();
            (hold.pool.unwrap(), value)
        };
        check(all, &situation).into_iter().map(offer).collect()
    }

    #[test]
    fn only_what_is_on_a_machine_that_goes_holds() {
        assert_eq!(
            held("", &[roll("a1")], &[bound("a2", "u"), unknown("b")]),
            []
        );
        for volume in [bound("a1", "u"), unknown("a")] {
            let volumes = [volume];
            assert_eq!(held("true", &[roll("a1")], &volumes)[0].0, "a");
            let (from, to) = ("old".to_owned(), "new".to_owned());
            let surge = of(DisruptionKind::InPlaceSurge { to: to.clone() }, "a1");
            assert_eq!(held("", &[surge], &volumes).len(), 1);
            let update = of(DisruptionKind::InPlaceUpdate { from, to }, "a1");
            assert_eq!(held("", &[update], &volumes), []);
        }
    }

    #[test]
    fn a_consent_covers_one_loss() {
        for volume in [bound("a1", "u"), unknown("a")] {
            let (first, volumes) = ([roll("a1")], [volume]);
            let code = &held("", &first, &volumes)[0].1;
            assert_eq!(held(code, &first, &volumes), []);
            let hibernation = of(DisruptionKind::Hibernation, "a1");
            assert_eq!(held(code, &[hibernation], &volumes).len(), 1);
            assert_eq!(held(code, &first, &[bound("a1", "again")]).len(), 1);
            assert_eq!(held(code, &[roll("a2")], &[unknown("a")]).len(), 1);
        }
    }

    #[test]
    fn a_second_consent_keeps_the_first() {
        let rolls = [roll("a1"), roll("b1")];
        let volumes = [bound("a1", "u"), bound("b1", "v")];
        let first = &held("", &rolls, &volumes)[0].1;
        let rest = held(first, &rolls, &volumes);
        assert_eq!((rest.len(), rest[0].0.as_str()), (1, "b"));
        assert_eq!(held(&rest[0].1, &rolls, &volumes), []);
    }
}
