//! TLS, with roots that are read once, on the first `https:` request of the process.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use once_cell::sync::OnceCell;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::Resumption;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{self, CertificateError, ClientConfig, RootCertStore};
use url::Host;
use workcell_protocol::Fault;

use super::connect::code_of;
use super::curves;

static CONNECTOR: OnceCell<TlsConnector> = OnceCell::new();

/// Many servers hang up with no `close_notify`. As in Node that ends the stream, and HTTP's own framing
/// tells whether a body was cut short.
pub(super) struct SecureStream(TlsStream<TcpStream>);

impl AsyncRead for SecureStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        match Pin::new(&mut self.0).poll_read(context, buffer) {
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Poll::Ready(Ok(())),
            other => other,
        }
    }
}

impl AsyncWrite for SecureStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}

pub(super) async fn secure(host: &Host, socket: TcpStream) -> Result<SecureStream, Fault> {
    let name = match host {
        Host::Domain(name) => ServerName::try_from(name.clone())
            .map_err(|_| Fault::new("ERR_TLS", format!("No certificate can name {name}")))?,
        Host::Ipv4(address) => IpAddr::from(*address).into(),
        Host::Ipv6(address) => IpAddr::from(*address).into(),
    };
    let connector = if let Some(connector) = CONNECTOR.get() {
        connector
    } else {
        let loading = crate::background::awaited(|| CONNECTOR.get_or_try_init(build_connector));
        loading.await.map_err(Fault::internal)??
    };
    connector.connect(name, socket).await.map(SecureStream).map_err(|error| failure(&error))
}

fn build_connector() -> Result<TlsConnector, Fault> {
    let mut config = ClientConfig::builder_with_provider(Arc::new(curves::provider()))
        .with_safe_default_protocol_versions()
        .map_err(Fault::internal)?
        .with_root_certificates(roots())
        .with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".into()];
    // A resumed session would tie one run to another.
    config.resumption = Resumption::disabled();
    Ok(Arc::new(config).into())
}

fn roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    // Slim container images have none, because Node brings its own.
    if roots.is_empty() {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    // Node has already warned, if it could not read the file.
    if let Some(file) = std::env::var_os("NODE_EXTRA_CA_CERTS") {
        let extra = rustls_native_certs::load_certs_from_paths(Some(Path::new(&file)), None);
        roots.add_parsable_certificates(extra.certs);
    }
    roots
}

/// With Node's codes for the common problems.
fn failure(error: &io::Error) -> Fault {
    let code = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(problem)) => match problem {
            CertificateError::UnknownIssuer => "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
            CertificateError::Expired | CertificateError::ExpiredContext { .. } => "CERT_HAS_EXPIRED",
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                "ERR_TLS_CERT_ALTNAME_INVALID"
            }
            _ => "ERR_TLS",
        },
        Some(_) => "ERR_TLS",
        None => code_of(error),
    };
    Fault::new(code, format!("The TLS handshake failed: {error}"))
}
