//! The time of day at which a Shoot is maintained.

use jiff::fmt::strtime;
use jiff::{SignedDuration, Timestamp};

const DAY: i64 = 86_400;
/// Gardener starts no maintenance this close to the end of a window.
const MARGIN: SignedDuration = SignedDuration::from_mins(15);

/// A window that returns each day, in seconds of UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    begin: i64,
    length: i64,
}

/// The second of the day in UTC that a text such as `220000+0100` stands for.
pub(super) fn time_of_day(text: &str) -> Option<i64> {
    let parsed = strtime::parse("%H%M%S%z", text).ok()?;
    let since_midnight = parsed
        .to_time()
        .ok()?
        .duration_since(jiff::civil::Time::MIN);
    Some((since_midnight.as_secs() - i64::from(parsed.offset()?.seconds())).rem_euclid(DAY))
}

impl Window {
    /// Stands for a window that is not known.
    pub(super) const ALL_DAY: Self = Self {
        begin: 0,
        length: DAY,
    };

    pub(super) fn new(begin: i64, end: i64) -> Self {
        let length = (end - begin - 1).rem_euclid(DAY) + 1;
        Self { begin, length }
    }

    /// The first window in which maintenance can start at or after `time`.
    pub(super) fn next(self, time: Timestamp) -> Option<Occurrence> {
        let usable = (self.length - MARGIN.as_secs()).max(0);
        let wait = (self.begin + usable - time.as_second()).rem_euclid(DAY);
        let begin = time.as_second() + wait - usable;
        let at = |offset| Timestamp::from_second(begin + offset).ok();
        Some(Occurrence {
            begin: at(0)?,
            last_start: at(usable)?,
            end: at(self.length)?,
        })
    }
}

/// The window of one day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Occurrence {
    pub(super) begin: Timestamp,
    /// Gardener draws a time from `begin` to this.
    pub(super) last_start: Timestamp,
    pub(super) end: Timestamp,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_window_is_the_first_in_which_maintenance_can_still_start() {
        for (begin, end, now, expected) in [
            (
                "220000+0100",
                "230000+0100",
                "01T12:00",
                "01T21:00 01T22:00",
            ),
            (
                "220000+0100",
                "230000+0100",
                "01T21:45",
                "01T21:00 01T22:00",
            ),
            (
                "220000+0100",
                "230000+0100",
                "01T21:46",
                "02T21:00 02T22:00",
            ),
            (
                "230000+0000",
                "020000+0000",
                "02T01:00",
                "01T23:00 02T02:00",
            ),
            (
                "003000+0530",
                "013000+0530",
                "01T12:00",
                "01T19:00 01T20:00",
            ),
            (
                "200000-0800",
                "210000-0800",
                "01T12:00",
                "02T04:00 02T05:00",
            ),
        ] {
            let window = Window::new(time_of_day(begin).unwrap(), time_of_day(end).unwrap());
            let next = window
                .next(format!("2027-03-{now}:00Z").parse().unwrap())
                .unwrap();
            let [begin, end] = [next.begin, next.end].map(|time| time.strftime("%dT%R"));
            assert_eq!(format!("{begin} {end}"), expected);
        }
        for text in ["22:00", "220000", "250000+0000", ""] {
            assert_eq!(time_of_day(text), None, "{text}");
        }
    }
}
