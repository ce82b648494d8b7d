use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{Buffer, ToNapiValue, TypeName};
use napi_derive::napi;
use workcell_gate::RunRequest;
use workcell_protocol::Fault;

use super::notices::{self, Listener, NodeHost};
use super::run::Run;
use crate::failure::{OrThrow, Promise, off_thread};

#[napi(object, object_from_js = false)]
pub struct Stored {
    pub text: String,
    pub bytes: Option<Buffer>,
}

#[napi]
pub struct Connection(Arc<workcell_gate::Connection>);

impl Connection {
    pub(super) fn new(connection: Arc<workcell_gate::Connection>) -> Self {
        Self(connection)
    }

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
    /// The arguments are flat, because reading an object's fields costs more than a short run can spare.
    #[allow(clippy::too_many_arguments)]
    #[napi(catch_unwind)]
    pub fn exec(
        &self,
        node: Env,
        #[napi(ts_arg_type = "unknown")] listener: Listener<'_>,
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
        Ok(Run::new(self.0.exec(request, host).or_throw(node)?, weak_host, times))
    }

    /// Node's `randomUUID` would have the first run wait while Node loads its `crypto` module.
    #[allow(clippy::unused_self)]
    #[napi(catch_unwind)]
    pub fn new_run_id(&self) -> String {
        uuid::Uuid::new_v4().to_string()
    }

    #[napi(catch_unwind)]
    pub fn recover(&self) -> Promise<()> {
        self.query(workcell_gate::Connection::recover)
    }

    #[napi(catch_unwind)]
    pub fn resolve_programs(&self, search_path: String) -> Promise<()> {
        self.query(move |connection| {
            connection.resolve_programs(&search_path);
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn replay(&self, id: String) -> Promise<Stored> {
        self.query(move |connection| {
            connection
                .replay(&id)
                .map(notices::pack_events)
                .map(|(text, bytes)| Stored { text, bytes: notices::buffer(bytes) })
        })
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
    pub fn resolve_path(&self, path: String, allow_missing: bool) -> Promise<String> {
        self.query(move |connection| connection.resolve_path(&path, allow_missing))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.close();
    }
}
