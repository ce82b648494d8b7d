//! The part of an agent that other threads touch: delivering to it, stopping it and ending it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use workcell_engine::{Charge, Meter, Remote};
use workcell_gate::background::Alarm;
use workcell_protocol::{
    AgentId, BLOCKING_REQUEST, Fault, GateLink, Outcome, TOP_AGENT, ToAgent, ToGate, Usage, Value,
};

use crate::cpu_clock::CpuClock;
use crate::family::Family;
use crate::inbox::{Expecting, Inbox};
use crate::pool::Assignment;
use crate::ports::Notice;
use crate::trouble::{self, Suspect, Trouble};

/// How long an agent over its CPU budget has to say where it was.
const CPU_GRACE: Duration = Duration::from_millis(300);

/// The CPU time that a thread has to leave the guest's code once its run has ended.
const STUCK_AFTER: Duration = Duration::from_secs(1);

/// What a queued message takes besides its payload.
const MESSAGE_BYTES: usize = 256;

#[derive(Clone, Copy)]
enum StopReason {
    Asked,
    CpuSpent,
}

/// Something for the event loop to do.
pub(crate) enum Event {
    Gate(ToAgent, Charge),
    Port(Notice),
}

/// Who the agent is, once it has been given a run.
struct Place {
    id: AgentId,
    family: Weak<Family>,
    cpu_at_start: Duration,
}

pub(crate) struct Control {
    this: Weak<Self>,
    pub(crate) inbox: Inbox<Event>,
    /// The answer to the blocking request, which must not wait behind events.
    answer: Inbox<Result<Value, Fault>>,
    /// When that was stored, if the run has a journal.
    pub(crate) answered_at: AtomicI64,
    pub(crate) meter: Arc<Meter>,
    /// Whether V8 has posted a task since the event loop last looked.
    pub(crate) has_platform_tasks: AtomicBool,
    pub(crate) remote: OnceLock<Remote>,
    clock: CpuClock,
    place: OnceLock<Place>,
    /// Given up at the end, because the gate holds this in turn.
    gate: Mutex<Option<Arc<dyn GateLink>>>,
    stop_reason: OnceLock<StopReason>,
    has_ended: AtomicBool,
    /// Watches the CPU budget, and after the end, whether the thread leaves. `Err` once it has left.
    alarm: Mutex<Result<Option<Alarm>, ()>>,
    suspect: Mutex<Option<Suspect>>,
}

