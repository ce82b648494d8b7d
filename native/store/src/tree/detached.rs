//! Inodes that are in use and in no directory: a file that was removed while open, and a run's own files.
//!
//! They are in the layer `SCRATCH`, so that no checkpoint keeps them and no restore takes them away. An open file
//! that leaves its tree is copied there, and its holds move to the copy.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::content::Body;
use super::node::{DETACHED, Kind, Node, NodeRow};
use crate::error::{Error, Result};
use crate::history::SCRATCH;
use crate::quota::ENTRY_BYTES;
use crate::store::Store;
use crate::transaction::Transaction;

#[derive(Clone, Copy)]
struct Held {
    tree: i64,
    inode: i64,
    /// When a restore or a merge changes the file, a writer goes on with the new bytes, and a reader with the old.
    follows_changes: bool,
    /// The run and the slot, for one that is in the table `holds`. Only its release ends it.
    kept: Option<(i64, i64)>,
}

#[derive(Clone, Copy, Debug)]
pub struct HoldId(u64);

#[derive(Default)]
pub struct Holds {
    by_id: HashMap<u64, Held>,
    by_inode: BTreeSet<(i64, u64)>,
    last_id: u64,
    /// Those that the open transaction has moved, and from where.
    moved: Vec<(u64, i64)>,
    by_slot: BTreeMap<(i64, i64), u64>,
    /// Those that the open transaction is keeping, each with its slot, or releasing.
    changed: Vec<(u64, Option<(i64, i64)>)>,
    /// The inodes of those that have been released in this call.
    released: Vec<i64>,
}

impl Holds {
    fn add(&mut self, held: Held) -> u64 {
        self.last_id += 1;
        self.by_id.insert(self.last_id, held);
        self.by_inode.insert((held.inode, self.last_id));
        self.by_slot.extend(held.kept.map(|slot| (slot, self.last_id)));
        self.last_id
    }

    fn remove(&mut self, id: u64) -> Option<i64> {
        let Held { inode, kept, .. } = self.by_id.remove(&id)?;
        kept.and_then(|slot| self.by_slot.remove(&slot));
        self.by_inode.remove(&(inode, id));
        Some(inode)
    }

    fn on(&self, inode: i64) -> impl Iterator<Item = (u64, Held)> {
        let ids = self.by_inode.range((inode, 0)..=(inode, u64::MAX));
        ids.filter_map(|(_, id)| Some((*id, *self.by_id.get(id)?)))
    }

    /// Gives the inode that it was on.
    fn point(&mut self, id: u64, inode: i64) -> Option<i64> {
        let old = std::mem::replace(&mut self.by_id.get_mut(&id)?.inode, inode);
        self.by_inode.remove(&(old, id));
        self.by_inode.insert((inode, id));
        Some(old)
    }

    pub fn end_transaction(&mut self, was_committed: bool) {
        while let Some((id, inode)) = self.moved.pop() {
            if !was_committed {
                self.point(id, inode);
            }
        }
        for (id, kept) in std::mem::take(&mut self.changed).into_iter().filter(|_| was_committed) {
            if let Some((held, slot)) = self.by_id.get_mut(&id).zip(kept) {
                held.kept = kept;
                self.by_slot.insert(slot, id);
            } else {
                let inode = self.remove(id);
                self.released.extend(inode);
            }
        }
    }
}

/// Keeps an inode alive. Dropping it takes the store's lock.
pub struct Hold {
    pub store: Arc<Store>,
    id: u64,
    /// The number that it was taken on, which its holder goes on seeing.
    pub inode: i64,
}

