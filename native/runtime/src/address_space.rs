//! V8 ends the process when it cannot map memory. So under `ulimit -v`, an isolate is made only if there is room.

#![expect(unsafe_code, reason = "the standard library neither reads limits nor reserves addresses")]

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use workcell_protocol::Fault;

/// For V8's range of machine code, and for what the rest of the process may need meanwhile.
const MARGIN_BYTES: usize = 768 << 20;

static IS_LIMITED: AtomicBool = AtomicBool::new(false);

/// What the isolates that exist may still grow by.
static PROMISED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// A helper cannot ask once it is locked in.
pub(crate) fn read_limit() {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    IS_LIMITED.store(limit.rlim_cur != libc::RLIM_INFINITY, Ordering::Relaxed);
}

/// An isolate's room to grow, until this is dropped.
pub(crate) struct Room(usize);

impl Drop for Room {
    fn drop(&mut self) {
        PROMISED_BYTES.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Calls `make` if every isolate, the new one included, could then reach its ceiling.
pub(crate) fn with_room<T>(
    memory_mb: u64,
    make: impl FnOnce() -> Result<T, Fault>,
) -> Result<(T, Room), Fault> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    if !IS_LIMITED.load(Ordering::Relaxed) {
        return Ok((make()?, Room(0)));
    }
    let _turn = ONE_AT_A_TIME.lock();
    let ceiling = usize::try_from(memory_mb).unwrap_or(usize::MAX).saturating_mul(1 << 20);
    if !can_map(ceiling.saturating_add(PROMISED_BYTES.load(Ordering::Relaxed) + MARGIN_BYTES)) {
        let message = format!(
            "The limit on address space (ulimit -v) leaves no room for an isolate of {memory_mb} MB. \
             Raise it, or lower maxMemoryMb or maxConcurrentRuns."
        );
        return Err(Fault::new("ERR_NO_ADDRESS_SPACE", message));
    }
    let isolate = make()?;
    PROMISED_BYTES.fetch_add(ceiling, Ordering::Relaxed);
    Ok((isolate, Room(ceiling)))
}

fn can_map(bytes: usize) -> bool {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    // SAFETY: the system chooses the place, and nothing else learns of it before it is unmapped.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0);
        start != libc::MAP_FAILED && libc::munmap(start, bytes) == 0
    }
}
