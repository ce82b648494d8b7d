use rusqlite::Row;

use crate::error::{Error, Result};
use crate::transaction::{Transaction, signed, unsigned};

pub const ROOT_INODE: i64 = 1;

/// The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File = 0,
    Directory = 1,
    Symlink = 2,
}

impl Kind {
    /// As applications and guests see it.
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Directory => "dir",
            Self::Symlink => "symlink",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stat {
    pub name: String,
    pub inode: i64,
    pub kind: Kind,
    pub mode: u32,
    pub mtime: i64,
    pub size: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dirent {
    pub name: String,
    pub parent_path: String,
    pub kind: Kind,
    pub size: u64,
    pub mtime: i64,
}

/// An inode without its inline bytes.
#[derive(Clone, Copy)]
pub struct Node {
    pub id: i64,
    pub kind: Kind,
    pub mode: u32,
    pub mtime: i64,
    pub size: u64,
    pub content: Option<i64>,
}

impl Node {
    pub fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let kind = match row.get(1)? {
            0 => Kind::File,
            1 => Kind::Directory,
            2 => Kind::Symlink,
            other => return Err(rusqlite::Error::IntegralValueOutOfRange(1, other)),
        };
        let size = unsigned(row, 4)?;
        Ok(Self { id: row.get(0)?, kind, mode: row.get(2)?, mtime: row.get(3)?, size, content: row.get(5)? })
    }

    /// A directory above a view's root, which must tell nothing of what happens in it.
    pub fn veiled(self) -> Self {
        Self { mode: 0o755, mtime: 0, ..self }
    }

    pub fn stat(&self, name: &str) -> Stat {
        let Self { id, kind, mode, mtime, size, .. } = *self;
        Stat { name: name.to_owned(), inode: id, kind, mode, mtime, size }
    }

    pub fn dirent(&self, parent_path: &str, name: &str) -> Dirent {
        let Self { kind, mtime, size, .. } = *self;
        Dirent { name: name.to_owned(), parent_path: parent_path.to_owned(), kind, size, mtime }
    }
}

impl Transaction<'_> {
    pub fn node(&self, id: i64) -> Result<Option<Node>> {
        self.first(
            "SELECT id, kind, mode, mtime, size, content FROM inodes WHERE id = ?",
            [id],
            Node::from_row,
        )
    }

    pub fn root(&self) -> Result<Node> {
        self.node(ROOT_INODE)?.ok_or_else(|| Error::damaged("the root directory is missing"))
    }

    pub fn child(&self, directory: i64, name: &str) -> Result<Option<Node>> {
        self.first(
            "SELECT id, kind, mode, mtime, size, content FROM entries JOIN inodes ON id = inode
             WHERE parent = ? AND name = ?",
            (directory, name),
            Node::from_row,
        )
    }

    /// Up to `limit` entries whose names sort after `after`, in order.
    pub fn children(&self, directory: i64, after: &str, limit: u64) -> Result<Vec<(String, Node)>> {
        self.all(
            "SELECT id, kind, mode, mtime, size, content, name FROM entries JOIN inodes ON id = inode
             WHERE parent = ? AND name > ? ORDER BY name LIMIT ?",
            (directory, after, signed(limit)),
            |row| Ok((row.get(6)?, Node::from_row(row)?)),
        )
    }

    pub fn name_at(&self, directory: i64, index: u64) -> Result<Option<String>> {
        self.first(
            "SELECT name FROM entries WHERE parent = ? ORDER BY name LIMIT 1 OFFSET ?",
            (directory, signed(index)),
            |row| row.get(0),
        )
    }

    pub fn has_children(&self, directory: i64) -> Result<bool> {
        self.exists("SELECT 1 FROM entries WHERE parent = ?", [directory])
    }

    pub fn touch(&self, id: i64, now: i64) -> Result<()> {
        self.execute("UPDATE inodes SET mtime = ?2 WHERE id = ?1 AND mtime != ?2", [id, now]).map(drop)
    }
}
