//! What a journal says. A row holds some records, one after another, in postcard's encoding.

use serde::{Deserialize, Serialize};
use workcell_protocol::{Fault, Value};
use workcell_store::{RunKey, Store, Transition};

use super::Key;
use crate::files::SavedFile;

pub(crate) type Answer = Result<Value, Fault>;

/// An entry is a call, and is numbered by the order of the `Called` records.
#[derive(Serialize, Deserialize)]
pub(crate) enum Record {
    /// `name` is for messages. A wait for a signal is not counted among the calls.
    Called {
        key: Key,
        name: String,
        is_counted: bool,
    },
    /// From here on it may have had an effect.
    Started(u32),
    /// It has had none after all, and waits for an answer from outside.
    Waited(u32),
    /// `at` is by the run's clock.
    Answered {
        entry: u32,
        at: i64,
        is_blocking: bool,
        answer: Stored,
        file: Option<SavedFile>,
    },
    /// The timers that are due by this time may fire.
    Ticked(i64),
    /// An answer to the loader.
    Loaded {
        key: Key,
        answer: Stored,
    },
    Changed(Vec<(String, Transition)>),
}

/// A large answer has a row of its own, at this position. Bytes and text are there as they are.
#[derive(Serialize, Deserialize)]
pub(crate) enum Stored {
    Inline(Answer),
    Bytes(u64),
    Text(u64),
    Encoded(u64),
}

impl Stored {
    pub(crate) fn is_inline(&self) -> bool {
        matches!(self, Self::Inline(_))
    }

    /// It blocks, unless it is inline.
    pub(crate) fn load(self, store: &Store, run: RunKey) -> Result<Answer, Fault> {
        let row = |position| store.journal_row(run, position).map_err(unreadable);
        match self {
            Self::Inline(answer) => Ok(answer),
            Self::Bytes(position) => Ok(Ok(row(position)?.into())),
            Self::Text(position) => Ok(Ok(String::from_utf8(row(position)?).map_err(unreadable)?.into())),
            Self::Encoded(position) => postcard::from_bytes(&row(position)?).map_err(unreadable),
        }
    }
}

pub(crate) fn encode(value: &impl Serialize, after: Vec<u8>) -> Result<Vec<u8>, Fault> {
    postcard::to_extend(value, after).map_err(Fault::internal)
}

pub(super) fn decode(mut row: &[u8], mut take: impl FnMut(Record)) -> Result<(), Fault> {
    while !row.is_empty() {
        let record;
        (record, row) = postcard::take_from_bytes(row).map_err(unreadable)?;
        take(record);
    }
    Ok(())
}

pub(crate) fn unreadable(cause: impl std::fmt::Display) -> Fault {
    Fault::new(
        "ERR_INTERRUPTED",
        format!("The run was interrupted, and what it needs to resume cannot be read: {cause}."),
    )
}
