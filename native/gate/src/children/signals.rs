//! The names of the operating system's signals.

use std::ffi::c_int;

use workcell_protocol::Fault;

macro_rules! named {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

const SENDABLE: &[(&str, c_int)] = named!(SIGINT SIGTERM SIGHUP SIGQUIT SIGKILL SIGUSR1 SIGUSR2);

/// The others that can end a process.
const FATAL: &[(&str, c_int)] = named!(
    SIGABRT SIGALRM SIGBUS SIGFPE SIGILL SIGIO SIGPIPE SIGPROF SIGSEGV SIGSYS SIGTRAP SIGVTALRM SIGXCPU SIGXFSZ
);

/// A signal that a guest may send.
pub(super) fn number(name: &str) -> Result<c_int, Fault> {
    // Only Windows has it, and there it terminates.
    let name = if name == "SIGBREAK" { "SIGTERM" } else { name };
    let found = SENDABLE.iter().find(|(known, _)| *known == name).map(|(_, number)| *number);
    found.ok_or_else(|| Fault::type_error("ERR_INVALID_ARG_VALUE", "That signal cannot be sent to a child."))
}

pub(super) fn name(number: c_int) -> String {
    let found = SENDABLE.iter().chain(FATAL).find(|(_, known)| *known == number);
    found.map_or_else(|| format!("SIG{number}"), |(name, _)| (*name).to_owned())
}
