//! The life of the process: serve the probes, stand by, lead, hand over.

use std::future::pending;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::controller::{Controller, Phase, Term};
use super::heartbeat::Heartbeat;
use super::http::{self, Address, Page};
use super::lease::Election;
use super::metrics;
use super::probes::Health;
use crate::client::{Client, Fence, Key};

/// How long reconciles may take to finish. It leaves room within a pod's 30 seconds of grace.
const GRACE: Duration = Duration::from_secs(20);

pub(crate) struct Options {
    /// Work only while holding this Lease.
    pub(crate) lease: Option<Key>,
    pub(crate) lease_duration: Duration,
    pub(crate) heartbeat: Option<Heartbeat>,
    pub(crate) metrics_address: Address,
    pub(crate) health_address: Address,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot listen on --{name}-bind-address: {source}; choose another, or 0 for none")]
    Listen {
        name: &'static str,
        source: io::Error,
    },
    #[error("cannot listen for signals: {0}")]
    Signals(io::Error),
    #[error("the watches have crashed, which is a bug; start the controller again")]
    Crashed,
}

pub(crate) struct Manager {
    /// For the controllers. It refuses to write unless this replica leads.
    pub(crate) client: Client,
    /// The controllers add their series before the manager runs.
    pub(crate) metrics: Registry,
    options: Options,
    health: Health,
    leading: Gauge,
    election: Option<Election>,
}

/// Why a term ended.
enum End {
    LeaseLost,
    /// Told to stop, and every reconcile has finished.
    Stopped,
    /// Told to stop, and a reconcile had to be cancelled.
    Cancelled,
    Crashed,
}

impl Manager {
    pub(crate) fn new(mut client: Client, options: Options) -> Self {
        let (health, leading) = (Health::default(), Gauge::default());
        let election = options.lease.clone().map(|key| {
            // A renewal must not queue behind the controllers' requests.
            let (own, fence) = (client.with_own_limits(None), Fence::default());
            client.set_fence(fence.clone());
            let check = health.check("leader election");
            Election::new(own, key, options.lease_duration, fence, check)
        });
        let lease = options.lease.as_ref().map(|key| key.name.as_str());
        Self {
            metrics: metrics::registry(&client.counters, lease, &leading),
            client,
            options,
            health,
            leading,
            election,
        }
    }

    /// Runs `controllers` until the process is told to stop.
    pub(crate) async fn run(mut self, controllers: &[Arc<dyn Controller>]) -> Result<(), Error> {
        let mut shutdown = pin!(stop_signal().map_err(Error::Signals)?);
        let (health, series) = (
            self.health.clone(),
            Arc::new(std::mem::take(&mut self.metrics)),
        );
        let probes = move |path: &str| health.page(path);
        let series = move |path: &str| metrics::page(&series, path);
        let mut servers = JoinSet::new();
        servers.extend(server("health", &self.options.health_address, &self.health, probes).await?);
        servers.extend(
            server(
                "metrics",
                &self.options.metrics_address,
                &self.health,
                series,
            )
            .await?,
        );
        loop {
            let end = self.term(controllers, shutdown.as_mut()).await;
            self.leading.set(0);
            match (end, &mut self.election) {
                (End::LeaseLost, _) => continue,
                (End::Crashed, _) => return Err(Error::Crashed),
                (End::Stopped, Some(election)) => election.release().await,
                // A cancelled write may yet land, so the Lease is left to run out.
                (End::Stopped | End::Cancelled, _) => {}
            }
            return Ok(());
        }
    }

    /// Starts the controllers, waits for the Lease and holds it. Whatever it starts ends with it.
    async fn term(
        &mut self,
        controllers: &[Arc<dyn Controller>],
        mut shutdown: Pin<&mut impl Future<Output = ()>>,
    ) -> End {
        let (announce, phase) = watch::channel(Phase::StandingBy);
        let term = Term {
            health: self.health.clone(),
            phase,
        };
        // Tasks of their own, so that a flood of events cannot hold up a renewal.
        let started = controllers.iter().map(|c| Arc::clone(c).run(term.clone()));
        let mut running: JoinSet<()> = started.collect();

        let mut leadership = pin!(self.lead(&announce));
        tokio::select! {
            biased;
            () = &mut shutdown => tracing::info!("stopping"),
            () = &mut leadership => {
                running.shutdown().await;
                return End::LeaseLost;
            }
            _ = running.join_next() => return End::Crashed,
        }
        announce.send_replace(Phase::Stopping);
        tokio::select! {
            () = async { while running.join_next().await.is_some() {} } => End::Stopped,
            () = leadership => End::Cancelled,
            () = tokio::time::sleep(GRACE) => {
                tracing::warn!("stopping although a pass has not finished; the next leader takes it up");
                End::Cancelled
            }
        }
    }

    /// Returns when the Lease was ours and is no longer.
    async fn lead(&mut self, announce: &watch::Sender<Phase>) {
        if let Some(election) = &mut self.election {
            election.acquire().await;
        }
        self.leading.set(1);
        if *announce.borrow() == Phase::StandingBy {
            announce.send_replace(Phase::Leading);
        }
        let hold = async {
            match &mut self.election {
                Some(election) => election.hold().await,
                None => pending().await,
            }
        };
        let beat = async {
            if let Some(heartbeat) = &self.options.heartbeat {
                let client = self.client.with_own_limits(None);
                self.health
                    .supervise("heartbeat", heartbeat.run(&client))
                    .await;
            }
        };
        tokio::select! {
            () = hold => {}
            () = beat.then(|()| pending()) => {}
        }
    }
}

/// Completes at SIGTERM or SIGINT.
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Binds `address`, unless it is off, and returns the server. `name` is that of its flag.
async fn server<R>(
    name: &'static str,
    address: &Address,
    health: &Health,
    route: R,
) -> Result<Option<impl Future<Output = ()> + use<R>>, Error>
where
    R: Fn(&str) -> Option<Page> + Clone + Send + Sync + 'static,
{
    let refused = |source| Error::Listen { name, source };
    let Some(listener) = address.bind().await.map_err(refused)? else {
        return Ok(None);
    };
    tracing::info!(
        "serving {name} on http://{}",
        listener.local_addr().map_err(refused)?
    );
    Ok(Some(health.supervise(
        &format!("{name} server"),
        http::serve(listener, route),
    )))
}
