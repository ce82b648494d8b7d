//! Who may start a child process, and when. The rest is in `crate::children`.

use std::sync::Arc;

use workcell_protocol::{Args, Fault, Stream};

use super::{Asker, Run, State, ended};
use crate::children::{Command, Parent};
use crate::permissions::Permission;

impl Run {
    pub(super) fn serve_child(self: &Arc<Self>, asker: Asker, service: &str, args: Args) {
        let reply = self.reply_later(asker);
        let mut state = self.state.lock();
        if service == "child.spawn" {
            match self.admit_command(asker, &mut state, args) {
                Ok((id, command)) => {
                    let (admission, parent) = (Arc::clone(&self.connection.admission), Arc::clone(self));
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
        state.admit_io(|| call.into())?;
        state.has_agent(asker.agent).then_some(()).ok_or_else(ended)?;
        asker.permissions.require(Permission::Run, call)?;
        Ok((args.integer()?, Command::read(args.list()?, asker.permissions, &self.host_env)?))
    }
}

impl Parent for Run {
    fn inherit_output(self: Arc<Self>, stream: Stream, bytes: Vec<u8>) {
        self.write(stream, bytes);
    }

    fn last_child_gone(self: Arc<Self>) {
        self.advance();
    }
}
