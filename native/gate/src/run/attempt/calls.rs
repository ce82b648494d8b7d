//! Host calls, from the guest's request to its answer.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use workcell_protocol::{Args, BLOCKING_REQUEST, Callee, Fault, TOP_AGENT, Value};
use workcell_store::Rider;

use super::{Asker, Attempt, Phase, State};
use crate::background::{self, Alarm, epoch_ms};
use crate::budget::{self, Budget, Target, limit};
use crate::files::{Files, Function};
use crate::journal::{self, Claim, Ticket};
use crate::json;
use crate::options::{Limits, duration};
use crate::permissions::{Permission, denial};
use crate::run::log::Ending;
use crate::run::{CallOutcome, Logged, call_log};
use crate::{JournaledCall, Notice, files};

/// What a waiting call takes besides its arguments.
const CALL_BYTES: u64 = 256;

/// Far more than the children that a guest may have can need.
const MAX_SHELL_CALLS: usize = 4096;

/// How long a run that has ended waits for a function whose signal has aborted.
const SETTLE_GRACE: Duration = Duration::from_secs(5);

pub(super) struct Call {
    asker: Asker,
    callee: Callee,
    kind: Kind,
    args: Vec<Value>,
    stores_log_first: bool,
    /// What it holds while it waits, if no total bounds that.
    held_bytes: u64,
}

/// The last two are calls only in a run that has a journal.
#[derive(Clone, Copy)]
enum Kind {
    Host,
    /// The application serves it too, but the limits on host calls are not for a child's pipes.
    Shell,
    File(Function),
    Fetch {
        id: u32,
        is_aborted: bool,
    },
    NextSignal,
}

pub(super) fn unsafe_repeat(name: &str) -> Fault {
    let message = format!(
        "The run was interrupted during {name}, which is not safe to repeat. Whether that took effect is not known."
    );
    Fault::new("ERR_UNSAFE_TO_REPEAT", message)
}

impl Call {
    fn new(asker: Asker, callee: Callee, kind: Kind, args: Vec<Value>) -> Self {
        Self { asker, callee, kind, args, stores_log_first: false, held_bytes: 0 }
    }

    fn is_file_call(&self) -> bool {
        matches!(self.kind, Kind::File(_))
    }

    pub(super) fn needs_store(&self) -> bool {
        self.is_file_call() || self.asker.ticket.is_some()
    }

    fn target(&self) -> Target {
        if self.is_file_call() { Target::Files } else { Target::HostModule }
    }

    fn authorize(&self) -> Result<(), Fault> {
        let (Asker { agent, permissions, .. }, name) = (self.asker, || name_of(&self.callee));
        let needed = match self.kind {
            Kind::Host | Kind::Shell | Kind::Fetch { .. } | Kind::NextSignal if agent == TOP_AGENT => {
                return Ok(());
            }
            Kind::Host | Kind::Shell | Kind::Fetch { .. } | Kind::NextSignal => {
                return Err(denial(format!(
                    "{} cannot be called from a worker. Ask the top level by message.",
                    name()
                )));
            }
            Kind::File(Function::Close) => return Ok(()),
            Kind::File(Function::Read(_)) => Permission::Read,
            Kind::File(Function::Write(_) | Function::CreateMany) => Permission::Write,
        };
        match needed {
            _ if permissions.has(needed) => Ok(()),
            Permission::Write if agent == TOP_AGENT => Err(Fault::new(
                "ERR_READ_ONLY",
                format!("{} needs write access, which this run does not have.", name()),
            )),
            _ => permissions.require(needed, &name()),
        }
    }
}

