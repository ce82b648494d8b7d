//! One request and its response, by the gate's `fetch` services.

use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use workcell_protocol::{Args, Fault, RequestId, Value};

use super::request::{Headers, Request};
use super::trouble::{self, Trouble};
use crate::call::{Call, Shell};
use crate::link;

/// The most that the gate takes of a request's body at once.
const CHUNK_BYTES: u64 = 64 << 10;

static LAST_ID: AtomicU32 = AtomicU32::new(0);

#[derive(Default)]
pub struct Head {
    pub status: u16,
    reason: String,
    pub headers: Headers,
    /// Whether the body is still as `Content-Encoding` says.
    pub is_encoded: bool,
}

impl Head {
    fn take(answer: Value) -> Result<Self, Fault> {
        let mut head = Args::from(vec![answer]).list()?;
        let (status, reason, fields) = (head.integer()?, head.text()?, head.list()?.each(Args::text)?);
        let pairs = fields.as_chunks().0.iter().map(|[name, value]| (name.clone(), bytes_of(value)));
        Ok(Self { status, reason, headers: Headers(pairs.collect()), is_encoded: head.flag() })
    }

    pub fn text(&self) -> Vec<u8> {
        [bytes_of(&format!("HTTP/1.1 {} {}\r\n", self.status, self.reason)), self.headers.text()].concat()
    }
}

/// The gate has one character for each byte of a head.
fn bytes_of(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect()
}

/// Reading it gives the response's body. Its errors hold a [`Trouble`].
pub struct Exchange {
    id: u32,
    shell: Shell,
    deadline: Option<Instant>,
    chunk: Cursor<Vec<u8>>,
    has_ended: bool,
    pub received: u64,
}

impl Exchange {
    pub fn open(
        call: &Call,
        request: &Request,
        connect_timeout: Option<Duration>,
        deadline: Option<Instant>,
    ) -> Result<(Head, Self), Trouble> {
        let (body, upload) = match &request.body {
            None => (Value::Undefined, None),
            Some(body) if body.length().is_some_and(|length| length <= CHUNK_BYTES) => {
                let mut bytes = Vec::new();
                body.open(call)?.read_to_end(&mut bytes).map_err(Trouble::reading("the upload"))?;
                (bytes.into(), None)
            }
            Some(body) => (Value::List(vec![body.length().map(Value::count).into()]), Some(body.open(call)?)),
        };
        let fields = request.headers.0.iter().flat_map(|(name, value)| {
            [name.as_str().into(), value.iter().copied().map(char::from).collect::<String>().into()]
        });
        let head: Vec<Value> = vec![
            request.method.as_str().into(),
            request.url.as_str().into(),
            fields.collect::<Vec<Value>>().into(),
            true.into(),
            connect_timeout.map(|limit| u32::try_from(limit.as_millis()).unwrap_or(u32::MAX)).into(),
        ];
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed);
        let opening = link::send_request("fetch.open", vec![id.into(), head.into(), body]);
        let shell = call.shell.clone();
        let exchange = Self { id, shell, deadline, chunk: Cursor::default(), has_ended: false, received: 0 };
        let (report, mut failure) = oneshot::channel();
        // A server may answer before it has read everything, so the body goes on a thread of its own.
        if let Some(upload) = upload {
            call.shell.spawn(move || {
                if let Err(error) = send(id, upload) {
                    _ = report.send(error);
                    close(id);
                }
            });
        }
        let head =
            exchange.answer_to(opening)?.and_then(Head::take).map_err(|fault| match failure.try_recv() {
                Ok(error) => Trouble::reading("the upload")(error),
                Err(_) => Trouble::unanswered(&fault, request.url.host_str().unwrap_or_default()),
            })?;
        Ok((head, exchange))
    }

    fn answer_to(&self, request: RequestId) -> Result<Result<Value, Fault>, Trouble> {
        let answer = self.shell.spawn(move || link::answer_to(request));
        let left = self.deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        let waited = self.shell.wait_for(async { Ok(tokio::time::timeout(left, answer).await) });
        match waited.map_err(Trouble::writing)? {
            Ok(answer) if !left.is_zero() => Ok(answer.unwrap_or_else(|error| Err(Fault::internal(error)))),
            _ => Err(Trouble::new(
                trouble::TIMEOUT,
                format!("Operation timed out with {} bytes received", self.received),
            )),
        }
    }

    fn next_chunk(&self) -> Result<Option<Vec<u8>>, Trouble> {
        let answer = self.answer_to(link::send_request("fetch.read", vec![self.id.into()]))?;
        answer.and_then(|chunk| Args::from(vec![chunk]).optional(Args::bytes)).map_err(|fault| {
            let code = if fault.is("ECONNRESET") { trouble::PARTIAL } else { trouble::RECEIVE };
            Trouble::new(code, format!("The transfer broke off: {}", fault.message))
        })
    }
}

impl Read for Exchange {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.chunk.read(buffer)?;
            self.received += count as u64;
            if count > 0 || self.has_ended || buffer.is_empty() {
                return Ok(count);
            }
            let chunk = self.next_chunk().map_err(io::Error::other)?;
            self.has_ended = chunk.is_none();
            self.chunk = Cursor::new(chunk.unwrap_or_default());
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        close(self.id);
    }
}

fn close(id: u32) {
    _ = link::request("fetch.close", vec![id.into()]);
}

/// A refused write is no failure of its own: either the server has answered early, or the response fails.
fn send(id: u32, mut upload: Box<dyn Read + Send>) -> io::Result<()> {
    loop {
        let mut chunk = Vec::new();
        let count = upload.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
        let chunk = (count > 0).then_some(chunk);
        if link::request("fetch.write", vec![id.into(), chunk.into()]).is_err() || count == 0 {
            return Ok(());
        }
    }
}
