//! Bounds what the file tree holds: the size of each file, and a charge for each entry.
//!
//! Triggers keep the total, so no way of writing can miss it, and a rollback undoes it. They and the total
//! are temporary objects, which belong to the connection and never reach the storage file.

use crate::database::Database;
use crate::error::{Error, Result};
use crate::transaction::{Transaction, unsigned};

/// What an entry costs besides its name and its bytes.
const ENTRY_BYTES: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub max_bytes: u64,
}

impl Quota {
    pub const NONE: Self = Self { max_bytes: u64::MAX };

    /// As [`Transaction::atomically`], but undoes an `action` that adds to the total and leaves it too large.
    pub(crate) fn enforce<'t, T>(
        self,
        database: &Database,
        transaction: &mut Transaction<'t>,
        action: impl FnOnce(&mut Transaction<'t>) -> Result<T>,
    ) -> Result<T> {
        if self == Self::NONE {
            return transaction.atomically(action);
        }
        if !database.counts_usage.get() {
            transaction.atomically(|tx| start_counting(tx))?;
            database.counts_usage.set(true);
        }
        transaction.atomically(|tx| {
            let before = usage(tx)?;
            let value = action(tx)?;
            let after = usage(tx)?;
            if after > before {
                self.admit(after)?;
            }
            Ok(value)
        })
    }

    pub(crate) fn admit(self, bytes: u64) -> Result<()> {
        if bytes <= self.max_bytes {
            return Ok(());
        }
        let reason = format!(
            "the workspace's files would exceed {} bytes (the maxStorageBytes option raises this limit)",
            self.max_bytes
        );
        Err(Error::new("EDQUOT", reason))
    }
}

fn usage(tx: &Transaction<'_>) -> Result<u64> {
    Ok(tx.first("SELECT bytes FROM usage", [], |row| unsigned(row, 0))?.unwrap_or_default())
}

/// Reads every inode, once for each opening of the database.
fn start_counting(tx: &Transaction<'_>) -> Result<()> {
    Ok(tx.connection.execute_batch(&format!(
        "CREATE TEMP TABLE usage (bytes INTEGER NOT NULL);
         INSERT INTO usage VALUES ((SELECT sum(size) FROM inodes)
           + (SELECT coalesce(sum({ENTRY_BYTES} + (parent > 0) * octet_length(name)), 0) FROM entries));

         CREATE TEMP TRIGGER inode_added AFTER INSERT ON inodes WHEN new.size != 0
         BEGIN UPDATE usage SET bytes = bytes + new.size; END;
         CREATE TEMP TRIGGER inode_resized AFTER UPDATE OF size ON inodes WHEN new.size != old.size
         BEGIN UPDATE usage SET bytes = bytes + new.size - old.size; END;
         CREATE TEMP TRIGGER inode_deleted AFTER DELETE ON inodes WHEN old.size != 0
         BEGIN UPDATE usage SET bytes = bytes - old.size; END;

         CREATE TEMP TRIGGER entry_added AFTER INSERT ON entries
         BEGIN UPDATE usage SET bytes = bytes + {ENTRY_BYTES} + (new.parent > 0) * octet_length(new.name); END;
         CREATE TEMP TRIGGER entry_deleted AFTER DELETE ON entries
         BEGIN UPDATE usage SET bytes = bytes - {ENTRY_BYTES} - (old.parent > 0) * octet_length(old.name); END"
    ))?)
}
