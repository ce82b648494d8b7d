use std::collections::HashSet;

use super::node::Node;
use crate::error::Result;
use crate::path;

/// Entries fetched at once. Other users of the database get their turn between pages.
const PAGE: u64 = 256;

/// A depth-first walk, siblings by name, that keeps no transaction and no call stack between steps.
///
/// `fetch` has the arguments and result of `Transaction::children`.
pub struct Walk<Fetch> {
    fetch: Fetch,
    path: String,
    top_length: usize,
    levels: Vec<Level>,
    /// A directory that moves during the walk is not entered twice.
    entered: HashSet<i64>,
}

struct Level {
    directory: i64,
    path_length: usize,
    page: std::vec::IntoIter<(String, Node)>,
    /// The name that the next page follows, or `None` when there is no next page.
    after: Option<String>,
}

impl<Fetch: FnMut(i64, &str, u64) -> Result<Vec<(String, Node)>>> Walk<Fetch> {
    pub fn new(path: &str, directory: &Node, fetch: Fetch) -> Self {
        let path = path.trim_end_matches('/').to_owned();
        let mut walk =
            Self { fetch, top_length: path.len(), path, levels: Vec::new(), entered: HashSet::new() };
        walk.enter(directory);
        walk
    }

    /// Makes the children of the directory just returned come next.
    pub fn enter(&mut self, directory: &Node) {
        if self.entered.insert(directory.id) {
            self.levels.push(Level {
                directory: directory.id,
                path_length: self.path.len(),
                page: Vec::new().into_iter(),
                after: Some(String::new()),
            });
        }
    }

    pub fn advance(&mut self) -> Result<Option<Node>> {
        let node = self.advance_however_deep()?;
        // Renames can nest without limit, and each entry costs as much as its path is long.
        path::check_length(&self.path).map(|()| node)
    }

    pub fn advance_however_deep(&mut self) -> Result<Option<Node>> {
        while let Some(level) = self.levels.last_mut() {
            if let Some((name, node)) = level.page.next() {
                self.path.truncate(level.path_length);
                self.path.push('/');
                self.path.push_str(&name);
                return Ok(Some(node));
            }
            let Some(after) = level.after.take() else {
                self.levels.pop();
                continue;
            };
            let page = (self.fetch)(level.directory, &after, PAGE)?;
            level.after = page.last().filter(|_| page.len() as u64 == PAGE).map(|(name, _)| name.clone());
            level.page = page.into_iter();
        }
        Ok(None)
    }

    /// Of the entry just returned. It is 1 in the directory where the walk began.
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    /// The absolute path of the entry just returned.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The same, from the directory where the walk began.
    pub fn relative_path(&self) -> &str {
        &self.path[self.top_length + 1..]
    }
}
