//! What a `Workspace` does with whole trees: checkpoints, forks and backups.

#![allow(clippy::needless_pass_by_value, reason = "napi hands arguments over by value")]

use std::path::Path;
use std::sync::Arc;

use napi_derive::napi;
use serde_json::{Value, json};
use workcell_gate::background::epoch_ms;
use workcell_gate::{change_json, interruption};
use workcell_store::{Checkpoint, Store};

use super::outcome::{Answer, Reply, done, list, value};
use super::{Queue, Workspace, refusal};
use crate::failure::{Promise, off_thread};

/// `now` is the application's clock, if it has one.
#[napi]
impl Workspace {
    #[napi(catch_unwind)]
    pub fn create_checkpoint(&self, label: Option<String>, now: Option<i64>) {
        self.submit(move |store| {
            value(described(store.create_checkpoint(label.as_deref(), now.unwrap_or_else(epoch_ms))?))
        });
    }

    #[napi(catch_unwind)]
    pub fn checkpoints(&self) {
        self.submit(|store| list(store.checkpoints()?, described));
    }

    /// Queues nothing. If there is no such checkpoint, each call on the result fails.
    #[napi(catch_unwind)]
    #[must_use]
    pub fn open_checkpoint(&self, id: i64) -> Workspace {
        self.beside(self.store.open_checkpoint(id))
    }

    #[napi(catch_unwind)]
    pub fn diff(&self, from: i64, to: Option<i64>) {
        self.submit(move |store| list(store.diff(from, to)?, |change| change_json(&change)));
    }

    /// Answers with the changes from this tree to `later`.
    #[napi(catch_unwind)]
    pub fn diff_to(&self, later: &Workspace) {
        let later = later.store();
        self.submit(move |store| list(store.diff_to(&later)?, |change| change_json(&change)));
    }

    #[napi(catch_unwind)]
    pub fn restore(&self, id: i64, paths: Option<Vec<String>>, now: Option<i64>) {
        self.submit(move |store| {
            value(described(store.restore(id, paths.as_deref(), now.unwrap_or_else(epoch_ms))?))
        });
    }

    #[napi(catch_unwind)]
    pub fn delete_checkpoint(&self, id: i64) {
        self.submit(move |store| done(store.delete_checkpoint(id)));
    }

    /// Answers with a ticket for `takeTree`. A fork with no name does not outlast the process.
    #[napi(catch_unwind)]
    pub fn fork(&self, name: Option<String>, from: Option<i64>, now: Option<i64>) {
        let queue = Arc::downgrade(&self.queue);
        self.submit(move |store| {
            let now = now.unwrap_or_else(epoch_ms);
            let fork = name.map_or_else(|| store.private_fork(now), |name| store.fork(&name, from, now))?;
            value(queue.upgrade().map(|queue| queue.keep_tree(fork)))
        });
    }

    #[napi(catch_unwind)]
    pub fn take_tree(&self, ticket: u32) -> napi::Result<Workspace> {
        let tree = self.queue.trees.lock().remove(&ticket);
        Ok(self.beside(tree.ok_or_else(|| refusal("no tree has that ticket"))?))
    }

    #[napi(catch_unwind)]
    pub fn forks(&self) {
        self.submit(|store| {
            list(store.forks()?, |fork| json!({ "name": fork.name, "createdAt": fork.created_at }))
        });
    }

    #[napi(catch_unwind)]
    pub fn merge(&self, now: Option<i64>) {
        self.submit(move |store| done(store.merge(now.unwrap_or_else(epoch_ms))));
    }

    #[napi(catch_unwind)]
    pub fn discard(&self) {
        self.submit(|store| done(store.discard()));
    }

    /// For a fork with no name.
    #[napi(catch_unwind)]
    pub fn end_private_fork(&self) {
        self.submit(|store| {
            store.end_private_fork();
            Ok(Reply::default())
        });
    }

    #[napi(catch_unwind)]
    pub fn usage(&self) {
        self.submit(|store| {
            let usage = store.usage()?;
            value(json!({ "files": usage.files, "bytes": usage.bytes, "storedBytes": usage.stored_bytes }))
        });
    }

    /// Works beside the queue.
    #[napi(catch_unwind)]
    pub fn backup(&self, path: String) -> Promise<()> {
        let store = self.store();
        off_thread(move || {
            store.backup(Path::new(&path), epoch_ms(), &|last_seq, calls| {
                interruption(last_seq, calls, u64::MAX)
            })
        })
    }
}

impl Workspace {
    /// Another tree of the same storage. Calls on the two share one order.
    pub(crate) fn beside(&self, store: Arc<Store>) -> Self {
        Self { store, queue: Arc::clone(&self.queue) }
    }

    pub(super) fn submit(&self, call: impl FnOnce(&Store) -> Answer + Send + 'static) {
        let store = self.store();
        self.queue.submit(move |_| call(&store));
    }
}

impl Queue {
    fn keep_tree(&self, tree: Arc<Store>) -> u32 {
        let mut trees = self.trees.lock();
        let ticket = trees.last_key_value().map_or(0, |(last, _)| last.wrapping_add(1));
        trees.insert(ticket, tree);
        ticket
    }
}

fn described(Checkpoint { id, label, created_at }: Checkpoint) -> Value {
    match label {
        Some(label) => json!({ "id": id.to_string(), "label": label, "createdAt": created_at }),
        None => json!({ "id": id.to_string(), "createdAt": created_at }),
    }
}
