//! Stacks for programs that recurse. What they use counts towards the memory limit, which sees only the heap.

use std::cell::RefCell;
use std::hint::black_box;

const RESERVE_BYTES: usize = 1 << 20;
const STEP_BYTES: usize = 8 << 20;
/// Only addresses, until it is used.
const LARGE_BYTES: usize = 512 << 20;

/// Never touched, so it takes no memory besides the stack's.
fn charge() -> Vec<u8> {
    black_box(Vec::with_capacity(STEP_BYTES))
}

/// For each level of a recursion.
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    if stacker::remaining_stack() > Some(RESERVE_BYTES) {
        return work();
    }
    let _charge = charge();
    stacker::grow(STEP_BYTES, work)
}

/// For a library's recursion, which can be watched with a [`Gauge`] but not wrapped.
pub fn with_large<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(LARGE_BYTES, work)
}

#[derive(Default)]
pub struct Gauge(RefCell<Vec<Vec<u8>>>);

impl Gauge {
    pub fn has_room(&self) -> bool {
        let (left, mut charges) = (stacker::remaining_stack().unwrap_or(LARGE_BYTES), self.0.borrow_mut());
        while charges.len() < LARGE_BYTES.saturating_sub(left) / STEP_BYTES {
            charges.push(charge());
        }
        left > STEP_BYTES
    }
}
