//! Leader election on a Lease, by compare-and-swap.
//!
//! With the default duration, counted from the moment a renewal is sent:
//!
//! ```text
//!  0 s  the renewal is sent, and the next follows 2 s after its answer
//! 10 s  without a newer one, the leader's fence closes
//! 15 s  the earliest that a standby takes over
//! ```
//!
//! A standby counts from when it saw the Lease change, on its own clock, so clocks need not agree.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::probes::Check;
use crate::api::Kind;
use crate::client::{self, Client, Fence, Key};

/// How often a standby reads the Lease, and so how long a released one lies idle.
const POLL: Duration = Duration::from_millis(500);
/// A Lease that cannot be released runs out by itself, so the exit need not wait long.
const RELEASE_DEADLINE: Duration = Duration::from_secs(3);

pub(super) struct Election {
    seed: Client,
    key: Key,
    identity: String,
    duration: Duration,
    fence: Fence,
    check: Check,
    /// The Lease as last read or written, and since when it has been so.
    seen: Option<(Lease, Instant)>,
    /// The last message logged, so that polling does not repeat it.
    logged: String,
}

#[derive(Debug, thiserror::Error)]
enum NotLeading {
    #[error("{0} holds it")]
    Held(String),
    #[error("the API server has not answered in time")]
    Late,
    #[error(transparent)]
    Client(#[from] client::Error),
}

impl Election {
    /// `fence` is open while we lead. `seed` must not be behind it.
    pub(super) fn new(
        seed: Client,
        key: Key,
        duration: Duration,
        fence: Fence,
        check: Check,
    ) -> Self {
        // The suffix keeps a restarted container from taking its predecessor's claim for its own.
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "gardener-worker".into());
        let identity = format!(
            "{host}_{:016x}",
            RandomState::new().hash_one(std::process::id())
        );
        Self {
            seed,
            key,
            identity,
            duration,
            fence,
            check,
            seen: None,
            logged: String::new(),
        }
    }

    /// Returns once we lead.
    pub(super) async fn acquire(&mut self) {
        while let Err(why) = self.attempt(Instant::now() + self.renew_deadline()).await {
            self.log_once(&why);
            sleep(POLL).await;
        }
        tracing::info!(lease = %self.key, identity = self.identity, "became the leader");
    }

    /// Renews, and returns with the fence closed once we may no longer lead.
    pub(super) async fn hold(&mut self) {
        let period = self.duration / 15 * 2;
        while let Some(closing) = self.fence.closes_at()
            && timeout_at(closing, sleep(period)).await.is_ok()
        {
            // One request that hangs must leave time for another.
            if let Err(why) = self.attempt(closing.min(Instant::now() + 2 * period)).await {
                self.log_once(&why);
                if matches!(why, NotLeading::Held(_)) {
                    break;
                }
            }
        }
        self.fence.close();
        tracing::warn!(lease = %self.key, "no longer the leader; nothing is written until the Lease is ours again");
    }

    /// Releases the Lease, so that a standby takes over at once. No write may be under way.
    pub(super) async fn release(&mut self) {
        self.fence.close();
        match timeout(RELEASE_DEADLINE, self.clear_holder())
            .await
            .unwrap_or(Err(NotLeading::Late))
        {
            Ok(true) => tracing::info!(lease = %self.key, "released the Lease"),
            Ok(false) => {}
            Err(error) => {
                tracing::warn!(lease = %self.key, %error, "cannot release the Lease; it will run out");
            }
        }
    }

    async fn clear_holder(&mut self) -> Result<bool, NotLeading> {
        // A renewal that was cancelled may still land between our read and our write.
        loop {
            let Some(lease) = self.read().await?.filter(|lease| self.is_ours(lease)) else {
                return Ok(false);
            };
            let vacant = LeaseSpec {
                holder_identity: Some(String::new()),
                lease_duration_seconds: Some(1),
                ..LeaseSpec::default()
            };
            match self.swap(&lease, &vacant).await {
                Err(error) if error.is_conflict() => {}
                result => return Ok(result.map(|()| true)?),
            }
        }
    }

    fn renew_deadline(&self) -> Duration {
        self.duration / 3 * 2
    }

