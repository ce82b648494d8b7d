//! Requests that the gate makes itself, over connections that belong to one run.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::body::{Body, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use url::Position;
use workcell_protocol::Fault;

use super::Download;
use super::allow::Target;
use super::connect::{Link, broken, connect};
use super::message::{Outgoing, ResponseHead, fields_of, invalid, latin1};
use super::upload::Upload;

const MAX_IDLE_LINKS: usize = 16;
const MAX_LOOKUPS: usize = 4;

/// Less than the five seconds after which many servers hang up.
const MAX_IDLE_TIME: Duration = Duration::from_secs(4);

pub(super) struct Dialer {
    /// The oldest comes first.
    idle: Mutex<VecDeque<(Link, Instant)>>,
    lookups: Arc<Semaphore>,
}

impl Default for Dialer {
    fn default() -> Self {
        Self { idle: Mutex::default(), lookups: Arc::new(Semaphore::new(MAX_LOOKUPS)) }
    }
}

pub(super) struct DirectBody {
    body: Incoming,
    link: Option<Link>,
    /// Absent if the request may still be on its way when the response ends.
    reuse: Option<Arc<Dialer>>,
}

impl Dialer {
    pub(super) async fn send(
        self: Arc<Self>,
        target: Target,
        request: Outgoing,
    ) -> Result<(ResponseHead, DirectBody), Fault> {
        let connect_timeout = request.connect_timeout.unwrap_or(Duration::MAX);
        let request = to_http(request)?;
        let is_whole = matches!(request.body(), Upload::Whole(_));
        let (link, response) = self.exchange(target, request, connect_timeout).await?;
        let (head, body) = response.into_parts();
        if head.status.is_informational() {
            return Err(Fault::new("EPROTO", "The server switched to another protocol."));
        }
        let status_text = match head.extensions.get::<ReasonPhrase>() {
            Some(phrase) => latin1(phrase.as_bytes()),
            None => head.status.canonical_reason().unwrap_or_default().to_owned(),
        };
        let mut body = DirectBody { body, link: Some(link), reuse: is_whole.then_some(self) };
        if body.body.is_end_stream() {
            body.release();
        }
        let (status, headers) = (head.status.as_u16(), fields_of(&head.headers));
        Ok((ResponseHead { status, status_text, headers, is_encoded: true }, body))
    }

    async fn exchange(
        &self,
        target: Target,
        mut request: Request<Upload>,
        connect_timeout: Duration,
    ) -> Result<(Link, Response<Incoming>), Fault> {
        // The server may have closed an idle connection just now.
        if let Some(mut link) = self.take_idle(&target) {
            let spare = repeatable(&request);
            match link.sender.try_send_request(request).await {
                Ok(response) => return Ok((link, response)),
                Err(mut error) => {
                    request = error.take_message().or(spare).ok_or_else(|| broken(&error.into_error()))?;
                }
            }
        }
        let connecting = tokio::time::timeout(connect_timeout, connect(target, &self.lookups));
        let mut link = connecting.await.map_err(|_| Fault::new("ETIMEDOUT", "connect ETIMEDOUT"))??;
        let response = link.sender.send_request(request).await.map_err(|error| broken(&error))?;
        Ok((link, response))
    }

    fn take_idle(&self, target: &Target) -> Option<Link> {
        let mut idle = self.idle.lock();
        idle.retain(|(link, since)| since.elapsed() < MAX_IDLE_TIME && !link.sender.is_closed());
        let index = idle.iter().rposition(|(link, _)| link.target == *target && link.sender.is_ready())?;
        idle.remove(index).map(|(link, _)| link)
    }

    fn keep(&self, link: Link) {
        let mut idle = self.idle.lock();
        if idle.len() == MAX_IDLE_LINKS {
            idle.pop_front();
        }
        idle.push_back((link, Instant::now()));
    }
}

/// A copy of a request that does no harm if it arrives twice.
fn repeatable(request: &Request<Upload>) -> Option<Request<Upload>> {
    let mut copy = Request::new(request.body().copy().filter(|_| request.method().is_idempotent())?);
    copy.method_mut().clone_from(request.method());
    copy.uri_mut().clone_from(request.uri());
    copy.headers_mut().clone_from(request.headers());
    Some(copy)
}

fn to_http(
    Outgoing { method, url, headers: given, is_bare, body, .. }: Outgoing,
) -> Result<Request<Upload>, Fault> {
    let unsendable = |error: hyper::http::Error| invalid(format!("fetch cannot send this URL: {error}."));
    let host = HeaderValue::try_from(&url[Position::BeforeHost..Position::AfterPort]);
    let mut headers = HeaderMap::new();
    headers.insert(header::HOST, host.map_err(|error| unsendable(error.into()))?);
    headers.extend(given);
    // A part of a compressed body could not be decoded.
    let encodings = if headers.contains_key(header::RANGE) { "identity" } else { "gzip, deflate, br" };
    let defaults = [
        (header::ACCEPT, "*/*"),
        (header::ACCEPT_LANGUAGE, "*"),
        (header::USER_AGENT, "node"),
        (header::ACCEPT_ENCODING, encodings),
    ];
    for (name, value) in defaults.into_iter().filter(|_| !is_bare) {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    if body.is_end_stream() && [Method::POST, Method::PUT, Method::PATCH].contains(&method) {
        headers.insert(header::CONTENT_LENGTH, 0.into());
    }
    let path = &url[Position::BeforePath..];
    let mut request = Request::builder().method(method).uri(path).body(body).map_err(unsendable)?;
    *request.headers_mut() = headers;
    Ok(request)
}

impl DirectBody {
    fn release(&mut self) {
        if let (Some(link), Some(dialer)) = (self.link.take(), &self.reuse) {
            dialer.keep(link);
        }
    }
}

impl Download for DirectBody {
    async fn next(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let frame = poll_fn(|context| Pin::new(&mut self.body).poll_frame(context)).await;
        // Only trailers are not data, and they come last.
        let data =
            frame.transpose().map_err(|error| broken(&error))?.and_then(|frame| frame.into_data().ok());
        if data.is_none() {
            self.release();
        }
        Ok(data.map(Vec::from))
    }
}
