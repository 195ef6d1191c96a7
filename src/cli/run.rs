//! `run`: the controller.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::logging::Logging;
use super::scope::{Scope, positive_duration};
use super::{Error, mcm, process, storage, support};
use crate::actuator::{self, Actuator};
use crate::client::{Client, Connection, Rate, coalescing};
use crate::controller::storage::StorageController;
use crate::controller::worker::{self, WorkerController};
use crate::delegate::Registry;
use crate::machines::workers::Selector;
use crate::manager::{Controller, Manager};
use crate::plan::StallPolicy;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gardener-worker run --kubeconfig seed.yaml --provider aws
  gardener-worker run -n shoot--demo--aws  # serve one namespace, and not all
  gardener-worker run --observe-only       # write nothing; log what would change")]
#[allow(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub(super) struct Args {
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
    /// Report an error when no machine has moved for this long, unless its pool's timeout allows
    /// more [default: MCM's timeouts for a join, a drain or an update in place, else 5m]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    stall_timeout: Option<Duration>,
    /// Give up on a request to the API server after this long
    #[arg(long, value_name = "DURATION", default_value = "20s", value_parser = positive_duration)]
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

pub(super) fn run(args: Args, scope: &Scope, mut registry: Registry) -> Result<(), Error> {
    args.logging.init();
    let charts = args.mcm.charts(&registry)?;
    let drivers = args.storage.drivers()?;
    registry.restrict(&args.providers)?;
    let selector = Selector {
        types: registry.types().map(Into::into).collect(),
        classes: args.extension_classes,
    };
    let (namespace, writes) = (&scope.namespace, !args.observe_only);
    support::runtime(coalescing::rest)?.block_on(async {
        let seed = Client::connect(&scope.connection(args.request_timeout)).await?;
        let seed = seed.with_own_limits(Rate::new(args.kube_api_qps, args.kube_api_burst));
        let garden = match &args.garden_kubeconfig {
            Some(file) => Some(Client::connect(&Connection::to(file, args.request_timeout)).await?),
            None => None,
        };
        let options = args
            .process
            .options(seed.default_namespace(), namespace.is_none(), writes);
        let mut manager = Manager::new(seed, options);

        let options = actuator::Options {
            registry,
            selector: selector.clone(),
            namespace: namespace.clone(),
            settings: args.settings.into(),
            mcm: args.mcm.mcm,
            charts,
            stall: StallPolicy::new(args.stall_timeout),
            observe_only: args.observe_only,
            garden,
            storage: drivers.is_some(),
        };
        let actuator = Actuator::new(manager.client.clone(), options);
        let options = worker::Options {
            max_concurrent: args.max_concurrent_reconciles,
            ignore_operation_annotation: args.ignore_operation_annotation,
        };
        let workers = WorkerController::new(actuator, options, &mut manager.metrics);
        let mut controllers: Vec<Arc<dyn Controller>> = vec![Arc::new(workers)];

        let (version, providers) = (env!("CARGO_PKG_VERSION"), selector.types.join(","));
        if let Some(drivers) = drivers.filter(|_| writes) {
            controllers.push(Arc::new(StorageController {
                seed: manager.client.clone(),
                drivers,
                selector,
                namespace: namespace.clone(),
            }));
        }
        tracing::info!(version, providers, "starting the controller");
        Ok(manager.run(&controllers).await?)
    })
}
