//! The `Workspace` class: a queue of requests to one store, served on Node's thread pool.
//!
//! A request and its outcome are JSON, with file contents beside them. The caller keeps one `serve`
//! in flight while requests wait, so they take effect in order and an idle workspace holds nothing.

mod outcome;
mod request;
mod session;
mod teardown;

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use napi::bindgen_prelude::{AsyncTask, Uint8ArraySlice};
use napi::{Env, Task};
use napi_derive::napi;
use parking_lot::Mutex;
use workcell_store::{Durability, Store};

use outcome::{Failure, Reply};
use request::Request;
use session::Session;

/// One `serve` takes requests for this long, so a burst shares a thread hop and early ones do not wait.
const BATCH_TIME: Duration = Duration::from_millis(1);

#[napi]
pub struct Workspace {
    store: Arc<Store>,
    queue: Arc<Queue>,
}

struct Queue {
    requests: Mutex<VecDeque<(Request, Vec<u8>)>>,
    /// The bytes that outcomes have announced and the caller has yet to take.
    contents: Mutex<VecDeque<Vec<u8>>>,
    /// Locked while serving, so never on the Node thread.
    session: Mutex<Session>,
}

// napi hands arguments over by value.
#[allow(clippy::needless_pass_by_value)]
#[napi]
impl Workspace {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: Env, path: Option<String>, sync_every_write: bool) -> napi::Result<Self, &'static str> {
        let durability = if sync_every_write { Durability::Full } else { Durability::Normal };
        let store =
            Arc::new(Store::open(path.as_deref().map(Path::new), durability).map_err(outcome::thrown)?);
        teardown::close_with_this_thread(env, &store)
            .map_err(|error| napi::Error::new("ERR_INTERNAL", &error.reason))?;
        let session = Mutex::new(Session::new(Arc::clone(&store)));
        Ok(Self {
            store,
            queue: Arc::new(Queue { requests: Mutex::default(), contents: Mutex::default(), session }),
        })
    }

    #[napi(catch_unwind)]
    pub fn protect(&self, read_only_roots: Vec<String>) -> napi::Result<(), &'static str> {
        self.store().protect(&read_only_roots).map_err(outcome::thrown)
    }

    /// Copies `bytes`, since the application may change them as soon as this returns.
    #[napi(catch_unwind)]
    pub fn submit(&self, request: String, bytes: Option<&[u8]>) -> napi::Result<()> {
        let request = serde_json::from_str(&request).map_err(refusal)?;
        let bytes = bytes.unwrap_or_default();
        let mut copy = Vec::new();
        copy.try_reserve_exact(bytes.len()).map_err(refusal)?;
        copy.extend_from_slice(bytes);
        self.queue.requests.lock().push_back((request, copy));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn serve(&self) -> AsyncTask<Serve> {
        AsyncTask::new(Serve(Arc::clone(&self.queue)))
    }

    /// The caller allocates `target`, so that it belongs to the caller's realm.
    #[allow(unsafe_code, reason = "napi cannot know that nothing else uses the array")]
    #[napi(catch_unwind)]
    pub fn take_bytes(&self, mut target: Uint8ArraySlice<'_>) -> napi::Result<()> {
        let bytes = self.queue.contents.lock().pop_front().filter(|bytes| bytes.len() == target.len());
        let bytes = bytes.ok_or_else(|| refusal("no bytes of that length are waiting"))?;
        // SAFETY: the array is new and unshared, and no JavaScript runs until this returns.
        unsafe { target.as_mut() }.copy_from_slice(&bytes);
        Ok(())
    }
}

impl Workspace {
    pub(crate) fn store(&self) -> Arc<Store> {
        Arc::clone(&self.store)
    }
}

fn refusal(reason: impl std::fmt::Display) -> napi::Error {
    napi::Error::from_reason(format!("the request was not accepted: {reason}"))
}

pub struct Serve(Arc<Queue>);

impl Task for Serve {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        let Queue { requests, contents, session } = &*self.0;
        let mut session = session.lock();
        let started = Instant::now();
        let mut outcomes = Vec::new();
        while outcomes.is_empty() || started.elapsed() < BATCH_TIME {
            let Some((request, bytes)) = requests.lock().pop_front() else { break };
            let reply = catch_unwind(AssertUnwindSafe(|| session.perform(request, &bytes)));
            outcomes.push(match reply.unwrap_or_else(|_| Err(Failure::internal("the store panicked"))) {
                Ok(Reply { json, bytes }) => {
                    contents.lock().extend(bytes);
                    json
                }
                Err(failure) => failure.outcome(),
            });
        }
        Ok(format!("[{}]", outcomes.join(",")))
    }

    fn resolve(&mut self, _: Env, outcomes: String) -> napi::Result<String> {
        Ok(outcomes)
    }
}
