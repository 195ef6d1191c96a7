//! A time with its zone. Unlike jiff's `Zoned`, it has room for 9999-12-31 and names any zone.

use std::cmp::Ordering;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use jiff::tz::Offset;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

#[derive(Clone)]
pub(in crate::chart::template) struct Time {
    /// What the clocks show in its zone.
    pub civil: DateTime,
    pub offset: Offset,
    /// Such as `CET`. It is empty where only the offset is known.
    pub zone: String,
}

impl Time {
    pub fn new(civil: DateTime, offset: Offset, zone: &str) -> Self {
        let zone = zone.to_owned();
        Self {
            civil,
            offset,
            zone,
        }
    }

    /// What Go has in place of no time.
    pub fn zero() -> Self {
        Self::new(date(1, 1, 1).into(), Offset::UTC, "UTC")
    }

    pub fn from_unix(seconds: i64) -> Option<Self> {
        Self::new(EPOCH, Offset::UTC, "UTC").plus(SignedDuration::from_secs(seconds))
    }

    pub fn unix(&self) -> i64 {
        let whole = self.civil.with().subsec_nanosecond(0).build();
        let since = whole.unwrap_or(self.civil).duration_since(EPOCH);
        since.as_secs() - i64::from(self.offset.seconds())
    }

    pub fn cmp_instant(&self, other: &Self) -> Ordering {
        let instant = |time: &Self| (time.unix(), time.civil.subsec_nanosecond());
        instant(self).cmp(&instant(other))
    }

    /// `None` outside the years 0 to 9999.
    pub fn plus(&self, duration: SignedDuration) -> Option<Self> {
        let civil = self.civil.checked_add(duration).ok()?;
        (civil.year() >= 0).then(|| Self::new(civil, self.offset, &self.zone))
    }

    /// The same instant in another zone.
    pub fn at(&self, offset: Offset, zone: &str) -> Option<Self> {
        let moved = self.plus(offset.duration_since(self.offset))?;
        Some(Self::new(moved.civil, offset, zone))
    }
}
