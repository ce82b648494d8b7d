//! Making and deleting trees, whatever their role.

use super::catalog::{BOTTOM, MAIN_TREE, Role, SCRATCH, Tree};
use crate::error::{Error, Result};
use crate::transaction::{Transaction, gone};

impl Transaction<'_> {
    pub fn add_main_tree(&self) -> Result<()> {
        let layer = self.new_layer(SCRATCH)?;
        let (id, role) = (MAIN_TREE, Role::Main);
        self.save_tree(Tree { id, role, owner: 0, name: None, layer, base: None, created_at: 0 })
    }

    pub(super) fn own_tree(&self) -> Result<Tree> {
        self.check_tree_exists()?;
        self.catalog().trees.get(&self.tree).cloned().ok_or_else(gone)
    }

    pub(super) fn checkpoint(&self, id: i64) -> Result<Tree> {
        self.check_tree_exists()?;
        let catalog = self.catalog();
        let found =
            catalog.trees.get(&id).filter(|tree| tree.role == Role::Checkpoint && tree.owner == self.tree);
        found.cloned().ok_or_else(|| Error::new("ENOENT", format!("there is no checkpoint with the id {id}")))
    }

    /// Gives a layer that shows this tree as it is now, and that no write will reach.
    fn freeze(&self) -> Result<i64> {
        let tree = self.own_tree()?;
        let top = tree.layer;
        if top != BOTTOM && self.is_empty_layer(top)? {
            return Ok(self.catalog().layers.get(&top).map_or(BOTTOM, |layer| layer.below));
        }
        self.save_tree(Tree { layer: self.new_layer(top)?, ..tree })?;
        Ok(top)
    }

    /// Makes a tree that begins as this one is now, or as its checkpoint `from` was.
    pub(super) fn add_tree(
        &self,
        role: Role,
        name: Option<&str>,
        from: Option<i64>,
        now: i64,
    ) -> Result<Tree> {
        self.check_tree_is_writable()?;
        let start = match from {
            Some(id) => self.checkpoint(id)?.layer,
            None => self.freeze()?,
        };
        let (layer, base) =
            if role == Role::Checkpoint { (start, None) } else { (self.new_layer(start)?, Some(start)) };
        let (id, name) = (self.new_tree_id()?, name.map(str::to_owned));
        let tree = Tree { id, role, owner: self.tree, name, layer, base, created_at: now };
        self.save_tree(tree.clone())?;
        self.copy_mount_versions(from.unwrap_or(self.tree), id)?;
        Ok(tree)
    }

    /// Deletes a tree and all that were made from it. Their rows are left for sweeping.
    pub(super) fn delete_trees(&self, top: i64) -> Result<()> {
        let mut pending = vec![top];
        while let Some(id) = pending.pop() {
            let tree = self.in_tree(id);
            tree.set_aside_holds(|_, _| Ok(true))?;
            if !tree.is_checkpoint() {
                pending.extend(self.catalog().owned_by(id).map(|tree| tree.id));
                tree.delete_runs()?;
            }
            self.execute("DELETE FROM mounts WHERE tree = ?", [id])?;
            self.execute("DELETE FROM attachments WHERE tree = ?", [id])?;
            self.forget_tree(id)?;
        }
        Ok(())
    }

    /// Makes this tree continue from `layer`, which has nothing above it.
    pub(super) fn switch_to(&self, layer: i64) -> Result<()> {
        let next = self.at_layer(layer);
        self.set_aside_holds(|node, follows_changes| {
            let is_kept =
                |new| next.is_reachable(&new).map(|is| is && (follows_changes || new.row == node.row));
            Ok(!next.node(node.id)?.map_or(Ok(false), is_kept)?)
        })?;
        self.save_tree(Tree { layer, ..self.own_tree()? })
    }
}
