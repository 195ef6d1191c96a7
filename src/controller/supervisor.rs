//! The life of the process: serve the probes, stand by, lead, hand over.

use std::future::pending;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::http::{self, Address, Page};
use super::lease::Election;
use super::metrics::Metrics;
use super::probes::Health;
use super::{Context, Error, Options, Slots, dispatcher};
use crate::actuator::Actuator;
use crate::client::Fence;

/// How long passes may take to finish. It leaves room within a pod's 30 seconds of grace.
const GRACE: Duration = Duration::from_secs(20);

struct Supervisor {
    actuator: Arc<Actuator>,
    options: Arc<Options>,
    health: Health,
    metrics: Arc<Metrics>,
    election: Option<Election>,
}

/// Why a term ended.
enum End {
    /// The Lease is no longer ours.
    Deposed,
    /// Told to stop, and every pass has finished.
    Stopped,
    /// Told to stop, and a pass had to be cut short.
    Overdue,
    Crashed,
}

/// Serves Workers until `shutdown`, then finishes the passes that are under way.
pub(crate) async fn run(
    mut actuator: Actuator,
    options: Options,
    shutdown: impl Future<Output = ()>,
) -> Result<(), Error> {
    let health = Health::default();
    let election = options.lease.clone().map(|key| {
        // A renewal must not queue behind the Workers' requests.
        let (seed, fence) = (actuator.seed.with_own_limits(None), Fence::default());
        actuator.seed.set_fence(fence.clone());
        Election::new(
            seed,
            key,
            options.lease_duration,
            fence,
            health.check("leader election"),
        )
    });
    let lease = options.lease.as_ref().map(|key| key.name.as_str());
    let metrics = Arc::new(Metrics::new(
        &actuator.seed.tally,
        options.max_concurrent,
        lease,
    ));

    let mut servers = JoinSet::new();
    let (probes, series) = (health.clone(), Arc::clone(&metrics));
    servers.extend(
        server("health", &options.health_address, &health, move |path| {
            probes.page(path)
        })
        .await?,
    );
    servers.extend(
        server("metrics", &options.metrics_address, &health, move |path| {
            series.page(path)
        })
        .await?,
    );

    let mut supervisor = Supervisor {
        actuator: Arc::new(actuator),
        options: Arc::new(options),
        health,
        metrics,
        election,
    };
    let mut shutdown = pin!(shutdown);
    loop {
        let end = supervisor.term(shutdown.as_mut()).await;
        supervisor.metrics.leading.set(0);
        match end {
            End::Deposed => {}
            End::Stopped => {
                if let Some(election) = &mut supervisor.election {
                    election.release().await;
                }
                return Ok(());
            }
            // A write may yet land, so the Lease is left to run out.
            End::Overdue => return Ok(()),
            End::Crashed => return Err(Error::Crashed),
        }
    }
}

impl Supervisor {
    /// Fills the cache, waits for the Lease and works. Whatever it starts ends with it.
    async fn term(&mut self, mut shutdown: Pin<&mut impl Future<Output = ()>>) -> End {
        let context = Arc::new(Context {
            actuator: Arc::clone(&self.actuator),
            options: Arc::clone(&self.options),
            health: self.health.clone(),
            metrics: Arc::clone(&self.metrics),
            cache: Arc::default(),
            slots: Slots::new(self.options.max_concurrent),
        });
        let (elect, elected) = oneshot::channel();
        let (stop, stopped) = oneshot::channel();
        // A task of its own, so that a flood of events cannot hold up a renewal.
        let mut work = JoinSet::new();
        work.spawn(dispatcher::run(context, elected, stopped));

        let mut office = pin!(self.lead(elect));
        tokio::select! {
            biased;
            () = &mut shutdown => tracing::info!("stopping"),
            () = &mut office => {
                work.shutdown().await;
                return End::Deposed;
            }
            _ = work.join_next() => return End::Crashed,
        }
        drop(stop);
        tokio::select! {
            _ = work.join_next() => End::Stopped,
            () = office => End::Overdue,
            () = tokio::time::sleep(GRACE) => {
                tracing::warn!("stopping although a pass has not finished; the next leader takes it up");
                End::Overdue
            }
        }
    }

    /// Returns when the Lease was ours and is no longer.
    async fn lead(&mut self, elect: oneshot::Sender<()>) {
        if let Some(election) = &mut self.election {
            election.acquire().await;
        }
        self.metrics.leading.set(1);
        let _ = elect.send(());
        let mut companions = JoinSet::new();
        if let Some(start) = &self.options.storage {
            let storage = start(Arc::clone(&self.actuator));
            companions.spawn(self.health.supervise("storage", storage));
        }
        let hold = async {
            match &mut self.election {
                Some(election) => election.hold().await,
                None => pending().await,
            }
        };
        let beat = async {
            if let Some(heartbeat) = &self.options.heartbeat {
                let seed = self.actuator.seed.with_own_limits(None);
                self.health
                    .supervise("heartbeat", heartbeat.run(&seed))
                    .await;
            }
        };
        tokio::select! {
            () = hold => {}
            () = beat.then(|()| pending()) => {}
        }
    }
}

/// `name` is that of the flag.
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
