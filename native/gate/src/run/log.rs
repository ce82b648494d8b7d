//! A run's log: numbers its events, stores them and hands them to the application, the exit event last.

use serde_json::json;
use workcell_protocol::{Fault, Usage};
use workcell_store::{Event, EventKind, RunKey};

use super::tree::{MAX_CHANGES, Tree};
use super::{Arrival, Commit, Run, call_log};
use crate::background::epoch_ms;
use crate::output::{Chunk, clip};
use crate::{Notice, files};

const CANCELLED_EXIT_CODE: i32 = 130;

/// The least that is kept of each text in `error`, however small the budget for output.
const ERROR_TEXT_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct Log {
    last_seq: u64,
    /// Events that were handed out and that the store has not yet taken.
    unsaved: Vec<Event>,
}

impl Log {
    pub(super) fn after(last_seq: u64) -> Self {
        Self { last_seq, unsaved: Vec::new() }
    }

    fn number(&mut self, chunks: Vec<Chunk>) -> Vec<Event> {
        let events = numbered(self.last_seq, chunks);
        self.last_seq += events.len() as u64;
        events
    }
}

pub(super) enum Ending {
    /// The JSON text of the value.
    Returned(String),
    Exited(i32),
    Failed(Fault),
    Cancelled,
    /// A command was sent the signal with this number.
    Killed(i32),
    /// Only the attempt is over.
    Suspended {
        uses_attempt: bool,
    },
    /// It ended well, but its changes could not be merged. The paths are those in conflict.
    Unmerged(Fault, Vec<String>),
    /// No guest code ran, so `exec` rejects and nothing is recorded, unless the run has queued.
    Refused(Fault),
}

impl Ending {
    fn is_success(&self) -> bool {
        matches!(self, Self::Returned(_) | Self::Exited(0))
    }

    fn unmerged(error: workcell_store::Error) -> Self {
        let paths = error.conflicts().iter().take(MAX_CHANGES).cloned().collect();
        Self::Unmerged(files::fault(error), paths)
    }

    pub(super) fn interrupted() -> Self {
        Self::Failed(Fault::new(
            "ERR_INTERRUPTED",
            "The run was interrupted: its process ended before it did.",
        ))
    }
}

/// What an attempt leaves when it has drained.
pub(super) struct Report {
    pub(super) ending: Ending,
    /// What it has not yet published.
    pub(super) output: Vec<Chunk>,
    pub(super) usage: Usage,
    pub(super) host_calls: u64,
    pub(super) has_written: bool,
}

fn numbered(last_seq: u64, chunks: Vec<Chunk>) -> Vec<Event> {
    chunks.into_iter().zip(last_seq + 1..).map(|((kind, data), seq)| Event { seq, kind, data }).collect()
}

/// The last events of a run that the process did not live to finish.
pub fn interruption(last_seq: u64, calls: &[Vec<u8>], max_stdio_bytes: u64) -> Vec<Event> {
    last_events(last_seq, Ending::interrupted(), &call_log::fields_after_crash(calls), max_stdio_bytes)
}

/// `more` has further fields for the exit event, each after a comma.
fn last_events(last_seq: u64, ending: Ending, more: &str, max_stdio_bytes: u64) -> Vec<Event> {
    let mut chunks = Vec::new();
    let mut explain = |mut line: String| {
        clip(&mut line, max_stdio_bytes.saturating_sub(1));
        chunks.push((EventKind::Stderr, (line + "\n").into_bytes()));
    };
    let mut fields = match ending {
        // In place, since it may be large.
        Ending::Returned(mut value) => {
            value.insert_str(0, "\"code\":0,\"result\":");
            value
        }
        Ending::Exited(code) => format!("\"code\":{code}"),
        Ending::Killed(signal) => format!("\"code\":{}", 128 + signal),
        Ending::Cancelled | Ending::Suspended { .. } => {
            explain("The run was cancelled.".to_owned());
            format!("\"code\":{CANCELLED_EXIT_CODE}")
        }
        Ending::Unmerged(fault, paths) => {
            explain(explanation(&fault));
            format!("\"code\":1,\"error\":{}", error_json(&fault, &paths, max_stdio_bytes))
        }
        Ending::Failed(fault) | Ending::Refused(fault) => {
            explain(explanation(&fault));
            let code = fault.uncaught.as_ref().map_or(1, |uncaught| uncaught.exit_code);
            format!("\"code\":{code},\"error\":{}", error_json(&fault, &[], max_stdio_bytes))
        }
    };
    fields.reserve_exact(more.len() + 2);
    fields.insert(0, '{');
    fields.extend([more, "}"]);
    chunks.push((EventKind::Exit, fields.into_bytes()));
    numbered(last_seq, chunks)
}

/// What Node would print, and the message too if that says more, as it does with a hint.
fn explanation(fault: &Fault) -> String {
    let thrown = fault.message.strip_prefix("Unhandled rejection: ").unwrap_or(&fault.message);
    match fault.uncaught.as_ref().and_then(|uncaught| uncaught.printed.as_ref()) {
        Some(printed) if printed.contains(thrown) => printed.clone(),
        Some(printed) => format!("{printed}\n{}", fault.message),
        None => fault.message.clone(),
    }
}

fn error_json(fault: &Fault, paths: &[String], max_stdio_bytes: u64) -> String {
    let fields = [
        ("name", Some(&fault.name)),
        ("message", Some(&fault.message)),
        ("code", fault.code.as_ref()),
        ("stack", fault.stack.as_ref()),
    ];
    let present = fields.into_iter().filter_map(|(key, text)| {
        let mut text = text?.clone();
        clip(&mut text, max_stdio_bytes.max(ERROR_TEXT_BYTES));
        Some(format!("\"{key}\":{}", json!(text)))
    });
    let paths = (!paths.is_empty()).then(|| format!("\"paths\":{}", json!(paths)));
    format!("{{{}}}", present.chain(paths).collect::<Vec<_>>().join(","))
}

