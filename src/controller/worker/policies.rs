//! Follows the RolloutPolicies, wakes the shoots whose turn has come, and writes each status.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::sleep;

use crate::actuator::Actuator;
use crate::api::{Kind, Labels, ObjectMeta, nullable};
use crate::client::{Update, Watchable};
use crate::manager::Retry;
use crate::plan::rollout::Policy;

/// The shortest time between two writes of a status.
const STATUS_PAUSE: Duration = Duration::from_secs(1);

/// Whose rolls need a new decision.
pub(super) enum Wake {
    Namespaces(Vec<String>),
    /// Those of the shoots that roll or wait. With `all`, also those of the others.
    PoliciesChanged {
        all: bool,
    },
}

/// Of a Cluster's spec, only the labels of its Shoot.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ShootLabels {
    shoot: Option<Box<Self>>,
    metadata: Option<Box<Self>>,
    #[serde(deserialize_with = "nullable")]
    labels: Labels,
}

struct Follower<'a> {
    actuator: &'a Actuator,
    wake: UnboundedSender<Wake>,
    /// `None` while the seed lacks the CRD, because a watch of it would fail again and again.
    updates: Option<BoxStream<'static, Update<Value>>>,
    /// `None` unless a budget is a percentage, because Clusters are large.
    labels: Option<BoxStream<'static, Update<Labels>>>,
    policies: BTreeMap<String, Policy>,
    listed: bool,
    /// The policies as the Workers were last told of them.
    announced: Vec<Policy>,
}

/// Runs for as long as this replica leads.
pub(super) async fn run(actuator: &Actuator, wake: UnboundedSender<Wake>) {
    let mut follower = Follower {
        actuator,
        wake,
        updates: None,
        labels: None,
        policies: BTreeMap::new(),
        listed: false,
        announced: Vec::new(),
    };
    tokio::join!(follower.follow(), write_statuses(actuator));
}

impl Follower<'_> {
    async fn follow(&mut self) {
        let (seed, rollouts) = (&self.actuator.seed, &self.actuator.rollouts);
        let name = Kind::ROLLOUT_POLICY.crd_name();
        let mut crd = seed.watch_metadata(&Kind::CRD, None, Some(&name)).boxed();
        let mut changes = rollouts.changes();
        loop {
            tokio::select! {
                Some(update) = crd.next() => match update {
                    Update::Put(..) => self.on_crd(true),
                    Update::Gone(_) => self.on_crd(false),
                    Update::Listed(keys) => self.on_crd(!keys.is_empty()),
                },
                Some(update) = next(&mut self.updates) => self.on_policy(update),
                Some(update) = next(&mut self.labels) => rollouts.watch_labels(update),
                Ok(()) = changes.changed() => {
                    let _ = self.wake.send(Wake::Namespaces(rollouts.take_due()));
                }
            }
        }
    }

    fn on_crd(&mut self, installed: bool) {
        if !installed {
            (self.updates, self.listed) = (None, true);
            self.policies.clear();
            self.announce();
        } else if self.updates.is_none() {
            let updates = self.actuator.seed.watch(&Kind::ROLLOUT_POLICY, None);
            (self.updates, self.listed) = (Some(updates.boxed()), false);
            self.actuator.rollouts.watch(None);
        }
    }

    fn on_policy(&mut self, update: Update<Value>) {
        match update {
            Update::Put(key, manifest) => {
                let policy = Policy::new(&manifest.unwrap_or_default());
                self.policies.insert(key.name, policy);
            }
            Update::Gone(key) => drop(self.policies.remove(&key.name)),
            Update::Listed(keys) => {
                (self.policies).retain(|name, _| keys.iter().any(|key| key.name == *name));
                self.listed = true;
            }
        }
        if self.listed {
            self.announce();
        }
    }

    /// Hands the policies to the actuator, and wakes the shoots that a change may concern.
    fn announce(&mut self) {
        let policies: Vec<Policy> = self.policies.values().cloned().collect();
        self.actuator.rollouts.watch(Some(policies.clone()));
        if !policies.iter().any(Policy::has_percentage) {
            self.labels = None;
        } else if self.labels.is_none() {
            let clusters = self.actuator.seed.watch(&Kind::CLUSTER, None);
            self.labels = Some(clusters.map(|u| u.map(ShootLabels::labels)).boxed());
        }

        let old = std::mem::replace(&mut self.announced, policies);
        let differ = |matters: fn(&&Policy) -> bool| {
            let (old, new) = (
                old.iter().filter(matters),
                self.announced.iter().filter(matters),
            );
            old.clone().count() != new.clone().count()
                || old.zip(new).any(|(old, new)| {
                    (old.name(), &old.rules) != (new.name(), &new.rules)
                        || !old.halted_images().eq(new.halted_images())
                })
        };
        if differ(|_| true) {
            // A pause concerns the shoots that are settled, too.
            let all = differ(|policy| policy.rules.paused || policy.rules.error.is_some());
            let _ = self.wake.send(Wake::PoliciesChanged { all });
        }
    }
}

impl Watchable for ShootLabels {
    fn decode(_: ObjectMeta, spec: &str, _: &str) -> serde_json::Result<Self> {
        serde_json::from_str(spec)
    }
}

impl ShootLabels {
    fn labels(&self) -> Labels {
        let metadata = self
            .shoot
            .as_ref()
            .and_then(|shoot| shoot.metadata.as_ref());
        metadata.map(|m| m.labels.clone()).unwrap_or_default()
    }
}

/// The next item of a stream that may be absent.
async fn next<T>(items: &mut Option<BoxStream<'static, T>>) -> Option<T> {
    match items {
        Some(items) => items.next().await,
        None => stream::pending().next().await,
    }
}

async fn write_statuses(actuator: &Actuator) {
    let mut changes = actuator.rollouts.changes();
    let mut retry = Retry::after_errors();
    loop {
        changes.mark_unchanged();
        let outdated = actuator.rollouts.outdated();
        let mut failed = false;
        for policy in &outdated {
            let version = &policy.metadata.resource_version;
            let patch = json!({"metadata": {"resourceVersion": version}, "status": policy.status});
            let (seed, kind) = (&actuator.seed, &Kind::ROLLOUT_POLICY);
            match seed.patch_status(kind, "", policy.name(), &patch).await {
                // The watch brings what has come between.
                Err(error) if !error.is_conflict() && !error.is_not_found() => {
                    tracing::warn!(%error, "the status of a RolloutPolicy is out of date");
                    failed = true;
                }
                _ => {}
            }
        }
        if failed {
            sleep(retry.next()).await;
            continue;
        }
        retry.reset();
        if !outdated.is_empty() {
            sleep(STATUS_PAUSE).await;
        }
        let _ = changes.changed().await;
    }
}
