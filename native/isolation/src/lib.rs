//! Runs isolates and shells in sandboxed helper processes.
//!
//! The gate stays in the application. A helper is a Node process, because V8 lives there, that gives up
//! everything but one socket and then serves runs with the same runtime as thread isolation.

mod flood;
mod helper;
mod launcher;
mod locale;
mod receiver;
mod remote_run;
mod sender;
mod serve;
mod shell;
#[cfg(test)]
mod tests;
mod watch;

pub use helper::HelperCommand;
pub use launcher::ProcessLauncher;
pub use locale::set_default_locale;
pub use serve::{report_taint, serve};
pub use shell::ShellLauncher;
