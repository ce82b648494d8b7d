use std::sync::Arc;

use parking_lot::Mutex;
use workcell_gate::Prepare;
use workcell_protocol::wire::{RunNumber, ToHelper};
use workcell_protocol::{AgentId, Line, RunLink, TOP_AGENT, ToAgent};

use crate::helper::Helper;

/// The gate's way to a run in a helper.
pub(crate) struct RemoteRun {
    helper: Arc<Helper>,
    number: RunNumber,
    /// What the gate said before the helper knew of the run. `None` afterwards.
    early: Mutex<Option<Vec<(AgentId, ToAgent)>>>,
}

impl RemoteRun {
    /// Blocks until the helper is ready, so that its start does not count against the run's timeout.
    pub(crate) fn start(helper: Arc<Helper>, number: RunNumber, memory_mb: u64, prepare: Prepare) {
        let run = Arc::new(Self { helper, number, early: Mutex::new(Some(Vec::new())) });
        let link = run.helper.wait_until_ready().map(|()| Arc::clone(&run) as Arc<dyn RunLink>);
        let Some((launch, gate)) = prepare(link) else { return run.helper.release(number) };
        run.helper.launch(number, memory_mb, launch, gate);
        while let Some(early) = run.take_early() {
            for (to, message) in early {
                run.forward(to, message);
            }
        }
    }

    /// Queueing ends only when none are left, so that a later message cannot overtake those taken.
    fn take_early(&self) -> Option<Vec<(AgentId, ToAgent)>> {
        let mut early = self.early.lock();
        let taken = early.take().filter(|messages| !messages.is_empty())?;
        *early = Some(Vec::new());
        Some(taken)
    }

    fn forward(&self, to: AgentId, message: ToAgent) {
        if self.helper.command.is_shell && matches!(message, ToAgent::Stop) {
            return self.helper.hang_up();
        }
        let is_abandoned = to == TOP_AGENT && matches!(message, ToAgent::Abandon);
        // A worker is not waited for when its run ends.
        if matches!(message, ToAgent::Start(_)) {
            self.helper.note_lingering();
        }
        self.helper.send(&ToHelper::Agent { run: self.number, to, message });
        // Its thread is still busy, and only the end of the process is sure to stop it.
        if is_abandoned {
            self.helper.retire();
            self.helper.release(self.number);
        }
    }
}

impl RunLink for RemoteRun {
    fn send(&self, to: AgentId, message: ToAgent) {
        if let Some(early) = &mut *self.early.lock() {
            return early.push((to, message));
        }
        self.forward(to, message);
    }

    fn line(&self) -> Option<Arc<dyn Line>> {
        Some(Arc::clone(&self.helper) as Arc<dyn Line>)
    }
}
