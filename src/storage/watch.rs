//! One task for each StorageCluster, woken by watches of the seed and of its shoot.

use std::collections::HashMap;
use std::future::{pending, ready};
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt};
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tracing::Instrument;

use super::Drivers;
use super::pass::{self, Link};
use crate::actuator::Actuator;
use crate::api::{Kind, Meta, names};
use crate::client::storage::{name_of, secret_name};
use crate::client::{Client, Endpoint, Key, Update};
use crate::controller::Retry;

/// What is not watched, such as a Service or a Node's annotation, is mended after this long.
const RESYNC: Duration = Duration::from_mins(1);
/// A burst of changes costs one pass.
const SETTLE: Duration = Duration::from_millis(200);

struct Task {
    /// The UID, the generation and the consent. Our own writes change none of them.
    request: (Option<String>, Option<i64>, Option<String>),
    wake: Arc<Notify>,
    handle: AbortHandle,
}

/// Serves the StorageClusters of one namespace or of all. It returns only if a task has panicked.
pub(crate) async fn run(actuator: Arc<Actuator>, drivers: Arc<Drivers>, namespace: Option<String>) {
    let kind = Kind::STORAGE_CLUSTER;
    let seed = &actuator.seed;
    let mut updates = seed
        .watch_metadata(&kind, namespace.as_deref(), None)
        .boxed();
    let (mut tasks, mut running) = (HashMap::<Key, Task>::new(), JoinSet::new());
    loop {
        let update = tokio::select! {
            Some(update) = updates.next() => update,
            Some(Err::<(), _>(ended)) = running.join_next() => {
                if ended.is_panic() {
                    return;
                }
                continue;
            }
        };
        match update {
            Update::Put(key, stored) => {
                let metadata = stored.unwrap_or_default().metadata;
                let consent = metadata
                    .annotation(names::ACCEPT_VOLUME_LOSS)
                    .map(Into::into);
                let request = (metadata.uid, metadata.generation, consent);
                let task = tasks.entry(key.clone()).or_insert_with(|| {
                    let wake = Arc::new(Notify::new());
                    let task = follow(actuator.clone(), drivers.clone(), key, wake.clone());
                    Task {
                        request: request.clone(),
                        wake,
                        handle: running.spawn(task),
                    }
                });
                if task.request != request {
                    task.request = request;
                    task.wake.notify_one();
                }
            }
            Update::Gone(key) => drop(tasks.remove(&key)),
            Update::Listed(keys) => tasks.retain(|key, _| keys.contains(key)),
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.handle.abort();
    }
}

async fn follow(actuator: Arc<Actuator>, drivers: Arc<Drivers>, key: Key, wake: Arc<Notify>) {
    let mut seed_changes = seed_changes(&actuator.seed, &key);
    let mut watched: Option<(Endpoint, BoxStream<'static, ()>)> = None;
    let (mut link, mut retry) = (None::<Link>, Retry::after_errors());
    loop {
        let span = tracing::error_span!("storage", storageCluster = %key);
        let result = pass::run(&actuator, &drivers, &key, &mut link);
        let result = Box::pin(result).instrument(span.clone()).await;
        if let Err(error) = &result {
            span.in_scope(|| tracing::warn!("{error}"));
        }
        let pause = if matches!(result, Ok(true)) {
            retry.reset();
            RESYNC
        } else {
            retry.next().min(RESYNC)
        };
        watched = link.as_ref().map(|link| {
            let same = watched.take().filter(|(of, _)| *of == link.endpoint);
            same.unwrap_or_else(|| (link.endpoint.clone(), shoot_changes(link, &key, &wake)))
        });
        let shoot_changes = match &mut watched {
            Some((_, changes)) => changes.by_ref().boxed(),
            None => stream::once(pending()).boxed(),
        };
        let mut changes = stream::select(seed_changes.by_ref(), shoot_changes);
        tokio::select! {
            _ = changes.next() => {}
            () = wake.notified() => {}
            () = sleep(pause) => {}
        }
        let _ = timeout(SETTLE, changes.count()).await;
    }
}

fn seed_changes(seed: &Client, key: &Key) -> impl Stream<Item = ()> + Unpin + use<> {
    let token = secret_name(&key.name);
    let watches = [
        (Kind::WORKER, None),
        (Kind::MACHINE_DEPLOYMENT, None),
        (Kind::MACHINE, None),
        (Kind::SECRET, Some(token.as_str())),
    ];
    let watch = |(kind, name)| seed.watch_metadata(&kind, Some(&key.namespace), name);
    stream::select_all(watches.map(|what| watch(what).boxed())).map(drop)
}

/// A watch that breaks wakes the task too, so that the status soon says that nothing is known.
fn shoot_changes(link: &Link, key: &Key, wake: &Arc<Notify>) -> BoxStream<'static, ()> {
    let (name, wake) = (name_of(&key.name), Arc::clone(wake));
    let shoot = link.shoot.reporting_watches(move |working| {
        if !working {
            wake.notify_one();
        }
    });
    let watch = |kind| shoot.watch_metadata(&kind, Some(&name), None).boxed();
    let updates = stream::select_all([Kind::PERSISTENT_VOLUME, Kind::DEPLOYMENT].map(watch));
    let ours = move |update: &Update<_>| match update {
        Update::Put(key, _) | Update::Gone(key) => ready(key.name.starts_with(&name)),
        Update::Listed(_) => ready(true),
    };
    updates.filter(ours).map(drop).boxed()
}
