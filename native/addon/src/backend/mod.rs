//! The `WorkerJavaScriptBackend` class, and the connections and runs that come from it.
//!
//! A guest's values cross as JSON text, so that the caller builds each in its own realm.

#![allow(clippy::needless_pass_by_value, reason = "napi hands arguments over by value")]

mod launcher;
mod linger;
mod notices;
mod options;
mod run;
mod slot;

use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{Function, ToNapiValue, TypeName};
use napi_derive::napi;
use workcell_gate::{Internal, Launcher, Options, RunRequest, describe};
use workcell_isolation::{HelperCommand, ProcessLauncher, ShellLauncher};
use workcell_protocol::Fault;

use launcher::ThreadsUntilTrouble;
pub use notices::Events;
use notices::{NodeHost, Notice};
use options::{BackendOptions, Commit, ExecRequest, Surroundings};
use run::Run;
pub use run::outcome_of_failure;
use slot::Slot;

use crate::failure::{OrThrow, Promise, off_thread};
use crate::workspace::{ViewScope, Workspace};

/// The command that starts a helper process.
#[napi(object, object_to_js = false)]
pub struct Helper {
    pub program: String,
    pub args: Vec<String>,
}

#[napi(js_name = "WorkerJavaScriptBackend")]
pub struct WorkerJavaScriptBackend(Arc<Options>);

#[napi]
impl WorkerJavaScriptBackend {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: Env, options: BackendOptions) -> napi::Result<Self> {
        Ok(Self(Arc::new(Options::try_from(options).or_throw(env)?)))
    }

    #[napi(catch_unwind)]
    pub fn describe(&self, module_lines: Vec<String>, shell: Option<String>) -> String {
        describe(&self.0, module_lines, shell.as_deref())
    }

    /// `built` has the exports of each module that was made for this connection.
    #[napi(catch_unwind)]
    pub fn connect(
        &self,
        env: Env,
        workspace: &Workspace,
        built: Vec<(String, Vec<String>)>,
        helper: Helper,
        uses_helpers: bool,
        has_shell: bool,
    ) -> napi::Result<Connection> {
        let launcher = launcher_for(workspace, helper, uses_helpers);
        workcell_gate::Connection::new(Arc::clone(&self.0), workspace.store(), launcher, built, None)
            .map(|connection| Connection(if has_shell { connection.with_shell() } else { connection }))
            .or_throw(env)
    }

    /// `program` is the shell's executable.
    #[napi(catch_unwind)]
    pub fn connect_shell(
        &self,
        env: Env,
        workspace: &Workspace,
        program: String,
    ) -> napi::Result<Connection> {
        let launcher = Arc::new(ShellLauncher::new(program));
        workcell_gate::Connection::new(Arc::clone(&self.0), workspace.store(), launcher, Vec::new(), None)
            .map(Connection)
            .or_throw(env)
    }

    /// For a program of workcell's own. `tree` is the workspace's, or that of the run for which it works.
    #[napi(catch_unwind)]
    pub fn connect_internal(
        &self,
        env: Env,
        workspace: &Workspace,
        tree: &Workspace,
        scope: ViewScope,
        helper: Helper,
        uses_helpers: bool,
    ) -> napi::Result<Connection> {
        let launcher = launcher_for(workspace, helper, uses_helpers);
        let internal = Internal { links: (&scope.links).into(), root: scope.root };
        workcell_gate::Connection::new(
            Arc::clone(&self.0),
            tree.store(),
            launcher,
            Vec::new(),
            Some(internal),
        )
        .map(Connection)
        .or_throw(env)
    }
}

fn launcher_for(workspace: &Workspace, helper: Helper, uses_helpers: bool) -> Arc<dyn Launcher> {
    let command = HelperCommand { program: helper.program, args: helper.args, is_shell: false };
    let tenant = Arc::downgrade(&workspace.store());
    let helpers = ProcessLauncher { command, tenant };
    if uses_helpers { Arc::new(helpers) } else { Arc::new(ThreadsUntilTrouble(helpers)) }
}

/// An unfinished run of an earlier process.
#[napi(object, object_from_js = false)]
pub struct DormantRun {
    pub id: String,
    pub is_waiting: bool,
}

/// What a run needs for its next attempt. It can be used once.
#[napi]
pub struct Resumption(Option<workcell_gate::Resumption>);

#[napi]
impl Resumption {
    #[napi(catch_unwind)]
    pub fn commit(&self) -> Commit {
        match self.0.as_ref().map(workcell_gate::Resumption::commit) {
            Some(workcell_gate::Commit::Always) => Commit::Always,
            Some(workcell_gate::Commit::OnSuccess) => Commit::OnSuccess,
            _ => Commit::Never,
        }
    }
}

#[napi]
pub struct Connection(Arc<workcell_gate::Connection>);

impl Connection {
    fn query<T: ToNapiValue + TypeName + Send + 'static>(
        &self,
        work: impl FnOnce(&workcell_gate::Connection) -> Result<T, Fault> + Send + 'static,
    ) -> Promise<T> {
        let connection = Arc::clone(&self.0);
        off_thread(move || work(&connection))
    }
}