impl Hold {
    /// `action` calls its argument once in each transaction that it tries. Only the hold of one that succeeds is kept.
    pub fn taken_in<T>(
        store: &Arc<Store>,
        follows_changes: bool,
        action: impl FnOnce(&mut dyn FnMut(&mut Transaction<'_>, i64) -> HoldId) -> Result<T>,
    ) -> Result<(Self, T)> {
        let mut holds = Vec::new();
        let value = action(&mut |tx, inode| {
            let id =
                tx.pins.holds.borrow_mut().add(Held { tree: tx.tree, inode, follows_changes, kept: None });
            holds.push(Self { store: Arc::clone(store), id, inode });
            HoldId(id)
        })?;
        Ok((holds.pop().ok_or_else(|| Error::new("EIO", "no file was opened"))?, value))
    }

    /// The one that a durable run has in this slot. `shown` is the number that its holder sees.
    pub fn kept(store: &Arc<Store>, run: i64, slot: i64, shown: Option<i64>) -> Result<Option<Self>> {
        store.read(|tx| {
            let holds = tx.pins.holds.borrow();
            let found =
                holds.by_slot.get(&(run, slot)).and_then(|id| Some((*id, holds.by_id.get(id)?.inode)));
            Ok(found.map(|(id, inode)| Self { store: Arc::clone(store), id, inode: shown.unwrap_or(inode) }))
        })
    }

    pub fn id(&self) -> HoldId {
        HoldId(self.id)
    }

    /// Most holds live in memory, so they mean nothing to an owner that had the file during a release.
    pub fn node(&self, tx: &Transaction<'_>) -> Result<Node> {
        let inode = tx.pins.holds.borrow().by_id.get(&self.id).map_or(self.inode, |held| held.inode);
        tx.node(inode)?.ok_or_else(|| {
            Error::new("ESTALE", "another workspace used the storage file while this was open")
        })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.store.clean_up(
            |pins| {
                let holds = &mut *pins.holds.borrow_mut();
                holds.by_id.get(&self.id).filter(|held| held.kept.is_none())?;
                holds.remove(self.id)
            },
            |tx, inode| {
                if inode.is_some() {
                    tx.collect_detached(inode);
                }
            },
        );
    }
}

impl Transaction<'_> {
    pub fn add_detached(&self, kind: Kind, mode: u32, body: Body<'_>, now: i64) -> Result<i64> {
        let row = NodeRow::new(self.new_inode()?, SCRATCH, (DETACHED, ""), kind, mode, now);
        Ok(self.insert_node(row, body)?.node.id)
    }

    /// This tree's holds on an inode, if `is_meant` says so of their `follows_changes`.
    fn holds_on(&self, node: &Node, is_meant: impl Fn(bool) -> bool) -> Vec<u64> {
        let is_ours = |held: &Held| held.tree == self.tree || node.layer == SCRATCH;
        let holds = self.pins.holds.borrow();
        holds
            .on(node.id)
            .filter(|(_, held)| is_ours(held) && is_meant(held.follows_changes))
            .map(|(id, _)| id)
            .collect()
    }

    fn point_holds(&self, ids: Vec<u64>, inode: i64) -> Result<()> {
        let holds = &mut *self.pins.holds.borrow_mut();
        for id in ids {
            let old = holds.point(id, inode);
            holds.moved.extend(old.map(|old| (id, old)));
            if let Some((run, slot)) = holds.by_id.get(&id).and_then(|held| held.kept) {
                self.execute("UPDATE holds SET inode = ? WHERE run = ? AND slot = ?", [inode, run, slot])?;
            }
        }
        Ok(())
    }

    pub fn move_holds(&self, from: &Node, to: i64) -> Result<()> {
        self.point_holds(self.holds_on(from, |_| true), to)
    }

    /// Gives those that hold a node a copy of it. `is_meant` is told whether a hold follows changes.
    pub fn set_aside(&self, node: &Node, is_meant: impl Fn(bool) -> bool) -> Result<()> {
        let ids = self.holds_on(node, is_meant);
        if !ids.is_empty() {
            let copy = self
                .with_shared_body(node, |body| self.add_detached(node.kind, node.mode, body, node.mtime))?;
            self.excuse(ENTRY_BYTES + node.size);
            self.point_holds(ids, copy)?;
        }
        Ok(())
    }

    fn held_nodes(&self) -> Result<Vec<Node>> {
        let holds = self.pins.holds.borrow();
        let inodes: BTreeSet<i64> =
            holds.by_id.values().filter(|held| held.tree == self.tree).map(|held| held.inode).collect();
        inodes.into_iter().filter_map(|inode| self.node(inode).transpose()).collect()
    }

    /// The same for all that is held in this tree.
    pub fn set_aside_holds(&self, is_meant: impl Fn(&Node, bool) -> Result<bool>) -> Result<()> {
        for node in self.held_nodes()?.iter().filter(|node| node.layer != SCRATCH) {
            let (readers, writers) = (is_meant(node, false)?, is_meant(node, true)?);
            self.set_aside(node, |follows_changes| if follows_changes { writers } else { readers })?;
        }
        Ok(())
    }

    /// The same for all that is held under a directory that has just been left for sweeping.
    pub fn set_aside_trashed(&self) -> Result<()> {
        for node in self.held_nodes()? {
            if !self.is_reachable(&node)? {
                self.set_aside(&node, |_| true)?;
            }
        }
        Ok(())
    }

    /// Deletes this one, or else all, if detached and not held. What fails is left for the next opening.
    pub fn collect_detached(&mut self, only: Option<i64>) {
        let mut collect = || {
            let sql = "SELECT inode FROM nodes WHERE parent = -2 AND parent < 0";
            let inodes = only.map_or_else(|| self.all(sql, [], |row| row.get(0)), |inode| Ok(vec![inode]))?;
            for inode in inodes {
                let is_held = self.pins.holds.borrow().on(inode).next().is_some();
                if let Some(node) = self.node(inode)?.filter(|node| node.parent == DETACHED && !is_held) {
                    self.atomically(|tx| tx.delete_tree(node))?;
                }
            }
            Ok::<(), Error>(())
        };
        if let Err(error) = collect() {
            tracing::warn!(%error, "could not free files that are no longer open");
        }
    }
}

/// The holds of durable runs.
impl Transaction<'_> {
    /// Another owner may have had the file, so those in memory are replaced.
    pub fn load_kept_holds(&self) -> Result<()> {
        let kept = self.all("SELECT run, slot, tree, inode, follows_changes FROM holds", [], |row| {
            let (run, slot, tree, inode, follows_changes) = row.try_into()?;
            Ok(Held { tree, inode, follows_changes, kept: Some((run, slot)) })
        })?;
        let holds = &mut *self.pins.holds.borrow_mut();
        for id in std::mem::take(&mut holds.by_slot).into_values() {
            holds.remove(id);
        }
        for held in kept {
            holds.add(held);
        }
        Ok(())
    }

