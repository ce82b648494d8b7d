use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use workcell_protocol::{GateLink, Launch, Outcome, ToAgent, Value};

use super::Agent;
use crate::inbox::Awake;

impl Agent {
    /// Runs the guest until it has an outcome, which the gate has been told by the time this returns.
    pub(crate) fn run(&self, launch: Launch, gate: Arc<dyn GateLink>) {
        let (state, control) = (&*self.state, &self.state.control);
        let _awake = Awake::new();
        control.assign(gate, launch.cpu_budget);
        self.start(launch);

        let mut batch = VecDeque::new();
        let mut next_task = None;
        while self.is_running() {
            let now = Instant::now();
            if control.has_platform_tasks.swap(false, Ordering::Acquire)
                || next_task.is_some_and(|due| due <= now)
            {
                next_task = self.isolate.run_platform_tasks().map(|delay| now + delay);
                self.finish_turn();
            }
            if state.next_timer.get().is_some_and(|due| due <= now) {
                state.next_timer.set(None);
                self.turn("timer", Vec::new());
            }
            let deadline = state.next_timer.get().into_iter().chain(next_task).min();
            control.inbox.receive(&mut batch, deadline, state.unanswered.get() > 0 && !control.has_ended());
            for (message, charge) in batch.drain(..) {
                drop(charge);
                self.deliver(message);
            }
        }
    }

    fn start(&self, mut launch: Launch) {
        let modules = std::mem::take(&mut launch.modules);
        let entry = modules.first().map(|entry| entry.name.clone());
        let arguments = vec![
            entry.into(),
            Value::Json(std::mem::take(&mut launch.input)),
            launch.node_modules.into(),
            Value::count(launch.max_result_bytes),
            Value::count(launch.max_call_bytes),
            Value::count(launch.max_stdio_bytes),
            Value::count(self.state.control.meter.ceiling() as u64),
        ];
        if launch.allow_eval {
            self.isolate.allow_eval();
        }
        self.state.modules.borrow_mut().add(modules);
        self.state.origin.set(Instant::now());
        self.state.launch.get_or_init(|| launch);
        self.turn("start", arguments);
    }

    fn is_running(&self) -> bool {
        self.state.control.end_if_stopped(|| None);
        !self.state.control.has_ended()
    }

    fn deliver(&self, message: ToAgent) {
        match message {
            ToAgent::Reply(id, answer) => {
                self.state.unanswered.update(|count| count.saturating_sub(1));
                self.turn(
                    "reply",
                    vec![id.into(), answer.is_ok().into(), answer.unwrap_or_else(Value::from)],
                );
            }
            ToAgent::Modules(modules) => self.state.modules.borrow_mut().add(modules),
            ToAgent::Stop | ToAgent::Abandon => {}
        }
    }

    /// One task of the event loop.
    fn turn(&self, hook: &str, arguments: Vec<Value>) {
        if self.is_running() {
            self.isolate.call(hook, arguments);
            self.finish_turn();
        }
    }

    /// Runs ticks and microtasks until none is left, and ends the run if its value has settled.
    fn finish_turn(&self) {
        let (state, control) = (&*self.state, &self.state.control);
        while !control.has_ended() {
            if state.has_ticks.take() {
                self.isolate.call("ticks", Vec::new());
                continue;
            }
            self.isolate.run_microtasks();
            if !state.has_ticks.get() {
                break;
            }
        }
        let Some(value) = state.returned.take().filter(|_| !control.has_ended()) else { return };
        if self.isolate.has_unhandled_rejection() {
            self.isolate.call("unhandled", Vec::new());
        }
        self.isolate.check_memory();
        control.end(Outcome::Returned(value));
    }
}
