use std::collections::HashSet;
use std::sync::Arc;

use super::catalog::{Role, Tree};
use super::diff::{Difference, PathChange, directory};
use crate::error::{Error, Result};
use crate::path;
use crate::quota::Quota;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::OnLink;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    pub id: i64,
    pub label: Option<String>,
    pub created_at: i64,
}

impl From<Tree> for Checkpoint {
    fn from(tree: Tree) -> Self {
        Self { id: tree.id, label: tree.name, created_at: tree.created_at }
    }
}

/// A checkpoint belongs to the tree that it was made of. None of these calls is bound by the quota.
impl Store {
    pub fn create_checkpoint(&self, label: Option<&str>, now: i64) -> Result<Checkpoint> {
        self.write_within(Quota::NONE, |tx| {
            let checkpoint = tx.add_tree(Role::Checkpoint, label, None, now)?;
            tx.limit_checkpoints(self.max_checkpoints, checkpoint.id)?;
            Ok(checkpoint.into())
        })
    }

    /// Oldest first.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        self.read(|tx| {
            tx.check_tree_exists()?;
            let catalog = tx.catalog();
            let checkpoints = catalog.owned_by(tx.tree).filter(|tree| tree.role == Role::Checkpoint);
            Ok(checkpoints.cloned().map(Checkpoint::from).collect())
        })
    }

    /// If there is no such checkpoint, each call on the result fails.
    pub fn open_checkpoint(&self, id: i64) -> Arc<Self> {
        let mut store = self.on_tree(id);
        store.checkpoint_of = Some(self.tree);
        Arc::new(store)
    }

    /// Sorted by path. Without `to`, up to the tree as it is now.
    pub fn diff(&self, from: i64, to: Option<i64>) -> Result<Vec<PathChange>> {
        self.read(|tx| {
            let later = to.map_or(Ok(tx.lineage.top()), |id| tx.checkpoint(id).map(|tree| tree.layer))?;
            tx.at_layer(tx.checkpoint(from)?.layer).changes_to(&tx.at_layer(later))
        })
    }

    /// The same, from this tree to another of its database.
    pub fn diff_to(&self, later: &Self) -> Result<Vec<PathChange>> {
        self.read(|tx| {
            tx.check_tree_exists()?;
            let later = match later.checkpoint_of {
                Some(owner) => tx.at_layer(tx.in_tree(owner).checkpoint(later.tree)?.layer),
                None => tx.in_tree(later.tree),
            };
            later.check_tree_exists()?;
            tx.changes_to(&later)
        })
    }

    /// Gives a new checkpoint of what it replaced. Read-only mounts stay as they are.
    pub fn restore(&self, id: i64, paths: Option<&[String]>, now: i64) -> Result<Checkpoint> {
        let normalize = |paths: &[String]| paths.iter().map(|path| path::normalize(path)).collect();
        let paths: Option<Vec<String>> = paths.map(normalize).transpose()?;
        self.write_within(Quota::NONE, |tx| {
            let wanted = tx.checkpoint(id)?;
            let replaced = tx.add_tree(Role::Checkpoint, None, None, now)?;
            let tree = tx.in_tree(tx.tree);
            match &paths {
                Some(paths) => tree.restore_paths(&tx.at_layer(wanted.layer), paths, now)?,
                None => tree.restore_whole(&wanted, now)?,
            }
            tx.limit_checkpoints(self.max_checkpoints, replaced.id)?;
            Ok(replaced.into())
        })
    }

    pub fn delete_checkpoint(&self, id: i64) -> Result<()> {
        self.write_within(Quota::NONE, |tx| {
            tx.delete_trees(tx.checkpoint(id)?.id)?;
            tx.start_sweeping_layers()
        })
    }
}

impl Transaction<'_> {
    fn limit_checkpoints(&self, max: u64, newest: i64) -> Result<()> {
        let is_unlabelled = |tree: &&Tree| tree.role == Role::Checkpoint && tree.name.is_none();
        let unlabelled: Vec<i64> =
            self.catalog().owned_by(self.tree).filter(is_unlabelled).map(|tree| tree.id).collect();
        let excess = unlabelled.iter().rev().skip(usize::try_from(max).unwrap_or(usize::MAX));
        excess.filter(|id| **id != newest).try_for_each(|id| self.delete_trees(*id))?;
        self.start_sweeping_layers()
    }

    fn restore_whole(&self, checkpoint: &Tree, now: i64) -> Result<()> {
        let (layer, roots) = (self.new_layer(checkpoint.layer)?, self.real_read_only_roots());
        if !roots.is_empty() {
            self.at_layer(layer).take_paths(self, &roots, &[], now)?;
        }
        self.restore_mount_versions(checkpoint.id)?;
        self.switch_to(layer)
    }

    fn restore_paths(&self, checkpoint: &Self, paths: &[String], now: i64) -> Result<()> {
        for path in paths {
            let has_it =
                |tree: &Self| tree.locate(path, OnLink::Keep).map(|place| place.existing().is_some());
            if !has_it(self)? && !has_it(checkpoint)? {
                return Err(
                    Error::new("ENOENT", "neither the checkpoint nor the workspace has this path").at(path)
                );
            }
        }
        self.take_paths(checkpoint, paths, &self.real_read_only_roots(), now)
    }

    /// Makes `paths` and what is under them as they are in `source`, but for the `spared` directories.
    fn take_paths(&self, source: &Self, paths: &[String], spared: &[String], now: i64) -> Result<()> {
        let named: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let is_selected = |path: &str| path::ancestry(path).any(|path| named.contains(path));
        let on_the_way: HashSet<&str> = paths.iter().flat_map(|path| path::ancestry(path)).collect();
        let mut differences = self.differences_to(source, |path| {
            (on_the_way.contains(path) || is_selected(path)) && !spared.iter().any(|root| root == path)
        })?;
        // A directory on the way is made where something has to go into it, and is otherwise left alone.
        let is_added = |path: &&String| {
            let found = differences.binary_search_by(|difference| difference.path.cmp(path));
            found.is_ok_and(|index| differences[index].after.is_some())
        };
        let needed: HashSet<&str> =
            paths.iter().filter(is_added).flat_map(|path| path::ancestry(path)).collect();
        differences.retain(|Difference { path, before, .. }| {
            is_selected(path) || (directory(*before).is_none() && needed.contains(path.as_str()))
        });
        self.graft(&differences, now).map(drop)
    }
}