    async fn attempt(&mut self, deadline: Instant) -> Result<(), NotLeading> {
        let sent = Instant::now();
        let result = timeout_at(deadline, self.claim())
            .await
            .unwrap_or(Err(NotLeading::Late));
        self.check
            .report(matches!(result, Ok(()) | Err(NotLeading::Held(_))));
        if result.is_ok() {
            self.fence.open_until(sent + self.renew_deadline());
            self.logged.clear();
        }
        result
    }

    async fn claim(&mut self) -> Result<(), NotLeading> {
        // A leader need not read: the swap fails if anyone has written since.
        let mut known = self
            .seen
            .as_ref()
            .map(|(lease, _)| lease.clone())
            .filter(|lease| self.is_ours(lease));
        loop {
            let live = match known.take() {
                None => self.read().await?,
                known => known,
            };
            if let Some(other_holder) = self.other_holder() {
                return Err(NotLeading::Held(other_holder.into()));
            }
            let spec = self.claimed(live.as_ref());
            let written = if let Some(live) = &live {
                self.swap(live, &spec).await
            } else {
                let lease = json!({"metadata": {"name": self.key.name}, "spec": spec});
                self.seed
                    .create(&Kind::LEASE, &self.key.namespace, &self.key.name, &lease)
                    .await
            };
            match written {
                Err(error) if error.is_conflict() || (error.is_not_found() && live.is_some()) => {}
                result => return Ok(result?),
            }
        }
    }

    /// Reads the Lease. A deleted one stays in `seen`, since its holder may still be writing.
    async fn read(&mut self) -> Result<Option<Lease>, client::Error> {
        let live: Option<Lease> = self
            .seed
            .get(&Kind::LEASE, &self.key.namespace, &self.key.name)
            .await?;
        if let Some(live) = &live
            && self
                .seen
                .as_ref()
                .is_none_or(|(seen, _)| seen.spec != live.spec)
        {
            self.seen = Some((live.clone(), Instant::now()));
        }
        Ok(live)
    }

    async fn swap(&mut self, live: &Lease, spec: &LeaseSpec) -> Result<(), client::Error> {
        let patch =
            json!({"metadata": {"resourceVersion": live.metadata.resource_version}, "spec": spec});
        let written = self
            .seed
            .patch(&Kind::LEASE, &self.key.namespace, &self.key.name, &patch)
            .await?;
        self.seen = Some((written, Instant::now()));
        Ok(())
    }

    fn is_ours(&self, lease: &Lease) -> bool {
        holder(lease) == Some(&self.identity)
    }

    /// Another holder whose time has not run out.
    fn other_holder(&self) -> Option<&str> {
        let (lease, since) = self.seen.as_ref()?;
        let theirs = lease
            .spec
            .as_ref()?
            .lease_duration_seconds
            .and_then(|seconds| u64::try_from(seconds).ok());
        let running = since.elapsed() < theirs.map_or(self.duration, Duration::from_secs);
        holder(lease).filter(|holder| running && *holder != self.identity)
    }

    fn claimed(&self, live: Option<&Lease>) -> LeaseSpec {
        let now = Some(MicroTime(jiff::Timestamp::now()));
        let mut spec = live
            .and_then(|lease| lease.spec.clone())
            .unwrap_or_default();
        if !live.is_some_and(|lease| self.is_ours(lease)) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            spec.lease_transitions = Some(
                spec.lease_transitions
                    .map_or(0, |count| count.saturating_add(1)),
            );
        }
        spec.lease_duration_seconds = Some(whole_seconds(self.duration));
        spec.renew_time = now;
        spec
    }

    fn log_once(&mut self, why: &NotLeading) {
        let text = why.to_string();
        if text == self.logged {
            return;
        }
        if let NotLeading::Held(holder) = why {
            tracing::info!(lease = %self.key, holder, "standing by");
        } else {
            tracing::warn!(lease = %self.key, error = text, "cannot claim the Lease");
        }
        self.logged = text;
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease
        .spec
        .as_ref()?
        .holder_identity
        .as_deref()
        .filter(|holder| !holder.is_empty())
}

/// Rounds up to seconds, so that others never wait less than we count on.
pub(super) fn whole_seconds(time: Duration) -> i32 {
    i32::try_from(time.as_millis().div_ceil(1000)).unwrap_or(i32::MAX)
}
