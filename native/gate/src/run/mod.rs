//! One run: a state machine that starts, loads, runs, drains and finishes.
//!
//! Whichever thread changes the state then calls `advance`, which does the work that has become possible.

mod agents;
mod calls;
mod children;
mod ending;
mod loading;
mod network;
mod record;
mod services;
mod signals;
mod start;
mod workers;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use workcell_protocol::{
    AgentId, Fault, GateLink, RequestId, RunLink, Stream, TOP_AGENT, ToAgent, ToGate, Usage, Value,
};
use workcell_store::{Event, RunKey};

use agents::Workers;
use calls::Calls;
use ending::Ending;
pub(crate) use record::interruption;
use signals::Signals;
pub use start::RunRequest;

use crate::background::{self, Alarm, Serial};
use crate::children::{Children, HostEnv};
use crate::fetch::Fetches;
use crate::options::Limits;
use crate::output::Output;
use crate::permissions::Permissions;
use crate::{Connection, Host};

/// How long output may wait for more to join it.
const FLUSH_DELAY: Duration = Duration::from_millis(2);

pub struct Run {
    connection: Arc<Connection>,
    id: String,
    permissions: Permissions,
    timeout_ms: f64,
    /// Empty unless the backend holds `env` or `run`.
    host_env: Arc<HostEnv>,
    /// Loads the modules of workers and of computed imports.
    loading: Serial,
    /// Set once the run has a record.
    started: OnceLock<Started>,
    state: Mutex<State>,
    /// Events that were handed out and that the store has not yet taken. Its lock keeps events in order.
    unsaved: Mutex<Vec<Event>>,
}

struct Started {
    key: RunKey,
    cwd: String,
    link: Arc<dyn RunLink>,
    at: Instant,
}

enum Phase {
    /// Until the entry's graph has been evaluated.
    Loading,
    Running,
    Draining(Ending),
    Finished,
}

struct State {
    phase: Phase,
    /// Dropped at the end, because it keeps the application's event loop alive.
    host: Option<Arc<dyn Host>>,
    output: Output,
    calls: Calls,
    workers: Workers,
    /// From the first `fetch` until the run ends. Dropping it aborts every request.
    fetches: Option<Fetches>,
    /// From the first spawn on.
    children: Option<Children>,
    signals: Signals,
    /// Something that the guest did, and may have caught, for which the run must fail.
    offence: Option<Fault>,
    /// Whether the isolate has yet to report its end, and the run should wait for that.
    awaits_agent: bool,
    has_written: bool,
    usage: Usage,
    timeout: Option<Alarm>,
    grace: Option<Alarm>,
    flush: Option<Alarm>,
}

/// Who is asking, and so where the answer goes.
#[derive(Clone, Copy)]
struct Asker {
    agent: AgentId,
    request: RequestId,
    /// What that agent holds, by the gate's own record.
    permissions: Permissions,
}

/// The run as its agents reach it.
struct Gateway(Arc<Run>);

impl GateLink for Gateway {
    fn send(&self, agent: AgentId, message: ToGate) {
        let run = &self.0;
        let Some(permissions) = run.permissions_of(agent) else { return };
        let asker = |request| Asker { agent, request, permissions };
        match message {
            ToGate::Output(stream, bytes) => run.write(stream, bytes),
            ToGate::Call { id, callee, args } => run.call(asker(id), callee, args),
            ToGate::Request { id, service, args } => run.serve(asker(id), &service, args.into()),
            ToGate::Loaded if agent == TOP_AGENT => run.loaded(),
            ToGate::Loaded => {}
            ToGate::Ended(outcome, usage) if agent == TOP_AGENT => run.agent_ended(outcome, usage),
            ToGate::Ended(outcome, _) => run.worker_ended(agent, outcome),
        }
    }
}

impl State {
    fn is_live(&self) -> bool {
        matches!(self.phase, Phase::Loading | Phase::Running)
    }

    /// Refuses I/O before the graph has loaded and after the run has ended.
    fn admit_io(&mut self, name: impl FnOnce() -> String) -> Result<(), Fault> {
        match self.phase {
            Phase::Running => Ok(()),
            Phase::Loading => {
                let message = format!(
                    "{} was called at module scope, where I/O is not allowed. \
                     Call it inside `export default async function (input) {{ ... }}`.",
                    name()
                );
                let fault = Fault::new("ERR_IO_WHILE_LOADING", message);
                self.offence.get_or_insert_with(|| fault.clone());
                Err(fault)
            }
            Phase::Draining(_) | Phase::Finished => Err(ended()),
        }
    }
}

fn ended() -> Fault {
    Fault::new("ERR_RUN_ENDED", "The run has ended.")
}

impl Run {
    fn limits(&self) -> &Limits {
        &self.connection.options.limits
    }

    fn tell(&self, agent: AgentId, message: ToAgent) {
        if let Some(started) = self.started.get() {
            started.link.send(agent, message);
        }
    }

    fn reply(&self, asker: Asker, answer: Result<Value, Fault>) {
        self.tell(asker.agent, ToAgent::Reply(asker.request, answer));
    }

    /// An alarm that does not keep the run alive.
    fn alarm(self: &Arc<Self>, time: Instant, ring: fn(&Arc<Self>)) -> Alarm {
        let run = Arc::downgrade(self);
        Alarm::at(time, move || {
            if let Some(run) = run.upgrade() {
                ring(&run);
            }
        })
    }

    fn write(self: &Arc<Self>, stream: Stream, bytes: Vec<u8>) {
        let mut state = self.state.lock();
        state.output.write(stream, bytes);
        if state.flush.is_none() && state.output.has_pending() {
            state.flush = Some(self.alarm(Instant::now() + FLUSH_DELAY, |run| {
                let run = Arc::clone(run);
                background::blocking(move || run.flush());
            }));
        }
    }

    fn loaded(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if !matches!(state.phase, Phase::Loading) {
            return;
        }
        match state.offence.take() {
            None => state.phase = Phase::Running,
            Some(offence) => {
                state.output.close();
                drop(state);
                self.end(Ending::Failed(offence));
            }
        }
    }

    /// Makes the calls whose turn has come, and finishes the run once it has drained.
    fn advance(self: &Arc<Self>) {
        loop {
            let mut state = self.state.lock();
            let is_drained = matches!(state.phase, Phase::Draining(_))
                && !state.awaits_agent
                && state.calls.is_idle()
                && state.children.as_ref().is_none_or(Children::are_gone);
            let next = state.calls.next(self.limits());
            if !is_drained && next.is_none() {
                return;
            }
            let is_slow =
                is_drained || state.output.has_pending() || next.is_some_and(calls::Call::is_file_call);
            if is_slow && !background::may_block() {
                let run = Arc::clone(self);
                drop(state);
                return background::blocking(move || run.advance());
            }
            if is_drained {
                drop(state);
                return self.finish();
            }
            let call = state.calls.begin();
            drop(state);
            if let Some(call) = call {
                self.make(call, is_slow);
            }
        }
    }
}
