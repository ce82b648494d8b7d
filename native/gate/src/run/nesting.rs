//! A run inside another: `node` in a script, or a guest's child process.
//!
//! It works on its parent's tree and `/tmp`, may do only what every run around it may, leaves no record, and has
//! ended by the time its parent does.

use std::sync::{Arc, Weak};

use workcell_protocol::Fault;
use workcell_store::{Private, Root};

use super::{Run, ended};
use crate::Connection;
use crate::options::Options;
use crate::permissions::{Permissions, denial};

const MAX_DEPTH: usize = 8;

pub(crate) struct Nesting {
    parent: Weak<Run>,
    pub(crate) permissions: Permissions,
    /// Those of the runs around it, the outermost first.
    pub(crate) outer: Vec<Arc<Options>>,
    /// Whether all of them have the gateway that it has. Only the application can tell.
    pub(crate) shares_gateway: bool,
}

impl Nesting {
    /// The parent's own files, for as long as it runs.
    pub(crate) fn private(&self) -> Result<Arc<Private>, Fault> {
        self.parent.upgrade().and_then(|parent| parent.attempt()?.private()).ok_or_else(ended)
    }
}

impl Connection {
    /// The same connection, for a run inside `parent`.
    pub fn within(&self, parent: &Arc<Run>, shares_gateway: bool) -> Result<Arc<Self>, Fault> {
        let around = parent.connection.nesting.as_deref();
        let mut outer = around.map(|around| around.outer.clone()).unwrap_or_default();
        outer.push(Arc::clone(&parent.connection.options));
        if outer.len() > MAX_DEPTH {
            let message = format!("Shells and programs can start one another only {MAX_DEPTH} deep.");
            return Err(Fault::new("ERR_NESTING_LIMIT", message));
        }
        let nesting = Nesting {
            parent: Arc::downgrade(parent),
            permissions: parent.permissions,
            outer,
            shares_gateway: shares_gateway && around.is_none_or(|around| around.shares_gateway),
        };
        let mut connection = self.clone();
        connection.root = Ok(narrower(self.root()?, parent.connection.root()?)?.clone());
        connection.store = parent.store()?;
        connection.nesting = Some(Arc::new(nesting));
        Ok(Arc::new(connection))
    }
}

fn narrower<'a>(own: &'a Root, parents: &'a Root) -> Result<&'a Root, Fault> {
    match (own.as_str(), parents.as_str()) {
        (own_path, _) if parents.contains(own_path) => Ok(own),
        (_, parents_path) if own.contains(parents_path) => Ok(parents),
        (own, parents) => Err(denial(format!(
            "The backends share no files: one has the root {parents}, and the other {own}."
        ))),
    }
}

impl Run {
    fn parent(&self) -> Option<Arc<Self>> {
        self.connection.nesting.as_ref()?.parent.upgrade()
    }

    /// Fails if the parent is ending.
    pub(super) fn join_parent(self: &Arc<Self>) -> Result<(), Fault> {
        if self.connection.nesting.is_none() {
            return Ok(());
        }
        self.parent().and_then(|parent| parent.attempt()).ok_or_else(ended)?.adopt(self)
    }

    pub(super) fn leave_parent(&self) {
        if let Some(attempt) = self.parent().and_then(|parent| parent.attempt()) {
            attempt.release(self);
        }
    }
}
