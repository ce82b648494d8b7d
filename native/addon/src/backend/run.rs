use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};

use napi_derive::napi;
use workcell_gate::{CallOutcome, GatewayAnswer, ResponseHead};
use workcell_protocol::Fault;

use super::notices::NodeHost;
use crate::workspace::Workspace;

/// What the call log says of a call that failed with this code.
#[napi(catch_unwind)]
#[allow(clippy::needless_pass_by_value, reason = "napi hands arguments over by value")]
pub fn outcome_of_failure(code: Option<String>) -> String {
    serde_json::json!(CallOutcome::of_failure(code.as_deref())).as_str().unwrap_or_default().to_owned()
}

/// The application's answers to one run.
#[napi]
pub struct Run {
    pub(super) inner: Arc<workcell_gate::Run>,
    /// Weak, because the host keeps Node alive.
    pub(super) host: Weak<NodeHost>,
    pub(super) times: Option<Sender<f64>>,
}

#[napi]
impl Run {
    #[napi(catch_unwind)]
    pub fn resolve(&self, call: u32, json: String) {
        if let Some(host) = self.host.upgrade() {
            host.expect_another_call(&self.inner);
        }
        self.inner.settle(call, Ok(json));
    }

    #[napi(catch_unwind)]
    pub fn reject(&self, call: u32, message: String, code: Option<String>, path: Option<String>) {
        let mut fault = Fault::uncoded(message);
        (fault.code, fault.path) = (code, path);
        self.inner.settle(call, Err(fault));
    }

    #[napi(catch_unwind)]
    pub fn tell_time(&self, epoch_ms: f64) {
        if let Some(times) = &self.times {
            _ = times.send(epoch_ms);
        }
    }

    /// No chunk means the end.
    #[napi(catch_unwind)]
    pub fn stdin_chunk(&self, chunk: Option<&[u8]>) {
        self.inner.feed_stdin(Ok(chunk.unwrap_or_default().to_vec()));
    }

    #[napi(catch_unwind)]
    pub fn stdin_failed(&self, message: String, code: String) {
        let mut fault = Fault::uncoded(message);
        fault.code = Some(code);
        self.inner.feed_stdin(Err(fault));
    }

    /// False if the guest has no handler for it.
    #[napi(catch_unwind)]
    pub fn signal(&self, name: String) -> bool {
        self.inner.signal(&name)
    }

    /// The tree that it works on, until it ends. `workspace` is the one that runs it.
    #[napi(catch_unwind)]
    pub fn tree(&self, workspace: &Workspace) -> Option<Workspace> {
        self.inner.store().ok().map(|store| workspace.beside(store))
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.inner.cancel();
    }

    /// Puts a durable run aside, once its calls in flight have drained.
    #[napi(catch_unwind)]
    pub fn suspend(&self) {
        self.inner.suspend();
    }

    /// Makes the call wait. `payload` is JSON text.
    #[napi(catch_unwind)]
    pub fn interrupt(&self, call: u32, payload: String) {
        self.inner.interrupt(call, payload);
    }

    /// Fails the run, in place of a call that must not be made again.
    #[napi(catch_unwind)]
    pub fn refuse_repeat(&self, call: u32) {
        self.inner.refuse_repeat(call);
    }
}

/// The gateway's side of a guest's `fetch`.
#[napi]
impl Run {
    #[napi(catch_unwind)]
    pub fn fetch_head(&self, call: u32, status: u16, status_text: String, headers: Vec<String>) {
        // The body of a `Response` is always plain, whatever its headers say.
        let head = ResponseHead { status, status_text, headers, is_encoded: false };
        self.inner.answer_fetch(call, GatewayAnswer::Head(head));
    }

    /// No chunk means the end.
    #[napi(catch_unwind)]
    pub fn fetch_chunk(&self, call: u32, chunk: Option<&[u8]>) {
        self.inner.answer_fetch(call, GatewayAnswer::Chunk(chunk.unwrap_or_default().to_vec()));
    }

    /// Each name followed by its value.
    #[napi(catch_unwind)]
    pub fn fetch_credential(&self, call: u32, fields: Vec<String>) {
        self.inner.answer_fetch(call, GatewayAnswer::Credential(fields));
    }

    #[napi(catch_unwind)]
    pub fn fetch_pull(&self, call: u32) {
        self.inner.answer_fetch(call, GatewayAnswer::Pull);
    }

    #[napi(catch_unwind)]
    pub fn fetch_failed(&self, call: u32, message: String, code: Option<String>) {
        let fault = Fault::type_error(code.as_deref().unwrap_or("ERR_GATEWAY"), message);
        self.inner.answer_fetch(call, GatewayAnswer::Failed(fault));
    }

    #[napi(catch_unwind)]
    pub fn fetch_closed(&self, call: u32) {
        self.inner.answer_fetch(call, GatewayAnswer::Closed);
    }
}

/// The run's listener holds this object, so with a run in flight it is dropped only when Node ends.
impl Drop for Run {
    fn drop(&mut self) {
        self.inner.abandon();
    }
}
