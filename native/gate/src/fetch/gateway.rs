//! Requests that the application answers. Each side sends a chunk only when the other has asked for one.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use hyper::body::Body;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc};
use workcell_protocol::Fault;

use super::message::{Outgoing, ResponseHead, fields_of};
use super::upload::Upload;
use super::{Download, MAX_ACTIVE, Task, closed};
use crate::{Host, Notice};

/// What the gate tells the application about one request.
#[derive(Debug)]
pub enum GatewayNotice {
    Open {
        method: String,
        url: String,
        /// Each name followed by its value.
        headers: Vec<String>,
        /// `None` if it follows in chunks.
        body: Option<Vec<u8>>,
    },
    /// Asks for the headers of an entry of `egress.credentials`, for a direct request.
    Credential { index: u32, method: String, url: String },
    /// The next of the request's body, which is empty at the end.
    Chunk(Vec<u8>),
    /// Asks for the next of the response's body.
    Pull,
    /// Unless the response was read to its end, the request is aborted. The application answers `Closed`.
    Close,
}

/// What the application tells the gate, with [`Run::answer_fetch`](crate::Run::answer_fetch).
#[derive(Debug)]
pub enum GatewayAnswer {
    Head(ResponseHead),
    /// Each name followed by its value.
    Credential(Vec<String>),
    /// The next of the response's body, which is empty at the end.
    Chunk(Vec<u8>),
    /// Asks for the next of the request's body.
    Pull,
    Failed(Fault),
    Closed,
}

struct Inbox {
    answers: mpsc::Sender<GatewayAnswer>,
    pulls: Arc<Notify>,
    _turn: OwnedSemaphorePermit,
}

/// The requests of one run that the application has been told of.
///
/// Each keeps a turn until the application has taken its last notice. Otherwise a guest that opens and
/// closes requests could pile up notices for as long as the application is busy.
pub(super) struct Calls {
    open: Mutex<HashMap<u32, Inbox>>,
    last_number: AtomicU32,
    turns: Arc<Semaphore>,
}

impl Default for Calls {
    fn default() -> Self {
        let turns = Arc::new(Semaphore::new(MAX_ACTIVE));
        Self { open: Mutex::default(), last_number: AtomicU32::new(0), turns }
    }
}

impl Calls {
    pub(super) async fn send(
        self: Arc<Self>,
        host: Arc<dyn Host>,
        request: Outgoing,
    ) -> Result<(ResponseHead, Call), Fault> {
        let (call, pulls) = self.begin(host).await?;
        call.send(request, pulls).await
    }

    /// A call that is one notice and its answer.
    pub(super) async fn ask(&self, host: Arc<dyn Host>, notice: GatewayNotice) -> Option<GatewayAnswer> {
        let (mut call, _) = self.begin(host).await.ok()?;
        call.line.tell(notice);
        call.answers.recv().await
    }

    async fn begin(&self, host: Arc<dyn Host>) -> Result<(Call, Arc<Notify>), Fault> {
        let turn = Arc::clone(&self.turns).acquire_owned().await.map_err(Fault::internal)?;
        let number = self.last_number.fetch_add(1, Ordering::Relaxed);
        let ((sender, answers), pulls) = (mpsc::channel(1), Arc::new(Notify::new()));
        self.open.lock().insert(number, Inbox { answers: sender, pulls: Arc::clone(&pulls), _turn: turn });
        Ok((Call { line: Line { host, number }, answers, upload: None }, pulls))
    }

    pub(super) fn answer(&self, number: u32, answer: GatewayAnswer) {
        let mut open = self.open.lock();
        let Some(inbox) = open.get(&number) else { return };
        match answer {
            GatewayAnswer::Pull => inbox.pulls.notify_one(),
            GatewayAnswer::Closed => drop(open.remove(&number)),
            answer => drop(inbox.answers.try_send(answer)),
        }
    }
}

#[derive(Clone)]
struct Line {
    host: Arc<dyn Host>,
    number: u32,
}

impl Line {
    fn tell(&self, notice: GatewayNotice) {
        self.host.notify(Notice::Fetch { call: self.number, notice });
    }

    async fn upload(self, mut body: Upload, pulls: Arc<Notify>) {
        loop {
            pulls.notified().await;
            match body.next().await {
                Some(Ok(chunk)) if !chunk.is_empty() => self.tell(GatewayNotice::Chunk(chunk.into())),
                Some(Err(_)) => return,
                _ => return self.tell(GatewayNotice::Chunk(Vec::new())),
            }
        }
    }
}

pub(super) struct Call {
    line: Line,
    answers: mpsc::Receiver<GatewayAnswer>,
    upload: Option<Task>,
}

impl Call {
    async fn send(mut self, request: Outgoing, pulls: Arc<Notify>) -> Result<(ResponseHead, Self), Fault> {
        let Outgoing { method, url, mut headers, body, .. } = request;
        let body = if let Upload::Whole(bytes) = body {
            Some(bytes.into())
        } else {
            if let Some(length) = body.size_hint().exact() {
                headers.insert(hyper::header::CONTENT_LENGTH, length.into());
            }
            self.upload = Some(Task::spawn(self.line.clone().upload(body, pulls))?);
            None
        };
        let (method, url, headers) = (method.to_string(), url.into(), fields_of(&headers));
        self.line.tell(GatewayNotice::Open { method, url, headers, body });
        match self.answers.recv().await {
            Some(GatewayAnswer::Head(head)) => Ok((head, self)),
            other => Err(failure(other)),
        }
    }
}

fn failure(answer: Option<GatewayAnswer>) -> Fault {
    if let Some(GatewayAnswer::Failed(fault)) = answer { fault } else { closed() }
}

impl Download for Call {
    async fn next(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        self.line.tell(GatewayNotice::Pull);
        match self.answers.recv().await {
            Some(GatewayAnswer::Chunk(chunk)) => Ok(Some(chunk).filter(|chunk| !chunk.is_empty())),
            other => Err(failure(other)),
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.line.tell(GatewayNotice::Close);
    }
}
