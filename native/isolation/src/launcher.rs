use std::any::Any;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use workcell_gate::{Launcher, Prepare, background};
use workcell_protocol::Fault;
use workcell_protocol::wire::{RunNumber, ToHelper};

use crate::helper::{Helper, HelperCommand};
use crate::remote_run::RemoteRun;

/// Bounds how many runs the death of one helper can fail.
const MAX_RUNS_PER_HELPER: usize = 128;

/// With this many idle, and none that a workspace can take, one makes way for each that starts.
const MAX_IDLE_HELPERS: usize = 8;

/// So many runs, at the application's own priority, could leave its event loop no share of a core.
pub(crate) const CROWD: usize = 24;

/// Stands for a workspace. Only its identity counts.
pub type Tenant = Weak<dyn Any + Send + Sync>;

/// Each with the workspace that it serves. Whatever ends a helper then fails no run of another.
static HELPERS: Mutex<Vec<(Arc<Helper>, Tenant)>> = Mutex::new(Vec::new());

/// Runs one workspace's isolates in helper processes.
#[derive(Clone)]
pub struct ProcessLauncher {
    pub command: HelperCommand,
    pub tenant: Tenant,
}

impl ProcessLauncher {
    fn reserve(&self) -> Result<(Arc<Helper>, RunNumber), Fault> {
        let mut helpers = HELPERS.lock();
        // A retired helper's runs still compete for the cores.
        helpers.retain(|(helper, _)| !helper.is_retired() || helper.run_count() > 0);
        let is_crowded = helpers.iter().map(|(helper, _)| helper.run_count()).sum::<usize>() >= CROWD;
        for (helper, _) in helpers.iter() {
            if is_crowded {
                helper.give_way();
            } else if helper.is_needlessly_slow() {
                helper.retire();
            }
        }
        if let Some(found) = self.reserve_among(&mut helpers) {
            return Ok(found);
        }
        let idle: Vec<_> =
            helpers.iter().map(|(helper, _)| helper).filter(|helper| helper.run_count() == 0).collect();
        if idle.len() >= MAX_IDLE_HELPERS {
            idle[0].retire();
        }
        let (helper, run) = Helper::start(self.command.clone())?;
        if is_crowded {
            helper.give_way();
        }
        helpers.push((Arc::clone(&helper), self.tenant.clone()));
        Ok((helper, run))
    }

    /// Prefers the workspace's own. Taking over another's saves tens of milliseconds and of megabytes.
    fn reserve_among(&self, helpers: &mut [(Arc<Helper>, Tenant)]) -> Option<(Arc<Helper>, RunNumber)> {
        let place = |helper: &Arc<Helper>| Some((Arc::clone(helper), helper.reserve(MAX_RUNS_PER_HELPER)?));
        let mut own = helpers
            .iter()
            .filter(|(helper, tenant)| tenant.ptr_eq(&self.tenant) && helper.command == self.command);
        if let Some(found) = own.find_map(|(helper, _)| place(helper)) {
            return Some(found);
        }
        let (helper, tenant) =
            helpers.iter_mut().find(|(helper, _)| helper.command == self.command && helper.is_vacant())?;
        tenant.clone_from(&self.tenant);
        place(helper)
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
        let launcher = self.clone();
        background::blocking(move || match launcher.reserve() {
            Ok((helper, run)) => RemoteRun::start(helper, run, memory_mb, prepare),
            Err(fault) => drop(prepare(Err(fault))),
        });
    }
}
