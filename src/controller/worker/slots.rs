//! The limits on passes that are under way: so many in all, and one in each namespace.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard, Semaphore, SemaphorePermit};

/// Limits concurrent passes. Operations under way go before new ones, so that a Worker whose
/// machines are ready does not wait behind all the seed's requests.
pub(super) struct Slots {
    free: Semaphore,
    /// Lets one new pass at a time into the queue for `free`. That one is never overtaken.
    gate: Mutex<()>,
    namespaces: Mutex<HashMap<String, Weak<Mutex<()>>>>,
}

impl Slots {
    pub(super) fn new(count: u32) -> Self {
        Self {
            free: Semaphore::new(count as usize),
            gate: Mutex::new(()),
            namespaces: Mutex::default(),
        }
    }

    /// Locks `namespace` for one pass. A pass may outlive its Worker, and must not run beside that
    /// of a new Worker of the same name.
    pub(super) async fn lock(&self, namespace: &str) -> OwnedMutexGuard<()> {
        let mut all = self.namespaces.lock().await;
        let lock = all
            .get(namespace)
            .and_then(Weak::upgrade)
            .unwrap_or_default();
        if all.len() == all.capacity() {
            all.retain(|_, lock| lock.strong_count() > 0);
        }
        all.insert(namespace.into(), Arc::downgrade(&lock));
        drop(all);
        lock.lock_owned().await
    }

    /// Waits for a free slot. `begun` says that the Worker's operation is under way.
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
