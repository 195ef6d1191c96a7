//! Runs the passes over StorageClusters on kube's `Controller`.

use std::collections::HashMap;
use std::convert::Infallible;
use std::future::ready;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use kube::runtime::controller::{self, Action};
use kube::runtime::reflector::ObjectRef;
use tracing::Instrument;

use super::driver::Drivers;
use super::error::Error;
use super::pass::{self, ShootConnection};
use super::watches::Watches;
use crate::api::{Kind, Meta};
use crate::client::{Client, Key, Metadata};
use crate::machines::workers::Selector;
use crate::manager::{Controller, Retry, Term};
use crate::sync::lock;

/// The time between two passes, which repair what is not watched, such as a Service.
const RESYNC: Duration = Duration::from_mins(1);

pub(crate) struct StorageController {
    pub(crate) seed: Client,
    pub(crate) drivers: Drivers,
    /// A StorageCluster is served if the Worker of its namespace is.
    pub(crate) selector: Selector,
    pub(crate) namespace: Option<String>,
}

struct Context {
    controller: Arc<StorageController>,
    requeue: UnboundedSender<Key>,
    states: Mutex<HashMap<Key, State>>,
}

/// What is kept of one StorageCluster between its passes.
struct State {
    retry: Retry,
    connection: Option<ShootConnection>,
    watches: Watches,
}

impl Controller for StorageController {
    fn run(self: Arc<Self>, term: Term) -> BoxFuture<'static, ()> {
        async move {
            tokio::select! {
                () = term.clone().elected() => self.serve(term).await,
                () = term.clone().stopping() => {}
            }
        }
        .boxed()
    }
}

impl StorageController {
    async fn serve(self: Arc<Self>, term: Term) {
        let (api, resource) =
            (self.seed).metadata_api(&Kind::STORAGE_CLUSTER, self.namespace.as_deref());
        let (requeue, requeued) = unbounded();
        let context = Arc::new(Context {
            controller: self,
            requeue,
            states: Mutex::default(),
        });
        let runtime = kube::runtime::Controller::new_with(
            api,
            crate::client::watcher_config(),
            resource.clone(),
        );
        let reference =
            move |key: Key| ObjectRef::new_with(&key.name, resource.clone()).within(&key.namespace);
        let results = runtime
            .reconcile_on(requeued.map(reference))
            .graceful_shutdown_on(term.stopping())
            .run(
                reconcile,
                |_, never, _| match *never {},
                Arc::clone(&context),
            );
        let note = |result| match result {
            Err(controller::Error::ObjectNotFound(gone)) => {
                let (namespace, name) = (gone.namespace.unwrap_or_default(), gone.name);
                lock(&context.states).remove(&Key { namespace, name });
            }
            Err(error) => tracing::warn!(%error, "the watch of storageclusters will start anew"),
            Ok(_) => {}
        };
        results.map(note).for_each(ready).await;
    }
}

/// Runs one pass. Errors go into the status, and a panic affects only this StorageCluster.
async fn reconcile(object: Arc<Metadata>, context: Arc<Context>) -> Result<Action, Infallible> {
    let StorageController {
        seed,
        drivers,
        selector,
        ..
    } = &*context.controller;
    let key = Key {
        namespace: object.metadata.namespace().into(),
        name: object.metadata.name().into(),
    };
    // kube never runs two reconciles of one object at once, so this one can own the state.
    let state = lock(&context.states).remove(&key);
    let mut state = state.unwrap_or_else(|| State {
        retry: Retry::after_errors(),
        connection: None,
        watches: Watches::new(seed, key.clone(), context.requeue.clone()),
    });
    let span = tracing::error_span!("storage", storageCluster = %key);
    let pass = Box::pin(pass::run(
        seed,
        selector,
        drivers,
        &key,
        &mut state.connection,
    ));
    let result = AssertUnwindSafe(pass)
        .catch_unwind()
        .instrument(span.clone())
        .await;
    let result = result.unwrap_or(Err(Error::Panicked));
    if let Err(error) = &result {
        span.in_scope(|| tracing::warn!("{error}"));
    }
    let pause = if matches!(result, Ok(true)) {
        state.retry.reset();
        RESYNC
    } else {
        state.retry.next().min(RESYNC)
    };
    state.watches.follow_shoot(state.connection.as_ref());
    lock(&context.states).insert(key, state);
    Ok(Action::requeue(pause))
}
