//! Runs isolates in sandboxed helper processes.
//!
//! The gate stays in the application. A helper is a Node process, because V8 lives there, that gives up
//! everything but one socket and then serves runs with the same runtime as thread isolation.

mod channel;
mod helper;
mod launcher;
mod remote_run;
mod sandbox;
mod serve;

pub use helper::HelperCommand;
pub use launcher::ProcessLauncher;
pub use serve::{report_taint, serve};
