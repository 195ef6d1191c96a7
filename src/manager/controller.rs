//! What the manager asks of a controller, and what it tells it.

use std::sync::Arc;

use futures::future::BoxFuture;
use tokio::sync::watch;

use super::probes::Health;

pub(crate) trait Controller: Send + Sync {
    /// Works from when the term is [`elected`](Term::elected), and returns soon after it is
    /// [`stopping`](Term::stopping). If the Lease is lost, the future is dropped.
    fn run(self: Arc<Self>, term: Term) -> BoxFuture<'static, ()>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    StandingBy,
    Leading,
    Stopping,
}

/// One wait for the leader Lease, and the time as leader that follows it.
#[derive(Clone)]
pub(crate) struct Term {
    pub(crate) health: Health,
    pub(super) phase: watch::Receiver<Phase>,
}

impl Term {
    /// Completes once this replica leads, which may be never.
    pub(crate) async fn elected(self) {
        self.reach(Phase::Leading).await;
    }

    /// Completes once the process has been told to stop.
    pub(crate) async fn stopping(self) {
        self.reach(Phase::Stopping).await;
    }

    async fn reach(mut self, wanted: Phase) {
        if self.phase.wait_for(|phase| *phase == wanted).await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}
