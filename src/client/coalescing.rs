//! Lets the replies of a busy API server gather, so that one wake-up handles many.
//!
//! A wake-up finds the processor's caches cold, and refilling them costs more than the reply does.
//! So while several shoots wait for replies, the controller's thread rests before it looks at the
//! network. The rest is a quarter of what a request has lately taken, so it is short unless the API
//! server is slow.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::sync::lock;

/// Shoots are counted and not requests, so that one with many slow writes delays no other.
const BUSY_SHOOTS: usize = 4;
const LATENCY_SHARE: u32 = 4;
const LONGEST_REST: Duration = Duration::from_millis(25);
/// About how many of the latest replies the latency is averaged over.
const SMOOTHING: u32 = 8;

/// There is one for the process, as there is one runtime.
static LOAD: Mutex<Load> = Mutex::new(Load::new());

struct Load {
    /// The number of requests under way, for each of the throttle's queues that has any.
    under_way: BTreeMap<String, usize>,
    rest: Duration,
}

impl Load {
    const fn new() -> Self {
        Self {
            under_way: BTreeMap::new(),
            rest: Duration::ZERO,
        }
    }

    fn begin(&mut self, queue: &str) {
        *self.under_way.entry(queue.into()).or_default() += 1;
    }

    fn end(&mut self, queue: &str, latency: Duration) {
        match self.under_way.get_mut(queue) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(self.under_way.remove(queue)),
        }
        let rest = (latency / LATENCY_SHARE).min(LONGEST_REST);
        self.rest = (self.rest * (SMOOTHING - 1) + rest) / SMOOTHING;
    }

    fn rest(&self) -> Option<Duration> {
        (self.under_way.len() >= BUSY_SHOOTS).then_some(self.rest)
    }
}

/// Held while a request is under way.
pub(super) struct UnderWay<'a> {
    queue: &'a str,
    since: Instant,
}

impl<'a> UnderWay<'a> {
    pub(super) fn begin(queue: &'a str) -> Self {
        lock(&LOAD).begin(queue);
        let since = Instant::now();
        Self { queue, since }
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        lock(&LOAD).end(self.queue, self.since.elapsed());
    }
}

/// Blocks for as long as replies should gather. The runtime calls it when it has nothing to run.
pub(crate) fn rest() {
    let rest = lock(&LOAD).rest();
    if let Some(rest) = rest {
        std::thread::sleep(rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rests_only_while_several_shoots_wait_and_for_a_share_of_the_latency() {
        let steady = |millis| vec![millis; 100];
        // Each letter is a request of the shoot of that name.
        for (waiting, latencies, micros) in [
            ("aaaaaaaaaaaaaaaabc", steady(1000), None),
            ("abcd", Vec::new(), Some(0)),
            ("abcd", steady(2), Some(500)),
            ("abcd", steady(40), Some(10_000)),
            ("abcd", steady(30_000), Some(25_000)),
            // One request that times out is soon forgotten.
            ("abcd", [vec![30_000], steady(2)].concat(), Some(500)),
        ] {
            let mut load = Load::new();
            for shoot in waiting.chars() {
                load.begin(&shoot.to_string());
            }
            for (latency, shoot) in latencies.into_iter().zip(["a", "z"].iter().cycle()) {
                load.begin(shoot);
                load.end(shoot, Duration::from_millis(latency));
            }
            let rest = load.rest().map(|rest| (rest.as_nanos() + 500) / 1000);
            assert_eq!(rest, micros, "{waiting}");
        }
    }
}
