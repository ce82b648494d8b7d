//! Starting and ending workers. A worker never holds more than its parent.

use std::collections::BTreeMap;

use workcell_protocol::{AgentId, Args, Entry, Fault, Launch, Outcome, TOP_AGENT, ToAgent, Value};

use super::{Asker, Attempt, State, ended};
use crate::budget::limit;
use crate::permissions::{Permission, Permissions};
use crate::{Connection, hints, json};

const MAX_WORKERS: usize = 64;

/// How far a request may pass `maxEnvBytes`.
const SPARE_REQUEST_BYTES: u64 = 1 << 20;

pub(super) struct Worker {
    /// Its parent's request, which is answered when the worker ends.
    owner: Asker,
    /// How the parent knows it.
    port: u32,
    permissions: Permissions,
    memory_mb: u64,
    /// It has loaded what its parent chose for it.
    is_linked: bool,
}

#[derive(Default)]
pub(super) struct Workers {
    /// Ids only rise, so a parent comes before its workers.
    live: BTreeMap<AgentId, Worker>,
    last_id: AgentId,
}

impl Workers {
    pub(super) fn note_linked(&mut self, agent: AgentId) {
        self.live.get_mut(&agent).into_iter().for_each(|worker| worker.is_linked = true);
    }

    /// False for the top agent.
    pub(super) fn is_linked(&self, agent: AgentId) -> bool {
        self.live.get(&agent).is_some_and(|worker| worker.is_linked)
    }
}

/// The arguments of `new Worker`, as the guest runtime has reduced them.
struct Request {
    path: String,
    /// `None` for all that the parent has.
    permissions: Option<Permissions>,
    memory_mb: Option<u64>,
    /// JSON text.
    env: Option<String>,
    name: String,
    is_thread: bool,
    /// It runs in place of the file.
    source: Option<String>,
    port: u32,
}

impl Request {
    fn read(mut args: Args) -> Result<Self, Fault> {
        let mut options = args.list()?;
        let names = |names: Args| Permissions::parse(&names.each(Args::text)?);
        Ok(Self {
            path: options.text()?,
            permissions: options.optional(Args::list)?.map(names).transpose()?,
            memory_mb: options.optional(Args::integer)?.filter(|megabytes| *megabytes > 0),
            env: options.optional(Args::text)?,
            name: options.text()?,
            is_thread: options.flag(),
            source: options.optional(Args::text)?,
            port: args.integer()?,
        })
    }

    fn check_size(&self, max_env_bytes: u64) -> Result<(), Fault> {
        let max = max_env_bytes.saturating_add(SPARE_REQUEST_BYTES);
        if (self.path.len() + self.name.len() + self.env.as_ref().map_or(0, String::len)) as u64 > max {
            let message = format!("A worker's path, name and env exceed {max} bytes");
            return Err(limit("ERR_WORKER_LIMIT", &message, "maxEnvBytes"));
        }
        Ok(())
    }

    fn check_source(&self, connection: &Connection) -> Result<(), Fault> {
        let Some(source) = &self.source else { return Ok(()) };
        if !connection.options.allow_eval {
            let message = "A worker cannot run text, because the backend's allowEval option is false.";
            return Err(Fault::new("ERR_NOT_SUPPORTED", message));
        }
        let max = connection.catalog.limits.max_source_bytes;
        if source.len() as u64 > max {
            let message = format!("A worker's source exceeds {max} bytes");
            return Err(limit("ERR_WORKER_LIMIT", &message, "maxSourceBytes"));
        }
        Ok(())
    }
}

impl State {
    /// Refuses as `admit_io` does, and also refuses a worker that has ended.
    pub(super) fn admit_agent(&mut self, agent: AgentId, action: &str) -> Result<(), Fault> {
        self.admit_io(|| action.into())?;
        (agent == TOP_AGENT || self.workers.live.contains_key(&agent)).then_some(()).ok_or_else(ended)
    }
}

impl Attempt {
    /// `None` for an agent that the gate does not know, or no longer does.
    pub(super) fn permissions_of(&self, agent: AgentId) -> Option<Permissions> {
        if agent == TOP_AGENT {
            return Some(self.run.permissions);
        }
        self.state.lock().workers.live.get(&agent).map(|worker| worker.permissions)
    }

