//! Why a transfer failed, with curl's exit codes.

use std::fmt::{self, Display};
use std::io;

use workcell_protocol::Fault;

pub const PROTOCOL: i32 = 1;
pub const USAGE: i32 = 2;
pub const BAD_URL: i32 = 3;
pub const NO_HOST: i32 = 6;
pub const NO_CONNECTION: i32 = 7;
const ODD_REPLY: i32 = 8;
pub const PARTIAL: i32 = 18;
pub const HTTP_ERROR: i32 = 22;
pub const WRITE: i32 = 23;
pub const READ: i32 = 26;
pub const TIMEOUT: i32 = 28;
const HANDSHAKE: i32 = 35;
pub const REDIRECTS: i32 = 47;
const NO_REPLY: i32 = 52;
pub const RECEIVE: i32 = 56;
const CERTIFICATE: i32 = 60;
pub const ENCODING: i32 = 61;
pub const REWIND: i32 = 65;

#[derive(Debug)]
pub struct Trouble {
    pub code: i32,
    pub message: String,
}

impl Trouble {
    pub fn new(code: i32, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn writing(error: impl Display) -> Self {
        Self::new(WRITE, format!("Failure writing output to destination: {error}"))
    }

    pub fn reading(name: &str) -> impl Fn(io::Error) -> Self {
        move |error| Self::new(READ, format!("Failed to read {name}: {error}"))
    }

    /// For a request that got no response.
    pub fn unanswered(fault: &Fault, host: &str) -> Self {
        let message = &fault.message;
        let code = match fault.code.as_deref().unwrap_or_default() {
            "ENOTFOUND" => return Self::new(NO_HOST, format!("Could not resolve host: {host}")),
            "ERR_EGRESS_DENIED" | "ERR_NO_NETWORK" => {
                return Self::new(NO_CONNECTION, format!("The egress option refuses {host}: {message}"));
            }
            "ERR_FETCH_REQUEST" | "ERR_FETCH_LIMIT" => USAGE,
            "ETIMEDOUT" => TIMEOUT,
            "UNABLE_TO_VERIFY_LEAF_SIGNATURE" | "CERT_HAS_EXPIRED" | "ERR_TLS_CERT_ALTNAME_INVALID" => {
                CERTIFICATE
            }
            _ if message.contains("TLS handshake") => HANDSHAKE,
            "ECONNRESET" | "EPIPE" => NO_REPLY,
            "EPROTO" => ODD_REPLY,
            _ => NO_CONNECTION,
        };
        Self::new(code, message)
    }
}

impl Display for Trouble {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "({}) {}", self.code, self.message)
    }
}

impl std::error::Error for Trouble {}
