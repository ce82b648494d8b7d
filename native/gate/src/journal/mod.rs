//! A run's journal: the calls that it has made, their answers, and the order in which it saw those and its timers.
//!
//! An agent with a journal takes one event at a time, in the order that the gate sends them, and nothing else wakes
//! it. So sending the same events again makes it do the same.

mod key;
mod records;
mod writer;

use std::collections::{BTreeMap, HashMap, VecDeque};

pub(crate) use key::{Key, key_of, name_of};
pub(crate) use records::{Answer, Record, Stored, encode, unreadable};
use workcell_protocol::{BLOCKING_REQUEST, Fault, RequestId};
use workcell_store::Transition;
pub(crate) use writer::Writer;

use crate::budget::Target;
use crate::files::SavedFile;
use crate::run::Logged;

/// A call's place in the journal.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ticket {
    pub(crate) entry: u32,
    /// From 1, for its `callId`.
    pub(crate) number: u32,
    /// An earlier attempt began it, and stored no answer.
    pub(crate) is_repeat: bool,
    pub(crate) has_waited: bool,
}

/// Who has made a call again, and what budget has admitted it.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) request: RequestId,
    pub(crate) target: Option<Target>,
    pub(crate) logged: Option<Logged>,
}

/// A call of an earlier attempt.
struct Past {
    ticket: Ticket,
    name: String,
    answer: Option<(i64, Stored)>,
    claim: Option<Claim>,
}

enum Happening {
    Answer(u32),
    Tick(i64),
}

/// What the agent is to be sent again.
pub(crate) enum Replayed {
    Answer { claim: Claim, at: i64, answer: Stored },
    Tick(i64),
}

pub(crate) enum Arrived {
    Live(Ticket),
    Answered,
}

/// What earlier attempts have left.
#[derive(Default)]
pub(crate) struct Recollection {
    pub(crate) journal: Journal,
    /// In order, for each question.
    pub(crate) modules: HashMap<Key, VecDeque<Stored>>,
    pub(crate) files: BTreeMap<u32, SavedFile>,
    pub(crate) changes: Vec<(String, Transition)>,
}

#[derive(Default)]
pub(crate) struct Journal {
    /// For the writer, which must not be waited for where calls arrive.
    pub(crate) unsaved: Vec<Record>,
    /// Milliseconds since the run's start: the latest time that the agent has been sent.
    pub(crate) clock: i64,
    entries: u32,
    calls: u32,
    past: Vec<Past>,
    unclaimed: HashMap<Key, VecDeque<u32>>,
    /// How many of those have an answer.
    unmatched: usize,
    /// Without the answers to blocking calls, which the agent takes where it asks.
    order: VecDeque<Happening>,
    blocking: Option<u32>,
    /// How many of `order` have been sent.
    replayed: u64,
}

impl Recollection {
    pub(crate) fn read(
        (rows, next_position): (Vec<Vec<u8>>, u64),
        writer: &mut Writer,
    ) -> Result<Self, Fault> {
        let mut all = Self::default();
        for row in &rows {
            records::decode(row, |record| all.add(record))?;
        }
        let Journal { past, unmatched, order, .. } = &all.journal;
        writer.continue_after(
            &rows,
            next_position,
            (past.len(), order.len()),
            u32::try_from(*unmatched).unwrap_or(u32::MAX),
        );
        Ok(all)
    }

    fn add(&mut self, record: Record) {
        let journal = &mut self.journal;
        match record {
            Record::Called { key, name, is_counted } => {
                let ticket = journal.next_ticket(is_counted);
                journal.unclaimed.entry(key).or_default().push_back(ticket.entry);
                journal.past.push(Past { ticket, name, answer: None, claim: None });
            }
            Record::Started(entry) | Record::Waited(entry) => {
                if let Some(Past { ticket, .. }) = journal.past.get_mut(entry as usize) {
                    ticket.is_repeat = matches!(record, Record::Started(_));
                    ticket.has_waited |= !ticket.is_repeat;
                }
            }
            Record::Answered { entry, at, is_blocking, answer, file } => {
                if let Some(past) = journal.past.get_mut(entry as usize) {
                    past.answer = Some((at, answer));
                    journal.unmatched += 1;
                    journal.order.extend((!is_blocking).then_some(Happening::Answer(entry)));
                }
                self.files.extend(file.map(|file| (file.number, file)));
            }
            Record::Ticked(time) => journal.order.push_back(Happening::Tick(time)),
            Record::Loaded { key, answer } => self.modules.entry(key).or_default().push_back(answer),
            Record::Changed(mut changes) => self.changes.append(&mut changes),
        }
    }
}

