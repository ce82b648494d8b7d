//! The files that a run has open. As with Node's threads, its workers share the numbers.

use std::collections::BTreeSet;

use workcell_protocol::Fault;
use workcell_store::{ChunkCache, Descriptor, OpenOptions};

use super::fault;
use super::lent::LentFile;

/// Those below are the standard streams, which the isolate serves.
const FIRST: usize = 3;
const MAX_OPEN: usize = 65_536;

/// Linux's, which is what `fs.constants` has on every host.
mod flag {
    pub const ACCESS: i32 = 0o3;
    pub const READ_ONLY: i32 = 0o0;
    pub const WRITE_ONLY: i32 = 0o1;
    pub const CREATE: i32 = 0o100;
    pub const EXCLUSIVE: i32 = 0o200;
    pub const TRUNCATE: i32 = 0o1000;
    pub const APPEND: i32 = 0o2000;
    pub const DIRECTORY: i32 = 0o200_000;
    pub const NO_FOLLOW: i32 = 0o400_000;
}

pub(super) fn open_options(flags: i32, mode: Option<u32>) -> OpenOptions {
    let has = |flag| flags & flag != 0;
    OpenOptions {
        reads: flags & flag::ACCESS != flag::WRITE_ONLY,
        writes: flags & flag::ACCESS != flag::READ_ONLY,
        appends: has(flag::APPEND),
        creates: has(flag::CREATE),
        exclusive: has(flag::EXCLUSIVE),
        truncates: has(flag::TRUNCATE),
        needs_directory: has(flag::DIRECTORY),
        refuses_link: has(flag::NO_FOLLOW),
        mode,
    }
}

pub(super) enum Open {
    Stored(Descriptor),
    Lent(LentFile),
}

#[derive(Default)]
pub(super) struct Descriptors {
    slots: Vec<Option<Open>>,
    free: BTreeSet<usize>,
    cache: ChunkCache,
    /// The last that was used, and whether that opened it.
    pub(super) used: Option<(usize, bool)>,
}

impl Descriptors {
    /// Gives the lowest free number. Without one, nothing is opened.
    pub(super) fn add(&mut self, open: impl FnOnce() -> workcell_store::Result<Open>) -> Result<u64, Fault> {
        if self.free.is_empty() && self.slots.len() == MAX_OPEN {
            return Err(Fault::new("EMFILE", format!("a run can have {MAX_OPEN} files open")));
        }
        let descriptor = open().map_err(fault)?;
        let slot = self.free.pop_first().unwrap_or(self.slots.len());
        self.slots.resize_with(self.slots.len().max(slot + 1), || None);
        self.slots[slot] = Some(descriptor);
        self.used = Some((slot + FIRST, true));
        Ok((slot + FIRST) as u64)
    }

    pub(super) fn next_number(&self) -> usize {
        self.free.first().copied().unwrap_or(self.slots.len()) + FIRST
    }

    /// Under a number that is higher than all so far.
    pub(super) fn put_last(&mut self, fd: usize, open: Open) {
        let slot = fd.saturating_sub(FIRST).min(MAX_OPEN);
        self.free.extend(self.slots.len()..slot);
        self.slots.resize_with(slot, || None);
        self.slots.push(Some(open));
    }

    pub(super) fn get(&mut self, fd: usize) -> Result<&mut Open, Fault> {
        self.with_cache(fd).map(|(descriptor, _)| descriptor)
    }

    pub(super) fn with_cache(&mut self, fd: usize) -> Result<(&mut Open, &mut ChunkCache), Fault> {
        let descriptor = fd.checked_sub(FIRST).and_then(|slot| self.slots.get_mut(slot)?.as_mut());
        self.used = descriptor.as_ref().map(|_| (fd, false));
        Ok((descriptor.ok_or_else(|| Fault::new("EBADF", "bad file descriptor"))?, &mut self.cache))
    }

    pub(super) fn close(&mut self, fd: usize) -> Result<(), Fault> {
        self.get(fd)?;
        self.slots[fd - FIRST] = None;
        self.free.insert(fd - FIRST);
        Ok(())
    }
}
