//! The one way out of an attempt, whatever ended it: refuse new calls, stop the isolate, abort the calls
//! in flight, and wait a while for them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use workcell_protocol::{Fault, Outcome, TOP_AGENT, ToAgent, Uncaught, Usage};
use workcell_store::EventKind;

use super::{Attempt, Phase, State, ended};
use crate::budget::limit;
use crate::run::log::{Ending, Report};
use crate::{hints, json};

/// How long an isolate has to report where it was. One that cannot be interrupted is not waited for.
const STOP_GRACE: Duration = Duration::from_millis(300);

/// As `timeout` gives for a command.
const TIMED_OUT_EXIT_CODE: i32 = 124;

impl State {
    /// A run that ended well still makes the calls that were waiting their turn.
    pub(super) fn makes_calls(&self) -> bool {
        !self.is_abandoned
            && matches!(self.phase, Phase::Running | Phase::Draining(Ending::Returned(_) | Ending::Exited(_)))
    }
}

impl Attempt {
    pub(crate) fn cancel(self: &Arc<Self>) {
        self.end(Ending::Cancelled);
    }

    pub(crate) fn abandon(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.is_abandoned = true;
        state.calls.forget_all();
        drop(state);
        self.end(self.interruption(Ending::interrupted()));
    }

    /// A durable run outlives its application and its helper.
    fn interruption(&self, otherwise: Ending) -> Ending {
        if self.run.durable.is_some() { Ending::Suspended { uses_attempt: true } } else { otherwise }
    }

    /// Ends an attempt that will never have an isolate.
    pub(in crate::run) fn end_unbegun(self: &Arc<Self>, ending: Ending) {
        self.state.lock().awaits_agent = false;
        self.end(ending);
    }

    pub(super) fn end(self: &Arc<Self>, ending: Ending) {
        let mut state = self.state.lock();
        let mut nested = Vec::new();
        if state.is_live() {
            nested.clone_from(&state.nested);
            // What the guest makes of being stopped is nothing that a later attempt would write.
            let is_suspended = matches!(ending, Ending::Suspended { .. });
            if is_suspended {
                state.output.close();
            }
            state.phase = Phase::Draining(ending);
            if !state.makes_calls() {
                state.calls.drop_waiting();
                // A later attempt would be given the error as the call's answer.
                if !is_suspended {
                    self.cut_file_call_short();
                }
            }
            if state.awaits_agent && self.link.get().is_some() {
                self.tell(TOP_AGENT, ToAgent::Stop);
                state.grace = Some(self.alarm(Instant::now() + STOP_GRACE, Self::give_up_on_agent));
            }
            self.abort_calls(&mut state, &ended());
            self.dismiss(&mut state, TOP_AGENT);
            state.fetches = None;
        }
        self.bound_drain(&mut state);
        drop(state);
        for run in nested {
            run.cancel();
        }
        self.advance();
    }

    /// Also fails a run that has ended well, and whose last calls were still being made.
    pub(super) fn fail(self: &Arc<Self>, fault: Fault) {
        let mut state = self.state.lock();
        if !state.is_live() && state.makes_calls() {
            state.calls.drop_waiting();
            state.offence.get_or_insert_with(|| fault.clone());
        }
        drop(state);
        self.end(Ending::Failed(fault));
    }

    pub(super) fn time_out(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let waiting = state
            .calls
            .oldest()
            .filter(|_| !self.is_command())
            .map_or_else(String::new, |name| format!(", with {name} unanswered"));
        let message = format!("The run timed out after {} ms{waiting}", self.run.timeout_ms);
        let mut fault = limit("ERR_TIMEOUT", &message, "timeoutMs").named("TimeoutError");
        fault.uncaught =
            self.is_command().then_some(Uncaught { exit_code: TIMED_OUT_EXIT_CODE, printed: None });
        // Also for a run that is draining, whose last calls were made after it ended.
        self.abort_calls(&mut state, &fault);
        self.cut_file_call_short();
        if !state.is_live() && state.calls.drop_waiting() {
            state.offence.get_or_insert_with(|| fault.clone());
        }
        drop(state);
        self.end(Ending::Failed(fault));
    }

    fn cut_file_call_short(&self) {
        if let Ok(tree) = self.run.store() {
            tree.cut_record_short();
        }
    }

