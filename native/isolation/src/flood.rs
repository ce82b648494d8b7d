//! Joins a run's many small writes, so that they share a frame, a system call and a wake-up.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use workcell_gate::background::Alarm;
use workcell_protocol::wire::{self, FromHelper, RunNumber};
use workcell_protocol::{AgentId, Stream, ToGate};

use crate::sender::Sender;

/// A run's first writes leave at once. The rest are a flood.
const PROMPT_WRITES: u64 = 64;

const BATCH_BYTES: usize = 64 << 10;

/// How long a write waits for others to join it.
const BATCH_DELAY: Duration = Duration::from_millis(1);

/// All of a run's agents share one, which keeps their messages in order.
pub(crate) struct Flood {
    run: RunNumber,
    sender: Arc<Sender>,
    max_output_bytes: u64,
    batch: Mutex<Batch>,
}

#[derive(Default)]
struct Batch {
    run_writes: u64,
    run_bytes: u64,
    frames: Vec<u8>,
    /// The latest writes, which come after `frames`.
    joined: Option<(AgentId, Stream, Vec<u8>)>,
    alarm: Option<Alarm>,
}

impl Flood {
    pub(crate) fn new(run: RunNumber, sender: Arc<Sender>, max_output_bytes: u64) -> Arc<Self> {
        Arc::new(Self { run, sender, max_output_bytes, batch: Mutex::default() })
    }

    /// Gives back a message that cannot wait, after sending all that came before it.
    pub(crate) fn hold(self: &Arc<Self>, from: AgentId, message: ToGate) -> Option<ToGate> {
        let batch = &mut *self.batch.lock();
        if let ToGate::Output(_, bytes) = &message {
            batch.run_writes += 1;
            batch.run_bytes += bytes.len() as u64;
        }
        // The gate cuts the write that passes its budget, so that one has to arrive as it was made.
        let may_wait = batch.run_writes > PROMPT_WRITES && batch.run_bytes <= self.max_output_bytes;
        match message {
            ToGate::Output(stream, bytes) if may_wait && bytes.len() < BATCH_BYTES => {
                self.join(batch, from, stream, bytes);
                None
            }
            message => {
                self.flush(batch);
                Some(message)
            }
        }
    }

    fn join(self: &Arc<Self>, batch: &mut Batch, from: AgentId, stream: Stream, mut bytes: Vec<u8>) {
        match &mut batch.joined {
            Some((agent, last, joined)) if (*agent, *last) == (from, stream) => joined.append(&mut bytes),
            _ => {
                self.seal(batch);
                batch.joined = Some((from, stream, bytes));
            }
        }
        if batch.frames.len() + batch.joined.as_ref().map_or(0, |(.., joined)| joined.len()) >= BATCH_BYTES {
            return self.flush(batch);
        }
        batch.alarm.get_or_insert_with(|| {
            let flood = Arc::clone(self);
            Alarm::after(BATCH_DELAY, move || {
                let batch = &mut *flood.batch.lock();
                batch.alarm = None;
                flood.flush(batch);
            })
        });
    }

    fn seal(&self, batch: &mut Batch) {
        let Some((from, stream, bytes)) = batch.joined.take() else { return };
        let message = FromHelper::Agent { run: self.run, from, message: ToGate::Output(stream, bytes) };
        batch.frames.append(&mut wire::frame(&message).unwrap_or_default());
    }

    fn flush(&self, batch: &mut Batch) {
        self.seal(batch);
        if !batch.frames.is_empty() {
            self.sender.send(std::mem::take(&mut batch.frames));
        }
    }
}
