//! The plain messages that an isolate and the gate exchange.

mod fault;
mod module;

pub use fault::Fault;
pub use module::{Body, LineMap, Mapping, Module, Script};