/// A call that the application has and has not answered.
struct Flight {
    asker: Asker,
    name: String,
    deadline: Instant,
    is_late: bool,
    /// For a call to the shell, the size of its request.
    shell_bytes: Option<usize>,
    aborted_at: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Calls {
    pub(super) budget: Budget,
    waiting: VecDeque<Call>,
    /// File calls that need not wait for room among the host calls, and go first.
    passing: VecDeque<Call>,
    /// What the waiting file calls hold, since no total need bound them.
    waiting_file_bytes: u64,
    /// By number, which is also the order of their deadlines.
    in_flight: BTreeMap<u32, Flight>,
    last_number: u32,
    /// Calls are made one at a time, so that they take effect in order whichever thread makes them.
    is_making: bool,
    /// None is made until the agent has been sent all that is in the journal.
    pub(super) awaits_replay: bool,
    /// Nor are these refused until then.
    pub(super) late_refusals: Vec<(Asker, Fault)>,
    deadline: Option<Alarm>,
    drain: Option<Alarm>,
    /// The functions that the run has stopped waiting for.
    unsettled: BTreeSet<String>,
}

impl Calls {
    /// The call whose turn it is.
    pub(super) fn next(&self, limits: &Limits) -> Option<&Call> {
        let is_below = |count: usize| (count as u64) < limits.max_concurrent_capability_calls;
        let has_room =
            is_below(self.in_flight.len()) || is_below(self.in_flight.len() - self.shell_requests().count());
        self.passing
            .front()
            .or(self.waiting.front().filter(|_| has_room))
            .filter(|_| !self.is_making && !self.awaits_replay)
    }

    fn shell_requests(&self) -> impl Iterator<Item = usize> {
        self.in_flight.values().filter_map(|flight| flight.shell_bytes)
    }

    pub(super) fn begin(&mut self) -> Option<Call> {
        let call = self.passing.pop_front().or_else(|| self.waiting.pop_front())?;
        self.waiting_file_bytes -= call.held_bytes;
        self.is_making = true;
        Some(call)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.passing.is_empty() && self.in_flight.is_empty() && !self.is_making
    }

    /// Gives whether there were any.
    pub(super) fn drop_waiting(&mut self) -> bool {
        self.waiting_file_bytes = 0;
        self.waiting.drain(..).chain(self.passing.drain(..)).count() > 0
    }

    /// Takes a call out of flight, if it is journaled and its function may still answer.
    pub(super) fn take_for_wait(&mut self, call: u32) -> Option<Ticket> {
        let ticket = self.in_flight.get(&call).filter(|flight| flight.aborted_at.is_none())?.asker.ticket?;
        self.in_flight.remove(&call).map(|_| ticket)
    }

    pub(super) fn abort_fetch(&mut self, aborted: u32) {
        for call in &mut self.passing {
            if let Kind::Fetch { id, is_aborted } = &mut call.kind {
                *is_aborted |= *id == aborted;
            }
        }
    }

    /// For when nobody is left to answer.
    pub(super) fn forget_all(&mut self) {
        self.drop_waiting();
        self.in_flight.clear();
    }

    pub(super) fn note_on_unsettled(&self) -> Option<String> {
        let names = self.unsettled.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let seconds = SETTLE_GRACE.as_secs();
        (!names.is_empty()).then(|| {
            format!("{names} had not settled {seconds} seconds after its signal aborted, and may still be at work.")
        })
    }

    /// The name of the call that has been out the longest.
    pub(super) fn oldest(&self) -> Option<&str> {
        self.in_flight.values().next().map(|flight| flight.name.as_str())
    }
}

fn name_of(callee: &Callee) -> String {
    format!("{} {}", callee.module, callee.function)
}

impl Attempt {
    pub(super) fn call(self: &Arc<Self>, asker: Asker, callee: Callee, args: Vec<Value>) {
        let policy = self.run.connection.options.profile.policy();
        let file_function = Function::named(&callee.function, policy, self.run.connection.is_internal())
            .filter(|_| callee.module == files::MODULE);
        let call = Call::new(asker, callee, file_function.map_or(Kind::Host, Kind::File), args);
        let size = call.authorize().and_then(|()| self.size_of_request(&call));
        self.admit(call, Some(size));
    }

