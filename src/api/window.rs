//! A Shoot's daily maintenance window.

use jiff::fmt::strtime;
use jiff::{SignedDuration, Timestamp};

const DAY: i64 = 24 * 60 * 60;

/// Both times are seconds after midnight in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    begin: i64,
    end: i64,
}

impl Window {
    /// Reads two times such as `220000+0100`.
    pub(crate) fn parse(begin: &str, end: &str) -> Option<Self> {
        let seconds = |text: &str| {
            let time = strtime::parse("%F %H%M%S%z", format!("1970-01-01 {text}")).ok()?;
            Some(time.to_timestamp().ok()?.as_second().rem_euclid(DAY))
        };
        Some(Self {
            begin: seconds(begin)?,
            end: seconds(end)?,
        })
    }

    /// When the window closes, if it is open at `time`.
    pub(crate) fn end_after(self, time: Timestamp) -> Option<Timestamp> {
        let open_for = (time.as_second() - self.begin).rem_euclid(DAY);
        let left = (self.end - self.begin).rem_euclid(DAY) - open_for;
        let end = time.checked_add(SignedDuration::from_secs(left)).ok();
        end.filter(|_| left > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
