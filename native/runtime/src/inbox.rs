//! The queue that an isolate's thread sleeps on.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::cores;

/// Longer than a quick host function takes, and about what waking a sleeping core costs.
const SPIN: Duration = Duration::from_micros(100);

/// After this many spins in vain, only one wait in that many tries again.
const MAX_MISSES: u32 = 16;
/// Changing cores costs what several dozen calls gain by it, so only an exchange this long tries.
const WAITS_PER_MOVE: u32 = 64;
const NO_CORE: usize = usize::MAX;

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
        (AWAKE.load(Ordering::Relaxed) < *cores::COUNT).then(Self::new)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        AWAKE.fetch_sub(1, Ordering::Relaxed);
    }
}

pub(crate) struct Inbox<T> {
    queue: Mutex<VecDeque<T>>,
    arrival: Condvar,
    /// Set under the queue's lock. Read without it, as a hint, by the spinning thread.
    has_news: AtomicBool,
    misses: AtomicU32,
    /// Where the last message was sent from.
    sender_core: AtomicUsize,
    waits_on_senders_core: AtomicU32,
}

impl<T> Inbox<T> {
    pub(crate) fn new() -> Self {
        Self {
            queue: Mutex::default(),
            arrival: Condvar::new(),
            has_news: false.into(),
            misses: 0.into(),
            sender_core: NO_CORE.into(),
            waits_on_senders_core: 0.into(),
        }
    }

    pub(crate) fn push(&self, item: T) {
        self.sender_core.store(cores::current().unwrap_or(NO_CORE), Ordering::Relaxed);
        self.announce(Some(item));
    }

    /// Ends a wait without a message.
    pub(crate) fn wake(&self) {
        self.announce(None);
    }

    fn announce(&self, item: Option<T>) {
        let mut queue = self.queue.lock();
        queue.extend(item);
        self.has_news.store(true, Ordering::Relaxed);
        drop(queue);
        self.arrival.notify_one();
    }

    /// Waits for news until `deadline`, and swaps all that has come into the empty `batch`.
    pub(crate) fn receive(&self, batch: &mut VecDeque<T>, deadline: Option<Instant>, expects_reply: bool) {
        if expects_reply && !self.has_news.load(Ordering::Relaxed) {
            self.spin(deadline);
        }
        let mut queue = self.queue.lock();
        if !self.has_news.load(Ordering::Relaxed) && deadline.is_none_or(|deadline| deadline > Instant::now())
        {
            AWAKE.fetch_sub(1, Ordering::Relaxed);
            match deadline {
                Some(deadline) => drop(self.arrival.wait_until(&mut queue, deadline)),
                None => self.arrival.wait(&mut queue),
            }
            AWAKE.fetch_add(1, Ordering::Relaxed);
        }
        self.has_news.store(false, Ordering::Relaxed);
        std::mem::swap(&mut *queue, batch);
    }

    /// Spins only while a core is left for whoever must answer, and gives up on slow answerers.
    fn spin(&self, deadline: Option<Instant>) {
        if AWAKE.load(Ordering::Relaxed) >= *cores::COUNT || !self.get_clear_of_sender() {
            return;
        }
        let misses = self.misses.fetch_add(1, Ordering::Relaxed);
        if misses >= MAX_MISSES && !misses.is_multiple_of(MAX_MISSES) {
            return;
        }
        let limit = Instant::now() + SPIN;
        let limit = deadline.map_or(limit, |deadline| deadline.min(limit));
        while Instant::now() < limit {
            if self.has_news.load(Ordering::Relaxed) {
                return self.misses.store(0, Ordering::Relaxed);
            }
            std::hint::spin_loop();
        }
    }

    /// False while this thread is on the core that last answered it, where a spin only keeps the answer away.
    fn get_clear_of_sender(&self) -> bool {
        let core = self.sender_core.load(Ordering::Relaxed);
        if cores::current() != Some(core) {
            return true;
        }
        let waits = self.waits_on_senders_core.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
        waits.is_multiple_of(WAITS_PER_MOVE) && cores::leave_for_idle_core(core)
    }
}