    /// Takes a request whose answer is journaled, and that no budget counts.
    pub(super) fn request_in_journal(self: &Arc<Self>, asker: Asker, service: &str, mut args: Args) {
        let (module, kind) = match service {
            "signal.next" => ("signal", Kind::NextSignal),
            _ => ("fetch", Kind::Fetch { id: args.integer().unwrap_or_default(), is_aborted: false }),
        };
        let callee = Callee { module: module.to_owned(), function: "request".to_owned() };
        self.admit(Call::new(asker, callee, kind, args.rest()), None);
    }

    pub(super) fn admit_shell_call(self: &Arc<Self>, asker: Asker, callee: Callee, args: String) {
        self.admit(Call::new(asker, callee, Kind::Shell, vec![args.into()]), None);
    }

    /// `size` is that of its request, or why it is refused.
    fn admit(self: &Arc<Self>, mut call: Call, size: Option<Result<u64, Fault>>) {
        let policy = self.run.connection.options.profile.policy();
        let identity = self.is_replayed().then(|| {
            let is_json = matches!((call.kind, &size), (Kind::Host, Some(Ok(_))));
            let key =
                journal::key_of(&call.callee, &call.args, call.asker.request == BLOCKING_REQUEST, is_json);
            (key, journal::name_of(&call.callee, &call.args, is_json))
        });
        let target = size.as_ref().map(|_| call.target());
        let mut state = self.state.lock();
        if state.is_pausing {
            return self.hold(state, call.asker);
        }
        call.asker.logged = self.enter_in_log(&state, &call);
        let admitted = state.admit_io(|| name_of(&call.callee)).and_then(|()| {
            size.map_or(Ok(()), |size| state.calls.budget.admit(self.limits(), call.target(), size?))
        });
        if let Some(identity) = identity.filter(|_| matches!(state.phase, Phase::Loading | Phase::Running)) {
            let claim = Claim {
                request: call.asker.request,
                target: target.filter(|_| admitted.is_ok()),
                logged: call.asker.logged,
            };
            let is_counted = !matches!(call.kind, Kind::NextSignal);
            let Some(ticket) = self.enter_in_journal(state, identity, is_counted, claim) else { return };
            call.asker.ticket = Some(ticket);
            state = self.state.lock();
            if !state.is_live() || state.is_pausing {
                return self.hold(state, call.asker);
            }
        }
        call.stores_log_first = self.run.log_making(call.asker.logged);
        if let Err(fault) = admitted {
            if state.calls.awaits_replay && call.asker.ticket.is_some() {
                return state.calls.late_refusals.push((call.asker, fault));
            }
            drop(state);
            return self.reply(call.asker, Err(fault));
        }
        if state.calls.waiting_file_bytes > self.limits().max_memory_bytes() {
            drop(state);
            let message = "The file calls that the run has not awaited exceed its memory";
            return self.end(Ending::Failed(limit("ERR_MEMORY_LIMIT", message, "maxMemoryMb")));
        }
        if policy.is_command || !matches!(call.kind, Kind::Host) {
            call.held_bytes = CALL_BYTES + call.args.iter().map(Value::footprint).sum::<usize>() as u64;
        }
        state.calls.waiting_file_bytes += call.held_bytes;
        let Calls { passing, waiting, .. } = &mut state.calls;
        let is_in_line =
            if call.is_file_call() { !policy.has_all_fs } else { matches!(call.kind, Kind::Host) };
        if is_in_line { waiting } else { passing }.push_back(call);
        drop(state);
        self.advance();
    }

    fn enter_in_log(&self, state: &State, call: &Call) -> Option<Logged> {
        if !matches!(state.phase, Phase::Loading | Phase::Running) {
            return None;
        }
        let replayed = state.journal.as_ref().filter(|_| state.calls.awaits_replay);
        let started_at = || replayed.map_or_else(call_log::now, |journal| self.epoch_ms_at(journal.clock));
        match (call.kind, call.args.first()) {
            (Kind::Host, Some(Value::Text(args))) => self.run.log_call(started_at(), || {
                (format!("{}.{}", call.callee.module, call.callee.function), args)
            }),
            (Kind::Fetch { .. }, head) => self.run.log_call(started_at(), || call_log::describe_fetch(head)),
            _ => None,
        }
    }

