//! The bytes of files: inline when small, and otherwise in chunks that equal content shares.

use std::collections::HashSet;
use std::ops::Range;

use rusqlite::Row;

use super::node::Node;
use crate::checksum::{checksum, verify};
use crate::database::padding;
use crate::error::{Error, Result};
use crate::transaction::{Transaction, signed, unsigned};

pub const CHUNK_BYTES: usize = 256 * 1024;
/// A file this small is stored in its inode, so that writing it changes one page.
pub const INLINE_BYTES: usize = 1900;
/// An append rewrites a last chunk shorter than this, so that small appends leave no tiny chunks.
const MERGE_BYTES: u64 = 8 * 1024;

/// Bytes that are ready to become an inode's. A content's link to that inode has been counted.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    Inline(&'a [u8]),
    Chunked { content: i64, size: u64 },
}

impl<'a> Body<'a> {
    pub fn inline(self) -> Option<&'a [u8]> {
        match self {
            Self::Inline(bytes) => Some(bytes),
            Self::Chunked { .. } => None,
        }
    }
}

/// Its id and its hash.
pub type Chunk = (i64, [u8; 32]);

/// The content is added, so that SQL can copy extents.
fn extent_checksum(content: i64, start: u64, hash: &[u8; 32]) -> i64 {
    checksum([signed(start)], hash).wrapping_add(content)
}

/// Reads `start`, `hash` and `checksum`, which are the row's first columns.
pub(super) fn checked_extent(content: i64, row: &Row<'_>) -> Result<(u64, [u8; 32])> {
    let (start, hash) = (unsigned(row, 0)?, row.get(1)?);
    verify(extent_checksum(content, start, &hash), row.get(2)?, "part of a file")?;
    Ok((start, hash))
}

