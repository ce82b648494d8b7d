//! How an attempt is put aside: when a call waits for an answer from outside, and when the workspace closes.
//!
//! New calls are held, those under way finish, and then the attempt ends as any other does.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use workcell_protocol::{BLOCKING_REQUEST, Fault, TOP_AGENT, ToAgent};
use workcell_store::Wait;

use super::{Asker, Attempt, State};
use crate::Notice;
use crate::background::epoch_ms;
use crate::journal::Record;
use crate::run::log::Ending;

/// How long closing lets the calls in flight go on before it aborts them.
const CLOSE_GRACE: Duration = Duration::from_secs(5);

const PUT_ASIDE: Ending = Ending::Suspended { uses_attempt: false };

/// Before it is released, the guest takes the answers that it has been sent, since it may fail or finish on one.
#[derive(Default, PartialEq, Eq)]
pub(super) enum LastTurn {
    #[default]
    ToCome,
    Offered,
    Over,
}

impl Attempt {
    /// `payload` is JSON text. Whatever the application then answers to the call is dropped.
    pub(crate) fn interrupt(self: &Arc<Self>, call: u32, payload: String) {
        let mut state = self.state.lock();
        // The last calls of a run are made after it has ended, and nothing would take their answers.
        if !state.is_live() {
            return self.abort_one_call(&mut state, call);
        }
        let Some(ticket) = state.calls.take_for_wait(call) else { return };
        self.in_order(move |attempt| {
            let wait = Wait { id: attempt.run.id.clone(), call: ticket.number, since: epoch_ms(), payload };
            let stored = attempt.with_writer(|writer, key| {
                writer.push(&Record::Waited(ticket.entry));
                writer.save_with(|rows| attempt.run.connection.store.add_wait(key, &wait, rows))
            });
            let reason =
                Fault::new("ERR_WAITING", "The call waits for an answer, and will then be made again.");
            attempt.run.notify(Notice::Abort { call, reason: stored.clone().err().unwrap_or(reason) });
            stored?;
            attempt.run.notify(Notice::Waiting(wait));
            // The guest finishes its turn first, so that calls which it makes together can all wait.
            if !std::mem::replace(&mut attempt.state.lock().has_waiting_call, true) {
                attempt.tell(TOP_AGENT, ToAgent::Ping);
            }
            Ok(())
        });
    }

    pub(crate) fn suspend(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if !state.is_live() {
            return;
        }
        // The closing would disturb its children, and the guest must not take that for their outcome.
        if !state.nested.is_empty() {
            drop(state);
            return self.end(PUT_ASIDE);
        }
        (state.is_pausing, state.has_waiting_call, state.last_turn) = (true, true, LastTurn::Over);
        state.calls.drop_waiting();
        state.closing = Some(self.alarm(Instant::now() + CLOSE_GRACE, |attempt| attempt.end(PUT_ASIDE)));
        drop(state);
        self.advance();
    }

    /// Whether nothing is under way whose answer would be lost.
    pub(super) fn is_quiet(&self, state: &State) -> bool {
        state.calls.is_idle()
            && self.unstored.load(Ordering::SeqCst) == 0
            && !state.fetches.as_ref().is_some_and(crate::fetch::Fetches::has_wholes)
    }

    /// Leaves a call unrun. It is not lost: the next attempt makes it.
    pub(super) fn hold(self: &Arc<Self>, mut state: MutexGuard<'_, State>, asker: Asker) {
        if asker.request == BLOCKING_REQUEST {
            state.last_turn = LastTurn::Over;
            drop(state);
            self.advance();
        }
    }

    /// For an attempt that is quiet.
    pub(super) fn put_aside(self: &Arc<Self>, mut state: MutexGuard<'_, State>) {
        match state.last_turn {
            LastTurn::ToCome => {
                state.last_turn = LastTurn::Offered;
                self.tell(TOP_AGENT, ToAgent::Ping);
            }
            LastTurn::Offered => {}
            LastTurn::Over => {
                drop(state);
                self.end(PUT_ASIDE);
            }
        }
    }
}
