//! The problems of single machines, each once with all machines that have it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::cures::Cures;
use super::{Cause, Problem};
use crate::api::{ErrorCode, Shoot};
use crate::delegate::DelegateFactory;
use crate::machines::{Drain, MachineView, Overview, Reached, ZoneView};
use crate::text::{counted, listed};

/// After this long a join counts as slow. It is half the time that MCM allows.
const SLOW_JOIN: SignedDuration = SignedDuration::from_mins(10);
const SLOW_DRAIN: SignedDuration = SignedDuration::from_mins(30);
/// Stands for a machine's own name, so that the messages of several are equal.
const ITSELF: &str = "<machine>";

pub(in crate::ops) fn machine_problems(
    overview: &Overview,
    shoot: &Shoot,
    factory: Option<&dyn DelegateFactory>,
    now: Timestamp,
) -> Vec<Problem> {
    let mut alike: BTreeMap<_, Vec<(Option<&ZoneView>, &MachineView)>> = BTreeMap::new();
    for (zone, machine) in overview.machines() {
        if let Some((cause, message)) = diagnose(machine, factory, now) {
            // The cures are edits of a pool.
            let key = (cause, zone.map(|zone| &zone.pool), message);
            alike.entry(key).or_default().push((zone, machine));
        }
    }
    let problem = |((cause, _, message), machines): ((Cause, _, String), Vec<_>)| {
        let &(zone, machine) = machines.first()?;
        let cures = Cures {
            overview,
            shoot,
            zone,
            machine,
        };
        let names: Vec<&str> = machines.iter().map(|(_, m)| m.name.as_str()).collect();
        let problem = if let [one] = names[..] {
            cause.of(format!("Machine {one}"), message.replace(ITSELF, one))
        } else {
            let count = counted(names.len(), "Machine");
            cause.of(format!("{count} ({})", listed(&names, 1, " ")), message)
        };
        Some(Problem {
            cures: cures.of(cause),
            ..problem
        })
    };
    alike.into_iter().filter_map(problem).collect()
}

fn diagnose(
    machine: &MachineView,
    factory: Option<&dyn DelegateFactory>,
    now: Timestamp,
) -> Option<(Cause, String)> {
    let said = (machine.message.as_ref()).map(|text| text.replace(&machine.name, ITSELF));
    let said = said.as_deref().unwrap_or("no reason is given");
    let failure = || format!("{}: {said}", machine.phase);
    // The time that the present step has taken, if that is too long.
    let slow = |usual: SignedDuration| {
        let step = machine.state.step.as_ref()?;
        let limit = step.timeout.and_then(|own| own.try_into().ok());
        Some(limit.unwrap_or(usual)).filter(|limit| now.duration_since(step.since) > *limit)
    };
    if let Some(drain) = &machine.drain {
        let lasting = drain.blockers.iter().any(|blocker| blocker.lasting);
        let hangs = machine.failing || lasting || slow(SLOW_DRAIN).is_some();
        return hangs.then(|| (Cause::DrainHangs, hanging(drain, said)));
    }
    Some(match &machine.joining {
        Some(joining) if machine.failing && joining.reached != Reached::Nothing => {
            (Cause::NotJoining, format!("{joining}. {}", failure()))
        }
        Some(_) if machine.failing => (refusal(machine, factory), failure()),
        _ if machine.failing => (Cause::MachineFailed, failure()),
        _ if machine.is_deleting() => {
            let time = slow(SLOW_DRAIN)?;
            let message = format!("still there {time:#} after its deletion: {said}");
            (Cause::MachineFailed, message)
        }
        _ if machine.state.is_unowned() => {
            let message = "no MachineSet owns it, so Gardener counts its node as one too many and \
                           the autoscaler may stop; remove it with `machines delete`";
            (Cause::Unowned, message.into())
        }
        Some(joining) => {
            let time = slow(SLOW_JOIN)?;
            (
                Cause::NotJoining,
                format!("not joined in {time:#}: {joining}"),
            )
        }
        None => return None,
    })
}

fn hanging(drain: &Drain, said: &str) -> String {
    if drain.blockers.is_empty() {
        return format!("its drain hangs: {said}");
    }
    format!("its drain waits for {}", listed(&drain.blockers, 5, "; "))
}

/// Why the cloud has refused to create the VM.
fn refusal(machine: &MachineView, factory: Option<&dyn DelegateFactory>) -> Cause {
    let last = &machine.object.status.last_operation;
    let codes = factory.map_or_else(Vec::new, |f| f.error_codes(&last.description));
    // The drivers have one code for both.
    let exhausted = last.error_code == "ResourceExhausted";
    let says_quota = last.description.to_lowercase().contains("quota");
    if codes.contains(&ErrorCode::QuotaExceeded) || (codes.is_empty() && says_quota) {
        Cause::NoQuota
    } else if codes.contains(&ErrorCode::ResourcesDepleted) || (codes.is_empty() && exhausted) {
        Cause::NoCapacity
    } else {
        Cause::MachineFailed
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::machines::Objects;

    fn at(minutes: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minutes)
    }

    fn machine(name: &str, phase: &str) -> Value {
        let labels = json!({"name": "zone", "node": name});
        let metadata = json!({"name": name, "labels": labels, "creationTimestamp": at(0)});
        json!({"metadata": metadata, "status": {"currentStatus": {"phase": phase}}})
    }

    fn problems(machines: &[Value], minutes: i64) -> Vec<Problem> {
        let objects = Objects {
            machines: serde_json::from_value(json!(machines)).unwrap(),
            ..Objects::default()
        };
        let overview = Overview::new("n".into(), objects);
        machine_problems(&overview, &Shoot::default(), None, at(minutes))
    }

    #[test]
    fn slowness_becomes_a_problem_only_with_time() {
        let mut draining = machine("d", "Terminating");
        draining["metadata"]["deletionTimestamp"] = json!(at(0));
        let machines = [
            machine("a", "Pending"),
            machine("b", "Pending"),
            machine("c", "Running"),
            draining,
        ];
        for (minutes, expected) in [
            (9, &[][..]),
            (11, &["2 Machines (a and 1 more)"]),
            (31, &["Machine d", "2 Machines (a and 1 more)"]),
        ] {
            let problems = problems(&machines, minutes);
            let objects: Vec<&str> = problems.iter().map(|p| p.object.as_str()).collect();
            assert_eq!(objects, expected, "after {minutes} minutes");
        }
    }

    #[test]
    fn a_refusal_is_told_apart_without_a_provider() {
        for (code, said, cause) in [
            ("ResourceExhausted", "Quota 'CPUS' exceeded", Cause::NoQuota),
            ("ResourceExhausted", "sold out", Cause::NoCapacity),
            ("Internal", "no such image", Cause::MachineFailed),
        ] {
            let mut refused = machine("a", "CrashLoopBackOff");
            refused["metadata"]["labels"]["node"] = "".into();
            refused["status"]["lastOperation"] =
                json!({"state": "Failed", "errorCode": code, "description": said});
            assert_eq!(problems(&[refused], 0)[0].cause, cause, "{said}");
        }
    }
}
