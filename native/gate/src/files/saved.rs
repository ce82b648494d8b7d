//! What a journal keeps of a run's open files, so that a later attempt has them too.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use workcell_protocol::{Fault, Value};
use workcell_store::{Descriptor, DescriptorState, Effect, HoldChange, RunKey, Store};

use super::descriptors::Open;
use super::function::Write;
use super::lent::LentFile;
use super::{RunFiles, fault, number};

/// A descriptor as a call has left it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedFile {
    pub(crate) number: u32,
    state: State,
}

#[derive(Serialize, Deserialize)]
enum State {
    Closed,
    Stored(DescriptorState),
    Lent(LentFile),
}

/// What is known of a file change before it is made. With its effect, that gives its answer before it commits.
pub(crate) struct Foresight {
    next_number: u32,
    open: Option<(u32, DescriptorState)>,
    written: u64,
    gives_inode: bool,
}

impl Foresight {
    pub(crate) fn outcome(&self, effect: Effect) -> (Value, Option<SavedFile>, Option<HoldChange>) {
        match effect {
            Effect::Inode(inode) if self.gives_inode => (number(inode), None, None),
            Effect::Nothing | Effect::Inode(_) => (Value::Undefined, None, None),
            Effect::Made(first) => (first.into(), None, None),
            Effect::Opened(state, hold) => {
                let file = SavedFile { number: self.next_number, state: State::Stored(state) };
                (
                    file.number.into(),
                    Some(file),
                    Some(HoldChange::Keep { slot: self.next_number.into(), hold }),
                )
            }
            Effect::Position(position) => {
                let file = self.open.map(|(number, mut state)| {
                    state.position = position;
                    SavedFile { number, state: State::Stored(state) }
                });
                (Value::count(self.written), file, None)
            }
        }
    }
}

fn short(number: usize) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}

impl RunFiles {
    pub(crate) fn foresee(&self, function: Write, args: &[Value]) -> Foresight {
        let mut descriptors = self.descriptors.lock();
        let number = args.first().filter(|first| matches!(first, Value::Number(_)));
        let number =
            number.and_then(|number| workcell_protocol::Args::from(vec![number.clone()]).integer().ok());
        let open = number.and_then(|number| match descriptors.get(number) {
            Ok(Open::Stored(file)) => Some((short(number), file.state().0)),
            _ => None,
        });
        let written = match args.get(1) {
            Some(Value::Bytes(bytes)) => bytes.len(),
            Some(Value::Text(text)) => text.len(),
            _ => 0,
        };
        let gives_inode = number.is_some() || matches!(function, Write::Utimes);
        Foresight {
            next_number: short(descriptors.next_number()),
            open,
            written: written as u64,
            gives_inode,
        }
    }

    /// The descriptor that the last call used, if it used one.
    pub(crate) fn take_used(&self) -> (Option<SavedFile>, Option<HoldChange>) {
        let mut descriptors = self.descriptors.lock();
        let Some((number, is_new)) = descriptors.used else { return (None, None) };
        let slot = short(number).into();
        let (state, hold) = match descriptors.get(number) {
            Ok(Open::Stored(file)) => {
                let (state, hold) = file.state();
                (State::Stored(state), is_new.then_some(HoldChange::Keep { slot, hold }))
            }
            Ok(Open::Lent(file)) => (State::Lent(file.clone()), None),
            Err(_) => (State::Closed, Some(HoldChange::Release { slot })),
        };
        descriptors.used = None;
        (Some(SavedFile { number: short(number), state }), hold)
    }

    /// Takes the files in the order of their numbers. It blocks.
    pub(crate) fn restore(
        &self,
        tree: &Arc<Store>,
        run: RunKey,
        files: impl Iterator<Item = SavedFile>,
    ) -> Result<(), Fault> {
        self.private.keep_for(run).map_err(fault)?;
        for SavedFile { number, state } in files {
            let open = match state {
                State::Closed => continue,
                State::Stored(state) => {
                    Open::Stored(Descriptor::kept(tree, run, number.into(), state).map_err(fault)?)
                }
                State::Lent(file) => Open::Lent(file),
            };
            self.descriptors.lock().put_last(number as usize, open);
        }
        Ok(())
    }
}
