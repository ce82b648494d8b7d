//! From a path to the entry it names.

use super::node::{Kind, Node, ROOT_INODE, Stat};
use crate::error::{Errno, Error, Result};
use crate::path;
use crate::transaction::Transaction;

pub const MAX_HOPS: usize = 40;

/// What a lookup does when it meets a symbolic link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnLink {
    Follow,
    /// Follows all but the last segment.
    FollowParents,
    /// Treats a link like a file.
    Keep,
    Refuse,
    /// Refuses all but the last segment.
    RefuseParents,
}

#[derive(Clone, Copy)]
pub enum Found {
    /// What no call can remove or move.
    Root(Node),
    Entry(Node),
    /// The directory exists, and has no such name.
    Vacant {
        parent: i64,
    },
    /// The path exists only as far as `ancestor`. The rest starts at the byte `missing_from`.
    NoParent {
        ancestor: i64,
        missing_from: usize,
    },
    /// Something that is not a directory is used as one.
    Blocked,
    /// The path has left what a confined view can see.
    Outside,
}

/// The part of a confined view that a place is in. Other views have only the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Area {
    Tree,
    /// The run's own `/tmp`.
    Private,
    /// The directories above the root, and a lent file.
    Fixed,
}

/// How a path ends. A normal path ends in a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Name,
    Slash,
    Dot,
    DotDot,
}

/// Where a path leads.
pub struct Place<'a> {
    /// The absolute path that the caller asked for, which errors quote.
    pub path: &'a str,
    /// Set when a link was followed.
    pub redirected: Option<String>,
    pub found: Found,
    pub area: Area,
    pub ending: Ending,
}

impl<'a> Place<'a> {
    fn in_tree(path: &'a str, redirected: Option<String>, found: Found) -> Self {
        Self { path, redirected, found, area: Area::Tree, ending: Ending::Name }
    }

    /// The path with every followed link replaced by its target.
    pub fn real_path(&self) -> &str {
        self.redirected.as_deref().unwrap_or(self.path)
    }

    pub fn name(&self) -> &str {
        path::split(self.real_path()).1
    }

    pub fn existing(&self) -> Option<Node> {
        match self.found {
            Found::Root(node) | Found::Entry(node) => Some(node),
            _ => None,
        }
    }

    pub fn node(&self) -> Result<Node> {
        let node = self.existing().ok_or_else(|| Errno::Missing.at(self.path))?;
        if self.ending == Ending::Slash && node.kind != Kind::Directory {
            return Err(Errno::NotDirectory.at(self.path));
        }
        Ok(node)
    }

    pub fn file(&self) -> Result<Node> {
        let node = self.node()?;
        if node.kind == Kind::Directory { Err(Errno::IsDirectory.at(self.path)) } else { Ok(node) }
    }

    pub fn directory(&self) -> Result<Node> {
        let node = self.node()?;
        if node.kind == Kind::Directory { Ok(node) } else { Err(Errno::NotDirectory.at(self.path)) }
    }

    /// A directory whose entries may all be shown.
    pub fn listable(&self) -> Result<Node> {
        if self.area == Area::Fixed { Err(Errno::Missing.at(self.path)) } else { self.directory() }
    }

    pub fn stat(&self) -> Result<Stat> {
        Ok(self.node()?.stat(path::split(self.path).1))
    }

    pub fn readlink(&self, tx: &Transaction<'_>) -> Result<String> {
        match self.node()? {
            node if node.kind == Kind::Symlink => tx.target(&node),
            _ => Err(Error::new("EINVAL", "not a symbolic link").at(self.path)),
        }
    }

    /// The directory that a new entry at this place goes into.
    pub fn vacancy(&self) -> Result<i64> {
        match self.found {
            Found::Vacant { parent } => Ok(parent),
            Found::Root(_) | Found::Entry(_) => Err(Errno::Exists.at(self.path)),
            Found::NoParent { .. } => Err(Errno::Missing.at(self.path)),
            Found::Blocked => Err(Errno::NotDirectory.at(self.path)),
            Found::Outside => Err(Errno::Denied.at(self.path)),
        }
    }
}

enum Descent {
    Done(Found),
    Redirect(String),
}

impl Transaction<'_> {
    /// Looks up a normal path.
    pub fn locate<'p>(&self, path: &'p str, links: OnLink) -> Result<Place<'p>> {
        self.check_tree_exists()?;
        let mut redirected: Option<String> = None;
        for _ in 0..=MAX_HOPS {
            match self
                .descend(redirected.as_deref().unwrap_or(path), links)
                .map_err(|error| error.at(path))?
            {
                Descent::Done(found) => return Ok(Place::in_tree(path, redirected, found)),
                Descent::Redirect(next) => redirected = Some(next),
            }
        }
        Err(Errno::Loop.at(path))
    }

    /// Looks up a normal path within `root`. Links are followed as far as `root`, and refused below it.
    pub fn locate_below<'p>(&self, root: &str, path: &'p str) -> Result<Place<'p>> {
        let below = path[root.len()..].trim_start_matches('/');
        let real = path::resolve(self.locate(root, OnLink::Follow)?.real_path(), below);
        let found = self.locate(&real, OnLink::Refuse)?.found;
        Ok(Place::in_tree(path, Some(real), found))
    }

    /// Goes down from `/` to the end of the path, or to the first link that is to be followed.
    fn descend(&self, path: &str, links: OnLink) -> Result<Descent> {
        if path == "/" {
            return Ok(Descent::Done(Found::Root(self.root()?)));
        }
        let (mut parent, mut start) = (ROOT_INODE, 1);
        loop {
            let end = path[start..].find('/').map_or(path.len(), |length| start + length);
            let is_last = end == path.len();
            let Some(node) = self.child(parent, &path[start..end])? else {
                let missing = Found::NoParent { ancestor: parent, missing_from: start };
                return Ok(Descent::Done(if is_last { Found::Vacant { parent } } else { missing }));
            };
            match (node.kind, links, is_last) {
                (Kind::Symlink, OnLink::Follow, _) | (Kind::Symlink, OnLink::FollowParents, false) => {
                    return self.follow(&node, &path[..start], &path[end..]).map(Descent::Redirect);
                }
                (Kind::Symlink, OnLink::Refuse, _) | (Kind::Symlink, OnLink::RefuseParents, false) => {
                    let reason = format!("'{}' is a symbolic link, which is not followed here", &path[..end]);
                    return Err(Error::new("ERR_PATH_SYMLINK", reason));
                }
                (_, _, true) => return Ok(Descent::Done(Found::Entry(node))),
                (Kind::Directory, ..) => (parent, start) = (node.id, end + 1),
                _ => return Ok(Descent::Done(Found::Blocked)),
            }
        }
    }

    pub fn followable_target(&self, link: &Node) -> Result<String> {
        let target = self.target(link)?;
        if target.is_empty() || target.contains('\0') {
            return Err(Error::new("ENOENT", "a symbolic link has a target that cannot exist"));
        }
        Ok(target)
    }

    fn follow(&self, link: &Node, directory: &str, rest: &str) -> Result<String> {
        let next = path::resolve(directory, &(self.followable_target(link)? + rest));
        path::check_length(&next)?;
        Ok(next)
    }

    fn target(&self, link: &Node) -> Result<String> {
        String::from_utf8(self.inline_bytes(link)?).map_err(Error::damaged)
    }
}
