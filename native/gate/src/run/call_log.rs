//! What a run has asked of the application and of the network, and how each call ended.
//!
//! It is stored as it grows, so that a crash leaves it too. Row 0 has the count of calls, and the entries follow.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use workcell_protocol::Fault;

use super::Run;
use crate::background::{self, Alarm};

const MAX_ENTRIES: u64 = 1000;
const MAX_ARGS_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 256;

/// A call is stored before it is made, but that costs more than a small call does. So a run may do it this often
/// at once and then once in each interval, and whatever else changes is stored within an interval.
const BURST: u128 = 16;
const INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallOutcome {
    Ok,
    Error,
    Invalid,
    Denied,
    Aborted,
}

impl CallOutcome {
    pub fn of_failure(code: Option<&str>) -> Self {
        match code.unwrap_or_default() {
            "ERR_INVALID_ARGUMENTS" | "ERR_FETCH_REQUEST" => Self::Invalid,
            "EACCES"
            | "ERR_READ_ONLY"
            | "ERR_NOT_APPROVED"
            | "ERR_CAPABILITY_DENIED"
            | "ERR_NO_NETWORK"
            | "ERR_EGRESS_DENIED" => Self::Denied,
            "ERR_HOST_CALL_TIMEOUT" | "ECONNABORTED" => Self::Aborted,
            _ => Self::Error,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    /// In epoch milliseconds.
    started_at: f64,
    duration_ms: f64,
    /// `None` while the call is out.
    outcome: Option<CallOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    args: String,
}

impl Entry {
    fn close(&mut self, outcome: CallOutcome, code: Option<&str>, now: f64) {
        (self.outcome, self.code) = (Some(outcome), code.map(|code| cut(code, MAX_NAME_BYTES)));
        self.duration_ms = ((now - self.started_at).max(0.0) * 1000.0).round() / 1000.0;
    }
}

/// A call that has an entry.
#[derive(Clone, Copy)]
pub(crate) struct Logged(usize);

#[derive(Default)]
pub(super) struct CallLog {
    book: Mutex<Book>,
    /// Keeps an older state from being stored over a newer one.
    storing: Mutex<()>,
}

#[derive(Default)]
struct Book {
    entries: Vec<Entry>,
    /// With those that have no entry.
    count: u64,
    /// A replay makes its calls in the same order, so it counts from 0 again and finds their entries.
    next: u64,
    /// Rows.
    unstored: BTreeSet<usize>,
    stored_first: u128,
    alarm: Option<Alarm>,
}

fn cut(text: &str, max_bytes: usize) -> String {
    text[..text.floor_char_boundary(max_bytes)].to_owned()
}

pub(super) fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1000.0
}

impl Book {
    /// Entries that cannot be read count as dropped.
    fn read(rows: &[Vec<u8>]) -> Self {
        let count = rows.first().and_then(|row| serde_json::from_slice(row).ok()).unwrap_or(0);
        let entries = rows.iter().skip(1).map_while(|row| serde_json::from_slice(row).ok()).collect();
        Self { entries, count, ..Self::default() }
    }

    fn row(&self, position: usize) -> Option<(usize, Vec<u8>)> {
        let bytes = match position.checked_sub(1) {
            Some(index) => serde_json::to_vec(self.entries.get(index)?),
            None => serde_json::to_vec(&self.count),
        };
        Some((position, bytes.ok()?))
    }

    /// Fields for the exit event, each after a comma. `ended_at` is not known after a crash.
    fn into_fields(mut self, ended_at: Option<f64>) -> String {
        if self.count == 0 {
            return String::new();
        }
        for entry in &mut self.entries {
            if entry.outcome.is_none() {
                entry.close(CallOutcome::Aborted, None, ended_at.unwrap_or(entry.started_at));
            }
            entry.started_at = entry.started_at.floor();
        }
        let calls = serde_json::to_string(&self.entries).unwrap_or_else(|_| "[]".to_owned());
        match self.count.saturating_sub(self.entries.len() as u64) {
            0 => format!(",\"calls\":{calls}"),
            dropped => format!(",\"calls\":{calls},\"callsDropped\":{dropped}"),
        }
    }
}

pub(super) fn fields_after_crash(rows: &[Vec<u8>]) -> String {
    Book::read(rows).into_fields(None)
}

impl Run {
    /// Takes up the log of earlier attempts.
    pub(super) fn inherit_calls(&self, rows: &[Vec<u8>], is_replayed: bool) {
        let mut book = Book::read(rows);
        // A call that was aborted to put the run aside may have been answered all the same.
        let was_put_aside =
            |entry: &&mut Entry| is_replayed && entry.code.as_deref() == Some("ERR_RUN_ENDED");
        book.entries.iter_mut().filter(was_put_aside).for_each(|entry| entry.outcome = None);
        *self.calls.book.lock() = Book { next: if is_replayed { 0 } else { book.count }, ..book };
    }

