//! The server behind the probes and the metrics.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use axum::routing::get;
use axum::serve::Listener;
use http::{StatusCode, Uri, header};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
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
    /// Every interface in a pod, where the kubelet must reach the port. Elsewhere, loopback only.
    pub(crate) fn default_for(port: u16, in_pod: bool) -> Self {
        if in_pod {
            Self::Everywhere(port)
        } else {
            Self::Host(Ipv4Addr::LOCALHOST.to_string(), port)
        }
    }

    pub(crate) async fn bind(&self) -> io::Result<Option<TcpListener>> {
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
        };
        listener.map(Some)
    }
}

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

/// Answers each GET with the page that `route` gives for its path. Never returns.
///
/// It accepts connections itself, because `axum::serve` limits neither their number nor their time.
pub(super) async fn serve<R>(mut listener: TcpListener, route: R)
where
    R: Fn(&str) -> Option<Page> + Clone + Send + Sync + 'static,
{
    let service = TowerToHyperService::new(get(|uri: Uri| async move {
        let page = route(uri.path());
        let page = page.unwrap_or_else(|| Page::plain(StatusCode::NOT_FOUND, "not found\n"));
        (
            page.status,
            [(header::CONTENT_TYPE, page.content_type)],
            page.body,
        )
    }));
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
        let (stream, _) = Listener::accept(&mut listener).await;
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE)
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service.clone());
        connections.spawn(tokio::time::timeout(3 * IDLE, connection));
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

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
    async fn a_default_port_that_is_taken_is_an_error() {
        let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = Address::default_for(taken.local_addr().unwrap().port(), false);
        let error = address.bind().await.unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::AddrInUse);
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn only_get_is_served_and_a_silent_client_is_dropped() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener, |path| {
            (path == "/a").then(|| Page::plain(StatusCode::OK, "ok"))
        }));
        for (request, status) in [
            ("GET /a?b HTTP/1.1\r\n\r\n", Some("200")),
            ("HEAD /a HTTP/1.1\r\n\r\n", Some("200")),
            ("GET /b HTTP/1.1\r\n\r\n", Some("404")),
            ("POST /a HTTP/1.1\r\n\r\n", Some("405")),
            ("", None),
        ] {
            let mut stream = std::net::TcpStream::connect(address).unwrap();
            stream.set_read_timeout(Some(4 * IDLE)).unwrap();
            stream.write_all(request.as_bytes()).unwrap();
            let mut reply = String::new();
            stream.read_to_string(&mut reply).unwrap();
            assert_eq!(reply.split(' ').nth(1), status, "{request}");
        }
    }
}
