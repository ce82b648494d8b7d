use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::{Catalog, Entry, Fault, Profile, Value};

/// Names one isolate among those of a run.
pub type AgentId = u32;

/// The isolate that runs the entry module.
pub const TOP_AGENT: AgentId = 0;

/// Chosen by the agent, to match a reply to its request.
pub type RequestId = u32;

/// The request that an agent's thread is waiting for, without turning its event loop. There is one at most.
pub const BLOCKING_REQUEST: RequestId = 0;

/// The way from a run's agents to the gate.
pub trait GateLink: Send + Sync {
    fn send(&self, from: AgentId, message: ToGate);

    fn line(&self) -> Option<Arc<dyn Line>> {
        None
    }
}

/// The way from the gate to a run's agents. It never blocks.
pub trait RunLink: Send + Sync {
    fn send(&self, to: AgentId, message: ToAgent);

    fn line(&self) -> Option<Arc<dyn Line>> {
        None
    }
}

/// The socket behind a link, which a thread that waits for a message can read itself.
pub trait Line: Send + Sync {
    /// Calls `wait` unless the socket cannot be had now.
    fn lend(&self, wait: &mut dyn FnMut(&mut dyn Listener));

    /// Ends the borrower's sleep, or else its next.
    fn ring(&self) {}
}

pub trait Listener {
    /// Delivers the messages that have come, whoever they are for. False once the socket has to be given back.
    fn listen(&mut self) -> bool;

    /// Until something comes.
    fn sleep(&mut self, deadline: Option<Instant>);
}

/// Everything that an agent needs in order to start.
#[derive(Debug, Serialize, Deserialize)]
pub struct Launch {
    pub entry: Entry,
    pub catalog: Arc<Catalog>,
    /// JSON text.
    pub input: String,
    /// JSON text of a record of strings, if one was handed over.
    pub env: Option<String>,
    /// The same of the application's environment, only for an agent that holds `env` and was handed none.
    pub host_env: Option<String>,
    pub args: Vec<String>,
    pub cwd: String,
    /// Absent when the engine's own time zone and locale are the right ones.
    pub region: Option<Region>,
    /// For the guest to read. The gate keeps its own record.
    pub permissions: Vec<String>,
    pub worker: Option<Worker>,
    pub journaling: Option<Journaling>,
    pub profile: Profile,
    pub allow_eval: bool,
    pub node_modules: bool,
    /// Absent when the run's timeout would come first.
    pub cpu_budget: Option<Duration>,
    /// These three only spare the agent useless work. The gate enforces them.
    pub max_result_bytes: u64,
    pub max_call_bytes: u64,
    pub max_file_call_bytes: u64,
    pub max_stdio_bytes: u64,
}

/// For a run that can be replayed. Its clock counts whole milliseconds from its start, and moves only as the gate says.
#[derive(Debug, Serialize, Deserialize)]
pub struct Journaling {
    /// Epoch milliseconds.
    pub started_at: i64,
    pub random_key: [u8; 32],
    pub is_resumed: bool,
}

/// What such a run's agent says between two turns of its event loop.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Turn {
    /// Asks for a tick when its next timer is due and, if it has other work, for one at once.
    Wake {
        due: Option<i64>,
        is_urgent: bool,
    },
    /// It has had nothing to do for a second, after this many answers and ticks.
    Stalled {
        seen: u64,
    },
    Pong,
}

/// V8 has one time zone and one locale for a whole process, so the guest's runtime applies these over them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Region {
    /// As a `TZ` variable has it.
    pub time_zone: String,
    /// Whether en-US has to be asked for, because it is not the engine's default.
    pub sets_locale: bool,
}

/// What a worker has that the top agent has not.
#[derive(Debug, Serialize, Deserialize)]
pub struct Worker {
    pub name: String,
    pub memory_mb: u64,
    /// Its end of the channel to its parent, which the parent made.
    pub port: u32,
    /// It comes from `node:worker_threads`, and so lives and ends as a Node program does.
    pub is_thread: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// A function of `node:fs` or of a host module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Callee {
    pub module: String,
    pub function: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToGate {
    Output(Stream, #[serde(with = "serde_bytes")] Vec<u8>),
    /// The entry's graph has been evaluated, so I/O may begin.
    Loaded,
    /// A host call. The arguments of a host module's function are one JSON array, as text.
    Call {
        id: RequestId,
        callee: Callee,
        #[serde(deserialize_with = "crate::wire::list")]
        args: Vec<Value>,
    },
    /// Something that is not a host call, and has its own rules.
    Request {
        id: RequestId,
        service: String,
        #[serde(deserialize_with = "crate::wire::list")]
        args: Vec<Value>,
    },
    Turn(Turn),
    /// The agent's last message.
    Ended(Outcome, Usage),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToAgent {
    Reply(RequestId, Result<Value, Fault>),
    /// A reply that has been stored, at this time by the run's clock.
    Journaled {
        id: RequestId,
        at: i64,
        answer: Result<Value, Fault>,
    },
    /// The timers that are due by this time may fire.
    Tick(i64),
    /// Asks for a [`Turn::Pong`].
    Ping,
    Stop,
    /// The gate will hear no more from this agent: a worker that is to end, or a top agent that did
    /// not answer `Stop` in time.
    Abandon,
    /// Makes the worker that this is addressed to.
    Start(Box<Launch>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// The JSON text of the value.
    Returned(String),
    Failed(Fault),
    Exited(i32),
    /// The entry or one of its static imports could not be loaded, so no guest code has run.
    Refused(Fault),
    /// The gate asked for it. These are the guest's frames at that moment, if it was running.
    Stopped(Option<String>),
}

impl Outcome {
    /// Such an end can be reported while the guest's thread is still inside a built-in.
    pub fn is_abrupt(&self) -> bool {
        matches!(self, Self::Failed(fault) if fault.is("ERR_MEMORY_LIMIT") || fault.is("ERR_CPU_LIMIT"))
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: Duration,
    pub peak_memory_bytes: u64,
}
