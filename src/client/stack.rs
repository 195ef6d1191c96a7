//! Builds kube's client from its layers. kube's own builder takes no other rule for certificates,
//! no password for a SOCKS proxy, and never renews an exec plugin's client certificate.

use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response, StatusCode, Uri};
use hyper::rt::{Read, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::Builder;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jiff::{SignedDuration, Timestamp};
use kube::Config;
use kube::client::{Body, ConfigExt};
use tokio::sync::Mutex;
use tokio::time::Instant;
use tower::{BoxError, Service, ServiceBuilder, service_fn};

use crate::net::tls::{self, Verifier};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Connections die together. By the time a watch notices, no dead one is left to be tried next.
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);
/// Each of some 70 connections keeps a buffer, which would otherwise grow to 400 KB.
const BUFFER_BYTES: usize = 16 << 10;
/// Credentials are renewed so long before their end.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);
/// Credentials that are refused anyway must not run the plugin for every request.
const SHORTEST_USE: Duration = Duration::from_secs(1);

/// A client for `config`, which goes through `proxy` if there is one.
pub(super) fn build(config: Config, proxy: Option<Intercept>) -> Result<kube::Client, BoxError> {
    let client = connect(&config, proxy.as_ref())?;
    if config.auth_info.exec.is_none() {
        return Ok(client);
    }
    let namespace = config.default_namespace.clone();
    let current = Mutex::new((client, Instant::now()));
    let renewing = Arc::new(Renewing {
        config,
        proxy,
        current,
    });
    let send = move |request| Arc::clone(&renewing).send(request);
    Ok(kube::Client::new(service_fn(send), namespace))
}

/// A client whose credentials come from an exec plugin. A client certificate is part of each
/// connection, so renewing it takes a whole new client.
struct Renewing {
    config: Config,
    proxy: Option<Intercept>,
    /// With the time when it was built.
    current: Mutex<(kube::Client, Instant)>,
}

impl Renewing {
    async fn send(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (head, body) = request.into_parts();
        let body = body.collect_bytes().await?;
        let request = || Request::from_parts(head.clone(), body.clone().into());
        let reply = self.client(false).await?.send(request()).await?;
        if reply.status() != StatusCode::UNAUTHORIZED {
            return Ok(reply);
        }
        Ok(self.client(true).await?.send(request()).await?)
    }

    /// The current client, or a new one if its credentials end soon or were `refused`.
    async fn client(self: &Arc<Self>, refused: bool) -> Result<kube::Client, BoxError> {
        let mut current = self.current.lock().await;
        let (client, built) = &*current;
        let ends =
            (client.valid_until()).is_some_and(|end| end.duration_since(Timestamp::now()) < MARGIN);
        if (refused || ends) && built.elapsed() >= SHORTEST_USE {
            let this = Arc::clone(self);
            let anew = move || connect(&this.config, this.proxy.as_ref());
            *current = (tokio::task::spawn_blocking(anew).await??, Instant::now());
        }
        Ok(current.0.clone())
    }
}

fn connect(config: &Config, proxy: Option<&Intercept>) -> Result<kube::Client, BoxError> {
    tls::install_provider();
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    let Some(proxy) = proxy else {
        return layers(config, tcp);
    };
    let address = proxy.uri().clone();
    if matches!(address.scheme_str(), Some("socks5" | "socks5h")) {
        let socks = SocksV5::new(address, tcp);
        return match proxy.raw_auth() {
            Some((user, password)) => layers(config, socks.with_auth(user.into(), password.into())),
            None => layers(config, socks),
        };
    }
    // kubectl checks an https proxy against the cluster's authority. The system's are added.
    let trusted = authorities(config).chain(tls::SYSTEM.trusted().iter().cloned());
    let secure = HttpsConnectorBuilder::new()
        .with_tls_config(Verifier::new(trusted.collect()).client_config()?);
    let tunnel = Tunnel::new(
        address,
        secure.https_or_http().enable_http1().wrap_connector(tcp),
    );
    match proxy.basic_auth() {
        Some(login) => layers(config, tunnel.with_auth(login.clone())),
        None => layers(config, tunnel),
    }
}

fn authorities(
    config: &Config,
) -> impl Iterator<Item = rustls::pki_types::CertificateDer<'static>> {
    config
        .root_cert
        .iter()
        .flatten()
        .map(|der| der.clone().into())
}

/// Puts TLS, the deadline for connecting, and kube's layers on top of `transport`.
fn layers<T>(config: &Config, transport: T) -> Result<kube::Client, BoxError>
where
    T: Service<Uri, Future: Send, Error: Into<BoxError>> + Clone + Send + Sync + 'static,
    T::Response: Connection + Read + Write + Send + Unpin,
{
    let mut security = config.rustls_client_config()?;
    // In a pod, kube's own verifier stays, because it follows the rotation of the authority's file.
    if config.root_cert.is_some() && config.root_cert_file.is_none() && !config.accept_invalid_certs
    {
        let verifier = Verifier::new(authorities(config).collect());
        security.dangerous().set_certificate_verifier(verifier);
    }
    // Only kube's builder tells when a plugin's certificate ends.
    let from_plugin =
        config.auth_info.exec.is_some() && security.client_auth_cert_resolver.has_certs();
    let end = if from_plugin {
        *kube::Client::try_from(config.clone())?.valid_until()
    } else {
        None
    };

    let mut https = HttpsConnectorBuilder::new()
        .with_tls_config(security)
        .https_or_http();
    if let Some(name) = &config.tls_server_name {
        https =
            https.with_server_name_resolver(FixedServerNameResolver::new(name.clone().try_into()?));
    }
    let mut connector = TimeoutConnector::new(https.enable_http1().wrap_connector(transport));
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let http = Builder::new(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .http1_max_buf_size(BUFFER_BYTES)
        .build(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, &config.default_namespace).with_valid_until(end))
}
