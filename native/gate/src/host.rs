use workcell_protocol::{Callee, Fault};
use workcell_store::{Event, Wait};

use crate::GatewayNotice;

/// The application's side of one run.
pub trait Host: Send + Sync {
    /// Notices reach the application in the order given. It never blocks.
    fn notify(&self, notice: Notice);

    /// The time by the workspace's clock, in epoch milliseconds. It may wait for the application.
    fn now(&self) -> Result<i64, Fault>;
}

#[derive(Debug)]
pub struct JournaledCall {
    /// From 1, and the same in every attempt.
    pub number: u32,
    /// An earlier attempt began it, so it may have had its effect.
    pub is_repeat: bool,
    /// JSON text of the answer that it has waited for, and on a second line that of its payload.
    pub response: Option<String>,
}

#[derive(Debug)]
pub enum Notice {
    /// No guest code ran, and there is no record. Nothing follows.
    Refused(Fault),
    Started {
        can_write: bool,
    },
    /// The application answers with [`Run::settle`](crate::Run::settle). `args` is a JSON array.
    Call {
        call: u32,
        callee: Callee,
        args: String,
        deadline_ms: f64,
        journaled: Option<JournaledCall>,
    },
    /// A call has been stored as waiting.
    Waiting(Wait),
    /// The run is unfinished, and has no attempt any more. Nothing follows.
    Suspended,
    Abort {
        call: u32,
        reason: Fault,
    },
    /// About a request to the gateway. These alone may come after the exit event, and are then void.
    Fetch {
        call: u32,
        notice: GatewayNotice,
    },
    /// The application answers with [`Run::feed_stdin`](crate::Run::feed_stdin).
    StdinPull,
    /// Nothing follows a batch that ends with the exit event.
    Events(Vec<Event>),
}