impl Control {
    /// For an agent on the calling thread.
    pub(crate) fn new(ceiling_bytes: usize) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            inbox: Inbox::new(),
            answer: Inbox::new(),
            answered_at: 0.into(),
            meter: Meter::new(ceiling_bytes),
            has_platform_tasks: true.into(),
            remote: OnceLock::new(),
            clock: CpuClock::of_this_thread(),
            place: OnceLock::new(),
            gate: Mutex::default(),
            stop_reason: OnceLock::new(),
            has_ended: false.into(),
            alarm: Mutex::new(Ok(None)),
            suspect: Mutex::default(),
        })
    }

    pub(crate) fn assign(self: &Arc<Self>, assignment: &Assignment) {
        let (id, family) = (assignment.id, Arc::downgrade(&assignment.family));
        self.place.get_or_init(|| Place { id, family, cpu_at_start: self.clock.read() });
        *self.gate.lock() = Some(Arc::clone(&assignment.gate));
        if let Some(line) = assignment.gate.line() {
            self.inbox.connect(Arc::clone(&line));
            self.answer.connect(line);
        }
        if self.has_ended() {
            self.end(Outcome::Stopped(None));
        }
        if let Some(budget) = assignment.launch.cpu_budget {
            self.watch_cpu(budget);
        }
    }

    pub(crate) fn receive(&self, message: ToAgent) {
        match message {
            ToAgent::Stop => self.stop(StopReason::Asked),
            ToAgent::Abandon => {
                self.suspect();
                self.end(Outcome::Stopped(None));
            }
            _ if self.has_ended() => {}
            ToAgent::Reply(BLOCKING_REQUEST, answer) => self.answer.push(answer),
            ToAgent::Journaled { id: BLOCKING_REQUEST, at, answer } => {
                self.answered_at.store(at, Ordering::Relaxed);
                self.answer.push(answer);
            }
            message => self.deliver(message),
        }
    }

    /// `None` before the agent starts, and after it ends.
    pub(crate) fn gate(&self) -> Option<Arc<dyn GateLink>> {
        self.gate.lock().clone()
    }

    fn id(&self) -> AgentId {
        self.place.get().map_or(TOP_AGENT, |place| place.id)
    }

    /// Nothing that the guest does after the end reaches the gate.
    pub(crate) fn tell_gate(&self, message: ToGate) {
        if let Some(gate) = self.gate() {
            gate.send(self.id(), message);
        }
    }

    /// Sends a message whose id is [`BLOCKING_REQUEST`], and waits for its answer or for the order to stop.
    pub(crate) fn ask_and_wait(&self, message: ToGate) -> Result<Value, Fault> {
        self.checkpoint()?;
        self.tell_gate(message);
        let mut answers = VecDeque::new();
        loop {
            self.answer.receive(&mut answers, None, Expecting::Gate);
            if let Some(answer) = answers.pop_front() {
                return answer;
            }
            self.checkpoint()?;
        }
    }

    /// Lets long work in Rust give up when the agent has been told to stop.
    pub(crate) fn checkpoint(&self) -> Result<(), Fault> {
        if self.is_stopping() { Err(Fault::new("ERR_RUN_ENDED", "The run has ended.")) } else { Ok(()) }
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stop_reason.get().is_some() || self.has_ended()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Acquire)
    }

    /// Stops the guest and reports the outcome, unless there already is one.
    pub(crate) fn end(&self, outcome: Outcome) {
        self.has_ended.store(true, Ordering::Release);
        let gate = self.gate.lock().take();
        if outcome.is_abrupt() {
            self.suspect();
        }
        self.with_remote(Remote::terminate);
        self.wake();
        if let Some(family) = self.place.get().and_then(|place| place.family.upgrade()) {
            if !matches!(outcome, Outcome::Returned(_)) {
                self.watch_departure(self.clock.read() + STUCK_AFTER);
            }
            family.agent_ended(self.id());
        }
        if let Some(gate) = gate {
            let usage = Usage { cpu: self.cpu_used(), peak_memory_bytes: self.meter.peak() as u64 };
            gate.send(self.id(), ToGate::Ended(outcome, usage));
        }
    }

    /// Stops the guest and reports nothing, so that its run is later found to have been interrupted.
    pub(crate) fn silence(&self) {
        let _gate = { self.gate.lock().take() };
        self.end(Outcome::Stopped(None));
    }

    /// The thread has left the guest's code, or never will.
    pub(crate) fn stop_watching(&self) {
        *self.alarm.lock() = Err(());
        *self.suspect.lock() = None;
    }

    fn suspect(&self) {
        let alarm = self.alarm.lock();
        if alarm.is_ok() {
            self.suspect.lock().get_or_insert_with(Suspect::new);
        }
    }

    /// Ends the agent if it has been told to stop. `frames` says where its code is.
    pub(crate) fn end_if_stopped(&self, frames: impl FnOnce() -> Option<String>) {
        match self.stop_reason.get() {
            None => {}
            Some(StopReason::Asked) => self.end(Outcome::Stopped(frames())),
            Some(StopReason::CpuSpent) => {
                let message = "Worker exceeded CPU time limit. The maxCpuMs option raises this limit.";
                let mut fault = Fault::new("ERR_CPU_LIMIT", message);
                fault.stack = frames().map(|frames| format!("Error: {message}{frames}"));
                self.end(Outcome::Failed(fault));
            }
        }
    }

    /// A guest that never takes its messages is charged for them all the same.
    fn deliver(&self, message: ToAgent) {
        let payload = match &message {
            ToAgent::Reply(_, answer) | ToAgent::Journaled { answer, .. } => {
                answer.as_ref().map_or_else(|fault| fault.message.len(), Value::footprint)
            }
            _ => 0,
        };
        self.inbox.push(Event::Gate(message, self.meter.charge(MESSAGE_BYTES + payload)));
        self.check_memory_soon();
    }

    /// If the meter is over, has the isolate collect its garbage, and end if that is not enough.
    pub(crate) fn check_memory_soon(&self) {
        if self.meter.is_over() {
            self.with_remote(Remote::interrupt);
        }
    }

    fn stop(&self, reason: StopReason) {
        self.stop_reason.get_or_init(|| reason);
        self.with_remote(Remote::interrupt);
        self.wake();
    }

    fn wake(&self) {
        self.inbox.wake();
        self.answer.wake();
    }

    fn with_remote(&self, act: fn(&Remote)) {
        if let Some(remote) = self.remote.get() {
            act(remote);
        }
    }

    pub(crate) fn cpu_used(&self) -> Duration {
        self.place.get().map_or(Duration::ZERO, |place| self.clock.read().saturating_sub(place.cpu_at_start))
    }

    /// Looks again at the earliest moment that the budget could be spent.
    fn watch_cpu(self: &Arc<Self>, budget: Duration) {
        let control = Arc::clone(self);
        let alarm = match budget.checked_sub(self.cpu_used()) {
            _ if self.has_ended() => return,
            Some(left) => Alarm::after(left.max(Duration::from_millis(1)), move || control.watch_cpu(budget)),
            None => {
                self.stop(StopReason::CpuSpent);
                Alarm::after(CPU_GRACE, move || control.end_if_stopped(|| None))
            }
        };
        self.set_alarm(alarm);
    }

    /// Goes by CPU time, since on a busy machine a thread can be slow to leave without being stuck.
    fn watch_departure(&self, limit: Duration) {
        let Some(left) = limit.checked_sub(self.clock.read()) else { return trouble::report(Trouble::Stuck) };
        let control = self.this.clone();
        let look_again = move || control.upgrade().iter().for_each(|control| control.watch_departure(limit));
        self.set_alarm(Alarm::after(left.max(Duration::from_millis(10)), look_again));
    }

    fn set_alarm(&self, alarm: Alarm) {
        if let Ok(slot) = &mut *self.alarm.lock() {
            *slot = Some(alarm);
        }
    }
}
