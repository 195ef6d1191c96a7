//! Keeps a controller from writing on a lease that may have passed to another.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::time::Instant;

/// A gate for writes that is open until a given time, and closed at first. It closes by the clock
/// alone, so a process that was frozen past that time cannot write.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fence(Arc<Mutex<Option<Instant>>>);

impl Fence {
    pub(crate) fn open_until(&self, time: Instant) {
        *self.until() = Some(time);
    }

    pub(crate) fn close(&self) {
        *self.until() = None;
    }

    /// When it closes, or `None` if it is closed.
    pub(crate) fn closes_at(&self) -> Option<Instant> {
        self.until().filter(|time| Instant::now() < *time)
    }

    fn until(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
