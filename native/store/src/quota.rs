//! Bounds what all trees together hold: for each version of an inode, its size and a charge for its entry.
//!
//! Triggers keep the total, so no way of writing can miss it, and a rollback undoes it. They and the total
//! are temporary objects, which belong to the connection and never reach the storage file.

use crate::error::{Error, Result};
use crate::transaction::{Transaction, unsigned};

/// What an entry costs besides its name and its bytes.
pub const ENTRY_BYTES: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub max_bytes: u64,
}

impl Quota {
    pub const NONE: Self = Self { max_bytes: u64::MAX };

    /// As [`Transaction::atomically`], but undoes an `action` that adds to the total and leaves it too large.
    pub(crate) fn enforce<'t, T>(
        self,
        transaction: &mut Transaction<'t>,
        action: impl FnOnce(&mut Transaction<'t>) -> Result<T>,
    ) -> Result<T> {
        if self == Self::NONE {
            return transaction.atomically(action);
        }
        if !transaction.database.counts_usage.get() {
            transaction.atomically(|tx| start_counting(tx))?;
            transaction.database.counts_usage.set(true);
        }
        transaction.atomically(|tx| {
            let before = usage(tx)?;
            let value = action(tx)?;
            let after = usage(tx)?;
            if after > before.saturating_add(tx.pins.excused_bytes.get()) {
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
            "the workspace's files would exceed {} bytes, with its checkpoints and forks (the maxStorageBytes option raises this limit)",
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
    Ok(tx.connection.execute_batch(
        "CREATE TEMP TABLE usage (bytes INTEGER NOT NULL);
         INSERT INTO usage SELECT sum(charge) FROM nodes;

         CREATE TEMP TRIGGER node_added AFTER INSERT ON nodes
         BEGIN UPDATE usage SET bytes = bytes + new.charge; END;
         CREATE TEMP TRIGGER node_changed AFTER UPDATE OF charge ON nodes WHEN new.charge != old.charge
         BEGIN UPDATE usage SET bytes = bytes + new.charge - old.charge; END;
         CREATE TEMP TRIGGER node_deleted AFTER DELETE ON nodes
         BEGIN UPDATE usage SET bytes = bytes - old.charge; END",
    )?)
}
