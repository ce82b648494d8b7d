//! Isolate threads, their warm pool and their event loop.

mod agent;
mod control;
mod cpu_clock;
mod inbox;
mod pool;
mod shutdown;
mod trouble;
mod units;

pub use pool::ThreadLauncher;
pub use shutdown::{attach_to_node, note_exit_code};
pub use trouble::{Trouble, on_trouble};
