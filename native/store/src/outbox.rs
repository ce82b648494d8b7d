//! The rows that have changed and are not yet safe elsewhere, for a file that is only a working copy.

use std::collections::BTreeSet;

use parking_lot::{Condvar, Mutex};

use crate::error::{Error, Result};
use crate::shipment::Cell;

/// Writers wait once they are this far ahead.
const MAX_UNSHIPPED_BYTES: u64 = 64 << 20;

/// A table's place in the list of them, and the key of one of its rows.
pub(crate) type RowKey = (usize, Vec<Cell>);

pub struct Outbox {
    /// Nothing of the file exists elsewhere yet.
    pub(crate) starts_empty: bool,
    /// Called at the first change since the last shipment, and with `true` when someone waits. It must not block.
    wake: Box<dyn Fn(bool) + Send + Sync>,
    state: Mutex<State>,
    progress: Condvar,
}

#[derive(Default)]
struct State {
    /// A change that was rolled back stays here, and only has its row sent as it is.
    changed: BTreeSet<RowKey>,
    changed_bytes: u64,
    bytes_in_flight: u64,
    taken: u64,
    confirmed: u64,
    has_ended: bool,
}

impl Outbox {
    pub fn new(starts_empty: bool, wake: impl Fn(bool) + Send + Sync + 'static) -> Self {
        Self { starts_empty, wake: Box::new(wake), state: Mutex::default(), progress: Condvar::new() }
    }

    pub fn has_changes(&self) -> bool {
        !self.state.lock().changed.is_empty()
    }

    /// The last shipment is safe.
    pub fn confirm(&self) {
        let mut state = self.state.lock();
        (state.confirmed, state.bytes_in_flight) = (state.taken, 0);
        self.progress.notify_all();
    }

    /// Nothing more will be shipped, so every write from now on fails.
    pub fn end(&self) {
        self.state.lock().has_ended = true;
        self.progress.notify_all();
    }

    pub(crate) fn note(&self, row: RowKey, bytes: u64) {
        let mut state = self.state.lock();
        if state.changed.is_empty() {
            (self.wake)(false);
        }
        if state.changed.insert(row) {
            state.changed_bytes += bytes;
        }
    }

    pub(crate) fn take(&self) -> BTreeSet<RowKey> {
        let state = &mut *self.state.lock();
        state.taken += 1;
        state.bytes_in_flight = std::mem::take(&mut state.changed_bytes);
        std::mem::take(&mut state.changed)
    }

    pub(crate) fn await_room(&self) -> Result<()> {
        self.wait_while(|state| state.changed_bytes + state.bytes_in_flight > MAX_UNSHIPPED_BYTES)
    }

    pub(crate) fn await_shipping(&self) -> Result<()> {
        let state = self.state.lock();
        let last = state.taken + u64::from(!state.changed.is_empty());
        drop(state);
        self.wait_while(|state| state.confirmed < last)
    }

    fn wait_while(&self, is_behind: impl Fn(&State) -> bool) -> Result<()> {
        let mut state = self.state.lock();
        while is_behind(&state) && !state.has_ended {
            (self.wake)(true);
            self.progress.wait(&mut state);
        }
        if state.has_ended {
            return Err(Error::new("ERR_OWNER_LOST", "this node no longer owns the workspace"));
        }
        Ok(())
    }
}
