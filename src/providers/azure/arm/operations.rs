//! The long operations that this process has asked for, and how they have failed.
//!
//! A set shows only that its last operation has failed. The cause is behind a link in the reply to
//! the request, so that link is kept. A restart forgets it, and costs one more attempt.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use tokio::time::Instant;

use crate::delegate::Error;

const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);
/// An operation that nobody has looked at for so long belongs to a shoot that has gone.
const FORGET_AFTER: Duration = Duration::from_hours(24);

/// The last attempt to create one set, or to delete it.
#[derive(Clone)]
pub(super) struct Operation {
    /// Where Azure tells its outcome.
    pub(super) link: Option<String>,
    /// Why the last attempt that has ended has failed.
    pub(super) cause: Option<Error>,
    /// Set once this attempt is known to have failed.
    pub(super) retry_at: Option<Instant>,
    pause: Duration,
    begun: Instant,
}

/// By the method and the URL of the request.
#[derive(Default)]
pub(super) struct Operations(Mutex<HashMap<String, Operation>>);

impl Operations {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Operation>> {
        crate::sync::lock(&self.0)
    }

    pub(super) fn get(&self, key: &str) -> Option<Operation> {
        self.all().get(key).cloned()
    }

    /// Records a new attempt. The cause of the last one stays.
    pub(super) fn begin(&self, key: String, link: Option<String>) {
        let mut all = self.all();
        let last = all.remove(&key);
        all.retain(|_, operation| operation.begun.elapsed() < FORGET_AFTER);
        let operation = Operation {
            link,
            pause: last
                .as_ref()
                .map_or(FIRST_PAUSE, |last| (2 * last.pause).min(LONGEST_PAUSE)),
            cause: last.and_then(|last| last.cause),
            retry_at: None,
            begun: Instant::now(),
        };
        all.insert(key, operation);
    }

    pub(super) fn fail(&self, key: &str, cause: Error) {
        if let Some(operation) = self.all().get_mut(key) {
            operation.cause = Some(cause);
            operation.retry_at = Some(Instant::now() + operation.pause);
        }
    }

    pub(super) fn forget(&self, key: &str) {
        self.all().remove(key);
    }
}
