//! The shoots of a seed that roll or wait, from which each policy's status is made.
//!
//! It is kept in memory, so that deciding on a budget and taking a place in it are one step. A new
//! leader fills it again from the machines and their records, and starts no roll under a budget
//! before that is done.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::controls::{Controls, ShootIdentity};
use super::images::ImageResult;
use super::policy::Policy;
use super::turns::{order, turns};
use super::writes::Rollout;
use crate::api::Labels;
use crate::api::rollout::{
    FailedImage, PolicyStatus, RollState, RollingShoot, Share, WaitingShoot,
};

/// What one decision says of its shoot.
#[derive(Clone, Debug, Default)]
pub(super) struct Claim {
    pub(super) running: Option<Running>,
    pub(super) waiting: Option<Waiting>,
    pub(super) images: Vec<ImageResult>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Running {
    pub(super) state: RollState,
    pub(super) surge: i32,
    pub(super) steps_left: usize,
    /// A zone starts with this decision.
    pub(super) starts: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Waiting {
    pub(super) surge: i32,
    /// Set if it waits for a budget.
    pub(super) since: Option<Timestamp>,
    pub(super) reason: String,
}

#[derive(Debug, Default)]
pub(crate) struct Queue {
    /// By namespace.
    shoots: BTreeMap<String, Entry>,
    /// The namespaces that rolled or waited when this leader began, and have had no decision since.
    uncounted: BTreeSet<String>,
    /// By image and pool: whether it has failed there or recovered, and the Shoot's labels.
    images: BTreeMap<(String, String), (bool, Labels)>,
    /// The labels of all Shoots of the seed by namespace, while a budget is a percentage of them.
    pub(crate) seed_labels: BTreeMap<String, Labels>,
}

#[derive(Debug)]
struct Entry {
    shoot: ShootIdentity,
    running: Option<Running>,
    waiting: Option<Waiting>,
    /// The fewest steps that were left of its roll, and when that was first seen.
    best: (usize, Timestamp),
    /// It has been told that it is its turn.
    woken: bool,
}

impl Queue {
    pub(crate) fn new(uncounted: BTreeSet<String>) -> Self {
        Self {
            uncounted,
            ..Self::default()
        }
    }

    /// Notes that the shoot is about to be decided on, so that it does not wait for itself.
    pub(crate) fn count(&mut self, controls: &Controls) {
        self.uncounted.remove(&controls.shoot.share.namespace);
    }

    pub(crate) fn is_incomplete(&self) -> bool {
        !self.uncounted.is_empty()
    }

    pub(crate) fn namespaces(&self) -> impl Iterator<Item = &String> {
        self.shoots.keys().chain(&self.uncounted)
    }

    pub(crate) fn has(&self, namespace: &str) -> bool {
        self.shoots.contains_key(namespace) || self.uncounted.contains(namespace)
    }

    /// Drops a shoot. Returns whether it was there.
    pub(crate) fn forget(&mut self, namespace: &str) -> bool {
        self.uncounted.remove(namespace) | self.shoots.remove(namespace).is_some()
    }

    /// Takes in a decision, and moves its `recheck_at` to when the roll may count as stuck.
    pub(crate) fn record(&mut self, controls: &Controls, rollout: &mut Rollout) {
        let (shoot, now) = (&controls.shoot, controls.now);
        let Claim {
            mut running,
            waiting,
            images,
        } = rollout.claim.clone();
        for result in images {
            let entry = (result.failed, shoot.labels.clone());
            self.images.insert((result.image, result.pool), entry);
        }
        let namespace = &shoot.share.namespace;
        self.count(controls);
        let before = self.shoots.remove(namespace).map(|entry| entry.best);
        if running.is_none() && waiting.is_none() {
            return;
        }

        let mut best = (usize::MAX, now);
        if let Some(running) = running.as_mut().filter(|r| r.state != RollState::Paused) {
            // The steps of a zone that starts are known only once it has its new template.
            if !running.starts {
                let standstill = before.filter(|(steps, _)| *steps <= running.steps_left);
                best = standstill.unwrap_or((running.steps_left, now));
            }
            let mut due = controls.stuck_at(best.1);
            if due <= now {
                (running.state, due) = (RollState::Stuck, controls.stuck_at(now));
            }
            if controls.own_policies().any(Policy::has_budget) {
                rollout.recheck_at = rollout.recheck_at.into_iter().chain([due]).min();
            }
        }
        let entry = Entry {
            shoot: shoot.clone(),
            running,
            waiting,
            best,
            woken: false,
        };
        self.shoots.insert(namespace.clone(), entry);
    }

    /// The policies with their status as it is now. Of the stored status, what another
    /// installation has written stays: the shoots for which `is_ours` is false.
    pub(crate) fn current(
        &self,
        policies: &[Policy],
        is_ours: impl Fn(&Share) -> bool,
    ) -> Vec<Policy> {
        let current = |policy: &Policy| Policy {
            metadata: policy.metadata.clone(),
            rules: policy.rules.clone(),
            status: self.status(policy, &is_ours),
        };
        policies.iter().map(current).collect()
    }

    /// The namespaces whose turn has come under the `current` policies. Each is named once.
    pub(crate) fn take_due(&mut self, current: &[Policy]) -> Vec<String> {
        if self.is_incomplete() {
            return Vec::new();
        }
        let free = turns(current).into_iter().filter(|(_, why)| why.is_none());
        let mut wake = |namespace: &str| {
            let entry = self.shoots.get_mut(namespace);
            entry.is_some_and(|entry| !std::mem::replace(&mut entry.woken, true))
        };
        free.filter(|(namespace, _)| wake(namespace))
            .map(|(namespace, _)| namespace.into())
            .collect()
    }

    fn status(&self, policy: &Policy, is_ours: &impl Fn(&Share) -> bool) -> PolicyStatus {
        let stored = &policy.status;
        let theirs = stored.rolling.iter().filter(|s| !is_ours(&s.share));
        let mut rolling: Vec<RollingShoot> = theirs.cloned().collect();
        let theirs = stored.waiting.iter().filter(|s| !is_ours(&s.share));
        let mut waiting: Vec<WaitingShoot> = theirs.cloned().collect();
        for entry in (self.shoots.values()).filter(|entry| policy.selects(&entry.shoot.labels)) {
            let share = |surge| Share {
                surge,
                ..entry.shoot.share.clone()
            };
            rolling.extend(entry.running.map(|running| RollingShoot {
                share: share(running.surge),
                state: running.state,
            }));
            waiting.extend(entry.waiting.as_ref().map(|waiting| WaitingShoot {
                share: share(waiting.surge),
                production: entry.shoot.production,
                since: waiting.since,
                reason: waiting.reason.clone(),
            }));
        }
        rolling.sort_by(|a, b| a.share.namespace.cmp(&b.share.namespace));
        waiting.sort_by_cached_key(order);
        let selected = self.seed_labels.values().filter(|l| policy.selects(l));
        let failed_images = self.failed_images(policy);
        PolicyStatus {
            observed_generation: policy.metadata.generation,
            error: policy.rules.error.clone(),
            limit: policy.limit(selected.count().try_into().unwrap_or(i32::MAX)),
            rolling_shoots: rolling.len(),
            waiting_shoots: waiting.len(),
            halted_images: failed_images.iter().filter(|f| f.halted).count(),
            rolling,
            waiting,
            failed_images,
        }
    }

    /// A failure stays when its shoot goes back to the old image, so the stored ones are kept.
    fn failed_images(&self, policy: &Policy) -> Vec<FailedImage> {
        let stored = &policy.status.failed_images;
        let Some(enough) = policy.rules.halt_after else {
            let invalid = policy.rules.error.is_some();
            return stored.iter().filter(|_| invalid).cloned().collect();
        };
        let mut all: BTreeMap<&str, BTreeSet<&str>> = (stored.iter())
            .map(|f| (&*f.image, f.pools.iter().map(String::as_str).collect()))
            .collect();
        for ((image, pool), (failed, labels)) in &self.images {
            let pools = all.entry(image).or_default();
            if !failed {
                pools.remove(pool.as_str());
            } else if policy.selects(labels) {
                pools.insert(pool);
            }
        }
        let entry = |(image, pools): (&str, BTreeSet<&str>)| {
            let shoots: BTreeSet<_> = pools.iter().map(|pool| pool.split('/').next()).collect();
            FailedImage {
                image: image.into(),
                halted: i32::try_from(shoots.len()).is_ok_and(|count| count >= enough)
                    && !policy.rules.accepted_images.contains(image),
                pools: pools.into_iter().map(Into::into).collect(),
            }
        };
        let failed = all.into_iter().filter(|(_, pools)| !pools.is_empty());
        failed.map(entry).collect()
    }
}
