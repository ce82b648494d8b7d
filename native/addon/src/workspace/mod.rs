//! The `Workspace` class: a queue of calls to one store, served off the Node thread.
//!
//! Most methods, and all of a [`View`]'s, only queue a call. The caller keeps one `serve` in flight
//! while calls wait, so they take effect in order and an idle workspace holds nothing.

mod history;
mod memory;
mod outcome;
mod runs;
mod search;
pub mod shipping;
mod teardown;
mod view;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use napi::Env;
use napi::bindgen_prelude::Uint8ArraySlice;
use napi_derive::napi;
use parking_lot::Mutex;
use workcell_gate::background::epoch_ms;
use workcell_store::{Durability, Error, Reader, Store, Writer};

use crate::failure::{Failure, OrThrow, Promise, off_thread};
use outcome::{Answer, FileOutcome, Reply, done, value};
use view::View;
pub use view::ViewScope;

/// One `serve` takes calls for this long, so a burst shares a thread hop and early ones do not wait.
const BATCH_TIME: Duration = Duration::from_millis(1);

#[napi]
pub struct Workspace {
    store: Arc<Store>,
    queue: Arc<Queue>,
}

// napi hands arguments over by value.
#[allow(clippy::needless_pass_by_value)]
#[napi]
impl Workspace {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        env: Env,
        path: Option<String>,
        sync_every_write: bool,
        max_bytes: i64,
        max_checkpoints: i64,
        outbox: Option<&shipping::Outbox>,
    ) -> napi::Result<Self> {
        let durability = if sync_every_write { Durability::Full } else { Durability::Normal };
        let store = match (path.as_deref().map(Path::new), outbox) {
            (Some(path), Some(outbox)) => Store::open_working_copy(path, Arc::clone(&outbox.0)),
            (path, _) => Store::open(path, durability),
        };
        let store = store.or_throw(env)?;
        let store =
            store.with_quota(max_bytes.unsigned_abs()).with_max_checkpoints(max_checkpoints.unsigned_abs());
        let store = Arc::new(store.counted_in(memory::total()));
        memory::report(env)?;
        teardown::close_with_this_thread(env, &store)?;
        Ok(Self { store, queue: Arc::default() })
    }

    /// Takes effect at once.
    #[napi(catch_unwind)]
    pub fn protect(&self, env: Env, read_only_roots: Vec<String>) -> napi::Result<()> {
        self.store.protect(&read_only_roots).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn view(&self, env: Env, scope: ViewScope) -> napi::Result<View> {
        View::new(self.store(), &scope, Arc::clone(&self.queue)).or_throw(env)
    }

    /// Makes one or more of the queued calls, and gives their outcomes in order.
    #[napi(catch_unwind)]
    pub fn serve(&self, env: Env) -> napi::Result<Promise<Vec<FileOutcome>>> {
        memory::report(env)?;
        let queue = Arc::clone(&self.queue);
        Ok(off_thread(move || Ok::<_, Failure>(queue.serve())))
    }

    /// Gives the oldest bytes that an outcome announced. The caller allocates `target`, in its own realm.
    #[allow(unsafe_code, reason = "napi cannot know that nothing else uses the array")]
    #[napi(catch_unwind)]
    pub fn take_bytes(&self, mut target: Uint8ArraySlice<'_>) -> napi::Result<()> {
        let bytes = self.queue.contents.lock().pop_front().filter(|bytes| bytes.len() == target.len());
        let bytes = bytes.ok_or_else(|| refusal("no bytes of that length are waiting"))?;
        // SAFETY: the array is new and unshared, and no JavaScript runs until this returns.
        unsafe { target.as_mut() }.copy_from_slice(&bytes);
        Ok(())
    }

    /// Answers with bytes, and with the stream if it has more.
    #[napi(catch_unwind)]
    pub fn read(&self, stream: i64) {
        self.queue.submit(move |streams| {
            let reader = streams.readers.remove(&stream).ok_or_else(closed)?;
            streams.read(stream, reader)
        });
    }

    #[napi(catch_unwind)]
    pub fn write(&self, stream: i64, bytes: &[u8]) -> napi::Result<()> {
        let bytes = copy_of(bytes)?;
        self.queue
            .submit(move |streams| done(streams.writers.get_mut(&stream).ok_or_else(closed)?.write(&bytes)));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn finish_writer(&self, stream: i64, last_bytes: &[u8], now: Option<i64>) -> napi::Result<()> {
        let bytes = copy_of(last_bytes)?;
        self.queue.submit(move |streams| {
            let mut writer = streams.writers.remove(&stream).ok_or_else(closed)?;
            writer.write(&bytes)?;
            done(writer.finish(now.unwrap_or_else(epoch_ms)))
        });
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn close_stream(&self, stream: i64) {
        self.queue.submit(move |streams| {
            streams.readers.remove(&stream);
            streams.writers.remove(&stream);
            Ok(Reply::default())
        });
    }

    #[napi(catch_unwind)]
    pub fn mount_version(&self, root: String) {
        let store = self.store();
        self.queue.submit(move |_| store.mount_version(&root)?.map_or(Ok(Reply::default()), value));
    }

    #[napi(catch_unwind)]
    pub fn set_mount_version(&self, root: String, version: Option<String>) {
        let store = self.store();
        self.queue.submit(move |_| done(store.set_mount_version(&root, version.as_deref())));
    }

    #[napi(catch_unwind)]
    pub fn attachment(&self, root: String) {
        let store = self.store();
        self.queue.submit(move |_| store.attachment(&root)?.map_or(Ok(Reply::default()), value));
    }

    #[napi(catch_unwind)]
    pub fn set_attachment(&self, root: String, record: String) {
        let store = self.store();
        self.queue.submit(move |_| done(store.set_attachment(&root, &record)));
    }

    /// Does nothing, so its answer only says that the calls before it have been made.
    #[napi(catch_unwind)]
    pub fn pass(&self) {
        self.queue.submit(|_| Ok(Reply::default()));
    }

    #[napi(catch_unwind)]
    pub fn keep_open(&self) {
        let store = self.store();
        self.queue.submit(move |_| {
            store.keep_open();
            Ok(Reply::default())
        });
    }

    #[napi(catch_unwind)]
    pub fn release(&self) {
        let store = self.store();
        self.queue.submit(move |_| {
            store.release();
            Ok(Reply::default())
        });
    }
}

impl Workspace {
    pub(crate) fn store(&self) -> Arc<Store> {
        Arc::clone(&self.store)
    }
}

type Call = Box<dyn FnOnce(&mut Streams) -> Answer + Send>;

#[derive(Default)]
struct Queue {
    calls: Mutex<VecDeque<Call>>,
    /// The bytes that outcomes have announced and the caller has yet to take.
    contents: Mutex<VecDeque<Vec<u8>>>,
    /// The same for forks, by ticket.
    trees: Mutex<BTreeMap<u32, Arc<Store>>>,
    /// Locked while serving, so never on the Node thread.
    streams: Mutex<Streams>,
}

impl Queue {
    fn submit(&self, call: impl FnOnce(&mut Streams) -> Answer + Send + 'static) {
        self.calls.lock().push_back(Box::new(call));
    }

    fn serve(&self) -> Vec<FileOutcome> {
        let mut streams = self.streams.lock();
        let started = Instant::now();
        let mut outcomes = Vec::new();
        while outcomes.is_empty() || started.elapsed() < BATCH_TIME {
            let Some(call) = self.calls.lock().pop_front() else { break };
            let answer = catch_unwind(AssertUnwindSafe(|| call(&mut streams)));
            let panicked = |_| Err(Error::new("ERR_INTERNAL", "the store panicked").into());
            outcomes.push(match answer.unwrap_or_else(panicked) {
                Ok(Reply { json, bytes }) => {
                    let byte_length = bytes.as_ref().and_then(|bytes| bytes.len().try_into().ok());
                    self.contents.lock().extend(bytes);
                    FileOutcome { failure: None, json, byte_length }
                }
                Err(failure) => FileOutcome { failure: Some(failure), json: None, byte_length: None },
            });
        }
        outcomes
    }
}

/// The streams that are open between calls.
#[derive(Default)]
struct Streams {
    readers: HashMap<i64, Reader>,
    writers: HashMap<i64, Writer>,
    last_id: i64,
}

impl Streams {
    fn new_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    /// A reader that fails or reaches its end is not kept.
    fn read(&mut self, stream: i64, mut reader: Reader) -> Answer {
        let bytes = reader.read()?;
        if reader.remaining() == 0 {
            return Ok(bytes.into());
        }
        self.readers.insert(stream, reader);
        Ok(Reply { bytes: Some(bytes), ..value(stream)? })
    }
}

/// The application may change its bytes as soon as a call is queued.
pub(crate) fn copy_of(bytes: &[u8]) -> napi::Result<Vec<u8>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len()).map_err(refusal)?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

fn refusal(reason: impl std::fmt::Display) -> napi::Error {
    napi::Error::from_reason(format!("the request was not accepted: {reason}"))
}

fn closed() -> Error {
    Error::new("EBADF", "the stream is closed")
}
