//! V8 answers some guest mistakes by crashing on purpose. While a guest's thread is inside V8, that signal
//! quarantines the isolate. Anywhere else it goes to whoever had it before, as if we were not here: our own
//! code may hold a lock, and to park its thread would turn a crash into a silent hang.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::{Once, OnceLock};

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGTRAP, "SIGTRAP"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
];

const SIGNAL_STACK_BYTES: usize = 256 << 10;

static PREVIOUS: [OnceLock<libc::sigaction>; SIGNALS.len()] = [const { OnceLock::new() }; SIGNALS.len()];

thread_local!(static IS_INSIDE_V8: Cell<bool> = const { Cell::new(false) });

/// For a call into V8 that can run guest code or collect garbage.
pub(crate) fn inside_v8<T>(call: impl FnOnce() -> T) -> T {
    let _before = Whereabouts(IS_INSIDE_V8.replace(true));
    call()
}

/// For our own code, when V8 has called back.
pub(crate) fn outside_v8<T>(call: impl FnOnce() -> T) -> T {
    let _before = Whereabouts(IS_INSIDE_V8.replace(false));
    call()
}

/// Puts the flag back, also when a panic unwinds.
struct Whereabouts(bool);

impl Drop for Whereabouts {
    fn drop(&mut self) {
        IS_INSIDE_V8.set(self.0);
    }
}

/// Room for the handler, which may have to run because the thread's own stack is used up.
struct SignalStack(Box<[MaybeUninit<u8>]>);

impl SignalStack {
    fn new() -> Self {
        let mut stack = Self(Box::new_uninit_slice(SIGNAL_STACK_BYTES));
        stack.register(0);
        stack
    }

    fn register(&mut self, ss_flags: c_int) {
        let stack = libc::stack_t { ss_sp: self.0.as_mut_ptr().cast(), ss_flags, ss_size: self.0.len() };
        // SAFETY: the memory is ours, and is unregistered before it is freed.
        unsafe { libc::sigaltstack(&raw const stack, null_mut()) };
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        self.register(libc::SS_DISABLE);
    }
}

/// Prepares the calling thread, and the process if this is the first.
pub(crate) fn guard_this_thread() {
    static INSTALL: Once = Once::new();
    thread_local!(static STACK: SignalStack = SignalStack::new());
    STACK.with(|_| {});
    INSTALL.call_once(|| {
        for ((signal, _), previous) in SIGNALS.into_iter().zip(&PREVIOUS) {
            // SAFETY: an all-zero `sigaction` is valid, and the pointers are to locals.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, null_mut(), &raw mut action);
                previous.get_or_init(|| action);
                action.sa_sigaction = handle as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
                libc::sigaction(signal, &raw const action, null_mut());
            }
        }
    });
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(index) = SIGNALS.iter().position(|known| known.0 == signal) else { return };
    // V8 leaves the bounds of a WebAssembly memory for the processor to check.
    if IS_INSIDE_V8.get()
        // SAFETY: these are the kernel's arguments.
        && unsafe { crate::bridge::handle_wasm_trap(signal, info as usize, context as usize) }
    {
        return;
    }
    // SAFETY: the kernel passes a valid `info`.
    if IS_INSIDE_V8.get() && unsafe { is_own_crash(&*info) } {
        crate::isolate::quarantine_current(SIGNALS[index].1);
    }
    let Some(previous) = PREVIOUS[index].get() else { return };
    // SAFETY: the previous handler is called as its flags say that it was declared.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_IGN => {}
            libc::SIG_DFL => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                if previous.sa_flags & libc::SA_RESETHAND != 0 {
                    libc::signal(signal, libc::SIG_DFL);
                }
                std::mem::transmute::<usize, extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)>(
                    handler,
                )(signal, info, context);
            }
            handler => std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// False for a signal that was sent to the process, and that only happened to land on this thread.
fn is_own_crash(info: &libc::siginfo_t) -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: a signal from `raise` or `abort` has a sender.
    return info.si_code > 0
        || (info.si_code == libc::SI_TKILL && unsafe { info.si_pid() == libc::getpid() });
    #[cfg(not(target_os = "linux"))]
    return info.si_pid == 0 || u32::try_from(info.si_pid) == Ok(std::process::id());
}
