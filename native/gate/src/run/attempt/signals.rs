//! Takes the application's `kill(name)` to the guest's handlers.
//!
//! | Service | Arguments | Answer |
//! | --- | --- | --- |
//! | `signal.watch` | The names that have handlers | Nothing |
//! | `signal.next` | | A name, or nothing once no name has a handler |

use std::collections::VecDeque;
use std::sync::Arc;

use workcell_protocol::{Args, Fault, TOP_AGENT, Value};

use super::{Asker, Attempt};
use crate::permissions::Permission;
use crate::run::log::Ending;

const NAMES: [&str; 3] = ["SIGINT", "SIGTERM", "SIGHUP"];

const NUMBERS: [(&str, i32); 4] = [("SIGHUP", 1), ("SIGINT", 2), ("SIGKILL", 9), ("SIGTERM", 15)];

/// Beyond this many, a signal merges with one of its name that is already waiting.
const MAX_WAITING: usize = 64;

#[derive(Default)]
pub(super) struct Signals {
    watched: Vec<&'static str>,
    waiting: VecDeque<&'static str>,
    listener: Option<Asker>,
}

fn admit(asker: Asker) -> Result<(), Fault> {
    asker.permissions.require(Permission::Signals, "onSignal")?;
    let refusal = || Fault::new("ERR_PROVIDER_UNAVAILABLE", "onSignal is not available in a worker.");
    (asker.agent == TOP_AGENT).then_some(()).ok_or_else(refusal)
}

impl Attempt {
    pub(crate) fn signal(self: &Arc<Self>, name: &str) -> bool {
        if self.is_command() {
            let number = NUMBERS.into_iter().find(|(known, _)| *known == name);
            return number.inspect(|(_, number)| self.end(Ending::Killed(*number))).is_some();
        }
        let mut state = self.state.lock();
        let handled = state.signals.watched.iter().find(|watched| **watched == name).copied();
        let Some(name) = handled.filter(|_| state.is_live()) else { return false };
        let signals = &mut state.signals;
        if signals.waiting.len() < MAX_WAITING || !signals.waiting.contains(&name) {
            signals.waiting.push_back(name);
        }
        self.deliver_signal(signals);
        true
    }

    pub(super) fn watch_signals(self: &Arc<Self>, asker: Asker, mut args: Args) -> Result<(), Fault> {
        admit(asker)?;
        let names = args.list()?.each(Args::text)?;
        let mut state = self.state.lock();
        let signals = &mut state.signals;
        signals.watched = NAMES.into_iter().filter(|known| names.iter().any(|name| name == known)).collect();
        if signals.waiting.iter().any(|name| !signals.watched.contains(name)) {
            // It has lost its handler while it waited, so it does what it would have done without one.
            drop(state);
            self.cancel();
        } else {
            self.deliver_signal(signals);
        }
        self.reply(asker, Ok(Value::Undefined));
        Ok(())
    }

    pub(super) fn await_signal(&self, asker: Asker) -> Result<(), Fault> {
        admit(asker)?;
        let signals = &mut self.state.lock().signals;
        signals.listener = Some(asker);
        self.deliver_signal(signals);
        Ok(())
    }

    fn deliver_signal(&self, signals: &mut Signals) {
        let has_news = !signals.waiting.is_empty() || signals.watched.is_empty();
        if let Some(listener) = signals.listener.take_if(|_| has_news) {
            self.reply(listener, Ok(signals.waiting.pop_front().into()));
        }
    }
}
