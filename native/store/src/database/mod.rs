//! The SQLite connection: opening, ownership and syncing.

mod exclusion;
mod format;
mod ownership;
mod room;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::error::{Error, Result};
use crate::finished::FinishedRuns;
use exclusion::{Exclusion, UNLOCKED_VFS};
use ownership::Ownership;
pub use ownership::real_path;
pub use room::Room;

/// More than the crate has, so that none is prepared twice.
const CACHED_STATEMENTS: usize = 112;
/// About what a connection holds besides its pages.
const CONNECTION_BYTES: i64 = 256 * 1024;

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
    pub room: Option<Room>,
    _locks: Option<(Exclusion, Ownership)>,
    /// By backend. It holds only while the file is owned, since nobody else can write until then.
    pub finished_runs: RefCell<HashMap<String, FinishedRuns>>,
    /// Whether the quota's triggers are in place.
    pub counts_usage: Cell<bool>,
}

impl Database {
    fn new(connection: Connection, room: Option<Room>, locks: Option<(Exclusion, Ownership)>) -> Self {
        Self {
            connection,
            room,
            _locks: locks,
            finished_runs: RefCell::default(),
            counts_usage: false.into(),
        }
    }

    pub fn in_memory() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        configure(&connection)?;
        format::prepare(&connection)?;
        Ok(Self::new(connection, None, None))
    }

    pub fn open(path: &Path, durability: Durability) -> Result<Self> {
        let ownership = Ownership::take(path)?;
        format::check_header(path)?;
        let exclusion = Exclusion::take(path)?;
        let had_log = ownership::sibling(path, "-wal").exists();
        let connection = Connection::open_with_flags_and_vfs(path, OpenFlags::default(), UNLOCKED_VFS)?;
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
        let room = Room::claim(path, &connection)?;
        room.make_private()?;
        let database = Self::new(connection, Some(room), Some((exclusion, ownership)));
        database.set_durability(durability)?;
        Ok(database)
    }

    pub fn set_durability(&self, durability: Durability) -> Result<()> {
        Ok(self.connection.execute_batch(match durability {
            Durability::Normal => "PRAGMA synchronous = NORMAL",
            Durability::Full => "PRAGMA synchronous = FULL",
        })?)
    }

    /// Finds the cause of a failed write. If that is lack of room, it empties the log for the next one.
    pub fn after_failed_write(&self, error: Error) -> Error {
        // SQLite reports quotas, file size limits and a failed sync as plain I/O errors.
        let error = match (error.code(), self.last_errno()) {
            ("EIO", libc::ENOSPC | libc::EDQUOT | libc::EFBIG) => Error::no_space(),
            ("EIO", libc::EROFS) => Error::new("EROFS", "the storage file is on a read-only file system"),
            _ => error,
        };
        if error.code() == "ENOSPC"
            && let Err(error) = self.empty_log()
        {
            tracing::debug!(%error, "could not empty the log of a full database");
        }
        error
    }

    fn empty_log(&self) -> Result<()> {
        self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        self.room.as_ref().map_or(Ok(()), |room| room.after_emptying_log(&self.connection))
    }

    #[expect(unsafe_code, reason = "rusqlite does not give the errno behind an error")]
    fn last_errno(&self) -> i32 {
        // SAFETY: the handle is open while `self` is borrowed, and the call only reads a field of it.
        unsafe { rusqlite::ffi::sqlite3_system_errno(self.connection.handle()) }
    }

    /// For a database in memory, this covers all that it stores.
    #[expect(unsafe_code, reason = "rusqlite does not give a connection's status")]
    pub fn memory_bytes(&self) -> i64 {
        use rusqlite::ffi::{SQLITE_DBSTATUS_CACHE_USED, sqlite3_db_status64};
        let (mut used, mut peak) = (0, 0);
        // SAFETY: the handle is open while `self` is borrowed, and both numbers outlive the call.
        unsafe {
            sqlite3_db_status64(
                self.connection.handle(),
                SQLITE_DBSTATUS_CACHE_USED,
                &raw mut used,
                &raw mut peak,
                0,
            );
        }
        CONNECTION_BYTES + used
    }
}

fn configure(connection: &Connection) -> Result<()> {
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Otherwise SQLite prepares a statement again whenever a bound value might change its plan.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.busy_timeout(Duration::ZERO)?;
    // With one owner, the log needs no shared-memory file.
    Ok(connection.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF;
         PRAGMA foreign_keys = OFF; PRAGMA cache_size = -8192",
    )?)
}
