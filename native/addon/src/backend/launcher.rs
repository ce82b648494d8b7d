use workcell_gate::{Launcher, Prepare};
use workcell_isolation::ProcessLauncher;
use workcell_runtime::ThreadLauncher;

/// Runs isolates in this process until a guest has cost it a thread, so that such losses cannot add up.
pub(super) struct ThreadsUntilTrouble(pub(super) ProcessLauncher);

impl ThreadsUntilTrouble {
    fn current(&self) -> &dyn Launcher {
        if workcell_runtime::is_troubled() { &self.0 } else { &ThreadLauncher }
    }
}

impl Launcher for ThreadsUntilTrouble {
    fn warm(&self, memory_mb: u64) {
        self.current().warm(memory_mb);
    }

    fn launch(&self, memory_mb: u64, prepare: Prepare) {
        self.current().launch(memory_mb, prepare);
    }
}
