//! What a store does between calls: it sweeps, and lets go of a file that a late call opened.
//! The thread for this exists only while there is such work.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use crate::store::State;

/// A borrowed file stays open for this long without a call, so that a series of calls opens it once.
const BORROWED_TIME: Duration = Duration::from_millis(100);

/// `state` is what `shared` holds.
pub fn start_if_needed(shared: &Arc<Mutex<State>>, state: &mut State) {
    if state.has_upkeep_thread || !needs_upkeep(state) {
        return;
    }
    let shared = Arc::downgrade(shared);
    let thread = std::thread::Builder::new().name("workcell-upkeep".into()).spawn(move || {
        while let Some(pause) = take_turn(&shared) {
            std::thread::sleep(pause);
        }
    });
    // Without a thread, the next call tries again.
    state.has_upkeep_thread = thread.is_ok();
}

fn needs_upkeep(state: &State) -> bool {
    state.database.is_some() && (state.is_borrowed || state.pins.has_garbage.get())
}

/// Gives the time until the next turn, if there is to be one.
fn take_turn(shared: &Weak<Mutex<State>>) -> Option<Duration> {
    let shared = shared.upgrade()?;
    let mut state = shared.lock();
    let started = Instant::now();
    if state.is_borrowed && state.last_borrowed.is_none_or(|last| started - last >= BORROWED_TIME) {
        state.close();
    }
    state.sweep();
    state.has_upkeep_thread = needs_upkeep(&state);
    // Calls get at least half of the time.
    let pause = if state.pins.has_garbage.get() { started.elapsed() } else { BORROWED_TIME / 4 };
    let next = state.has_upkeep_thread.then_some(pause);
    MutexGuard::unlock_fair(state);
    next
}
