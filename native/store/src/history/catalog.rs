//! The tables `trees`, `layers` and `unused_inodes`, which are read whole and kept in memory.

use std::cell::{Ref, RefMut};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use rusqlite::Row;

use crate::checksum::{checksum, verify};
use crate::error::{Error, Result};
use crate::transaction::{Transaction, signed};

pub const MAIN_TREE: i64 = 1;
/// The layer of what belongs to no tree: a run's `/tmp`, and files that are open and have no name.
pub const SCRATCH: i64 = 0;
/// The layer that all trees have.
pub const BOTTOM: i64 = 1;

/// Inode numbers are claimed in blocks, so that making a file seldom writes the counter.
const INODE_BLOCK: i64 = 1024;
const CACHED_LINEAGES: usize = 64;

/// The numbers are part of the format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Main = 0,
    Fork = 1,
    PrivateFork = 2,
    Checkpoint = 3,
}

#[derive(Clone)]
pub struct Tree {
    pub id: i64,
    pub role: Role,
    pub owner: i64,
    pub name: Option<String>,
    pub layer: i64,
    pub base: Option<i64>,
    pub created_at: i64,
}

impl Tree {
    fn from_row(row: &Row<'_>) -> Result<Self> {
        let (id, role, owner, name, layer, base, created_at, stored): (_, u8, _, _, _, _, _, _) =
            row.try_into()?;
        let role = [Role::Main, Role::Fork, Role::PrivateFork, Role::Checkpoint].get(usize::from(role));
        let role = *role.ok_or_else(|| Error::damaged("a tree has no known role"))?;
        let tree = Self { id, role, owner, name, layer, base, created_at };
        verify(tree.checksum(), stored, "a tree").map(|()| tree)
    }

    fn checksum(&self) -> i64 {
        let Self { id, role, owner, layer, base, created_at, .. } = *self;
        let name_bytes = self.name.as_ref().map_or(-1, |name| signed(name.len()));
        let numbers = [id, role as i64, owner, layer, base.unwrap_or(0), created_at, name_bytes];
        checksum(numbers, self.name.as_deref().unwrap_or_default().as_bytes())
    }

    pub fn layers(&self) -> impl Iterator<Item = i64> + use<> {
        self.base.into_iter().chain([self.layer])
    }
}

#[derive(Default)]
pub struct Layer {
    pub below: i64,
    pub above: Vec<i64>,
    /// How many trees have it as their top or their base.
    pub users: usize,
}

/// The layers that a tree sees, from the top down to `SCRATCH`.
#[derive(Clone)]
pub struct Lineage(Arc<[i64]>);

impl Lineage {
    pub fn scratch() -> Self {
        Self(Arc::new([SCRATCH]))
    }

    pub fn top(&self) -> i64 {
        self.0[0]
    }

    pub fn contains(&self, layer: i64) -> bool {
        self.0.binary_search_by(|known| layer.cmp(known)).is_ok()
    }

    /// The layers that only one of the two has.
    pub fn unshared(&self, other: &Self) -> Vec<i64> {
        let own = |one: &Self, other: &Self| {
            one.0.iter().copied().take_while(|layer| !other.contains(*layer)).collect::<Vec<_>>()
        };
        [own(self, other), own(other, self)].concat()
    }
}

#[derive(Default)]
pub struct Catalog {
    pub trees: BTreeMap<i64, Tree>,
    pub layers: BTreeMap<i64, Layer>,
    lineages: HashMap<i64, Lineage>,
    claimed_inodes: Range<i64>,
    /// Whether the open transaction has changed it.
    is_uncommitted: bool,
}

impl Catalog {
    /// After a rollback, it is read again.
    pub fn end_transaction(&mut self, was_committed: bool) {
        if std::mem::take(&mut self.is_uncommitted) && !was_committed {
            *self = Self::default();
        }
    }

    pub fn lineage(&mut self, top: i64) -> Lineage {
        if self.lineages.len() > CACHED_LINEAGES {
            self.lineages.clear();
        }
        let below = |layer: &i64| self.layers.get(layer).map(|layer| layer.below);
        let walk = || Lineage(std::iter::successors(Some(top), below).collect());
        self.lineages.entry(top).or_insert_with(walk).clone()
    }

    /// Oldest first.
    pub fn owned_by(&self, owner: i64) -> impl DoubleEndedIterator<Item = &Tree> {
        self.trees.values().filter(move |tree| tree.owner == owner)
    }

    fn layer(&mut self, id: i64) -> Result<&mut Layer> {
        self.layers.get_mut(&id).ok_or_else(|| Error::damaged("a layer is missing"))
    }

