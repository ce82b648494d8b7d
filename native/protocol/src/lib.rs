//! The plain messages that an isolate and the gate exchange.

pub mod builtins;
mod fault;
mod message;
mod module;
mod profile;
mod value;
pub mod wire;

pub use fault::{Fault, Uncaught};
pub use message::{
    AgentId, BLOCKING_REQUEST, Callee, GateLink, Journaling, Launch, Line, Listener, Outcome, Region,
    RequestId, RunLink, Stream, TOP_AGENT, ToAgent, ToGate, Turn, Usage, Worker,
};
pub use module::{
    Catalog, Digest, Entry, Format, GraphLimits, LENT_ROOT, Language, LineMap, Mapping, Rejection, Script,
};
pub use profile::{Policy, Profile};
pub use value::{Args, Value};
