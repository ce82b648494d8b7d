//! One process, from its start until it is reaped. `SIGCHLD` is libuv's, so nothing here depends on it.

#![expect(unsafe_code, reason = "std signals and reaps only the processes that it has started")]

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Once;
use std::time::{Duration, Instant};

use libc::pid_t;
use parking_lot::Mutex;
use tokio::io::unix::AsyncFd;
use tokio::sync::OwnedSemaphorePermit;

/// How often to look for an exit where the system cannot announce it.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How long the application's exit waits for killed children to die.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// An id in here cannot have been given to another process, so it is safe to signal.
static UNREAPED: Mutex<BTreeSet<pid_t>> = Mutex::new(BTreeSet::new());

pub(super) struct Process {
    pub(super) pid: pid_t,
    /// Becomes readable at the exit.
    pidfd: Option<AsyncFd<OwnedFd>>,
    /// Its place under `run.maxChildren`, until it is reaped.
    slot: Option<OwnedSemaphorePermit>,
}

impl Process {
    pub(super) fn start(
        slot: OwnedSemaphorePermit,
        make: impl FnOnce() -> io::Result<pid_t>,
    ) -> io::Result<Self> {
        static AT_EXIT: Once = Once::new();
        // SAFETY: the function takes nothing and does not unwind.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(end_all) });
        let mut unreaped = UNREAPED.lock();
        let pid = make()?;
        unreaped.insert(pid);
        Ok(Self { pid, pidfd: open_pidfd(pid), slot: Some(slot) })
    }

    /// Does nothing to a process that has been reaped.
    pub(super) fn signal(&self, signal: c_int) -> io::Result<()> {
        let unreaped = UNREAPED.lock();
        if self.slot.is_some() && unreaped.contains(&self.pid) { send(self.pid, signal) } else { Ok(()) }
    }

    /// Gives the status once. There is none if other code in the application has reaped the process.
    pub(super) async fn wait(&mut self) -> Option<ExitStatus> {
        while self.slot.is_some() {
            if let Some(outcome) = self.try_reap() {
                (self.slot, self.pidfd) = (None, None);
                return outcome.ok();
            }
            // Announced only once, though a debugger can keep the process from us for longer.
            match &self.pidfd {
                Some(pidfd) => {
                    _ = pidfd.readable().await;
                    self.pidfd = None;
                }
                None => tokio::time::sleep(POLL_INTERVAL).await,
            }
        }
        None
    }

    fn try_reap(&self) -> Option<io::Result<ExitStatus>> {
        let mut unreaped = UNREAPED.lock();
        reap(self.pid).inspect(|_| _ = unreaped.remove(&self.pid))
    }
}

fn send(pid: pid_t, signal: c_int) -> io::Result<()> {
    // SAFETY: it takes no pointer.
    if unsafe { libc::kill(pid, signal) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// `None` while the process runs.
fn reap(pid: pid_t) -> Option<io::Result<ExitStatus>> {
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    match unsafe { libc::waitpid(pid, &raw mut status, libc::WNOHANG) } {
        0 => None,
        -1 => Some(Err(io::Error::last_os_error())),
        _ => Some(Ok(ExitStatus::from_raw(status))),
    }
}

#[cfg(target_os = "linux")]
fn open_pidfd(pid: pid_t) -> Option<AsyncFd<OwnedFd>> {
    use std::os::fd::FromRawFd;

    // SAFETY: it takes no pointer.
    let fd =
        c_int::try_from(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) }).ok().filter(|fd| *fd >= 0)?;
    // SAFETY: the descriptor is new, and the `AsyncFd` owns it for as long as it is registered.
    unsafe { AsyncFd::register_with_interest(OwnedFd::from_raw_fd(fd), tokio::io::Interest::READABLE) }.ok()
}

#[cfg(not(target_os = "linux"))]
fn open_pidfd(_: pid_t) -> Option<AsyncFd<OwnedFd>> {
    None
}

/// Leaves no zombie for an init process that may never reap it.
extern "C" fn end_all() {
    let Some(mut unreaped) = UNREAPED.try_lock_for(EXIT_PATIENCE) else { return };
    unreaped.retain(|pid| send(*pid, libc::SIGKILL).is_ok());
    let deadline = Instant::now() + EXIT_PATIENCE;
    while !unreaped.is_empty() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
        unreaped.retain(|pid| reap(*pid).is_none());
    }
}
