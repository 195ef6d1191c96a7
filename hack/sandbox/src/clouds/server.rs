//! An HTTP server on loopback that asks a function for each answer.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::{AbortHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use crate::runtime::{block_on, lock};
use crate::{Authority, Error, Identity, Result};

/// A request.
#[derive(Clone, Debug)]
pub struct Asked {
    /// `GET`, `POST` and so on.
    pub method: String,
    /// The scheme and authority that it was sent to.
    pub origin: String,
    /// The path, as it was sent.
    pub path: String,
    /// The query, decoded.
    pub query: BTreeMap<String, String>,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The body.
    pub body: String,
}

impl Asked {
    /// The body as JSON, or null.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// The body as a form.
    pub fn form(&self) -> BTreeMap<String, String> {
        fields(&self.body)
    }
}

fn fields(text: &str) -> BTreeMap<String, String> {
    let decode = |text: &str| {
        let text = text.replace('+', " ");
        percent_decode_str(&text).decode_utf8_lossy().into_owned()
    };
    let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(k, v)| (decode(k), decode(v))).collect()
}

/// A reply.
#[derive(Clone, Debug)]
#[must_use]
pub struct Answer {
    /// `None` closes the connection.
    status: Option<u16>,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Answer {
    /// A reply without a body.
    pub fn empty(status: u16) -> Self {
        Self {
            status: Some(status),
            headers: Vec::new(),
            body: String::new(),
        }
    }

    /// A reply with that body.
    pub fn text(status: u16, body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            ..Self::empty(status)
        }
    }

    /// A reply in JSON.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::text(status, body.to_string()).header("content-type", "application/json")
    }

    /// The connection closes in place of a reply.
    pub fn lost() -> Self {
        Self {
            status: None,
            ..Self::empty(0)
        }
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

/// Stops when dropped.
pub struct Server {
    shared: Arc<Shared>,
    authority: String,
    task: AbortHandle,
}

struct Shared {
    url: String,
    answer: Box<dyn Fn(&Asked) -> Answer + Send + Sync>,
    requests: Mutex<Vec<Asked>>,
}

impl Server {
    /// Serves plain HTTP. `answer` may block, and is called for several requests at once.
    pub fn start(answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Result<Self> {
        Self::listen(None, String::new(), answer)
    }

    /// Serves HTTPS, with a certificate for 127.0.0.1 from an authority of its own.
    pub fn start_tls(answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Result<Self> {
        Self::start_as(&Authority::new()?.server(&[])?, answer)
    }

    /// Serves HTTPS with the certificate of `identity`.
    pub fn start_as(
        identity: &Identity,
        answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::listen(
            Some(identity.acceptor()?),
            identity.authority.clone(),
            answer,
        )
    }

    fn listen(
        tls: Option<TlsAcceptor>,
        authority: String,
        answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static,
    ) -> Result<Self> {
        block_on(async move {
            let listener = TcpListener::bind("127.0.0.1:0").await;
            let (address, listener) = listener
                .and_then(|listener| Ok((listener.local_addr()?, listener)))
                .map_err(Error::io("listen on loopback"))?;
            let scheme = if tls.is_some() { "https" } else { "http" };
            let shared = Arc::new(Shared {
                url: format!("{scheme}://{address}"),
                answer: Box::new(answer),
                requests: Mutex::default(),
            });
            let task = tokio::spawn(accept(listener, tls, Arc::clone(&shared)));
            Ok(Self {
                shared,
                authority,
                task: task.abort_handle(),
            })
        })
    }

    /// Its address, without a slash at the end.
    pub fn url(&self) -> String {
        self.shared.url.clone()
    }

    /// The authority of its certificate, in PEM. Empty for plain HTTP.
    pub fn authority(&self) -> &str {
        &self.authority
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Asked> {
        lock(&self.shared.requests).clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        let _ = socket.set_nodelay(true);
        let (tls, shared) = (tls.clone(), Arc::clone(&shared));
        connections.spawn(async move {
            match tls {
                Some(tls) => serve(tls.accept(socket).await?, shared).await,
                None => serve(socket, shared).await,
            }
        });
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(socket: impl AsyncRead + AsyncWrite + Unpin, shared: Arc<Shared>) -> io::Result<()> {
    let service = service_fn(move |request| handle(Arc::clone(&shared), request));
    hyper::server::conn::http1::Builder::new()
        .serve_connection(TokioIo::new(socket), service)
        .await
        .map_err(io::Error::other)
}

async fn handle(
    shared: Arc<Shared>,
    request: http::Request<Incoming>,
) -> io::Result<http::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let headers = head.headers.iter();
    let asked = Asked {
        method: head.method.to_string(),
        origin: shared.url.clone(),
        path: head.uri.path().into(),
        query: fields(head.uri.query().unwrap_or_default()),
        headers: headers
            .map(|(name, value)| (name.to_string(), text(value.as_bytes())))
            .collect(),
        body: text(&body),
    };
    lock(&shared.requests).push(asked.clone());
    let answer = tokio::task::spawn_blocking(move || (shared.answer)(&asked)).await?;
    let status = answer.status.ok_or(io::ErrorKind::ConnectionReset)?;
    let mut reply = http::Response::builder().status(status);
    for (name, value) in answer.headers {
        reply = reply.header(name, value);
    }
    reply.body(answer.body.into()).map_err(io::Error::other)
}