    fn give_up_on_agent(self: &Arc<Self>) {
        tracing::warn!(run = self.run.id, "the isolate did not stop in time");
        self.tell(TOP_AGENT, ToAgent::Abandon);
        self.state.lock().awaits_agent = false;
        self.advance();
    }

    pub(super) fn agent_ended(self: &Arc<Self>, outcome: Outcome, usage: Usage) {
        let mut state = self.state.lock();
        if !std::mem::replace(&mut state.awaits_agent, false) {
            return;
        }
        state.usage = usage;
        self.dismiss(&mut state, TOP_AGENT);
        if let (Phase::Draining(Ending::Failed(fault)), Outcome::Stopped(Some(frames))) =
            (&mut state.phase, &outcome)
            && fault.is("ERR_TIMEOUT")
        {
            fault.stack = Some(format!("{}: {}{frames}", fault.name, fault.message));
        }
        // One that could not go on for lack of memory or time has not chosen another path.
        let is_its_own = match &outcome {
            Outcome::Failed(fault) => fault.uncaught.is_some() || fault.stack.is_some(),
            other => matches!(other, Outcome::Returned(_) | Outcome::Exited(_)),
        };
        let divergence =
            state.journal.as_ref().filter(|_| is_its_own).and_then(|journal| {
                journal.check_finished().and_then(|()| state.output.check_finished()).err()
            });
        drop(state);
        if let Some(mut fault) = divergence {
            if let Outcome::Failed(cause) = &outcome {
                fault.message = format!("{} It failed with: {}", fault.message, cause.message);
            }
            return self.end(Ending::Failed(fault));
        }
        self.end(match outcome {
            Outcome::Failed(fault) if fault.is("ERR_HELPER_DIED") && fault.stack.is_none() => {
                self.interruption(Ending::Failed(fault))
            }
            Outcome::Returned(value) => {
                self.check_result(&value).map_or_else(Ending::Failed, |()| Ending::Returned(value))
            }
            Outcome::Exited(code) => Ending::Exited(code),
            Outcome::Refused(fault) => Ending::Refused(fault),
            Outcome::Stopped(_) => Ending::Cancelled,
            Outcome::Failed(mut fault) => {
                hints::add(&mut fault, &self.run.connection.catalog);
                Ending::Failed(fault)
            }
        });
    }

    /// Reports to the run, once drained. It blocks.
    pub(super) fn finish(&self) {
        let mut state = self.state.lock();
        if matches!(state.phase, Phase::Draining(Ending::Suspended { .. }))
            && (state.journal.is_some() || self.run.keeps_changes())
        {
            drop(state);
            let failure = self.run.key().and_then(|_| self.save_journal(None).err());
            state = self.state.lock();
            state.offence = state.offence.take().or(failure);
        }
        let Phase::Draining(ending) = std::mem::replace(&mut state.phase, Phase::Finished) else { return };
        let policy = self.run.connection.options.profile.policy();
        let offence = state.offence.take().or_else(|| state.calls.budget.take_offence(policy));
        let mut ending = match (offence, ending) {
            // The guest let the same error through, and its copy has a stack.
            (Some(offence), Ending::Failed(fault)) if offence.code == fault.code => Ending::Failed(fault),
            (Some(offence), _) => Ending::Failed(offence),
            (None, ending) => ending,
        };
        state.output.close();
        let mut output = state.output.take();
        match (state.calls.note_on_unsettled(), &mut ending) {
            (None, _) | (_, Ending::Suspended { .. }) => {}
            (Some(note), Ending::Failed(fault)) => fault.message = format!("{}\n{note}", fault.message),
            (Some(note), _) => output.push((EventKind::Stderr, (note + "\n").into_bytes())),
        }
        let report = Report {
            ending,
            output,
            usage: std::mem::take(&mut state.usage),
            host_calls: state.calls.budget.all_calls,
            has_written: state.has_written,
        };
        let alarms = (state.timeout.take(), state.grace.take(), state.flush.take(), state.closing.take());
        let files = (state.files.take(), state.journal.take(), std::mem::take(&mut state.timer));
        drop((state, alarms, files));
        self.run.finish(report);
    }

    fn check_result(&self, value: &str) -> Result<(), Fault> {
        let max = self.limits().max_result_bytes;
        if value.len() as u64 > max {
            return Err(limit(
                "ERR_RESULT_LIMIT",
                &format!("The result exceeds {max} bytes"),
                "maxResultBytes",
            ));
        }
        json::measure(value, json::MAX_DEPTH).map(drop)
    }
}
