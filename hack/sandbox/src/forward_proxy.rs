//! A proxy as a company runs one, with a password. Whatever host is asked for, it connects to that
//! port of 127.0.0.1.

use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufStream};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

use crate::runtime::{block_on, lock};
use crate::{Error, Identity, Result};

const LOGIN: [&[u8]; 2] = [b"me", b"hunter@2"];
const BASIC_LOGIN: &str = "Basic bWU6aHVudGVyQDI=";
const SOCKS_VERSION: u8 = 5;

/// Speaks HTTP's `CONNECT` and SOCKS 5 on one port. Stops when dropped.
pub struct ForwardProxy {
    port: u16,
    targets: Arc<Mutex<Vec<String>>>,
    task: AbortHandle,
}

impl ForwardProxy {
    /// With an `identity`, it speaks TLS.
    pub fn start(identity: Option<&Identity>) -> Result<Self> {
        let tls = identity.map(Identity::acceptor).transpose()?;
        block_on(async move {
            let listener = TcpListener::bind("127.0.0.1:0")
                .await
                .map_err(Error::io("listen"))?;
            let port = listener.local_addr().map_err(Error::io("listen"))?.port();
            let targets = Arc::<Mutex<Vec<String>>>::default();
            let seen = Arc::clone(&targets);
            let task = tokio::spawn(async move {
                let mut connections = JoinSet::new();
                while let Ok((socket, _)) = listener.accept().await {
                    let (tls, seen) = (tls.clone(), Arc::clone(&seen));
                    connections.spawn(async move {
                        match tls {
                            Some(tls) => serve(tls.accept(socket).await?, &seen).await,
                            None => serve(socket, &seen).await,
                        }
                    });
                }
            });
            Ok(Self {
                port,
                targets,
                task: task.abort_handle(),
            })
        })
    }

    /// Its URL, with its password, which starts with `hunter`.
    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://me:hunter%402@127.0.0.1:{}", self.port)
    }

    /// The `host:port` of each connection that it has made.
    pub fn targets(&self) -> Vec<String> {
        lock(&self.targets).clone()
    }
}

impl Drop for ForwardProxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(
    socket: impl AsyncRead + AsyncWrite + Unpin,
    seen: &Mutex<Vec<String>>,
) -> io::Result<()> {
    let mut socket = BufStream::new(socket);
    let (target, reply): (_, &[u8]) = if socket.fill_buf().await?.first() == Some(&SOCKS_VERSION) {
        (
            socks(&mut socket).await?,
            &[SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        )
    } else {
        (connect(&mut socket).await?, b"HTTP/1.1 200 OK\r\n\r\n")
    };
    let port = target.rsplit(':').next().unwrap_or_default();
    let mut server = TcpStream::connect(format!("127.0.0.1:{port}")).await?;
    lock(seen).push(target);
    send(&mut socket, reply).await?;
    tokio::io::copy_bidirectional(&mut socket, &mut server)
        .await
        .map(drop)
}

async fn send(socket: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> io::Result<()> {
    socket.write_all(bytes).await?;
    socket.flush().await
}

async fn connect<S: AsyncRead + AsyncWrite + Unpin>(
    socket: &mut BufStream<S>,
) -> io::Result<String> {
    let mut head = String::new();
    while socket.read_line(&mut head).await? > "\r\n".len() {}
    if !head.contains(BASIC_LOGIN) {
        send(
            socket,
            b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n",
        )
        .await?;
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(head.split(' ').nth(1).unwrap_or_default().into())
}

/// RFC 1928, with the password of RFC 1929.
async fn socks<S: AsyncRead + AsyncWrite + Unpin>(socket: &mut BufStream<S>) -> io::Result<String> {
    socket.read_u8().await?;
    counted(socket).await?;
    send(socket, &[SOCKS_VERSION, 2]).await?;
    socket.read_u8().await?;
    let refused = [counted(socket).await?, counted(socket).await?] != LOGIN;
    send(socket, &[1, refused.into()]).await?;
    if refused {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let host = match socket.read_u32().await?.to_be_bytes() {
        [.., 1] => std::net::Ipv4Addr::from(socket.read_u32().await?).to_string(),
        _ => String::from_utf8_lossy(&counted(socket).await?).into_owned(),
    };
    Ok(format!("{host}:{}", socket.read_u16().await?))
}

/// A length, and so many bytes.
async fn counted(socket: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; socket.read_u8().await?.into()];
    socket.read_exact(&mut bytes).await?;
    Ok(bytes)
}