pub(crate) fn diverged(how: &str) -> Fault {
    Fault::new("ERR_REPLAY_DIVERGED", format!("The run took a different path when it was replayed: {how}."))
}

impl Journal {
    fn next_ticket(&mut self, is_counted: bool) -> Ticket {
        self.entries += 1;
        self.calls += u32::from(is_counted);
        Ticket { entry: self.entries - 1, number: self.calls, ..Ticket::default() }
    }

    /// Matches a call to the earliest like it, or else adds it.
    pub(crate) fn arrive(
        &mut self,
        key: Key,
        name: String,
        is_counted: bool,
        claim: Claim,
    ) -> Result<Arrived, Fault> {
        let is_blocking = claim.request == BLOCKING_REQUEST;
        let known = self.unclaimed.get_mut(&key).and_then(VecDeque::pop_front);
        match known.and_then(|entry| self.past.get_mut(entry as usize)) {
            Some(past) if past.answer.is_some() => {
                past.claim = Some(claim);
                self.unmatched -= 1;
                self.blocking = is_blocking.then_some(past.ticket.entry).or(self.blocking);
                Ok(Arrived::Answered)
            }
            // One that blocks would keep the guest from ever making the calls that come first.
            Some(past) if !is_blocking || self.unmatched == 0 => Ok(Arrived::Live(past.ticket)),
            _ if self.unmatched > 0 => Err(self.expecting(&format!("it called {name}"))),
            _ => {
                self.unsaved.push(Record::Called { key, name, is_counted });
                Ok(Arrived::Live(self.next_ticket(is_counted)))
            }
        }
    }

    /// The fault of a guest that has done `what` with answers left over.
    fn expecting(&self, what: &str) -> Fault {
        let expected = self.past.iter().find(|past| past.answer.is_some() && past.claim.is_none());
        diverged(&format!(
            "{what}, where it had called {} before",
            expected.map_or("nothing", |past| &past.name)
        ))
    }

    pub(crate) fn check_finished(&self) -> Result<(), Fault> {
        if self.unmatched == 0 { Ok(()) } else { Err(self.expecting("it finished")) }
    }

    /// For an agent that has nothing to do after `seen` events. `unwritten` is a stream on which it is behind.
    pub(crate) fn check_stalled(&self, seen: u64, unwritten: Option<&str>) -> Result<(), Fault> {
        if let Some(stream) = unwritten.filter(|_| self.has_caught_up() && seen >= self.replayed) {
            return Err(diverged(&format!("it sat idle, where it had written more on {stream} before")));
        }
        let is_stuck = self.unmatched > 0 && seen == self.replayed && self.next_replayed().is_none();
        if is_stuck { Err(self.expecting("it sat idle")) } else { Ok(()) }
    }

    /// Until then, nothing new may be sent to the agent.
    pub(crate) fn has_caught_up(&self) -> bool {
        self.unmatched == 0 && self.order.is_empty() && self.blocking.is_none()
    }

    /// If something can be sent again now, whether taking it would block.
    pub(crate) fn next_replayed(&self) -> Option<bool> {
        let entry = match (self.blocking, self.order.front()) {
            (Some(entry), _) | (None, Some(&Happening::Answer(entry))) => entry,
            (None, tick) => return tick.map(|_| false),
        };
        let past = self.past.get(entry as usize).filter(|past| past.claim.is_some())?;
        past.answer.as_ref().map(|(_, answer)| !answer.is_inline())
    }

    pub(crate) fn take_replayed(&mut self) -> Option<Replayed> {
        self.next_replayed()?;
        self.replayed += u64::from(self.blocking.is_none());
        let replayed = match self.blocking.take().map(Happening::Answer).or_else(|| self.order.pop_front())? {
            Happening::Tick(time) => Replayed::Tick(time),
            Happening::Answer(entry) => {
                let past = self.past.get_mut(entry as usize)?;
                let (at, answer) = past.answer.take()?;
                Replayed::Answer { claim: past.claim?, at, answer }
            }
        };
        let (Replayed::Tick(time) | Replayed::Answer { at: time, .. }) = replayed;
        self.clock = self.clock.max(time);
        Some(replayed)
    }
}
