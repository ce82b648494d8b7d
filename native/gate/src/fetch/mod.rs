//! A guest's `fetch`: one *exchange* for each request and its response.
//!
//! The guest follows redirects and decodes bodies itself, so every hop is a new exchange that is checked
//! afresh, and a body that inflates does so in the guest's memory. Nothing moves until the other end asks:
//!
//! | Service | Arguments | Answer |
//! | --- | --- | --- |
//! | `fetch.open` | id, `[method, url, headers, isBare, connectMs]`, body | `[status, statusText, headers, isEncoded]` |
//! | `fetch.write` | id, bytes or `null` at the end | Nothing, once the chunk is on its way |
//! | `fetch.read` | id | Bytes, or `null` at the end |
//! | `fetch.close` | id | Nothing |
//! | `fetch.whole` | id, head, body | `[head, body]`. A run with a journal has only this and the next |
//! | `fetch.abort` | id | Nothing |

mod address;
mod allow;
mod connect;
mod credentials;
mod curves;
mod direct;
mod gateway;
mod message;
mod scope;
mod tls;
mod upload;
mod whole;

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::AbortHandle;
use workcell_protocol::{AgentId, Args, Fault, Value};

pub use allow::Policy;
pub(crate) use credentials::Credentials;
use direct::{Dialer, DirectBody};
pub use gateway::{GatewayAnswer, GatewayNotice};
use message::Outgoing;
pub use message::ResponseHead;
use upload::Write;
pub(crate) use whole::WholeRequest;

use crate::reply::{Reply, closed};
use crate::{Host, background};

/// Exchanges of one run beyond this many wait their turn.
const MAX_ACTIVE: usize = 128;

/// What the exchanges of one run may hold, waiting or active. A guest queues its own long before this.
const MAX_HELD_BYTES: usize = 32 << 20;

/// The most that one message of a request's body carries.
const MAX_CHUNK_BYTES: usize = 64 << 10;

/// Work on the background thread, which is cancelled when this is dropped.
struct Task(AbortHandle);

impl Task {
    fn spawn(work: impl Future<Output: Send> + Send + 'static) -> Result<Self, Fault> {
        Ok(Self(background::runtime()?.spawn(work).abort_handle()))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// The rules of `"direct"` egress.
#[derive(Debug, PartialEq, Eq)]
pub struct Direct {
    pub(crate) policy: Policy,
    pub(crate) credentials: Credentials,
}

/// Those of a run, and of the runs around it with the outermost first. A request must pass them all.
pub(crate) struct Rules<'a> {
    pub(crate) own: &'a Direct,
    pub(crate) outer: Vec<&'a Direct>,
}

/// Where a request goes.
pub(crate) enum Route<'a> {
    Direct(Rules<'a>, Arc<dyn Host>),
    Gateway(Arc<dyn Host>),
}

/// The body of a response.
trait Download: Send {
    fn next(&mut self) -> impl Future<Output = Result<Option<Vec<u8>>, Fault>> + Send;
}

struct Exchange {
    /// Each has room for one, so a guest that does not wait for its answers is refused.
    reads: mpsc::Sender<Reply>,
    writes: Option<mpsc::Sender<Write>>,
    _task: Task,
    /// Shared with the task, which frees its memory some time after it is cancelled.
    _held: Arc<OwnedSemaphorePermit>,
}

/// The exchanges of one run. Nothing here is shared with another run, connections included.
pub(crate) struct Fetches {
    exchanges: HashMap<(AgentId, u32), Exchange>,
    wholes: HashMap<u32, Task>,
    turns: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    dialer: Arc<Dialer>,
    gateway: Arc<gateway::Calls>,
}

impl Default for Fetches {
    fn default() -> Self {
        Self {
            exchanges: HashMap::new(),
            wholes: HashMap::new(),
            turns: Arc::new(Semaphore::new(MAX_ACTIVE)),
            bytes: Arc::new(Semaphore::new(MAX_HELD_BYTES)),
            dialer: Arc::default(),
            gateway: Arc::default(),
        }
    }
}

impl Fetches {
    /// Serves `fetch.open`, for an agent that is known to have the right.
    pub(crate) fn open(&mut self, agent: AgentId, route: Route, mut args: Args, reply: Reply) {
        let checked = args.integer().and_then(|id| {
            let (request, writes) = Outgoing::parse(args)?;
            let held = self.hold(request.footprint)?;
            Ok((id, request, writes, held))
        });
        let (id, request, writes, held) = match checked {
            Ok(checked) => checked,
            Err(fault) => return reply.send(Err(fault)),
        };
        let (reads, asked) = mpsc::channel(1);
        let relay = Relay { turns: Arc::clone(&self.turns), _held: Arc::clone(&held), reply, asked };
        let task = match route {
            Route::Direct(rules, host) => match self.send_direct(&rules, host, request) {
                Ok(response) => Task::spawn(relay.run(response)),
                Err(fault) => return relay.reply.send(Err(fault)),
            },
            Route::Gateway(host) => Task::spawn(relay.run(Arc::clone(&self.gateway).send(host, request))),
        };
        if let Ok(task) = task {
            self.exchanges.insert((agent, id), Exchange { reads, writes, _task: task, _held: held });
        }
    }

