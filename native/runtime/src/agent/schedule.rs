//! What an agent's event loop has to do and to wait for, as the guest's runtime reports it through `loop.*` ops.
//!
//! A guest that lies here can only end its own run early, or keep it until its deadline.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use workcell_protocol::{Args, Fault, RequestId, Value};

/// Requests for these services are no work in flight. What made one holds the loop itself, if it should.
const WATCHING_SERVICES: [&str; 5] = ["shell.", "child.", "signal.", "stdin.", "worker."];

/// When the loop calls the `finish` hook.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Lifetime {
    /// Never: the agent says when it is done.
    #[default]
    Open,
    /// Once no work is in flight.
    Work,
    /// Once no work is in flight, and no timer, port, worker or child holds it. This is Node's rule.
    Script,
}

pub(super) struct Schedule {
    /// Zero on the guest's monotonic clock.
    pub(super) origin: Cell<Instant>,
    pub(super) next_timer: Cell<Option<Instant>>,
    /// Replaces that clock, in a run that has a journal. The next timer is then due at `next_due`.
    pub(super) clock: Cell<Option<i64>>,
    pub(super) next_due: Cell<Option<i64>>,
    pub(super) immediates: Cell<u32>,
    pub(super) has_ticks: Cell<bool>,
    pub(super) lifetime: Cell<Lifetime>,
    /// Whether the first round has its timers before its immediates, as after a `CommonJS` entry.
    pub(super) starts_with_timers: Cell<bool>,
    /// Whether a rejection has only its own turn in which to get a handler.
    pub(super) judges_each_turn: Cell<bool>,
    /// Whether to call the `idle` hook when only a message could make anything happen.
    pub(super) awaits_idle: Cell<bool>,
    unanswered: Cell<usize>,
    /// The unanswered requests that are not work.
    watching: RefCell<BTreeSet<RequestId>>,
    /// Each is one of the unanswered requests for as long as it lives.
    pub(super) live_workers: Cell<usize>,
    work_holds: Cell<i32>,
    script_holds: Cell<i32>,
}

impl Schedule {
    pub(super) fn new() -> Self {
        Self {
            origin: Instant::now().into(),
            next_timer: Cell::default(),
            clock: Cell::default(),
            next_due: Cell::default(),
            immediates: Cell::default(),
            has_ticks: Cell::default(),
            lifetime: Cell::default(),
            starts_with_timers: Cell::default(),
            judges_each_turn: Cell::default(),
            awaits_idle: Cell::default(),
            unanswered: Cell::default(),
            watching: RefCell::default(),
            live_workers: Cell::default(),
            work_holds: Cell::default(),
            script_holds: Cell::default(),
        }
    }

    pub(super) fn op(&self, name: &str, mut args: Args) -> Result<Value, Fault> {
        match name {
            "now" if self.clock.get().is_some() => return Ok(Value::count(self.run_time().unsigned_abs())),
            "timer" if self.clock.get().is_some() => self.next_due.set(args.optional(Args::integer)?),
            "now" => return Ok((self.origin.get().elapsed().as_secs_f64() * 1000.0).into()),
            "ticks" => self.has_ticks.set(true),
            "immediate" => self.immediates.update(|count| count.saturating_add(1)),
            "timer" => {
                let due =
                    args.optional(Args::number)?.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
                self.next_timer.set(due.and_then(|due| self.origin.get().checked_add(due)));
            }
            "hold" => {
                let holds = if args.flag() { &self.work_holds } else { &self.script_holds };
                holds.set(holds.get().saturating_add(args.integer()?));
            }
            "drain" => self.lifetime.set(Lifetime::Work),
            "judge" => self.judges_each_turn.set(args.flag() || self.lifetime.get() == Lifetime::Script),
            "idle" => self.awaits_idle.set(true),
            "workers" => self.live_workers.set(args.integer()?),
            _ => return Err(workcell_ops::unknown(name)),
        }
        Ok(Value::Undefined)
    }

    pub(super) fn run_time(&self) -> i64 {
        self.clock.get().unwrap_or_default()
    }

    /// It never goes back.
    pub(super) fn advance_clock(&self, time: i64) {
        self.clock.update(|clock| clock.map(|clock| clock.max(time)));
    }

    /// `service` is `None` for a host call.
    pub(super) fn asked(&self, id: RequestId, service: Option<&str>) {
        self.unanswered.update(|count| count + 1);
        if service.is_some_and(|service| WATCHING_SERVICES.iter().any(|kind| service.starts_with(kind))) {
            self.watching.borrow_mut().insert(id);
        }
    }

    pub(super) fn answered(&self, id: RequestId) {
        self.unanswered.update(|count| count.saturating_sub(1));
        self.watching.borrow_mut().remove(&id);
    }

    pub(super) fn expects_answer(&self) -> bool {
        self.unanswered.get() > 0
    }

    /// Whether only a message could make anything happen.
    pub(super) fn is_idle(&self) -> bool {
        self.next_timer.get().is_none()
            && self.immediates.get() == 0
            && self.unanswered.get() <= self.live_workers.get()
    }

    /// Whether nothing is left that the agent's lifetime waits for.
    pub(super) fn has_drained(&self) -> bool {
        let has_work = || self.unanswered.get() > self.watching.borrow().len() || self.work_holds.get() > 0;
        match self.lifetime.get() {
            Lifetime::Open => false,
            Lifetime::Work => !has_work(),
            Lifetime::Script => !has_work() && self.script_holds.get() <= 0,
        }
    }
}
