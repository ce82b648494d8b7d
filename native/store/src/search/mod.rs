//! `ls`, `find` and `grep`. They take the database's lock for a page or a chunk at a time.

mod automaton;
mod backtrack;
mod expression;
mod glob;
mod grep;
mod matcher;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::tree::{Kind, Node, Walk};
use crate::view::{Operand, Page, View};
use glob::Filter;
pub use glob::Glob;
pub use grep::{ContextLine, Grep, Match};

const MAX_RESULT_BYTES: usize = 256 << 20;
/// Roughly what an item of a result costs beyond its text.
const ITEM_BYTES: usize = 48;

/// Which entries a search looks at, and which of its results it returns.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub include: Option<String>,
    pub exclude: Vec<String>,
    pub page: Page,
    pub cancellation: Cancellation,
}

/// Stops a search from another thread. Clones stand for the same search.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            Err(Error::new("ABORT_ERR", "the search was cancelled"))
        } else {
            Ok(())
        }
    }
}

impl View {
    /// The regular files at or under `prefix`, sorted by path.
    pub fn ls(&self, prefix: &str) -> Result<Vec<String>> {
        let (top, node) =
            self.inspect(prefix, Operand::Literal, |_, place| Ok((place.path.to_owned(), place.existing())))?;
        let mut paths = Vec::new();
        let mut quota = Quota::new(Page::default());
        match node {
            Some(node) if node.kind == Kind::File => paths.push(top),
            Some(node) if node.kind == Kind::Directory => {
                self.visit(&top, &node, Filter::default(), |path, node| {
                    if node.kind == Kind::File {
                        paths.push(quota.keep(path)?);
                    }
                    Ok(ControlFlow::Continue(()))
                })?;
            }
            _ => {}
        }
        paths.sort_unstable();
        Ok(paths)
    }

    pub fn find(&self, directory: &str, selection: &Selection) -> Result<Vec<(String, Kind)>> {
        let filter = Filter::new(selection)?;
        let (top, node) = self
            .inspect(directory, Operand::Target, |_, place| Ok((place.path.to_owned(), place.listable()?)))?;
        let mut found = Vec::new();
        let mut quota = Quota::new(selection.page);
        self.visit(&top, &node, filter, |path, node| {
            if quota.admit() {
                found.push((quota.keep(path)?, node.kind));
            }
            Ok(quota.flow())
        })?;
        Ok(found)
    }

    fn visit(
        &self,
        top: &str,
        directory: &Node,
        mut filter: Filter,
        mut visitor: impl FnMut(&str, &Node) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut walk =
            Walk::new(top, directory, |id, after, limit| self.tree.read(|tx| tx.children(id, after, limit)));
        while let Some(node) = walk.advance().map_err(|error| error.at(top))? {
            if filter.excludes(walk.relative_path(), node.kind)? {
                continue;
            }
            if filter.includes(walk.relative_path())?
                && visitor(walk.path(), &node).map_err(|error| error.at(top))?.is_break()
            {
                break;
            }
            if node.kind == Kind::Directory {
                walk.enter(&node);
            }
        }
        Ok(())
    }
}

/// What is left of a page, and of the memory that a result may take.
struct Quota {
    to_skip: u64,
    to_take: u64,
    bytes: usize,
}

impl Quota {
    fn new(page: Page) -> Self {
        Self { to_skip: page.offset, to_take: page.limit.unwrap_or(u64::MAX), bytes: MAX_RESULT_BYTES }
    }

    /// Counts one result, and tells whether it is on the page.
    fn admit(&mut self) -> bool {
        if self.to_skip > 0 {
            self.to_skip -= 1;
            return false;
        }
        let has_room = self.to_take > 0;
        self.to_take -= u64::from(has_room);
        has_room
    }

    fn flow(&self) -> ControlFlow<()> {
        if self.to_take == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Copies text into the result.
    fn keep(&mut self, text: &str) -> Result<String> {
        self.bytes = self.bytes.checked_sub(text.len() + ITEM_BYTES).ok_or_else(|| {
            let reason =
                format!("the result is larger than {} MiB: narrow the search", MAX_RESULT_BYTES >> 20);
            Error::new("ERR_TOO_MANY_ENTRIES", reason)
        })?;
        Ok(text.to_owned())
    }
}

fn invalid_pattern(what: &str, pattern: &str, reason: impl std::fmt::Display) -> Error {
    let quoted = &pattern[..pattern.floor_char_boundary(200)];
    Error::new("ERR_INVALID_PATTERN", format!("invalid {what} \"{quoted}\": {reason}"))
}
