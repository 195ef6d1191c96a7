//! All that an operator and a shoot's owner have said about its rolls.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::policy::Policy;
use crate::api::rollout::Share;
use crate::api::status::{Operation, State};
use crate::api::{Labels, Meta, ObjectMeta, SecretData, Window, Worker, names};
use crate::delegate::{Error, Input};
use crate::plan::zone::PoolError;
use crate::text::digest;

/// How long gardenlet retries an operation before it fails the Shoot, unless it is configured.
pub(crate) const RETRY_PERIOD: SignedDuration = SignedDuration::from_hours(12);
pub(crate) const DEFAULT_STUCK_AFTER: Duration = Duration::from_mins(30);

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Controls {
    /// All policies of the seed, also those that do not select this shoot.
    pub(crate) policies: Vec<Policy>,
    /// After a restart, some shoots that roll or wait are not yet in the policies' status.
    pub(crate) queue_incomplete: bool,
    /// A roll without progress counts as stuck after this long, and a bad machine that has gone is
    /// forgotten.
    pub(crate) stuck_after: Duration,
    pub(crate) now: Timestamp,
    pub(super) shoot: ShootIdentity,
    pub(super) worker_pause: PausedPools,
    pub(super) seed_pause: bool,
    pub(super) shoot_pause: PausedPools,
    zone_by_zone: bool,
    pub(super) window: Option<Window>,
    pub(crate) retrying_since: Option<Timestamp>,
    /// The Worker is being created or restored.
    pub(super) arriving: bool,
}

/// What the budgets know a shoot by.
#[derive(Clone, Debug, Default)]
pub(super) struct ShootIdentity {
    /// With a surge of 0.
    pub(super) share: Share,
    pub(super) labels: Labels,
    pub(super) production: bool,
}

/// The pools that an annotation pauses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PausedPools {
    All,
    Named(BTreeSet<String>),
}

impl PausedPools {
    pub(crate) fn of(metadata: &ObjectMeta) -> Self {
        let items = || metadata.listed(names::PAUSED);
        if metadata.is_true(names::PAUSED) || items().any(|item| item == "*") {
            return Self::All;
        }
        let pools = items().filter(|item| !item.eq_ignore_ascii_case("false"));
        Self::Named(pools.map(Into::into).collect())
    }

    pub(crate) fn covers(&self, pool: &str) -> bool {
        match self {
            Self::All => true,
            Self::Named(pools) => pools.contains(pool),
        }
    }

    /// The value of the annotation. `None` if no pool is paused.
    pub(crate) fn text(&self) -> Option<String> {
        match self {
            Self::All => Some("true".into()),
            Self::Named(pools) if pools.is_empty() => None,
            Self::Named(pools) => Some(pools.iter().cloned().collect::<Vec<_>>().join(",")),
        }
    }
}

impl Controls {
    /// The controls of a Worker in a seed that has no policy.
    pub(crate) fn new(input: &Input, now: Timestamp) -> Self {
        let (worker, shoot) = (&input.worker, input.cluster.shoot());
        let last = worker.status.last_operation.as_ref();
        let creating =
            last.is_some_and(|o| o.operation == Operation::Create && o.state != State::Succeeded);
        let both = [&worker.metadata, &shoot.metadata];
        Self {
            policies: Vec::new(),
            queue_incomplete: false,
            stuck_after: DEFAULT_STUCK_AFTER,
            now,
            shoot: ShootIdentity {
                share: Share {
                    namespace: worker.namespace().into(),
                    provider_type: worker.spec.provider_type.clone(),
                    class: worker.spec.class.clone(),
                    account: account(worker, input.credentials()),
                    surge: 0,
                },
                labels: shoot.metadata.labels.clone().unwrap_or_default(),
                production: shoot.is_production(),
            },
            worker_pause: PausedPools::of(&worker.metadata),
            seed_pause: worker.metadata.is_true(names::SEED_PAUSED),
            shoot_pause: PausedPools::of(&shoot.metadata),
            zone_by_zone: both.into_iter().any(asks_for_zone_by_zone),
            window: shoot.maintenance_window(),
            retrying_since: shoot.retrying_since(),
            arriving: creating || input.is_restoring(),
        }
    }

    /// The policies that select this shoot.
    pub(super) fn own_policies(&self) -> impl Iterator<Item = &Policy> {
        (self.policies.iter()).filter(|policy| policy.selects(&self.shoot.labels))
    }

    pub(super) fn zone_by_zone(&self) -> bool {
        self.zone_by_zone || self.own_policies().any(|p| p.rules.zone_by_zone)
    }

    /// Whether anything depends on when a zone's roll starts and ends.
    pub(super) fn is_paced(&self) -> bool {
        self.zone_by_zone || self.own_policies().next().is_some()
    }

    /// When a roll that last moved at `time` counts as stuck.
    pub(super) fn stuck_at(&self, time: Timestamp) -> Timestamp {
        time.checked_add(self.stuck_after).unwrap_or(Timestamp::MAX)
    }
}

/// Any value counts that is not plainly false, because a typo must not roll all zones at once.
fn asks_for_zone_by_zone(metadata: &ObjectMeta) -> bool {
    let value = metadata.annotation(names::ZONE_BY_ZONE).unwrap_or_default();
    !["", "0", "f", "false", "no", "off"].contains(&&*value.trim().to_lowercase())
}

/// Names the cloud account and region. The name is published, so no password goes into its digest.
/// Secrets and tokens do only if nothing else tells accounts apart: the token of a workload
/// identity differs from shoot to shoot.
fn account(worker: &Worker, credentials: Option<&SecretData>) -> String {
    let without = |words: &[&str]| -> Vec<_> {
        let entries = credentials.into_iter().flatten();
        entries
            .filter(|(key, _)| !words.iter().any(|word| key.to_lowercase().contains(word)))
            .map(|(key, value)| (key, hex::encode(value.expose())))
            .collect()
    };
    let mut identity = without(&["password", "secret", "token"]);
    if identity.is_empty() {
        identity = without(&["password"]);
    }
    let digest = digest(&json!([worker.spec.provider_type, identity]).to_string());
    format!("{}/{digest}", worker.spec.region)
}

/// A warning for each name in a pause that is no pool's, because a typo would let a roll through.
pub(crate) fn unknown_paused_pools(input: &Input) -> Vec<PoolError> {
    let owners = [
        ("Worker", &input.worker.metadata),
        ("Shoot", &input.cluster.shoot().metadata),
    ];
    let mut warnings = Vec::new();
    for (kind, metadata) in owners {
        let PausedPools::Named(mut pools) = PausedPools::of(metadata) else {
            continue;
        };
        pools.retain(|name| input.worker.spec.pools.iter().all(|p| p.name != *name));
        let problem = format!(
            "the {kind}'s annotation {} names it, but there is no such pool",
            names::PAUSED
        );
        warnings.extend(pools.into_iter().map(|pool| PoolError {
            pool,
            error:
                Error::new(problem.clone()).cure("write true, or the names of pools with commas"),
        }));
    }
    warnings
}
