//! The `WorkerJavaScriptBackend` class, and the connections and runs that come from it.
//!
//! Everything structured crosses as JSON text, so that the caller builds each object in its own realm.

#![allow(clippy::needless_pass_by_value, reason = "napi hands arguments over by value")]

mod connection;
mod linger;
mod notices;
mod run;

use std::sync::Arc;

use napi::Env;
use napi_derive::napi;
use serde_json::json;
use workcell_gate::{Isolation, Launcher, Options, describe};
use workcell_isolation::{HelperCommand, ProcessLauncher};
use workcell_protocol::Fault;
use workcell_runtime::ThreadLauncher;

use connection::Connection;

use crate::failure::OrThrow;
use crate::workspace::Workspace;

#[napi(js_name = "WorkerJavaScriptBackend")]
pub struct WorkerJavaScriptBackend(Arc<Options>);

#[napi]
impl WorkerJavaScriptBackend {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: Env, options_json: String) -> napi::Result<Self> {
        Options::parse(&options_json).map(|options| Self(Arc::new(options))).or_throw(env)
    }

    /// The options that the JavaScript side needs, with their defaults filled in.
    #[napi(catch_unwind)]
    pub fn settings(&self) -> String {
        let limits = &self.0.limits;
        json!({
            "id": self.0.id,
            "usesHelpers": self.0.isolation == Isolation::Process,
            "needsHostEnv": self.0.needs_host_env(),
            "maxInputBytes": limits.max_input_bytes,
            "maxCapabilityBytes": limits.max_capability_bytes,
            "maxExecutionSubscribers": limits.max_execution_subscribers,
        })
        .to_string()
    }

    #[napi(catch_unwind)]
    pub fn describe(&self, factory_texts: Vec<Option<String>>) -> String {
        describe(&self.0, factory_texts)
    }

    #[napi(catch_unwind)]
    pub fn connect(
        &self,
        env: Env,
        workspace: &Workspace,
        built_json: String,
        helper_program: String,
        helper_args: Vec<String>,
    ) -> napi::Result<Connection> {
        let launcher: Arc<dyn Launcher> = match self.0.isolation {
            Isolation::Thread => Arc::new(ThreadLauncher),
            Isolation::Process => {
                Arc::new(ProcessLauncher(HelperCommand { program: helper_program, args: helper_args }))
            }
        };
        workcell_gate::Connection::new(Arc::clone(&self.0), workspace.store(), launcher, &built_json)
            .map(Connection::new)
            .or_throw(env)
    }
}

fn fault_json(fault: &Fault) -> String {
    json!({ "name": fault.name, "message": fault.message, "code": fault.code, "path": fault.path })
        .to_string()
}
