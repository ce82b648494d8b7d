//! The one way to the file tree. Guests, the application and whatever acts for a guest differ only in
//! the values that their [`View`] holds.

mod checks;
mod confined;
mod descriptor;
mod private;

use std::sync::Arc;

pub use descriptor::{Descriptor, DescriptorState, OpenOptions};
pub use private::{Private, TMP};

use crate::durable::{Effect, Rider};
use crate::error::{Errno, Error, Result};
use crate::mounts::Reach;
use crate::path;
use crate::quota::Quota;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Area, Dirent, Ending, Found, Kind, OnLink, Place, Stat, Walk};

/// The directory that a view stays under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root(Arc<str>);

impl Root {
    pub fn new(path: &str) -> Result<Self> {
        if path.split('/').any(|segment| segment == "..") {
            return Err(Error::new("EINVAL", "a root must not contain a '..' segment").at(path));
        }
        Ok(Self(path::normalize(path)?.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a normal path is the root or lies under it.
    pub fn contains(&self, path: &str) -> bool {
        path::is_within(path, &self.0)
    }
}

/// What a view may change. Each includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    /// What is under the root, which itself stays where it is.
    Contents,
    /// The root too.
    Write,
    /// Read-only mounts too, in order to fill them.
    Fill,
}

/// What a view does about symbolic links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// Wherever they lead, so this confines nothing.
    Follow,
    /// Follows those that lead to the root, which the application chose, and refuses all below it.
    FollowToRoot,
    /// A call fails where it would have followed one.
    Stop,
    /// A link can be described and removed, and made if its target is a path that the view accepts.
    /// Any other call that meets one fails.
    Refuse,
    /// Paths mean what they do on Linux, and a link is followed if it stays under the root. The directories
    /// above the root seem to hold only the way down to it.
    Confine,
}

/// What a call means by its path, should that end in a link.
#[derive(Clone, Copy)]
pub(crate) enum Operand {
    /// What the link leads to.
    Target,
    /// The link itself.
    Link,
    /// A name to take or give up, whatever has it.
    Name,
    /// As `Name`, and a link among the parents counts as a file.
    Literal,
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
    /// Leaves the mode of a file that exists, as Node does, even if `mode` is set.
    pub keeps_mode: bool,
    pub exclusive: bool,
}

impl WriteOptions {
    /// A link counts as something at the path, even when it dangles.
    pub(crate) fn operand(self) -> Operand {
        if self.exclusive { Operand::Name } else { Operand::Target }
    }

    pub(crate) fn mode_at(self, place: &Place<'_>) -> Option<u32> {
        place
            .existing()
            .filter(|_| self.keeps_mode || self.mode.is_none())
            .map(|file| file.mode)
            .or(self.mode)
    }
}

/// Each method checks its paths and acts on them in one transaction. `now` is epoch milliseconds.
#[derive(Clone)]
pub struct View {
    pub(crate) tree: Arc<Store>,
    root: Root,
    access: Access,
    links: Links,
    pub(crate) quota: Quota,
    /// Where a relative path starts. Without it, paths must be absolute.
    cwd: Option<String>,
    private: Option<Arc<Private>>,
    rider: Option<Arc<Rider>>,
}

impl View {
    pub fn new(tree: Arc<Store>, root: Root, access: Access, links: Links) -> Self {
        Self { quota: tree.quota, tree, root, access, links, cwd: None, private: None, rider: None }
    }

    /// A view whose root is `/`.
    pub fn whole(tree: Arc<Store>, access: Access, links: Links) -> Self {
        Self::new(tree, Root("/".into()), access, links)
    }

    /// For the application's own writes, which count toward the quota but are never refused.
    #[must_use]
    pub fn without_quota(self) -> Self {
        Self { quota: Quota::NONE, ..self }
    }

    #[must_use]
    pub fn with_cwd(self, cwd: &str) -> Self {
        Self { cwd: Some(cwd.to_owned()), ..self }
    }

    /// For a view with [`Links::Confine`].
    #[must_use]
    pub fn with_private(self, private: Arc<Private>) -> Self {
        Self { private: Some(private), ..self }
    }

    /// For a view that makes one change.
    #[must_use]
    pub fn with_rider(self, rider: Option<Arc<Rider>>) -> Self {
        Self { rider, ..self }
    }

    pub fn rider(&self) -> Option<&Rider> {
        self.rider.as_deref()
    }

    fn report(&self, effect: impl FnOnce() -> Effect) {
        if let Some(rider) = &self.rider {
            rider.report(effect());
        }
    }