    pub fn keep_hold(&self, run: i64, slot: i64, HoldId(id): HoldId) -> Result<()> {
        let holds = &mut *self.pins.holds.borrow_mut();
        let Some(held) = holds.by_id.get(&id) else { return Ok(()) };
        self.execute(
            "INSERT INTO holds VALUES (?, ?, ?, ?, ?)",
            (run, slot, held.tree, held.inode, held.follows_changes),
        )?;
        holds.changed.push((id, Some((run, slot))));
        Ok(())
    }

    /// With no slot, all that the run has.
    pub fn release_holds(&self, run: i64, slot: Option<i64>) -> Result<()> {
        let (first, last) = slot.map_or((i64::MIN, i64::MAX), |slot| (slot, slot));
        self.execute("DELETE FROM holds WHERE run = ? AND slot BETWEEN ? AND ?", [run, first, last])?;
        let Holds { by_slot, changed, .. } = &mut *self.pins.holds.borrow_mut();
        changed.extend(by_slot.range((run, first)..=(run, last)).map(|(_, id)| (*id, None)));
        Ok(())
    }

    /// Frees what only they held.
    pub fn collect_released(&mut self) {
        let inodes = std::mem::take(&mut self.pins.holds.borrow_mut().released);
        for inode in inodes {
            self.collect_detached(Some(inode));
        }
    }
}
