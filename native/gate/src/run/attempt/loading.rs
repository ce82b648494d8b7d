//! What an agent's loader asks for. The gate hands out text, and parses none of it.

use std::sync::Arc;

use workcell_protocol::{Args, Fault, TOP_AGENT, Value};

use super::{Asker, Attempt, Phase};
use crate::files;
use crate::permissions::Permission;
use crate::run::ended;
use crate::run::log::Ending;

/// An honest agent has one at most.
pub(super) const MAX_WAITING_REQUESTS: usize = 256;

/// A waiting request holds its name in the application's memory. This is twice the longest path.
const MAX_NAME_BYTES: usize = 32 << 10;

type Service = fn(&Attempt, Asker, &str) -> Result<Value, Fault>;

impl Attempt {
    pub(super) fn serve_module(
        self: &Arc<Self>,
        asker: Asker,
        service: &str,
        mut args: Args,
    ) -> Result<(), Fault> {
        let serve: Service = match service {
            "module.linked" => Self::linked,
            "module.choose" => |attempt, asker, _| attempt.admit_choice(asker).map(Value::from),
            "module.source" => Self::source_module,
            "module.locate" => Self::locate_module,
            "module.read" => Self::read_module,
            _ => return Err(Fault::internal("an unknown service was asked for")),
        };
        let name = args.text()?;
        if name.len() > MAX_NAME_BYTES {
            return Err(Fault::new(
                "ENAMETOOLONG",
                format!("A module's name is too long: it has {} bytes.", name.len()),
            ));
        }
        if self.loading.waiting() >= MAX_WAITING_REQUESTS {
            return Err(Fault::internal("too many modules were asked for at once"));
        }
        let attempt = Arc::clone(self);
        let is_remembered = asker.agent == TOP_AGENT && !matches!(service, "module.linked" | "module.choose");
        let remembered = (is_remembered && self.run.durable.is_some()).then(|| service.to_owned());
        self.loading.push(move || {
            let serve = || serve(&attempt, asker, &name);
            match remembered
                .map_or_else(|| Ok(serve()), |service| attempt.remember_module((&service, &name), serve))
            {
                Ok(answer) => attempt.reply(asker, answer),
                Err(fault) => attempt.end(Ending::Failed(fault)),
            }
        });
        Ok(())
    }

    /// The agent has all that its entry imports statically, and runs guest code once it is answered.
    fn linked(&self, asker: Asker, _: &str) -> Result<Value, Fault> {
        if asker.agent != TOP_AGENT {
            self.state.lock().workers.note_linked(asker.agent);
            return Ok(Value::Undefined);
        }
        let key = self.run.record()?.key;
        let mut state = self.state.lock();
        if let Some((files, key)) = state.files.clone().zip(key).filter(|_| state.journal.is_some()) {
            drop(state);
            files.private.keep_for(key).map_err(files::fault)?;
            state = self.state.lock();
        }
        if !matches!(state.phase, Phase::Linking) {
            return Err(ended());
        }
        let allows_io = self.run.connection.options.profile.policy().allows_io_while_loading;
        state.phase = if allows_io { Phase::Running } else { Phase::Loading };
        if state.calls.awaits_replay {
            self.in_order(|attempt| {
                attempt.replay();
                Ok(())
            });
        }
        Ok(Value::Undefined)
    }

    /// A worker's entry and its static imports were chosen by its parent, and all else by itself.
    fn admit_choice(&self, asker: Asker) -> Result<(), Fault> {
        if self.state.lock().workers.is_linked(asker.agent) {
            asker.permissions.require(Permission::Imports, "import() or require() in a worker")?;
        }
        Ok(())
    }

    fn source_module(&self, asker: Asker, name: &str) -> Result<Value, Fault> {
        self.admit_choice(asker)?;
        Ok(self
            .run
            .connection
            .source_module(name)
            .ok_or_else(|| Fault::internal("no such source module"))?
            .into())
    }

    fn locate_module(&self, asker: Asker, path: &str) -> Result<Value, Fault> {
        self.admit_file(asker, path)?;
        let (real_path, is_directory, known) = self.files(self.run.permissions)?.locate(path)?;
        // A digest would let the loader leave the text unread, and so out of the journal.
        let known = known
            .filter(|_| self.run.durable.is_none())
            .into_iter()
            .flat_map(|(digest, size)| [digest.to_vec().into(), Value::count(size)]);
        Ok(Value::List([real_path.into(), is_directory.into()].into_iter().chain(known).collect()))
    }

    fn read_module(&self, asker: Asker, path: &str) -> Result<Value, Fault> {
        self.admit_file(asker, path)?;
        let connection = &self.run.connection;
        let files = self.files(self.run.permissions)?;
        if connection.options.profile.policy().imports_like_node {
            files.read_source(path, connection.catalog.limits.max_source_bytes).map(Value::from)
        } else {
            files.read_file(path).map(Value::from)
        }
    }

    /// Files are read on the run's authority, so a worker with no permissions can still have many.
    fn admit_file(&self, asker: Asker, path: &str) -> Result<(), Fault> {
        self.admit_choice(asker)?;
        self.run.permissions.require(Permission::Read, &format!("Importing \"{path}\""))
    }
}
