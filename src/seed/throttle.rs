//! When a request may go: within the rate limit, the limit on requests in flight, and the pauses
//! that the API server has asked for.
//!
//! Each shoot has a lane. One request of a lane draws on places that only such first requests get,
//! and any further ones on places that all share. So a shoot with hundreds of writes, or with hung
//! ones, can slow the others down to one request at a time, but cannot stop them.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

/// Each request in flight costs a connection with its buffers.
const FIRST_PLACES: usize = 32;
const SHARED_PLACES: usize = 32;

/// A token bucket.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    /// The time that one token takes to come back.
    interval: Duration,
    /// The time that the whole bucket takes.
    refill: Duration,
}

pub(super) struct Throttle {
    /// With the time at which the bucket is full again.
    bucket: Option<(Rate, Mutex<Instant>)>,
    lanes: Mutex<HashMap<String, Lane>>,
    first: Semaphore,
    shared: Semaphore,
}

struct Lane {
    /// Has one permit. Every request that waits or is in flight holds a clone.
    lead: Arc<Semaphore>,
    paused_until: Instant,
}

/// Held while a request is in flight.
pub(super) struct Place<'a> {
    _place: Option<SemaphorePermit<'a>>,
    _lead: Option<OwnedSemaphorePermit>,
}

impl Throttle {
    pub(super) fn new(rate: Option<Rate>) -> Self {
        Self {
            bucket: rate.map(|rate| (rate, Mutex::new(Instant::now()))),
            lanes: Mutex::default(),
            first: Semaphore::new(FIRST_PLACES),
            shared: Semaphore::new(SHARED_PLACES),
        }
    }

    /// Waits until a request of `lane` may be sent.
    pub(super) async fn admit(&self, lane: &str) -> Place<'_> {
        loop {
            let (lead, paused_until) = self.lane(lane, |l| (Arc::clone(&l.lead), l.paused_until));
            wait_until(paused_until).await;
            let as_first = async {
                let lead = lead.acquire_owned().await.ok();
                (self.first.acquire().await.ok(), lead)
            };
            let (place, lead) = tokio::select! {
                biased;
                permits = as_first => permits,
                place = self.shared.acquire() => (place.ok(), None),
            };
            // Tokens come last: those of a queue would all be spent at once when it begins to move.
            if let Some((rate, full_at)) = &self.bucket {
                let due = rate.take(&mut lock(full_at), Instant::now());
                wait_until(due).await;
            }
            if self.lane(lane, |lane| lane.paused_until <= Instant::now()) {
                return Place {
                    _place: place,
                    _lead: lead,
                };
            }
        }
    }

    /// Holds back every request of `lane` for this long.
    pub(super) fn pause(&self, lane: &str, time: Duration) {
        let until = Instant::now() + time;
        self.lane(lane, |lane| {
            lane.paused_until = lane.paused_until.max(until);
        });
    }

    fn lane<R>(&self, name: &str, look: impl FnOnce(&mut Lane) -> R) -> R {
        let mut lanes = lock(&self.lanes);
        if let Some(lane) = lanes.get_mut(name) {
            return look(lane);
        }
        let now = Instant::now();
        lanes.retain(|_, lane| Arc::strong_count(&lane.lead) > 1 || lane.paused_until > now);
        look(lanes.entry(name.into()).or_insert(Lane {
            lead: Arc::new(Semaphore::new(1)),
            paused_until: now,
        }))
    }
}

impl Rate {
    /// `None` for a rate of 0, which is no limit. The default `burst` is one second's requests.
    pub(crate) fn new(a_second: f64, burst: Option<NonZeroU32>) -> Option<Self> {
        let interval = Duration::try_from_secs_f64(a_second.recip()).ok()?;
        let refill = burst.map_or(interval.max(Duration::from_secs(1)), |burst| {
            interval.saturating_mul(burst.get())
        });
        Some(Self { interval, refill })
    }

    /// Takes a token, and returns when it may be spent.
    fn take(self, full_at: &mut Instant, now: Instant) -> Instant {
        *full_at = now.max(*full_at) + self.interval;
        now + (*full_at - now).saturating_sub(self.refill)
    }
}

/// A timer rounds up to the next millisecond, also for a time that has just passed.
async fn wait_until(time: Instant) {
    if time > Instant::now() {
        sleep_until(time).await;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The lane of a request: its namespace, or the name of its Cluster, which is the same.
pub(super) fn lane_of(path: &str) -> &str {
    let mut parts = path.split('/');
    parts.find(|part| matches!(*part, "namespaces" | "clusters"));
    parts.next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    /// Takes every place that the lane can get now.
    fn fill<'a>(throttle: &'a Throttle, lane: &str) -> Vec<Place<'a>> {
        std::iter::from_fn(|| throttle.admit(lane).now_or_never()).collect()
    }

    #[test]
    fn a_burst_goes_at_once_and_the_rest_at_the_rate() {
        assert!(Rate::new(0.0, NonZeroU32::new(3)).is_none());
        let rate = Rate::new(10.0, NonZeroU32::new(3)).unwrap();
        let start = Instant::now();
        let mut full_at = start;
        let sent = [0, 0, 0, 0, 0, 250, 9000, 9000, 9000, 9000].map(|asked| {
            let due = rate.take(&mut full_at, start + Duration::from_millis(asked));
            (due - start).as_millis()
        });
        assert_eq!(sent, [0, 0, 0, 100, 200, 300, 9000, 9000, 9000, 9100]);
    }

    #[test]
    fn a_greedy_shoot_leaves_a_place_for_each_of_the_others() {
        let throttle = Throttle::new(None);
        let greedy = fill(&throttle, "greedy");
        assert_eq!(greedy.len(), 1 + SHARED_PLACES);
        let others: Vec<_> = (0..100).map(|n| fill(&throttle, &n.to_string())).collect();
        let places: Vec<usize> = others.iter().map(Vec::len).filter(|n| *n > 0).collect();
        assert_eq!(places, [1; FIRST_PLACES - 1]);

        drop((greedy, others));
        assert_eq!(fill(&throttle, "late").len(), 1 + SHARED_PLACES);
        assert_eq!(lock(&throttle.lanes).len(), 1, "idle lanes are forgotten");
    }

    #[tokio::test]
    async fn a_pause_holds_back_its_own_lane_and_its_queue() {
        let throttle = Throttle::new(None);
        let places = fill(&throttle, "paused");
        let mut queued = Box::pin(throttle.admit("paused"));
        assert!((&mut queued).now_or_never().is_none());
        throttle.pause("paused", Duration::from_hours(1));
        drop(places);
        assert!((&mut queued).now_or_never().is_none());
        assert!(fill(&throttle, "paused").is_empty());
        assert_eq!(fill(&throttle, "other").len(), 1 + SHARED_PLACES);
    }

    #[test]
    fn a_shoot_and_its_cluster_share_a_lane() {
        for (path, lane) in [
            ("/api/v1/namespaces/a/secrets/clusters", "a"),
            ("/apis/extensions.gardener.cloud/v1alpha1/clusters/a", "a"),
            ("/apis/extensions.gardener.cloud/v1alpha1/workers", ""),
            ("/version", ""),
        ] {
            assert_eq!(lane_of(path), lane);
        }
    }
}
