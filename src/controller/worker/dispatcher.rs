//! Turns the watches into signals for the Workers that they concern.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures::FutureExt;
use futures::stream::{self, BoxStream, StreamExt};
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinError, JoinSet};

use super::cache::Changed;
use super::context::Context;
use super::policies::{self, Wake};
use super::signals::{Signals, WatchedWorker};
use super::{history, task};
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::{Kind, WorkerHead};
use crate::client::{Key, Stored, Update};
use crate::history::Departure;
use crate::machines::{DeploymentState, InPlace, MachineState, SetState};

enum Event {
    Worker(Box<Update<WorkerHead>>),
    /// Carries only the generation.
    Cluster(Update<Option<i64>>),
    Deployment(Update<DeploymentState>),
    Set(Update<SetState>),
    Machine(Update<MachineState>, Option<Box<Departure>>),
}

struct Dispatcher {
    context: Arc<Context>,
    /// Dropping a sender ends that Worker's task.
    workers: BTreeMap<Key, watch::Sender<Signals>>,
    /// The Workers' tasks, and that of the policies. Dropping this cancels them.
    tasks: JoinSet<()>,
    clusters: HashMap<String, Option<i64>>,
}

/// Starts a task for each Worker once this replica leads. When the process is told to stop, it
/// returns as soon as their passes have ended.
pub(super) async fn run(context: Arc<Context>) {
    let stopping = context.term.clone().stopping();
    let mut dispatcher = Dispatcher {
        context,
        workers: BTreeMap::new(),
        tasks: JoinSet::new(),
        clusters: HashMap::new(),
    };
    tokio::select! {
        () = dispatcher.dispatch() => {}
        () = stopping => {}
    }
    dispatcher.workers.clear();
    while let Some(result) = dispatcher.tasks.join_next().await {
        dispatcher.on_task_end(&result);
    }
    dispatcher.context.actuator.finish_histories().await;
}

impl Event {
    fn of_machine(update: Update<Machine>) -> Self {
        let departure = match &update {
            Update::Put(_, Some(machine)) => Departure::of(machine).map(Box::new),
            _ => None,
        };
        Self::Machine(update.map(|machine| machine.into()), departure)
    }

    fn is_listed(&self) -> bool {
        matches!(
            self,
            Self::Cluster(Update::Listed(_))
                | Self::Deployment(Update::Listed(_))
                | Self::Set(Update::Listed(_))
                | Self::Machine(Update::Listed(_), _)
        )
    }
}

impl Dispatcher {
    async fn dispatch(&mut self) {
        let context = Arc::clone(&self.context);
        let namespace = context.actuator.options.namespace.as_deref();
        let seed = |kind: &Kind| {
            let check = context
                .term
                .health
                .check(&format!("watch of {}", kind.plural));
            context
                .actuator
                .seed
                .reporting_watches(move |working| check.report(working))
        };
        let mut watches: Vec<BoxStream<'static, Event>> = vec![
            seed(&Kind::CLUSTER)
                .watch_metadata(&Kind::CLUSTER, None, namespace)
                .map(|u| Event::Cluster(u.map(|c: &Stored| c.metadata.generation)))
                .boxed(),
            seed(&Kind::MACHINE_DEPLOYMENT)
                .watch(&Kind::MACHINE_DEPLOYMENT, namespace)
                .map(|u| Event::Deployment(u.map(|d: &MachineDeployment| d.into())))
                .boxed(),
            seed(&Kind::MACHINE_SET)
                .watch(&Kind::MACHINE_SET, namespace)
                .map(|u| Event::Set(u.map(|s: &MachineSet| s.into())))
                .boxed(),
            seed(&Kind::MACHINE)
                .watch(&Kind::MACHINE, namespace)
                .map(Event::of_machine)
                .boxed(),
        ];
        // The cache is filled before the first Worker is seen, so that no task looks at half of it.
        for watch in &mut watches {
            while let Some(event) = watch.next().await {
                let listed = event.is_listed();
                self.handle(event);
                if listed {
                    break;
                }
            }
        }
        let mut events = stream::select_all(watches);
        let mut standing_by = events
            .by_ref()
            .take_until(context.term.clone().elected().boxed());
        while let Some(event) = standing_by.next().await {
            self.handle(event);
        }