    /// Also refuses a call that no function could take.
    fn size_of_request(&self, call: &Call) -> Result<u64, Fault> {
        let Callee { module, function } = &call.callee;
        match call.args.as_slice() {
            // A read costs its path. Its flags are workcell's encoding of the options, given or not.
            [path, Value::Bool(_)] | [path, Value::Bool(_), Value::Bool(_)]
                if matches!(call.kind, Kind::File(Function::Read(_))) =>
            {
                budget::size_of_list(std::slice::from_ref(path))
            }
            args if call.is_file_call() => budget::size_of_list(args),
            // The array around the arguments is one more level.
            [Value::Text(args)] if args.starts_with('[') && self.run.connection.exports(module, function) => {
                json::measure(args, json::MAX_DEPTH + 1)
            }
            _ => Err(Fault::internal("a host call was malformed")),
        }
    }

    pub(super) fn make(self: &Arc<Self>, mut call: Call, may_block: bool) {
        tracing::trace!(
            run = self.run.id,
            module = call.callee.module,
            function = call.callee.function,
            "call"
        );
        if background::may_block() && std::mem::take(&mut call.stores_log_first) {
            self.run.store_calls();
        }
        if let Some(ticket) = call.asker.ticket {
            let made = catch_unwind(AssertUnwindSafe(|| self.make_journaled(call, ticket)));
            if let Err(fault) = made.unwrap_or_else(|_| Err(Fault::internal("a journaled call panicked"))) {
                self.fail(fault);
            }
            self.state.lock().calls.is_making = false;
            return;
        }
        if let Kind::File(function) = call.kind {
            let answer = catch_unwind(AssertUnwindSafe(|| {
                self.unjournaled_file_call(call.asker, function, call.args)
            }));
            let answer = answer.unwrap_or_else(|_| Err(Fault::internal("a file operation panicked")));
            let mut state = self.state.lock();
            state.calls.is_making = false;
            return self.reply(call.asker, state.calls.budget.pass(self.limits(), Target::Files, answer));
        }
        // So that the application has seen what the guest wrote before the call.
        if may_block {
            self.flush();
        }
        let mut state = self.state.lock();
        state.calls.is_making = false;
        self.hand_over(&mut state, call, None);
    }

    /// It fails only for what must end the run. It blocks.
    fn make_journaled(self: &Arc<Self>, call: Call, ticket: Ticket) -> Result<(), Fault> {
        let place = (call.asker, ticket);
        match call.kind {
            Kind::File(function) => self.make_journaled_file_call(place, function, call.args),
            Kind::Fetch { is_aborted: true, .. } => {
                self.deliver(call.asker, ticket, Err(crate::reply::closed()))
            }
            Kind::Fetch { id, .. } => self.fetch_whole(place, id, call.args.into()),
            Kind::NextSignal => self
                .await_signal(call.asker)
                .or_else(|refusal| self.deliver(call.asker, ticket, Err(refusal))),
            Kind::Host | Kind::Shell => {
                let response = match self.run.key().filter(|_| ticket.has_waited) {
                    Some(key) => {
                        self.run.connection.store.response(key, ticket.number).map_err(journal::unreadable)?
                    }
                    None => None,
                };
                self.flush();
                if self.state.lock().makes_calls() {
                    self.note_start(ticket)?;
                }
                let journaled =
                    JournaledCall { number: ticket.number, is_repeat: ticket.is_repeat, response };
                self.hand_over(&mut self.state.lock(), call, Some(journaled));
                Ok(())
            }
        }
    }

    /// A run that restarts stores which paths it has changed, so that its result can list those of every attempt.
    fn unjournaled_file_call(
        &self,
        asker: Asker,
        function: Function,
        args: Vec<Value>,
    ) -> Result<(Value, u64), Fault> {
        if !self.run.keeps_changes() || !matches!(function, Function::Write(_)) {
            return self.file_call(asker, function, args, None);
        }
        self.with_writer(|writer, key| {
            let rider = writer.rider_of_changes(key)?;
            let answer = self.file_call(asker, function, args, Some(Arc::clone(&rider)));
            if rider.has_ridden() {
                writer.note_ridden(&rider, false);
            }
            answer
        })
    }

