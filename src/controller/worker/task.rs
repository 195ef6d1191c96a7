//! The life of one Worker in the controller: pass, wait, pass.

use std::future::pending;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tracing::Instrument;

use super::context::Context;
use super::gauges::Tracked;
use super::signals::Signals;
use crate::actuator::{Requeue, WorkerState};
use crate::client::Key;
use crate::manager::Retry;
use crate::plan::Until;
use crate::plan::rollout::RollSignals;

/// After a slow check, the task sleeps this many times as long, so that changes are batched. A
/// check reads all machines of a shoot, so one for each change would take quadratic time.
const CHECK_REST: u32 = 50;
const CHEAP_CHECK: Duration = Duration::from_micros(300);
const LONGEST_REST: Duration = Duration::from_millis(250);

struct Task {
    context: Arc<Context>,
    key: Key,
    signals: watch::Receiver<Signals>,
    /// The signals that have been acted on.
    handled: Signals,
    state: WorkerState,
    /// What the cache showed of the rolls when it was last looked at.
    roll_signals: RollSignals,
    tracked: Arc<Tracked>,
    errors: Retry,
    conflicts: Retry,
}

/// Runs a Worker's passes until the dispatcher drops its signals.
pub(super) async fn run(context: Arc<Context>, key: Key, signals: watch::Receiver<Signals>) {
    let tracked =
        context
            .metrics
            .workers
            .track(key.clone(), Arc::clone(&context.cache), signals.clone());
    let mut task = Task {
        context,
        key,
        signals,
        handled: Signals::default(),
        state: WorkerState::default(),
        roll_signals: RollSignals::default(),
        tracked,
        errors: Retry::after_errors(),
        conflicts: Retry::after_conflicts(),
    };
    let mut retry_at = None;
    // Boxed, so that an idle Worker costs a few hundred bytes and not the whole future of a pass.
    while task.wait(retry_at).await.is_some()
        && let Some(requeue) = Box::pin(task.pass()).await
    {
        retry_at = task.retry_at(requeue);
    }
}

impl Task {
    async fn pass(&mut self) -> Option<Requeue> {
        let metrics = &self.context.metrics;
        metrics.queued(&self.tracked);
        let _alone = self.context.slots.lock(&self.key.namespace).await;
        let _slot = self
            .context
            .slots
            .take(self.state.until().is_some())
            .await?;
        self.signals.has_changed().ok()?;
        // The pass covers whatever has been signalled until now.
        let signals = self.signals.borrow_and_update().clone();
        self.state.forced |= signals.forced_runs != self.handled.forced_runs;
        self.state.outdated |= signals.input_changes != self.handled.input_changes
            || signals.worker.has_new_request(&self.state);
        self.state.supervise |= signals.rollout_changes != self.handled.rollout_changes;
        self.handled = signals;
        self.state.supervise |= look(&self.context, &self.key, &mut self.roll_signals);

        let id = format!("{:016x}", RandomState::new().hash_one(&self.key));
        // The span has the error level, so that every --log-level shows the Worker's name.
        let span = tracing::error_span!("pass", worker = %self.key, operation = tracing::field::Empty, reconcileID = %id);
        metrics.started(&self.tracked);
        let pass = self.context.actuator.pass(&self.key, &mut self.state);
        let requeue = pass.instrument(span).await;
        metrics.finished(&self.tracked, requeue, &self.state);
        self.tracked.moved_at(self.state.moved_at());
        Some(requeue)
    }

    fn retry_at(&mut self, requeue: Requeue) -> Option<Instant> {
        let delay = match requeue {
            Requeue::Now => return Some(Instant::now() + self.conflicts.next()),
            Requeue::After(delay) => Some(delay),
            Requeue::AfterBackoff => Some(self.errors.next()),
            Requeue::OnChange => {
                self.errors.reset();
                None
            }
        };
        self.conflicts.reset();
        delay.map(|delay| Instant::now() + delay)
    }

    /// Returns when a pass is needed, or `None` when the Worker is gone.
    async fn wait(&mut self, retry_at: Option<Instant>) -> Option<()> {
        let mut awaited = self.awaited();
        loop {
            let signals = self.signals.borrow_and_update().clone();
            if !signals.worker.is_same_version(&self.handled.worker)
                && signals.worker.has_new_request(&self.state)
            {
                self.errors.reset();
                return Some(());
            }
            let unfinished = signals.worker.due || self.state.request().is_some();
            if signals.forced_runs != self.handled.forced_runs
                || signals.rollout_changes != self.handled.rollout_changes
                || (signals.input_changes != self.handled.input_changes && unfinished)
            {
                return Some(());
            }
            let stall = self.context.actuator.options.stall;
            let overdue = self
                .state
                .deadline(stall)
                .is_some_and(|deadline| deadline <= Instant::now());
            let moved = signals.machine_changes != self.handled.machine_changes;
            self.handled = signals;
            let next_look = self.roll_signals.next_at.map(instant);
            let due = next_look.is_some_and(|at| at <= Instant::now());
            if (moved || overdue || due) && Box::pin(self.check()).await {
                return Some(());
            }
            self.tracked.moved_at(self.state.moved_at());
            tokio::select! {
                changed = self.signals.changed() => changed.ok()?,
                () = at(self.state.deadline(stall)) => {}
                () = at(self.roll_signals.next_at.map(instant)) => {}
                () = at(self.state.recheck_at.map(instant)) => {
                    self.state.supervise = true;
                    return Some(());
                }
                () = at(retry_at) => return Some(()),
                () = &mut awaited => return Some(()),
            }
        }
    }

    async fn check(&mut self) -> bool {
        let Self {
            context,
            key,
            state,
            roll_signals,
            ..
        } = self;
        let start = Instant::now();
        if look(context, key, roll_signals) {
            state.supervise = true;
            return true;
        }
        let mut cost = start.elapsed();
        let check = context.actuator.check(state, |look| {
            let start = Instant::now();
            context.cache.view(&key.namespace, look);
            cost += start.elapsed();
        });
        let needs_pass = check.await;
        if !needs_pass && cost > CHEAP_CHECK {
            sleep((cost * CHECK_REST).min(LONGEST_REST)).await;
        }
        needs_pass
    }

    /// Completes when the awaited object changes or the awaited time is up. `check` covers
    /// machines.
    fn awaited(&self) -> BoxFuture<'static, ()> {
        match self.state.until().cloned() {
            Some(Until::Changed {
                kind,
                name,
                version,
            }) => {
                let (seed, namespace) = (
                    self.context.actuator.seed.clone(),
                    self.key.namespace.clone(),
                );
                async move {
                    seed.changed(&kind, &namespace, &name, version.as_deref())
                        .await;
                }
                .boxed()
            }
            Some(Until::Elapsed(time)) => sleep(time).boxed(),
            Some(Until::Machines(_)) | None => pending().boxed(),
        }
    }
}

/// Brings `roll_signals` up to date from the cache. Returns whether the rolls need a decision.
fn look(context: &Context, key: &Key, roll_signals: &mut RollSignals) -> bool {
    if context.actuator.options.observe_only {
        return false;
    }
    let has_policies = context.actuator.rollouts.any_policy(|_| true);
    let now = (context.cache).view(&key.namespace, |snapshot| {
        RollSignals::of(snapshot, has_policies, Timestamp::now())
    });
    let earlier = std::mem::replace(roll_signals, now);
    roll_signals.adds_to(&earlier)
}

fn instant(time: Timestamp) -> Instant {
    let left = Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
    Instant::now() + left.min(Duration::from_hours(24))
}

async fn at(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}
