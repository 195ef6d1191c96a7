//! The problems of the Worker itself, and of its Shoot.

use jiff::{SignedDuration, Timestamp};

use super::{Cause, Problem, cures};
use crate::api::status::State;
use crate::api::{Meta, Shoot, WorkerHead, names};
use crate::machines::Overview;
use crate::plan::rollout::Held;
use crate::text::{listed, shortened};

/// After this long a request counts as unanswered. A running controller accepts it at once.
const UNANSWERED: SignedDuration = SignedDuration::from_mins(2);

pub(in crate::ops) fn request(head: &WorkerHead) -> Option<&str> {
    head.metadata.annotation(names::OPERATION)
}

/// What holds the Worker, as its controller has last said.
pub(in crate::ops) fn held(overview: &Overview) -> Option<Held> {
    Held::of(&overview.head.as_ref()?.metadata)
}

pub(in crate::ops) fn has_succeeded(head: &WorkerHead) -> bool {
    let last = head.status.last_operation.as_ref();
    last.is_some_and(|last| last.state == State::Succeeded)
        && request(head).is_none()
        && !head.metadata.is_deleting()
}

pub(in crate::ops) fn worker_problems(
    overview: &Overview,
    shoot: &Shoot,
    now: Timestamp,
) -> Vec<Problem> {
    let Some(head) = &overview.head else {
        let message = "is missing, and machines are left; restore it, or see `machines delete`";
        return vec![Cause::NoWorker.of("Worker", message)];
    };
    let errors = errors(overview, head).into_iter();
    let errors = errors.map(|text| Cause::WorkerError.of("Worker", text));
    let idle = if shoot.has_failed() {
        Some(failed(shoot))
    } else {
        unanswered(head, now).map(|text| Cause::NotReconciled.of("Worker", text))
    };
    idle.into_iter().chain(errors).collect()
}

fn failed(shoot: &Shoot) -> Problem {
    let said = match shortened(shoot.last_description(), 300) {
        said if said.is_empty() => said,
        said => format!(" Gardener says: {said}"),
    };
    let message = format!("has failed, so nothing is retried and requests are ignored.{said}");
    Problem {
        cures: vec![cures::retry(shoot)],
        ..Cause::ShootFailed.of("Shoot", message)
    }
}

fn errors(overview: &Overview, head: &WorkerHead) -> Vec<String> {
    let mut messages = Vec::new();
    if !overview.other_workers.is_empty() {
        let others = listed(&overview.other_workers, 3, ", ");
        messages.push(format!(
            "it shares its namespace with another Worker ({others}), and each would delete the \
             other's machines; keep one"
        ));
    }
    messages.extend((overview.decode_error.iter()).map(|e| format!("{e}; correct that field")));
    match (&head.status.last_error, &head.status.last_operation) {
        _ if held(overview).is_some_and(|held| !held.failing) => {}
        (Some(error), _) if error.codes.is_empty() => messages.push(error.description.clone()),
        (Some(error), _) => {
            let codes = error.codes.join(", ");
            messages.push(format!("{} ({codes})", error.description));
        }
        (None, Some(last)) if matches!(last.state, State::Error | State::Failed) => {
            messages.push(last.description.clone());
        }
        _ => {}
    }
    messages
}

/// Why no controller is at work on the Worker although one should be, if so.
fn unanswered(head: &WorkerHead, now: Timestamp) -> Option<String> {
    let (metadata, status) = (&head.metadata, &head.status);
    let asked_at = (metadata.annotation(names::TIMESTAMP))
        .and_then(|time| time.parse().ok())
        .or(metadata.creation_timestamp.as_ref().map(|time| time.0))
        // Without a timestamp, only a Worker's first request can be dated.
        .filter(|_| {
            metadata.annotation(names::TIMESTAMP).is_some() || status.last_operation.is_none()
        });
    let overdue = asked_at.is_some_and(|time| now.duration_since(time) > UNANSWERED);
    let provider = &head.spec.provider_type;
    match request(head) {
        // gardenlet replaces this one itself.
        Some("wait-for-state") => None,
        Some(operation) if overdue => Some(format!(
            "no controller has accepted the request to {operation}; check that one runs for type \
             {provider}, and with `check` that no Go controller is in its way"
        )),
        None if has_succeeded(head) && status.observed_generation != metadata.generation => {
            Some(format!(
                "its spec has changed, but nothing has asked for a reconcile; annotate it with \
                 {}=reconcile",
                names::OPERATION
            ))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::machines::Objects;

    fn causes(request: Option<&str>, state: &str, shoot: &str, minutes: i64) -> Vec<Cause> {
        let mut annotations = json!({names::TIMESTAMP: Timestamp::UNIX_EPOCH});
        if let Some(request) = request {
            annotations[names::OPERATION] = request.into();
        }
        let workers: Vec<Value> = vec![json!({
            "metadata": {"annotations": annotations},
            "spec": {"type": "t", "region": "r", "secretRef": {}, "pools": []},
            "status": {"lastOperation": {"type": "Reconcile", "state": state}},
        })];
        let objects = Objects {
            workers,
            ..Objects::default()
        };
        let shoot = json!({"status": {"lastOperation": {"state": shoot}}});
        let now = Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minutes);
        let overview = Overview::new("n".into(), objects);
        let problems = worker_problems(&overview, &serde_json::from_value(shoot).unwrap(), now);
        problems.iter().map(|problem| problem.cause).collect()
    }

    #[test]
    fn a_failed_shoot_comes_first_whatever_the_worker_shows() {
        for request in [None, Some("reconcile"), Some("wait-for-state")] {
            for state in ["Succeeded", "Processing", "Error"] {
                let first = causes(request, state, "Failed", 0).first().copied();
                assert_eq!(first, Some(Cause::ShootFailed), "{request:?} {state}");
            }
        }
    }

    #[test]
    fn a_request_is_a_problem_only_with_time() {
        let after = |minutes| causes(Some("reconcile"), "Succeeded", "Processing", minutes);
        assert_eq!((after(1), after(3)), (vec![], vec![Cause::NotReconciled]));
    }
}
