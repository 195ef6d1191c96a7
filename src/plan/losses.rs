//! Holds back a pool whose next step would destroy bound volumes, until someone accepts that.
//!
//! Consent is a code that is derived from the step and from the claims. A later roll, or a claim
//! that has been bound since, has another code.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::transition::{Effect, Transition, transitions, unwanted};
use super::{Desired, Fault, MachineState, Observed, listed};
use crate::api::storage::Stake;
use crate::api::{Meta, ObjectMeta, names};
use crate::delegate::Error;

/// A step that takes machines.
#[derive(Debug)]
pub(crate) struct Threat<'a> {
    /// `None` where the machines do not tell.
    pool: Option<&'a str>,
    step: String,
    /// Those that it may take. MCM chooses among them in a scale-down.
    machines: Vec<&'a str>,
}

/// The steps of the next reconcile that take machines.
pub(crate) fn threats<'a>(desired: &'a Desired, observed: &'a Observed) -> Vec<Threat<'a>> {
    let snapshot = &observed.snapshot;
    let machines = |test: &dyn Fn(&MachineState) -> bool| -> Vec<&str> {
        let all = snapshot.machines.iter();
        let chosen = all.filter(|(_, machine)| !machine.deleting && test(machine));
        chosen.map(|(name, _)| name.as_str()).collect()
    };
    let edit = |transition: &Transition<'a>| {
        let (group, live) = (transition.group, transition.live?);
        let (name, class) = (group.name(), group.class_name());
        let (before, after) = (live.spec.replicas, transition.next.spec.replicas);
        let step = match (transition.effect == Effect::Rolled, after < before) {
            (true, _) => format!("rolling {name} to class {class}"),
            (false, true) => format!("scaling {name} down to {after}"),
            (false, false) => return None,
        };
        // When an edit is taken back in mid-roll, the machines of the first class stay.
        let stays = |machine: &MachineState| {
            after >= before
                && live.spec.template.spec.class.name != class
                && snapshot.class_of(machine) == class
        };
        Some(Threat {
            pool: Some(&group.pool),
            step,
            machines: machines(&|m| snapshot.deployment_of(m) == name && !stays(m)),
        })
    };
    let edits = transitions(desired, observed);
    let mut threats: Vec<Threat> = edits.iter().filter_map(edit).collect();
    for live in unwanted(desired, observed) {
        let name = live.metadata.name();
        threats.extend((!live.metadata.is_deleting()).then(|| Threat {
            pool: live.metadata.label(names::POOL_LABEL),
            step: format!("deleting {name}"),
            machines: machines(&|machine| snapshot.deployment_of(machine) == name),
        }));
    }
    if desired.hibernating {
        threats.push(Threat {
            pool: None,
            step: "deleting the machines of no deployment".into(),
            machines: machines(&|m| !observed.deployments.contains_key(snapshot.deployment_of(m))),
        });
    }
    threats.retain(|threat| !threat.machines.is_empty());
    threats
}

/// A fault for each pool with a loss that the Worker's annotation does not accept.
pub(crate) fn holds(worker: &ObjectMeta, threats: &[Threat], stakes: &[Stake]) -> Vec<Fault> {
    let accepted = worker.annotation(names::ACCEPT_VOLUME_LOSS);
    let accepted = accepted.unwrap_or_default().split(',').map(str::trim);
    let accepted: BTreeSet<&str> = accepted.collect();
    let mut granted = BTreeSet::new();
    let mut refused: BTreeMap<&str, Vec<(String, String)>> = BTreeMap::new();
    for threat in threats {
        let goes = |stake: &&Stake| threat.machines.iter().any(|m| stake.is_on(m, threat.pool));
        let lost: Vec<&Stake> = stakes.iter().filter(goes).collect();
        let Some(first) = lost.first() else { continue };
        let code = code(threat, &lost);
        if accepted.contains(code.as_str()) {
            granted.insert(code);
        } else {
            let text = format!("{} would destroy {}", threat.step, listed(&lost, 5, ", "));
            refused.entry(&first.pool).or_default().push((code, text));
        }
    }
    let fault = |(pool, losses): (&str, Vec<(String, String)>)| {
        let (mut codes, texts): (Vec<_>, Vec<_>) = losses.into_iter().unzip();
        // The annotation is overwritten as a whole, and must not take back another pool's consent.
        codes.extend(granted.iter().cloned());
        Fault {
            pool: pool.into(),
            error: Error::new(format!(
                "it is held, because {}; move the data and delete the claims, or accept the loss \
                 by annotating the Worker with {}={} ",
                texts.join(", and "),
                names::ACCEPT_VOLUME_LOSS,
                codes.join(","),
            )),
        }
    };
    refused.into_iter().map(fault).collect()
}

