//! Changes that take entries away from where they are.

use super::lookup::{Ending, Found, Place};
use super::node::Kind;
use crate::error::{Errno, Error, Result};
use crate::path;
use crate::transaction::Transaction;

impl Transaction<'_> {
    pub fn remove(&self, place: &Place<'_>, recursive: bool, force: bool, now: i64) -> Result<()> {
        let (parent, node) = match place.found {
            Found::Entry { parent, node } => (parent, node),
            Found::Root(_) => return Err(Error::new("EPERM", "the root cannot be removed").at(place.path)),
            _ if force => return Ok(()),
            _ => return Err(Errno::Missing.at(place.path)),
        };
        if node.kind == Kind::Directory && !recursive && self.has_children(node.id)? {
            return Err(Errno::NotEmpty.at(place.path));
        }
        self.unlink(parent, place.name(), now)?;
        self.delete_tree(node)
    }

    pub fn rename(&self, from: &Place<'_>, to: &Place<'_>, now: i64) -> Result<()> {
        if from.path == "/" || to.path == "/" {
            return Err(Error::new("EINVAL", "the root cannot be moved or replaced").at("/"));
        }
        let Found::Entry { parent: old_parent, node } = from.found else {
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
            Found::Entry { parent, .. } => {
                if is_directory { to.directory() } else { to.file() }?;
                self.remove(to, false, false, now)?;
                parent
            }
            _ => to.vacancy()?,
        };
        self.unlink(old_parent, from.name(), now)?;
        self.link(new_parent, to.name(), node.id, now)
    }

    fn unlink(&self, parent: i64, name: &str, now: i64) -> Result<()> {
        self.execute("DELETE FROM entries WHERE parent = ? AND name = ?", (parent, name))?;
        self.touch(parent, now)
    }
}
