//! A Shoot's daily maintenance window.

use jiff::fmt::strtime;
use jiff::{SignedDuration, Timestamp};

const DAY: i64 = 86_400;

/// A window that returns each day, in seconds of UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    begin: i64,
    length: i64,
}

/// The second of the day in UTC that a text such as `220000+0100` stands for.
pub(crate) fn time_of_day(text: &str) -> Option<i64> {
    let parsed = strtime::parse("%H%M%S%z", text).ok()?;
    let since_midnight = parsed
        .to_time()
        .ok()?
        .duration_since(jiff::civil::Time::MIN);
    Some((since_midnight.as_secs() - i64::from(parsed.offset()?.seconds())).rem_euclid(DAY))
}

impl Window {
    /// Gardener starts no maintenance this close to the end of a window.
    pub(crate) const MARGIN: SignedDuration = SignedDuration::from_mins(15);

    /// Stands for a window that is not known.
    pub(crate) const ALL_DAY: Self = Self {
        begin: 0,
        length: DAY,
    };

    pub(crate) fn new(begin: i64, end: i64) -> Self {
        let length = (end - begin - 1).rem_euclid(DAY) + 1;
        Self { begin, length }
    }

    /// Reads two times such as `220000+0100`.
    pub(crate) fn parse(begin: &str, end: &str) -> Option<Self> {
        Some(Self::new(time_of_day(begin)?, time_of_day(end)?))
    }

    /// When the window closes, if it is open at `time`.
    pub(crate) fn end_after(self, time: Timestamp) -> Option<Timestamp> {
        let left = self.length - (time.as_second() - self.begin).rem_euclid(DAY);
        let end = time.checked_add(SignedDuration::from_secs(left)).ok();
        end.filter(|_| left > 0)
    }

    /// The first window in which maintenance can start at or after `time`.
    pub(crate) fn next(self, time: Timestamp) -> Option<Occurrence> {
        let usable = (self.length - Self::MARGIN.as_secs()).max(0);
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
pub(crate) struct Occurrence {
    pub(crate) begin: Timestamp,
    /// Gardener draws a time from `begin` to this.
    pub(crate) last_start: Timestamp,
    pub(crate) end: Timestamp,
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

    #[test]
    fn a_window_may_span_midnight_in_any_zone() {
        for (begin, end, time, closes) in [
            ("220000+0000", "230000+0000", "01T22:00", Some("01T23:00")),
            ("220000+0000", "230000+0000", "01T21:59", None),
            ("220000+0000", "230000+0000", "01T23:00", None),
            ("233000+0000", "003000+0000", "01T23:45", Some("02T00:30")),
            ("233000+0000", "003000+0000", "02T00:15", Some("02T00:30")),
            ("003000+0200", "030000+0200", "01T23:00", Some("02T01:00")),
            ("200000-0500", "210000-0500", "02T01:30", Some("02T02:00")),
        ] {
            let at = |text: &str| format!("2030-01-{text}:00Z").parse::<Timestamp>().unwrap();
            let window = Window::parse(begin, end).unwrap();
            assert_eq!(window.end_after(at(time)), closes.map(at), "{begin} {time}");
        }
        assert_eq!(Window::parse("22:00", "230000+0000"), None);
    }
}
