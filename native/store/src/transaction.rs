use std::cell::Cell;
use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::database::{Database, Room};
use crate::error::Result;

/// What is in use between calls.
#[derive(Default)]
pub struct Pins {
    /// How many streams are using each content. A pinned content outlives its file.
    pub contents: HashMap<i64, usize>,
    /// How many holds each inode has. A held inode outlives its entry.
    pub inodes: HashMap<i64, usize>,
    /// The highest content that a replica has been told of.
    pub last_replicated: Cell<i64>,
    /// Whether there may be something to sweep.
    pub has_garbage: Cell<bool>,
    /// Set by a full disk, and until the garbage has gone. Deletions then take small steps.
    pub is_short_of_room: bool,
}

/// Sole access to the database, for the length of one call.
pub struct Transaction<'a> {
    pub connection: &'a Connection,
    pub pins: &'a mut Pins,
    pub read_only_roots: &'a [String],
    room: Option<&'a Room>,
}

impl<'a> Transaction<'a> {
    pub fn new(database: &'a Database, pins: &'a mut Pins, read_only_roots: &'a [String]) -> Self {
        Self { connection: &database.connection, pins, read_only_roots, room: database.room.as_ref() }
    }

    /// Runs `action` so that all of its changes are kept, or none.
    pub fn atomically<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.execute("BEGIN", [])?;
        let _rollback = Rollback(self.connection);
        let value = action(self)?;
        if let Some(room) = self.room {
            room.cover(self.connection)?;
        }
        self.execute("COMMIT", [])?;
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
}

/// Undoes a transaction that an error or a panic left open.
struct Rollback<'a>(&'a Connection);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit()
            && let Err(error) = self.0.execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "could not roll back");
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
