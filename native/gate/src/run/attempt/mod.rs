//! One attempt at a run, with its isolate, its budgets and its deadline: a state machine that loads, runs,
//! drains and finishes.
//!
//! Whichever thread changes the state then calls `advance`, which does the work that has become possible.

mod calls;
mod ending;
mod loading;
mod services;
mod signals;
mod stdin;
mod workers;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use workcell_protocol::{
    AgentId, Entry, Fault, GateLink, Launch, RequestId, RunLink, Stream, TOP_AGENT, ToAgent, ToGate, Usage,
    Value,
};
use workcell_store::{Private, Store};

use calls::Calls;
use signals::Signals;
use stdin::Stdin;
use workers::Workers;

use super::log::Ending;
use super::{Run, RunRequest, ended};
use crate::background::{self, Alarm, Serial};
use crate::children::Children;
use crate::fetch::Fetches;
use crate::files::{Files, RunFiles};
use crate::options::{Limits, duration};
use crate::output::Output;
use crate::permissions::{Permission, Permissions};

/// How long output may wait for more to join it.
const FLUSH_DELAY: Duration = Duration::from_millis(2);

pub(super) struct Attempt {
    run: Arc<Run>,
    /// The way to its agents, once it has begun.
    link: OnceLock<Arc<dyn RunLink>>,
    /// Serves the agents' loaders.
    loading: Serial,
    state: Mutex<State>,
}

#[derive(Default)]
enum Phase {
    /// Until the entry's static imports have been loaded. No guest code has run, and there is no record.
    #[default]
    Linking,
    /// Until the entry's graph has been evaluated, in a profile that allows no I/O before that.
    Loading,
    Running,
    Draining(Ending),
    Finished,
}

#[derive(Default)]
struct State {
    phase: Phase,
    /// The application is gone, and will answer nothing more.
    is_abandoned: bool,
    output: Output,
    calls: Calls,
    /// From when it begins until it finishes.
    files: Option<Arc<RunFiles>>,
    workers: Workers,
    /// From the first `fetch` until the run ends. Dropping it aborts every request.
    fetches: Option<Fetches>,
    /// From the first spawn on.
    children: Option<Children>,
    signals: Signals,
    stdin: Stdin,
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

/// The attempt as its agents reach it.
struct Inbox(Arc<Attempt>);

impl GateLink for Inbox {
    fn send(&self, agent: AgentId, message: ToGate) {
        let attempt = &self.0;
        let Some(permissions) = attempt.permissions_of(agent) else { return };
        let asker = |request| Asker { agent, request, permissions };
        match message {
            ToGate::Output(stream, bytes) => attempt.write(stream, bytes),
            ToGate::Call { id, callee, args } => attempt.call(asker(id), callee, args),
            ToGate::Request { id, service, args } => attempt.serve(asker(id), &service, args.into()),
            ToGate::Loaded if agent == TOP_AGENT => attempt.loaded(),
            ToGate::Loaded => {}
            ToGate::Ended(outcome, usage) if agent == TOP_AGENT => attempt.agent_ended(outcome, usage),
            ToGate::Ended(outcome, _) => attempt.worker_ended(agent, outcome),
        }
    }
}

impl State {
    fn is_live(&self) -> bool {
        matches!(self.phase, Phase::Linking | Phase::Loading | Phase::Running)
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
            Phase::Linking | Phase::Draining(_) | Phase::Finished => Err(ended()),
        }
    }
}

impl Attempt {
    pub(super) fn new(run: Arc<Run>) -> Arc<Self> {
        let options = &run.connection.options;
        let output = Output::new(options.limits.max_stdio_bytes, options.profile);
        let state = Mutex::new(State { output, awaits_agent: true, ..State::default() });
        Arc::new(Self { run, link: OnceLock::new(), loading: Serial::default(), state })
    }

