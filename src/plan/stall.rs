//! When a wait in which nothing moves becomes an error.

use std::time::Duration;

use jiff::Timestamp;

use super::progress::Progress;
use crate::machines::TimedStep;

#[derive(Clone, Copy, Debug)]
pub(crate) struct StallPolicy {
    /// How long nothing may move.
    pub(crate) timeout: Duration,
    /// Whether a machine whose pool sets no timeout gets MCM's default. If not, it gets none.
    pub(crate) mcm_defaults: bool,
}

impl StallPolicy {
    /// `timeout` is `--stall-timeout`. If it is set, it replaces MCM's default timeouts.
    pub(crate) fn new(timeout: Option<Duration>) -> Self {
        Self {
            timeout: timeout.unwrap_or(Duration::from_mins(5)),
            mcm_defaults: timeout.is_none(),
        }
    }

    /// How long a roll may go without progress before it gives up its place in a budget.
    pub(crate) fn stuck_after(self) -> Duration {
        if self.mcm_defaults {
            super::rollout::DEFAULT_STUCK_AFTER
        } else {
            self.timeout
        }
    }

    /// How much longer nothing may move: until the first machine that is joining, draining or
    /// updating is past its own timeout.
    pub(crate) fn grace(self, progress: &Progress, now: Timestamp) -> Duration {
        let left = |step: &TimedStep| {
            let default = self.mcm_defaults.then_some(step.default_timeout);
            let elapsed = Duration::try_from(now.duration_since(step.since)).unwrap_or_default();
            step.timeout
                .or(default)
                .unwrap_or_default()
                .saturating_sub(elapsed)
        };
        progress.steps.iter().map(left).min().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machine_with_the_least_time_left_decides() {
        let minutes = Duration::from_mins;
        let step = |timeout: Option<u64>| TimedStep {
            since: Timestamp::UNIX_EPOCH,
            timeout: timeout.map(minutes),
            default_timeout: minutes(20),
        };
        for (flag, timeouts, grace) in [
            (None, vec![], 0),
            (None, vec![None], 10),
            (None, vec![Some(60), None], 10),
            (None, vec![Some(60), Some(9)], 0),
            (Some(1), vec![None], 0),
            (Some(1), vec![Some(60)], 50),
        ] {
            let progress = Progress {
                steps: timeouts.iter().copied().map(step).collect(),
                ..Progress::default()
            };
            let policy = StallPolicy::new(flag.map(minutes));
            let found = policy.grace(&progress, Timestamp::UNIX_EPOCH + minutes(10));
            assert_eq!(found, minutes(grace), "{flag:?} {timeouts:?}");
        }
    }
}
