//! The table `entries`: the names in directories.
//!
//! A damaged key would hide its row from a search, and let an older version show. A search that damage has misled
//! ends next to the damaged row, so the rows on both sides of its end are checked too.

use rusqlite::Row;

use super::node::{Node, NodeRow};
use crate::checksum::{checksum, verify};
use crate::error::{Error, Result};
use crate::history::{BOTTOM, SCRATCH};
use crate::transaction::{Transaction, signed};

pub const REMOVED_ENTRY: i64 = 0;

/// The columns that `NodeRow` reads, and then the entry's layer and checksum.
macro_rules! select_entries {
    ($rest:literal) => {
        concat!(
            "SELECT e.parent, e.name, n.layer, e.inode, attributes, n.checksum, e.layer, e.checksum
             FROM entries e LEFT JOIN nodes n ON id = e.inode AND is_only ",
            $rest
        )
    };
}

struct Entry<'r> {
    parent: i64,
    name: &'r str,
    layer: i64,
    target: Target,
}

#[derive(Clone, Copy)]
enum Target {
    Node(Node),
    Inode(i64),
}

impl<'r> Entry<'r> {
    fn from_row(row: &'r Row<'_>) -> Result<Self> {
        let (joined, layer) = (NodeRow::parse(row, true).ok().flatten(), row.get(6)?);
        // In the same layer, a node's checksum covers all that its entry's does.
        if let Some((node, name, _)) = joined.filter(|(node, ..)| node.layer == layer) {
            return Ok(Self { parent: node.parent, name, layer, target: Target::Node(node) });
        }
        let (parent, inode) = (row.get(0)?, row.get(3)?);
        let name = row.get_ref(1)?.as_str().map_err(Error::damaged)?;
        verify(checksum([parent, layer, inode], name.as_bytes()), row.get(7)?, "a name")?;
        Ok(Self {
            parent,
            name,
            layer,
            target: joined.map_or(Target::Inode(inode), |(node, ..)| Target::Node(node)),
        })
    }
}

impl Target {
    fn inode(self) -> i64 {
        match self {
            Self::Node(node) => node.id,
            Self::Inode(inode) => inode,
        }
    }
}

