use std::sync::Arc;

use parking_lot::Mutex;
use workcell_gate::{Launcher, Prepare, background};
use workcell_protocol::Fault;
use workcell_protocol::wire::{RunNumber, ToHelper};

use crate::helper::{Helper, HelperCommand};
use crate::remote_run::RemoteRun;

/// Bounds how many runs the death of one helper can fail.
const MAX_RUNS_PER_HELPER: usize = 128;

/// Shared by every workspace in the process, because a helper takes tens of megabytes.
static HELPERS: Mutex<Vec<Arc<Helper>>> = Mutex::new(Vec::new());

/// Runs isolates in helper processes.
pub struct ProcessLauncher(pub HelperCommand);

impl ProcessLauncher {
    fn reserve(&self) -> Result<(Arc<Helper>, RunNumber), Fault> {
        let place = |helper: &Arc<Helper>| Some((Arc::clone(helper), helper.reserve(MAX_RUNS_PER_HELPER)?));
        let mut helpers = HELPERS.lock();
        helpers.retain(|helper| !helper.is_retired());
        if let Some(found) = helpers.iter().filter(|helper| helper.command == self.0).find_map(place) {
            return Ok(found);
        }
        let (helper, run) = Helper::start(self.0.clone())?;
        helpers.push(Arc::clone(&helper));
        Ok((helper, run))
    }
}

impl Launcher for ProcessLauncher {
    fn warm(&self, memory_mb: u64) {
        if let Ok((helper, run)) = self.reserve() {
            helper.send(&ToHelper::Warm { memory_mb });
            helper.release(run);
        }
    }

    fn launch(&self, memory_mb: u64, prepare: Prepare) {
        match self.reserve() {
            Ok((helper, run)) => {
                background::blocking(move || RemoteRun::start(helper, run, memory_mb, prepare));
            }
            Err(fault) => drop(prepare(Err(fault))),
        }
    }
}
