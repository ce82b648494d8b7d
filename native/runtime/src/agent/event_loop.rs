use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use workcell_loader::Loader;
use workcell_protocol::{Outcome, ToAgent, Value};

use super::{Agent, Job};
use crate::control::Event;
use crate::inbox::Awake;
use crate::pool::Assignment;

impl Agent {
    /// Runs the guest until it has an outcome, which the gate has been told by the time this returns.
    pub(crate) fn run(&self, assignment: Assignment) {
        let (state, control) = (&*self.state, &self.state.control);
        let _awake = Awake::new();
        control.assign(&assignment);
        self.start(assignment);

        let mut batch = VecDeque::new();
        let mut next_task = None;
        // Each kind of work gets one turn a round, so that a flood of one starves no other.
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
            if batch.is_empty() {
                let is_waiting = state.unanswered.get() > state.live_workers.get();
                if state.next_timer.get().is_none() && !is_waiting && state.awaits_idle.take() {
                    self.turn("idle", Vec::new());
                }
                let deadline = state.next_timer.get().into_iter().chain(next_task).min();
                let expects_news = state.unanswered.get() > 0 || self.is_worker();
                control.inbox.receive(&mut batch, deadline, expects_news && !control.has_ended());
            }
            if let Some(event) = batch.pop_front()
                && let Some(rest) = self.handle(event)
            {
                batch.push_front(rest);
            }
        }
    }

    fn start(&self, Assignment { family, id, mut launch, .. }: Assignment) {
        let worker = launch
            .worker
            .as_ref()
            .map(|worker| Value::List(vec![worker.name.as_str().into(), worker.port.into()]));
        let arguments = vec![
            Value::Json(std::mem::take(&mut launch.input)),
            launch.profile.policy().name.into(),
            launch.node_modules.into(),
            Value::count(launch.max_result_bytes),
            Value::count(launch.max_call_bytes),
            Value::count(launch.max_file_call_bytes),
            Value::count(launch.max_stdio_bytes),
            Value::count(self.state.control.meter.ceiling() as u64),
            worker.into(),
        ];
        if launch.allow_eval {
            self.isolate.allow_eval();
        }
        if launch.worker.is_some() || launch.profile.policy().waits_at_top_level {
            self.isolate.allow_atomics_wait();
        }
        let gate = Arc::clone(&self.state.control);
        let loader = Loader::new(Arc::clone(&launch.catalog), gate, launch.worker.is_some()).into();
        self.state.origin.set(Instant::now());
        self.state.job.get_or_init(|| Job { id, family, launch, loader });
        self.turn("start", arguments);
    }

    fn is_worker(&self) -> bool {
        self.state.job.get().is_some_and(|job| job.launch.worker.is_some())
    }

    fn is_running(&self) -> bool {
        self.state.control.end_if_stopped(|| None);
        !self.state.control.has_ended()
    }

    /// Takes one turn. Gives back what is left of the event.
    fn handle(&self, event: Event) -> Option<Event> {
        match event {
            Event::Gate(ToAgent::Reply(id, answer), charge) => {
                drop(charge);
                self.state.unanswered.update(|count| count.saturating_sub(1));
                self.turn(
                    "reply",
                    vec![id.into(), answer.is_ok().into(), answer.unwrap_or_else(Value::from)],
                );
            }
            Event::Gate(..) => {}
            Event::Port(mut notice) => {
                self.turn("message", self.take_delivery(notice.port)?);
                notice.deliveries -= 1;
                return (notice.deliveries > 0).then_some(Event::Port(notice));
            }
        }
        None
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
            if state.has_ticks.get() {
                continue;
            }
            // The top agent has until its value settles to handle a rejection, and a worker has one turn.
            if !self.is_worker() || !self.isolate.has_unhandled_rejection() {
                break;
            }
            self.isolate.call("unhandled", Vec::new());
        }
        let Some(value) = state.returned.take().filter(|_| !control.has_ended()) else { return };
        if self.isolate.has_unhandled_rejection() {
            self.isolate.call("unhandled", Vec::new());
        }
        self.isolate.check_memory();
        control.end(Outcome::Returned(value));
    }
}
