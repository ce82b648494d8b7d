//! Starts a process for each script, one ahead of need.

use std::sync::Arc;

use parking_lot::Mutex;
use workcell_gate::{Launcher, Prepare, background};
use workcell_protocol::Fault;
use workcell_protocol::wire::RunNumber;

use crate::helper::{Helper, HelperCommand};
use crate::launcher::CROWD;
use crate::remote_run::RemoteRun;

/// No guest has touched it, so any workspace may take it. It ends by itself if none does.
static SPARE: Mutex<Option<Arc<Helper>>> = Mutex::new(None);

static RUNNING: Mutex<Vec<Arc<Helper>>> = Mutex::new(Vec::new());

#[derive(Clone)]
pub struct ShellLauncher(HelperCommand);

impl ShellLauncher {
    pub fn new(program: String) -> Self {
        Self(HelperCommand { program, args: Vec::new(), is_shell: true })
    }

    fn reserve(&self) -> Result<(Arc<Helper>, RunNumber), Fault> {
        let spare = SPARE.lock().take_if(|spare| spare.command == self.0);
        let spare = spare.and_then(|spare| spare.reserve(1).map(|run| (spare, run)));
        let (shell, run) = spare.map_or_else(|| Helper::start(self.0.clone()), Ok)?;
        shell.retire();
        let mut running = RUNNING.lock();
        running.retain(|shell| shell.run_count() > 0);
        running.push(Arc::clone(&shell));
        if running.len() >= CROWD {
            running.iter().for_each(|shell| shell.give_way());
        }
        Ok((shell, run))
    }
}

impl Launcher for ShellLauncher {
    fn warm(&self, _: u64) {
        let mut spare = SPARE.lock();
        if spare.as_ref().is_none_or(|spare| spare.is_retired())
            && let Ok((shell, run)) = Helper::start(self.0.clone())
        {
            shell.release(run);
            *spare = Some(shell);
        }
    }

    fn launch(&self, memory_mb: u64, prepare: Prepare) {
        let launcher = self.clone();
        background::blocking(move || {
            match launcher.reserve() {
                Ok((shell, run)) => RemoteRun::start(shell, run, memory_mb, prepare),
                Err(fault) => drop(prepare(Err(fault))),
            }
            launcher.warm(memory_mb);
        });
    }
}
