//! What the passes of all Workers share: the seed's policies, and who rolls and who waits.

use std::collections::BTreeSet;
use std::sync::Mutex;

use tokio::sync::watch;

use crate::api::Labels;
use crate::api::rollout::Share;
use crate::client::Update;
use crate::machines::workers::Selector;
use crate::plan::Decision;
use crate::plan::rollout::{Controls, Policy, Queue};
use crate::sync::lock;

pub(crate) struct Rollouts {
    /// The Workers and the namespace that this installation serves.
    scope: (Selector, Option<String>),
    state: Mutex<State>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    queue: Queue,
    /// As they were last read or watched.
    policies: Vec<Policy>,
    /// A watch keeps `policies` current.
    watched: bool,
}

impl Rollouts {
    pub(super) fn new(selector: Selector, namespace: Option<String>) -> Self {
        Self {
            scope: (selector, namespace),
            state: Mutex::default(),
            changes: watch::Sender::new(()),
        }
    }

    /// Signals whatever may change a policy's status, or whose turn it is.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Starts a term as leader, in which these namespaces are found rolling or waiting.
    pub(crate) fn begin_term(&self, namespaces: BTreeSet<String>) {
        *lock(&self.state) = State {
            queue: Queue::new(namespaces),
            ..State::default()
        };
    }

    /// Takes the policies from their watch. `None` while that has yet to list them.
    pub(crate) fn watch(&self, policies: Option<Vec<Policy>>) {
        self.change(|state| {
            state.watched = policies.is_some();
            state.policies = policies.unwrap_or_else(|| std::mem::take(&mut state.policies));
        });
    }

    /// Takes an update of the Shoots' labels from the watch of Clusters.
    pub(crate) fn watch_labels(&self, update: Update<Labels>) {
        self.change(|state| {
            let all = &mut state.queue.seed_labels;
            match update {
                Update::Put(key, labels) => drop(all.insert(key.name, labels.unwrap_or_default())),
                Update::Gone(key) => drop(all.remove(&key.name)),
                Update::Listed(keys) => {
                    let names: BTreeSet<String> = keys.into_iter().map(|key| key.name).collect();
                    all.retain(|name, _| names.contains(name));
                }
            }
        });
    }

    /// Whether a watch shows that the seed has no policy.
    pub(super) fn is_without_policies(&self) -> bool {
        let state = lock(&self.state);
        state.watched && state.policies.is_empty()
    }

    pub(crate) fn any_policy(&self, test: impl Fn(&Policy) -> bool) -> bool {
        lock(&self.state).policies.iter().any(test)
    }

    /// Whether the shoot rolls or waits, as far as its last decision says.
    pub(crate) fn has(&self, namespace: &str) -> bool {
        lock(&self.state).queue.has(namespace)
    }

    pub(crate) fn namespaces(&self) -> Vec<String> {
        lock(&self.state).queue.namespaces().cloned().collect()
    }

    /// Gives up the shoot's place, or its wait for one.
    pub(crate) fn forget(&self, namespace: &str) {
        if lock(&self.state).queue.forget(namespace) {
            self.changes.send_replace(());
        }
    }

    /// The namespaces whose turn has come since they were last decided on.
    pub(crate) fn take_due(&self) -> Vec<String> {
        let mut state = lock(&self.state);
        let current = self.current(&state);
        state.queue.take_due(&current)
    }

    /// The policies whose stored status is out of date, each with the status that it should have.
    pub(crate) fn outdated(&self) -> Vec<Policy> {
        let state = lock(&self.state);
        let pairs = self.current(&state).into_iter().zip(&state.policies);
        let outdated = pairs.filter(|(new, old)| new.status != old.status);
        let is_known = !state.queue.is_incomplete();
        outdated.map(|(new, _)| new).filter(|_| is_known).collect()
    }

    /// Calls `decide` with the `policies` as they stand, and records what it says. No other pass
    /// comes between the two, so two shoots cannot take the same place.
    pub(super) fn decide<'a>(
        &self,
        mut controls: Controls,
        policies: &[Policy],
        decide: impl FnOnce(&Controls) -> Decision<'a>,
    ) -> Decision<'a> {
        self.change(|state| {
            state.queue.count(&controls);
            // A watch that works delivers the same in a moment, and keeps them in order.
            if !state.watched {
                state.policies = policies.to_vec();
            }
            controls.policies = state.queue.current(policies, |share| self.serves(share));
            controls.queue_incomplete = state.queue.is_incomplete();
            let mut decision = decide(&controls);
            state.queue.record(&controls, &mut decision.rollout);
            decision
        })
    }

    /// Records a decision that no policy had a say in.
    pub(super) fn record(&self, controls: &Controls, decision: &mut Decision) {
        self.change(|state| state.queue.record(controls, &mut decision.rollout));
    }

    fn current(&self, state: &State) -> Vec<Policy> {
        (state.queue).current(&state.policies, |share| self.serves(share))
    }

    fn serves(&self, share: &Share) -> bool {
        let (selector, namespace) = &self.scope;
        selector.serves(&share.provider_type, share.class.as_deref())
            && namespace.as_ref().is_none_or(|own| *own == share.namespace)
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut lock(&self.state));
        self.changes.send_replace(());
        result
    }
}
