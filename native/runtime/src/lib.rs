//! Isolate threads, their warm pool and their event loop.

mod agent;
mod control;
mod cpu_clock;
mod inbox;
mod pool;
mod units;

pub use pool::{ThreadLauncher, attach_to_node};
