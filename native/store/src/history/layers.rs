//! Frees the layers that no tree has as its top or its base.
//!
//! One with nothing above it is deleted. One with a single layer above takes in that layer's rows, which changes
//! nothing that any tree sees, and so can be done a few rows at a time. One with more above is still shared.

use crate::error::Result;
use crate::transaction::Transaction;
use crate::tree::{NodeRow, REMOVED_ENTRY, Slice};

use super::catalog::Tree;

impl Transaction<'_> {
    /// A layer that can be freed, and the one above it.
    pub fn idle_layer(&self) -> Option<(i64, Option<i64>)> {
        let catalog = self.catalog();
        let idle = || catalog.layers.iter().filter(|(_, layer)| layer.users == 0);
        let found = idle().find(|(_, layer)| layer.above.is_empty());
        let (id, layer) = found.or_else(|| idle().find(|(_, layer)| layer.above.len() == 1))?;
        Some((*id, layer.above.first().copied()))
    }

    pub(super) fn is_empty_layer(&self, layer: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM nodes WHERE layer = ?1 AND layer > 1
                   UNION ALL SELECT 1 FROM entries WHERE layer = ?1 AND layer > 1";
        Ok(!self.exists(sql, [layer])?)
    }

    /// Not while a directory is being freed, which relies on its rows staying in their layers.
    pub fn sweep_layers(&self, mut slice: Slice) -> Result<()> {
        while slice.rows > 0
            && let Some((idle, above)) = self.idle_layer()
        {
            let (emptied, target) = (above.unwrap_or(idle), self.at_layer(idle));
            for row in self.nodes_of_layer(emptied, slice.rows)? {
                slice.rows -= 1;
                match above {
                    Some(_) => target.take_in_node(row, &mut slice)?,
                    None => self.delete_node(&row.node, &mut slice)?,
                }
            }
            for (parent, name, inode) in self.entries_of_layer(emptied, slice.rows)? {
                slice.rows -= 1;
                self.delete_entry_row(parent, &name, emptied)?;
                match (above, inode) {
                    (None, _) => {}
                    (Some(_), REMOVED_ENTRY) => target.clear_entry(parent, &name, idle)?,
                    (Some(_), _) => target.set_entry(parent, &name, idle, inode)?,
                }
            }
            if slice.rows > 0 {
                slice.rows -= 1;
                self.replace_layer(emptied, idle)?;
            }
        }
        self.database.cache.borrow_mut().clear();
        Ok(())
    }

    /// Moves a row from the layer above into this transaction's.
    fn take_in_node(&self, mut row: NodeRow, slice: &mut Slice) -> Result<()> {
        let (inode, layer) = (row.node.id, self.lineage.top());
        if let Some(replaced) = self.version_up_to(inode, layer)?.filter(|found| found.node.layer == layer) {
            row.node.inherited = row.node.inherited.min(replaced.node.inherited);
            self.delete_node(&replaced.node, slice)?;
        }
        if row.is_removed && !self.lives_below(inode, layer)? {
            return self.delete_node(&row.node, slice);
        }
        self.move_node_row(row, layer)
    }

    /// Gives whatever rests on an empty layer the layer `by` instead.
    fn replace_layer(&self, empty: i64, by: i64) -> Result<()> {
        let above = self.catalog().layers.get(&empty).map(|layer| layer.above.clone()).unwrap_or_default();
        for layer in above {
            self.save_layer(layer, by)?;
        }
        let is_user = |tree: &&Tree| tree.layers().any(|layer| layer == empty);
        let users: Vec<Tree> = self.catalog().trees.values().filter(is_user).cloned().collect();
        let replaced = |layer| if layer == empty { by } else { layer };
        for tree in users {
            self.save_tree(Tree { layer: replaced(tree.layer), base: tree.base.map(replaced), ..tree })?;
        }
        self.forget_layer(empty)
    }
}
