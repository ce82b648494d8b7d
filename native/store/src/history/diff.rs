//! What differs between two trees, at a cost that depends on the layers that they do not share.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::error::Result;
use crate::path;
use crate::transaction::Transaction;
use crate::tree::{Kind, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

impl ChangeKind {
    /// As applications see it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathChange {
    pub path: String,
    pub change: ChangeKind,
    /// What is there now, or what was deleted.
    pub kind: Kind,
}

impl PathChange {
    pub(crate) fn between(path: String, before: Option<Kind>, after: Option<Kind>) -> Option<Self> {
        let change = match (before, after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        Some(Self { path, change, kind: after.or(before)? })
    }
}

/// A path that has been written, though perhaps with what it held before.
pub struct Difference {
    pub path: String,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

pub fn directory(node: Option<Node>) -> Option<i64> {
    node.filter(|node| node.kind == Kind::Directory).map(|node| node.id)
}

/// Whether nothing has written to a path. Of a directory, only the mode counts.
pub fn is_untouched(before: Option<Node>, after: Option<Node>) -> bool {
    match (before, after) {
        (Some(one), Some(other)) if one.kind == Kind::Directory && other.kind == Kind::Directory => {
            one.mode == other.mode
        }
        _ => before.map(|node| node.row) == after.map(|node| node.row),
    }
}

impl Transaction<'_> {
    /// From this tree to `later`, sorted by path.
    pub(super) fn changes_to(&self, later: &Self) -> Result<Vec<PathChange>> {
        let mut changes = Vec::new();
        for Difference { path, before, after } in self.differences_to(later, |_| true)? {
            if !self.is_alike(before, after)? {
                changes.extend(PathChange::between(
                    path,
                    before.map(|node| node.kind),
                    after.map(|node| node.kind),
                ));
            }
        }
        Ok(changes)
    }

    /// Whether the two differ in their times at most.
    pub(super) fn is_alike(&self, before: Option<Node>, after: Option<Node>) -> Result<bool> {
        match (before, after) {
            _ if is_untouched(before, after) => Ok(true),
            (Some(one), Some(other)) if (one.kind, one.mode) == (other.kind, other.mode) => {
                self.has_same_bytes(&one, &other)
            }
            _ => Ok(false),
        }
    }

    /// Sorted by path. A path that is not wanted is left out with all that is under it.
    pub(super) fn differences_to(
        &self,
        later: &Self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Difference>> {
        let leads = self.leads(later)?;
        let (old_root, new_root) = (Some(self.root()?), Some(later.root()?));
        let mut pending = vec![Difference { path: "/".into(), before: old_root, after: new_root }];
        let mut differences = Vec::new();
        while let Some(difference) = pending.pop() {
            let mut children: BTreeMap<String, [Option<Node>; 2]> = BTreeMap::new();
            match (directory(difference.before), directory(difference.after)) {
                (Some(old), Some(new)) if old == new => {
                    for name in leads.get(&old).into_iter().flatten() {
                        children.insert(name.clone(), [self.child(old, name)?, later.child(new, name)?]);
                    }
                }
                (old, new) => {
                    for (side, tree, directory) in [(0, self, old), (1, later, new)] {
                        let Some(directory) = directory else { continue };
                        for (name, node) in tree.children(directory, "", u64::MAX)? {
                            children.entry(name).or_default()[side] = Some(node);
                        }
                    }
                }
            }
            for (name, [before, after]) in children {
                let path = format!("{}/{name}", difference.path.trim_end_matches('/'));
                if is_wanted(&path) {
                    path::check_length(&path)?;
                    pending.push(Difference { path, before, after });
                }
            }
            if !is_untouched(difference.before, difference.after) {
                differences.push(difference);
            }
        }
        differences.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(differences)
    }

    /// For each directory, the names in it that lead to an inode that the two trees may not share.
    fn leads(&self, other: &Self) -> Result<HashMap<i64, BTreeSet<String>>> {
        let mut written = BTreeSet::new();
        for layer in self.lineage.unshared(&other.lineage) {
            written.extend(self.nodes_of_layer(layer, u64::MAX)?.iter().map(|row| row.node.id));
        }
        let mut leads: HashMap<i64, BTreeSet<String>> = HashMap::new();
        for tree in [self, other] {
            let mut seen = HashSet::new();
            for mut inode in written.iter().copied() {
                while seen.insert(inode)
                    && let Some(row) = tree.node_row(inode)?.filter(|row| row.node.parent > 0)
                {
                    inode = row.node.parent;
                    leads.entry(inode).or_default().insert(row.name.to_string());
                }
            }
        }
        Ok(leads)
    }
}
