//! The thread that serves deadlines, and the way off threads that must not block.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{Notify, oneshot};
use workcell_protocol::Fault;

use crate::threads;

static RUNTIME: OnceCell<Handle> = OnceCell::new();
static ALARMS: Mutex<Alarms> = Mutex::new(Alarms { by_time: BTreeMap::new(), count: 0, next_look: None });
static EARLIER_ALARM: Notify = Notify::const_new();

thread_local! {
    static MAY_BLOCK: Cell<bool> = const { Cell::new(false) };
}

/// Starts that thread, and one for slow work, if need be. Alarms ring only once this has succeeded.
pub fn runtime() -> Result<&'static Handle, Fault> {
    let start = || -> std::io::Result<Handle> {
        threads::ensure_one()?;
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        std::thread::Builder::new()
            .name("workcell-clock".into())
            .spawn(move || runtime.block_on(ring_alarms()))?;
        Ok(handle)
    };
    RUNTIME.get_or_try_init(start).map_err(|error| {
        Fault::new("ERR_NO_THREAD", format!("workcell could not start its threads: {error}"))
    })
}

/// Declares that the gate may use this thread for slow work such as SQLite.
pub fn allow_blocking() {
    MAY_BLOCK.set(true);
}

/// The same, only during `work`.
pub fn allowing_blocking(work: impl FnOnce()) {
    let before = MAY_BLOCK.replace(true);
    work();
    MAY_BLOCK.set(before);
}

/// Takes that back, for a thread that must do as little as it can from now on.
pub fn forbid_blocking() {
    MAY_BLOCK.set(false);
}

pub fn may_block() -> bool {
    MAY_BLOCK.get()
}

/// Does slow work here if this thread allows it, and otherwise on one that does.
pub fn blocking(work: impl FnOnce() + Send + 'static) {
    if may_block() { work() } else { elsewhere(work) }
}

/// Does slow work on another thread.
pub fn elsewhere(work: impl FnOnce() + Send + 'static) {
    if let Err(work) = threads::submit(Box::new(work)) {
        work();
    }
}

/// The same for a task. Tokio's `spawn_blocking` panics when the system will start no thread.
pub(crate) fn awaited<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> oneshot::Receiver<T> {
    let (sender, receiver) = oneshot::channel();
    elsewhere(move || drop(sender.send(work())));
    receiver
}

/// The real clock, in epoch milliseconds.
pub fn epoch_ms() -> i64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    i64::try_from(elapsed.as_millis()).unwrap_or(i64::MAX)
}

type AlarmKey = (Instant, u64);

struct Alarms {
    by_time: BTreeMap<AlarmKey, Box<dyn FnOnce() + Send>>,
    count: u64,
    /// An alarm later than this need not wake the thread, so a typical run never does.
    next_look: Option<Instant>,
}

/// A pending call. Dropping it cancels the call.
#[derive(Debug)]
#[must_use]
pub struct Alarm(AlarmKey);

impl Alarm {
    /// `ring` runs on the thread of all deadlines, so it must not block.
    pub fn at(time: Instant, ring: impl FnOnce() + Send + 'static) -> Self {
        let mut alarms = ALARMS.lock();
        alarms.count += 1;
        let key = (time, alarms.count);
        alarms.by_time.insert(key, Box::new(ring));
        if alarms.next_look.is_none_or(|look| time < look) {
            alarms.next_look = Some(time);
            EARLIER_ALARM.notify_one();
        }
        Self(key)
    }

    pub fn after(delay: Duration, ring: impl FnOnce() + Send + 'static) -> Self {
        Self::at(Instant::now() + delay, ring)
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // Bound first, so that what the callback holds is dropped outside the lock.
        let _cancelled = { ALARMS.lock().by_time.remove(&self.0) };
    }
}

/// Takes the first alarm that is due, or gives the time to look again.
fn take_due() -> Result<Box<dyn FnOnce() + Send>, Option<Instant>> {
    let alarms = &mut *ALARMS.lock();
    let now = Instant::now();
    if let Some(first) = alarms.by_time.first_entry().filter(|first| first.key().0 <= now) {
        return Ok(first.remove());
    }
    let first = alarms.by_time.keys().next().map(|key| key.0);
    // The look planned for a cancelled alarm is kept, or the next one set would wake us again.
    let planned = alarms.next_look.filter(|look| *look > now);
    alarms.next_look = first.into_iter().chain(planned).min();
    Err(alarms.next_look)
}

async fn ring_alarms() {
    loop {
        match take_due() {
            Ok(ring) => drop(catch_unwind(AssertUnwindSafe(ring))),
            Err(Some(look)) => drop(tokio::time::timeout_at(look.into(), EARLIER_ALARM.notified()).await),
            Err(None) => EARLIER_ALARM.notified().await,
        }
    }
}

pub(crate) type Job = Box<dyn FnOnce() + Send>;

/// Slow work done one job at a time, so that whoever queues it cannot take every thread.
#[derive(Default)]
pub(crate) struct Serial {
    /// `None` while nobody is working through it.
    queue: Arc<Mutex<Option<VecDeque<Job>>>>,
}

impl Serial {
    pub(crate) fn waiting(&self) -> usize {
        self.queue.lock().as_ref().map_or(0, VecDeque::len)
    }

    pub(crate) fn push(&self, job: impl FnOnce() + Send + 'static) {
        self.add(Box::new(job), may_block());
    }

    /// For a caller that may hold a lock which the job takes.
    pub(crate) fn push_elsewhere(&self, job: impl FnOnce() + Send + 'static) {
        self.add(Box::new(job), false);
    }

    fn add(&self, job: Job, may_work_here: bool) {
        let mut queue = self.queue.lock();
        let is_attended = queue.is_some();
        queue.get_or_insert_default().push_back(job);
        drop(queue);
        if is_attended {
            return;
        }
        let queue = Arc::clone(&self.queue);
        let next = move || {
            let mut queue = queue.lock();
            queue.as_mut()?.pop_front().or_else(|| queue.take().and(None))
        };
        let work = move || std::iter::from_fn(next).for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))));
        if may_work_here { work() } else { elsewhere(work) }
    }
}
