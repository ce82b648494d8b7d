//! Reports an isolate whose thread is lost, for a while or for good.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    /// V8 failed. The thread sleeps and its memory stays until the process ends.
    Quarantined,
    /// The run is over, but its thread is inside a built-in that cannot be interrupted.
    Stuck,
}

static LISTENER: OnceLock<fn(Trouble)> = OnceLock::new();
static HAS_HAD_TROUBLE: AtomicBool = AtomicBool::new(false);
static SUSPECTS: AtomicUsize = AtomicUsize::new(0);

/// Whether a thread has been lost, or one may be about to be.
pub fn is_troubled() -> bool {
    SUSPECTS.load(Ordering::Relaxed) > 0 || HAS_HAD_TROUBLE.load(Ordering::Relaxed)
}

/// A thread that has yet to leave a run which has ended without it. It takes seconds to learn if it will.
pub(crate) struct Suspect(());

impl Suspect {
    pub(crate) fn new() -> Self {
        SUSPECTS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for Suspect {
    fn drop(&mut self) {
        SUSPECTS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Only the first listener counts. It is called on any thread, and must not block.
pub fn on_trouble(listener: fn(Trouble)) {
    LISTENER.get_or_init(|| listener);
}

pub(crate) fn report(trouble: Trouble) {
    HAS_HAD_TROUBLE.store(true, Ordering::Relaxed);
    if let Some(listener) = LISTENER.get() {
        listener(trouble);
    }
}
