//! One attempt at a run, with its isolate, its budgets and its deadline: a state machine that loads, runs,
//! drains and finishes.
//!
//! Whichever thread changes the state then calls `advance`, which does the work that has become possible.

mod calls;
mod ending;
mod journaling;
mod loading;
mod nested;
mod services;
mod signals;
mod stdin;
mod waiting;
mod workers;

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use workcell_protocol::{
    AgentId, Entry, Fault, GateLink, Journaling, Launch, Line, RequestId, RunLink, Stream, TOP_AGENT,
    ToAgent, ToGate, Usage, Value,
};
use workcell_store::{Private, Store};

use calls::Calls;
use journaling::Timer;
use signals::Signals;
use stdin::Stdin;
use workers::Workers;

use super::log::Ending;
use super::{Durable, Inheritance, Logged, Run, RunRequest, call_log, ended};
use crate::background::{self, Alarm, Serial};
use crate::children::Children;
use crate::fetch::Fetches;
use crate::files::{Files, RunFiles};
use crate::journal::{Journal, Key, Stored, Ticket};
use crate::options::{Limits, duration};
use crate::output::Output;
use crate::permissions::{Permission, Permissions};

/// How long output may wait for more to join it.
const FLUSH_DELAY: Duration = Duration::from_millis(2);

pub(super) struct Attempt {
    this: Weak<Self>,
    run: Arc<Run>,
    /// The way to its agents, once it has begun.
    link: OnceLock<Arc<dyn RunLink>>,
    /// Serves the agents' loaders.
    loading: Serial,
    /// Stores answers in the journal, and then sends them.
    storing: Serial,
    /// How many it has yet to.
    unstored: AtomicUsize,
    /// The notices of calls that wait there for the call log to be stored.
    unannounced: AtomicUsize,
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
#[expect(clippy::struct_excessive_bools, reason = "they vary independently")]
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
    /// The runs inside this one that have yet to end.
    nested: Vec<Arc<Run>>,
    signals: Signals,
    stdin: Stdin,
    /// Only for a run that can be replayed.
    journal: Option<Journal>,
    /// What the loaders of earlier attempts were answered.
    modules: HashMap<Key, VecDeque<Stored>>,
    timer: Timer,
    /// A thread is sending the agent what is in the journal.
    is_replaying: bool,
    has_waiting_call: bool,
    /// New calls are held, and it is put aside once it is quiet.
    is_pausing: bool,
    last_turn: waiting::LastTurn,
    closing: Option<Alarm>,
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
    /// Set if the answer is to be journaled.
    ticket: Option<Ticket>,
    logged: Option<Logged>,
}

/// The attempt as its agents reach it.
struct Inbox(Arc<Attempt>);

