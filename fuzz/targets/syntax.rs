//! Any text passes through oxc or is refused with a reason, in bounded time and memory.
//!
//! Text between two `§` is repeated, so that a short input can be a deep nest or a flood.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::fuzz_target;
use peak_alloc::PeakAlloc;
use workcell_loader::syntax::{self, Problem, Stop};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const REPEATS: usize = 300;
const MAX_TEXT_BYTES: usize = 1 << 16;
const MEMORY_PER_BYTE: usize = 256;
/// Even a short text may backtrack, or expand its enums, by a fixed amount.
const SPARE_MEMORY: usize = 128 << 20;

fn checked<T>(outcome: Result<T, Problem>) -> Option<T> {
    outcome.inspect_err(|problem| assert!(!matches!(problem, Problem::Internal(_)), "{problem:?}")).ok()
}

fuzz_target!(|bytes: &[u8]| {
    let given = String::from_utf8_lossy(bytes);
    let pieces = given.split('§').zip([1, REPEATS].into_iter().cycle());
    let text: String = pieces.map(|(piece, count)| piece.repeat(count)).collect();
    if text.len() > MAX_TEXT_BYTES {
        return;
    }
    let never: Stop = Arc::new(|| false);

    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    if let Some((_, map)) = checked(syntax::strip_types(&text, false, &never)) {
        assert!(map.0.is_sorted_by_key(|mapping| mapping.generated), "the line map is out of order");
    }
    checked(syntax::dynamic_imports(&text, &never));
    checked(syntax::allow_return(&text, false, &never));
    let used = HEAP.peak_usage() - before;
    assert!(used <= text.len() * MEMORY_PER_BYTE + SPARE_MEMORY, "{} bytes took {used}", text.len());
});
