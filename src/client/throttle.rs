//! Decides when a request may be sent: within the rate limit, the limit on requests in flight, and
//! the pauses that the API server has asked for.
//!
//! Each shoot has a queue. Its first request takes one of the reserved permits, and its further
//! ones take shared permits. So a shoot with hundreds of writes, or with hung ones, can slow the
//! others down to one request at a time, but cannot stop them.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

use crate::sync::lock;

/// The limits on requests in flight, each of which costs a connection with its buffers.
const RESERVED_PERMITS: usize = 32;
const SHARED_PERMITS: usize = 32;
/// The longest time that a whole burst may take to come back.
const MAX_REFILL: Duration = Duration::from_hours(24 * 365);

/// A limit on requests a second, with a burst.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate(Quota);

pub(super) struct Throttle {
    /// The lock makes requests wait in order. The limiter alone would let a later one overtake.
    limiter: Option<tokio::sync::Mutex<DefaultDirectRateLimiter>>,
    queues: Mutex<HashMap<String, Queue>>,
    reserved: Semaphore,
    shared: Semaphore,
}

struct Queue {
    /// One permit, for the queue's first request. Each request holds a clone until it ends.
    first: Arc<Semaphore>,
    paused_until: Instant,
}

/// Held while a request is in flight.
pub(super) struct Permit<'a> {
    _in_flight: Option<SemaphorePermit<'a>>,
    _first: Option<OwnedSemaphorePermit>,
}

impl Throttle {
    pub(super) fn new(rate: Option<Rate>) -> Self {
        Self {
            limiter: rate.map(|rate| RateLimiter::direct(rate.0).into()),
            queues: Mutex::default(),
            reserved: Semaphore::new(RESERVED_PERMITS),
            shared: Semaphore::new(SHARED_PERMITS),
        }
    }

    /// Waits until a request of `queue` may be sent.
    pub(super) async fn admit(&self, queue: &str) -> Permit<'_> {
        loop {
            let (first, paused_until) =
                self.queue(queue, |l| (Arc::clone(&l.first), l.paused_until));
            wait_until(paused_until).await;
            let as_first = async {
                let first = first.acquire_owned().await.ok();
                (self.reserved.acquire().await.ok(), first)
            };
            let (permit, first) = tokio::select! {
                biased;
                permits = as_first => permits,
                permit = self.shared.acquire() => (permit.ok(), None),
            };
            // The rate limit comes last. Otherwise requests would pass it while they queue for a
            // permit, and then go all at once.
            if let Some(limiter) = &self.limiter {
                limiter.lock().await.until_ready().await;
            }
            if self.queue(queue, |queue| queue.paused_until <= Instant::now()) {
                return Permit {
                    _in_flight: permit,
                    _first: first,
                };
            }
        }
    }

    /// Holds back every request of `queue` for this long.
    pub(super) fn pause(&self, queue: &str, time: Duration) {
        let until = Instant::now() + time;
        self.queue(queue, |queue| {
            queue.paused_until = queue.paused_until.max(until);
        });
    }

    fn queue<R>(&self, name: &str, look: impl FnOnce(&mut Queue) -> R) -> R {
        let mut queues = lock(&self.queues);
        if let Some(queue) = queues.get_mut(name) {
            return look(queue);
        }
        let now = Instant::now();
        queues.retain(|_, queue| Arc::strong_count(&queue.first) > 1 || queue.paused_until > now);
        look(queues.entry(name.into()).or_insert(Queue {
            first: Arc::new(Semaphore::new(1)),
            paused_until: now,
        }))
    }
}

impl Rate {
    /// `None` for a rate of 0, which is no limit. The default `burst` is one second's requests.
    pub(crate) fn new(a_second: f64, burst: Option<NonZeroU32>) -> Option<Self> {
        let interval = Duration::try_from_secs_f64(a_second.recip()).ok()?;
        #[expect(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "it saturates"
        )]
        let burst = burst.or(NonZeroU32::new(a_second as u32));
        // The limiter counts nanoseconds in 64 bits, so the burst may not stand for centuries.
        let most = u32::try_from(MAX_REFILL.as_nanos() / interval.as_nanos().max(1));
        let burst = burst
            .map_or(1, NonZeroU32::get)
            .min(most.unwrap_or(u32::MAX));
        Some(Self(
            Quota::with_period(interval)?.allow_burst(NonZeroU32::new(burst)?),
        ))
    }
}

