//! From `exec` to a running isolate. Until the record is made, a failure leaves nothing behind.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use workcell_graph::{Language, Loader};
use workcell_protocol::{Fault, GateLink, Launch, Module, RunLink, Usage};

use super::{Calls, Gateway, Phase, Run, Signals, Started, State, Workers};
use crate::background::{Serial, epoch_ms};
use crate::budget::limit;
use crate::options::{Limits, duration, invalid};
use crate::output::Output;
use crate::permissions::{Permission, Permissions};
use crate::{Connection, Host, Notice, files, json};

/// The arguments of `exec`.
pub struct RunRequest {
    pub id: String,
    pub source: String,
    pub cwd: Option<String>,
    /// JSON text.
    pub input: String,
    /// JSON text of a record of strings, and the bytes of its keys and values.
    pub env: Option<(String, u64)>,
    pub stdin: Vec<u8>,
    pub timeout_ms: Option<f64>,
    pub language: Option<String>,
    /// JSON text.
    pub permissions: Option<String>,
    /// JSON text of the application's environment.
    pub host_env: Option<String>,
}

impl RunRequest {
    fn check_sizes(&self, connection: &Connection) -> Result<(), Fault> {
        let (limits, graph) = (&connection.options.limits, &connection.options.graph);
        let env_bytes = self.env.as_ref().map_or(0, |env| env.1);
        let sizes = [
            (
                "source",
                self.source.len() as u64,
                graph.max_source_bytes,
                "maxSourceBytes",
                "ERR_SOURCE_LIMIT",
            ),
            ("input", self.input.len() as u64, limits.max_input_bytes, "maxInputBytes", "ERR_INPUT_LIMIT"),
            ("stdin", self.stdin.len() as u64, limits.max_stdin_bytes, "maxStdinBytes", "ERR_STDIN_LIMIT"),
            ("env", env_bytes, limits.max_env_bytes, "maxEnvBytes", "ERR_ENV_LIMIT"),
        ];
        match sizes.into_iter().find(|(_, size, max, ..)| size > max) {
            Some((what, _, max, option, code)) => {
                Err(limit(code, &format!("The {what} exceeds {max} bytes"), option))
            }
            None => Ok(()),
        }
    }

    fn timeout_ms(&self, limits: &Limits) -> Result<f64, Fault> {
        match self.timeout_ms {
            None => Ok(limits.default_timeout_ms),
            Some(ms) if !ms.is_finite() || ms <= 0.0 => {
                Err(invalid("timeoutMs must be a finite number above zero."))
            }
            Some(ms) if ms > limits.max_timeout_ms => {
                let message = format!("timeoutMs cannot exceed {}, but is {ms}", limits.max_timeout_ms);
                Err(limit("ERR_TIMEOUT_LIMIT", &message, "maxTimeoutMs"))
            }
            Some(ms) => Ok(ms),
        }
    }

    fn language(&self) -> Result<Option<Language>, Fault> {
        match self.language.as_deref() {
            None => Ok(None),
            Some("js") => Ok(Some(Language::JavaScript)),
            Some("ts") => Ok(Some(Language::TypeScript)),
            Some(other) => Err(invalid(format!("language must be \"js\" or \"ts\", not \"{other}\"."))),
        }
    }

    fn permissions(&self, held: Permissions) -> Result<Permissions, Fault> {
        let Some(json) = &self.permissions else { return Ok(held) };
        Ok(held.narrow(Permissions::parse(&serde_json::from_str(json).map_err(Fault::internal)?)?))
    }
}

impl Run {
    pub(crate) fn new(
        connection: Arc<Connection>,
        request: &RunRequest,
        host: Arc<dyn Host>,
    ) -> Result<Arc<Self>, Fault> {
        let options = &connection.options;
        request.check_sizes(&connection)?;
        let host_env = request.host_env.as_deref().map(serde_json::from_str).transpose();
        let state = State {
            phase: Phase::Loading,
            host: Some(host),
            output: Output::new(options.limits.max_stdio_bytes),
            calls: Calls::default(),
            workers: Workers::default(),
            fetches: None,
            children: None,
            signals: Signals::default(),
            offence: None,
            awaits_agent: true,
            has_written: false,
            usage: Usage::default(),
            timeout: None,
            grace: None,
            flush: None,
        };
        Ok(Arc::new(Self {
            id: request.id.clone(),
            permissions: request.permissions(options.permissions)?,
            timeout_ms: request.timeout_ms(&options.limits)?,
            host_env: Arc::new(host_env.map_err(Fault::internal)?.unwrap_or_default()),
            loading: Serial::default(),
            started: OnceLock::new(),
            state: Mutex::new(state),
            unsaved: Mutex::default(),
            connection,
        }))
    }

