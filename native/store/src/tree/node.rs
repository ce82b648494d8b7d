//! Inodes, and how a tree reads them from the table `nodes`.

use std::sync::Arc;

use rusqlite::Row;
use rusqlite::types::ValueRef;

use crate::checksum::{checksum, verify};
use crate::error::{Error, Result};
use crate::quota::ENTRY_BYTES;
use crate::transaction::{Transaction, signed};

pub const ROOT_INODE: i64 = 1;

/// The root's parent.
pub const NO_PARENT: i64 = 0;
/// The parent of directories that have been removed and are yet to be emptied.
pub const TRASH: i64 = -1;
/// The parent of what is held and in no directory.
pub const DETACHED: i64 = -2;

/// The `kind` of a row that hides the inode's versions in lower layers.
const REMOVED_KIND: i64 = 3;

/// The column of that name.
type Attributes = [[u8; 8]; 7];

macro_rules! select_nodes {
    ($rest:literal) => {
        concat!("SELECT parent, name, layer, inode, attributes, checksum, id, is_only FROM nodes ", $rest)
    };
}

/// The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    File = 0,
    Directory = 1,
    Symlink = 2,
}

impl Kind {
    pub(crate) fn from_number(number: i64) -> Result<Self> {
        match number {
            0 => Ok(Self::File),
            1 => Ok(Self::Directory),
            2 => Ok(Self::Symlink),
            _ => Err(Error::damaged("an inode has no known kind")),
        }
    }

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

/// One version of an inode, without its name and its inline bytes.
#[derive(Clone, Copy)]
pub struct Node {
    pub id: i64,
    pub kind: Kind,
    pub mode: u32,
    pub mtime: i64,
    pub size: u64,
    pub content: Option<i64>,
    /// Trees that share a version see the same row.
    pub row: i64,
    pub layer: i64,
    pub parent: i64,
    pub inherited: u64,
    pub inline_checksum: i64,
    /// Whether the inode is known to have no other version, so that an entry leads straight to this one.
    pub is_only: bool,
}

impl Node {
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

#[derive(Clone)]
pub struct NodeRow {
    pub node: Node,
    pub name: Arc<str>,
    pub is_removed: bool,
}

impl NodeRow {
    /// A new inode's first version, with no bytes, and not yet stored.
    pub fn new(id: i64, layer: i64, (parent, name): (i64, &str), kind: Kind, mode: u32, mtime: i64) -> Self {
        let node = Node {
            id,
            kind,
            mode,
            mtime,
            size: 0,
            content: None,
            row: 0,
            layer,
            parent,
            inherited: 0,
            inline_checksum: 0,
            is_only: true,
        };
        Self { node, name: name.into(), is_removed: false }
    }

    /// Gives the fields of a `NodeRow`, checked, from the columns `parent` to `checksum`, unless those are NULL.
    pub(super) fn parse<'r>(row: &'r Row<'_>, is_only: bool) -> Result<Option<(Node, &'r str, bool)>> {
        let ValueRef::Blob(bytes) = row.get_ref(4)? else { return Ok(None) };
        let attributes = Attributes::try_from(bytes.as_chunks().0).map_err(Error::damaged)?;
        let (parent, layer, id) = (row.get(0)?, row.get(2)?, row.get(3)?);
        let name = row.get_ref(1)?.as_str().map_err(Error::damaged)?;
        verify(node_checksum([id, layer, parent], attributes, name, is_only), row.get(5)?, "an inode")?;
        let [kind, mode, mtime, size, content, inherited, inline_checksum] =
            attributes.map(i64::from_le_bytes);
        let node = Node {
            id,
            kind: if kind == REMOVED_KIND { Kind::File } else { Kind::from_number(kind)? },
            mode: mode.try_into().map_err(Error::damaged)?,
            mtime,
            size: size.cast_unsigned(),
            content: (content != 0).then_some(content),
            row: id,
            layer,
            parent,
            inherited: inherited.cast_unsigned(),
            inline_checksum,
            is_only,
        };
        Ok(Some((node, name, kind == REMOVED_KIND)))
    }

    fn from_row(row: &Row<'_>) -> Result<Self> {
        let (node, name, is_removed) = Self::parse(row, row.get(7)?)?.ok_or_else(missing)?;
        Ok(Self { node: Node { row: row.get(6)?, ..node }, name: name.into(), is_removed })
    }

    pub(super) fn attributes(&self) -> Attributes {
        let Node { kind, mode, mtime, size, content, inherited, inline_checksum, .. } = self.node;
        let kind = if self.is_removed { REMOVED_KIND } else { kind as i64 };
        [kind, mode.into(), mtime, signed(size), content.unwrap_or(0), signed(inherited), inline_checksum]
            .map(i64::to_le_bytes)
    }