impl GateLink for Inbox {
    fn send(&self, agent: AgentId, message: ToGate) {
        let attempt = &self.0;
        let Some(permissions) = attempt.permissions_of(agent) else { return };
        let asker = |request| Asker { agent, request, permissions, ticket: None, logged: None };
        match message {
            ToGate::Output(stream, bytes) => attempt.write(stream, bytes),
            ToGate::Call { id, callee, args } => attempt.call(asker(id), callee, args),
            ToGate::Request { id, service, args } => attempt.serve(asker(id), &service, args.into()),
            ToGate::Turn(turn) => attempt.hear(turn),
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
        let mut output = Output::new(options.limits.max_stdio_bytes, options.profile);
        if run.connection.nesting.is_some() {
            // It goes to a pipe or a file, where a cut would pass for the whole.
            output.fatal_limit = Some(options.limits.max_stdio_bytes);
        }
        let state = Mutex::new(State { output, awaits_agent: true, ..State::default() });
        let (link, loading, storing, unstored, unannounced) = Default::default();
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            run,
            link,
            loading,
            storing,
            unstored,
            unannounced,
            state,
        })
    }

    /// Starts the clock. `None` if it was cancelled meanwhile, so that no guest code should start.
    pub(super) fn begin(
        self: Arc<Self>,
        link: Arc<dyn RunLink>,
        request: RunRequest,
        Inheritance { recollection, output }: Inheritance,
    ) -> Option<(Launch, Arc<dyn GateLink>)> {
        let durable = self.run.durable.as_ref();
        let timeout_ms = durable.and_then(Durable::time_left_ms).unwrap_or(self.run.timeout_ms);
        let max_cpu_ms = durable.map_or(self.limits().max_cpu_ms, Durable::max_cpu_ms);
        let replayed = durable.filter(|durable| durable.is_replayed);
        let files = self.run.store().and_then(|tree| {
            let files = RunFiles::new(self.private_files(Arc::clone(&tree), &request.entry)?);
            let kept = replayed.and(self.run.key());
            kept.map_or(Ok(()), |key| files.restore(&tree, key, recollection.files.into_values()))
                .map(|()| files)
        });
        if let Err(fault) = &files {
            self.end(Ending::Failed(fault.clone()));
        }
        let mut state = self.state.lock();
        self.link.get_or_init(|| link);
        if !state.is_live() {
            state.awaits_agent = false;
            drop(state);
            self.advance();
            return None;
        }
        state.output.expect(output);
        state.modules = recollection.modules;
        state.calls.awaits_replay = !recollection.journal.has_caught_up();
        state.journal = replayed.map(|_| recollection.journal);
        state.files = files.ok().map(Arc::new);
        state.stdin = Stdin::new(request.stdin);
        state.timeout = Some(self.alarm(Instant::now() + duration(timeout_ms), Self::time_out));
        drop(state);
        let launch = Launch {
            input: request.input,
            args: request.args,
            journaling: replayed.map(|durable| Journaling {
                started_at: durable.started_at(),
                random_key: durable.random_key(),
                is_resumed: durable.is_resumed(),
            }),
            cpu_budget: (max_cpu_ms < timeout_ms).then(|| duration(max_cpu_ms)),
            ..self.launch(request.entry, self.run.permissions, request.env)
        };
        let catalog = durable.map(|durable| durable.catalog(&launch.catalog));
        let launch = Launch { catalog: catalog.unwrap_or(launch.catalog), ..launch };
        Some((launch, Arc::new(Inbox(self))))
    }

    /// An entry that was given as text can be read at the path that names it.
    fn private_files(&self, tree: Arc<Store>, entry: &Entry) -> Result<Private, Fault> {
        let connection = &self.run.connection;
        let policy = connection.options.profile.policy();
        let lent = match entry {
            Entry::Text { source, .. } if policy.has_all_fs && !policy.is_command => Some((
                format!("{}/{}", self.run.cwd().trim_end_matches('/'), policy.entry_name),
                source.clone(),
            )),
            _ => None,
        };
        let outer = connection.nesting.as_ref().map(|nesting| nesting.private()).transpose()?;
        Ok(Private::new(tree, lent, background::epoch_ms()).with_tmp_of(outer))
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
            journaling: None,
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

    fn is_command(&self) -> bool {
        self.run.connection.options.profile.policy().is_command
    }

    fn limits(&self) -> &Limits {
        &self.run.connection.options.limits
    }

    pub(super) fn line(&self) -> Option<Arc<dyn Line>> {
        self.link.get()?.line()
    }

    fn tell(&self, agent: AgentId, message: ToAgent) {
        if let Some(link) = self.link.get() {
            link.send(agent, message);
        }
    }

    fn reply(&self, asker: Asker, answer: Result<Value, Fault>) {
        self.run.log_outcome(asker.logged, call_log::outcome_of(&answer), call_log::now);
        match asker.ticket {
            Some(ticket) => self.in_order(move |attempt| attempt.deliver(asker, ticket, answer)),
            None => self.tell(asker.agent, ToAgent::Reply(asker.request, answer)),
        }
    }

    /// An alarm that does not keep the attempt alive.
    fn alarm(self: &Arc<Self>, time: Instant, ring: impl FnOnce(&Arc<Self>) + Send + 'static) -> Alarm {
        let attempt = Arc::downgrade(self);
        Alarm::at(time, move || {
            if let Some(attempt) = attempt.upgrade() {
                ring(&attempt);
            }
        })
    }

    fn write(self: &Arc<Self>, stream: Stream, bytes: Vec<u8>) {
        let mut state = self.state.lock();
        if let Err(fault) = state.output.write(stream, bytes) {
            drop(state);
            return self.end(Ending::Failed(fault));
        }
        if state.flush.is_none() && state.output.has_pending() {
            state.flush = Some(self.alarm(Instant::now() + FLUSH_DELAY, |attempt| {
                let attempt = Arc::clone(attempt);
                background::blocking(move || attempt.flush());
            }));
        }
    }

    /// Has the run publish the output so far. It blocks.
    fn flush(self: &Arc<Self>) {
        let mut saved = Ok(());
        self.run.publish(|| {
            let mut state = self.state.lock();
            state.flush = None;
            let output = state.output.take();
            // What the output follows from is stored first.
            if state.journal.is_some() && !output.is_empty() {
                drop(state);
                saved = self.save_journal(None);
            }
            output
        });
        if let Err(fault) = saved {
            self.end(Ending::Failed(fault));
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

    /// Makes the calls whose turn has come, and finishes the attempt once it has drained.
    fn advance(self: &Arc<Self>) {
        loop {
            let mut state = self.state.lock();
            let is_drained = matches!(state.phase, Phase::Draining(_))
                && !state.awaits_agent
                && state.calls.is_idle()
                && state.nested.is_empty()
                && self.unstored.load(Ordering::SeqCst) == 0
                && state.children.as_ref().is_none_or(Children::are_gone);
            let next = state.calls.next(self.limits());
            if !is_drained && next.is_none() {
                if state.is_pausing && state.is_live() && self.is_quiet(&state) {
                    self.put_aside(state);
                }
                return;
            }
            let is_slow =
                is_drained || state.output.has_pending() || next.is_some_and(calls::Call::needs_store);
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