fn code(threat: &Threat, lost: &[&Stake]) -> String {
    let identity = |stake: &&Stake| match &stake.volume {
        Some(volume) => json!([volume, stake.claim, stake.claim_uid]).to_string(),
        None => json!([stake.storage_cluster, threat.machines]).to_string(),
    };
    let lost: BTreeSet<String> = lost.iter().map(identity).collect();
    digest(&json!([threat.step, lost]).to_string())
}

/// Ten hex digits.
pub(crate) fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text).get(..5).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(machine: &str, uid: &str) -> Stake {
        Stake {
            volume: Some(format!("on-{machine}")),
            claim: Some("app/data".into()),
            claim_uid: Some(uid.into()),
            machine: Some(machine.into()),
            ..unknown(&machine[..1])
        }
    }

    fn unknown(pool: &str) -> Stake {
        Stake {
            pool: pool.into(),
            ..Stake::default()
        }
    }

    fn threat<'a>(step: &str, machine: &'a str) -> Threat<'a> {
        Threat {
            pool: Some(&machine[..1]),
            step: step.into(),
            machines: vec![machine],
        }
    }

    /// The held pools, each with the value that its message offers.
    fn held(consent: &str, threats: &[Threat], stakes: &[Stake]) -> Vec<(String, String)> {
        let mut worker = ObjectMeta::default();
        worker.annotate(names::ACCEPT_VOLUME_LOSS, Some(consent.into()));
        let offer = |Fault { pool, error }| {
            let text = error.to_string();
            (pool, text.rsplit('=').next().unwrap().trim().to_owned())
        };
        let faults = holds(&worker, threats, stakes);
        faults.into_iter().map(offer).collect()
    }

    #[test]
    fn only_what_is_on_a_threatened_machine_holds() {
        let roll = [threat("roll", "a1")];
        assert_eq!(held("", &roll, &[bound("a2", "u"), unknown("b")]), []);
        for stake in [bound("a1", "u"), unknown("a")] {
            assert_eq!(held("true", &roll, &[stake])[0].0, "a");
        }
    }

    #[test]
    fn a_consent_covers_one_loss() {
        for stake in [bound("a1", "u"), unknown("a")] {
            let (roll, stakes) = ([threat("roll", "a1")], [stake]);
            let code = &held("", &roll, &stakes)[0].1;
            assert_eq!(held(code, &roll, &stakes), []);
            assert_eq!(held(code, &[threat("scale", "a1")], &stakes).len(), 1);
            assert_eq!(held(code, &roll, &[bound("a1", "again")]).len(), 1);
            assert_eq!(
                held(code, &[threat("roll", "a2")], &[unknown("a")]).len(),
                1
            );
        }
    }

    #[test]
    fn a_second_consent_keeps_the_first() {
        let threats = [threat("roll", "a1"), threat("roll", "b1")];
        let stakes = [bound("a1", "u"), bound("b1", "v")];
        let first = &held("", &threats, &stakes)[0].1;
        let rest = held(first, &threats, &stakes);
        assert_eq!((rest.len(), rest[0].0.as_str()), (1, "b"));
        assert_eq!(held(&rest[0].1, &threats, &stakes), []);
    }
}
