//! Changes that add entries or alter what they hold.

use super::content::Body;
use super::lookup::{Ending, Found, Place};
use super::node::{Kind, Node, NodeRow};
use crate::error::{Errno, Result};
use crate::path;
use crate::transaction::Transaction;

const MODE_MASK: u32 = 0o7777;
const FILE_MODE: u32 = 0o644;
const DIRECTORY_MODE: u32 = 0o755;
const SYMLINK_MODE: u32 = 0o777;

/// The file that a write will change, or the place for a new one.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Existing(Node),
    New { parent: i64, name: &'a str },
}

impl Place<'_> {
    pub fn destination(&self, exclusive: bool) -> Result<Destination<'_>> {
        if self.ending == Ending::Slash && !matches!(self.found, Found::Outside) {
            return Err(Errno::IsDirectory.at(self.path));
        }
        if self.existing().is_some() && !exclusive {
            return self.file().map(Destination::Existing);
        }
        Ok(Destination::New { parent: self.vacancy()?, name: self.name() })
    }
}

impl Transaction<'_> {
    pub fn put_file(&self, to: Destination<'_>, body: Body<'_>, mode: Option<u32>, now: i64) -> Result<()> {
        let mode = mode.unwrap_or(FILE_MODE);
        match to {
            Destination::New { parent, name } => {
                self.note_written(&self.add(parent, name, Kind::File, mode, body, now)?, true)
            }
            Destination::Existing(file) => self.update_file(&file, body, u64::MAX, mode & MODE_MASK, now),
        }
    }

    pub fn add_empty_file(&self, parent: i64, name: &str, mode: Option<u32>, now: i64) -> Result<i64> {
        let file = self.add(parent, name, Kind::File, mode.unwrap_or(FILE_MODE), Body::Inline(&[]), now)?;
        self.note_written(&file, true).map(|()| file.id)
    }

    pub fn append_file(&self, to: Destination<'_>, bytes: &[u8], mode: Option<u32>, now: i64) -> Result<()> {
        let Destination::Existing(file) = to else {
            return self.put_file(to, self.store_body(bytes)?, mode, now);
        };
        self.write_part(&file, file.size, bytes, now)
    }

    pub fn copy_file(&self, source: &Node, to: Destination<'_>, now: i64) -> Result<()> {
        if matches!(to, Destination::Existing(file) if file.id == source.id) {
            return Ok(());
        }
        self.with_shared_body(source, |body| self.put_file(to, body, Some(source.mode), now))
    }

    pub fn mkdir(&self, place: &Place<'_>, recursive: bool, mode: Option<u32>, now: i64) -> Result<()> {
        let add = |parent, path: &str, mode| {
            let node =
                self.add(parent, path::split(path).1, Kind::Directory, mode, Body::Inline(&[]), now)?;
            self.note(path, node.layer, (None, Some(Kind::Directory)));
            Ok(node.id)
        };
        let path = place.real_path();
        let parent = match place.found {
            Found::Entry(node) if recursive && node.kind == Kind::Directory => return Ok(()),
            Found::NoParent { ancestor, missing_from } if recursive => {
                let mut ends = path[missing_from..].match_indices('/').map(|(end, _)| missing_from + end);
                ends.try_fold(ancestor, |parent, end| add(parent, &path[..end], DIRECTORY_MODE))?
            }
            _ => place.vacancy()?,
        };
        add(parent, path, mode.unwrap_or(DIRECTORY_MODE)).map(drop)
    }

    pub fn symlink(&self, target: &str, place: &Place<'_>, now: i64) -> Result<()> {
        let parent = place.vacancy()?;
        if place.ending == Ending::Slash {
            return Err(Errno::Missing.at(place.path));
        }
        let body = Body::Inline(target.as_bytes());
        self.note_written(&self.add(parent, place.name(), Kind::Symlink, SYMLINK_MODE, body, now)?, true)
    }

    pub fn chmod(&self, place: &Place<'_>, mode: u32, now: i64) -> Result<()> {
        self.set_attributes(&place.node()?, Some(mode), Some(now)).map(drop)
    }

    /// Gives the inode.
    pub fn set_attributes(&self, node: &Node, mode: Option<u32>, mtime: Option<i64>) -> Result<i64> {
        let mode = mode.unwrap_or(node.mode) & MODE_MASK;
        if mode != node.mode {
            self.note_written(node, false)?;
        }
        self.set_mode_and_time(node.id, mode, mtime.unwrap_or(node.mtime)).map(|()| node.id)
    }

    fn add(&self, parent: i64, name: &str, kind: Kind, mode: u32, body: Body<'_>, now: i64) -> Result<Node> {
        let (layer, inode) = (self.layer_for(&self.existing_row(parent)?.node)?, self.new_inode()?);
        let row =
            self.insert_node(NodeRow::new(inode, layer, (parent, name), kind, mode & MODE_MASK, now), body)?;
        self.set_entry(parent, name, layer, inode)?;
        self.touch(parent, now).map(|()| row.node)
    }
}
