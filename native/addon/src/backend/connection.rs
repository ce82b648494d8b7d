use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use napi::bindgen_prelude::{AsyncTask, Buffer};
use napi::{Env, Task};
use napi_derive::napi;
use workcell_gate::RunRequest;
use workcell_protocol::Fault;

use super::notices::{self, Listener, NodeHost};
use super::run::Run;
use super::thrown;

#[napi]
pub struct Connection(Arc<workcell_gate::Connection>);

impl Connection {
    pub(super) fn new(connection: Arc<workcell_gate::Connection>) -> Self {
        Self(connection)
    }

    fn query(
        &self,
        work: impl FnOnce(&workcell_gate::Connection) -> Result<Answer, Fault> + Send + 'static,
    ) -> AsyncTask<Query> {
        let connection = Arc::clone(&self.0);
        AsyncTask::new(Query(Some(Box::new(move || work(&connection)))))
    }
}

#[napi]
impl Connection {
    /// The arguments are flat, because reading an object's fields costs more than a short run can spare.
    #[allow(clippy::too_many_arguments)]
    #[napi(catch_unwind)]
    pub fn exec(
        &self,
        listener: Listener<'_>,
        has_clock: bool,
        id: String,
        source: String,
        input: String,
        cwd: Option<String>,
        env: Option<String>,
        env_bytes: u32,
        stdin: Option<&[u8]>,
        timeout_ms: Option<f64>,
        language: Option<String>,
        permissions: Option<String>,
        host_env: Option<String>,
    ) -> napi::Result<Run> {
        let (env, stdin) = (env.map(|env| (env, env_bytes.into())), stdin.unwrap_or_default().to_vec());
        let request =
            RunRequest { id, source, cwd, input, env, stdin, timeout_ms, language, permissions, host_env };
        let (host, times) = NodeHost::new(&listener, has_clock)?;
        let host = Arc::new(host);
        let weak_host = Arc::downgrade(&host);
        Ok(Run::new(self.0.exec(request, host).map_err(thrown)?, weak_host, times))
    }

    /// Node's `randomUUID` would have the first run wait while Node loads its `crypto` module.
    #[allow(clippy::unused_self)]
    #[napi(catch_unwind)]
    pub fn new_run_id(&self) -> String {
        uuid::Uuid::new_v4().to_string()
    }

    #[napi(catch_unwind)]
    pub fn recover(&self) -> AsyncTask<Query> {
        self.query(|connection| connection.recover().map(|()| Answer::default()))
    }

    #[napi(catch_unwind)]
    pub fn resolve_programs(&self, search_path: String) -> AsyncTask<Query> {
        self.query(move |connection| {
            connection.resolve_programs(&search_path);
            Ok(Answer::default())
        })
    }

    #[napi(catch_unwind)]
    pub fn replay(&self, id: String) -> AsyncTask<Query> {
        self.query(move |connection| connection.replay(&id).map(notices::pack_events))
    }

    #[napi(catch_unwind)]
    pub fn has_record(&self, id: String) -> AsyncTask<Query> {
        self.query(move |connection| connection.has_record(&id).map(|found| (found.to_string(), Vec::new())))
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self, id: String) -> AsyncTask<Query> {
        self.query(move |connection| connection.dispose(&id).map(|()| Answer::default()))
    }

    #[napi(catch_unwind)]
    pub fn resolve_path(&self, path: String, allow_missing: bool) -> AsyncTask<Query> {
        self.query(move |connection| {
            connection.resolve_path(&path, allow_missing).map(|path| (path, Vec::new()))
        })
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.close();
    }
}

/// Text, and the bytes that it refers to.
type Answer = (String, Vec<u8>);

/// Work on the store, done on Node's thread pool.
pub struct Query(Option<Box<dyn FnOnce() -> Result<Answer, Fault> + Send>>);

impl Task for Query {
    type Output = Answer;
    type JsValue = (String, Option<Buffer>);

    fn compute(&mut self) -> napi::Result<Answer> {
        let outcome = self.0.take().and_then(|work| catch_unwind(AssertUnwindSafe(work)).ok());
        outcome.unwrap_or_else(|| Err(Fault::internal("a query panicked"))).map_err(thrown)
    }

    fn resolve(&mut self, _: Env, (text, bytes): Answer) -> napi::Result<Self::JsValue> {
        Ok((text, notices::buffer(bytes)))
    }
}
