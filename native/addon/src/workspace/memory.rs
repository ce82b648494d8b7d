//! Tells V8 how much memory lies behind this thread's workspaces. To V8 each is a few bytes, so it would see
//! no reason to collect those that have been dropped.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use napi::Env;

thread_local! {
    /// Stores keep it current, from whichever thread writes to them or drops them.
    static HELD: Arc<AtomicI64> = Arc::default();
    static REPORTED: Cell<i64> = const { Cell::new(0) };
}

pub(super) fn total() -> Arc<AtomicI64> {
    HELD.with(Arc::clone)
}

pub(super) fn report(env: Env) -> napi::Result<()> {
    let held = HELD.with(|held| held.load(Ordering::Relaxed));
    match held - REPORTED.replace(held) {
        0 => Ok(()),
        change => env.adjust_external_memory(change).map(drop),
    }
}
