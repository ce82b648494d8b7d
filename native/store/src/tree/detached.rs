//! Inodes that are in use and in no directory: a file that was removed while open, and a run's own files.
//!
//! Each has an entry with no name, under the negative of its own id, so that those left by a crash are found.

use std::sync::Arc;

use super::content::Body;
use super::node::{Kind, Node, ROOT_INODE};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::transaction::Transaction;

/// Keeps an inode alive. Dropping it takes the store's lock.
pub struct Hold {
    pub store: Arc<Store>,
    inode: i64,
}

impl Hold {
    /// `action` calls its argument once in each transaction that it tries. Only the hold of one that succeeds is kept.
    pub fn taken_in<T>(
        store: &Arc<Store>,
        action: impl FnOnce(&mut dyn FnMut(&mut Transaction<'_>, i64)) -> Result<T>,
    ) -> Result<(Self, T)> {
        let mut holds = Vec::new();
        let value = action(&mut |tx, inode| {
            *tx.pins.inodes.entry(inode).or_default() += 1;
            holds.push(Self { store: Arc::clone(store), inode });
        })?;
        Ok((holds.pop().ok_or_else(|| Error::new("EIO", "no file was opened"))?, value))
    }

    /// Holds live in memory, so they mean nothing to an owner that had the file during a release.
    pub fn node(&self, tx: &Transaction<'_>) -> Result<Node> {
        tx.node(self.inode)?.ok_or_else(|| {
            Error::new("ESTALE", "another workspace used the storage file while this was open")
        })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.store.let_go(self.inode);
    }
}

impl Transaction<'_> {
    pub fn add_detached(&self, kind: Kind, mode: u32, body: Body<'_>, now: i64) -> Result<i64> {
        let inode = self.add_inode(kind, mode, body, now)?;
        self.detach(inode)?;
        Ok(inode)
    }

    pub fn detach(&self, inode: i64) -> Result<()> {
        self.execute("INSERT INTO entries VALUES (-?1, '', ?1)", [inode]).map(drop)
    }

    pub fn is_detached(&self, inode: i64) -> Result<bool> {
        self.exists("SELECT 1 FROM entries WHERE parent = -?", [inode])
    }

    /// Deletes those with ids in this range that nobody holds. What fails is left for the next opening.
    pub fn collect_detached(&mut self, first: i64, last: i64) {
        let mut collect = || {
            let sql = "SELECT inode FROM entries WHERE parent BETWEEN -?2 AND -?1";
            let mut inodes: Vec<i64> = self.all(sql, [first.max(ROOT_INODE + 1), last], |row| row.get(0))?;
            inodes.retain(|inode| !self.pins.inodes.contains_key(inode));
            inodes.into_iter().try_for_each(|inode| {
                self.atomically(|tx| {
                    tx.execute("DELETE FROM entries WHERE parent = -?", [inode])?;
                    tx.node(inode)?.map_or(Ok(()), |node| tx.delete_tree(node))
                })
            })
        };
        if let Err(error) = collect() {
            tracing::warn!(%error, "could not free files that are no longer open");
        }
    }
}