    pub fn read_file(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>> {
        self.inspect(path, Operand::Target, |tx, place| {
            let file = place.file()?;
            check_size(file.size, max_bytes)?;
            tx.read_whole(&file)
        })
    }

    pub fn write_file(&self, path: &str, bytes: &[u8], options: WriteOptions, now: i64) -> Result<()> {
        self.change(path, options.operand(), Reach::Entry, |tx, place| {
            let destination = place.destination(options.exclusive)?;
            tx.put_file(destination, tx.store_body(bytes)?, options.mode_at(place), now)
        })
    }

    /// Makes several files in one transaction, each from its path, bytes and mode. Gives false for a name that is taken.
    pub fn create_files(&self, files: &[(String, Vec<u8>, Option<u32>)], now: i64) -> Result<Vec<bool>> {
        let paths = files.iter().map(|file| self.absolute(&file.0)).collect::<Result<Vec<_>>>()?;
        self.tree.write_within(self.quota, |tx| {
            let create = |path, bytes, mode| {
                let place = self.locate(tx, path, Operand::Name)?;
                self.check_writable(tx, &place, Reach::Entry)?;
                if place.existing().is_some() {
                    return Ok(false);
                }
                tx.put_file(place.destination(true)?, tx.store_body(bytes)?, mode, now).map(|()| true)
            };
            let each = paths.iter().zip(files);
            each.map(|(path, (_, bytes, mode))| {
                create(path, bytes, *mode).map_err(|error: Error| error.at(path))
            })
            .collect()
        })
    }

    pub fn append_file(&self, path: &str, bytes: &[u8], mode: Option<u32>, now: i64) -> Result<()> {
        self.change(path, Operand::Target, Reach::Entry, |tx, place| {
            tx.append_file(place.destination(false)?, bytes, mode, now)
        })
    }

    pub fn copy_file(&self, from: &str, to: &str, exclusive: bool, now: i64) -> Result<()> {
        let (from, to) = (self.absolute(from)?, self.absolute(to)?);
        let operand = if exclusive && self.is_confined() { Operand::Name } else { Operand::Target };
        self.transact(&to, |tx| {
            let from = self.locate(tx, &from, Operand::Target)?;
            from.node()?;
            let to = self.locate(tx, &to, operand)?;
            self.check_writable(tx, &to, Reach::Entry)?;
            tx.copy_file(&from.file()?, to.destination(exclusive)?, now)
        })
    }

    pub fn rename(&self, from: &str, to: &str, now: i64) -> Result<()> {
        let to = self.absolute(to)?;
        self.take_away(from, Operand::Name, true, |tx, from| {
            let to = self.locate(tx, &to, Operand::Name)?;
            if [from.ending, to.ending].iter().any(|ending| matches!(ending, Ending::Dot | Ending::DotDot)) {
                return Err(Error::new("EBUSY", "a path that ends in a dot cannot be moved or replaced"));
            }
            self.spare_root(&to)?;
            self.check_writable(tx, &to, Reach::Subtree)?;
            let is_onto_ancestor =
                from.real_path() != to.real_path() && path::is_within(from.real_path(), to.real_path());
            if self.is_confined() && is_onto_ancestor && from.node().is_ok() && to.ending == Ending::Name {
                return Err(Errno::NotEmpty.at(to.path));
            }
            // To the application, a file in place of the new directory is a missing one. Guests get Node's code.
            tx.rename(from, &to, now).map_err(|error| match (to.found, error.code()) {
                (Found::Blocked, "ENOTDIR") if self.access > Access::Contents => Errno::Missing.at(to.path),
                _ => error,
            })?;
            Ok((to.area == Area::Tree).then(|| to.real_path().to_owned()))
        })
    }

    pub fn unlink(&self, path: &str, now: i64) -> Result<()> {
        let operand = if self.is_confined() { Operand::Name } else { Operand::Link };
        self.take_away(path, operand, false, |tx, place| {
            place.file()?;
            tx.remove(place, false, false, now).map(|()| None)
        })
    }

    pub fn rmdir(&self, path: &str, now: i64) -> Result<()> {
        self.take_away(path, Operand::Name, false, |tx, place| {
            place.directory()?;
            refuse_dots(place)?;
            tx.remove(place, false, false, now).map(|()| None)
        })
    }

    pub fn rm(&self, path: &str, recursive: bool, force: bool, now: i64) -> Result<()> {
        if !self.is_confined() {
            return self.take_away(path, Operand::Link, recursive, |tx, place| {
                tx.remove(place, recursive, force, now).map(|()| None)
            });
        }
        let outcome = self.take_away(path, Operand::Name, recursive, |tx, place| {
            if recursive { place.node() } else { place.file() }?;
            refuse_dots(place)?;
            tx.remove(place, recursive, false, now).map(|()| None)
        });
        outcome.or_else(|error| if force && error.code() == "ENOENT" { Ok(()) } else { Err(error) })
    }

    pub fn mkdir(&self, path: &str, recursive: bool, mode: Option<u32>, now: i64) -> Result<()> {
        if recursive && self.is_confined() {
            return self.make_directories(path, mode, now).map(drop);
        }
        let path = &self.absolute(path)?;
        self.transact(path, |tx| {
            let place = &self.locate(tx, path, Operand::Name)?;
            // Code that makes each directory of a path in turn expects this of those above the root too.
            if self.is_confined() {
                place.vacancy()?;
            }
            self.check_writable(tx, place, Reach::Entry)?;
            let is_link = place.existing().is_some_and(|node| node.kind == Kind::Symlink);
            if recursive && is_link && self.locate(tx, place.path, Operand::Target)?.directory().is_ok() {
                return Ok(());
            }
            if recursive && self.links == Links::Follow && place.real_path() != place.path {
                refuse_dangling_parents(tx, place.path)?;
            }
            tx.mkdir(place, recursive, mode, now)
        })
    }

    pub fn chmod(&self, path: &str, mode: u32, now: i64) -> Result<()> {
        self.change(path, Operand::Target, Reach::Subtree, |tx, place| tx.chmod(place, mode, now))
    }

    /// Changes the mode, the time or both, of a link itself if `is_link` is set. Gives the inode.
    pub fn set_attributes(
        &self,
        path: &str,
        is_link: bool,
        mode: Option<u32>,
        mtime: Option<i64>,
    ) -> Result<i64> {
        let operand = if is_link { Operand::Link } else { Operand::Target };
        self.change(path, operand, Reach::Subtree, |tx, place| {
            tx.set_attributes(&place.node()?, mode, mtime)
                .inspect(|inode| self.report(|| Effect::Inode(*inode)))
        })
    }

    /// Modes are not enforced, so only execution depends on them.
    pub fn access(&self, path: &str, to_write: bool, to_execute: bool) -> Result<()> {
        self.inspect(path, Operand::Target, |tx, place| {
            let node = place.node()?;
            if to_execute && node.kind == Kind::File && node.mode & 0o111 == 0 {
                return Err(Errno::Denied.at(path));
            }
            if to_write { self.check_writable(tx, place, Reach::Entry) } else { Ok(()) }
        })
    }

    /// The target is stored as written.
    pub fn symlink(&self, target: &str, path: &str, now: i64) -> Result<()> {
        path::check_length(target)?;
        self.change(path, Operand::Literal, Reach::Entry, |tx, place| {
            if self.is_confined() {
                if target.is_empty() {
                    return Err(Errno::Missing.at(path));
                }
                place.vacancy()?;
                self.check_link_target(place, target)?;
            } else if self.links == Links::Refuse {
                let from_link = self.clone().with_cwd(path::split(place.path).0);
                self.locate(tx, &from_link.absolute(target)?, Operand::Target)?;
            } else if let Ok(followed) = self.locate(tx, place.path, Operand::Name) {
                // A link that leads into a read-only mount is refused for that reason first.
                self.check_writable(tx, &followed, Reach::Entry)?;
            }
            tx.symlink(target, place, now)
        })
    }

    pub fn readlink(&self, path: &str) -> Result<String> {
        self.inspect(path, Operand::Link, |tx, place| place.readlink(tx))
    }

    /// By name.
    pub fn readdir(&self, path: &str, page: Page) -> Result<Vec<Dirent>> {
        self.inspect(path, Operand::Target, |tx, place| {
            let directory = place.listable()?.id;
            let after = match page.offset.checked_sub(1) {
                Some(last_skipped) => tx.name_at(directory, last_skipped)?,
                None => Some(String::new()),
            };
            let Some(after) = after else { return Ok(Vec::new()) };
            let children = tx.children(directory, &after, page.limit.unwrap_or(u64::MAX))?;
            Ok(children.iter().map(|(name, node)| node.dirent(place.path, name)).collect())
        })
    }

    /// All names in order, or an error.
    pub fn names(&self, path: &str, max_entries: u64) -> Result<Vec<(String, Kind)>> {
        self.inspect(path, Operand::Target, |tx, place| {
            let directory = place.directory()?;
            if place.area == Area::Fixed {
                let below = self.root.as_str().strip_prefix(place.real_path()).unwrap_or_default();
                let way_down = below.split('/').find(|name| !name.is_empty());
                return Ok(Vec::from_iter(way_down.map(|name| (name.to_owned(), Kind::Directory))));
            }
            let children = tx.children(directory.id, "", max_entries.saturating_add(1))?;
            if children.len() as u64 > max_entries {
                return Err(too_many_entries(max_entries));
            }
            Ok(children.into_iter().map(|(name, node)| (name, node.kind)).collect())
        })
    }

    /// By name.
    pub fn stats(&self, path: &str, max_entries: u64) -> Result<Vec<Stat>> {
        self.inspect(path, Operand::Target, |tx, place| {
            let children = tx.children(place.listable()?.id, "", max_entries.saturating_add(1))?;
            if children.len() as u64 > max_entries {
                return Err(too_many_entries(max_entries));
            }
            Ok(children.iter().map(|(name, node)| node.stat(name)).collect())
        })
    }

    /// All entries or an error. Depth first, siblings by name. A link is listed and never entered.
    pub fn list(&self, path: &str, recursive: bool, max_entries: usize) -> Result<Vec<Dirent>> {
        self.inspect(path, Operand::Target, |tx, place| {
            let mut walk =
                Walk::new(place.path, &place.listable()?, |id, after, limit| tx.children(id, after, limit));
            let mut entries = Vec::new();
            while let Some(node) = walk.advance()? {
                if entries.len() == max_entries {
                    return Err(too_many_entries(max_entries as u64));
                }
                let (parent_path, name) = path::split(walk.path());
                entries.push(node.dirent(parent_path, name));
                if recursive && node.kind == Kind::Directory {
                    walk.enter(&node);
                }
            }
            Ok(entries)
        })
    }

    pub fn stat(&self, path: &str) -> Result<Stat> {
        self.inspect(path, Operand::Target, |_, place| place.stat())
    }

    pub fn lstat(&self, path: &str) -> Result<Stat> {
        self.inspect(path, Operand::Link, |_, place| place.stat())
    }

    /// The absolute form of a path that passes every check at this moment.
    pub fn resolve(&self, path: &str, allow_missing: bool) -> Result<String> {
        self.inspect(path, Operand::Target, |_, place| {
            if !allow_missing {
                place.node()?;
            }
            Ok(place.path.to_owned())
        })
    }

    /// Where a path really leads, and what is there.
    pub fn real_path(&self, path: &str) -> Result<(String, Kind)> {
        self.inspect(path, Operand::Target, |_, place| Ok((place.real_path().to_owned(), place.node()?.kind)))
    }

    /// Creates the root and its ancestors. When the root exists, this only reads.
    pub fn create_root(&self, now: i64) -> Result<()> {
        let root = self.root.as_str();
        if self.inspect(root, Operand::Target, |_, place| Ok(place.directory().is_ok()))? {
            return Ok(());
        }
        self.mkdir(root, true, None, now)
    }
}

fn check_size(size: u64, max_bytes: u64) -> Result<()> {
    if size > max_bytes {
        let reason = format!("the file has {size} bytes, and the limit is {max_bytes}");
        return Err(Error::new("ERR_FILE_TOO_LARGE", reason));
    }
    Ok(())
}

fn too_many_entries(max: u64) -> Error {
    Error::new("ERR_TOO_MANY_ENTRIES", format!("the directory has more than {max} entries"))
}

fn refuse_dots(place: &Place<'_>) -> Result<()> {
    match place.ending {
        Ending::Dot => Err(Error::new("EINVAL", "a path that ends in a dot cannot be removed")),
        Ending::DotDot => Err(Errno::NotEmpty.at(place.path)),
        Ending::Name | Ending::Slash => Ok(()),
    }
}

/// Creating parents must not create the target of a link.
fn refuse_dangling_parents(tx: &Transaction<'_>, path: &str) -> Result<()> {
    for (end, _) in path.match_indices('/').skip(1) {
        if tx.locate(&path[..end], OnLink::Follow)?.existing().is_none() {
            let is_link = tx.locate(&path[..end], OnLink::FollowParents)?.existing().is_some();
            return if is_link { Err(Errno::Missing.at(path)) } else { Ok(()) };
        }
    }
    Ok(())
}
