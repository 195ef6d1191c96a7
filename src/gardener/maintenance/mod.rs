//! What gardener-controller-manager does to a Shoot in its maintenance windows, day after day.
//!
//! `settings` says when, `updates` says what, and `target` chooses each version.

mod settings;
mod target;
mod updates;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Profile, ProfileAt, Shoot, operations};
use crate::api::json::items;
use crate::api::{DecodeError, Occurrence, Window};
use crate::text::listed;
use updates::Outcome;

pub(super) use settings::Settings;
pub(crate) use updates::{Failure, FailureReason, Reason, Update};

/// A maintenance that changes the Shoot, or fails in a new way.
pub(crate) struct Run {
    pub(crate) begin: Timestamp,
    pub(crate) end: Timestamp,
    /// False if it may as well come in the next window: a version changes its stage within this
    /// one, or this one has begun.
    pub(crate) certain: bool,
    pub(crate) updates: Vec<Update>,
    /// Those that no earlier run has had.
    pub(crate) failures: Vec<Failure>,
    /// The Shoot afterwards, if it has changed.
    pub(crate) shoot: Option<Shoot>,
}

/// The runs whose windows are open at some time from `start` to `until`, if nobody edits the Shoot
/// or the profile, and each run is carried out before the next.
pub(crate) fn runs(
    shoot: &Shoot,
    profile: &Profile,
    start: Timestamp,
    until: Timestamp,
) -> Result<Vec<Run>, DecodeError> {
    let mut runs: Vec<Run> = Vec::new();
    if !shoot.stored["metadata"]["deletionTimestamp"].is_null() {
        return Ok(runs);
    }
    let settings = Settings::of(&shoot.stored)?;
    let window = settings.window().unwrap_or(Window::ALL_DAY);
    let transitions = profile.transitions();
    let next_transition = |time: Timestamp| transitions.range(time..).next().copied();
    let mut next = first_window(&shoot.stored, window, start);
    while let Some(own) = next.filter(|own| own.begin <= until) {
        let mut changed = runs.iter().rev().filter_map(|run| run.shoot.as_ref());
        let current = changed.next().unwrap_or(shoot);
        let outcome = |now| Outcome::of(&current.stored, &settings, ProfileAt { profile, now });
        // The last moment gives the earliest day on which an update can come.
        let (now, mut latest) = (own.last_start, outcome(own.last_start));
        let steady = next_transition(own.begin).is_none_or(|time| time >= now);
        let certain = own.begin >= start && (steady || outcome(own.begin) == latest);
        let maintained = carry_out(current, &mut latest, ProfileAt { profile, now })?;

        // Until a version changes its stage, each day is like one on which nothing has changed.
        let resume = maintained
            .as_ref()
            .map_or_else(|| next_transition(now), |_| Some(now));
        next = resume
            .and_then(|time| window.next(time.checked_add(SignedDuration::from_secs(1)).ok()?));

        let known = |failure: &Failure| runs.iter().any(|run| run.failures.contains(failure));
        latest.failures.retain(|failure| !known(failure));
        if maintained.is_some() || !latest.failures.is_empty() {
            runs.push(Run {
                begin: own.begin,
                end: own.end,
                certain,
                updates: latest.updates,
                failures: latest.failures,
                shoot: maintained,
            });
        }
    }
    Ok(runs)
}

fn first_window(shoot: &Value, window: Window, start: Timestamp) -> Option<Occurrence> {
    if operations::asks_for(shoot, "maintain") {
        return Some(Occurrence {
            begin: start,
            last_start: start,
            end: start.checked_add(SignedDuration::from_hours(1)).ok()?,
        });
    }
    let own = window.next(start)?;
    let last = shoot["status"]["lastMaintenance"]["triggeredTime"].as_str();
    let last: Option<Timestamp> = last.and_then(|text| text.parse().ok());
    if last.is_some_and(|last| (own.begin..=start).contains(&last)) {
        return window.next(own.end);
    }
    Some(own)
}

/// Sends the updated Shoot to the API server, and returns it unless it is unchanged or rejected.
fn carry_out(
    shoot: &Shoot,
    outcome: &mut Outcome,
    at: ProfileAt,
) -> Result<Option<Shoot>, DecodeError> {
    if outcome.updates.is_empty() && !operations::awaits_maintenance(&shoot.stored) {
        return Ok(None);
    }
    let mut manifest = shoot.stored.clone();
    outcome.apply(&mut manifest);
    operations::start_maintenance(&mut manifest);
    let mut maintained = Shoot::validated(manifest, Some(shoot), Some(at))?;
    // An automatic update in place is taken to be over by then. A manual one waits for its owner.
    let pending = &shoot.stored["status"]["inPlaceUpdates"]["pendingWorkerUpdates"];
    let finishes = |pool: &String| items(&pending["autoInPlaceUpdate"]).any(|p| p == pool);
    maintained
        .rejections
        .retain(|r| !(r.change().is_some() && r.pool.as_ref().is_some_and(finishes)));
    if maintained.rejections.is_empty() {
        return Ok(Some(maintained));
    }
    let mut wanted: Vec<String> = outcome.updates.drain(..).map(|u| u.to_string()).collect();
    wanted.dedup();
    let wanted = match &wanted[..] {
        [] => "the operation".into(),
        all => listed(all, 3, ", "),
    };
    for rejection in &maintained.rejections {
        let (field, problem) = (&rejection.field, &rejection.problem);
        let message =
            format!("Gardener rejects {wanted}, so nothing is updated: {field}: {problem}");
        outcome.fail(rejection.pool.as_deref(), FailureReason::Rejected, message);
    }
    Ok(None)
}