    /// Ends all that an agent has, and all its workers with theirs. Gives its record if it is a worker.
    pub(super) fn dismiss(&self, state: &mut State, agent: AgentId) -> Option<Worker> {
        let mut gone = vec![agent];
        for (&id, worker) in state.workers.live.range(agent..) {
            if gone.contains(&worker.owner.agent) {
                gone.push(id);
            }
        }
        let record = state.workers.live.remove(&agent);
        for id in gone {
            state.workers.live.remove(&id);
            if id != TOP_AGENT {
                self.tell(id, ToAgent::Abandon);
            }
            if let Some(children) = &mut state.children {
                children.drop_agent(id);
            }
            if let Some(fetches) = &mut state.fetches {
                fetches.drop_agent(id);
            }
        }
        record
    }

    /// The request is answered when the worker ends: with nothing, its exit code, or the error that ended it.
    pub(super) fn start_worker(&self, asker: Asker, args: Args) -> Result<(), Fault> {
        let mut state = self.state.lock();
        state.admit_agent(asker.agent, "new Worker")?;
        asker.permissions.require(Permission::Workers, "new Worker")?;
        asker.permissions.require(Permission::Imports, "new Worker")?;
        self.refuse_in_replay("new Worker")?;
        let request = Request::read(args)?;
        request.check_size(self.limits().max_env_bytes)?;
        request.check_source(&self.run.connection)?;
        request.env.as_deref().map(|env| json::measure(env, 1)).transpose()?;

        let parent = state.workers.live.get(&asker.agent);
        let ceiling = parent.map_or(self.limits().max_memory_mb, |parent| parent.memory_mb);
        let memory_mb = request.memory_mb.unwrap_or(ceiling);
        if memory_mb > ceiling {
            let message = format!(
                "A worker cannot have more memory than its parent: {memory_mb}MB is over {ceiling}MB."
            );
            return Err(Fault::type_error("ERR_WORKER_MEMORY", message));
        }
        if state.workers.live.len() >= MAX_WORKERS {
            let message = format!("The run has too many workers: {MAX_WORKERS} may be alive at once.");
            return Err(Fault::new("ERR_WORKER_LIMIT", message));
        }
        let id = state.workers.last_id.checked_add(1).ok_or_else(ended)?;
        let permissions = asker.permissions.narrow(request.permissions.unwrap_or(asker.permissions));
        state.workers.last_id = id;
        state.workers.live.insert(
            id,
            Worker { owner: asker, port: request.port, permissions, memory_mb, is_linked: false },
        );
        drop(state);

        let Request { path, env, name, port, is_thread, source, .. } = request;
        let entry = source.map_or(Entry::File(path), |source| Entry::Text { source, language: None });
        let worker = Some(workcell_protocol::Worker { name, memory_mb, port, is_thread });
        let launch = Launch { worker, ..self.launch(entry, permissions, env) };
        self.tell(id, ToAgent::Start(Box::new(launch)));
        // An `Abandon` that came before the start found nobody.
        if self.permissions_of(id).is_none() {
            self.tell(id, ToAgent::Abandon);
        }
        Ok(())
    }

    /// Only its own parent can name a worker. This is all that the gate hears of one that never starts.
    pub(super) fn stop_worker(&self, asker: Asker, mut args: Args) -> Result<(), Fault> {
        self.state.lock().admit_io(|| "new Worker".into())?;
        let port: u32 = args.integer()?;
        let is_named = |worker: &Worker| worker.owner.agent == asker.agent && worker.port == port;
        let found =
            self.state.lock().workers.live.iter().find(|(_, worker)| is_named(worker)).map(|(id, _)| *id);
        if let Some(id) = found {
            self.close_worker(id, |_| Ok(Value::Undefined));
        }
        self.reply(asker, Ok(Value::Undefined));
        Ok(())
    }

    pub(super) fn worker_ended(&self, id: AgentId, outcome: Outcome) {
        self.close_worker(id, |worker| {
            let mut fault = match outcome {
                Outcome::Failed(fault) | Outcome::Refused(fault) => fault,
                Outcome::Exited(code) => return Ok(f64::from(code).into()),
                _ => return Ok(Value::Undefined),
            };
            hints::add(&mut fault, &self.run.connection.catalog);
            if fault.is("ERR_MEMORY_LIMIT") {
                let code = "ERR_WORKER_OUT_OF_MEMORY";
                let message = format!("The worker reached its memory limit of {}MB.", worker.memory_mb);
                fault = Fault::new(code, message).named(code);
            }
            let fields = [Some(&fault.name), Some(&fault.message), fault.code.as_ref(), fault.stack.as_ref()];
            Ok(Value::List(fields.map(|field| field.cloned().into()).into()))
        });
    }

    fn close_worker(&self, id: AgentId, answer: impl FnOnce(&Worker) -> Result<Value, Fault>) {
        let worker = self.dismiss(&mut self.state.lock(), id);
        if let Some(worker) = worker {
            self.reply(worker.owner, answer(&worker));
        }
    }
}
