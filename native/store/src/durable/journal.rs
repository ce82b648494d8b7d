//! A run's journal, as numbered rows of bytes. A long row is a content, so a file that was read shares its chunks.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rusqlite::Row;

use crate::checksum::{checksum, verify};
use crate::error::{Error, Result};
use crate::quota::Quota;
use crate::record::Transition;
use crate::runs::RunKey;
use crate::store::Store;
use crate::transaction::{Transaction, signed, unsigned};
use crate::tree::HoldId;
use crate::view::DescriptorState;

/// A row this short stays in its page, so that appending it changes only that one.
const INLINE_BYTES: usize = 900;
/// Roughly what a row costs besides its bytes.
const ROW_BYTES: u64 = 32;
const START_RECORD: u64 = 0;

#[derive(Clone, Debug)]
pub struct JournalRow {
    /// From 1.
    pub position: u64,
    pub bytes: Vec<u8>,
    /// Left out of [`Store::read_journal`], to be read by its position.
    pub is_payload: bool,
}

/// What an entry does to the files that the run has open.
#[derive(Clone, Copy, Debug)]
pub enum HoldChange {
    Keep { slot: i64, hold: HoldId },
    Release { slot: i64 },
}

/// What a file change has found out by the time that it commits.
#[derive(Clone, Debug, Default)]
pub enum Effect {
    #[default]
    Nothing,
    /// The first directory that was made.
    Made(Option<String>),
    Inode(i64),
    Opened(DescriptorState, HoldId),
    /// Where a descriptor is after a write.
    Position(u64),
}

type Entry = (Vec<JournalRow>, Option<HoldChange>);
type Describe = dyn Fn(Effect, &[(String, Transition)]) -> Result<Entry> + Send + Sync;

/// Stores a journal entry in the transaction of the file change that it tells of, so that both last or neither.
pub struct Rider {
    run: RunKey,
    describe: Box<Describe>,
    effect: Mutex<Effect>,
    ridden_bytes: AtomicUsize,
}

impl Rider {
    /// `describe` also gets the paths that are changing. It is called again if the transaction is tried again.
    pub fn new(run: RunKey, describe: Box<Describe>) -> Self {
        Self { run, describe, effect: Mutex::default(), ridden_bytes: 0.into() }
    }

    /// For a change that has succeeded: false if it had nothing to write.
    pub fn has_ridden(&self) -> bool {
        self.ridden_bytes() > 0
    }

    pub fn ridden_bytes(&self) -> usize {
        self.ridden_bytes.load(Ordering::Relaxed)
    }

    pub(crate) fn report(&self, effect: Effect) {
        *self.effect.lock() = effect;
    }
}

impl Store {
    /// As `write_within`.
    pub(crate) fn write_with<T>(
        &self,
        quota: Quota,
        rider: Option<&Rider>,
        mut action: impl FnMut(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some(rider) = rider else { return self.write_within(quota, action) };
        let (value, bytes) = self.write_within(quota, |tx| {
            let value = action(tx)?;
            let (rows, hold) = (rider.describe)(rider.effect.lock().clone(), &tx.pins.notes.borrow())?;
            tx.pins.has_journaled_notes.set(true);
            tx.append_journal(rider.run, &rows, hold, self.quota)?;
            Ok((value, rows.iter().map(|row| row.bytes.len()).sum()))
        })?;
        rider.ridden_bytes.store(bytes, Ordering::Relaxed);
        Ok(value)
    }

    pub fn append_journal(&self, run: RunKey, rows: &[JournalRow], hold: Option<HoldChange>) -> Result<()> {
        self.write_within(Quota::NONE, |tx| tx.append_journal(run, rows, hold, self.quota))
    }

    pub fn start_record(&self, run: RunKey) -> Result<Vec<u8>> {
        self.journal_row(run, START_RECORD)
    }

    pub fn journal_row(&self, run: RunKey, position: u64) -> Result<Vec<u8>> {
        let sql =
            "SELECT position, size, content, checksum, inline FROM journal WHERE run = ? AND position = ?";
        let found =
            self.read(|tx| tx.scan(sql, [run.0, signed(position)], |row| tx.bytes_of(run, row).map(Some)))?;
        found.ok_or_else(|| Error::damaged("part of a journal is missing"))
    }

    /// The rows that are no payloads, in order, and the first position that is free. Others get their turn between pages.
    pub fn read_journal(&self, run: RunKey) -> Result<(Vec<Vec<u8>>, u64)> {
        let sql = "SELECT position, size, content, checksum, inline, is_payload FROM journal
                   WHERE run = ? AND position >= ? ORDER BY position LIMIT 1024";
        let (mut rows, mut next) = (Vec::new(), START_RECORD + 1);
        loop {
            let first = next;
            self.read(|tx| {
                tx.scan(sql, [run.0, signed(first)], |row| {
                    if unsigned(row, 0)? != next {
                        return Err(Error::damaged("part of a journal is missing"));
                    }
                    next += 1;
                    if !row.get::<_, bool>(5)? {
                        rows.push(tx.bytes_of(run, row)?);
                    }
                    Ok(None::<()>)
                })
            })?;
            if next == first {
                return Ok((rows, next));
            }
        }
    }
}

fn row_checksum(run: RunKey, position: u64, size: u64, content: Option<i64>, inline: &[u8]) -> i64 {
    checksum([run.0, signed(position), signed(size), content.unwrap_or(0)], inline)
}

impl Transaction<'_> {
    pub(super) fn add_start_record(&self, run: RunKey, bytes: &[u8], quota: Quota) -> Result<()> {
        self.add_row(run, START_RECORD, bytes, true, quota)
    }

