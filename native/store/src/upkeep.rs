//! What a store does between calls: it sweeps, gives back free space, and lets go of a file that a late call opened.
//! The thread for this exists only while there is such work.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use crate::database::Database;
use crate::store::State;

/// A borrowed file stays open for this long without a call, so that a series of calls opens it once.
const BORROWED_TIME: Duration = Duration::from_millis(100);

/// Free pages are given back once nothing has been deleted for this long, since a busy workspace reuses them.
const QUIET_TIME: Duration = Duration::from_secs(1);
/// Or this long after the first deletion.
const MAX_LINGER_TIME: Duration = Duration::from_secs(30);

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
    state.database.is_some()
        && (state.is_borrowed || state.pins.has_garbage.get() || state.pins.deletions.get().is_some())
}

/// Gives the time until the next turn, if there is to be one.
fn take_turn(shared: &Weak<Mutex<State>>) -> Option<Duration> {
    let shared = shared.upgrade()?;
    let mut state = shared.lock();
    let started = Instant::now();
    let is_backing_up = state.database.as_ref().is_some_and(Database::is_held_still);
    if state.is_borrowed
        && !is_backing_up
        && state.last_borrowed.is_none_or(|last| started - last >= BORROWED_TIME)
    {
        state.close();
    }
    let is_due = |(first, last)| {
        started - last >= QUIET_TIME || started - first >= MAX_LINGER_TIME || state.is_borrowed
    };
    let shrinks =
        state.database.is_some() && !is_backing_up && state.pins.deletions.get().is_some_and(is_due);
    if state.pins.has_garbage.get() {
        state.sweep();
    } else if shrinks {
        state.shrink();
    }
    state.has_upkeep_thread = needs_upkeep(&state);
    // Calls get at least half of the time.
    let pause = if shrinks || state.pins.has_garbage.get() { started.elapsed() } else { BORROWED_TIME / 4 };
    let next = state.has_upkeep_thread.then_some(pause);
    MutexGuard::unlock_fair(state);
    next
}
