//! What a Shoot's maintenance does to its machines, and what a plan says about that.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::action::Action;
use super::outline::PoolOutline;
use super::report::{Code, Warning};
use crate::delegate::{Error, Registry};
use crate::gardener::maintenance::{self, Failure, Reason, Update};
use crate::gardener::{Profile, ProfileAt, Shoot, Subject, is_lower};
use crate::plan::Settings;
use crate::text::listed;

/// How far a plan looks ahead, and a forecast unless it is told otherwise.
pub(crate) const HORIZON: SignedDuration = SignedDuration::from_hours(30 * 24);

/// One maintenance of one Shoot.
#[derive(Debug, Serialize)]
pub(crate) struct Maintenance {
    pub(crate) begin: Timestamp,
    pub(crate) end: Timestamp,
    /// False if it may as well come one window later.
    pub(crate) certain: bool,
    pub(crate) updates: Vec<Update>,
    pub(crate) pools: Vec<PoolOutline>,
    #[serde(skip)]
    pub(crate) failures: Vec<Failure>,
}

impl Shoot {
    /// Each maintenance from `start` to `until` that changes this Shoot, or fails in a new way.
    pub(crate) fn maintenance(
        &self,
        profile: &Profile,
        (start, until): (Timestamp, Timestamp),
        registry: &Registry,
        settings: Settings,
    ) -> Result<Vec<Maintenance>, Error> {
        let runs = maintenance::runs(self, profile, start, until)?;
        let (mut all, mut latest) = (Vec::new(), None);
        for run in runs {
            let mut pools = Vec::new();
            if let Some(maintained) = run.shoot {
                pools = maintained.outline(latest.as_ref().unwrap_or(self), registry, settings)?;
                latest = Some(maintained);
            }
            all.push(Maintenance {
                begin: run.begin,
                end: run.end,
                certain: run.certain,
                updates: run.updates,
                pools,
                failures: run.failures,
            });
        }
        Ok(all)
    }

    /// Warns of the updates that will be forced on this Shoot, and of those that will fail. Its
    /// owner has asked for the automatic ones.
    pub(super) fn maintenance_warnings(
        &self,
        ProfileAt { profile, now }: ProfileAt,
        registry: &Registry,
        settings: Settings,
    ) -> Result<Vec<Warning>, Error> {
        let mut warnings = Vec::new();
        let until = now.checked_add(HORIZON).unwrap_or(now);
        for run in self.maintenance(profile, (now, until), registry, settings)? {
            let day = run.begin.max(now).strftime("%F");
            for update in run.updates.iter().filter(|u| u.reason != Reason::Automatic) {
                let Update { name, from, to, .. } = update;
                let why = match update.reason {
                    Reason::Expired => "has expired by then",
                    _ => "is not offered",
                };
                let text = format!(
                    "from {day} on, maintenance forces {name} to {to}, because {from} {why}{}",
                    consequence(update, &run.pools)
                );
                warnings.push(Warning::about(
                    Code::ForcedUpdate,
                    update.pool.as_deref(),
                    text,
                ));
            }
            warnings.extend(run.failures.iter().map(|failure| {
                let text = format!("from {day} on, maintenance fails: {}", failure.message);
                Warning::about(Code::MaintenanceFails, failure.pool.as_deref(), text)
            }));
        }
        Ok(warnings)
    }

    /// Warns of each image that goes back. Gardener allows that for a pool that rolls.
    pub(super) fn lowered_images(&self, former: &Self) -> impl Iterator<Item = Warning> {
        self.input.worker.spec.pools.iter().filter_map(|pool| {
            let mut pools = former.input.worker.spec.pools.iter();
            let (old, new) = (
                &pools.find(|p| p.name == pool.name)?.machine_image,
                &pool.machine_image,
            );
            let known = former.pick(Some(&pool.name), Subject::Image).is_none();
            let lowered = known && old.name == new.name && is_lower(&new.version, &old.version);
            (lowered && !pool.updates_in_place()).then(|| {
                let text = format!(
                    "{} goes back from {} to {}. If maintenance has raised it, this undoes that, \
                     and the next one may roll the pool again; write {1}, or leave the version out",
                    new.name, old.version, new.version
                );
                Warning::new(Code::ImageLowered, &pool.name, text)
            })
        })
    }
}

impl Update {
    /// Whether this update is among the reasons for what happens to `pool`.
    pub(crate) fn causes(&self, pool: &PoolOutline) -> bool {
        let field = match self.subject {
            Subject::Kubernetes => "kubernetes.version",
            Subject::Image => "machine.image",
        };
        // The cause of a pool that follows the control plane has only the minor version.
        let leads = |to: &str| self.pool.is_some() || self.to.starts_with(&format!("{to}."));
        let is_own = |cause: &crate::plan::Difference| {
            cause.field.starts_with(field) && cause.new.as_str().is_some_and(leads)
        };
        self.pool.as_ref().is_none_or(|own| *own == pool.name) && pool.causes.iter().any(is_own)
    }
}

fn consequence(update: &Update, pools: &[PoolOutline]) -> String {
    let pools: Vec<&PoolOutline> = pools.iter().filter(|pool| update.causes(pool)).collect();
    let names: Vec<&str> = pools.iter().map(|pool| &*pool.name).collect();
    let verb = if pools
        .iter()
        .all(|pool| pool.action == Action::UpdatedInPlace)
    {
        "updates"
    } else {
        "replaces"
    };
    match (&names[..], &update.pool) {
        ([], _) => String::new(),
        (_, Some(_)) => format!("; that {verb} its machines"),
        (_, None) => format!("; that {verb} the machines of {}", listed(&names, 5, ", ")),
    }
}
