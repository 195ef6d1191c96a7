//! What one maintenance would change in a Shoot, and what it would fail to.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::settings::Settings;
use super::target::Candidates;
use crate::gardener::Subject;
use crate::gardener::defaults::workers_mut;
use crate::gardener::profile::{ProfileAt, UpdateStrategy};
use crate::gardener::version::{Classification, Number, ProfileVersion, is_lower};
use crate::gardener::worker::{Worker, shoot_version};

const KUBERNETES: &str = "Kubernetes";

/// One version that maintenance raises.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Update {
    /// `None` stands for the control plane, and the pools that follow it.
    pub(crate) pool: Option<String>,
    pub(crate) subject: Subject,
    /// `Kubernetes`, or the image's name.
    pub(crate) name: String,
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reason {
    Automatic,
    Expired,
    /// The CloudProfile lacks the version, or it no longer suits the pool.
    NotOffered,
}

impl fmt::Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self.reason {
            Reason::Automatic => "automatic",
            Reason::Expired => "forced: expired",
            Reason::NotOffered => "forced: not offered",
        };
        write!(f, "{} {} -> {} ({reason})", self.name, self.from, self.to)
    }
}

/// Something that maintenance has to do and cannot. It tries again each day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Failure {
    pub(crate) pool: Option<String>,
    pub(crate) reason: FailureReason,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FailureReason {
    /// An update is forced, and there is no version to go to.
    NoVersion,
    /// The CloudProfile lacks the pool's machine type or image.
    NotInProfile,
    /// Gardener's API server rejects the updated Shoot, so nothing is updated.
    Rejected,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Outcome {
    pub(super) updates: Vec<Update>,
    pub(super) failures: Vec<Failure>,
}

impl Outcome {
    /// Images come first, so they are chosen for the kubelet from before its own update.
    pub(super) fn of(shoot: &Value, settings: &Settings, at: ProfileAt) -> Self {
        let mut outcome = Self::default();
        for worker in Worker::all(shoot) {
            if let Err(lacking) = outcome.image(worker, settings.updates_images(), at) {
                let message = format!(
                    "{lacking} is not in the CloudProfile, so the images of this pool and of those \
                     after it are not maintained"
                );
                outcome.fail(Some(worker.name()), FailureReason::NotInProfile, message);
                break;
            }
        }
        let (automatic, old) = (settings.updates_kubernetes(), shoot_version(shoot));
        let server = outcome.kubernetes(None, old, None, automatic, at);
        for worker in Worker::all(shoot) {
            if let Some(own) = worker.pinned_version() {
                outcome.kubernetes(Some(worker.name()), own, Some(&server), automatic, at);
            }
        }
        outcome
    }

    /// Writes the updates into `shoot`.
    pub(super) fn apply(&self, shoot: &mut Value) {
        for update in &self.updates {
            let parent = match &update.pool {
                Some(pool) => workers_mut(shoot).find(|worker| worker["name"] == **pool),
                None => shoot.get_mut("spec"),
            };
            let pointer = match update.subject {
                Subject::Kubernetes => "/kubernetes/version",
                Subject::Image => "/machine/image/version",
            };
            if let Some(version) = parent.and_then(|parent| parent.pointer_mut(pointer)) {
                *version = update.to.as_str().into();
            }
        }
    }

    pub(super) fn fail(&mut self, pool: Option<&str>, reason: FailureReason, message: String) {
        self.failures.push(Failure {
            pool: pool.map(Into::into),
            reason,
            message,
        });
    }

    /// Records the update that is due, or its failure. `listed` is the profile's entry for the
    /// version that runs, and `target` is told whether the update is forced.
    fn update<'a>(
        &mut self,
        (pool, subject, name): (Option<&str>, Subject, &str),
        candidates: &Candidates<'a>,
        (listed, automatic): (Option<&ProfileVersion>, bool),
        target: impl FnOnce(bool) -> Option<&'a str>,
    ) {
        let (from, now) = (&candidates.current.text, candidates.now);
        let reason = match listed {
            None => Reason::NotOffered,
            Some(listed) if listed.stage(now) == Classification::Expired => Reason::Expired,
            Some(_) if automatic => Reason::Automatic,
            Some(_) => return,
        };
        match target(reason != Reason::Automatic) {
            Some(to) if to != from => self.updates.push(Update {
                pool: pool.map(Into::into),
                subject,
                name: name.into(),
                from: from.clone(),
                to: to.into(),
                reason,
            }),
            None if reason != Reason::Automatic => {
                let why = listed.and_then(|listed| listed.why_inactive(now));
                let why = why.as_deref().unwrap_or("is not offered");
                let message = format!(
                    "{name} {from} {why}, and the CloudProfile has no version to update it to"
                );
                self.fail(pool, FailureReason::NoVersion, message);
            }
            _ => {}
        }
    }

    /// Returns the version afterwards. A pool never gets ahead of the `server`.
    fn kubernetes(
        &mut self,
        pool: Option<&str>,
        version: &str,
        server: Option<&str>,
        automatic: bool,
        ProfileAt { profile, now }: ProfileAt,
    ) -> String {
        let versions = &profile.kubernetes.versions;
        let current = Number::try_from(version.to_owned()).ok();
        let Some(current) = current.filter(|_| !versions.is_empty()) else {
            return version.into();
        };
        let listed = versions.iter().find(|v| v.version.order(&current).is_eq());
        let suits = &|_: &ProfileVersion| true;
        let candidates = Candidates {
            versions,
            suits,
            current,
            now,
        };
        let mut reached = version;
        let what = (pool, Subject::Kubernetes, KUBERNETES);
        self.update(what, &candidates, (listed, automatic), |forced| {
            let next = || candidates.next_kubernetes().filter(|_| forced);
            let to = &*candidates
                .automatic(UpdateStrategy::Patch)
                .or_else(next)?
                .version
                .text;
            reached = server.filter(|server| is_lower(server, to)).unwrap_or(to);
            Some(reached)
        });
        reached.into()
    }

    /// The error names what the profile lacks. Gardener gives up on images then.
    fn image(&mut self, worker: Worker, automatic: bool, at: ProfileAt) -> Result<(), String> {
        let ProfileAt { profile, now } = at;
        let (name, version) = (worker.image_name(), worker.image_version());
        let current = Number::try_from(version.to_owned()).ok();
        let Some(current) = current.filter(|_| !profile.machine_images.is_empty()) else {
            return Ok(());
        };
        let machine = profile.machine_type(worker.machine_type());
        if machine.is_none() && !profile.machine_types.is_empty() {
            return Err(format!("machine type {}", worker.machine_type()));
        }
        let image = profile.image(name).ok_or_else(|| format!("image {name}"))?;
        let suits = &|v: &ProfileVersion| {
            let stays = v.in_place_updates.supported && v.version.text == version;
            profile.is_built_for(v, worker.architecture())
                && machine.is_none_or(|machine| profile.has_flavor_for(v, machine))
                && v.has_cri(worker.cri(), worker.runtimes())
                && (!worker.updates_in_place() || stays || v.follows_in_place(version))
                && v.runs_kubelet(worker.kubelet_version())
        };
        let listed = profile.image_version(name, version).filter(|v| suits(v));
        let (versions, strategy) = (&image.versions, image.update_strategy.unwrap_or_default());
        let candidates = Candidates {
            versions,
            suits,
            current,
            now,
        };
        let what = (Some(worker.name()), Subject::Image, name);
        self.update(what, &candidates, (listed, automatic), |forced| {
            let next = || forced.then(|| candidates.next_image(strategy)).flatten();
            Some(&*candidates.automatic(strategy).or_else(next)?.version.text)
        });
        Ok(())
    }
}
