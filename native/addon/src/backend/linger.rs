//! Keeps Node's thread awake for a moment after it has answered a guest that calls again at once.
//! Going to sleep and being woken costs more than the rest of a call.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// About twice what a guest takes from an answer to its next call.
const WAIT: Duration = Duration::from_micros(30);

/// Node's event loop gets a turn at least once in this many answers.
const MAX_STREAK: u32 = 32;

/// Each wait in vain doubles the number of answers that go without one, up to this.
const MAX_REST: u32 = 256;

static HAS_SECOND_CORE: LazyLock<bool> =
    LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));

/// Of all runs, so that waiting for one never holds up another.
static NOTICES_SENT: AtomicU64 = AtomicU64::new(0);

pub(super) fn count_notice() {
    NOTICES_SENT.fetch_add(1, Relaxed);
}

/// One run's habits. Only Node's thread uses it.
#[derive(Default)]
pub(super) struct Linger {
    answers: AtomicU32,
    /// No wait follows an answer before this one.
    resumes_at: AtomicU32,
    rest: AtomicU32,
    notices_at_answer: AtomicU64,
    is_planned: AtomicBool,
}

impl Linger {
    /// Called just before an answer. True if a [`wait`](Self::wait) should follow it.
    pub(super) fn plan(&self) -> bool {
        let earlier = self.answers.fetch_add(1, Relaxed);
        self.notices_at_answer.store(NOTICES_SENT.load(Relaxed), Relaxed);
        earlier >= self.resumes_at.load(Relaxed)
            && !earlier.is_multiple_of(MAX_STREAK)
            && *HAS_SECOND_CORE
            && !self.is_planned.swap(true, Relaxed)
    }

    pub(super) fn wait(&self) {
        self.is_planned.store(false, Relaxed);
        let (before, limit) = (self.notices_at_answer.load(Relaxed), Instant::now() + WAIT);
        while NOTICES_SENT.load(Relaxed) == before {
            if Instant::now() >= limit {
                let rest = (2 * self.rest.load(Relaxed)).clamp(1, MAX_REST);
                self.rest.store(rest, Relaxed);
                return self.resumes_at.store(self.answers.load(Relaxed).saturating_add(rest), Relaxed);
            }
            std::hint::spin_loop();
        }
        self.rest.store(0, Relaxed);
    }
}
