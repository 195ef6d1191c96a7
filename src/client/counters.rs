//! The metrics of the requests to the API server, and of the rolls that they began.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;

type Labelled<const LABELS: usize> = Family<[(&'static str, String); LABELS], Counter>;

/// Clones share the counters.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counters {
    pub(crate) requests: Labelled<3>,
    pub(crate) rolls: Labelled<1>,
}

impl Counters {
    /// Counts a request, with client-go's labels. `code` is `None` if no answer came.
    pub(super) fn request(&self, code: Option<u16>, address: &str, method: &http::Method) {
        let host = address.split_once("://").map_or(address, |(_, host)| host);
        let code = code.map_or_else(|| "<error>".into(), |code| code.to_string());
        let labels = [
            ("code", code),
            ("host", host.into()),
            ("method", method.to_string()),
        ];
        self.requests.get_or_create(&labels).inc();
    }

    pub(crate) fn add_rolls(&self, cause: &str, count: u64) {
        self.rolls
            .get_or_create(&[("cause", cause.into())])
            .inc_by(count);
    }
}
