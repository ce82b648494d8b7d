//! The plain messages that an isolate and the gate exchange.

mod fault;
mod message;
mod module;
mod profile;
mod value;
pub mod wire;

pub use fault::Fault;
pub use message::{
    AgentId, BLOCKING_REQUEST, Callee, GateLink, Launch, Outcome, RequestId, RunLink, Stream, TOP_AGENT,
    ToAgent, ToGate, Usage, Worker,
};
pub use module::{Body, LineMap, Mapping, Module, Script};
pub use profile::{Policy, Profile};
pub use value::{Args, Value};
