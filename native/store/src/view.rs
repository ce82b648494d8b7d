//! The one way to the file tree. Guests, the application and whatever acts for a guest differ only in
//! the values that their [`View`] holds.

use std::sync::Arc;

use crate::error::{Errno, Error, Result};
use crate::mounts::Reach;
use crate::path;
use crate::quota::Quota;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Dirent, Found, Kind, OnLink, Place, Stat, Walk};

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
    /// Leaves the mode of a file that exists, as Node does.
    pub keeps_mode: bool,
    pub exclusive: bool,
}

impl WriteOptions {
    /// A link counts as something at the path, even when it dangles.
    pub(crate) fn operand(self) -> Operand {
        if self.exclusive { Operand::Name } else { Operand::Target }
    }

    pub(crate) fn mode_at(self, place: &Place<'_>) -> Option<u32> {
        place.existing().filter(|_| self.keeps_mode).map(|file| file.mode).or(self.mode)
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
}

impl View {
    pub fn new(tree: Arc<Store>, root: Root, access: Access, links: Links) -> Self {
        Self { quota: tree.quota, tree, root, access, links, cwd: None }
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

    pub fn read_file(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>> {
        self.inspect(path, Operand::Target, |tx, place| {
            let file = place.file()?;
            if file.size > max_bytes {
                let reason = format!("the file has {} bytes, and the limit is {max_bytes}", file.size);
                return Err(Error::new("ERR_FILE_TOO_LARGE", reason));
            }
            tx.read_whole(&file)
        })
    }

    pub fn write_file(&self, path: &str, bytes: &[u8], options: WriteOptions, now: i64) -> Result<()> {
        self.change(path, options.operand(), Reach::Entry, |tx, place| {
            let destination = place.destination(options.exclusive)?;
            tx.put_file(destination, tx.store_body(bytes)?, options.mode_at(place), now)
        })
    }

    pub fn append_file(&self, path: &str, bytes: &[u8], mode: Option<u32>, now: i64) -> Result<()> {
        self.change(path, Operand::Target, Reach::Entry, |tx, place| {
            tx.append_file(place.destination(false)?, bytes, mode, now)
        })
    }

    pub fn copy_file(&self, from: &str, to: &str, exclusive: bool, now: i64) -> Result<()> {
        let from = self.absolute(from)?;
        self.change(to, Operand::Target, Reach::Entry, |tx, to| {
            let source = self.locate(tx, &from, Operand::Target)?.file()?;
            tx.copy_file(&source, to.destination(exclusive)?, now)
        })
    }

    pub fn rename(&self, from: &str, to: &str, now: i64) -> Result<()> {
        let to = self.absolute(to)?;
        self.take_away(from, Operand::Name, |tx, from| {
            let to = self.locate(tx, &to, Operand::Name)?;
            self.spare_root(&to)?;
            self.check_writable(tx, &to, Reach::Subtree)?;
            // To the application, a file in place of the new directory is a missing one. Guests get Node's code.
            tx.rename(from, &to, now).map_err(|error| match (to.found, error.code()) {
                (Found::Blocked, "ENOTDIR") if self.access > Access::Contents => Errno::Missing.at(to.path),
                _ => error,
            })
        })
    }

    pub fn unlink(&self, path: &str, now: i64) -> Result<()> {
        self.take_away(path, Operand::Link, |tx, place| {
            place.file()?;
            tx.remove(place, false, false, now)
        })
    }

    pub fn rmdir(&self, path: &str, now: i64) -> Result<()> {
        self.take_away(path, Operand::Name, |tx, place| {
            place.directory()?;
            tx.remove(place, false, false, now)
        })
    }

    pub fn rm(&self, path: &str, recursive: bool, force: bool, now: i64) -> Result<()> {
        self.take_away(path, Operand::Link, |tx, place| tx.remove(place, recursive, force, now))
    }

    pub fn mkdir(&self, path: &str, recursive: bool, mode: Option<u32>, now: i64) -> Result<()> {
        self.change(path, Operand::Name, Reach::Entry, |tx, place| {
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

    /// The target is stored as written.
    pub fn symlink(&self, target: &str, path: &str, now: i64) -> Result<()> {
        path::check_length(target)?;
        self.change(path, Operand::Literal, Reach::Entry, |tx, place| {
            if self.links == Links::Refuse {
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

    /// All entries or an error. Depth first, siblings by name. A link is listed and never entered.
    pub fn list(&self, path: &str, recursive: bool, max_entries: usize) -> Result<Vec<Dirent>> {
        self.inspect(path, Operand::Target, |tx, place| {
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

    /// Creates the root and its ancestors. When the root exists, this only reads.
    pub fn create_root(&self, now: i64) -> Result<()> {
        let root = self.root.as_str();
        if self.inspect(root, Operand::Target, |_, place| Ok(place.directory().is_ok()))? {
            return Ok(());
        }
        self.mkdir(root, true, None, now)
    }
}

/// The checks, which every method passes through.
impl View {
    pub(crate) fn absolute(&self, path: &str) -> Result<String> {
        let absolute = match &self.cwd {
            None => path::normalize(path)?,
            Some(_) if path.is_empty() => return Err(Errno::Missing.at(path)),
            Some(cwd) => {
                path::check_text(path)?;
                let absolute = path::resolve(cwd, path);
                path::check_text(&absolute)?;
                absolute
            }
        };
        if !path::is_within(&absolute, self.root.as_str()) {
            let reason = format!("the path must stay under {}", self.root.as_str());
            return Err(Error::new("ERR_PATH_OUTSIDE_ROOT", reason).at(&absolute));
        }
        Ok(absolute)
    }

    fn locate<'p>(&self, tx: &Transaction<'_>, path: &'p str, operand: Operand) -> Result<Place<'p>> {
        let on_link = match (self.links, operand) {
            (Links::FollowToRoot, Operand::Link) if path == self.root.as_str() => OnLink::FollowParents,
            (Links::FollowToRoot, _) => return tx.locate_below(self.root.as_str(), path),
            (Links::Follow, Operand::Target) => OnLink::Follow,
            (Links::Follow, Operand::Link | Operand::Name) => OnLink::FollowParents,
            (Links::Follow | Links::Stop, Operand::Literal) => OnLink::Keep,
            (Links::Stop, Operand::Name) | (_, Operand::Link) => OnLink::RefuseParents,
            (Links::Stop | Links::Refuse, _) => OnLink::Refuse,
        };
        tx.locate(path, on_link)
    }

    fn check_writable(&self, tx: &Transaction<'_>, place: &Place<'_>, reach: Reach) -> Result<()> {
        match self.access {
            Access::Read => Err(Error::new("EROFS", "these files can only be read").at(place.path)),
            Access::Contents | Access::Write => tx.check_writable(place, reach),
            Access::Fill => Ok(()),
        }
    }

    fn spare_root(&self, place: &Place<'_>) -> Result<()> {
        if self.access == Access::Contents && place.path == self.root.as_str() {
            return Err(Error::new("EPERM", "the root cannot be removed, renamed or replaced").at(place.path));
        }
        Ok(())
    }

    pub(crate) fn inspect<T>(
        &self,
        path: &str,
        operand: Operand,
        action: impl FnOnce(&mut Transaction<'_>, &Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let path = self.absolute(path)?;
        let outcome = self.tree.read(|tx| {
            let place = self.locate(tx, &path, operand)?;
            action(tx, &place)
        });
        outcome.map_err(|error| error.at(&path))
    }

    pub(crate) fn change(
        &self,
        path: &str,
        operand: Operand,
        reach: Reach,
        action: impl FnOnce(&Transaction<'_>, &Place<'_>) -> Result<()>,
    ) -> Result<()> {
        let path = self.absolute(path)?;
        let outcome = self.tree.write_within(self.quota, |tx| {
            let place = self.locate(tx, &path, operand)?;
            self.check_writable(tx, &place, reach)?;
            action(tx, &place)
        });
        outcome.map_err(|error| error.at(&path))
    }

    fn take_away(
        &self,
        path: &str,
        operand: Operand,
        action: impl FnOnce(&Transaction<'_>, &Place<'_>) -> Result<()>,
    ) -> Result<()> {
        self.change(path, operand, Reach::Subtree, |tx, place| {
            self.spare_root(place)?;
            action(tx, place)
        })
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
