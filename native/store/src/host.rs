//! The application's view of the tree: all of it, by absolute paths, following symbolic links.

use std::sync::Arc;

use crate::error::{Errno, Result};
use crate::mounts::{Mounts, Reach};
use crate::path;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Dirent, Found, Kind, Links, Place, Stat};

/// Each change is one transaction. `now` is epoch milliseconds.
#[derive(Clone)]
pub struct Host {
    pub(crate) store: Arc<Store>,
    mounts: Mounts,
    refuses_links: bool,
}

/// A part of a sequence.
#[derive(Clone, Copy, Debug, Default)]
pub struct Page {
    pub offset: u64,
    pub limit: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    pub mode: Option<u32>,
    pub exclusive: bool,
}

impl WriteOptions {
    /// A link counts as something at the path, even when it dangles.
    pub(crate) fn links(self) -> Links {
        if self.exclusive { Links::FollowParents } else { Links::Follow }
    }
}

impl Host {
    pub fn new(store: Arc<Store>, mounts: Mounts) -> Self {
        Self { store, mounts, refuses_links: false }
    }

    /// For acting on a guest's behalf: a call fails where it would have followed a link.
    #[must_use]
    pub fn refusing_links(self) -> Self {
        Self { refuses_links: true, ..self }
    }

    fn locate<'p>(&self, tx: &Transaction<'_>, path: &'p str, links: Links) -> Result<Place<'p>> {
        match links {
            Links::Follow if self.refuses_links => tx.locate(path, Links::Refuse),
            Links::FollowParents if self.refuses_links => tx.locate(path, Links::RefuseParents),
            _ => tx.locate(path, links),
        }
    }

    pub fn write_file(&self, path: &str, bytes: &[u8], options: WriteOptions, now: i64) -> Result<()> {
        self.change(path, options.links(), Reach::Entry, |tx, place| {
            tx.put_file(place.destination(options.exclusive)?, tx.store_body(bytes)?, options.mode, now)
        })
    }

    pub fn mkdir(&self, path: &str, recursive: bool, mode: Option<u32>, now: i64) -> Result<()> {
        self.change(path, Links::FollowParents, Reach::Entry, |tx, place| {
            let is_link = place.existing().is_some_and(|node| node.kind == Kind::Symlink);
            if recursive && is_link && self.locate(tx, place.path, Links::Follow)?.directory().is_ok() {
                return Ok(());
            }
            if recursive && place.real_path() != place.path {
                Self::refuse_dangling_parents(tx, place.path)?;
            }
            tx.mkdir(place, recursive, mode, now)
        })
    }

    /// Creating parents must not create the target of a link.
    fn refuse_dangling_parents(tx: &Transaction<'_>, path: &str) -> Result<()> {
        for (end, _) in path.match_indices('/').skip(1) {
            if tx.locate(&path[..end], Links::Follow)?.existing().is_none() {
                let is_link = tx.locate(&path[..end], Links::FollowParents)?.existing().is_some();
                return if is_link { Err(Errno::Missing.at(path)) } else { Ok(()) };
            }
        }
        Ok(())
    }

    pub fn rm(&self, path: &str, recursive: bool, force: bool, now: i64) -> Result<()> {
        self.change(path, Links::FollowParents, Reach::Subtree, |tx, place| {
            tx.remove(place, recursive, force, now)
        })
    }

    pub fn rename(&self, from: &str, to: &str, now: i64) -> Result<()> {
        let to = path::normalize(to)?;
        self.change(from, Links::FollowParents, Reach::Subtree, |tx, from| {
            let to = self.writable(tx, &to, Links::FollowParents, Reach::Subtree)?;
            // Here a file in place of the new directory counts as a missing one. Guests get Node's ENOTDIR.
            tx.rename(from, &to, now).map_err(|error| match (to.found, error.code()) {
                (Found::Blocked, "ENOTDIR") => Errno::Missing.at(to.path),
                _ => error,
            })
        })
    }

    pub fn chmod(&self, path: &str, mode: u32, now: i64) -> Result<()> {
        self.change(path, Links::Follow, Reach::Subtree, |tx, place| tx.chmod(place, mode, now))
    }

    pub fn symlink(&self, target: &str, path: &str, now: i64) -> Result<()> {
        path::check_length(target)?;
        self.change(path, Links::Keep, Reach::Entry, |tx, place| {
            // A link that leads into a read-only mount is refused for that reason first.
            if let Ok(followed) = self.locate(tx, place.path, Links::FollowParents) {
                self.check_writable(tx, &followed, Reach::Entry)?;
            }
            tx.symlink(target, place, now)
        })
    }

    pub fn readlink(&self, path: &str) -> Result<String> {
        self.inspect(path, Links::FollowParents, |tx, place| place.readlink(tx))
    }

    pub fn stat(&self, path: &str) -> Result<Stat> {
        self.inspect(path, Links::Follow, |_, place| place.stat())
    }

    pub fn lstat(&self, path: &str) -> Result<Stat> {
        self.inspect(path, Links::FollowParents, |_, place| place.stat())
    }

    pub fn readdir(&self, path: &str, page: Page) -> Result<Vec<Dirent>> {
        self.inspect(path, Links::Follow, |tx, place| {
            let directory = place.directory()?.id;
            let after = match page.offset.checked_sub(1) {
                Some(last_skipped) => tx.name_at(directory, last_skipped)?,
                None => Some(String::new()),
            };
            let Some(after) = after else { return Ok(Vec::new()) };
            let children = tx.children(directory, &after, page.limit.unwrap_or(u64::MAX))?;
            Ok(children.iter().map(|(name, node)| node.dirent(place.path, name)).collect())
        })
    }

    pub(crate) fn inspect<T>(
        &self,
        path: &str,
        links: Links,
        action: impl FnOnce(&mut Transaction<'_>, &Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let path = path::normalize(path)?;
        let outcome = self.store.read(|tx| {
            let place = self.locate(tx, &path, links)?;
            action(tx, &place)
        });
        outcome.map_err(|error| error.at(&path))
    }

    pub(crate) fn change(
        &self,
        path: &str,
        links: Links,
        reach: Reach,
        action: impl FnOnce(&Transaction<'_>, &Place<'_>) -> Result<()>,
    ) -> Result<()> {
        let path = path::normalize(path)?;
        self.store
            .write(|tx| action(tx, &self.writable(tx, &path, links, reach)?))
            .map_err(|error| error.at(&path))
    }

    fn writable<'p>(
        &self,
        tx: &Transaction<'_>,
        path: &'p str,
        links: Links,
        reach: Reach,
    ) -> Result<Place<'p>> {
        let place = self.locate(tx, path, links)?;
        self.check_writable(tx, &place, reach)?;
        Ok(place)
    }

    fn check_writable(&self, tx: &Transaction<'_>, place: &Place<'_>, reach: Reach) -> Result<()> {
        match self.mounts {
            Mounts::Enforced => tx.check_writable(place, reach),
            Mounts::Ignored => Ok(()),
        }
    }
}
