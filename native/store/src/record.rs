//! The paths that have been changed through one handle on a tree.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::history::{PathChange, SCRATCH};
use crate::path;
use crate::store::Store;
use crate::transaction::Transaction;
use crate::tree::{Kind, Node, Walk};

/// Past this, a path is only counted.
const MAX_NAMED_BYTES: usize = 4 << 20;
const MAX_LISTED_AT_ONCE: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub listed: Vec<PathChange>,
    pub omitted: u64,
}

/// What was at a path, and what is there now.
pub type Transition = (Option<Kind>, Option<Kind>);

#[derive(Default)]
pub struct Record {
    named: BTreeMap<String, Transition>,
    named_bytes: usize,
    counted: HashMap<blake3::Hash, Transition>,
    /// Its run is being stopped, and must not wait for a large directory to be gone through.
    is_cut_short: bool,
    /// What was left of such a directory then.
    uncounted: u64,
    /// What has changed here since it was last taken, if the run has a journal.
    news: Option<Vec<(String, Transition)>>,
    /// That of the handle which this one was made from.
    outer: Option<Arc<Mutex<Record>>>,
}

impl Record {
    /// What a journal has already is no news: told twice, a removal would undo more than it did.
    pub fn add_notes(&mut self, notes: Vec<(String, Transition)>, are_journaled: bool) {
        let news = self.news.take_if(|_| are_journaled);
        for (path, transition) in notes {
            self.add(path, transition);
        }
        self.news = self.news.take().or(news);
    }

    fn add(&mut self, path: String, (before, after): Transition) {
        if let Some(outer) = &self.outer {
            outer.lock().add(path.clone(), (before, after));
        }
        if let Some(news) = &mut self.news
            && self.named_bytes < MAX_NAMED_BYTES
            && self.named.get(&path).is_none_or(|known| known.1 != after)
        {
            news.push((path.clone(), (before, after)));
        }
        if let Some(known) = self.named.get_mut(&path) {
            known.1 = after;
            if *known == (None, None) {
                self.named.remove(&path);
                self.named_bytes -= path.len();
            }
        } else if self.counted.is_empty() && self.named_bytes < MAX_NAMED_BYTES {
            self.named_bytes += path.len();
            self.named.insert(path, (before, after));
        } else {
            let hash = blake3::hash(path.as_bytes());
            let before = self.counted.remove(&hash).map_or(before, |known| known.0);
            if before.or(after).is_some() {
                self.counted.insert(hash, (before, after));
            }
        }
    }
}

impl Store {
    /// Another handle on this tree, which notes the paths that file calls change through it, as this one may too.
    pub fn recording(&self) -> Arc<Self> {
        let mut store = self.on_tree(self.tree);
        (store.tree_of_runs, store.checkpoint_of) = (self.tree_of_runs, self.checkpoint_of);
        store.lease.clone_from(&self.lease);
        store.record = Some(Arc::new(Mutex::new(Record { outer: self.record.clone(), ..Record::default() })));
        Arc::new(store)
    }

    /// Sorted by path. What was made and then removed is not among them.
    pub fn recorded_changes(&self, max: usize) -> Changes {
        let Some(record) = self.record.as_deref().map(Mutex::lock) else { return Changes::default() };
        let first = record.named.iter().take(max);
        let listed: Vec<_> = first
            .filter_map(|(path, (before, after))| PathChange::between(path.clone(), *before, *after))
            .collect();
        let omitted = (record.named.len() + record.counted.len() - listed.len()) as u64 + record.uncounted;
        Changes { listed, omitted }
    }

    /// Goes on from the changes of earlier attempts, and collects later ones for `take_news`.
    pub fn continue_record(&self, earlier: Vec<(String, Transition)>) {
        if let Some(mut record) = self.record.as_deref().map(Mutex::lock) {
            for (path, transition) in earlier {
                record.add(path, transition);
            }
            record.news = Some(Vec::new());
        }
    }

    pub fn take_news(&self) -> Vec<(String, Transition)> {
        self.record
            .as_ref()
            .and_then(|record| record.lock().news.as_mut().map(std::mem::take))
            .unwrap_or_default()
    }

