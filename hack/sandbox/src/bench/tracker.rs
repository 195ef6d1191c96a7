//! Follows the Workers with one watch, since polling would load the API server.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::{WatchStreamExt, watcher};
use tokio::task::AbortHandle;

use super::workload::{OPERATION, namespace};
use crate::Result;
use crate::manifest::Json;
use crate::runtime::{lock, runtime};

/// What the watch has shown of one Worker.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seen {
    pub generation: i64,
    pub observed_generation: i64,
    pub requested: bool,
    pub succeeded: bool,
    /// It is in the state `Error`.
    pub failed: bool,
    /// How often it has come to succeed.
    pub successes: usize,
    /// How many of its requests a controller has taken.
    pub taken: usize,
}

#[derive(Default)]
pub(super) struct Workers(HashMap<String, Seen>);

impl Workers {
    pub(super) fn of(&self, shoot: usize) -> Seen {
        self.0.get(&namespace(shoot)).copied().unwrap_or_default()
    }

    /// The sum of one count over all Workers.
    pub(super) fn total(&self, count: fn(&Seen) -> usize) -> usize {
        self.0.values().map(count).sum()
    }

    fn record(&mut self, worker: &DynamicObject) {
        let (metadata, status) = (&worker.metadata, &worker.data["status"]);
        let namespace = metadata.namespace.clone().unwrap_or_default();
        let seen = self.0.entry(namespace).or_default();
        let succeeded = status["lastOperation"]["state"] == "Succeeded";
        let annotations = metadata.annotations.as_ref();
        let requested = annotations.is_some_and(|all| all.contains_key(OPERATION));
        *seen = Seen {
            generation: metadata.generation.unwrap_or_default(),
            observed_generation: status["observedGeneration"].count(),
            requested,
            succeeded,
            failed: status["lastOperation"]["state"] == "Error",
            successes: seen.successes + usize::from(succeeded && !seen.succeeded),
            taken: seen.taken + usize::from(seen.requested && !requested),
        };
    }
}

pub(super) struct Tracker {
    workers: Arc<(Mutex<Workers>, Condvar)>,
    watch: AbortHandle,
}

impl Tracker {
    pub(super) fn start(client: kube::Client) -> Result<Self> {
        let workers = Arc::new((Mutex::<Workers>::default(), Condvar::new()));
        let shared = Arc::clone(&workers);
        let watch = runtime()?.spawn(async move {
            let kind = GroupVersionKind::gvk("extensions.gardener.cloud", "v1alpha1", "Worker");
            let api = Api::<DynamicObject>::all_with(client, &ApiResource::from_gvk(&kind));
            let events = watcher(api, watcher::Config::default()).default_backoff();
            let mut changes = events.applied_objects().boxed();
            while let Some(change) = changes.next().await {
                if let Ok(worker) = change {
                    lock(&shared.0).record(&worker);
                    shared.1.notify_all();
                }
            }
        });
        Ok(Self {
            workers,
            watch: watch.abort_handle(),
        })
    }

    pub(super) fn look<T>(&self, look: impl FnOnce(&Workers) -> T) -> T {
        look(&lock(&self.workers.0))
    }

    /// Whether `holds` came true in time.
    pub(super) fn until(&self, patience: Duration, holds: impl Fn(&Workers) -> bool) -> bool {
        let (workers, changed) = &*self.workers;
        let waited = changed.wait_timeout_while(lock(workers), patience, |workers| !holds(workers));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        self.watch.abort();
    }
}