    pub(super) fn append_journal(
        &self,
        run: RunKey,
        rows: &[JournalRow],
        hold: Option<HoldChange>,
        quota: Quota,
    ) -> Result<()> {
        if !self.exists("SELECT 1 FROM durable_runs WHERE run = ?", [run.0])? {
            return Err(Error::new("ENOENT", "the run has already finished"));
        }
        for JournalRow { position, bytes, is_payload } in rows {
            self.add_row(run, *position, bytes, *is_payload, quota)?;
        }
        match hold {
            Some(HoldChange::Keep { slot, hold }) => self.keep_hold(run.0, slot, hold),
            Some(HoldChange::Release { slot }) => self.release_holds(run.0, Some(slot)),
            None => Ok(()),
        }
    }

    fn add_row(
        &self,
        run: RunKey,
        position: u64,
        bytes: &[u8],
        is_payload: bool,
        quota: Quota,
    ) -> Result<()> {
        let size = bytes.len() as u64;
        let (content, inline) = if bytes.len() <= INLINE_BYTES {
            (None, bytes)
        } else {
            (Some(self.new_content(true)?), &[][..])
        };
        if let Some(content) = content {
            self.extend_content(content, 0, bytes)?;
        }
        let (charge, check) = (size + ROW_BYTES, row_checksum(run, position, size, content, inline));
        self.charge_journals(charge, quota)?;
        let values =
            (run.0, signed(position), is_payload, signed(charge), signed(size), content, check, inline);
        self.execute("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// All journals together have a quota of their own, so that they take no room from the files.
    fn charge_journals(&self, bytes: u64, quota: Quota) -> Result<()> {
        let count = || self.first("SELECT coalesce(sum(charge), 0) FROM journal", [], |row| unsigned(row, 0));
        let known = self.database.journal_bytes.get().map_or_else(count, |known| Ok(Some(known)))?;
        let total = known.unwrap_or_default() + bytes;
        if total > quota.max_bytes {
            let max = quota.max_bytes;
            let reason = format!(
                "the journals of unfinished runs would exceed {max} bytes (the maxStorageBytes option raises this limit)"
            );
            return Err(Error::new("ERR_JOURNAL_LIMIT", reason));
        }
        self.database.journal_bytes.set(Some(total));
        Ok(())
    }

    fn bytes_of(&self, run: RunKey, row: &Row<'_>) -> Result<Vec<u8>> {
        let (position, size, content, inline): (_, _, _, Vec<u8>) =
            (unsigned(row, 0)?, unsigned(row, 1)?, row.get(2)?, row.get(4)?);
        verify(row_checksum(run, position, size, content, &inline), row.get(3)?, "a journal")?;
        content.map_or(Ok(inline), |content| self.read_content(content, 0..size))
    }

    pub(super) fn delete_journal(&self, run: i64) -> Result<()> {
        let sql = "UPDATE contents SET links = 0 WHERE id IN (SELECT content FROM journal WHERE run = ?)";
        if self.execute(sql, [run])? > 0 {
            self.pins.has_garbage.set(true);
        }
        let sql = "SELECT coalesce(sum(charge), 0) FROM journal WHERE run = ?";
        let freed = self.first(sql, [run], |row| unsigned(row, 0))?.unwrap_or_default();
        self.database.journal_bytes.update(|total| total.map(|total| total.saturating_sub(freed)));
        self.execute("DELETE FROM journal WHERE run = ?", [run]).map(drop)
    }
}
