//! A proxy on loopback between one client and the API server, which can make any request go wrong.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures::future::Either;
use futures::{StreamExt, future, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};

use crate::runtime::{block_on, lock};
use crate::{Client, Error, Result};

type Reply = http::Response<UnsyncBoxBody<Bytes, io::Error>>;
type Rule = Box<dyn FnMut(&Call) -> Fate + Send>;

/// A request, before the API server has seen it.
#[derive(Clone, Debug)]
pub struct Call {
    /// `GET`, `POST`, `PATCH`, `PUT` or `DELETE`.
    pub method: String,
    /// The path, without the query.
    pub path: String,
    /// What follows the `?`.
    pub query: String,
    /// Its headers, without `Host`.
    pub headers: http::HeaderMap,
    /// Whether it starts a watch.
    pub watch: bool,
    /// Null if there is none.
    pub body: Value,
}

impl Call {
    /// Whether it may change something.
    pub fn is_write(&self) -> bool {
        self.method != "GET"
    }
}

/// What becomes of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is served.
    Pass,
    /// It is served after this time.
    Delay(Duration),
    /// It gets this HTTP status, with `Retry-After: 1` if that is 429. For a watch, 410 arrives
    /// as an event, which is how an expired one ends.
    Refuse(u16),
    /// The connection closes before the API server sees it.
    Drop,
    /// It is served, but the connection closes in place of the reply.
    LoseReply,
    /// It is never answered.
    Hang,
}

/// Stops when dropped.
pub struct Proxy {
    kubeconfig: PathBuf,
    shared: Arc<Shared>,
    server: AbortHandle,
}

struct Shared {
    upstream: kube::Client,
    rule: Mutex<Rule>,
    cuts: watch::Sender<()>,
    silences: watch::Sender<()>,
    writes: AtomicUsize,
    most_writes: AtomicUsize,
}

impl Proxy {
    /// Forwards with the credentials of `upstream`. The proxy's own kubeconfig is put beside it.
    pub fn start(upstream: &Path) -> Result<Self> {
        let shared = Arc::new(Shared {
            upstream: Client::connect(upstream)?.kube(),
            rule: Mutex::new(Box::new(|_| Fate::Pass)),
            cuts: watch::Sender::new(()),
            silences: watch::Sender::new(()),
            writes: AtomicUsize::new(0),
            most_writes: AtomicUsize::new(0),
        });
        let handed_on = Arc::clone(&shared);
        let (address, server) = block_on(async move {
            let listener = TcpListener::bind("127.0.0.1:0")
                .await
                .map_err(Error::io("listen on loopback"))?;
            let address = listener
                .local_addr()
                .map_err(Error::io("listen on loopback"))?;
            Ok((
                address,
                tokio::spawn(serve(listener, handed_on)).abort_handle(),
            ))
        })?;
        let kubeconfig = upstream.with_extension(format!("proxy-{}", address.port()));
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "proxy"}}],
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{address}")}}],
            "users": [{"name": "proxy", "user": {}}],
        });
        std::fs::write(&kubeconfig, config.to_string())
            .map_err(Error::io("write the proxy's kubeconfig"))?;
        Ok(Self {
            kubeconfig,
            shared,
            server,
        })
    }

    /// A kubeconfig that leads through the proxy.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// Sets the rule for all further requests. It sees one at a time, and may block.
    pub fn decide(&self, rule: impl FnMut(&Call) -> Fate + Send + 'static) {
        *lock(&self.shared.rule) = Box::new(rule);
    }

    /// Ends the watches that are open.
    pub fn cut_watches(&self) {
        self.shared.cuts.send_replace(());
    }

    /// Leaves the present connections open, and never serves them again. New ones work.
    pub fn silence_connections(&self) {
        self.shared.silences.send_replace(());
    }

    /// The most writes that have been under way at once.
    pub fn most_parallel_writes(&self) -> usize {
        self.shared.most_writes.load(Ordering::Relaxed)
    }

    /// Whether every write that was let through has been served.
    pub fn is_quiet(&self) -> bool {
        self.shared.writes.load(Ordering::SeqCst) == 0
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        let _ = socket.set_nodelay(true);
        let shared = Arc::clone(&shared);
        let mut silences = shared.silences.subscribe();
        let service = service_fn(move |request| handle(Arc::clone(&shared), request));
        let http = hyper::server::conn::http1::Builder::new();
        let connection = http.serve_connection(TokioIo::new(socket), service);
        connections.spawn(async move {
            let signal = Box::pin(silences.changed());
            if let Either::Left((_, _open)) = future::select(signal, Box::pin(connection)).await {
                future::pending::<()>().await;
            }
        });
        while connections.try_join_next().is_some() {}
    }
}

async fn handle(shared: Arc<Shared>, request: http::Request<Incoming>) -> io::Result<Reply> {
    let (mut head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    head.headers.remove(http::header::HOST);
    let query = head.uri.query().unwrap_or_default();
    let call = Call {
        method: head.method.to_string(),
        path: head.uri.path().to_owned(),
        query: query.to_owned(),
        headers: head.headers.clone(),
        watch: query.contains("watch=true"),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let request = http::Request::from_parts(head, body.to_vec().into());
    // In a task of its own: a request that has left does not stop because its sender has died.
    tokio::spawn(async move {
        let write = usize::from(call.is_write());
        let under_way = shared.writes.fetch_add(write, Ordering::SeqCst) + write;
        shared.most_writes.fetch_max(under_way, Ordering::Relaxed);
        let reply = forward(&shared, call, request).await;
        shared.writes.fetch_sub(write, Ordering::SeqCst);
        match reply {
            Some(reply) => reply,
            None => future::pending().await,
        }
    })
    .await?
}

/// `None` leaves the request hanging.
async fn forward(
    shared: &Arc<Shared>,
    call: Call,
    request: http::Request<kube::client::Body>,
) -> Option<io::Result<Reply>> {
    let (watch, deciding) = (call.watch, Arc::clone(shared));
    let fate = tokio::task::spawn_blocking(move || lock(&deciding.rule)(&call))
        .await
        .ok()?;
    let closed = || Some(Err(io::ErrorKind::ConnectionReset.into()));
    match fate {
        Fate::Pass | Fate::LoseReply => {}
        Fate::Delay(time) => tokio::time::sleep(time).await,
        Fate::Refuse(code) => return Some(refusal(code, watch)),
        Fate::Drop => return closed(),
        Fate::Hang => return None,
    }
    let mut cuts = shared.cuts.subscribe();
    let Some(reply) = shared
        .upstream
        .send(request)
        .await
        .ok()
        .filter(|_| fate != Fate::LoseReply)
    else {
        return closed();
    };
    let cut = async move {
        if !watch || cuts.changed().await.is_err() {
            future::pending::<()>().await;
        }
    };
    Some(Ok(reply.map(|body| {
        let frames = BodyStream::new(body).map(|frame| frame.map_err(io::Error::other));
        StreamBody::new(stream::StreamExt::take_until(frames, Box::pin(cut))).boxed_unsync()
    })))
}

fn refusal(code: u16, watch: bool) -> io::Result<Reply> {
    let status = json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": "refused by the proxy"});
    let (code, body) = if watch && code == 410 {
        (200, json!({"type": "ERROR", "object": status}))
    } else {
        (code, status)
    };
    let mut reply = http::Response::builder()
        .status(code)
        .header("content-type", "application/json");
    if code == 429 {
        reply = reply.header("retry-after", "1");
    }
    reply
        .body(
            Full::from(format!("{body}\n"))
                .map_err(io::Error::other)
                .boxed_unsync(),
        )
        .map_err(io::Error::other)
}
