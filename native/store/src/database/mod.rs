//! The SQLite connection: opening, ownership and syncing.

mod format;
mod ownership;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::error::{Error, Result};
use crate::finished::FinishedRuns;
use ownership::Ownership;
pub use ownership::real_path;

/// More than the crate has, so that none is prepared twice.
const CACHED_STATEMENTS: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// A commit survives the end of the process.
    Normal,
    /// A commit is on the disk before it returns.
    Full,
}

pub struct Database {
    // Fields drop in order, so the connection closes while the file is still owned.
    pub connection: Connection,
    _ownership: Option<Ownership>,
    /// By backend. It holds only while the file is owned, since nobody else can write until then.
    pub finished_runs: RefCell<HashMap<String, FinishedRuns>>,
    /// Whether the quota's triggers are in place.
    pub counts_usage: Cell<bool>,
}

impl Database {
    fn new(connection: Connection, ownership: Option<Ownership>) -> Self {
        Self {
            connection,
            _ownership: ownership,
            finished_runs: RefCell::default(),
            counts_usage: false.into(),
        }
    }

    pub fn in_memory() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        configure(&connection)?;
        format::prepare(&connection)?;
        Ok(Self::new(connection, None))
    }

    pub fn open(path: &Path, durability: Durability) -> Result<Self> {
        let ownership = Ownership::take(path)?;
        format::check_header(path)?;
        let had_log = ownership::sibling(path, "-wal").exists();
        let connection = Connection::open(path)?;
        // Closing a refused file must not fold the log that it came with into it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log)?;
        configure(&connection)?;
        // Tables are created before the log is turned on, so the file's own header identifies it.
        format::prepare(&connection)?;
        // With a log, the last pages may rightly be there instead.
        if !had_log {
            format::check_length(&connection, path)?;
        }
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608")?;
        let database = Self::new(connection, Some(ownership));
        database.set_durability(durability)?;
        Ok(database)
    }

    pub fn set_durability(&self, durability: Durability) -> Result<()> {
        Ok(self.connection.execute_batch(match durability {
            Durability::Normal => "PRAGMA synchronous = NORMAL",
            Durability::Full => "PRAGMA synchronous = FULL",
        })?)
    }

    /// Recognises a write that failed for lack of room, and gives the log's room back if so.
    pub fn after_failed_write(&self, error: Error) -> Error {
        let error =
            if error.code() == "EIO" && self.did_run_out_of_room() { Error::no_space() } else { error };
        if error.code() == "ENOSPC"
            && let Err(error) = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        {
            tracing::debug!(%error, "could not shrink the log of a full database");
        }
        error
    }

    /// SQLite reports quotas, file size limits and a failed sync as plain I/O errors.
    #[expect(unsafe_code, reason = "rusqlite does not give the errno behind an error")]
    fn did_run_out_of_room(&self) -> bool {
        // SAFETY: the handle is open while `self` is borrowed, and the call only reads a field of it.
        let errno = unsafe { rusqlite::ffi::sqlite3_system_errno(self.connection.handle()) };
        matches!(errno, libc::ENOSPC | libc::EDQUOT | libc::EFBIG)
    }
}

fn configure(connection: &Connection) -> Result<()> {
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Otherwise SQLite prepares a statement again whenever a bound value might change its plan.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.busy_timeout(Duration::ZERO)?;
    // With one owner, holding SQLite's lock saves system calls and the shared-memory file.
    Ok(connection.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF;
         PRAGMA foreign_keys = OFF; PRAGMA cache_size = -8192",
    )?)
}
