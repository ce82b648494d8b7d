//! A guest's view of the tree: one directory, and no symbolic link is followed.

use crate::error::{Errno, Error, Result};
use crate::mounts::Reach;
use crate::path;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Dirent, Kind, Links, Place, Stat, Walk};

/// The directory that a guest must stay under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root(String);

impl Root {
    pub fn new(path: &str) -> Result<Self> {
        if path.split('/').any(|segment| segment == "..") {
            return Err(Error::new("EINVAL", "a root must not contain a '..' segment").at(path));
        }
        path::normalize(path).map(Self)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Each method checks its paths and acts on them in one transaction. `now` is epoch milliseconds.
#[derive(Clone, Copy)]
pub struct Confined<'a> {
    store: &'a Store,
    root: &'a Root,
    cwd: &'a str,
}

impl Store {
    pub fn confined<'a>(&'a self, root: &'a Root, cwd: &'a str) -> Confined<'a> {
        Confined { store: self, root, cwd }
    }
}

impl Confined<'_> {
    pub fn read_file(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>> {
        self.inspect(path, Links::Refuse, |tx, place| {
            let file = place.file()?;
            if file.size > max_bytes {
                let reason = format!("the file has {} bytes, and the limit is {max_bytes}", file.size);
                return Err(Error::new("ERR_FILE_TOO_LARGE", reason));
            }
            tx.read_whole(&file)
        })
    }

    /// `mode` applies only to a new file.
    pub fn write_file(
        &self,
        path: &str,
        bytes: &[u8],
        mode: Option<u32>,
        exclusive: bool,
        now: i64,
    ) -> Result<()> {
        self.change(path, Links::Refuse, Reach::Entry, |tx, place| {
            let destination = place.destination(exclusive)?;
            tx.put_file(destination, tx.store_body(bytes)?, destination.kept_mode(mode), now)
        })
    }

    pub fn append_file(&self, path: &str, bytes: &[u8], mode: Option<u32>, now: i64) -> Result<()> {
        self.change(path, Links::Refuse, Reach::Entry, |tx, place| {
            tx.append_file(place.destination(false)?, bytes, mode, now)
        })
    }

    pub fn copy_file(&self, from: &str, to: &str, exclusive: bool, now: i64) -> Result<()> {
        let from = self.absolute(from)?;
        self.change(to, Links::Refuse, Reach::Entry, |tx, to| {
            let source = tx.locate(&from, Links::Refuse)?.file()?;
            tx.copy_file(&source, to.destination(exclusive)?, now)
        })
    }

    pub fn rename(&self, from: &str, to: &str, now: i64) -> Result<()> {
        let to = self.absolute(to)?;
        self.take_away(from, Links::Refuse, |tx, from| {
            let to = tx.locate(&to, Links::Refuse)?;
            self.spare_root(&to)?;
            tx.check_writable(&to, Reach::Subtree)?;
            tx.rename(from, &to, now)
        })
    }

    pub fn unlink(&self, path: &str, now: i64) -> Result<()> {
        self.take_away(path, Links::RefuseParents, |tx, place| {
            place.file()?;
            tx.remove(place, false, false, now)
        })
    }

    pub fn rmdir(&self, path: &str, now: i64) -> Result<()> {
        self.take_away(path, Links::Refuse, |tx, place| {
            place.directory()?;
            tx.remove(place, false, false, now)
        })
    }

    pub fn rm(&self, path: &str, recursive: bool, force: bool, now: i64) -> Result<()> {
        self.take_away(path, Links::RefuseParents, |tx, place| tx.remove(place, recursive, force, now))
    }

    pub fn mkdir(&self, path: &str, recursive: bool, mode: Option<u32>, now: i64) -> Result<()> {
        self.change(path, Links::Refuse, Reach::Entry, |tx, place| tx.mkdir(place, recursive, mode, now))
    }

    pub fn chmod(&self, path: &str, mode: u32, now: i64) -> Result<()> {
        self.change(path, Links::Refuse, Reach::Subtree, |tx, place| tx.chmod(place, mode, now))
    }

    /// The target is stored as written, and must itself be a path that the guest may use.
    pub fn symlink(&self, target: &str, path: &str, now: i64) -> Result<()> {
        self.change(path, Links::Refuse, Reach::Entry, |tx, place| {
            let from_link = Confined { cwd: path::split(place.path).0, ..*self };
            tx.locate(&from_link.absolute(target)?, Links::Refuse)?;
            tx.symlink(target, place, now)
        })
    }

    pub fn readlink(&self, path: &str) -> Result<String> {
        self.inspect(path, Links::RefuseParents, |tx, place| place.readlink(tx))
    }

    /// Depth first, siblings by name. A link is listed and never entered.
    pub fn readdir(&self, path: &str, recursive: bool, max_entries: usize) -> Result<Vec<Dirent>> {
        self.inspect(path, Links::Refuse, |tx, place| {
            let mut walk =
                Walk::new(place.path, &place.directory()?, |id, after, limit| tx.children(id, after, limit));
            let mut entries = Vec::new();
            while let Some(node) = walk.advance()? {
                if entries.len() == max_entries {
                    let reason = format!("the directory has more than {max_entries} entries");
                    return Err(Error::new("ERR_TOO_MANY_ENTRIES", reason));
                }
                let (parent_path, name) = path::split(walk.path());
                // Renames can nest without limit, and each entry repeats its directory's path.
                path::check_length(parent_path)?;
                entries.push(node.dirent(parent_path, name));
                if recursive && node.kind == Kind::Directory {
                    walk.enter(&node);
                }
            }
            Ok(entries)
        })
    }

    pub fn stat(&self, path: &str) -> Result<Stat> {
        self.inspect(path, Links::Refuse, |_, place| place.stat())
    }

    pub fn lstat(&self, path: &str) -> Result<Stat> {
        self.inspect(path, Links::RefuseParents, |_, place| place.stat())
    }

    /// The absolute form of a path that passes every check at this moment.
    pub fn resolve(&self, path: &str, allow_missing: bool) -> Result<String> {
        self.inspect(path, Links::Refuse, |_, place| {
            if !allow_missing {
                place.node()?;
            }
            Ok(place.path.to_owned())
        })
    }

    /// Creates the root and its ancestors. When the root exists, this only reads.
    pub fn create_root(&self, now: i64) -> Result<()> {
        let root = self.root.as_str();
        let is_directory =
            |place: &Place<'_>| place.existing().is_some_and(|node| node.kind == Kind::Directory);
        if self.inspect(root, Links::Refuse, |_, place| Ok(is_directory(place)))? {
            return Ok(());
        }
        self.mkdir(root, true, None, now)
    }

    fn absolute(&self, path: &str) -> Result<String> {
        path::check_text(path)?;
        if path.is_empty() {
            return Err(Errno::Missing.at(path));
        }
        let absolute = path::resolve(self.cwd, path);
        path::check_text(&absolute)?;
        if !path::is_within(&absolute, self.root.as_str()) {
            let reason = format!("the path must stay under {}", self.root.as_str());
            return Err(Error::new("ERR_PATH_OUTSIDE_ROOT", reason).at(&absolute));
        }
        Ok(absolute)
    }

    fn spare_root(&self, place: &Place<'_>) -> Result<()> {
        if place.path == self.root.as_str() {
            return Err(Error::new("EPERM", "the root cannot be removed, renamed or replaced").at(place.path));
        }
        Ok(())
    }

    fn inspect<T>(
        &self,
        path: &str,
        links: Links,
        action: impl FnOnce(&Transaction<'_>, &Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let path = self.absolute(path)?;
        self.store.read(|tx| action(tx, &tx.locate(&path, links)?)).map_err(|error| error.at(&path))
    }

    fn change(
        &self,
        path: &str,
        links: Links,
        reach: Reach,
        action: impl FnOnce(&Transaction<'_>, &Place<'_>) -> Result<()>,
    ) -> Result<()> {
        let path = self.absolute(path)?;
        let outcome = self.store.write(|tx| {
            let place = tx.locate(&path, links)?;
            tx.check_writable(&place, reach)?;
            action(tx, &place)
        });
        outcome.map_err(|error| error.at(&path))
    }

    fn take_away(
        &self,
        path: &str,
        links: Links,
        action: impl FnOnce(&Transaction<'_>, &Place<'_>) -> Result<()>,
    ) -> Result<()> {
        self.change(path, links, Reach::Subtree, |tx, place| {
            self.spare_root(place)?;
            action(tx, place)
        })
    }
}
