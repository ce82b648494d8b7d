//! The body of a request.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame, SizeHint};
use tokio::sync::mpsc;
use workcell_protocol::{Args, Fault, Value};

use super::message::invalid;
use super::{MAX_CHUNK_BYTES, Reply, closed};

/// A chunk, or the end. The guest is answered when it is taken, and only then sends the next.
pub(super) struct Write {
    pub(super) chunk: Option<Vec<u8>>,
    pub(super) reply: Reply,
}

pub(super) enum Upload {
    /// Empty for a request that has no body.
    Whole(Bytes),
    Streamed {
        writes: mpsc::Receiver<Write>,
        length: Option<u64>,
    },
}

pub(super) fn chunk(args: &mut Args) -> Result<Vec<u8>, Fault> {
    let bytes = args.bytes()?;
    if bytes.len() > MAX_CHUNK_BYTES {
        return Err(invalid(format!("A chunk of a request's body exceeds {MAX_CHUNK_BYTES} bytes.")));
    }
    Ok(bytes)
}

impl Upload {
    /// A guest gives nothing, the bytes, or a list with the length, if it knows it, of a body to follow.
    pub(super) fn parse(body: Value) -> Result<(Self, Option<mpsc::Sender<Write>>), Fault> {
        let Value::List(details) = body else {
            let bytes = Args::from(vec![body]).optional(chunk)?;
            return Ok((Self::Whole(bytes.unwrap_or_default().into()), None));
        };
        let length = Args::from(details).optional(Args::integer)?;
        let (sender, writes) = mpsc::channel(1);
        Ok((Self::Streamed { writes, length }, Some(sender)))
    }

    /// The same again, if it can be sent twice.
    pub(super) fn copy(&self) -> Option<Self> {
        match self {
            Self::Whole(bytes) => Some(Self::Whole(bytes.clone())),
            Self::Streamed { .. } => None,
        }
    }

    pub(super) async fn next(&mut self) -> Option<Result<Bytes, Fault>> {
        poll_fn(|context| self.poll_next(context)).await
    }

    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, Fault>>> {
        Poll::Ready(match self {
            Self::Whole(bytes) => (!bytes.is_empty()).then(|| Ok(std::mem::take(bytes))),
            Self::Streamed { writes, .. } => match ready!(writes.poll_recv(context)) {
                Some(Write { chunk, reply }) => {
                    reply.send(Ok(Value::Undefined));
                    chunk.map(|chunk| Ok(chunk.into()))
                }
                // A body that was cut short must not look complete.
                None => Some(Err(closed())),
            },
        })
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = Fault;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Fault>>> {
        self.get_mut().poll_next(context).map_ok(Frame::data)
    }

    fn is_end_stream(&self) -> bool {
        matches!(self, Self::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Self::Streamed { length, .. } => length.map_or_else(SizeHint::new, SizeHint::with_exact),
        }
    }
}
