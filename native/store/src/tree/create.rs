//! Changes that add entries or alter what they hold.

use super::content::Body;
use super::lookup::{Ending, Found, Place};
use super::node::{Kind, Node};
use crate::error::{Errno, Result};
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
                self.add(parent, name, Kind::File, mode, body, now).map(drop)
            }
            Destination::Existing(file) => {
                self.release_content(&file)?;
                self.update_file(file.id, body, mode, now)
            }
        }
    }

    pub fn add_empty_file(&self, parent: i64, name: &str, mode: Option<u32>, now: i64) -> Result<i64> {
        self.add(parent, name, Kind::File, mode.unwrap_or(FILE_MODE), Body::Inline(&[]), now)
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
        let mode = Some(source.mode);
        match source.content {
            Some(content) => self.put_file(
                to,
                Body::Chunked { content: self.copy_content(content)?, size: source.size },
                mode,
                now,
            ),
            None => self.put_file(to, Body::Inline(&self.inline_bytes(source)?), mode, now),
        }
    }

    pub fn mkdir(&self, place: &Place<'_>, recursive: bool, mode: Option<u32>, now: i64) -> Result<()> {
        let add = |parent, name, mode| self.add(parent, name, Kind::Directory, mode, Body::Inline(&[]), now);
        let parent = match place.found {
            Found::Entry { node, .. } if recursive && node.kind == Kind::Directory => return Ok(()),
            Found::NoParent { ancestor, missing_from } if recursive => {
                let mut missing = place.real_path()[missing_from..].split('/');
                missing.next_back();
                missing.try_fold(ancestor, |parent, name| add(parent, name, DIRECTORY_MODE))?
            }
            _ => place.vacancy()?,
        };
        add(parent, place.name(), mode.unwrap_or(DIRECTORY_MODE)).map(drop)
    }

    pub fn symlink(&self, target: &str, place: &Place<'_>, now: i64) -> Result<()> {
        let parent = place.vacancy()?;
        if place.ending == Ending::Slash {
            return Err(Errno::Missing.at(place.path));
        }
        let body = Body::Inline(target.as_bytes());
        self.add(parent, place.name(), Kind::Symlink, SYMLINK_MODE, body, now).map(drop)
    }

    pub fn chmod(&self, place: &Place<'_>, mode: u32, now: i64) -> Result<()> {
        self.set_attributes(&place.node()?, Some(mode), Some(now)).map(drop)
    }

    /// Gives the inode.
    pub fn set_attributes(&self, node: &Node, mode: Option<u32>, mtime: Option<i64>) -> Result<i64> {
        let values = (mode.unwrap_or(node.mode) & MODE_MASK, mtime.unwrap_or(node.mtime), node.id);
        self.execute("UPDATE inodes SET mode = ?, mtime = ? WHERE id = ?", values).map(|_| node.id)
    }

    pub fn link(&self, parent: i64, name: &str, inode: i64, now: i64) -> Result<()> {
        self.execute("INSERT INTO entries VALUES (?, ?, ?)", (parent, name, inode))?;
        self.touch(parent, now)
    }

    fn add(&self, parent: i64, name: &str, kind: Kind, mode: u32, body: Body<'_>, now: i64) -> Result<i64> {
        let inode = self.add_inode(kind, mode, body, now)?;
        self.link(parent, name, inode, now)?;
        Ok(inode)
    }

    pub fn add_inode(&self, kind: Kind, mode: u32, body: Body<'_>, now: i64) -> Result<i64> {
        let (size, content, inline) = body.columns();
        self.insert(
            "INSERT INTO inodes (kind, mode, mtime, size, content, inline) VALUES (?, ?, ?, ?, ?, ?)",
            (kind as u8, mode & MODE_MASK, now, size, content, inline),
        )
    }

    pub fn update_file(&self, id: i64, body: Body<'_>, mode: u32, now: i64) -> Result<()> {
        let (size, content, inline) = body.columns();
        self.execute(
            "UPDATE inodes SET mode = ?, mtime = ?, size = ?, content = ?, inline = ? WHERE id = ?",
            (mode & MODE_MASK, now, size, content, inline, id),
        )
        .map(drop)
    }
}
