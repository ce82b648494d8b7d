//! Carries a run's notices to the Node thread, through a threadsafe function of the run's own.
//! That function keeps Node alive exactly as long as the run is in flight.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use napi::Status;
use napi::bindgen_prelude::{Buffer, FnArgs, Function};
use napi::threadsafe_function::{ThreadsafeCallContext, ThreadsafeFunction, ThreadsafeFunctionCallMode};
use parking_lot::Mutex;
use serde_json::json;
use workcell_gate::background::epoch_ms;
use workcell_gate::{GatewayNotice, Host, Notice, warnings};
use workcell_protocol::Fault;
use workcell_store::{Event, EventKind};

use super::fault_json;
use super::linger::{self, Linger};

/// A kind, a number, a text and bytes, as `js/host/backends/javascript/native.ts` reads them.
type Packed = (&'static str, f64, String, Vec<u8>);
type ListenerArgs = FnArgs<(&'static str, f64, String, Option<Buffer>)>;

pub(super) type Listener<'scope> = Function<'scope, ListenerArgs, ()>;

/// Not news, but a place in the queue for [`Linger::wait`]. By then the answer's ticks and microtasks
/// have run, and Node takes what comes meanwhile without a turn of its loop.
const LINGER: &str = "linger";

pub(super) struct NodeHost {
    linger: Arc<Linger>,
    listener: ThreadsafeFunction<Packed, (), ListenerArgs, Status, false>,
    /// Readings of the application's own clock, if it has one.
    times: Option<Mutex<Receiver<f64>>>,
}

impl NodeHost {
    pub(super) fn new(listener: &Listener<'_>, has_clock: bool) -> napi::Result<(Self, Option<Sender<f64>>)> {
        let linger = Arc::new(Linger::default());
        let waiter = Arc::clone(&linger);
        let listener = listener.build_threadsafe_function().build_callback(
            move |call: ThreadsafeCallContext<Packed>| {
                let (kind, number, text, bytes) = call.value;
                if kind == LINGER {
                    waiter.wait();
                }
                Ok(FnArgs::from((kind, number, text, buffer(bytes))))
            },
        )?;
        let (sender, receiver) = has_clock.then(channel).unzip();
        Ok((Self { linger, listener, times: receiver.map(Mutex::new) }, sender))
    }

    /// Fails only when Node is going away, and then nobody is left to tell.
    fn send(&self, packed: Packed) {
        self.listener.call(packed, ThreadsafeFunctionCallMode::NonBlocking);
        linger::count_notice();
    }

    /// Called on Node's thread, just before it answers a call.
    pub(super) fn expect_another_call(&self) {
        if self.linger.plan() {
            self.listener
                .call((LINGER, 0.0, String::new(), Vec::new()), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

impl Host for NodeHost {
    fn notify(&self, notice: Notice) {
        if matches!(notice, Notice::Started { .. } | Notice::Events(_)) {
            for warning in warnings::take() {
                self.send(("warning", 0.0, json!(warning).to_string(), Vec::new()));
            }
        }
        self.send(match notice {
            Notice::Refused(fault) => ("refused", 0.0, fault_json(&fault), Vec::new()),
            Notice::Started { can_write } => ("started", can_write.into(), String::new(), Vec::new()),
            Notice::Call { call, callee, args, deadline_ms } => {
                let text =
                    format!("[{},{},{deadline_ms},{args}]", json!(callee.module), json!(callee.function));
                ("call", call.into(), text, Vec::new())
            }
            Notice::Abort { call, reason } => ("abort", call.into(), fault_json(&reason), Vec::new()),
            Notice::Fetch { call, notice } => pack_fetch(call, notice),
            Notice::Events(events) => {
                let is_last = events.last().is_some_and(|event| event.kind == EventKind::Exit);
                let (text, bytes) = pack_events(events);
                (if is_last { "exit" } else { "output" }, 0.0, text, bytes)
            }
        });
    }

    #[expect(clippy::cast_possible_truncation, reason = "the time is finite, and kept in whole milliseconds")]
    fn now(&self) -> Result<i64, Fault> {
        let Some(times) = &self.times else { return Ok(epoch_ms()) };
        let times = times.lock();
        self.send(("clock", 0.0, String::new(), Vec::new()));
        let time = times.recv().ok().filter(|time| time.is_finite()).map(|time| time as i64);
        time.ok_or_else(|| {
            Fault::new("ERR_CLOCK", "The workspace's now option did not return a finite number.")
        })
    }
}

fn pack_fetch(call: u32, notice: GatewayNotice) -> Packed {
    let (kind, text, bytes) = match notice {
        GatewayNotice::Open { method, url, headers, body } => (
            "fetch.open",
            json!([method, url, headers, body.is_none()]).to_string(),
            body.unwrap_or_default(),
        ),
        GatewayNotice::Chunk(bytes) => ("fetch.chunk", String::new(), bytes),
        GatewayNotice::Pull => ("fetch.pull", String::new(), Vec::new()),
        GatewayNotice::Close => ("fetch.close", String::new(), Vec::new()),
    };
    (kind, call.into(), text, bytes)
}

/// A JSON array of `[seq, name, detail]`, and all the output's bytes. The detail of an output event
/// is its length, and that of the exit event is its fields.
pub(super) fn pack_events(events: Vec<Event>) -> (String, Vec<u8>) {
    let (mut text, mut bytes) = (String::from("["), Vec::new());
    for Event { seq, kind, mut data } in events {
        let comma = if text.len() > 1 { "," } else { "" };
        _ = match kind {
            EventKind::Exit => write!(
                text,
                "{comma}[{seq},\"exit\",{}]",
                String::from_utf8_lossy(&std::mem::take(&mut data))
            ),
            EventKind::Stdout => write!(text, "{comma}[{seq},\"stdout\",{}]", data.len()),
            EventKind::Stderr => write!(text, "{comma}[{seq},\"stderr\",{}]", data.len()),
        };
        bytes.append(&mut data);
    }
    (text + "]", bytes)
}

pub(super) fn buffer(bytes: Vec<u8>) -> Option<Buffer> {
    (!bytes.is_empty()).then(|| bytes.into())
}
