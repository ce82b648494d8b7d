//! What a guest may ask for besides host calls. These have rules of their own, and spend no call budget.
//! Here is who may start a child or `fetch`, and when. The rest is in `crate::children` and `crate::fetch`.

use std::sync::Arc;

use workcell_protocol::{Args, Fault, Stream, TOP_AGENT, Value};

use super::calls::unsafe_repeat;
use super::{Asker, Attempt, State};
use crate::GatewayAnswer;
use crate::background;
use crate::children::{Command, Parent};
use crate::fetch::{Route, Rules, WholeRequest};
use crate::journal::Ticket;
use crate::options::Egress;
use crate::permissions::Permission;
use crate::reply::Reply;
use crate::run::call_log;

impl Attempt {
    fn reply_later(self: &Arc<Self>, asker: Asker) -> Reply {
        let attempt = Arc::clone(self);
        Reply::new(move |answer| attempt.reply(asker, answer))
    }

    /// A service answers by itself, in its own time, unless it refuses at once.
    pub(super) fn serve(self: &Arc<Self>, asker: Asker, service: &str, args: Args) {
        let accepted = match service {
            "worker.start" => self.start_worker(asker, args),
            "worker.stop" => self.stop_worker(asker, args),
            "signal.watch" => self.watch_signals(asker, args),
            "signal.next" | "fetch.whole" if self.is_replayed() => {
                return self.request_in_journal(asker, service, args);
            }
            "reading" if self.is_replayed() => self.remember_reading(asker, args),
            "fetch.abort" => return self.abort_fetch(asker, args),
            "fetch.open" if self.is_replayed() => Err(Fault::internal("a request was made past the journal")),
            "signal.next" => self.await_signal(asker),
            "shell.call" => self.call_shell(asker, args),
            "stdin.read" => self.read_stdin(asker, args),
            "stdin.whole" => return self.whole_stdin(asker),
            "stdin.wait" => return self.await_stdin(asker),
            _ if service.starts_with("module.") => self.serve_module(asker, service, args),
            _ if service.starts_with("child.") => return self.serve_child(asker, service, args),
            _ if service.starts_with("fetch.") => return self.serve_fetch(asker, service, args),
            _ => Err(Fault::internal("an unknown service was asked for")),
        };
        if let Err(refusal) = accepted {
            self.reply(asker, Err(refusal));
        }
    }

    fn serve_child(self: &Arc<Self>, asker: Asker, service: &str, args: Args) {
        let reply = self.reply_later(asker);
        let mut state = self.state.lock();
        if service == "child.spawn" {
            match self.admit_command(asker, &mut state, args) {
                Ok((id, command)) => {
                    let (admission, parent) = (Arc::clone(&self.run.connection.admission), Arc::clone(self));
                    state.children.get_or_insert_default().spawn(
                        (asker.agent, id),
                        command,
                        admission,
                        parent,
                        reply,
                    );
                }
                Err(fault) => reply.send(Err(fault)),
            }
        } else if let Some(children) = &mut state.children {
            children.serve(asker.agent, service, args, reply);
        }
    }

    fn admit_command(
        &self,
        asker: Asker,
        state: &mut State,
        mut args: Args,
    ) -> Result<(u32, Command), Fault> {
        let call = if args.flag() { "Command.output()" } else { "Command.spawn()" };
        state.admit_agent(asker.agent, call)?;
        asker.permissions.require(Permission::Run, call)?;
        self.refuse_in_replay(call)?;
        Ok((args.integer()?, Command::read(args.list()?, asker.permissions, &self.run.host_env)?))
    }

    fn serve_fetch(self: &Arc<Self>, mut asker: Asker, service: &str, mut args: Args) {
        if service == "fetch.open" {
            let values = args.rest();
            asker.logged = self.run.log_call(call_log::now(), || call_log::describe_fetch(values.get(1)));
            if self.run.log_making(asker.logged) {
                let run = Arc::clone(&self.run);
                background::blocking(move || run.store_calls());
            }
            args = values.into();
        }
        let reply = self.reply_later(asker);
        let mut state = self.state.lock();
        if service == "fetch.open" {
            match self.route(asker, &mut state) {
                Ok(route) => state.fetches.get_or_insert_default().open(asker.agent, route, args, reply),
                Err(fault) => reply.send(Err(fault)),
            }
        } else if let Some(fetches) = &mut state.fetches {
            fetches.serve(asker.agent, service, args, reply);
        }
    }

