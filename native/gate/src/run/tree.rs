//! The tree that a run works on, and what it has changed there.

use std::sync::Arc;

use serde_json::{Value, json};
use workcell_protocol::Fault;
use workcell_store::{Changes, PathChange, Store};

use crate::background::epoch_ms;
use crate::files;

/// The most changes that a result lists.
pub const MAX_CHANGES: usize = 1000;

/// When a run's writes reach the workspace.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Commit {
    /// Each as it is made.
    Always,
    /// All at once, if it exits with 0.
    OnSuccess,
    Never,
}

#[derive(Clone)]
pub(super) struct Tree {
    /// For what is done in preparing the run, and is not its own change.
    pub(super) unrecorded: Arc<Store>,
    /// For the guest, and all that acts for it.
    pub(super) recorded: Arc<Store>,
}

impl Tree {
    /// It blocks.
    pub(super) fn open(
        workspace: &Arc<Store>,
        commit: Commit,
        kept_fork: Option<Arc<Store>>,
    ) -> Result<Self, Fault> {
        let unrecorded = match (commit, kept_fork) {
            (Commit::Always, _) => Arc::clone(workspace),
            (_, Some(fork)) => fork,
            (_, None) => workspace.private_fork(epoch_ms()).map_err(files::fault)?,
        };
        Ok(Self { recorded: unrecorded.recording(), unrecorded })
    }

    /// Fields for the exit event, each after a comma.
    pub(super) fn change_fields(&self) -> String {
        let Changes { listed, omitted } = self.recorded.recorded_changes(MAX_CHANGES);
        if listed.is_empty() {
            return String::new();
        }
        let rest = if omitted > 0 { format!(",\"omittedChanges\":{omitted}") } else { String::new() };
        format!(",\"changes\":{}{rest}", listed.iter().map(change_json).collect::<Value>())
    }
}

/// In the shape that the application sees.
pub fn change_json(PathChange { path, change, kind }: &PathChange) -> Value {
    json!({ "path": path, "change": change.name(), "type": kind.name() })
}
