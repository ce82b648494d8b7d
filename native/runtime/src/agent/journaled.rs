//! The event loop of a run that has a journal. What it does depends only on the events that the gate sends, and on
//! their order, so that the gate can make it do the same again.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use workcell_ops::Budget;
use workcell_protocol::{Args, BLOCKING_REQUEST, Fault, Journaling, RequestId, ToAgent, ToGate, Turn, Value};

use super::{Agent, State};
use crate::control::{Control, Event};
use crate::inbox::Expecting;

/// After this many rounds of immediates in a row, answers and timers get a turn.
const EAGER_ROUNDS: u32 = 16;

const STALL: Duration = Duration::from_secs(1);

/// The gate journals the answers of these. Every other service answers at once, and the same each time.
const JOURNALED_SERVICES: [&str; 2] = ["fetch.whole", "signal.next"];

type Answer = Result<Value, Fault>;

pub(super) struct Journaled {
    random: RefCell<ChaCha20Rng>,
    /// Answers that did not come through the journal, and go before all that does.
    ready: RefCell<VecDeque<(RequestId, Answer)>>,
    /// The timers that are due by this time may fire.
    horizon: Cell<i64>,
    is_resumed: bool,
}

impl Journaled {
    pub(super) fn new(journaling: &Journaling) -> Self {
        let random = ChaCha20Rng::from_seed(journaling.random_key).into();
        Self {
            random,
            ready: RefCell::default(),
            horizon: Cell::default(),
            is_resumed: journaling.is_resumed,
        }
    }

    pub(super) fn random(&self, mut args: Args, budget: &dyn Budget) -> Answer {
        let length = args.integer()?;
        let _memory = budget.reserve(length)?;
        let mut bytes = vec![0; length];
        self.random.borrow_mut().fill_bytes(&mut bytes);
        Ok(bytes.into())
    }
}

impl State {
    /// Gives back a request that is to go to the gate in the usual way.
    pub(super) fn answer_at_once(&self, journaled: &Journaled, message: ToGate) -> Option<ToGate> {
        match message {
            ToGate::Request { id, service, args } if !JOURNALED_SERVICES.contains(&service.as_str()) => {
                let answer =
                    self.control.ask_and_wait(ToGate::Request { id: BLOCKING_REQUEST, service, args });
                journaled.ready.borrow_mut().push_back((id, answer));
                None
            }
            message => Some(message),
        }
    }
}

/// What a wait for the gate keeps from one time to the next.
#[derive(Default)]
struct Waiting {
    batch: VecDeque<Event>,
    /// Only the guest itself can post to these, so they are its own work, as immediates are.
    ports: VecDeque<Event>,
    arrivals: VecDeque<Event>,
    seen: u64,
    /// The due time that the gate has been told of.
    announced: Option<i64>,
    next_task: Option<Instant>,
}

impl Waiting {
    fn receive(&mut self, control: &Control, deadline: Option<Instant>, expects_answer: bool) {
        let expects = if expects_answer { Expecting::Gate } else { Expecting::Nobody };
        control.inbox.receive(&mut self.arrivals, deadline, expects);
        for event in self.arrivals.drain(..) {
            if matches!(event, Event::Port(_)) { &mut self.ports } else { &mut self.batch }.push_back(event);
        }
    }
}

impl Agent {
    pub(super) fn run_journaled(&self, journaled: &Journaled) {
        let schedule = &self.state.schedule;
        let (mut waiting, mut rounds) = (Waiting::default(), 0);
        while self.is_running() {
            if schedule.has_drained() {
                self.try_to_finish();
                continue;
            }
            waiting.receive(&self.state.control, Some(Instant::now()), false);
            let has_work = schedule.immediates.get() > 0 || !waiting.ports.is_empty();
            let ready = journaled.ready.borrow_mut().pop_front();
            let horizon = journaled.horizon.get().max(schedule.run_time());
            if let Some((id, answer)) = ready {
                self.take_answer(id, answer);
            } else if let Some(due) =
                schedule.next_due.get().filter(|due| *due <= horizon && (rounds > 0 || !has_work))
            {
                schedule.advance_clock(due);
                schedule.next_due.set(None);
                rounds = 0;
                self.fire("timer");
            } else if has_work && rounds < EAGER_ROUNDS {
                rounds += 1;
                self.run_immediates();
                if let Some(rest) = waiting.ports.pop_front().and_then(|event| self.handle(event)) {
                    waiting.ports.push_front(rest);
                }
            } else if self.await_event(journaled, &mut waiting, has_work) {
                rounds = 0;
            }
        }
    }

    /// False if it was woken for something else than an event of the journal.
    fn await_event(&self, journaled: &Journaled, waiting: &mut Waiting, is_urgent: bool) -> bool {
        let (schedule, control) = (&self.state.schedule, &self.state.control);
        let now = Instant::now();
        if control.has_platform_tasks.swap(false, Ordering::Acquire)
            || waiting.next_task.is_some_and(|due| due <= now)
        {
            waiting.next_task = self.isolate.run_platform_tasks().map(|delay| now + delay);
            self.finish_turn();
            return false;
        }
        // The look at the inbox may have taken the news that it is to stop.
        if waiting.batch.is_empty() && !control.is_stopping() {
            let due = schedule.next_due.get();
            if std::mem::replace(&mut waiting.announced, due) != due || is_urgent {
                control.tell_gate(ToGate::Turn(Turn::Wake { due, is_urgent }));
            }
            let stall = journaled.is_resumed.then(|| now + STALL);
            let deadline = stall.into_iter().chain(waiting.next_task).min();
            waiting.receive(control, deadline, schedule.expects_answer() && !control.has_ended());
            if waiting.batch.is_empty() && stall.is_some_and(|stall| stall <= Instant::now()) {
                control.tell_gate(ToGate::Turn(Turn::Stalled { seen: waiting.seen }));
            }
        }
        let Some(Event::Gate(message, charge)) = waiting.batch.pop_front() else { return false };
        drop(charge);
        match message {
            ToAgent::Journaled { id, at, answer } => {
                schedule.advance_clock(at);
                self.take_answer(id, answer);
            }
            ToAgent::Tick(time) => journaled.horizon.update(|horizon| horizon.max(time)),
            ToAgent::Reply(id, answer) => {
                self.take_answer(id, answer);
                return false;
            }
            _ => {
                control.tell_gate(ToGate::Turn(Turn::Pong));
                return false;
            }
        }
        waiting.seen += 1;
        true
    }
}
