//! Serves reviews and probes over TLS, within limits of size, number and time.

use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::State;
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::Listener;
use http::{StatusCode, header};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::certificate::{self, Certificate};
use super::review;
use crate::delegate::Registry;
use crate::manager::{Address, stop_signal};
use crate::text::shortened;

/// Room for two Shoots of the largest size.
const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_CONNECTIONS: usize = 512;
/// How many bodies are held at once, and how many of them are worked on.
const MAX_BODIES: usize = 16;
const MAX_WORKING: usize = 2;
/// For a handshake, for a review, and for the last answers at the end. By then the API server has
/// stopped waiting.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than Go keeps an idle connection, so that it never picks one that we have just closed.
const IDLE: Duration = Duration::from_secs(100);

pub(crate) struct Options {
    pub(crate) address: Address,
    pub(crate) certificate: PathBuf,
    pub(crate) key: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Certificate(#[from] certificate::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot listen on --bind-address: {0}; choose another")]
    Listen(io::Error),
    #[error("cannot listen for signals: {0}")]
    Signals(io::Error),
}

struct Reviewer {
    registry: Registry,
    bodies: Semaphore,
    working: Arc<Semaphore>,
}

/// Serves until SIGTERM or SIGINT, and then finishes the reviews that are under way.
pub(crate) async fn serve(options: Options, registry: Registry) -> Result<(), Error> {
    let mut stop = pin!(stop_signal().map_err(Error::Signals)?);
    let certificate = Certificate::load([options.certificate, options.key])?;
    let tls = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(certificate));
    let tls = TlsAcceptor::from(Arc::new(tls));
    let listener = options.address.bind().await.map_err(Error::Listen)?;
    let mut listener =
        listener.ok_or_else(|| Error::Listen(io::Error::other("0 is no address")))?;
    let address = listener.local_addr().map_err(Error::Listen)?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %address, "serving the webhook");

    let reviewer = Reviewer {
        registry,
        bodies: Semaphore::new(MAX_BODIES),
        working: Arc::new(Semaphore::new(MAX_WORKING)),
    };
    let router = Router::new()
        .route("/webhooks/shoots", post(handle))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get("ok\n"))
        .fallback(unknown_path)
        .with_state(Arc::new(reviewer));
    let (stopping, mut connections) = (watch::Sender::new(()), JoinSet::new());
    loop {
        tokio::select! {
            () = &mut stop => break,
            Some(_) = connections.join_next() => {}
            (stream, _) = Listener::accept(&mut listener), if connections.len() < MAX_CONNECTIONS => {
                connections.spawn(connection(stream, tls.clone(), router.clone(), stopping.subscribe()));
            }
        }
    }
    drop((listener, stopping));
    drop(timeout(REQUEST_TIMEOUT, connections.join_all()).await);
    Ok(())
}

async fn connection(
    stream: TcpStream,
    tls: TlsAcceptor,
    router: Router,
    mut stopping: watch::Receiver<()>,
) {
    // A reply is one small write, which must not wait for an acknowledgement.
    drop(stream.set_nodelay(true));
    let stream = match timeout(REQUEST_TIMEOUT, tls.accept(stream)).await {
        Ok(Ok(stream)) => stream,
        // The API server ignores our failures, so this may be the only sign of a wrong caBundle.
        Ok(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
            return tracing::warn!("a TLS handshake has failed: {error}");
        }
        _ => return,
    };
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE)
        .max_buf_size(64 << 10)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    let mut connection = pin!(connection);
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    drop(connection.await);
}

/// The API server ignores the refusal, so only the log can tell of a wrong URL.
async fn unknown_path(uri: Uri) -> StatusCode {
    let path = shortened(uri.path(), 100);
    tracing::warn!(
        path,
        "the path is unknown; end the webhook's URL in /webhooks/shoots"
    );
    StatusCode::NOT_FOUND
}

async fn handle(State(reviewer): State<Arc<Reviewer>>, body: Body) -> Response {
    match timeout(REQUEST_TIMEOUT, review(reviewer, body)).await {
        Ok(Ok(reply)) => ([(header::CONTENT_TYPE, "application/json")], reply).into_response(),
        Ok(Err(refusal)) => refusal.into_response(),
        Err(_) => (StatusCode::REQUEST_TIMEOUT, "the review took too long\n").into_response(),
    }
}

async fn review(reviewer: Arc<Reviewer>, body: Body) -> Result<String, (StatusCode, &'static str)> {
    const TOO_LARGE: (StatusCode, &str) =
        (StatusCode::PAYLOAD_TOO_LARGE, "a review may have 4 MiB\n");
    const BROKEN: (StatusCode, &str) =
        (StatusCode::INTERNAL_SERVER_ERROR, "the review has failed\n");
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(TOO_LARGE);
    }
    let _place = reviewer.bodies.acquire().await.map_err(|_| BROKEN)?;
    let body = to_bytes(body, MAX_BODY_BYTES)
        .await
        .map_err(|_| TOO_LARGE)?;
    let turn = Arc::clone(&reviewer.working).acquire_owned().await;
    let own = Arc::clone(&reviewer);
    // On a thread of its own it holds up no probe, and a panic costs only this answer.
    let work = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        review::answer(&body, &own.registry).map(|reply| reply.to_string())
    });
    let reply = work.await.map_err(|_| BROKEN)?;
    reply.ok_or((
        StatusCode::BAD_REQUEST,
        "this is no AdmissionReview with a request\n",
    ))
}