/// Sleeps only if `time` is ahead: a timer would round even a past time up to the next millisecond.
async fn wait_until(time: Instant) {
    if time > Instant::now() {
        sleep_until(time).await;
    }
}

/// The queue of a request: its namespace, or the name of its Cluster, which is the same.
pub(super) fn queue_of(path: &str) -> &str {
    let mut parts = path.split('/');
    parts.find(|part| matches!(*part, "namespaces" | "clusters"));
    parts.next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    /// Takes every permit that the queue can get now.
    fn fill<'a>(throttle: &'a Throttle, queue: &str) -> Vec<Permit<'a>> {
        std::iter::from_fn(|| throttle.admit(queue).now_or_never()).collect()
    }

    #[test]
    fn a_burst_goes_at_once() {
        assert!(Rate::new(0.0, NonZeroU32::new(3)).is_none());
        let at_once = |a_second, burst| {
            let throttle = Throttle::new(Rate::new(a_second, NonZeroU32::new(burst)));
            fill(&throttle, "queue").len()
        };
        assert_eq!(
            (at_once(0.1, 3), at_once(0.1, 0), at_once(2.5, 0)),
            (3, 1, 2)
        );
        assert_eq!(at_once(0.01, u32::MAX), 1 + SHARED_PERMITS);
    }

    #[tokio::test]
    async fn requests_past_the_burst_go_in_order_at_the_rate() {
        let start = Instant::now();
        let throttle = Throttle::new(Rate::new(50.0, NonZeroU32::new(3)));
        let sent = Mutex::new(Vec::new());
        futures::future::join_all((0..8).map(async |number| {
            let _permit = throttle.admit("queue").await;
            lock(&sent).push(number);
        }))
        .await;
        assert_eq!(*lock(&sent), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert!(start.elapsed() >= Duration::from_millis(100));
    }

    #[test]
    fn a_greedy_shoot_leaves_a_permit_for_each_of_the_others() {
        let throttle = Throttle::new(None);
        let greedy = fill(&throttle, "greedy");
        assert_eq!(greedy.len(), 1 + SHARED_PERMITS);
        let others: Vec<_> = (0..100).map(|n| fill(&throttle, &n.to_string())).collect();
        let permits: Vec<usize> = others.iter().map(Vec::len).filter(|n| *n > 0).collect();
        assert_eq!(permits, [1; RESERVED_PERMITS - 1]);

        drop((greedy, others));
        assert_eq!(fill(&throttle, "late").len(), 1 + SHARED_PERMITS);
        assert_eq!(lock(&throttle.queues).len(), 1, "idle queues are forgotten");
    }

    #[tokio::test]
    async fn a_pause_holds_back_its_own_queue_even_if_already_waiting() {
        let throttle = Throttle::new(None);
        let permits = fill(&throttle, "paused");
        let mut queued = Box::pin(throttle.admit("paused"));
        assert!((&mut queued).now_or_never().is_none());
        throttle.pause("paused", Duration::from_hours(1));
        drop(permits);
        assert!((&mut queued).now_or_never().is_none());
        assert!(fill(&throttle, "paused").is_empty());
        assert_eq!(fill(&throttle, "other").len(), 1 + SHARED_PERMITS);
    }

    #[test]
    fn a_shoot_and_its_cluster_share_a_queue() {
        for (path, queue) in [
            ("/api/v1/namespaces/a/secrets/clusters", "a"),
            ("/apis/extensions.gardener.cloud/v1alpha1/clusters/a", "a"),
            ("/apis/extensions.gardener.cloud/v1alpha1/workers", ""),
            ("/version", ""),
        ] {
            assert_eq!(queue_of(path), queue);
        }
    }
}
