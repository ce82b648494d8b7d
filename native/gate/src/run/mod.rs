//! One run: its id, its record and its log. An [`Attempt`] executes it.

mod attempt;
mod call_log;
mod durable;
mod log;
mod nesting;
mod tree;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use workcell_protocol::{Entry, Fault, Line, Region, RunLink};
use workcell_store::{Access, RunKey, Store};

use attempt::Attempt;
use call_log::CallLog;
pub use call_log::CallOutcome;
pub(crate) use call_log::Logged;
pub(crate) use durable::Durable;
use durable::Inheritance;
pub use durable::{OnInterrupt, Resumption};
pub use log::interruption;
use log::{Ending, Log};
pub(crate) use nesting::Nesting;
use tree::Tree;
pub use tree::{Commit, MAX_CHANGES, change_json};

use crate::background::{self, epoch_ms};
use crate::children::HostEnv;
use crate::permissions::{Permission, Permissions};
use crate::{Connection, GatewayAnswer, Host, Notice, files};

/// The arguments of `exec`, which the host has checked.
#[derive(Serialize, Deserialize)]
pub struct RunRequest {
    #[serde(skip)]
    pub id: String,
    pub entry: Entry,
    pub cwd: Option<String>,
    /// JSON text.
    pub input: String,
    /// JSON text of a record of strings.
    pub env: Option<String>,
    /// `None` for a stream, which the application keeps.
    #[serde(with = "serde_bytes")]
    pub stdin: Option<Vec<u8>>,
    pub args: Vec<String>,
    pub region: Option<Region>,
    pub timeout_ms: f64,
    /// `None` for all that the backend has.
    pub permissions: Option<Permissions>,
    /// Empty unless the backend holds `env` or `run`.
    #[serde(skip)]
    pub host_env: HostEnv,
    pub commit: Commit,
    pub on_interrupt: OnInterrupt,
    #[serde(skip)]
    pub arrival: Arrival,
}

/// How a run has come to the gate. One that has queued, or resumes, has its handle, so what would refuse it fails it instead.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Arrival {
    #[default]
    Direct,
    Queued,
    /// Only its record is left to make.
    CancelledInQueue,
}

pub struct Run {
    connection: Arc<Connection>,
    id: String,
    permissions: Permissions,
    timeout_ms: f64,
    host_env: Arc<HostEnv>,
    region: Option<Region>,
    commit: Commit,
    arrival: Arrival,
    durable: Option<Durable>,
    /// From when it has an isolate until it ends.
    tree: Mutex<Option<Tree>>,
    /// Where it starts, and since when it has had an isolate.
    start: OnceLock<(String, Instant)>,
    /// Until it is set, a failure leaves nothing behind.
    record: OnceLock<Result<Record, Fault>>,
    /// Its lock keeps events in order, and is taken before an attempt's.
    log: Mutex<Log>,
    calls: CallLog,
    /// Dropped at the end, because it keeps the application's event loop alive.
    host: Mutex<Option<Arc<dyn Host>>>,
    /// Dropped at the end, because it holds the run in turn.
    attempt: Mutex<Option<Arc<Attempt>>>,
}

struct Record {
    /// An internal or nested run has none.
    key: Option<RunKey>,
    started_at: Instant,
}

fn ended() -> Fault {
    Fault::new("ERR_RUN_ENDED", "The run has ended.")
}

/// What the application may do. None of it affects a run that has ended.
impl Run {
    /// Does nothing to a run that is already ending.
    pub fn cancel(&self) {
        if let Some(attempt) = self.attempt() {
            attempt.cancel();
        }
    }

    /// Puts a durable run aside once its calls in flight have drained, and cancels any other.
    pub fn suspend(&self) {
        match self.attempt() {
            Some(attempt) if self.durable.is_some() => attempt.suspend(),
            _ => self.cancel(),
        }
    }

