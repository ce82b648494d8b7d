//! Reading and changing a part of a file, at a cost that does not depend on the file's size.

use std::collections::VecDeque;
use std::ops::Range;

use super::content::{Body, CHUNK_BYTES, INLINE_BYTES, checked_extent};
use super::create::Destination;
use super::node::Node;
use crate::error::{Error, Result};
use crate::transaction::{Transaction, signed, unsigned};

/// A small write splits its chunk into pieces of this size, so that the next one nearby rewrites less.
const PIECE_BYTES: usize = 16 * 1024;
/// A gap is stored as chunks of zeros, each of which takes a row.
const MAX_GAP_BYTES: u64 = 16 << 30;
const CACHED_CHUNKS: usize = 8;

/// The chunks read last, so that many small reads check each against its hash only once.
#[derive(Default)]
pub struct ChunkCache(VecDeque<([u8; 32], Vec<u8>)>);

impl ChunkCache {
    fn get(&mut self, tx: &Transaction<'_>, chunk: i64, hash: [u8; 32]) -> Result<&[u8]> {
        let known = self.0.iter().position(|(known, _)| *known == hash).and_then(|at| self.0.remove(at));
        let data = if let Some((_, data)) = known {
            data
        } else {
            let data: Option<Vec<u8>> =
                tx.first("SELECT data FROM chunks WHERE id = ?", [chunk], |row| row.get(0))?;
            data.filter(|data| blake3::hash(data) == hash)
                .ok_or_else(|| Error::damaged("part of a file does not match its hash"))?
        };
        self.0.truncate(CACHED_CHUNKS - 1);
        self.0.push_front((hash, data));
        Ok(&self.0[0].1)
    }
}

fn index(offset: u64) -> usize {
    usize::try_from(offset).unwrap_or(usize::MAX)
}

