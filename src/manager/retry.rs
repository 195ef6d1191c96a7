//! Jittered exponential back-off. The only module that knows the `backoff` crate.

use std::time::Duration;

use backoff::backoff::Backoff;
use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};

pub(crate) struct Retry(ExponentialBackoff);

impl Retry {
    /// The back-off after a failed pass. It stays well within the ten minutes that gardenlet waits.
    pub(crate) fn after_errors() -> Self {
        Self::new(Duration::from_millis(500), Duration::from_mins(3))
    }

    /// The short back-off for [`Requeue::Now`](crate::actuator::Requeue), so conflicts cannot spin.
    pub(crate) fn after_conflicts() -> Self {
        Self::new(Duration::from_millis(2), Duration::from_secs(10))
    }

    fn new(first: Duration, longest: Duration) -> Self {
        Self(
            ExponentialBackoffBuilder::new()
                .with_initial_interval(first)
                .with_multiplier(2.0)
                .with_randomization_factor(0.25)
                .with_max_interval(longest)
                .with_max_elapsed_time(None)
                .build(),
        )
    }

    pub(crate) fn next(&mut self) -> Duration {
        self.0.next_backoff().unwrap_or(self.0.max_interval)
    }

    pub(crate) fn reset(&mut self) {
        self.0.reset();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_with_jitter_up_to_a_limit_and_never_gives_up() {
        let mut retry = Retry::after_errors();
        let delays: Vec<f64> = (0..30).map(|_| retry.next().as_secs_f64()).collect();
        for (attempt, delay) in (0..).zip(&delays) {
            let nominal = (0.5 * 2_f64.powi(attempt)).min(180.0);
            assert!((0.74..1.26).contains(&(delay / nominal)), "{delays:?}");
        }
        assert!(
            delays[20..]
                .windows(2)
                .any(|pair| (pair[0] - pair[1]).abs() > 0.001),
            "{delays:?}"
        );
        retry.reset();
        assert!(retry.next() < Duration::from_secs(1));
    }
}
