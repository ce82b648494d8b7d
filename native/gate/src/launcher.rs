use std::sync::Arc;

use workcell_protocol::{Fault, GateLink, Launch, RunLink};

/// Loads and records a run, given the way to its agents or the reason why there is none.
/// It may block. `None` means that the run was refused, and its isolate is still unused.
pub type Prepare =
    Box<dyn FnOnce(Result<Arc<dyn RunLink>, Fault>) -> Option<(Launch, Arc<dyn GateLink>)> + Send>;

/// Where isolates live.
pub trait Launcher: Send + Sync {
    /// Gets an isolate with this ceiling ready, since a run is likely to come.
    fn warm(&self, memory_mb: u64);

    /// Calls `prepare` on another thread, and starts the agent that it describes.
    fn launch(&self, memory_mb: u64, prepare: Prepare);
}