    /// Makes a call wait for an answer from outside. `payload` is JSON text.
    pub fn interrupt(&self, call: u32, payload: String) {
        if let Some(attempt) = self.attempt() {
            attempt.interrupt(call, payload);
        }
    }

    /// Fails the run, in place of a call that must not be made again.
    pub fn refuse_repeat(&self, call: u32) {
        if let Some(attempt) = self.attempt() {
            attempt.refuse_repeat(call);
        }
    }

    /// Ends a run whose application is gone, and so will answer nothing more.
    pub fn abandon(&self) {
        let _host = self.host.lock().take();
        if let Some(attempt) = self.attempt() {
            attempt.abandon();
        }
    }

    /// The tree that it works on. What is written through this counts among its changes.
    pub fn store(&self) -> Result<Arc<Store>, Fault> {
        self.tree.lock().as_ref().map(|tree| Arc::clone(&tree.recorded)).ok_or_else(ended)
    }

    /// The socket on which its guest's next message will come, if it is in another process.
    pub fn line(&self) -> Option<Arc<dyn Line>> {
        self.attempt()?.line()
    }

    /// False if the guest has no handler for it.
    pub fn signal(&self, name: &str) -> bool {
        self.attempt().is_some_and(|attempt| attempt.signal(name))
    }

    /// Takes the application's answer to a call: JSON text, or what the function threw.
    pub fn settle(&self, call: u32, answer: Result<String, Fault>) {
        if let Some(attempt) = self.attempt() {
            attempt.settle(call, answer);
        }
    }

    /// Takes the next bytes of the application's stream, which are none at its end, or why it broke.
    pub fn feed_stdin(&self, chunk: Result<Vec<u8>, Fault>) {
        if let Some(attempt) = self.attempt() {
            attempt.feed_stdin(chunk);
        }
    }

    /// Takes what the application's gateway has to say about a request.
    pub fn answer_fetch(&self, call: u32, answer: GatewayAnswer) {
        if let Some(attempt) = self.attempt() {
            attempt.answer_fetch(call, answer);
        }
    }
}

impl Run {
    pub(crate) fn start(
        connection: Arc<Connection>,
        mut request: RunRequest,
        durable: Option<Durable>,
        host: Arc<dyn Host>,
    ) -> Arc<Self> {
        request.permissions = Some(connection.grant(&request));
        let run = Arc::new(Self {
            connection,
            id: request.id.clone(),
            permissions: request.permissions.unwrap_or_default(),
            timeout_ms: request.timeout_ms,
            host_env: Arc::new(std::mem::take(&mut request.host_env)),
            region: request.region.clone(),
            commit: request.commit,
            arrival: request.arrival,
            tree: Mutex::default(),
            start: OnceLock::new(),
            record: OnceLock::new(),
            log: Mutex::new(Log::after(durable.as_ref().map_or(0, Durable::last_seq))),
            calls: CallLog::default(),
            durable,
            host: Mutex::new(Some(host)),
            attempt: Mutex::default(),
        });
        Arc::clone(&run).launch(request);
        run
    }

    fn launch(self: Arc<Self>, request: RunRequest) {
        let attempt = Attempt::new(Arc::clone(&self));
        *self.attempt.lock() = Some(Arc::clone(&attempt));
        if self.arrival == Arrival::CancelledInQueue {
            if self.durable.is_none() {
                return attempt.end_unbegun(Ending::Cancelled);
            }
            return background::elsewhere(move || {
                // So that its result lists what it has changed, and its fork is let go of.
                drop(self.durable.as_ref().map(|durable| self.open_durable(durable, None)));
                attempt.end_unbegun(Ending::Cancelled);
            });
        }
        let connection = Arc::clone(&self.connection);
        let prepare = move |link: Result<Arc<dyn RunLink>, Fault>| {
            let opened = catch_unwind(AssertUnwindSafe(|| {
                link.and_then(|link| self.open(&request).map(|inherited| (link, inherited)))
            }));
            match opened.unwrap_or_else(|_| Err(Fault::internal("starting a run panicked"))) {
                Ok((link, inherited)) => attempt.begin(link, request, inherited),
                Err(fault) if self.arrival == Arrival::Queued => {
                    attempt.end_unbegun(Ending::Failed(fault));
                    None
                }
                Err(fault) => {
                    self.refuse(fault);
                    None
                }
            }
        };
        connection.launcher.launch(connection.options.limits.max_memory_mb, Box::new(prepare));
    }

