//! The limit on passes that are under way.

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

/// Work that has begun goes before new work, so that a Worker whose machines are ready does not
/// wait behind a whole seed of requests.
pub(super) struct Slots {
    free: Semaphore,
    /// Lets one new pass at a time into the queue for `free`. That one is never overtaken.
    gate: Mutex<()>,
}

impl Slots {
    pub(super) fn new(count: u32) -> Self {
        Self {
            free: Semaphore::new(count as usize),
            gate: Mutex::new(()),
        }
    }

    pub(super) async fn take(&self, begun: bool) -> Option<SemaphorePermit<'_>> {
        let _gate = if begun {
            None
        } else {
            Some(self.gate.lock().await)
        };
        self.free.acquire().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures::future::{join, join_all};

    #[tokio::test]
    async fn begun_work_waits_for_one_new_pass_at_most() {
        let slots = super::Slots::new(1);
        let running = slots.take(false).await;
        let order = RefCell::new(Vec::new());
        let passes = ["new 1", "new 2", "new 3", "begun"].map(async |name| {
            let _slot = slots.take(name == "begun").await;
            order.borrow_mut().push(name);
        });
        join(join_all(passes), async { drop(running) }).await;
        assert_eq!(*order.borrow(), ["new 1", "begun", "new 2", "new 3"]);
    }
}
