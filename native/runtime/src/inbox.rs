//! The queue that an isolate's thread sleeps on.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use workcell_gate::spin::{CORES, Spinner};
use workcell_protocol::{Line, Listener};

/// Longer than a quick host function takes, and about what waking a sleeping core costs.
const SPIN: Duration = Duration::from_micros(100);

/// Agents that are not asleep.
static AWAKE: AtomicUsize = AtomicUsize::new(0);

/// Counts the calling agent as wanting a core for as long as this lives.
pub(crate) struct Awake(());

impl Awake {
    pub(crate) fn new() -> Self {
        AWAKE.fetch_add(1, Ordering::Relaxed);
        Self(())
    }

    pub(crate) fn if_core_is_free() -> Option<Self> {
        has_core_to_spare().then(Self::new)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        AWAKE.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Who is likely to send something soon.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expecting {
    Nobody,
    Gate,
    Agent,
}

pub(crate) struct Inbox<T> {
    queue: Mutex<VecDeque<T>>,
    arrival: Condvar,
    /// Set under the queue's lock. Read without it, as a hint, by the spinning thread.
    has_news: AtomicBool,
    spinner: Spinner,
    line: OnceLock<Arc<dyn Line>>,
    sleeps_on_line: AtomicBool,
}

impl<T> Inbox<T> {
    pub(crate) fn new() -> Self {
        Self {
            queue: Mutex::default(),
            arrival: Condvar::new(),
            has_news: false.into(),
            spinner: Spinner::default(),
            line: OnceLock::new(),
            sleeps_on_line: false.into(),
        }
    }

    pub(crate) fn push(&self, item: T) {
        self.announce(Some(item));
    }

    /// Ends a wait without a message.
    pub(crate) fn wake(&self) {
        self.announce(None);
    }

    fn announce(&self, item: Option<T>) {
        let mut queue = self.queue.lock();
        queue.extend(item);
        self.has_news.store(true, Ordering::SeqCst);
        drop(queue);
        if let Some(line) = self.line.get().filter(|_| self.sleeps_on_line.load(Ordering::SeqCst)) {
            line.ring();
        }
        self.arrival.notify_one();
    }

    /// From now on, its messages come over this socket.
    pub(crate) fn connect(&self, line: Arc<dyn Line>) {
        self.line.get_or_init(|| line);
    }

    /// Waits for news until `deadline`, and swaps all that has come into the empty `batch`.
    pub(crate) fn receive(&self, batch: &mut VecDeque<T>, deadline: Option<Instant>, expects: Expecting) {
        match self.line.get().filter(|_| expects == Expecting::Gate) {
            _ if expects == Expecting::Nobody || self.has_news() => {}
            Some(line) => line.lend(&mut |socket| self.wait_on(socket, deadline)),
            None if has_core_to_spare() => self.spin(deadline, || self.has_news()),
            None => {}
        }
        let mut queue = self.queue.lock();
        if !self.has_news() && is_before(deadline) {
            asleep(|| match deadline {
                Some(deadline) => drop(self.arrival.wait_until(&mut queue, deadline)),
                None => self.arrival.wait(&mut queue),
            });
        }
        self.has_news.store(false, Ordering::Relaxed);
        std::mem::swap(&mut *queue, batch);
    }

    fn has_news(&self) -> bool {
        self.has_news.load(Ordering::SeqCst)
    }

    fn wait_on(&self, socket: &mut dyn Listener, deadline: Option<Instant>) {
        if has_core_to_spare() {
            self.spin(deadline, || !socket.listen() || self.has_news());
        }
        // Only once, so that the messages of other runs do not add to this one's CPU time.
        self.sleeps_on_line.store(true, Ordering::SeqCst);
        let sleeps = !self.has_news() && is_before(deadline);
        if sleeps {
            asleep(|| socket.sleep(deadline));
        }
        self.sleeps_on_line.store(false, Ordering::SeqCst);
        if sleeps {
            socket.listen();
        }
    }

    fn spin(&self, deadline: Option<Instant>, has_come: impl FnMut() -> bool) {
        let left = deadline.map_or(SPIN, |deadline| deadline.saturating_duration_since(Instant::now()));
        if left >= SPIN && self.spinner.is_due() {
            self.spinner.spin(SPIN, has_come);
        }
    }
}

/// A spin needs one for whoever must answer.
fn has_core_to_spare() -> bool {
    AWAKE.load(Ordering::Relaxed) < *CORES
}

fn is_before(deadline: Option<Instant>) -> bool {
    deadline.is_none_or(|deadline| deadline > Instant::now())
}

fn asleep(sleep: impl FnOnce()) {
    AWAKE.fetch_sub(1, Ordering::Relaxed);
    sleep();
    AWAKE.fetch_add(1, Ordering::Relaxed);
}
