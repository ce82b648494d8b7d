use std::sync::Arc;
use std::sync::mpsc::Sender;

use napi_derive::napi;
use workcell_protocol::Fault;

/// The application's answers to one run.
#[napi]
pub struct Run {
    run: Arc<workcell_gate::Run>,
    times: Option<Sender<f64>>,
}

impl Run {
    pub(super) fn new(run: Arc<workcell_gate::Run>, times: Option<Sender<f64>>) -> Self {
        Self { run, times }
    }
}

#[napi]
impl Run {
    #[napi(catch_unwind)]
    pub fn resolve(&self, call: u32, json: String) {
        self.run.settle(call, Ok(json));
    }

    #[napi(catch_unwind)]
    pub fn reject(&self, call: u32, message: String, code: Option<String>, path: Option<String>) {
        let mut fault = Fault::uncoded(message);
        (fault.code, fault.path) = (code, path);
        self.run.settle(call, Err(fault));
    }

    #[napi(catch_unwind)]
    pub fn tell_time(&self, epoch_ms: f64) {
        if let Some(times) = &self.times {
            _ = times.send(epoch_ms);
        }
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.run.cancel();
    }
}

/// The run's listener holds this object, so with a run in flight it is dropped only when Node ends.
impl Drop for Run {
    fn drop(&mut self) {
        self.run.abandon();
    }
}
