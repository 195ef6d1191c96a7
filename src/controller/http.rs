//! The server behind the probes and the metrics.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

/// A client that says nothing for this long is dropped.
const IDLE: Duration = Duration::from_secs(10);
/// Keeps idle clients from using up the file descriptors that the API client needs.
const MAX_CONNECTIONS: usize = 128;
const PLAIN: &str = "text/plain; charset=utf-8";

/// Where to listen, as Go writes it: `HOST:PORT`, `:PORT` for every interface, or `0` for nowhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    Off,
    Everywhere(u16),
    Host(String, u16),
    /// This loopback port, or any other if it is taken.
    Preferred(u16),
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HINT: &str = "write HOST:PORT, :PORT for every interface, or 0 for none";
        if text == "0" {
            return Ok(Self::Off);
        }
        let (host, port) = text.rsplit_once(':').ok_or(HINT)?;
        let port = port.parse().map_err(|_| HINT)?;
        match host.strip_prefix('[').and_then(|h| h.strip_suffix(']')) {
            Some(ipv6) => Ok(Self::Host(ipv6.into(), port)),
            None if host.is_empty() => Ok(Self::Everywhere(port)),
            None if host.contains(':') => Err(HINT),
            None => Ok(Self::Host(host.into(), port)),
        }
    }
}

impl Address {
    /// In a pod the kubelet must reach us. Anywhere else, nobody has asked for an open port.
    pub(crate) fn default_for(port: u16, in_pod: bool) -> Self {
        if in_pod {
            Self::Everywhere(port)
        } else {
            Self::Preferred(port)
        }
    }

    pub(super) async fn bind(&self) -> io::Result<Option<TcpListener>> {
        let on = |ip: IpAddr, port| TcpListener::bind(SocketAddr::new(ip, port));
        let listener = match *self {
            Self::Off => return Ok(None),
            Self::Host(ref host, port) => TcpListener::bind((host.as_str(), port)).await,
            // The IPv6 wildcard takes IPv4 too, where the kernel has IPv6.
            Self::Everywhere(port) => match on(Ipv6Addr::UNSPECIFIED.into(), port).await {
                Err(error) if error.kind() != io::ErrorKind::AddrInUse => {
                    on(Ipv4Addr::UNSPECIFIED.into(), port).await
                }
                bound => bound,
            },
            Self::Preferred(port) => match on(Ipv4Addr::LOCALHOST.into(), port).await {
                Err(_) => on(Ipv4Addr::LOCALHOST.into(), 0).await,
                bound => bound,
            },
        };
        listener.map(Some)
    }
}

/// An answer to a GET.
pub(super) struct Page {
    pub(super) status: StatusCode,
    pub(super) content_type: &'static str,
    pub(super) body: String,
}

impl Page {
    pub(super) fn plain(status: StatusCode, body: impl Into<String>) -> Self {
        Self {
            status,
            content_type: PLAIN,
            body: body.into(),
        }
    }
}

/// Answers with the page that `route` gives for a path, for ever.
pub(super) async fn serve<R>(listener: TcpListener, route: R)
where
    R: Fn(&str) -> Option<Page> + Clone + Send + Sync + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
        };
        let route = route.clone();
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(respond(&request, &route)))
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE)
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        connections.spawn(tokio::time::timeout(3 * IDLE, connection));
    }
}

fn respond(request: &Request<Incoming>, route: impl Fn(&str) -> Option<Page>) -> Response<String> {
    let page = if matches!(*request.method(), Method::GET | Method::HEAD) {
        route(request.uri().path())
            .unwrap_or_else(|| Page::plain(StatusCode::NOT_FOUND, "not found\n"))
    } else {
        Page::plain(StatusCode::METHOD_NOT_ALLOWED, "only GET is served\n")
    };
    let mut response = Response::new(page.body);
    *response.status_mut() = page.status;
    response.headers_mut().insert(
        header::CONTENT_TYPE,
        HeaderValue::from_static(page.content_type),
    );
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_go_reads_them() {
        for (text, expected) in [
            ("0", Some(Address::Off)),
            (":8080", Some(Address::Everywhere(8080))),
            ("127.0.0.1:0", Some(Address::Host("127.0.0.1".into(), 0))),
            ("localhost:81", Some(Address::Host("localhost".into(), 81))),
            ("[::1]:81", Some(Address::Host("::1".into(), 81))),
            ("::1:81", None),
            ("8080", None),
            (":65536", None),
            ("", None),
        ] {
            assert_eq!(text.parse().ok(), expected, "{text}");
        }
    }

    #[tokio::test]
    async fn only_a_default_port_gives_way_when_taken() {
        let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = taken.local_addr().unwrap().port();

        let other = Address::default_for(port, false)
            .bind()
            .await
            .unwrap()
            .unwrap();
        let other = other.local_addr().unwrap();
        assert!(other.ip().is_loopback() && other.port() != port);

        let error = Address::Host("127.0.0.1".into(), port)
            .bind()
            .await
            .unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::AddrInUse);
    }
}