    fn add_tree(&mut self, tree: Tree) -> Result<()> {
        self.remove_tree(tree.id)?;
        for layer in tree.layers() {
            self.layer(layer)?.users += 1;
        }
        self.trees.insert(tree.id, tree);
        Ok(())
    }

    fn remove_tree(&mut self, id: i64) -> Result<()> {
        for layer in self.trees.remove(&id).iter().flat_map(Tree::layers) {
            self.layer(layer)?.users -= 1;
        }
        Ok(())
    }

    fn place_layer(&mut self, id: i64, below: i64) -> Result<()> {
        self.lift_layer(id);
        if id != BOTTOM {
            self.layer(below)?.above.push(id);
        }
        self.layers.entry(id).or_default().below = below;
        Ok(())
    }

    fn lift_layer(&mut self, id: i64) {
        let below = self.layers.get(&id).map(|layer| layer.below);
        if let Some(below) = below.and_then(|below| self.layers.get_mut(&below)) {
            below.above.retain(|above| *above != id);
        }
    }
}

impl Transaction<'_> {
    pub fn catalog(&self) -> Ref<'_, Catalog> {
        self.database.catalog.borrow()
    }

    fn edit_catalog(&self) -> RefMut<'_, Catalog> {
        self.database.cache.borrow_mut().clear();
        let mut catalog = self.database.catalog.borrow_mut();
        catalog.is_uncommitted = true;
        catalog.lineages.clear();
        catalog
    }

    /// Does nothing if it has been read.
    pub fn load_catalog(&self) -> Result<()> {
        if !self.catalog().trees.is_empty() {
            return Ok(());
        }
        let mut catalog = Catalog::default();
        for (id, below, stored) in self.all("SELECT * FROM layers ORDER BY id", [], |row| row.try_into())? {
            verify(checksum([id, below], &[]), stored, "a layer")?;
            catalog.place_layer(id, below)?;
        }
        self.scan("SELECT * FROM trees", [], |row| {
            catalog.add_tree(Tree::from_row(row)?).map(|()| None::<()>)
        })?;
        if !catalog.trees.contains_key(&MAIN_TREE) {
            return Err(Error::damaged("the main tree is missing"));
        }
        self.database.catalog.replace(catalog);
        Ok(())
    }

    /// Ids are never reused.
    pub fn new_tree_id(&self) -> Result<i64> {
        let sql = "SELECT seq FROM sqlite_sequence WHERE name = 'trees'";
        let last = self.first(sql, [], |row| row.get(0))?.unwrap_or(0_i64);
        Ok(last.max(self.catalog().trees.keys().next_back().copied().unwrap_or(0)) + 1)
    }

    pub fn save_tree(&self, tree: Tree) -> Result<()> {
        let Tree { id, role, owner, layer, base, created_at, .. } = tree;
        self.execute(
            "INSERT OR REPLACE INTO trees VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (id, role as u8, owner, &tree.name, layer, base, created_at, tree.checksum()),
        )?;
        self.edit_catalog().add_tree(tree)
    }

    pub fn forget_tree(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM trees WHERE id = ?", [id])?;
        self.edit_catalog().remove_tree(id)
    }

    pub fn new_layer(&self, below: i64) -> Result<i64> {
        let id = self.catalog().layers.keys().next_back().map_or(BOTTOM, |last| last + 1);
        self.save_layer(id, below).map(|()| id)
    }

    pub fn save_layer(&self, id: i64, below: i64) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO layers VALUES (?, ?, ?)",
            [id, below, checksum([id, below], &[])],
        )?;
        self.edit_catalog().place_layer(id, below)
    }

    pub fn forget_layer(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM layers WHERE id = ?", [id])?;
        let mut catalog = self.edit_catalog();
        catalog.lift_layer(id);
        catalog.layers.remove(&id);
        Ok(())
    }

    pub fn new_inode(&self) -> Result<i64> {
        let mut catalog = self.database.catalog.borrow_mut();
        if let Some(inode) = catalog.claimed_inodes.next() {
            return Ok(inode);
        }
        let sql = "SELECT max(first, (SELECT coalesce(max(inode), 0) + 1 FROM nodes)) FROM unused_inodes";
        let first: i64 =
            self.first(sql, [], |row| row.get(0))?.ok_or_else(|| Error::damaged("a counter is missing"))?;
        self.execute("UPDATE unused_inodes SET first = ?", [first.saturating_add(INODE_BLOCK)])?;
        catalog.claimed_inodes = first.saturating_add(1)..first.saturating_add(INODE_BLOCK);
        catalog.is_uncommitted = true;
        Ok(first)
    }
}
