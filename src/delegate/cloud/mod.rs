//! HTTP for hooks that call a cloud.
//!
//! ```text
//! Client::send(Request) ──▶ Reply, of any status but those that ask us to wait
//!                       └─▶ Stop::Throttled ──▶ Stop::outcome ──▶ a pending hook
//! ```
//!
//! No redirect is followed and no request is repeated, since either could create a thing twice or
//! hand a token to a stranger. `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` are honoured.

mod connector;
mod reply;
mod request;
mod tls;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioExecutor;
use jiff::Timestamp;

use super::{Error, Outcome};
use crate::net::{retry_after, with_causes};
use connector::Connector;
pub use reply::Reply;
pub use request::{Request, escape, same_origin};
pub use tls::Trust;

const DEADLINE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 16 << 20;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(15);

/// Why a hook cannot go on now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The cloud wants to be left alone.
    #[error("{host}, which limits our requests")]
    Throttled {
        /// Who has said so.
        host: String,
        /// For how long.
        pause: Duration,
    },
    /// Anything else.
    #[error(transparent)]
    Failed(#[from] Error),
}

impl Stop {
    /// The hook's result: throttling is a wait, not an error.
    pub fn outcome(self) -> Result<Outcome, Error> {
        match self {
            Self::Throttled { pause, .. } => Ok(Outcome::pending(self.to_string(), pause)),
            Self::Failed(error) => Err(error),
        }
    }
}

/// Keeps its connections until it is dropped. Make one for each call of a hook.
pub struct Client {
    http: legacy::Client<HttpsConnector<Connector>, Full<Bytes>>,
    secrets: Arc<Mutex<Vec<String>>>,
}

impl Client {
    /// A client that accepts the servers which `trust` describes.
    pub fn new(trust: Trust<'_>) -> Result<Self, Error> {
        Self::through(Matcher::from_env(), trust)
    }

    fn through(proxies: Matcher, trust: Trust<'_>) -> Result<Self, Error> {
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls::config(trust)?)
            .https_or_http()
            .enable_http1()
            .wrap_connector(Connector::new(proxies));
        Ok(Self {
            http: legacy::Client::builder(TokioExecutor::new()).build(connector),
            secrets: Arc::default(),
        })
    }

    /// Keeps a password or a token out of every [`Reply::error`], should a server repeat it.
    pub fn conceal(&self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        let spellings = [quoted.trim_matches('"'), &escape(secret), secret].map(String::from);
        let mut secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        secrets.extend(spellings.into_iter().filter(|text| !text.is_empty()));
    }

    /// Sends the request once, and waits at most 30 seconds for the whole reply.
    pub async fn send(&self, request: Request) -> Result<Reply, Stop> {
        let (action, request) = request.build()?;
        let host = request.uri().host().unwrap_or_default().to_owned();
        let exchange = async {
            let reply = self.http.request(request).await;
            let (head, body) = reply.map_err(|error| with_causes(&error))?.into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
            Ok((head, body.map_err(|e| with_causes(&*e))?.to_bytes()))
        };
        let (head, body) = tokio::time::timeout(DEADLINE, exchange)
            .await
            .unwrap_or_else(|_| Err(format!("no answer within {DEADLINE:?}")))
            .map_err(|cause: String| {
                Error::new(format!(
                    "cannot {action}: {cause}; check that {host} is the cloud's address, and \
                     that the seed can reach it"
                ))
            })?;
        if let Some(pause) = retry_after(head.status, &head.headers, Timestamp::now()) {
            let pause = pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            return Err(Stop::Throttled { host, pause });
        }
        Ok(Reply {
            action,
            head,
            body,
            secrets: Arc::clone(&self.secrets),
        })
    }
}

#[cfg(test)]
mod tests;