    pub(crate) fn answer_fetch(&self, call: u32, answer: GatewayAnswer) {
        if let Some(fetches) = &self.state.lock().fetches {
            fetches.answer(call, answer);
        }
    }

    pub(super) fn is_replayed(&self) -> bool {
        self.run.durable.as_ref().is_some_and(|durable| durable.is_replayed)
    }

    pub(super) fn refuse_in_replay(&self, action: &str) -> Result<(), Fault> {
        if !self.is_replayed() {
            return Ok(());
        }
        let reason = "what it does cannot be journaled. A run with \"restart\" or \"fail\" can use it";
        Err(Fault::new(
            "ERR_NOT_SUPPORTED",
            format!("{action} is not possible with onInterrupt: \"replay\", since {reason}."),
        ))
    }

    /// Makes a request that the journal has. It fails only for what must end the run. It blocks.
    pub(super) fn fetch_whole(
        self: &Arc<Self>,
        (asker, ticket): (Asker, Ticket),
        id: u32,
        args: Args,
    ) -> Result<(), Fault> {
        let checked = WholeRequest::parse(args, self.limits())
            .and_then(|request| Ok((request, self.route(asker, &mut self.state.lock())?)));
        let (request, route) = match checked {
            Ok(checked) => checked,
            Err(refusal) => return self.deliver(asker, ticket, Err(refusal)),
        };
        if ticket.is_repeat && !request.is_safe_to_repeat() {
            return Err(unsafe_repeat(&request.name()));
        }
        self.note_start(ticket)?;
        let attempt = Arc::clone(self);
        let answer = move |answer| {
            let mut state = attempt.state.lock();
            // The end of the attempt has dropped the others.
            if let Some(fetches) = &mut state.fetches {
                fetches.end_whole(id);
                attempt.reply(asker, answer);
            }
        };
        let mut state = self.state.lock();
        if state.is_live()
            && let Err(refusal) =
                state
                    .fetches
                    .get_or_insert_default()
                    .start_whole(id, route, request, self.limits(), || Reply::new(answer))
        {
            self.reply(asker, Err(refusal));
        }
        Ok(())
    }

    fn abort_fetch(&self, asker: Asker, mut args: Args) {
        if let Ok(id) = args.integer() {
            let mut state = self.state.lock();
            state.calls.abort_fetch(id);
            state.fetches.as_ref().inspect(|fetches| fetches.abort_whole(id));
        }
        self.reply(asker, Ok(Value::Undefined));
    }

    fn route(&self, asker: Asker, state: &mut State) -> Result<Route<'_>, Fault> {
        state.admit_agent(asker.agent, "fetch")?;
        let permitted = asker.permissions.require(Permission::Net, "fetch");
        let nesting = self.run.connection.nesting.as_deref();
        let outer = nesting.iter().flat_map(|nesting| &nesting.outer);
        let outer: Option<Vec<_>> = outer.map(|options| options.egress.as_direct()).collect();
        let unlike =
            || no_network("because it and the run that started it do not have the same egress gateway");
        match (&self.run.connection.options.egress, permitted) {
            (_, Err(denial)) if asker.agent != TOP_AGENT => Err(denial),
            (Egress::None, _) => Err(no_network("because the backend's egress option is \"none\"")),
            (_, Err(_)) if nesting.is_some() => {
                Err(no_network("because the egress or permissions of the run that started it allow none"))
            }
            (_, Err(_)) => Err(no_network("because it lacks the \"net\" permission")),
            (Egress::Direct(rules), Ok(())) => {
                Ok(Route::Direct(Rules { own: rules, outer: outer.ok_or_else(unlike)? }, self.run.host()?))
            }
            (Egress::Gateway, Ok(())) if nesting.is_some_and(|nesting| !nesting.shares_gateway) => {
                Err(unlike())
            }
            (Egress::Gateway, Ok(())) => self.run.host().map(Route::Gateway),
        }
    }
}

fn no_network(reason: &str) -> Fault {
    Fault::type_error("ERR_NO_NETWORK", format!("fetch failed: this run has no network access, {reason}."))
}

impl Parent for Attempt {
    fn inherit_output(self: Arc<Self>, stream: Stream, bytes: Vec<u8>) {
        self.write(stream, bytes);
    }

    fn last_child_gone(self: Arc<Self>) {
        self.advance();
    }
}
