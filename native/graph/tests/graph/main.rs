//! The loader, tested through its public API over files held in memory.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking")]

mod configured;
mod hostile;
mod imports;
mod support;
mod syntax;
mod typescript;
mod workers;
