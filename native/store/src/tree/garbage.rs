//! Frees what has been removed, a slice at a time, so that no removal holds the database for long.
//!
//! What one slice leaves is out of the tree but still on record, so a crash loses track of nothing.

use super::content::CHUNK_BYTES;
use super::node::{Kind, Node, TRASH};
use crate::error::Result;
use crate::transaction::{Transaction, signed, unsigned};

/// How much one transaction may still free.
#[derive(Clone, Copy)]
pub struct Slice {
    pub rows: u64,
    bytes: u64,
}

impl Slice {
    const USUAL: Self = Self { rows: 256, bytes: 16 * CHUNK_BYTES as u64 };
    /// Fits in the log's reserve.
    const SMALL: Self = Self { rows: 4, bytes: 2 * CHUNK_BYTES as u64 };
    /// Enough for the layers of a small change, which then need no transaction of their own.
    const FIRST_ROWS_OF_LAYERS: u64 = 24;
}

impl Transaction<'_> {
    pub fn slice(&self) -> Slice {
        if self.pins.is_short_of_room.get() { Slice::SMALL } else { Slice::USUAL }
    }

    /// For an inode that has just lost its entry.
    pub fn delete_tree(&self, top: Node) -> Result<()> {
        if self.delete_slice_of(top, "")? { self.set_aside_trashed() } else { Ok(()) }
    }

    /// The entries of `top` up to `after` have gone already. Tells whether it left anything for sweeping.
    fn delete_slice_of(&self, top: Node, mut after: &str) -> Result<bool> {
        let (mut slice, mut has_left_some) = (self.slice(), false);
        let mut pending = vec![top];
        while let Some(node) = pending.pop() {
            self.set_aside(&node, |_| true)?;
            if node.kind == Kind::Directory {
                let mut children = self.children(node.id, after, slice.rows + 1)?;
                let has_more = children.len() as u64 > slice.rows;
                children.truncate(children.len() - usize::from(has_more));
                slice.rows -= children.len() as u64;
                let layer = self.layer_for(&node)?;
                for (name, child) in &children {
                    self.clear_entry(node.id, name, layer)?;
                    pending.push(*child);
                }
                after = "";
                if has_more {
                    let last = children.last().map_or("", |(name, _)| name);
                    self.set_place(node.id, TRASH, last)?;
                    self.excuse(last.len() as u64);
                    self.pins.has_garbage.set(true);
                    has_left_some = true;
                    continue;
                }
            }
            self.erase(&node, &mut slice)?;
        }
        Ok(has_left_some)
    }

    /// Takes a link from the content of a row that is being replaced or deleted. The last frees it, once no stream
    /// reads it.
    pub fn release_content(&self, node: &Node, slice: &mut Slice) -> Result<()> {
        let Some(content) = node.content else { return Ok(()) };
        if self.links(content)? != Some(1) || self.pins.is_pinned(content) {
            return self.add_links(content, -1);
        }
        if node.size > slice.bytes {
            self.pins.has_garbage.set(true);
            return self.add_links(content, -1);
        }
        slice.bytes -= node.size;
        self.delete_content(content)
    }

    fn delete_content(&self, content: i64) -> Result<()> {
        self.delete_extents(content, 0..u64::MAX)?;
        self.execute("DELETE FROM contents WHERE id = ?", [content]).map(drop)
    }

    /// Whether sweeping has yet to touch a content that has bytes. It begins with the first.
    pub fn is_whole(&self, content: i64) -> Result<bool> {
        self.exists("SELECT 1 FROM extents WHERE content = ? AND start = 0", [content])
    }

    /// Frees one slice, in a transaction of its own, and notes whether there is more.
    pub fn sweep(&mut self) -> Result<()> {
        let has_more = self.atomically(|tx| {
            if tx.unused_content()?.is_some() {
                tx.sweep_contents(tx.slice().bytes / CHUNK_BYTES as u64)?;
            } else if let Some(trashed) = tx.trashed_directory()? {
                // No tree can reach it, so its layer may be written even if it has been frozen since.
                tx.at_layer(trashed.node.layer).delete_slice_of(trashed.node, &trashed.name)?;
            } else {
                tx.sweep_layers(tx.slice())?;
            }
            Ok(tx.unused_content()?.is_some()
                || tx.trashed_directory()?.is_some()
                || tx.idle_layer().is_some())
        })?;
        self.pins.has_garbage.set(has_more);
        if !has_more && self.free_pages()? > 0 {
            self.note_deletion(true);
        }
        self.pins.is_short_of_room.update(|is_short| is_short && has_more);
        Ok(())
    }

    /// The last step of a transaction that may have left layers unused.
    pub fn start_sweeping_layers(&self) -> Result<()> {
        if self.idle_layer().is_some() && self.trashed_directory()?.is_none() {
            let slice = self.slice();
            self.sweep_layers(Slice { rows: slice.rows.min(Slice::FIRST_ROWS_OF_LAYERS), ..slice })?;
        }
        self.pins.has_garbage.update(|has_garbage| has_garbage || self.idle_layer().is_some());
        Ok(())
    }

    /// One that neither a file nor a stream uses.
    fn unused_content(&self) -> Result<Option<i64>> {
        let sql = "SELECT id FROM contents WHERE links = 0 LIMIT ?";
        let unlinked = self.all(sql, [signed(self.pins.contents.borrow().len() + 1)], |row| row.get(0))?;
        Ok(unlinked.into_iter().find(|id| !self.pins.is_pinned(*id)))
    }

    /// Unused contents are outside the quota, so whoever adds extents frees more of them, and cannot outrun
    /// the sweeping.
    pub fn pay_for_extents(&self, count: u64) -> Result<()> {
        if self.pins.has_garbage.get() { self.sweep_contents(2 * count) } else { Ok(()) }
    }

    fn sweep_contents(&self, mut extents_left: u64) -> Result<()> {
        while extents_left > 0
            && let Some(content) = self.unused_content()?
        {
            let sql = "SELECT start FROM extents WHERE content = ? ORDER BY start LIMIT ?";
            let starts = self.all(sql, [content, signed(extents_left + 1)], |row| unsigned(row, 0))?;
            match starts.last() {
                Some(&end) if starts.len() as u64 > extents_left => {
                    return self.delete_extents(content, 0..end);
                }
                _ => self.delete_content(content)?,
            }
            extents_left -= (starts.len() as u64).max(1);
        }
        Ok(())
    }
}
