//! What one run sees besides the tree: a `/tmp` of its own, and its entry as a file.
//!
//! Both are inodes that no directory holds, made when a path first comes near them, and deleted with this.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::Root;
use crate::error::Result;
use crate::path;
use crate::quota::Quota;
use crate::runs::RunKey;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Hold, Kind, Node};

pub const TMP: &str = "/tmp";

const TMP_MODE: u32 = 0o1777;
const TMP_SLOT: i64 = -1;
const LENT_MODE: u32 = 0o444;

pub struct Private {
    store: Arc<Store>,
    now: i64,
    directory: OnceLock<Hold>,
    /// That of the run around this one, whose `/tmp` it has in place of its own.
    outer: Option<Arc<Private>>,
    lent: Option<Lent>,
    /// The run whose `/tmp` is to outlive the process, and whether it does yet.
    keeper: OnceLock<(RunKey, AtomicBool)>,
}

/// A file that can be read where the tree has none, and that no listing shows.
struct Lent {
    path: String,
    text: String,
    file: OnceLock<Hold>,
}

impl Private {
    /// `lent` is a real path and the text to be found there.
    pub fn new(store: Arc<Store>, lent: Option<(String, String)>, now: i64) -> Self {
        let lent = lent.map(|(path, text)| Lent { path, text, file: OnceLock::new() });
        Self { store, now, directory: OnceLock::new(), outer: None, lent, keeper: OnceLock::new() }
    }

    #[must_use]
    pub fn with_tmp_of(self, outer: Option<Arc<Self>>) -> Self {
        Self { outer, ..self }
    }

    fn tmp_owner(&self) -> &Self {
        self.outer.as_deref().map_or(self, Self::tmp_owner)
    }

    /// Takes up the `/tmp` that an earlier attempt left, if one did, and keeps it for the next.
    pub fn keep_for(&self, run: RunKey) -> Result<()> {
        let kept = Hold::kept(&self.store, run.0, TMP_SLOT, None)?;
        let is_kept = kept.is_some_and(|hold| self.directory.set(hold).is_ok());
        _ = self.keeper.set((run, is_kept.into()));
        Ok(())
    }

    /// Makes what a lookup of this absolute path may reach, since a lookup itself only reads. No link of the
    /// tree leads to either, so the path's text tells.
    pub(super) fn prepare_for(&self, path: &str, root: &Root) -> Result<()> {
        let may_reach_tmp = path.contains(TMP) && (path.contains("..") || !root.contains(path));
        if may_reach_tmp && !root.contains(TMP) {
            let owner = self.tmp_owner();
            owner.make(&owner.directory, Kind::Directory, TMP_MODE, "")?;
            if let Some(((run, is_kept), hold)) = self.keeper.get().zip(self.directory.get())
                && !is_kept.load(Ordering::Relaxed)
            {
                self.store.write_within(Quota::NONE, |tx| tx.keep_hold(run.0, TMP_SLOT, hold.id()))?;
                is_kept.store(true, Ordering::Relaxed);
            }
        }
        match &self.lent {
            Some(lent) if path.ends_with(path::split(&lent.path).1) => {
                self.make(&lent.file, Kind::File, LENT_MODE, &lent.text)
            }
            _ => Ok(()),
        }
    }

    fn make(&self, slot: &OnceLock<Hold>, kind: Kind, mode: u32, text: &str) -> Result<()> {
        if slot.get().is_none() {
            let (hold, ()) = Hold::taken_in(&self.store, true, |take| {
                // A full workspace must not fail a read.
                self.store.write_within(Quota::NONE, |tx| {
                    let inode = tx.add_detached(kind, mode, tx.store_body(text.as_bytes())?, self.now)?;
                    take(tx, inode);
                    Ok(())
                })
            })?;
            _ = slot.set(hold);
        }
        Ok(())
    }

    pub(super) fn directory(&self, tx: &Transaction<'_>) -> Result<Option<Node>> {
        self.tmp_owner().directory.get().map(|hold| hold.node(tx)).transpose()
    }

    pub(super) fn lent_file(&self, tx: &Transaction<'_>, real_path: &str) -> Result<Option<Node>> {
        let hold = self.lent.as_ref().filter(|lent| lent.path == real_path).and_then(|lent| lent.file.get());
        hold.map(|hold| hold.node(tx)).transpose()
    }
}
