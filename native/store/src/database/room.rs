//! Claims disk space ahead of need, so that files can still be deleted once the disk is full.
//!
//! A deletion is a write to the log. So the log keeps a reserve, and can always be emptied, because no commit
//! adds a page that the database file has no room for.

use std::cell::Cell;
use std::fs::{File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rusqlite::Connection;
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

use super::ownership::{open_private, sibling};
use crate::error::{Error, Result};
use crate::transaction::unsigned;

/// Several times what the smallest slice of a deletion writes.
const RESERVE_BYTES: u64 = 512 * 1024;

pub struct Room {
    database: File,
    log: File,
    page_bytes: u64,
    /// The database file has room for this many.
    pages: Cell<u64>,
}

impl Room {
    /// For a file that has been accepted as a workspace.
    pub fn claim(path: &Path, connection: &Connection) -> Result<Self> {
        let (database, log) = (open_private(path)?, open_private(&sibling(path, "-wal"))?);
        let page_bytes = connection.pragma_query_value(None, "page_size", |row| unsigned(row, 0))?;
        let length = database.metadata()?.len();
        // Frees the reserve that the last owner left past the end.
        database.set_len(length)?;
        let room = Self { database, log, page_bytes, pages: Cell::new(length / page_bytes) };
        room.pages.set(room.pages.get().min(page_count(connection)?));
        room.reserve_log();
        Ok(room)
    }

    /// Makes a file that everyone can read its owner's alone. Access for a group only was somebody's choice.
    pub fn make_private(&self) -> Result<()> {
        for file in [&self.database, &self.log] {
            let mode = file.metadata()?.permissions().mode();
            if mode & 0o007 != 0
                && let Err(error) = file.set_permissions(Permissions::from_mode(mode & 0o700))
            {
                tracing::warn!(%error, "could not make the storage file private");
            }
        }
        Ok(())
    }

    /// Called before each commit.
    pub fn cover(&self, connection: &Connection) -> Result<()> {
        let (had, needed) = (self.pages.get(), page_count(connection)?);
        if needed > had {
            let (start, length) = (had * self.page_bytes, (needed - had) * self.page_bytes);
            let before = self.database.metadata()?.len();
            // Any other failure means a file system that cannot promise room.
            if let Err(Errno::NOSPC | Errno::DQUOT | Errno::FBIG) =
                fallocate(&self.database, FallocateFlags::empty(), start, length)
            {
                // The attempt may have got part of the way.
                self.database.set_len(before)?;
                return Err(Error::no_space());
            }
        }
        self.pages.set(needed);
        Ok(())
    }

    /// Called once the log has been emptied. Gives back what was claimed for a commit that then failed.
    pub fn after_emptying_log(&self, connection: &Connection) -> Result<()> {
        self.pages.set(page_count(connection)?);
        self.database.set_len(self.pages.get() * self.page_bytes)?;
        self.reserve_log();
        Ok(())
    }

    fn reserve_log(&self) {
        reserve(&self.log, 0);
    }
}

impl Drop for Room {
    /// A closed workspace has no log, so the reserve waits past the end of the database file.
    fn drop(&mut self) {
        // A deleted log keeps its blocks while it is open here.
        if self.log.metadata().is_ok_and(|log| log.nlink() == 0) {
            let _ = self.log.set_len(0);
        }
        if let Ok(metadata) = self.database.metadata() {
            reserve(&self.database, metadata.len());
        }
    }
}

fn page_count(connection: &Connection) -> Result<u64> {
    Ok(connection.prepare_cached("PRAGMA page_count")?.query_row([], |row| unsigned(row, 0))?)
}

/// Takes blocks without changing the file's length, where the system can and has them.
fn reserve(file: &File, start: u64) {
    #[cfg(target_os = "linux")]
    let _ = fallocate(file, FallocateFlags::KEEP_SIZE, start, RESERVE_BYTES);
    #[cfg(not(target_os = "linux"))]
    let _ = (file, start, RESERVE_BYTES);
}
