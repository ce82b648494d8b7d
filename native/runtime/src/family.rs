//! The agents of one run. They share a process, and so can share memory and pass messages directly.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use workcell_engine::Meter;
use workcell_gate::{Launcher, Prepare};
use workcell_protocol::{AgentId, Fault, Launch, Outcome, RunLink, TOP_AGENT, ToAgent, ToGate, Usage};

use crate::control::Control;
use crate::pool::{self, Assignment};
use crate::ports::Ports;

/// Ended workers may leave messages and shared buffers behind, up to this many times the run's ceiling.
const MAX_LEFTOVER_CEILINGS: usize = 4;

/// Ended workers whose threads are still inside a built-in.
const MAX_LINGERING_WORKERS: usize = 128;

/// Runs isolates in this process.
pub struct ThreadLauncher;

impl Launcher for ThreadLauncher {
    fn warm(&self, memory_mb: u64) {
        pool::warm(memory_mb);
    }

    fn launch(&self, memory_mb: u64, prepare: Prepare) {
        pool::submit(memory_mb, move |top| {
            let family = top.map(Family::around);
            let (launch, gate) = prepare(family.clone().map(|family| family as Arc<dyn RunLink>))?;
            Some(Assignment { family: family.ok()?, id: TOP_AGENT, launch, gate })
        });
    }
}

pub(crate) struct Family {
    this: Weak<Self>,
    top: Arc<Control>,
    workers: Mutex<Workers>,
    pub(crate) ports: Ports,
    /// Where `process.chdir` has taken them, once it has.
    pub(crate) cwd: Mutex<Option<String>>,
    /// Whether the run's entry is a script. It is set before any worker starts.
    pub(crate) is_script: AtomicBool,
    /// The highest `threadId` that has been given out.
    pub(crate) last_thread: AtomicU32,
}

#[derive(Default)]
struct Workers {
    /// A worker has no control while it waits for a thread.
    live: BTreeMap<AgentId, Option<Arc<Control>>>,
    ended: Vec<(Weak<Control>, Weak<Meter>)>,
}

impl Workers {
    /// The bytes of messages and shared buffers that have outlived the workers that made them.
    fn leftovers(&self) -> usize {
        let gone = self.ended.iter().filter(|(control, _)| control.strong_count() == 0);
        gone.filter_map(|(_, meter)| meter.upgrade()).map(|meter| meter.held()).sum()
    }
}

impl RunLink for Family {
    fn send(&self, to: AgentId, message: ToAgent) {
        match message {
            message if to == TOP_AGENT => self.top.receive(message),
            ToAgent::Start(launch) => self.start(to, *launch),
            ToAgent::Abandon => self.dismiss(to),
            message => {
                let worker = self.workers.lock().live.get(&to).cloned().flatten();
                if let Some(worker) = worker {
                    worker.receive(message);
                }
            }
        }
    }
}

impl Family {
    fn around(top: Arc<Control>) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            top,
            workers: Mutex::default(),
            ports: Ports::default(),
            cwd: Mutex::default(),
            is_script: false.into(),
            last_thread: 0.into(),
        })
    }

    fn start(&self, id: AgentId, launch: Launch) {
        let (Some(family), Some(gate)) = (self.this.upgrade(), self.top.gate()) else { return };
        let memory_mb = launch.worker.as_ref().map_or(1, |worker| worker.memory_mb);
        let reporter = Arc::clone(&gate);
        let fail = move |fault| reporter.send(id, ToGate::Ended(Outcome::Failed(fault), Usage::default()));
        if let Err(fault) = self.admit(id) {
            return fail(fault);
        }
        pool::submit(memory_mb, move |control| {
            let control = control.map_err(fail).ok()?;
            *family.workers.lock().live.get_mut(&id).filter(|_| !family.top.has_ended())? = Some(control);
            Some(Assignment { family, id, launch, gate })
        });
    }

    /// The gate counts live workers. What ended ones still hold is known only here.
    fn admit(&self, id: AgentId) -> Result<(), Fault> {
        let workers = &mut *self.workers.lock();
        workers.ended.retain(|(_, meter)| meter.strong_count() > 0);
        let lingering = workers.ended.iter().filter(|(control, _)| control.strong_count() > 0).count();
        if lingering >= MAX_LINGERING_WORKERS
            || workers.leftovers() / MAX_LEFTOVER_CEILINGS > self.top.meter.ceiling()
        {
            let message = "The run has too many workers that have ended, and still hold threads or memory.";
            return Err(Fault::new("ERR_WORKER_LIMIT", message));
        }
        workers.live.insert(id, None);
        Ok(())
    }

    /// A shared buffer puts no pressure on the agent that receives it, so nothing else would make that
    /// agent free the ones that it has dropped.
    pub(crate) fn needs_collection(&self) -> bool {
        self.workers.lock().leftovers() / (MAX_LEFTOVER_CEILINGS / 2) > self.top.meter.ceiling()
    }

    fn dismiss(&self, id: AgentId) {
        let mut workers = self.workers.lock();
        let Some(worker) = workers.live.remove(&id).flatten() else { return };
        workers.ended.push((Arc::downgrade(&worker), Arc::downgrade(&worker.meter)));
        drop(workers);
        worker.silence();
    }

    /// The gate dismisses a worker's own workers. The top agent's go at once, since its end may be
    /// the last that the gate hears.
    pub(crate) fn agent_ended(&self, id: AgentId) {
        if id != TOP_AGENT {
            return self.ports.close_all_of(id);
        }
        let workers = std::mem::take(&mut self.workers.lock().live);
        workers.into_values().flatten().for_each(|worker| worker.silence());
        self.ports.clear();
    }
}
