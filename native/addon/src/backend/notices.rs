//! Carries a run's notices to the Node thread, through a threadsafe function of the run's own.
//! That function keeps Node alive exactly as long as the run is in flight.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use napi::Status;
use napi::bindgen_prelude::{Buffer, Float64Array, Function};
use napi::threadsafe_function::{ThreadsafeCallContext, ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::Mutex;
use workcell_gate::background::epoch_ms;
use workcell_gate::{self as gate, GatewayNotice, Host, warnings};
use workcell_protocol::{Callee, Fault};
use workcell_store::{Event, EventKind, Wait};

use super::linger::{self, Linger};
use crate::failure::Failure;

/// What the gate tells the application about one run. `native/gate/src/host.rs` has the rules.
#[napi(discriminant = "kind", discriminant_case = "camelCase", object_from_js = false)]
pub enum Notice {
    Refused {
        failure: Failure,
    },
    Started {
        can_write: bool,
    },
    Call {
        call: u32,
        module: String,
        name: String,
        args: String,
        deadline: f64,
        journaled: Option<JournaledCall>,
    },
    Waiting {
        call: u32,
        since: i64,
        payload: String,
    },
    Suspended,
    Abort {
        call: u32,
        reason: Failure,
    },
    Events {
        events: Events,
    },
    Clock,
    StdinPull,
    Warning {
        code: String,
        message: String,
    },
    FetchOpen {
        call: u32,
        head: RequestHead,
        body: Option<Buffer>,
    },
    FetchCredential {
        call: u32,
        index: u32,
        method: String,
        url: String,
    },
    FetchChunk {
        call: u32,
        chunk: Option<Buffer>,
    },
    FetchPull {
        call: u32,
    },
    FetchClose {
        call: u32,
    },
}

#[napi(object, object_from_js = false)]
pub struct JournaledCall {
    pub number: u32,
    /// An earlier attempt began it, so it may have had its effect.
    pub is_repeat: bool,
    /// JSON text of the answer that it has waited for, and on a second line that of its payload.
    pub response: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct RequestHead {
    pub method: String,
    pub url: String,
    /// Each name followed by its value.
    pub fields: Vec<String>,
    pub is_streamed: bool,
}

/// Events in order. Their output shares one buffer, since a buffer costs more than the rest of an event.
#[napi(object, object_from_js = false)]
pub struct Events {
    /// Three numbers for each event: its `seq`, 1 if it is of stderr, and its length.
    pub output: Option<Float64Array>,
    pub bytes: Option<Buffer>,
    pub exit: Option<ExitEvent>,
}

#[napi(object, object_from_js = false)]
pub struct ExitEvent {
    pub seq: i64,
    /// JSON text, as it is stored.
    pub fields: String,
}

pub(super) struct NodeHost {
    linger: Arc<Linger>,
    listener: ThreadsafeFunction<Option<Notice>, (), Option<Notice>, Status, false>,
    /// Readings of the application's own clock, if it has one.
    times: Option<Mutex<Receiver<f64>>>,
}

impl NodeHost {
    pub(super) fn new(
        listener: &Function<'_, Option<Notice>, ()>,
        has_clock: bool,
    ) -> napi::Result<(Self, Option<Sender<f64>>)> {
        let linger = Arc::new(Linger::default());
        let waiter = Arc::clone(&linger);
        let listener = listener.build_threadsafe_function().build_callback(
            move |call: ThreadsafeCallContext<Option<Notice>>| {
                if call.value.is_none() {
                    waiter.wait();
                }
                Ok(call.value)
            },
        )?;
        let (sender, receiver) = has_clock.then(channel).unzip();
        Ok((Self { linger, listener, times: receiver.map(Mutex::new) }, sender))
    }

    /// Fails only when Node is going away, and then nobody is left to tell.
    fn send(&self, notice: Notice) {
        self.listener.call(Some(notice), ThreadsafeFunctionCallMode::NonBlocking);
        linger::count_notice();
    }

    /// Called on Node's thread, just before it answers a call.
    pub(super) fn expect_another_call(&self, run: &Arc<gate::Run>) {
        if self.linger.plan(run) {
            // Only a place in the queue for the wait. By then the answer's ticks and microtasks have run,
            // and Node takes what comes meanwhile without a turn of its loop.
            self.listener.call(None, ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

impl Host for NodeHost {
    fn notify(&self, notice: gate::Notice) {
        if matches!(notice, gate::Notice::Started { .. } | gate::Notice::Events(_)) {
            for (code, message) in warnings::take() {
                self.send(Notice::Warning { code: code.to_owned(), message });
            }
        }
        self.send(notice.into());
    }

    #[expect(clippy::cast_possible_truncation, reason = "the time is finite, and kept in whole milliseconds")]
    fn now(&self) -> Result<i64, Fault> {
        let Some(times) = &self.times else { return Ok(epoch_ms()) };
        let times = times.lock();
        self.send(Notice::Clock);
        let time = times.recv().ok().filter(|time| time.is_finite()).map(|time| time as i64);
        time.ok_or_else(|| {
            Fault::new("ERR_CLOCK", "The workspace's now option did not return a finite number.")
        })
    }
}

impl From<gate::Notice> for Notice {
    fn from(notice: gate::Notice) -> Self {
        match notice {
            gate::Notice::Refused(fault) => Self::Refused { failure: fault.into() },
            gate::Notice::Started { can_write } => Self::Started { can_write },
            gate::Notice::Call {
                call,
                callee: Callee { module, function },
                args,
                deadline_ms,
                journaled,
            } => {
                let journaled = journaled.map(|gate::JournaledCall { number, is_repeat, response }| {
                    JournaledCall { number, is_repeat, response }
                });
                Self::Call { call, module, name: function, args, deadline: deadline_ms, journaled }
            }
            gate::Notice::Waiting(Wait { call, since, payload, .. }) => {
                Self::Waiting { call, since, payload }
            }
            gate::Notice::Suspended => Self::Suspended,
            gate::Notice::Abort { call, reason } => Self::Abort { call, reason: reason.into() },
            gate::Notice::StdinPull => Self::StdinPull,
            gate::Notice::Events(events) => Self::Events { events: events.into() },
            gate::Notice::Fetch { call, notice } => match notice {
                GatewayNotice::Open { method, url, headers, body } => {
                    let head = RequestHead { method, url, fields: headers, is_streamed: body.is_none() };
                    Self::FetchOpen { call, head, body: body.and_then(buffer) }
                }
                GatewayNotice::Credential { index, method, url } => {
                    Self::FetchCredential { call, index, method, url }
                }
                GatewayNotice::Chunk(bytes) => Self::FetchChunk { call, chunk: buffer(bytes) },
                GatewayNotice::Pull => Self::FetchPull { call },
                GatewayNotice::Close => Self::FetchClose { call },
            },
        }
    }
}

impl From<Vec<Event>> for Events {
    #[expect(clippy::cast_precision_loss, reason = "both are far below 2^53")]
    fn from(events: Vec<Event>) -> Self {
        let (mut output, mut bytes, mut exit) = (Vec::new(), Vec::new(), None);
        for Event { seq, kind, mut data } in events {
            let seq = seq.cast_signed();
            if kind == EventKind::Exit {
                let fields = String::from_utf8(data)
                    .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
                exit = Some(ExitEvent { seq, fields });
            } else {
                output.extend([seq as f64, f64::from(kind == EventKind::Stderr), data.len() as f64]);
                bytes.append(&mut data);
            }
        }
        Self { output: (!output.is_empty()).then(|| output.into()), bytes: buffer(bytes), exit }
    }
}

fn buffer(bytes: Vec<u8>) -> Option<Buffer> {
    (!bytes.is_empty()).then(|| bytes.into())
}
