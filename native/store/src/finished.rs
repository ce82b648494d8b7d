//! One backend's finished runs, in the two orders that retention needs. Indexes would do the same,
//! but each one costs every run two more statements and a page of the log.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::transaction::{Transaction, unsigned};

struct FinishedRun {
    key: i64,
    time: i64,
    bytes: u64,
}

#[derive(Default)]
pub struct FinishedRuns {
    /// By `finish_order`.
    by_order: BTreeMap<i64, FinishedRun>,
    /// The clock may have gone back, so this order can differ.
    by_time: BTreeSet<(i64, i64)>,
    /// The size of all their events.
    bytes: u64,
}

impl FinishedRuns {
    pub fn load(tx: &Transaction<'_>, tree: i64, backend: &str) -> Result<Self> {
        let sql = "SELECT finish_order, key, finished_at FROM runs WHERE tree = ? AND backend = ? AND finished_at IS NOT NULL";
        let mut finished = Self::default();
        for (order, key, time) in tx.all(sql, (tree, backend), |row| row.try_into())? {
            finished.add(tx, order, key, time)?;
        }
        Ok(finished)
    }

    pub fn next_order(&self) -> i64 {
        self.by_order.last_key_value().map_or(1, |(order, _)| order.saturating_add(1))
    }

    /// For a run whose events are all stored.
    pub fn add(&mut self, tx: &Transaction<'_>, order: i64, key: i64, time: i64) -> Result<()> {
        let sql = "SELECT coalesce(sum(length(data)), 0) FROM events WHERE run = ?";
        let bytes = tx.first(sql, [key], |row| unsigned(row, 0))?.unwrap_or_default();
        self.by_order.insert(order, FinishedRun { key, time, bytes });
        self.by_time.insert((time, order));
        self.bytes += bytes;
        Ok(())
    }

    /// Gives the run's key.
    pub fn remove(&mut self, order: i64) -> Option<i64> {
        let FinishedRun { key, time, bytes } = self.by_order.remove(&order)?;
        self.bytes -= bytes;
        self.by_time.remove(&(time, order));
        Some(key)
    }

    /// Removes a run that is beyond `max_count` or `max_bytes`, or that finished before `cutoff`, and gives its
    /// key. The last to finish is never too large.
    pub fn take_expired(&mut self, max_count: u64, max_bytes: u64, cutoff: i64) -> Option<i64> {
        let count = self.by_order.len() as u64;
        let order = if count > max_count || (count > 1 && self.bytes > max_bytes) {
            *self.by_order.first_key_value()?.0
        } else {
            self.by_time.first().filter(|(time, _)| *time < cutoff)?.1
        };
        self.remove(order)
    }
}
