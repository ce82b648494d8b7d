//! Node tears V8 down as it exits, which no isolate of ours may outlive.

use std::cell::Cell;
use std::time::Duration;

use parking_lot::Mutex;

use crate::{address_space, pool};

/// How long the end of the process waits for isolates to stop.
const WAIT: Duration = Duration::from_millis(250);

static EXIT_CODE: Mutex<Option<i32>> = Mutex::new(None);

/// Call this on each Node thread that will launch runs. True the first time.
pub fn attach_to_node() -> bool {
    thread_local!(static IS_ATTACHED: Cell<bool> = const { Cell::new(false) });
    let is_first = !IS_ATTACHED.replace(true);
    if is_first {
        workcell_engine::attach_to_node();
        address_space::read_limit();
        pool::add_user();
        workcell_engine::at_node_exit(detach_from_node);
    }
    is_first
}

/// Tells us that the process is ending, and how.
pub fn note_exit_code(code: i32) {
    *EXIT_CODE.lock() = Some(code);
}

/// Runs after the application's exit listeners. An isolate that is quarantined or stuck would make the
/// rest of Node's teardown crash, so then the process ends here.
fn detach_from_node() {
    let have_all_stopped = pool::remove_user(WAIT);
    if let Some(code) = EXIT_CODE.lock().filter(|_| !have_all_stopped) {
        workcell_engine::exit_now(code);
    }
}
