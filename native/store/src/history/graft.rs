//! Makes paths of one tree what they are in another.

use std::collections::HashMap;

use super::diff::{Difference, directory};
use crate::error::Result;
use crate::path;
use crate::transaction::Transaction;
use crate::tree::{Kind, Node, OnLink, ROOT_INODE};

/// Looks up many paths, parents first, without going down from the root for each. It follows no link.
pub struct Finder<'a, 't> {
    tree: &'a Transaction<'t>,
    directories: HashMap<String, Option<i64>>,
}

impl<'a, 't> Finder<'a, 't> {
    pub fn new(tree: &'a Transaction<'t>) -> Self {
        Self { tree, directories: HashMap::new() }
    }

    fn parent_of(&mut self, path: &str) -> Result<Option<i64>> {
        let parent = path::split(path).0;
        if let Some(known) = self.directories.get(parent) {
            return Ok(*known);
        }
        let found = directory(self.tree.locate(parent, OnLink::Keep)?.existing());
        self.directories.insert(parent.to_owned(), found);
        Ok(found)
    }

    pub fn find(&mut self, path: &str) -> Result<Option<Node>> {
        if path == "/" {
            return self.tree.node(ROOT_INODE);
        }
        let Some(parent) = self.parent_of(path)? else { return Ok(None) };
        let found = self.tree.child(parent, path::split(path).1)?;
        if let Some(inode) = directory(found) {
            self.directories.insert(path.to_owned(), Some(inode));
        }
        Ok(found)
    }
}

impl Transaction<'_> {
    /// Each `before` is of this tree, and the order is by path. Gives the paths that had to stay as they are: a
    /// directory that still has entries, and whatever has no directory to go into.
    pub(super) fn graft(&self, differences: &[Difference], now: i64) -> Result<Vec<String>> {
        let mut refused = Vec::new();
        for Difference { path, before, after } in differences.iter().rev() {
            let Some(old) = before.filter(|old| after.is_none_or(|new| new.kind != old.kind)) else {
                continue;
            };
            if old.kind == Kind::Directory && self.has_children(old.id)? {
                refused.push(path.clone());
            } else {
                // Removing its entries may have given a directory a new version.
                self.remove_entry(&self.existing_row(old.id)?.node, path::split(path).1, now)?;
            }
        }
        let mut finder = Finder::new(self);
        for Difference { path, after, .. } in differences {
            let Some(new) = after else { continue };
            match (finder.find(path)?, finder.parent_of(path)?) {
                (Some(old), _) if old.kind == new.kind => self.overwrite_with(&old, new)?,
                (Some(_), _) => {}
                (None, Some(parent)) => {
                    let inode = self.add_copy(new, parent, path::split(path).1, now)?;
                    if new.kind == Kind::Directory {
                        finder.directories.insert(path.clone(), Some(inode));
                    }
                }
                (None, None) => refused.push(path.clone()),
            }
        }
        Ok(refused)
    }

    fn overwrite_with(&self, old: &Node, new: &Node) -> Result<()> {
        if old.kind == Kind::Directory {
            return self.set_attributes(old, Some(new.mode), None).map(drop);
        }
        self.set_aside(old, |follows_changes| !follows_changes)?;
        self.with_shared_body(new, |body| self.update_file(old, body, u64::MAX, new.mode, new.mtime))
    }

    /// It keeps its inode number, unless this tree uses that for something else.
    fn add_copy(&self, source: &Node, parent: i64, name: &str, now: i64) -> Result<i64> {
        let inode = if self.node(source.id)?.is_none() { source.id } else { self.new_inode()? };
        self.with_shared_body(source, |body| self.place_copy(source, inode, (parent, name), body))?;
        self.touch(parent, now).map(|()| inode)
    }

    /// Where the read-only mounts really are.
    pub(super) fn real_read_only_roots(&self) -> Vec<String> {
        let real = |root: &String| {
            self.locate(root, OnLink::Follow)
                .map_or_else(|_| root.clone(), |place| place.real_path().to_owned())
        };
        self.read_only_roots.iter().map(real).collect()
    }
}
