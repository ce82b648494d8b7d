//! Stores a run's events and hands them to the application, the exit event last.

use serde_json::json;
use workcell_protocol::Fault;
use workcell_store::{Event, EventKind};

use super::ending::Ending;
use super::{Phase, Run};
use crate::Notice;
use crate::background::epoch_ms;
use crate::options::Limits;
use crate::output::{Output, clip};

const CANCELLED_EXIT_CODE: i32 = 130;

/// The least that is kept of each text in `error`, however small the budget for output.
const ERROR_TEXT_BYTES: u64 = 64 << 10;

/// The last events of a run that the process did not live to finish.
pub(crate) fn interruption(last_seq: u64, limits: &Limits) -> Vec<Event> {
    last_events(last_seq, Ending::interrupted(), None, limits)
}

fn last_events(last_seq: u64, ending: Ending, usage: Option<&str>, limits: &Limits) -> Vec<Event> {
    let mut output = Output::after(last_seq);
    let mut explain = |mut line: String| {
        clip(&mut line, limits.max_stdio_bytes.saturating_sub(1));
        output.push(EventKind::Stderr, (line + "\n").into_bytes());
    };
    let fields = match ending {
        Ending::Returned(value) => format!("\"code\":0,\"result\":{value}"),
        Ending::Exited(code) => format!("\"code\":{code}"),
        Ending::Cancelled => {
            explain("The run was cancelled.".to_owned());
            format!("\"code\":{CANCELLED_EXIT_CODE}")
        }
        Ending::Failed(fault) => {
            explain(fault.message.clone());
            format!(
                "\"code\":1,\"error\":{}",
                error_json(&fault, limits.max_stdio_bytes.max(ERROR_TEXT_BYTES))
            )
        }
    };
    let usage = usage.map_or_else(String::new, |usage| format!(",\"usage\":{usage}"));
    output.push(EventKind::Exit, format!("{{{fields}{usage}}}").into_bytes());
    output.take()
}

fn error_json(fault: &Fault, max_bytes: u64) -> String {
    let fields = [
        ("name", Some(&fault.name)),
        ("message", Some(&fault.message)),
        ("code", fault.code.as_ref()),
        ("stack", fault.stack.as_ref()),
    ];
    let present = fields.into_iter().filter_map(|(key, text)| {
        let mut text = text?.clone();
        clip(&mut text, max_bytes);
        Some(format!("\"{key}\":{}", json!(text)))
    });
    format!("{{{}}}", present.collect::<Vec<_>>().join(","))
}

impl Run {
    /// Stores and hands out the output so far. It blocks.
    pub(super) fn flush(&self) {
        let Some(started) = self.started.get() else { return };
        let mut unsaved = self.unsaved.lock();
        let events = {
            let mut state = self.state.lock();
            state.flush = None;
            state.output.take()
        };
        if events.is_empty() {
            return;
        }
        // A full disk does not stop the output. Storing is tried again with the last events.
        if !unsaved.is_empty() || self.connection.records().append_events(started.key, &events).is_err() {
            unsaved.extend_from_slice(&events);
        }
        self.state.lock().notify(Notice::Events(events));
    }

    /// Stores the outcome of a run that has drained, and then publishes it. It blocks.
    pub(super) fn finish(&self) {
        let Some(started) = self.started.get() else { return };
        let mut events = self.unsaved.lock();
        let mut state = self.state.lock();
        let Phase::Draining(ending) = std::mem::replace(&mut state.phase, Phase::Finished) else { return };
        let ending = match (state.offence.take(), ending) {
            // The guest let the same error through, and its copy has a stack.
            (Some(offence), Ending::Failed(fault)) if offence.code == fault.code => Ending::Failed(fault),
            (Some(offence), _) => Ending::Failed(offence),
            (None, ending) => ending,
        };
        let usage = format!(
            r#"{{"wallMs":{:.3},"cpuMs":{:.3},"peakMemoryBytes":{},"hostCalls":{}}}"#,
            started.at.elapsed().as_secs_f64() * 1000.0,
            state.usage.cpu.as_secs_f64() * 1000.0,
            state.usage.peak_memory_bytes,
            state.calls.budget.calls,
        );
        let handed_out = events.len();
        state.output.close();
        events.append(&mut state.output.take());
        let (last_seq, output_count, must_sync) = (state.output.last_seq(), events.len(), state.has_written);
        drop(state);

        let retention = &self.connection.options.retention;
        let store = |events: &[Event]| {
            self.connection.records().finish_run(started.key, events, epoch_ms(), retention, must_sync)
        };
        events.append(&mut last_events(last_seq, ending, Some(&usage), self.limits()));
        if let Err(error) = store(&events) {
            let fault =
                Fault::new("ERR_NOT_PERSISTED", format!("The run's outcome could not be persisted: {error}"));
            let mut last = last_events(last_seq, Ending::Failed(fault), Some(&usage), self.limits());
            // If even this fails, the next connect finds the run unfinished.
            drop(store(&last));
            events.truncate(output_count);
            events.append(&mut last);
        }
        tracing::debug!(run = self.id, usage, "finished");
        self.conclude(Notice::Events(events.split_off(handed_out)));
    }

    /// Frees the id, and tells the application the last thing that it will hear.
    pub(super) fn conclude(&self, notice: Notice) {
        self.connection.forget(&self.id);
        let mut state = self.state.lock();
        state.phase = Phase::Finished;
        state.notify(notice);
        let released = (state.host.take(), state.timeout.take(), state.grace.take(), state.flush.take());
        drop((state, released));
    }
}