    /// Checks what the request says of its place. It blocks.
    fn open(self: &Arc<Self>, request: &RunRequest) -> Result<Inheritance, Fault> {
        self.join_parent()?;
        let cwd = match &request.cwd {
            Some(cwd) => self.connection.resolve_cwd(cwd)?,
            None => self.connection.root()?.as_str().to_owned(),
        };
        self.start.get_or_init(|| (cwd, Instant::now()));
        match &self.durable {
            Some(durable) => self.open_durable(durable, Some(request)),
            None => self.open_tree(None).map(|_| Inheritance::default()),
        }
    }

    /// Gives the handle that records changes. It blocks.
    fn open_tree(&self, kept_fork: Option<Arc<Store>>) -> Result<Arc<Store>, Fault> {
        let tree = Tree::open(&self.connection.store, self.commit, kept_fork)?;
        Ok(Arc::clone(&self.tree.lock().insert(tree).recorded))
    }

    /// The first call makes the record, and tells the application that the run has started. It blocks.
    fn record(&self) -> Result<&Record, Fault> {
        let make = || {
            let connection = &*self.connection;
            if self.arrival == Arrival::Direct {
                connection.ensure_open()?;
            }
            let can_write = self.permissions.has(Permission::Write);
            let tree = self.tree.lock().clone();
            if let Some(tree) = tree.filter(|_| can_write && !connection.is_internal()) {
                let view = connection.view(&tree.unrecorded, "/", Access::Contents)?;
                if view.resolve(connection.root()?.as_str(), false).is_err() {
                    let made = self.now().and_then(|now| view.create_root(now).map_err(files::fault));
                    // A run that resumes has its record, and must come to an end that is stored.
                    if self.key().is_none() {
                        made?;
                    }
                }
            }
            let retention = &connection.options.retention;
            let key = match &self.durable {
                _ if connection.is_internal() || connection.nesting.is_some() => None,
                Some(durable) => Some(self.record_durable(durable)?),
                None => Some(
                    connection.records().start_run(&self.id, epoch_ms(), retention).map_err(files::fault)?,
                ),
            };
            tracing::debug!(run = self.id, "started");
            self.notify(Notice::Started { can_write });
            Ok(Record { key, started_at: self.start.get().map_or_else(Instant::now, |start| start.1) })
        };
        self.record.get_or_init(make).as_ref().map_err(Fault::clone)
    }

    fn refuse(&self, fault: Fault) {
        tracing::debug!(run = self.id, code = fault.code, "refused");
        self.conclude(Notice::Refused(fault));
    }

    /// Tells the application the last thing that it will hear.
    fn conclude(&self, notice: Notice) {
        let _attempt = self.attempt.lock().take();
        let _tree = self.tree.lock().take();
        let host = self.host.lock().take();
        if let Some(host) = host {
            host.notify(notice);
        }
        self.leave_parent();
    }

    fn attempt(&self) -> Option<Arc<Attempt>> {
        self.attempt.lock().clone()
    }

    fn cwd(&self) -> &str {
        self.start.get().map_or("/", |(cwd, _)| cwd)
    }

    fn host(&self) -> Result<Arc<dyn Host>, Fault> {
        self.host.lock().clone().ok_or_else(ended)
    }

    fn notify(&self, notice: Notice) {
        if let Ok(host) = self.host() {
            host.notify(notice);
        }
    }

    /// The time by the workspace's clock.
    fn now(&self) -> Result<i64, Fault> {
        self.host()?.now()
    }
}
