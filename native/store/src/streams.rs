//! Reads and writes that span many calls, with no transaction open between them.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::mounts::Reach;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Body, CHUNK_BYTES, Node};
use crate::view::{Operand, Page, View, WriteOptions};

/// Keeps a content alive while no file holds it.
struct Pin {
    store: Arc<Store>,
    content: i64,
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.store.unpin(self.content);
    }
}

/// Reads a file as it was when opened, whatever happens to it afterwards.
pub struct Reader {
    path: String,
    source: Source,
    unread: Range<u64>,
}

enum Source {
    Inline(Vec<u8>),
    Chunked(Pin),
}

impl Reader {
    /// The caller must not drop the reader before the transaction ends, since dropping takes the lock.
    pub(crate) fn new(
        store: &Arc<Store>,
        tx: &mut Transaction<'_>,
        path: &str,
        file: &Node,
        window: Page,
    ) -> Result<Self> {
        let start = window.offset.min(file.size);
        let end = start.saturating_add(window.limit.unwrap_or(u64::MAX)).min(file.size);
        let source = match file.content {
            Some(content) => {
                tx.pin(content);
                Source::Chunked(Pin { store: Arc::clone(store), content })
            }
            None => Source::Inline(tx.inline_bytes(file)?),
        };
        Ok(Self { path: path.to_owned(), source, unread: start..end })
    }

    pub fn remaining(&self) -> u64 {
        self.unread.end - self.unread.start
    }

    /// The next bytes, which are empty only at the end.
    pub fn read(&mut self) -> Result<Vec<u8>> {
        // Stopping where chunks usually end avoids loading any of them twice.
        let boundary = (self.unread.start + 1).next_multiple_of(CHUNK_BYTES as u64);
        let range = self.unread.start..boundary.min(self.unread.end);
        let bytes = match &self.source {
            _ if range.is_empty() => Ok(Vec::new()),
            Source::Inline(bytes) => {
                slice(bytes, &range).ok_or_else(|| Error::damaged("a file has the wrong size"))
            }
            Source::Chunked(Pin { store, content }) => store.read(|tx| {
                if !tx.is_whole(*content)? {
                    return Err(stale());
                }
                tx.read_content(*content, range.clone())
            }),
        };
        let bytes = bytes.map_err(|error| error.at(&self.path))?;
        self.unread.start = range.end;
        Ok(bytes)
    }
}

fn slice(bytes: &[u8], range: &Range<u64>) -> Option<Vec<u8>> {
    bytes.get(usize::try_from(range.start).ok()?..usize::try_from(range.end).ok()?).map(<[u8]>::to_vec)
}

/// Stages a file's new bytes. Dropped unfinished, it leaves the file as it was.
pub struct Writer {
    view: View,
    path: String,
    options: WriteOptions,
    staged: Option<Pin>,
    staged_size: u64,
    /// Less than a chunk, so that chunks do not depend on how the bytes arrived.
    pending: Vec<u8>,
}

impl Writer {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(bytes);
        let whole = self.pending.len() - self.pending.len() % CHUNK_BYTES;
        if whole > 0 {
            self.stage(whole).map_err(|error| error.at(&self.path))?;
        }
        Ok(())
    }

    fn stage(&mut self, length: usize) -> Result<()> {
        // Staged bytes count only once a file holds them, so a hopeless stream is stopped here.
        self.view.quota.admit(self.staged_size + length as u64)?;
        let store = &self.view.tree;
        let content = if let Some(pin) = &self.staged {
            pin.content
        } else {
            let content = store.create_pinned_content()?;
            self.staged.insert(Pin { store: Arc::clone(store), content }).content
        };
        store.write_within(self.view.quota, |tx| self.extend(tx, content, &self.pending[..length]))?;
        self.staged_size += length as u64;
        self.pending.drain(..length);
        Ok(())
    }

    fn extend(&self, tx: &Transaction<'_>, content: i64, bytes: &[u8]) -> Result<()> {
        if tx.links(content)? != Some(0) || (self.staged_size > 0 && !tx.is_whole(content)?) {
            return Err(stale());
        }
        tx.extend_content(content, self.staged_size, bytes)
    }

    /// Makes the staged bytes the file's, in one short transaction.
    pub fn finish(self, now: i64) -> Result<()> {
        self.finish_then(now, |_, _| Ok(()))
    }

    /// `after` is given the path, in the same transaction.
    pub(crate) fn finish_then(
        self,
        now: i64,
        mut after: impl FnMut(&Transaction<'_>, &str) -> Result<()>,
    ) -> Result<()> {
        self.view.change(&self.path, self.options.operand(), Reach::Entry, |tx, place| {
            let destination = place.destination(self.options.exclusive)?;
            let body = if let Some(Pin { content, .. }) = self.staged {
                self.extend(tx, content, &self.pending)?;
                tx.add_links(content, 1)?;
                Body::Chunked { content, size: self.staged_size + self.pending.len() as u64 }
            } else {
                tx.store_body(&self.pending)?
            };
            tx.put_file(destination, body, self.options.mode_at(place), now)?;
            after(tx, &self.path)
        })
    }
}

/// Pins live in memory, so they mean nothing to an owner that had the file during a release.
fn stale() -> Error {
    Error::new("ESTALE", "another workspace used the storage file while this stream was open")
}

impl View {
    /// `window` counts bytes, and is clamped to the file.
    pub fn open_reader(&self, path: &str, window: Page) -> Result<Reader> {
        self.inspect(path, Operand::Target, |tx, place| {
            Reader::new(&self.tree, tx, place.path, &place.file()?, window)
        })
    }

    /// Fails now if the write could not be finished now.
    pub fn open_writer(&self, path: &str, options: WriteOptions) -> Result<Writer> {
        self.change(path, options.operand(), Reach::Entry, |_, place| {
            place.destination(options.exclusive).map(drop)
        })?;
        let path = self.absolute(path)?;
        Ok(Writer { view: self.clone(), path, options, staged: None, staged_size: 0, pending: Vec::new() })
    }
}
