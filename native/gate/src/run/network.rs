//! Who may `fetch`, and when. The rest is in `crate::fetch`.

use std::sync::Arc;

use workcell_protocol::{Args, Fault, TOP_AGENT};

use super::{Asker, Run, State, ended};
use crate::GatewayAnswer;
use crate::fetch::Route;
use crate::options::Egress;
use crate::permissions::Permission;

fn no_network(reason: &str) -> Fault {
    Fault::type_error("ERR_NO_NETWORK", format!("fetch failed: this run has no network access, {reason}."))
}

impl Run {
    pub(super) fn serve_fetch(self: &Arc<Self>, asker: Asker, service: &str, args: Args) {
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

    /// Takes what the application's gateway has to say about a request.
    pub fn answer_fetch(&self, call: u32, answer: GatewayAnswer) {
        if let Some(fetches) = &self.state.lock().fetches {
            fetches.answer(call, answer);
        }
    }

    fn route(&self, asker: Asker, state: &mut State) -> Result<Route<'_>, Fault> {
        state.admit_io(|| "fetch".into())?;
        state.has_agent(asker.agent).then_some(()).ok_or_else(ended)?;
        let permitted = asker.permissions.require(Permission::Net, "fetch");
        match (&self.connection.options.egress, permitted) {
            (_, Err(denial)) if asker.agent != TOP_AGENT => Err(denial),
            (Egress::None, _) => Err(no_network("because the backend's egress option is \"none\"")),
            (_, Err(_)) => Err(no_network("because it lacks the \"net\" permission")),
            (Egress::Direct(policy), Ok(())) => Ok(Route::Direct(policy)),
            (Egress::Gateway, Ok(())) => state.host.clone().map(Route::Gateway).ok_or_else(ended),
        }
    }
}