    /// `describe` gives the call's name and arguments.
    pub(super) fn log_call<Args: AsRef<str>>(
        self: &Arc<Self>,
        started_at: f64,
        describe: impl FnOnce() -> (String, Args),
    ) -> Option<Logged> {
        if !self.connection.options.call_log {
            return None;
        }
        let book = &mut *self.calls.book.lock();
        let index = usize::try_from(book.next).ok().filter(|_| book.next < MAX_ENTRIES);
        book.next += 1;
        book.count = book.count.max(book.next);
        self.store_soon(book, 0);
        let index = index.filter(|index| *index <= book.entries.len())?;
        if index == book.entries.len() {
            let (name, args) = describe();
            let (name, args) = (cut(&name, MAX_NAME_BYTES), cut(args.as_ref(), MAX_ARGS_BYTES));
            book.entries.push(Entry { name, started_at, duration_ms: 0.0, outcome: None, code: None, args });
            self.store_soon(book, index + 1);
        }
        Some(Logged(index))
    }

    /// For a call that is about to be made, perhaps again. Gives whether to store the log first.
    pub(super) fn log_making(self: &Arc<Self>, logged: Option<Logged>) -> bool {
        let Some(Logged(index)) = logged else { return false };
        let book = &mut *self.calls.book.lock();
        if book.entries.get_mut(index).and_then(|entry| entry.outcome.take()).is_some() {
            self.store_soon(book, index + 1);
        }
        let elapsed = self.start.get().map(|start| start.1.elapsed()).unwrap_or_default();
        let is_due = book.stored_first < BURST + elapsed.as_millis() / INTERVAL.as_millis();
        book.stored_first += u128::from(is_due);
        is_due
    }

    /// Only the first word counts.
    pub(super) fn log_outcome(
        self: &Arc<Self>,
        logged: Option<Logged>,
        (outcome, code): (CallOutcome, Option<&str>),
        ended_at: impl FnOnce() -> f64,
    ) {
        let Some(Logged(index)) = logged else { return };
        let book = &mut *self.calls.book.lock();
        if let Some(entry) = book.entries.get_mut(index).filter(|entry| entry.outcome.is_none()) {
            entry.close(outcome, code, ended_at());
            self.store_soon(book, index + 1);
        }
    }

    fn store_soon(self: &Arc<Self>, book: &mut Book, row: usize) {
        book.unstored.insert(row);
        book.alarm.get_or_insert_with(|| {
            let run = Arc::downgrade(self);
            Alarm::at(Instant::now() + INTERVAL, move || {
                background::blocking(move || run.upgrade().iter().for_each(|run| run.store_calls()));
            })
        });
    }

    /// A full disk does not stop the calls. The log is stored whole when the run ends. It blocks.
    pub(super) fn store_calls(&self) {
        let _turn = self.calls.storing.lock();
        let mut book = self.calls.book.lock();
        book.alarm = None;
        let Some(key) = self.key().filter(|_| !book.unstored.is_empty()) else { return };
        let positions = std::mem::take(&mut book.unstored);
        let rows: Vec<_> = positions.iter().filter_map(|position| book.row(*position)).collect();
        drop(book);
        if self.connection.records().store_calls(key, &rows).is_err() {
            self.calls.book.lock().unstored.extend(positions);
        }
    }

    pub(super) fn take_call_fields(&self) -> String {
        let book = std::mem::take(&mut *self.calls.book.lock());
        book.into_fields(Some(now()))
    }
}

pub(super) fn outcome_of<Value>(answer: &Result<Value, Fault>) -> (CallOutcome, Option<&str>) {
    match answer {
        Ok(_) => (CallOutcome::Ok, None),
        Err(fault) => (CallOutcome::of_failure(fault.code.as_deref()), fault.code.as_deref()),
    }
}

/// The method and the URL, from the head of a request that has not been checked. A query may hold secrets.
pub(super) fn describe_fetch(head: Option<&workcell_protocol::Value>) -> (String, String) {
    use workcell_protocol::Value::{List, Text};
    let (method, url) = match head {
        Some(List(head)) if let [Text(method), Text(url), ..] = head.as_slice() => (&**method, &**url),
        _ => ("", ""),
    };
    let url = cut(url.split(['?', '#']).next().unwrap_or_default(), MAX_ARGS_BYTES);
    ("fetch".to_owned(), serde_json::json!([cut(method, MAX_NAME_BYTES), url]).to_string())
}
