//! Host calls, from the guest's request to its answer.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use workcell_protocol::{Args, Callee, Fault, TOP_AGENT, Value};

use super::{Asker, Attempt, State};
use crate::background::{Alarm, epoch_ms};
use crate::budget::{self, Budget, Target, limit};
use crate::files::Function;
use crate::json;
use crate::options::{Limits, duration};
use crate::permissions::{Permission, denial};
use crate::run::log::Ending;
use crate::{Notice, files};

/// What a waiting call takes besides its arguments.
const CALL_BYTES: u64 = 256;

/// How long a run that has ended waits for a function whose signal has aborted.
const SETTLE_GRACE: Duration = Duration::from_secs(5);

pub(super) struct Call {
    asker: Asker,
    callee: Callee,
    /// Set when the callee is one of `node:fs`.
    file_function: Option<Function>,
    args: Vec<Value>,
}

impl Call {
    pub(super) fn is_file_call(&self) -> bool {
        self.file_function.is_some()
    }

    fn target(&self) -> Target {
        if self.is_file_call() { Target::Files } else { Target::HostModule }
    }

    fn file_bytes(&self) -> u64 {
        if !self.is_file_call() {
            return 0;
        }
        CALL_BYTES + self.args.iter().map(Value::footprint).sum::<usize>() as u64
    }

    fn authorize(&self) -> Result<(), Fault> {
        let (Asker { agent, permissions, .. }, name) = (self.asker, || name_of(&self.callee));
        let needed = match self.file_function {
            None if agent == TOP_AGENT => return Ok(()),
            None => {
                return Err(denial(format!(
                    "{} cannot be called from a worker. Ask the top level by message.",
                    name()
                )));
            }
            Some(Function::Close) => return Ok(()),
            Some(Function::Read(_)) => Permission::Read,
            Some(Function::Write(_) | Function::CreateMany) => Permission::Write,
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
    deadline: Option<Alarm>,
    drain: Option<Alarm>,
    /// The functions that the run has stopped waiting for.
    unsettled: BTreeSet<String>,
}

impl Calls {
    /// The call whose turn it is.
    pub(super) fn next(&self, limits: &Limits) -> Option<&Call> {
        let has_room = (self.in_flight.len() as u64) < limits.max_concurrent_capability_calls;
        self.passing.front().or(self.waiting.front().filter(|_| has_room)).filter(|_| !self.is_making)
    }

    pub(super) fn begin(&mut self) -> Option<Call> {
        let call = self.passing.pop_front().or_else(|| self.waiting.pop_front())?;
        self.waiting_file_bytes -= call.file_bytes();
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
        let call = Call { asker, callee, file_function, args };
        let size = call.authorize().and_then(|()| self.size_of_request(&call));
        let mut state = self.state.lock();
        let admitted = state
            .admit_io(|| name_of(&call.callee))
            .and_then(|()| state.calls.budget.admit(self.limits(), call.target(), size?));
        if let Err(fault) = admitted {
            drop(state);
            return self.reply(asker, Err(fault));
        }
        if state.calls.waiting_file_bytes > self.limits().max_memory_bytes() {
            drop(state);
            let message = "The file calls that the run has not awaited exceed its memory";
            return self.end(Ending::Failed(limit("ERR_MEMORY_LIMIT", message, "maxMemoryMb")));
        }
        state.calls.waiting_file_bytes += call.file_bytes();
        let Calls { passing, waiting, .. } = &mut state.calls;
        if call.is_file_call() && policy.has_all_fs { passing } else { waiting }.push_back(call);
        drop(state);
        self.advance();
    }

    /// Also refuses a call that no function could take.
    fn size_of_request(&self, call: &Call) -> Result<u64, Fault> {
        let Callee { module, function } = &call.callee;
        match call.args.as_slice() {
            // A read costs its path. Its flags are workcell's encoding of the options, given or not.
            [path, Value::Bool(_)] | [path, Value::Bool(_), Value::Bool(_)]
                if matches!(call.file_function, Some(Function::Read(_))) =>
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

    pub(super) fn make(self: &Arc<Self>, call: Call, may_block: bool) {
        tracing::trace!(
            run = self.run.id,
            module = call.callee.module,
            function = call.callee.function,
            "call"
        );
        if let Some(function) = call.file_function {
            let answer =
                catch_unwind(AssertUnwindSafe(|| self.file_call(call.asker, function, call.args.into())));
            let answer = answer.unwrap_or_else(|_| Err(Fault::internal("a file operation panicked")));
            let mut state = self.state.lock();
            state.calls.is_making = false;
            return self.reply(call.asker, state.calls.budget.pass(self.limits(), Target::Files, answer));
        }
        // So that the application has seen what the guest wrote before the call.
        if may_block {
            self.flush();
        }
        self.hand_over(call);
    }

    fn file_call(&self, asker: Asker, function: Function, args: Args) -> Result<(Value, u64), Fault> {
        let files = self.files(asker.permissions)?;
        let answer = match function {
            Function::Close => return files.close(args),
            Function::Read(read) => return files.read(read, args),
            Function::CreateMany => files.create_many(args, self.run.now()?)?,
            Function::Write(write) => files.write(write, args, self.run.now()?)?,
        };
        self.state.lock().has_written = true;
        Ok(answer)
    }

    fn hand_over(self: &Arc<Self>, call: Call) {
        let allowed_ms = self.limits().max_host_call_ms;
        let deadline = Instant::now() + duration(allowed_ms);
        let mut state = self.state.lock();
        state.calls.is_making = false;
        if !state.makes_calls() {
            return;
        }
        let calls = &mut state.calls;
        calls.last_number = calls.last_number.wrapping_add(1);
        let (number, name) = (calls.last_number, name_of(&call.callee));
        calls
            .in_flight
            .insert(number, Flight { asker: call.asker, name, deadline, is_late: false, aborted_at: None });
        calls.deadline.get_or_insert_with(|| self.alarm(deadline, Self::expire_calls));
        #[expect(clippy::cast_precision_loss, reason = "epoch milliseconds are far below 2^53")]
        let deadline_ms = epoch_ms() as f64 + allowed_ms;
        let args = Args::from(call.args).text().unwrap_or_default();
        self.run.notify(Notice::Call { call: number, callee: call.callee, args, deadline_ms });
    }

    pub(crate) fn settle(self: &Arc<Self>, call: u32, answer: Result<String, Fault>) {
        let answer = answer.and_then(|text| {
            let size = json::measure(&text, json::MAX_DEPTH)?;
            Ok((json::for_guest(text), size))
        });
        let mut state = self.state.lock();
        let Some(flight) = state.calls.in_flight.remove(&call) else { return };
        let answer =
            (!flight.is_late).then(|| state.calls.budget.pass(self.limits(), Target::HostModule, answer));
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

    fn abort_call(&self, call: u32, flight: &mut Flight, reason: &Fault) {
        if flight.aborted_at.is_none() {
            flight.aborted_at = Some(Instant::now());
            self.run.notify(Notice::Abort { call, reason: reason.clone() });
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
        for (&call, flight) in state.calls.in_flight.iter_mut().filter(|(_, flight)| !flight.is_late) {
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
