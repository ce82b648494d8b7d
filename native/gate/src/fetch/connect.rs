//! From a target to a connection. This is the only place that opens a socket.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use hyper::client::conn::http1::{Builder, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use url::Host;
use workcell_protocol::Fault;

use super::allow::Target;
use super::message::{MAX_HEAD_BYTES, MAX_HEADERS};
use super::upload::Upload;
use super::{Task, tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long an address gets while there are others to try.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(2);

/// An HTTP connection, which closes when this is dropped.
pub(super) struct Link {
    pub(super) target: Target,
    pub(super) sender: SendRequest<Upload>,
    _driver: Task,
}

pub(super) async fn connect(target: Target, lookups: &Arc<Semaphore>) -> Result<Link, Fault> {
    let found = match &target.host {
        Host::Domain(name) => look_up(name.clone(), lookups).await?,
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
    };
    // The socket gets these very addresses, so a name has no second chance to change its answer.
    let addresses = target.permitted(found)?;
    let open = async {
        let socket = dial(addresses, target.port).await?;
        if target.is_secure {
            handshake(tls::secure(&target.host, socket).await?).await
        } else {
            handshake(socket).await
        }
    };
    let timed_out = |_| Fault::new("ETIMEDOUT", format!("connect ETIMEDOUT {}", target.host));
    let (sender, driver) = timeout(CONNECT_TIMEOUT, open).await.map_err(timed_out)??;
    Ok(Link { target, sender, _driver: driver })
}

async fn look_up(name: String, lookups: &Arc<Semaphore>) -> Result<Vec<IpAddr>, Fault> {
    // A lookup cannot be cancelled, so it keeps its turn for as long as it keeps its thread.
    let turn = Arc::clone(lookups).acquire_owned().await;
    let lookup = crate::background::awaited(move || {
        let found = (name.as_str(), 0).to_socket_addrs();
        drop(turn);
        let found = found.map_err(|_| Fault::new("ENOTFOUND", format!("getaddrinfo ENOTFOUND {name}")))?;
        Ok(found.map(|address| address.ip()).collect())
    });
    lookup.await.map_err(Fault::internal)?
}

async fn dial(mut addresses: Vec<IpAddr>, port: u16) -> Result<TcpStream, Fault> {
    // A missing IPv4 route fails at once, whereas broken IPv6 tends to hang.
    addresses.sort_by_key(IpAddr::is_ipv6);
    let mut failure = Fault::internal("there was no address to connect to");
    for (index, address) in addresses.iter().enumerate() {
        let address = SocketAddr::new(*address, port);
        let patience = if index + 1 < addresses.len() { ATTEMPT_TIMEOUT } else { CONNECT_TIMEOUT };
        match timeout(patience, TcpStream::connect(address)).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(socket) => {
                _ = socket.set_nodelay(true);
                return Ok(socket);
            }
            Err(error) => {
                let code = code_of(&error);
                failure = Fault::new(code, format!("connect {code} {address}"));
            }
        }
    }
    Err(failure)
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> Result<(SendRequest<Upload>, Task), Fault> {
    let mut builder = Builder::new();
    builder.max_buf_size(MAX_HEAD_BYTES).max_headers(MAX_HEADERS);
    let (sender, driver) = builder.handshake(TokioIo::new(stream)).await.map_err(|error| broken(&error))?;
    Ok((sender, Task::spawn(driver)?))
}

pub(super) fn code_of(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::ConnectionRefused => "ECONNREFUSED",
        ErrorKind::ConnectionReset | ErrorKind::UnexpectedEof => "ECONNRESET",
        ErrorKind::BrokenPipe => "EPIPE",
        ErrorKind::TimedOut => "ETIMEDOUT",
        ErrorKind::HostUnreachable => "EHOSTUNREACH",
        ErrorKind::NetworkUnreachable => "ENETUNREACH",
        ErrorKind::AddrNotAvailable => "EADDRNOTAVAIL",
        ErrorKind::InvalidData | ErrorKind::InvalidInput => "EPROTO",
        _ => "EIO",
    }
}

/// The failure of a connection that was open.
pub(super) fn broken(error: &hyper::Error) -> Fault {
    match error.source().and_then(|cause| cause.downcast_ref::<io::Error>()) {
        Some(cause) => Fault::new(code_of(cause), format!("{error}: {cause}")),
        None => Fault::new(if error.is_parse() { "EPROTO" } else { "ECONNRESET" }, error.to_string()),
    }
}