    /// Serves the rest, which act on an exchange that the same agent opened.
    pub(crate) fn serve(&mut self, agent: AgentId, service: &str, mut args: Args, reply: Reply) {
        let Ok(id) = args.integer() else { return };
        if service == "fetch.close" {
            self.exchanges.remove(&(agent, id));
            return reply.send(Ok(Value::Undefined));
        }
        let Some(exchange) = self.exchanges.get(&(agent, id)) else { return };
        match (service, &exchange.writes) {
            ("fetch.read", _) => drop(exchange.reads.try_send(reply)),
            ("fetch.write", Some(writes)) => match args.optional(upload::chunk) {
                Ok(chunk) => drop(writes.try_send(Write { chunk, reply })),
                Err(fault) => reply.send(Err(fault)),
            },
            _ => {}
        }
    }

    pub(crate) fn answer(&self, call: u32, answer: GatewayAnswer) {
        self.gateway.answer(call, answer);
    }

    /// Aborts whatever the agent has open.
    pub(crate) fn drop_agent(&mut self, agent: AgentId) {
        self.exchanges.retain(|(owner, _), _| *owner != agent);
    }

    /// Refuses at once, or gives the work of sending.
    fn send_direct(
        &self,
        Rules { own, outer }: &Rules,
        host: Arc<dyn Host>,
        mut request: Outgoing,
    ) -> Result<impl Future<Output = Result<(ResponseHead, DirectBody), Fault>> + use<>, Fault> {
        let url = &request.url;
        let target = outer.iter().try_fold(own.policy.admit(url)?, |target, rules| {
            rules.policy.admit(url).map(|other| target.and(&other))
        })?;
        // The outermost run's, so that starting another gains it none.
        let is_shared = outer.iter().chain([own]).all(|rules| rules.credentials.covers(url));
        let credential = outer.first().unwrap_or(own).credentials.find(url, host).filter(|_| is_shared);
        let (dialer, calls) = (Arc::clone(&self.dialer), Arc::clone(&self.gateway));
        Ok(async move {
            if let Some(credential) = credential {
                credential.add_to(&mut request, &calls).await?;
            }
            dialer.send(target, request).await
        })
    }

    fn hold(&self, bytes: usize) -> Result<Arc<OwnedSemaphorePermit>, Fault> {
        let held = Arc::clone(&self.bytes).try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
        held.map(Arc::new).map_err(|_| {
            let message = format!(
                "The run's open requests exceed {MAX_HELD_BYTES} bytes. Make fewer requests at a time."
            );
            Fault::type_error("ERR_FETCH_LIMIT", message)
        })
    }
}

/// Carries one response to the guest.
struct Relay {
    turns: Arc<Semaphore>,
    _held: Arc<OwnedSemaphorePermit>,
    reply: Reply,
    asked: mpsc::Receiver<Reply>,
}

impl Relay {
    async fn run<Body: Download>(
        mut self,
        response: impl Future<Output = Result<(ResponseHead, Body), Fault>>,
    ) {
        let _turn = self.turns.acquire().await;
        let (head, mut body) = match response.await {
            Ok(response) => response,
            Err(fault) => return self.reply.send(Err(fault)),
        };
        self.reply.send(Ok(head.into()));
        while let Some(read) = self.asked.recv().await {
            match body.next().await {
                Ok(Some(chunk)) => read.send(Ok(chunk.into())),
                last => return read.send(last.map(|_| Value::Null)),
            }
        }
    }
}

#[cfg(test)]
mod tests;
