//! The calls of someone who keeps a copy of the tree elsewhere. It follows no link.

use std::sync::Arc;

use crate::error::{Errno, Result};
use crate::mounts::Reach;
use crate::path;
use crate::store::Store;
use crate::streams::{Reader, Writer};
use crate::transaction::Transaction;
use crate::tree::{Kind, Node, OnLink};
use crate::view::{Access, Links, Page, View, WriteOptions};

const PAGE: usize = 1024;

/// Differs whenever an entry does, whatever the clock says. A directory's ignores what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub inode: i64,
    pub kind: Kind,
    pub mode: u32,
    pub mtime: i64,
    size: u64,
    /// A content that a replica has seen only grows, so its id and size name its bytes.
    content: Option<i64>,
    inline: Option<blake3::Hash>,
}

impl Version {
    fn of(tx: &Transaction<'_>, node: &Node) -> Result<Self> {
        let Node { id, kind, mode, mtime, size, content, .. } = *node;
        tx.pins.last_replicated.update(|last| last.max(content.unwrap_or(0)));
        let inline =
            if content.is_none() && size > 0 { Some(blake3::hash(&tx.inline_bytes(node)?)) } else { None };
        let mtime = if kind == Kind::Directory { 0 } else { mtime };
        Ok(Self { inode: id, kind, mode, mtime, size, content, inline })
    }
}

/// What a path is to become. Missing parents are made, and what is in the way is replaced.
pub enum Change {
    File {
        bytes: Vec<u8>,
        mode: u32,
    },
    /// Prepares for `Replica::open_writer`, and keeps a file that is there.
    RoomForFile,
    Directory {
        mode: u32,
    },
    Symlink {
        target: String,
    },
    /// Leaves a directory that has entries, and a directory where another kind was meant or the reverse.
    Delete {
        is_directory: bool,
    },
}

pub enum Applied {
    Written(Option<Version>),
    Deleted,
    Unchanged,
    ReadOnly { root: String },
}

pub struct Replica(View);

impl Replica {
    pub const MAX_PATH_BYTES: usize = path::MAX_BYTES;

    pub fn new(store: Arc<Store>) -> Self {
        Self(View::whole(store, Access::Write, Links::Stop))
    }

    pub fn root(&self) -> Result<i64> {
        self.0.tree.read(|tx| Ok(tx.root()?.id))
    }

    /// Sorted by name. Others get their turn between pages.
    pub fn children(&self, directory: i64) -> Result<Vec<(String, Version)>> {
        let mut children: Vec<(String, Version)> = Vec::new();
        loop {
            let after = children.last().map_or("", |(name, _)| name);
            let page: Vec<_> = self.0.tree.read(|tx| {
                let nodes = tx.children(directory, after, PAGE as u64)?;
                nodes.into_iter().map(|(name, node)| Ok((name, Version::of(tx, &node)?))).collect()
            })?;
            let is_last = page.len() < PAGE;
            children.extend(page);
            if is_last {
                return Ok(children);
            }
        }
    }

    /// A file's bytes or a link's target as they are now, unless the inode has gone.
    pub fn open_reader(&self, inode: i64, path: &str) -> Result<Option<(Version, Reader)>> {
        self.0.tree.read(|tx| {
            let Some(node) = tx.node(inode)? else { return Ok(None) };
            Ok(Some((Version::of(tx, &node)?, Reader::new(&self.0.tree, tx, path, &node, Page::default())?)))
        })
    }

    pub fn open_writer(&self, path: &str, mode: u32) -> Result<Writer> {
        self.0.open_writer(path, WriteOptions { mode: Some(mode), ..WriteOptions::default() })
    }

    pub fn finish(writer: Writer, now: i64) -> Result<Option<Version>> {
        let mut version = None;
        writer.finish_then(now, |tx, path| tx.version_at(path).map(|found| version = found))?;
        Ok(version)
    }

    /// One transaction, with an outcome for each change. The paths must be normal.
    pub fn apply(&self, changes: &[(String, Change)], now: i64) -> Result<Vec<Applied>> {
        self.0.tree.write(|tx| changes.iter().map(|(path, change)| tx.apply(path, change, now)).collect())
    }
}

impl Transaction<'_> {
    fn version_at(&self, path: &str) -> Result<Option<Version>> {
        self.locate(path, OnLink::Keep)?.existing().map(|node| Version::of(self, &node)).transpose()
    }

    fn apply(&self, path: &str, change: &Change, now: i64) -> Result<Applied> {
        let mut place = self.locate(path, OnLink::Keep)?;
        let existing = place.existing();
        let is_in_the_way = existing.is_some_and(|node| match change {
            Change::File { .. } | Change::RoomForFile => node.kind != Kind::File,
            Change::Directory { .. } | Change::Delete { .. } => node.kind != Kind::Directory,
            Change::Symlink { .. } => true,
        });
        let reach = if is_in_the_way { Reach::Subtree } else { Reach::Entry };
        if let Some(root) = self.protecting_root(&place, reach) {
            return Ok(Applied::ReadOnly { root: root.clone() });
        }
        if let Change::Delete { is_directory } = *change {
            return match existing {
                Some(node)
                    if (node.kind == Kind::Directory) == is_directory && !self.has_children(node.id)? =>
                {
                    self.remove(&place, false, false, now).map(|()| Applied::Deleted)
                }
                _ => Ok(Applied::Unchanged),
            };
        }
        if is_in_the_way {
            self.remove(&place, true, false, now)?;
            place = self.locate(path, OnLink::Keep)?;
        } else if existing.is_none() && place.vacancy().is_err() {
            if let Some(root) = self.make_parents(path, now)? {
                return Ok(Applied::ReadOnly { root });
            }
            place = self.locate(path, OnLink::Keep)?;
        }
        match change {
            Change::File { bytes, mode } => {
                self.put_file(place.destination(false)?, self.store_body(bytes)?, Some(*mode), now)?;
            }
            Change::Directory { mode } if place.existing().is_some() => self.chmod(&place, *mode, now)?,
            Change::Directory { mode } => self.mkdir(&place, false, Some(*mode), now)?,
            Change::Symlink { target } => self.symlink(target, &place, now)?,
            Change::RoomForFile | Change::Delete { .. } => return Ok(Applied::Unchanged),
        }
        self.version_at(path).map(Applied::Written)
    }

    /// Gives the read-only root that prevents it, if one does.
    fn make_parents(&self, path: &str, now: i64) -> Result<Option<String>> {
        let parent = path::split(path).0;
        let mut ancestor = parent;
        loop {
            let place = self.locate(ancestor, OnLink::Keep)?;
            match place.existing() {
                None if ancestor == "/" => return Err(Errno::Missing.at(path)),
                None => ancestor = path::split(ancestor).0,
                Some(node) if node.kind == Kind::Directory => break,
                Some(_) => {
                    if let Some(root) = self.protecting_root(&place, Reach::Subtree) {
                        return Ok(Some(root.clone()));
                    }
                    self.remove(&place, false, false, now)?;
                    break;
                }
            }
        }
        self.mkdir(&self.locate(parent, OnLink::Keep)?, true, None, now).map(|()| None)
    }
}