#[napi]
impl Connection {
    /// The listener is also called with `null`, which is no news.
    #[napi(catch_unwind)]
    pub fn exec(
        &self,
        env: Env,
        request: ExecRequest<'_>,
        has_clock: bool,
        #[napi(ts_arg_type = "(notice: Notice | null) => void")] listener: Function<'_, Option<Notice>, ()>,
    ) -> napi::Result<Run> {
        let request = RunRequest::try_from(request).or_throw(env)?;
        let (host, times) = NodeHost::new(&listener, has_clock)?;
        let host = Arc::new(host);
        Ok(Run { host: Arc::downgrade(&host), inner: self.0.exec(request, host).or_throw(env)?, times })
    }

    /// Records a durable run that has to queue. It begins as one that resumes does.
    #[napi(catch_unwind)]
    pub fn store_queued(&self, env: Env, request: ExecRequest<'_>) -> napi::Result<Promise<()>> {
        let request = RunRequest::try_from(request).or_throw(env)?;
        Ok(self.query(move |connection| connection.store_queued(request)))
    }

    #[napi(catch_unwind)]
    pub fn resumption(&self, id: String, even_if_waiting: bool) -> Promise<Option<Resumption>> {
        self.query(move |connection| {
            Ok(connection.resumption(&id, even_if_waiting)?.map(|found| Resumption(Some(found))))
        })
    }

    #[napi(catch_unwind)]
    pub fn resume(
        &self,
        resumption: &mut Resumption,
        surroundings: Surroundings,
        has_clock: bool,
        #[napi(ts_arg_type = "(notice: Notice | null) => void")] listener: Function<'_, Option<Notice>, ()>,
    ) -> napi::Result<Run> {
        let resumption =
            resumption.0.take().ok_or_else(|| napi::Error::from_reason("it has been resumed already"))?;
        let (host, times) = NodeHost::new(&listener, has_clock)?;
        let (host, Surroundings { arrival, host_env, region }) = (Arc::new(host), surroundings);
        let surroundings = (host_env.into_iter().flatten().collect(), region.map(Into::into));
        Ok(Run {
            host: Arc::downgrade(&host),
            inner: self.0.resume(resumption, surroundings, arrival.into(), host),
            times,
        })
    }

    /// The same connection, for runs in which these of its modules have these exports.
    #[napi(catch_unwind)]
    pub fn with_exports(&self, changing: Vec<(String, Vec<String>)>) -> Connection {
        Connection(self.0.with_exports(changing.into_iter().collect()))
    }

    /// The same connection, for a run inside `parent`.
    #[napi(catch_unwind)]
    pub fn within(&self, env: Env, parent: &Run, shares_gateway: bool) -> napi::Result<Connection> {
        self.0.within(&parent.inner, shares_gateway).map(Connection).or_throw(env)
    }

    /// `depth` is 0, or one more than that of the run for which this one is started.
    #[napi(catch_unwind)]
    pub fn claim_slot(&self, limit: i64, depth: u32) -> Slot {
        Slot(Some(workcell_gate::Slot::claim(&self.0, usize::try_from(limit).unwrap_or(usize::MAX), depth)))
    }

    /// Node's `randomUUID` would have the first run wait while Node loads its `crypto` module.
    /// They come as one text, with commas, since a call for each would be much of what a queued run costs.
    #[allow(clippy::unused_self)]
    #[napi(catch_unwind)]
    pub fn new_run_ids(&self) -> napi::Result<String> {
        let mut random = [[0; 16]; 32];
        getrandom::fill(random.as_flattened_mut())
            .map_err(|error| napi::Error::from_reason(error.to_string()))?;
        Ok(random.map(|bytes| uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()).join(","))
    }

    #[napi(catch_unwind)]
    pub fn recover(&self) -> Promise<Vec<DormantRun>> {
        self.query(|connection| {
            Ok(connection
                .recover()?
                .into_iter()
                .map(|run| DormantRun { id: run.id, is_waiting: run.is_waiting })
                .collect())
        })
    }

    #[napi(catch_unwind)]
    pub fn resolve_programs(&self, search_path: String) -> Promise<()> {
        self.query(move |connection| {
            connection.resolve_programs(&search_path);
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn replay(&self, id: String) -> Promise<Events> {
        self.query(move |connection| connection.replay(&id).map(Events::from))
    }

    #[napi(catch_unwind)]
    pub fn has_record(&self, id: String) -> Promise<bool> {
        self.query(move |connection| connection.has_record(&id))
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self, id: String) -> Promise<()> {
        self.query(move |connection| connection.dispose(&id))
    }

    #[napi(catch_unwind)]
    pub fn resolve_path(&self, tree: &Workspace, path: String, allow_missing: bool) -> Promise<String> {
        let tree = tree.store();
        self.query(move |connection| connection.resolve_path(&tree, &path, allow_missing))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.close();
    }
}