    pub(super) fn file_call(
        &self,
        asker: Asker,
        function: Function,
        args: Vec<Value>,
        rider: Option<Arc<Rider>>,
    ) -> Result<(Value, u64), Fault> {
        let (files, args) = (self.files(asker.permissions)?, Args::from(args));
        let files = Files { view: files.view.with_rider(rider), ..files };
        let answer = match function {
            Function::Close => return files.close(args),
            Function::Read(read) => return files.read(read, args),
            Function::CreateMany => files.create_many(args, self.run.now()?)?,
            Function::Write(write) => files.write(write, args, self.run.now()?)?,
        };
        self.state.lock().has_written = true;
        Ok(answer)
    }

    fn hand_over(self: &Arc<Self>, state: &mut State, call: Call, journaled: Option<JournaledCall>) {
        let allowed_ms = self.limits().max_host_call_ms;
        let deadline = Instant::now() + duration(allowed_ms);
        if !state.makes_calls() {
            return;
        }
        let calls = &mut state.calls;
        let args = Args::from(call.args).text().unwrap_or_default();
        let shell_bytes = matches!(call.kind, Kind::Shell).then_some(args.len());
        if shell_bytes.is_some()
            && (calls.shell_requests().count() >= MAX_SHELL_CALLS
                || calls.shell_requests().sum::<usize>() as u64 > self.limits().max_memory_bytes())
        {
            return self.reply(call.asker, Err(Fault::new("EAGAIN", "too many children are at work.")));
        }
        calls.last_number = calls.last_number.wrapping_add(1);
        let number = calls.last_number;
        let name = if shell_bytes.is_some() { "a child process".to_owned() } else { name_of(&call.callee) };
        let flight =
            Flight { asker: call.asker, name, deadline, is_late: false, shell_bytes, aborted_at: None };
        calls.in_flight.insert(number, flight);
        calls.deadline.get_or_insert_with(|| self.alarm(deadline, Self::expire_calls));
        #[expect(clippy::cast_precision_loss, reason = "epoch milliseconds are far below 2^53")]
        let deadline_ms = epoch_ms() as f64 + allowed_ms;
        let notice = Notice::Call { call: number, callee: call.callee, args, deadline_ms, journaled };
        self.announce(notice, call.stores_log_first);
    }

    /// Tells the application of calls, in order. The state is locked. Only the notice waits for the log to be stored,
    /// and not the call's flight, so that a run which ends meanwhile treats the call as made.
    fn announce(&self, notice: Notice, stores_log_first: bool) {
        if !stores_log_first && self.unannounced.load(Ordering::SeqCst) == 0 {
            return self.run.notify(notice);
        }
        let Some(attempt) = self.this.upgrade() else { return };
        self.unannounced.fetch_add(1, Ordering::SeqCst);
        self.storing.push_elsewhere(move || {
            if stores_log_first {
                attempt.run.store_calls();
            }
            attempt.run.notify(notice);
            attempt.unannounced.fetch_sub(1, Ordering::SeqCst);
        });
    }

    pub(crate) fn refuse_repeat(self: &Arc<Self>, call: u32) {
        let mut state = self.state.lock();
        let Some(flight) = state.calls.in_flight.remove(&call) else { return };
        // Also for a run that has ended well meanwhile.
        let fault = state.offence.insert(unsafe_repeat(&flight.name)).clone();
        drop(state);
        self.end(Ending::Failed(fault));
    }