impl Run {
    /// Stores and hands out output. It is taken under the log's lock, so that it stays in order. It blocks.
    pub(super) fn publish(&self, take: impl FnOnce() -> Vec<Chunk>) {
        let Some(Ok(record)) = self.record.get() else { return };
        let mut log = self.log.lock();
        let events = log.number(take());
        if events.is_empty() {
            return;
        }
        // A full disk does not stop the output. Storing is tried again with the last events.
        let append = |key| self.connection.records().append_events(key, &events);
        if !log.unsaved.is_empty() || record.key.is_some_and(|key| append(key).is_err()) {
            log.unsaved.extend_from_slice(&events);
        }
        self.notify(Notice::Events(events));
    }

    /// Otherwise a later attempt would hand that output out again. It blocks.
    pub(super) fn store_unsaved(&self, key: RunKey) {
        let unsaved = std::mem::take(&mut self.log.lock().unsaved);
        if !unsaved.is_empty() {
            drop(self.connection.records().append_events(key, &unsaved));
        }
    }

    /// Stores the outcome, and then publishes it. It blocks.
    pub(super) fn finish(&self, report: Report) {
        if let (Ending::Refused(fault), Arrival::Direct) = (&report.ending, self.arrival) {
            self.record.get_or_init(|| Err(fault.clone()));
        }
        // A run that timed out or was killed while it was being linked has a record too.
        let record = match self.record() {
            Ok(record) => record,
            Err(fault) => return self.refuse(fault),
        };
        let Some(key) = record.key else { return self.finish_internal(report) };
        if let Ending::Suspended { uses_attempt } = report.ending {
            return self.put_aside(key, report, uses_attempt);
        }
        let (limits, retention) = (&self.connection.options.limits, &self.connection.options.retention);
        let usage = format!(
            r#"{{"wallMs":{:.3},"cpuMs":{:.3},"peakMemoryBytes":{},"hostCalls":{}}}"#,
            record.started_at.elapsed().as_secs_f64() * 1000.0,
            report.usage.cpu.as_secs_f64() * 1000.0,
            report.usage.peak_memory_bytes,
            report.host_calls,
        );
        let tree = self.tree.lock().take();
        let changes = tree.as_ref().map(Tree::change_fields).unwrap_or_default();
        // A run inside this one may have made them.
        let has_written = report.has_written || !changes.is_empty();
        let more = format!(",\"usage\":{usage}{changes}{}", self.take_call_fields());
        let fork = tree.filter(|_| self.commit != Commit::Always).map(|tree| tree.unrecorded);
        let merged = fork.as_ref().filter(|_| self.commit == Commit::OnSuccess && report.ending.is_success());
        let merged = merged.map(|fork| (fork, self.now().unwrap_or_else(|_| epoch_ms())));

        let mut log = self.log.lock();
        let mut events = std::mem::take(&mut log.unsaved);
        let handed_out = events.len();
        events.append(&mut log.number(report.output));
        let output_count = events.len();
        let last = |ending| last_events(log.last_seq, ending, &more, limits.max_stdio_bytes);
        let records = self.connection.records();
        let store = |events: &[Event]| records.finish_run(key, events, epoch_ms(), retention, has_written);

        events.append(&mut last(report.ending));
        // One transaction, so that no crash leaves the changes of a run that is then found interrupted.
        let merging = merged.map(|(fork, now)| {
            records.merging(fork, now).finish_run(key, &events, epoch_ms(), retention, has_written)
        });
        let is_stored = matches!(merging, Some(Ok(())));
        if let Some(Err(error)) = merging {
            events.truncate(output_count);
            events.append(&mut last(Ending::unmerged(error)));
        }
        // Host functions may hold it until Node collects them. A durable run keeps it until its end is stored.
        let end_fork = || fork.iter().for_each(|fork| fork.end_private_fork());
        if self.durable.is_none() {
            end_fork();
        }
        if !is_stored && let Err(error) = store(&events) {
            let message = format!("The run's outcome could not be persisted: {error}");
            let mut last = last(Ending::Failed(Fault::new("ERR_NOT_PERSISTED", message)));
            // If even this fails, the next connect finds the run unfinished.
            drop(store(&last));
            events.truncate(output_count);
            events.append(&mut last);
        }
        end_fork();
        tracing::debug!(run = self.id, usage, "finished");
        self.conclude(Notice::Events(events.split_off(handed_out)));
    }

    /// Its changes count as those of whoever it works for.
    fn finish_internal(&self, Report { mut ending, output, .. }: Report) {
        let fork = self.tree.lock().take().filter(|_| self.commit != Commit::Always);
        if let Some(Tree { unrecorded: fork, recorded }) = fork {
            if self.commit == Commit::OnSuccess && ending.is_success() {
                match fork.merge(self.now().unwrap_or_else(|_| epoch_ms())) {
                    Ok(()) => self.connection.store.adopt_record(&recorded),
                    Err(error) => ending = Ending::unmerged(error),
                }
            }
            fork.end_private_fork();
        }
        let mut log = self.log.lock();
        let mut events = log.number(output);
        events.append(&mut last_events(
            log.last_seq,
            ending,
            "",
            self.connection.options.limits.max_stdio_bytes,
        ));
        self.conclude(Notice::Events(events));
    }
}