    pub(crate) fn start(self: &Arc<Self>, request: RunRequest) {
        let run = Arc::clone(self);
        let prepare = move |link: Result<Arc<dyn RunLink>, Fault>| {
            let prepared = catch_unwind(AssertUnwindSafe(|| run.prepare(request, link?)));
            match prepared.unwrap_or_else(|_| Err(Fault::internal("starting a run panicked"))) {
                Ok((launch, started)) => {
                    run.begin(started).then(|| (launch, Arc::new(Gateway(run)) as Arc<dyn GateLink>))
                }
                Err(fault) => {
                    tracing::debug!(run = run.id, code = fault.code, "refused");
                    run.conclude(Notice::Refused(fault));
                    None
                }
            }
        };
        self.connection.launcher.launch(self.limits().max_memory_mb, Box::new(prepare));
    }

    fn prepare(&self, request: RunRequest, link: Arc<dyn RunLink>) -> Result<(Launch, Started), Fault> {
        let (connection, limits) = (&*self.connection, self.limits());
        let options = &connection.options;
        json::measure(&request.input, json::MAX_DEPTH)?;
        let cwd = match &request.cwd {
            Some(cwd) => connection.resolve_path(cwd, true)?,
            None => connection.root()?.as_str().to_owned(),
        };
        let files = connection.files(&cwd, self.permissions)?;
        let loader = Loader { catalog: &connection.catalog, files: &files, limits: &options.graph };
        let modules = loader.run(&request.source, &cwd, request.language()?)?;

        connection.ensure_open()?;
        if self.permissions.has(Permission::Write)
            && files.view.resolve(connection.root()?.as_str(), false).is_err()
        {
            files.view.create_root(self.now()?).map_err(files::fault)?;
        }
        let key =
            connection.records().start_run(&self.id, epoch_ms(), &options.retention).map_err(files::fault)?;
        let launch = Launch {
            input: request.input,
            stdin: request.stdin,
            cpu_budget: (limits.max_cpu_ms < self.timeout_ms).then(|| duration(limits.max_cpu_ms)),
            ..self.launch(modules, &cwd, self.permissions, request.env.map(|env| env.0))
        };
        Ok((launch, Started { key, cwd, link, at: Instant::now() }))
    }

    /// What the top agent and workers have alike.
    pub(super) fn launch(
        &self,
        modules: Vec<Module>,
        cwd: &str,
        permissions: Permissions,
        env: Option<String>,
    ) -> Launch {
        let (options, limits) = (&self.connection.options, self.limits());
        let sees_host_env = env.is_none() && permissions.has(Permission::Env);
        Launch {
            modules,
            input: "null".to_owned(),
            env,
            host_env: sees_host_env.then(|| serde_json::json!(self.host_env).to_string()),
            stdin: Vec::new(),
            cwd: cwd.to_owned(),
            permissions: permissions.names(),
            worker: None,
            allow_eval: options.allow_eval,
            node_modules: options.node_modules,
            cpu_budget: None,
            max_result_bytes: limits.max_result_bytes,
            max_call_bytes: limits.max_capability_bytes,
            max_stdio_bytes: limits.max_stdio_bytes,
        }
    }

    /// Announces the run. False if it was cancelled meanwhile, so that no guest code should start.
    fn begin(self: &Arc<Self>, started: Started) -> bool {
        tracing::debug!(run = self.id, "started");
        let mut state = self.state.lock();
        let deadline = self.started.get_or_init(|| started).at + duration(self.timeout_ms);
        state.notify(Notice::Started { can_write: self.permissions.has(Permission::Write) });
        if state.is_live() {
            state.timeout = Some(self.alarm(deadline, Self::time_out));
            return true;
        }
        state.awaits_agent = false;
        drop(state);
        self.advance();
        false
    }

    /// The time by the workspace's clock.
    pub(super) fn now(&self) -> Result<i64, Fault> {
        let host = self.state.lock().host.clone();
        host.ok_or_else(super::ended)?.now()
    }
}
