//! What a guest may ask for besides host calls. These have rules of their own, and spend no call budget.

use std::sync::Arc;

use workcell_protocol::{Args, Fault};

use super::{Asker, Run};
use crate::reply::Reply;

impl Run {
    pub(super) fn reply_later(self: &Arc<Self>, asker: Asker) -> Reply {
        let run = Arc::clone(self);
        Reply::new(move |answer| run.reply(asker, answer))
    }

    /// A service answers by itself, in its own time, unless it refuses at once.
    pub(super) fn serve(self: &Arc<Self>, asker: Asker, service: &str, args: Args) {
        let accepted = match service {
            "import" => self.serve_import(asker, args),
            "worker.start" => self.start_worker(asker, args),
            "worker.stop" => self.stop_worker(asker, args),
            "signal.watch" => self.watch_signals(asker, args),
            "signal.next" => self.await_signal(asker),
            _ if service.starts_with("child.") => return self.serve_child(asker, service, args),
            _ if service.starts_with("fetch.") => return self.serve_fetch(asker, service, args),
            _ => Err(Fault::internal("an unknown service was asked for")),
        };
        if let Err(refusal) = accepted {
            self.reply(asker, Err(refusal));
        }
    }
}
