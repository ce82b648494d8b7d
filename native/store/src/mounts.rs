//! Read-only roots, and the version that each mount was filled from.

use crate::error::{Error, Result};
use crate::path;
use crate::quota::Quota;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{OnLink, Place};

/// How far a change reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It adds or writes the entry.
    Entry,
    /// It affects whatever lies under the entry too.
    Subtree,
}

impl Store {
    /// Replaces the set of read-only roots. It is not stored.
    pub fn protect(&self, roots: &[String]) -> Result<()> {
        self.set_read_only_roots(roots.iter().map(|root| path::normalize(root)).collect::<Result<_>>()?);
        Ok(())
    }

    pub fn mount_version(&self, root: &str) -> Result<Option<String>> {
        self.read(|tx| {
            tx.first("SELECT version FROM mounts WHERE tree = ? AND root = ?", (tx.tree, root), |row| {
                row.get(0)
            })
        })
    }

    pub fn set_mount_version(&self, root: &str, version: Option<&str>) -> Result<()> {
        self.write_within(Quota::NONE, |tx| match tx.check_tree_is_writable().map(|()| version)? {
            Some(version) => {
                tx.execute("INSERT OR REPLACE INTO mounts VALUES (?, ?, ?)", (tx.tree, root, version))
            }
            None => tx.execute("DELETE FROM mounts WHERE tree = ? AND root = ?", (tx.tree, root)),
        })
        .map(drop)
    }
}

impl Transaction<'_> {
    pub fn copy_mount_versions(&self, from: i64, to: i64) -> Result<()> {
        self.execute("INSERT INTO mounts SELECT ?, root, version FROM mounts WHERE tree = ?", [to, from])
            .map(drop)
    }

    /// Read-only mounts keep theirs, as they keep their files.
    pub fn restore_mount_versions(&self, checkpoint: i64) -> Result<()> {
        let sql = "SELECT DISTINCT root FROM mounts WHERE tree IN (?, ?)";
        let roots: Vec<String> = self.all(sql, [self.tree, checkpoint], |row| row.get(0))?;
        for root in roots.iter().filter(|root| !self.read_only_roots.contains(root)) {
            self.execute("DELETE FROM mounts WHERE tree = ? AND root = ?", (self.tree, root))?;
            let sql = "INSERT INTO mounts SELECT ?, root, version FROM mounts WHERE tree = ? AND root = ?";
            self.execute(sql, (self.tree, checkpoint, root))?;
        }
        Ok(())
    }

    pub fn check_writable(&self, place: &Place<'_>, reach: Reach) -> Result<()> {
        self.check_tree_is_writable()?;
        match self.protecting_root(place, reach) {
            Some(root) => {
                Err(Error::new("EROFS", format!("the mount at {root} is read-only")).at(place.path))
            }
            None => Ok(()),
        }
    }

    pub fn protecting_root(&self, place: &Place<'_>, reach: Reach) -> Option<&String> {
        let changed = place.real_path();
        let touches = |root: &str| {
            path::is_within(changed, root) || (reach == Reach::Subtree && path::is_within(root, changed))
        };
        // A root that lies behind a link is protected under both of its names.
        self.read_only_roots.iter().find(|root| {
            touches(root) || self.locate(root, OnLink::Follow).is_ok_and(|root| touches(root.real_path()))
        })
    }
}
