//! One isolate and its event loop. An agent is made ahead of time, and serves one run.

mod event_loop;
mod journaled;
mod messaging;
mod modules;
mod ops;
mod schedule;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use workcell_engine::{Embedder, Isolate};
use workcell_gate::background::{self, Alarm};
use workcell_loader::Loader;
use workcell_ops::Resources;
use workcell_protocol::{AgentId, Args, Fault, Launch, Outcome, Value};

use journaled::Journaled;
use schedule::Schedule;

use crate::control::Control;
use crate::family::Family;
use crate::trouble::{self, Trouble};
use crate::units;

pub(crate) struct Agent {
    isolate: Isolate,
    state: Rc<State>,
}

struct Job {
    id: AgentId,
    family: Arc<Family>,
    launch: Launch,
    loader: RefCell<Loader>,
    journaled: Option<Journaled>,
}

/// What ops and the event loop share. Calls into V8 can nest, so no borrow is held across one.
struct State {
    control: Arc<Control>,
    job: OnceCell<Job>,
    resources: RefCell<Resources>,
    schedule: Schedule,
    output_bytes: Cell<u64>,
    used_units: RefCell<Vec<&'static str>>,
    /// For the `timeout` of `node:vm`.
    script_alarm: Cell<Option<Alarm>>,
    /// The JSON text of the value, which stands unless a rejection turns out to be unhandled.
    returned: Cell<Option<String>>,
}

impl Agent {
    pub(crate) fn new(memory_mb: u64) -> Result<Self, Fault> {
        let ceiling = usize::try_from(memory_mb.min(MAX_MEMORY_MB) << 20).unwrap_or(usize::MAX);
        let control = Control::new(ceiling);
        let state = Rc::new(State {
            control: Arc::clone(&control),
            job: OnceCell::new(),
            resources: RefCell::default(),
            schedule: Schedule::new(),
            output_bytes: Cell::default(),
            used_units: RefCell::default(),
            script_alarm: Cell::default(),
            returned: Cell::default(),
        });
        // Weak, because a shared buffer can keep this callback alive long after the run.
        let woken = Arc::downgrade(&control);
        let wake = Box::new(move || {
            if let Some(control) = woken.upgrade() {
                control.has_platform_tasks.store(true, Ordering::Release);
                control.inbox.wake();
            }
        });
        let isolate = Isolate::new(Rc::clone(&state) as Rc<dyn Embedder>, Arc::clone(&control.meter), wake)?;
        control.remote.get_or_init(|| isolate.remote());
        Ok(Self { isolate, state })
    }

    pub(crate) fn control(&self) -> &Arc<Control> {
        &self.state.control
    }

    /// Loads a unit before there is a run, as far as that can be done without one.
    pub(crate) fn prepare(&self, unit: &str) {
        self.isolate.call("prepare", vec![unit.into()]);
    }

    /// Keeps what was used and compiled for later runs.
    pub(crate) fn publish_code_caches(&self) {
        units::note_run(&self.state.used_units.take());
        self.isolate.publish_code_caches();
    }
}

/// V8 cannot lay out a larger heap.
const MAX_MEMORY_MB: u64 = 1 << 20;

impl State {
    fn job(&self) -> Result<&Job, Fault> {
        self.job.get().ok_or_else(|| Fault::internal("the run has not started"))
    }

    fn memory_fault(&self) -> Fault {
        Fault::memory_limit(self.control.meter.ceiling() as u64 >> 20)
    }
}

impl Embedder for State {
    fn op(&self, name: &str, args: Args) -> Result<Value, Fault> {
        // What is loaded ahead of a run must learn nothing that could differ for it.
        self.job()?;
        self.run_op(name, args)
    }

    fn unit(&self, name: &str) -> Option<&'static str> {
        units::find(name).map(|unit| unit.1)
    }

    fn resolve(&self, referrer: &str, specifier: &str) -> Option<String> {
        self.with_loader(|loader| loader.imported(referrer, specifier).map(str::to_owned))
    }

    fn interrupted(&self, frames: &dyn Fn() -> String) {
        self.control.end_if_stopped(|| Some(self.guest_frames(&frames())));
    }

    fn interrupt_in(&self, delay: Option<Duration>) {
        let due = delay.zip(self.control.remote.get().cloned());
        self.script_alarm.set(due.map(|(delay, remote)| Alarm::after(delay, move || remote.interrupt())));
    }

    fn has_ended(&self) -> bool {
        self.control.has_ended()
    }

    fn out_of_memory(&self) {
        self.control.end(Outcome::Failed(self.memory_fault()));
    }

    fn fatal(&self, message: &str, out_of_memory: bool) {
        // This may be a signal handler, on a small stack.
        background::forbid_blocking();
        self.control.stop_watching();
        trouble::report(Trouble::Quarantined);
        tracing::error!(message, out_of_memory, "V8 failed, and the isolate is quarantined");
        let crash = || {
            Fault::new(
                "ERR_ENGINE_FAILURE",
                format!(
                    "V8 could not go on with this run ({message}). The usual cause is a value too large for it."
                ),
            )
        };
        self.control.end(Outcome::Failed(if out_of_memory { self.memory_fault() } else { crash() }));
    }
}
