use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use workcell_loader::Loader;
use workcell_protocol::{Fault, Outcome, RequestId, ToAgent, Value};

use super::journaled::Journaled;
use super::schedule::Lifetime;
use super::{Agent, Job};
use crate::control::Event;
use crate::inbox::{Awake, Expecting};
use crate::pool::Assignment;

/// Node's timers count whole milliseconds, so those that are due within one of each other fire together.
const TIMER_GRAIN: Duration = Duration::from_millis(1);

impl Agent {
    /// Runs the guest until it has an outcome, which the gate has been told by the time this returns.
    pub(crate) fn run(&self, assignment: Assignment) {
        let (schedule, control) = (&self.state.schedule, &self.state.control);
        let _awake = Awake::new();
        control.assign(&assignment);
        self.start(assignment);
        if let Some(journaled) = self.state.job.get().and_then(|job| job.journaled.as_ref()) {
            return self.run_journaled(journaled);
        }

        // Node takes about a millisecond to get from a script to its loop, so a timer of one is due by then.
        let mut is_late = schedule.lifetime.get() == Lifetime::Script;
        let mut batch = VecDeque::new();
        let mut next_task = None;
        // A round has Node's phases. What a phase adds waits for the next, so a flood of one kind starves no other.
        while self.is_running() {
            if schedule.has_drained() {
                self.try_to_finish();
                continue;
            }
            let now = Instant::now();
            if control.has_platform_tasks.swap(false, Ordering::Acquire)
                || next_task.is_some_and(|due| due <= now)
            {
                next_task = self.isolate.run_platform_tasks().map(|delay| now + delay);
                self.finish_turn();
            }
            if !schedule.starts_with_timers.take() {
                self.run_immediates();
            }
            self.run_timers(std::mem::take(&mut is_late));
            // Our files answer at once, where Node's take several rounds, so immediates go before answers too.
            self.run_immediates();
            if !schedule.has_drained() {
                self.poll(&mut batch, next_task);
            }
        }
    }

    pub(super) fn run_immediates(&self) {
        for _ in 0..self.state.schedule.immediates.take() {
            self.fire("immediate");
        }
    }

    fn run_timers(&self, is_late: bool) {
        let schedule = &self.state.schedule;
        let Some(first) = schedule.next_timer.get() else { return };
        let now = Instant::now();
        if (first > now && !is_late) || schedule.has_drained() {
            return;
        }
        // A timer that is set from here on is due later than this.
        let limit = now + TIMER_GRAIN;
        while let Some(due) = schedule.next_timer.get().filter(|due| *due < limit) {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            schedule.next_timer.set(None);
            self.fire("timer");
        }
    }

    /// Node completes a phase. Timers are dropped from the moment that a default export's work is done.
    pub(super) fn fire(&self, hook: &str) {
        let schedule = &self.state.schedule;
        if schedule.lifetime.get() != Lifetime::Work || !schedule.has_drained() {
            self.turn(hook, Vec::new());
        }
    }

    /// Takes one event, after waiting for it if nothing else is due.
    fn poll(&self, batch: &mut VecDeque<Event>, next_task: Option<Instant>) {
        let (schedule, control) = (&self.state.schedule, &self.state.control);
        if batch.is_empty() {
            if schedule.is_idle() && schedule.awaits_idle.take() {
                self.turn("idle", Vec::new());
            }
            if schedule.immediates.get() > 0 {
                control.inbox.receive(batch, Some(Instant::now()), Expecting::Nobody);
            } else {
                let deadline = schedule.next_timer.get().into_iter().chain(next_task).min();
                control.inbox.receive(batch, deadline, self.expecting());
            }
        }
        if let Some(event) = batch.pop_front()
            && let Some(rest) = self.handle(event)
        {
            batch.push_front(rest);
        }
    }