impl Transaction<'_> {
    pub fn store_body<'b>(&self, bytes: &'b [u8]) -> Result<Body<'b>> {
        if bytes.len() <= INLINE_BYTES {
            return Ok(Body::Inline(bytes));
        }
        let content = self.new_content(true)?;
        self.extend_content(content, 0, bytes)?;
        Ok(Body::Chunked { content, size: bytes.len() as u64 })
    }

    pub fn new_content(&self, linked: bool) -> Result<i64> {
        self.insert("INSERT INTO contents (links) VALUES (?)", [linked])
    }

    pub fn add_links(&self, content: i64, count: i64) -> Result<()> {
        self.execute("UPDATE contents SET links = links + ? WHERE id = ?", [count, content]).map(drop)
    }

    pub fn links(&self, content: i64) -> Result<Option<i64>> {
        self.first("SELECT links FROM contents WHERE id = ?", [content], |row| row.get(0))
    }

    /// Gives `action` a node's bytes for another node to have, without copying a content.
    pub fn with_shared_body<T>(&self, node: &Node, action: impl FnOnce(Body<'_>) -> Result<T>) -> Result<T> {
        let Some(content) = node.content else { return action(Body::Inline(&self.inline_bytes(node)?)) };
        self.add_links(content, 1)?;
        action(Body::Chunked { content, size: node.size })
    }

    /// Adds `bytes` to a content that is `size` bytes long.
    pub fn extend_content(&self, content: i64, size: u64, bytes: &[u8]) -> Result<()> {
        for (data, start) in bytes.chunks(CHUNK_BYTES).zip((size..).step_by(CHUNK_BYTES)) {
            self.add_extent(content, start, self.store_chunk(data)?)?;
        }
        Ok(())
    }

    pub fn store_chunk(&self, data: &[u8]) -> Result<Chunk> {
        let hash = *blake3::hash(data).as_bytes();
        let id = match self.first("SELECT id FROM chunks WHERE hash = ?", [hash], |row| row.get(0))? {
            Some(known) => known,
            None => self.insert(
                "INSERT INTO chunks VALUES (NULL, ?, ?, zeroblob(?))",
                (hash, data, padding(data.len())),
            )?,
        };
        Ok((id, hash))
    }

    pub fn add_extent(&self, content: i64, start: u64, (chunk, hash): Chunk) -> Result<()> {
        let values = [content, signed(start), chunk, extent_checksum(content, start, &hash)];
        self.execute("INSERT INTO extents VALUES (?, ?, ?, ?)", values)?;
        self.pay_for_extents(1)
    }

    /// As `extend_content`, for pieces that may be small.
    pub fn append_content(&self, content: i64, size: u64, bytes: &[u8]) -> Result<()> {
        let last = self.first(
            "SELECT start FROM extents WHERE content = ? ORDER BY start DESC LIMIT 1",
            [content],
            |row| unsigned(row, 0),
        )?;
        let Some(start) = last.filter(|start| size.saturating_sub(*start) < MERGE_BYTES) else {
            return self.extend_content(content, size, bytes);
        };
        let mut merged = self.read_content(content, start..size)?;
        merged.extend_from_slice(bytes);
        self.delete_extents(content, start..u64::MAX)?;
        self.extend_content(content, start, &merged)
    }

    pub fn copy_content(&self, source: i64) -> Result<i64> {
        let copy = self.new_content(true)?;
        let extents = self.execute(
            "INSERT INTO extents SELECT ?1, start, chunk, checksum - ?2 + ?1 FROM extents WHERE content = ?2",
            [copy, source],
        )?;
        self.pay_for_extents(extents as u64)?;
        Ok(copy)
    }

    pub fn read_whole(&self, file: &Node) -> Result<Vec<u8>> {
        match file.content {
            Some(content) => self.read_content(content, 0..file.size),
            None => self.inline_bytes(file),
        }
    }

    pub fn inline_bytes(&self, node: &Node) -> Result<Vec<u8>> {
        let bytes: Vec<u8> = self
            .first("SELECT inline FROM nodes WHERE id = ?", [node.row], |row| row.get(0))?
            .ok_or_else(|| Error::damaged("an inode is missing"))?;
        verify(checksum([], &bytes), node.inline_checksum, "a file").map(|()| bytes)
    }

    pub fn has_same_bytes(&self, one: &Node, other: &Node) -> Result<bool> {
        if one.size != other.size {
            return Ok(false);
        }
        let (Some(first), Some(second)) = (one.content, other.content) else {
            return Ok(self.read_whole(one)? == self.read_whole(other)?);
        };
        if first == second {
            return Ok(true);
        }
        let (ours, theirs) = (self.extents(first, one.size)?, self.extents(second, one.size)?);
        let theirs: HashSet<_> = theirs.into_iter().collect();
        // Equal bytes may be cut into different chunks.
        for (range, _) in ours.into_iter().filter(|extent| !theirs.contains(extent)) {
            if self.read_content(first, range.clone())? != self.read_content(second, range)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The ranges that make up a content of this size, each with its hash.
    fn extents(&self, content: i64, size: u64) -> Result<Vec<(Range<u64>, [u8; 32])>> {
        let sql = "SELECT start, hash, checksum FROM extents JOIN chunks ON id = chunk
                   WHERE content = ? AND start < ? ORDER BY start DESC";
        let (mut extents, mut end) = (Vec::new(), size);
        self.scan(sql, [content, signed(size)], |row| {
            let (start, hash) = checked_extent(content, row)?;
            extents.push((start..std::mem::replace(&mut end, start).max(start), hash));
            Ok(None::<()>)
        })?;
        if end == 0 { Ok(extents) } else { Err(Error::damaged("part of a file is missing")) }
    }

    /// Reads a range that lies inside the content, checking each chunk against its hash.
    pub fn read_content(&self, content: i64, range: Range<u64>) -> Result<Vec<u8>> {
        let length = usize::try_from(range.end - range.start).unwrap_or(usize::MAX);
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(length)
            .map_err(|_| Error::new("ENOMEM", "the file does not fit in memory"))?;
        let mut extents = self.connection.prepare_cached(
            "SELECT start, hash, checksum, data FROM extents JOIN chunks ON id = chunk
             WHERE content = ?1 AND start >= (SELECT max(start) FROM extents WHERE content = ?1 AND start <= ?2)
             ORDER BY start",
        )?;
        let mut rows = extents.query([content, signed(range.start)])?;
        while bytes.len() < length {
            let missing = || Error::damaged("part of a file is missing");
            let row = rows.next()?.ok_or_else(missing)?;
            let (start, hash) = checked_extent(content, row)?;
            let data = row.get_ref(3)?.as_blob().map_err(Error::damaged)?;
            if blake3::hash(data) != hash {
                return Err(Error::damaged("part of a file does not match its hash"));
            }
            let wanted = (range.start + bytes.len() as u64)
                .checked_sub(start)
                .and_then(|skipped| data.get(usize::try_from(skipped).ok()?..))
                .ok_or_else(missing)?;
            bytes.extend_from_slice(&wanted[..wanted.len().min(length - bytes.len())]);
        }
        Ok(bytes)
    }

    pub fn pin(&self, content: i64) {
        *self.pins.contents.borrow_mut().entry(content).or_default() += 1;
    }

    pub fn delete_extents(&self, content: i64, starts: Range<u64>) -> Result<()> {
        let range = [content, signed(starts.start), signed(starts.end)];
        let chunks: Vec<i64> = self.all(
            "SELECT chunk FROM extents WHERE content = ? AND start >= ? AND start < ?",
            range,
            |row| row.get(0),
        )?;
        self.execute("DELETE FROM extents WHERE content = ? AND start >= ? AND start < ?", range)?;
        self.note_deletion(true);
        for chunk in chunks {
            self.execute(
                "DELETE FROM chunks WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM extents WHERE chunk = ?1)",
                [chunk],
            )?;
        }
        Ok(())
    }
}
