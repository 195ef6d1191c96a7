//! The flags of `run` for leases, probes and metrics. They have the names of the Go extensions'.

use std::time::Duration;

use super::scope::positive_duration;
use crate::client::Key;
use crate::manager::{Address, Heartbeat, Options};

#[derive(Debug, clap::Args)]
#[group(id = "process")]
#[command(next_help_heading = "Leases, probes and metrics")]
pub(super) struct Args {
    /// Work only while holding a Lease
    #[arg(long, num_args = 0..=1, default_value_t = true, default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL")]
    leader_election: bool,
    /// The Lease's name; controllers that serve different Workers need different ones
    #[arg(long, value_name = "NAME", default_value = crate::api::names::LEADER_LEASE, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    leader_election_id: String,
    /// The Lease's namespace [default: that of the pod or of the kubeconfig's context]
    #[arg(long, value_name = "NAMESPACE", env = "LEADER_ELECTION_NAMESPACE")]
    leader_election_namespace: Option<String>,
    /// How long a standby waits for a silent leader, which stops writing after two thirds of it
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = lease_duration)]
    leader_election_lease_duration: Duration,
    /// Where to keep Gardener's heartbeat Lease [default: beside the other; none with --namespace]
    #[arg(long, value_name = "NAMESPACE")]
    heartbeat_namespace: Option<String>,
    /// How often to renew the heartbeat
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    heartbeat_renew_interval_seconds: u32,
    /// Where to serve /metrics; 0 for nowhere [default: :8080 in a pod, else 127.0.0.1:8080]
    #[arg(long, value_name = "ADDRESS")]
    metrics_bind_address: Option<Address>,
    /// Where to serve /healthz and /readyz; 0 for nowhere [default: as for metrics, with 8081]
    #[arg(long, value_name = "ADDRESS")]
    health_bind_address: Option<Address>,
}

impl Args {
    /// `home` is the client's namespace. A process that never `writes` needs no Lease.
    pub(super) fn options(self, home: &str, whole_seed: bool, writes: bool) -> Options {
        let namespace = given(self.leader_election_namespace.as_deref()).unwrap_or(home);
        // A heartbeat vouches for the whole seed, so a controller of less has none unless asked.
        let heartbeat =
            given(self.heartbeat_namespace.as_deref()).or(whole_seed.then_some(namespace));
        let in_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        Options {
            lease: (self.leader_election && writes).then(|| Key {
                namespace: namespace.into(),
                name: self.leader_election_id,
            }),
            lease_duration: self.leader_election_lease_duration,
            heartbeat: heartbeat.filter(|_| writes).map(|namespace| Heartbeat {
                namespace: namespace.into(),
                interval: Duration::from_secs(self.heartbeat_renew_interval_seconds.into()),
            }),
            metrics_address: (self.metrics_bind_address)
                .unwrap_or(Address::default_for(8080, in_pod)),
            health_address: (self.health_bind_address)
                .unwrap_or(Address::default_for(8081, in_pod)),
        }
    }
}

fn given(value: Option<&str>) -> Option<&str> {
    value.filter(|text| !text.is_empty())
}

fn lease_duration(text: &str) -> Result<Duration, &'static str> {
    let sensible = Duration::from_secs(1)..=Duration::from_hours(1);
    positive_duration(text)
        .ok()
        .filter(|time| sensible.contains(time))
        .ok_or("write a duration from 1s to 1h")
}
