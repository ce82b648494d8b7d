//! Writes to the table `nodes`. A row in the top layer or in `SCRATCH` changes in place, and any other is left to
//! the trees that share it.

use super::content::Body;
use super::garbage::Slice;
use super::node::{Kind, Node, NodeRow};
use crate::checksum::checksum;
use crate::error::Result;
use crate::history::{BOTTOM, SCRATCH};
use crate::quota::ENTRY_BYTES;
use crate::transaction::Transaction;

impl NodeRow {
    fn set_body(&mut self, body: Body<'_>) {
        let node = &mut self.node;
        (node.size, node.content, node.inline_checksum) = match body {
            Body::Inline(bytes) => (bytes.len() as u64, None, checksum([], bytes)),
            Body::Chunked { content, size } => (size, Some(content), 0),
        };
    }
}

impl Transaction<'_> {
    /// The layer that takes a change to this node, or to its entries.
    pub fn layer_for(&self, node: &Node) -> Result<i64> {
        if node.layer == SCRATCH {
            return Ok(SCRATCH);
        }
        self.check_tree_is_writable().map(|()| self.lineage.top())
    }

    /// The row takes over one link of the body's content.
    pub fn insert_node(&self, mut row: NodeRow, body: Body<'_>) -> Result<NodeRow> {
        row.set_body(body);
        let Node { id, layer, parent, is_only, .. } = row.node;
        if !is_only {
            self.execute(
                "UPDATE nodes SET is_only = 0, checksum = checksum - 1 WHERE id = ? AND is_only",
                [id],
            )?;
        }
        row.node.row = self.insert(
            "INSERT INTO nodes VALUES (iif(?7, ?1, min((SELECT min(id) FROM nodes), 0) - 1),
             ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            (
                id,
                layer,
                parent,
                &*row.name,
                row.attributes().as_flattened(),
                row.charge(),
                is_only,
                row.checksum(),
                body.inline(),
            ),
        )?;
        self.cache_written(&row);
        Ok(row)
    }

    /// Puts a node like `source` into a directory, under an inode number that this tree does not use.
    pub fn place_copy(
        &self,
        source: &Node,
        inode: i64,
        (parent, name): (i64, &str),
        body: Body<'_>,
    ) -> Result<()> {
        let layer = self.layer_for(&self.existing_row(parent)?.node)?;
        // The inode may be marked as removed there.
        self.execute("DELETE FROM nodes WHERE inode = ? AND layer = ?", [inode, layer])?;
        let mut row = NodeRow::new(inode, layer, (parent, name), source.kind, source.mode, source.mtime);
        row.node.is_only = self.count_versions(inode)? == 0;
        self.insert_node(row, body)?;
        self.set_entry(parent, name, layer, inode)
    }

    /// In all layers, and up to 2.
    pub fn count_versions(&self, inode: i64) -> Result<i64> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM nodes WHERE inode = ? LIMIT 2)";
        Ok(self.first(sql, [inode], |row| row.get(0))?.unwrap_or_default())
    }

    fn cache_written(&self, row: &NodeRow) {
        let (mut cache, top) = (self.database.cache.borrow_mut(), self.lineage.top());
        cache.forget(top, row.node.id);
        if !row.is_removed {
            cache.remember(top, row);
        }
    }

    /// The inode's row in the layer that takes changes, which is made if need be.
    fn writable_row(&self, inode: i64) -> Result<NodeRow> {
        let mut row = self.existing_row(inode)?;
        let old = row.node;
        row.node.layer = self.layer_for(&old)?;
        if row.node.layer == old.layer {
            return Ok(row);
        }
        if old.kind == Kind::Directory {
            // Removing an entry takes this copy.
            self.excuse(ENTRY_BYTES + row.name.len() as u64);
        }
        (row.node.inherited, row.node.is_only) = (old.content.map_or(0, |_| old.size), false);
        self.with_shared_body(&old, |body| self.insert_node(row, body))
    }

    pub fn set_mode_and_time(&self, inode: i64, mode: u32, mtime: i64) -> Result<()> {
        let mut row = self.writable_row(inode)?;
        (row.node.mode, row.node.mtime) = (mode, mtime);
        let sql = "UPDATE nodes SET attributes = ?, checksum = ? WHERE id = ?";
        self.execute(sql, (row.attributes().as_flattened(), row.checksum(), row.node.row))?;
        self.cache_written(&row);
        Ok(())
    }

    pub fn touch(&self, inode: i64, now: i64) -> Result<()> {
        let node = self.existing_row(inode)?.node;
        if node.mtime == now { Ok(()) } else { self.set_mode_and_time(inode, node.mode, now) }
    }

    /// The caller sees to the entries.
    pub fn set_place(&self, inode: i64, parent: i64, name: &str) -> Result<()> {
        let mut row = self.writable_row(inode)?;
        (row.node.parent, row.name) = (parent, name.into());
        let sql = "UPDATE nodes SET parent = ?, name = ?, charge = ?, checksum = ? WHERE id = ?";
        self.execute(sql, (parent, name, row.charge(), row.checksum(), row.node.row))?;
        self.cache_written(&row);
        Ok(())
    }

    /// Gives a file other bytes, of which up to `altered_bytes` replace old ones. The body comes with a link to its
    /// content, or has the file's own content, edited in place.
    pub fn update_file(
        &self,
        file: &Node,
        body: Body<'_>,
        altered_bytes: u64,
        mode: u32,
        now: i64,
    ) -> Result<()> {
        let mut row = self.existing_row(file.id)?;
        let old = row.node;
        row.set_body(body);
        let layer = self.layer_for(&old)?;
        let counted = if layer == old.layer { old.inherited } else { old.content.map_or(0, |_| old.size) };
        let inherited =
            row.node.content.map_or(0, |_| counted.saturating_sub(altered_bytes).min(row.node.size));
        row.node = Node { layer, inherited, mode, mtime: now, ..row.node };
        self.note_written(&old, false)?;
        if layer != old.layer {
            row.node.is_only = false;
            return self.insert_node(row, body).map(drop);
        }
        self.execute(
            "UPDATE nodes SET attributes = ?, charge = ?, checksum = ?, inline = ? WHERE id = ?",
            (row.attributes().as_flattened(), row.charge(), row.checksum(), body.inline(), old.row),
        )?;
        self.cache_written(&row);
        if altered_bytes > 0 {
            self.note_deletion(false);
        }
        // A whole new body may share the old content, and then has a link of its own.
        if row.node.content != old.content || altered_bytes == u64::MAX {
            self.release_content(&old, &mut self.slice())?;
        }
        Ok(())
    }

    /// Takes an inode out of this tree. The caller sees to the entries.
    pub fn erase(&self, node: &Node, slice: &mut Slice) -> Result<()> {
        let layer = self.layer_for(node)?;
        if layer == node.layer {
            self.delete_node(node, slice)?;
        }
        if layer != node.layer || self.lives_below(node.id, layer)? {
            let mut marker = NodeRow::new(node.id, layer, (0, ""), Kind::File, 0, 0);
            (marker.is_removed, marker.node.is_only) = (true, false);
            self.insert_node(marker, Body::Inline(&[]))?;
        }
        Ok(())
    }

    pub fn lives_below(&self, inode: i64, layer: i64) -> Result<bool> {
        Ok(layer > BOTTOM && self.version_up_to(inode, layer - 1)?.is_some_and(|row| !row.is_removed))
    }

    pub fn delete_node(&self, node: &Node, slice: &mut Slice) -> Result<()> {
        self.execute("DELETE FROM nodes WHERE id = ?", [node.row])?;
        self.database.cache.borrow_mut().forget(self.lineage.top(), node.id);
        self.note_deletion(false);
        self.release_content(node, slice)
    }

    pub fn move_node_row(&self, mut row: NodeRow, layer: i64) -> Result<()> {
        (row.node.layer, row.node.is_only) = (layer, self.count_versions(row.node.id)? == 1);
        self.execute(
            "UPDATE nodes SET id = iif(?1, inode, id), is_only = ?1, layer = ?2, attributes = ?3, charge = ?4,
             checksum = ?5 WHERE id = ?6",
            (row.node.is_only, layer, row.attributes().as_flattened(), row.charge(), row.checksum(), row.node.row),
        )
        .map(drop)
    }
}
