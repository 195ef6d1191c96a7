//! HTTP for hooks that call a cloud.
//!
//! ```text
//! Client::send(Request) ──▶ Reply, of any status but those that ask us to wait
//!                       └─▶ Stop::Throttled ──▶ Stop::outcome ──▶ a pending hook
//! ```
//!
//! No redirect is followed, since that could send a token to another server. Only a request that is
//! marked [`repeatable`](Request::repeatable) is ever sent twice. `HTTPS_PROXY`, `HTTP_PROXY` and
//! `NO_PROXY` are honoured, except for loopback addresses.

mod reply;
mod request;
mod trust;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use jiff::Timestamp;
use reqwest::{ClientBuilder, redirect, retry};

use super::{Error, Outcome};
use crate::net::{is_loopback, retry_after, tls, with_causes};
use crate::sync::lock;
pub use reply::Reply;
pub use request::{Request, escape, same_origin};
pub use trust::Trust;

const DEADLINE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 16 << 20;
/// Before each repetition. They are short, because the hook keeps its slot meanwhile.
const REPEAT_AFTER: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];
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
    /// The cloud is at work on something that has to come first.
    #[error("{what}")]
    Waiting {
        /// Follows "waiting for" in the Worker's status.
        what: String,
        /// When to ask again.
        pause: Duration,
    },
    /// Anything else.
    #[error(transparent)]
    Failed(#[from] Error),
}

impl From<Stop> for Error {
    /// For a caller that does not wait.
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Failed(error) => error,
            wait => Self::new(format!("the cloud has not answered: waiting for {wait}"))
                .cure("try again later"),
        }
    }
}

impl Stop {
    /// The hook's result: throttling is a wait, not an error.
    pub fn outcome(self) -> Result<Outcome, Error> {
        match self {
            Self::Throttled { pause, .. } => Ok(Outcome::throttled(self.to_string(), pause)),
            Self::Waiting { what, pause } => Ok(Outcome::pending(what, pause)),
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
            proxied: build(trust::builder(trust)?)?,
            direct: build(trust::builder(trust)?.no_proxy())?,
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

    /// Sends the request, and waits at most 30 seconds for the whole reply.
    pub async fn send(&self, request: Request) -> Result<Reply, Stop> {
        for pause in REPEAT_AFTER.into_iter().filter(|_| request.repeatable) {
            match self.send_once(request.clone()).await {
                Ok(reply) if matches!(reply.status(), 408 | 500 | 502..=504) => {
                    tokio::time::sleep(pause).await;
                }
                result => return result,
            }
        }
        self.send_once(request).await
    }

    async fn send_once(&self, request: Request) -> Result<Reply, Stop> {
        let (action, request) = request.build()?;
        let host = request.url().host_str().unwrap_or_default().to_owned();
        let http = if is_loopback(&host) {
            &self.direct
        } else {
            &self.proxied
        };
        let unreachable = |cause: String| {
            let cure =
                format!("check that {host} is the cloud's address, and that the seed can reach it");
            Error::new(format!("cannot {action}: {cause}")).cure(cure)
        };
        let exchange = async {
            let reply = http.execute(request).await.map_err(|error| {
                // The URL may hold a token.
                let (untrusted, cause) = (tls::is_untrusted(&error), with_causes(&error.without_url()));
                let cure = format!("check that the certificate of {host} is current, and that its authority is trusted");
                if untrusted { Error::new(format!("cannot {action}: {cause}")).cure(cure) } else { unreachable(cause) }
            })?;
            let (head, body) = http::Response::from(reply).into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
            Ok((
                head,
                body.map_err(|e| unreachable(with_causes(&*e)))?.to_bytes(),
            ))
        };
        let late = |_| Err(unreachable(format!("no answer within {DEADLINE:?}")));
        let (head, body) = tokio::time::timeout(DEADLINE, exchange)
            .await
            .unwrap_or_else(late)?;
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

#[cfg(test)]
mod tests;
