//! The controllers that a seed runs and the sandbox lacks, above all machine-controller-manager
//! (MCM), whose v0.62.1 is the model.
//!
//! Watches fill a `cache`, and each change starts a `pass` over its namespace:
//!
//! ```text
//! MachineDeployment ─owns─> MachineSet ─owns─> Machine ─> Node
//!   deployment, in_place      set                machine
//!   status                                          └─> MachineClass ─> Secrets
//!                                                         class
//! ```
//!
//! `neighbours` stands in for the garbage collector, the Deployment controller and
//! gardener-resource-manager. Not modelled: MCM's timeouts, freezing and the
//! preservation of failed machines.

mod cache;
mod class;
mod deployment;
mod in_place;
mod knobs;
mod limits;
mod machine;
mod neighbours;
mod pass;
mod set;
mod status;
mod template;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use kube::api::{Api, DynamicObject};
use kube::runtime::watcher::{self, Event};
use serde_json::Value;
use tokio::sync::{Notify, Semaphore};
use tokio::task::JoinSet;

pub(crate) use self::cache::MCM_DEPLOYMENT;
use self::cache::{Cache, Kind};
pub(crate) use self::in_place::UPDATE_RESULT;
pub use self::knobs::Knobs;
use self::pass::{Memory, Pass};
use crate::Result;
use crate::runtime::{lock, runtime};

const RETRY: Duration = Duration::from_millis(100);
const CONCURRENT_PASSES: usize = 16;
/// A seed has an MCM for each shoot, so a large one gets a pass for every so many namespaces.
const NAMESPACES_PER_PASS: usize = 16;

/// The running simulator. It stops when dropped.
pub struct Simulator(Arc<Shared>);

struct Shared {
    client: kube::Client,
    /// The one namespace to act on, if not all.
    only: Option<String>,
    runtime: tokio::runtime::Handle,
    defaults: Mutex<Knobs>,
    namespaces: Mutex<HashMap<String, Arc<Namespace>>>,
    passes: Semaphore,
    /// `None` once the simulator has stopped.
    tasks: Mutex<Option<JoinSet<()>>>,
}

#[derive(Default)]
struct Namespace {
    name: String,
    cache: Mutex<Cache>,
    knobs: Mutex<Option<Knobs>>,
    remarks: Mutex<Vec<String>>,
    /// Locked for the length of a pass.
    memory: tokio::sync::Mutex<Memory>,
    changed: Notify,
}

impl Simulator {
    /// Starts a simulator for a cluster that is no sandbox. It acts on `namespace` alone.
    pub fn attach(client: &crate::Client, namespace: &str) -> Result<Self> {
        Self::start_on(client.kube(), Some(namespace.to_owned()))
    }

    pub(crate) fn start(client: kube::Client) -> Result<Self> {
        Self::start_on(client, None)
    }

    fn start_on(client: kube::Client, only: Option<String>) -> Result<Self> {
        let shared = Arc::new(Shared {
            client,
            only,
            runtime: runtime()?.handle().clone(),
            defaults: Mutex::default(),
            namespaces: Mutex::default(),
            passes: Semaphore::new(CONCURRENT_PASSES),
            tasks: Mutex::new(Some(JoinSet::new())),
        });
        for kind in Kind::ALL {
            shared.spawn(Arc::clone(&shared).watch(kind));
        }
        Ok(Self(shared))
    }

    /// Changes the knobs of one namespace. No pass with the old ones runs once this returns.
    pub fn tune(&self, namespace: &str, change: impl FnOnce(&mut Knobs)) {
        let namespace = self.0.namespace(namespace);
        let mut knobs = self.0.knobs(&namespace);
        let was_paused = knobs.paused;
        change(&mut knobs);
        if was_paused {
            lock(&namespace.cache).invalidate_all();
        }
        *lock(&namespace.knobs) = Some(knobs);
        namespace.restart();
    }

    /// Changes the knobs of every namespace that was not tuned by name, future ones too.
    pub fn tune_defaults(&self, change: impl FnOnce(&mut Knobs)) {
        change(&mut lock(&self.0.defaults));
        for namespace in self.0.all_namespaces() {
            namespace.restart();
        }
    }