    /// The root and the marks of removed inodes are free.
    pub(super) fn charge(&self) -> i64 {
        let Node { parent, size, inherited, .. } = self.node;
        let bytes = size.saturating_sub(inherited).saturating_add(ENTRY_BYTES + self.name.len() as u64);
        if parent == NO_PARENT { 0 } else { signed(bytes) }
    }

    pub(super) fn checksum(&self) -> i64 {
        let Node { id, layer, parent, is_only, .. } = self.node;
        node_checksum([id, layer, parent], self.attributes(), &self.name, is_only)
    }
}

/// `is_only` is added, so that SQL can clear it.
fn node_checksum(key: [i64; 3], attributes: Attributes, name: &str, is_only: bool) -> i64 {
    let mut numbers = [0; 10];
    numbers[..3].copy_from_slice(&key);
    numbers[3..].copy_from_slice(&attributes.map(i64::from_le_bytes));
    checksum(numbers, name.as_bytes()) + i64::from(is_only)
}

fn missing() -> Error {
    Error::damaged("an inode is missing")
}

impl Transaction<'_> {
    pub fn node(&self, inode: i64) -> Result<Option<Node>> {
        Ok(self.node_row(inode)?.map(|row| row.node))
    }

    pub fn root(&self) -> Result<Node> {
        self.check_tree_exists()?;
        self.node(ROOT_INODE)?.ok_or_else(|| Error::damaged("the root directory is missing"))
    }

    pub fn node_row(&self, inode: i64) -> Result<Option<NodeRow>> {
        let top = self.lineage.top();
        if let Some(known) = self.database.cache.borrow().node(top, inode) {
            return Ok(Some(known.clone()));
        }
        let found = self.version_up_to(inode, top)?.filter(|row| !row.is_removed);
        Ok(found.inspect(|row| self.database.cache.borrow_mut().remember(top, row)))
    }

    pub fn existing_row(&self, inode: i64) -> Result<NodeRow> {
        self.node_row(inode)?.ok_or_else(missing)
    }

    /// Leaves the cache alone, which a long listing would only empty.
    pub(super) fn listed_node(&self, inode: i64) -> Result<Node> {
        let found = self.version_up_to(inode, self.lineage.top())?;
        found.filter(|row| !row.is_removed).map(|row| row.node).ok_or_else(missing)
    }

    /// The inode's last row in this tree's layers up to `layer`. Its neighbours are checked, as an entry's are.
    pub fn version_up_to(&self, inode: i64, layer: i64) -> Result<Option<NodeRow>> {
        let sql = select_nodes!("WHERE (inode, layer) <= (?, ?) ORDER BY inode DESC, layer DESC");
        let found = self.scan(sql, [inode, layer], |row| {
            let row = NodeRow::from_row(row)?;
            if row.node.id != inode {
                return Ok(Some(None));
            }
            Ok(self.lineage.contains(row.node.layer).then_some(Some(row)))
        })?;
        let found = found.flatten();
        if self.may_hide_a_version(found.as_ref().map(|row| row.node.layer), layer) {
            let sql = select_nodes!("WHERE (inode, layer) > (?, ?) ORDER BY inode, layer");
            self.scan(sql, [inode, layer], |row| NodeRow::from_row(row).map(|_| Some(())))?;
        }
        Ok(found)
    }

    /// For a layer above the bottom.
    pub fn nodes_of_layer(&self, layer: i64, limit: u64) -> Result<Vec<NodeRow>> {
        let sql = select_nodes!("WHERE layer = ? AND layer > 1 LIMIT ?");
        self.all(sql, [layer, signed(limit)], |row| Ok(NodeRow::from_row(row)))?.into_iter().collect()
    }

    pub(super) fn trashed_directory(&self) -> Result<Option<NodeRow>> {
        self.scan(select_nodes!("WHERE parent = -1 AND parent < 0"), [], |row| {
            NodeRow::from_row(row).map(Some)
        })
    }

    /// The inode and the directories above it, for as far as there are any.
    fn ancestry(&self, mut inode: i64) -> Result<Vec<NodeRow>> {
        let mut rows = Vec::new();
        while inode > NO_PARENT
            && let Some(row) = self.node_row(inode)?
        {
            inode = row.node.parent;
            rows.push(row);
        }
        Ok(rows)
    }

    /// Unless it is outside the tree.
    pub fn path_of(&self, inode: i64) -> Result<Option<String>> {
        let mut rows = self.ancestry(inode)?;
        let is_in_tree = rows.pop().is_some_and(|top| top.node.id == ROOT_INODE);
        let names: Vec<&str> = rows.iter().rev().map(|row| &*row.name).collect();
        Ok(is_in_tree.then(|| format!("/{}", names.join("/"))))
    }

    /// Whether it is under the root or under something that is held.
    pub fn is_reachable(&self, node: &Node) -> Result<bool> {
        Ok(self.ancestry(node.id)?.last().is_some_and(|top| matches!(top.node.parent, NO_PARENT | DETACHED)))
    }
}