    /// Starts the clock. `None` if it was cancelled meanwhile, so that no guest code should start.
    pub(super) fn begin(
        self: Arc<Self>,
        link: Arc<dyn RunLink>,
        request: RunRequest,
    ) -> Option<(Launch, Arc<dyn GateLink>)> {
        let (timeout_ms, max_cpu_ms) = (self.run.timeout_ms, self.limits().max_cpu_ms);
        let mut state = self.state.lock();
        self.link.get_or_init(|| link);
        if !state.is_live() {
            state.awaits_agent = false;
            drop(state);
            self.advance();
            return None;
        }
        let files = self.run.store().map(|tree| RunFiles::new(self.private_files(tree, &request.entry)));
        state.files = files.ok().map(Arc::new);
        state.stdin = Stdin::new(request.stdin);
        state.timeout = Some(self.alarm(Instant::now() + duration(timeout_ms), Self::time_out));
        drop(state);
        let launch = Launch {
            input: request.input,
            args: request.args,
            cpu_budget: (max_cpu_ms < timeout_ms).then(|| duration(max_cpu_ms)),
            ..self.launch(request.entry, self.run.permissions, request.env)
        };
        Some((launch, Arc::new(Inbox(self))))
    }

    /// An entry that was given as text can be read at the path that names it.
    fn private_files(&self, tree: Arc<Store>, entry: &Entry) -> Private {
        let connection = &self.run.connection;
        let policy = connection.options.profile.policy();
        let lent = match entry {
            Entry::Text { source, .. } if policy.has_all_fs => Some((
                format!("{}/{}", self.run.cwd().trim_end_matches('/'), policy.entry_name),
                source.clone(),
            )),
            _ => None,
        };
        Private::new(tree, lent, background::epoch_ms())
    }

    fn files(&self, permissions: Permissions) -> Result<Files<'_>, Fault> {
        let files = self.state.lock().files.clone().ok_or_else(ended)?;
        self.run.connection.files(self.run.store()?, files, self.run.cwd(), permissions)
    }

    /// What the top agent and workers have alike.
    fn launch(&self, entry: Entry, permissions: Permissions, env: Option<String>) -> Launch {
        let (options, limits) = (&self.run.connection.options, self.limits());
        let sees_host_env = env.is_none() && permissions.has(Permission::Env);
        Launch {
            entry,
            catalog: Arc::clone(&self.run.connection.catalog),
            input: "null".to_owned(),
            env,
            host_env: sees_host_env.then(|| serde_json::json!(self.run.host_env).to_string()),
            args: Vec::new(),
            region: self.run.region.clone(),
            cwd: self.run.cwd().to_owned(),
            permissions: permissions.names(),
            worker: None,
            profile: options.profile,
            allow_eval: options.allow_eval,
            node_modules: options.node_modules,
            cpu_budget: None,
            max_result_bytes: limits.max_result_bytes,
            max_call_bytes: limits.max_capability_bytes,
            max_file_call_bytes: limits.file_call_bound().0,
            max_stdio_bytes: limits.max_stdio_bytes,
        }
    }

    fn limits(&self) -> &Limits {
        &self.run.connection.options.limits
    }

    fn tell(&self, agent: AgentId, message: ToAgent) {
        if let Some(link) = self.link.get() {
            link.send(agent, message);
        }
    }

    fn reply(&self, asker: Asker, answer: Result<Value, Fault>) {
        self.tell(asker.agent, ToAgent::Reply(asker.request, answer));
    }

    /// An alarm that does not keep the attempt alive.
    fn alarm(self: &Arc<Self>, time: Instant, ring: fn(&Arc<Self>)) -> Alarm {
        let attempt = Arc::downgrade(self);
        Alarm::at(time, move || {
            if let Some(attempt) = attempt.upgrade() {
                ring(&attempt);
            }
        })
    }

    fn write(self: &Arc<Self>, stream: Stream, bytes: Vec<u8>) {
        let mut state = self.state.lock();
        state.output.write(stream, bytes);
        if state.flush.is_none() && state.output.has_pending() {
            state.flush = Some(self.alarm(Instant::now() + FLUSH_DELAY, |attempt| {
                let attempt = Arc::clone(attempt);
                background::blocking(move || attempt.flush());
            }));
        }
    }

    /// Has the run publish the output so far. It blocks.
    fn flush(&self) {
        self.run.publish(|| {
            let mut state = self.state.lock();
            state.flush = None;
            state.output.take()
        });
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

    /// Makes the calls whose turn has come, and finishes the attempt once it has drained.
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
                let attempt = Arc::clone(self);
                drop(state);
                return background::blocking(move || attempt.advance());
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
