use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::Instant;

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::database::Database;
use crate::error::{Error, Result};
use crate::history::{Lineage, Role, SCRATCH};
use crate::record::{Record, Transition};
use crate::tree::Holds;

/// What is in use between calls.
#[derive(Default)]
pub struct Pins {
    /// How many streams are using each content. A pinned content outlives its file.
    pub contents: RefCell<HashMap<i64, usize>>,
    /// A held inode outlives its entry.
    pub holds: RefCell<Holds>,
    /// Those that a handle is on.
    pub private_forks: RefCell<HashSet<i64>>,
    /// The highest content that a replica has been told of.
    pub last_replicated: Cell<i64>,
    /// Whether there may be something to sweep.
    pub has_garbage: Cell<bool>,
    /// Set by a full disk, and until the garbage has gone. Deletions then take small steps.
    pub is_short_of_room: Cell<bool>,
    /// The first and the last deletion since free pages and the log were last cut off.
    pub deletions: Cell<Option<(Instant, Instant)>>,
    /// What the open transaction has to tell its record.
    pub notes: RefCell<Vec<(String, Transition)>>,
    /// The open transaction has put those in a journal itself.
    pub has_journaled_notes: Cell<bool>,
    /// How much the open transaction may add whatever the quota says.
    pub excused_bytes: Cell<u64>,
}

impl Pins {
    pub fn is_pinned(&self, content: i64) -> bool {
        self.contents.borrow().contains_key(&content)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Writable,
    Checkpoint,
    Gone,
}

/// Sole access to the database, for the length of one call, and the tree that the call is about.
#[derive(Clone)]
pub struct Transaction<'a> {
    pub database: &'a Database,
    pub connection: &'a Connection,
    pub pins: &'a Pins,
    pub read_only_roots: &'a [String],
    pub record: Option<&'a Mutex<Record>>,
    /// Unset where the caller tells the record what a directory held.
    pub notes_subtrees: bool,
    pub tree: i64,
    pub lineage: Lineage,
    standing: Standing,
}

pub fn gone() -> Error {
    Error::new("ENOENT", "there is no such fork or checkpoint: it may have been merged, discarded or deleted")
}

impl<'a> Transaction<'a> {
    /// It sees only what belongs to no tree.
    pub fn outside_trees(database: &'a Database, pins: &'a Pins, read_only_roots: &'a [String]) -> Self {
        let (connection, lineage) = (&database.connection, Lineage::scratch());
        Self {
            database,
            connection,
            pins,
            read_only_roots,
            record: None,
            notes_subtrees: true,
            tree: 0,
            lineage,
            standing: Standing::Gone,
        }
    }

    /// The same transaction, on a tree as it is now.
    #[must_use]
    pub fn in_tree(&self, tree: i64) -> Self {
        let (layer, standing) = match self.catalog().trees.get(&tree) {
            Some(found) if found.role == Role::Checkpoint => (found.layer, Standing::Checkpoint),
            Some(found) => (found.layer, Standing::Writable),
            None => (SCRATCH, Standing::Gone),
        };
        Self { tree, standing, ..self.at_layer(layer) }
    }

    /// The same transaction, with this as its top layer, which is no tree's as far as holds go.
    #[must_use]
    pub fn at_layer(&self, layer: i64) -> Self {
        let lineage = self.database.catalog.borrow_mut().lineage(layer);
        Self { tree: 0, lineage, standing: Standing::Writable, record: None, ..*self }
    }

    pub fn is_checkpoint(&self) -> bool {
        self.standing == Standing::Checkpoint
    }

    pub fn check_tree_exists(&self) -> Result<()> {
        if self.standing == Standing::Gone { Err(gone()) } else { Ok(()) }
    }

    pub fn check_tree_is_writable(&self) -> Result<()> {
        if self.is_checkpoint() {
            return Err(Error::new("EROFS", "a checkpoint can only be read"));
        }
        self.check_tree_exists()
    }

    /// A removal always works, even where it takes new rows to leave a checkpoint as it is.
    pub fn excuse(&self, bytes: u64) {
        self.pins.excused_bytes.update(|excused| excused.saturating_add(bytes));
    }

    /// Deleted bytes linger in a file's log and free pages. In memory, only the space of whole pages matters.
    pub fn note_deletion(&self, frees_pages: bool) {
        if frees_pages || self.database.room.is_some() {
            let now = Instant::now();
            self.pins.deletions.update(|known| Some((known.map_or(now, |(first, _)| first), now)));
        }
    }

    /// Runs `action` so that all of its changes are kept, or none.
    pub fn atomically<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.execute("BEGIN", [])?;
        let mut ending =
            Ending { database: self.database, pins: self.pins, record: self.record, was_committed: false };
        let value = action(self)?;
        if let Some(room) = &self.database.room {
            room.cover(self.connection)?;
        }
        self.execute("COMMIT", [])?;
        ending.was_committed = true;
        Ok(value)
    }

    /// Returns the number of rows changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    /// Returns the id of the new row.
    pub fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.execute(sql, params)?;
        Ok(self.connection.last_insert_rowid())
    }

    pub fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.exists(params)?)
    }

    pub fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    pub fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    /// Reads rows until `visit` gives a value.
    pub fn scan<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            if let Some(value) = visit(row)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }
}

/// Brings what is in memory in line with how a transaction ended, and undoes one that an error or a panic left open.
struct Ending<'a> {
    database: &'a Database,
    pins: &'a Pins,
    record: Option<&'a Mutex<Record>>,
    was_committed: bool,
}

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        let Self { database, pins, record, was_committed } = *self;
        if !database.connection.is_autocommit()
            && let Err(error) = database.connection.execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "could not roll back");
        }
        if !was_committed {
            database.cache.borrow_mut().clear();
            database.journal_bytes.set(None);
        }
        database.catalog.borrow_mut().end_transaction(was_committed);
        pins.holds.borrow_mut().end_transaction(was_committed);
        pins.excused_bytes.set(0);
        let (notes, are_journaled) = (pins.notes.take(), pins.has_journaled_notes.take());
        if let Some(mut record) = record.filter(|_| was_committed).map(Mutex::lock) {
            record.add_notes(notes, are_journaled);
        }
    }
}

/// A size or count as SQLite takes it.
pub fn signed(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

/// A size or count that SQLite holds.
pub fn unsigned(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    let value: i64 = row.get(column)?;
    u64::try_from(value).map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, value))
}
