//! Sending one request: in its turn, behind the fence, within its deadline, and again if the API
//! server asks for that.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::ACCEPT;
use http::{HeaderValue, Request, Response};
use jiff::Timestamp;
use kube::core::Status;
use serde::de::DeserializeOwned;

use super::coalescing::UnderWay;
use super::error::Error;
use super::throttle::{Rate, Throttle, queue_of};
use super::{Client, Fence};
use crate::api;
use crate::net::{retry_after, tls, with_causes};

pub(super) type Built = Result<Request<Vec<u8>>, kube::core::request::Error>;

/// How often a request is sent if the server asks us to wait. Then the pass fails and backs off.
const TRIES: u32 = 5;
pub(super) const LONGEST_RETRY_AFTER: Duration = Duration::from_mins(1);
const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

impl Client {
    /// Returns a clone with a throttle of its own, limited to `rate` if there is one.
    pub(crate) fn with_own_limits(&self, rate: Option<Rate>) -> Self {
        let mut seed = self.clone();
        seed.throttle = Arc::new(Throttle::new(rate));
        seed
    }

    /// Sends a request behind the fence. Every request that changes something goes through here.
    pub(super) async fn write<T: DeserializeOwned>(
        &self,
        action: String,
        request: Built,
    ) -> Result<T, Error> {
        let body = self.exchange(&action, request, self.fence.as_ref()).await?;
        decode(action, &body)
    }

    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        action: String,
        request: Built,
    ) -> Result<T, Error> {
        let body = self.exchange(&action, request, None).await?;
        decode(action, &body)
    }

    /// Sends a request, again if the server asks for that, and returns the body of the reply.
    pub(super) async fn exchange(
        &self,
        action: &str,
        request: Built,
        fence: Option<&Fence>,
    ) -> Result<Bytes, Error> {
        let refused = |code, message| Error::Refused {
            action: action.into(),
            code,
            message,
        };
        let request = request.map_err(|error| refused(400, error.to_string()))?;
        let request = request.map(Bytes::from);
        let queue = queue_of(request.uri().path());
        let mut tries = 1..TRIES;
        loop {
            let _place = self.throttle.admit(queue).await;
            // The Lease may have run out while the request waited.
            if fence.is_some_and(|fence| fence.closes_at().is_none()) {
                return Err(Error::Fenced {
                    action: action.into(),
                });
            }
            let _under_way = UnderWay::begin(queue);
            let reply = self.attempt(action, request.clone()).await;
            let code = reply.as_ref().ok().map(|reply| reply.status().as_u16());
            self.counters.request(code, &self.address, request.method());
            let reply = reply?;
            if reply.status().is_success() {
                return Ok(reply.into_body());
            }
            let pause = pause(&reply, Timestamp::now());
            if let Some(pause) = pause {
                tracing::debug!(action, ?pause, "the API server asks us to wait");
                self.throttle.pause(queue, pause);
            }
            if pause.is_none_or(|pause| pause > self.deadline) || tries.next().is_none() {
                return Err(refused(reply.status().as_u16(), error_message(&reply)));
            }
        }
    }

    async fn attempt(
        &self,
        action: &str,
        request: Request<Bytes>,
    ) -> Result<Response<Bytes>, Error> {
        let reply = async {
            let (head, body) = self.kube.send(request.map(Into::into)).await?.into_parts();
            Ok::<_, kube::Error>(Response::from_parts(head, body.collect_bytes().await?))
        };
        match tokio::time::timeout(self.deadline, reply).await {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(error)) if tls::is_untrusted(&error) => Err(Error::Untrusted {
                action: action.into(),
                cause: with_causes(&error),
            }),
            Ok(Err(error)) => Err(Error::Unreachable {
                action: action.into(),
                address: self.address.to_string(),
                cause: with_causes(&error),
            }),
            Err(_) => Err(Error::TimedOut {
                action: action.into(),
                address: self.address.to_string(),
                deadline: self.deadline,
            }),
        }
    }
}

/// Asks for only the metadata in reply, which spares both sides the rest of a large object.
pub(super) fn metadata_only(request: Built) -> Built {
    request.map(|mut request| {
        let accept = HeaderValue::from_static(METADATA_ONLY);
        request.headers_mut().insert(ACCEPT, accept);
        request
    })
}

/// Decodes a reply. kube's own decoding would log a body that fails, and that may be a Secret.
pub(super) fn decode<T: DeserializeOwned>(action: String, body: &[u8]) -> Result<T, Error> {
    let quick = str::from_utf8(body).map(serde_json::from_str);
    match quick {
        Ok(Ok(value)) => Ok(value),
        // Tracking the path costs time, so only a failure is decoded again to find it.
        _ => api::decode_text(&api::json::pruned(body))
            .map_err(|source| Error::Undecodable { action, source }),
    }
}

/// The pause that a reply asks for before a retry, or `None` if it asks for no retry.
fn pause(reply: &Response<Bytes>, now: Timestamp) -> Option<Duration> {
    let pause = retry_after(reply.status(), reply.headers(), now)?;
    Some(pause.min(LONGEST_RETRY_AFTER))
}

/// The message of an error reply: that of its `Status`, or else the text that a proxy has sent.
fn error_message(reply: &Response<Bytes>) -> String {
    const MAX_CHARS: usize = 500;
    let text = if let Ok(status) = serde_json::from_slice::<Status>(reply.body()) {
        status.message
    } else {
        let text = String::from_utf8_lossy(reply.body());
        text.trim().chars().take(MAX_CHARS).collect()
    };
    if text.is_empty() {
        reply.status().to_string()
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_as_long_as_the_server_asks() {
        let now = "2025-03-01T12:00:00Z".parse().unwrap();
        for (code, header, seconds) in [
            (429, Some("7"), Some(7)),
            (429, None, Some(1)),
            (429, Some("soon"), Some(1)),
            (429, Some("-3"), Some(1)),
            (429, Some("18446744073709551615"), Some(60)),
            (429, Some("Sat, 01 Mar 2025 12:00:20 GMT"), Some(20)),
            (429, Some("Sat, 01 Mar 2025 11:00:00 GMT"), Some(0)),
            (503, Some("2"), Some(2)),
            (503, None, None),
            (409, Some("2"), None),
        ] {
            let mut reply = Response::builder().status(code);
            if let Some(header) = header {
                reply = reply.header("retry-after", header);
            }
            let pause = pause(&reply.body(Bytes::new()).unwrap(), now);
            assert_eq!(pause, seconds.map(Duration::from_secs), "{code} {header:?}");
        }
    }
}
