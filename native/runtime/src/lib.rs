//! Isolate threads, their warm pool and their event loop.

mod address_space;
mod agent;
mod control;
mod cpu_clock;
mod family;
mod inbox;
mod pool;
mod ports;
mod shutdown;
mod trouble;
mod units;

pub use family::ThreadLauncher;
pub use shutdown::{attach_to_node, note_exit_code};
pub use trouble::{Trouble, is_troubled, on_trouble};
pub use workcell_engine::check_v8_version;
