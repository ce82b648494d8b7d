//! Ends the run for its memory, its CPU time or the gate's word, whatever the interpreter is doing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::time::{ClockId, clock_gettime};
use workcell_protocol::{Fault, Outcome, Usage};

use crate::link;

const LOOK_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// What the system's allocator adds to each block.
const BLOCK_OVERHEAD: usize = 16;

/// The gate stops a script by closing its side for writing.
#[cfg(target_os = "linux")]
const HANG_UP: PollFlags = PollFlags::RDHUP;
#[cfg(not(target_os = "linux"))]
const HANG_UP: PollFlags = PollFlags::HUP;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static CEILING: AtomicUsize = AtomicUsize::new(usize::MAX);
static CPU_BUDGET: OnceLock<Duration> = OnceLock::new();

struct Metered;

#[global_allocator]
static ALLOCATOR: Metered = Metered;

#[expect(unsafe_code, reason = "only the allocator sees all that the interpreter holds")]
// SAFETY: every call is passed on unchanged to the system's allocator.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        charge(layout.size() + BLOCK_OVERHEAD);
        // SAFETY: the caller's promises are those that it needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size() + BLOCK_OVERHEAD, Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        HELD.fetch_sub(layout.size(), Relaxed);
        charge(size);
        // SAFETY: as above.
        unsafe { System.realloc(block, layout, size) }
    }
}

fn charge(bytes: usize) {
    let held = HELD.fetch_add(bytes, Relaxed).saturating_add(bytes);
    if held <= PEAK.load(Relaxed) {
        return;
    }
    let ceiling = CEILING.load(Relaxed);
    PEAK.fetch_max(held.min(ceiling), Relaxed);
    if held > ceiling {
        lift();
        link::end(Outcome::Failed(Fault::memory_limit(ceiling as u64 >> 20)));
    }
}

pub fn impose(memory_mb: u64, cpu_budget: Option<Duration>) {
    CEILING.store(usize::try_from(memory_mb.saturating_mul(1 << 20)).unwrap_or(usize::MAX), Relaxed);
    if let Some(budget) = cpu_budget {
        _ = CPU_BUDGET.set(cpu_time() + budget);
    }
}

/// Makes room for the last message, and gives what the run has used.
pub fn lift() -> Usage {
    CEILING.store(usize::MAX, Relaxed);
    Usage { cpu: cpu_time(), peak_memory_bytes: PEAK.load(Relaxed) as u64 }
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// Returns only if the thread of the interpreter has panicked.
pub fn watch(shell: &JoinHandle<()>) -> io::Result<()> {
    let socket = link::socket().ok_or(io::ErrorKind::NotConnected)?;
    while !shell.is_finished() {
        if poll(&mut [PollFd::new(socket, HANG_UP)], Some(&LOOK_INTERVAL)) == Ok(1) {
            link::end(Outcome::Stopped(None));
        }
        if CPU_BUDGET.get().is_some_and(|budget| cpu_time() > *budget) {
            let message = "The script exceeded its CPU time limit. The maxCpuMs option raises this limit.";
            link::end(Outcome::Failed(Fault::new("ERR_CPU_LIMIT", message)));
        }
    }
    Ok(())
}