    pub(crate) fn settle(self: &Arc<Self>, call: u32, answer: Result<String, Fault>) {
        let answer = answer.and_then(|text| {
            let size = json::measure(&text, json::MAX_DEPTH)?;
            Ok((json::for_guest(text), size))
        });
        let mut state = self.state.lock();
        let Some(flight) = state.calls.in_flight.remove(&call) else { return };
        // A function that fails once it has been aborted, or for the closing, tells nothing that a later attempt could use.
        let is_void = flight.asker.ticket.is_some()
            && answer.as_ref().is_err_and(|fault| {
                flight.aborted_at.is_some() || (state.closing.is_some() && fault.is("ECLOSED"))
            });
        let mut answer = (!flight.is_late && !is_void).then(|| match flight.shell_bytes {
            Some(_) => answer.map(|(value, _)| value),
            None => state.calls.budget.pass(self.limits(), Target::HostModule, answer),
        });
        // Under the lock, so that the attempt is never found quiet with this unstored.
        if let Some(answer) = answer.take_if(|_| flight.asker.ticket.is_some()) {
            return self.reply(flight.asker, answer);
        }
        // The guest may wake on this core and call again at once, and must not find the lock taken.
        drop(state);
        if let Some(answer) = answer {
            self.reply(flight.asker, answer);
        }
        self.advance();
    }

    pub(super) fn abort_calls(&self, state: &mut State, reason: &Fault) {
        for (&call, flight) in &mut state.calls.in_flight {
            self.abort_call(call, flight, reason);
        }
    }

    pub(super) fn abort_one_call(self: &Arc<Self>, state: &mut State, call: u32) {
        if let Some(flight) = state.calls.in_flight.get_mut(&call) {
            self.abort_call(call, flight, &super::ended());
        }
        self.bound_drain(state);
    }

    fn abort_call(&self, call: u32, flight: &mut Flight, reason: &Fault) {
        if flight.aborted_at.is_none() {
            flight.aborted_at = Some(Instant::now());
            self.run.log_outcome(
                flight.asker.logged,
                (CallOutcome::Aborted, reason.code.as_deref()),
                call_log::now,
            );
            self.announce(Notice::Abort { call, reason: reason.clone() }, false);
        }
    }

    /// Once the run has ended, plans when to stop waiting for the calls that have been aborted.
    pub(super) fn bound_drain(self: &Arc<Self>, state: &mut State) {
        let first = state.calls.in_flight.values().filter_map(|flight| flight.aborted_at).min();
        if let Some(aborted_at) = first.filter(|_| !state.is_live()) {
            state.calls.drain = Some(self.alarm(aborted_at + SETTLE_GRACE, Self::give_up_on_calls));
        }
    }

    fn give_up_on_calls(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let Calls { in_flight, unsettled, .. } = &mut state.calls;
        let is_overdue =
            |flight: &Flight| flight.aborted_at.is_some_and(|time| time.elapsed() >= SETTLE_GRACE);
        unsettled
            .extend(in_flight.extract_if(.., |_, flight| is_overdue(flight)).map(|(_, flight)| flight.name));
        self.bound_drain(&mut state);
        drop(state);
        self.advance();
    }

    /// Rejects the calls that are past their deadline. Their functions are still awaited.
    fn expire_calls(self: &Arc<Self>) {
        let state = &mut *self.state.lock();
        let (now, allowed_ms) = (Instant::now(), self.limits().max_host_call_ms);
        state.calls.deadline = None;
        let can_expire = |flight: &Flight| !flight.is_late && flight.shell_bytes.is_none();
        for (&call, flight) in state.calls.in_flight.iter_mut().filter(|(_, flight)| can_expire(flight)) {
            if flight.deadline > now {
                state.calls.deadline = Some(self.alarm(flight.deadline, Self::expire_calls));
                break;
            }
            flight.is_late = true;
            let message = format!(
                "{} timed out: it did not settle before its deadline of {allowed_ms} ms",
                flight.name
            );
            let reason = limit("ERR_HOST_CALL_TIMEOUT", &message, "maxHostCallMs");
            self.abort_call(call, flight, &reason);
            state.offence.get_or_insert_with(|| reason.clone());
            self.reply(flight.asker, Err(reason));
        }
        self.bound_drain(state);
    }
}
