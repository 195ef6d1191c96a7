//! Keeps a controller from writing on a lease that may have passed to another.

use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use crate::sync::lock;

/// A gate for writes that is open until a given time, and closed at first. It closes by the clock
/// alone, so a process that was frozen past that time cannot write.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fence(Arc<Mutex<Option<Instant>>>);

impl Fence {
    pub(crate) fn open_until(&self, time: Instant) {
        *lock(&self.0) = Some(time);
    }

    pub(crate) fn close(&self) {
        *lock(&self.0) = None;
    }

    /// When it closes, or `None` if it is closed.
    pub(crate) fn closes_at(&self) -> Option<Instant> {
        lock(&self.0).filter(|time| Instant::now() < *time)
    }
}