        tracing::info!("watching Workers");
        let workers = seed(&Kind::WORKER).watch(&Kind::WORKER, namespace);
        events.push(workers.map(|u| Event::Worker(Box::new(u))).boxed());
        let (sender, mut wakes) = mpsc::unbounded_channel();
        if !context.actuator.options.observe_only {
            let actuator = Arc::clone(&context.actuator);
            actuator.rollouts.begin_term(context.cache.with_rolls());
            let stopping = context.term.clone().stopping();
            self.tasks.spawn(async move {
                tokio::select! {
                    () = policies::run(&actuator, sender) => {}
                    () = actuator.keep_histories() => {}
                    () = stopping => {}
                }
            });
        }
        loop {
            tokio::select! {
                Some(event) = events.next() => self.handle(event),
                Some(wake) = wakes.recv() => self.on_wake(wake),
                Some(result) = self.tasks.join_next() => self.on_task_end(&result),
                else => return,
            }
        }
    }

    /// Fails the probes if a task has panicked outside a pass: its Worker is no longer served.
    fn on_task_end(&self, result: &Result<(), JoinError>) {
        if result.as_ref().is_err_and(JoinError::is_panic) {
            self.context.term.health.died("task of a Worker");
        }
    }

    fn handle(&mut self, event: Event) {
        let cache = &self.context.cache;
        match event {
            Event::Worker(update) => self.on_worker(*update),
            Event::Cluster(update) => self.on_cluster(update),
            Event::Deployment(update) => {
                // A deleted deployment needs a pass: a check would take it for one that the cache
                // has yet to see.
                for change in cache.apply(update, |snapshot| &mut snapshot.deployments) {
                    // When the last machine of a manual pool is updated, the pool's hash in the
                    // status has to change, and gardenlet sends no request for that.
                    let outdated = |d: &Option<DeploymentState>| {
                        d.as_ref()
                            .filter(|d| d.manual)
                            .map(|d| d.updated < d.current)
                    };
                    let caught_up =
                        (outdated(&change.old), outdated(&change.new)) == (Some(true), Some(false));
                    history::see_deployment(&self.context, &change);
                    self.signal_machines(&change, change.new.is_none(), caught_up);
                }
            }
            Event::Set(update) => {
                for change in cache.apply(update, |snapshot| &mut snapshot.sets) {
                    self.signal_machines(&change, false, false);
                }
            }
            Event::Machine(update, mut departure) => {
                for change in cache.apply(update, |snapshot| &mut snapshot.machines) {
                    history::see_machine(&self.context, &change, departure.take().map(|d| *d));
                    self.signal_machines(&change, false, self.is_manual_update(&change));
                }
            }
        }
    }

    fn on_wake(&self, wake: Wake) {
        let namespaces = match wake {
            Wake::Namespaces(namespaces) => namespaces,
            Wake::PoliciesChanged { all } => {
                for sender in self.workers.values() {
                    sender.send_modify(|signals| {
                        signals.machine_changes += 1;
                        signals.rollout_changes += u64::from(all);
                    });
                }
                self.context.actuator.rollouts.namespaces()
            }
        };
        for namespace in namespaces {
            self.signal(&namespace, |signals| signals.rollout_changes += 1);
        }
    }

    /// Frees the place of a namespace in the budgets, if it has no Worker of ours.
    fn forget_unserved(&self, namespace: &str) {
        if self.of_namespace(namespace).next().is_none() {
            self.context.actuator.rollouts.forget(namespace);
        }
    }

    fn runs_on_every_change(&self) -> bool {
        self.context.options.ignore_operation_annotation
            || self.context.actuator.options.observe_only
    }

    fn on_worker(&mut self, update: Update<WorkerHead>) {
        match update {
            Update::Put(key, Some(head))
                if self.context.actuator.options.selector.matches(&head) =>
            {
                history::see_worker(&self.context, &head);
                self.upsert_worker(key, &head);
            }
            Update::Put(key, _) | Update::Gone(key) => {
                (self.context.actuator.journals).close(&key.namespace, &key.name);
                // Another Worker of the namespace may have been waiting for this one to go.
                if self.workers.remove(&key).is_some() {
                    self.signal(&key.namespace, |signals| signals.input_changes += 1);
                    self.forget_unserved(&key.namespace);
                }
            }
            Update::Listed(keys) => {
                let gone = self.workers.keys().filter(|key| !keys.contains(key));
                for key in gone.cloned().collect::<Vec<_>>() {
                    self.on_worker(Update::Gone(key));
                }
                for namespace in self.context.actuator.rollouts.namespaces() {
                    self.forget_unserved(&namespace);
                }
                if !self.context.actuator.options.observe_only {
                    let context = Arc::clone(&self.context);
                    self.tasks
                        .spawn(async move { history::catch_up(&context).await });
                }
            }
        }
    }

    /// Tells the Worker's task of its new version, or starts a task for it.
    fn upsert_worker(&mut self, key: Key, head: &WorkerHead) {
        let context = &self.context;
        let worker = WatchedWorker::new(head);
        let every_change = self.runs_on_every_change();
        if let Some(sender) = self.workers.get(&key)
            && sender.borrow().worker.uid == worker.uid
        {
            return sender.send_modify(|signals| {
                signals.forced_runs +=
                    u64::from(every_change && signals.worker.generation != worker.generation);
                signals.rollout_changes += u64::from(signals.worker.controls != worker.controls);
                signals.worker = worker;
            });
        }
        // Machines may have been updated by hand while no controller was watching.
        let manual = context.cache.view(&key.namespace, |snapshot| {
            snapshot.deployments.values().any(|d| d.manual)
        });
        let forced_runs = u64::from(every_change || manual);
        let rollouts = &context.actuator.rollouts;
        let supervise = !worker.controls.is_empty()
            || worker.held.is_some()
            || rollouts.has(&key.namespace)
            || rollouts.any_policy(|policy| policy.rules.paused);
        let (sender, receiver) = watch::channel(Signals {
            worker,
            rollout_changes: supervise.into(),
            forced_runs,
            ..Signals::default()
        });
        self.tasks
            .spawn(task::run(context.clone(), key.clone(), receiver));
        self.workers.insert(key, sender);
    }

    fn on_cluster(&mut self, update: Update<Option<i64>>) {
        match update {
            Update::Put(Key { name, .. }, generation) => {
                let generation = generation.flatten();
                if self.clusters.insert(name.clone(), generation) != Some(generation) {
                    let force = self.runs_on_every_change();
                    self.signal(&name, |signals| {
                        signals.input_changes += 1;
                        signals.forced_runs += u64::from(force);
                    });
                }
            }
            Update::Gone(key) => drop(self.clusters.remove(&key.name)),
            Update::Listed(keys) => {
                self.clusters.retain(|name, _| {
                    keys.contains(&Key {
                        namespace: String::new(),
                        name: name.clone(),
                    })
                });
            }
        }
    }

    /// Whether a machine of a manual in-place pool has appeared, been selected or changed its set.
    /// The pool's hash in the status has to follow, and gardenlet sends no request for that.
    fn is_manual_update(&self, change: &Changed<MachineState>) -> bool {
        let Some(new) = &change.new else {
            return false;
        };
        let selected = |old: &MachineState| {
            old.in_place == InPlace::Candidate && new.in_place != InPlace::Candidate
        };
        change
            .old
            .as_ref()
            .is_none_or(|old| selected(old) || old.set != new.set)
            && self.context.cache.view(&change.key.namespace, |s| {
                s.deployments
                    .get(s.deployment_of(new))
                    .is_some_and(|d| d.manual)
            })
    }

    /// Signals a change of a machine object. With `reread` it also counts as a changed input, and
    /// with `force` it asks for a reconcile.
    fn signal_machines<T>(&self, change: &Changed<T>, reread: bool, force: bool) {
        self.signal(&change.key.namespace, |signals| {
            signals.machine_changes += 1;
            signals.input_changes += u64::from(reread || change.broken);
            signals.forced_runs += u64::from(force);
        });
    }

    fn signal(&self, namespace: &str, modify: impl Fn(&mut Signals)) {
        for sender in self.of_namespace(namespace) {
            sender.send_modify(&modify);
        }
    }

    fn of_namespace(&self, namespace: &str) -> impl Iterator<Item = &watch::Sender<Signals>> {
        let first = Key {
            namespace: namespace.into(),
            name: String::new(),
        };
        (self.workers.range(first..))
            .take_while(move |(key, _)| key.namespace == namespace)
            .map(|(_, sender)| sender)
    }
}
