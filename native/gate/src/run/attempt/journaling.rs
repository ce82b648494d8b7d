//! How an attempt keeps its journal: every answer is stored before the agent is sent it, and what an earlier attempt
//! stored is sent first.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use workcell_protocol::{Args, BLOCKING_REQUEST, Callee, Fault, TOP_AGENT, ToAgent, Turn, Value};
use workcell_store::{HoldChange, RunKey};

use super::waiting::LastTurn;
use super::{Asker, Attempt, Phase, State, ended};
use crate::background::{self, Alarm, epoch_ms};
use crate::budget::Target;
use crate::files::{Function, SavedFile};
use crate::journal::{self, Answer, Arrived, Claim, Record, Replayed, Ticket, Writer};
use crate::run::log::Ending;
use crate::run::{Durable, call_log};

/// Far enough off to mean never.
const LATEST_MS: i64 = 1 << 42;

const MAX_READING_BYTES: usize = 256;

/// What the agent wants to be woken for.
#[derive(Default)]
pub(super) struct Timer {
    /// By the run's clock.
    due: Option<i64>,
    is_urgent: bool,
    alarm: Option<(i64, Alarm)>,
    /// A tick for an urgent wish is on its way.
    is_ticking: bool,
}

impl Attempt {
    /// Gives the ticket of a call that is to be made. Any other has been dealt with. `state` is unlocked meanwhile.
    pub(super) fn enter_in_journal(
        self: &Arc<Self>,
        mut state: parking_lot::MutexGuard<'_, State>,
        (key, name): (journal::Key, String),
        is_counted: bool,
        claim: Claim,
    ) -> Option<Ticket> {
        let arrived = state.journal.as_mut()?.arrive(key, name, is_counted, claim);
        drop(state);
        match arrived {
            Ok(Arrived::Live(ticket)) => return Some(ticket),
            Ok(Arrived::Answered) => self.replay(),
            Err(fault) => self.end(Ending::Failed(fault)),
        }
        None
    }

