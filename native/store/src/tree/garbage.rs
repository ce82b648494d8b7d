//! Frees what has been removed, a slice at a time, so that no removal holds the database for long.
//!
//! What one slice leaves is out of the tree but still on record, so a crash loses track of nothing.

use super::content::CHUNK_BYTES;
use super::node::{Kind, Node, ROOT_INODE};
use crate::error::Result;
use crate::transaction::{Transaction, signed, unsigned};

/// The parent of directories that are yet to be emptied. The root is never detached, so its number is free.
const TRASH: i64 = -ROOT_INODE;

/// How much one transaction frees.
#[derive(Clone, Copy)]
struct Slice {
    entries: u64,
    extents: u64,
}

impl Slice {
    const USUAL: Self = Self { entries: 256, extents: 16 };
    /// Fits in the log's reserve.
    const SMALL: Self = Self { entries: 4, extents: 2 };

    fn bytes(self) -> u64 {
        self.extents * CHUNK_BYTES as u64
    }
}

impl Transaction<'_> {
    fn slice(&self) -> Slice {
        if self.pins.is_short_of_room { Slice::SMALL } else { Slice::USUAL }
    }

    /// For an inode that has just lost its entry.
    pub fn delete_tree(&self, top: Node) -> Result<()> {
        let (mut entries_left, mut bytes_left) = (self.slice().entries, self.slice().bytes());
        let mut pending = vec![top];
        while let Some(node) = pending.pop() {
            if node.kind == Kind::Directory {
                let children = self.children(node.id, "", entries_left)?;
                if let Some((last, _)) = children.last() {
                    self.execute("DELETE FROM entries WHERE parent = ? AND name <= ?", (node.id, last))?;
                }
                entries_left -= children.len() as u64;
                pending.extend(children.into_iter().map(|(_, child)| child));
                if entries_left == 0 && self.has_children(node.id)? {
                    self.execute(
                        "INSERT INTO entries VALUES (?, ?, ?)",
                        (TRASH, node.id.to_string(), node.id),
                    )?;
                    self.pins.has_garbage.set(true);
                    continue;
                }
            }
            if self.pins.inodes.contains_key(&node.id) {
                self.detach(node.id)?;
                continue;
            }
            self.release_content_within(&node, bytes_left)?;
            bytes_left = bytes_left.saturating_sub(node.size);
            self.execute("DELETE FROM inodes WHERE id = ?", [node.id])?;
        }
        Ok(())
    }

    /// Frees the content of a file that is being replaced or removed, once no stream reads it.
    pub fn release_content(&self, node: &Node) -> Result<()> {
        self.release_content_within(node, self.slice().bytes())
    }

    fn release_content_within(&self, node: &Node, max_bytes: u64) -> Result<()> {
        let Some(content) = node.content else { return Ok(()) };
        if self.pins.contents.contains_key(&content) {
            return self.set_linked(content, false);
        }
        if node.size > max_bytes {
            self.pins.has_garbage.set(true);
            return self.set_linked(content, false);
        }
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
                tx.sweep_contents(tx.slice().extents)?;
            } else if let Some((name, inode)) = tx.trashed_directory()? {
                tx.execute("DELETE FROM entries WHERE parent = ? AND name = ?", (TRASH, name))?;
                tx.node(inode)?.map_or(Ok(()), |node| tx.delete_tree(node))?;
            }
            Ok(tx.unused_content()?.is_some() || tx.trashed_directory()?.is_some())
        })?;
        self.pins.has_garbage.set(has_more);
        self.pins.is_short_of_room &= has_more;
        Ok(())
    }

    fn trashed_directory(&self) -> Result<Option<(String, i64)>> {
        self.first("SELECT name, inode FROM entries WHERE parent = ? LIMIT 1", [TRASH], |row| row.try_into())
    }

    /// One that neither a file nor a stream uses.
    fn unused_content(&self) -> Result<Option<i64>> {
        let sql = "SELECT id FROM contents WHERE linked = 0 LIMIT ?";
        let unlinked = self.all(sql, [signed(self.pins.contents.len() + 1)], |row| row.get(0))?;
        Ok(unlinked.into_iter().find(|id| !self.pins.contents.contains_key(id)))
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