impl Transaction<'_> {
    pub fn child(&self, directory: i64, name: &str) -> Result<Option<Node>> {
        let top = self.lineage.top();
        if let Some(known) = self.database.cache.borrow().directory(top, directory, name) {
            return Ok(Some(known.node));
        }
        match self.entry_up_to(directory, name, top)? {
            Some(Target::Node(node)) => {
                let row = NodeRow { node, name: name.into(), is_removed: false };
                self.database.cache.borrow_mut().remember(top, &row);
                Ok(Some(node))
            }
            Some(Target::Inode(inode)) => Ok(Some(self.existing_row(inode)?.node)),
            None => Ok(None),
        }
    }

    fn entry_up_to(&self, directory: i64, name: &str, layer: i64) -> Result<Option<Target>> {
        let key = (directory, name, layer);
        let sql = select_entries!(
            "WHERE (e.parent, e.name, e.layer) <= (?1, ?2, ?3) ORDER BY e.parent DESC, e.name DESC, e.layer DESC"
        );
        let found = self.scan(sql, key, |row| {
            let entry = Entry::from_row(row)?;
            if (entry.parent, entry.name) != (directory, name) {
                return Ok(Some(None));
            }
            Ok(self.lineage.contains(entry.layer).then_some(Some((entry.layer, entry.target))))
        })?;
        let found = found.flatten();
        if self.may_hide_a_version(found.map(|(layer, _)| layer), layer) {
            let sql = select_entries!(
                "WHERE (e.parent, e.name, e.layer) > (?1, ?2, ?3) ORDER BY e.parent, e.name, e.layer"
            );
            self.scan(sql, key, |row| Entry::from_row(row).map(|_| Some(())))?;
        }
        Ok(found.map(|(_, target)| target).filter(|target| target.inode() != REMOVED_ENTRY))
    }

    /// Whether a search up to the layer `highest`, which found a row in this one, has to check the next row.
    pub(super) fn may_hide_a_version(&self, found: Option<i64>, highest: i64) -> bool {
        self.database.room.is_some() && found != Some(highest) && found != Some(SCRATCH)
    }

    /// Up to `limit` entries whose names sort after `after`, in order.
    pub fn children(&self, directory: i64, after: &str, limit: u64) -> Result<Vec<(String, Node)>> {
        let resolve = |(name, target)| match target {
            Target::Node(node) => Ok((name, node)),
            Target::Inode(inode) => Ok((name, self.listed_node(inode)?)),
        };
        self.entries(directory, after, limit)?.into_iter().map(resolve).collect()
    }

    fn entries(&self, directory: i64, after: &str, limit: u64) -> Result<Vec<(String, Target)>> {
        let key = (directory, after);
        if self.database.room.is_some() {
            let sql = select_entries!(
                "WHERE (e.parent, e.name) <= (?1, ?2) ORDER BY e.parent DESC, e.name DESC, e.layer DESC"
            );
            self.scan(sql, key, |row| Entry::from_row(row).map(|_| Some(())))?;
        }
        let mut entries: Vec<(String, Target)> = Vec::new();
        let sql = select_entries!("WHERE (e.parent, e.name) > (?1, ?2) ORDER BY e.parent, e.name, e.layer");
        self.scan(sql, key, |row| {
            let entry = Entry::from_row(row)?;
            let is_later_version = entries.last().is_some_and(|(name, _)| name == entry.name);
            if entry.parent != directory || (entries.len() as u64 == limit && !is_later_version) {
                return Ok(Some(()));
            }
            if self.lineage.contains(entry.layer) {
                entries.truncate(entries.len() - usize::from(is_later_version));
                if entry.target.inode() != REMOVED_ENTRY {
                    entries.push((entry.name.to_owned(), entry.target));
                }
            }
            Ok(None)
        })?;
        Ok(entries)
    }

    pub fn name_at(&self, directory: i64, index: u64) -> Result<Option<String>> {
        let sql = "SELECT name, layer, inode, checksum FROM entries WHERE parent = ? ORDER BY name, layer";
        let (mut last, mut is_there, mut earlier) = (String::new(), false, 0);
        self.scan(sql, [directory], |row| {
            let (name, layer, inode) =
                (row.get_ref(0)?.as_str().map_err(Error::damaged)?, row.get(1)?, row.get(2)?);
            verify(checksum([directory, layer, inode], name.as_bytes()), row.get(3)?, "a name")?;
            if name != last {
                if is_there && earlier == index {
                    return Ok(Some(()));
                }
                earlier += u64::from(std::mem::take(&mut is_there));
                name.clone_into(&mut last);
            }
            if self.lineage.contains(layer) {
                is_there = inode != REMOVED_ENTRY;
            }
            Ok(None)
        })?;
        Ok((is_there && earlier == index).then_some(last))
    }

    pub fn has_children(&self, directory: i64) -> Result<bool> {
        Ok(!self.entries(directory, "", 1)?.is_empty())
    }

    /// For a layer above the bottom. Gives the parent, name and inode of each.
    pub fn entries_of_layer(&self, layer: i64, limit: u64) -> Result<Vec<(i64, String, i64)>> {
        let sql = "SELECT parent, name, inode, checksum FROM entries WHERE layer = ? AND layer > 1 LIMIT ?";
        let rows: Vec<(i64, String, i64, i64)> =
            self.all(sql, [layer, signed(limit)], |row| row.try_into())?;
        let check = |(parent, name, inode, stored): (i64, String, i64, i64)| {
            verify(checksum([parent, layer, inode], name.as_bytes()), stored, "a name")?;
            Ok((parent, name, inode))
        };
        rows.into_iter().map(check).collect()
    }

    pub fn set_entry(&self, parent: i64, name: &str, layer: i64, inode: i64) -> Result<()> {
        let values = (parent, name, layer, inode, checksum([parent, layer, inode], name.as_bytes()));
        self.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn clear_entry(&self, parent: i64, name: &str, layer: i64) -> Result<()> {
        if layer > BOTTOM && self.entry_up_to(parent, name, layer - 1)?.is_some() {
            self.set_entry(parent, name, layer, REMOVED_ENTRY)
        } else {
            self.delete_entry_row(parent, name, layer)
        }
    }

    pub fn delete_entry_row(&self, parent: i64, name: &str, layer: i64) -> Result<()> {
        let sql = "DELETE FROM entries WHERE parent = ? AND name = ? AND layer = ?";
        self.execute(sql, (parent, name, layer)).map(drop)
    }
}
