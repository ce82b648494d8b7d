//! A request as the guest describes it, checked, and the head of a response as the guest receives it.

use std::time::Duration;

use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method};
use tokio::sync::mpsc;
use url::Url;
use workcell_protocol::{Args, Fault, Value};

use super::MAX_CHUNK_BYTES;
use super::upload::{Upload, Write};

/// These bound the head of a request, URL included, and that of a response from the network.
pub(super) const MAX_HEAD_BYTES: usize = 64 << 10;
pub(super) const MAX_HEADERS: usize = 256;

/// Roughly what an exchange and a header take beyond their text.
const EXCHANGE_BYTES: usize = 8 << 10;
const HEADER_BYTES: usize = 128;

/// The URL and the body decide these, whatever the guest says.
const IGNORED: [HeaderName; 3] = [header::HOST, header::CONTENT_LENGTH, header::CONNECTION];

/// These would make the connection something other than one request and its response.
const REFUSED: [&str; 4] = ["transfer-encoding", "upgrade", "keep-alive", "expect"];

pub(super) struct Outgoing {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    /// It comes from `node:http`, and so gets none of the headers that `fetch` adds.
    pub(super) is_bare: bool,
    /// For the lookup, the connection and its handshakes together. It can only shorten the gate's own.
    pub(super) connect_timeout: Option<Duration>,
    pub(super) body: Upload,
    /// The most memory that it holds while it waits.
    pub(super) footprint: usize,
}

pub(super) fn invalid(message: impl Into<String>) -> Fault {
    Fault::type_error("ERR_FETCH_REQUEST", message)
}

fn too_large() -> Fault {
    let message =
        format!("A request's URL and headers exceed {MAX_HEAD_BYTES} bytes or {MAX_HEADERS} headers.");
    Fault::type_error("ERR_FETCH_LIMIT", message)
}

impl Outgoing {
    /// Also gives the way in for the body, if that is streamed.
    pub(super) fn parse(mut args: Args) -> Result<(Self, Option<mpsc::Sender<Write>>), Fault> {
        let mut head = args.list()?;
        let (method, url, fields) = (head.text()?, head.text()?, head.list()?.each(Args::text)?);
        let url = parse_url(&url)?;
        let size = method.len() + url.as_str().len() + fields.iter().map(String::len).sum::<usize>();
        if size > MAX_HEAD_BYTES || fields.len() > 2 * MAX_HEADERS {
            return Err(too_large());
        }
        let (method, headers) = (parse_method(&method)?, parse_headers(&fields)?);
        let (body, writes) = Upload::parse(args.value())?;
        let body_bytes = if let Upload::Whole(bytes) = &body { bytes.len() } else { MAX_CHUNK_BYTES };
        let footprint = EXCHANGE_BYTES + size + headers.len() * HEADER_BYTES + body_bytes;
        let is_bare = head.flag();
        let connect_timeout = head.optional(Args::integer::<u32>)?.map(|ms| Duration::from_millis(ms.into()));
        Ok((Self { method, url, headers, is_bare, connect_timeout, body, footprint }, writes))
    }
}

fn parse_url(text: &str) -> Result<Url, Fault> {
    let scheme = text.split_once(':').map_or("", |(scheme, _)| scheme);
    if scheme != "http" && scheme != "https" {
        return Err(invalid(format!("fetch supports only http: and https: URLs, not {scheme:.32}:")));
    }
    if text.len() > MAX_HEAD_BYTES {
        return Err(too_large());
    }
    let mut url = Url::parse(text).map_err(|error| invalid(format!("The URL is invalid: {error}.")))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(invalid("A URL cannot hold credentials. Send an Authorization header."));
    }
    url.set_fragment(None);
    Ok(url)
}

pub(super) fn is_barred_method(text: &str) -> bool {
    ["CONNECT", "TRACE", "TRACK"].iter().any(|name| name.eq_ignore_ascii_case(text))
}

fn parse_method(text: &str) -> Result<Method, Fault> {
    let method = Method::from_bytes(text.as_bytes()).ok().filter(|_| !is_barred_method(text));
    method.ok_or_else(|| invalid(format!("fetch cannot use the method {text:?}.")))
}

/// `fields` has each name followed by its value, with one character for each byte.
pub(super) fn parse_headers(fields: &[String]) -> Result<HeaderMap, Fault> {
    let mut headers = HeaderMap::new();
    for [name, value] in fields.as_chunks().0 {
        let refuse = || invalid(format!("fetch cannot send the header {name:?} with that value."));
        let name = HeaderName::try_from(name).map_err(|_| refuse())?;
        if REFUSED.contains(&name.as_str()) {
            return Err(invalid(format!("fetch cannot send the header \"{name}\".")));
        }
        let bytes: Option<Vec<u8>> = value.chars().map(|character| character.try_into().ok()).collect();
        let value = bytes.and_then(|bytes| HeaderValue::from_bytes(&bytes).ok()).ok_or_else(refuse)?;
        if !IGNORED.contains(&name) {
            headers.append(name, value);
        }
    }
    Ok(headers)
}

pub(super) fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Each name followed by its value.
pub(super) fn fields_of(headers: &HeaderMap) -> Vec<String> {
    headers.iter().flat_map(|(name, value)| [name.to_string(), latin1(value.as_bytes())]).collect()
}

#[derive(Debug)]
pub struct ResponseHead {
    pub status: u16,
    pub status_text: String,
    /// Each name followed by its value.
    pub headers: Vec<String>,
    /// Whether the body is still as `Content-Encoding` says.
    pub is_encoded: bool,
}

impl From<ResponseHead> for Value {
    fn from(head: ResponseHead) -> Self {
        let headers = Self::List(head.headers.into_iter().map(Self::from).collect());
        Self::List(vec![
            u32::from(head.status).into(),
            head.status_text.into(),
            headers,
            head.is_encoded.into(),
        ])
    }
}
