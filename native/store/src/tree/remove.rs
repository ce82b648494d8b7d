//! Changes that take entries away from where they are.

use super::lookup::{Ending, Found, Place};
use super::node::{Kind, Node};
use crate::error::{Errno, Error, Result};
use crate::path;
use crate::transaction::Transaction;

impl Transaction<'_> {
    pub fn remove(&self, place: &Place<'_>, recursive: bool, force: bool, now: i64) -> Result<()> {
        let node = match place.found {
            Found::Entry(node) => node,
            Found::Root(_) => return Err(Error::new("EPERM", "the root cannot be removed").at(place.path)),
            _ if force => return Ok(()),
            _ => return Err(Errno::Missing.at(place.path)),
        };
        if node.kind == Kind::Directory && !recursive && self.has_children(node.id)? {
            return Err(Errno::NotEmpty.at(place.path));
        }
        self.note_subtree(place.real_path(), &node, false)?;
        self.remove_entry(&node, place.name(), now)
    }

    pub fn remove_entry(&self, node: &Node, name: &str, now: i64) -> Result<()> {
        self.clear_entry(node.parent, name, self.layer_for(node)?)?;
        self.touch(node.parent, now)?;
        self.delete_tree(*node)
    }

    pub fn rename(&self, from: &Place<'_>, to: &Place<'_>, now: i64) -> Result<()> {
        if from.path == "/" || to.path == "/" {
            return Err(Error::new("EINVAL", "the root cannot be moved or replaced").at("/"));
        }
        let Found::Entry(node) = from.found else {
            return Err(Errno::Missing.at(from.path));
        };
        let is_directory = node.kind == Kind::Directory;
        if !is_directory && (from.ending == Ending::Slash || to.ending == Ending::Slash) {
            return Err(Errno::NotDirectory.at(from.path));
        }
        if from.real_path() == to.real_path() {
            return Ok(());
        }
        if is_directory && path::is_within(to.real_path(), from.real_path()) {
            let reason = format!("the directory '{}' cannot be moved into itself", from.path);
            return Err(Error::new("EINVAL", reason).at(to.path));
        }
        let new_parent = match to.found {
            Found::Entry(replaced) => {
                if is_directory { to.directory() } else { to.file() }?;
                self.remove(to, false, false, now)?;
                replaced.parent
            }
            _ => to.vacancy()?,
        };
        self.note_subtree(from.real_path(), &node, false)?;
        let layer = self.layer_for(&node)?;
        self.clear_entry(node.parent, from.name(), layer)?;
        let inode = if self.layer_for(&self.existing_row(new_parent)?.node)? == layer {
            self.set_place(node.id, new_parent, to.name())?;
            self.set_entry(new_parent, to.name(), layer, node.id)?;
            node.id
        } else {
            self.carry_over(node.id, new_parent, to.name())?
        };
        self.touch(node.parent, now)?;
        self.touch(new_parent, now)?;
        self.note_subtree(to.real_path(), &self.existing_row(inode)?.node, true)
    }

    /// Moves an inode and all that is under it between a tree and a run's `/tmp`. Gives its number there.
    fn carry_over(&self, top: i64, parent: i64, name: &str) -> Result<i64> {
        let top = self.existing_row(top)?.node;
        let moved_top = self.carry_one(&top, parent, name)?;
        let mut pending = vec![(top, moved_top)];
        while let Some((old, new)) = pending.pop() {
            for (name, child) in self.children(old.id, "", u64::MAX)? {
                self.clear_entry(old.id, &name, self.layer_for(&child)?)?;
                let moved = self.carry_one(&child, new, &name)?;
                pending.extend((child.kind == Kind::Directory).then_some((child, moved)));
            }
        }
        Ok(moved_top)
    }

    /// It keeps its number, unless another tree has that too.
    fn carry_one(&self, node: &Node, parent: i64, name: &str) -> Result<i64> {
        self.with_shared_body(node, |body| {
            self.erase(node, &mut self.slice())?;
            let is_shared = self.count_versions(node.id)? > 0;
            let inode = if is_shared { self.new_inode()? } else { node.id };
            self.move_holds(node, inode)?;
            self.place_copy(node, inode, (parent, name), body).map(|()| inode)
        })
    }
}
