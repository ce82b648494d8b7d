//! The directories that were used last, and the last file, so that a path's parents cost no query.

use std::collections::HashMap;
use std::sync::Arc;

use super::node::{Kind, NodeRow};

const MAX_DIRECTORIES: usize = 2048;

/// It serves one top layer at a time.
#[derive(Default)]
pub struct NodeCache {
    top: i64,
    file: Option<NodeRow>,
    nodes: HashMap<i64, NodeRow>,
    directories: HashMap<i64, HashMap<Arc<str>, i64>>,
}

impl NodeCache {
    pub fn serve(&mut self, top: i64) {
        if self.top != top {
            self.clear();
            self.top = top;
        }
    }

    pub fn clear(&mut self) {
        self.file = None;
        self.nodes.clear();
        self.directories.clear();
    }

    pub fn node(&self, top: i64, inode: i64) -> Option<&NodeRow> {
        let file = self.file.as_ref().filter(|file| file.node.id == inode);
        file.or_else(|| self.nodes.get(&inode)).filter(|_| top == self.top)
    }

    pub fn directory(&self, top: i64, parent: i64, name: &str) -> Option<&NodeRow> {
        self.node(top, *self.directories.get(&parent)?.get(name)?)
    }

    pub fn remember(&mut self, top: i64, row: &NodeRow) {
        if top != self.top {
            return;
        }
        if row.node.kind != Kind::Directory {
            self.file = Some(row.clone());
            return;
        }
        if self.nodes.len() >= MAX_DIRECTORIES {
            self.clear();
        }
        self.directories.entry(row.node.parent).or_default().insert(Arc::clone(&row.name), row.node.id);
        self.nodes.insert(row.node.id, row.clone());
    }

    /// For an inode that is about to be written.
    pub fn forget(&mut self, top: i64, inode: i64) {
        if top != self.top {
            return self.clear();
        }
        self.file.take_if(|file| file.node.id == inode);
        if let Some(row) = self.nodes.remove(&inode)
            && let Some(names) = self.directories.get_mut(&row.node.parent)
        {
            names.remove(&row.name);
            if names.is_empty() {
                self.directories.remove(&row.node.parent);
            }
        }
    }
}
