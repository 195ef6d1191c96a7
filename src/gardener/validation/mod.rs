//! What Gardener's API server rejects about a Shoot's versions and pools.
//!
//! | File | Judges |
//! |---|---|
//! | `pools` | The pools by themselves |
//! | `against_profile` | What is newly chosen, by the CloudProfile |
//! | `edit` | The step from the former Shoot |
//! | `operations` | The annotations that roll pools |
//!
//! What the controller itself refuses, such as a minimum above the maximum, is not repeated here.

mod against_profile;
mod edit;
mod operations;
mod pools;

use std::fmt::Display;

use serde_json::Value;

use super::profile::ProfileAt;
use super::shoot::Shoot;
use super::worker::Worker;
use crate::delegate::{Error, closest};
use crate::plan::Difference;
use crate::text::listed;

pub(crate) use against_profile::root_volume;
pub(crate) use pools::MAX_SKEW;

/// One reason for which Gardener would reject a Shoot.
#[derive(Clone, Debug)]
pub(crate) struct Rejection {
    pub(crate) pool: Option<String>,
    /// A path within the pool, or within the Shoot if there is no pool.
    pub(crate) field: String,
    pub(crate) problem: String,
    pub(crate) cure: String,
    pub(crate) ground: Ground,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ground {
    /// No Shoot may be like this.
    Invalid,
    /// A Shoot may keep it, but not choose it: it has expired, or is no longer usable.
    Retired,
    /// Both Shoots may be valid, but one cannot become the other.
    Edit(Difference),
}

impl Rejection {
    pub(super) fn invalid(
        pool: Option<&str>,
        field: &str,
        problem: impl Display,
        cure: impl Display,
    ) -> Self {
        Self {
            pool: pool.map(Into::into),
            field: field.into(),
            problem: problem.to_string(),
            cure: cure.to_string(),
            ground: Ground::Invalid,
        }
    }

    fn retired(self) -> Self {
        let ground = Ground::Retired;
        Self { ground, ..self }
    }

    pub(crate) fn of_edit(
        pool: Option<&str>,
        change: Difference,
        problem: impl Display,
        cure: impl Display,
    ) -> Self {
        let rejection = Self::invalid(pool, &change.field, problem, cure);
        let ground = Ground::Edit(change);
        Self {
            ground,
            ..rejection
        }
    }

    /// The change that is refused, if that is its ground.
    pub(crate) fn change(&self) -> Option<&Difference> {
        match &self.ground {
            Ground::Edit(change) => Some(change),
            Ground::Invalid | Ground::Retired => None,
        }
    }

    pub(crate) fn error(&self) -> Error {
        Error::field(&self.field, &self.problem).cure(&self.cure)
    }

    /// The path of its field from the top of `shoot`.
    pub(crate) fn path(&self, shoot: &Shoot) -> String {
        match &self.pool {
            Some(pool) => shoot.path_in_pool(pool, &self.field),
            None => self.field.clone(),
        }
    }
}

/// Adds to `found` all that Gardener has against `shoot` as the successor of `former`.
pub(super) fn validate(
    shoot: &Shoot,
    former: Option<&Shoot>,
    profile: Option<ProfileAt>,
    found: &mut Vec<Rejection>,
) {
    let mut all = former.map_or_else(Vec::new, |former| edit::check(shoot, former));
    all.extend(operations::check(shoot, former));
    all.append(found);
    all.extend(pools::check(&shoot.stored));
    if let Some(profile) = profile {
        all.extend(against_profile::check(shoot, former, profile));
    }
    // Keep one rejection for each field: a downgrade is refused whether or not the profile still
    // has that version. A type or an image that the profile lacks is reported beside a refused edit.
    for rejection in all {
        let repeats = |other: &Rejection| {
            (&other.pool, &other.field) == (&rejection.pool, &rejection.field)
                && (other.change().is_none()
                    || rejection.ground != Ground::Invalid
                    || rejection.field.ends_with("kubernetes.version"))
        };
        if !found.iter().any(repeats) {
            found.push(rejection);
        }
    }
}

/// The cure for a name that is not among the `known` ones.
pub(crate) fn choose<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.collect();
    // Versions and sizes are all a slip away from each other, so other digits are no typo.
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    let alike = known
        .iter()
        .copied()
        .filter(|name| *name != typed && digits(name) == digits(typed));
    match closest(typed, alike) {
        _ if known.is_empty() => "the CloudProfile has no other that would do".into(),
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("choose one of {}", listed(&known, 8, ", ")),
    }
}

fn change(field: &str, old: impl Into<Value>, new: impl Into<Value>) -> Difference {
    Difference {
        field: field.into(),
        old: old.into(),
        new: new.into(),
    }
}

/// Collects the rejections of one pool.
struct PoolCheck<'a> {
    worker: Worker<'a>,
    found: Vec<Rejection>,
}

impl<'a> PoolCheck<'a> {
    fn new(worker: Worker<'a>) -> Self {
        let found = Vec::new();
        Self { worker, found }
    }

    fn invalid(&mut self, field: &str, problem: impl Display, cure: impl Display) {
        let pool = Some(self.worker.name());
        self.found
            .push(Rejection::invalid(pool, field, problem, cure));
    }

    fn retired(&mut self, field: &str, problem: impl Display, cure: impl Display) {
        let rejection = Rejection::invalid(Some(self.worker.name()), field, problem, cure);
        self.found.push(rejection.retired());
    }

    fn refuse(&mut self, change: Difference, problem: impl Display, cure: impl Display) {
        let pool = Some(self.worker.name());
        self.found
            .push(Rejection::of_edit(pool, change, problem, cure));
    }
}
