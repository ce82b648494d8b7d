//! Where threads run. In a virtual machine, Linux often keeps two that wake each other on one core while another idles.

use std::sync::LazyLock;

pub(crate) use system::{current, leave_for_idle_core};

pub(crate) static COUNT: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library neither tells nor chooses a thread's core")]
mod system {
    pub(crate) fn current() -> Option<usize> {
        // SAFETY: it takes no arguments, and touches no memory of ours.
        usize::try_from(unsafe { libc::sched_getcpu() }).ok()
    }

    /// Moves the calling thread off `core`, and then leaves it free to run anywhere again. False on a busy machine.
    pub(crate) fn leave_for_idle_core(core: usize) -> bool {
        const SIZE: usize = size_of::<libc::cpu_set_t>();
        if core >= 8 * SIZE || runnable_threads().is_none_or(|count| count > *super::COUNT) {
            return false;
        }
        // SAFETY: an all-zero set is valid, `core` is within it, and the pointers are to locals of that size.
        unsafe {
            let mut allowed: libc::cpu_set_t = std::mem::zeroed();
            if libc::sched_getaffinity(0, SIZE, &raw mut allowed) != 0 {
                return false;
            }
            let mut others = allowed;
            libc::CPU_CLR(core, &mut others);
            libc::sched_setaffinity(0, SIZE, &raw const others) == 0
                && libc::sched_setaffinity(0, SIZE, &raw const allowed) == 0
        }
    }

    /// On the whole machine, at this moment. A helper cannot read it.
    fn runnable_threads() -> Option<usize> {
        std::fs::read_to_string("/proc/loadavg").ok()?.split([' ', '/']).nth(3)?.parse().ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub(crate) fn current() -> Option<usize> {
        None
    }

    pub(crate) fn leave_for_idle_core(_: usize) -> bool {
        false
    }
}
