//! An open file. It follows its inode through a rename, and keeps it after an unlink.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Operand, View, check_size};
use crate::durable::{Effect, Rider};
use crate::error::{Errno, Error, Result};
use crate::mounts::Reach;
use crate::runs::RunKey;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Area, Body, ChunkCache, DETACHED, Destination, Hold, HoldId, Kind, Node, Place, Stat};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are the flags of open(2)")]
pub struct OpenOptions {
    pub reads: bool,
    pub writes: bool,
    pub appends: bool,
    pub creates: bool,
    pub exclusive: bool,
    pub truncates: bool,
    pub needs_directory: bool,
    pub refuses_link: bool,
    pub mode: Option<u32>,
}

impl OpenOptions {
    pub fn may_change(self) -> bool {
        self.writes || self.creates || self.truncates
    }
}

pub struct Descriptor {
    hold: Hold,
    state: DescriptorState,
}

/// What a later attempt needs, besides the hold, to go on with a descriptor.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DescriptorState {
    inode: i64,
    options: OpenOptions,
    pub position: u64,
    area: Area,
    /// Whether the view that opened it could change its mode and time.
    is_writable: bool,
}

impl View {
    pub fn open(&self, path: &str, options: OpenOptions, now: i64) -> Result<Descriptor> {
        let operand = match options {
            OpenOptions { creates: true, exclusive: true, .. } => Operand::Name,
            OpenOptions { refuses_link: true, .. } => Operand::Link,
            _ => Operand::Target,
        };
        let (hold, state) = Hold::taken_in(&self.tree, options.writes, |take| {
            let open = |tx: &mut Transaction<'_>, place: &Place<'_>| {
                let inode = open_inode(tx, place, options, now)?;
                let hold = take(tx, inode);
                let is_writable = self.check_writable(tx, place, Reach::Subtree).is_ok();
                let state = DescriptorState { inode, options, position: 0, area: place.area, is_writable };
                self.report(|| Effect::Opened(state, hold));
                Ok(state)
            };
            if options.may_change() {
                self.change(path, operand, Reach::Entry, open)
            } else {
                self.inspect(path, operand, open)
            }
        })?;
        Ok(Descriptor { hold, state })
    }
}

fn open_inode(tx: &Transaction<'_>, place: &Place<'_>, options: OpenOptions, now: i64) -> Result<i64> {
    if options.creates
        && let Destination::New { parent, name } = place.destination(options.exclusive)?
    {
        return tx.add_empty_file(parent, name, options.mode, now);
    }
    let node = if options.needs_directory { place.directory() } else { place.node() }?;
    match node.kind {
        Kind::Symlink => return Err(Errno::Loop.at(place.path)),
        Kind::Directory if options.may_change() => return Err(Errno::IsDirectory.at(place.path)),
        _ => {}
    }
    if options.truncates {
        tx.put_file(Destination::Existing(node), Body::Inline(&[]), Some(node.mode), now)?;
    }
    Ok(node.id)
}

impl Descriptor {
    /// The one that a durable run has in this slot.
    pub fn kept(store: &Arc<Store>, run: RunKey, slot: i64, state: DescriptorState) -> Result<Self> {
        let hold = Hold::kept(store, run.0, slot, Some(state.inode))?;
        Ok(Self { hold: hold.ok_or_else(|| Error::damaged("an open file of a run is missing"))?, state })
    }

    pub fn state(&self) -> (DescriptorState, HoldId) {
        (self.state, self.hold.id())
    }

    /// Also tells whether the file has been removed.
    pub fn stat(&self) -> Result<(Stat, bool)> {
        self.hold.store.read(|tx| {
            let node = Node { id: self.hold.inode, ..self.hold.node(tx)? };
            if self.state.area == Area::Fixed {
                return Ok((if node.kind == Kind::Directory { node.veiled() } else { node }.stat(""), false));
            }
            Ok((node.stat(""), node.parent == DETACHED))
        })
    }

    /// Without `at`, this reads at the descriptor's position and advances it. It fails past `max_bytes`.
    pub fn read(
        &mut self,
        length: u64,
        at: Option<u64>,
        max_bytes: u64,
        cache: &mut ChunkCache,
    ) -> Result<Vec<u8>> {
        if !self.state.options.reads {
            return Err(Error::new("EBADF", "the file is not open for reading"));
        }
        let bytes = self.hold.store.read(|tx| {
            let file = self.hold.node(tx)?;
            if file.kind == Kind::Directory {
                return Err(Error::new("EISDIR", "is a directory"));
            }
            let start = at.unwrap_or(self.state.position).min(file.size);
            let length = length.min(file.size - start);
            check_size(length, max_bytes)?;
            tx.read_part(&file, start..start + length, cache)
        })?;
        if at.is_none() {
            self.state.position += bytes.len() as u64;
        }
        Ok(bytes)
    }

    /// As on Linux, a descriptor that appends does so whatever `at` says.
    pub fn write(&mut self, bytes: &[u8], at: Option<u64>, now: i64, rider: Option<&Rider>) -> Result<()> {
        if !self.state.options.writes {
            return Err(Error::new("EBADF", "the file is not open for writing"));
        }
        if bytes.is_empty() {
            return Ok(());
        }
        self.state.position = self.change(rider, |tx, file| {
            let start =
                if self.state.options.appends { file.size } else { at.unwrap_or(self.state.position) };
            self.admit(file, start)?;
            tx.write_part(file, start, bytes, now)?;
            let position = if at.is_none() { start + bytes.len() as u64 } else { self.state.position };
            rider.inspect(|rider| rider.report(Effect::Position(position)));
            Ok(position)
        })?;
        Ok(())
    }

    pub fn truncate(&self, size: u64, now: i64, rider: Option<&Rider>) -> Result<()> {
        if !self.state.options.writes {
            return Err(Error::new("EINVAL", "the file is not open for writing"));
        }
        self.change(rider, |tx, file| self.admit(file, size).and_then(|()| tx.resize(file, size, now)))
    }

    /// Changes the mode, the time or both. Gives the inode.
    pub fn set_attributes(
        &self,
        mode: Option<u32>,
        mtime: Option<i64>,
        rider: Option<&Rider>,
    ) -> Result<i64> {
        if !self.state.is_writable {
            return Err(Error::new("EROFS", "this file can only be read"));
        }
        rider.inspect(|rider| rider.report(Effect::Inode(self.hold.inode)));
        self.change(rider, |tx, node| tx.set_attributes(node, mode, mtime)).map(|_| self.hold.inode)
    }

    /// Spares the work of filling a gap that the quota would then refuse.
    fn admit(&self, file: &Node, size: u64) -> Result<()> {
        self.hold.store.quota.admit(size.saturating_sub(file.size))
    }

    fn change<T>(
        &self,
        rider: Option<&Rider>,
        action: impl Fn(&Transaction<'_>, &Node) -> Result<T>,
    ) -> Result<T> {
        self.hold.store.write_with(self.hold.store.quota, rider, |tx| action(tx, &self.hold.node(tx)?))
    }
}
