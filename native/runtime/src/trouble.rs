//! Reports an isolate whose thread is lost, for a while or for good.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    /// V8 failed. The thread sleeps and its memory stays until the process ends.
    Quarantined,
    /// The run is over, but its thread is inside a built-in that cannot be interrupted.
    Stuck,
}

static LISTENER: OnceLock<fn(Trouble)> = OnceLock::new();
static HAS_HAD_TROUBLE: AtomicBool = AtomicBool::new(false);

pub fn has_had_trouble() -> bool {
    HAS_HAD_TROUBLE.load(Ordering::Relaxed)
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
