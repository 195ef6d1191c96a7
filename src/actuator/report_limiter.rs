//! Limits how often progress is written. Results and changes of state are never delayed.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use crate::sync::lock;

/// The shortest and the longest delay between two reports on one Worker.
const SHORTEST: Duration = Duration::from_secs(3);
const LONGEST: Duration = Duration::from_mins(1);
/// The shortest time between any two reports, which protects the API server during many rolls.
const BETWEEN_WORKERS: Duration = Duration::from_millis(500);

/// When progress was last written for any Worker.
#[derive(Default)]
pub(super) struct ReportLimiter(Mutex<Option<Instant>>);

impl ReportLimiter {
    /// Returns when to ask again, or `None` if a Worker that reported at `last` may report `now`.
    pub(super) fn defer(&self, last: Instant, now: Instant) -> Option<Instant> {
        if now < last + SHORTEST {
            return Some(last + SHORTEST);
        }
        let mut latest = lock(&self.0);
        if now < last + LONGEST && latest.is_some_and(|latest| now < latest + BETWEEN_WORKERS) {
            return Some(now + SHORTEST);
        }
        *latest = Some(now);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_take_turns_and_none_waits_over_a_minute() {
        let (limiter, start) = (ReportLimiter::default(), Instant::now());
        let at = |millis| start + Duration::from_millis(millis);
        for (last, now, expected) in [
            (0, 2999, Some(3000)),
            (0, 3000, None),
            (0, 3400, Some(6400)),
            (0, 3500, None),
            (50_000, 59_900, None),
            (1, 60_000, Some(63_000)),
            (0, 60_000, None),
        ] {
            assert_eq!(limiter.defer(at(last), at(now)), expected.map(at), "{now}");
        }
    }
}