    /// Sends the stored events whose turn has come. Once all have been, new calls and timers may go ahead.
    pub(super) fn replay(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.is_replaying, true) {
            return;
        }
        while let Some(would_block) = state.journal.as_ref().and_then(journal::Journal::next_replayed) {
            if would_block && !background::may_block() {
                state.is_replaying = false;
                let attempt = Arc::clone(self);
                drop(state);
                return background::blocking(move || attempt.replay());
            }
            let replayed = state.journal.as_mut().and_then(journal::Journal::take_replayed);
            drop(state);
            if let Some(Err(fault)) = replayed.map(|replayed| self.send_again(replayed)) {
                return self.end(Ending::Failed(fault));
            }
            state = self.state.lock();
        }
        state.is_replaying = false;
        if state.calls.awaits_replay && state.journal.as_ref().is_some_and(journal::Journal::has_caught_up) {
            state.calls.awaits_replay = false;
            for (asker, fault) in std::mem::take(&mut state.calls.late_refusals) {
                self.reply(asker, Err(fault));
            }
            self.plan_tick(&mut state);
            drop(state);
            self.advance();
        }
    }

    fn send_again(&self, replayed: Replayed) -> Result<(), Fault> {
        let message = match replayed {
            Replayed::Tick(time) => ToAgent::Tick(time),
            Replayed::Answer { claim, at, answer } => {
                let answer = answer.load(&self.run.connection.store, self.run.key().ok_or_else(ended)?)?;
                // A crash may have come before the log had it.
                self.run.log_outcome(claim.logged, call_log::outcome_of(&answer), || self.epoch_ms_at(at));
                let state = &mut *self.state.lock();
                if let Some(target) = claim.target {
                    let offence = state.calls.budget.recount(self.limits(), target, &answer);
                    state.offence = state.offence.take().or(offence);
                }
                ToAgent::Journaled { id: claim.request, at, answer }
            }
        };
        self.tell(TOP_AGENT, message);
        Ok(())
    }

    /// Does `work` on another thread, after earlier such work. The attempt does not end before it has been done.
    pub(super) fn in_order(&self, work: impl FnOnce(&Arc<Self>) -> Result<(), Fault> + Send + 'static) {
        let Some(attempt) = self.this.upgrade() else { return };
        self.unstored.fetch_add(1, Ordering::SeqCst);
        self.storing.push_elsewhere(move || {
            let outcome = work(&attempt);
            attempt.unstored.fetch_sub(1, Ordering::SeqCst);
            match outcome {
                Ok(()) => attempt.advance(),
                Err(fault) => attempt.end(Ending::Failed(fault)),
            }
        });
    }

    /// Gives `work` the writer, with all that has arrived so far. It blocks.
    pub(super) fn with_writer<T>(
        &self,
        work: impl FnOnce(&mut Writer, RunKey) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (durable, key) = self.run.durable.as_ref().zip(self.run.key()).ok_or_else(ended)?;
        let mut writer = durable.writer.lock();
        let unsaved = self.state.lock().journal.as_mut().map(|journal| std::mem::take(&mut journal.unsaved));
        unsaved.iter().flatten().for_each(|record| writer.push(record));
        let changes = self.run.store()?.take_news();
        if !changes.is_empty() {
            writer.push(&Record::Changed(changes));
        }
        work(&mut writer, key)
    }

    /// Stores all that the guest has seen so far, and `record`. It blocks.
    pub(super) fn save_journal(&self, record: Option<&Record>) -> Result<(), Fault> {
        self.with_writer(|writer, key| {
            record.inspect(|record| writer.push(record));
            writer.save(&self.run.connection.store, key, None)
        })
    }

    /// Stores that a call is about to have its effect, where the run's next attempt will find it. It blocks.
    pub(super) fn note_start(&self, ticket: Ticket) -> Result<(), Fault> {
        self.save_journal(Some(&Record::Started(ticket.entry)))?;
        self.run.connection.store.await_shipping().map_err(crate::files::fault)
    }

    #[expect(clippy::cast_precision_loss, reason = "epoch milliseconds are far below 2^53")]
    pub(super) fn epoch_ms_at(&self, clock: i64) -> f64 {
        (self.run.durable.as_ref().map_or(0, Durable::started_at) + clock) as f64
    }

    /// Moves the run's clock to the present.
    fn read_clock(&self) -> i64 {
        let elapsed = epoch_ms() - self.run.durable.as_ref().map_or(0, Durable::started_at);
        self.state.lock().journal.as_mut().map_or(elapsed, |journal| {
            journal.clock = journal.clock.max(elapsed);
            journal.clock
        })
    }

    /// It blocks.
    pub(super) fn deliver(&self, asker: Asker, ticket: Ticket, answer: Answer) -> Result<(), Fault> {
        self.run.log_outcome(asker.logged, call_log::outcome_of(&answer), call_log::now);
        self.with_writer(|writer, key| {
            self.store_and_send(writer, key, (asker, ticket), answer, (None, None))
        })
    }

    fn store_and_send(
        &self,
        writer: &mut Writer,
        key: RunKey,
        (asker, ticket): (Asker, Ticket),
        answer: Answer,
        (file, hold): (Option<SavedFile>, Option<HoldChange>),
    ) -> Result<(), Fault> {
        let (at, is_blocking, stored) =
            (self.read_clock(), asker.request == BLOCKING_REQUEST, writer.stow(&answer));
        writer.push(&Record::Answered { entry: ticket.entry, at, is_blocking, answer: stored, file });
        writer.save(&self.run.connection.store, key, hold)?;
        self.tell(TOP_AGENT, ToAgent::Journaled { id: asker.request, at, answer });
        Ok(())
    }

    /// A change and its entry share a transaction, so that it happens exactly once. It blocks.
    pub(super) fn make_journaled_file_call(
        &self,
        (asker, ticket): (Asker, Ticket),
        function: Function,
        args: Vec<Value>,
    ) -> Result<(), Fault> {
        let files = self.state.lock().files.clone().ok_or_else(ended)?;
        self.with_writer(|writer, key| {
            let mut ride = None;
            if let Function::Write(write) = function {
                if writer.has_payloads() {
                    writer.save(&self.run.connection.store, key, None)?;
                }
                let at = self.read_clock();
                let place = (ticket.entry, at, asker.request == BLOCKING_REQUEST);
                ride = Some((writer.rider(key, place, files.foresee(write, &args))?, at));
            }
            let answer = self.file_call(asker, function, args, ride.as_ref().map(|ride| Arc::clone(&ride.0)));
            let used = files.take_used();
            match (answer, ride.filter(|ride| ride.0.has_ridden())) {
                (Ok((value, _)), Some((rider, at))) => {
                    writer.note_ridden(&rider, true);
                    let answer = Ok(value);
                    self.state.lock().calls.budget.recount(self.limits(), Target::Files, &answer);
                    self.tell(TOP_AGENT, ToAgent::Journaled { id: asker.request, at, answer });
                    Ok(())
                }
                (Err(fault), _) if fault.is("ERR_JOURNAL_LIMIT") => Err(fault),
                (answer, _) => {
                    let answer = self.state.lock().calls.budget.pass(self.limits(), Target::Files, answer);
                    self.store_and_send(writer, key, (asker, ticket), answer, used)
                }
            }
        })
    }

    /// Answers the loader as an earlier attempt did, or else with `serve`. A run that restarts keeps only what
    /// it imports statically. It blocks.
    pub(super) fn remember_module(
        &self,
        (service, name): (&str, &str),
        serve: impl FnOnce() -> Answer,
    ) -> Result<Answer, Fault> {
        let mut state = self.state.lock();
        let is_linking = matches!(state.phase, Phase::Linking);
        let Some(durable) = self.run.durable.as_ref().filter(|durable| durable.is_replayed || is_linking)
        else {
            drop(state);
            return Ok(serve());
        };
        let key =
            journal::key_of(&Callee { module: service.into(), function: name.into() }, &[], true, false);
        let known = state.modules.get_mut(&key).and_then(std::collections::VecDeque::pop_front);
        drop(state);
        let (store, run) = (&self.run.connection.store, self.run.key());
        if let Some((stored, run)) = known.zip(run) {
            return stored.load(store, run);
        }
        let answer = serve();
        let mut writer = durable.writer.lock();
        let stored = writer.stow(&answer);
        writer.push(&Record::Loaded { key, answer: stored });
        if let Some(run) = run.filter(|_| is_linking || writer.has_payloads()) {
            writer.save(store, run, None)?;
        }
        writer.check().map(|()| answer)
    }

    /// Answers what the agent has measured of itself with what an earlier attempt measured at that point.
    pub(super) fn remember_reading(self: &Arc<Self>, asker: Asker, mut args: Args) -> Result<(), Fault> {
        let reading = args.value();
        if reading.footprint() > MAX_READING_BYTES
            || asker.request != BLOCKING_REQUEST
            || self.loading.waiting() >= super::loading::MAX_WAITING_REQUESTS
        {
            return Err(Fault::internal("a reading was malformed"));
        }
        let (attempt, kind) =
            (Arc::clone(self), if matches!(reading, Value::List(_)) { "memory" } else { "cpu" });
        self.loading.push(move || match attempt.remember_module(("reading", kind), || Ok(reading)) {
            Ok(answer) => attempt.reply(asker, answer),
            Err(fault) => attempt.end(Ending::Failed(fault)),
        });
        Ok(())
    }

    /// What the agent says between two turns of its event loop.
    pub(super) fn hear(self: &Arc<Self>, turn: Turn) {
        let mut state = self.state.lock();
        let Some(journal) = state.journal.as_ref().filter(|_| state.is_live()) else { return };
        match turn {
            Turn::Wake { due, is_urgent } => {
                (state.timer.due, state.timer.is_urgent) =
                    (due.map(|due| due.clamp(0, LATEST_MS)), is_urgent);
                self.plan_tick(&mut state);
            }
            Turn::Stalled { seen } => {
                let outcome = journal.check_stalled(seen, state.output.unwritten());
                drop(state);
                if let Err(fault) = outcome {
                    self.end(Ending::Failed(fault));
                }
            }
            Turn::Pong => {
                state.is_pausing = state.has_waiting_call;
                if state.last_turn == LastTurn::Offered {
                    state.last_turn = LastTurn::Over;
                }
                drop(state);
                self.advance();
            }
        }
    }

    fn plan_tick(self: &Arc<Self>, state: &mut State) {
        let Some(clock) =
            state.journal.as_ref().filter(|_| !state.calls.awaits_replay).map(|journal| journal.clock)
        else {
            return;
        };
        let timer = &mut state.timer;
        if timer.due != timer.alarm.as_ref().map(|alarm| alarm.0) {
            timer.alarm = timer.due.map(|due| {
                let delay = Duration::from_millis(due.saturating_sub(clock).max(0).unsigned_abs());
                (due, self.alarm(Instant::now() + delay, move |attempt| attempt.tick(due)))
            });
        }
        if std::mem::take(&mut timer.is_urgent) && !std::mem::replace(&mut timer.is_ticking, true) {
            self.tick(0);
        }
    }

    /// A tick is stored with whatever comes next, since until then nothing outside has followed from it.
    fn tick(&self, time: i64) {
        self.in_order(move |attempt| {
            let Some(durable) = &attempt.run.durable else { return Ok(()) };
            let mut writer = durable.writer.lock();
            let state = &mut *attempt.state.lock();
            state.timer.is_ticking &= time != 0;
            let is_live = state.is_live();
            if let Some(journal) = state.journal.as_mut().filter(|_| is_live) {
                journal.clock = journal.clock.max(time);
                writer.push(&Record::Ticked(time));
                writer.check()?;
                attempt.tell(TOP_AGENT, ToAgent::Tick(time));
            }
            Ok(())
        });
    }
}
