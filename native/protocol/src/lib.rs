//! The plain messages that an isolate and the gate exchange.

mod fault;
mod message;
mod module;
mod value;
pub mod wire;

pub use fault::Fault;
pub use message::{
    AgentId, Callee, GateLink, Launch, Outcome, RequestId, RunLink, Stream, TOP_AGENT, ToAgent, ToGate,
    Usage, Worker,
};
pub use module::{Body, LineMap, Mapping, Module, Script};
pub use value::{Args, Value};
