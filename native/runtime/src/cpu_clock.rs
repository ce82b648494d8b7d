//! A thread's CPU time, readable from other threads.

#![expect(unsafe_code, reason = "the standard library has no CPU clocks")]

use std::time::Duration;

/// Reads as zero once its thread has ended.
#[derive(Clone, Copy)]
pub(crate) struct CpuClock(Source);

#[cfg(target_os = "linux")]
type Source = libc::clockid_t;

#[cfg(target_os = "linux")]
impl CpuClock {
    pub(crate) fn of_this_thread() -> Self {
        let mut clock = libc::CLOCK_THREAD_CPUTIME_ID;
        // SAFETY: the thread is the calling one, and the pointer is to a local.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
        Self(clock)
    }

    pub(crate) fn read(self) -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a local, and a stale clock is only an error.
        unsafe { libc::clock_gettime(self.0, &raw mut time) };
        Duration::new(time.tv_sec.try_into().unwrap_or(0), time.tv_nsec.try_into().unwrap_or(0))
    }
}

#[cfg(target_os = "macos")]
type Source = libc::mach_port_t;

#[cfg(target_os = "macos")]
impl CpuClock {
    pub(crate) fn of_this_thread() -> Self {
        // SAFETY: the thread is the calling one.
        Self(unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) })
    }

    pub(crate) fn read(self) -> Duration {
        let mut count = libc::THREAD_BASIC_INFO_COUNT;
        // SAFETY: the structure is plain integers, `count` is its size, and a stale port is only an error.
        let info = unsafe {
            let mut info: libc::thread_basic_info = std::mem::zeroed();
            libc::thread_info(
                self.0,
                libc::THREAD_BASIC_INFO.cast_unsigned(),
                (&raw mut info).cast(),
                &raw mut count,
            );
            info
        };
        let micros =
            |time: libc::time_value_t| i64::from(time.seconds) * 1_000_000 + i64::from(time.microseconds);
        Duration::from_micros((micros(info.user_time) + micros(info.system_time)).try_into().unwrap_or(0))
    }
}
