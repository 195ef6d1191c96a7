//! `/healthz` and `/readyz`.
//!
//! A task that has died fails both, since a restart is its cure. A task that cannot reach the API
//! server fails only `/readyz`: restarting would put the kubelet's back-off on top of the outage.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use futures::FutureExt;
use http::StatusCode;

use super::http::Page;
use crate::sync::lock;

/// The state of every background task.
#[derive(Clone, Debug, Default)]
pub(crate) struct Health(Arc<Mutex<BTreeMap<Arc<str>, State>>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Starting,
    Working,
    Failing,
    Dead,
}

/// One task's entry in the probes. Dropping it removes the entry, unless the task has died.
#[derive(Debug)]
pub(crate) struct Check {
    health: Health,
    name: Arc<str>,
}

impl Health {
    /// A check that is not ready until it is told so.
    pub(crate) fn check(&self, name: &str) -> Check {
        let check = Check {
            health: self.clone(),
            name: name.into(),
        };
        check.set(State::Starting);
        check
    }

    /// Runs a task that should never end. If it returns or panics, the probes fail for good.
    pub(super) fn supervise<F: Future>(
        &self,
        name: &str,
        task: F,
    ) -> impl Future<Output = ()> + use<F> {
        let (health, name) = (self.clone(), Arc::<str>::from(name));
        async move {
            drop(AssertUnwindSafe(task).catch_unwind().await);
            health.died(&name);
        }
    }

    pub(crate) fn died(&self, task: &str) {
        tracing::error!(task, "a background task has died; restart the controller");
        lock(&self.0).insert(task.into(), State::Dead);
    }

    pub(super) fn page(&self, path: &str) -> Option<Page> {
        let states = lock(&self.0);
        let fails: fn(State) -> bool = match path.trim_end_matches('/') {
            "/healthz" => |state| state == State::Dead,
            "/readyz" if states.is_empty() => {
                return Some(Page::plain(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "nothing runs\n",
                ));
            }
            "/readyz" => |state| state != State::Working,
            _ => return None,
        };
        let failed = states.iter().filter(|(_, state)| fails(**state));
        let lines: Vec<_> = failed
            .map(|(name, state)| format!("{name}: {}\n", state.text()))
            .collect();
        Some(if lines.is_empty() {
            Page::plain(StatusCode::OK, "ok")
        } else {
            Page::plain(StatusCode::INTERNAL_SERVER_ERROR, lines.concat())
        })
    }
}

impl State {
    /// The state in a word. Errors stay in the log, as anyone who reaches the port may read this.
    fn text(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Working => "ok",
            Self::Failing => "failing; see the log",
            Self::Dead => "has died",
        }
    }
}

impl Check {
    pub(crate) fn report(&self, working: bool) {
        self.set(if working {
            State::Working
        } else {
            State::Failing
        });
    }

    fn set(&self, next: State) {
        let mut states = lock(&self.health.0);
        let state = states.entry(Arc::clone(&self.name)).or_insert(next);
        if *state != State::Dead {
            *state = next;
        }
    }
}

impl Drop for Check {
    fn drop(&mut self) {
        let mut states = lock(&self.health.0);
        if states.get(&self.name) != Some(&State::Dead) {
            states.remove(&self.name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(health: &Health) -> [u16; 2] {
        ["/healthz", "/readyz"].map(|path| health.page(path).unwrap().status.as_u16())
    }

    #[test]
    fn a_failing_task_is_alive_but_not_ready() {
        let health = Health::default();
        assert_eq!(codes(&health), [200, 500]);
        let (check, other) = (health.check("watch"), health.check("lease"));
        other.report(true);
        assert_eq!(codes(&health), [200, 500]);
        check.report(true);
        assert_eq!(codes(&health), [200, 200]);
        check.report(false);
        assert_eq!(codes(&health), [200, 500]);
        drop(check);
        assert_eq!(codes(&health), [200, 200]);
    }

    #[tokio::test]
    async fn a_task_that_returns_or_panics_fails_both_probes_for_good() {
        for panics in [false, true] {
            let health = Health::default();
            let check = health.check("watch");
            let task = async move {
                check.report(true);
                assert!(!panics);
            };
            health.supervise("watch", task).await;
            health.check("watch").report(true);
            assert_eq!(codes(&health), [500, 500]);
            assert_eq!(health.page("/healthz").unwrap().body, "watch: has died\n");
        }
    }

    #[tokio::test]
    async fn a_task_that_is_cancelled_has_not_died() {
        let health = Health::default();
        let task = tokio::spawn(health.supervise("watch", std::future::pending::<()>()));
        tokio::task::yield_now().await;
        task.abort();
        task.await.unwrap_err();
        assert_eq!(codes(&health)[0], 200);
    }
}
