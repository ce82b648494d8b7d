//! A guest's child processes. Nothing moves through a pipe until the guest asks:
//!
//! | Service | Arguments | Answer |
//! | --- | --- | --- |
//! | `child.spawn` | whether for `output()`, id, the command | The process id |
//! | `child.wait` | id | `[code, signal]`, once the child is reaped |
//! | `child.kill` | id, a signal's name | Nothing |
//! | `child.write` | id, bytes | `true`, or nothing if the child takes no more |
//! | `child.read` | id, 1 or 2 | Bytes, or nothing at the end |
//! | `child.close` | id, 0, 1 or 2 | Nothing |

mod command;
mod exec;
mod life;
mod pipes;
mod process;
mod program;
mod signals;

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use workcell_protocol::{AgentId, Args, Fault, Stream};

pub(crate) use command::{Command, HostEnv};
use life::{Life, Requests};
pub(crate) use program::Admission;

use crate::background;
use crate::reply::Reply;

/// What the children of one run may hold of the gate's memory, apart from chunks on their way.
const MAX_HELD_BYTES: usize = 32 << 20;

/// What a child counts for until it has ended and its pipes are closed.
const CHILD_BYTES: usize = 8 << 10;

/// The run, as its children reach it.
pub(crate) trait Parent: Send + Sync {
    fn inherit_output(self: Arc<Self>, stream: Stream, bytes: Vec<u8>);
    fn last_child_gone(self: Arc<Self>);
}

/// Keeps a run from finishing while a child of its own is about.
struct Tie {
    parent: Arc<dyn Parent>,
    count: Arc<AtomicUsize>,
}

impl Drop for Tie {
    fn drop(&mut self) {
        if self.count.fetch_sub(1, Ordering::SeqCst) == 1 {
            Arc::clone(&self.parent).last_child_gone();
        }
    }
}

/// The ways to one child. Each has room for one request.
struct Child {
    waits: mpsc::Sender<Reply>,
    kills: mpsc::Sender<(c_int, Reply)>,
    writes: Option<mpsc::Sender<(Vec<u8>, Reply)>>,
    reads: [Option<mpsc::Sender<Reply>>; 2],
    /// Dropping it kills the child. It is closed once nothing is left of the child.
    leash: oneshot::Sender<()>,
}

impl Child {
    fn new() -> (Self, Requests, oneshot::Receiver<()>) {
        let (waits, kills, writes) = (mpsc::channel(1), mpsc::channel(1), mpsc::channel(1));
        let (stdout, stderr, (leash, dismissal)) = (mpsc::channel(1), mpsc::channel(1), oneshot::channel());
        let reads = [Some(stdout.0), Some(stderr.0)];
        (
            Self { waits: waits.0, kills: kills.0, writes: Some(writes.0), reads, leash },
            Requests { waits: waits.1, kills: kills.1, writes: writes.1, reads: [stdout.1, stderr.1] },
            dismissal,
        )
    }
}

/// The children of one run.
pub(crate) struct Children {
    by_owner: HashMap<(AgentId, u32), Child>,
    ties: Arc<AtomicUsize>,
    bytes: Arc<Semaphore>,
    /// They start one at a time, so that a burst holds up neither deadlines nor other runs.
    turn: Arc<Semaphore>,
}

impl Default for Children {
    fn default() -> Self {
        Self {
            by_owner: HashMap::new(),
            ties: Arc::default(),
            bytes: Arc::new(Semaphore::new(MAX_HELD_BYTES)),
            turn: Arc::new(Semaphore::new(1)),
        }
    }
}

impl Children {
    /// Serves `child.spawn`, for an agent that is known to have the right.
    pub(crate) fn spawn(
        &mut self,
        key: (AgentId, u32),
        command: Command,
        admission: Arc<Admission>,
        parent: Arc<dyn Parent>,
        reply: Reply,
    ) {
        let needs = || Ok((background::runtime()?, self.hold(CHILD_BYTES)?, self.hold(command.footprint())?));
        let (runtime, held, held_to_start) = match needs() {
            Ok(needs) => needs,
            Err(fault) => return reply.send(Err(fault)),
        };
        let (child, requests, dismissal) = Child::new();
        self.by_owner.retain(|_, child| !child.leash.is_closed());
        self.by_owner.insert(key, child);
        self.ties.fetch_add(1, Ordering::SeqCst);
        let tie = Tie { parent, count: Arc::clone(&self.ties) };
        let life = Life { admission, turn: Arc::clone(&self.turn), dismissal, tie, _held: held };
        runtime.spawn(life.run(command, held_to_start, requests, reply));
    }

    /// Serves the rest, which act on a child that the same agent started. One that is gone answers nothing.
    pub(crate) fn serve(&mut self, agent: AgentId, service: &str, mut args: Args, reply: Reply) {
        let reply = reply.or_nothing();
        let Some(child) = args.integer().ok().and_then(|id| self.by_owner.get_mut(&(agent, id))) else {
            return;
        };
        match service {
            "child.wait" => pass(Some(&child.waits), reply, |reply| reply),
            "child.kill" => match args.text().and_then(|name| signals::number(&name)) {
                Ok(signal) => pass(Some(&child.kills), (signal, reply), |kill| kill.1),
                Err(fault) => reply.send(Err(fault)),
            },
            "child.write" => match pipes::chunk(&mut args) {
                Ok(chunk) => pass(child.writes.as_ref(), (chunk, reply), |write| write.1),
                Err(fault) => reply.send(Err(fault)),
            },
            _ => match (service, args.integer::<usize>()) {
                ("child.read", Ok(fd @ (1 | 2))) => pass(child.reads[fd - 1].as_ref(), reply, |reply| reply),
                ("child.close", Ok(0)) => child.writes = None,
                ("child.close", Ok(fd @ (1 | 2))) => child.reads[fd - 1] = None,
                _ => reply.send(Err(Fault::internal("an unknown service was asked for"))),
            },
        }
    }

    /// Kills the agent's children. They are reaped soon after.
    pub(crate) fn drop_agent(&mut self, agent: AgentId) {
        self.by_owner.retain(|(owner, _), _| *owner != agent);
    }

    pub(crate) fn are_gone(&self) -> bool {
        self.ties.load(Ordering::SeqCst) == 0
    }

    fn hold(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Fault> {
        Arc::clone(&self.bytes).try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX)).map_err(|_| {
            let message = "The run has too many child processes, or too many arguments for them. \
                           Start fewer at a time, and read or cancel their output.";
            Fault::new("ERR_CHILD_LIMIT", message)
        })
    }
}

fn pass<Request>(way: Option<&mpsc::Sender<Request>>, request: Request, reply_of: fn(Request) -> Reply) {
    if let Some(Err(TrySendError::Full(request))) = way.map(|way| way.try_send(request)) {
        reply_of(request).send(Err(Fault::internal("a child was asked again before it had answered")));
    }
}
