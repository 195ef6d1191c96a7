//! `run`: the controller.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use super::logging::Logging;
use super::scope::positive_duration;
use super::{Error, block_on, connection, mcm, process, storage};
use crate::actuator::{self, Actuator};
use crate::client::{Client, Connection, Rate};
use crate::controller;
use crate::delegate::Registry;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gardener-worker run --kubeconfig seed.yaml --provider aws
  gardener-worker run --observe-only      # write nothing; log what would change")]
#[allow(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub(super) struct Args {
    #[command(flatten)]
    connection: connection::Args,
    /// Serve only this namespace [default: all]
    #[arg(short, long, value_parser = super::scope::namespace)]
    namespace: Option<String>,
    /// Serve only Workers of this type [default: all known types]
    #[arg(long = "provider", value_name = "TYPE", value_delimiter = ',')]
    providers: Vec<String>,
    /// Serve the Workers whose spec.class is one of these; unset counts as shoot
    #[arg(
        long,
        alias = "extension-class",
        value_name = "CLASS",
        value_delimiter = ',',
        default_value = "shoot"
    )]
    extension_classes: Vec<String>,
    /// How many Workers may be read and written at once; those that wait do not count
    #[arg(long, alias = "worker-max-concurrent-reconciles", value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    max_concurrent_reconciles: u32,
    /// The most requests a second to the seed, apart from watches and Leases; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 0.0, value_parser = requests_a_second)]
    kube_api_qps: f64,
    /// How many requests may go at once despite --kube-api-qps [default: as many as in a second]
    #[arg(long, value_name = "N")]
    kube_api_burst: Option<NonZeroU32>,
    /// Reconcile every Worker at the start and on every change of its spec, also without a request
    #[arg(long, num_args = 0..=1, require_equals = true, default_value_t = false, default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL")]
    ignore_operation_annotation: bool,
    /// Write nothing; log for each Worker whether our objects equal the live ones
    #[arg(long)]
    observe_only: bool,
    #[command(flatten)]
    settings: super::scope::SettingsArgs,
    /// Report an error when no machine has moved for this long
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = positive_duration)]
    stall_timeout: Duration,
    /// Give up on a request to the API server after this long
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = positive_duration)]
    request_timeout: Duration,
    /// The garden cluster, whose ShootState has the machines of a restore before Gardener v1.134
    #[arg(long, value_name = "FILE", env = "GARDEN_KUBECONFIG")]
    garden_kubeconfig: Option<PathBuf>,
    #[command(flatten)]
    process: process::Args,
    #[command(flatten)]
    logging: Logging,
    #[command(flatten)]
    storage: storage::Args,
    #[command(flatten)]
    mcm: mcm::Args,
}

fn requests_a_second(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| *rate == 0.0 || (0.01..=1e6).contains(rate))
        .ok_or("write a number from 0.01 to 1000000, or 0 for no limit")
}

pub(super) fn run(args: Args, mut registry: Registry) -> Result<(), Error> {
    args.logging.init();
    let charts = args.mcm.charts(&registry)?;
    let storage = args.storage.companion(args.namespace.clone())?;
    registry.restrict(&args.providers)?;
    let providers = registry.types().collect::<Vec<_>>().join(",");
    block_on(async {
        let mut terminate = signal(SignalKind::terminate()).map_err(Error::Runtime)?;
        let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::Runtime)?;
        let seed = args.connection.connect(args.request_timeout).await?;
        let seed = seed.with_own_limits(Rate::new(args.kube_api_qps, args.kube_api_burst));
        let garden = match args.garden_kubeconfig {
            kubeconfig @ Some(_) => Some(
                Client::connect(&Connection {
                    kubeconfig,
                    context: None,
                    deadline: args.request_timeout,
                })
                .await?,
            ),
            None => None,
        };
        let actuator = actuator::Options {
            registry,
            classes: args.extension_classes,
            settings: args.settings.into(),
            mcm: args.mcm.mcm,
            charts,
            stall_timeout: args.stall_timeout,
            observe_only: args.observe_only,
            garden,
            storage: args.storage.storage,
        };
        let writes = !args.observe_only;
        let in_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let (metrics_address, health_address) = args.process.addresses(in_pod);
        let options = controller::Options {
            lease: args.process.lease(seed.home()).filter(|_| writes),
            lease_duration: args.process.leader_election_lease_duration,
            heartbeat: args
                .process
                .heartbeat(seed.home(), args.namespace.is_none())
                .filter(|_| writes),
            metrics_address,
            health_address,
            storage: storage.filter(|_| writes),
            namespace: args.namespace,
            max_concurrent: args.max_concurrent_reconciles,
            ignore_operation_annotation: args.ignore_operation_annotation,
        };
        let shutdown = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        tracing::info!(
            version = env!("CARGO_PKG_VERSION"),
            providers,
            "starting the controller"
        );
        Ok(controller::run(Actuator::new(seed, actuator), options, shutdown).await?)
    })
}
