//! HTTP for hooks that call a cloud.
//!
//! ```text
//! Client::send(Request) ──▶ Reply, of any status but those that ask us to wait
//!                       └─▶ Stop::Throttled ──▶ Stop::outcome ──▶ a pending hook
//! ```
//!
//! No redirect is followed and no request is repeated, since either could create a thing twice or
//! send a token to another server. `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` are honoured, except
//! for loopback addresses.

mod reply;
mod request;
mod tls;

use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use jiff::Timestamp;
use reqwest::{ClientBuilder, redirect, retry};

use super::{Error, Outcome};
use crate::net::{retry_after, with_causes};
use crate::sync::lock;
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
    /// The cloud has asked for a pause between requests.
    #[error("{host}, which limits our requests")]
    Throttled {
        /// The server that has asked.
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
    proxied: reqwest::Client,
    /// For loopback addresses, which would mean another machine to a proxy.
    direct: reqwest::Client,
    secrets: Arc<Mutex<Vec<String>>>,
}

impl Client {
    /// A client that accepts the servers which `trust` describes.
    pub fn new(trust: Trust<'_>) -> Result<Self, Error> {
        Ok(Self {
            proxied: build(tls::builder(trust)?)?,
            direct: build(tls::builder(trust)?.no_proxy())?,
            secrets: Arc::default(),
        })
    }

    /// Keeps a password or a token out of every [`Reply::error`], should a server repeat it.
    pub fn conceal(&self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        let spellings = [quoted.trim_matches('"'), &escape(secret), secret].map(String::from);
        let mut secrets = lock(&self.secrets);
        secrets.extend(spellings.into_iter().filter(|text| !text.is_empty()));
    }

    /// Sends the request once, and waits at most 30 seconds for the whole reply.
    pub async fn send(&self, request: Request) -> Result<Reply, Stop> {
        let (action, request) = request.build()?;
        let host = request.url().host_str().unwrap_or_default().to_owned();
        let http = if is_loopback(&host) {
            &self.direct
        } else {
            &self.proxied
        };
        let exchange = async {
            // The URL may hold a token.
            let reply = http.execute(request).await;
            let reply = reply.map_err(|error| with_causes(&error.without_url()))?;
            let (head, body) = http::Response::from(reply).into_parts();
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

fn build(builder: ClientBuilder) -> Result<reqwest::Client, Error> {
    builder
        .user_agent(concat!("gardener-worker/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .build()
        .map_err(|error| Error::new(format!("cannot set up HTTP: {}", with_causes(&error))))
}

fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests;
