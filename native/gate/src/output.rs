//! Joins an attempt's writes into chunks, within its budget.

use std::collections::VecDeque;

use workcell_protocol::{Fault, Profile, Stream};
use workcell_store::{Event, EventKind};

use crate::budget::limit;
use crate::journal::diverged;

const TRUNCATION_MARKER: &[u8] = b"...[stdio truncated]";

/// Writes are joined up to this size.
const JOINED_BYTES: usize = 64 << 10;

/// A larger write is split, since the application takes each event in one step.
const MAX_EVENT_BYTES: usize = 1 << 20;

/// A change of stream starts an event, which costs hundreds of bytes however few it holds. After this many
/// events, a write joins the latest of its own stream, even if the other stream has been written since.
const ORDERED_EVENTS: usize = 100_000;

/// An event that has no number yet.
pub(crate) type Chunk = (EventKind, Vec<u8>);

#[derive(Default)]
pub(crate) struct Output {
    pending: Vec<Chunk>,
    bytes_left: usize,
    always_marks_cut: bool,
    /// The limit, if passing it ends the run.
    pub(crate) fatal_limit: Option<u64>,
    event_count: usize,
    is_closed: bool,
    /// For each stream, what an earlier attempt stored and this one has yet to write again.
    expected: [VecDeque<u8>; 2],
}

impl Output {
    pub(crate) fn new(max_bytes: u64, profile: Profile) -> Self {
        let bytes_left = usize::try_from(max_bytes).unwrap_or(usize::MAX);
        let (policy, unset) = (profile.policy(), Self::default());
        let fatal_limit = policy.is_command.then_some(max_bytes);
        Self { bytes_left, always_marks_cut: policy.always_marks_cut_output, fatal_limit, ..unset }
    }

    pub(crate) fn expect(&mut self, stored: Vec<Event>) {
        self.event_count = stored.len();
        for event in stored {
            self.expected[usize::from(event.kind == EventKind::Stderr)].extend(event.data);
        }
    }

    pub(crate) fn check_finished(&self) -> Result<(), Fault> {
        self.unwritten()
            .map_or(Ok(()), |stream| Err(diverged(&format!("it finished with less on {stream} than before"))))
    }

    /// The name of a stream on which an earlier attempt got further.
    pub(crate) fn unwritten(&self) -> Option<&'static str> {
        let is_behind = |stream: &Stream| !self.expected[*stream as usize].is_empty();
        [Stream::Stdout, Stream::Stderr].into_iter().find(is_behind).map(name_of)
    }

    /// Fails for bytes that differ from those expected, and for a command that writes too many.
    pub(crate) fn write(&mut self, stream: Stream, mut bytes: Vec<u8>) -> Result<(), Fault> {
        if self.is_closed || bytes.is_empty() {
            return Ok(());
        }
        if bytes.len() > self.bytes_left {
            self.close();
            if let Some(max) = self.fatal_limit {
                bytes.truncate(self.bytes_left);
                if !bytes.is_empty() {
                    self.add(stream, bytes);
                }
                return Err(limit(
                    "ERR_OUTPUT_LIMIT",
                    &format!("The output exceeds {max} bytes"),
                    "maxStdioBytes",
                ));
            }
            if self.bytes_left < TRUNCATION_MARKER.len() && !self.always_marks_cut {
                return Ok(());
            }
            let room = self.bytes_left.saturating_sub(TRUNCATION_MARKER.len());
            bytes.truncate(character_boundary(&bytes, room));
            bytes.extend_from_slice(TRUNCATION_MARKER);
        }
        self.bytes_left = self.bytes_left.saturating_sub(bytes.len());
        let expected = &mut self.expected[stream as usize];
        let repeated = expected.len().min(bytes.len());
        if !expected.drain(..repeated).eq(bytes.drain(..repeated)) {
            self.close();
            return Err(diverged(&format!("it wrote something else to {} than before", name_of(stream))));
        }
        if !bytes.is_empty() {
            self.add(stream, bytes);
        }
        Ok(())
    }

    fn add(&mut self, stream: Stream, mut bytes: Vec<u8>) {
        let kind = match stream {
            Stream::Stdout => EventKind::Stdout,
            Stream::Stderr => EventKind::Stderr,
        };
        let reach = if self.event_count < ORDERED_EVENTS { 1 } else { 2 };
        match self.pending.iter_mut().rev().take(reach).find(|(other, _)| *other == kind) {
            Some((_, data)) if data.len() < JOINED_BYTES => data.append(&mut bytes),
            _ if bytes.len() > MAX_EVENT_BYTES => {
                let mut rest = &bytes[..];
                while !rest.is_empty() {
                    let (piece, later) =
                        rest.split_at(character_boundary(rest, MAX_EVENT_BYTES.min(rest.len())));
                    self.pending.push((kind, piece.to_vec()));
                    rest = later;
                }
            }
            _ => {
                self.event_count += 1;
                self.pending.push((kind, bytes));
            }
        }
    }

    /// Drops all later writes.
    pub(crate) fn close(&mut self) {
        self.is_closed = true;
    }

    pub(crate) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(crate) fn take(&mut self) -> Vec<Chunk> {
        std::mem::take(&mut self.pending)
    }
}

fn name_of(stream: Stream) -> &'static str {
    if stream == Stream::Stdout { "stdout" } else { "stderr" }
}

/// The last place at or before `index` that is not inside a UTF-8 character.
fn character_boundary(bytes: &[u8], index: usize) -> usize {
    let continues = |at: &usize| bytes.get(*at).is_some_and(|byte| byte & 0xC0 == 0x80);
    (index.saturating_sub(3)..=index).rev().find(|at| !continues(at)).unwrap_or(index)
}

/// Cuts `text` to at most `max_bytes`, between characters.
pub(crate) fn clip(text: &mut String, max_bytes: u64) {
    text.truncate(text.floor_char_boundary(usize::try_from(max_bytes).unwrap_or(usize::MAX)));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(max_bytes: u64, writes: &[&str]) -> String {
        let mut output = Output::new(max_bytes, Profile::Workers);
        for text in writes {
            output.write(Stream::Stdout, text.as_bytes().to_vec()).unwrap();
        }
        output.take().into_iter().map(|(_, data)| String::from_utf8(data).unwrap()).collect()
    }

    #[test]
    fn the_write_that_passes_the_budget_is_cut_between_characters() {
        assert_eq!(written(26, &["a", &"😀".repeat(9), "b"]), "a😀...[stdio truncated]");
    }

    #[test]
    fn a_write_with_no_room_for_the_marker_is_dropped() {
        assert_eq!(written(5, &["abc", "def", "g"]), "abc");
        assert_eq!(written(6, &["abc", "def"]), "abcdef");
    }
}