    /// Ends the simulation and its watches for good.
    pub(crate) fn stop(&self) {
        let tasks = lock(&self.0.tasks).take();
        drop(tasks);
    }

    /// What the real MCM would have logged about a namespace: why a machine is stuck, and which
    /// requests failed.
    pub fn remarks(&self, namespace: &str) -> Vec<String> {
        lock(&self.0.namespace(namespace).remarks).clone()
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Namespace {
    fn restart(&self) {
        drop(futures::executor::block_on(self.memory.lock()));
        self.changed.notify_one();
    }

    fn remark(&self, remark: String) {
        let mut remarks = lock(&self.remarks);
        if !remarks.contains(&remark) {
            remarks.push(remark);
        }
    }
}

impl Shared {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(tasks) = lock(&self.tasks).as_mut() {
            tasks.spawn_on(task, &self.runtime);
        }
    }

    fn knobs(&self, namespace: &Namespace) -> Knobs {
        lock(&namespace.knobs)
            .clone()
            .unwrap_or_else(|| lock(&self.defaults).clone())
    }

    fn namespace(self: &Arc<Self>, name: &str) -> Arc<Namespace> {
        let mut namespaces = lock(&self.namespaces);
        let count = namespaces.len();
        let namespace = namespaces.entry(name.to_owned()).or_insert_with(|| {
            if count > CONCURRENT_PASSES * NAMESPACES_PER_PASS {
                let is_due = count.is_multiple_of(NAMESPACES_PER_PASS);
                self.passes.add_permits(is_due.into());
            }
            let namespace = Arc::new(Namespace {
                name: name.to_owned(),
                ..Namespace::default()
            });
            if self.only.as_ref().is_none_or(|only| only == name) {
                self.spawn(Arc::clone(self).serve(Arc::clone(&namespace)));
            }
            namespace
        });
        Arc::clone(namespace)
    }

    fn all_namespaces(&self) -> Vec<Arc<Namespace>> {
        lock(&self.namespaces).values().cloned().collect()
    }

    async fn serve(self: Arc<Self>, namespace: Arc<Namespace>) {
        loop {
            let again = {
                let _permit = self.passes.acquire().await;
                let mut memory = namespace.memory.lock().await;
                Pass::new(
                    &self.client,
                    &namespace,
                    self.knobs(&namespace),
                    &mut memory,
                )
                .run()
                .await
            };
            let changed = namespace.changed.notified();
            match again {
                Some(delay) => drop(tokio::time::timeout(delay, changed).await),
                None => changed.await,
            }
        }
    }

    async fn watch(self: Arc<Self>, kind: Kind) {
        let api = Api::<DynamicObject>::all_with(self.client.clone(), &kind.api_resource());
        let mut events = watcher::watcher(api, watcher::Config::default()).boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(object)) => self.record(kind, &object, Cache::store),
                Ok(Event::Delete(object)) => self.record(kind, &object, Cache::remove),
                // The watch has a gap. Each namespace lists for itself, between its own writes.
                Ok(Event::InitApply(object)) => self.record(kind, &object, |_, _, _| false),
                Ok(Event::InitDone) => {
                    for namespace in self.all_namespaces() {
                        lock(&namespace.cache).invalidate(kind);
                        namespace.changed.notify_one();
                    }
                }
                Ok(Event::Init) => {}
                // The API server is restarting, or the kind's CRD is not installed.
                Err(_) => tokio::time::sleep(5 * RETRY).await,
            }
        }
    }

    fn record(
        self: &Arc<Self>,
        kind: Kind,
        object: &DynamicObject,
        update: fn(&mut Cache, Kind, Value) -> bool,
    ) {
        let Ok(object) = serde_json::to_value(object) else {
            return;
        };
        let namespace = self.namespace(kind.home_of(&object));
        if !namespace.name.is_empty() && update(&mut lock(&namespace.cache), kind, object) {
            namespace.changed.notify_one();
        }
    }
}