impl Transaction<'_> {
    /// The range must lie inside the file.
    pub fn read_part(&self, file: &Node, range: Range<u64>, cache: &mut ChunkCache) -> Result<Vec<u8>> {
        let missing = || Error::damaged("part of a file is missing");
        let Some(content) = file.content else {
            let bytes = self.inline_bytes(file)?;
            return Ok(bytes.get(index(range.start)..index(range.end)).ok_or_else(missing)?.to_vec());
        };
        let length = index(range.end - range.start);
        if length >= CHUNK_BYTES {
            return self.read_content(content, range);
        }
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let offset = range.start + bytes.len() as u64;
            let sql = "SELECT start, hash, checksum, chunk FROM extents JOIN chunks ON id = chunk
                       WHERE content = ? AND start <= ? ORDER BY start DESC LIMIT 1";
            let ((start, hash), chunk) = self
                .scan(sql, [content, signed(offset)], |row| {
                    Ok(Some((checked_extent(content, row)?, row.get(3)?)))
                })?
                .ok_or_else(missing)?;
            let wanted = cache.get(self, chunk, hash)?.get(index(offset - start)..);
            let wanted = wanted.filter(|wanted| !wanted.is_empty()).ok_or_else(missing)?;
            bytes.extend_from_slice(&wanted[..wanted.len().min(length - bytes.len())]);
        }
        Ok(bytes)
    }

    /// A gap before `offset` reads as zeros.
    pub fn write_part(&self, file: &Node, offset: u64, bytes: &[u8], now: i64) -> Result<()> {
        let end = offset.saturating_add(bytes.len() as u64);
        if file.content.is_none() && index(end) <= INLINE_BYTES {
            let mut whole = self.inline_bytes(file)?;
            whole.resize(whole.len().max(index(end)), 0);
            whole[index(offset)..index(end)].copy_from_slice(bytes);
            return self.update_file(
                file,
                Body::Inline(&whole),
                file.size.saturating_sub(offset),
                file.mode,
                now,
            );
        }
        let (over, after) = bytes.split_at(bytes.len().min(index(file.size.saturating_sub(offset))));
        let content = self.editable_content(file, !over.is_empty())?;
        if !over.is_empty() {
            self.overwrite(content, file.size, offset, over)?;
        }
        if offset > file.size {
            self.pad(content, file.size..offset)?;
        }
        if !after.is_empty() {
            self.append_content(content, file.size.max(offset), after)?;
        }
        self.update_file(
            file,
            Body::Chunked { content, size: file.size.max(end) },
            over.len() as u64,
            file.mode,
            now,
        )
    }

    pub fn resize(&self, file: &Node, size: u64, now: i64) -> Result<()> {
        if index(size) <= INLINE_BYTES {
            let mut kept = self.read_part(file, 0..size.min(file.size), &mut ChunkCache::default())?;
            kept.resize(index(size), 0);
            return self.put_file(Destination::Existing(*file), Body::Inline(&kept), Some(file.mode), now);
        }
        let content = self.editable_content(file, size < file.size)?;
        if size < file.size {
            let start = self.start_of_extent(content, size)?;
            let kept = self.read_content(content, start..size)?;
            self.delete_extents(content, start..u64::MAX)?;
            self.extend_content(content, start, &kept)?;
        } else if size > file.size {
            self.pad(content, file.size..size)?;
        }
        self.update_file(file, Body::Chunked { content, size }, 0, file.mode, now)
    }

    /// To a stream and to a replica a content only grows, so one that they know is copied before it changes.
    /// One that another node shares is copied even to grow.
    fn editable_content(&self, file: &Node, alters_bytes: bool) -> Result<i64> {
        let Some(content) = file.content else {
            let content = self.new_content(true)?;
            self.extend_content(content, 0, &self.inline_bytes(file)?)?;
            return Ok(content);
        };
        let is_known = content <= self.pins.last_replicated.get() || self.pins.is_pinned(content);
        let is_shared = self.layer_for(file)? != file.layer || self.links(content)? != Some(1);
        if is_shared || (alters_bytes && is_known) { self.copy_content(content) } else { Ok(content) }
    }

    fn start_of_extent(&self, content: i64, offset: u64) -> Result<u64> {
        let sql = "SELECT max(start) FROM extents WHERE content = ? AND start <= ?";
        Ok(self.first(sql, [content, signed(offset)], |row| unsigned(row, 0))?.unwrap_or_default())
    }

    fn overwrite(&self, content: i64, size: u64, offset: u64, bytes: &[u8]) -> Result<()> {
        let start = self.start_of_extent(content, offset)?;
        let sql = "SELECT start FROM extents WHERE content = ? AND start >= ? ORDER BY start LIMIT 1";
        let after = [content, signed(offset + bytes.len() as u64)];
        let end = self.first(sql, after, |row| unsigned(row, 0))?.unwrap_or(size);
        let mut edited = self.read_content(content, start..end)?;
        edited[index(offset - start)..][..bytes.len()].copy_from_slice(bytes);
        self.delete_extents(content, start..end)?;
        let piece_bytes = if bytes.len() < PIECE_BYTES { PIECE_BYTES } else { CHUNK_BYTES };
        let mut pieces = edited.chunks(piece_bytes).zip((start..).step_by(piece_bytes));
        pieces.try_for_each(|(piece, start)| self.extend_content(content, start, piece))
    }

    fn pad(&self, content: i64, gap: Range<u64>) -> Result<()> {
        let length = gap.end - gap.start;
        if length > MAX_GAP_BYTES {
            let reason = format!("one call can add at most {} GiB of zeros to a file", MAX_GAP_BYTES >> 30);
            return Err(Error::new("EFBIG", reason));
        }
        let odd = length % CHUNK_BYTES as u64;
        self.append_content(content, gap.start, &vec![0; index(odd)])?;
        if length > odd {
            let zeros = self.store_chunk(&vec![0; CHUNK_BYTES])?;
            for start in (gap.start + odd..gap.end).step_by(CHUNK_BYTES) {
                self.add_extent(content, start, zeros)?;
            }
        }
        Ok(())
    }
}
