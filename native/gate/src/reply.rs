//! The answer to a request that a service keeps for a while.

use workcell_protocol::{Fault, Value};

type Answer = Result<Value, Fault>;

/// Answers one request of a guest's, exactly once: dropped, it says that the request was closed.
pub(crate) struct Reply {
    deliver: Option<Box<dyn FnOnce(Answer) + Send>>,
    if_dropped: fn() -> Answer,
}

impl Reply {
    pub(crate) fn new(deliver: impl FnOnce(Answer) + Send + 'static) -> Self {
        Self { deliver: Some(Box::new(deliver)), if_dropped: || Err(closed()) }
    }

    /// Dropped, this one answers `undefined`.
    pub(crate) fn or_nothing(mut self) -> Self {
        self.if_dropped = || Ok(Value::Undefined);
        self
    }

    pub(crate) fn send(mut self, answer: Answer) {
        if let Some(deliver) = self.deliver.take() {
            deliver(answer);
        }
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        if let Some(deliver) = self.deliver.take() {
            deliver((self.if_dropped)());
        }
    }
}

pub(crate) fn closed() -> Fault {
    Fault::new("ECONNABORTED", "The request was closed.")
}