    /// From now on, a large directory is not removed or moved through this handle.
    pub fn cut_record_short(&self) {
        if let Some(record) = &self.record {
            record.lock().is_cut_short = true;
        }
    }

    /// Notes the changes of a fork that has been merged into this tree.
    pub fn adopt_record(&self, fork: &Self) {
        let (Some(own), Some(other)) = (&self.record, &fork.record) else { return };
        let other = std::mem::take(&mut *other.lock());
        let mut own = own.lock();
        own.uncounted += other.counted.len() as u64 + other.uncounted;
        for (path, transition) in other.named {
            own.add(path, transition);
        }
    }
}

/// What a large directory holds, depth first: each entry's depth, name and kind.
pub struct Listing(Vec<(usize, String, Kind)>);

impl Store {
    /// For a directory that is about to be removed or moved. One that is too large to list in that transaction is
    /// listed here, and other users of the database get their turn between pages.
    pub(crate) fn list_for_record(&self, directory: &Node) -> Result<Option<Listing>> {
        let mut walk =
            Walk::new("/", directory, |id, after, limit| self.read(|tx| tx.children(id, after, limit)));
        let mut entries = Vec::new();
        while let Some(node) = walk.advance_however_deep()? {
            let is_cut_short = || self.record.as_ref().is_some_and(|record| record.lock().is_cut_short);
            if entries.len() > MAX_LISTED_AT_ONCE && is_cut_short() {
                return Err(Error::new("ABORT_ERR", "the run ended before the directory was touched"));
            }
            entries.push((walk.depth(), path::split(walk.path()).1.to_owned(), node.kind));
            if node.kind == Kind::Directory && walk.path().len() < path::MAX_BYTES {
                walk.enter(&node);
            }
        }
        Ok((entries.len() > MAX_LISTED_AT_ONCE).then_some(Listing(entries)))
    }

    /// For what has arrived under a directory, or has left it.
    pub(crate) fn record_listing(&self, directory: &str, listing: &Listing, has_arrived: bool) {
        let Some(record) = &self.record else { return };
        let (mut path, mut ends) = (directory.to_owned(), vec![directory.len()]);
        for (index, (depth, name, kind)) in listing.0.iter().enumerate() {
            let mut record = record.lock();
            if record.is_cut_short {
                record.uncounted += (listing.0.len() - index) as u64;
                return;
            }
            ends.truncate(*depth);
            path.truncate(ends[depth - 1]);
            path.extend(["/", name]);
            ends.push(path.len());
            record.add(path.clone(), transition(*kind, has_arrived));
        }
    }
}

fn transition(kind: Kind, has_arrived: bool) -> Transition {
    if has_arrived { (None, Some(kind)) } else { (Some(kind), None) }
}

/// Notes reach the record when their transaction commits.
impl Transaction<'_> {
    fn records(&self, layer: i64) -> bool {
        self.record.is_some() && layer != SCRATCH
    }

    pub fn note(&self, path: &str, layer: i64, transition: Transition) {
        if self.records(layer) {
            self.pins.notes.borrow_mut().push((path.to_owned(), transition));
        }
    }

    /// For a node that has just been written or, with `is_new`, made.
    pub fn note_written(&self, node: &Node, is_new: bool) -> Result<()> {
        if self.records(node.layer)
            && let Some(path) = self.path_of(node.id)?
        {
            self.note(&path, node.layer, ((!is_new).then_some(node.kind), Some(node.kind)));
        }
        Ok(())
    }

    /// For a node, with all that is under it, that has arrived at a path or is about to leave it.
    pub fn note_subtree(&self, path: &str, top: &Node, has_arrived: bool) -> Result<()> {
        let mut pending = Vec::from_iter(self.records(top.layer).then(|| (path.to_owned(), *top)));
        while let Some((path, node)) = pending.pop() {
            if self.notes_subtrees && node.kind == Kind::Directory && path.len() < path::MAX_BYTES {
                let children = self.children(node.id, "", u64::MAX)?;
                pending.extend(children.into_iter().map(|(name, child)| (format!("{path}/{name}"), child)));
            }
            self.note(&path, node.layer, transition(node.kind, has_arrived));
        }
        Ok(())
    }
}