    /// A listener that hears of the end may still find more to do.
    pub(super) fn try_to_finish(&self) {
        let schedule = &self.state.schedule;
        if schedule.lifetime.get() == Lifetime::Script {
            self.turn("beforeExit", Vec::new());
        } else if self.isolate.has_unhandled_rejection() {
            return self.turn("unhandled", Vec::new());
        }
        if schedule.has_drained() {
            self.turn("finish", Vec::new());
        }
    }

    fn start(&self, Assignment { family, id, mut launch, .. }: Assignment) {
        let worker = launch.worker.as_ref().map(|worker| {
            Value::List(vec![worker.name.as_str().into(), worker.port.into(), worker.is_thread.into()])
        });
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
            launch
                .region
                .take()
                .map(|region| Value::List(vec![region.time_zone.into(), region.sets_locale.into()]))
                .into(),
            launch
                .journaling
                .as_ref()
                .map(|journaling| Value::count(journaling.started_at.unsigned_abs()))
                .into(),
        ];
        if launch.allow_eval {
            self.isolate.allow_eval();
        }
        if launch.worker.is_some() || launch.profile.policy().waits_at_top_level {
            self.isolate.allow_atomics_wait();
            // A script waits for its workers, so each has to end when it has nothing left to do.
            let is_thread = launch.worker.as_ref().is_some_and(|worker| worker.is_thread);
            if is_thread || family.is_script.load(Ordering::Relaxed) {
                self.state.schedule.lifetime.set(Lifetime::Script);
            }
        }
        let gate = Arc::clone(&self.state.control);
        let loader = Loader::new(Arc::clone(&launch.catalog), gate, launch.worker.is_some()).into();
        self.state.schedule.origin.set(Instant::now());
        let journaled = launch.journaling.as_ref().map(Journaled::new);
        self.state.schedule.clock.set(journaled.as_ref().map(|_| 0));
        self.state.job.get_or_init(|| Job { id, family, launch, loader, journaled });
        self.turn("start", arguments);
    }

    pub(super) fn expecting(&self) -> Expecting {
        let schedule = &self.state.schedule;
        if self.state.control.has_ended() {
            Expecting::Nobody
        } else if self.is_worker() || schedule.live_workers.get() > 0 {
            Expecting::Agent
        } else if schedule.expects_answer() {
            Expecting::Gate
        } else {
            Expecting::Nobody
        }
    }

    fn is_worker(&self) -> bool {
        self.state.job.get().is_some_and(|job| job.launch.worker.is_some())
    }

    pub(super) fn is_running(&self) -> bool {
        self.state.control.end_if_stopped(|| None);
        !self.state.control.has_ended()
    }

    /// Takes one turn. Gives back what is left of the event.
    pub(super) fn handle(&self, event: Event) -> Option<Event> {
        match event {
            Event::Gate(ToAgent::Reply(id, answer), charge) => {
                drop(charge);
                self.take_answer(id, answer);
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

    pub(super) fn take_answer(&self, id: RequestId, answer: Result<Value, Fault>) {
        self.state.schedule.answered(id);
        self.turn("reply", vec![id.into(), answer.is_ok().into(), answer.unwrap_or_else(Value::from)]);
    }

    /// One task of the event loop.
    fn turn(&self, hook: &str, arguments: Vec<Value>) {
        if self.is_running() {
            self.isolate.call(hook, arguments);
            self.finish_turn();
        }
    }

    /// Runs ticks and microtasks until none is left, and ends the run if its value has settled.
    pub(super) fn finish_turn(&self) {
        let (state, control) = (&*self.state, &self.state.control);
        while !control.has_ended() {
            if state.schedule.has_ticks.take() {
                self.isolate.call("ticks", Vec::new());
                continue;
            }
            self.isolate.run_microtasks();
            if state.schedule.has_ticks.get() {
                continue;
            }
            let is_judged = state.schedule.judges_each_turn.get() || self.is_worker();
            if !is_judged || !self.isolate.has_unhandled_rejection() {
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
