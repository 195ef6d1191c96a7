//! Helpers that the Kubernetes client and the clouds' client share, and the check of DNS labels.

pub(crate) mod tls;

use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;

const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

/// The pause that a reply asks for before the request is repeated, from its `Retry-After`.
pub(crate) fn retry_after(
    status: StatusCode,
    headers: &HeaderMap,
    now: Timestamp,
) -> Option<Duration> {
    let asked = headers.get(RETRY_AFTER).and_then(|value| {
        let text = value.to_str().ok()?.trim();
        text.parse().map(Duration::from_secs).ok().or_else(|| {
            let time = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
            Some(time.duration_since(now).try_into().unwrap_or_default())
        })
    });
    match status {
        StatusCode::TOO_MANY_REQUESTS => asked.or(Some(DEFAULT_PAUSE)),
        _ => asked.filter(|_| status.is_server_error()),
    }
}

/// The text of an error and all its causes. The outermost alone says only that a client failed.
pub(crate) fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    use kube::client::AuthError::{AuthExecParse, AuthExecRun};
    // These two errors quote an exec plugin's output, which may be a token.
    let mut chain = std::iter::successors(Some(error), |cause| cause.source());
    if chain.any(|cause| {
        matches!(
            cause.downcast_ref(),
            Some(AuthExecRun { .. } | AuthExecParse(_))
        )
    }) {
        return "the kubeconfig's exec plugin gave no credentials; run it by hand to see why"
            .into();
    }
    let mut text = error.to_string();
    for cause in
        std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string)
    {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// Whether `text` is 1 to `most` lower-case letters, digits and inner `-`.
pub(crate) fn is_dns_label(text: &str, most: usize) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=most).contains(&text.len()) && text.trim_matches('-') == text && text.chars().all(allowed)
}

/// Whether a Secret, and most other objects, may have this name.
pub(crate) fn is_object_name(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(|part| is_dns_label(part, 253))
}

/// Whether the host of a URL is this machine, which would be another one to a proxy.
pub(crate) fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}
