//! `/metrics`, and the series that are about the process as a whole.

use http::StatusCode;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use super::http::Page;
use super::process_metrics::Process;
use crate::client::Counters;

/// `leading` is published under the name of the `lease`, if there is one.
pub(super) fn registry(counters: &Counters, lease: Option<&str>, leading: &Gauge) -> Registry {
    let mut root = Registry::default();
    let help = "Requests to the API server, without watches";
    root.register("rest_client_requests", help, counters.requests.clone());
    root.register_collector(Box::new(Process::new()));
    let build = labelled(&mut root, &[("version", env!("CARGO_PKG_VERSION"))]);
    build.register("gardener_worker_build_info", "Always 1", ConstGauge::new(1));
    if let Some(lease) = lease {
        let (group, help) = (
            labelled(&mut root, &[("name", lease)]),
            "1 on the leader, else 0",
        );
        group.register("leader_election_master_status", help, leading.clone());
    }
    root
}

/// A part of `root` whose series all have these labels.
pub(crate) fn labelled<'a>(
    root: &'a mut Registry,
    labels: &[(&'static str, &str)],
) -> &'a mut Registry {
    let labels = labels
        .iter()
        .map(|(key, value)| ((*key).into(), (*value).to_owned().into()));
    root.sub_registry_with_labels(labels)
}

pub(super) fn page(registry: &Registry, path: &str) -> Option<Page> {
    let mut body = String::new();
    (path == "/metrics").then(|| match encode(&mut body, registry) {
        Ok(()) => Page {
            status: StatusCode::OK,
            content_type: "application/openmetrics-text; version=1.0.0; charset=utf-8",
            body,
        },
        Err(error) => Page::plain(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
    })
}
